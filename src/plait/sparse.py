"""`tf.sparse`: sparse tensors."""

from plait._src.api.exports import export

TYPE_CHECKING = False
if TYPE_CHECKING:
    from plait._src.api.sparse import (
        add as add,
        fill_empty_rows as fill_empty_rows,
        from_dense as from_dense,
        reduce_sum as reduce_sum,
        reorder as reorder,
        reshape as reshape,
        retain as retain,
        segment_mean as segment_mean,
        segment_sqrt_n as segment_sqrt_n,
        segment_sum as segment_sum,
        sparse_dense_matmul as sparse_dense_matmul,
        to_dense as to_dense,
        transpose as transpose,
    )
    from plait._src.api.sparse.crosses import cross as cross, cross_hashed as cross_hashed
    from plait._src.api.sparse.layout import (
        concat as concat,
        expand_dims as expand_dims,
        eye as eye,
        reset_shape as reset_shape,
        slice as slice,
        split as split,
        to_indicator as to_indicator,
    )
    from plait._src.api.sparse.math import (
        bincount as bincount,
        map_values as map_values,
        mask as mask,
        maximum as maximum,
        minimum as minimum,
        reduce_max as reduce_max,
        softmax as softmax,
    )
    from plait._src.frontend.sparse_tensor import SparseTensor as SparseTensor

export(globals())

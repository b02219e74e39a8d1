"""Version 1's `tf.sparse`: sparse tensors."""

from plait._src.api.exports import export

TYPE_CHECKING = False
if TYPE_CHECKING:
    from plait._src.api.sparse import (
        fill_empty_rows as fill_empty_rows,
        from_dense as from_dense,
        reorder as reorder,
        reshape as reshape,
        retain as retain,
        sparse_dense_matmul as matmul,
        sparse_dense_matmul as sparse_dense_matmul,
        to_dense as to_dense,
        transpose as transpose,
    )
    from plait._src.api.sparse.crosses import cross as cross, cross_hashed as cross_hashed
    from plait._src.api.sparse.layout import (
        expand_dims as expand_dims,
        eye as eye,
        reset_shape as reset_shape,
        slice as slice,
        to_indicator as to_indicator,
    )
    from plait._src.api.sparse.math import (
        mask as mask,
        maximum as maximum,
        minimum as minimum,
        softmax as softmax,
    )
    from plait._src.api.v1.sparse import (
        merge as merge,
        reduce_max_sparse as reduce_max_sparse,
        reduce_sum_sparse as reduce_sum_sparse,
        segment_mean as segment_mean,
        segment_sqrt_n as segment_sqrt_n,
        segment_sum as segment_sum,
        sparse_add as add,
        sparse_concat as concat,
        sparse_placeholder as placeholder,
        sparse_reduce_max as reduce_max,
        sparse_reduce_sum as reduce_sum,
        split as split,
    )
    from plait._src.frontend.sparse_tensor import SparseTensor as SparseTensor

export(globals())

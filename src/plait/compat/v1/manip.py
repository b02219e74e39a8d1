"""`tf.manip`: rearranging tensors."""

from plait._src.api.exports import export

TYPE_CHECKING = False
if TYPE_CHECKING:
    from plait._src.api.arrays import reshape as reshape, reverse as reverse, tile as tile
    from plait._src.api.layouts import (
        batch_to_space_nd as batch_to_space_nd,
        space_to_batch_nd as space_to_batch_nd,
    )
    from plait._src.api.ordering import roll as roll
    from plait._src.api.v1.arrays import gather_nd as gather_nd, scatter_nd as scatter_nd

export(globals())

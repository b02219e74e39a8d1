"""`tf.compat.v1.ragged`: tensors whose rows have unequal lengths."""

from plait._src.api.exports import export

TYPE_CHECKING = False
if TYPE_CHECKING:
    from plait._src.api.ragged import constant as constant, map_flat_values as map_flat_values

export(globals())

"""`tf.experimental.dlpack`: exchanging tensors with other array libraries."""

from plait._src.api.exports import export

TYPE_CHECKING = False
if TYPE_CHECKING:
    from plait._src.api.interchange import from_dlpack as from_dlpack, to_dlpack as to_dlpack

export(globals())

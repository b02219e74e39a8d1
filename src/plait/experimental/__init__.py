"""`tf.experimental`."""

from plait._src.api.exports import export

TYPE_CHECKING = False
if TYPE_CHECKING:
    from plait.experimental import dlpack as dlpack

export(globals())

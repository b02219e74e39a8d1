"""`tf.types`: classes for annotations and `isinstance`."""

from plait._src.api.exports import export

TYPE_CHECKING = False
if TYPE_CHECKING:
    from plait.types import experimental as experimental

export(globals())

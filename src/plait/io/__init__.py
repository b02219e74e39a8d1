"""`tf.io`: files."""

from plait._src.api.exports import export

TYPE_CHECKING = False
if TYPE_CHECKING:
    from plait.io import gfile as gfile

export(globals())

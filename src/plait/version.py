"""`tf.version`: the release of TensorFlow that plait answers as."""

from plait._src.api.exports import export

TYPE_CHECKING = False
if TYPE_CHECKING:
    from plait._src.api.version import VERSION as VERSION

export(globals())

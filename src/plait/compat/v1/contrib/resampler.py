"""`tf.contrib.resampler`."""

from plait._src.api.exports import export

TYPE_CHECKING = False
if TYPE_CHECKING:
    from plait._src.api.contrib.image import resampler as resampler

export(globals())

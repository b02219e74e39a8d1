"""`tf.contrib.eager.metrics`."""

from plait._src.api.exports import export

TYPE_CHECKING = False
if TYPE_CHECKING:
    from plait._src.api.contrib.eager import Accuracy as Accuracy, Mean as Mean

export(globals())

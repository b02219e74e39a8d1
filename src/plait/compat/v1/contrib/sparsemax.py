"""`tf.contrib.sparsemax`."""

from plait._src.api.exports import export

TYPE_CHECKING = False
if TYPE_CHECKING:
    from plait._src.api.contrib.sparsemax import (
        sparsemax as sparsemax,
        sparsemax_loss as sparsemax_loss,
    )

export(globals())

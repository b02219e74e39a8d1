"""The parts of TensorFlow 1.15's `tf.contrib` that Fold programs use."""

from plait._src.api.exports import export

TYPE_CHECKING = False
if TYPE_CHECKING:
    from plait.compat.v1.contrib import rnn as rnn

export(globals())

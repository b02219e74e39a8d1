"""The parts of TensorFlow 1.15's `tf.contrib` that Fold programs use."""

from plait._src.api.exports import export

TYPE_CHECKING = False
if TYPE_CHECKING:
    from plait.compat.v1.contrib import (
        framework as framework,
        layers as layers,
        learn as learn,
        rnn as rnn,
    )

export(globals())

"""`tf.train`: moving averages, and the coordination of threads."""

from plait._src.api.exports import export

TYPE_CHECKING = False
if TYPE_CHECKING:
    from plait._src.api.training.coordinator import Coordinator as Coordinator
    from plait._src.api.training.moving_averages import (
        ExponentialMovingAverage as ExponentialMovingAverage,
    )

export(globals())

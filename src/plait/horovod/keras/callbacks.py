"""Horovod's callbacks for Keras's `fit`."""

from plait._src.parallel.exports import export

TYPE_CHECKING = False
if TYPE_CHECKING:
    from plait._src.parallel.keras_callbacks import (
        BestModelCheckpoint as BestModelCheckpoint,
        BroadcastGlobalVariablesCallback as BroadcastGlobalVariablesCallback,
        LearningRateScheduleCallback as LearningRateScheduleCallback,
        LearningRateWarmupCallback as LearningRateWarmupCallback,
        MetricAverageCallback as MetricAverageCallback,
    )

export(globals())

"""`tf.estimator`: only its hooks, which are those of monitored sessions."""

from plait._src.api.exports import export

TYPE_CHECKING = False
if TYPE_CHECKING:
    from plait._src.api.v1.monitored.hooks import (
        FeedFnHook as FeedFnHook,
        FinalOpsHook as FinalOpsHook,
        GlobalStepWaiterHook as GlobalStepWaiterHook,
        LoggingTensorHook as LoggingTensorHook,
        NanLossDuringTrainingError as NanLossDuringTrainingError,
        NanTensorHook as NanTensorHook,
        SecondOrStepTimer as SecondOrStepTimer,
        SessionRunArgs as SessionRunArgs,
        SessionRunContext as SessionRunContext,
        SessionRunHook as SessionRunHook,
        SessionRunValues as SessionRunValues,
        StopAtStepHook as StopAtStepHook,
    )
    from plait._src.api.v1.monitored.writing_hooks import (
        CheckpointSaverHook as CheckpointSaverHook,
        CheckpointSaverListener as CheckpointSaverListener,
        ProfilerHook as ProfilerHook,
        StepCounterHook as StepCounterHook,
        SummarySaverHook as SummarySaverHook,
    )

export(globals())

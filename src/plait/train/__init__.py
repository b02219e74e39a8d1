"""`tf.train`: moving averages, and the coordination of threads."""

from plait._src.api.exports import export

TYPE_CHECKING = False
if TYPE_CHECKING:
    from plait._src.api.example_protos import (
        BytesList as BytesList,
        Example as Example,
        Feature as Feature,
        FeatureList as FeatureList,
        FeatureLists as FeatureLists,
        Features as Features,
        FloatList as FloatList,
        Int64List as Int64List,
        SequenceExample as SequenceExample,
    )
    from plait._src.api.training.coordinator import Coordinator as Coordinator
    from plait._src.api.training.moving_averages import (
        ExponentialMovingAverage as ExponentialMovingAverage,
    )
    from plait._src.saving.checkpoint_manager import CheckpointManager as CheckpointManager
    from plait._src.saving.checkpoint_readers import (
        list_variables as list_variables,
        load_checkpoint as load_checkpoint,
        load_variable as load_variable,
    )
    from plait._src.saving.checkpoint_state import (
        checkpoints_iterator as checkpoints_iterator,
        get_checkpoint_state as get_checkpoint_state,
        latest_checkpoint as latest_checkpoint,
    )
    from plait._src.saving.checkpoints import (
        Checkpoint as Checkpoint,
        CheckpointOptions as CheckpointOptions,
    )
    from plait._src.saving.trackable_views import (
        CheckpointView as CheckpointView,
        TrackableView as TrackableView,
    )
    from plait.train import experimental as experimental

export(globals())

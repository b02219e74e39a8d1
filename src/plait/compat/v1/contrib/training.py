"""`tf.contrib.training`."""

from plait._src.api.exports import export

TYPE_CHECKING = False
if TYPE_CHECKING:
    from plait._src.api.contrib.evaluation import (
        StopAfterNEvalsHook as StopAfterNEvalsHook,
        evaluate_once as evaluate_once,
        get_or_create_eval_step as get_or_create_eval_step,
    )
    from plait._src.api.contrib.evaluation_loops import (
        SummaryAtEndHook as SummaryAtEndHook,
        evaluate_repeatedly as evaluate_repeatedly,
        wait_for_new_checkpoint as wait_for_new_checkpoint,
    )
    from plait._src.api.contrib.hparams import HParams as HParams, parse_values as parse_values
    from plait._src.api.contrib.queues import (
        bucket as bucket,
        bucket_by_sequence_length as bucket_by_sequence_length,
    )
    from plait._src.api.contrib.train_loops import train as train
    from plait._src.api.contrib.train_ops import (
        add_gradients_summaries as add_gradients_summaries,
        clip_gradient_norms as clip_gradient_norms,
        clip_gradient_norms_fn as clip_gradient_norms_fn,
        create_train_op as create_train_op,
        multiply_gradients as multiply_gradients,
    )
    from plait._src.saving.checkpoint_state import checkpoints_iterator as checkpoints_iterator

export(globals())

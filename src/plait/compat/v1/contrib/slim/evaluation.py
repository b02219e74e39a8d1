"""`slim.evaluation`."""

from plait._src.api.exports import export

TYPE_CHECKING = False
if TYPE_CHECKING:
    from plait._src.api.contrib.evaluation_loops import (
        evaluation_loop as evaluation_loop,
        slim_evaluate_once as evaluate_once,
        wait_for_new_checkpoint as wait_for_new_checkpoint,
    )
    from plait._src.saving.checkpoint_state import checkpoints_iterator as checkpoints_iterator

export(globals())

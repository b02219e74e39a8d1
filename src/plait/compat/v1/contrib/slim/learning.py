"""`slim.learning`: a training step, and a loop that runs it."""

from plait._src.api.exports import export

TYPE_CHECKING = False
if TYPE_CHECKING:
    from plait._src.api.contrib.train_loops import (
        supervised_train as train,
        train_step as train_step,
    )
    from plait._src.api.contrib.train_ops import (
        add_slim_gradients_summaries as add_gradients_summaries,
        clip_gradient_norms as clip_gradient_norms,
        create_slim_train_op as create_train_op,
        multiply_gradients as multiply_gradients,
    )

export(globals())

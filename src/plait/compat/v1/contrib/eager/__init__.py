"""`tf.contrib.eager`."""

from plait._src.api.exports import export

TYPE_CHECKING = False
if TYPE_CHECKING:
    from plait._src.api.contrib.eager import (
        Iterator as Iterator,
        Saver as Saver,
        defun as defun,
        gradients_function as gradients_function,
        implicit_gradients as implicit_gradients,
        implicit_value_and_gradients as implicit_value_and_gradients,
        num_gpus as num_gpus,
        value_and_gradients_function as value_and_gradients_function,
    )
    from plait._src.api.v1.templates import make_template as make_template
    from plait._src.api.v1.variable_stores import EagerVariableStore as EagerVariableStore
    from plait._src.frontend.behavior import enable_eager_execution as enable_eager_execution
    from plait._src.frontend.custom_gradients import custom_gradient as custom_gradient
    from plait._src.frontend.function import function as function
    from plait._src.frontend.python_ops import py_function as py_func
    from plait._src.frontend.scopes import (
        executing_eagerly as executing_eagerly,
        executing_eagerly as in_eager_mode,
    )
    from plait._src.frontend.specs import TensorSpec as TensorSpec
    from plait._src.frontend.tape import GradientTape as GradientTape
    from plait._src.frontend.tracking import AutoTrackable as Checkpointable
    from plait._src.frontend.variables import Variable as Variable
    from plait._src.saving.checkpoints import CheckpointV1 as Checkpoint
    from plait.compat.v1.contrib.eager import metrics as metrics

export(globals())

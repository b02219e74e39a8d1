"""`tf.config.optimizer`: options for TensorFlow's graph optimizer."""

from plait._src.api.exports import export

TYPE_CHECKING = False
if TYPE_CHECKING:
    from plait._src.api.config import (
        get_experimental_options as get_experimental_options,
        get_jit as get_jit,
        set_experimental_options as set_experimental_options,
        set_jit as set_jit,
    )

export(globals())

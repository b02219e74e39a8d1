"""Version 1's `tf.train`: optimizers, a decay and the global step."""

from plait._src.api.exports import export

TYPE_CHECKING = False
if TYPE_CHECKING:
    from plait._src.api.training.coordinator import Coordinator as Coordinator
    from plait._src.api.training.moving_averages import (
        ExponentialMovingAverage as ExponentialMovingAverage,
    )
    from plait._src.api.v1.decays import (
        exponential_decay as exponential_decay,
    )
    from plait._src.api.v1.global_steps import (
        assert_global_step as assert_global_step,
        create_global_step as create_global_step,
        get_global_step as get_global_step,
        get_or_create_global_step as get_or_create_global_step,
        global_step as global_step,
    )
    from plait._src.api.v1.optimizer import (
        Optimizer as Optimizer,
    )
    from plait._src.api.v1.optimizers import (
        AdagradOptimizer as AdagradOptimizer,
        AdamOptimizer as AdamOptimizer,
        GradientDescentOptimizer as GradientDescentOptimizer,
        MomentumOptimizer as MomentumOptimizer,
        RMSPropOptimizer as RMSPropOptimizer,
    )

export(globals())

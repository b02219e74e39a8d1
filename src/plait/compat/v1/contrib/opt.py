"""`tf.contrib.opt`."""

from plait._src.api.exports import export

TYPE_CHECKING = False
if TYPE_CHECKING:
    from plait._src.api.contrib.averaging_optimizer import (
        MovingAverageOptimizer as MovingAverageOptimizer,
    )
    from plait._src.api.contrib.external_optimizers import (
        ExternalOptimizerInterface as ExternalOptimizerInterface,
        ScipyOptimizerInterface as ScipyOptimizerInterface,
    )
    from plait._src.api.contrib.optimizers import (
        AdaMaxOptimizer as AdaMaxOptimizer,
        AdamWOptimizer as AdamWOptimizer,
        DecoupledWeightDecayExtension as DecoupledWeightDecayExtension,
        LazyAdamOptimizer as LazyAdamOptimizer,
        MomentumWOptimizer as MomentumWOptimizer,
        NadamOptimizer as NadamOptimizer,
        extend_with_decoupled_weight_decay as extend_with_decoupled_weight_decay,
    )

export(globals())

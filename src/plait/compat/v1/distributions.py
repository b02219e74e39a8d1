"""Version 1's `tf.distributions`: probability distributions."""

from plait._src.api.exports import export

TYPE_CHECKING = False
if TYPE_CHECKING:
    from plait._src.api.v1.distributions.base import (
        FULLY_REPARAMETERIZED as FULLY_REPARAMETERIZED,
        NOT_REPARAMETERIZED as NOT_REPARAMETERIZED,
        Distribution as Distribution,
        RegisterKL as RegisterKL,
        ReparameterizationType as ReparameterizationType,
        kl_divergence as kl_divergence,
    )
    from plait._src.api.v1.distributions.concentrated import (
        Beta as Beta,
        Dirichlet as Dirichlet,
        Exponential as Exponential,
        Gamma as Gamma,
    )
    from plait._src.api.v1.distributions.discrete import (
        Bernoulli as Bernoulli,
        Categorical as Categorical,
        DirichletMultinomial as DirichletMultinomial,
        Multinomial as Multinomial,
    )
    from plait._src.api.v1.distributions.located import (
        Laplace as Laplace,
        Normal as Normal,
        StudentT as StudentT,
        Uniform as Uniform,
    )

export(globals())

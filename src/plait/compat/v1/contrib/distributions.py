"""`tf.contrib.distributions`: the distributions that programs commonly take from it."""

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
    from plait._src.api.v1.distributions.combined import (
        Independent as Independent,
        Mixture as Mixture,
        MixtureSameFamily as MixtureSameFamily,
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
        OneHotCategorical as OneHotCategorical,
        Poisson as Poisson,
        RelaxedBernoulli as RelaxedBernoulli,
        RelaxedOneHotCategorical as RelaxedOneHotCategorical,
    )
    from plait._src.api.v1.distributions.located import (
        Laplace as Laplace,
        Logistic as Logistic,
        Normal as Normal,
        StudentT as StudentT,
        Uniform as Uniform,
    )
    from plait._src.api.v1.distributions.multivariate import (
        MultivariateNormalDiag as MultivariateNormalDiag,
        MultivariateNormalFullCovariance as MultivariateNormalFullCovariance,
        MultivariateNormalTriL as MultivariateNormalTriL,
    )
    from plait._src.api.v1.distributions.samples import percentile as percentile
    from plait._src.api.v1.distributions.scales import (
        fill_triangular as fill_triangular,
        matrix_diag_transform as matrix_diag_transform,
        softplus_inverse as softplus_inverse,
    )

export(globals())

"""The gamma distribution, and those that are made of it."""

from __future__ import annotations

from typing import Any

import numpy as np

from plait._src.api import arrays, creation, matrices, random, sampling
from plait._src.api.math import abs, square
from plait._src.api.reductions import reduce_all, reduce_sum
from plait._src.api.special import betainc, digamma, igamma, lbeta, lgamma
from plait._src.api.transcendental import expm1, log, xlogy
from plait._src.api.v1.distributions.base import Parametric, RegisterKL
from plait._src.core.tensor import Tensor


def categorical_covariance(chances: Tensor) -> Tensor:
    return matrices.diag(chances) - chances[..., None] * chances[..., None, :]


class Gamma(Parametric):
    """The time until `concentration` events have come, at `rate`."""

    def __init__(
        self,
        concentration: Any,
        rate: Any,
        validate_args: bool = False,
        allow_nan_stats: bool = True,
        name: str = "Gamma",
    ) -> None:
        self.concentration, self.rate = self._start(
            locals(), "concentration", "rate", positive="concentration rate"
        )

    def _sample_n(self, n: Tensor, seed: int | None = None) -> Tensor:
        return sampling.gamma([n], self.concentration, self.rate, self.dtype, seed)

    def _log_prob(self, x: Tensor) -> Tensor:
        x, a = self._supported(x, lambda x: x > 0), self.concentration
        return xlogy(a - 1, x) - self.rate * x + a * log(self.rate) - lgamma(a)

    def _cdf(self, x: Tensor) -> Tensor:
        return igamma(self.concentration, self.rate * self._supported(x, lambda x: x > 0))

    def _entropy(self) -> Tensor:
        a = self.concentration
        return a - log(self.rate) + lgamma(a) + (1 - a) * digamma(a)

    def _mean(self) -> Tensor:
        return self.concentration / self.rate

    def _variance(self) -> Tensor:
        return self.concentration / square(self.rate)

    def _mode(self) -> Tensor:
        return self._defined((self.concentration - 1) / self.rate, self.concentration > 1, "mode")


@RegisterKL(Gamma, Gamma)
def _between_gammas(a: Gamma, b: Gamma, name: str | None = None) -> Tensor:
    p, q, ratio = a.concentration, b.concentration, b.rate / a.rate
    return (p - q) * digamma(p) + lgamma(q) - lgamma(p) - q * log(ratio) + p * (ratio - 1)


class Exponential(Gamma):
    """The time until the first event, at `rate`."""

    def __init__(
        self,
        rate: Any,
        validate_args: bool = False,
        allow_nan_stats: bool = True,
        name: str = "Exponential",
    ) -> None:
        (self.rate,) = self._start(locals(), "rate", positive="rate")
        self.concentration = creation.ones([], self.dtype)

    def _sample_n(self, n: Tensor, seed: int | None = None) -> Tensor:
        least = float(np.finfo(self.dtype.as_numpy_dtype).tiny)
        return -log(random.uniform(self._draws(n), least, 1.0, self.dtype, seed)) / self.rate

    def _cdf(self, x: Tensor) -> Tensor:
        return -expm1(-self.rate * x)

    def _log_survival_function(self, x: Tensor) -> Tensor:
        return -self.rate * x


class Dirichlet(Parametric):
    """Vectors of chances that add up to one."""

    _event_rank = 1

    def __init__(
        self,
        concentration: Any,
        validate_args: bool = False,
        allow_nan_stats: bool = True,
        name: str = "Dirichlet",
    ) -> None:
        (self.concentration,) = self._start(locals(), "concentration", positive="concentration")
        self.total_concentration = reduce_sum(self.concentration, -1)

    def _sample_n(self, n: Tensor, seed: int | None = None) -> Tensor:
        drawn = sampling.gamma([n], self.concentration, dtype=self.dtype, seed=seed)
        return drawn / reduce_sum(drawn, -1, keepdims=True)

    def _log_prob(self, x: Tensor) -> Tensor:
        x = self._supported(x, lambda x: (x > 0) & (abs(reduce_sum(x, -1, True) - 1) < 1e-5))
        return reduce_sum(xlogy(self.concentration - 1, x), -1) - lbeta(self.concentration)

    def _mean_log(self) -> Tensor:
        return digamma(self.concentration) - digamma(self.total_concentration)[..., None]

    def _entropy(self) -> Tensor:
        a = self.concentration
        return lbeta(a) - reduce_sum((a - 1) * self._mean_log(), -1)

    def _mean(self) -> Tensor:
        return self.concentration / self.total_concentration[..., None]

    def _variance(self) -> Tensor:
        return self._mean() * (1 - self._mean()) / (self.total_concentration[..., None] + 1)

    def _covariance(self) -> Tensor:
        spread = self.total_concentration[..., None, None] + 1
        return categorical_covariance(self._mean()) / spread

    def _mode(self) -> Tensor:
        excess = self.concentration - 1
        has_one = reduce_all(excess > 0, -1, keepdims=True)
        return self._defined(excess / reduce_sum(excess, -1, keepdims=True), has_one, "mode")


@RegisterKL(Dirichlet, Dirichlet)
def _between_dirichlets(a: Dirichlet, b: Dirichlet, name: str | None = None) -> Tensor:
    p, q = a.concentration, b.concentration
    return reduce_sum((p - q) * a._mean_log(), -1) - lbeta(p) + lbeta(q)


class Beta(Parametric):
    """A chance: the first of a Dirichlet distribution's two."""

    def __init__(
        self,
        concentration1: Any = None,
        concentration0: Any = None,
        validate_args: bool = False,
        allow_nan_stats: bool = True,
        name: str = "Beta",
    ) -> None:
        self.concentration1, self.concentration0 = self._start(
            locals(), "concentration1", "concentration0", positive="concentration1 concentration0"
        )
        both = arrays.stack([self._spread(x) for x in self._tensors], -1)
        self._pair = Dirichlet(both, allow_nan_stats=allow_nan_stats)
        self.total_concentration = self._pair.total_concentration

    def _sample_n(self, n: Tensor, seed: int | None = None) -> Tensor:
        return self._pair._sample_n(n, seed)[..., 0]

    def _log_prob(self, x: Tensor) -> Tensor:
        x, (a, b) = self._supported(x, lambda x: (x > 0) & (x < 1)), self._tensors
        return xlogy(a - 1, x) + xlogy(b - 1, 1 - x) - (lgamma(a) + lgamma(b) - lgamma(a + b))

    def _cdf(self, x: Tensor) -> Tensor:
        zeros = creation.zeros_like(x * self.total_concentration)
        return betainc(self.concentration1 + zeros, self.concentration0 + zeros, x + zeros)

    def _entropy(self) -> Tensor:
        return self._pair._entropy()

    def _mean(self) -> Tensor:
        return self._pair._mean()[..., 0]

    def _variance(self) -> Tensor:
        return self._pair._variance()[..., 0]

    def _mode(self) -> Tensor:
        return self._pair._mode()[..., 0]


@RegisterKL(Beta, Beta)
def _between_betas(a: Beta, b: Beta, name: str | None = None) -> Tensor:
    return _between_dirichlets(a._pair, b._pair)

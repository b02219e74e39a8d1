"""Distributions with a location and a scale."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from plait._src.api import creation, nn, random, sampling
from plait._src.api.clipping import clip_by_value
from plait._src.api.indexing import where
from plait._src.api.math import abs, cast, maximum, minimum, sign, square
from plait._src.api.special import betainc, digamma, lgamma, ndtri
from plait._src.api.transcendental import erfc, exp, expm1, log, log1p, rsqrt, sqrt
from plait._src.api.v1.distributions.base import Parametric, RegisterKL
from plait._src.core.tensor import Tensor

HALF_LOG_TAU = 0.5 * math.log(math.tau)


def _normal_cdf(z: Tensor) -> Tensor:
    return 0.5 * erfc(-math.sqrt(0.5) * z)


def _normal_log_cdf(z: Tensor) -> Tensor:
    """Far down, where the chance underflows, this is the asymptotic series of Mills' ratio."""
    edge = -20.0 if z.dtype.size == 8 else -10.0
    far, near, high = minimum(z, edge), clip_by_value(z, edge, 0.0), maximum(z, 0.0)
    r = 1 / square(far)
    tail = log1p(r * (r * (3 - 15 * r) - 1)) - 0.5 * square(far) - log(-far) - HALF_LOG_TAU
    return where(z < edge, tail, where(z > 0, log1p(-_normal_cdf(-high)), log(_normal_cdf(near))))


class _Located(Parametric):
    def __init__(
        self, loc: Any, scale: Any, validate_args: bool, allow_nan_stats: bool, name: str
    ) -> None:
        self.loc, self.scale = self._start(locals(), "loc", "scale", positive="scale")

    def _z(self, x: Tensor) -> Tensor:
        return (x - self.loc) / self.scale

    def _mean(self) -> Tensor:
        return self._spread(self.loc)

    _mode = _mean


class Normal(_Located):
    """The bell curve with mean `loc` and standard deviation `scale`."""

    def __init__(
        self,
        loc: Any,
        scale: Any,
        validate_args: bool = False,
        allow_nan_stats: bool = True,
        name: str = "Normal",
    ) -> None:
        super().__init__(loc, scale, validate_args, allow_nan_stats, name)

    def _sample_n(self, n: Tensor, seed: int | None = None) -> Tensor:
        return random.normal(self._draws(n), dtype=self.dtype, seed=seed) * self.scale + self.loc

    def _log_prob(self, x: Tensor) -> Tensor:
        return -0.5 * square(self._z(x)) - (HALF_LOG_TAU + log(self.scale))

    def _cdf(self, x: Tensor) -> Tensor:
        return _normal_cdf(self._z(x))

    def _log_cdf(self, x: Tensor) -> Tensor:
        return _normal_log_cdf(self._z(x))

    def _survival_function(self, x: Tensor) -> Tensor:
        return _normal_cdf(-self._z(x))

    def _log_survival_function(self, x: Tensor) -> Tensor:
        return _normal_log_cdf(-self._z(x))

    def _quantile(self, p: Tensor) -> Tensor:
        return ndtri(p) * self.scale + self.loc

    def _entropy(self) -> Tensor:
        return self._spread(0.5 + HALF_LOG_TAU + log(self.scale))

    def _stddev(self) -> Tensor:
        return self._spread(self.scale)


@RegisterKL(Normal, Normal)
def between_normals(a: Normal, b: Normal, name: str | None = None) -> Tensor:
    ratio = square(a.scale / b.scale)
    return 0.5 * (square(b._z(a.loc)) + ratio - 1 - log(ratio))


class Laplace(_Located):
    """Two exponential tails about `loc`."""

    def __init__(
        self,
        loc: Any,
        scale: Any,
        validate_args: bool = False,
        allow_nan_stats: bool = True,
        name: str = "Laplace",
    ) -> None:
        super().__init__(loc, scale, validate_args, allow_nan_stats, name)

    def _sample_n(self, n: Tensor, seed: int | None = None) -> Tensor:
        least = float(np.finfo(self.dtype.as_numpy_dtype).epsneg) - 1
        u = random.uniform(self._draws(n), least, 1.0, self.dtype, seed)
        return self.loc - self.scale * sign(u) * log1p(-abs(u))

    def _log_prob(self, x: Tensor) -> Tensor:
        return -abs(self._z(x)) - log(2 * self.scale)

    def _cdf(self, x: Tensor) -> Tensor:
        z = self._z(x)
        return 0.5 - 0.5 * sign(z) * expm1(-abs(z))

    def _log_cdf(self, x: Tensor) -> Tensor:
        z = self._z(x)
        return where(z < 0, z - math.log(2), log1p(-0.5 * exp(-abs(z))))

    def _log_survival_function(self, x: Tensor) -> Tensor:
        return self._log_cdf(2 * self.loc - x)

    def _entropy(self) -> Tensor:
        return self._spread(1 + log(2 * self.scale))

    def _stddev(self) -> Tensor:
        return self._spread(math.sqrt(2) * self.scale)


class Logistic(_Located):
    """The distribution whose `cdf` is a sigmoid."""

    def __init__(
        self,
        loc: Any,
        scale: Any,
        validate_args: bool = False,
        allow_nan_stats: bool = True,
        name: str = "Logistic",
    ) -> None:
        super().__init__(loc, scale, validate_args, allow_nan_stats, name)

    def _sample_n(self, n: Tensor, seed: int | None = None) -> Tensor:
        least = float(np.finfo(self.dtype.as_numpy_dtype).tiny)
        return self._quantile(random.uniform(self._draws(n), least, 1.0, self.dtype, seed))

    def _quantile(self, p: Tensor) -> Tensor:
        return (log(p) - log1p(-p)) * self.scale + self.loc

    def _log_prob(self, x: Tensor) -> Tensor:
        return self._log_cdf(x) + self._log_survival_function(x) - log(self.scale)

    def _log_cdf(self, x: Tensor) -> Tensor:
        return -nn.softplus(-self._z(x))

    def _log_survival_function(self, x: Tensor) -> Tensor:
        return -nn.softplus(self._z(x))

    def _survival_function(self, x: Tensor) -> Tensor:
        return exp(self._log_survival_function(x))

    def _entropy(self) -> Tensor:
        return self._spread(2 + log(self.scale))

    def _stddev(self) -> Tensor:
        return self._spread(math.pi / math.sqrt(3) * self.scale)


class StudentT(_Located):
    """A bell curve with heavy tails, and `df` degrees of freedom."""

    def __init__(
        self,
        df: Any,
        loc: Any,
        scale: Any,
        validate_args: bool = False,
        allow_nan_stats: bool = True,
        name: str = "StudentT",
    ) -> None:
        self.df, self.loc, self.scale = self._start(locals(), "df", "loc", "scale", positive="df")

    def _sample_n(self, n: Tensor, seed: int | None = None) -> Tensor:
        noise = random.normal(self._draws(n), dtype=self.dtype, seed=seed)
        other = None if seed is None else seed + 1
        squares = sampling.gamma([n], self._spread(0.5 * self.df), 0.5, self.dtype, other)
        return noise * rsqrt(squares / self.df) * self.scale + self.loc

    def _log_normalizer(self) -> Tensor:
        half = 0.5 * self.df
        return log(abs(self.scale) * sqrt(math.pi * self.df)) + lgamma(half) - lgamma(half + 0.5)

    def _log_prob(self, x: Tensor) -> Tensor:
        return -0.5 * (self.df + 1) * log1p(square(self._z(x)) / self.df) - self._log_normalizer()

    def _cdf(self, x: Tensor) -> Tensor:
        share = self.df / (square(self._z(x)) + self.df)
        half = creation.ones_like(share) * 0.5
        tail = 0.5 * betainc(half * self.df, half, share)
        return where(x < self.loc, tail, 1 - tail)

    def _entropy(self) -> Tensor:
        half = 0.5 * self.df
        growth = (half + 0.5) * (digamma(half + 0.5) - digamma(half))
        return self._spread(self._log_normalizer() + growth)

    def _mean(self) -> Tensor:
        return self._defined(self.loc, self.df > 1, "mean")

    def _variance(self) -> Tensor:
        finite = square(self.scale) * self.df / where(self.df > 2, self.df - 2, 1.0)
        return self._defined(where(self.df > 2, finite, math.inf), self.df > 1, "variance")


class Uniform(Parametric):
    """Equal density in [low, high)."""

    def __init__(
        self,
        low: Any = 0.0,
        high: Any = 1.0,
        validate_args: bool = False,
        allow_nan_stats: bool = True,
        name: str = "Uniform",
    ) -> None:
        self.low, top = self._start(locals(), "low", "high")
        self.high = self._supported(top, lambda x: x > self.low)

    def range(self, name: str = "range") -> Tensor:
        return self.high - self.low

    def _sample_n(self, n: Tensor, seed: int | None = None) -> Tensor:
        return self.low + self.range() * random.uniform(self._draws(n), dtype=self.dtype, seed=seed)

    def _prob(self, x: Tensor) -> Tensor:
        is_outside = (x < self.low) | (x >= self.high)
        return where(x >= -math.inf, cast(~is_outside, self.dtype) / self.range(), x)

    def _cdf(self, x: Tensor) -> Tensor:
        return clip_by_value((x - self.low) / self.range(), 0.0, 1.0)

    def _entropy(self) -> Tensor:
        return log(self.range())

    def _mean(self) -> Tensor:
        return (self.low + self.high) / 2

    def _stddev(self) -> Tensor:
        return self.range() / math.sqrt(12)

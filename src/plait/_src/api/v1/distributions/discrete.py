"""Distributions over classes and counts."""

from __future__ import annotations

from typing import Any

import numpy as np

from plait._src.api import arrays, creation, losses, nn, random, sampling
from plait._src.api.math import abs, cast
from plait._src.api.reductions import argmax, reduce_max, reduce_sum
from plait._src.api.special import igammac, lbeta, lgamma
from plait._src.api.transcendental import exp, log, log1p, sigmoid
from plait._src.api.v1.distributions.base import Parametric, RegisterKL, required
from plait._src.api.v1.distributions.concentrated import categorical_covariance
from plait._src.api.v1.distributions.located import Logistic
from plait._src.core import dtypes
from plait._src.core.conversion import convert_to_tensor
from plait._src.core.tensor import Tensor


class _Chances(Parametric):
    def _start_from(self, given: dict[str, Any], classes: bool, smooth: bool = False) -> None:
        """Take `logits` or `probs`. With `classes`, those are along the last axis."""
        if (given["logits"] is None) == (given["probs"] is None):
            raise ValueError("Give `logits` or `probs`, but not both.")
        if given["probs"] is None:
            (self.logits,) = self._start(given, "logits", smooth=smooth)
            self.probs = nn.softmax(self.logits) if classes else sigmoid(self.logits)
            return
        (p,) = self._start(given, "probs", smooth=smooth)
        if self.validate_args:
            fits = abs(reduce_sum(p, -1, keepdims=True) - 1) < 1e-5 if classes else p <= 1
            p = required(p, (p >= 0) & fits, "`probs` are not probabilities.")
        self.probs, self.logits = p, log(p) if classes else log(p) - log1p(-p)


class Bernoulli(_Chances):
    """One with the chance `probs`, and otherwise zero."""

    def __init__(
        self,
        logits: Any = None,
        probs: Any = None,
        dtype: Any = dtypes.int32,
        validate_args: bool = False,
        allow_nan_stats: bool = True,
        name: str = "Bernoulli",
    ) -> None:
        self._start_from(locals(), classes=False)

    def _sample_n(self, n: Tensor, seed: int | None = None) -> Tensor:
        drawn = random.uniform(self._draws(n), dtype=self.probs.dtype, seed=seed)
        return cast(drawn < self.probs, self.dtype)

    def _log_prob(self, x: Tensor) -> Tensor:
        x = self._supported(cast(x, self.logits.dtype), lambda x: abs(x * (1 - x)) <= 0)
        zeros = creation.zeros_like(x * self.logits)
        return -losses.sigmoid_cross_entropy_with_logits(x + zeros, self.logits + zeros)

    def _entropy(self) -> Tensor:
        return self.logits * (1 - sigmoid(self.logits)) + nn.softplus(-self.logits)

    def _mean(self) -> Tensor:
        return arrays.identity(self.probs)

    def _variance(self) -> Tensor:
        return self.probs * (1 - self.probs)

    def _mode(self) -> Tensor:
        return cast(self.probs > 0.5, self.dtype)


@RegisterKL(Bernoulli, Bernoulli)
def _between_coins(a: Bernoulli, b: Bernoulli, name: str | None = None) -> Tensor:
    def side(p: Tensor, q: Tensor) -> Tensor:
        return sigmoid(p) * (nn.softplus(-q) - nn.softplus(-p))

    return side(a.logits, b.logits) + side(-a.logits, -b.logits)


def _drawn_classes(logits: Tensor, n: Any, seed: int | None) -> Tensor:
    sizes = arrays.shape(logits)
    drawn = sampling.categorical(arrays.reshape(logits, [-1, sizes[-1]]), n, dtypes.int32, seed)
    return arrays.reshape(arrays.transpose(drawn), arrays.concat([[n], sizes[:-1]], 0))


def _drawn_counts(logits: Tensor, totals: Tensor, n: Any, seed: int | None) -> Tensor:
    """`n` times, how often each class comes in `totals` draws."""
    most = cast(reduce_max(totals), dtypes.int32)
    drawn = _drawn_classes(logits, most * n, seed)
    drawn = arrays.reshape(drawn, arrays.concat([[most, n], arrays.shape(logits)[:-1]], 0))
    ones = creation.ones([arrays.rank(logits)], dtypes.int32)
    turns = arrays.reshape(creation.range(most), arrays.concat([[most], ones], 0))
    counts = cast(cast(turns, totals.dtype) < totals, totals.dtype)[..., None]
    rows = creation.one_hot(drawn, arrays.shape(logits)[-1], dtype=totals.dtype)
    return reduce_sum(rows * counts, 0)


class _Classes(_Chances):
    _event_rank = 1

    @property
    def event_size(self) -> Tensor:
        return arrays.shape(self.logits)[-1]


class _OneClass(_Classes):
    def _entropy(self) -> Tensor:
        return -reduce_sum(nn.log_softmax(self.logits) * self.probs, -1)


class Categorical(_OneClass):
    """The index of one class."""

    def __init__(
        self,
        logits: Any = None,
        probs: Any = None,
        dtype: Any = dtypes.int32,
        validate_args: bool = False,
        allow_nan_stats: bool = True,
        name: str = "Categorical",
    ) -> None:
        self._start_from(locals(), classes=True)

    def _event_shape(self) -> Any:
        return []

    def _event_shape_tensor(self) -> Tensor:
        return convert_to_tensor([], dtypes.int32)

    def _sample_n(self, n: Tensor, seed: int | None = None) -> Tensor:
        return cast(_drawn_classes(self.logits, n, seed), self.dtype)

    def _log_prob(self, x: Tensor) -> Tensor:
        labels = x if x.dtype.base_dtype in dtypes.INDICES else cast(x, dtypes.int32)
        labels = labels + creation.zeros(self._batch_shape_tensor(), labels.dtype)
        sizes = arrays.concat([arrays.shape(labels), [self.event_size]], 0)
        logits = arrays.broadcast_to(self.logits, sizes)
        return -losses.sparse_softmax_cross_entropy_with_logits(labels, logits)

    def _cdf(self, x: Tensor) -> Tensor:
        """As in TensorFlow 1.15, the chance of a class that is strictly below `x`."""
        is_below = creation.range(self.event_size) < cast(x, dtypes.int32)[..., None]
        return reduce_sum(self.probs * cast(is_below, self.probs.dtype), -1)

    def _mode(self) -> Tensor:
        return cast(argmax(self.logits, -1), self.dtype)


class OneHotCategorical(_OneClass):
    """One class, as a one-hot vector."""

    def __init__(
        self,
        logits: Any = None,
        probs: Any = None,
        dtype: Any = dtypes.int32,
        validate_args: bool = False,
        allow_nan_stats: bool = True,
        name: str = "OneHotCategorical",
    ) -> None:
        self._start_from(locals(), classes=True)

    def _sample_n(self, n: Tensor, seed: int | None = None) -> Tensor:
        drawn = _drawn_classes(self.logits, n, seed)
        return creation.one_hot(drawn, self.event_size, dtype=self.dtype)

    def _log_prob(self, x: Tensor) -> Tensor:
        x = self._supported(cast(x, self.logits.dtype), lambda x: abs(reduce_sum(x, -1) - 1) < 1e-5)
        return reduce_sum(x * nn.log_softmax(self.logits), -1)

    def _mode(self) -> Tensor:
        return creation.one_hot(argmax(self.logits, -1), self.event_size, dtype=self.dtype)

    def _variance(self) -> Tensor:
        return self.probs * (1 - self.probs)

    def _covariance(self) -> Tensor:
        return categorical_covariance(self.probs)


@RegisterKL(Categorical, Categorical)
@RegisterKL(OneHotCategorical, OneHotCategorical)
def _between_classes(a: _OneClass, b: _OneClass, name: str | None = None) -> Tensor:
    gaps = nn.log_softmax(a.logits) - nn.log_softmax(b.logits)
    return reduce_sum(nn.softmax(a.logits) * gaps, -1)


class RelaxedOneHotCategorical(_Classes):
    """The Gumbel-softmax distribution: nearly one-hot vectors that have gradients."""

    def __init__(
        self,
        temperature: Any,
        logits: Any = None,
        probs: Any = None,
        dtype: Any = None,
        validate_args: bool = False,
        allow_nan_stats: bool = True,
        name: str = "RelaxedOneHotCategorical",
    ) -> None:
        self._start_from(locals(), classes=True, smooth=True)
        heat = convert_to_tensor(temperature, self.dtype)
        self.temperature = self._supported(heat, lambda x: x > 0)

    def _sample_n(self, n: Tensor, seed: int | None = None) -> Tensor:
        least = float(np.finfo(self.dtype.as_numpy_dtype).tiny)
        noise = -log(-log(random.uniform(self._draws(n), least, 1.0, self.dtype, seed)))
        return nn.softmax((noise + self.logits) / self.temperature[..., None])

    def _log_prob(self, x: Tensor) -> Tensor:
        count, logs = cast(self.event_size, self.dtype), log(x)
        scores = nn.log_softmax(self.logits - self.temperature[..., None] * logs)
        return lgamma(count) + (count - 1) * log(self.temperature) + reduce_sum(scores - logs, -1)


class RelaxedBernoulli(_Chances):
    """Numbers that are nearly zero or one, and have gradients."""

    def __init__(
        self,
        temperature: Any,
        logits: Any = None,
        probs: Any = None,
        validate_args: bool = False,
        allow_nan_stats: bool = True,
        name: str = "RelaxedBernoulli",
    ) -> None:
        self._start_from(locals(), classes=False, smooth=True)
        heat = convert_to_tensor(temperature, self.dtype)
        self.temperature = self._supported(heat, lambda x: x > 0)
        self._tensors = [self.logits, self.temperature]
        self._odds = Logistic(self.logits / self.temperature, 1 / self.temperature)

    def _sample_n(self, n: Tensor, seed: int | None = None) -> Tensor:
        return sigmoid(self._odds._sample_n(n, seed))

    def _log_prob(self, x: Tensor) -> Tensor:
        return self._odds._log_prob(log(x) - log1p(-x)) - log(x) - log1p(-x)

    def _log_cdf(self, x: Tensor) -> Tensor:
        return self._odds._log_cdf(log(x) - log1p(-x))

    def _survival_function(self, x: Tensor) -> Tensor:
        return self._odds._survival_function(log(x) - log1p(-x))


class Poisson(Parametric):
    """How many events come, if `rate` are expected."""

    def __init__(
        self,
        rate: Any = None,
        log_rate: Any = None,
        validate_args: bool = False,
        allow_nan_stats: bool = True,
        name: str = "Poisson",
    ) -> None:
        if (rate is None) == (log_rate is None):
            raise ValueError("Give `rate` or `log_rate`, but not both.")
        if rate is None:
            (self.log_rate,) = self._start(locals(), "log_rate", smooth=False)
            self.rate = exp(self.log_rate)
        else:
            (self.rate,) = self._start(locals(), "rate", positive="rate", smooth=False)
            self.log_rate = log(self.rate)

    def _sample_n(self, n: Tensor, seed: int | None = None) -> Tensor:
        return sampling.poisson([n], self.rate, self.dtype, seed)

    def _log_prob(self, x: Tensor) -> Tensor:
        return self._supported(x, lambda x: x >= 0) * self.log_rate - lgamma(x + 1) - self.rate

    def _cdf(self, x: Tensor) -> Tensor:
        return igammac(x + 1, self.rate)

    def _mean(self) -> Tensor:
        return arrays.identity(self.rate)

    _variance = _mean

    def _mode(self) -> Tensor:
        return self.rate // 1


def _log_orders(total: Tensor, counts: Tensor) -> Tensor:
    return lgamma(total + 1) - reduce_sum(lgamma(counts + 1), -1)


def _are_counts(total: Tensor, counts: Tensor) -> Tensor:
    return (counts >= 0) & (abs(reduce_sum(counts, -1) - total) <= 0)[..., None]


class Multinomial(_Classes):
    """How often each class comes in `total_count` draws."""

    def __init__(
        self,
        total_count: Any,
        logits: Any = None,
        probs: Any = None,
        validate_args: bool = False,
        allow_nan_stats: bool = True,
        name: str = "Multinomial",
    ) -> None:
        self._start_from(locals(), classes=True)
        self.total_count = convert_to_tensor(total_count, self.dtype)
        self._tensors = [self.logits, self.total_count[..., None]]

    def _sample_n(self, n: Tensor, seed: int | None = None) -> Tensor:
        return _drawn_counts(self._spread(self.logits), self.total_count, n, seed)

    def _log_prob(self, x: Tensor) -> Tensor:
        x = self._supported(x, lambda x: _are_counts(self.total_count, x))
        return reduce_sum(x * nn.log_softmax(self.logits), -1) + _log_orders(self.total_count, x)

    def _mean(self) -> Tensor:
        return self.total_count[..., None] * self.probs

    def _variance(self) -> Tensor:
        return self._mean() * (1 - self.probs)

    def _covariance(self) -> Tensor:
        return self.total_count[..., None, None] * categorical_covariance(self.probs)


class DirichletMultinomial(Parametric):
    """A multinomial distribution whose chances are drawn from a Dirichlet one."""

    _event_rank = 1

    def __init__(
        self,
        total_count: Any,
        concentration: Any,
        validate_args: bool = False,
        allow_nan_stats: bool = True,
        name: str = "DirichletMultinomial",
    ) -> None:
        (self.concentration,) = self._start(
            locals(), "concentration", positive="concentration", smooth=False
        )
        self.total_count = convert_to_tensor(total_count, self.dtype)
        self.total_concentration = reduce_sum(self.concentration, -1)
        self._tensors = [self.concentration, self.total_count[..., None]]

    def _sample_n(self, n: Tensor, seed: int | None = None) -> Tensor:
        weights = sampling.gamma([n], self._spread(self.concentration), None, self.dtype, seed)
        other = None if seed is None else seed + 1
        return _drawn_counts(log(weights), self.total_count, 1, other)[0]

    def _log_prob(self, x: Tensor) -> Tensor:
        x, a = self._supported(x, lambda x: _are_counts(self.total_count, x)), self.concentration
        return lbeta(a + x) - lbeta(a) + _log_orders(self.total_count, x)

    def _chances(self) -> Tensor:
        return self.concentration / self.total_concentration[..., None]

    def _dispersion(self) -> Tensor:
        count, total = self.total_count, self.total_concentration
        return (count * (count + total) / (1 + total))[..., None]

    def _mean(self) -> Tensor:
        return self.total_count[..., None] * self._chances()

    def _variance(self) -> Tensor:
        return self._dispersion() * self._chances() * (1 - self._chances())

    def _covariance(self) -> Tensor:
        return self._dispersion()[..., None] * categorical_covariance(self._chances())

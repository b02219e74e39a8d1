"""Distributions that are made of others."""

from __future__ import annotations

import itertools
from collections.abc import Callable
from typing import Any

from plait._src.api import arrays, creation, nn
from plait._src.api.math import square
from plait._src.api.reductions import reduce_logsumexp, reduce_sum
from plait._src.api.v1.distributions.base import (
    NOT_REPARAMETERIZED,
    Distribution,
    RegisterKL,
    kl_divergence,
)
from plait._src.api.v1.distributions.discrete import Categorical
from plait._src.core.tensor import Tensor


def _rank(shape: Any, what: str) -> int:
    if shape.rank is None:
        raise ValueError(f"The rank of the {what} must be known.")
    return shape.rank


class Independent(Distribution):
    """`distribution`, with the last axes of its batch taken as part of one event."""

    def __init__(
        self,
        distribution: Any,
        reinterpreted_batch_ndims: int | None = None,
        validate_args: bool = False,
        name: str | None = None,
    ) -> None:
        given, parts = dict(locals()), distribution
        kind, name = parts.reparameterization_type, name or "Independent"
        super().__init__(parts.dtype, kind, validate_args, parts.allow_nan_stats, given, name=name)
        rank, count = _rank(parts.batch_shape, "batch"), reinterpreted_batch_ndims
        count = max(0, rank - 1) if count is None else int(count)
        if not 0 <= count <= rank:
            raise ValueError(f"The batch {parts.batch_shape} does not have {count} axes.")
        self.distribution, self.reinterpreted_batch_ndims = parts, count
        self._kept, self._axes = rank - count, list(range(-count, 0))

    def _batch_shape(self) -> Any:
        return self.distribution.batch_shape[: self._kept]

    def _event_shape(self) -> Any:
        parts = self.distribution
        return parts.batch_shape[self._kept :].concatenate(parts.event_shape)

    def _batch_shape_tensor(self) -> Tensor:
        return self.distribution.batch_shape_tensor()[: self._kept]

    def _event_shape_tensor(self) -> Tensor:
        moved = self.distribution.batch_shape_tensor()[self._kept :]
        return arrays.concat([moved, self.distribution.event_shape_tensor()], 0)

    def _sample_n(self, n: Tensor, seed: int | None = None) -> Tensor:
        return self.distribution.sample(n, seed)

    def _log_prob(self, x: Tensor) -> Tensor:
        return reduce_sum(self.distribution.log_prob(x), self._axes)

    def _entropy(self) -> Tensor:
        return reduce_sum(self.distribution.entropy(), self._axes)

    def _mean(self) -> Tensor:
        return self.distribution.mean()

    def _mode(self) -> Tensor:
        return self.distribution.mode()

    def _variance(self) -> Tensor:
        return self.distribution.variance()


@RegisterKL(Independent, Independent)
def _between_independents(a: Independent, b: Independent, name: str | None = None) -> Tensor:
    if a._axes != b._axes or not a.event_shape.is_compatible_with(b.event_shape):
        raise ValueError(f"The events {a.event_shape} and {b.event_shape} differ.")
    return reduce_sum(kl_divergence(a.distribution, b.distribution), a._axes)


class _Mixed(Distribution):
    """One component, chosen by a categorical distribution."""

    def _start(self, given: dict[str, Any], choice: Any, first: Any) -> None:
        if not isinstance(choice, Categorical):
            raise TypeError(f"A mixture needs a Categorical distribution, not {choice!r}.")
        options = given["validate_args"], given["allow_nan_stats"], given
        Distribution.__init__(self, first.dtype, NOT_REPARAMETERIZED, *options, name=given["name"])
        self._choice, self._first = choice, first
        self._axis = -1 - _rank(first.event_shape, "event")

    def _each(self, quantity: Callable[[Any], Tensor]) -> Tensor:
        """A quantity of the event's shape, with the components along `_axis`."""
        raise NotImplementedError

    def _each_at(self, method: str, x: Tensor) -> Tensor:
        """A method's value at `x`, with the components along the last axis."""
        raise NotImplementedError

    def _weighted(self, weights: Tensor, values: Tensor) -> Tensor:
        return reduce_sum(weights[(..., *[None] * (-1 - self._axis))] * values, self._axis)

    def _event_shape(self) -> Any:
        return self._first.event_shape

    def _event_shape_tensor(self) -> Tensor:
        return self._first.event_shape_tensor()

    def _sample_n(self, n: Tensor, seed: int | None = None) -> Tensor:
        # Each component needs a seed of its own, or they would draw the same noise.
        seeds = (None if seed is None else seed + step for step in itertools.count())
        sizes = arrays.concat([self._batch_shape_tensor(), [self._choice.event_size]], 0)
        choice = Categorical(arrays.broadcast_to(self._choice.logits, sizes))
        chosen = creation.one_hot(choice.sample(n, next(seeds)), sizes[-1], dtype=self.dtype)
        return self._weighted(chosen, self._each(lambda part: part.sample(n, next(seeds))))

    def _in_logs(self, method: str, x: Tensor) -> Tensor:
        return reduce_logsumexp(self._each_at(method, x) + nn.log_softmax(self._choice.logits), -1)

    def _log_prob(self, x: Tensor) -> Tensor:
        return self._in_logs("log_prob", x)

    def _log_cdf(self, x: Tensor) -> Tensor:
        return self._in_logs("log_cdf", x)

    def _mean(self) -> Tensor:
        return self._weighted(self._choice.probs, self._each(lambda part: part.mean()))

    def _variance(self) -> Tensor:
        gaps = self._each(lambda part: part.mean()) - arrays.expand_dims(self._mean(), self._axis)
        spreads = self._each(lambda part: part.variance())
        return self._weighted(self._choice.probs, spreads + square(gaps))


class Mixture(_Mixed):
    """A mixture of a list of distributions."""

    def __init__(
        self,
        cat: Any,
        components: Any,
        validate_args: bool = False,
        allow_nan_stats: bool = True,
        use_static_graph: bool = False,
        name: str = "Mixture",
    ) -> None:
        if not components:
            raise ValueError("A mixture needs `components`.")
        self._start(dict(locals()), cat, components[0])
        self.cat, self.components, self.num_components = cat, list(components), len(components)
        if not cat.logits.shape[-1:].is_compatible_with([len(components)]):
            raise ValueError(f"`cat` does not choose among {len(components)} components.")

    def _each(self, quantity: Callable[[Any], Tensor]) -> Tensor:
        return arrays.stack([quantity(part) for part in self.components], self._axis)

    def _each_at(self, method: str, x: Tensor) -> Tensor:
        return arrays.stack([getattr(part, method)(x) for part in self.components], -1)

    def _batch_shape(self) -> Any:
        return self._first.batch_shape.merge_with(self.cat.batch_shape)

    def _batch_shape_tensor(self) -> Tensor:
        return self._first.batch_shape_tensor()


class MixtureSameFamily(_Mixed):
    """A mixture along the last axis of one distribution's batch."""

    def __init__(
        self,
        mixture_distribution: Any,
        components_distribution: Any,
        validate_args: bool = False,
        allow_nan_stats: bool = True,
        name: str = "MixtureSameFamily",
    ) -> None:
        self._start(dict(locals()), mixture_distribution, components_distribution)
        self.mixture_distribution, self.components_distribution = self._choice, self._first
        if not self._choice.logits.shape[-1:].is_compatible_with(self._first.batch_shape[-1:]):
            raise ValueError("The numbers of chances and of components differ.")

    def _each(self, quantity: Callable[[Any], Tensor]) -> Tensor:
        return quantity(self._first)

    def _each_at(self, method: str, x: Tensor) -> Tensor:
        return getattr(self._first, method)(arrays.expand_dims(x, self._axis))

    def _batch_shape(self) -> Any:
        return self._first.batch_shape[:-1]

    def _batch_shape_tensor(self) -> Tensor:
        return self._first.batch_shape_tensor()[:-1]

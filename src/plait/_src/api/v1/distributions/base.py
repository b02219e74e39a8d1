"""`Distribution`: the public methods, each written in the private ones that a subclass has."""

from __future__ import annotations

import contextlib
import functools
import inspect
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from plait._src.api import arrays, debugging, indexing
from plait._src.api.math import square
from plait._src.api.reductions import reduce_all, reduce_prod
from plait._src.api.transcendental import exp, log, log1p, sqrt
from plait._src.core import dtypes
from plait._src.core.conversion import convert_to_tensor, dtype_of, is_tensor_like
from plait._src.core.tensor import Tensor
from plait._src.core.tensor_shape import TensorShape
from plait._src.frontend import scopes


class ReparameterizationType(NamedTuple):
    """Whether gradients flow from samples to parameters."""

    rep_type: str

    def __repr__(self) -> str:
        return f"<Reparameterization Type: {self.rep_type}>"


FULLY_REPARAMETERIZED = ReparameterizationType("FULLY_REPARAMETERIZED")
NOT_REPARAMETERIZED = ReparameterizationType("NOT_REPARAMETERIZED")

_Formula = Callable[..., Tensor]
_ALTERNATIVES: dict[str, tuple[str, _Formula]] = {
    "log_prob": ("prob", log),
    "prob": ("log_prob", exp),
    "log_cdf": ("cdf", log),
    "cdf": ("log_cdf", exp),
    "log_survival_function": ("cdf", lambda p: log1p(-p)),
    "survival_function": ("cdf", lambda p: 1 - p),
    "variance": ("stddev", square),
    "stddev": ("variance", sqrt),
}
_DIVERGENCES: dict[tuple[type, type], _Formula] = {}


def _at_a_value(quantity: str) -> _Formula:
    def method(self: Distribution, value: Any, name: str = quantity) -> Tensor:
        with self._name_scope(name):
            return self._compute(quantity, convert_to_tensor(value, dtype_hint=self.dtype))

    method.__name__ = quantity
    return method


def _statistic(quantity: str) -> _Formula:
    def method(self: Distribution, name: str = quantity) -> Tensor:
        with self._name_scope(name):
            return self._compute(quantity)

    method.__name__ = quantity
    return method


class Distribution:
    """A batch of distributions. Samples have the shape `sample + batch + event`."""

    def __init__(
        self,
        dtype: Any,
        reparameterization_type: Any,
        validate_args: bool,
        allow_nan_stats: bool,
        parameters: dict[str, Any] | None = None,
        graph_parents: Any = None,
        name: str | None = None,
    ) -> None:
        self.dtype, self.reparameterization_type = dtype, reparameterization_type
        self.validate_args, self.allow_nan_stats = validate_args, allow_nan_stats
        given = (parameters or {}).items()
        self.parameters = {k: v for k, v in given if k != "self" and not k.startswith("__")}
        with scopes.entered_name_scope(name or type(self).__name__) as scope:
            self.name = scope

    log_prob, prob = _at_a_value("log_prob"), _at_a_value("prob")
    log_cdf, cdf, quantile = _at_a_value("log_cdf"), _at_a_value("cdf"), _at_a_value("quantile")
    log_survival_function = _at_a_value("log_survival_function")
    survival_function = _at_a_value("survival_function")
    entropy, mean, mode = _statistic("entropy"), _statistic("mean"), _statistic("mode")
    variance, stddev = _statistic("variance"), _statistic("stddev")
    covariance = _statistic("covariance")

    @contextlib.contextmanager
    def _name_scope(self, name: str | None = None, values: Any = None) -> Iterator[str]:
        with scopes.entered_name_scope(self.name), scopes.entered_name_scope(name) as scope:
            yield scope

    def _compute(self, quantity: str, *value: Tensor) -> Tensor:
        if hasattr(self, f"_{quantity}"):
            return getattr(self, f"_{quantity}")(*value)
        other, derive = _ALTERNATIVES.get(quantity, (quantity, exp))
        if not hasattr(self, f"_{other}"):
            raise NotImplementedError(f"{type(self).__name__} has no {quantity}.")
        return derive(getattr(self, f"_{other}")(*value))

    def _batch_shape(self) -> Any:
        return None

    _event_shape = _batch_shape

    def _batch_shape_tensor(self) -> Tensor:
        return convert_to_tensor(self.batch_shape.as_list(), dtypes.int32)

    def _event_shape_tensor(self) -> Tensor:
        return convert_to_tensor(self.event_shape.as_list(), dtypes.int32)

    def _sample_n(self, n: Tensor, seed: int | None = None) -> Tensor:
        raise NotImplementedError(f"{type(self).__name__} cannot be sampled.")

    @property
    def batch_shape(self) -> TensorShape:
        return TensorShape(self._batch_shape())

    @property
    def event_shape(self) -> TensorShape:
        return TensorShape(self._event_shape())

    def batch_shape_tensor(self, name: str = "batch_shape_tensor") -> Tensor:
        with self._name_scope(name):
            return self._batch_shape_tensor()

    def event_shape_tensor(self, name: str = "event_shape_tensor") -> Tensor:
        with self._name_scope(name):
            return self._event_shape_tensor()

    def is_scalar_batch(self, name: str = "is_scalar_batch") -> Tensor:
        return arrays.size(self.batch_shape_tensor(name)) < 1

    def is_scalar_event(self, name: str = "is_scalar_event") -> Tensor:
        return arrays.size(self.event_shape_tensor(name)) < 1

    def sample(
        self, sample_shape: Any = (), seed: int | None = None, name: str = "sample"
    ) -> Tensor:
        with self._name_scope(name):
            sizes = arrays.reshape(convert_to_tensor(sample_shape, dtypes.int32), [-1])
            drawn = self._sample_n(reduce_prod(sizes), seed)
            return arrays.reshape(drawn, arrays.concat([sizes, arrays.shape(drawn)[1:]], 0))

    def kl_divergence(self, other: Distribution, name: str = "kl_divergence") -> Tensor:
        with self._name_scope(name):
            return kl_divergence(self, other, self.allow_nan_stats)

    def cross_entropy(self, other: Distribution, name: str = "cross_entropy") -> Tensor:
        return self.entropy(name) + self.kl_divergence(other, name)

    def copy(self, **override_parameters_kwargs: Any) -> Distribution:
        return type(self)(**{**self.parameters, **override_parameters_kwargs})

    def __repr__(self) -> str:
        shapes = f"batch_shape={self.batch_shape} event_shape={self.event_shape}"
        return f"<tf.distributions.{type(self).__name__} {self.name!r} {shapes}>"


class Parametric(Distribution):
    """A distribution whose shapes are those of its parameters, broadcast together."""

    _event_rank = 0
    _tensors: list[Tensor]

    def _start(
        self, given: dict[str, Any], *names: str, positive: str = "", smooth: bool = True
    ) -> list[Tensor]:
        """Take the constructor's arguments, and give those called `names` as tensors of a type."""
        values = [given[name] for name in names]
        known = [dtype_of(value) for value in values if is_tensor_like(value)]
        if len(set(known)) > 1:
            raise ValueError(f"{' and '.join(names)} must have one dtype, not {known}.")
        dtype = known[0] if known else convert_to_tensor(values[0]).dtype
        if not dtype.is_floating:
            raise TypeError(f"`{names[0]}` must be of floats, not of {dtype.name}.")
        own = dtypes.as_dtype(given.get("dtype") or dtype)
        kind = FULLY_REPARAMETERIZED if smooth else NOT_REPARAMETERIZED
        checks, allows = given["validate_args"], given["allow_nan_stats"]
        Distribution.__init__(self, own, kind, checks, allows, given, name=given["name"])
        self._tensors = [convert_to_tensor(value, dtype) for value in values]
        for name in positive.split() if checks else ():
            holds = self._tensors[names.index(name)] > 0
            message = f"`{name}` must be positive."
            self._tensors = [required(tensor, holds, message) for tensor in self._tensors]
        if (rank := self._shape().rank) is not None and rank < self._event_rank:
            raise ValueError(f"`{names[0]}` needs an axis for the event.")
        return self._tensors

    def _shape(self) -> TensorShape:
        return functools.reduce(arrays.broadcast_static_shape, [x.shape for x in self._tensors])

    def _sizes(self) -> Tensor:
        return functools.reduce(arrays.broadcast_dynamic_shape, map(arrays.shape, self._tensors))

    def _batch_shape(self) -> TensorShape:
        return self._shape()[:-1] if self._event_rank else self._shape()

    def _batch_shape_tensor(self) -> Tensor:
        return self._sizes()[:-1] if self._event_rank else self._sizes()

    def _event_shape(self) -> TensorShape:
        return self._shape().with_rank_at_least(1)[-1:] if self._event_rank else TensorShape([])

    def _event_shape_tensor(self) -> Tensor:
        return self._sizes()[-1:] if self._event_rank else super()._event_shape_tensor()

    def _draws(self, n: Tensor) -> Tensor:
        """The shape of `n` numbers for each element of the parameters."""
        return arrays.concat([[n], self._sizes()], 0)

    def _spread(self, value: Tensor) -> Tensor:
        return arrays.broadcast_to(value, self._sizes())

    def _defined(self, value: Tensor, condition: Tensor, what: str) -> Tensor:
        if self.allow_nan_stats:
            return self._spread(indexing.where(condition, value, float("nan")))
        return self._spread(required(value, condition, f"The {what} is not defined."))

    def _supported(self, value: Tensor, condition: Callable[[Tensor], Tensor]) -> Tensor:
        if not self.validate_args:
            return value
        return required(value, condition(value), "The value is outside the support.")


def required(value: Tensor, condition: Tensor, message: str) -> Tensor:
    with scopes.control_dependencies([debugging.Assert(reduce_all(condition), [message])]):
        return arrays.identity(value)


class RegisterKL:
    """Decorate `function(a, b, name)`, the divergence between distributions of two classes."""

    def __init__(self, dist_cls_a: type, dist_cls_b: type) -> None:
        self._classes = dist_cls_a, dist_cls_b

    def __call__(self, kl_fn: _Formula) -> _Formula:
        if not callable(kl_fn):
            raise TypeError(f"`kl_fn` must be callable, not {kl_fn!r}.")
        if self._classes in _DIVERGENCES:
            raise ValueError(f"The divergence of {self._classes} is registered already.")
        _DIVERGENCES[self._classes] = kl_fn
        return kl_fn


def kl_divergence(
    distribution_a: Any, distribution_b: Any, allow_nan_stats: bool = True, name: str | None = None
) -> Tensor:
    """KL(a || b), by the formula that is registered for their nearest classes."""
    first, second = type(distribution_a), type(distribution_b)
    # Of two pairs that are as near, the one with the nearer first class wins.
    formulas = {
        (i + j, i): _DIVERGENCES[a, b]
        for i, a in enumerate(inspect.getmro(first))
        for j, b in enumerate(inspect.getmro(second))
        if (a, b) in _DIVERGENCES
    }
    if not formulas:
        raise NotImplementedError(
            f"No divergence is registered between {first.__name__} and {second.__name__}."
        )
    with scopes.entered_name_scope(name or "KullbackLeibler"):
        result = formulas[min(formulas)](distribution_a, distribution_b, name=name)
        if allow_nan_stats:
            return result
        return required(result, result >= float("-inf"), "The divergence is NaN.")

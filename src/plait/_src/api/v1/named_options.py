"""The activations, initializers and regularizers that `tf.layers` takes by their Keras names."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any

from plait._src.api import initializers
from plait._src.api.math import maximum, minimum, square
from plait._src.api.reductions import reduce_sum
from plait._src.api.v1 import initializers as older
from plait._src.core.locations import located, user_location
from plait._src.core.registry import OPS

_ACTIVATION_OPS = "elu", "relu", "selu", "sigmoid", "softmax", "softplus", "softsign", "tanh"
_ACTIVATIONS: dict[str, Any] = {
    **{name: lambda x, name=name: OPS[name.capitalize()](x) for name in _ACTIVATION_OPS},
    "exponential": lambda x: OPS["Exp"](x),
    "hard_sigmoid": lambda x: minimum(maximum(0.2 * x + 0.5, 0), 1),
    "linear": None,
}
_INITIALIZER_NAMES: dict[str, Callable[[], Any]] = {
    "zeros zero Zeros constant Constant": initializers.zeros_initializer,
    "ones one Ones": initializers.ones_initializer,
    "glorot_uniform": initializers.glorot_uniform_initializer,
    "glorot_normal": initializers.glorot_normal_initializer,
    "he_normal": older.he_normal,
    "he_uniform": older.he_uniform,
    "lecun_normal": older.lecun_normal,
    "lecun_uniform": older.lecun_uniform,
    "VarianceScaling": initializers.variance_scaling_initializer,
    "orthogonal Orthogonal": older.orthogonal_initializer,
    "identity Identity": older.identity_initializer,
    "normal random_normal RandomNormal": partial(initializers.random_normal_initializer, 0.0, 0.05),
    "uniform random_uniform RandomUniform": partial(
        initializers.random_uniform_initializer, -0.05, 0.05
    ),
    "truncated_normal TruncatedNormal": partial(
        initializers.truncated_normal_initializer, 0.0, 0.05
    ),
}
_INITIALIZERS = {name: make for names, make in _INITIALIZER_NAMES.items() for name in names.split()}
_REGULARIZERS: dict[str, Any] = {
    "l1": lambda x: 0.01 * reduce_sum(abs(x)),
    "l2": lambda x: 0.01 * reduce_sum(square(x)),
    "l1_l2": lambda x: 0.01 * reduce_sum(abs(x) + square(x)),
}


def _named(table: dict[str, Any], name: str, kind: str) -> Any:
    if name not in table:
        raise ValueError(located(f"Unknown {kind}: {name!r}.", user_location()))
    return table[name]


def activation_function(given: Any) -> Any:
    return _named(_ACTIVATIONS, given, "activation function") if isinstance(given, str) else given


def initializer_function(given: Any) -> Any:
    return _named(_INITIALIZERS, given, "initializer")() if isinstance(given, str) else given


def regularizer_function(given: Any) -> Any:
    return _named(_REGULARIZERS, given, "regularizer") if isinstance(given, str) else given

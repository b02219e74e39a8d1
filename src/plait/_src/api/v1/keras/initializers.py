"""Keras 2's initializers: version 1's, with narrower defaults and with names."""

from __future__ import annotations

from typing import Any

from plait._src.api import initializers
from plait._src.api.v1 import initializers as older
from plait._src.api.v1.keras import identifiers
from plait._src.core.dtypes import float32


class RandomNormal(initializers.random_normal_initializer):
    """Normally distributed numbers."""

    def __init__(
        self, mean: Any = 0.0, stddev: Any = 0.05, seed: int | None = None, dtype: Any = float32
    ) -> None:
        super().__init__(mean, stddev, seed, dtype)


class TruncatedNormal(initializers.truncated_normal_initializer):
    """Normally distributed numbers, none more than two deviations from the mean."""

    def __init__(
        self, mean: Any = 0.0, stddev: Any = 0.05, seed: int | None = None, dtype: Any = float32
    ) -> None:
        super().__init__(mean, stddev, seed, dtype)


class RandomUniform(initializers.random_uniform_initializer):
    """Numbers in [minval, maxval)."""

    def __init__(
        self, minval: Any = -0.05, maxval: Any = 0.05, seed: int | None = None, dtype: Any = float32
    ) -> None:
        super().__init__(minval, maxval, seed, dtype)


_SPELLINGS: dict[str, Any] = {
    "zeros zero Zeros": initializers.zeros_initializer,
    "ones one Ones": initializers.ones_initializer,
    "constant Constant": initializers.constant_initializer,
    "glorot_uniform GlorotUniform": initializers.glorot_uniform_initializer,
    "glorot_normal GlorotNormal": initializers.glorot_normal_initializer,
    "he_normal": older.he_normal,
    "he_uniform": older.he_uniform,
    "lecun_normal": older.lecun_normal,
    "lecun_uniform": older.lecun_uniform,
    "VarianceScaling": initializers.variance_scaling_initializer,
    "orthogonal Orthogonal": older.orthogonal_initializer,
    "identity Identity": older.identity_initializer,
    "normal random_normal RandomNormal": RandomNormal,
    "uniform random_uniform RandomUniform": RandomUniform,
    "truncated_normal TruncatedNormal": TruncatedNormal,
}
_BY_NAME = {name: make for names, make in _SPELLINGS.items() for name in names.split()}


def serialize(initializer: Any) -> Any:
    """Its class and its arguments, in a dictionary."""
    return identifiers.description(initializer)


def deserialize(config: Any, custom_objects: Any = None) -> Any:
    """The initializer that has this name, or that `serialize` described."""
    return identifiers.made(_BY_NAME, config, "initializer", custom_objects)


def get(identifier: Any) -> Any:
    """An initializer from its name, its description or itself."""
    return identifiers.resolved(identifier, deserialize, "initializer")

"""`tf.initializers`. An instance gives the same numbers at every call, with or without a seed."""

from __future__ import annotations

import math
import random as python_random
from collections.abc import Sequence
from typing import Any

from plait._src.api import arrays, creation, random
from plait._src.api.initializers import (
    TRUNCATED_DEVIATION,
    check_scaling,
    compute_fans,
    scaled_variance,
)
from plait._src.api.math import sign
from plait._src.api.training.configs import Configurable, describe, look_up
from plait._src.api.training.schedules import as_type
from plait._src.core import dtypes
from plait._src.core.dtypes import DType
from plait._src.core.registry import OPS
from plait._src.core.tensor import Tensor
from plait._src.core.tensor_shape import TensorShape


def _type(dtype: Any) -> DType:
    return dtypes.float32 if dtype is None else dtypes.as_dtype(dtype)


def _sizes(shape: Any) -> list[Any]:
    return TensorShape(shape).as_list()


class Initializer(Configurable):
    """The base of initializers: called with a shape and a dtype, one gives a tensor."""

    def __call__(self, shape: Any, dtype: Any = None) -> Tensor:
        raise NotImplementedError(f"{type(self).__name__} must define `__call__`.")

    def clone(self) -> Initializer:
        """One with the same arguments. Without a seed, it gives other numbers."""
        return self.from_config(self.get_config())


class Zeros(Initializer):
    """Zeros."""

    def __call__(self, shape: Any, dtype: Any = None) -> Tensor:
        return creation.zeros(shape, _type(dtype))


class Ones(Initializer):
    """Ones."""

    def __call__(self, shape: Any, dtype: Any = None) -> Tensor:
        return creation.ones(shape, _type(dtype))


class Constant(Initializer):
    """`value`, broadcast to the shape."""

    def __init__(self, value: Any = 0.0) -> None:
        self.value = value

    def __call__(self, shape: Any, dtype: Any = None) -> Tensor:
        return as_type(self.value, _type(dtype)) * creation.ones(shape, _type(dtype))


class Identity(Initializer):
    """`gain` times the identity matrix."""

    def __init__(self, gain: float = 1.0) -> None:
        self.gain = gain

    def __call__(self, shape: Any, dtype: Any = None) -> Tensor:
        if len(shape) != 2:
            raise ValueError(f"The identity is a matrix, so it cannot have the shape {shape}.")
        return self.gain * creation.eye(shape[0], shape[1], dtype=_type(dtype))


class _Random(Initializer):
    def __init__(self, seed: int | None = None) -> None:
        if seed is not None and not isinstance(seed, int):
            raise ValueError(f"`seed` must be an integer or None, not {seed!r}.")
        self.seed = seed
        # As in Keras, it is `random.seed` that makes unseeded initializers repeat.
        chosen = python_random.randint(1, 10**9) if seed is None else seed
        self._seeds = [chosen % (2**31 - 2), 0]


class RandomNormal(_Random):
    """Normally distributed numbers."""

    def __init__(self, mean: Any = 0.0, stddev: Any = 0.05, seed: int | None = None) -> None:
        super().__init__(seed)
        self.mean, self.stddev = mean, stddev

    def __call__(self, shape: Any, dtype: Any = None) -> Tensor:
        return random.stateless_normal(shape, self._seeds, self.mean, self.stddev, _type(dtype))


class TruncatedNormal(_Random):
    """Normally distributed numbers, none more than two deviations from the mean."""

    def __init__(self, mean: Any = 0.0, stddev: Any = 0.05, seed: int | None = None) -> None:
        super().__init__(seed)
        self.mean, self.stddev = mean, stddev

    def __call__(self, shape: Any, dtype: Any = None) -> Tensor:
        draw = random.stateless_truncated_normal
        return draw(shape, self._seeds, self.mean, self.stddev, _type(dtype))


class RandomUniform(_Random):
    """Numbers in [minval, maxval)."""

    def __init__(self, minval: Any = -0.05, maxval: Any = 0.05, seed: int | None = None) -> None:
        super().__init__(seed)
        self.minval, self.maxval = minval, maxval

    def __call__(self, shape: Any, dtype: Any = None) -> Tensor:
        low, high = (as_type(limit, _type(dtype)) for limit in (self.minval, self.maxval))
        return random.stateless_uniform(shape, self._seeds, low, high, _type(dtype))


class VarianceScaling(_Random):
    """Numbers of variance `scale` over a layer's inputs, its outputs, or the mean of the two."""

    def __init__(
        self,
        scale: float = 1.0,
        mode: str = "fan_in",
        distribution: str = "truncated_normal",
        seed: int | None = None,
        input_axes: Sequence[int] | None = None,
        output_axes: Sequence[int] | None = None,
    ) -> None:
        distribution = distribution.lower()
        check_scaling(scale, mode, distribution)
        super().__init__(seed)
        self.distribution = "truncated_normal" if distribution == "normal" else distribution
        self.scale, self.mode = scale, mode
        self.input_axes, self.output_axes = input_axes, output_axes

    def _fans(self, sizes: list[int]) -> Sequence[int]:
        if self.input_axes is not None and self.output_axes is not None:
            sides = self.input_axes, self.output_axes
            return [math.prod(sizes[axis] for axis in axes) for axes in sides]
        return compute_fans(sizes)

    def __call__(self, shape: Any, dtype: Any = None) -> Tensor:
        variance = scaled_variance(self.scale, self.mode, *self._fans(_sizes(shape)))
        deviation, dtype = math.sqrt(variance), _type(dtype)
        if self.distribution == "uniform":
            limit = math.sqrt(3) * deviation
            return random.stateless_uniform(shape, self._seeds, -limit, limit, dtype)
        if self.distribution == "untruncated_normal":
            return random.stateless_normal(shape, self._seeds, 0.0, deviation, dtype)
        deviation /= TRUNCATED_DEVIATION
        return random.stateless_truncated_normal(shape, self._seeds, 0.0, deviation, dtype)


class _Preset(VarianceScaling):
    _preset: tuple[float, str, str]

    def __init__(
        self,
        seed: int | None = None,
        input_axes: Sequence[int] | None = None,
        output_axes: Sequence[int] | None = None,
    ) -> None:
        super().__init__(*self._preset, seed, input_axes, output_axes)


class GlorotNormal(_Preset):
    """Truncated normal numbers of variance 2 / (inputs + outputs)."""

    _preset = 1.0, "fan_avg", "truncated_normal"


class GlorotUniform(_Preset):
    """Uniform numbers of variance 2 / (inputs + outputs)."""

    _preset = 1.0, "fan_avg", "uniform"


class HeNormal(_Preset):
    """Truncated normal numbers of variance 2 / inputs."""

    _preset = 2.0, "fan_in", "truncated_normal"


class HeUniform(_Preset):
    """Uniform numbers of variance 2 / inputs."""

    _preset = 2.0, "fan_in", "uniform"


class LecunNormal(_Preset):
    """Truncated normal numbers of variance 1 / inputs."""

    _preset = 1.0, "fan_in", "truncated_normal"


class LecunUniform(_Preset):
    """Uniform numbers of variance 1 / inputs."""

    _preset = 1.0, "fan_in", "uniform"


class Orthogonal(_Random):
    """`gain` times a random orthogonal matrix, whose columns are the last axis."""

    def __init__(self, gain: float = 1.0, seed: int | None = None) -> None:
        super().__init__(seed)
        self.gain = gain

    def __call__(self, shape: Any, dtype: Any = None) -> Tensor:
        if len(shape) < 2:
            raise ValueError(f"An orthogonal tensor needs two axes or more, not the shape {shape}.")
        *others, columns = _sizes(shape)
        rows = math.prod(others)
        tall = [max(rows, columns), min(rows, columns)]
        q, r = OPS["Qr"](random.stateless_normal(tall, self._seeds, dtype=_type(dtype)))
        # The factorization's own choice of signs would bias the distribution.
        q *= sign(OPS["DiagPart"](r))
        return self.gain * arrays.reshape(arrays.transpose(q) if rows < columns else q, shape)


_CLASSES = {
    name: kind
    for name, kind in dict(globals()).items()
    if isinstance(kind, type) and Initializer in kind.__mro__[1:] and not name.startswith("_")
}
_CLASSES.update(Normal=RandomNormal, Uniform=RandomUniform, Zero=Zeros, One=Ones)


def serialize(initializer: Any) -> dict[str, Any]:
    """Its class and its arguments, in a dictionary."""
    return describe(initializer)


def deserialize(config: Any, custom_objects: Any = None) -> Initializer:
    """The initializer that `serialize` described."""
    return look_up(config, {**_CLASSES, **(custom_objects or {})}, "initializer")


def get(identifier: Any) -> Any:
    """An initializer from its name, its description, its class or itself."""
    if isinstance(identifier, (str, dict)):
        return deserialize(identifier)
    if identifier is not None and not callable(identifier):
        raise ValueError(f"{identifier!r} does not stand for an initializer.")
    return identifier() if isinstance(identifier, type) else identifier

"""Keras 2's activations."""

from __future__ import annotations

from typing import Any

from plait._src.api import nn
from plait._src.api.math import cast, maximum, minimum
from plait._src.api.v1.keras import identifiers
from plait._src.core.conversion import convert_to_tensor
from plait._src.core.registry import OPS
from plait._src.core.tensor import Tensor

_KIND = "activation function"


def linear(x: Any) -> Any:
    """x itself."""
    return x


def relu(x: Any, alpha: Any = 0.0, max_value: Any = None, threshold: Any = 0) -> Tensor:
    """x above `threshold`, up to `max_value`. Below it, a line of slope `alpha`."""
    x = convert_to_tensor(x)
    if alpha != 0 and max_value is None and threshold == 0:
        return nn.leaky_relu(x, alpha)
    result = nn.relu(x) if threshold == 0 else x * cast(x > threshold, x.dtype)
    if max_value is not None:
        result = maximum(minimum(result, max_value), 0)
    return result if alpha == 0 else result - alpha * nn.relu(threshold - x)


def elu(x: Any, alpha: Any = 1.0) -> Tensor:
    """x where it is positive, and else alpha * (exp(x) - 1)."""
    result = nn.elu(x)
    return result if alpha == 1 else OPS["SelectV2"](result > 0, result, alpha * result)


def selu(x: Any) -> Tensor:
    """`elu`, scaled so that it keeps a mean of 0 and a variance of 1."""
    return nn.selu(x)


def softmax(x: Any, axis: int = -1) -> Tensor:
    """Probabilities along `axis`. A vector is refused, since the first axis is the batch."""
    x = convert_to_tensor(x)
    if x.ndim is not None and x.ndim < 2:
        raise ValueError(f"`softmax` needs a batch axis and another, not the shape {x.shape}.")
    return nn.softmax(x, axis)


def softplus(x: Any) -> Tensor:
    """log(1 + exp(x))."""
    return nn.softplus(x)


def softsign(x: Any) -> Tensor:
    """x / (1 + |x|)."""
    return nn.softsign(x)


def sigmoid(x: Any) -> Tensor:
    """1 / (1 + exp(-x))."""
    return OPS["Sigmoid"](x)


def hard_sigmoid(x: Any) -> Tensor:
    """0.2 x + 0.5, kept between 0 and 1."""
    return maximum(minimum(0.2 * convert_to_tensor(x) + 0.5, 1), 0)


def tanh(x: Any) -> Tensor:
    """The hyperbolic tangent."""
    return OPS["Tanh"](x)


def exponential(x: Any) -> Tensor:
    """exp(x)."""
    return OPS["Exp"](x)


_RECTIFIERS = relu, elu, selu, softplus
_SQUASHERS = softmax, softsign, sigmoid, hard_sigmoid, tanh
_BY_NAME = {f.__name__: f for f in (linear, exponential, *_RECTIFIERS, *_SQUASHERS)}


def serialize(activation: Any) -> str:
    """The function's name."""
    return activation.__name__


def deserialize(name: str, custom_objects: Any = None) -> Any:
    """The activation of this name."""
    return identifiers.named(_BY_NAME, name, _KIND, custom_objects)


def get(identifier: Any) -> Any:
    """An activation from its name or itself. `None` stands for `linear`."""
    if isinstance(identifier, str):
        return deserialize(identifier)
    if identifier is not None and not callable(identifier):
        raise TypeError(f"An activation must be a name or a function, not {identifier!r}.")
    return linear if identifier is None else identifier

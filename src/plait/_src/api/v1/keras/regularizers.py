"""Keras 2's penalties on weights."""

from __future__ import annotations

from typing import Any

import numpy as np

from plait._src.api.math import square
from plait._src.api.reductions import reduce_sum
from plait._src.api.v1.keras import identifiers
from plait._src.core.conversion import convert_to_tensor
from plait._src.core.tensor import Tensor


class Regularizer:
    """The base of penalties: a call gives a scalar to add to the loss."""

    def __call__(self, x: Any) -> Any:
        return 0.0

    @classmethod
    def from_config(cls, config: dict[str, Any]) -> Regularizer:
        return cls(**config)


class L1L2(Regularizer):
    """l1 * sum(|x|) + l2 * sum(x²). Unlike `contrib`'s, the squares are not halved."""

    def __init__(self, l1: float = 0.0, l2: float = 0.0) -> None:
        self.l1, self.l2 = np.asarray(l1, np.float32), np.asarray(l2, np.float32)

    def __call__(self, x: Any) -> Tensor:
        x = convert_to_tensor(x)
        sizes = (self.l1, abs), (self.l2, square)
        terms = [float(scale) * reduce_sum(size(x)) for scale, size in sizes if scale]
        return sum(terms[1:], terms[0]) if terms else convert_to_tensor(0.0, x.dtype.base_dtype)

    def get_config(self) -> dict[str, float]:
        return {"l1": float(self.l1), "l2": float(self.l2)}


def l1(l: float = 0.01) -> L1L2:  # noqa: E741
    """The penalty l * sum(|x|)."""
    return L1L2(l1=l)


def l2(l: float = 0.01) -> L1L2:  # noqa: E741
    """The penalty l * sum(x²)."""
    return L1L2(l2=l)


def l1_l2(l1: float = 0.01, l2: float = 0.01) -> L1L2:
    """The sum of the penalties `l1` and `l2`."""
    return L1L2(l1, l2)


_BY_NAME = {"l1": l1, "l2": l2, "l1_l2": l1_l2, "L1L2": L1L2}


def serialize(regularizer: Any) -> Any:
    """Its class and its arguments, in a dictionary."""
    return identifiers.description(regularizer)


def deserialize(config: Any, custom_objects: Any = None) -> Any:
    """The regularizer that has this name, or that `serialize` described."""
    return identifiers.made(_BY_NAME, config, "regularizer", custom_objects)


def get(identifier: Any) -> Any:
    """A regularizer from its name, its description or itself."""
    return identifiers.resolved(identifier, deserialize, "regularizer")

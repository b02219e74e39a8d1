"""contrib's initializers and regularizers."""

from __future__ import annotations

import numbers
from collections.abc import Callable, Sequence
from typing import Any

from plait._src.api import initializers
from plait._src.api.losses import l2_loss
from plait._src.api.math import add_n, multiply
from plait._src.api.reductions import reduce_sum
from plait._src.api.v1 import graphs
from plait._src.core import dtypes
from plait._src.core.conversion import convert_to_tensor
from plait._src.core.tensor import Tensor
from plait._src.frontend import scopes
from plait._src.frontend.graph_keys import GraphKeys

Regularizer = Callable[[Any], Tensor | None]

_TRUNCATION_FACTOR = 1.3
"""contrib's rough allowance for the variance that truncating a normal distribution loses."""


def variance_scaling_initializer(
    factor: float = 2.0,
    mode: str = "FAN_IN",
    uniform: bool = False,
    seed: int | None = None,
    dtype: Any = dtypes.float32,
) -> Callable[..., Tensor]:
    """Numbers of variance `factor` over a layer's inputs, its outputs, or the mean of the two."""
    if not dtypes.as_dtype(dtype).is_floating:
        raise TypeError(f"This initializer makes floats, not {dtype}.")
    if mode not in ("FAN_IN", "FAN_OUT", "FAN_AVG"):
        raise TypeError(f"`mode` must be FAN_IN, FAN_OUT or FAN_AVG, not {mode!r}.")
    if factor == 0:
        return initializers.zeros_initializer(dtype)
    scale = factor if uniform else factor * _TRUNCATION_FACTOR * initializers.TRUNCATED_DEVIATION**2
    distribution = "uniform" if uniform else "truncated_normal"
    return initializers.variance_scaling_initializer(scale, mode.lower(), distribution, seed, dtype)


def xavier_initializer(
    uniform: bool = True, seed: int | None = None, dtype: Any = dtypes.float32
) -> Callable[..., Tensor]:
    """Numbers that keep the variance of activations and gradients about level."""
    return variance_scaling_initializer(1.0, "FAN_AVG", uniform, seed, dtype)


XAVIER = xavier_initializer()
ZEROS = initializers.zeros_initializer()
ONES = initializers.ones_initializer()


def _regularizer(scale: Any, scope: Any, name: str, size: Callable[[Any], Tensor]) -> Regularizer:
    if isinstance(scale, numbers.Integral):
        raise ValueError(f"`scale` must be a float, not the integer {scale}.")
    if isinstance(scale, numbers.Real) and float(scale) < 0:
        raise ValueError(f"`scale` must not be negative, but it is {scale}.")
    if isinstance(scale, numbers.Real) and scale == 0:
        return lambda weights: None

    def penalty(weights: Any, name: str | None = name) -> Tensor:
        with graphs.name_scope(scope, name, [weights]) as entered:
            weights = convert_to_tensor(weights)
            return multiply(convert_to_tensor(scale, weights.dtype), size(weights), entered)

    return penalty


def l1_regularizer(scale: Any, scope: str | None = None) -> Regularizer:
    """A function from weights to `scale` times the sum of their magnitudes."""
    return _regularizer(scale, scope, "l1_regularizer", lambda weights: reduce_sum(abs(weights)))


def l2_regularizer(scale: Any, scope: str | None = None) -> Regularizer:
    """A function from weights to `scale` times half the sum of their squares."""
    return _regularizer(scale, scope, "l2_regularizer", l2_loss)


def l1_l2_regularizer(
    scale_l1: Any = 1.0, scale_l2: Any = 1.0, scope: str | None = None
) -> Regularizer | None:
    """The sum of `l1_regularizer` and `l2_regularizer`."""
    scope = scope or "l1_l2_regularizer"
    parts = [l1_regularizer(scale_l1), l2_regularizer(scale_l2)]
    if scale_l1 == 0 or scale_l2 == 0:
        return l2_regularizer(scale_l2, scope) if scale_l1 == 0 else l1_regularizer(scale_l1, scope)
    return sum_regularizer(parts, scope)


def sum_regularizer(
    regularizer_list: Sequence[Any], scope: str | None = None
) -> Regularizer | None:
    """A function from weights to the sum of these regularizers' penalties."""
    regularizers = [each for each in regularizer_list if each is not None]

    def penalty(weights: Any) -> Tensor | None:
        with graphs.name_scope(scope, "sum_regularizer", [weights]) as entered:
            penalties = [found for each in regularizers if (found := each(weights)) is not None]
            return add_n(penalties, entered) if penalties else None

    return penalty if regularizers else None


def apply_regularization(regularizer: Regularizer, weights_list: Any = None) -> Tensor:
    """The total penalty of `weights_list`, which joins the regularization losses."""
    weights_list = weights_list or graphs.get_collection(GraphKeys.WEIGHTS)
    if not weights_list:
        raise ValueError("No weights to regularize.")
    with scopes.entered_name_scope("get_regularization_penalty") as entered:
        found = map(regularizer, weights_list)
        penalties = [convert_to_tensor(0.0 if each is None else each) for each in found]
        for penalty in penalties:
            if penalty.shape.rank != 0:
                raise ValueError(
                    f"A regularizer must give a scalar, not the shape {penalty.shape}."
                )
        total = add_n(penalties, entered)
    graphs.add_to_collection(GraphKeys.REGULARIZATION_LOSSES, total)
    return total

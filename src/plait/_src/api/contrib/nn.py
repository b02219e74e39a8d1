"""`contrib.nn`."""

from __future__ import annotations

from typing import Any

from plait._src.api import arrays, nn, random
from plait._src.api.math import minimum
from plait._src.api.transcendental import rsqrt
from plait._src.api.v1 import nn as former
from plait._src.core.conversion import convert_to_tensor
from plait._src.core.registry import OPS
from plait._src.core.tensor import Tensor
from plait._src.frontend import scopes

_SELU_FLOOR = -1.7580993408473766


def alpha_dropout(
    x: Any, keep_prob: Any, noise_shape: Any = None, seed: int | None = None, name: Any = None
) -> Tensor:
    """Dropout for SELU, which keeps a mean of 0 and a variance of 1."""
    with scopes.entered_name_scope(name or "alpha_dropout"):
        x = convert_to_tensor(x)
        if isinstance(keep_prob, (int, float)) and not 0 < keep_prob <= 1:
            raise ValueError(f"`keep_prob` must be above 0 and at most 1, not {keep_prob}.")
        keep = convert_to_tensor(keep_prob, x.dtype.base_dtype)
        sizes = arrays.shape(x) if noise_shape is None else noise_shape
        kept = OPS["Floor"](keep + random.uniform(sizes, dtype=keep.dtype, seed=seed))
        scale = rsqrt(keep * (1 + (1 - keep) * _SELU_FLOOR**2))
        return scale * (x * kept + _SELU_FLOOR * (keep - kept))


def scaled_softplus(x: Any, alpha: Any, clip: Any = None, name: str | None = None) -> Tensor:
    """`alpha * softplus(x / alpha)`, but at most `clip`."""
    with scopes.entered_name_scope(name or "scaled_softplus"):
        smooth = alpha * nn.softplus(convert_to_tensor(x) / alpha)
        return smooth if clip is None else minimum(smooth, clip)


def flipped_softmax(logits: Any, labels: Any, dim: int = -1, name: str | None = None) -> Tensor:
    """The loss, with its arguments in the order that they had before TensorFlow 1.0."""
    return former.softmax_cross_entropy_with_logits(
        labels=labels, logits=logits, dim=dim, name=name
    )


def flipped_sparse_softmax(logits: Any, labels: Any, name: str | None = None) -> Tensor:
    """The loss, with its arguments in the order that they had before TensorFlow 1.0."""
    return former.sparse_softmax_cross_entropy_with_logits(labels=labels, logits=logits, name=name)


def flipped_sigmoid(logits: Any, targets: Any, name: str | None = None) -> Tensor:
    """The loss, with its arguments in the order that they had before TensorFlow 1.0."""
    return former.sigmoid_cross_entropy_with_logits(labels=targets, logits=logits, name=name)

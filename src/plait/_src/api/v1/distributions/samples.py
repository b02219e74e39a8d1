"""Statistics of samples."""

from __future__ import annotations

from typing import Any

import numpy as np

from plait._src.api import arrays
from plait._src.api.clipping import clip_by_value
from plait._src.api.math import cast
from plait._src.api.ordering import sort
from plait._src.api.v1.arrays import gather
from plait._src.api.v1.distributions.base import required
from plait._src.core import dtypes
from plait._src.core.conversion import convert_to_tensor
from plait._src.core.registry import OPS
from plait._src.core.tensor import Tensor
from plait._src.frontend import scopes
from plait._src.ops.operands import static_value

# Places count down from the largest sample, which decides how a tie rounds.
_ROUNDINGS = {"lower": "Ceil", "higher": "Floor", "nearest": "Round"}


def _samples_last(x: Tensor, axis: Any) -> tuple[Tensor, Any]:
    """x with the axes merged into a last one, and its shape with ones in their places."""
    sizes = arrays.shape(x)
    if axis is None:
        return arrays.reshape(x, [-1]), sizes * 0 + 1
    known = static_value(convert_to_tensor(axis))
    if known is None or x.ndim is None:
        raise ValueError("`axis` and the rank of `x` must be known before the graph runs.")
    if not all(-x.ndim <= number < x.ndim for number in known.flat):
        raise ValueError(f"`axis` is {known}, but `x` has rank {x.ndim}.")
    merged = (np.ravel(known) % x.ndim).tolist()
    kept = [number for number in range(x.ndim) if number not in merged]
    rows = arrays.reshape(arrays.transpose(x, kept + merged), [*(sizes[i] for i in kept), -1])
    return rows, [sizes[i] if i in kept else 1 for i in range(x.ndim)]


def percentile(
    x: Any,
    q: Any,
    axis: Any = None,
    interpolation: str | None = None,
    keep_dims: bool = False,
    validate_args: bool = False,
    name: str | None = None,
) -> Tensor:
    """The sample that is `q` percent of the way from the smallest to the largest."""
    if (interpolation := interpolation or "nearest") not in _ROUNDINGS:
        raise ValueError(f"`interpolation` must be in {list(_ROUNDINGS)}, not {interpolation!r}.")
    with scopes.entered_name_scope(name or "percentile"):
        q = cast(q, dtypes.float64)
        q.shape.assert_has_rank(0)
        if validate_args:
            q = required(q, (q >= 0) & (q <= 100), "`q` must be from 0 to 100.")
        rows, kept_shape = _samples_last(convert_to_tensor(x), axis)
        last = arrays.shape(rows)[-1] - 1
        place = OPS[_ROUNDINGS[interpolation]](cast(last, q.dtype) * (1 - q / 100))
        index = clip_by_value(cast(place, dtypes.int32), 0, last)
        result = gather(sort(rows, direction="DESCENDING"), index, axis=-1)
        return arrays.reshape(result, kept_shape) if keep_dims else result

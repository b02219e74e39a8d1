"""The ops of model files that pick the greatest entries or pool at random, read as calls."""

from __future__ import annotations

import secrets
from collections.abc import Sequence
from typing import Any

from plait._src.core import errors
from plait._src.core.registry import OPS
from plait._src.core.tensor import Tensor
from plait._src.frontend.former_ops import reads
from plait._src.ops.casting import cast_to
from plait._src.shapes.requirements import normalize_axis


@reads("ApproxTopK")
def _top(input: Tensor, *, k: int, reduction_dimension: int = -1, is_max_k: bool = True) -> Any:
    """Exact, as TensorFlow's own kernel is, whatever recall is asked for."""
    order = None
    if reduction_dimension != -1:
        if input.ndim is None:
            raise errors.unimplemented("plait needs a known rank for ApproxTopK along this axis.")
        order, axis = list(range(input.ndim)), normalize_axis(reduction_dimension, input.ndim)
        order[axis], order[-1] = order[-1], axis

    def swapped(x: Tensor) -> Tensor:
        return x if order is None else OPS["Transpose"](x, order)

    values, indices = OPS["TopKV2"](swapped(input if is_max_k else -input), k)
    return swapped(values if is_max_k else -values), swapped(indices)


def pool_between(x: Tensor, cuts: Sequence[Tensor], is_mean: bool, overlaps: bool) -> Tensor:
    """The mean or the largest of each window of some images, whose bounds are `cuts`."""
    counts, minimum = [], OPS["Minimum"]
    for axis, bounds in enumerate(cuts, 1):
        starts, ends = bounds[:-1], minimum(bounds[1:] + int(overlaps), bounds[-1])
        places = starts[:, None] + OPS["Range"](0, OPS["Max"](ends - starts, 0), 1)
        # The narrower windows repeat their last pixel, which a sum must then leave out.
        windows = OPS["GatherV2"](x, minimum(places, ends[:, None] - 1), axis)
        is_own = (places < ends[:, None])[(..., *[None] * (3 - axis))]
        if is_mean:
            x = OPS["Sum"](OPS["SelectV2"](is_own, windows, 0), axis + 1)
        else:
            x = OPS["Max"](windows, axis + 1)
        counts.append(cast_to(ends - starts, x.dtype)[:, None])
    if not is_mean:
        return x
    divide = OPS["RealDiv" if x.dtype.is_floating else "TruncateDiv"]
    return divide(x, counts[0][:, None] * counts[1])


def _read_fractional_pool(name: str, is_mean: bool) -> None:
    @reads(name)
    def pool(
        value: Tensor, *, pooling_ratio: Sequence[float], pseudo_random: bool = False,
        overlapping: bool = False, deterministic: bool = False, seed: int = 0, seed2: int = 0,
    ) -> Any:  # fmt: skip
        ratios = list(pooling_ratio)
        if len(ratios) != 4 or not all(ratio >= 1 for ratio in ratios):
            raise ValueError(f"{name} needs four ratios of at least 1, not {ratios}.")
        if ratios[::3] != [1, 1]:
            raise errors.unimplemented(f"{name} shrinks only the height and the width.")
        if (seed or seed2) and not deterministic:
            raise ValueError(f"{name} takes seeds only if it is `deterministic`.")
        if deterministic and not (seed or seed2):
            seed = 1 + secrets.randbits(62)
        value = OPS["EnsureShape"](value, shape=[None] * 4)
        settings = {"pseudo_random": pseudo_random, "seed": seed, "seed2": seed2}
        cuts = OPS["FractionalCuts"](OPS["Shape"](value), ratios=ratios[1:3], **settings)
        return pool_between(value, cuts, is_mean, overlapping), *cuts


_read_fractional_pool("FractionalAvgPool", is_mean=True)
_read_fractional_pool("FractionalMaxPool", is_mean=False)

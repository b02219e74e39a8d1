"""Where a fractional pool cuts an image. With a seed, the cuts are those that TensorFlow draws."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from plait._src.core.facts import Array, Fact
from plait._src.core.registry import op
from plait._src.core.signature import Int32, Int64
from plait._src.ops import philox
from plait._src.ops.random import seeding
from plait._src.shapes.requirements import require_pattern
from plait._src.shapes.sizes import Shape, symbol


def cut_shapes(shape: Fact, *, ratios: Sequence[float]) -> list[Shape]:
    require_pattern(shape.shape, (4,), "the shape of the images")
    sides = (shape.sizes() or (None,) * 4)[1:3]
    return [
        (_count(side, ratio) + 1 if isinstance(side, int) else symbol(),)
        for side, ratio in zip(sides, ratios, strict=True)
    ]


def _count(size: int, ratio: float) -> int:
    return int(np.float32(size) / np.float32(ratio))


def _cuts(stream: philox.Stream, size: int, count: int, is_regular: bool) -> Array:
    least, spare = divmod(size, count)
    if not is_regular:
        widths = least + (philox.permutation(stream, count) < spare)
        return np.append(0, widths.cumsum())
    step = size / count
    most = min((least + 2) / step - 1, (size + 1 - least) / step - (count - 1))
    phase = philox.uniform(stream, 1, np.dtype(np.float64)) * most
    return np.array([0, *np.ceil(step * (np.arange(1, count) + phase)) - 1, size], np.int64)


@op(shape=cut_shapes, stateful=True, differentiable=False, internal=True)
def FractionalCuts(
    shape: Int32, *, ratios: Sequence[float], pseudo_random: bool, seed: int = 0, seed2: int = 0
) -> tuple[Int64, Int64]:
    """The bounds of the windows down and across, with about `ratios` pixels between them."""
    cuts, start = [], 0
    for size, ratio in zip(shape[1:3].tolist(), ratios, strict=True):
        if not (count := _count(size, ratio)):
            raise ValueError(f"cannot shrink {size} pixels by the ratio {ratio}")
        if seed or seed2:
            stream = philox.philox(seed, seed2, start)
        else:
            stream = seeding.stream("cuts", (0, 0), None, count)
        cuts.append(_cuts(stream, size, count, pseudo_random))
        start += 1 if pseudo_random else -(-count // 4)
    return cuts[0], cuts[1]

"""Reading the sequences back from the steps of a beam search."""

from __future__ import annotations

import numpy as np

from plait._src.core import dtypes
from plait._src.core.facts import Array, Fact
from plait._src.core.registry import op
from plait._src.core.signature import Int32, T
from plait._src.shapes.requirements import require_pattern, require_rank
from plait._src.shapes.sizes import Shape


def traced_shape(ids: Fact, parents: Fact, lengths: Fact, end_token: Fact) -> Shape:
    shape = require_rank(ids.shape, 3, "`ids`")
    require_pattern(parents.shape, shape, "`parents`")
    require_pattern(lengths.shape, shape[1:2], "`lengths`")
    require_rank(end_token.shape, 0, "`end_token`")
    return shape


@op(T=dtypes.INDICES, shape=traced_shape, differentiable=False, internal=True)
def TraceBeams(ids: T, parents: T, lengths: Int32, end_token: T) -> T:
    """Each beam's tokens, found backwards from its last step. After an end come only ends."""
    steps, batch, width = ids.shape
    tokens = np.full_like(ids, end_token)
    beams: Array = np.tile(np.arange(width), (batch, 1))
    for step in reversed(range(steps)):
        live = np.flatnonzero(step < lengths)
        chosen = beams[live]
        if ((chosen < 0) | (chosen >= width)).any():
            raise ValueError(f"got a parent outside [0, {width}) at step {step + 1}")
        tokens[step, live] = ids[step, live[:, None], chosen]
        beams[live] = parents[step, live[:, None], chosen]
    tokens[np.logical_or.accumulate(tokens == end_token)] = end_token
    return tokens

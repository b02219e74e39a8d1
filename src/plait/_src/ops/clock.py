"""The time of day."""

from __future__ import annotations

import time

import numpy as np

from plait._src.core.registry import op
from plait._src.core.signature import Float64
from plait._src.ops.rules import scalar


@op(shape=scalar, effectful=True, differentiable=False)
def Timestamp() -> Float64:
    """The seconds since 1970 began. It keeps its place among a function's effects."""
    return np.array(time.time())

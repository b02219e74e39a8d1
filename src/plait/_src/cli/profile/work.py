"""Estimating the work of an op that ran outside a plan's steps, from its arrays."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from plait._src.core.facts import Array
from plait._src.core.registry import Op

# Where the filter and the forward result are, among the inputs and then the output.
_CONVOLUTIONS = {"": (1, 2), "BackpropInput": (1, 2), "BackpropFilter": (3, 2)}
_READS_LITTLE = ("Gather", "Shape", "Size", "Rank", "Like", "Slice")


def operations_of(op: Op, arrays: Sequence[Array], attributes: dict[str, Any]) -> int:
    """For products and convolutions. `arrays` are the inputs and then the outputs."""
    if op.name == "MatMul" or op.name.startswith("BatchMatMul"):
        is_turned = attributes.get("transpose_a") or attributes.get("adj_x")
        return 2 * arrays[2].size * arrays[0].shape[-2 if is_turned else -1]
    for family, depth_axes in (("Conv2D", 3), ("DepthwiseConv2dNative", 2)):
        if op.name.startswith(family) and (places := _CONVOLUTIONS.get(op.name[len(family) :])):
            return 2 * math.prod(arrays[places[0]].shape[:depth_axes]) * arrays[places[1]].size
    return 0


def bytes_of(op: Op, inputs: Sequence[Array], outputs: Sequence[Array]) -> int:
    """0 where the arrays do not tell: for views, and for ops with state or with objects."""
    arrays = [*inputs, *outputs]
    if not op.is_pure or any(array.dtype.hasobject for array in arrays):
        return 0
    if inputs and outputs and np.may_share_memory(inputs[0], outputs[0]):
        return 0
    counted = outputs if any(part in op.name for part in _READS_LITTLE) else arrays
    return sum(array.nbytes for array in counted)

"""Which ops have an attempt in machine code before their NumPy kernel, and on what operands."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from plait._src.compiler.crop_code import crop_kernel, pull_kernel, spread_kernel
from plait._src.compiler.engine import Code
from plait._src.compiler.linking import code_of
from plait._src.compiler.overlap_code import admission_kernel, decay_kernel
from plait._src.compiler.steps import Command
from plait._src.compiler.target import host
from plait._src.compiler.views import View
from plait._src.core import dtypes
from plait._src.core.node import Node
from plait._src.ops.random import place_of, seeding
from plait._src.runtime.launches import infinity_of
from plait._src.runtime.native import attempts, cropping, sparse, streams, strings, suppressing
from plait._src.runtime.program import Program

_WORDS = (dtypes.int32, dtypes.int64, dtypes.float32, dtypes.float64)
_MOST_BUCKETS = 1 << 62


class Attempt(NamedTuple):
    function: Callable[..., Any]
    attributes: Sequence[int | Code] = ()


def attempt_at(step: Command) -> Attempt | None:
    """The attempt that suits the ranks and dtypes of a node, if there is one."""
    node, attributes = step.node, step.node.attributes
    ranks = [tensor._fact.rank for tensor in node.inputs]
    types = [tensor.dtype for tensor in node.inputs]
    if node.impossible or None in ranks or any(x.buffer.kind != "dense" for x in step.outputs):
        return None
    match node.type, ranks, types:
        case "Where", [rank], [dtypes.bool] if rank:
            return Attempt(sparse.find_true)
        case "SparseReshape", _, _:
            return Attempt(sparse.reshape_entries)
        case "SparseToDense", [2, 1, 1, 0], [dtypes.int64, _, dtype, _] if dtype in _WORDS:
            return Attempt(sparse.spread_entries, [attributes["validate_indices"]])
        case "SparseFillEmptyRows", _, [_, dtype, _, _] if dtype in _WORDS:
            return Attempt(sparse.fill_empty_rows)
        case "LowerBound" | "UpperBound", _, [dtype, _] if dtype in _WORDS:
            return Attempt(sparse.bisect_rows, [node.type == "UpperBound", infinity_of(dtype)])
        case "Equal" | "NotEqual", [_, 0], [dtypes.string, _]:
            return Attempt(strings.compare_with_one, [id(bytes), node.type == "Equal"])
        case "StringToHashBucketFast", _, _ if attributes["num_buckets"] < _MOST_BUCKETS:
            return Attempt(strings.hash_to_buckets, [id(bytes), attributes["num_buckets"]])
        case "NextStream", _, _:
            seeds, words = [attributes["seed"], attributes["seed2"]], seeding.words.ctypes.data
            if seeds == [0, 0]:
                return Attempt(streams.next_unseeded, [words])
            if attributes["state"] is not None:
                place = place_of(attributes["state"]).ctypes.data
                return Attempt(streams.next_seeded, [words, place, *seeds])
    return _attempt_on_boxes(node)


def _attempt_on_boxes(node: Node) -> Attempt | None:
    attributes, types = node.attributes, [tensor.dtype for tensor in node.inputs]
    if dtypes.float16 in types:
        return None
    is_nearest = attributes.get("method") == "nearest"
    match node.type:
        case "NonMaxSuppressionV2":
            return Attempt(suppressing.suppress_among_all, [admission_kernel(host())])
        case "NonMaxSuppressionV3":
            return Attempt(suppressing.suppress_above_least, [admission_kernel(host())])
        case "NonMaxSuppressionV5":
            kernels = admission_kernel(host()), decay_kernel(host())
            pads = attributes["pad_to_max_output_size"]
            return Attempt(suppressing.suppress_with_scores, [*kernels, pads])
        case "CombinedNonMaxSuppression":
            flags = attributes["pad_per_class"], attributes["clip_boxes"]
            return Attempt(suppressing.suppress_by_class, [admission_kernel(host()), *flags])
        case "CropAndResize":
            with np.errstate(over="ignore"):
                fill = int(np.float32(attributes["extrapolation_value"]).view(np.int32))
            return Attempt(cropping.crop, [crop_kernel(types[0], is_nearest, host()), fill])
        case "CropAndResizeGradImage" if attributes["T"] is dtypes.float32:
            return Attempt(cropping.spread_crops, [spread_kernel(is_nearest, host())])
        case "CropAndResizeGradBoxes":
            return Attempt(cropping.pull_boxes, [pull_kernel(types[1], host())])
    return None


def write_attempt(
    program: Program, step: Command, chosen: Attempt, shapes: Sequence[Sequence[int]]
) -> int:
    """Write the instruction, which is a jump. `shapes` are the operands of the outputs' shapes."""

    def description(view: View, shape: Sequence[int]) -> int:
        return program.table([program.block(view.buffer), view.buffer.dtype.size, *shape])

    inputs = [
        description(view, program.shape(view.shape) if view.buffer.kind == "dense" else ())
        for view in step.inputs
    ]
    outputs = list(map(description, step.outputs, shapes))
    table = program.table([*inputs, *outputs, *chosen.attributes])
    operands = code_of(chosen.function), table, len(inputs), len(outputs)
    return program.emit(attempts.attempt, 0, *operands)

"""From loom inputs to the steps of a loom.

Operations that feed each other in a circle form a *stage*, and stages run one after another. So
the loss at every node of a tree takes one step, not one for each depth. Within a stage, a node runs
as soon as it can, unless some operation there can tell how rows are grouped: then Fold's depths
hold. A node that repeats another, such as the leaf for a common word, is computed once.
"""

from __future__ import annotations

import ctypes
import functools
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from plait._src.compiler.linking import code_of
from plait._src.core import dtypes
from plait._src.core.facts import Array, Fact, fact_of_sizes
from plait._src.core.registry import op
from plait._src.core.signature import String
from plait._src.fold import ordering
from plait._src.fold.encoding import Codec, constant_type, damaged
from plait._src.fold.model import Model
from plait._src.frontend.fold_nodes import attribute_readers
from plait._src.passes.policy import compiling_is_allowed
from plait._src.shapes.sizes import symbol

_MOST_STAGED_CODES = 512
"""Stages come from a square table of the codes. A model with more runs by depth."""
_SHORTEST_NATIVE_TAPE = 64
_PASSES = (
    ordering.link_records,
    ordering.merge_repeats,
    ordering.find_levels,
    ordering.write_columns,
)

Runner = Callable[..., Any]

attribute_readers["model"] = Model.from_lists


def _run_as_python(function: Callable[..., Any], *arguments: Any) -> Any:
    return function(*[x.reshape(-1).data if type(x) is np.ndarray else x for x in arguments])


@functools.cache
def _native_passes() -> dict[Any, Any]:
    word, codes = ctypes.c_int64, {each: code_of(each) for each in _PASSES}
    return {
        each: ctypes.PYFUNCTYPE(word, *[word] * each.__code__.co_argcount)(int(code))
        for each, code in codes.items()
    }


def _run_natively(function: Callable[..., Any], *arguments: Any) -> Any:
    words = [x.ctypes.data if type(x) is np.ndarray else x for x in arguments]
    return _native_passes()[function](*words)


def _words(count: int) -> Array:
    return np.zeros(count, np.int64)


class _Tables:
    """A model, as the passes take it."""

    def __init__(self, model: Model) -> None:
        self.codec = Codec(model)
        codes, ports = [(0, 0, 0, 1, 0)], list[int]()
        for each in model.operations:
            codes.append((len(each.inputs), len(each.outputs), each.height, each.width, len(ports)))
            ports += (*each.inputs, *each.outputs)
        for collector in model.collectors:
            codes.append((1, 0, collector.height, 2, len(ports)))
            ports.append(collector.kind)
        self.codes, self.ports = np.array(codes, np.int64), np.array(ports, np.int64)
        self.shared = np.array([kind.shared for kind in model.kinds], np.int64)


_tables_of = functools.lru_cache(maxsize=64)(_Tables)


class _Records:
    """The checked records of some loom inputs."""

    def __init__(self, model: Model, inputs: Sequence[bytes]) -> None:
        self.tables = tables = _tables_of(model)
        self.tape, lengths, self.constants = tables.codec.decode(inputs)
        size, code_count = len(self.tape), len(tables.codes)
        is_native = size >= _SHORTEST_NATIVE_TAPE and compiling_is_allowed()
        self.run: Runner = _run_natively if is_native else _run_as_python
        side = code_count if code_count <= _MOST_STAGED_CODES else 0
        self.filled, self.node_at, self.uses = tables.shared.copy(), _words(size), _words(side**2)
        nodes = np.empty((size, ordering.NODE_WORDS), np.int64)
        depths, summary = _words(size), _words(ordering.SUMMARY_WORDS)
        failure = self.run(
            ordering.link_records,
            *(self.tape, lengths, len(lengths), tables.codes, code_count, tables.ports),
            *(tables.shared, len(tables.shared), self.filled, self.node_at, nodes, depths),
            *(self.uses, side, summary),
        )
        if failure:
            raise damaged(failure - 1, "is damaged: its records do not fit the model")
        self.summary = summary
        self.nodes = nodes[: summary[ordering.NODES]]
        self.depths = depths[: summary[ordering.EXAMPLES]]

    def merge_repeats(self, is_repeatable: Sequence[bool]) -> None:
        tables, flags = self.tables, _words(len(self.tables.codes))
        flags[1 : 1 + len(is_repeatable)] = is_repeatable
        first_leaves = np.cumsum(self.filled) - self.filled
        equal_leaves = np.arange(self.filled.sum()) - np.repeat(first_leaves, self.filled)
        for first, shared, values in zip(first_leaves, tables.shared, self.constants, strict=True):
            # Words and labels are the constants that repeat.
            if values.ndim == 1 and values.dtype.kind in "iu" and len(values) > 1:
                distinct, places = np.unique(values, return_inverse=True)
                rows = np.empty(len(distinct), np.int64)
                rows[places] = np.arange(len(values))
                equal_leaves[first + shared :][: len(values)] = shared + rows[places]
        moved_to, slots = np.empty(len(self.tape), np.int64), 2 << len(self.nodes).bit_length()
        self.run(
            ordering.merge_repeats,
            *(self.tape, tables.codes, tables.ports, self.node_at, self.nodes, flags),
            *(first_leaves, equal_leaves, moved_to, _words(slots), slots - 1, self.summary),
        )
        self.nodes = self.nodes[: self.summary[ordering.NODES]]


def example_depths(model: Model, loom_input: bytes) -> list[int]:
    """The longest chain of operations in each example."""
    return _Records(model, [loom_input]).depths.tolist()


@functools.lru_cache(maxsize=256)
def _stages(uses: bytes, is_row_wise: tuple[bool, ...], code_count: int) -> tuple[Array, Array]:
    """The stage of each code, and whether it keeps Fold's depths. Collectors come last."""
    last = 1 + len(is_row_wise)
    stages, keeps_depth = np.full(code_count, last, np.int64), _words(code_count)
    if code_count > _MOST_STAGED_CODES:
        stages[:last], keeps_depth[:last] = 0, 1
        return stages, keeps_depth
    reaches = np.eye(code_count, dtype=bool)
    reaches.flat[np.frombuffer(uses, np.int64)] = True
    reaches = reaches[:last, :last]
    for middle in range(last):
        reaches[reaches[:, middle]] |= reaches[middle]
    together = reaches & reaches.T
    # A stage uses all that the stages which it needs use, and itself too.
    _, stages[:last] = np.unique(reaches.sum(1) * last + together.argmax(1), return_inverse=True)
    keeps_depth[:last] = (together & ~np.array([True, *is_row_wise])).any(1)
    return stages, keeps_depth


def schedule_facts(inputs: Fact, *, model: Model) -> list[Fact]:
    def rows(*shape: int) -> Fact:
        return Fact(dtypes.int64, (symbol(), *shape))

    facts = [rows(3), rows(), fact_of_sizes(dtypes.int64, [symbol()], ())]
    for kind in model.kinds:
        dtype, shape = constant_type(kind)
        facts.append(Fact(dtypes.as_dtype(dtype), (symbol(), *shape)))
    facts += [fact_of_sizes(dtypes.int64, [symbol()], ()) for _ in model.kinds]
    return facts + [rows() for _ in model.collectors]


@op(shape=schedule_facts, self_checking=True, differentiable=False, internal=True)
def LoomSchedule(
    inputs: String, *, model: Model, is_row_wise: Sequence[bool], is_repeatable: Sequence[bool]
) -> list[Array]:
    """The steps and indices for `Loom`, and the number of examples; each kind's constants; the
    number of results of each kind; and each collector's rows.

    A kind's table holds its shared tensors, then its constants, and then its results.
    """
    records = _Records(model, inputs.reshape(-1).tolist())
    records.merge_repeats(is_repeatable)
    tables, nodes, code_count = records.tables, records.nodes, len(records.tables.codes)
    uses = np.flatnonzero(records.uses).tobytes()
    stages, keeps_depth = _stages(uses, tuple(is_row_wise), code_count)
    levels = np.empty(len(nodes), np.int64)
    linked = records.tape, tables.codes, records.node_at, nodes, len(nodes)
    records.run(ordering.find_levels, *linked, stages, keeps_depth, levels)

    codes = nodes[:, ordering.CODE]
    keys = (stages[codes] * (levels.max(initial=0) + 1) + levels) * code_count + codes
    # NumPy sorts 16-bit keys by counting.
    order = np.argsort(keys.astype(np.min_scalar_type(keys.max(initial=0))), kind="stable")
    firsts = np.flatnonzero(np.diff(keys[order], prepend=-1))
    steps = np.zeros((len(firsts), 3), np.int64)
    steps[:, 0], steps[:, 2] = codes[order[firsts]] - 1, np.diff(firsts, append=len(nodes))

    indices, filled = np.empty(records.summary[ordering.INDICES], np.int64), records.filled.copy()
    row_at = np.empty(len(records.tape), np.int64)
    records.run(
        ordering.write_columns,
        *(records.tape, tables.codes, tables.ports, nodes, order),
        *(steps, len(steps), filled, row_at, indices),
    )
    calls = np.count_nonzero(steps[:, 0] < len(model.operations))
    collected = [indices[:0]] * len(model.collectors)
    for number, start, count in steps[calls:].tolist():
        collected[number - len(model.operations)] = indices[start + count : start + 2 * count]
    counts = [
        np.array(count, np.int64) for count in (len(records.depths), *filled - records.filled)
    ]
    return [steps[:calls], indices, counts[0], *records.constants, *counts[1:], *collected]

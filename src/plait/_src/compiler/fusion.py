"""Fusion: putting statements that touch the same points into one nest of loops.

Nothing is ever computed twice. Two nests merge when one reads what the other writes at the very
same point, and one of them can move to the other's place without crossing a step that it must
follow or precede.
"""

from __future__ import annotations

import operator

from plait._src.compiler.chunking import is_chunked
from plait._src.compiler.steps import Nest, Product, Statement, Step
from plait._src.compiler.views import Buffer, View, coalesce
from plait._src.shapes.sizes import Size, product

MOST_STATEMENTS = 64
_MOST_NEIGHBOURS = 256

_position = operator.attrgetter("position")


class Fuser:
    """Takes a block's steps in order, and fuses them as they come."""

    def __init__(self) -> None:
        self._steps: dict[Step, None] = {}
        self._writers: dict[Buffer, set[Step]] = {}
        self._count = 0
        self._floor = -1

    def add(self, step: Step, after: list[Buffer] | None = None, is_floor: bool = False) -> None:
        """`step` also follows the writers of `after`. If `is_floor`, later steps all follow it."""
        step.position, step.floor = self._count, self._floor
        self._count += 1
        if is_floor:
            self._floor = step.position
        for buffer in (*step.reads, *(after or ())):
            for writer in self._writers.get(buffer, ()):
                step.producers.add(writer)
                writer.consumers.add(step)
        for buffer in step.writes:
            self._writers.setdefault(buffer, set()).add(step)
        self._steps[step] = None
        if isinstance(step, Nest):
            for producer in sorted(step.producers, key=_position, reverse=True):
                if isinstance(producer, Nest):
                    self._fuse(producer, step, step)

    def finish(self) -> list[Step]:
        for step in list(self._steps):
            if isinstance(step, Product):
                for consumer in sorted(step.consumers, key=_position):
                    if isinstance(consumer, Nest) and self._attach(step, consumer):
                        break
        self._fuse_siblings()
        return sorted(self._steps, key=_position)

    def _fuse_siblings(self) -> None:
        """Nests that read the same elements, or fill parts of one buffer, share a pass."""
        latest: dict[object, list[Nest]] = {}
        for nest in sorted(self._steps, key=_position):
            if not isinstance(nest, Nest):
                continue
            walked = [view for view in nest.inputs if view.shape and 0 not in view.strides]
            read = [coalesce([view], range(len(view.shape)))[0] for view in walked]
            filled = [(x.buffer, product(x.shape)) for x in nest.outputs if not _covers(x)]
            for key in dict.fromkeys((*read, *filled)):
                for sibling in latest.get(key, ()):
                    if sibling in self._steps and sibling is not nest:
                        earlier, later = sorted((sibling, nest), key=_position)
                        self._fuse(earlier, later, nest)
                latest[key] = [*latest.get(key, ())[-2:], nest]

    def _fuse(self, producer: Nest, consumer: Nest, keeper: Nest) -> None:
        if len(producer.statements) + len(consumer.statements) > MOST_STATEMENTS:
            return
        position = _meeting_place(producer, consumer)
        merged = None if position is None else _merge(producer, consumer)
        if position is not None and merged is not None:
            self._absorb(keeper, producer if keeper is consumer else consumer, position)
            keeper.rows = merged.rows
            keeper.restate(merged.statements)

    def _attach(self, step: Product, nest: Nest) -> bool:
        position, result = _meeting_place(step, nest), step.outputs[0]
        if position is None or nest.rows is not None or nest.can_fail:
            return False
        if product(nest.shape) != product(result.shape):
            return False
        for shape in ((product(result.shape[:-1]), result.shape[-1]), nest.shape, result.shape):
            fitted = _refit(nest, shape)
            if fitted is None or not shape or shape[-1] != result.shape[-1]:
                continue
            if all(view.is_whole for view in fitted.inputs if view.buffer is result.buffer):
                self._absorb(step, nest, position)
                step.epilogue = fitted
                return True
        return False

    def _absorb(self, keeper: Step, other: Step, position: int) -> None:
        keeper.position, keeper.floor = position, max(keeper.floor, other.floor)
        for buffer in other.writes:
            self._writers[buffer].discard(other)
            self._writers[buffer].add(keeper)
        for producer in other.producers:
            producer.consumers.remove(other)
            producer.consumers.add(keeper)
        for consumer in other.consumers:
            consumer.producers.remove(other)
            consumer.producers.add(keeper)
        keeper.producers = (keeper.producers | other.producers) - {keeper, other}
        keeper.consumers = (keeper.consumers | other.consumers) - {keeper, other}
        del self._steps[other]


def _meeting_place(earlier: Step, later: Step) -> int | None:
    here, there = earlier.position, later.position
    if earlier.once != later.once:
        return None
    # A step with very many neighbours stays put, so that fusion takes linear time.
    if max(len(later.producers), len(earlier.consumers)) > _MOST_NEIGHBOURS:
        return None
    if later.floor < here and all(p is earlier or p.position < here for p in later.producers):
        return here
    if all(c is later or c.position > there for c in earlier.consumers):
        return there
    return None


def _refit(nest: Nest, shape: tuple[Size, ...]) -> Nest | None:
    """The same nest, looping over another shape with as many points."""
    if nest.shape == shape:
        return nest
    rows = None if nest.rows is None else nest.rows.regrouped(shape)
    if rows is None and nest.rows is not None:
        return None
    statements = []
    for statement in nest.statements:
        changed = statement.changed(lambda view: view.regrouped(shape))
        if changed is None:
            return None
        statements.append(changed)
    return Nest(statements, rows)


def _as_rows_of(nest: Nest, host: Nest) -> Nest | None:
    """`nest`, run once for each result of the reductions in `host`."""
    axes = host.reduced_axes
    if not axes or nest.rows is not None:
        return None
    kept = tuple(1 if axis in axes else size for axis, size in enumerate(host.shape))
    fitted = _refit(nest, kept) if product(kept) == product(nest.shape) else None
    if fitted is None:
        return None
    stretched = [s.changed(lambda view: view.stretched(host.shape)) for s in fitted.statements]
    return Nest([s._replace(per_row=True) for s in stretched if s], host.rows)


def _merge(first: Nest, second: Nest) -> Nest | None:
    pairs: list[tuple[Nest | None, Nest | None]]
    if product(first.shape) == product(second.shape):
        pairs = [(_refit(first, second.shape), second), (first, _refit(second, first.shape))]
    else:
        pairs = [(first, _as_rows_of(second, first)), (_as_rows_of(first, second), second)]
    for a, b in pairs:
        if a is None or b is None or (a.rows and b.rows and a.reduced_axes != b.reduced_axes):
            continue
        merged = Nest(a.statements + b.statements, a.rows or b.rows)
        if _reads_where_written(a, b) and _has_a_loop_form(merged):
            return merged
    return None


def _reads_where_written(writer: Nest, reader: Nest) -> bool:
    written: dict[Buffer, list[View]] = {}
    for view in writer.outputs:
        written.setdefault(view.buffer, []).append(view)
    for view in reader.inputs:
        targets = written.get(view.buffer)
        if targets is not None and (targets != [view] or not _covers(view)):
            return False
    return True


def _covers(view: View) -> bool:
    """Whether a statement's target is all of its buffer, as opposed to one part of a join."""
    pairs = zip(view.shape, view.strides, strict=True)
    return view.buffer.count == product(size for size, stride in pairs if stride != 0)


def _has_a_loop_form(nest: Nest) -> bool:
    axes = nest.reduced_axes
    if not axes:
        return True
    row_values = {s.target.buffer for s in nest.statements if s.per_row or s.reduces}

    def feeds_back(statement: Statement) -> bool:
        return not statement.per_row and any(x.buffer in row_values for x in statement.operands)

    if is_chunked(nest):
        return not any(s.per_row or feeds_back(s) for s in nest.statements)
    # Only a row that lies along the last axis is short and close enough to pass over again.
    return axes[-1] == len(nest.shape) - 1 or not any(map(feeds_back, nest.statements))

"""From a lowered graph to blocks of steps.

Slices, transposes, broadcasts and most reshapes become views and cost nothing. Elementwise ops,
reductions and copies become statements for the fuser. The rest become steps of their own.
"""

from __future__ import annotations

from collections import ChainMap
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from plait._src.compiler.chunking import CHUNK
from plait._src.compiler.elementwise import clamp_for, failure_of
from plait._src.compiler.finishing import finish
from plait._src.compiler.fusion import Fuser
from plait._src.compiler.indexing import SPAN, Gathered, pick_operands
from plait._src.compiler.loops import Structure
from plait._src.compiler.product_forms import (
    are_little_used,
    as_dot_products,
    as_terms,
    columns_in_use,
)
from plait._src.compiler.steps import Block, Command, Control, Nest, Product, Statement, Step
from plait._src.compiler.views import Buffer, View, coalesce, fresh, whole
from plait._src.core import dtypes
from plait._src.core.dtypes import DType
from plait._src.core.facts import Array, Fact
from plait._src.core.node import Node
from plait._src.core.registry import OPS
from plait._src.core.tensor import Tensor, sizes_of
from plait._src.ops.cells import Cell
from plait._src.ops.primitives import ELEMENTWISE, Walk, identity_of
from plait._src.passes.invariance import invariant_nodes
from plait._src.passes.liveness import Liveness, symbols_used
from plait._src.passes.plan_graph import PlanGraph, cell_of, is_dense, is_native_list
from plait._src.passes.residence import Residence
from plait._src.shapes import proofs
from plait._src.shapes.sizes import Size, Symbol, product, unbundled

_LIST_OPS = frozenset(
    {"EmptyTensorList", "JoinItems"}
    | {f"TensorList{name}" for name in ("Reserve", "FromTensor", "GetItem", "SetItem", "Add")}
    | {f"TensorList{name}" for name in ("PushBack", "PopBack", "Stack", "Resize")}
)


def storage_for(fact: Fact, constant: Array | None = None) -> View:
    """A new buffer of the kind that holds such a tensor."""
    if is_native_list(fact):
        assert fact.content is not None
        return whole(Buffer(fact.content.dtype, 1, "list", constant), ())
    shape = fact.shape or ()
    kind = "dense" if is_dense(fact) else "object"
    return whole(Buffer(fact.dtype, product(shape), kind, constant), shape)


class Scheduler:
    """What the blocks of one plan share."""

    def __init__(self, graph: PlanGraph) -> None:
        self.liveness = Liveness(graph)
        self.residence = Residence(graph, self.liveness)
        self.values: dict[int, View] = {}
        self.structures: set[Structure] = set()
        self._constants: dict[int, View] = {}
        facts = [result._fact for result in graph.results]
        self.block = _BlockBuilder(self, graph, ChainMap()).build(
            graph.parameters, graph.results, facts
        )

    def constant(self, fact: Fact) -> View:
        if id(fact.value) not in self._constants:
            self._constants[id(fact.value)] = storage_for(fact, fact.value)
        return self._constants[id(fact.value)]


class _BlockBuilder:
    def __init__(
        self, scheduler: Scheduler, graph: PlanGraph, loaded: ChainMap[Symbol, None]
    ) -> None:
        self.scheduler, self.graph, self.loaded = scheduler, graph, loaded.new_child()
        self.values, self.liveness = scheduler.values, scheduler.liveness
        self.fuser = Fuser()
        self.gathered = Gathered()
        self.node = Node(graph, OPS["Identity"], (), {}, "result", None)
        self.waiting: dict[Cell, Command] = {}
        """Assignments wait until something could notice them, so that updates fuse."""
        self.unchecked: list[Buffer] = []
        """The results of statements that may fail, which later assignments must follow."""
        self.copies: dict[View, View] = {}
        self.users: dict[int, list[Node | None]] = {}
        """By a tensor's `id`. `None` stands for being a result."""
        self.repeats = False
        self.invariant: set[Node] = set()
        self.column_sums: dict[tuple[Size, ...], Sequence[int]] = {}
        """By the shape of a tensor that is reduced down its columns: the axes."""

    def build(
        self, parameters: Sequence[Tensor], results: Sequence[Tensor], facts: Sequence[Fact]
    ) -> Block:
        graph, values = self.graph, self.values
        for parameter in parameters:
            values[id(parameter)] = storage_for(parameter._fact)
        for outer, inner in graph.captures:
            if inner in self.liveness:
                values[id(inner)] = values[id(outer)]
        nodes = [node for node in graph.nodes if node in self.liveness.nodes]
        self.users = {id(tensor): [None] for tensor in results}
        for node in nodes:
            for tensor in node.inputs:
                self.users.setdefault(id(tensor), []).append(node)
            if node.type == "Reduce" and sizes_of(node.outputs[0])[-1:] not in ((), (1,)):
                self.column_sums[sizes_of(node.inputs[0])] = node.attributes["axes"]
        if self.repeats:
            self.invariant = invariant_nodes(graph, nodes, self.scheduler.residence.resident)
        for node in nodes:
            self.node = node
            self.load_symbols(symbols_used(node))
            values.update(zip(map(id, node.outputs), self.schedule(node), strict=False))
        self.invariant = set()
        outputs = [self.result(x, fact) for x, fact in zip(results, facts, strict=True)]
        self.assign_now()
        steps = finish(self.fuser.finish(), outputs, self.scheduler.structures)
        return Block([values[id(parameter)] for parameter in parameters], steps, outputs)

    def load_symbols(self, symbols: Sequence[Symbol]) -> None:
        for symbol in unbundled(symbols, self.loaded):
            tensor, kind, position = self.graph.sources[symbol]
            if kind == "element" and symbol not in self.loaded and id(tensor) in self.values:
                self.loaded[symbol] = None
                source = self.whole(self.values[id(tensor)])
                step = Command("element", self.node, [source], [], (symbol, position))
                self.fuser.add(step, is_floor=True)

    def result(self, tensor: Tensor, fact: Fact) -> View:
        """The tensor, whole, in the kind of buffer that `fact` calls for."""
        view = self.whole(self.values[id(tensor)])
        if view.buffer.kind == storage_for(fact).buffer.kind:
            return view
        node = Node(self.graph, OPS["Identity"], [tensor], {}, self.node.name, self.node.location)
        node.add_output(Fact(fact.dtype, None))
        return self.command("callback", node, [view])[0]

    def schedule(self, node: Node) -> Sequence[View]:
        kind = node.type
        if kind == "Const":
            return [self.scheduler.constant(node.outputs[0]._fact)]
        if kind in ("If", "While"):
            return self.control(node)
        inputs = [self.values[id(tensor)] for tensor in node.inputs]
        facts = [tensor._fact for tensor in (*node.inputs, *node.outputs)]
        if node.impossible is None:
            if kind in ("ReadVariableOp", "AssignVariableOp"):
                cell = cell_of(node.arguments[0])
                if cell in self.scheduler.residence.resident:
                    return self.variable(node, cell, inputs[1:])
            elif kind in ("Require", "Sizes"):
                return self.command(kind, node, [])
            elif _is_command(kind, facts):
                return self.command(kind, node, inputs)
            elif all(map(is_dense, facts)) and (view := self.primitive(node, inputs)) is not None:
                return [view]
        return self.command("callback", node, inputs)

    def command(self, action: str, node: Node, inputs: Sequence[View]) -> list[View]:
        outputs = [storage_for(tensor._fact) for tensor in node.outputs]
        self.add(Command(action, node, list(map(self.whole, inputs)), outputs))
        return outputs

    def add(self, step: Step) -> None:
        if step.can_fail:
            self.assign_now()
        step.once = self.node in self.invariant
        is_nest = isinstance(step, Nest)
        # An effect must not happen if an earlier statement is going to fail.
        is_effect = not is_nest and step.node.definition.stateful and step.can_fail
        after = (self.unchecked if is_effect else []) + self.gathered.due_before(step)
        self.fuser.add(step, after, step.can_fail and not is_nest)
        if is_effect:
            self.unchecked = []
        elif is_nest and step.can_fail:
            self.unchecked += step.writes

    def variable(self, node: Node, cell: Any, inputs: Sequence[View]) -> list[View]:
        if inputs:
            self.waiting[cell] = Command(node.type, node, [self.whole(inputs[0])], [], cell)
            return []
        if cell in self.waiting:
            self.assign_now()
        value = storage_for(node.outputs[0]._fact)
        is_open = any(not isinstance(size, int) for size in value.shape)
        self.fuser.add(Command(node.type, node, [], [value], cell), is_floor=is_open)
        return [value]

    def assign_now(self) -> None:
        for step in self.waiting.values():
            self.fuser.add(step, self.unchecked, is_floor=True)
        if self.waiting:
            self.waiting, self.unchecked = {}, []

    def control(self, node: Node) -> list[View]:
        live = [index for index, output in enumerate(node.outputs) if output in self.liveness]
        facts = [node.outputs[index]._fact for index in live]

        def block(body: Any, results: Sequence[Tensor], wanted: Sequence[Fact]) -> Block:
            parameters = [body.parameters[index] for index in live] if body.parameters else []
            builder = _BlockBuilder(self.scheduler, body, self.loaded)
            builder.node, builder.repeats = node, body is node.attributes.get("body")
            return builder.build(parameters, results, wanted)

        if node.type == "If":
            inputs = [self.whole(self.values[id(node.arguments[0])])]
            sides = node.attributes["then_branch"], node.attributes["else_branch"]
            blocks = [block(side, [side.results[index] for index in live], facts) for side in sides]
        else:
            initial = [node.arguments[0][index] for index in live]
            inputs = [self.result(x, fact) for x, fact in zip(initial, facts, strict=True)]
            cond, body = node.attributes["cond"], node.attributes["body"]
            blocks = [
                block(cond, cond.results, [cond.results[0]._fact]),
                block(body, [body.results[index] for index in live], facts),
            ]
        outputs = list(map(storage_for, facts))
        self.add(Control(node, inputs, outputs, blocks, facts))
        self.values.update(
            (id(node.outputs[i]), view) for i, view in zip(live, outputs, strict=True)
        )
        return []

    def whole(self, view: View) -> View:
        """The view itself if it is all of a buffer, or else a copy that is."""
        if view.is_whole:
            return view
        if view not in self.copies:
            self.copies[view] = self.computed("Copy", [view], view.buffer.dtype, view.shape)
        return self.copies[view]

    def by_lines(self, view: View) -> View:
        """The view itself if its last axis is contiguous in memory, or else a copy."""
        return view if view.buffer.kind != "index" and view.strides[-1] == 1 else self.whole(view)

    def filled(self, value: Any, dtype: DType, shape: tuple[Size, ...]) -> View:
        array = np.array(value, dtypes.numpy_dtype(dtype))
        return whole(Buffer(dtype, 1, constant=array), ()).stretched(shape)

    def state(
        self, operation: str, operands: Sequence[View], target: View, failure: str | None = None
    ) -> None:
        if 0 in target.shape:
            return
        axes = [axis for axis, size in enumerate(target.shape) if size != 1]
        views = tuple(view.axes(axes) for view in operands)
        statement = Statement(operation, views, target.axes(axes), self.node, failure)
        marker = statement.target._replace(buffer=Buffer(dtypes.int64, 0, "index"))
        self.add(Nest([statement], marker if statement.reduces else None))

    def new(self, dtype: DType, shape: tuple[Size, ...]) -> View:
        if 0 in shape:
            return whole(Buffer(dtype, 0, constant=np.empty(0, dtypes.numpy_dtype(dtype))), shape)
        return fresh(dtype, shape)

    def computed(
        self,
        operation: str,
        operands: Sequence[View],
        dtype: DType,
        shape: tuple[Size, ...],
        failure: str | None = None,
    ) -> View:
        target = self.new(dtype, shape)
        self.state(operation, [view.stretched(shape) for view in operands], target, failure)
        return target

    def primitive(self, node: Node, inputs: list[View]) -> View | None:
        """The node's one result, or `None` if the compiler does not know the op."""
        if node.type not in ELEMENTWISE and node.type not in _STRUCTURAL:
            return None
        fact = node.outputs[0]._fact
        assert fact.shape is not None
        if node.type in _STRUCTURAL:
            return _STRUCTURAL[node.type](self, fact.dtype, fact.shape, *inputs, **node.attributes)
        if node.attributes.get("Truncate"):
            return None
        failure = node.attributes.get("message") or failure_of(node.type, inputs[-1].buffer.dtype)
        operation, limit = node.type, inputs[-1].buffer.constant
        if operation in ("Maximum", "Minimum") and fact.dtype.is_floating and limit is not None:
            operation = clamp_for(operation, limit)
        result = self.computed(operation, inputs, fact.dtype, fact.shape, failure)
        if failure is None:
            self.gathered.note_operation(result, operation, inputs)
        return result

    def iota(self, _: DType, shape: tuple[Size, ...], /, *, size: Size, dtype: DType) -> View:
        return whole(Buffer(dtype, size, "index"), shape)

    def reindex(self, _: DType, shape: Any, x: View, *, starts: Any, walks: Any) -> View:
        return x.reindexed(starts, walks)._replace(shape=shape)

    def regroup(self, _: DType, result: tuple[Size, ...], x: View, **__: Any) -> View:
        view = x.regrouped(result)
        if view is None:
            view = whole(self.whole(x).buffer, result)
            self.gathered.note_copy(view, x)
        return view

    def reduce(self, dtype: DType, shape: Any, x: View, *, kind: str, axes: Sequence[int]) -> View:
        if shape == x.shape:
            return x
        if 0 in x.shape:
            return self.filled(identity_of(kind, dtype), dtype, shape)
        first = self.column_sums.get(x.shape, ())
        if product(shape) == 1 and 0 < len(first) < len(axes) and _is_large(x):
            # By columns first, it can share a pass with the other reductions of this shape.
            columns = tuple(1 if axis in first else size for axis, size in enumerate(x.shape))
            x = self.reduce(dtype, columns, x, kind=kind, axes=first)
        result = fresh(dtype, shape)
        self.state(kind, [x], result.stretched(x.shape))
        return result

    def place(self, part: View, into: View, starts: Sequence[Size]) -> None:
        walks = [Walk(axis, size) for axis, size in enumerate(part.shape)]
        self.state("Copy", [part], into.reindexed(starts, walks))

    def join(self, dtype: DType, shape: tuple[Size, ...], *parts: View, axis: int) -> View:
        result = self.new(dtype, shape)
        starts: list[Size] = [0] * len(shape)
        for part in parts:
            self.place(part, result, starts)
            starts[axis] += part.shape[axis]
        return result

    def surround(self, dtype: DType, shape: Any, x: View, fill: View, *, margins: Any) -> View:
        result = self.new(dtype, shape)
        corner = [before for before, _ in margins]
        self.place(x, result, corner)
        for axis, (before, after) in enumerate(margins):
            for start, size in ((0, before), (before + x.shape[axis], after)):
                slab = fill.stretched((*x.shape[:axis], size, *shape[axis + 1 :]))
                self.place(slab, result, [*corner[:axis], start] + [0] * (len(shape) - axis - 1))
        return result

    def contract(
        self, dtype: DType, shape: Any, a: View, b: View, *, batch_rank: int
    ) -> View | None:
        if 0 in shape or 0 in b.shape:
            return self.filled(0, dtype, shape)
        depth = range(batch_rank, len(b.shape) - 1)
        if len(depth) == 1 and b.shape[-2] == 1:
            # An outer product is a map, which fuses with its users.
            rows = len(shape) - batch_rank - 1
            right = b.axes([*range(batch_rank), *[batch_rank] * rows, batch_rank + 1])
            return self.computed("Mul", [a, right], dtype, shape)
        if b.buffer.kind == "index" or len(coalesce([b], depth)[0].shape) > 1:
            b = self.whole(b)
        a = self.whole(a) if a.buffer.kind == "index" else a
        factors = as_dot_products(a, b, batch_rank) if dtype.is_floating else None
        if factors is None and (not dtype.is_floating or are_little_used(shape, b, batch_rank)):
            factors = as_terms(a, self.by_lines(b), batch_rank)
        if factors is not None:
            x, y, axes = factors
            kept = tuple(1 if axis in axes else size for axis, size in enumerate(x.shape))
            terms = self.computed("Term" if dtype.is_floating else "Mul", [x, y], dtype, x.shape)
            return self.regroup(
                dtype, shape, self.reduce(dtype, kept, terms, kind="sum", axes=axes)
            )
        start, count = columns_in_use(shape[-1], self.users.get(id(self.node.outputs[0]), [None]))
        b = b._replace(shape=(*b.shape[:-1], count), offset=b.offset + start * b.strides[-1])
        result = fresh(dtype, (*shape[:-1], count))
        self.add(Product(self.node, a, b, result, batch_rank))
        return result._replace(shape=shape, offset=-start)

    def take(self, dtype: DType, shape: Any, table: View, indices: View) -> View:
        table = self.whole(table) if table.buffer.kind == "index" else table
        indices = self.by_lines(indices)
        # The check names the table too, so that neither operand's producer fuses with the gather.
        self.add(Command("indices", self.node, [table, indices], []))
        result = self.computed("Pick", pick_operands(table, indices), dtype, shape)
        self.gathered.note(result, table, indices)
        return result

    def scatter(
        self, dtype: DType, shape: Any, table: View, indices: View, updates: View, **_: Any
    ) -> View:
        rows, parts = self.gathered.updates(updates, table), []
        if rows is not None:
            updates, parts = rows.table, [rows.sources, *filter(None, [rows.weights])]
            for operation, operands in rows.changes:
                views = [updates if each is None else each for each in operands]
                updates = self.computed(operation, views, dtype, updates.shape)
        if updates.buffer.kind == "index" or updates.shape[1] != 1:
            updates = self.by_lines(updates)
        if not table.is_whole:
            # A copy of its own, which it can overwrite.
            table = self.computed("Copy", [table], dtype, shape)
        inputs = [table, self.by_lines(indices), updates, *map(self.whole, parts)]
        result = fresh(dtype, shape)
        self.add(Command("Scatter", self.node, inputs, [result]))
        return result

    def greatest(self, _: DType, __: Any, x: View, **___: Any) -> View:
        x, (rows, length) = self.whole(x), x.shape
        spans = View(x.buffer, (rows, length // SPAN, SPAN), (length, SPAN, 1))
        peaks = self.reduce(x.buffer.dtype, (*spans.shape[:2], 1), spans, kind="max", axes=[2])
        return self.command("Greatest", self.node, [x, peaks])[0]

    def by_rows(self, _: DType, __: Any, *inputs: View, **___: Any) -> View:
        return self.command(self.node.type, self.node, inputs)[0]


_STRUCTURAL: dict[str, Callable[..., View | None]] = {
    "Iota": _BlockBuilder.iota,
    "Reindex": _BlockBuilder.reindex,
    "Regroup": _BlockBuilder.regroup,
    "Reduce": _BlockBuilder.reduce,
    "Join": _BlockBuilder.join,
    "Surround": _BlockBuilder.surround,
    "Contract": _BlockBuilder.contract,
    "Take": _BlockBuilder.take,
    "Scatter": _BlockBuilder.scatter,
    "Greatest": _BlockBuilder.greatest,
    "Scan": _BlockBuilder.by_rows,
    "RandomWords": _BlockBuilder.by_rows,
}


def _is_large(view: View) -> bool:
    return not proofs.at_most(product(view.shape), CHUNK)


def _is_command(kind: str, facts: Sequence[Fact]) -> bool:
    if kind == "Unique":
        return is_dense(facts[0]) and facts[0].dtype in dtypes.INDICES
    return kind in _LIST_OPS and _is_native_list_op(facts)


def _is_native_list_op(facts: Sequence[Fact]) -> bool:
    lists = [fact for fact in facts if fact.dtype is dtypes.variant]
    others = [fact for fact in facts if fact.dtype is not dtypes.variant]
    return bool(lists) and all(map(is_native_list, lists)) and all(map(is_dense, others))

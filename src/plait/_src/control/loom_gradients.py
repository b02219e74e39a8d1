"""The gradient of `Loom`: the same steps, last first, with each cell's gradient for a cell."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from plait._src.autodiff.forms import (
    add_up,
    dense,
    element_shape,
    rows_of,
    value_behind,
    with_shape_of,
    zero_gradient,
    zeros,
)
from plait._src.autodiff.sweep import backpropagate, downstream, steps_of, upstream
from plait._src.control.backward import (
    NodeRecall,
    closure,
    gradient_fact,
    just_before,
    list_of,
    memory_of,
    weight_factors,
)
from plait._src.control.bodies import Body, inside, loosened, within
from plait._src.control.loom import Loom, Port, Wiring, make_loom, per_cell
from plait._src.core import context, dtypes
from plait._src.core.conversion import convert_to_tensor
from plait._src.core.facts import Array, Fact
from plait._src.core.graph import FunctionGraph
from plait._src.core.indexed_slices import IndexedSlices
from plait._src.core.node import Node
from plait._src.core.registry import op
from plait._src.core.signature import Variant
from plait._src.core.tensor import Tensor, fact_of, shape_of, sizes_of
from plait._src.ops.casting import Cast
from plait._src.ops.joining import Pack
from plait._src.ops.lists import JoinItems, TensorListReserve, list_fact
from plait._src.ops.products import MatMul
from plait._src.ops.shaping import Reshape, Shape, Size, shape_vector
from plait._src.ops.tensor_list import TensorList
from plait._src.shapes import sizes
from plait._src.shapes.requirements import instantiate


@op(shape=lambda gradient, like: list_fact(like.content), self_checking=True, internal=True)
def CompleteItems(gradient: Variant, like: Variant) -> Variant:
    """The gradient of the list `like`, with zeros for the elements that it leaves unset.

    A cell cannot make those zeros itself, since it does not know every element's shape.
    """
    model = like.item()
    pairs = zip(gradient.item().items.resized(len(model.items)), model.items, strict=True)
    items = [_zeros_like(x) if given is None and x is not None else given for given, x in pairs]
    return TensorList(model.dtype, items).boxed()


@CompleteItems.gradient
def complete_gradient(dy: Tensor, gradient: Tensor, _: Tensor) -> tuple[Tensor, None]:
    return dy, None


def _zeros_like(item: Array) -> Array:
    if not item.dtype.hasobject:
        return np.zeros_like(item)
    inner = item.item()
    return TensorList(inner.dtype, [None] * len(inner.items)).boxed()


def _empty_list(steps: Tensor, item: Tensor) -> Tensor:
    """A list with room for one such item in each step."""
    return TensorListReserve(
        element_shape(shape_of(item)), Shape(steps)[0], element_dtype=item.dtype
    )


class _Backward:
    """The states of the backward loom, as its cells come to need them."""

    def __init__(self, loom: Node, steps: Tensor) -> None:
        self.loom, self.steps = loom, steps
        self.states: list[Tensor] = []

    def add(self, initial: Tensor) -> int:
        self.states.append(initial)
        return len(self.states) - 1

    def history(self, number: int, tensor: Tensor) -> int:
        """Make the forward cell keep `tensor` in each step. The list becomes a state."""
        loom, memory = self.loom, memory_of(self.loom)
        if id(tensor) not in memory:
            steps, indices, states, captures = loom.arguments
            with just_before(loom), context.changed(tapes=()):
                loom.arguments = [steps, indices, [*states, _empty_list(steps, tensor)], captures]
            wirings = list(loom.attributes["wirings"])
            reads, writes = wirings[number]
            wirings[number] = Wiring(reads, (*writes, Port("item", len(states))))
            loom.attributes["wirings"] = tuple(wirings)
            loom.attributes["cells"][number].results.append(tensor)
            memory[id(tensor)] = loom.add_output(list_of(tensor))
        return self.add(memory[id(tensor)])


class _StepRecall(NodeRecall):
    """Gives what the forward cell held in the same step, as parameters of `body`.

    Their sizes stay formulas of the step's row count, which a list would forget. That lets a plan
    prove that nothing was broadcast along the rows.
    """

    def __init__(
        self, backward: _Backward, number: int, captured: list[Tensor], body: Body
    ) -> None:
        cell = backward.loom.attributes["cells"][number]
        super().__init__(backward.loom, cell, captured)
        self._backward, self._number, self._body = backward, number, body
        self.reads = [Port("column")]
        self._examples = body.add_parameter(fact_of(cell.parameters[0]))
        (self._rows,) = sizes.symbols_of(sizes_of(cell.parameters[0])[0])

    def recomputes(self, node: Node) -> bool:
        return True

    def _vector(self, formulas: Sequence[sizes.Size] | None) -> Tensor | None:
        """These sizes as a tensor, if each is a straight line in the number of rows."""
        if formulas is None or not all(sizes.symbols_of(x) <= {self._rows} for x in formulas):
            return None
        elements: list[Any] = []
        for formula in formulas:
            start, second = (sizes.substitute(formula, {self._rows: rows}) for rows in (0, 1))
            slope = second - start
            if formula != start + slope * sizes.from_atom(self._rows):
                return None
            elements.append(Size(self._examples) * slope + start if slope else start)
        return Pack(elements) if elements else convert_to_tensor(np.zeros(0, np.int32))

    def saved(self, tensor: Tensor) -> Tensor:
        fact = fact_of(tensor)
        if tensor is self.forward.parameters[0]:
            return self._examples
        if fact.dtype in dtypes.INDICES and (values := self._vector(fact.sizes())) is not None:
            return Cast(Reshape(values, np.array(fact.shape, np.int32)), DstT=fact.dtype)
        self.reads.append(Port("item", self._backward.history(self._number, tensor)))
        shape = instantiate(within(fact.shape, {self._rows}))
        return self._body.add_parameter(Fact(fact.dtype, shape, None, loosened(fact).content))

    def _shaped_like(self, tensor: Tensor) -> Tensor:
        shape = shape_of(tensor)
        vector = self._vector(shape) if shape and self._is_forward(tensor) else None
        return super()._shaped_like(tensor) if vector is None else zeros(vector, tensor.dtype._base)


Total = Callable[[list[Tensor]], Any]
"""Gives a captured tensor's gradient from the states that the backward cell wrote for it."""


def _gathered(source: Tensor, gradient: Any) -> tuple[str, list[Tensor], Total]:
    """How a cell's gradients for `source` are collected: the kind of port, its results, the end."""
    if isinstance(gradient, IndexedSlices):

        def joined(lists: list[Tensor]) -> Any:
            shape = shape_vector(value_behind(source))
            values = JoinItems(lists[0], shape[1:], element_dtype=gradient.dtype)
            indices = JoinItems(lists[1], np.zeros(0, np.int32), element_dtype=dtypes.int64)
            return IndexedSlices(values, indices, shape)

        return "item", rows_of(gradient), joined
    factors = weight_factors(gradient)
    if factors is None:
        return "whole", [dense(gradient)], lambda sums: sums[0]

    def multiplied(lists: list[Tensor]) -> Any:
        matrices = [
            JoinItems(items, [sizes_of(factor)[1]], element_dtype=factor.dtype)
            for items, factor in zip(lists, factors, strict=True)
        ]
        pairs = zip(matrices[::2], matrices[1::2], strict=True)
        return add_up([MatMul(a, b, transpose_a=True) for a, b in pairs])

    return "item", factors, multiplied


def _carried(
    cells: Sequence[FunctionGraph],
    wirings: Sequence[Wiring],
    sources: list[list[Tensor]],
    flags: Sequence[bool],
    dy: Sequence[Any],
) -> list[int]:
    """The states that lie on a path from a source to an output with a gradient."""
    steps = [steps_of(cell.nodes) for cell in cells]
    reads, writes = [], []
    for cell, wiring in zip(cells, wirings, strict=True):
        pairs = zip(wiring.reads, cell.parameters, strict=True)
        reads.append([(port.state, x) for port, x in pairs if port.kind != "column"])
        writes.append([(p.state, x) for p, x in zip(wiring.writes, cell.results, strict=True)])

    def influenced(states: set[int]) -> set[int]:
        found: set[int] = set()
        for number, own in enumerate(steps):
            starts = [x for state, x in reads[number] if state in states] + sources[number]
            _, reached = downstream(own, starts)
            found.update(state for state, x in writes[number] if id(x) in reached)
        return found

    def influencing(states: set[int]) -> set[int]:
        found: set[int] = set()
        for number, own in enumerate(steps):
            reached = upstream(own, [x for state, x in writes[number] if state in states])
            found.update(state for state, x in reads[number] if id(x) in reached)
        return found

    active = closure({state for state, flag in enumerate(flags) if flag}, influenced)
    useful = closure({state for state, given in enumerate(dy) if given is not None}, influencing)
    return sorted(active & useful)


def _backward_cell(
    backward: _Backward,
    number: int,
    places: dict[int, int],
    captured: list[Tensor],
    needed: list[bool],
) -> tuple[Body, Wiring, dict[int, tuple[list[int], Total]]]:
    """A cell's gradient. `places` has the backward state for each forward one that is carried.

    The last result gives, by the position of a capture, its states and how to total them.
    """
    attributes = backward.loom.attributes
    cell, (reads, writes) = attributes["cells"][number], attributes["wirings"][number]
    targets = [(p, x) for p, x in zip(writes, cell.results, strict=True) if p.state in places]
    pairs = zip(reads, cell.parameters, strict=True)
    arguments = [(p, x) for p, x in pairs if p.kind != "column" and p.state in places]
    wanted = [position for position, flag in enumerate(needed) if flag]
    draft = Body("gradient_draft", cell)
    with inside(draft):
        seeds = [(x, draft.add_parameter(gradient_fact(x))) for _, x in targets]
        sources = [x for _, x in arguments] + [cell.captures[position][1] for position in wanted]
        found = backpropagate(steps_of(cell.nodes), seeds, sources)
        given = [(p, g) for (p, _), g in zip(arguments, found, strict=False) if g is not None]
        results = [dense(gradient) for _, gradient in given]
        collected = {
            position: _gathered(captured[position], gradient)
            for position, gradient in zip(wanted, found[len(arguments) :], strict=True)
            if gradient is not None
        }
        draft.finish(results + [x for _, parts, _ in collected.values() for x in parts])

    written = [port._replace(state=places[port.state]) for port, _ in given]
    totals = {}
    for position, (kind, parts, total) in collected.items():
        states = [
            backward.add(
                _empty_list(backward.steps, part)
                if kind == "item"
                else zero_gradient(captured[position])
            )
            for part in parts
        ]
        written += [Port(kind, state) for state in states]
        totals[position] = states, total

    body = Body(f"{cell.name}_gradient")
    with inside(body):
        recall = _StepRecall(backward, number, captured, body)
        for port, _ in targets:
            kind = "rows" if port.kind == "fresh" else port.kind
            recall.reads.append(Port(kind, places[port.state], port.column))
        parameters = [body.add_parameter(loosened(fact_of(x))) for x in draft.parameters]
        outputs = list(map(with_shape_of, recall.replay(draft, parameters), draft.results))
        body.finish(outputs, keep_effects=bool(draft.effects))
    return body, Wiring(tuple(recall.reads), tuple(written)), totals


@Loom.gradient
def loom_gradient(
    dy: list[Tensor | None],
    steps: Tensor,
    indices: Tensor,
    states: list[Tensor],
    captures: list[Tensor],
    *,
    result: list[Tensor],
    needed: Sequence[Any],
) -> tuple[Any, ...]:
    loom = result[0].op
    cells, wirings = loom.attributes["cells"], loom.attributes["wirings"]
    captured, flags = list(per_cell(cells, captures)), list(per_cell(cells, needed[3]))
    sources = [
        [stand_in for (_, stand_in), flag in zip(cell.captures, own, strict=True) if flag]
        for cell, own in zip(cells, flags, strict=True)
    ]
    carried = _carried(cells, wirings, sources, needed[2], dy)
    if not carried:
        return ()
    backward = _Backward(loom, steps)
    places = {}
    for state in carried:
        given = dy[state]
        if given is not None and given.dtype is dtypes.variant:
            given = CompleteItems(given, result[state])
        places[state] = backward.add(zero_gradient(result[state]) if given is None else given)
    parts = [
        _backward_cell(backward, number, places, captured[number], flags[number])
        for number in range(len(cells))
    ]
    bodies, ports = [part[0] for part in parts], [part[1] for part in parts]
    is_reversed = not loom.attributes["backwards"]
    outputs = make_loom(steps, indices, backward.states, bodies, ports, is_reversed)
    of_captures = []
    for own, (_, _, totals) in zip(captured, parts, strict=True):
        found = {k: total([outputs[s] for s in used]) for k, (used, total) in totals.items()}
        of_captures += [found.get(position) for position in range(len(own))]
    of_states = [outputs[places[s]] if s in places else None for s in range(len(states))]
    return None, None, of_states, of_captures

"""Eager calls of a traced function while a tape is recording.

The tape hears of one step. Its forward plan also returns what the backward plan needs, and the
backward pass is a recorded call in its turn, so every order works.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

from plait._src.autodiff.forms import carries_gradient, dense, zero_gradient
from plait._src.autodiff.sweep import backpropagate, downstream, steps_of
from plait._src.control.backward import Recall, gradient_fact, memory_of
from plait._src.control.bodies import inside, loosened
from plait._src.control.replay import replay
from plait._src.core.context import state
from plait._src.core.facts import Array, dtype_of_array
from plait._src.core.graph import FunctionGraph
from plait._src.core.indexed_slices import IndexedSlices
from plait._src.core.registry import Op
from plait._src.core.tensor import Tensor, fact_of
from plait._src.frontend import nest
from plait._src.frontend.tape import GradientTape
from plait._src.ops.rules import unknown
from plait._src.runtime.executable import Executable


def executable_of(graph: FunctionGraph) -> Executable:
    """For a function that captures only eager tensors."""
    constants = [(stand_in, outer._value) for outer, stand_in in graph.captures]
    return Executable(graph.parameters, graph.results, graph.effects, constants=constants)


class _Backward(NamedTuple):
    """`graph` takes a gradient for each forward result in `seeded`, and then the `saved` ones."""

    graph: FunctionGraph
    seeded: list[int]
    saved: list[int]
    structure: list[Any]
    """The gradient of each forward input, as a structure over the results of `graph`."""


class _ResultRecall(Recall):
    def __init__(self, forward: FunctionGraph, backward: FunctionGraph) -> None:
        super().__init__(forward, {id(stand_in): outer for outer, stand_in in forward.captures})
        self._backward = backward
        self._positions = {id(result): index for index, result in enumerate(forward.results)}
        self.positions_used: list[int] = []

    def saved(self, tensor: Tensor) -> Tensor:
        results = self.forward.results
        if id(tensor) not in self._positions:
            self._positions[id(tensor)] = len(results)
            results.append(tensor)
        self.positions_used.append(self._positions[id(tensor)])
        return self._backward.add_parameter(loosened(fact_of(tensor)))


class _Differentiated:
    """A copy of a function that keeps what the gradients of its `tracked` inputs need."""

    def __init__(self, graph: FunctionGraph, tracked: Sequence[bool], every_order: bool) -> None:
        forward = self._forward = FunctionGraph(graph.name, None)
        with inside(forward):
            inputs = [forward.add_parameter(loosened(fact_of(x))) for x in graph.parameters]
            inputs += map(forward.capture, graph.captured)
            forward.finish(replay(graph, inputs))
        # A variable's function must not keep the variable alive.
        forward.variables.clear()
        self._sources = [x if flag else None for x, flag in zip(inputs, tracked, strict=True)]
        self._count = len(forward.results)
        self._first = self._full = self._attempt()
        # A higher order also sends gradients to what was saved, and those may need more saved.
        count = self._count
        while every_order and count < len(forward.results):
            count = len(forward.results)
            self._full = self._attempt()
        self.executable = executable_of(forward)

    def _attempt(self) -> _Backward | LookupError:
        try:
            return self._backward()
        except LookupError as error:
            # An op with no gradient matters only if the tape is asked for one.
            return error

    def _backward(self) -> _Backward:
        forward = self._forward
        if any(node.back_edges for node in forward.nodes):
            raise LookupError("A tape cannot differentiate an imported loop. Use tf.gradients.")
        sources = [source for source in self._sources if source is not None]
        steps, reached = downstream(steps_of(forward.nodes), sources)
        seeded = [index for index, result in enumerate(forward.results) if id(result) in reached]
        targets = [forward.results[index] for index in seeded]
        draft = FunctionGraph("draft", forward)
        with inside(draft):
            seeds = [(target, draft.add_parameter(gradient_fact(target))) for target in targets]
            found = iter(backpropagate(steps, seeds, sources))
            structure = [None if x is None else _plain(next(found)) for x in self._sources]
            leaves = nest.flatten(structure, expand_composites=True)
            draft.finish([leaf for leaf in leaves if leaf is not None])
        graph = FunctionGraph(f"{forward.name}_gradient", None)
        with inside(graph):
            parameters = [graph.add_parameter(gradient_fact(target)) for target in targets]
            recall = _ResultRecall(forward, graph)
            graph.finish(recall.replay(draft, parameters))
        return _Backward(graph, seeded, recall.positions_used, structure)

    def gradients(self, dy: list[Tensor | None], outputs: list[Tensor]) -> list[Any]:
        is_first = all(gradient is None for gradient in dy[self._count :])
        backward = self._first if is_first else self._full
        if isinstance(backward, LookupError):
            raise backward
        inputs: list[Any] = [
            zero_gradient(outputs[index]) if dy[index] is None else dy[index]
            for index in backward.seeded
        ]
        inputs += [outputs[index] for index in backward.saved] + backward.graph.captured
        results = iter(call_recorded(backward.graph, inputs))
        return [
            None if gradient is None else nest.fill(gradient, results, expand_composites=True)
            for gradient in backward.structure
        ]


def _plain(gradient: Any) -> Any:
    return gradient if gradient is None or isinstance(gradient, IndexedSlices) else dense(gradient)


def RecordedCall(inputs: list[Array], *, function: Any) -> list[Array]:
    """A call of a traced function. Only tapes hold this op, so it is not registered."""
    return function.executable.run(inputs)


_RECORDED_CALL = Op(RecordedCall, shape=unknown, runs_python=True, internal=True)


@_RECORDED_CALL.gradient
def call_gradient(
    dy: list[Tensor | None], _: list[Tensor], *, function: _Differentiated, result: list[Tensor]
) -> tuple[list[Any]]:
    return (function.gradients(dy, result),)


def _tensors(arrays: Sequence[Array]) -> list[Tensor]:
    return [Tensor(array, dtype_of_array(array)) for array in arrays]


def call_recorded(graph: FunctionGraph, inputs: list[Tensor]) -> list[Tensor]:
    """Run a function on eager tensors (its arguments, then `graph.captured`) for the tapes."""
    tapes = [
        tape
        for tape in state.tapes
        if isinstance(tape, GradientTape) and any(map(tape.tracks, inputs))
    ]
    arrays = [tensor._value for tensor in inputs[: len(graph.parameters)]]
    memory = memory_of(graph)
    if not tapes:
        if "plain" not in memory:
            memory["plain"] = executable_of(graph)
        return _tensors(memory["plain"].run(arrays))
    tracked = tuple([carries_gradient(x) and any(t.tracks(x) for t in tapes) for x in inputs])
    key = tracked, len(tapes) > 1 or tapes[0]._persistent
    if key not in memory:
        memory[key] = _Differentiated(graph, *key)
    outputs = _tensors(_RECORDED_CALL.kernel(arrays, function=memory[key]))
    for tape in tapes:
        tape.record(_RECORDED_CALL, [list(inputs)], {"function": memory[key]}, outputs)
    return outputs[: len(graph.results)]

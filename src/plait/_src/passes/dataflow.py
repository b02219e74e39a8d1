"""Lowering version 1's conditionals and loops, as `If` and `While`."""

from __future__ import annotations

from collections.abc import Callable, Collection, Sequence

import numpy as np

from plait._src.control.dataflow import kind_of, malformed, unsupported
from plait._src.core import context, dtypes
from plait._src.core.context import state
from plait._src.core.facts import Array, Fact
from plait._src.core.graph import is_reference
from plait._src.core.node import Node
from plait._src.core.registry import OPS
from plait._src.core.tensor import Tensor, fact_of
from plait._src.ops.tensor_list import TensorList, zeros_of
from plait._src.passes.frames import Frame, Step, with_frames
from plait._src.passes.guards import Conditional, Guarded
from plait._src.passes.histories import Histories
from plait._src.passes.nesting import Nesting
from plait._src.passes.plan_graph import PlanGraph
from plait._src.passes.tensor_arrays import lower_array_op
from plait._src.shapes.sizes import watermark

Environment = dict[int, Tensor]

_NOT_TAKEN = "It was fetched, but its branch is not taken."


class Dataflow:
    """Copies one graph's nodes. `copy` takes each that is not control flow, and `record` notes the
    copies of a node's outputs."""

    def __init__(
        self,
        lowering: Nesting,
        nodes: Sequence[Node],
        copy: Callable[[Node, Environment], None],
        record: Callable[[Node, Sequence[Tensor], Environment], None],
    ) -> None:
        self.lowering, self.nodes, self.copy, self.record = lowering, nodes, copy, record
        self.value = lowering.value
        self.read = {id(tensor) for node in nodes for tensor in node.inputs}
        self.given: Collection[int] = ()
        self.targets: Sequence[Node] = ()
        self.histories = Histories()
        self.with_histories: tuple[str, ...] = ("Stack",)
        """How the names start of the ops that work on histories."""

    def run(
        self, environment: Environment, targets: Sequence[Node], results: Sequence[Tensor]
    ) -> None:
        self.given, self.targets = set(environment), targets
        if any(kind_of(node) in ("TensorArrayGradV3", "StackV2") for node in self.nodes):
            self.with_histories = ("Stack", "TensorArray")
        self.read.update(map(id, results))
        computed = [tensor for tensor in results if id(tensor) not in self.given]
        steps = with_frames(self.nodes, self.given, [tensor._node for tensor in computed])
        self.region(steps, computed, environment)
        for tensor in computed:
            # A tensor array's flow is a list in a plan, and means nothing outside one.
            if environment[id(tensor)].dtype is dtypes.variant and tensor.dtype is dtypes.float32:
                environment[id(tensor)] = self.lowering.constant(np.zeros((), np.float32))

    def region(
        self, steps: Sequence[Step], results: Sequence[Tensor], environment: Environment
    ) -> None:
        guarded = Guarded(steps, self.given)
        demands = [(x, *guard) for x in results for guard in guarded.of_tensor(x)]
        wanted = [*results, *(guarded.predicates[key] for _, key, _ in demands)]
        self.emit(guarded.arranged(guarded.live, wanted), guarded, environment)
        for tensor, key, outcome in demands:
            if id(tensor) not in environment or key not in environment:
                raise malformed(tensor._node, _NOT_TAKEN)
            state.origin = tensor._node
            holds = self.value(environment, guarded.predicates[key])
            OPS["Assert"](holds if outcome else OPS["LogicalNot"](holds), [_NOT_TAKEN])

    def emit(
        self, items: Sequence[Step | Conditional], guarded: Guarded, environment: Environment
    ) -> None:
        for item in items:
            if isinstance(item, Conditional):
                self.conditional(item, guarded, environment)
            elif isinstance(item, Frame):
                self.loop(item, environment)
            elif kind_of(item) is None:
                self.copy(item, environment)
            else:
                state.origin = item
                self.record(item, self.outputs_of(item, guarded, environment), environment)

    def outputs_of(self, node: Node, guarded: Guarded, environment: Environment) -> list[Tensor]:
        if node.type == "ControlTrigger":
            return []
        if node.type.startswith(("Stack", "TensorArray")):
            inputs = [self.value(environment, tensor) for tensor in node.inputs]
            if node.type.startswith(self.with_histories):
                return self.histories.lower(node, inputs)
            reads_last = any(id(tensor) in self.read for tensor in node.outputs[-1:])
            return lower_array_op(self.lowering, node, inputs, reads_last)
        if kind_of(node) == "Merge":
            return self.chosen(node, guarded.choices[node][True], environment)
        return [self.passed_on(node, environment)] * len(node.outputs)

    def passed_on(self, node: Node, environment: Environment) -> Tensor:
        if is_reference(node.outputs[0]):
            return environment[id(node.inputs[0])]
        return self.value(environment, node.inputs[0])

    def chosen(self, merge: Node, index: int, environment: Environment) -> list[Tensor]:
        """A `Merge`'s value, and the input's index if anything reads that."""
        value = self.value(environment, merge.inputs[index])
        if id(merge.outputs[1]) not in self.read:
            return [value]
        return [value, self.lowering.constant(np.array(index, np.int32))]

    def conditional(self, item: Conditional, guarded: Guarded, environment: Environment) -> None:
        lowering, origin = self.lowering, (item.merges or [item.predicate._node])[0]

        def side(outcome: bool, inner: Environment) -> list[list[Tensor]]:
            self.emit(item.sides[outcome], guarded, inner)
            state.origin = origin
            return [self.chosen(m, guarded.choices[m][outcome], inner) for m in item.merges]

        state.origin = origin
        predicate = self.value(environment, item.predicate)
        decided = fact_of(predicate).constant
        if decided is not None and decided.shape == ():
            for merge, outputs in zip(item.merges, side(bool(decided), environment), strict=True):
                self.record(merge, outputs, environment)
            return
        outer, mark = lowering.graph, watermark()
        branches: list[tuple[PlanGraph, list[list[Tensor]]]] = []
        escaping: list[tuple[Tensor, Tensor]] = []
        for outcome in (True, False):
            inner = dict(environment)
            with lowering.building(outer) as branch:
                branches.append((branch, side(outcome, inner)))
            for tensor in item.escaping[outcome]:
                if (copy := inner.get(id(tensor))) is None:
                    continue
                if copy._node.graph is not branch:
                    environment[id(tensor)] = copy
                elif copy._fact.constant is not None:
                    environment[id(tensor)] = outer.add_constant(copy._fact)
                else:
                    escaping.append((tensor, copy))
        for branch, merged in branches:
            with context.changed(graph=branch):
                extra = [
                    x if x._node.graph is branch else lowering.constant(_filler(x._fact))
                    for _, x in escaping
                ]
                lowering.finish(branch, [x for outputs in merged for x in outputs] + extra)
        results = iter(lowering.either(predicate, branches[0][0], branches[1][0], mark))
        for merge, outputs in zip(item.merges, branches[0][1], strict=True):
            self.record(merge, [next(results) for _ in outputs], environment)
        environment.update((id(tensor), next(results)) for tensor, _ in escaping)

    def loop(self, frame: Frame, environment: Environment) -> None:
        (condition,), outside = frame.conditions, dict(environment)
        for enter in frame.enters:
            state.origin = enter
            if frame.is_cut(enter):
                outside[id(enter.outputs[0])] = self.lowering.constant(
                    _filler(enter.outputs[0]._fact)
                )
            else:
                self.record(enter, [self.passed_on(enter, environment)], outside)
        again = [tensor for merge in frame.merges for tensor in merge.back_edges.values()]
        testing = frame.steps_for([condition])
        stepping = frame.steps_for([*(tensor._node for tensor in again), *self.targets])
        for step in set(testing).intersection(stepping):
            # The condition and the body would each run it.
            is_stateful = isinstance(step, Node) and step.definition.stateful and not kind_of(step)
            if isinstance(step, Node) and is_stateful and step.type != "ReadVariableOp":
                raise unsupported(step, "A loop's condition and its body cannot share this node.")

        def turn(steps: list[Step], results: list[Tensor], values: list[Tensor]) -> list[Tensor]:
            inner = dict(outside)
            for merge, value in zip(frame.merges, values, strict=True):
                if id(merge.outputs[1]) in self.read:
                    raise unsupported(merge, "plait does not give the index of a loop's Merge.")
                self.record(merge, [value], inner)
            self.region(steps, results, inner)
            state.origin = condition
            return [inner[id(tensor)] for tensor in results]

        final = self.lowering.loop(
            [self.value(outside, merge.inputs[0]) for merge in frame.merges],
            lambda values: turn(testing, condition.outputs, values)[0],
            lambda values: turn(stepping, again, values),
        )
        for node in frame.exits:
            state.origin = node
            self.record(node, [final[frame.variable_of(node)]], environment)


def _filler(fact: Fact) -> Array:
    """A value that nothing reads, such as the other branch's for a tensor that escapes."""
    if fact.dtype is dtypes.variant and fact.content is not None:
        return TensorList(fact.content.dtype, ()).boxed()
    return zeros_of(fact.dtype, tuple(s if isinstance(s, int) else 0 for s in fact.shape or ()))

"""Lowering: a pruned copy of a graph, inferred afresh for one set of feeds.

Reference variables become handles with a read at each consumer, handles become constants, and
whatever `.shape` reported and the copy cannot prove becomes a check.
"""

from __future__ import annotations

import functools
from collections.abc import Sequence
from typing import Any, NamedTuple

from plait._src.control.bodies import keeps_effects
from plait._src.control.calls import is_call
from plait._src.control.conditionals import If
from plait._src.control.dataflow import kind_of
from plait._src.control.loom import Loom
from plait._src.control.loops import While
from plait._src.core import context, dtypes
from plait._src.core.context import state
from plait._src.core.facts import Array, Content, Fact, fact_of_array
from plait._src.core.graph import FunctionGraph, bodies_of, bodies_with_captures, is_reference
from plait._src.core.node import Node, map_arguments
from plait._src.core.tensor import Tensor, fact_of
from plait._src.core.traversal import needed_nodes
from plait._src.ops.cells import Cell
from plait._src.ops.plumbing import EnsureShape, SameSize
from plait._src.ops.variables import AssignVariableOp, ReadVariableOp
from plait._src.passes.algebra import Algebra
from plait._src.passes.loop_facts import without_value
from plait._src.passes.nesting import Nesting
from plait._src.passes.ordering import claims_first
from plait._src.passes.plan_graph import PlanGraph, cell_of
from plait._src.passes.simplify import record_plainly, simplify
from plait._src.passes.unfolding import lower_loom
from plait._src.shapes.requirements import SizeName, numbers_of, proves_numbers, without_names

Environment = dict[int, Tensor]
"""From the `id` of each original tensor to its copy."""

_DECLARATIONS = ("VariableV2", "Variable", "VarHandleOp")
_CLAIMS = ("Placeholder", "PlaceholderWithDefault", "EnsureShape")


class Request(NamedTuple):
    """What a plan is to compute."""

    inputs: Sequence[Tensor]
    outputs: Sequence[Tensor]
    targets: Sequence[Node]
    constants: Sequence[tuple[Tensor, Array]]
    resources: dict[Any, Any]
    """Where the variables that the graph declares live, and the state of its random ops."""
    finished: frozenset[Node] = frozenset()

    def nodes(self) -> list[Node]:
        given = [*self.inputs, *(tensor for tensor, _ in self.constants)]
        return needed_nodes(self.outputs, self.targets, given, self.finished)


class Lowered(NamedTuple):
    graph: PlanGraph
    ranks: dict[Cell, int]
    """The rank that each variable which may have any had when the graph was lowered."""


class _AssumptionBrokenError(Exception):
    """The graph changes a variable's shape in a way that earlier nodes did not allow for."""


def lower(request: Request, facts: Sequence[Fact], compiled: bool) -> Lowered:
    """Lower for inputs that fit `facts`. For a `compiled` plan, also simplify and expand."""
    changing_rank: set[Cell] = set()
    while True:
        try:
            return _Lowering(request, compiled, changing_rank).run(facts)
        except _AssumptionBrokenError:
            continue


class _Lowering(Nesting):
    def __init__(self, request: Request, compiled: bool, changing_rank: set[Cell]) -> None:
        self.request, self.compiled, self.changing_rank = request, compiled, changing_rank
        self.ranks: dict[Cell, int] = {}
        self.algebra = Algebra()

    def run(self, facts: Sequence[Fact]) -> Lowered:
        request = self.request
        with context.changed(tapes=(), origin=None), self.building(None) as graph:
            nodes = claims_first(request.nodes(), request.inputs)
            graph.runs_python = _runs_python(nodes)
            given: Environment = {}
            parameters = [graph.add_parameter(without_value(fact)) for fact in facts]
            for tensor, parameter, fact in zip(request.inputs, parameters, facts, strict=True):
                given[id(tensor)] = parameter if fact.value is None else self.constant(fact.value)
            for tensor in request.inputs:
                given[id(tensor)] = self.named(tensor._node, given[id(tensor)])
            for tensor, value in request.constants:
                given[id(tensor)] = self.constant(value)
            self.copy(nodes, given, request.targets, request.outputs)
            self.finish(graph, [self.value(given, output) for output in request.outputs])
        return Lowered(graph, self.ranks)

    def rewrite(self, graph: PlanGraph, op: Any, arguments: Any, attributes: Any) -> list[Tensor]:
        if op is AssignVariableOp:
            cell = cell_of(arguments[0])
            is_assumed = cell in self.ranks and cell not in self.changing_rank
            if cell and is_assumed and self.ranks[cell] != arguments[1].ndim:
                self.changing_rank.add(cell)
                raise _AssumptionBrokenError
        return (simplify if self.compiled else record_plainly)(graph, op, arguments, attributes)

    def constant(self, value: Array) -> Tensor:
        fact = fact_of_array(value)
        cell = value.item() if fact.dtype is dtypes.resource else None
        if isinstance(cell, Cell) and cell.declared is None and self.compiled:
            current = cell.peek()
            if current is not None and not self.graph.runs_python:
                rank = self.ranks.setdefault(cell, current.ndim)
                if cell not in self.changing_rank:
                    fact = Fact(fact.dtype, (), value, Content(cell.dtype, (None,) * rank))
        return self.graph.add_constant(fact)

    def value(self, environment: Environment, tensor: Tensor) -> Tensor:
        copy = environment[id(tensor)]
        if is_reference(tensor) and copy.dtype is dtypes.resource:
            with context.changed(origin=state.origin or tensor._node):
                return ReadVariableOp(copy, dtype=tensor.dtype)
        return copy

    def copy(
        self,
        nodes: list[Node],
        environment: Environment,
        targets: Sequence[Node],
        results: Sequence[Tensor],
    ) -> None:
        shared = Algebra.used_twice(nodes, results)
        awaited = {*targets, *(control for node in nodes for control in node.control_inputs)}

        def record(node: Node, outputs: Sequence[Tensor], environment: Environment) -> None:
            # Version 1's control flow leaves out a last output that nothing reads.
            for original, output in zip(node.outputs, outputs, strict=not kind_of(node)):
                if id(original) not in environment:
                    environment[id(original)] = self.named(node, self.claimed(original, output))
                if id(original) in shared:
                    self.algebra.share(environment[id(original)])

        def copy_one(node: Node, environment: Environment) -> None:
            state.origin = node
            outputs = self.copy_node(node, environment)
            if node in awaited:
                self.graph.kept += outputs
            record(node, outputs, environment)

        with context.changed(origin=None):
            if any(map(kind_of, nodes)):
                # Few graphs have such nodes, and this brings in the ops of lists.
                from plait._src.passes.dataflow import Dataflow

                Dataflow(self, nodes, copy_one, record).run(environment, targets, results)
            else:
                for node in nodes:
                    copy_one(node, environment)

    def claimed(self, original: Tensor, copy: Tensor) -> Tensor:
        """`copy`, checked against the numbers that the program saw in `original.shape`."""
        reported, inferred = original._fact.shape, fact_of(copy).shape
        if reported is None or reported == inferred or is_reference(original):
            return copy
        claim = numbers_of(reported) or ()
        if proves_numbers(inferred, claim):
            return copy
        node = original._node
        location = node.claimed_at or node.location
        origin = Node(node.graph, EnsureShape, (original,), {"shape": claim}, node.name, location)
        with context.changed(origin=origin):
            checked = EnsureShape(copy, shape=claim)
        self.graph.kept.append(checked)
        return checked

    def named(self, node: Node, copy: Tensor) -> Tensor:
        """`copy`, checked against the other tensors that bear a name which `node` gives it."""
        pattern = node.attributes.get("shape") if node.type in _CLAIMS else None
        for axis, name in enumerate(pattern or ()):
            if not isinstance(name, SizeName):
                continue
            first, first_axis, claimant = self.graph.named.setdefault(id(name), (copy, axis, node))
            if (first is not copy or first_axis != axis) and copy.ndim == len(pattern or ()):
                sides = name, _describe_claim(node), _describe_claim(claimant)
                with context.changed(origin=node):
                    copy = SameSize(
                        copy, first, axis=axis, other_axis=first_axis, name_and_sides=sides
                    )
                self.graph.kept.append(copy)
        return copy

    def copy_node(self, node: Node, environment: Environment) -> list[Tensor]:
        op, attributes = node.definition, node.attributes
        if op.name == "Const":
            return [
                self.graph.add_constant(fact_of_array(attributes["value"], attributes["dtype"]))
            ]
        if op.name == "NoOp":
            return []
        if op.name == "PlaceholderWithDefault":
            # It is not fed, so it is as well known as its default. Its own shape is a claim.
            return [self.value(environment, node.arguments[0])]
        if op is If:
            return self.copy_conditional(node, environment)
        if op is While:
            return self.copy_loop(node, environment)
        if is_call(node):
            return self.copy_body(attributes["f"], (), [environment[id(x)] for x in node.inputs])
        if op is Loom:
            return self.copy_loom(node, environment)
        if op.name in _DECLARATIONS and (op.reference or not keeps_effects(node.graph)):
            return [self.constant(self.declare(node).boxed())]
        if op.reference:
            return [self.copy_reference_op(node, environment)]
        if op.name in _CLAIMS:
            attributes = {**attributes, "shape": without_names(attributes["shape"])}
        if "state" in attributes and attributes["state"] is None:
            name = attributes.get("shared_name")
            owner = (op.name, attributes.get("container"), name) if name else node
            attributes = {**attributes, "state": self.request.resources.setdefault(owner, {})}
        graph = self.graph
        arguments = map_arguments(
            lambda x: graph.capture(self.value(environment, x)), node.arguments
        )
        outputs = self.rewrite(graph, op, arguments, attributes)
        return (
            self.algebra.improved(op, arguments, attributes, outputs) if self.compiled else outputs
        )

    def declare(self, node: Node) -> Cell:
        attributes = node.attributes
        name = attributes["shared_name"] or node.name
        fresh = Cell(attributes["dtype"], numbers_of(attributes["shape"]), name)
        fresh.location = node.location
        cell = self.request.resources.setdefault((attributes["container"], name), fresh)
        if fresh.declared is None and cell.declared is not None:
            cell.reopen()
        return cell

    def copy_reference_op(self, node: Node, environment: Environment) -> Tensor:
        count = node.definition.reference
        handles = [self.graph.capture(environment[id(x)]) for x in node.inputs[:count]]
        cell = cell_of(handles[0])
        if cell is None or not all(map(cell_of, handles)):
            raise TypeError(node.describe(f"{node.type} needs variables that are not fed."))
        values = [self.value(environment, tensor) for tensor in node.inputs[count:]]
        if node.attributes.get("validate_shape") is False and cell.declared is not None:
            shape = values[0].shape
            if not shape.is_subtype_of(cell.declared):
                cell.reopen()
                raise _AssumptionBrokenError
        assert node.definition.expansion_rule is not None
        return node.definition.expansion_rule([*handles, *values], node.attributes)

    def copy_body(
        self, body: FunctionGraph, parameters: Sequence[Tensor], captured: Sequence[Tensor]
    ) -> list[Tensor]:
        inner: Environment = {}
        for original, copy in zip(body.inputs, [*parameters, *captured], strict=True):
            inner[id(original)] = self.claimed(original, copy)
        nodes = needed_nodes(body.results, body.effects, body.inputs)
        self.copy(nodes, inner, body.effects, body.results)
        return [self.value(inner, result) for result in body.results]

    def copy_conditional(self, node: Node, environment: Environment) -> list[Tensor]:
        sides = [
            functools.partial(self.copy_body, body, (), [environment[id(x)] for x in captures])
            for body, captures in bodies_with_captures(node)
        ]
        return self.branch(self.value(environment, node.arguments[0]), *sides)

    def copy_loop(self, node: Node, environment: Environment) -> list[Tensor]:
        initial = [self.value(environment, tensor) for tensor in node.arguments[0]]
        cond, body = node.attributes["cond"], node.attributes["body"]
        cond_captured, body_captured = map_arguments(
            lambda tensor: environment[id(tensor)], node.arguments[1:]
        )
        pairs = enumerate(zip(body.parameters, body.results, strict=True))
        moving = [index for index, (before, after) in pairs if before is not after]

        def with_moving(replacements: Sequence[Tensor]) -> list[Tensor]:
            replaced = dict(zip(moving, replacements, strict=True))
            return [replaced.get(index, tensor) for index, tensor in enumerate(initial)]

        def test(variables: list[Tensor]) -> Tensor:
            return self.copy_body(cond, with_moving(variables), cond_captured)[0]

        def step(variables: list[Tensor]) -> list[Tensor]:
            results = self.copy_body(body, with_moving(variables), body_captured)
            return [results[index] for index in moving]

        return with_moving(self.loop([initial[index] for index in moving], test, step))

    def copy_loom(self, node: Node, environment: Environment) -> list[Tensor]:
        *given, captures = node.arguments
        arguments = map_arguments(lambda tensor: self.value(environment, tensor), given)
        captured = [environment[id(tensor)] for tensor in captures]
        return lower_loom(self, [*arguments, captured], node.attributes)


def _describe_claim(node: Node) -> str:
    place = node.location
    return repr(node.name) if place is None else f"{node.name!r} ({place.file}:{place.line})"


def _runs_python(nodes: Sequence[Node]) -> bool:
    return any(
        any(_runs_python(body.nodes) for body in bodies_of(node)) if bodies_of(node) else True
        for node in nodes
        if node.definition.runs_python
    )

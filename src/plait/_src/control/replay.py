"""Applying the nodes of a body again, in whatever context is current."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any

from plait._src.autodiff.forms import with_shape_of
from plait._src.control.bodies import Body, after, inside, keeps_effects, pass_variables_up
from plait._src.control.calls import is_call, make_call
from plait._src.control.conditionals import If, make_if
from plait._src.control.dataflow import copy_dataflow_node, kind_of
from plait._src.control.effects import order_of_effects
from plait._src.control.loom import Loom, make_loom, per_cell
from plait._src.control.loops import While, loop_facts, make_while
from plait._src.core import context
from plait._src.core.application import apply
from plait._src.core.facts import Fact
from plait._src.core.graph import FunctionGraph, current_graph
from plait._src.core.node import Node, map_arguments
from plait._src.core.tensor import Tensor, fact_of, is_eager, shape_of
from plait._src.core.traversal import needed_nodes
from plait._src.ops.plumbing import EnsureShape, Identity
from plait._src.shapes.requirements import Pattern, SizeName


class Copier:
    """Copies nodes of one graph into the current context, and remembers what became of them."""

    def __init__(self, names: dict[int, SizeName] | None = None) -> None:
        self.tensors: dict[int, Tensor] = {}
        self.nodes: dict[Node, Node] = {}
        self.checks: list[Node] = []
        self.frames: dict[object, str] = {}
        self.names = {} if names is None else names
        """What each named size is called in the copy. Each call of a function has its own."""

    def __getitem__(self, tensor: Tensor) -> Tensor:
        return self.tensors[id(tensor)]

    def bind(self, inputs: Sequence[Tensor], values: Sequence[Tensor]) -> None:
        for tensor, value in zip(inputs, values, strict=True):
            copy, pattern = with_shape_of(value, tensor), tensor._node.attributes.get("shape")
            if pattern and any(isinstance(size, SizeName) for size in pattern):
                copy = EnsureShape(copy, shape=self.renamed(pattern, copy), name=tensor._node.name)
                self.checks += [] if is_eager(copy) else [copy._node]
            self.tensors[id(tensor)] = copy
            if not is_eager(value):
                self.nodes[tensor._node] = value._node

    def renamed(self, pattern: Pattern, tensor: Tensor) -> Pattern:
        """A name that is new here keeps the formula that the caller has for it."""
        if pattern is None:
            return None
        shape = shape_of(tensor)
        known = shape if shape is not None and len(shape) == len(pattern) else [None] * len(pattern)
        return tuple(
            self.names.setdefault(id(s), SizeName(s, size)) if isinstance(s, SizeName) else s
            for s, size in zip(pattern, known, strict=True)
        )

    def copy(self, nodes: Iterable[Node]) -> None:
        merges = []
        for node in nodes:
            merges += [node] if node.back_edges else []
            controls = [self.nodes[c] for c in node.control_inputs if c in self.nodes]
            with context.changed(origin=node):
                with after(controls):
                    outputs = self.apply_again(
                        node, map_arguments(self.__getitem__, node.arguments)
                    )
                # The new node is the latest, even if it has no outputs to find it by.
                if graph := current_graph():
                    self.nodes[node] = outputs[0]._node if outputs else graph.nodes[-1]
                for old, new in zip(node.outputs, outputs, strict=True):
                    self.tensors[id(old)] = with_shape_of(new, old) if node.claimed_at else new
        for node in merges:
            self.nodes[node].back_edges = {i: self[x] for i, x in node.back_edges.items()}

    def copy_body(self, body: FunctionGraph, inputs: Sequence[Tensor]) -> list[Tensor]:
        self.bind(body.inputs, inputs)
        self.copy(needed_nodes(body.results, body.effects, body.inputs))
        pass_variables_up(body)
        return [self[result] for result in body.results]

    def apply_again(self, node: Node, arguments: list[Any]) -> list[Tensor]:
        attributes = node.attributes
        if node.definition is If:
            predicate, then_captures, else_captures = arguments
            then_branch = self.copied(attributes["then_branch"], (), then_captures)
            else_branch = self.copied(attributes["else_branch"], (), else_captures)
            return make_if(predicate, then_branch, else_branch, node.name)
        if node.definition is While:
            initial, cond_captures, body_captures = arguments
            facts = loop_facts(*map_arguments(fact_of, arguments), body=attributes["body"])
            cond = self.copied(attributes["cond"], facts, cond_captures)
            body = self.copied(attributes["body"], facts, body_captures)
            return make_while(initial, cond, body, node.name)
        if is_call(node):
            body = Body(attributes["f"].name)
            inputs = [body.add_capture(tensor) for tensor in arguments[0]]
            with inside(body):
                copier = Copier(dict(self.names))
                body.finish(copier.copy_body(attributes["f"], inputs), keep_effects=False)
            body.effects = [copier.nodes[effect] for effect in attributes["f"].effects]
            return list(make_call(node.definition, body, attributes["callee"], node.name).outputs)
        if node.definition is Loom:
            *given, captures = arguments
            originals = attributes["cells"]
            cells = [
                self.copied(cell, list(map(fact_of, cell.parameters)), captured)
                for cell, captured in zip(originals, per_cell(originals, captures), strict=True)
            ]
            steps, indices, states = given
            wirings, backwards = attributes["wirings"], attributes["backwards"]
            return make_loom(steps, indices, states, cells, wirings, backwards, node.name)
        if kind_of(node) is not None:
            return copy_dataflow_node(node, arguments[0], self.frames)
        if node.definition is EnsureShape:
            attributes = {"shape": self.renamed(attributes["shape"], arguments[0])}
        result = apply(node.definition, arguments, attributes, node.name)
        return result if type(result) is list else [result] if node.outputs else []

    def copied(
        self, body: FunctionGraph, parameters: Sequence[Fact], captured: list[Tensor]
    ) -> Body:
        copy = Body(body.name)
        with inside(copy):
            inputs = [copy.add_parameter(fact) for fact in parameters] + captured
            results = Copier(dict(self.names)).copy_body(body, inputs)
            copy.finish(results, keep_effects=bool(body.effects))
        return copy


def replay_with_effects(
    body: FunctionGraph, inputs: Sequence[Tensor]
) -> tuple[list[Tensor], list[Node]]:
    """`replay`, which also gives the nodes of the effects, for a body that has no results."""
    copier = Copier()
    with after(body.outer_controls):
        results = copier.copy_body(body, inputs)
    effects = [copier.nodes[node] for node in body.effects if node in copier.nodes]
    effects += copier.checks
    if effects and not keeps_effects(current_graph()):
        # Once the graph is written out, only edges keep the function's reads and writes in order.
        arguments = {tensor._node for tensor in body.inputs}
        copies = [copy for node, copy in copier.nodes.items() if node not in arguments]
        for node, earlier in order_of_effects(copies).items():
            node.control_inputs = list(dict.fromkeys(node.control_inputs + earlier))
        # A session runs only what its fetches need, and that in the order it was made.
        with after(effects):
            results = [Identity(result) for result in results]
    return results, effects


def replay(body: FunctionGraph, inputs: Sequence[Tensor]) -> list[Tensor]:
    """Apply what a body's results and effects need to its parameters and then its captures.

    Tapes see every op. Nested bodies are copied, since gradients extend the ones they are given.
    """
    return replay_with_effects(body, inputs)[0]

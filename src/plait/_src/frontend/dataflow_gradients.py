"""Gradients through version 1's control flow in an imported graph.

A conditional's gradient is more `Switch` and `Merge` nodes, so it uses the branch's own values. A
loop is built again as a `While`, with its tensor arrays as lists, and that copy is differentiated.
"""

from __future__ import annotations

import contextlib
import copy
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from plait._src.autodiff.forms import dense, zero_gradient
from plait._src.autodiff.sweep import Step, steps_of
from plait._src.control.bodies import Body, inside
from plait._src.control.conditionals import If, make_if
from plait._src.control.dataflow import dataflow_op, kind_of, unsupported
from plait._src.control.loops import make_while
from plait._src.control.replay import Copier
from plait._src.core import context, dtypes, errors, seams
from plait._src.core.facts import Array, Fact, fact_of_array
from plait._src.core.graph import FunctionGraph, bodies_of, get_default_graph, has_effect
from plait._src.core.node import Node, map_arguments
from plait._src.core.tensor import Tensor
from plait._src.core.traversal import needed_nodes
from plait._src.formats.schema import message_class
from plait._src.frontend.dataflow_nodes import add_dataflow_node
from plait._src.ops.plumbing import Identity
from plait._src.passes import frames
from plait._src.passes.dataflow import Dataflow, Environment
from plait._src.passes.guards import Guarded
from plait._src.passes.nesting import Nesting


class _Rebuilding(Nesting):
    """Builds branches and loops in the user's graph, and not in a plan's."""

    @property
    def graph(self) -> Any:
        return get_default_graph()

    def symbol_sources(self) -> dict[Any, Any]:
        return {}

    @contextlib.contextmanager
    def building(self, outer: Any) -> Iterator[Any]:
        body = Body("imported", outer)
        with inside(body):
            yield body

    def finish(self, graph: Any, results: Sequence[Tensor]) -> None:
        graph.finish(results, keep_effects=False)

    def add_owner(
        self, op: Any, arguments: list[Any], attributes: Any, facts: list[Fact]
    ) -> list[Tensor]:
        make = make_if if op is If else make_while
        return make(arguments[0], **attributes)

    def constant(self, value: Array) -> Tensor:
        return get_default_graph().add_constant(fact_of_array(value))

    def value(self, environment: Environment, tensor: Tensor) -> Tensor:
        return environment[id(tensor)]


def _record(node: Node, outputs: Sequence[Tensor], environment: Environment) -> None:
    environment.update(zip(map(id, node.outputs), outputs, strict=False))


def _copy(node: Node, environment: Environment) -> None:
    if node.type in ("Assert", "NoOp", "PrintV2"):
        return
    if not _is_repeatable(node):
        raise unsupported(
            node, f"plait cannot differentiate imported control flow that has a {node.type} node."
        )
    arguments = map_arguments(lambda tensor: environment[id(tensor)], node.arguments)
    _record(node, Copier().apply_again(node, arguments), environment)


def _is_repeatable(node: Node) -> bool:
    """Whether running the node a second time gives the same and changes nothing."""
    if bodies := bodies_of(node):
        return all(_is_repeatable(inner) for body in bodies for inner in body.nodes)
    reads = node.type in ("ReadVariableOp", "ResourceGather", "Placeholder", "EnsureShape")
    return reads or not (node.definition.stateful or has_effect(node))


def _add(op: str, inputs: list[Tensor]) -> list[Tensor]:
    graph = get_default_graph()
    inputs = [graph.capture(tensor) for tensor in inputs]
    name = graph.unique_name(op)
    node_def = message_class("NodeDef")(name=name, op=op, input=[x.name for x in inputs])
    node_def.attr["T"].type = inputs[0].dtype.base_dtype.as_datatype_enum
    if op == "Merge":
        node_def.attr["N"].i = len(inputs)
    return add_dataflow_node(node_def, inputs, name + "/").outputs


def _step(step: frames.Step, gradients: Callable[[list[Any]], list[Any]]) -> Step:
    op = copy.copy(dataflow_op("Merge"))
    op.gradient(lambda dy, inputs: (gradients(dy),))
    return Step(op, [step.inputs], {}, step.outputs)


def _switch_step(node: Node) -> Step:
    data, predicate = node.inputs

    def gradients(dy: list[Any]) -> list[Any]:
        parts = [dense(zero_gradient(data)) if part is None else part for part in dy]
        sides = [_add("Switch", [part, predicate])[side] for side, part in enumerate(parts)]
        return [_add("Merge", sides)[0], None]

    return _step(node, gradients)


def _merge_step(node: Node, guarded: Guarded) -> Step:
    def gradients(dy: list[Any]) -> list[Any]:
        found: list[Any] = [None] * len(node.inputs)
        sides = [dy[0]] * 2
        if node in guarded.deciders:
            sides = _add("Switch", [dy[0], guarded.predicates[guarded.deciders[node]]])
        for outcome, index in guarded.choices[node].items():
            found[index] = sides[outcome]
        return found

    return _step(node, gradients)


def _failing_step(step: frames.Step, error: errors.OpError) -> Step:
    """It is an error only if a gradient has to pass."""

    def gradients(dy: list[Any]) -> list[Any]:
        raise error

    return _step(step, gradients)


def _history_in(step: frames.Step) -> Node | None:
    if isinstance(step, frames.Frame):
        return next(filter(None, map(_history_in, step.steps)), None)
    kind = kind_of(step) or ""
    return step if kind.startswith(("Stack", "TensorArrayGrad", "ControlTrigger")) else None


def structured_copy(body: FunctionGraph, inputs: list[Tensor]) -> list[Tensor]:
    """Compute the results of `body` again, with `If` and `While` for its control flow."""
    nodes = needed_nodes(body.results, (), body.inputs)
    environment = dict(zip(map(id, body.inputs), inputs, strict=True))

    def copy_node(node: Node, environment: Environment) -> None:
        if node.type == "PlaceholderWithDefault":
            # Nothing can feed it here, and its value may settle a branch, such as a dropout's.
            _record(node, [environment[id(node.inputs[0])]], environment)
        else:
            _copy(node, environment)

    try:
        with context.changed(origin=None):
            Dataflow(_Rebuilding(), nodes, copy_node, _record).run(environment, (), body.results)
    except errors.UnimplementedError as error:
        # A tape holds back an error of this class until it is asked for the gradient.
        raise LookupError(error.message) from None
    return [environment[id(result)] for result in body.results]


def dataflow_steps(nodes: Sequence[Node]) -> list[Step]:
    """Steps to differentiate in place of those of `nodes`, which are in the default graph."""
    graph, outline = get_default_graph(), frames.with_frames(nodes, (), ())
    guarded, flow = Guarded(outline, ()), Dataflow(_Rebuilding(), nodes, _copy, _record)
    # Each tensor stands for itself, except that a tensor array's flow becomes a list.
    environment = {id(tensor): tensor for step in outline for tensor in step.outputs}

    def is_list(tensor: Tensor) -> bool:
        return environment[id(tensor)].dtype is dtypes.variant and tensor.dtype is dtypes.float32

    def rebuilt(step: frames.Step) -> list[Step]:
        known = len(graph.nodes)
        with context.changed(origin=None):
            flow.emit([step], guarded, environment)
        found = steps_of(graph.nodes[known:])
        for tensor in step.outputs:
            if not is_list(tensor) and environment[id(tensor)] is not tensor:
                found.append(Step(Identity, [environment[id(tensor)]], {}, [tensor]))
                environment[id(tensor)] = tensor
        return found

    steps: list[Step] = []
    for step in outline:
        if (history := _history_in(step)) is not None:
            message = "plait cannot differentiate the gradient that TensorFlow wrote for a loop."
            steps.append(_failing_step(step, unsupported(history, message)))
        elif isinstance(step, frames.Frame) or (kind_of(step) or "").startswith("TensorArray"):
            try:
                steps += rebuilt(step)
            except errors.UnimplementedError as error:
                steps.append(_failing_step(step, error))
        elif step.type == "Identity" and is_list(step.inputs[0]):
            environment[id(step.outputs[0])] = environment[id(step.inputs[0])]
        elif kind_of(step) is None:
            steps += steps_of([step])
        elif any(map(is_list, step.inputs)):
            message = "plait cannot differentiate an imported branch that a TensorArray crosses."
            lists = [environment[id(tensor)] for tensor in step.inputs]
            steps.append(
                _failing_step(step, unsupported(step, message))._replace(arguments=[lists])
            )
        else:
            is_switch = kind_of(step) == "Switch"
            steps.append(_switch_step(step) if is_switch else _merge_step(step, guarded))
    return steps


seams.structured_copy = structured_copy

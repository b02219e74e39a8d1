"""Nodes that name functions: calls, and TensorFlow's `If`, `Case` and `While`.

Each node gets bodies of its own, built for the facts of its inputs.
"""

from __future__ import annotations

import contextlib
import functools
import threading
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

from plait._src.control import call_gradients  # noqa: F401
from plait._src.control.bodies import Body, inside
from plait._src.control.calls import call_op, make_call
from plait._src.control.conditionals import make_if
from plait._src.control.loops import loop_facts, make_while
from plait._src.core import context, dtypes, errors
from plait._src.core.dtypes import DType
from plait._src.core.facts import Fact
from plait._src.core.graph import FunctionGraph, Graph, get_default_graph, has_effect
from plait._src.core.node import Node
from plait._src.core.registry import OPS
from plait._src.core.tensor import Tensor, fact_of
from plait._src.formats.schema import message_class
from plait._src.frontend.compositions import COMPOSITIONS, empty_list
from plait._src.frontend.fold_nodes import read_fold_node
from plait._src.frontend.former_ops import FORMER_OPS, REMOVED_OPS
from plait._src.frontend.function_edges import Template, template_of
from plait._src.frontend.libraries import (
    BATCH_OP,
    BRANCH_OPS,
    CALL_OPS,
    CASE_OPS,
    FOLD_OP,
    FUNCTIONAL_OPS,
    LOOP_OPS,
    Library,
    copy_of,
    library_of,
    use_library,
)
from plait._src.frontend.saved_gradients import attach_gradients, with_kept_inputs

MOST_NESTING = 32
MOST_NODES = 500_000
"""For one outermost node. Functions that each call the next twice would otherwise never end."""

ImportBody = Callable[[Graph, Any, dict[str, Tensor], list[str]], list[Any]]
"""Takes a graph, a GraphDef, tensors in place of some of its nodes, and the names to return."""


class _Progress(threading.local):
    open: tuple[str, ...] = ()
    nodes = 0
    refusal: errors.OpError | None = None
    """Past a limit the outermost node fails. An inner one would become a stand-in, and go on."""


_progress = _Progress()


class Source(NamedTuple):
    """How a node was spelled. That holds until a gradient gives it more outputs."""

    reader: FunctionReader
    library: Library
    node_def: Any
    outputs: int

    @property
    def function(self) -> str:
        op = self.node_def.op
        return self.node_def.attr["f"].func.name if op in CALL_OPS else op

    def declares_gradient(self) -> bool:
        return self.function in self.library.gradients

    def declared_gradient(self, args: list[Tensor], dy: list[Tensor]) -> list[Tensor]:
        name = self.library.gradients[self.function]
        node_def = message_class("NodeDef")(op=name)
        spelled = self.node_def
        for key, value in (
            spelled.attr["f"].func if spelled.op in CALL_OPS else spelled
        ).attr.items():
            node_def.attr[key].CopyFrom(value)
        graph = get_default_graph() if args[0]._value is not None else args[0].graph
        with context.changed(graph=context.state.graph or graph):
            node = self.reader.add_node(node_def, args + dy[: self.outputs], None, self.library)
        if _types(node.outputs) != _types(args):
            raise ValueError(f"{name!r} must give a gradient for each input of {self.function!r}.")
        return list(node.outputs)


def source_of(node: Node) -> Source | None:
    source = node.attributes.get("callee") or vars(node).get("_source")
    return source if source and source.outputs == len(node.outputs) else None


def former_node_def(node: Node) -> Any:
    """How an older op that is read as a call was spelled, if today's TensorFlow still runs it."""
    source = source_of(node)
    is_kept = source and source.node_def.op in FORMER_OPS and source.node_def.op not in REMOVED_OPS
    return source.node_def if source and is_kept else None


def is_loop_accumulator(node_def: Any, graph: Graph) -> bool:
    """Whether a function's node is a list in which TensorFlow saves each turn for a gradient.

    Its limit is the loop's own, so checking it on every turn would only cost time.
    """
    return (
        node_def.op == "EmptyTensorList"
        and isinstance(graph, FunctionGraph)
        and node_def.name.rpartition("/")[2].startswith("accumulator")
    )


class FunctionReader:
    def __init__(self, import_body: ImportBody) -> None:
        self._import_body = import_body

    def handles(self, graph: Graph, op: str) -> bool:
        return op in FUNCTIONAL_OPS or op in library_of(graph)

    def add_node(
        self,
        node_def: Any,
        inputs: Sequence[Tensor],
        name: str | None,
        library: Library | None = None,
    ) -> Node:
        """Add to the default graph a node with the op and the attributes of `node_def`."""
        graph = get_default_graph()
        library, node_def, inputs = library or library_of(graph), copy_of(node_def), list(inputs)
        del node_def.input[:]
        node_def.attr.pop("_output_shapes", None)
        with context.changed(graph=graph):
            if node_def.op == FOLD_OP:
                read_cell = functools.partial(self._cell, library)
                return _latest(read_fold_node(node_def, inputs, read_cell, name))
            if node_def.op in BRANCH_OPS:
                node = self._branch(library, node_def, inputs, name)
            elif node_def.op in LOOP_OPS:
                node = self._loop(library, node_def, inputs, name)
            elif node_def.op in CASE_OPS or node_def.op in COMPOSITIONS:
                return self._composed(library, node_def, inputs, name)
            else:
                return self._call(library, node_def, inputs, name)
        vars(node)["_source"] = Source(self, library, node_def, len(node.outputs))
        return node

    def as_graph(self, library: Library, node_def: Any, facts: Sequence[Fact]) -> FunctionGraph:
        """A function that applies `node_def` to its parameters."""
        graph = FunctionGraph(node_def.op, None)
        use_library(graph, library)
        with inside(graph):
            node = self.add_node(node_def, [graph.add_parameter(fact) for fact in facts], None)
            graph.finish(node.outputs)
        graph.effects = [node]
        return graph

    def _call(
        self, library: Library, node_def: Any, inputs: list[Tensor], name: str | None
    ) -> Node:
        if node_def.op in CALL_OPS:
            template = _named_by(library, node_def, "f", inputs)
            _agree(node_def, "Tin", _types(inputs))
            _agree(node_def, "Tout", _result_types(template))
        elif node_def.op == BATCH_OP:
            # It only joins calls that come at the same time, so each may as well run alone.
            template = _named_by(library, node_def, "f", inputs)
            _agree(node_def, "Tout", _result_types(template))
        else:
            template = template_of(library, node_def.op, node_def.attr, _types(inputs))
        body = self._capturing(library, template, inputs)
        source = Source(self, library, node_def, len(body.results))
        return make_call(call_op(node_def.op), body, source, name)

    def _branch(
        self, library: Library, node_def: Any, inputs: list[Tensor], name: str | None
    ) -> Node:
        if not inputs:
            raise ValueError(f"{node_def.op} needs a condition.")
        predicate, *rest = inputs
        sides = [_named_by(library, node_def, key, rest) for key in ("then_branch", "else_branch")]
        _agree(node_def, "Tin", _types(rest))
        for side in sides:
            _agree(node_def, "Tout", _result_types(side))
        node_def.attr["Tcond"].type = dtypes.bool.as_datatype_enum
        first, second = [self._capturing(library, side, rest) for side in sides]
        return _latest(_choose(_truth(predicate, name), first, second, name))

    def _composed(
        self, library: Library, node_def: Any, inputs: list[Tensor], name: str | None
    ) -> Node:
        """A call of other ops, so that the node is written back as it was read."""
        body = Body(node_def.op, get_default_graph())
        use_library(body, library)
        arguments = [body.add_capture(tensor) for tensor in inputs]
        with inside(body):
            if node_def.op in CASE_OPS:
                body.finish(self._case(library, node_def, arguments))
            else:
                body.finish(COMPOSITIONS[node_def.op](copy_of(node_def).attr, *arguments))
        source = Source(self, library, node_def, len(body.results))
        return make_call(call_op(node_def.op), body, source, name)

    def _case(self, library: Library, node_def: Any, inputs: list[Tensor]) -> list[Tensor]:
        if not inputs or "branches" not in node_def.attr or not node_def.attr["branches"].list.func:
            raise ValueError(f"{node_def.op} needs an index and some branches.")
        index, *rest = inputs
        named = node_def.attr["branches"].list.func
        branches = [template_of(library, f.name, f.attr, _types(rest)) for f in named]
        _agree(node_def, "Tin", _types(rest))
        for branch in branches:
            _agree(node_def, "Tout", _result_types(branch))
        # An index out of range means the last branch.
        index = OPS["SelectV2"](index < 0, len(branches), index)

        def side(start: int, stop: int) -> Body:
            if stop - start == 1:
                return self._capturing(library, branches[start], rest)
            body = _new_body(library, branches[start])
            with inside(body):
                body.finish(among(start, stop))
            return body

        def among(start: int, stop: int) -> list[Tensor]:
            middle = (start + stop) // 2
            first, second = side(start, max(middle, start + 1)), side(middle, stop)
            return _choose(index < middle, first, second, None)

        return among(0, len(branches))

    def _loop(
        self, library: Library, node_def: Any, inputs: list[Tensor], name: str | None
    ) -> Node:
        test, step = [_named_by(library, node_def, key, inputs) for key in ("cond", "body")]
        _agree(node_def, "T", _types(inputs))
        _agree(node_def, "T", _result_types(step))
        if len(test.results) != 1:
            raise ValueError(f"The condition {test.name!r} of a loop must have one result.")
        # What TensorFlow threads through unchanged is read as a capture, so all of it stays known.
        steady = [step.passes_on(index) for index in range(len(inputs))]

        def build(template: Template, facts: Sequence[Fact]) -> Body:
            body = _new_body(library, template)
            names = template.arguments
            variables = [
                body.add_parameter(f, _valid(n)) for f, n in zip(facts, names, strict=True)
            ]
            given = zip(inputs, variables, steady, strict=True)
            self._fill(body, template, [body.capture(x) if same else v for x, v, same in given])
            if template is step:
                pairs = zip(variables, body.results, steady, strict=True)
                body.results = [before if same else after for before, after, same in pairs]
            else:
                with inside(body):
                    body.results = [_truth(body.results[0])]
            return body

        cond, body = fitted_loop(inputs, lambda f: build(test, f), lambda f: build(step, f))
        return _latest(make_while(inputs, cond, body, name))

    def _capturing(self, library: Library, template: Template, inputs: list[Tensor]) -> Body:
        body = _new_body(library, template)
        pairs = zip(inputs, template.arguments, strict=True)
        self._fill(body, template, [body.add_capture(x, _valid(name)) for x, name in pairs])
        return body

    def _cell(
        self, library: Library, function: Any, facts: list[Fact], captured: list[Tensor]
    ) -> Body:
        types = [fact.dtype for fact in facts] + _types(captured)
        template = template_of(library, function.name, function.attr, types)
        body = _new_body(library, template)
        parameters = [body.add_parameter(fact) for fact in facts]
        self._fill(body, template, parameters + [body.add_capture(x) for x in captured])
        return body

    def _fill(self, body: Body, template: Template, arguments: list[Tensor]) -> None:
        given = dict(zip(template.arguments, arguments, strict=True))
        wanted = [edge for edge, _ in template.results] + template.controls
        graph_def, custom = with_kept_inputs(library_of(body), template)
        with _within_limits(template), inside(body):
            found = self._import_body(body, graph_def, given, wanted + list(custom))
        attach_gradients(found[len(wanted) :], custom.values())
        count = len(template.results)
        body.results, controls = found[:count], set(found[count : len(wanted)])
        if _types(body.results) != _result_types(template):
            raise TypeError(f"The function {template.name!r} does not give the types it declares.")
        body.effects = [node for node in body.nodes if node in controls or has_effect(node)]


def _choose(predicate: Tensor, first: Body, second: Body, name: str | None) -> list[Tensor]:
    """`If`, in which an optional without a value gets the dtype of the other branch's."""
    for body, other in ((first, second), (second, first)):
        for index, pair in enumerate(zip(body.results, other.results, strict=True)):
            ours, theirs = (fact_of(tensor).content for tensor in pair)
            is_empty = ours and ours.vacant and ours.length == 0
            if is_empty and ours and theirs and not theirs.vacant and ours.dtype != theirs.dtype:
                with inside(body):
                    body.results[index] = empty_list(theirs.dtype)
    return make_if(predicate, first, second, name)


def fitted_loop(
    initial: Sequence[Tensor],
    cond_for: Callable[[Sequence[Fact]], Body],
    body_for: Callable[[Sequence[Fact]], Body],
) -> tuple[Body, Body]:
    """A condition and a body, built for facts that hold in every iteration."""
    first = [Fact(f.dtype, f.shape, None, f.content) for f in map(fact_of, initial)]
    body = body_for(first)
    facts = loop_facts(first, [], list(map(fact_of, body.captured)), body=body)
    if any(a.shape != b.shape or a.content != b.content for a, b in zip(first, facts, strict=True)):
        body = body_for(facts)
    return cond_for(facts), body


@contextlib.contextmanager
def _within_limits(template: Template) -> Iterator[None]:
    progress, enclosing = _progress, _progress.open
    if not enclosing:
        progress.nodes, progress.refusal = 0, None
    progress.nodes += len(template.graph_def.node) + 1
    if template.name in enclosing:
        message = f"The function {template.name!r} calls itself, and plait has no recursion."
        progress.refusal = errors.unimplemented(message)
    elif len(enclosing) >= MOST_NESTING:
        message = f"Functions may nest {MOST_NESTING} deep, and {template.name!r} lies deeper."
        progress.refusal = errors.unimplemented(message)
    elif progress.nodes > MOST_NODES:
        message = f"With the functions that it calls, a function may have {MOST_NODES:,} nodes."
        progress.refusal = errors.ResourceExhaustedError(None, None, message)
    progress.open = (*enclosing, template.name)
    try:
        if progress.refusal is None:
            yield
        if progress.refusal is not None:
            raise progress.refusal
    finally:
        progress.open = enclosing


def _new_body(library: Library, template: Template) -> Body:
    body = Body(template.name, get_default_graph())
    use_library(body, library)
    return body


def _valid(name: str) -> str | None:
    return name if name.isidentifier() and name.isascii() and name[0] != "_" else None


def _named_by(library: Library, node_def: Any, key: str, inputs: Sequence[Tensor]) -> Template:
    if key not in node_def.attr or not node_def.attr[key].func.name:
        raise ValueError(f"{node_def.op} needs a function as its attribute {key!r}.")
    function = node_def.attr[key].func
    return template_of(library, function.name, function.attr, _types(inputs))


def _types(tensors: Sequence[Tensor]) -> list[DType]:
    return [tensor.dtype.base_dtype for tensor in tensors]


def _result_types(template: Template) -> list[DType]:
    return [dtype for _, dtype in template.results]


def _agree(node_def: Any, key: str, types: list[DType]) -> None:
    """Give the attribute these types, unless it has others."""
    numbers = [dtype.as_datatype_enum for dtype in types]
    if key in node_def.attr and list(node_def.attr[key].list.type) != numbers:
        shown = ", ".join(dtype.name for dtype in types)
        raise TypeError(f"The types [{shown}] do not fit the attribute {key!r} of {node_def.op}.")
    node_def.attr[key].list.SetInParent()
    node_def.attr[key].list.type[:] = numbers


def _truth(tensor: Tensor, scope: str | None = None) -> Tensor:
    """TensorFlow takes any tensor: a scalar is true unless zero, and the rest unless empty."""
    dtype = tensor.dtype.base_dtype
    with get_default_graph().name_scope(scope):
        if tensor.ndim:
            return OPS["Greater"](OPS["Size"](tensor), 0)
        if dtype is dtypes.bool:
            return tensor
        return OPS["NotEqual"](tensor, "" if dtype is dtypes.string else 0)


def _latest(outputs: list[Tensor]) -> Node:
    return outputs[0].op if outputs else get_default_graph().nodes[-1]

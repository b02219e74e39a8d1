"""Bodies as `FunctionDef`s, and their owners as TensorFlow's functional ops."""

from __future__ import annotations

import hashlib
import re
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

from plait._src.control.calls import is_call
from plait._src.control.conditionals import If
from plait._src.control.dataflow import kind_of
from plait._src.control.effects import changes_state, order_of_effects
from plait._src.control.loops import While
from plait._src.core import dtypes, errors
from plait._src.core.graph import FunctionGraph, bodies_of, bodies_with_captures, is_reference
from plait._src.core.node import Node
from plait._src.core.size_names import nodes_within, reads_variable
from plait._src.core.tensor import Tensor, fact_of, shape_of
from plait._src.core.traversal import needed_nodes
from plait._src.formats.attributes import write_attribute
from plait._src.formats.schema import message_class
from plait._src.formats.tensors import write_shape
from plait._src.frontend.fold_nodes import describe_fold_node, is_fold_node
from plait._src.frontend.function_edges import names_of_outputs, output_lengths
from plait._src.frontend.function_reading import source_of
from plait._src.frontend.libraries import FOLD_OP, Library, names_in
from plait._src.frontend.loop_counters import (
    COUNTERS,
    give_counters,
    has_counters,
    start_counters,
    take_counters,
)
from plait._src.frontend.own_ops import add_node
from plait._src.frontend.stand_ins import data_inputs
from plait._src.shapes.requirements import numbers_of


class Outline(NamedTuple):
    """A part of a graph that is to be a function."""

    arguments: list[list[Tensor]]
    """For each argument, the tensors that are it. The first gives its name, type and shape."""
    nodes: Sequence[Node]
    results: Sequence[Tensor]
    controls: Sequence[Node] = ()
    result_names: Sequence[str] | None = None
    control_names: Sequence[str] | None = None
    in_order: bool = False
    """Whether edges must be added to keep the effects in the order of `nodes`."""


def outline_of(
    body: FunctionGraph, arguments: list[list[Tensor]], results: list[Tensor]
) -> Outline:
    """What the body's results and effects need."""
    nodes = needed_nodes(body.results, body.effects, body.inputs)
    for node in filter(takes_outer_reference, nodes):
        message = "In a file, a function cannot assign a reference variable."
        raise errors.unimplemented(node.describe(f"{message} Use a resource variable."))
    effects = [node for node in nodes if changes_state(node)]
    controls = list(dict.fromkeys([*body.effects, *effects]))
    if any(map(kind_of, nodes)):
        # A new edge from a side that is not taken, or out of a frame, would stop the function.
        for node in effects:
            if any(x.definition.effectful and x.type != "Assert" for x in nodes_within([node])):
                message = "In a file, a function with version 1's control flow cannot change state."
                raise errors.unimplemented(node.describe(message))
        needed = set(needed_nodes(body.results, (), body.inputs))
        return Outline(arguments, nodes, results, [x for x in body.effects if x not in needed])
    return Outline(arguments, nodes, results, controls, in_order=True)


def takes_outer_reference(node: Node) -> bool:
    references = node.inputs[: node.definition.reference]
    return any(is_reference(x) and x.op.type == "Placeholder" for x in references)


def is_functional(node: Node) -> bool:
    return node.definition in (If, While) or is_call(node) or is_fold_node(node)


def written_inputs(node: Node, as_read: bool = True) -> list[Tensor]:
    """The inputs as TensorFlow has them. There, all the bodies of a node take the same ones."""
    if node.definition is If:
        predicate, first, second = node.arguments
        return [predicate, *(first if as_read and source_of(node) else _distinct(first + second))]
    if node.definition is While:
        variables, first, second = node.arguments
        if as_read and source_of(node):
            return list(variables)
        steady = _steady_slots(node)
        return variables + [x for x in _distinct(first + second) if id(x) not in steady]
    return data_inputs(node) if kind_of(node) else node.inputs


def _distinct(tensors: Iterable[Tensor]) -> list[Tensor]:
    return list({id(tensor): tensor for tensor in tensors}.values())


def _steady_slots(loop: Node) -> dict[int, int]:
    """By the id of its first value, the position of each loop variable that never changes."""
    body = loop.attributes["body"]
    rows = enumerate(zip(loop.arguments[0], body.parameters, body.results, strict=True))
    return {id(first): slot for slot, (first, before, after) in rows if before is after}


class FunctionWriter:
    """Adds to `library` every function that the nodes it writes need."""

    as_read = True
    """Whether an imported node is written as it was read, or from its bodies."""

    def __init__(
        self, library: Library, write_node: Callable[[Any, Node, FunctionWriter], None]
    ) -> None:
        self.library, self.write_node = library, write_node
        self._path: list[str] = []
        """The names of the nodes whose bodies are being written, outermost first."""

    def counters_for(self, node: Node) -> int:
        """How many counters go before the node's inputs and outputs. `spell` leaves them out."""
        if node.definition is not While or (self.as_read and source_of(node)):
            return 0
        return 0 if has_counters(node) else COUNTERS

    def spell(self, node_def: Any, node: Node) -> None:
        """Write the op and the attributes of a call, a branch, a loop or a part of a loom."""
        if is_fold_node(node):
            self._spell_fold_node(node_def, node)
            return
        if self.as_read and (source := source_of(node)):
            node_def.CopyFrom(source.node_def)
            self.library.include(source.library, names_in(node_def))
            return
        inputs, stateful = written_inputs(node, self.as_read), _is_stateful([node])
        if node.definition is While:
            node_def.op = "While" if stateful else "StatelessWhile"
            self._spell_loop(node_def, node, inputs)
            return
        if node.definition is If:
            node_def.op, keys = "If" if stateful else "StatelessIf", ["then_branch", "else_branch"]
            write_attribute(node_def.attr["Tcond"], "DType", dtypes.bool)
            write_shapes(node_def.attr["output_shapes"], node.outputs)
            inputs = inputs[1:]
        else:
            node_def.op, keys = "StatefulPartitionedCall" if stateful else "PartitionedCall", ["f"]
        write_types(node_def.attr["Tin"], inputs)
        write_types(node_def.attr["Tout"], node.outputs)
        slots = {id(tensor): slot for slot, tensor in enumerate(inputs)}
        parts = []
        for key, (body, captured) in zip(keys, bodies_with_captures(node), strict=True):
            arguments = _with_captures([[x] for x in inputs], body, captured, slots)
            parts.append((key, body, outline_of(body, arguments, body.results)))
        for key, name in zip(keys, self._add(node, parts), strict=True):
            node_def.attr[key].func.name = name

    def _spell_fold_node(self, node_def: Any, node: Node) -> None:
        node_def.op = FOLD_OP
        describe_fold_node(node_def, node)
        write_types(node_def.attr["Tout"], node.outputs)
        for cell in bodies_of(node):
            outline = outline_of(cell, [[x] for x in cell.inputs], cell.results)
            (name,) = self._add(node, [("cells", cell, outline)])
            node_def.attr["cells"].list.func.add(name=name)

    def _spell_loop(self, node_def: Any, node: Node, inputs: list[Tensor]) -> None:
        count, keys, parts = len(node.outputs), ("cond", "body"), []
        extra = inputs[count:]
        slots = _steady_slots(node) | {id(x): slot for slot, x in enumerate(extra, count)}
        write_types(node_def.attr["T"], inputs)
        write_shapes(node_def.attr["output_shapes"], node.attributes["body"].parameters + extra)
        for key, (body, captured) in zip(keys, bodies_with_captures(node), strict=True):
            arguments = _with_captures(
                [[x] for x in body.parameters + extra], body, captured, slots
            )
            results = body.results + extra if key == "body" else body.results
            parts.append((key, body, outline_of(body, arguments, results)))
        for key, name in zip(keys, self._add(node, parts), strict=True):
            node_def.attr[key].func.name = name

    def _add(self, owner: Node, parts: Sequence[tuple[str, FunctionGraph, Outline]]) -> list[str]:
        """Name and keep a function for each body. A part starts with its attribute in `owner`."""
        self._path.append(owner.name)
        definitions = [self._body_definition(outline, role) for role, _, outline in parts]
        for (role, *_), definition in zip(parts, definitions, strict=True):
            if self.counters_for(owner):
                names = names_of(definition)
                take_counters(definition, names.new)
                if role == "body":
                    give_counters(definition, names.new)
        # TensorFlow's gradient changes the functions of a loop or a branch, so none may be shared.
        place = " ".join(self._path) if owner.definition in (If, While) else ""
        self._path.pop()
        marks = [digest(*definitions, salt=f"{place} {role}") for role, *_ in parts]
        for (_, body, _), definition, mark in zip(parts, definitions, marks, strict=True):
            name = re.sub(r"[^A-Za-z0-9_]", "_", body.name).strip("_0123456789") or "function"
            definition.signature.name = f"{name}_{mark}"
            self.library.add(definition)
        return [definition.signature.name for definition in definitions]

    def _body_definition(self, outline: Outline, role: str) -> Any:
        """A function in the form that TensorFlow can differentiate."""
        definition = self.definition(outline)
        signature, names = definition.signature, names_of(definition)
        for port, (tensor, *_) in zip(signature.input_arg, outline.arguments, strict=True):
            _describe_handle(port, tensor)
        for port, result in zip(signature.output_arg, outline.results, strict=True):
            # TensorFlow tells results apart by their tensors, and takes their shapes from there.
            edge, dtype = definition.ret[port.name], result.dtype.base_dtype
            _describe_handle(port, result)
            if role == "cells" or (role == "body" and ":" not in edge and dtype is dtypes.resource):
                continue
            copy = add_node(definition.node_def, names.new("Identity"), "Identity", [edge], T=dtype)
            if role == "f":
                write_shapes(copy.attr["_output_shapes"], [result])
            definition.ret[port.name] = f"{copy.name}:output:0"
        return definition

    def definition(self, outline: Outline) -> Any:
        """A `FunctionDef` without a name. Raises `ValueError` if an edge enters the outline."""
        definition, names = message_class("FunctionDef")(), Names(outline.result_names or ())
        signature = definition.signature
        edges: dict[int, str] = {}
        node_names: dict[Node, str] = {}
        for index, tensors in enumerate(outline.arguments):
            first = tensors[0]
            name = names.new(_as_argument(first.op.name))
            signature.input_arg.add(name=name, type=first.dtype.base_dtype.as_datatype_enum)
            if first.ndim is not None and first.dtype is not dtypes.resource:
                write_shapes(definition.arg_attr[index].attr["_output_shapes"], [first])
            edges.update(dict.fromkeys(map(id, tensors), name))
            node_names.update({tensor.op: name for tensor in tensors})
        result_names = outline.result_names or [
            names.new(_as_argument(result.op.name)) for result in outline.results
        ]
        node_defs = {node: definition.node_def.add() for node in outline.nodes}
        for node, node_def in node_defs.items():
            self.write_node(node_def, node, self)
            node_def.name = node_names[node] = names.new(node.name)
            if kind_of(node):
                node_def.attr.pop("_class", None)

        def edge(tensor: Tensor, reader: str) -> str:
            if id(tensor) in edges:
                return edges[id(tensor)]
            if tensor.op not in node_defs:
                raise ValueError(
                    f"{reader} is {tensor.name!r}, which is neither an input of the function "
                    "nor made in its body."
                )
            return self._edge(node_defs[tensor.op], tensor)

        def control(node: Node, reader: str) -> str:
            if node not in node_names:
                raise ValueError(f"{reader} is {node.name!r}, which is not in the function's body.")
            return node_names[node]

        earlier = order_of_effects(outline.nodes) if outline.in_order else {}
        for node, node_def in node_defs.items():
            inputs = written_inputs(node, self.as_read)
            data = [edge(x, f"An input of {node.name!r}") for x in inputs]
            controls = dict.fromkeys([*node.control_inputs, *earlier.get(node, ())])
            reader = f"A control input of {node.name!r}"
            node_def.input[:] = data + [f"^{control(each, reader)}" for each in controls]
            if self.counters_for(node):
                start_counters(definition.node_def, node_def, names.new, ":output:0")
        for name, result in zip(result_names, outline.results, strict=True):
            signature.output_arg.add(name=name, type=result.dtype.base_dtype.as_datatype_enum)
            definition.ret[name] = edge(result, "An output")
        control_names = outline.control_names or [node.name for node in outline.controls]
        for name, node in zip(control_names, outline.controls, strict=True):
            if name in definition.control_ret:
                raise ValueError(f"Two control outputs have the name {name!r}.")
            definition.control_ret[name] = control(node, "A control output")
        signature.control_output.extend(sorted(control_names))
        signature.is_stateful = _is_stateful(outline.nodes)
        return definition

    def _edge(self, node_def: Any, tensor: Tensor) -> str:
        names = names_of_outputs(self.library, node_def.op)
        index = tensor.value_index + self.counters_for(tensor.op)
        if names is None:
            message = f"plait lacks the op {node_def.op}, so it cannot write one in a function."
            raise errors.unimplemented(tensor.op.describe(message))
        if len(names) == 1:
            return f"{node_def.name}:{names[0]}:{index}"
        for name, length in zip(names, output_lengths(node_def) or (), strict=False):
            if index < length:
                return f"{node_def.name}:{name}:{index}"
            index -= length
        return f"{node_def.name}:{names[index]}:0"


def digest(*definitions: Any, salt: str = "") -> str:
    data = b"".join(each.SerializeToString(deterministic=True) for each in definitions)
    return hashlib.sha256(data + salt.encode()).hexdigest()[:12]


class Names:
    """Arguments, results and nodes share one space of names."""

    def __init__(self, reserved: Sequence[str]) -> None:
        self._next = dict.fromkeys(reserved, 0)
        if len(self._next) < len(reserved):
            raise ValueError(f"The names of a function's outputs must differ: {list(reserved)}.")

    def new(self, wish: str) -> str:
        name = wish
        while name in self._next:
            name = f"{wish}_{self._next[wish]}"
            self._next[wish] += 1
        self._next[name] = 0
        return name


def names_of(definition: Any) -> Names:
    signature = definition.signature
    taken = (*signature.input_arg, *signature.output_arg, *definition.node_def)
    return Names([each.name for each in taken])


def _describe_handle(port: Any, tensor: Tensor) -> None:
    content = fact_of(tensor).content
    if tensor.dtype is dtypes.resource and content is not None:
        data = port.handle_data.add(dtype=content.dtype.as_datatype_enum)
        write_shape(data.shape, numbers_of(content.shape))


def _as_argument(name: str) -> str:
    return re.sub(r"[^a-z0-9]", "_", name.lower()).lstrip("_0123456789") or "unknown"


def _with_captures(
    arguments: list[list[Tensor]],
    body: FunctionGraph,
    captured: Sequence[Tensor],
    slots: dict[int, int],
) -> list[list[Tensor]]:
    for (_, stand_in), tensor in zip(body.captures, captured, strict=True):
        arguments[slots[id(tensor)]].append(stand_in)
    return arguments


def _is_stateful(nodes: Iterable[Node]) -> bool:
    return any(
        (node.definition.stateful or reads_variable(node)) and node.type != "Placeholder"
        for node in nodes_within(nodes)
        if not bodies_of(node)
    )


def write_types(proto: Any, tensors: Sequence[Tensor]) -> None:
    write_attribute(proto, "Sequence[DType]", [tensor.dtype.base_dtype for tensor in tensors])


def write_shapes(proto: Any, tensors: Sequence[Tensor]) -> None:
    write_attribute(proto, "Sequence[DeclaredShape]", [numbers_of(shape_of(x)) for x in tensors])

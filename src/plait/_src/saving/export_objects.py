"""A model's objects, functions and captured values, as a `SavedObjectGraph`."""

from __future__ import annotations

import inspect
import os
import warnings
from collections.abc import Mapping
from typing import Any, NamedTuple

from plait._src.core import dtypes, errors
from plait._src.core.graph import FunctionGraph
from plait._src.core.node import Node
from plait._src.core.size_names import nodes_within
from plait._src.core.tensor import Tensor, is_eager
from plait._src.core.traversal import needed_nodes
from plait._src.formats.schema import message_class
from plait._src.formats.tensors import write_shape
from plait._src.frontend import nest
from plait._src.frontend.composite_specs import type_spec_from_value
from plait._src.frontend.concrete_function import ConcreteFunction
from plait._src.frontend.function import Function
from plait._src.frontend.function_reading import former_node_def
from plait._src.frontend.specs import TensorSpec
from plait._src.frontend.tracking import Trackable
from plait._src.frontend.variables import Variable
from plait._src.saving.assets import Asset
from plait._src.saving.export_gradients import (
    Gradient,
    gradient_function,
    has_custom_gradient,
)
from plait._src.saving.export_rewrites import differentiable_form
from plait._src.saving.export_signatures import (
    default_signatures,
    preferred_signature,
    signature_functions,
)
from plait._src.saving.export_tables import TableFunctions, held_by, table_of
from plait._src.saving.model_functions import ModelWriter, is_writable
from plait._src.saving.object_graphs import ObjectGraph, slots_of
from plait._src.saving.object_states import serializes_itself
from plait._src.saving.structures import structure_to_proto
from plait._src.saving.trackable_views import model_children
from plait._src.saving.wrapped_variables import variable_of

_LARGEST_INLINED = 128
"""TensorFlow knows the value of a constant only inside its function, and sizes and axes need it."""

_WRAPPERS = {
    dict: "trackable_dict_wrapper",
    list: "trackable_list_wrapper",
    tuple: "trackable_tuple_wrapper",
}


class FullArgSpec(NamedTuple):
    args: list[str]
    varargs: str | None
    varkw: str | None
    defaults: tuple[Any, ...] | None
    kwonlyargs: list[str]
    kwonlydefaults: dict[str, Any] | None
    annotations: dict[str, Any]


class Written(NamedTuple):
    """A trace in the file."""

    definition: Any
    bound: list[int]
    """The numbers of the nodes that it takes after its own arguments."""


class _Signatures(dict[str, ConcreteFunction]):
    pass


class ModelObjects:
    """All that a model holds. Nodes have the numbers of `graph`, and constants come after those."""

    def __init__(self, root: Any, signatures: Any, keeps_gradients: bool) -> None:
        self.writer, self.message = ModelWriter(), message_class("SavedObjectGraph")()
        self.tables: dict[int, TableFunctions] = {}
        """By the id of the object."""
        self.constants: dict[int, Tensor] = {}
        self.assets: dict[str, list[int]] = {}
        """The nodes for each file, by its present path."""
        self.registered_gradients: dict[str, str] = {}
        """The function for each name of a custom gradient."""
        self._root, self._keeps_gradients = root, keeps_gradients
        self._numbers: dict[int, int] = {}
        """Of the nodes for what functions capture, by the id of a tensor or of its storage."""
        self._written: dict[int, Written] = {}
        self._claimed: set[int] = set()
        self._preferred = preferred_signature(root) if signatures is None else {}
        chosen = _chosen(root, self._preferred, signatures)
        self.signatures = _Signatures(signature_functions(chosen))
        self.graph = ObjectGraph(root, self._children)
        for number, node in enumerate(self.graph.nodes):
            self._note(number, node)
        for node, entry in zip(self.graph.nodes, list(self.message.nodes), strict=True):
            self._describe(node, entry)

    def _children(self, obj: Any) -> dict[str, Any]:
        children = model_children(obj)
        for name, child in children.items():
            if (variable := variable_of(child)) is not None:
                children[name] = variable
        table = table_of(obj) if isinstance(obj, Trackable) else None
        if table is not None and id(table) not in self._claimed:
            self._claimed.add(id(table))
            self.tables[id(obj)] = TableFunctions(obj, table, f"table_{len(self.tables)}")
            children |= self.tables[id(obj)].children
        # TensorFlow fails to load slots unless it knows the optimizer's class.
        for index, (name, _, slot) in enumerate(slots_of(obj)):
            children[f"_slot_{index}_{name}"] = slot
        if obj is self._root:
            children |= self._preferred | {"signatures": self.signatures}
        return children

    def _note(self, number: int, node: Any) -> None:
        entry = self.message.nodes.add()
        for name, child in self.graph.edges[number].items():
            entry.children.add(node_id=child, local_name=name)
        if isinstance(node, Variable):
            if node._cell is None:
                raise ValueError(
                    f"The variable {node.name!r} belongs to a session's graph. "
                    "Save such a model with tf.compat.v1.saved_model.Builder."
                )
            self._numbers[id(held_by(node.handle))] = number
        elif isinstance(node, Asset):
            self._numbers.setdefault(id(node.asset_path), number)
            path = os.path.abspath(os.fsdecode(node.asset_path.numpy()))
            self.assets.setdefault(path, []).append(number)
            entry.asset.asset_file_def_index = list(self.assets).index(path)
        elif id(node) in self.tables:
            self._numbers[id(table_of(node))] = number

    def _describe(self, node: Any, entry: Any) -> None:
        if isinstance(node, Variable):
            _describe_variable(node, entry.variable)
        elif isinstance(node, Function):
            self._describe_function(node, entry.function)
        elif isinstance(node, ConcreteFunction):
            self._describe_trace(node, entry.bare_concrete_function)
        elif id(node) in self.tables:
            entry.resource.SetInParent()
            if savers := self.tables[id(node)].savers:
                saveable, first = entry.saveable_objects["table"], len(self.message.nodes)
                saveable.save_function, saveable.restore_function = first, first + 1
                for concrete, each in [(saver, self.message.nodes.add()) for saver in savers]:
                    self._describe_trace(concrete, each.bare_concrete_function)
        elif serializes_itself(node):
            raise NotImplementedError(
                f"The {type(node).__name__} at {self.graph.paths[self.graph.id_of(node)]!r} has "
                "state that a SavedModel cannot hold. Keep it in a `tf.train.Checkpoint`."
            )
        elif not isinstance(node, Asset):
            entry.user_object.identifier = _identifier(node)
            entry.user_object.version.producer = entry.user_object.version.min_consumer = 1

    def _describe_function(self, function: Function, entry: Any) -> None:
        for concrete in function._list_all_concrete_functions():
            if problem := _unsavable_argument(concrete):
                message = f"A trace of {function.name} is left out of the model: {problem}"
                warnings.warn(message, stacklevel=2)
            else:
                entry.concrete_functions.append(self.written(concrete).definition.signature.name)
        _describe_arguments(entry.function_spec, function.__signature__, function.input_signature)

    def _describe_trace(self, concrete: ConcreteFunction, entry: Any) -> None:
        if problem := _unsavable_argument(concrete):
            raise ValueError(f"The concrete function {concrete.name} cannot be saved: {problem}")
        entry.concrete_function_name = self.written(concrete).definition.signature.name
        names = [parameter.op.name for parameter in concrete.graph.parameters]
        entry.allowed_positional_arguments = len(names)
        if self._is_signature(concrete):
            names = sorted(concrete.structured_input_signature[1])
            entry.allowed_positional_arguments = int(len(names) == 1)
        entry.argument_keywords.extend(names)
        _describe_arguments(entry.function_spec, concrete._signature.python, None)

    def _is_signature(self, concrete: ConcreteFunction) -> bool:
        return any(concrete is signature for signature in self.signatures.values())

    def names_of(self, function: Any) -> list[str]:
        """The names in the file of the traces of a function, or of a list of functions."""
        if isinstance(function, (list, tuple)):
            return [name for each in function for name in self.names_of(each)]
        is_traced = not isinstance(function, Function)
        traces = [function] if is_traced else function._list_all_concrete_functions()
        found = [self._written.get(id(concrete)) for concrete in traces]
        return [written.definition.signature.name for written in found if written]

    def written(self, concrete: ConcreteFunction) -> Written:
        if id(concrete) not in self._written:
            written = self.write_graph(concrete)
            entry = self.message.concrete_functions[written.definition.signature.name]
            inputs = structure_to_proto(concrete.structured_input_signature)
            entry.canonicalized_input_signature.CopyFrom(inputs)
            outputs = nest.map_structure(_spec_of, concrete.trace.outputs)
            if self._is_signature(concrete):
                outputs = {name: _named(spec, name) for name, spec in outputs.items()}
            entry.output_signature.CopyFrom(structure_to_proto(outputs))
            self._written[id(concrete)] = written
        return self._written[id(concrete)]

    def write_graph(self, concrete: ConcreteFunction) -> Written:
        """All of a trace but the structures of its arguments and results."""
        graph = differentiable_form(concrete.graph)
        _require_writable(graph)
        gradients = self._gradients_in(graph)
        numbers = [self._number_of(tensor, concrete) for tensor in graph.captured]
        inlined = {id(x) for x, n in zip(graph.captured, numbers, strict=True) if n is None}
        definition = self.writer.trace(graph, inlined)
        for node, gradient in gradients.items():
            self._write_gradient(node, gradient, definition.signature.name)
        entry = self.message.concrete_functions[definition.signature.name]
        entry.bound_inputs.extend(number for number in numbers if number is not None)
        return Written(definition, list(entry.bound_inputs))

    def _number_of(self, tensor: Tensor, concrete: ConcreteFunction) -> int | None:
        """The node for a captured tensor, or `None` if the function is to hold it itself."""
        if not is_eager(tensor):
            raise ValueError(
                f"{concrete.name} cannot be saved: it uses {tensor!r}, which is of another graph."
            )
        if tensor.dtype is dtypes.resource:
            if id(held := held_by(tensor)) not in self._numbers:
                raise AssertionError(_untracked(held, concrete))
            return self._numbers[id(held)]
        if tensor.dtype is dtypes.variant:
            raise errors.unimplemented(
                f"{concrete.name} cannot be saved: it uses a dataset or a TensorArray that was "
                "made outside it."
            )
        if id(tensor) not in self._numbers:
            if tensor._concrete("saved").size <= _LARGEST_INLINED:
                return None
            number = self._numbers[id(tensor)] = len(self.message.nodes)
            self.constants[number] = tensor
            self.message.nodes.add().constant.operation = f"Const_{number}"
        return self._numbers[id(tensor)]

    def _gradients_in(self, graph: FunctionGraph) -> dict[Node, Gradient]:
        """The custom gradients that can be saved. TensorFlow finds none inside a nested body."""
        found: dict[Node, Gradient] = {}
        nodes = filter(has_custom_gradient, _all_nodes(graph)) if self._keeps_gradients else ()
        for node in nodes:
            gradient = gradient_function(node) if node.graph is graph else None
            if gradient and all(map(is_writable, _all_nodes(gradient[0]))):
                found[node], number = gradient, len(self.writer.gradients)
                self.writer.gradients[node] = f"CustomGradient-{number}", len(gradient[1])
            else:
                message = (
                    f"The custom gradient of {node.name!r} in {graph.name} is not saved: the "
                    "loaded function runs, but differentiating through it is an error."
                )
                warnings.warn(message, stacklevel=2)
        return found

    def _write_gradient(self, node: Node, gradient: Gradient, owner: str) -> None:
        body, results = gradient
        name = self.writer.trace(body, ()).signature.name
        self.registered_gradients[self.writer.gradients[node][0]] = name
        entry = self.message.concrete_functions[name]
        edges = dict(zip(map(id, node.inputs), self.writer.names_of_inputs[node], strict=True))
        for tensor in body.captured:
            entry.bound_inputs.append(len(self.message.nodes))
            captured = self.message.nodes.add().captured_tensor
            captured.name, captured.concrete_function = edges[id(tensor)], owner
        inputs = tuple(
            TensorSpec(x.shape, x.dtype, f"result_grads_{index}")
            for index, x in enumerate(body.parameters)
        )
        entry.canonicalized_input_signature.CopyFrom(structure_to_proto((inputs, {})))
        entry.output_signature.CopyFrom(structure_to_proto(list(map(_spec_of, results))))


def _all_nodes(graph: FunctionGraph) -> list[Node]:
    """Those that a file holds. An older op is written without the body that plait gave it."""
    nodes = list(nodes_within(needed_nodes(graph.results, graph.effects, graph.inputs)))
    bodies = [node.attributes["f"] for node in nodes if former_node_def(node) is not None]
    unwritten = set(nodes_within(inner for body in bodies for inner in body.nodes))
    return [node for node in nodes if node not in unwritten]


def _require_writable(graph: FunctionGraph) -> None:
    nodes = _all_nodes(graph)
    if refused := sorted({node.type for node in nodes if not is_writable(node)}):
        raise errors.unimplemented(
            f"The function {graph.name} cannot be saved, because a model's file has no place "
            f"for these ops: {', '.join(refused)}."
        )


def _chosen(root: Any, preferred: dict[str, Function], signatures: Any) -> Any:
    present = getattr(root, "signatures", None)
    is_loaded = isinstance(present, Mapping) and not isinstance(present, dict)
    children = model_children(root) | preferred
    if "signatures" in children and not is_loaded:
        raise ValueError(
            "The object has an attribute `signatures`, but that name is kept for those of the "
            "loaded model. Rename it, and pass signatures to tf.saved_model.save."
        )
    if signatures is not None:
        return signatures
    return present if is_loaded and present else default_signatures(children)


def _identifier(node: Any) -> str:
    if isinstance(node, _Signatures):
        return "signature_map"
    if not hasattr(node, "_fields"):
        for kind, identifier in _WRAPPERS.items():
            if isinstance(node, kind):
                return identifier
    return "_generic_user_object"


def _untracked(held: Any, concrete: ConcreteFunction) -> str:
    names = [variable.name for variable in concrete.variables if variable._cell is held]
    what = f"the variable {names[0]!r}" if names else f"a resource ({type(held).__name__})"
    return (
        f"The function {concrete.name} uses {what}, which is untracked: the saved object does not "
        "hold it. Assign it to an attribute of that object, or of one that it holds."
    )


def _describe_variable(variable: Variable, entry: Any) -> None:
    entry.dtype, entry.trainable = variable.dtype.as_datatype_enum, variable.trainable
    entry.name = variable.name.removesuffix(":0")
    entry.synchronization = variable.synchronization.value
    entry.aggregation = variable.aggregation.value
    write_shape(entry.shape, variable._storage.shape._sizes)


def _spec_of(value: Any) -> Any:
    if isinstance(value, Tensor):
        return TensorSpec(value.shape, value.dtype)
    return None if value is None else type_spec_from_value(value)


def _named(spec: Any, name: str) -> Any:
    return TensorSpec(spec.shape, spec.dtype, name) if isinstance(spec, TensorSpec) else spec


def _problem_with(structure: Any) -> str | None:
    try:
        structure_to_proto(structure)
    except (TypeError, ReferenceError) as error:
        return str(error)
    return None


def _unsavable_argument(concrete: ConcreteFunction) -> str | None:
    if problem := _problem_with(concrete.structured_input_signature):
        return problem
    leaves = nest.flatten(concrete.structured_input_signature)
    if any(getattr(leaf, "value_type", None) is Variable for leaf in leaves):
        return "It takes a variable as an argument."
    return None


def _describe_arguments(entry: Any, signature: inspect.Signature, input_signature: Any) -> None:
    parameters = signature.parameters.values()
    names = {kind: [p.name for p in parameters if p.kind == kind] for kind in range(5)}
    only, plain, rest, keywords, more = names.values()
    # A trace for a default that a file cannot hold is left out, so no call can need the default.
    defaults = {
        p.name: None if _problem_with(p.default) else p.default
        for p in parameters
        if p.default is not p.empty
    }
    spec = FullArgSpec(
        only + plain,
        next(iter(rest), None),
        next(iter(more), None),
        tuple(defaults[name] for name in only + plain if name in defaults) or None,
        keywords,
        {name: defaults[name] for name in keywords if name in defaults} or None,
        {},
    )
    entry.fullargspec.CopyFrom(structure_to_proto(spec))
    entry.input_signature.CopyFrom(structure_to_proto(input_signature))

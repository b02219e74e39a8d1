"""`tf.saved_model.load`: making the objects of a SavedModel again."""

from __future__ import annotations

import functools
import importlib
import os
from collections.abc import Callable, Sequence
from typing import Any

from plait._src.core import forks
from plait._src.core.conversion import convert_to_tensor
from plait._src.core.node import Node
from plait._src.core.tensor import Tensor
from plait._src.core.tensor_shape import TensorShape
from plait._src.formats import saved_models
from plait._src.formats.confinement import confined_to
from plait._src.formats.saved_models import PathLike
from plait._src.formats.schema import message_class
from plait._src.formats.tensors import array_from_proto, dtype_from_proto, shape_from_proto
from plait._src.frontend import nest, scopes
from plait._src.frontend.binding import Signature
from plait._src.frontend.graph_keys import GraphKeys
from plait._src.frontend.importer import functions
from plait._src.frontend.libraries import CustomGradient, Library
from plait._src.frontend.tracking import AutoTrackable, TrackableResource
from plait._src.frontend.variables import Variable, VariableAggregation, VariableSynchronization
from plait._src.ops.tables import LookupTableImportV2
from plait._src.saving.assets import Asset
from plait._src.saving.graph_loading import load_graph_model
from plait._src.saving.restored_functions import (
    RestoredConcreteFunction,
    RestoredFunction,
    SignatureMap,
    python_stand_in,
)
from plait._src.saving.saved_values import saved_values
from plait._src.saving.structures import structure_from_proto

__all__ = ["LoadOptions", "load"]

MOST_ITEMS = 1_000_000
"""In a list. Its untracked items take no room in the file, which could so claim any length."""

_LIST, _TUPLE, _DICT = (f"trackable_{kind}_wrapper" for kind in ("list", "tuple", "dict"))


class LoadOptions:
    """Options of `tf.saved_model.load`. Those on devices change nothing.

    The checkpoint may always hold more than the model, and never less, whatever
    `allow_partial_checkpoint` says: an eager variable cannot be without a value.
    """

    def __init__(
        self,
        allow_partial_checkpoint: bool = False,
        experimental_io_device: str | None = None,
        experimental_skip_checkpoint: bool = False,
        experimental_variable_policy: Any = None,
        experimental_load_function_aliases: bool = False,
    ) -> None:
        self.allow_partial_checkpoint = allow_partial_checkpoint
        self.experimental_io_device = experimental_io_device
        self.experimental_skip_checkpoint = experimental_skip_checkpoint
        self.experimental_variable_policy = experimental_variable_policy
        self.experimental_load_function_aliases = experimental_load_function_aliases


def load(export_dir: PathLike, tags: Any = None, options: Any = None) -> Any:
    """The object that was saved in a folder, with its variables, functions and `signatures`.

    `tags` chooses among several MetaGraphs.
    """
    for option in ("experimental_skip_checkpoint", "experimental_load_function_aliases"):
        if getattr(options, option, False):
            raise NotImplementedError(f"plait does not support `{option}`.")
    saved_model = saved_models.read_saved_model(export_dir)
    if tags is not None:
        tags = tags if isinstance(tags, (set, frozenset)) else nest.flatten(tags)
    meta_graph = saved_model.meta_graphs[0]
    if len(saved_model.meta_graphs) == 1 and meta_graph.HasField("object_graph_def"):
        found = list(meta_graph.meta_info_def.tags)
        if tags is not None and set(tags) != set(found):
            raise ValueError(
                f"The SavedModel at {os.fsdecode(export_dir)} has one MetaGraph, with the tags "
                f"{found} and not {list(tags)}. Leave `tags` out."
            )
        with scopes.init_scope(), scopes.entered_name_scope(""), confined_to(export_dir):
            root = _or_damaged(export_dir, lambda: _Loader(meta_graph, export_dir).root())
    else:
        if tags is not None:
            meta_graph = saved_models.meta_graph_with(saved_model, tags)
        elif len(saved_model.meta_graphs) > 1:
            choices = [list(each.meta_info_def.tags) for each in saved_model.meta_graphs]
            raise ValueError(
                f"The SavedModel has several MetaGraphs. Pass one of {choices} as `tags`."
            )
        root = _or_damaged(export_dir, lambda: load_graph_model(meta_graph, export_dir))
    if isinstance(root, AutoTrackable):
        info = meta_graph.meta_info_def
        vars(root).update(
            tensorflow_version=info.tensorflow_version,
            tensorflow_git_version=info.tensorflow_git_version,
        )
    return root


def _damaged(folder: PathLike, reason: str) -> ValueError:
    return ValueError(f"The SavedModel at {os.fsdecode(folder)} is damaged: {reason}.")


def _or_damaged(folder: PathLike, build: Callable[[], Any]) -> Any:
    """A SavedModel has no checksum, so a changed bit shows only as parts that do not fit."""
    try:
        return build()
    except (AttributeError, LookupError, TypeError) as error:
        raise _damaged(folder, f"its parts do not fit together ({error!r})") from error
    except ValueError as error:
        if (name := os.fsdecode(folder)) in str(error):
            raise
        raise ValueError(f"Cannot load the SavedModel at {name}: {error}") from error


class _UserObject(AutoTrackable):
    """An object whose class the file does not keep."""


class _CallableUserObject(_UserObject):
    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        # Python looks for this method on the class, but the saved one is on the object.
        return vars(self)["__call__"](*args, **kwargs)


class RestoredResource(AutoTrackable, TrackableResource):
    """A table, or anything else that is made and filled by saved functions."""

    _create_resource: Any
    _initialize: Any

    @property
    def resource_handle(self) -> Tensor:
        if "_handle" not in vars(self):
            with scopes.init_scope():
                # The initializer captures the handle, so that must be there first.
                vars(self)["_handle"] = self._create_resource()
                filled = self._initialize() if "_initialize" in vars(self) else None
            for step in nest.flatten(filled):
                if isinstance(step, Node) or (isinstance(step, Tensor) and step._value is None):
                    step.graph.add_to_collection(GraphKeys.TABLE_INITIALIZERS, step)
        return vars(self)["_handle"]


class _Loader:
    def __init__(self, meta_graph: Any, folder: PathLike) -> None:
        self.meta_graph, self.folder = meta_graph, folder
        self.nodes = list(meta_graph.object_graph_def.nodes)
        self.saved_functions = meta_graph.object_graph_def.concrete_functions
        self.objects: dict[int, Any] = {}
        self.names = {c.node_id: c.local_name for n in reversed(self.nodes) for c in n.children}
        bound = [number for saved in self.saved_functions.values() for number in saved.bound_inputs]
        if not all(0 <= number < len(self.nodes) for number in (0, *self.names, *bound)):
            raise _damaged(self.folder, "it refers to an object that it does not have")
        self.library, saved = Library(), meta_graph.graph_def.library
        # The message is ours alone, so its functions need no copies.
        self.library.functions = {each.signature.name: each for each in saved.function}
        for pair in saved.gradient:
            self.library.add_gradient(pair.function_name, pair.gradient_func)
        for pair in saved.registered_gradients:
            if pair.gradient_func in self.saved_functions:
                gradient = self._custom_gradient(pair.gradient_func)
                self.library.custom_gradients[pair.registered_op_type] = gradient

    def root(self) -> Any:
        values = saved_values(self.nodes, self.folder)
        for number, node in enumerate(self.nodes):
            self.objects[number] = self._new(number, node, values.get(number, []))
        for number, node in enumerate(self.nodes):
            self._add_children(self.objects[number], node)
        for number, resource in self.objects.items():
            if isinstance(resource, RestoredResource) and "_create_resource" in vars(resource):
                handle = resource.resource_handle
                if number in values:
                    filling = LookupTableImportV2(handle, *values[number])
                    if filling is not None:
                        filling.graph.add_to_collection(GraphKeys.TABLE_INITIALIZERS, filling)
        return self.objects[0]

    def _new(self, number: int, node: Any, values: Sequence[Tensor]) -> Any:
        match node.WhichOneof("kind"):
            case "user_object":
                return self._user_object(node)
            case "variable":
                return _variable(node.variable, *values)
            case "function" | "bare_concrete_function":
                return self.function(number)
            case "constant":
                return self._constant(node.constant.operation)
            case "asset":
                files, index = self.meta_graph.asset_file_def, node.asset.asset_file_def_index
                if not 0 <= index < len(files):
                    raise _damaged(self.folder, "it refers to an asset that it does not have")
                return Asset(saved_models.asset_path(self.folder, files[index].filename))
            case "resource":
                return RestoredResource()
            case "captured_tensor":
                return None
        raise _damaged(self.folder, f"its object {self.names.get(number)!r} is of no known kind")

    def function(self, number: int) -> Any:
        node = self.nodes[number]
        made: Any
        if node.HasField("function"):
            restore = functools.partial(self._concretes, node.function.concrete_functions)
            name = self.names.get(number, "function")
            made = RestoredFunction(name, node.function.function_spec, restore)
        else:
            made = self._bare_function(node.bare_concrete_function)
        made.reduce = lambda: _pickles().reduce_loaded_function(self, number)
        return made

    def __reduce__(self) -> tuple[Any, ...]:
        return _pickles().reduce_loader(self)

    def _user_object(self, node: Any) -> Any:
        identifier = node.user_object.identifier
        if identifier in (_LIST, _TUPLE):  # TensorFlow too gives a list for a tuple.
            length = max((index + 1 for index, _ in _items(node)), default=0)
            if length > MOST_ITEMS:
                raise _damaged(self.folder, f"it has a list of more than {MOST_ITEMS:,} items")
            return [None] * length
        if identifier == _DICT:
            return {}
        if identifier == "signature_map":
            get = self.objects.__getitem__
            return SignatureMap(
                {c.local_name: functools.partial(get, c.node_id) for c in node.children}
            )
        is_callable = any(child.local_name == "__call__" for child in node.children)
        return _CallableUserObject() if is_callable else _UserObject()

    def _add_children(self, parent: Any, node: Any) -> None:
        if isinstance(parent, list):
            for index, child in _items(node):
                parent[index] = self.objects[child]
        elif isinstance(parent, (dict, _UserObject, RestoredResource)):
            children = {child.local_name: self.objects[child.node_id] for child in node.children}
            (parent if isinstance(parent, dict) else vars(parent)).update(children)

    @forks.cached_property
    def _constants(self) -> dict[str, Any]:
        return {node.name: node for node in self.meta_graph.graph_def.node if node.op == "Const"}

    def _constant(self, name: str) -> Tensor:
        if name not in self._constants:
            raise _damaged(self.folder, f"it lacks the constant {name!r}")
        proto = self._constants[name].attr["value"].tensor
        return convert_to_tensor(array_from_proto(proto), dtype_from_proto(proto.dtype))

    def _concretes(self, names: Sequence[str], signature: Signature) -> list[Any]:
        return [self._concrete(name, signature) for name in names]

    def _concrete(self, name: str, signature: Signature | None) -> RestoredConcreteFunction:
        if name not in self.saved_functions:
            raise _damaged(self.folder, f"it lacks the function {name!r}")
        saved = self.saved_functions[name]
        inputs = structure_from_proto(saved.canonicalized_input_signature)
        outputs = structure_from_proto(saved.output_signature)
        apply = functools.partial(self._call, name)
        return RestoredConcreteFunction(name, apply, inputs or ((), {}), outputs, signature)

    def _bare_function(self, saved: Any) -> RestoredConcreteFunction:
        name = saved.concrete_function_name
        try:
            signature = Signature(python_stand_in(name, saved.function_spec), 0)
        except ValueError:
            signature = None  # A signature's keywords need not be names that Python allows.
        concrete = self._concrete(name, signature)
        concrete.keywords = list(saved.argument_keywords)
        concrete.most_positional = saved.allowed_positional_arguments
        return concrete

    def _call(self, name: str, tensors: list[Any], kept: Sequence[Tensor] = ()) -> list[Tensor]:
        """`kept` has the tensors of another function that this one captured."""
        remaining = iter(kept)
        for number in self.saved_functions[name].bound_inputs:
            is_kept = self.nodes[number].HasField("captured_tensor")
            tensors = [*tensors, next(remaining, None) if is_kept else self._capture(number)]
        if not all(isinstance(tensor, Tensor) for tensor in tensors):
            raise _damaged(self.folder, f"its function {name!r} captures what is not a tensor")
        node_def = message_class("NodeDef")(op=name)
        return list(functions.add_node(node_def, tensors, "call", self.library).outputs)

    def _capture(self, number: int) -> Any:
        captured = self.objects[number]
        if isinstance(captured, Variable):
            captured._note_use()
            return captured.handle
        if isinstance(captured, RestoredResource):
            return captured.resource_handle
        return captured.asset_path if isinstance(captured, Asset) else captured

    def _custom_gradient(self, name: str) -> CustomGradient:
        saved = self.saved_functions[name]
        bound = [self.nodes[number] for number in saved.bound_inputs]
        kept = [node.captured_tensor for node in bound if node.HasField("captured_tensor")]

        def backward(dy: list[Tensor], tensors: list[Tensor]) -> list[Tensor | None]:
            results = iter(self._call(name, dy, tensors))
            outputs = nest.flatten(structure_from_proto(saved.output_signature))
            return [None if output is None else next(results) for output in outputs]

        return CustomGradient([(each.concrete_function, each.name) for each in kept], backward)


def _pickles() -> Any:
    return importlib.import_module("plait._src.saving.model_pickles")


def _items(node: Any) -> list[tuple[int, int]]:
    """The place and the number of each item of a sequence."""
    return [(int(c.local_name), c.node_id) for c in node.children if c.local_name.isdecimal()]


def _variable(saved: Any, value: Tensor) -> Variable:
    return Variable(
        value,
        trainable=saved.trainable,
        name=saved.name or None,
        synchronization=VariableSynchronization(saved.synchronization),
        aggregation=VariableAggregation(saved.aggregation),
        shape=TensorShape(shape_from_proto(saved.shape)),
    )

"""A concrete function pickles as its graph and what that captures, with no Python code."""

from __future__ import annotations

import functools
import inspect
import weakref
from typing import Any

from plait._src.core import dtypes, errors
from plait._src.core.pickling import Reduction, reduced
from plait._src.core.tensor import Tensor, is_eager
from plait._src.formats.schema import message_class
from plait._src.frontend import nest
from plait._src.frontend.binding import Signature
from plait._src.frontend.composite_specs import VariableSpec
from plait._src.frontend.concrete_function import ConcreteFunction
from plait._src.frontend.trace_types import TraceType
from plait._src.frontend.tracking import AutoTrackable
from plait._src.frontend.variable_creation import Storage
from plait._src.frontend.variables import Variable
from plait._src.ops.cells import Cell
from plait._src.saving.export_objects import _LARGEST_INLINED, ModelObjects, _spec_of
from plait._src.saving.export_tables import held_by
from plait._src.saving.loading import _Loader
from plait._src.saving.restored_functions import RestoredConcreteFunction, python_stand_in


class _LoneTrace(ModelObjects):
    """A model of one function. What that captures stays outside, so that others can share it."""

    def __init__(self) -> None:
        super().__init__(AutoTrackable(), {}, keeps_gradients=True)
        self.captures: dict[int, Any] = {}

    def _number_of(self, tensor: Tensor, concrete: ConcreteFunction) -> int | None:
        if not is_eager(tensor):
            raise ValueError(f"It uses {tensor!r}, which is of another graph.")
        captured = vars(tensor).get("_asset", tensor)
        if isinstance(cell := held_by(tensor), Cell):
            captured = _variable_of(cell, concrete)
        is_value = captured is tensor and tensor.dtype not in (dtypes.resource, dtypes.variant)
        if is_value and tensor._value.size <= _LARGEST_INLINED:
            return None
        self.captures[len(self.message.nodes)] = captured
        self.message.nodes.add()
        return len(self.message.nodes) - 1

    def loader(self) -> _Loader:
        meta_graph = message_class("MetaGraphDef")(object_graph_def=self.message)
        library = meta_graph.graph_def.library
        self.writer.library.write(library)
        for kind, name in self.registered_gradients.items():
            library.registered_gradients.add(registered_op_type=kind, gradient_func=name)
        return _Loader(meta_graph, "a pickle")


def _variable_of(cell: Cell, concrete: ConcreteFunction) -> Variable:
    """A trace keeps the value of a variable alive, but not the object."""
    for variable in concrete.variables:
        if variable._cell is cell:
            return variable
    variable = Variable(Tensor(cell.read(), cell.dtype), trainable=False)
    handle = Tensor(cell.boxed(), dtypes.resource)
    variable._use(Storage(cell.name, handle, cell.dtype, cell.labelled, cell))
    return variable


def reduce_trace(concrete: ConcreteFunction) -> Reduction:
    model, inputs = _LoneTrace(), concrete.structured_input_signature
    try:
        for leaf in nest.flatten(inputs):
            if type(leaf) in weakref.ProxyTypes or isinstance(leaf, (VariableSpec, TraceType)):
                raise ValueError("It was traced for one variable or object as an argument.")
        name = model.write_graph(concrete).definition.signature.name
    except (ValueError, errors.UnimplementedError) as error:
        raise TypeError(
            f"The concrete function {concrete.name} cannot be pickled, since it would go as its "
            f"graph. {error} Pickle the tf.function instead."
        ) from None
    outputs = nest.map_structure(_spec_of, concrete.trace.outputs)
    parameters = [
        each.replace(annotation=each.empty)
        for each in concrete._signature.python.parameters.values()
    ]
    keywords = [parameter.op.name for parameter in concrete.graph.parameters]
    interface = concrete.name, parameters, keywords, inputs, outputs
    return reduced("trace", model.loader(), name, model.captures, interface)


def trace_from(
    loader: _Loader, saved_name: str, captures: dict[int, Any], interface: tuple[Any, ...]
) -> RestoredConcreteFunction:
    name, parameters, keywords, inputs, outputs = interface
    loader.objects.update(captures)
    stand_in = python_stand_in(name)
    vars(stand_in)["__signature__"] = inspect.Signature(parameters)
    apply = functools.partial(loader._call, saved_name)
    concrete = RestoredConcreteFunction(name, apply, inputs, outputs, Signature(stand_in, 0))
    concrete.keywords, concrete.most_positional = keywords, len(keywords)
    concrete.reduce = functools.partial(reduced, "trace", loader, saved_name, captures, interface)
    return concrete

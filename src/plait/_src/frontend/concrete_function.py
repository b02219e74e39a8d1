"""One trace of a Python function, and the ways to call it."""

from __future__ import annotations

import contextlib
import functools
import gc
import importlib
import re
import weakref
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from plait._src.control.replay import replay_with_effects
from plait._src.core import context, errors, forks, switches
from plait._src.core.conflicts import broken_claim
from plait._src.core.context import state
from plait._src.core.conversion import convert_to_tensor
from plait._src.core.facts import Array, fact_of_array
from plait._src.core.graph import FunctionGraph, Graph, bodies_of, current_graph, is_reference
from plait._src.core.locations import located, user_location
from plait._src.core.naming import claimed_shape
from plait._src.core.node import Node
from plait._src.core.tensor import Tensor, is_eager
from plait._src.core.tensor_shape import TensorShape
from plait._src.core.tracebacks import hide_frames
from plait._src.frontend import call_keys, function_gradients, nest, scopes, tape
from plait._src.frontend.autograph import runs
from plait._src.frontend.binding import Call, Signature, bind_flat, bind_structured, binding_error
from plait._src.frontend.call_keys import Key, TensorKey
from plait._src.frontend.function_types import FunctionType, function_type
from plait._src.frontend.lifting import TracedGraph, enclosing_traces
from plait._src.frontend.shortcuts import Shortcuts
from plait._src.frontend.specs import TensorSpec
from plait._src.ops.plumbing import Identity
from plait._src.runtime.executable import Executable

_new = object.__new__
"""Filling in a tensor takes half as long as calling its class."""


class Trace:
    """The graph of one run of a Python function on stand-ins for its tensors."""

    def __init__(
        self,
        name: str,
        function: Callable[..., Any],
        call: Call,
        keys: Sequence[Key],
        tensors: Sequence[Any],
        repeated: bool,
    ) -> None:
        self.graph = graph = TracedGraph(name, current_graph(), repeated)
        graph.size_names = {}
        with context.safeguard(), context.changed(graph=graph, tapes=(), origin=None):
            self.outputs = _run_python(graph, function, call, keys, tensors)
        graph.structured_outputs = self.outputs
        leaves = nest.flatten(self.outputs, expand_composites=True)
        graph.finish([leaf for leaf in leaves if leaf is not None])
        self.dtypes = [result.dtype for result in graph.results]
        self._only_dtype = self.dtypes[0] if type(self.outputs) is Tensor else None
        self._gaps = [index for index, leaf in enumerate(leaves) if leaf is None]
        is_flat = type(self.outputs) in (tuple, list) and len(self.outputs) == len(leaves)
        is_flat = is_flat and all(type(item) is Tensor for item in self.outputs)
        self._flat_kind = type(self.outputs) if is_flat else None
        self._has_runs = runs.Run in map(type, nest.flatten(self.outputs))
        self._claimed = [index for index, x in enumerate(graph.parameters) if x.op.claimed_at]
        self._release_variables()

    def _release_variables(self) -> None:
        """Hold variables weakly: a trace must not keep its arguments alive."""
        graph = self.graph
        local = [weakref.ref(variable) for variable in graph.local_variables]
        self._variables = [weakref.ref(variable) for variable in graph.variables]
        self.deferred = [weakref.ref(variable) for variable in graph.deferred]
        graph.arguments, graph.deferred, graph.local_variables = {}, [], []
        bodies: list[FunctionGraph] = [graph]
        for body in bodies:
            body.variables = []
            for node in body.nodes:
                bodies += bodies_of(node)
                if node.outputs and hasattr(node.outputs[0], "assign"):
                    del node.outputs[0].assign  # A slice of a variable refers to the variable.
        outer = graph.outer
        while local and isinstance(outer, FunctionGraph):
            outer.variables = [v for v in outer.variables if not any(v is r() for r in local)]
            outer = outer.outer
        if any(reference() is not None for reference in local):
            gc.collect()
        for variable in _alive(local):
            message = (
                f"tf.function only supports singleton tf.Variables, but {graph.name} creates and "
                f"keeps a new {variable.name!r} on every call. Create it once, outside the "
                "function or on the first call only. It was made at"
            )
            raise ValueError(located(message, variable.op.location))
        if all(map(is_eager, graph.captured)) and not graph.outer_controls:
            graph.outer = scopes.outermost_graph()

    @property
    def variables(self) -> list[Any]:
        return _alive(self._variables)

    def is_usable_in(self, graph: Graph | None) -> bool:
        """Whether the tensors that the function found in its closure are in reach there."""
        outer = self.graph.outer
        if not isinstance(outer, FunctionGraph) or outer is graph:
            return True
        return isinstance(graph, FunctionGraph) and graph.is_inside(outer)

    @forks.cached_property
    def executable(self) -> Executable:
        return function_gradients.executable_of(self.graph)

    def _check_claims(self, arrays: Sequence[Array]) -> None:
        """A plan trusts its inputs to fit their tensors, which `set_shape` may have narrowed."""
        for index in self._claimed:
            parameter, array = self.graph.parameters[index], arrays[index]
            if not parameter.shape.is_compatible_with(array.shape):
                message = broken_claim(parameter, fact_of_array(array))
                raise errors.InvalidArgumentError(None, parameter.op, message)

    def run(self, arrays: list[Array]) -> Any:
        if self._claimed:
            self._check_claims(arrays)
        results: list[Any] = self.executable.run(arrays)
        if self._only_dtype is not None:
            tensor = _new(Tensor)
            tensor._value, tensor.dtype = results[0], self._only_dtype
            return tensor
        for index, dtype in enumerate(self.dtypes):
            tensor = _new(Tensor)
            tensor._value, tensor.dtype = results[index], dtype
            results[index] = tensor
        return self._packed(results)

    def call(self, tensors: list[Tensor]) -> Any:
        locks = self.graph.locks
        if not locks:
            return self._call(tensors)
        for graph in enclosing_traces():
            graph.locks |= locks
        with contextlib.ExitStack() as held:
            # One order for all, so that no two calls wait for each other.
            for lock in sorted(locks, key=id):
                held.enter_context(lock)
            return self._call(tensors)

    def _call(self, tensors: list[Tensor]) -> Any:
        graph = scopes.graph_of(tensors)
        if graph is None and not state.tapes:
            return self.run([tensor._concrete("passed to a function") for tensor in tensors])
        for variable in self.variables:
            variable._note_use()
            if state.tapes:
                tape.watch_accessed(variable)
        inputs = tensors + self.graph.captured
        if graph is None:
            self._check_claims([tensor._concrete("passed to a function") for tensor in tensors])
            return self._packed(function_gradients.call_recorded(self.graph, inputs))
        with scopes.inside(graph), graph.name_scope(_node_name(self.graph.name)):
            results, effects = replay_with_effects(self.graph, inputs)
            if self.outputs is None and not graph.building_function:
                return scopes.group(effects)
            return self._packed([Identity(x) if is_eager(x) else x for x in results])

    def _packed(self, tensors: list[Any]) -> Any:
        if self._flat_kind is not None:
            return self._flat_kind(tensors)
        leaves = list(tensors)
        for index in self._gaps:
            leaves.insert(index, None)
        packed = nest.fill(self.outputs, iter(leaves), expand_composites=True)
        return runs.spread(packed) if self._has_runs else packed


def _alive(references: Sequence[weakref.ref[Any]]) -> list[Any]:
    return [item for reference in references if (item := reference()) is not None]


def _is_used_up(argument: Any) -> bool:
    """Whether tracing consumes `argument`, as it does a generator and not a dataset's iterator."""
    return isinstance(argument, Iterator) and not nest.is_composite(argument)


def _node_name(name: str) -> str:
    return re.sub(r"[^A-Za-z0-9_.]", "_", name).strip("_") or "function"


def _run_python(
    graph: TracedGraph,
    function: Callable[..., Any],
    call: Call,
    keys: Sequence[Key],
    tensors: Sequence[Any],
) -> Any:
    given = iter(tensors)

    def parameter(name: str, key: TensorKey, leaf: Any) -> Tensor:
        name = (leaf.name if isinstance(leaf, TensorSpec) else None) or name
        shape = claimed_shape(key.shape, graph)
        stand_in, value = graph.add_parameter(key.fact(shape), _node_name(name)), next(given)
        stand_in._node.attributes["shape"] = shape
        if isinstance(leaf, TensorSpec):
            stand_in._node.location = leaf._location
        if type(value) is Tensor:
            graph.arguments[id(stand_in)] = value
        return stand_in

    args, kwargs = call.split(
        [
            call_keys.substitute(key, value, functools.partial(parameter, name))
            for name, key, value in zip(call.names, keys, call.values, strict=True)
        ]
    )
    given_values = [*args, *kwargs.values()]
    before = list(map(_contents, given_values))
    results = runs.without_views(function(*args, **kwargs))
    for name, value, contents in zip(call.names, given_values, before, strict=True):
        if list(map(id, _contents(value))) != list(map(id, contents)):
            message = (
                f"{graph.name} changes its argument `{name}`, which the caller of a tf.function "
                "would not see. Change a copy, and return that."
            )
            raise ValueError(located(message, user_location()))
    return nest.map_structure(_as_result, results, expand_composites=True)


def _contents(value: Any) -> list[Any]:
    """`value`, and all that the plain lists, tuples and dictionaries in it hold."""
    found = [value]
    for item in found:
        if type(item) is dict:
            found += [*item, *item.values()]
        elif type(item) in (list, tuple):
            found += item
    return found


def _as_result(value: Any) -> Tensor | None:
    if value is None or isinstance(value, Node):
        return None
    try:
        tensor = convert_to_tensor(value)
    except (TypeError, ValueError):
        raise TypeError(
            "A tf.function must return tensors, None, or nested structures of values that "
            f"convert to tensors, not {value!r}, a {type(value).__name__}."
        ) from None
    return Identity(tensor) if is_reference(tensor) else tensor


class ConcreteFunction:
    """A function that is traced for arguments of one kind."""

    def __init__(
        self,
        name: str,
        function: Callable[..., Any],
        signature: Signature,
        call: Call,
        keys: tuple[Key, ...],
        tensors: Sequence[Any],
    ) -> None:
        self.name, self._signature = name, signature
        self._keys = dict(zip(call.names, keys, strict=True))
        self._shortcuts = Shortcuts(call.names, keys)
        self._outlines = {
            name: call_keys.outline(key, value, None)
            for name, key, value in zip(call.names, keys, call.values, strict=True)
        }
        self.structured_input_signature = call.split(
            list(map(call_keys.outline, keys, call.values, call.names))
        )
        self.trace = first = Trace(name, function, call, keys, tensors, repeated=False)
        self._creating: Trace | None = None
        """The trace that created variables, for as long as some wait for it to run."""
        self.trace_count = 1
        # Like TensorFlow, spare a Python iterator a second reading for a callee's variables.
        can_repeat = not any(_is_used_up(value) for value in call.values)
        if first.graph.created_variables or (first.graph.callee_created_variables and can_repeat):
            self.trace = Trace(name, function, call, keys, tensors, repeated=True)
            self._creating = first if first.deferred else None
            self.trace_count = 2
        self.trace.graph.structured_input_signature = self.structured_input_signature

    @property
    def graph(self) -> FunctionGraph:
        return self.trace.graph

    @property
    def inputs(self) -> list[Tensor]:
        return self.graph.inputs

    @property
    def outputs(self) -> list[Tensor]:
        return self.graph.results

    @property
    def captured_inputs(self) -> list[Tensor]:
        return self.graph.captured

    @property
    def structured_outputs(self) -> Any:
        return self.trace.outputs

    @property
    def output_shapes(self) -> Any:
        return nest.map_structure(
            lambda x: getattr(x, "shape", TensorShape(None)), self.trace.outputs
        )

    @property
    def output_dtypes(self) -> Any:
        return nest.map_structure(lambda x: getattr(x, "dtype", None), self.trace.outputs)

    @property
    def variables(self) -> tuple[Any, ...]:
        return tuple(self.trace.variables)

    @property
    def trainable_variables(self) -> tuple[Any, ...]:
        return tuple(variable for variable in self.variables if variable.trainable)

    @property
    def is_settled(self) -> bool:
        """Whether every call from now on runs `trace`."""
        return self._creating is None

    @property
    def allows_shortcut(self) -> bool:
        """Whether an eager call need do nothing but `trace.run`."""
        return self.is_settled and not self.trace.graph.locks

    def call_flat(self, tensors: list[Tensor]) -> Any:
        if state.called is not None and state.graph is None and self.graph not in state.called:
            state.called.append(self.graph)
        creating = self._creating
        if creating is not None:
            waiting = [v for v in _alive(creating.deferred) if v._cell.peek() is None]
            enclosing = enclosing_traces()
            if not waiting:
                self._creating = None
            elif not any(graph.repeated for graph in enclosing):
                for graph in enclosing:
                    graph.created_variables = True
                    graph.deferred += waiting
                return creating.call(tensors)
        return self.trace.call(tensors)

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        try:
            if not (state.run_directly and switches.eager_execution):
                return self.call_flat(self._bind(args, kwargs))
            summarized = self._shortcuts.summarize(args, kwargs)
            if (run := self._shortcuts.runs.get(summarized[0])) is not None:
                return run(summarized[1])
            tensors = self._bind(args, kwargs)
            if self.allows_shortcut and kwargs.keys() <= self._keys.keys():
                self._shortcuts.add(summarized, tensors, (), self.trace.run)
            return self.call_flat(tensors)
        except Exception as error:
            hide_frames(error)
            raise

    def _bind(self, args: Sequence[Any], kwargs: dict[str, Any]) -> list[Tensor]:
        try:
            try:
                return bind_structured(self._signature, self._keys, args, kwargs)
            except TypeError:
                names = [parameter.op.name for parameter in self.graph.parameters]
                tensors = bind_flat(names, self._keys, args, kwargs)
                if tensors is None:
                    raise
                return tensors
        except TypeError as error:
            raise binding_error(self.name, error) from None

    @property
    def function_type(self) -> FunctionType:
        """The types of the arguments, the results and the captured tensors."""
        python, count = self._signature.python, len(self.structured_input_signature[0])
        outputs = self.structured_outputs
        return function_type(python, self._outlines, count, outputs, self.captured_inputs)

    def pretty_printed_signature(self, verbose: bool = True) -> str:
        """`function_type` as text: a table, or one line."""
        return repr(self.function_type) if verbose else str(self.function_type)

    def add_to_graph(self, g: Graph | None = None, overwrite: bool = False) -> None:
        """Nothing: a call brings the function's nodes into its graph by itself."""

    def add_gradient_functions_to_graph(self, g: Graph | None = None) -> None:
        """Nothing: gradients are built from the nodes of a call."""

    def __copy__(self) -> ConcreteFunction:
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        return importlib.import_module("plait._src.saving.trace_pickles").reduce_trace(self)

    def __str__(self) -> str:
        return f"ConcreteFunction {self.function_type!r}"

    def __repr__(self) -> str:
        return f"<ConcreteFunction {self.function_type} at 0x{id(self):X}>"

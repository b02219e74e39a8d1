"""`tf.function`: tracing a Python function once for each kind of arguments."""

from __future__ import annotations

import functools
import importlib
import inspect
import types
import weakref
from collections.abc import Callable, Sequence
from typing import Any

from plait._src.core import forks, observers, switches
from plait._src.core.context import state
from plait._src.core.graph import current_graph
from plait._src.core.tensor import Tensor
from plait._src.core.tracebacks import entry_point, hide_frames
from plait._src.frontend import autograph as autograph_package, call_keys, nest, scopes
from plait._src.frontend.autograph import carried_sources
from plait._src.frontend.binding import Call, Signature, binding_error, refuse_specs
from plait._src.frontend.call_keys import Arguments, Key, Nested
from plait._src.frontend.concrete_function import ConcreteFunction
from plait._src.frontend.shortcuts import Shortcuts
from plait._src.frontend.specs import TensorSpec

__all__ = ["function"]

_run_eagerly = False


def run_functions_eagerly(run_eagerly: bool) -> None:
    """Make every `tf.function` call its Python function, for debugging."""
    global _run_eagerly
    _run_eagerly = bool(run_eagerly)


def functions_run_eagerly() -> bool:
    """What `run_functions_eagerly` set."""
    return _run_eagerly


experimental_run_functions_eagerly = run_functions_eagerly


class _Traces:
    """A function's traces for eager code, or for one graph."""

    def __init__(self) -> None:
        self.by_key: dict[Nested, ConcreteFunction] = {}
        self.open: dict[Nested, None] = {}
        """The keys that leave some size open, and so may cover other keys."""
        self._watched: dict[Nested, list[Any]] = {}
        self.shortcuts: Shortcuts | None = None

    def add(self, key: Nested, concrete: ConcreteFunction, objects: Sequence[Any]) -> None:
        """Keep a trace for as long as all the objects that its key names by `id` live."""
        self.by_key[key] = concrete
        is_closed = all(tensor.shape.is_fully_defined() for tensor in concrete.graph.parameters)
        if not is_closed or call_keys.has_own_types(key):
            self.open[key] = None
        if self.open:
            self._drop_shortcuts()  # The new trace may fit better than the one that they lead to.
        owner = weakref.ref(self)

        def forget(_: object) -> None:
            if (traces := owner()) is not None:
                for table in (traces.by_key, traces.open, traces._watched):
                    table.pop(key, None)
                traces._drop_shortcuts()

        self._watched[key] = [_watch(item, forget) for item in objects]

    def _drop_shortcuts(self) -> None:
        if self.shortcuts is not None:
            self.shortcuts.runs.clear()

    def covering(self, key: Nested) -> ConcreteFunction | None:
        """The trace for `key`, or else the tightest one with open sizes that fits it."""
        if key in self.by_key:
            return self.by_key[key]
        best = None
        for other in list(self.open):
            if _covers(other, key) and (best is None or _covers(best, other)):
                best = other
        return None if best is None else self.by_key.get(best)

    def relaxed(self, key: Nested) -> Nested:
        """`key`, with every size left open in which it differs from an earlier one."""
        for other in list(self.by_key):
            key = call_keys.generalized(key, other) or key  # type: ignore[assignment]
        return key


def _covers(general: Key, specific: Key) -> bool:
    return call_keys.generalized(general, specific) == general


def _watch(item: Any, callback: Callable[[object], None]) -> Any:
    """A weak reference. What cannot have one is kept instead, so that its `id` is not reused."""
    try:
        return weakref.ref(item, callback)
    except TypeError:
        return item


class _ObservedFunction(ConcreteFunction):
    """A trace that tells the observer of each run."""

    @property
    def allows_shortcut(self) -> bool:
        return False  # A shortcut would run it unseen.

    def call_flat(self, tensors: list[Tensor]) -> Any:
        if observers.current is None or scopes.graph_of(tensors) is not None:
            return super().call_flat(tensors)
        with observers.current.calling(self, tensors):
            return super().call_flat(tensors)


class Function:
    """A callable that runs a graph of its Python function. `tf.function` makes these."""

    __slots__ = ("__dict__", "__weakref__", "_bound")

    def __init__(
        self,
        python_function: Callable[..., Any],
        input_signature: Sequence[Any] | None,
        autograph: bool,
        reduce_retracing: bool,
    ) -> None:
        functools.update_wrapper(self, python_function, updated=())
        carried_sources.attach(python_function)
        self._bound: tuple[Any, ...] = ()
        """The instance, if this is a method of one."""
        self._python_function = python_function
        self._name = getattr(python_function, "__name__", type(python_function).__name__)
        self.input_signature = None if input_signature is None else tuple(input_signature)
        self._autograph, self._reduce_retracing = autograph, reduce_retracing
        self._eager_traces = _Traces()
        self._methods: dict[int, tuple[dict[str, Any], Any]] = {}
        self._trace_count = 0
        self._lock = forks.new_lock()

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        try:
            if _run_eagerly:
                return self._python_function(*self._bound, *args, **kwargs)
            summarized, shortcuts = None, self._eager_traces.shortcuts
            if shortcuts and state.run_directly and switches.eager_execution:
                # What `summarize` gives for tensors alone. Calling it would add a tenth.
                summary: list[Any] = []
                arrays = []
                for value in args:
                    if kwargs or type(value) is not Tensor or (array := value._value) is None:
                        break
                    summary.append(value.dtype)
                    summary.append(array.shape)
                    arrays.append(array)
                else:
                    if not kwargs and (run := shortcuts.runs.get(tuple(summary))) is not None:
                        return run(arrays)
                summarized = shortcuts.summarize(args, kwargs)
                if (run := shortcuts.runs.get(summarized[0])) is not None:
                    return run(summarized[1])
            if observers.comparing is not None and current_graph() is None:
                call = functools.partial(self._results_and_inputs, args, kwargs)
                return observers.comparing(self.python_function, args, kwargs, call)
            concrete, arguments = self._find(args, kwargs, is_call=True)
            if shortcuts and summarized and concrete.allows_shortcut:
                shortcuts.add(summarized, arguments.tensors, arguments.objects, concrete.trace.run)
            return concrete.call_flat(arguments.tensors)
        except Exception as error:
            hide_frames(error)
            raise

    def _results_and_inputs(self, args: Sequence[Any], kwargs: dict[str, Any]) -> tuple[Any, Any]:
        concrete, arguments = self._find(args, kwargs, is_call=True)
        return concrete.call_flat(arguments.tensors), arguments.tensors + concrete.captured_inputs

    def __get__(self, instance: Any, owner: type | None = None) -> Function:
        """A method. Each instance has traces of its own, which do not keep it alive."""
        if instance is None:
            return self
        key, methods = id(instance), self._methods
        entry = methods.get(key)
        if entry is None:
            options = self.input_signature, self._autograph, self._reduce_retracing
            attributes = vars(Function(self._python_function, *options))
            watcher = _watch(instance, lambda _: methods.pop(key, None) and None)
            entry = methods.setdefault(key, (attributes, watcher))
        method = Function.__new__(Function)
        method.__dict__, method._bound = entry[0], (instance,)
        return method

    @property
    def python_function(self) -> Callable[..., Any]:
        function = self._python_function
        return types.MethodType(function, *self._bound) if self._bound else function

    @property
    def __signature__(self) -> inspect.Signature:
        return self._signature.python

    def _decorate(self, decorator: Callable[[Any], Any]) -> None:
        """Wrap the Python function, as Sonnet does to a module's methods."""
        if self._trace_count:
            raise ValueError("A tf.function cannot be decorated after it has been traced.")
        self._python_function = decorator(self._python_function)

    @property
    def name(self) -> str:
        return self._name

    def experimental_get_tracing_count(self) -> int:
        """How many times the Python function has been traced."""
        return self._trace_count

    def _list_all_concrete_functions(self) -> list[ConcreteFunction]:
        """Every trace so far. A function with an input signature always has that one."""
        if self.input_signature is not None:
            self.get_concrete_function()
        return list(self._traces().by_key.values())

    def _trackable_children(self, save_type: str = "checkpoint", **kwargs: Any) -> dict[str, Any]:
        """Keras's `ExportArchive` finds the traces here."""
        traces = self._list_all_concrete_functions() if save_type != "checkpoint" else ()
        return {f"trace_{number}": concrete for number, concrete in enumerate(traces)}

    def pretty_printed_concrete_signatures(self, verbose: bool = True) -> str:
        """The signature of each trace so far."""
        traces = list(self._traces().by_key.values())
        joint = "\n\n" if verbose else "\n"
        return joint.join(concrete.pretty_printed_signature(verbose) for concrete in traces)

    @entry_point
    def get_concrete_function(self, /, *args: Any, **kwargs: Any) -> ConcreteFunction:
        """The trace for these arguments, among which a `TensorSpec` may stand for a tensor."""
        if not args and not kwargs and self.input_signature:
            args = self.input_signature
        return self._find(args, kwargs, is_call=False)[0]

    @forks.cached_property
    def _signature(self) -> Signature:
        return Signature(self._python_function, len(self._bound))

    @forks.cached_property
    def _signature_keys(self) -> list[Key]:
        return list(map(Arguments().describe, self.input_signature or ()))

    def _traces(self) -> _Traces:
        graph = scopes.outermost_graph()
        if graph is None:
            return self._eager_traces
        # They refer to the graph, so only the graph can hold them without living for ever.
        holder = graph.get_collection_ref(("function traces",))
        if not holder:
            holder.append(weakref.WeakKeyDictionary())
        return holder[0].setdefault(self._eager_traces, _Traces())

    def _describe(self, call: Call, arguments: Arguments) -> Nested:
        """The key of a call. Its values that the input signature covers become that signature."""
        keys = list(self._signature_keys)
        if len(keys) > call.positional:
            raise TypeError(f"Its input_signature has {len(keys)} items, more than it takes.")
        for index, key in enumerate(keys):
            arguments.conform(key, call.values[index], call.names[index])
        call.values[: len(keys)] = self.input_signature or ()
        keys += map(arguments.describe, call.values[len(keys) :])
        return Nested(call.names, tuple(keys))

    def _find(
        self, args: Sequence[Any], kwargs: dict[str, Any], is_call: bool
    ) -> tuple[ConcreteFunction, Arguments]:
        arguments = Arguments()
        try:
            call = Call(self._signature, args, kwargs)
            key = self._describe(call, arguments)
            if is_call:
                refuse_specs(arguments)
        except TypeError as error:
            raise binding_error(self._name, error) from None
        with self._lock:
            traces = self._traces()
            concrete = traces.covering(key) if is_call else traces.by_key.get(key)
            if concrete is None or not concrete.trace.is_usable_in(current_graph()):
                key = traces.relaxed(key) if self._reduce_retracing else key
                concrete = self._trace(call, key, arguments)
                if observers.current is not None:
                    observers.current.traced(self.python_function, traces, key, concrete)
                traces.add(key, concrete, arguments.objects)
                if traces.shortcuts is None:
                    names = self._signature.positional_names
                    traces.shortcuts = Shortcuts(names, self._signature_keys)
        return concrete, arguments

    def _trace(self, call: Call, key: Nested, arguments: Arguments) -> ConcreteFunction:
        function = self._python_function
        if self._autograph:
            function = autograph_package.convert(function)
        function = functools.partial(function, *self._bound)
        kind = ConcreteFunction if observers.current is None else _ObservedFunction
        concrete = kind(self._name, function, self._signature, call, key.parts, arguments.tensors)
        self._trace_count += concrete.trace_count
        return concrete

    def __reduce_ex__(self, protocol: Any) -> Any:
        return _pickles().reduce_function(self, protocol)

    @property
    def __plait_function__(self) -> Any:
        """Pickles find the Python function here, since this object has taken its name."""
        return _pickles().twin_of(self)

    def __eq__(self, other: object) -> bool:
        """Each look-up of a method makes a new object, around the same attributes."""
        return isinstance(other, Function) and vars(other) is vars(self)

    def __hash__(self) -> int:
        return id(vars(self))

    def __repr__(self) -> str:
        return f"<tf.function {self._name}>"


def _pickles() -> Any:
    return importlib.import_module("plait._src.frontend.function_pickles")


def _check_input_signature(input_signature: Any) -> None:
    if not isinstance(input_signature, (list, tuple)):
        raise TypeError(f"input_signature must be a list or a tuple, not {input_signature!r}.")
    for leaf in nest.flatten(input_signature, expand_composites=True):
        if not isinstance(leaf, TensorSpec):
            raise TypeError(f"input_signature must hold only TensorSpecs, not {leaf!r}.")


def function(
    func: Callable[..., Any] | None = None,
    input_signature: Sequence[Any] | None = None,
    autograph: bool = True,
    jit_compile: bool | None = None,
    reduce_retracing: bool = False,
    experimental_implements: Any = None,
    experimental_autograph_options: Any = None,
    experimental_attributes: Any = None,
    experimental_relax_shapes: bool | None = None,
    experimental_compile: bool | None = None,
    experimental_follow_type_hints: bool | None = None,
) -> Any:
    """Turn a Python function into graphs, one for each kind of arguments that it is called with.

    The graphs are compiled whatever `jit_compile` says.
    """
    if input_signature is not None:
        _check_input_signature(input_signature)
    relaxes = bool(reduce_retracing or experimental_relax_shapes)

    def decorate(python_function: Callable[..., Any]) -> Function:
        if not callable(python_function):
            raise TypeError(f"tf.function needs a callable, not {python_function!r}.")
        if input_signature is not None:
            signature = Signature(python_function, 0)
            if not signature.rest_name and len(input_signature) > len(signature.positional_names):
                raise TypeError("input_signature has more items than the function has arguments.")
        return Function(python_function, input_signature, autograph, relaxes)

    return decorate if func is None else decorate(func)

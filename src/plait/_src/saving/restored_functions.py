"""The functions of a loaded model. Each is traced when it is first called."""

from __future__ import annotations

import functools
import inspect
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from plait._src.core import forks
from plait._src.core.pickling import Reduction, reduced
from plait._src.core.tensor import Tensor
from plait._src.frontend import call_keys, nest, scopes
from plait._src.frontend.binding import (
    Call,
    Signature,
    bind_structured,
    binding_error,
    refuse_specs,
)
from plait._src.frontend.call_keys import Arguments, Nested, TensorKey
from plait._src.frontend.concrete_function import ConcreteFunction, Trace
from plait._src.frontend.function import Function, _Traces
from plait._src.frontend.shortcuts import Shortcuts
from plait._src.frontend.specs import TensorSpec
from plait._src.saving.structures import UnknownSpec, structure_from_proto

Apply = Callable[[list[Tensor]], Sequence[Tensor]]
"""Adds a function's nodes to the current graph, for the tensors of its arguments."""

_Parameter = inspect.Parameter


def python_stand_in(name: str, function_spec: Any = None) -> Callable[..., Any]:
    """A function that has only the name and the parameters that a `FunctionSpec` describes."""

    def stand_in(*args: Any, **kwargs: Any) -> Any:
        raise NotImplementedError(f"The Python code of {name} was not saved.")

    stand_in.__name__ = stand_in.__qualname__ = name
    if function_spec is not None and function_spec.fullargspec.HasField("named_tuple_value"):
        spec = structure_from_proto(function_spec.fullargspec)
        vars(stand_in)["__signature__"] = _python_signature(spec, function_spec.is_method)
    return stand_in


def _python_signature(spec: Any, is_method: bool) -> inspect.Signature:
    defaults = dict(zip(reversed(spec.args), reversed(spec.defaults or ()), strict=False))
    defaults.update(spec.kwonlydefaults or {})
    groups = (
        (spec.args[is_method:], _Parameter.POSITIONAL_OR_KEYWORD),
        ([spec.varargs] if spec.varargs else [], _Parameter.VAR_POSITIONAL),
        (spec.kwonlyargs or [], _Parameter.KEYWORD_ONLY),
        ([spec.varkw] if spec.varkw else [], _Parameter.VAR_KEYWORD),
    )
    return inspect.Signature(
        [
            _Parameter(name, kind, default=defaults.get(name, _Parameter.empty))
            for names, kind in groups
            for name in names
        ]
    )


class RestoredConcreteFunction(ConcreteFunction):
    """One saved trace. `inputs` is a pair of positional and keyword arguments, with specs."""

    reduce: Callable[[], Reduction] | None = None
    """How to pickle it as a part of its model, which needs no trace."""

    def __init__(
        self,
        name: str,
        apply: Apply,
        inputs: tuple[Sequence[Any], Mapping[str, Any]],
        outputs: Any,
        signature: Signature | None = None,
    ) -> None:
        args, kwargs = tuple(inputs[0]), dict(inputs[1])
        self.name, self._apply, self._outputs = name, apply, outputs
        self.structured_input_signature = args, kwargs
        anything = Signature(python_stand_in(name), 0)
        self._signature = signature or anything
        try:
            call = Call(self._signature, args, kwargs)
        except TypeError:
            self._signature, call = anything, Call(anything, args, kwargs)
        self._call, self._order = call, (*call.names[: len(args)], *sorted(kwargs))
        arguments = Arguments()
        keys = tuple(map(arguments.describe, call.values))
        self._keys, self._specs = dict(zip(call.names, keys, strict=True)), arguments.tensors
        self._shortcuts = Shortcuts(call.names, keys)
        self._outlines = dict(zip(call.names, call.values, strict=True))
        self._creating, self.trace_count = None, 1
        self.keywords: Sequence[str] = ()
        """The names of the tensors among the arguments, which may be given one by one."""
        self.most_positional = 0

    @forks.cached_property
    def trace(self) -> Trace:  # type: ignore[override]
        for leaf in nest.flatten([self.structured_input_signature, self._outputs]):
            if isinstance(leaf, UnknownSpec):
                raise NotImplementedError(f"{self.name} uses a {leaf.name}, which plait lacks.")
        keys = tuple(self._keys.values())
        with scopes.init_scope():
            trace = Trace(self.name, self._body, self._call, keys, self._specs, repeated=False)
        trace.graph.structured_input_signature = self.structured_input_signature
        return trace

    def _body(self, /, *args: Any, **kwargs: Any) -> Any:
        results = list(self._apply(self._in_saved_order([*args, *kwargs.values()])))
        leaves = nest.flatten(self._outputs, expand_composites=True)
        if len(results) < sum(isinstance(leaf, TensorSpec) for leaf in leaves):
            raise ValueError(f"{self.name} has fewer results than the file says.")
        remaining = iter(results)
        filled = [next(remaining) if isinstance(leaf, TensorSpec) else None for leaf in leaves]
        return nest.fill(self._outputs, iter(filled), expand_composites=True)

    def _in_saved_order(self, values: Sequence[Any]) -> list[Tensor]:
        named = dict(zip(self._call.names, values, strict=True))
        leaves = nest.flatten([named[name] for name in self._order], expand_composites=True)
        return [leaf for leaf in leaves if isinstance(leaf, Tensor)]

    @property
    def structured_outputs(self) -> Any:
        return self._outputs

    def _bind(self, args: Sequence[Any], kwargs: dict[str, Any]) -> list[Tensor]:
        try:
            try:
                return bind_structured(self._signature, self._keys, args, kwargs)
            except TypeError:
                rest = set(self.keywords[len(args) :])
                fits = len(args) <= self.most_positional and kwargs.keys() == rest
                if not fits or len(self.keywords) != len(self._specs) or not self.keywords:
                    raise
                return self._bind_flat([*args, *(kwargs[k] for k in self.keywords[len(args) :])])
        except TypeError as error:
            raise binding_error(self.name, error) from None

    def _bind_flat(self, values: Sequence[Any]) -> list[Tensor]:
        given = iter(zip(self.keywords, values, strict=True))
        gathered = {name: Arguments() for name in self._keys}
        for name in self._order:
            for key in call_keys.leaves(self._keys[name]):
                if type(key) is TensorKey:
                    keyword, value = next(given)
                    gathered[name].conform(key, value, keyword)
                    refuse_specs(gathered[name])
        return [tensor for arguments in gathered.values() for tensor in arguments.tensors]

    def __reduce__(self) -> Reduction:
        return self.reduce() if self.reduce else super().__reduce__()

    def fitted(self, call: Call) -> Arguments | None:
        """The tensors of `call`, converted for this trace, if it fits."""
        if call.names != self._call.names:
            return None
        arguments = Arguments()
        try:
            for (name, key), value in zip(self._keys.items(), call.values, strict=True):
                arguments.conform(key, value, name)
        except TypeError:
            return None
        return arguments


def _looseness(concrete: RestoredConcreteFunction, arguments: Arguments) -> tuple[int, int, int]:
    """Best is the trace that converts least, then assumes least, then knows most of the shapes."""
    pairs = list(zip(arguments.tensors, concrete._specs, strict=True))
    assumed = sum(not given.shape.is_subtype_of(spec.shape) for given, spec in pairs)
    shapes = [spec.shape for _, spec in pairs if spec.shape.rank is not None]
    known = sum(1 + sum(size is not None for size in shape.as_list()) for shape in shapes)
    return len(pairs), assumed, -known


class RestoredFunction(Function):
    """A `tf.function` without its Python code: it can only choose among its saved traces."""

    reduce: Callable[[], Reduction]

    def __init__(
        self,
        name: str,
        function_spec: Any,
        restore: Callable[[Signature], list[RestoredConcreteFunction]],
    ) -> None:
        has_signature = function_spec.input_signature.WhichOneof("kind") is not None
        specs = structure_from_proto(function_spec.input_signature) if has_signature else None

        def restored_function_body(*args: Any, **kwargs: Any) -> Any:
            concrete, arguments = self._find(args, kwargs, is_call=True)
            return concrete.call_flat(arguments.tensors)

        super().__init__(restored_function_body, specs, autograph=False, reduce_retracing=False)
        self._name, self._function_spec, self._restore = name, function_spec, restore

    def __get__(self, instance: Any, owner: type | None = None) -> Function:
        return self

    @forks.cached_property
    def _signature(self) -> Signature:
        return Signature(python_stand_in(self._name, self._function_spec), 0)

    @forks.cached_property
    def concrete_functions(self) -> list[RestoredConcreteFunction]:
        traces = self._restore(self._signature)
        for index, concrete in enumerate(traces):
            concrete.reduce = functools.partial(reduced, "loaded trace", self, index)
        return traces

    def __reduce_ex__(self, protocol: Any) -> Reduction:
        return self.reduce()

    def _traces(self) -> _Traces:
        traces = self._eager_traces
        if not traces.by_key:
            for concrete in self.concrete_functions:
                keys = concrete._keys
                traces.by_key[Nested(tuple(keys), tuple(keys.values()))] = concrete
        return traces

    def _find(
        self, args: Sequence[Any], kwargs: dict[str, Any], is_call: bool
    ) -> tuple[ConcreteFunction, Arguments]:
        try:
            call = Call(self._signature, args, kwargs)
            if self.input_signature is not None:
                self._describe(Call(self._signature, args, kwargs), Arguments())
            fits = [(c, found) for c in self.concrete_functions if (found := c.fitted(call))]
            if not fits:
                raise ValueError(self._describe_choices(call))
            concrete, arguments = min(fits, key=lambda pair: _looseness(*pair))
            if is_call:
                refuse_specs(arguments)
        except TypeError as error:
            raise binding_error(self._name, error) from None
        if self._eager_traces.shortcuts is None:
            names = self._signature.positional_names
            self._eager_traces.shortcuts = Shortcuts(names, self._signature_keys)
        return concrete, arguments

    def _describe_choices(self, call: Call) -> str:
        def shown(each: Call) -> str:
            values = nest.map_structure(_spec_of, each.values)
            pairs = zip(each.names, values, strict=True)
            return f"{self._name}({', '.join(f'{name}={value!r}' for name, value in pairs)})"

        options = [
            f"  Option {number}: {shown(concrete._call)}"
            for number, concrete in enumerate(self.concrete_functions, 1)
        ]
        return "\n".join(
            [
                f"Could not find matching concrete function: no saved trace of {self._name} fits.",
                f"  Got: {shown(call)}",
                *(options or ["It was never traced, so the file has no graph for it."]),
            ]
        )


def _spec_of(value: Any) -> Any:
    if isinstance(value, Tensor):
        return TensorSpec(value.shape, value.dtype)
    if getattr(value, "ndim", 0) and hasattr(value, "__array__"):
        return f"an array of {value.dtype}, {value.shape}"
    return value


class SignatureMap(Mapping[str, Any]):
    """A model's signatures, which cannot be changed."""

    reduce: Callable[[], Reduction] | None = None

    def __init__(self, makers: Mapping[str, Callable[[], Any]]) -> None:
        self._makers, self._made = dict(makers), dict[str, Any]()

    def __getitem__(self, key: str) -> Any:
        if key not in self._made:
            self._made[key] = self._makers[key]()
        return self._made[key]

    def __iter__(self) -> Any:
        return iter(self._makers)

    def __len__(self) -> int:
        return len(self._makers)

    def __reduce__(self) -> Reduction:
        return self.reduce() if self.reduce else reduced("signatures", dict(self))

    def __repr__(self) -> str:
        return f"_SignatureMap({dict(self)})"

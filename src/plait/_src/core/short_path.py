"""The short path of eager ops: one Python function for each op, written from its signature.

It takes small numeric operands of the types that the op allows. Whatever else it meets, and
whatever fails in it, goes to `apply`, which defines the behaviour and words the errors.
"""

from __future__ import annotations

import functools
import os
from collections.abc import Callable, Iterator
from types import CodeType
from typing import TYPE_CHECKING, Any

import numpy as np

from plait._src.core import dtypes, switches
from plait._src.core.application import as_array, check_shapes, operand_array
from plait._src.core.context import state
from plait._src.core.dtypes import DType
from plait._src.core.facts import dtype_of_array
from plait._src.core.shortcuts import NUMBERS, Route, Stage, arrays_of, is_early
from plait._src.core.signature import REQUIRED, Port, Signature
from plait._src.core.tensor import Tensor

if TYPE_CHECKING:
    from plait._src.core.registry import Op

# Calls, tuples and dictionaries each cost a good part of what a small kernel does, so this spells
# everything out. Names that start with `_` cannot be those of attributes.
_TEMPLATE = """\
def call({parameters}, name=None, **_others):
    _local = _state.__dict__
    if _local["graph"] is None and _switches.eager_execution and not _others:
        try:
{prepare}
            if not ({suits}) or _switches.check_numerics:
                raise _Unsuited
{run}
        except Exception:
            pass
        else:
            for _tape in _local["tapes"]:
                _tape.record(_op, [{tensors}], {{{attributes}}}, {outputs})
            return _result
    return _decline([{inputs}], name, {{{attributes}}}, _others)
"""
_ONE_OUTPUT = """\
if type(_value) is not _ndarray:
    _value = _as_array(_value)
_result = _new(_Tensor)
_result._value = _value
_result.dtype = _BY_NUMPY.get(_value.dtype) or _dtype_of(_value)"""
_NATIVE = """\
if (_native := _route.native) is None and not _is_early():
    _route.open()
if _native is None or (_result := _native({tensors})) is None:"""

_NUMERIC = dtypes.NUMBERS | {dtypes.bool}
_PLAIN_ATTRIBUTES = ("bool", "int", "float", "str")
_MOST_CONSTANTS = 512
_LONGEST_CONSTANT = 8


class _Unsuited(Exception):
    """This call is for the long path."""


@functools.cache
def _converter(allowed: frozenset[DType]) -> Callable[[Any, DType | None], Tensor]:
    """What makes a tensor of an operand, given the type of the tensors beside it, if any."""
    # Making a tensor for a number, an axis or a shape takes longer than most small ops do.
    constants: dict[Any, Tensor] = {}

    def convert(value: Any, dtype: DType | None) -> Tensor:
        kind = type(value)
        key: Any = None
        if kind is int:
            key = value, dtype
        elif kind is float:
            # A float equals an int, and a zero equals the other zero.
            key = value or str(value), dtype, float
        elif kind is list or kind is tuple:
            for item in value:
                if type(item) is not int:
                    raise _Unsuited
            if len(value) <= _LONGEST_CONSTANT:
                key = tuple(value), dtype
        elif getattr(value, "_cell", None) is not None:
            return value.__tf_tensor__()
        elif kind is not np.ndarray and kind is not bool and not isinstance(value, np.number):
            raise _Unsuited
        tensor = constants.get(key)
        if tensor is None:
            array = operand_array(value, dtype, allowed)
            tensor = Tensor(array, dtype or dtype_of_array(array))
            if len(constants) >= _MOST_CONSTANTS:
                constants.clear()
            if key is not None:
                constants[key] = tensor
        return tensor

    return convert


def _type_among(*operands: Any) -> DType | None:
    for operand in operands:
        if type(operand) is Tensor or getattr(operand, "_cell", None) is not None:
            return operand.dtype
    return None


def _tensors_of(results: Any) -> list[Tensor]:
    tensors = []
    for item in results:
        array = item if type(item) is np.ndarray else as_array(item)
        tensors.append(Tensor(array, dtypes.BY_NUMPY.get(array.dtype) or dtype_of_array(array)))
    return tensors


def _conversions(ports: list[Port]) -> Iterator[str]:
    """Lines that make the tensor `_t0` and the array `_a0` of the input `_x0`, and so on."""
    for index, port in enumerate(ports):
        x, tensor = f"_x{index}", f"_t{index}"
        if port.is_list:
            yield f"{tensor} = list({x}) if type({x}) in (list, tuple) else None"
            yield f"_a{index} = _arrays_of({tensor})"
            continue
        peers = _peers(ports, index)
        if peers[0] < index:
            dtype = _dtype(ports, peers[0])
        elif len(peers) > 1:
            dtype = f"_type_among({', '.join(f'_x{peer}' for peer in peers[1:])})"
        else:
            dtype = f"_fixed{index}"
        yield f"{tensor} = {x} if type({x}) is _Tensor else _convert{index}({x}, {dtype})"
        yield f"_a{index} = {tensor}._value"


def _peers(ports: list[Port], index: int) -> list[int]:
    """The inputs that must have the type of this one, and itself."""
    variable = ports[index].variable
    return [i for i, port in enumerate(ports) if port.variable == variable] if variable else [index]


def _dtype(ports: list[Port], index: int) -> str:
    return f"_t{index}[0].dtype" if ports[index].is_list else f"_t{index}.dtype"


def _conditions(ports: list[Port]) -> Iterator[str]:
    for index, port in enumerate(ports):
        first = _peers(ports, index)[0]
        wanted = f"in _allowed{index}" if first == index else f"is {_dtype(ports, first)}"
        yield f"{_dtype(ports, index)} {wanted}"
        if not port.is_list:
            # A graph tensor has no value, so it fails here too.
            yield f"_a{index}.size < _op.large_size"


def _source(signature: Signature, self_checking: bool, is_ufunc: bool) -> str:
    ports, names = signature.inputs, list(signature.attributes)
    inputs, tensors, arrays = (
        ", ".join(f"_{letter}{index}" for index in range(len(ports))) for letter in "xta"
    )
    attributes = ", ".join(f"{name!r}: {name}" for name in names)
    prepare = []
    for name, (kind, _) in signature.attributes.items():
        is_odd = f"type({name}) is not {kind}"
        if kind not in _PLAIN_ATTRIBUTES:
            is_odd = f"type({name}) is not _DType or {name}._base is not {name}"
        prepare += [f"if {is_odd}:", f"    {name} = _attribute({name!r}, {name})"]
    prepare += _conversions(ports)
    keywords = [f"{name}={name}" for name in names]
    run = [] if self_checking else [f"_check(_op, [{arrays}], {{{attributes}}})"]
    run.append(f"_value = _local['run_quietly'](_kernel, {', '.join([arrays, *keywords])})")
    one = signature.has_one_output
    run += _ONE_OUTPUT.splitlines() if one else ["_result = _tensors_of(_value)"]
    if is_ufunc:
        run = [*_NATIVE.format(tensors=tensors).splitlines(), *(f"    {line}" for line in run)]
    return _TEMPLATE.format(
        parameters=", ".join([inputs, "/", "*", *(f"{n}=_defaults[{n!r}]" for n in names)]),
        prepare="\n".join(" " * 12 + line for line in prepare),
        suits=" and ".join(_conditions(ports)),
        run="\n".join(" " * 12 + line for line in run),
        inputs=inputs,
        tensors=tensors,
        attributes=attributes,
        outputs="[_result]" if one else "_result",
    )


@functools.cache
def _compiled(source: str) -> CodeType:
    return compile(source, os.path.join(os.path.dirname(__file__), "<short path>"), "exec")


_FORWARDING = {
    forward.__code__.co_code: forward.__code__.co_argcount
    for forward in (lambda x: np.exp(x), lambda x, y: np.add(x, y))
}


def _bare(kernel: Callable[..., Any]) -> Callable[..., Any]:
    """The ufunc that a kernel only passes its inputs to, if that is all it does."""
    code = kernel.__code__
    if _FORWARDING.get(code.co_code) == code.co_argcount and not code.co_kwonlyargcount:
        module, name = code.co_names
        if isinstance(ufunc := getattr(kernel.__globals__.get(module), name, None), np.ufunc):
            return ufunc
    return kernel


def short_path(op: Op) -> Callable[..., Any]:
    """A function that does what `op.call_in_full` does. The op must be pure: it may run twice."""
    signature = op.signature
    defaults = {name: signature.defaults.get(name, REQUIRED) for name in signature.attributes}

    def attribute(name: str, value: Any) -> Any:
        if value is REQUIRED:
            raise _Unsuited
        if value is None and name in signature.defaults:
            return defaults[name]
        return signature.normalize(name, value)

    def decline(inputs: list[Any], name: Any, attributes: Any, others: dict[str, Any]) -> Any:
        for key, value in attributes.items():
            if value is not defaults[key]:
                others[key] = value
        return op.call_in_full(*inputs, name=name, **others)

    kernel = _bare(op.kernel)
    stages = [Stage(kernel)] if isinstance(kernel, np.ufunc) and kernel.signature is None else []
    names: dict[str, Any] = {
        "_op": op,
        "_kernel": kernel,
        "_route": Route(stages, NUMBERS),
        "_is_early": is_early,
        "_defaults": defaults,
        "_attribute": attribute,
        "_decline": decline,
        "_state": state,
        "_switches": switches,
        "_Unsuited": _Unsuited,
        "_Tensor": Tensor,
        "_DType": DType,
        "_new": object.__new__,
        "_ndarray": np.ndarray,
        "_BY_NUMPY": dtypes.BY_NUMPY,
        "_dtype_of": dtype_of_array,
        "_as_array": as_array,
        "_check": check_shapes,
        "_type_among": _type_among,
        "_arrays_of": arrays_of,
        "_tensors_of": _tensors_of,
    }
    for index, port in enumerate(signature.inputs):
        allowed = signature.allowed.get(port.variable or "", dtypes.ANY)
        names[f"_convert{index}"], names[f"_fixed{index}"] = _converter(allowed), port.fixed
        names[f"_allowed{index}"] = _NUMERIC & ({port.fixed} if port.fixed else allowed)
    exec(_compiled(_source(signature, op.self_checking, bool(stages))), names)
    call = names["call"]
    # Python tunes bytecode to the globals that it last saw, so ops must not share theirs.
    call.__code__ = call.__code__.replace(co_name=op.name)
    return call

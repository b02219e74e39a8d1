"""Every op that TensorFlow has too, as a function of keywords."""

from __future__ import annotations

import collections
import functools
import inspect
import keyword
from collections.abc import Callable
from typing import Any

from plait._src.api.exports import stand_in_for
from plait._src.core import dtypes
from plait._src.core.conversion import convert_to_tensor, dtype_of, is_tensor_like
from plait._src.core.registry import OPS, Op
from plait._src.core.signature import Port
from plait._src.core.tracebacks import entry_point
from plait._src.frontend.attributes import cannot_change_result
from plait._src.frontend.op_spellings import output_names

# TensorFlow's Python spells a few inputs and attributes differently from its GraphDefs.
_SPELLINGS = {
    "ExpandDims": {"dim": "axis"},
    "Select": {"t": "x", "e": "y"},
    "Split": {"split_dim": "axis"},
    "SplitV": {"split_dim": "axis"},
    "Squeeze": {"squeeze_dims": "axis"},
    "Where": {"input": "condition"},
}


def _spelled(op: Op, name: str) -> str:
    if name == "reduction_indices" and op.name != "ReduceJoin":
        return "axis"
    return _SPELLINGS.get(op.name, {}).get(name, name)


def op_names() -> list[str]:
    return sorted(name for name, op in OPS.items() if not op.internal)


@functools.cache
def raw_op(name: str) -> Callable[..., Any]:
    op = OPS.get(name)
    if op is None and (stand_in := stand_in_for("plait.raw_ops", name)):
        return stand_in  # type: ignore[return-value]
    if op is None or op.internal:
        raise AttributeError(f"plait has no op {name!r}.")
    declared = [*(port.name for port in op.signature.inputs), *op.signature.attributes]
    own_names = {_spelled(op, own): own for own in declared}

    def call(*positional: Any, name: str | None = None, **keywords: Any) -> Any:
        if positional:
            raise TypeError(f"tf.raw_ops.{op.name} takes only keyword arguments.")
        return _apply(op, name, {own_names.get(key, key): x for key, x in keywords.items()})

    call.__name__ = call.__qualname__ = name
    call.__module__, call.__doc__ = "plait.raw_ops", op.__doc__
    call.__signature__ = _python_signature(op)  # type: ignore[attr-defined]
    return entry_point(call)


def _python_signature(op: Op) -> inspect.Signature:
    defaults = {port.name: inspect.Parameter.empty for port in op.signature.inputs}
    defaults |= {name: attribute.default for name, attribute in op.signature.attributes.items()}
    return inspect.Signature(
        [
            inspect.Parameter(_spelled(op, name), inspect.Parameter.KEYWORD_ONLY, default=default)
            for name, default in {**defaults, "name": None}.items()
            if not keyword.iskeyword(name)
        ]
    )


def _apply(op: Op, name: str | None, keywords: dict[str, Any]) -> Any:
    signature = op.signature
    if missing := [
        _spelled(op, port.name) for port in signature.inputs if port.name not in keywords
    ]:
        raise TypeError(f"{op.name} needs the input {', '.join(missing)}.")
    inputs = [_input(op, port, keywords.pop(port.name), keywords) for port in signature.inputs]
    lengths = [len(x) for port, x in zip(signature.inputs, inputs, strict=True) if port.is_list]
    attributes = {}
    for key, value in keywords.items():
        if key in signature.attributes:
            attributes[key] = value
        elif key == "N" and lengths:
            if value != lengths[0]:
                raise ValueError(f"{op.name} got N={value} and a list of {lengths[0]} tensors.")
        elif key not in signature.allowed and not cannot_change_result(key, value):
            raise TypeError(f"{op.name} does not take {key}={value!r}.")
    outputs = op(*inputs, name=name, **attributes)
    if not isinstance(op.count_attribute, tuple):
        return outputs
    rest, counts = iter(outputs), op.list_lengths(signature.complete(attributes))
    lists = collections.namedtuple(op.name, output_names(op))  # type: ignore[misc]
    return lists(*([next(rest) for _ in range(count)] for count in counts))


def _input(op: Op, port: Port, value: Any, keywords: dict[str, Any]) -> Any:
    """An input, held to its type variable if the caller gave that."""
    items = list(value) if port.is_list else [value]
    if port.variable and keywords.get(port.variable) is not None:
        dtype = dtypes.as_dtype(keywords[port.variable])
        items = [x if is_tensor_like(x) else convert_to_tensor(x, dtype) for x in items]
        for item in items:
            if dtype_of(item) is not dtype:
                raise TypeError(
                    f"{op.name} got {port.variable}={dtype.name}, "
                    f"but `{port.name}` is {dtype_of(item).name}."
                )
    return items if port.is_list else items[0]

"""An op's inputs, attributes and outputs, read from the annotations of its kernel.

An input is annotated with a type variable (`T`, `Tidx`), a fixed type (`Int32`), `Array` for any
type, or a `list` of one of those. Attributes are the keyword-only parameters. The result is one
of the same, a `tuple` of them, or `None`.
"""

from __future__ import annotations

import inspect
import operator
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple, TypeAlias

from plait._src.core import dtypes
from plait._src.core.dtypes import DType
from plait._src.core.facts import Array
from plait._src.core.tensor_shape import TensorShape, as_declared
from plait._src.shapes.requirements import numbers_of

# Type variables, under the names that TensorFlow's ops give them.
T: TypeAlias = Array
SrcT: TypeAlias = Array
TI: TypeAlias = Array
Taxis: TypeAlias = Array
Tdim: TypeAlias = Array
Tidx: TypeAlias = Array
Tindices: TypeAlias = Array
Tlabels: TypeAlias = Array
Tlen: TypeAlias = Array
Tmultiples: TypeAlias = Array
Tnumsegments: TypeAlias = Array
Tpaddings: TypeAlias = Array
Tparams: TypeAlias = Array
Tperm: TypeAlias = Array
Tseed: TypeAlias = Array
Tshape: TypeAlias = Array
U: TypeAlias = Array
Index: TypeAlias = Array

Bool: TypeAlias = Array
UInt8: TypeAlias = Array
Int32: TypeAlias = Array
Int64: TypeAlias = Array
UInt64: TypeAlias = Array
Float32: TypeAlias = Array
Float64: TypeAlias = Array
String: TypeAlias = Array
Resource: TypeAlias = Array
Variant: TypeAlias = Array

DeclaredShape: TypeAlias = tuple[Any, ...] | None
"""The type of a shape attribute: numbers, `None`s and names."""

_FIXED = {
    name: dtypes.as_dtype(name.lower())
    for name in (
        "Bool",
        "UInt8",
        "Int32",
        "Int64",
        "UInt64",
        "Float32",
        "Float64",
        "String",
        "Resource",
        "Variant",
    )
}


def _text(value: Any) -> str:
    return value.decode() if isinstance(value, bytes) else str(value)


_NORMALIZERS: dict[str, Callable[[Any], Any]] = {
    "int": operator.index,
    "float": float,
    "bool": bool,
    "str": _text,
    "DType": lambda value: dtypes.as_dtype(value).base_dtype,
    "DeclaredShape": as_declared,
}


class Port(NamedTuple):
    """An input or an output. It has a type variable, or a fixed type, or neither."""

    name: str
    variable: str | None
    fixed: DType | None
    is_list: bool


class Attribute(NamedTuple):
    kind: str
    """The annotation: "int", "DType", "Sequence[int]" and so on."""
    default: Any
    """`REQUIRED` if there is none."""


REQUIRED = inspect.Parameter.empty


class Signature:
    def __init__(
        self, name: str, kernel: Callable[..., Any], allowed: Mapping[str, frozenset[DType]]
    ) -> None:
        self.name, self.allowed = name, allowed
        self.inputs: list[Port] = []
        self.attributes: dict[str, Attribute] = {}
        declared = inspect.signature(kernel)
        for parameter in declared.parameters.values():
            if parameter.kind is parameter.KEYWORD_ONLY:
                self.attributes[parameter.name] = Attribute(parameter.annotation, parameter.default)
            else:
                self.inputs.append(self._port(parameter.name, parameter.annotation))
        result = declared.return_annotation
        parts = result[6:-1].split(", ") if result.startswith("tuple[") else [result]
        self.outputs = [self._port("output", part) for part in parts if part != "None"]
        self.has_one_output = len(self.outputs) == 1 and not self.outputs[0].is_list
        self.defaults = {
            name: self.normalize(name, attribute.default)
            for name, attribute in self.attributes.items()
            if attribute.default is not REQUIRED
        }

    def _port(self, name: str, annotation: str) -> Port:
        is_list = annotation.startswith("list[")
        element = annotation[5:-1] if is_list else annotation
        if element not in self.allowed and element not in _FIXED and element != "Array":
            raise TypeError(f"{self.name} does not declare the type variable {element}.")
        return Port(
            name, element if element in self.allowed else None, _FIXED.get(element), is_list
        )

    def normalize(self, name: str, value: Any) -> Any:
        kind = self.attributes[name].kind
        if kind in _NORMALIZERS:
            return _NORMALIZERS[kind](value)
        if kind.startswith("Sequence["):
            return tuple(map(_NORMALIZERS.get(kind[9:-1], lambda item: item), value))
        return value

    def complete(self, given: Mapping[str, Any]) -> dict[str, Any]:
        """Every attribute, normalized, from those that a caller gave."""
        attributes = dict(self.defaults)
        for name, value in given.items():
            if name not in self.attributes:
                raise TypeError(f"{self.name} has no attribute {name!r}.")
            if value is not None or name not in attributes:
                attributes[name] = self.normalize(name, value)
        if len(attributes) != len(self.attributes):
            missing = ", ".join(sorted(self.attributes.keys() - attributes.keys()))
            raise TypeError(f"{self.name} needs the attribute {missing}.")
        return attributes

    def group(self, flat: Sequence[Any], lengths: Sequence[int] = ()) -> list[Any]:
        """Arguments from a file's row of inputs. Lists without `lengths` share them equally."""
        lists = sum(port.is_list for port in self.inputs)
        spare = len(flat) - (len(self.inputs) - lists)
        lengths = lengths or [spare // lists for _ in range(lists)]
        if sum(lengths) != spare or min(lengths, default=0) < 0:
            raise ValueError(f"{self.name} cannot take {len(flat)} inputs.")
        items, counts = iter(flat), iter(lengths)
        return [
            [next(items) for _ in range(next(counts))] if port.is_list else next(items)
            for port in self.inputs
        ]

    def bind_types(self, arguments: Sequence[Any]) -> dict[str, DType]:
        """The type variables' values, from tensors or facts. Raises `TypeError` on a misfit."""
        bound: dict[str, DType] = {}
        for port, argument in zip(self.inputs, arguments, strict=True):
            for item in argument if port.is_list else (argument,):
                dtype = item.dtype._base
                wanted = bound.setdefault(port.variable, dtype) if port.variable else port.fixed
                if wanted is not None and wanted is not dtype:
                    raise TypeError(
                        f"{self.name} needs `{port.name}` to be {wanted.name}, "
                        f"but it is {dtype.name}. Use tf.cast."
                    )
                if port.variable and dtype not in self.allowed[port.variable]:
                    raise TypeError(f"{self.name} does not take {dtype.name} for `{port.name}`.")
        return bound

    def implied_attributes(self, arguments: Sequence[Any]) -> dict[str, Any]:
        """The attributes that TensorFlow stores and plait derives: type variables and `N`."""
        implied: dict[str, Any] = dict(self.bind_types(arguments))
        for port, argument in zip(self.inputs, arguments, strict=True):
            if port.is_list and (port.variable or port.fixed):
                implied["N"] = len(argument)
        return implied

    def as_tensorflow_shows(self, name: str, value: Any) -> Any:
        kind = self.attributes[name].kind if name in self.attributes else ""
        if kind == "DeclaredShape":
            return TensorShape(numbers_of(value)).as_proto()
        if kind.startswith("Sequence["):
            return list(value)
        return value.encode() if kind == "str" else value

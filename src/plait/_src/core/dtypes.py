"""TensorFlow's element types."""

from __future__ import annotations

import builtins
from typing import Any

import numpy as np

from plait._src.core.pickling import reduced

_REFERENCE_OFFSET = 100
_by_key: dict[Any, DType] = {}
BY_NUMPY: dict[np.dtype[Any], DType] = {}
"""The numeric types, by NumPy's. Object arrays hold strings, resources and variants alike."""


class DType:
    """The type of a tensor's elements. There is one object for each type."""

    __slots__ = ("_base", "_kind", "_numpy", "as_datatype_enum", "name")
    name: str
    as_datatype_enum: int
    _base: DType
    _kind: str
    _numpy: np.dtype[Any] | None

    def __new__(cls, type_enum: Any) -> DType:
        return as_dtype(type_enum)

    @property
    def base_dtype(self) -> DType:
        return self._base

    @property
    def real_dtype(self) -> DType:
        return {complex64: float32, complex128: float64}.get(self._base, self)

    @property
    def as_numpy_dtype(self) -> Any:
        return object if self._kind == "O" else numpy_dtype(self).type

    @property
    def is_floating(self) -> builtins.bool:
        return self._kind == "f"

    @property
    def is_integer(self) -> builtins.bool:
        return self._kind in "iu"

    @property
    def is_unsigned(self) -> builtins.bool:
        return self._kind == "u"

    @property
    def is_complex(self) -> builtins.bool:
        return self._kind == "c"

    @property
    def is_bool(self) -> builtins.bool:
        return self._kind == "b"

    @property
    def is_numeric(self) -> builtins.bool:
        return self._kind in "iufc"

    @property
    def is_quantized(self) -> builtins.bool:
        return self._kind == "q"

    @property
    def is_numpy_compatible(self) -> builtins.bool:
        return self._base not in (resource, variant)

    @property
    def size(self) -> int:
        return numpy_dtype(self).itemsize

    @property
    def min(self) -> Any:
        return self._limits().min

    @property
    def max(self) -> Any:
        return self._limits().max

    @property
    def limits(self) -> tuple[Any, Any]:
        """The darkest and the brightest value of an image of this type."""
        return 0, (1 if self.is_floating or self.is_bool else self.max)

    def _limits(self) -> Any:
        if self._base is bfloat16:
            import ml_dtypes

            return ml_dtypes.finfo(numpy_dtype(self))
        if self._kind not in "iuf":
            raise TypeError(f"{self.name} has no smallest or largest value.")
        return (np.finfo if self._kind == "f" else np.iinfo)(numpy_dtype(self))

    def is_compatible_with(self, other: Any) -> builtins.bool:
        other = as_dtype(other)
        return self is other or self is other._base

    def is_subtype_of(self, other: Any) -> builtins.bool:
        return self == other

    def most_specific_common_supertype(self, types: Any) -> DType | None:
        return self if all(self == other for other in types) else None

    def __eq__(self, other: object) -> builtins.bool:
        if type(other) is DType:
            return self is other
        try:
            return self is as_dtype(other)
        except TypeError:
            return False

    __hash__ = object.__hash__

    def __reduce__(self) -> tuple[Any, ...]:
        return reduced("dtype", self.name)

    def __repr__(self) -> str:
        return f"tf.{self.name}"

    def __str__(self) -> str:
        return f"<dtype: {self.name!r}>"


def _define(name: str, number: int, kind: str, numpy_name: str | None) -> DType:
    base, reference = object.__new__(DType), object.__new__(DType)
    for dtype, suffix, offset in ((base, "", 0), (reference, "_ref", _REFERENCE_OFFSET)):
        dtype.name, dtype.as_datatype_enum = name + suffix, number + offset
        dtype._base, dtype._kind = base, kind
        dtype._numpy = None if numpy_name is None else np.dtype(numpy_name)
        _by_key[dtype.name] = _by_key[dtype.as_datatype_enum] = dtype
    if numpy_name is not None and kind not in "Oq":
        BY_NUMPY[np.dtype(numpy_name)] = base
    return base


float32 = _define("float32", 1, "f", "float32")
float64 = _define("float64", 2, "f", "float64")
int32 = _define("int32", 3, "i", "int32")
uint8 = _define("uint8", 4, "u", "uint8")
int16 = _define("int16", 5, "i", "int16")
int8 = _define("int8", 6, "i", "int8")
string = _define("string", 7, "O", "object")
complex64 = _define("complex64", 8, "c", "complex64")
int64 = _define("int64", 9, "i", "int64")
bool = _define("bool", 10, "b", "bool")
qint8 = _define("qint8", 11, "q", "int8")
quint8 = _define("quint8", 12, "q", "uint8")
qint32 = _define("qint32", 13, "q", "int32")
bfloat16 = _define("bfloat16", 14, "f", None)
qint16 = _define("qint16", 15, "q", "int16")
quint16 = _define("quint16", 16, "q", "uint16")
uint16 = _define("uint16", 17, "u", "uint16")
complex128 = _define("complex128", 18, "c", "complex128")
float16 = _define("float16", 19, "f", "float16")
resource = _define("resource", 20, "O", "object")
variant = _define("variant", 21, "O", "object")
uint32 = _define("uint32", 22, "u", "uint32")
uint64 = _define("uint64", 23, "u", "uint64")

_by_key.update({"half": float16, "float": float32, "double": float64})
_by_key.update({float: float32, builtins.bool: bool, object: string, str: string, bytes: string})

FLOATS = frozenset({float16, bfloat16, float32, float64})
COMPLEX = frozenset({complex64, complex128})
SIGNED_INTEGERS = frozenset({int8, int16, int32, int64})
INTEGERS = SIGNED_INTEGERS | {uint8, uint16, uint32, uint64}
INDICES = frozenset({int32, int64})
INEXACT = FLOATS | COMPLEX
REALS = FLOATS | INTEGERS
NUMBERS = REALS | COMPLEX
ANY = NUMBERS | {bool, string, resource, variant}


def numpy_dtype(dtype: DType) -> np.dtype[Any]:
    if dtype._numpy is None:
        import ml_dtypes

        dtype._numpy = np.dtype(ml_dtypes.bfloat16)
        BY_NUMPY[dtype._numpy] = bfloat16
    return dtype._numpy


def reference_to(dtype: DType) -> DType:
    return _by_key[dtype._base.as_datatype_enum + _REFERENCE_OFFSET]


def as_dtype(type_value: Any) -> DType:
    """The `DType` for a name, a `DataType` number, or a NumPy or Python type."""
    if type(type_value) is DType:
        return type_value
    if isinstance(type_value, (str, int, type)) and type_value in _by_key:
        return _by_key[type_value]
    if isinstance(type_value, (np.dtype, type)):
        found = np.dtype(type_value)
        if found in BY_NUMPY:
            return BY_NUMPY[found]
        if found.kind in "SUT" or (found.kind == "O" and not isinstance(type_value, type)):
            return string
        if found.name in _by_key:
            return _by_key[found.name]
    raise TypeError(f"{type_value!r} is not a TensorFlow dtype.")


QUANTIZED_DTYPES = frozenset(dtype for dtype in _by_key.values() if dtype.is_quantized)

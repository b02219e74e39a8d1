"""Python's operators, shared by tensors and variables."""

from __future__ import annotations

import contextlib
from typing import Any, ClassVar

from plait._src.core import dtypes, seams, switches
from plait._src.core.pickling import PickledByAttributes
from plait._src.core.tracebacks import RaggedOperandError, entry_point, hide_frames

_REFLECTED = "add and div floordiv matmul mod mul or pow sub truediv xor"
_UNREFLECTED = "abs eq ge getitem gt invert le lt ne neg"

_MIRRORED = {"Less": "__gt__", "LessEqual": "__ge__", "Greater": "__lt__", "GreaterEqual": "__le__"}
_MIRRORED |= {"Equal": "__eq__", "NotEqual": "__ne__"}


def _left_to(other: Any, operator: str, tensor: Any, error: Exception) -> Any:
    """Let a foreign operand, such as Keras's symbolic tensor, do what a tensor could not."""
    reflection = getattr(type(other), f"__r{operator}__", None)
    if isinstance(error, RaggedOperandError):
        reflection = reflection or getattr(type(other), _MIRRORED.get(operator, ""), None)
        return reflection(other, tensor) if reflection else NotImplemented
    is_foreign = not type(other).__module__.startswith(("builtins", "numpy", "plait", "tensorflow"))
    if reflection and is_foreign and isinstance(error, (TypeError, ValueError)):
        with contextlib.suppress(TypeError, ValueError):
            return reflection(other, tensor)
    return NotImplemented


def _compared(op_name: str, tensor: Any, other: Any) -> Any:
    try:
        return seams.apply_named(op_name).call(tensor, other, incompatible_shape_error=False)
    except RaggedOperandError as error:
        if (result := _left_to(other, op_name, tensor, error)) is NotImplemented:
            raise
        return result


def _binary(op_name: str, node_name: str, on_booleans: str | None = None) -> tuple[Any, Any]:
    """An operator and its reflection. Programs fetch their nodes by TensorFlow's `node_name`."""

    def beside_mask(other: Any) -> str:
        # A mask times numbers is a common slip, whose error should name the op that was meant.
        is_slip = op_name == "Mul" and getattr(getattr(other, "dtype", None), "is_numeric", False)
        return op_name if is_slip or on_booleans is None else on_booleans

    # Operators hide plait's frames themselves: unlike an entry point, a `try` costs nothing.
    def forward(self: Any, other: Any) -> Any:
        name = beside_mask(other) if on_booleans and self.dtype._kind == "b" else op_name
        try:
            return seams.apply_named(name).call(self, other, name=node_name)
        except Exception as error:
            if (result := _left_to(other, node_name, self, error)) is not NotImplemented:
                return result
            hide_frames(error)
            raise

    def reflected(self: Any, other: Any) -> Any:
        name = beside_mask(other) if on_booleans and self.dtype._kind == "b" else op_name
        try:
            return seams.apply_named(name).call(other, self, name=node_name)
        except Exception as error:
            hide_frames(error)
            raise

    return forward, reflected


class Operators:
    __slots__ = ()
    dtype: dtypes.DType

    # Makes `array + tensor` defer to the tensor.
    __array_priority__ = 100

    OVERLOADABLE_OPERATORS: ClassVar[set[str]] = {
        *(f"__{side}{name}__" for name in _REFLECTED.split() for side in ("", "r")),
        *(f"__{name}__" for name in _UNREFLECTED.split()),
    }

    def _compares_by_identity(self) -> bool:
        return not switches.tensor_equality

    __add__, __radd__ = _binary("AddV2", "add")
    __sub__, __rsub__ = _binary("Sub", "sub")
    __mul__, __rmul__ = _binary("Mul", "mul", "LogicalAnd")
    __floordiv__, __rfloordiv__ = _binary("FloorDiv", "floordiv")
    __mod__, __rmod__ = _binary("FloorMod", "mod")
    __pow__, __rpow__ = _binary("Pow", "pow")
    __and__, __rand__ = _binary("BitwiseAnd", "and", "LogicalAnd")
    __or__, __ror__ = _binary("BitwiseOr", "or", "LogicalOr")
    __xor__, __rxor__ = _binary("BitwiseXor", "xor", "NotEqual")
    __lt__, __gt__ = _binary("Less", "Less")[0], _binary("Greater", "Greater")[0]
    __le__, __ge__ = (
        _binary("LessEqual", "LessEqual")[0],
        _binary("GreaterEqual", "GreaterEqual")[0],
    )

    @entry_point
    def __truediv__(self, other: Any) -> Any:
        try:
            return seams.true_divide(self, other, "truediv")
        except Exception as error:
            if (result := _left_to(other, "truediv", self, error)) is not NotImplemented:
                return result
            raise

    @entry_point
    def __rtruediv__(self, other: Any) -> Any:
        return seams.true_divide(other, self, "truediv")

    @entry_point
    def __div__(self, other: Any) -> Any:
        """Python 2's `/`. Classes that act as tensors copy it along with the other operators."""
        return self.__floordiv__(other) if self.dtype.is_integer else self.__truediv__(other)

    @entry_point
    def __rdiv__(self, other: Any) -> Any:
        return self.__rfloordiv__(other) if self.dtype.is_integer else self.__rtruediv__(other)

    def __nonzero__(self) -> bool:
        return bool(self)

    @entry_point
    def __matmul__(self, other: Any) -> Any:
        try:
            return seams.matrix_multiply(self, other)
        except Exception as error:
            if (result := _left_to(other, "matmul", self, error)) is not NotImplemented:
                return result
            raise

    @entry_point
    def __rmatmul__(self, other: Any) -> Any:
        return seams.matrix_multiply(other, self)

    @entry_point
    def __neg__(self) -> Any:
        return seams.apply_named("Neg").call(self)

    @entry_point
    def __abs__(self) -> Any:
        return seams.absolute(self)

    @entry_point
    def __divmod__(self, other: Any) -> Any:
        return self.__floordiv__(other), self.__mod__(other)

    @entry_point
    def __rdivmod__(self, other: Any) -> Any:
        return self.__rfloordiv__(other), self.__rmod__(other)

    @entry_point
    def __round__(self, ndigits: int | None = None) -> Any:
        """Halves go to even, as in Python. The result is a tensor of the same dtype."""
        nearest = seams.apply_named("Round")
        if not ndigits or (ndigits > 0 and self.dtype.is_integer):
            return nearest(self)
        if self.dtype.is_integer:
            raise TypeError("round() of integers to tens needs a float tensor. Use tf.cast.")
        return nearest(self.__mul__(10.0**ndigits)) / 10.0**ndigits

    @entry_point
    def __invert__(self) -> Any:
        return seams.apply_named("Invert" if self.dtype.is_integer else "LogicalNot")(self)

    @entry_point
    def __getitem__(self, key: Any) -> Any:
        return seams.get_item(self, key)

    @entry_point
    def __eq__(self, other: object) -> Any:
        if other is None or self._compares_by_identity():
            return self is other
        return _compared("Equal", self, other)

    @entry_point
    def __ne__(self, other: object) -> Any:
        if other is None or self._compares_by_identity():
            return self is not other
        return _compared("NotEqual", self, other)

    def __hash__(self) -> int:
        if not self._compares_by_identity():
            raise TypeError(f"A {type(self).__name__} is unhashable. Use its .ref() as the key.")
        return id(self)

    def ref(self) -> Reference:
        """A hashable stand-in, for use in sets and as a dictionary key."""
        return Reference(self)

    experimental_ref = ref


class Reference(PickledByAttributes):
    """Compares and hashes by the identity of the tensor or variable that it wraps."""

    __slots__ = ("_wrapped",)

    def __init__(self, wrapped: Any) -> None:
        self._wrapped = wrapped

    def deref(self) -> Any:
        return self._wrapped

    @entry_point
    def __eq__(self, other: object) -> bool:
        return isinstance(other, Reference) and other._wrapped is self._wrapped

    def __hash__(self) -> int:
        return id(self._wrapped)

    def __lt__(self, other: Reference) -> bool:
        """An arbitrary order, so that `nest` can sort a dictionary's keys."""
        if not isinstance(other, Reference):
            return NotImplemented
        return id(self._wrapped) < id(other._wrapped)

    def __repr__(self) -> str:
        return f"<Reference wrapping {self._wrapped!r}>"

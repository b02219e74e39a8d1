"""The elementwise primitives in IR. Each gives exactly what its NumPy kernel defines."""

from __future__ import annotations

from collections.abc import Callable, Sequence

import numpy as np

from plait._src.compiler import circular, error_function, transcendental
from plait._src.compiler.vectors import Vectors
from plait._src.core import dtypes
from plait._src.core.dtypes import DType
from plait._src.core.facts import Array

Fail = Callable[[str], None]
"""Takes a mask of the lanes in which an op has failed."""

# The instruction for floats, for signed integers, and for unsigned ones and bools.
_INSTRUCTIONS = {
    "AddV2": ("fadd", "add", "add"),
    "Sub": ("fsub", "sub", "sub"),
    "Mul": ("fmul", "mul", "mul"),
    "Term": ("fmul", "mul", "mul"),
    "Less": ("fcmp olt", "icmp slt", "icmp ult"),
    "LessEqual": ("fcmp ole", "icmp sle", "icmp ule"),
    "Greater": ("fcmp ogt", "icmp sgt", "icmp ugt"),
    "GreaterEqual": ("fcmp oge", "icmp sge", "icmp uge"),
    "Equal": ("fcmp oeq", "icmp eq", "icmp eq"),
    "NotEqual": ("fcmp une", "icmp ne", "icmp ne"),
    "LogicalAnd": ("and",) * 3,
    "LogicalOr": ("or",) * 3,
    "BitwiseAnd": ("and",) * 3,
    "BitwiseOr": ("or",) * 3,
    "BitwiseXor": ("xor",) * 3,
}
_FLOAT_INTRINSICS = {
    "Abs": "fabs",
    "Sqrt": "sqrt",
    "Floor": "floor",
    "Ceil": "ceil",
    "Round": "rint",
}
_FLOAT_FUNCTIONS: dict[str, Callable[..., str]] = {
    "Exp": transcendental.exp,
    "Expm1": transcendental.expm1,
    "Log": transcendental.log,
    "Log1p": transcendental.log1p,
    "Tanh": transcendental.tanh,
    "Pow": transcendental.power,
    "Sin": circular.sin,
    "Cos": circular.cos,
    "Atan2": circular.atan2,
    "Erf": error_function.erf,
    "Erfc": error_function.erfc,
}
COMBINERS = {"sum": "AddV2", "product": "Mul", "max": "Maximum", "min": "Minimum"}

COSTS = {"Exp": 14, "Expm1": 30, "Log": 24, "Log1p": 32, "Tanh": 24, "Sqrt": 10, "RealDiv": 6}
COSTS |= {"Sin": 28, "Cos": 28, "Atan2": 40, "Erf": 24, "Erfc": 40, "Pow": 100}
COSTS |= {"FloorDiv": 40, "FloorMod": 40, "Pick": 8}
"""Roughly, in multiply-adds for each element. Other ops cost one."""


def failure_of(name: str, dtype: DType) -> str | None:
    """The error that an op on operands of this type can meet."""
    if dtype.is_integer and name in ("RealDiv", "FloorDiv", "FloorMod"):
        return "Integer division by zero."
    if dtype.is_integer and not dtype.is_unsigned and name == "Pow":
        return "An integer cannot be raised to a negative power."
    return None


def _is_signed(dtype: DType) -> bool:
    return dtype.is_integer and not dtype.is_unsigned


def combine(v: Vectors, name: str, left: str, right: str) -> str:
    """A binary op that cannot fail."""
    if name in _INSTRUCTIONS:
        kind = 0 if v.dtype.is_floating else 1 if _is_signed(v.dtype) else 2
        return v.binary(_INSTRUCTIONS[name][kind], left, right)
    ahead = combine(v, {"Maximum": "Greater", "Minimum": "Less"}[name], left, right)
    result = v.select(ahead, left, right)
    if v.dtype.is_floating:
        return v.select(v.binary("fcmp uno", left, left), left, result)
    return result


def emit(v: Vectors, name: str, operands: Sequence[str], result: DType, fail: Fail) -> str:
    """`v` has the type of the last operand, or for `Checked` of the first."""
    x = operands[0]
    if name == "Copy":
        return x
    if name == "Cast":
        return cast(v, x, v.of(result))
    if name == "Reinterpret":
        return v.convert("bitcast", x, v.of(result))
    if name == "SelectV2":
        return v.select(*operands)
    if name in ("AtLeast", "AtMost", "Rectified"):
        return _clamped(v, name, *operands)
    if name == "Checked":
        fail(v.of(dtypes.bool).binary("xor", operands[1], 1))
        return x
    if name in _INSTRUCTIONS or name in ("Maximum", "Minimum"):
        return combine(v, name, *operands)
    if v.dtype.is_floating:
        return _on_floats(v, name, operands)
    return _on_integers(v, name, operands, fail)


def clamp_for(name: str, limit: Array) -> str:
    """A cheaper operation than `Maximum` or `Minimum`, if this constant operand allows one."""
    if (abs(limit) > 0).all():
        return "AtLeast" if name == "Maximum" else "AtMost"
    return (
        "Rectified" if name == "Maximum" and not (limit.any() or np.signbit(limit).any()) else name
    )


def _clamped(v: Vectors, name: str, x: str, limit: str) -> str:
    # In this form it is one instruction, which gives `x` if that is NaN or equal to the limit.
    result = v.select(v.binary("fcmp olt" if name == "AtMost" else "fcmp ogt", limit, x), limit, x)
    # Adding zero turns a negative zero into the limit.
    return v.binary("fadd", result, limit) if name == "Rectified" else result


def _on_floats(v: Vectors, name: str, operands: Sequence[str]) -> str:
    if name in _FLOAT_INTRINSICS:
        return v.intrinsic(_FLOAT_INTRINSICS[name], *operands)
    if name in _FLOAT_FUNCTIONS:
        return _FLOAT_FUNCTIONS[name](v, *operands)
    if name == "Neg":
        return v.function.value(f"fneg {v.type} {operands[0]}")
    if name == "FloorMod":
        return _floored_remainder(v, v.binary("frem", *operands), operands[1])[0]
    quotient = v.binary("fdiv", *operands)
    return {"RealDiv": quotient}[name] if name != "FloorDiv" else v.intrinsic("floor", quotient)


def _floored_remainder(v: Vectors, remainder: str, divisor: str) -> tuple[str, str]:
    """A remainder with the divisor's sign, and the lanes in which that took a correction."""
    zero, flags = v.constant(0), v.of(dtypes.bool)
    signs = [combine(v, "Less", side, zero) for side in (remainder, divisor)]
    corrected = flags.binary(
        "and", flags.binary("xor", *signs), combine(v, "NotEqual", remainder, zero)
    )
    return v.select(corrected, combine(v, "AddV2", remainder, divisor), remainder), corrected


def _on_integers(v: Vectors, name: str, operands: Sequence[str], fail: Fail) -> str:
    x = operands[0]
    if name in ("Floor", "Ceil", "Round"):
        return x
    if name in ("Invert", "LogicalNot"):
        return v.binary("xor", x, -1)
    if name == "Neg":
        return v.binary("sub", 0, x)
    if name == "Abs":
        return v.select(combine(v, "Less", x, v.constant(0)), v.binary("sub", 0, x), x)
    if name in ("LeftShift", "RightShift"):
        count = combine(v, "Minimum", operands[1], v.constant(8 * v.dtype.size - 1))
        shift = "shl" if name == "LeftShift" else "ashr" if _is_signed(v.dtype) else "lshr"
        return v.binary(shift, x, combine(v, "Maximum", count, v.constant(0)))
    if name == "Pow":
        return _integer_power(v, x, operands[1], fail)
    return _integer_division(v, x, operands[1], fail)[name]


def _truncated_quotient(v: Vectors, x: str, y: str) -> str:
    if v.dtype.size == 8:
        return v.binary("sdiv" if _is_signed(v.dtype) else "udiv", x, y)
    # Only floats are divided a vector at a time. With bits to spare, none rounds up to an integer.
    real = v.of(dtypes.float64 if v.dtype.size == 4 else dtypes.float32)
    quotient = real.binary("fdiv", cast(v, x, real), cast(v, y, real))
    return real.convert("fptosi" if _is_signed(v.dtype) else "fptoui", quotient, v)


def _integer_division(v: Vectors, x: str, y: str, fail: Fail) -> dict[str, str]:
    # The processor traps on a divisor of 0, and on the most negative number divided by -1.
    by_zero = v.binary("icmp eq", y, 0)
    fail(by_zero)
    y = v.select(by_zero, 1, y)
    if _is_signed(v.dtype):
        negates = v.binary("icmp eq", y, -1)
        quotient = _truncated_quotient(v, x, v.select(negates, 1, y))
        quotient = v.select(negates, v.binary("sub", 0, x), quotient)
    else:
        quotient = _truncated_quotient(v, x, y)
    remainder, corrected = _floored_remainder(
        v, v.binary("sub", x, v.binary("mul", quotient, y)), y
    )
    floored = v.select(corrected, v.binary("sub", quotient, 1), quotient)
    return {"RealDiv": quotient, "FloorDiv": floored, "FloorMod": remainder}


def _integer_power(v: Vectors, x: str, y: str, fail: Fail) -> str:
    function = v.function
    if _is_signed(v.dtype):
        fail(v.binary("icmp slt", y, 0))
    total, square, rest = (function.variable(v.type, start) for start in (v.constant(1), x, y))
    with function.loop(0, 8 * v.dtype.size):
        so_far, factor, bits = map(function.get, (total, square, rest))
        is_odd = v.convert("trunc", bits, v.of(dtypes.bool))
        function.set(total, v.select(is_odd, v.binary("mul", so_far, factor), so_far))
        function.set(square, v.binary("mul", factor, factor))
        function.set(rest, v.binary("lshr", bits, 1))
    return function.get(total)


def cast(v: Vectors, x: str, to: Vectors) -> str:
    source, result = v.dtype, to.dtype
    if v.type == to.type:
        return x
    if result.is_bool:
        return combine(v, "NotEqual", x, v.constant(0))
    if result.is_floating and source.is_floating:
        return v.convert("fpext" if result.size > source.size else "fptrunc", x, to)
    if result.is_floating:
        return v.convert("sitofp" if _is_signed(source) else "uitofp", x, to)
    if not source.is_floating:
        if result.size < source.size:
            return v.convert("trunc", x, to)
        return v.convert("sext" if _is_signed(source) else "zext", x, to)
    # Out of range, a conversion is undefined in IR. TensorFlow on x86 gives the lowest integer.
    wide = v.of(dtypes.int32 if result.size < 4 or result is dtypes.int32 else dtypes.int64)
    fits = v.binary("fcmp olt", v.intrinsic("fabs", x), -float(wide.dtype.min))
    whole = wide.select(fits, v.convert("fptosi", x, wide), wide.dtype.min)
    if result is dtypes.uint64:
        large = v.convert("fptoui", _below(v, x, 2.0**64), to)
        return to.select(v.binary("fcmp oge", x, 2.0**63), large, whole)
    return cast(wide, whole, to)


def _below(v: Vectors, x: str, limit: float) -> str:
    return v.select(v.binary("fcmp olt", x, limit), x, 0)

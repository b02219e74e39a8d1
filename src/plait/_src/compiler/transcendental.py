"""exp, log and their kin on vectors, right for NaN, the infinities and the tails."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

from plait._src.compiler.vectors import Vectors
from plait._src.core import dtypes


class _Format(NamedTuple):
    bits: dtypes.DType
    fraction_bits: int
    bias: int
    exp_degree: int
    """Of the Taylor series that reaches full precision on [-ln(2)/2, ln(2)/2]."""
    exp_series: Sequence[float]
    """One that is as exact relative to the exponential, though not to its distance from 1."""
    log_terms: int
    ln2_high: float
    """ln(2), cut short so that its product with any exponent is exact."""
    ln2_low: float


# These were fitted for the least greatest relative error: 9e-8 for exp, and for
# tanh(x) = x * P(x**2) / Q(x**2), 2e-8 up to 9. Past that, the quotient rises above 1.
_SHORT_EXP = (1, 0.999999707, 0.499991495, 0.166676362, 0.04189793, 0.00829031473)
_TANH_NUMERATOR = (1, 0.133839805, 0.00349899632, 2.06612668e-05, 1.34198281e-08)
_TANH_DENOMINATOR = (1, 0.46717302, 0.0258902073, 0.000329103878, 7.80473183e-07)
_LONG_EXP = tuple(1 / math.factorial(k) for k in range(13))

_FORMATS = {
    dtypes.float32: _Format(
        dtypes.int32, 23, 127, 7, _SHORT_EXP, 5, 355 / 512, math.log(2) - 355 / 512
    ),
    dtypes.float64: _Format(
        dtypes.int64, 52, 1023, 13, _LONG_EXP, 11, 2977044471 / 2**32, 1.9082149292705877e-10
    ),
}


def _polynomial(v: Vectors, x: str, coefficients: Sequence[float]) -> str:
    total = v.constant(coefficients[-1])
    for coefficient in reversed(coefficients[:-1]):
        total = v.intrinsic("fmuladd", total, x, coefficient)
    return total


def _at_most(v: Vectors, x: str, high: float) -> str:
    # Written so that NaN, which compares false, passes through.
    return v.select(v.binary("fcmp olt", high, x), high, x)


def _at_least(v: Vectors, x: str, low: float) -> str:
    return v.select(v.binary("fcmp ogt", low, x), low, x)


def _split(v: Vectors, x: str, bias: int) -> tuple[str, str]:
    """2 to the power of `n + bias`, and the small `r`, for which `x = n * ln(2) + r`."""
    form = _FORMATS[v.dtype]
    bits = v.of(form.bits)
    # Adding this rounds to an integer, and leaves the power's exponent in the low bits.
    shift = 1.5 * 2**form.fraction_bits + form.bias + bias
    shifted = v.intrinsic("fmuladd", x, 1 / math.log(2), shift)
    whole = v.binary("fsub", shifted, shift)
    rest = v.intrinsic("fmuladd", whole, -form.ln2_high, x)
    rest = v.intrinsic("fmuladd", whole, -form.ln2_low, rest)
    power = bits.binary("shl", v.convert("bitcast", shifted, bits), form.fraction_bits)
    return bits.convert("bitcast", power, v), rest


def exp(v: Vectors, x: str) -> str:
    """Results under 1.5 times the smallest normal number are flushed, as denormals are."""
    form = _FORMATS[v.dtype]
    low, high = (1 - form.bias) * math.log(2), (form.bias + 2) * math.log(2)
    # Half the power, since the largest results need one that is itself too large.
    power, rest = _split(v, _at_least(v, _at_most(v, x, high), low), -1)
    return v.binary("fmul", _polynomial(v, rest, [2 * each for each in form.exp_series]), power)


def _moderate_expm1(v: Vectors, x: str) -> str:
    scale, rest = _split(v, x, 0)
    degree = _FORMATS[v.dtype].exp_degree
    series = _polynomial(v, rest, [1 / math.factorial(k) for k in range(1, degree + 1)])
    return v.intrinsic("fmuladd", scale, v.binary("fmul", series, rest), v.binary("fsub", scale, 1))


def expm1(v: Vectors, x: str) -> str:
    moderate = _moderate_expm1(v, _at_least(v, _at_most(v, x, 40), -40))
    return v.select(v.binary("fcmp ogt", x, 40), exp(v, x), v.intrinsic("copysign", moderate, x))


def tanh(v: Vectors, x: str) -> str:
    if v.dtype is dtypes.float32:
        x = _at_least(v, _at_most(v, x, 11), -11)
        square = v.binary("fmul", x, x)
        numerator = v.binary("fmul", x, _polynomial(v, square, _TANH_NUMERATOR))
        quotient = v.binary("fdiv", numerator, _polynomial(v, square, _TANH_DENOMINATOR))
        return _at_least(v, _at_most(v, quotient, 1), -1)
    magnitude = _at_most(v, v.intrinsic("fabs", x), 20)
    grown = _moderate_expm1(v, v.binary("fadd", magnitude, magnitude))
    return v.intrinsic("copysign", v.binary("fdiv", grown, v.binary("fadd", grown, 2)), x)


def log(v: Vectors, x: str) -> str:
    form = _FORMATS[v.dtype]
    bits = v.of(form.bits)
    # x = m * 2**n with m in [sqrt(1/2), sqrt(2)), and log(m) = 2 * atanh((m - 1) / (m + 1)).
    raw = v.convert("bitcast", x, bits)
    lowest = v.convert("bitcast", v.constant(math.sqrt(0.5)), bits)
    exponent = bits.binary("ashr", bits.binary("sub", raw, lowest), form.fraction_bits)
    scaled = bits.binary("sub", raw, bits.binary("shl", exponent, form.fraction_bits))
    fraction = bits.convert("bitcast", scaled, v)
    ratio = v.binary("fdiv", v.binary("fsub", fraction, 1), v.binary("fadd", fraction, 1))
    terms = [2 / (2 * k + 1) for k in range(form.log_terms)]
    series = v.binary("fmul", ratio, _polynomial(v, v.binary("fmul", ratio, ratio), terms))
    narrow = v.of(dtypes.int32)
    if form.bits is not dtypes.int32:
        exponent = bits.convert("trunc", exponent, narrow)
    result = v.intrinsic("fmuladd", narrow.convert("sitofp", exponent, v), math.log(2), series)
    result = v.select(v.binary("fcmp oeq", x, math.inf), math.inf, result)
    result = v.select(v.binary("fcmp oeq", x, 0), -math.inf, result)
    return v.select(v.binary("fcmp ult", x, 0), math.nan, result)


def log1p(v: Vectors, x: str) -> str:
    # The last factor undoes the rounding of 1 + x.
    total = v.binary("fadd", x, 1)
    result = v.binary("fmul", log(v, total), v.binary("fdiv", x, v.binary("fsub", total, 1)))
    result = v.select(v.binary("fcmp oeq", x, math.inf), x, result)
    return v.select(v.binary("fcmp oeq", total, 1), x, result)

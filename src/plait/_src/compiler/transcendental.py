"""exp, log and their kin on vectors, right for NaN, the infinities and the tails."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

from plait._src.compiler.series import at_most, economized, odd_ratio, polynomial, within
from plait._src.compiler.vectors import Vectors
from plait._src.core import dtypes


class _Format(NamedTuple):
    bits: dtypes.DType
    fraction_bits: int
    bias: int
    exp_terms: int
    log_terms: int
    """How many terms, past the leading ones, give each series full precision."""
    ln2_high: float
    """ln(2), cut short so that its product with any exponent is exact."""
    ln2_low: float


_FORMATS = {
    dtypes.float32: _Format(dtypes.int32, 23, 127, 5, 3, 355 / 512, math.log(2) - 355 / 512),
    dtypes.float64: _Format(
        dtypes.int64, 52, 1023, 10, 7, 2977044471 / 2**32, 1.9082149292705877e-10
    ),
}

# These were fitted for the least greatest relative error: 9e-8 for exp, and for
# tanh(x) = x * P(x**2) / Q(x**2), 2e-8 up to 9. Past that, the quotient rises above 1.
_SHORT_EXP = (1, 0.999999707, 0.499991495, 0.166676362, 0.04189793, 0.00829031473)
_TANH_NUMERATOR = (1, 0.133839805, 0.00349899632, 2.06612668e-05, 1.34198281e-08)
_TANH_DENOMINATOR = (1, 0.46717302, 0.0258902073, 0.000329103878, 7.80473183e-07)


def _exp_term(k: int) -> float:
    return 1 / math.factorial(k + 2)


def _log_term(k: int) -> float:
    return 2 / (2 * k + 3)


def _exp_tail(count: int) -> list[float]:
    """(exp(r) - 1 - r) / r**2, for r within ln(2) / 2 of zero."""
    return economized(_exp_term, -0.347, 0.347, count)


def _log_tail(count: int) -> list[float]:
    """(2 * atanh(s) - 2 * s) / s**3 in powers of s**2, for the values of `_ratio`."""
    return economized(_log_term, 0, 0.0295, count)


def _doublings(v: Vectors, x: str, bias: int) -> tuple[str, str]:
    """The integer `n` that is nearest to `x / ln(2)`, and 2 to the power of `n + bias`."""
    form = _FORMATS[v.dtype]
    bits = v.of(form.bits)
    # Adding this rounds to an integer, and leaves the power's exponent in the low bits.
    shift = 1.5 * 2**form.fraction_bits + form.bias + bias
    shifted = v.intrinsic("fmuladd", x, 1 / math.log(2), shift)
    scale = bits.binary("shl", v.convert("bitcast", shifted, bits), form.fraction_bits)
    return v.binary("fsub", shifted, shift), bits.convert("bitcast", scale, v)


def _split(v: Vectors, x: str, bias: int) -> tuple[str, str]:
    """2 to the power of `n + bias`, and the small `r`, for which `x = n * ln(2) + r`."""
    form, (whole, scale) = _FORMATS[v.dtype], _doublings(v, x, bias)
    rest = v.intrinsic("fmuladd", whole, -form.ln2_high, x)
    return scale, v.intrinsic("fmuladd", whole, -form.ln2_low, rest)


def _within_exponents(v: Vectors, x: str) -> str:
    bias = _FORMATS[v.dtype].bias
    return within(v, x, (1 - bias) * math.log(2), (bias + 2) * math.log(2))


def _exp_by(v: Vectors, x: str, series: Sequence[float]) -> str:
    # Half the power, since the largest results need one that is itself too large.
    scale, rest = _split(v, _within_exponents(v, x), -1)
    return v.binary("fmul", polynomial(v, rest, [2 * each for each in series]), scale)


def exp(v: Vectors, x: str) -> str:
    """Results under 1.5 times the smallest normal number are flushed, as denormals are."""
    if v.dtype is dtypes.float32:
        return _exp_by(v, x, _SHORT_EXP)
    return _exp_by(v, x, [1, 1, *_exp_tail(_FORMATS[v.dtype].exp_terms)])


def _moderate_expm1(v: Vectors, x: str) -> str:
    scale, rest = _split(v, x, 0)
    series = polynomial(v, rest, [1, *_exp_tail(_FORMATS[v.dtype].exp_terms)])
    return v.intrinsic("fmuladd", scale, v.binary("fmul", series, rest), v.binary("fsub", scale, 1))


def expm1(v: Vectors, x: str) -> str:
    moderate = _moderate_expm1(v, within(v, x, -40, 40))
    return v.select(v.binary("fcmp ogt", x, 40), exp(v, x), v.intrinsic("copysign", moderate, x))


def tanh(v: Vectors, x: str) -> str:
    if v.dtype is dtypes.float32:
        return odd_ratio(v, x, 11, _TANH_NUMERATOR, _TANH_DENOMINATOR)
    magnitude = at_most(v, v.intrinsic("fabs", x), 20)
    grown = _moderate_expm1(v, v.binary("fadd", magnitude, magnitude))
    return v.intrinsic("copysign", v.binary("fdiv", grown, v.binary("fadd", grown, 2)), x)


def _factored(v: Vectors, x: str) -> tuple[str, str]:
    """`n` and `m`, for which `x = m * 2**n` and `m` is in [sqrt(1/2), sqrt(2))."""
    form = _FORMATS[v.dtype]
    bits, narrow = v.of(form.bits), v.of(dtypes.int32)
    raw = v.convert("bitcast", x, bits)
    above = bits.binary("sub", raw, v.convert("bitcast", v.constant(math.sqrt(0.5)), bits))
    scaled = bits.binary("sub", raw, bits.binary("and", above, -(1 << form.fraction_bits)))
    if form.bits is not dtypes.int32:
        above = bits.convert("trunc", bits.binary("lshr", above, 32), narrow)
    exponent = narrow.binary("ashr", above, form.fraction_bits % 32)
    return narrow.convert("sitofp", exponent, v), bits.convert("bitcast", scaled, v)


def _ratio(v: Vectors, m: str) -> str:
    """`s`, for which `log(m) = 2 * atanh(s)`."""
    return v.binary("fdiv", v.binary("fsub", m, 1), v.binary("fadd", m, 1))


def _at_the_ends(v: Vectors, x: str, logarithm: str) -> str:
    """`logarithm`, corrected where `x` is zero, infinite or NaN."""
    logarithm = v.select(v.binary("fcmp olt", x, math.inf), logarithm, x)
    return v.select(v.binary("fcmp oeq", x, 0), -math.inf, logarithm)


def _positive_log(v: Vectors, exponent: str, fraction: str, terms: int) -> str:
    ratio = _ratio(v, fraction)
    series = polynomial(v, v.binary("fmul", ratio, ratio), [2, *_log_tail(terms)])
    return v.intrinsic("fmuladd", exponent, math.log(2), v.binary("fmul", ratio, series))


def log(v: Vectors, x: str) -> str:
    result = _positive_log(v, *_factored(v, x), _FORMATS[v.dtype].log_terms)
    return v.select(v.binary("fcmp olt", x, 0), math.nan, _at_the_ends(v, x, result))


def log1p(v: Vectors, x: str) -> str:
    # The last factor undoes the rounding of 1 + x.
    total = v.binary("fadd", x, 1)
    result = v.binary("fmul", log(v, total), v.binary("fdiv", x, v.binary("fsub", total, 1)))
    result = v.select(v.binary("fcmp oeq", x, math.inf), x, result)
    return v.select(v.binary("fcmp oeq", total, 1), x, result)


def power(v: Vectors, x: str, y: str) -> str:
    """It works in more than the type's precision, so that 10 to the power of 3 is exactly 1000."""
    flags, base = v.of(dtypes.bool), v.intrinsic("fabs", x)
    result = (_single_power if v.dtype is dtypes.float32 else _double_power)(v, base, y)
    is_one = flags.binary("or", v.binary("fcmp oeq", base, 1), v.binary("fcmp oeq", y, 0))
    result, half = v.select(is_one, 1, result), v.binary("fmul", y, 0.5)
    is_whole = v.binary("fcmp oeq", v.intrinsic("floor", y), y)
    is_odd = flags.binary("and", is_whole, v.binary("fcmp one", v.intrinsic("floor", half), half))
    result = v.select(is_odd, v.intrinsic("copysign", result, x), result)
    is_negative = v.binary("fcmp olt", x, 0), v.binary("fcmp ogt", x, -math.inf)
    return v.select(is_whole, result, v.select(flags.binary("and", *is_negative), math.nan, result))


def _single_power(v: Vectors, x: str, y: str) -> str:
    wide, (exponent, fraction) = v.of(dtypes.float64), _factored(v, x)
    parts = _at_the_ends(v, x, exponent), fraction, y
    exponent, fraction, y = (v.convert("fpext", part, wide) for part in parts)
    product = wide.binary("fmul", y, _positive_log(wide, exponent, fraction, 4))
    return wide.convert("fptrunc", _exp_by(wide, product, [1, 1, *_exp_tail(6)]), v)


def _exact_sum(v: Vectors, larger: str, smaller: str) -> tuple[str, str]:
    """The rounded sum, and what rounding took from it."""
    total = v.binary("fadd", larger, smaller)
    return total, v.binary("fadd", v.binary("fsub", larger, total), smaller)


def _long_log(v: Vectors, x: str) -> tuple[str, str]:
    """The logarithm of a positive number, as a rounded value and a correction."""
    form, (exponent, fraction) = _FORMATS[v.dtype], _factored(v, x)
    ratio, excess = _ratio(v, fraction), v.binary("fsub", fraction, 1)
    negated, square = v.binary("fsub", 0, ratio), v.binary("fmul", ratio, ratio)
    # The ratio is excess / (2 + excess). What that division leaves over corrects its rounding.
    residue = v.intrinsic("fma", negated, excess, v.intrinsic("fmuladd", negated, 2, excess))
    cubic = v.binary("fmul", v.binary("fmul", ratio, square), polynomial(v, square, _log_tail(8)))
    small = v.intrinsic("fmuladd", residue, polynomial(v, ratio, [1, -1, 1]), cubic)
    whole = v.binary("fmul", exponent, form.ln2_high)
    high, lost = _exact_sum(v, whole, v.binary("fadd", ratio, ratio))
    low = v.intrinsic("fmuladd", exponent, form.ln2_low, v.binary("fadd", lost, small))
    return _exact_sum(v, high, low)


def _double_power(v: Vectors, x: str, y: str) -> str:
    form, (high, low) = _FORMATS[v.dtype], _long_log(v, x)
    product = v.binary("fmul", y, _at_the_ends(v, x, high))
    lost = v.intrinsic("fma", y, high, v.binary("fsub", 0, product))
    bounded = _within_exponents(v, product)
    lost = v.select(v.binary("fcmp oeq", product, bounded), v.intrinsic("fmuladd", y, low, lost), 0)
    whole, half_scale = _doublings(v, bounded, -1)
    exact = v.intrinsic("fmuladd", whole, -form.ln2_high, bounded)
    rest, small = _exact_sum(v, exact, v.intrinsic("fmuladd", whole, -form.ln2_low, lost))
    series = polynomial(v, rest, _exp_tail(11))
    small = v.intrinsic("fmuladd", v.intrinsic("fmuladd", series, rest, small), rest, small)
    total, lost = _exact_sum(v, v.constant(1), rest)
    total = v.binary("fadd", total, v.binary("fadd", lost, small))
    return v.binary("fmul", v.binary("fadd", total, total), half_scale)

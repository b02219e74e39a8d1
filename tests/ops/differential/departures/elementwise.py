"""Departures of the elementwise ops."""

import numpy as np

from tests.ops.differential.departures.general import raises
from tests.ops.differential.outcomes import Raised

SPECIAL = (
    *("Digamma", "Polygamma", "Zeta", "Igamma", "Igammac", "IgammaGradA", "Betainc"),
    *("BesselK1e", "BesselY0", "BesselY1"),
)
COMPLEX = (
    "RealDiv",
    "Div",
    "Reciprocal",
    "Inv",
    "Pow",
    "Log",
    "Log1p",
    "Acosh",
    "Sign",
    "RsqrtGrad",
)
WIDER = ("Add", "AddV2", "SquaredDifference", "TruncateMod", "ComplexAbs")


def _gives_values(outcome):
    return not isinstance(outcome, Raised)


def _differs_only(difference, excused):
    """Whether the results agree, but for the elements where `excused(expected, actual)` holds."""
    if not (_gives_values(difference.expected) and _gives_values(difference.actual)):
        return False
    for wanted, got in zip(difference.expected, difference.actual, strict=True):
        if wanted is None and got is None:
            continue
        if wanted is None or got is None or (wanted.dtype, wanted.shape) != (got.dtype, got.shape):
            return False
        allowed = 8e-2 if got.itemsize == 2 else 1e-4
        wanted, got = wanted.astype(complex), got.astype(complex)
        if not (np.isclose(got, wanted, allowed, allowed, True) | excused(wanted, got)).all():
            return False
    return True


def _either_is_not_finite(wanted, got):
    return ~(np.isfinite(wanted) & np.isfinite(got))


def _any_input(difference, test):
    return any(test(x).any() for x in difference.case.inputs.values())


def _is_complex(difference):
    return any(x.dtype.kind == "c" for x in difference.case.inputs.values())


def special_functions_at_their_edges(difference):
    """At a pole, at an infinity or outside its domain, a special function or its gradient may be
    NaN where TensorFlow's is a number or an infinity, or the reverse."""
    return (
        difference.case.op in SPECIAL
        and _any_input(difference, lambda x: (x <= 0) | ~np.isfinite(x))
        and _differs_only(difference, _either_is_not_finite)
    )


def erf_of_huge_doubles(difference):
    """`erf` of a huge or infinite float64 is 1 or -1, where TensorFlow's is NaN."""
    return difference.case.op == "Erf" and _differs_only(
        difference, lambda wanted, got: np.isnan(wanted) & (abs(got) == 1)
    )


def complex_infinities(difference):
    """Complex quotients, powers and logarithms of zeros, infinities and huge numbers follow NumPy
    in which of their parts are infinite or NaN."""
    return (
        difference.case.op in COMPLEX
        and _is_complex(difference)
        and _any_input(difference, lambda x: (x == 0) | ~np.isfinite(x))
        and _differs_only(difference, _either_is_not_finite)
    )


def nan_is_passed_on(difference):
    """`cumulative_logsumexp`, `EluGrad` and `SeluGrad` pass on a NaN that TensorFlow's drop."""
    return (
        difference.case.op in ("CumulativeLogsumexp", "EluGrad", "SeluGrad")
        and _any_input(difference, np.isnan)
        and _differs_only(difference, lambda _, got: np.isnan(got))
    )


def more_dtypes(difference):
    """`Add`, `AddV2`, `SquaredDifference`, `TruncateMod` and `ComplexAbs` take a few dtypes that
    TensorFlow's refuse."""
    op, expected, actual = difference.case.op, difference.expected, difference.actual
    if op not in WIDER or not raises(expected, "InvalidArgumentError", "TypeError"):
        return False
    return (
        expected[-1].startswith(("Value for attr 'T'", "Value passed to parameter"))
        or (op == "ComplexAbs" and _is_complex(difference))
    ) and (_gives_values(actual) or "division by zero" in actual[-1])


def more_gradients(difference):
    """`truncatemod`, a 16-bit `digamma` and a complex `ClipByValue` have gradients, which
    TensorFlow's lack."""
    case = difference.case
    is_narrow = case.op == "Digamma" and case.inputs["x"].itemsize == 2
    is_complex = case.op == "ClipByValue" and _is_complex(difference)
    return (
        (case.op in ("TruncateMod", "Mod") or is_narrow or is_complex)
        and difference.of_gradients
        and raises(difference.expected, "LookupError", "InvalidArgumentError")
        and _gives_values(difference.actual)
    )


def conjugate_in_multiply_no_nan(difference):
    """The gradient of a complex `multiply_no_nan` takes conjugates, as that of `multiply` does.
    TensorFlow's omits them."""
    return (
        difference.case.op == "MulNoNan"
        and difference.of_gradients
        and _is_complex(difference)
        and _differs_only(difference, lambda wanted, got: np.isclose(wanted, got.conj(), 1e-4))
    )


def truncated_division_by_zero(difference):
    """`truncatediv` and `truncatemod` by an integer zero raise `InvalidArgumentError`, as other
    divisions do, and not `InternalError`."""
    return (
        difference.case.op in ("TruncateDiv", "TruncateMod")
        and raises(difference.expected, "InternalError")
        and raises(difference.actual, "InvalidArgumentError")
    )


def shapes_are_checked(difference):
    """`SqrtGrad` and its kin need operands of one shape, not just of one size, and
    `PlaceholderWithDefault` checks its default's shape even eagerly."""
    ops = ("SqrtGrad", "RsqrtGrad", "TanhGrad", "SigmoidGrad", "PlaceholderWithDefault")
    return (
        difference.case.op in ops
        and _gives_values(difference.expected)
        and raises(difference.actual, "InvalidArgumentError")
        and "to have shape" in difference.actual[-1]
    )


def equality_of_open_sizes(difference):
    """`==` on open sizes that turn out not to broadcast is an `InvalidArgumentError` in a compiled
    graph. Eagerly, and in TensorFlow, it is a scalar `False`."""
    return (
        difference.case.attributes.get("incompatible_shape_error") is False
        and difference.mode != "eager"
        and _gives_values(difference.expected)
        and raises(difference.actual, "InvalidArgumentError")
        and "cannot broadcast" in difference.actual[-1]
    )


def logsumexp_gradient_at_infinities(difference):
    """`cumulative_logsumexp` gives `-inf` a gradient of zero, where TensorFlow gives NaN, and a NaN
    adds nothing to the gradients of the elements before it."""
    if difference.case.op != "CumulativeLogsumexp" or not difference.of_gradients:
        return False
    x, axis = difference.case.inputs.values()
    lines = (~np.isfinite(x)).any(axis.item(), keepdims=True)
    return _differs_only(difference, lambda *_: lines)


def vectors_of_one(difference):
    """`fill` and `range` take a vector of one for a scalar even in a graph, so they check an open
    length only when they run. The vector's gradient is a vector, and not a scalar."""
    case, expected, actual = difference.case, difference.expected, difference.actual
    if case.op == "Fill" and difference.of_gradients and _gives_values(actual):
        return _gives_values(expected) and np.array_equal(actual[-1], [expected[-1]])
    return (
        case.op in ("Fill", "Range")
        and raises(expected, "ValueError")
        and expected[-1].startswith("Shape must be rank 0 but is rank 1")
        and raises(actual, "InvalidArgumentError")
    )


DEPARTURES = [
    logsumexp_gradient_at_infinities,
    vectors_of_one,
    equality_of_open_sizes,
    special_functions_at_their_edges,
    erf_of_huge_doubles,
    complex_infinities,
    nan_is_passed_on,
    more_dtypes,
    more_gradients,
    conjugate_in_multiply_no_nan,
    truncated_division_by_zero,
    shapes_are_checked,
]

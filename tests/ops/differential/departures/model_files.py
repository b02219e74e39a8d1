"""Departures of the ops that only model files hold."""

from tests.ops.differential.departures.general import raises
from tests.ops.differential.outcomes import Raised

ON_ENTRIES = ("SparseBincount", "SparseConcat", "SparseReduceMax", "SparseSoftmax", "SparseSparse")
REFUSALS = ("is outside the shape", "repeated or out of order", "can be counted", "weights for")


def _refuses(difference, *reasons):
    actual = difference.actual
    return isinstance(actual, Raised) and any(reason in actual[-1] for reason in reasons)


def malformed_entries(difference):
    """The raw ops that join, compare, count or normalize sparse entries refuse indices outside
    the shape, repeats that they cannot merge, negative bins and a wrong number of weights."""
    return difference.case.op.startswith(ON_ENTRIES) and _refuses(difference, *REFUSALS)


def gradients_of_entries(difference):
    """The `SparseDenseCwise*` ops all have gradients, also for a scalar, and `SparseSparseMaximum`
    and `SparseSparseMinimum` give `None`, where TensorFlow fails."""
    return (
        difference.case.op.startswith(("SparseDenseCwise", "SparseSparse"))
        and difference.of_gradients
        and isinstance(difference.expected, Raised)
        and not isinstance(difference.actual, Raised)
    )


def quantized_ranges(difference):
    """Every version of `QuantizeAndDequantize` takes a scalar and a range for each channel, and
    refuses a range that is backwards, or is of the wrong shape even if it is not used."""
    if not difference.case.op.startswith("QuantizeAndDequantize"):
        return False
    is_scalar = not difference.case.inputs["input"].ndim
    return _refuses(difference, "an end of the range", "more than `input_max`") or (
        is_scalar and raises(difference.expected, "InvalidArgumentError")
    )


def counts_of_any_batch(difference):
    """`DenseCountSparseOutput` takes an empty batch, and checks its weights only when it runs."""
    if difference.case.op != "DenseCountSparseOutput":
        return False
    if difference.mode != "eager" and raises(difference.expected, "ValueError"):
        return True
    return not difference.case.inputs["values"].size and not isinstance(difference.actual, Raised)


def fingerprints_of_no_strings(difference):
    """`Fingerprint` of a row of no strings is that of no bytes. TensorFlow leaves it unset."""
    data = difference.case.inputs["data"] if difference.case.op == "Fingerprint" else None
    return data is not None and data.dtype == object and not data.size


DEPARTURES = [
    fingerprints_of_no_strings,
    counts_of_any_batch,
    malformed_entries,
    gradients_of_entries,
    quantized_ranges,
]

"""Departures of the ops that move, pick and reduce elements."""

import itertools

import numpy as np

from tests.ops.differential.departures.general import raises
from tests.ops.differential.outcomes import Raised

PRODUCTS = ("MatMul", "BatchMatMul", "BatchMatMulV2")


def _values(*outcomes):
    return not any(isinstance(outcome, Raised) for outcome in outcomes)


def _both_values(difference):
    return _values(difference.expected, difference.actual)


def _any_input(difference, test):
    inputs = difference.case.inputs.values()
    return any(test(x) for given in inputs for x in (given if type(given) is list else [given]))


def _has_empty_input(difference):
    return _any_input(difference, lambda x: not x.size)


def _agree_except(difference, excused):
    """Whether both give values, which agree wherever `excused(expected, actual)` is false."""
    if not _both_values(difference):
        return False
    for wanted, got in zip(difference.expected, difference.actual, strict=True):
        if wanted is None or got is None:
            if wanted is not got:
                return False
            continue
        if (wanted.dtype, wanted.shape) != (got.dtype, got.shape):
            return False
        allowed = 8e-2 if got.itemsize == 2 and got.dtype.kind not in "iu" else 1e-4
        wanted, got = wanted.astype(complex), got.astype(complex)
        if not (np.isclose(got, wanted, allowed, allowed, True) | excused(wanted, got)).all():
            return False
    return True


def more_array_gradients(difference):
    """There are gradients, which TensorFlow lacks or fails on, for `Snapshot`, `SparseAddGrad`, a
    `transpose` with negative axes, the `constant_values` of `pad`, a `gather_nd` of one index, and
    a slice that is assigned a value with extra axes."""
    op, inputs, expected = difference.case.op, difference.case.inputs, difference.expected
    if not (difference.of_gradients and _values(difference.actual)):
        return False
    if raises(expected, "InvalidArgumentError"):
        return (
            (op == "Transpose" and (inputs["perm"] < 0).any())
            or (op == "GatherNd" and inputs["indices"].ndim == 1)
            or (op == "TensorStridedSliceUpdate" and inputs["value"].ndim > inputs["input"].ndim)
        )
    if op in ("PadV2", "SparseAddGrad") and _values(expected) and expected[0] is None:
        return all(map(_same, expected[1:], difference.actual[1:]))
    return op == "Snapshot" and raises(expected, "LookupError")


def _same(wanted, got):
    return wanted.dtype == got.dtype and np.array_equal(wanted, got)


def empty_arrays(difference):
    """Gathers, scatters, `top_k`, `unravel_index`, mirrored padding and their gradients take
    empty tensors that TensorFlow's refuse."""
    ops = ("Gather", "ScatterNd", "TensorScatter", "TopKV2", "UnravelIndex", "MirrorPad")
    return (
        difference.case.op.startswith(ops)
        and _has_empty_input(difference)
        and raises(difference.expected, "InvalidArgumentError")
        and _values(difference.actual)
    )


def gradient_of_no_rows(difference):
    """The gradient of a sparse segment reduction of no rows is zero. TensorFlow leaves it unset."""
    return (
        difference.case.op.startswith("SparseSegment")
        and difference.of_gradients
        and not difference.case.inputs["indices"].size
        and _agree_except(difference, lambda _, got: got == 0)
    )


def more_array_dtypes(difference):
    """`tile` and the matrix products take every integer dtype, and `where` takes float16.
    TensorFlow's refuse some."""
    op, expected = difference.case.op, difference.expected
    if op in ("Tile", "Where"):
        return raises(expected, "UnimplementedError") and _values(difference.actual)
    return (
        op in PRODUCTS
        and raises(expected, "InvalidArgumentError")
        and expected[-1].startswith("Value for attr 'T'")
        and _any_input(difference, lambda x: x.dtype.kind in "iu")
        and _values(difference.actual)
    )


def nan_in_scattered_extremes(difference):
    """A NaN among the updates of a scattered minimum or maximum is kept, as it is by `reduce_max`.
    TensorFlow drops it."""
    return (
        difference.case.op in ("TensorScatterMin", "TensorScatterMax")
        and np.isnan(difference.case.inputs["updates"]).any()
        and _agree_except(difference, lambda _, got: np.isnan(got) | difference.of_gradients)
    )


def refused_later(difference):
    """A `scatter_nd` with open sizes, or a `reshape` to a scalar, that cannot work may fail on
    running, where TensorFlow raises a `ValueError` while tracing."""
    op, inputs = difference.case.op, difference.case.inputs
    return (
        (op == "ScatterNd" or (op == "Reshape" and not inputs["shape"].ndim))
        and difference.mode != "eager"
        and raises(difference.expected, "ValueError")
        and raises(difference.actual, "InvalidArgumentError")
    )


def conjugates_in_products(difference):
    """The gradients of complex running products and segment products take conjugates, as that of
    `reduce_prod` does. TensorFlow's omit them."""
    return (
        difference.case.op in ("Cumprod", "SegmentProd", "UnsortedSegmentProd")
        and difference.of_gradients
        and _any_input(difference, lambda x: x.dtype.kind == "c")
        and _agree_except(difference, lambda wanted, got: np.isclose(wanted, got.conj(), 1e-4))
    )


def infinite_products(difference):
    """A matrix product that overflows, or a complex running product of an infinity, may be NaN
    where TensorFlow's is infinite, or the reverse."""
    op = difference.case.op
    return (
        op in PRODUCTS or (op == "Cumprod" and difference.case.inputs["x"].dtype.kind == "c")
    ) and _agree_except(difference, lambda wanted, got: ~np.isfinite(wanted) & ~np.isfinite(got))


def one_value_for_all_indices(difference):
    """Where `SparseToDense` is given one value for all its indices, that value's gradient is a
    scalar. TensorFlow's is a vector."""
    return (
        difference.case.op == "SparseToDense"
        and difference.of_gradients
        and not difference.case.inputs["sparse_values"].ndim
        and _both_values(difference)
        and np.allclose(
            *([x.sum() for x in side] for side in (difference.expected, difference.actual))
        )
    )


def _is_malformed(indices, shape):
    """Whether a sparse tensor has no axes, or indices outside its shape."""
    if indices.ndim != 2 or shape.shape != indices.shape[1:]:
        return False
    return not shape.size or ((indices < 0) | (indices >= shape)).any()


def _is_unordered(indices):
    rows = indices.tolist()
    return any(row >= following for row, following in itertools.pairwise(rows))


def malformed_sparse_tensors(difference):
    """A sparse tensor with no axes, or with indices outside its shape, may be refused where
    TensorFlow computes something, or the reverse. `sparse.add` sorts its entries and sums repeats,
    where TensorFlow assumes that there is no need."""
    op, inputs = difference.case.op, difference.case.inputs
    if op == "SparseAddGrad":
        return _both_values(difference) and _is_unordered(inputs["a_indices"])
    if op == "SparseAdd":
        return any(
            _is_malformed(inputs[f"{x}_indices"], inputs[f"{x}_shape"])
            or (_both_values(difference) and _is_unordered(inputs[f"{x}_indices"]))
            for x in "ab"
        )
    ops = ("SparseReorder", "SparseReshape", "SparseReduceSum", "SparseReduceSumSparse")
    return op in ops and _is_malformed(inputs["input_indices"], inputs["input_shape"])


def threshold_of_another_dtype(difference):
    """`SparseAdd` reads its threshold as a number. TensorFlow reads past the end of one whose
    dtype is narrower than that of the values."""
    inputs = difference.case.inputs
    return (
        difference.case.op == "SparseAdd"
        and inputs["thresh"].itemsize < inputs["a_values"].real.itemsize
        and _both_values(difference)
    )


def unchecked_sizes(difference):
    """`broadcast_dynamic_shape` refuses negative sizes, and a value that is assigned to an empty
    slice must still fit it. TensorFlow checks neither."""
    op, inputs = difference.case.op, difference.case.inputs
    if not (_values(difference.expected) and raises(difference.actual, "InvalidArgumentError")):
        return False
    if op == "TensorStridedSliceUpdate":
        return np.array_equal(difference.expected[0], inputs["input"])
    return op == "BroadcastArgs" and _any_input(difference, lambda x: (x < 0).any())


def one_zero(difference):
    """`unique` takes 0 and -0 for one value in 16 bits too, where TensorFlow may keep both."""
    if difference.case.op != "Unique" or not _both_values(difference):
        return False
    kept = difference.expected[0]
    return kept.itemsize == 2 and (kept == 0).sum() == 2 and len(difference.actual[0]) < len(kept)


DEPARTURES = [
    one_zero,
    more_array_gradients,
    empty_arrays,
    gradient_of_no_rows,
    more_array_dtypes,
    nan_in_scattered_extremes,
    refused_later,
    conjugates_in_products,
    infinite_products,
    one_value_for_all_indices,
    malformed_sparse_tensors,
    threshold_of_another_dtype,
    unchecked_sizes,
]

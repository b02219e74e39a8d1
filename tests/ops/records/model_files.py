"""Ops that model files hold, and that plait's own functions spell with other ops."""

import numpy as np

from tests.ops.harness import Record, Sample, floats, integers, positive

INDICES, SHAPE = np.int64([[0, 1], [0, 3], [2, 0], [2, 3]]), np.int64([3, 5])
A = INDICES, floats(4), SHAPE
B = np.int64([[0, 3], [1, 1], [2, 3]]), floats(3), SHAPE
EMPTY = INDICES[:0], floats(0), SHAPE
BINS = INDICES, [1, 1, 7, 0], SHAPE, 3


def side_by_side(*tensors):
    return [list(parts) for parts in zip(*tensors, strict=True)]


def quantizing(name):
    return Record(
        name,
        [
            Sample(floats(2, 7), 0.0, 0.0, num_bits=3),
            Sample(floats(9), -1.0, 0.7, range_given=True, narrow_range=True, num_bits=4),
            Sample(floats(9), 0.0, 1.5, range_given=True, signed_input=False),
            Sample([0.5, 2.5, -1.5], -128.0, 127.0, range_given=True, round_mode="HALF_UP"),
            Sample(floats(2, 3), floats(2), floats(2), axis=0, num_bits=2),
            Sample([0.0, 0.0], 0.0, 0.0),
        ],
        bad=[
            Sample(floats(3), 1.0, 0.0, range_given=True),
            Sample(floats(3), 0.0, 1.0, num_bits=0),
            Sample(floats(3), 0.0, 1.0, axis=1),
        ],
        gradient=False,
    )


RECORDS = [
    Record(
        "SparseSplit",
        [
            Sample(np.int64(1), *A, num_split=2),
            Sample(np.int64(-2), INDICES[::-1], np.int32([1, 2, 3, 4]), SHAPE, num_split=3),
            Sample(np.int64(0), *EMPTY, num_split=1),
        ],
        bad=[
            Sample(np.int64(0), *A, num_split=4),
            Sample(np.int64(2), *A, num_split=2),
            Sample(np.int64(0), INDICES, A[1][:3], SHAPE, num_split=2),
        ],
        data_dependent=True,
        gradient=False,
    ),
    Record(
        "Fingerprint",
        [
            Sample(data, "farmhash64")
            for data in (A[1], INDICES, INDICES[:0], ["a", ""], [["a"], ["bc"]], [["a", "bc"]])
        ],
        bad=[Sample(1.0, "farmhash64"), Sample([1.0], "md5")],
    ),
    Record(
        "SparseConcat",
        [
            Sample(*side_by_side(A, B), concat_dim=-1),
            Sample(*side_by_side(A, EMPTY, B), concat_dim=0),
        ],
        bad=[Sample(*side_by_side(A, (*B[:2], SHAPE + 1)), concat_dim=0)],
    ),
    *[
        Record(
            f"SparseDenseCwise{kind}",
            [Sample(*A, positive(5)), Sample(*A, positive(3, 1)), Sample(*A, 2.0)],
            bad=[Sample(*A, positive(3))],
        )
        for kind in ("Add", "Mul", "Div")
    ],
    Record(
        "SparseReduceMax",
        [Sample(*A, -1), Sample(*A, [0], keep_dims=True), Sample(*A, [0, 1])],
        bad=[Sample(*A, 2)],
        constants=["input_shape", "reduction_axes"],
        gradient=False,
    ),
    Record("SparseSoftmax", [Sample(*A)], [Sample(INDICES[:2, 1:], floats(2), SHAPE[1:])]),
    *[
        Record(
            f"SparseSparse{kind}",
            [Sample(*A, *B), Sample(*EMPTY, *B)],
            bad=[Sample(*A, *B[:2], SHAPE + 1)],
            data_dependent=True,
        )
        for kind in ("Maximum", "Minimum")
    ],
    Record(
        "SparseBincount",
        [
            Sample(*BINS, floats(4)),
            Sample(*BINS, integers(0), binary_output=True),
            Sample(INDICES[:2, 1:], [2, 2], SHAPE[1:], 3, floats(0)),
        ],
        bad=[Sample(INDICES, [1, 1, 2, 0], SHAPE, -3, floats(4))],
        constants=["dense_shape", "size"],
        gradient=False,
    ),
    Record(
        "DenseCountSparseOutput",
        [
            Sample([[1, 1, 4], [0, 9, 2]], floats(2, 3), binary_output=False, maxlength=5),
            Sample([3, 1, 3], integers(0), binary_output=False, minlength=7),
            Sample([[3, 1, 3]], floats(0), binary_output=True),
        ],
        bad=[Sample([1, -1], floats(0), binary_output=False)],
        gradient=False,
        data_dependent=True,
    ),
    Record(
        "RaggedFillEmptyRows",
        [Sample(np.int64([0, 0, 2]), floats(3), np.int64(4), 0.5)],
        bad=[Sample(np.int64([0, 4]), floats(2), np.int64(4), 0.5)],
        data_dependent=True,
    ),
    quantizing("QuantizeAndDequantizeV2"),
    quantizing("QuantizeAndDequantizeV4"),
    Record(
        "QuantizeAndDequantizeV3",
        [
            Sample(floats(2, 3, 4), -positive(3), positive(3), 5, axis=1),
            Sample(floats(9), -1.0, 0.7, 3),
            Sample(floats(2, 3), 0.0, 0.0, 4, range_given=False),
        ],
        bad=[Sample(floats(3), -1.0, 1.0, 0)],
        gradient=False,
    ),
    Record(
        "EuclideanNorm",
        [
            Sample(floats(2, 3, 4), [0, -1], keep_dims=True),
            Sample(floats(3, 2), 1),
            Sample(integers(2, 3), 0).but(compiles=False),
        ],
        bad=[Sample(floats(2, 3), 2)],
        constants=["axis"],
    ),
    Record(
        "Xlog1py",
        [Sample(floats(2, 3), positive(3)), Sample([0.0, 0.0], [-1.0, -2.0]).but(gradient=False)],
        bad=[Sample(floats(2), floats(3))],
    ),
    Record(
        "BatchMatMulV3",
        [
            Sample(floats(2, 3, 4), floats(5, 4), adj_y=True, Tout="float32").but(gradient=False),
            Sample(floats(3, 2, dtype="float64"), floats(2, 2, 4, dtype="float64"), Tout="float64"),
            Sample(
                integers(2, 3, low=-128, high=128, dtype="int8"),
                integers(3, 4, low=-128, high=128, dtype="int8"),
                Tout="int32",
            ).but(compiles=False),
        ],
        bad=[Sample(floats(2, 3), floats(2, 3), Tout="float32")],
    ),
    Record(
        "Xlogy",
        [Sample(floats(2, 3), positive(3)), Sample([0.0, 0.0], [0.0, -2.0]).but(gradient=False)],
        bad=[Sample(floats(2), floats(3))],
    ),
]

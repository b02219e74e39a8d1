import numpy as np

from tests.ops.harness import Record, Sample, booleans, floats, integers


def regular(*batch, side=3, dtype="float32"):
    return floats(*batch, side, side, low=-1, high=1, dtype=dtype) + 3 * np.eye(side, dtype=dtype)


def complexes(*shape):
    return (floats(*shape) + 1j * floats(*shape)).astype("complex64")


SINGULAR = np.array([[1, 2], [2, 4]], "float32")
ZERO = np.float32(0)
CLOSE = 2e-5

# Signs of eigenvectors and singular vectors are arbitrary: tests/api/test_matrices.py has those.
RECORDS = [
    Record(
        "MatrixDiagV3",
        [
            Sample(floats(2, 3, 4), [-1, 1], 4, 5, ZERO + 7, align="LEFT_RIGHT"),
            Sample(integers(2), 1, -1, -1, 0),
        ],
        bad=[Sample(floats(2), 0, 3, 3, ZERO), Sample(floats(2, 3), [-1, 1], -1, -1, ZERO)],
        constants=["k", "num_rows", "num_cols"],
        gradient=["diagonal"],
    ),
    Record(
        "MatrixDiagPartV3",
        [Sample(floats(2, 3, 4), [-2, 2], ZERO + 7), Sample(booleans(0, 2), 0, False)],
        bad=[Sample(floats(3, 3), 3, ZERO), Sample(floats(3), 0, ZERO)],
        constants=["k"],
        gradient=["input"],
    ),
    Record(
        "MatrixSetDiagV3",
        [Sample(floats(2, 4, 3), floats(2, 3, 3), [-2, 0], align="RIGHT_RIGHT")],
        bad=[Sample(floats(3, 4), floats(4), 0)],
        constants=["k"],
    ),
    Record("MatrixDiag", [Sample(floats(2, 3))], bad=[Sample(1.0)]),
    Record("MatrixDiagPart", [Sample(floats(2, 3, 4))]),
    Record("MatrixSetDiag", [Sample(floats(2, 3, 4), floats(2, 3))]),
    Record("Diag", [Sample(floats(2, 3))], bad=[Sample(1.0)]),
    Record("DiagPart", [Sample(floats(2, 3, 2, 3))], bad=[Sample(floats(2, 3))]),
    Record(
        "Cholesky",
        [Sample(regular(2)), Sample(np.stack([np.eye(2), [[1, 2], [2, 1]]])), Sample(floats(0, 0))],
        bad=[Sample(floats(2, 3))],
        # The kernel reads one triangle, but the gradient is symmetric.
        gradient=False,
    ),
    Record(
        "MatrixTriangularSolve",
        [
            Sample(regular(2, 1), floats(4, 3, 2)),
            Sample(regular(), floats(3, 1), lower=False, adjoint=True),
            Sample(np.zeros((2, 2)), np.ones((2, 1))),
        ],
        bad=[Sample(regular(), floats(2, 2))],
    ),
    Record(
        "MatrixSolve",
        [Sample(regular(2), floats(2, 3, 4)), Sample(regular(), floats(3, 1), adjoint=True)],
        bad=[Sample(SINGULAR, floats(2, 1)), Sample(regular(1), floats(3, 1))],
    ),
    Record(
        "MatrixInverse",
        [Sample(regular(2)), Sample(regular(), adjoint=True), Sample(floats(0, 2, 2))],
        bad=[Sample(SINGULAR)],
    ),
    Record(
        "MatrixSolveLs",
        [
            Sample(floats(2, 3, 4), floats(2, 3, 1), np.float64(0.5)),
            Sample(floats(4, 2), floats(4, 3), np.float64(0), fast=False),
        ],
        bad=[Sample(floats(3, 2), floats(2, 1), np.float64(0))],
        gradient=["matrix", "rhs"],
        tolerance=CLOSE,
    ),
    Record("MatrixDeterminant", [Sample(regular(2)), Sample(SINGULAR), Sample(floats(0, 0))]),
    Record("LogMatrixDeterminant", [Sample(-regular(2))], differentiable_outputs=[1]),
    Record(
        "DeterminantSlope",
        [Sample(regular(2), logarithmic=False), Sample(regular(), logarithmic=True)],
    ),
    Record(
        "MatrixExponential",
        [
            Sample(np.array([[0, 5.0], [-5, 0]])).gives(
                np.array([[np.cos(5), np.sin(5)], [-np.sin(5), np.cos(5)]])
            )
        ],
    ),
    Record(
        "Cross",
        [Sample(floats(2, 3), floats(2, 3)), Sample(integers(3), integers(3))],
        bad=[Sample(floats(2), floats(2)).raises("FailedPreconditionError")],
    ),
    Record(
        "Qr",
        [Sample(floats(2, 4, 3)), Sample(floats(2, 4))],
        bad=[Sample(floats(3))],
        tolerance=CLOSE,
    ),
    Record(
        "Svd",
        [
            Sample(floats(2, 4, 3), compute_uv=False),
            Sample(floats(2, 4)).but(tensorflow=False),
            Sample(floats(3, 2), full_matrices=True).but(tensorflow=False),
        ],
        bad=[Sample(floats(3))],
        tolerance=CLOSE,
    ),
    Record(
        "SelfAdjointEigV2",
        [Sample(floats(2, 3, 3)), Sample(floats(2, 2), compute_v=False)],
        bad=[Sample(np.full((2, 2), np.nan)).raises("InvalidArgumentError")],
        tensorflow=False,
    ),
    Record(
        "Eig",
        [Sample(floats(2, 3, 3), Tout="complex64")],
        bad=[Sample(floats(2, 3), Tout="complex64").raises("InvalidArgumentError")],
        tensorflow=False,
    ),
    Record(
        "Lu",
        [Sample(floats(2, 4, 4)), Sample(complexes(3, 3), output_idx_type="int64")],
        bad=[Sample(SINGULAR)],
        gradient=False,
        tolerance=CLOSE,
    ),
]

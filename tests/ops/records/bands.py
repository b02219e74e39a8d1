"""Band matrices, and the square roots and logarithms of matrices."""

import numpy as np

from tests.ops.harness import Record, Sample, floats, positive


def doubles(*shape):
    return floats(*shape, dtype="float64")


def complexes(*shape):
    return doubles(*shape) + 1j * doubles(*shape)


RECORDS = [
    Record(
        "TridiagonalMatMul",
        [
            Sample(*(complexes(2, 1, 4) for _ in range(3)), complexes(2, 4, 3)),
            Sample(*doubles(3, 1, 4), doubles(4, 2)),
        ],
        bad=[Sample(floats(1, 4), floats(1, 4), floats(1, 3), floats(4, 2))],
    ),
    Record(
        "TridiagonalSolve",
        [
            Sample(complexes(2, 3, 5), complexes(2, 5, 4)),
            Sample(positive(3, 1), floats(1, 2), partial_pivoting=False),
            Sample(np.zeros((3, 2)), doubles(2, 1)).but(gradient=False),
        ],
        bad=[Sample(floats(2, 4), floats(4, 1))],
    ),
    Record(
        "BandedTriangularSolve",
        [
            Sample(doubles(2, 3, 5) + 3, doubles(5, 4)),
            Sample(complexes(2, 4) + 3, complexes(4, 3), lower=False, adjoint=True),
        ],
        bad=[Sample(np.zeros((1, 2)), doubles(2, 1))],
    ),
    Record(
        "MatrixSquareRoot",
        [
            Sample(doubles(2, 3, 3) + 4 * np.eye(3)),
            Sample(np.float32([[-1, 0], [0, 1]])).but(gradient=False),
            Sample(floats(2, 0, 0)),
        ],
        bad=[Sample(floats(2, 3))],
    ),
    Record("MatrixLogarithm", [Sample(complexes(2, 3, 3) + 4 * np.eye(3))]),
]

"""Records of matrix products."""

import numpy as np

from tests.ops.harness import Record, Sample, floats, integers

COMPLEX = (floats(1, 2, 3) + 1j * floats(1, 2, 3)).astype(np.complex64)

RECORDS = [
    Record(
        "MatMul",
        [
            Sample(floats(2, 3), floats(3, 5)),
            Sample(floats(3, 2), floats(3, 5), transpose_a=True),
            Sample(floats(2, 3), floats(5, 3), transpose_b=True),
            Sample(floats(3, 2), floats(5, 3), transpose_a=True, transpose_b=True),
            Sample(floats(2, 0), floats(0, 5)),
            Sample(floats(0, 3), floats(3, 5)),
            # The compiler multiplies matrices of floats only.
            Sample(integers(2, 3), integers(3, 5)),
        ],
        bad=[Sample(floats(2, 3), floats(2, 3)), Sample(floats(3), floats(3, 2))],
    ),
    Record(
        "BatchMatMul",
        [
            Sample(floats(7, 2, 3), floats(7, 3, 5)),
            Sample(floats(2, 3, 2), floats(2, 5, 3), adj_x=True, adj_y=True),
            Sample(floats(0, 2, 3), floats(0, 3, 5)),
        ],
        bad=[Sample(floats(1, 2, 3), floats(7, 3, 5)), Sample(floats(7, 2, 3), floats(3, 5))],
    ),
    Record(
        "BatchMatMulV2",
        [
            Sample(floats(7, 1, 2, 3), floats(4, 3, 5)),
            Sample(floats(7, 2, 3), floats(3, 5)),
            Sample(floats(7, 2, 3), floats(5, 3), adj_y=True),
            Sample(floats(7, 3, 2), floats(3, 5), adj_x=True),
            Sample(floats(2, 3), floats(7, 5, 3), adj_y=True),
            Sample(floats(2, 3), floats(1, 1, 3, 5)),
            Sample(floats(0, 2, 3), floats(1, 3, 5)),
            Sample(COMPLEX, COMPLEX, adj_x=True),
        ],
        bad=[
            Sample(floats(4, 2, 3), floats(7, 3, 5)),
            Sample(floats(7, 2, 3), floats(2, 5)),
            Sample(floats(7, 2, 3), floats(3)),
        ],
    ),
]

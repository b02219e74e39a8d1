import numpy as np

from tests.ops.harness import Record, Sample, floats


def numbers(*shape, dtype="complex64"):
    return (floats(*shape) + 1j * floats(*shape)).astype(dtype)


RECORDS = [
    Record(
        "Complex",
        [
            Sample(floats(2, 3), floats(3)),
            Sample(np.float64([1]), np.float64([np.inf]), Tout="complex128").but(gradient=False),
        ],
        bad=[Sample(floats(2), floats(3))],
    ),
    *(
        Record(
            name, [Sample(numbers(2, 3)), Sample(numbers(0, dtype="complex128"), Tout="float64")]
        )
        for name in ("Real", "Imag", "Angle")
    ),
]

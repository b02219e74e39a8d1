"""Special functions that are integrals."""

import numpy as np

from tests.ops.harness import Record, Sample

RECORDS = [
    *(
        Record(op, [Sample(np.float64([-2.5, 0, 0.3, 4]))])
        for op in ("Dawsn", "FresnelCos", "FresnelSin")
    ),
    *(Record(op, [Sample(np.float64([0.3, 1, 2.5, 9]))]) for op in ("Expint", "Spence")),
]

"""Projective transforms of images."""

import numpy as np

from tests.ops.harness import Record, Sample, floats

SKEWS = np.float32(
    [[0.83, -0.41, -7.3, 0.37, 1.13, -4.2, 0.01, 0.02], [1.9, 0, 0.3, 0.1, 2.3, 1.1, 0, 0]]
)
SHIFT = np.float32([[1, 0, 1, 0, 1, -2, 0, 0]])

RECORDS = [
    Record(
        "ImageProjectiveTransformV3",
        [
            Sample(floats(2, 4, 5, 2), SHIFT, [3, 6], 0.5, interpolation="BILINEAR"),
            *(
                Sample(
                    floats(2, 4, 5, 1), SKEWS, [7, 9], 0.5, interpolation=kind, fill_mode=mode
                ).but(gradient=False)
                for kind in ("NEAREST", "BILINEAR")
                for mode in ("CONSTANT", "NEAREST", "REFLECT", "WRAP")
            ),
        ],
        bad=[Sample(floats(3, 4, 5, 2), SKEWS, [3, 6], 0.5, interpolation="NEAREST")],
        constants=["output_shape"],
        gradient=["images"],
    ),
    Record(
        "ImageProjectiveTransformV2",
        [Sample(floats(1, 4, 5, 2), SHIFT, [4, 5], interpolation="NEAREST")],
        bad=[Sample(floats(1, 4, 5, 2), SHIFT[:, :6], [4, 5], interpolation="NEAREST")],
        constants=["output_shape"],
        gradient=["images"],
    ),
]

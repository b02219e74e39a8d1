import numpy as np

from tests.ops.harness import Record, Sample, floats, integers

RECORDS = [
    Record(
        op,
        [
            Sample(floats(2, 3, 7, 2), [5, 4]),
            Sample(floats(1, 4, 3, 1), [7, 1], align_corners=True),
            Sample(floats(1, 3, 6, 2), [8, 4], half_pixel_centers=True),
            Sample(integers(1, 2, 3, 3, low=0, high=255, dtype="uint8"), [3, 5]),
            Sample(floats(0, 2, 3, 1), [4, 4]),
        ],
        bad=[
            Sample(floats(2, 3, 1), [2, 2]),
            Sample(floats(1, 2, 3, 1), [2, 0]),
            Sample(np.zeros((1, 2, 3, 0), np.float32), [2, 2]),
            Sample(floats(1, 2, 3, 1), [2, 2, 2]),
            Sample(floats(1, 2, 3, 1), [2, 2], align_corners=True, half_pixel_centers=True),
        ],
        constants=["size"],
    )
    for op in ("ResizeBilinear", "ResizeNearestNeighbor", "ResizeBicubic")
]

_STRETCH = np.float32([1.7, 0.6]), np.float32([0.5, -0.25])
_FILTERS = ("lanczos1", "box")

RECORDS += [
    *(
        Record(
            op,
            [
                Sample(floats(2, 5, 4, 2), floats(2, 3, 7, 2), half_pixel_centers=True),
                Sample(floats(1, 2, 4, 1), floats(1, 3, 2, 1), align_corners=True),
            ],
            bad=[Sample(floats(5, 4, 2), floats(2, 3, 7, 2))],
        )
        for op in ("ResizeBilinearGrad", "ResizeBicubicGrad")
    ),
    Record("ResizeNearestNeighborGrad", [Sample(floats(2, 5, 4, 2), [3, 7])], constants=["size"]),
    Record(
        "ResizeArea",
        [
            Sample(floats(2, 3, 7, 2), [5, 4]),
            Sample(floats(1, 7, 3, 1), [3, 4], align_corners=True),
            Sample(np.float32([[[[1], [2], [4]]]]), [3, 2], align_corners=True),
        ],
        constants=["size"],
        gradient=False,
    ),
    Record(
        "ScaleAndTranslate",
        [Sample(floats(2, 3, 7, 1), [6, 4], *_STRETCH, kernel_type=kind) for kind in _FILTERS],
        bad=[Sample(floats(1, 3, 7, 1), [6, 4], *_STRETCH, kernel_type="round")],
        constants=["size"],
        gradient=["images"],
    ),
    Record(
        "ScaleAndTranslateGrad",
        [Sample(floats(2, 6, 4, 1), floats(2, 3, 7, 1), *_STRETCH)],
        gradient=["grads"],
    ),
]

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
            Sample(floats(1, 2, 3, 1), [2, 2, 2]),
            Sample(floats(1, 2, 3, 1), [2, 2], align_corners=True, half_pixel_centers=True),
        ],
        constants=["size"],
        gradient=False,
    )
    for op in ("ResizeBilinear", "ResizeNearestNeighbor")
]

from tests.ops.harness import Record, Sample

IDS = [[[1, 2]], [[3, 9]], [[5, 6]]]

RECORDS = [
    Record(
        "TraceBeams",
        [
            Sample(IDS, [[[0, 0]], [[1, 0]], [[1, 0]]], [3], 9).gives(
                [[[1, 2]], [[9, 3]], [[9, 6]]]
            ),
            Sample(IDS, [[[0, 0]]] * 3, [1], 9).gives([[[1, 2]], [[9, 9]], [[9, 9]]]),
        ],
        bad=[Sample(IDS, [[[0, 2]]] * 3, [3], 9).raises("InvalidArgumentError")],
    )
]

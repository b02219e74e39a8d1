from tests.ops.harness import Record, Sample, floats, integers, positive

RECORDS = [
    Record(
        "Mod",
        [Sample(integers(2, 3), [4, -3, 2]), Sample(floats(5), 0.75), Sample(floats(0), 1.0)],
        bad=[Sample([1], [0]), Sample(floats(2), floats(3))],
    ),
    Record("Inv", [Sample(positive(2, 3)), Sample(floats(0))]),
    Record(
        "Concat",
        [Sample(1, [floats(2, 3), floats(2, 0), floats(2, 1)]), Sample(0, [integers(2)] * 2)],
        bad=[Sample(0, [floats(2, 3), floats(2, 1)])],
        constants=["concat_dim"],
    ),
]

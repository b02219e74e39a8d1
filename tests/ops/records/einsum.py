from tests.ops.harness import Record, Sample, floats

RECORDS = [
    Record(
        "Einsum",
        [
            Sample([floats(2, 3, 4), floats(4, 5)], equation="abc,cd->dab"),
            Sample([floats(3, 1, 2), floats(5, 4, 2, 2)], equation="i...j,...jk->...i").but(
                knowledge=["static", "open"]
            ),
            Sample([floats(3, 3)], equation="ii->i"),
            Sample([floats(3, 2, 3, 3), floats(2, 4, 2)], equation="i...ii,jkj->k...").but(
                knowledge=["static", "open"]
            ),
        ],
        bad=[Sample([floats(2, 3), floats(2, 3)], equation="ab,bc->ac")],
    ),
]

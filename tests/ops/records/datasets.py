from plait._src.ops.datasets import Source
from tests.ops.harness import Record, Scenario


def rows_of(array):
    return Source(lambda: ([row] for row in array), len(array))


def take(ops, iterator):
    return ops.IteratorTakeNext(iterator, output_types=["int32"], output_shapes=[[2]])[0]


def read_all(ops, rows):
    dataset = ops.BuildDataset([rows], builder=rows_of)
    (first,) = ops.QueryDataset(
        [dataset],
        query=lambda source: next(source.item().items()),
        output_types=["int32"],
        output_shapes=[[2]],
    )
    iterator = ops.OpenIterator(dataset)
    before = ops.IteratorHasNext(iterator)
    return [first, before, take(ops, iterator), take(ops, iterator), ops.IteratorHasNext(iterator)]


def read_too_far(ops, rows):
    iterator = ops.OpenIterator(ops.BuildDataset([rows], builder=rows_of))
    return [take(ops, iterator), take(ops, iterator)]


RECORDS = [
    Record(
        "BuildDataset",
        also=["QueryDataset", "OpenIterator", "IteratorHasNext", "IteratorTakeNext"],
        scenarios=[
            Scenario(read_all, [[[1, 2], [3, 4]]], gives=[[1, 2], True, [1, 2], [3, 4], False]),
        ],
    ),
    Record(
        "IteratorTakeNext", scenarios=[Scenario(read_too_far, [[[1, 2]]], raises="OutOfRangeError")]
    ),
]

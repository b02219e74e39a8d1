import numpy as np

from tests.ops.harness import Record, Scenario
from tests.ops.records.datasets import rows_of

PAIRS = {"output_types": ["int32"], "output_shapes": [[2]]}


def new_iterator(ops):
    return ops.IteratorV2(shared_name="", container="", **PAIRS)


def by_name(ops, rows):
    iterator = new_iterator(ops)
    ops.MakeIterator(ops.BuildDataset([rows], builder=rows_of), iterator)
    first = ops.IteratorGetNext(iterator, **PAIRS)
    same = ops.IteratorFromStringHandleV2(ops.IteratorToStringHandle(iterator), **PAIRS)
    return [*first, *ops.IteratorGetNext(same, **PAIRS)]


def uninitialized(ops, step):
    return [ops.IteratorGetNext(new_iterator(ops), **PAIRS)[0] + step]


def on_first_use(ops, step):
    source = rows_of(np.int32([[1, 2]] * 9))
    iterator = ops.IteratorOnFirstUse(builder=lambda: source, output_types=["int32"])
    return [ops.IteratorGetNext(iterator, **PAIRS)[0] + step]


RECORDS = [
    Record(
        "IteratorV2",
        also=[
            *["MakeIterator", "IteratorGetNext"],
            *["IteratorToStringHandle", "IteratorFromStringHandleV2"],
        ],
        scenarios=[
            Scenario(by_name, [[[1, 2], [3, 4]]], gives=[[1, 2], [3, 4]]),
            Scenario(by_name, [[[1, 2]]], raises="OutOfRangeError"),
            Scenario(by_name, [[[1, 2, 3]]], raises="InvalidArgumentError"),
            Scenario(uninitialized, [1], raises="FailedPreconditionError"),
        ],
    ),
    Record("IteratorOnFirstUse", scenarios=[Scenario(on_first_use, [1], gives=[[2, 3]])]),
]

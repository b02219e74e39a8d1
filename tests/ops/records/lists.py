"""Tensor lists."""

import numpy as np

from tests.ops.harness import Record, Scenario

ROWS = np.arange(6, dtype="float32").reshape(3, 2)
FLOAT = {"element_dtype": "float32"}


def stacked(ops, items):
    return ops.TensorListStack(items, -1, **FLOAT)


def round_trip(ops, rows):
    items = ops.TensorListFromTensor(rows, -1)
    return [stacked(ops, items), ops.TensorListLength(items)]


def get(ops, rows, index):
    return [ops.TensorListGetItem(ops.TensorListFromTensor(rows, -1), index, -1, **FLOAT)]


def get_wrong_shape(ops, rows):
    return [ops.TensorListGetItem(ops.TensorListFromTensor(rows, -1), 0, [5], **FLOAT)]


def reserve_and_set(ops, count, index, item):
    items = ops.TensorListReserve(-1, count, **FLOAT)
    return [stacked(ops, ops.TensorListSetItem(items, index, item))]


def grow(ops, index, item):
    items = ops.EmptyTensorList(-1, -1, **FLOAT)
    items = ops.TensorListSetItem(items, index, item, resize_if_index_out_of_bounds=True)
    return [stacked(ops, items)]


def push_two(ops, first, second):
    items = ops.TensorListPushBack(ops.EmptyTensorList(-1, -1, **FLOAT), first)
    return [stacked(ops, ops.TensorListPushBack(items, second))]


def pop(ops, rows):
    rest, last = ops.TensorListPopBack(ops.TensorListFromTensor(rows, -1), -1, **FLOAT)
    return [stacked(ops, rest), last]


def resize(ops, rows, size):
    return [stacked(ops, ops.TensorListResize(ops.TensorListFromTensor(rows, -1), size))]


def add(ops, rows, item):
    sparse = ops.TensorListSetItem(ops.TensorListReserve(-1, 3, **FLOAT), 1, item)
    return [stacked(ops, ops.TensorListAdd(sparse, ops.TensorListFromTensor(rows, -1)))]


def join(ops, first, second, row_shape):
    items = ops.TensorListReserve(-1, 3, **FLOAT)
    items = ops.TensorListSetItem(ops.TensorListSetItem(items, 0, first), 2, second)
    return [ops.JoinItems(items, row_shape, **FLOAT)]


def join_none(ops, count):
    return [ops.JoinItems(ops.TensorListReserve(-1, count, **FLOAT), [2], **FLOAT)]


def split(ops, rows, item):
    like = ops.TensorListSetItem(ops.TensorListReserve(-1, 2, **FLOAT), 1, item)
    return [ops.TensorListGetItem(ops.SplitItems(rows, like), 1, -1, **FLOAT)]


def declared_zeros(ops, count):
    items = ops.TensorListResize(ops.TensorListReserve([2], 1, **FLOAT), count)
    rest, last = ops.TensorListPopBack(items, -1, **FLOAT)
    none = ops.EmptyTensorList([2], -1, **FLOAT)
    return [last, stacked(ops, rest), stacked(ops, none)]


def scalar_shape(ops, shape):
    return [ops.TensorListLength(ops.TensorListReserve(shape, 1, **FLOAT))]


def refused(function, *inputs):
    return Scenario(function, inputs, raises="InvalidArgumentError")


RECORDS = [
    Record(
        "TensorListFromTensor",
        scenarios=[Scenario(round_trip, [ROWS], gives=[ROWS, 3])],
        also=["TensorListStack", "TensorListLength"],
    ),
    Record(
        "TensorListGetItem",
        scenarios=[
            Scenario(get, [ROWS, 2], gives=[ROWS[2]]),
            refused(get, ROWS, 3),
            refused(get, ROWS, -1),
            refused(get_wrong_shape, ROWS),
        ],
    ),
    Record(
        "TensorListSetItem",
        scenarios=[
            Scenario(reserve_and_set, [2, 1, ROWS[1]], gives=[[[0.0, 0.0], [2.0, 3.0]]]),
            Scenario(grow, [2, 7.0], gives=[[0.0, 0.0, 7.0]]),
            refused(reserve_and_set, 2, 2, ROWS[1]),
            refused(reserve_and_set, -2, 0, ROWS[1]),
            refused(scalar_shape, 2),
        ],
        also=["TensorListReserve", "EmptyTensorList"],
    ),
    Record(
        "TensorListPushBack",
        scenarios=[
            Scenario(push_two, [ROWS[0], ROWS[1]], gives=[ROWS[:2]]),
            refused(push_two, ROWS[0], ROWS[:, 0]),
        ],
    ),
    Record(
        "TensorListPopBack",
        scenarios=[
            Scenario(pop, [ROWS], gives=[ROWS[:2], ROWS[2]]),
            Scenario(pop, [ROWS[:0]], raises="InvalidArgumentError", knowledge=["open", "unknown"]),
        ],
    ),
    Record(
        "TensorListResize",
        scenarios=[
            Scenario(resize, [ROWS, 1], gives=[ROWS[:1]]),
            Scenario(resize, [ROWS[:1], 2], gives=[[[0.0, 1.0], [0.0, 0.0]]]),
            refused(resize, ROWS, -1),
            Scenario(declared_zeros, [3], gives=[ROWS[0] * 0, ROWS[:2] * 0, ROWS[:0]]),
        ],
    ),
    Record(
        "JoinItems",
        scenarios=[
            Scenario(join, [ROWS[:1], ROWS[1:], [2]], gives=[ROWS]),
            Scenario(join_none, [2], gives=[np.zeros((0, 2), np.float32)], compiles=True),
            refused(join, ROWS[:1], [[1.0]], [2]),
        ],
    ),
    Record(
        "SplitItems",
        scenarios=[Scenario(split, [ROWS, ROWS], gives=[ROWS]), refused(split, ROWS, ROWS[1:])],
    ),
    Record(
        "TensorListAdd",
        scenarios=[Scenario(add, [ROWS, ROWS[2]], gives=[[[0.0, 1.0], [6.0, 8.0], [4.0, 5.0]]])],
    ),
]

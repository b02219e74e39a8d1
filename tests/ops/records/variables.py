"""Variables through handles."""

from tests.ops.harness import Record, Scenario


def variable(ops, shape, value=None):
    handle = ops.VarHandleOp(dtype="float32", shape=shape, shared_name="v")
    if value is not None:
        ops.AssignVariableOp(handle, value)
    return handle


def read(ops, handle):
    return ops.ReadVariableOp(handle, dtype="float32")


def reads_keep_their_values(ops, x):
    handle = variable(ops, [2], x * 1.0)
    first = read(ops, handle)
    ops.AssignAddVariableOp(handle, x)
    second = read(ops, handle)
    ops.AssignSubVariableOp(handle, x * 3.0)
    return [x, first, second, read(ops, handle)]


def open_shape_takes_anything(ops, x, y):
    handle = variable(ops, None, x)
    first = read(ops, handle)
    ops.AssignVariableOp(handle, y)
    return [first, read(ops, handle)]


def assign_misfit(ops, x):
    return [read(ops, variable(ops, [3], x))]


def add_misfit(ops, x, y):
    handle = variable(ops, [None], x)
    ops.AssignAddVariableOp(handle, y)
    return [read(ops, handle)]


def read_too_early(ops, x):
    return [x + read(ops, variable(ops, []))]


def becomes_initialized(ops, x):
    handle = variable(ops, [])
    before = ops.VarIsInitializedOp(handle)
    ops.AssignVariableOp(handle, x)
    return [before, ops.VarIsInitializedOp(handle)]


RECORDS = [
    Record(
        "AssignVariableOp",
        scenarios=[
            Scenario(open_shape_takes_anything, [1.0, [[2.0, 3.0]]], gives=[1.0, [[2.0, 3.0]]]),
            Scenario(
                assign_misfit,
                [[1.0, 2.0]],
                raises="InvalidArgumentError",
                knowledge=("open", "unknown"),
            ),
        ],
        also=["VarHandleOp"],
    ),
    Record(
        "AssignAddVariableOp",
        scenarios=[
            Scenario(
                reads_keep_their_values,
                [[1.0, 2.0]],
                gives=[[1.0, 2.0], [1.0, 2.0], [2.0, 4.0], [-1.0, -2.0]],
                compiles=True,
            ),
            Scenario(add_misfit, [[1.0, 2.0], [1.0]], raises="InvalidArgumentError"),
        ],
        also=["AssignSubVariableOp"],
    ),
    Record(
        "ReadVariableOp",
        scenarios=[Scenario(read_too_early, [1.0], raises="FailedPreconditionError")],
    ),
    Record(
        "VarIsInitializedOp", scenarios=[Scenario(becomes_initialized, [1.0], gives=[False, True])]
    ),
]

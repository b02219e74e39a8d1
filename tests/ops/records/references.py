"""Version 1's reference variables, which exist only in graphs."""

import functools

from tests.ops.harness import Record, Scenario

InGraph = functools.partial(Scenario, eager=False)


def updates_in_turn(ops, x):
    assigned = ops.Assign(ops.VariableV2(shape=[2], dtype="float32"), x)
    return [ops.Identity(ops.AssignSub(ops.AssignAdd(assigned, x), x * 5.0))]


def resizes_without_validation(ops, x):
    variable = ops.VariableV2(shape=[3], dtype="float32")
    return [ops.Identity(ops.Assign(variable, x, validate_shape=False))]


def scalar_is_not_unknown_rank(ops, x):
    variable = ops.Variable(shape=[], dtype="float32")
    assert variable.ndim == 0
    assert ops.Variable(shape=None, dtype="float32").ndim is None
    return [ops.Identity(ops.Assign(variable, x))]


def read_too_early(ops, x):
    return [x + ops.VariableV2(shape=[], dtype="float32")]


def becomes_initialized(ops, x):
    variable = ops.VariableV2(shape=[], dtype="float32")
    before = ops.IsVariableInitialized(variable)
    return [before, ops.IsVariableInitialized(ops.Assign(variable, x))]


def counts_to_two(ops, x):
    variable = ops.Assign(ops.VariableV2(shape=[], dtype="int32"), x)
    return [ops.CountUpTo(variable, limit=2), ops.CountUpTo(variable, limit=2)]


def counts_a_resource(ops, x):
    handle = ops.VarHandleOp(dtype="int32", shape=[], shared_name="counted")
    ops.AssignVariableOp(handle, x)
    before = ops.ResourceCountUpTo(handle, limit=2, T="int32")
    return [before, ops.ReadVariableOp(handle, dtype="int32")]


RECORDS = [
    Record(
        "CountUpTo",
        scenarios=[
            InGraph(counts_to_two, [0], gives=[0, 1]),
            InGraph(counts_to_two, [1], raises="OutOfRangeError"),
        ],
    ),
    Record(
        "ResourceCountUpTo",
        scenarios=[
            Scenario(counts_a_resource, [1], gives=[1, 2]),
            Scenario(counts_a_resource, [2], raises="OutOfRangeError"),
        ],
    ),
    Record(
        "Assign",
        scenarios=[
            InGraph(updates_in_turn, [[1.0, 2.0]], gives=[[-3.0, -6.0]]),
            InGraph(resizes_without_validation, [[[1.0], [2.0]]], gives=[[[1.0], [2.0]]]),
        ],
        also=["AssignAdd", "AssignSub"],
    ),
    Record("Variable", scenarios=[InGraph(scalar_is_not_unknown_rank, [4.0], gives=[4.0])]),
    Record(
        "VariableV2", scenarios=[InGraph(read_too_early, [1.0], raises="FailedPreconditionError")]
    ),
    Record(
        "IsVariableInitialized",
        scenarios=[InGraph(becomes_initialized, [1.0], gives=[False, True])],
    ),
]

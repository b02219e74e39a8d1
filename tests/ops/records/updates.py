"""Updates of some rows of a variable, and optimizers' steps, in every form."""

import math

import numpy as np

from tests.ops.harness import Record, Sample, Scenario, integers

TABLE = [[1.0, 2.0], [3.0, 4.0], [5.0, 6.0]]
ROWS, IDS = [[2.0, -1.0], [0.5, 7.0], [4.0, 3.0]], [2, 0, 2]


def variable(ops, op, value, name="v"):
    """What `op` takes for a new variable, and a function that reads it after an update."""
    shape = [None] * 2
    if op.startswith("Resource"):
        handle = ops.VarHandleOp(dtype="float32", shape=shape, shared_name=name)
        ops.AssignVariableOp(handle, value)
        return handle, lambda: ops.ReadVariableOp(handle, dtype="float32")
    reference = ops.Assign(ops.VariableV2(shape=shape, dtype="float32"), value)
    return reference, lambda: ops.Identity(reference)


def record(op, program, good, bad):
    """`good` has inputs, outputs and whether the plan is all native, and `bad` has inputs."""
    eager = op.startswith("Resource")
    scenarios = [Scenario(program, x, y, compiles=native, eager=eager) for x, y, native in good]
    late = {"raises": "InvalidArgumentError", "knowledge": ("open", "unknown")}
    scenarios += [Scenario(program, x, eager=eager, **late) for x in bad]
    return Record(op, scenarios=scenarios)


def scattering(op, expected, with_scalar):
    def scatter(ops, table, indices, updates):
        target, read = variable(ops, op, table)
        getattr(ops, op)(target, indices, updates)
        return [read()]

    native = not op.endswith("Div")
    good = [([TABLE, IDS, ROWS], [expected], native), ([TABLE, [[1]], 3.5], [with_scalar], native)]
    bad = [[TABLE, [0, 3, 1], ROWS], [TABLE, [-1], 1.0], [TABLE, [0], [[1.0, 2.0, 3.0]]]]
    bad += [] if native else [[TABLE, [0], 0.0]]
    return record(op, scatter, good, bad)


SCATTERS = {
    "Update": ([[0.5, 7.0], [3.0, 4.0], [4.0, 3.0]], [3.5, 3.5]),
    "Add": ([[1.5, 9.0], [3.0, 4.0], [11.0, 8.0]], [6.5, 7.5]),
    "Sub": ([[0.5, -5.0], [3.0, 4.0], [-1.0, 4.0]], [-0.5, 0.5]),
    "Mul": ([[0.5, 14.0], [3.0, 4.0], [40.0, -18.0]], [10.5, 14.0]),
    "Div": ([[2.0, 2 / 7], [3.0, 4.0], [0.625, -2.0]], [6 / 7, 8 / 7]),
    "Min": ([[0.5, 2.0], [3.0, 4.0], [2.0, -1.0]], [3.0, 3.5]),
    "Max": ([[1.0, 7.0], [3.0, 4.0], [5.0, 6.0]], [3.5, 4.0]),
}

# For variables that are all 4 and a gradient of 2: the inputs before and after the gradient, and
# what each variable becomes.
STEPS = {
    "GradientDescent": ([0.5], [], [3.0]),
    "Momentum": ([0.5], [0.25], [2.5, 3.0]),
    "Adagrad": ([0.5], [], [4 - 1 / math.sqrt(8), 8.0]),
    "RMSProp": ([0.5, 0.75, 0.25, 12.0], [], [2.75, 4.0, 1.25]),
    "CenteredRMSProp": ([0.5, 0.75, 0.25, 12.25], [], [2.5, 3.5, 4.0, 1.5]),
    "Adam": ([0.5, 0.75, 0.5, 0.5, 0.75, 1.0], [], [3.5, 3.0, 4.0]),
    "AdaMax": ([0.5, 0.5, 0.5, 0.75, 1.0], [], [3.25, 3.0, 3.0]),
    "Adadelta": ([0.5, 0.75, 5.0], [], [3.0, 4.0, 4.0]),
    "AdagradDA": ([], [0.5, 0.25, 0.75, np.int64(2)], [-0.76849407, 6.0, 8.0]),
    "AdagradV2": ([0.5, 1.0], [], [3.7387962, 8.0]),
    "Ftrl": ([], [0.5, 0.25, 0.75, -0.5], [0.052734986, 8.0, -0.62741661]),
    "FtrlV2": ([], [0.5, 0.25, 0.75, 0.125, -0.25], [-0.94772995, 8.0, 4.8593655]),
    "ProximalAdagrad": ([0.5, 0.25, 0.75], [], [3.1805651, 8.0]),
    "ProximalGradientDescent": ([0.5, 0.25, 0.75], [], [2.090909]),
}
FOURS = [[4.0, 4.0]] * 3


def stepping(op, before, after, results, **options):
    def step(ops, start, gradient, *indices):
        made = [variable(ops, op, start, f"v{index}") for index in range(len(results))]
        if indices and indices[0].dtype.name == "int64":
            distinct, places = ops.Unique(indices[0])
            gradient = ops.UnsortedSegmentSum(gradient, places, ops.Size(distinct))
            indices = [distinct]
        getattr(ops, op)(
            *[target for target, _ in made], *before, gradient, *indices, *after, **options
        )
        return [read() for _, read in made]

    if "Sparse" not in op:
        good = [([FOURS, [[2.0, 2.0]] * 3], [[[x, x]] * 3 for x in results], True)]
        return record(op, step, good, [[FOURS, [[2.0, 2.0]]]])
    expected = [[[x, x], [4.0, 4.0], [x, x]] for x in results]
    repeats = [FOURS, [[0.5, 3.0], [2.0, 2.0], [1.5, -1.0]], np.int64(IDS)]
    good = [([FOURS, [[2.0, 2.0]] * 2, [2, 0]], expected, False), (repeats, expected, True)]
    return record(op, step, good, [[FOURS, [[2.0, 2.0]], [3]], [FOURS, [[2.0]], [0]]])


def gathers(ops, table, indices):
    handle, _ = variable(ops, "Resource", table)
    return [ops.ResourceGather(handle, indices, dtype="float32")]


RECORDS = [
    Record(
        "Unique",
        [
            Sample(integers(11, low=0, high=5)),
            Sample(["b", "a", "b"], out_idx="int64"),
            Sample([2.5, math.nan, -1.0, 2.5, math.nan]),
            Sample(integers(0)),
        ],
        bad=[Sample(integers(2, 3))],
        data_dependent=True,
        gradient=False,
    ),
    record(
        "ResourceGather",
        gathers,
        [([TABLE, [[2], [0]]], [[[TABLE[2]], [TABLE[0]]]], True)],
        [[TABLE, [3]]],
    ),
]
for kind in ("", "Resource"):
    for name, (scattered, middle) in SCATTERS.items():
        RECORDS.append(scattering(f"{kind}Scatter{name}", scattered, [TABLE[0], middle, TABLE[2]]))
    for name, numbers in STEPS.items():
        RECORDS.append(stepping(f"{kind}Apply{name}", *numbers))
        if name == "Ftrl":
            results = [-0.43630669, 8.0, 1.6862917]
            scaled = stepping(RECORDS[-1].op, *numbers[:2], results, multiply_linear_by_lr=True)
            RECORDS[-1].scenarios += scaled.scenarios[:1]
        if name not in ("GradientDescent", "Adam", "AdaMax"):
            RECORDS.append(stepping(f"{kind}SparseApply{name}", *numbers))


def at_blocks(op, expected):
    def scatter(ops, table, indices, updates):
        target, read = variable(ops, op, table)
        getattr(ops, op)(target, indices, updates)
        return [read()]

    good = [([TABLE, [[2, 0], [0, 1]], [0.5, 7.0]], [expected], False)]
    return record(op, scatter, good, [[TABLE, [[3, 0]], [1.0]], [TABLE, [[0]], [1.0]]])


def in_a_slice(op):
    def assign(ops, table, value):
        target, read = variable(ops, op, table)
        getattr(ops, op)(target, [1, 0], [0, 1], [1, 1], value, end_mask=1, shrink_axis_mask=2)
        return [read()]

    good = [([TABLE, [8.0, 9.0]], [[TABLE[0], [8.0, 4.0], [9.0, 6.0]]], False)]
    return record(op, assign, good, [[TABLE, [1.0, 2.0, 3.0]]])


def gathers_blocks(ops, table, indices):
    handle, _ = variable(ops, "ResourceGatherNd", table)
    return [ops.ResourceGatherNd(handle, indices, dtype="float32")]


# What the elements at [2, 0] and [0, 1] become.
BLOCKS = {
    "Update": (0.5, 7.0),
    "Add": (5.5, 9.0),
    "Sub": (4.5, -5.0),
    "Min": (0.5, 2.0),
    "Max": (5.0, 7.0),
}
RECORDS.append(
    record(
        "ResourceGatherNd",
        gathers_blocks,
        [([TABLE, [[2, 0], [0, 1]]], [[5.0, 2.0]], False)],
        [[TABLE, [[3, 0]]]],
    )
)
for kind in ("", "Resource"):
    RECORDS.append(in_a_slice(f"{kind}StridedSliceAssign"))
    for name, (last, first) in BLOCKS.items():
        RECORDS.append(at_blocks(f"{kind}ScatterNd{name}", [[1.0, first], TABLE[1], [last, 6.0]]))

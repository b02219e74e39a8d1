"""Shuffles and draws from distributions, with seeds or with a key and a counter."""

import itertools

import numpy as np

from tests.ops.harness import Record, Sample, Scenario, floats

_seeds = itertools.count(7001)
KEY = np.uint64([2**63 + 5]), np.uint64([2**64 - 2, 9]), 1
LOGITS = np.float32([[0, 1, -np.inf, 2], [np.nan, 3, 3, np.inf], [-np.inf] * 4])


def seeded(*inputs, **attributes):
    return Sample(*inputs, seed=3, seed2=next(_seeds), **attributes)


def keyed(op, *dtypes):
    samples = [Sample([3, 5], *KEY, dtype=dtype) for dtype in dtypes]
    return Record(
        op, samples, [Sample([2], np.uint64([1, 2]), *KEY[1:])], constants=["shape"], compiles=False
    )


def skips(ops, state):
    handle = ops.VarHandleOp(dtype="int64", shape=[3], shared_name="state")
    ops.AssignVariableOp(handle, state)
    return [ops.RngReadAndSkip(handle, 1, 2), ops.ReadVariableOp(handle, dtype="int64")]


def trials(ops, state):
    handle = ops.VarHandleOp(dtype="int64", shape=[3], shared_name="trials")
    ops.AssignVariableOp(handle, state)
    counts = ops.StatefulRandomBinomial(handle, 1, [2], 7.0, [1.0, 0.0])
    return [counts, ops.ReadVariableOp(handle, dtype="int64")]


RECORDS = [
    Record(
        "RandomShuffle", [seeded(floats(9, 2)), seeded(list("abcde")), seeded(3)], gradient=False
    ),
    Record("StatelessShuffle", [Sample(np.arange(9), *KEY)]),
    Record(
        "Multinomial",
        [seeded(LOGITS, 7), seeded(floats(0, 2), 3, output_dtype="int32")],
        bad=[seeded(floats(3), 1), seeded(floats(2, 0), 1), seeded(LOGITS, -1)],
        constants=["num_samples"],
    ),
    Record("StatelessMultinomial", [Sample(LOGITS, 5, [1, 2])], constants=["num_samples"]),
    Record(
        "RandomGamma", [seeded([40], [0.3, 1.0, 1.1, 20.0])], constants=["shape"], gradient=False
    ),
    Record(
        "RandomPoissonV2",
        [seeded([40], [0.0, 3.0, 10.0, 200.0]), seeded([9], [2, 30], dtype="float32")],
        constants=["shape"],
    ),
    Record(
        "RandomGammaGrad",
        [Sample([0.3, 2.0, 50.0], [[9.0], [45.0], [0.0]])],
        gradient=False,
        tolerance=1e-4,
    ),
    Record(
        "StatelessRandomGammaV3",
        [Sample([9, 3], *KEY, [0.3, 1.0, 20.0])],
        [Sample([3, 9], *KEY, [0.3, 1.0, 20.0])],
        constants=["shape"],
        gradient=False,
    ),
    Record(
        "StatelessRandomPoisson",
        [Sample([20, 3], [1, 2], [0.0, 3.0, 40.0], dtype="int32")],
        constants=["shape"],
    ),
    Record(
        "StatelessRandomBinomial",
        [Sample([9, 3, 5], [1, 2], [[0.0], [12.0], [300.0]], [0.0, 0.2, 0.5, 0.9, 1.0])],
        constants=["shape"],
    ),
    Record(
        "StatefulRandomBinomial",
        scenarios=[
            Scenario(
                trials, [np.int64([5, 0, 0])], gives=[np.int64([7, 0]), np.int64([102405, 0, 0])]
            )
        ],
    ),
    Record(
        "StatelessParameterizedTruncatedNormal",
        [Sample([4, 3], [1, 2], *map(np.float64, (0.5, [1, 2, 0.5], [-1, 0, 6], 7.0)))],
        tensorflow=False,
        constants=["shape"],
    ),
    Record(
        "RandomIndexShuffle",
        [Sample([0, 7, 900], [1, -2, 3], 5000), Sample([0, 7], [1, 2, 3], 2**20, rounds=6)],
        [Sample(7, [1, 2, 3], 3)],
    ),
    Record("SobolSample", [Sample(4, 5, 2)], [Sample(0, 5, 2)], constants=["dim", "num_results"]),
    Record("StatelessRandomGetKeyCounter", [Sample([1, -2])], [Sample([1])]),
    keyed("StatelessRandomUniformV2", "float32"),
    keyed("StatelessRandomNormalV2", "float64"),
    keyed("StatelessTruncatedNormalV2", "float32"),
    keyed("StatelessRandomUniformFullIntV2", "int32", "uint64"),
    Record(
        "StatelessRandomUniformIntV2",
        [Sample([7], *KEY, -3, 40)],
        compiles=False,
        tensorflow=False,
        constants=["shape"],
    ),
    Record(
        "RngReadAndSkip",
        scenarios=[
            Scenario(
                skips, [np.int64([-1, 4, 7])], gives=[np.int64([-1, 4, 7]), np.int64([511, 5, 7])]
            )
        ],
    ),
]

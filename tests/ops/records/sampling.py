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
    return Record(op, samples, [Sample([2], np.uint64([1, 2]), *KEY[1:])], constants=["shape"])


def skips(ops, state):
    handle = ops.VarHandleOp(dtype="int64", shape=[3], shared_name="state")
    ops.AssignVariableOp(handle, state)
    return [ops.RngReadAndSkip(handle, 1, 2), ops.ReadVariableOp(handle, dtype="int64")]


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
        tensorflow=False,
        constants=["shape"],
    ),
    Record("StatelessRandomGetKeyCounter", [Sample([1, -2])], [Sample([1])]),
    keyed("StatelessRandomUniformV2", "float32"),
    keyed("StatelessRandomNormalV2", "float64"),
    keyed("StatelessTruncatedNormalV2", "float32"),
    keyed("StatelessRandomUniformFullIntV2", "int32", "uint64"),
    Record(
        "StatelessRandomUniformIntV2",
        [Sample([7], *KEY, -3, 40, dtype="int32")],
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

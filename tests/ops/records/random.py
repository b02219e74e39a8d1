"""Random ops. Each sample has seeds of its own, so that its first draw is the recorded one."""

import itertools

import numpy as np

from tests.ops.harness import Record, Sample, integers

_seeds = itertools.count(9001)


def seeded(*inputs, **attributes):
    return Sample(*inputs, seed=2**40 + 5, seed2=next(_seeds), **attributes)


def stateful(op):
    samples = [
        seeded([7, 9], dtype="float32"),
        seeded(np.int64([33]), dtype="float64"),
        seeded([5], dtype="float16"),
        seeded([3], dtype="bfloat16"),
        seeded([0, 2], dtype="float32"),
        seeded(integers(0), dtype="float32"),
    ]
    bad = [seeded([-1], dtype="float32"), seeded([[2]], dtype="float32")]
    # The place in the stream is kept in Python.
    return Record(op, samples, bad, constants=["shape"], compiles=False)


def stateless(op):
    samples = [Sample([3, 7], [1, -2]), Sample([5], np.int64([2**40, 3]), dtype="float64")]
    return Record(op, samples, [Sample([2], [1, 2, 3])], constants=["shape"], compiles=False)


RECORDS = [
    stateful("RandomUniform"),
    stateful("RandomStandardNormal"),
    stateful("TruncatedNormal"),
    Record(
        "RandomUniformInt",
        [
            seeded([3, 3], -5, 12),
            seeded([5], -(2**31), 2**31 - 1),
            seeded([5], np.int64(-3), np.int64(2**50)),
            seeded([0], 1, 1),
        ],
        bad=[seeded([2], 1, 1), seeded([2], [0], [4])],
        constants=["shape"],
        compiles=False,
    ),
    stateless("StatelessRandomUniform"),
    stateless("StatelessRandomNormal"),
    stateless("StatelessTruncatedNormal"),
]

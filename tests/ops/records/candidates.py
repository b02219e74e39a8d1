"""Candidate samplers. Each sample has seeds of its own, so that its first draw is recorded."""

import itertools

import numpy as np

from tests.ops.harness import Record, Sample

_seeds = itertools.count(7001)
TRUE = np.int64([[0, 5], [3, 3], [10, 1]])


def draw(true, unique, range_max=11, num_true=2):
    sizes = {"num_true": num_true, "num_sampled": 7, "range_max": range_max}
    return Sample(true, unique=unique, seed=3, seed2=next(_seeds), **sizes)


def sampler(op):
    samples = [draw(TRUE, True), draw(TRUE, False, 16), draw(TRUE[:0], True, 1000)]
    return Record(op, samples, [draw(TRUE, True, num_true=1), draw(TRUE[:1], True, 6)])


RECORDS = [
    sampler("UniformCandidateSampler"),
    sampler("LogUniformCandidateSampler"),
    Record(
        "ComputeAccidentalHits",
        [
            Sample(TRUE, np.int64([3, 1, 7, 3, 0]), num_true=2),
            Sample(TRUE, np.int64([2]), num_true=2),
        ],
        bad=[Sample(TRUE, np.int64([2]), num_true=3)],
        data_dependent=True,
    ),
]


def by_counts(unique, range_max=11, **attributes):
    sample = draw(TRUE, unique, range_max)
    sample.attributes.update(unigrams=[3.0, 1, 4, 1, 5, 9, 2, 6, 5, 3, 5], **attributes)
    return sample


RECORDS += [
    Record("LearnedUnigramCandidateSampler", [draw(TRUE, True), draw(TRUE, False, 16)]),
    Record(
        "FixedUnigramCandidateSampler",
        [by_counts(True), by_counts(False, 13, distortion=0.75, num_reserved_ids=2)],
        bad=[by_counts(False, 12)],
    ),
    Record("AllCandidateSampler", [Sample(TRUE, num_true=2, num_sampled=11, unique=True)]),
]

"""The loom on tapes that are written by hand."""

import numpy as np
import pytest

import plait.compat.v1 as tf
from plait._src.fold import schedule
from plait._src.fold.encoding import Codec
from plait._src.fold.machine import Implementation, weave
from plait._src.fold.model import Collector, Kind, Model, Operation

JOIN, SCORE, ROOT, SCORES = 1, 2, 3, 4
MODEL = Model(
    (Kind("float64", (3,), shared=1), Kind("float64", ())),
    (Operation("join", (0, 0), (0,)), Operation("score", (0,), (1,))),
    (Collector("root", 0), Collector("scores", 1, 1)),
)
TREES = [((0, 1), (2, (3, None))), 1, (((0, None), 1), 2)]
DRAWS = np.random.RandomState(0)
LEAVES, START, WEIGHTS = DRAWS.randn(4, 3), DRAWS.randn(3), DRAWS.randn(6, 3)


def recorded(trees):
    tape, constants = [], []

    def walk(tree):
        if tree is None:
            return -1
        if isinstance(tree, int):
            constants.append(LEAVES[tree])
            return -1 - len(constants)
        left, right = walk(tree[0]), walk(tree[1])
        joined = len(tape)
        tape.extend([JOIN, left, right, SCORE, joined, SCORES, joined + 3])
        return joined

    for tree in trees:
        tape.append(0)
        root = walk(tree)
        tape += [ROOT, root]
    return Codec(MODEL).encode(tape, [constants, []])


def total_and_derivatives(build):
    start, weights = tf.Variable(START), tf.Variable(WEIGHTS, use_resource=True)

    def join(pair):
        return [tf.tanh(tf.matmul(tf.concat(pair, 1), weights)) * pair[0] + start]

    def score(row):
        return [tf.reduce_sum(row[0] * row[0], 1)]

    roots, scores = build(join, score, start)
    total = tf.reduce_sum(tf.sin(roots)) + tf.reduce_sum(scores * scores)
    first = tf.gradients(total, [start, weights])
    second = tf.gradients(sum(tf.reduce_sum(g * g) for g in first), [start, weights])
    return [roots, scores, *first, *second]


def woven(join, score, start):
    functions = [Implementation("join", join), Implementation("score", score)]
    inputs = tf.constant([recorded(TREES[:1]), recorded(TREES[1:] * 3)])
    return weave(MODEL, functions, [[start], []], inputs)


def unrolled(join, score, start):
    scores = []

    def walk(tree):
        if not isinstance(tree, tuple):
            return start[None] if tree is None else tf.constant(LEAVES[None, tree])
        joined = join([walk(tree[0]), walk(tree[1])])
        scores.extend(score(joined))
        return joined[0]

    return tf.concat(list(map(walk, TREES[:1] + TREES[1:] * 3)), 0), tf.concat(scores, 0)


@pytest.mark.parametrize("setting", ["", "never"])
def test_values_and_two_derivatives_match_an_unrolled_graph(v1_mode, monkeypatch, setting):
    monkeypatch.setenv("PLAIT_COMPILE", setting)
    fetches = total_and_derivatives(woven), total_and_derivatives(unrolled)
    with tf.Session() as session:
        session.run(tf.global_variables_initializer())
        for got, wanted in zip(*map(session.run, fetches), strict=True):
            np.testing.assert_allclose(got, wanted, rtol=1e-10)


def steps_of(is_row_wise):
    inputs = np.array([recorded(TREES * 4)], object)
    steps = schedule.LoomSchedule.kernel(
        inputs, model=MODEL, is_row_wise=is_row_wise, is_repeatable=(False, False)
    )[0]
    return [(cell, count) for cell, _, count in steps.tolist()]


def test_a_row_wise_operation_that_feeds_nothing_back_runs_once():
    assert steps_of((True, True)) == [(0, 12), (0, 8), (0, 8), (1, 28)]


def test_any_other_operation_runs_once_for_each_depth():
    assert steps_of((True, False))[3:] == [(1, 12), (1, 8), (1, 8)]


def test_a_model_too_large_for_stages_runs_by_depth(monkeypatch):
    monkeypatch.setattr(schedule, "_MOST_STAGED_CODES", 2)
    assert steps_of((True, True)) == [(0, 12), (0, 8), (1, 12), (0, 8), (1, 8), (1, 8)]


def test_depths_count_a_metric():
    assert schedule.example_depths(MODEL, recorded(TREES)) == [5, 0, 5]

"""Random block trees agree with a plain evaluation of one example at a time.

For a long run: `python -m tests.fold.test_random_blocks --first 100 --count 1000`.
"""

import argparse
import os
import random
import sys
import traceback
from unittest import mock

import numpy as np
import pytest

import plait as tf
import plait.compat.v1 as v1
import plait.fold as td
from tests.fold.random_sources import Sources
from tests.fold.random_worlds import PlainWorld, World, leaves


def weighted_sum(results):
    """Each element has its own weight, so that a gradient sent to the wrong row shows."""
    loss = tf.constant(0.0, tf.float64)
    for name, rows in results.items():
        if rows.dtype.is_floating:
            flat = tf.reshape(tf.cast(rows, tf.float64), [-1])
            weights = tf.cos(tf.cast(tf.range(tf.size(flat)), tf.float64) + sum(map(ord, name)))
            loss += tf.reduce_sum(flat * weights)
    return loss


def named(outputs, metrics):
    return {f"output {index}": rows for index, rows in enumerate(outputs)} | dict(metrics)


def float_sources(world):
    sources = world.sources.items()
    return {f"gradient {key}": source for key, source in sources if source.dtype.is_floating}


def dense(keys, gradients):
    found = zip(keys, gradients, strict=True)
    return {key: tf.convert_to_tensor(gradient) for key, gradient in found if gradient is not None}


def taped(world, compute):
    with tf.GradientTape() as tape:
        results = compute()
        loss = weighted_sum(results)
    sources = float_sources(world)
    results |= dense(sources, tape.gradient(loss, list(sources.values())))
    return {key: tensor.numpy() for key, tensor in results.items()}


def plainly(root, examples):
    world = PlainWorld(len(examples))

    def compute():
        rows = []
        for position, example in enumerate(examples):
            world.position = position
            rows.append(leaves(root.meaning(world, example)))
        outputs = [tf.concat(column, 0) for column in zip(*rows, strict=True)]
        return named(outputs, {name: tf.concat(rows, 0) for name, rows in world.metrics.items()})

    return taped(world, compute), world.labels


def eagerly(root, examples, labels):
    world = World(len(examples))
    compiler = td.Compiler.create(root.build(world))
    return taped(world, lambda: named(*compiler(examples)))


def in_a_session(root, examples, labels):
    with tf.Graph().as_default(), v1.Session() as session:
        world = World(len(examples))
        compiler = td.Compiler.create(root.build(world))
        results, sources = (
            named(compiler.output_tensors, compiler.metric_tensors),
            float_sources(world),
        )
        results |= dense(sources, tf.gradients(weighted_sum(results), list(sources.values())))
        feed, found = compiler.build_feed_dict(examples, batch_size=3, metric_labels=True)
        assert {name: some for name, some in found.items() if some} == labels
        session.run(v1.global_variables_initializer())
        return session.run(results, feed | world.feeds)


WAYS = {
    "session, compiled": (in_a_session, ""),
    "session, numpy": (in_a_session, "never"),
    "eager, compiled": (eagerly, ""),
    "eager, numpy": (eagerly, "never"),
}


def check(seed, ways):
    rng = random.Random(seed)
    root = Sources(rng).root()
    examples = [root.example(rng, 4) for _ in range(rng.choice([1, 2, 5, 8]))]
    expected, labels = plainly(root, examples)
    for way in ways:
        evaluate, setting = WAYS[way]
        with mock.patch.dict(os.environ, PLAIT_COMPILE=setting):
            results = evaluate(root, examples, labels)
        for key in {*results, *expected}:
            compare(key, results.get(key), expected.get(key), f"seed {seed}, {way}: {key}")


def compare(key, result, expected, where):
    is_gradient = key.startswith("gradient")
    if result is None:
        assert is_gradient and not expected.any(), where
    elif expected is None:
        assert not result.any() if is_gradient else len(result) == 0, where
    else:
        tolerance = 2e-4 * max(1, np.abs(expected).max())
        np.testing.assert_allclose(result, expected, 0, tolerance, err_msg=where, strict=True)


@pytest.mark.parametrize("seed", range(16))
def test_random_blocks(seed):
    check(seed, [list(WAYS)[seed % len(WAYS)]])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--first", type=int, default=0)
    parser.add_argument("--count", type=int, default=100)
    parser.add_argument("--way", choices=WAYS, action="append", help="default: all")
    options = parser.parse_args()
    failed = []
    for seed in range(options.first, options.first + options.count):
        try:
            check(seed, options.way or WAYS)
            print(f"Seed {seed} agrees.", flush=True)
        except Exception:
            failed.append(seed)
            print(f"Seed {seed} failed.\n{traceback.format_exc(-4)}", flush=True)
    print(f"{len(failed)} of {options.count} seeds failed: {failed}")
    return bool(failed)


if __name__ == "__main__":
    sys.exit(main())

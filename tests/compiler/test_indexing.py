"""Gathers, scatters, scans, searches and random numbers give in plans what they give eagerly."""

import numpy as np
import pytest

import plait as tf
from plait._src.compiler.steps import Command, Nest, all_steps
from plait._src.runtime import compiled_plan

rng = np.random.default_rng(0)


@pytest.fixture
def steps(monkeypatch):
    """Of the plans that are compiled: each command's op, and each nest's operations."""
    seen, real = [], compiled_plan.Scheduler

    def schedule(graph):
        scheduler = real(graph)
        for step in all_steps(scheduler.block):
            if isinstance(step, Nest):
                seen.append(tuple(statement.operation for statement in step.statements))
            elif isinstance(step, Command):
                seen.append(f"{step.action} {step.node.type}".removesuffix(f" {step.action}"))
        return scheduler

    monkeypatch.setattr(compiled_plan, "Scheduler", schedule)
    return seen


def floats(*shape, dtype=np.float32):
    return rng.normal(size=shape).astype(dtype)


def agree(function, *cases, tolerance=0):
    """One trace serves all the cases, so the sizes in which they differ are open."""
    specs = [
        tf.TensorSpec(
            [
                a if len({a, *rest}) == 1 else None
                for a, *rest in zip(*(x.shape for x in xs), strict=True)
            ],
            xs[0].dtype,
        )
        for xs in zip(*cases, strict=True)
    ]
    traced = tf.function(function, specs)
    for case in cases:
        results = map(tf.nest.flatten, (traced(*case), function(*map(tf.constant, case))))
        for result, expected in zip(*results, strict=True):
            np.testing.assert_allclose(result, expected, tolerance, tolerance, strict=True)
    return traced


def callbacks(steps):
    return [step.split()[1] for step in steps if str(step).startswith("callback")]


@pytest.mark.parametrize("dtype", [np.float32, np.int64])
def test_scans_combine_in_order(dtype, steps):
    def scans(x):
        return [
            scan(x + 1, axis, exclusive, reverse)
            for scan, axis in [(tf.cumsum, 0), (tf.cumsum, 2), (tf.math.cumprod, 1)]
            for exclusive in (False, True)
            for reverse in (False, True)
        ]

    shapes = [(1, 1, 1), (3, 0, 2), (0, 2, 3), (7, 5, 23), (2, 3, 0), (31, 9, 333)]
    agree(scans, *[[floats(*shape, dtype=dtype)] for shape in shapes])
    assert not callbacks(steps)


def test_running_logarithms_pass_infinities_on(steps):
    x = rng.choice([-np.inf, -np.inf, -800, -1, 0, 0.5, 30, 800, np.inf, np.nan], (99, 3))
    scan = tf.math.cumulative_logsumexp
    agree(lambda a: (scan(a, 1), scan(tf.transpose(a), exclusive=True)), [x], tolerance=1e-13)
    assert not callbacks(steps)


@pytest.mark.parametrize("tail", [(), (3,), (43,)])
def test_a_gather_fuses_with_its_consumers(tail, steps):
    def bags(table, ids):
        return tf.reduce_sum(tf.gather(table, ids) * 2, 1)

    shapes = [(0, 3), (4, 0), (1, 1), (300, 21), (2, 9000)]
    cases = [[floats(50, *tail, dtype=np.float64), rng.integers(0, 50, each)] for each in shapes]
    traced = agree(bags, *cases, tolerance=1e-10)
    assert any(step[0] == "Pick" and step[-1] == "sum" for step in steps)
    table, ids = cases[3]
    ids[7, 3], ids[299, 20] = 50, -1
    with pytest.raises(tf.errors.InvalidArgumentError, match=r"index 50 is not in \[0, 50\)"):
        traced(table, ids)


def test_gathers_read_any_view():
    def gathers(x, ids):
        turned = tf.transpose(x)
        return (
            tf.gather(turned, ids[1:]),
            tf.math.unsorted_segment_sum(tf.gather(x, ids[1:]), ids[:-1], len(x)),
            tf.math.unsorted_segment_sum(tf.gather(x, ids)[1:, 1:], ids[1:], len(x)),
            tf.gather(turned, ids, axis=1),
            tf.transpose(tf.gather(x, ids)) + 1,
            tf.gather(x[::-1, 1::2] > 0, ids),
            tf.gather(tf.range(len(x)), ids),
        )

    agree(
        gathers,
        *[[floats(n, n + 2), rng.integers(0, n, k, np.int32)] for n, k in [(1, 1), (70, 45)]],
    )


@pytest.mark.parametrize("tail", [(), (31,)])
def test_a_scatter_reads_gathered_rows_from_their_table(tail, steps):
    def messages(nodes, senders, receivers, strengths):
        sent = strengths * tf.gather(nodes, senders)
        return tf.math.unsorted_segment_sum(sent, receivers, len(nodes))

    cases = [
        [
            floats(n, *tail),
            rng.integers(0, n, k),
            rng.integers(-2, n, k),
            floats(k, *[1] * len(tail)),
        ]
        for n, k in [(1, 5), (9, 0), (300 if tail else 1 << 20, 9000)]
    ]
    agree(messages, *cases)
    steps.clear()
    agree(messages, cases[-1])
    assert not any("Pick" in step for step in steps)


@pytest.mark.parametrize("tail", [(), (2, 11)])
def test_sorted_segments(tail, steps):
    def segments(data, picks, ids):
        kinds = tf.math.segment_sum, tf.math.segment_mean, tf.math.segment_max, tf.math.segment_prod
        sparse = tf.sparse.segment_sqrt_n(data, picks, ids, num_segments=900)
        return [kind(data, ids) for kind in kinds], sparse

    cases = [
        [floats(n, *tail, dtype=np.float64), rng.permutation(n), np.sort(rng.integers(0, most, n))]
        for n, most in [(0, 1), (1, 4), (6000, 1), (6000, 900)]
    ]
    traced = agree(segments, *cases, tolerance=1e-10)
    assert not callbacks(steps)
    data, picks, ids = cases[-1]
    for place, wrong in [(0, -1), (3000, 0), (5999, 2)]:
        with pytest.raises(tf.errors.InvalidArgumentError, match="in order"):
            traced(data, picks, np.where(np.arange(6000) == place, wrong, ids))


def test_a_gather_precedes_an_update_of_its_table(steps):
    table = tf.Variable(np.ones((9, 4), np.float32))

    @tf.function
    def update(ids):
        before = tf.gather(table, ids)
        table.scatter_add(tf.IndexedSlices(tf.ones((2, 4)), ids))
        return before + tf.gather(table, ids)

    np.testing.assert_array_equal(update(tf.constant([3, 3])), np.full((2, 4), 4))
    assert any("Pick" in step for step in steps[: steps.index("Scatter")])


@pytest.mark.parametrize("dtype", [np.int32, np.int64])
def test_unique_and_bincount(dtype, steps):
    def count(x):
        return tf.unique(x * 65536 - 9), tf.unique(x, tf.int64), tf.math.bincount(x, maxlength=70)

    agree(count, *[[rng.integers(0, n + 1, n, dtype)] for n in (0, 1, 2, 63, 64, 5000)])
    assert not callbacks(steps)


@pytest.mark.parametrize("dtype", [np.float32, np.float64, np.int32])
def test_top_k_keeps_ties_in_order(dtype, steps):
    values = (
        [-3, -1, 0, 2, 5] if dtype is np.int32 else [-np.inf, -1, -0.0, 0, np.inf, np.nan, -np.nan]
    )
    cases = [[rng.choice(values, shape).astype(dtype)] for shape in [(0, 9), (99, 6), (999, 14)]]
    cases += [[(99 * floats(40, length)).astype(dtype)] for length in (64, 1000)]
    cases[-1][0][:, 700:703] = values[-1]
    agree(lambda x: tf.math.top_k(x, 6), *cases)
    assert not callbacks(steps)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_random_numbers_are_those_of_eager_code(dtype, steps):
    def draw(x):
        drawn = [tf.nn.dropout(x, 0.25), tf.random.normal(tf.shape(x), dtype=dtype)]
        drawn.append(tf.random.uniform(tf.shape(x), dtype=dtype, seed=4))
        return [*drawn, tf.random.stateless_uniform(tf.shape(x), [len(x), -5], dtype=dtype)]

    results = []
    for function in (draw, tf.function(draw, [tf.TensorSpec([None], dtype)])):
        tf.random.set_seed(3)
        results.append([function(tf.ones(n, dtype)) for n in (0, 1, 33, 40_001)])
    tf.random.set_seed(None)
    for eager, compiled in zip(*map(tf.nest.flatten, results), strict=True):
        np.testing.assert_array_equal(compiled, eager)
    # One for each draw, and one that turns the stateless seed into a key.
    assert steps.count("RandomWords") == 5
    assert len({function(tf.ones(9, dtype))[1].numpy().tobytes() for _ in range(3)}) == 3


def test_the_counter_carries_into_its_upper_half():
    def draw(counter):
        key = tf.constant([2**63 + 5], tf.uint64)
        return tf.raw_ops.StatelessRandomUniformV2(shape=[77], key=key, counter=counter, alg=1)

    agree(draw, [np.uint64([2**64 - 3, 2**32 - 1])], [np.uint64([2**32 - 2, 7])])


def test_repeated_rows_are_scaled_once_and_never_copied(steps):
    def descend(table, ids, slopes):
        rows = tf.reshape(tf.broadcast_to(slopes[:, None], [40, 7, 19]), [-1, 19])
        return tf.tensor_scatter_nd_sub(table, ids, 3 / rows)

    agree(descend, [floats(30, 19), rng.integers(0, 30, (280, 1)), floats(40, 19)])
    assert ("RealDiv", "Sub") in steps


def test_integer_products_wrap(steps):
    shapes = [[(2, 0), (0, 3)], [(1, 1), (1, 1)], [(33, 5000), (5000, 19)]]
    agree(
        tf.matmul, *[[rng.integers(-(2**31), 2**31, x, np.int32) for x in pair] for pair in shapes]
    )
    assert not callbacks(steps)


def test_bits_are_read_as_types_of_any_width(steps):
    def recast(x):
        bytes_ = tf.bitcast(x, tf.int8)
        wide = tf.bitcast(x, tf.int64)
        return tf.bitcast(x, tf.int32), bytes_, tf.bitcast(bytes_, tf.float32), wide

    agree(recast, [floats(0, 2)], [floats(37, 2)], [np.float32([[-0.0, np.inf]])])
    assert not callbacks(steps)


@pytest.mark.parametrize("dtype", [np.int32, np.int64])
def test_a_seed_becomes_a_key_in_machine_code(dtype, steps):
    seeds = [0, 0], [-1, 7], [np.iinfo(dtype).max, np.iinfo(dtype).min]
    agree(lambda seed: tf.random.stateless_uniform([9], seed), *([dtype(x)] for x in seeds))
    assert not callbacks(steps)


@pytest.mark.parametrize("fill_mode", ["CONSTANT", "REFLECT", "WRAP"])
def test_images_are_projected_in_machine_code(fill_mode, steps):
    def project(images, transforms):
        return tf.raw_ops.ImageProjectiveTransformV3(
            images=images,
            transforms=transforms,
            output_shape=tf.shape(images)[1:3],
            fill_value=0.5,
            interpolation="BILINEAR",
            fill_mode=fill_mode,
        )

    at_infinity = np.float32([[1, 0, 0, 0, 1, 0, -1, 0]])
    cases = [floats(3, 9, 7, 3), floats(3, 8) * 3], [floats(2, 1, 4, 3), at_infinity]
    traced = agree(project, *cases, tolerance=1e-4)
    assert not callbacks(steps)
    with pytest.raises(tf.errors.InvalidArgumentError):
        traced(floats(1, 2, 2, 3), floats(2, 8))

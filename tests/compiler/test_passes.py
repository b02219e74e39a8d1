"""What the passes do to a plan's steps, and that the values stay those of eager code."""

import numpy as np
import pytest

import plait as tf
from plait._src.compiler.steps import Control, Nest, Product, all_steps
from plait._src.runtime import compiled_plan

DRAWS = np.random.default_rng(0)


def normal(*shape):
    return tf.constant(DRAWS.normal(size=shape))


@pytest.fixture
def blocks(monkeypatch):
    """The outermost block of each plan that is compiled."""
    found, schedule = [], compiled_plan.Scheduler

    def recording(graph):
        scheduler = schedule(graph)
        found.append(scheduler.block)
        return scheduler

    monkeypatch.setattr(compiled_plan, "Scheduler", recording)
    return found


def agree(function, *calls, signature=None):
    traced = tf.function(function, signature, autograph=False)
    for arguments in calls:
        results = map(tf.nest.flatten, (traced(*arguments), function(*arguments)))
        for got, want in zip(*results, strict=True):
            np.testing.assert_allclose(got, want, 1e-9, 1e-10, strict=True)


def operations(step):
    nest = step.epilogue if isinstance(step, Product) else step
    return [each.operation for each in nest.statements] if isinstance(nest, Nest) else []


def run_once(block):
    return [name for step in all_steps(block) if step.once for name in operations(step)]


def repeat(count, step, x):
    return tf.while_loop(lambda i, _: i < count, lambda i, x: [i + 1, step(x)], [0, x])[1]


def test_invariant_work_runs_on_the_first_turn_of_each_run(blocks):
    w = tf.Variable(normal(9, 9))

    def function(count, x, y):
        return repeat(count, lambda x: tf.tanh(x @ tf.exp(w @ y / 9)), x)

    agree(function, *[(tf.constant(n), normal(5, 9), normal(9, 9)) for n in (3, 0, 1, 2)])
    assert "Exp" in run_once(blocks[0])
    assert "Tanh" not in run_once(blocks[0])


@pytest.mark.parametrize(
    ("value", "shape", "is_hoisted"),
    [(2.0, [], True), ([2.0] * 3, [3], True), ([2.0] * 3, [None], False), ([2] * 3, [3], False)],
)
def test_a_variable_that_may_give_sizes_or_indices_is_not_invariant(
    blocks, value, shape, is_hoisted
):
    w = tf.Variable(value, shape=shape)

    def function(count, x):
        return repeat(count, lambda x: tf.tanh(x + tf.exp(tf.cast(w, x.dtype))), x)

    agree(function, (tf.constant(3), normal(3)))
    assert ("Exp" in run_once(blocks[0])) is is_hoisted


def test_a_result_that_is_invariant_can_be_updated_in_the_next_turn():
    def function(count, x, y):
        step = lambda i, a, b: [i + 1, tf.exp(y), b + a * 2]  # noqa: E731
        return tf.while_loop(lambda i, *_: i < count, step, [0, x, x])

    agree(function, (tf.constant(4), normal(7), normal(7)))


def test_a_loop_of_no_turns_does_not_fail_in_its_invariant_work():
    run = tf.function(lambda count, x, y: repeat(count, lambda x: x + 12 // y, x))
    x = tf.constant([1, 2])
    np.testing.assert_array_equal(run(tf.constant(0), x, x - 1), [1, 2])
    with pytest.raises(tf.errors.InvalidArgumentError):
        run(tf.constant(2), x, x - 1)
    np.testing.assert_array_equal(run(tf.constant(2), x, x), [25, 14])


def test_what_an_outer_loop_assigns_is_invariant_in_the_inner_one_alone(blocks):
    w, start = tf.Variable(normal(6)), normal(6)

    def outer(x):
        x = repeat(tf.constant(3), lambda y: y * tf.tanh(w), x) + tf.exp(w)
        w.assign(w * 0.5)
        return x

    def function(x):
        w.assign(start)
        return repeat(tf.constant(3), outer, x)

    agree(function, (normal(6),))
    assert run_once(blocks[0]) == ["Tanh"]


def test_a_broadcast_is_not_kept_for_a_loop(blocks):
    def function(x, y):
        return repeat(tf.constant(3), lambda x: x * (tf.exp(y)[:, None] - y), x)

    agree(function, (normal(6, 6), normal(6)))
    assert run_once(blocks[0]) == ["Exp"]


def test_weights_used_twice_on_an_open_batch_get_their_gradients_after_the_loop(blocks):
    w, b = tf.Variable(normal(40, 40) / 6), tf.Variable(normal(40))

    def slopes(count, x):
        with tf.GradientTape() as outer:
            with tf.GradientTape() as tape:
                y = repeat(count, lambda x: tf.tanh(tf.tanh(x @ w + b) @ w)[1:], x)
            first = tape.gradient(y, [w, b], unconnected_gradients="zero")
            size = tf.reduce_sum(first[0] ** 2) + tf.reduce_sum(first[1] ** 2)
        return first, outer.gradient(size, w, unconnected_gradients="zero")

    def function(count, x):
        with tf.GradientTape() as tape:
            y = repeat(count, lambda x: tf.tanh(tf.tanh(x @ w + b) @ w), x)
        return tape.gradient(y, [w, b], unconnected_gradients="zero")

    signature = [tf.TensorSpec([], tf.int32), tf.TensorSpec([None, 40], tf.float64)]
    calls = [(tf.constant(count), normal(rows, 40)) for count, rows in ((3, 5), (0, 2), (2, 0))]
    agree(function, *calls, signature=signature)
    backward = [step for step in blocks[0].steps if isinstance(step, Control)][1].blocks[1]
    assert sum(isinstance(step, Product) for step in backward.steps) == 2
    assert not any("sum" in operations(step) for step in backward.steps)
    agree(slopes, *calls, signature=signature)


@pytest.mark.parametrize(("size", "stride"), [(2, 2), (3, 2)])
def test_a_relu_before_a_pool_is_undone_on_the_pooled_size(size, stride, blocks):
    def function(x, bias, dy):
        with tf.GradientTape() as tape:
            tape.watch([x, bias])
            y = tf.nn.max_pool2d(tf.nn.relu(tf.nn.bias_add(x, bias)), size, stride, "VALID")
        return y, tape.gradient(y, [x, bias], dy)

    x = DRAWS.integers(-3, 3, (3, 7, 7, 5)).astype(np.float64)
    x[DRAWS.random(x.shape) < 0.1] = np.nan
    agree(function, (tf.constant(x), normal(5), normal(3, 3, 3, 5)))
    statements = [each for step in blocks[0].steps for each in getattr(step, "statements", ())]
    masks = [each.target.buffer for each in statements if each.operation == "Greater"]
    assert [mask.count for mask in masks] == [3 * 3 * 3 * 5]


@pytest.mark.parametrize("is_shared", [False, True])
def test_constant_scales_and_shifts_are_folded_into_a_product(is_shared, blocks):
    w, vectors = normal(3, 3, 2, 5), [normal(5) for _ in range(3)]

    def function(x):
        y = tf.nn.conv2d(x, w, 1, "VALID")
        z = (tf.nn.bias_add(y, vectors[0]) - vectors[1]) * vectors[2] + 2
        return (y, z) if is_shared else z

    agree(function, (normal(2, 9, 9, 2),))
    (step,) = blocks[0].steps
    assert operations(step) == (["AddV2", "Sub", "Mul", "AddV2"] if is_shared else ["AddV2"])


def test_scales_that_are_zero_or_infinite_are_not_folded():
    w, scale = tf.constant([[1.0, -2.0], [-2.0, 1.0]]), tf.constant([np.inf, 0.0])
    agree(lambda x: (x @ w + 1) * scale, (tf.constant([[1.0, 3.0]] * 8 + [[np.inf, 1.0]]),))


def test_reductions_of_one_tensor_share_a_pass(blocks):
    def function(x):
        return tf.reduce_sum(x, 0), tf.reduce_max(x * x, 0), tf.reduce_sum(tf.abs(x))

    agree(function, (normal(900, 21),))
    assert sum(blocks[0].parameters[0].buffer in step.reads for step in blocks[0].steps) == 1


def test_open_sizes_that_are_equal_get_a_plan_with_no_sums_for_broadcasts(blocks):
    def function(x, y, z):
        with tf.GradientTape() as tape:
            tape.watch([x, y])
            result = repeat(tf.constant(2), lambda h: tf.sin(h * y), x) * z
        return result, tape.gradient(result, [x, y])

    signature = [tf.TensorSpec([None, 3], tf.float64)] * 3
    heights = [(4, 4, 4), (5, 1, 5), (0, 0, 0), (2, 2, 1), (1, 1, 1)]
    agree(function, *[[normal(n, 3) for n in each] for each in heights], signature=signature)
    sums = [any("sum" in operations(step) for step in all_steps(block)) for block in blocks]
    assert sums == [False, True]
    traced = tf.function(function, signature, autograph=False)
    traced(*[normal(4, 3)] * 3)
    with pytest.raises(tf.errors.InvalidArgumentError, match="broadcast"):
        traced(normal(4, 3), normal(4, 3), normal(5, 3))


def test_a_thin_weight_shares_the_rows_that_are_collected_for_a_wide_one(blocks):
    thin, wide = tf.Variable(normal(3, 40)), tf.Variable(normal(40, 40) / 6)

    def function(count, x, state):
        with tf.GradientTape() as tape:
            y = repeat(count, lambda h: tf.tanh((x * h[:, :3]) @ thin + h @ wide), state)
        return tape.gradient(y, [thin, wide])

    agree(function, (tf.constant(3), normal(8, 3), normal(8, 40)))
    backward = [step for step in blocks[0].steps if isinstance(step, Control)][1].blocks[1]
    assert sum(isinstance(step, Product) for step in backward.steps) == 2

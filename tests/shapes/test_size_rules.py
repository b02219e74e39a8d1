"""What is refused and when: bad sizes, impossible programs, cut edges and lost writes."""

import numpy as np
import pytest

import plait as tf

v1 = tf.compat.v1
REFUSALS = (ValueError, TypeError, tf.errors.OpError)


@pytest.fixture(params=["compiled", "never"])
def either_plan(request, monkeypatch):
    if request.param == "never":
        monkeypatch.setenv("PLAIT_COMPILE", "never")


def trace(function, *shapes):
    return tf.function(function).get_concrete_function(*map(tf.TensorSpec, shapes))


SIZED = {
    "zeros": lambda k: tf.zeros([k, k]),
    "fill": lambda k: tf.fill([k, k], 1.0),
    "reshape": lambda k: tf.reshape(tf.ones([2, 3]), [k, 3]),
    "eye": lambda k: tf.eye(k),
    "one_hot": lambda k: tf.one_hot([0], k),
    "repeat": lambda k: tf.repeat(tf.ones([2, 3]), k),
    "repeat_each": lambda k: tf.repeat(tf.ones([2, 3]), tf.stack([k, k]), 0),
    "slice": lambda k: tf.slice(tf.ones([2, 3]), [0, 0], [k, 1]),
    "unstack": lambda k: tf.unstack(tf.ones([2, 3]), k),
    "linspace": lambda k: tf.linspace(0.0, 1.0, k),
    "top_k": lambda k: tf.math.top_k([1, 2, 3], k),
    "TensorArray": lambda k: tf.TensorArray(tf.float32, k, element_shape=[1]).stack(),
}


@pytest.mark.parametrize("size", [-2, 2.5, 2**32 + 2, 2**64 + 2])
@pytest.mark.parametrize("name", SIZED)
def test_bad_sizes_are_refused(name, size):
    with pytest.raises(REFUSALS):
        SIZED[name](size)
    with pytest.raises(REFUSALS):
        tf.function(lambda: SIZED[name](size))()


@pytest.mark.parametrize("name", ["zeros", "eye", "repeat", "repeat_each", "TensorArray"])
def test_bad_sizes_are_refused_when_the_graph_runs(name, either_plan):
    function = tf.function(SIZED[name], input_signature=[tf.TensorSpec([], tf.int64)])
    np.testing.assert_array_equal(function(2), SIZED[name](2))
    for size in (-1, 2**32 + 2):
        with pytest.raises(tf.errors.OpError):
            function(size)


@pytest.mark.parametrize(
    "program",
    [
        lambda x: tf.stack([tf.tile(x, [2]), tf.zeros([2 * tf.size(x[::3]) + 1])]),
        lambda x: tf.stack([x, tf.zeros([tf.size(x) // 2 * 2 + 2])]),
        lambda x: tf.stack([x, tf.concat([x[:1], x[1:], [0.0]], 0)]),
        lambda x: tf.pad(x, [[0, -tf.size(x) % 4 - 4]]),
        lambda x: tf.slice(x, [0], [(tf.size(x) + 1) // 2 * 2 + 1]),
    ],
)
def test_an_impossible_program_fails_at_its_line(program):
    with pytest.raises(ValueError, match=f"test_size_rules.py:{program.__code__.co_firstlineno}"):
        trace(program, [None])


@pytest.mark.parametrize("shape", [(0, 0, 2), (0, 3, 2), (2, 0, 2), (2, 3, 2)])
def test_minus_one_follows_tensorflow_on_empty_tensors(shape, either_plan):
    def flatten(x):
        return tf.reshape(x, [tf.shape(x)[0], -1]), tf.reshape(x, [-1, tf.shape(x)[1], 2])

    x = tf.zeros(shape)
    assert [y.shape for y in trace(flatten, [None, None, 2])(x)] == [y.shape for y in flatten(x)]


def test_a_quotient_of_sizes_checks_its_divisor(either_plan):
    function = trace(lambda x: tf.size(x) // tf.shape(x)[0], [None, 3])
    assert function(tf.ones([2, 3])) == 3
    with pytest.raises(tf.errors.InvalidArgumentError):
        function(tf.ones([0, 3]))


def test_a_scan_over_no_rows_has_the_shape_of_its_accumulator(either_plan):
    def running(x):
        return tf.scan(lambda total, row: total + row, x, tf.reduce_sum(x, 0))

    for run in (running, trace(running, [None, None])):
        assert run(tf.zeros([0, 3])).shape == [0, 3]


def test_a_feed_cannot_undo_what_shapes_decided(v1_mode, either_plan):
    x = v1.placeholder(tf.float32, [None])
    y = x * 2
    result = tf.cond(tf.size(y) - tf.size(x) < 1, lambda: x, lambda: y[0])
    assert result.shape.rank == 1
    with v1.Session() as session:
        assert session.run(result, {x: [1.0], y: [5.0]}).tolist() == [1]
        with pytest.raises(tf.errors.InvalidArgumentError, match="shapes decided"):
            session.run(result, {x: [1.0], y: [5.0, 6.0]})


def test_a_constant_counts_as_a_shape_by_its_origin_and_not_its_name():
    def choose(count):
        return lambda x: tf.cond(count(x) > 1, lambda: x, lambda: x[0])

    named = trace(choose(lambda x: tf.size(x, name="count")), [2, 3])
    impostor = trace(choose(lambda x: tf.constant(6, name="Size")), [2, 3])
    assert named.structured_outputs.shape == [2, 3]
    assert impostor.structured_outputs.shape.rank is None


@pytest.mark.parametrize(
    "impossible",
    [
        lambda x: tf.matmul(x[0, 0], x),
        lambda x: tf.map_fn(tf.negative, x[0, 0]),
        lambda x: tf.boolean_mask(x, [True] * 3),
    ],
)
def test_a_functions_own_check_waits_in_a_branch(impossible, either_plan):
    function = trace(lambda x: tf.cond(x[0, 0] > 0, lambda: x, lambda: impossible(x)), [2, 2])
    assert function(tf.ones([2, 2])).shape == [2, 2]
    with pytest.raises(tf.errors.InvalidArgumentError):
        function(tf.zeros([2, 2]))


@pytest.mark.parametrize("axes", [1, [[0], [1]], [[-1, 0], [0, 1]], 0])
def test_tensordot_takes_unknown_ranks(axes):
    a, b = np.float32(np.arange(24).reshape(2, 3, 4)), np.float32(np.arange(8).reshape(4, 2))
    function = trace(lambda a, b: tf.tensordot(a, b, axes), None, None)
    np.testing.assert_array_equal(function(a, b), np.tensordot(a, b, axes))


def dropped_in_branch(x, array):
    if x[0] > 0:
        array.write(0, x[0])
    return array


def dropped_in_inner_loop(x, array):
    if x[0] > 0:
        for i in tf.range(2):
            array.write(i, x[i])
    return array


@pytest.mark.parametrize("program", [dropped_in_branch, dropped_in_inner_loop])
def test_a_write_that_cannot_leave_its_body_is_refused(program):
    with pytest.raises(ValueError, match=r"(?s)was lost.*array\.write\([0i], x"):
        trace(lambda x: program(x, tf.TensorArray(tf.float32, 2)).stack(), [2])


def test_writes_that_are_kept_or_never_missed_are_allowed():
    def program(x):
        kept, scratch = (tf.TensorArray(tf.float32, 2, element_shape=[]) for _ in range(2))
        if x[0] > 0:
            kept = kept.write(1, x[0])
            scratch = scratch.write(0, x[1])
        return kept.stack()

    assert trace(program, [2])(tf.ones([2])).numpy().tolist() == [0, 1]


def test_a_mask_follows_the_feeds_and_must_have_the_tensors_shape(v1_mode, either_plan):
    x, mask = v1.placeholder(tf.float32, [None, None]), v1.placeholder(tf.bool, [None, None])
    y = x * 2
    first = tf.boolean_mask(x, tf.range(2) < tf.size(y) - tf.size(x) + 1)
    with v1.Session() as session:
        assert session.run(first, {x: np.ones([2, 3])}).shape == (1, 3)
        with pytest.raises(tf.errors.InvalidArgumentError):
            session.run(first, {x: np.ones([2, 3]), y: np.ones([1, 1])})
        with pytest.raises(tf.errors.InvalidArgumentError):
            session.run(tf.boolean_mask(x, mask), {x: np.ones([3, 0]), mask: np.ones([1, 0], bool)})

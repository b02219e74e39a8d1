"""Branches, loops and what is built on them, eagerly and traced."""

import numpy as np
import pytest

import plait as tf
from plait._src.core.tensor import shape_of
from plait.compat import v1


def traced(function):
    return tf.function(function, autograph=False)


both_modes = pytest.mark.parametrize("wrap", [lambda f: f, traced], ids=["eager", "traced"])


@both_modes
def test_cond_returns_structures(wrap):
    def choose(flag):
        return tf.cond(flag, lambda: {"a": [1, None], "b": 2.0}, lambda: {"a": [3, None], "b": 4.0})

    result = wrap(choose)(tf.constant(False))
    assert (int(result["a"][0]), result["a"][1], float(result["b"])) == (3, None, 4.0)


@pytest.mark.parametrize(
    ("other", "error"), [(2.0, TypeError), ((1, 2), ValueError), (None, ValueError)]
)
def test_branches_must_match(other, error):
    with pytest.raises(error):
        traced(lambda flag: tf.cond(flag, lambda: 1, lambda: other))(tf.constant(True))


def test_only_the_chosen_branch_has_effects():
    count = tf.Variable(0)

    def add(amount):
        count.assign_add(amount)

    run = traced(lambda flag: tf.cond(flag, lambda: add(1), lambda: add(10)))
    for flag in (True, False, False):
        run(tf.constant(flag))
    assert int(count) == 21


def test_in_a_session_a_branch_runs_only_what_its_results_need(v1_mode):
    count, flag = v1.Variable(0), v1.placeholder(tf.bool, [])

    def then():
        v1.assign_add(count, 100)
        return tf.group(v1.assign_add(count, 1))

    done = v1.cond(flag, then, tf.no_op)
    with v1.Session() as session:
        session.run(count.initializer)
        for value in (True, False):
            session.run(done, {flag: value})
        assert session.run(count) == 1


def test_shapes_can_decide_a_branch_but_constants_can_be_fed(v1_mode):
    x, limit = v1.placeholder(tf.float32, [None, 3]), tf.constant(1)
    assert tf.cond(tf.equal(tf.rank(x), 2), lambda: x, lambda: 1 / 0).op.inputs[0] is x
    chosen = tf.cond(limit > 0, lambda: 1, lambda: 2)
    assert v1.Session().run(chosen, {limit: 0}) == 2


def test_an_impossible_branch_fails_only_when_it_runs(v1_mode):
    x, flag = v1.placeholder(tf.float32, [2, 3]), v1.placeholder(tf.bool, [])
    y = tf.cond(flag, lambda: tf.matmul(x, x), lambda: x)
    assert y.shape.as_list() == [2, 3]
    with v1.Session() as session:
        assert session.run(y, {x: np.ones([2, 3]), flag: False}).sum() == 6
        with pytest.raises(tf.errors.InvalidArgumentError):
            session.run(y, {x: np.ones([2, 3]), flag: True})


def test_loop_shapes_are_the_fixed_point_of_the_body(v1_mode):
    x, count = v1.placeholder(tf.float32, [None, 3]), v1.placeholder(tf.int32, [])
    _, same, grown, follower, array = tf.while_loop(
        lambda i, *_: i < count,
        lambda i, a, b, c, d: (i + 1, a + x, tf.concat([b, b], 1), b, d.write(i, a)),
        (0, x, x, x, tf.TensorArray(tf.float32, count)),
    )
    batch = shape_of(x)[0]
    assert shape_of(same) == shape_of(array.stack())[1:] == (batch, 3)
    assert shape_of(grown)[0] == batch
    assert grown.shape.as_list() == follower.shape.as_list() == [None, None]
    assert v1.Session().run(follower, {x: np.ones([2, 3]), count: 3}).shape == (2, 12)


def test_a_body_is_traced_once_unless_a_number_changes(v1_mode):
    def traces(step, **options):
        seen = []

        def body(x):
            seen.append(x.shape.as_list())
            return step(x)

        tf.while_loop(lambda x: tf.reduce_sum(x) < 9, body, [tf.ones([1])], **options)
        return seen

    def double(x):
        return tf.concat([x, x], 0)

    assert traces(lambda x: x + 1) == [[1]]
    assert traces(double) == [[1], [None]]
    assert traces(double, shape_invariants=[tf.TensorShape([None])]) == [[None]]
    with pytest.raises(ValueError, match="invariant"):
        traces(double, shape_invariants=[tf.TensorShape([1])])


@both_modes
def test_maximum_iterations(wrap):
    def run(limit):
        return tf.while_loop(lambda i: i < 5, lambda i: i + 1, [0], maximum_iterations=limit)

    assert [int(wrap(run)(tf.constant(limit))[0]) for limit in (0, 3, 9)] == [0, 3, 5]


def test_a_loop_variable_keeps_its_dtype():
    with pytest.raises(TypeError):
        traced(lambda: tf.while_loop(lambda i, x: i < 3, lambda i, x: (i + 1, i), (0, 1.0)))()


def test_a_function_keeps_its_effects_in_a_session():
    with tf.Graph().as_default(), v1.Session() as session:
        count = tf.Variable(1)

        @traced
        def update():
            count.assign_add(1)
            before = count.read_value()
            count.assign(count * 10)
            return before

        session.run(count.initializer)
        assert (session.run(update()), session.run(count)) == (2, 20)


@both_modes
def test_case_and_switch_case(wrap):
    def run(n):
        first = tf.case([(n < 1, lambda: 10), (n < 2, lambda: 20)], default=lambda: 30)
        return first + tf.switch_case(n, {1: lambda: 2, 0: lambda: 1})

    assert [int(wrap(run)(tf.constant(n))) for n in (0, 1, 7)] == [11, 22, 32]
    with pytest.raises(tf.errors.InvalidArgumentError):
        wrap(lambda n: tf.case([(n < 0, lambda: 1), (n < 1, lambda: 2)]))(tf.constant(5))


@both_modes
def test_loops_over_rows(wrap):
    def run(x):
        return (
            tf.map_fn(lambda pair: pair[0] > pair[1], (x, 4 - x), fn_output_signature=tf.bool),
            tf.scan(lambda total, row: total + row, x, initializer=10),
            tf.foldl(lambda total, row: 10 * total + row, x),
            tf.foldr(lambda total, row: 10 * total + row, x),
        )

    results = [result.numpy().tolist() for result in wrap(run)(tf.constant([1, 2, 3]))]
    assert results == [[False, False, True], [11, 13, 16], 123, 321]


@both_modes
def test_numpy_function_works_on_copies(wrap):
    def spoil(array):
        array += 1
        return array

    x = tf.constant([1.0, 2.0])
    assert wrap(lambda x: tf.numpy_function(spoil, [x], tf.float32))(x).numpy().tolist() == [2, 3]
    assert x.numpy().tolist() == [1, 2]


@pytest.mark.parametrize(
    ("function", "error"),
    [(lambda: 1 / 0, tf.errors.UnknownError), (lambda: 1, tf.errors.InvalidArgumentError)],
)
def test_numpy_function_errors(function, error):
    with pytest.raises(error):
        traced(lambda: tf.numpy_function(function, [], tf.float32))()

"""Who may write to a buffer, and what a failure leaves behind."""

import gc
import sys
import tracemalloc

import numpy as np
import pytest

import plait as tf

v1 = tf.compat.v1


def address(variable):
    return variable._cell.value.ctypes.data


def test_a_variable_is_updated_in_place_unless_a_reader_holds_the_old_value():
    v = tf.Variable(np.zeros(1000, np.float32))
    step = tf.function(lambda x: (v.assign(v * 0.5 + x), None)[1])
    one = tf.constant(1.0)
    step(one)
    place = address(v)
    step(one)
    assert address(v) == place
    held, part = v.read_value(), v[:2]
    step(one)
    assert address(v) != place
    assert [float(held[0]), float(part[0]), float(v[0])] == [1.5, 1.5, 1.75]


def test_variables_that_swap_or_share_a_value_stay_apart():
    a, b, c = tf.Variable([1.0, 2.0]), tf.Variable([3.0, 4.0]), tf.Variable([0.0, 0.0])

    @tf.function
    def swap(x):
        old = a.read_value()
        a.assign(b + x)
        b.assign(old)
        c.assign(old)

    grow = tf.function(lambda x: (b.assign_add(x), None)[1])
    swap(tf.ones(2))
    grow(tf.ones(2))
    assert [v.numpy().tolist() for v in (a, b, c)] == [[4, 5], [2, 3], [1, 2]]


@pytest.mark.parametrize("look", [lambda x: tf.debugging.check_numerics(x, "x"), tf.identity])
def test_what_was_read_before_an_update_does_not_change(look):
    v, previous = tf.Variable([1.0, 2.0]), tf.Variable([0.0, 0.0])

    @tf.function
    def step(x):
        old = v.read_value()
        seen = look(old)
        v.assign(old + x)
        previous.assign(seen)

    for _ in range(3):
        step(tf.ones(2))
    assert [v.numpy().tolist(), previous.numpy().tolist()] == [[4, 5], [3, 4]]


def test_two_results_in_one_buffer_are_not_updated_through_each_other():
    v = tf.Variable(tf.zeros(4))
    first, second = tf.function(lambda x: (x * 2, tf.reshape(x * 2, [2, 2])))(tf.ones(4))
    v.assign(first)
    del first
    v.assign_add(tf.ones(4))
    assert second.numpy().tolist() == [[2, 2], [2, 2]]


def test_python_code_in_a_plan_may_change_a_variables_rank():
    v = tf.Variable([1.0], shape=tf.TensorShape(None))

    @tf.function
    def step():
        before = tf.reduce_sum(v * 2)
        tf.numpy_function(lambda: np.float32(v.assign(tf.ones([2, 3])).ndim), [], tf.float32)
        return before, tf.reduce_sum(v * 2)

    assert list(map(float, step())) == [2, 12]


def test_an_error_after_hundreds_of_broadcasts_names_the_sizes():
    add = tf.function(lambda *xs: sum(xs), [tf.TensorSpec([None])] * 400)
    assert add(*[tf.ones(2)] * 399, tf.ones(1)).numpy().tolist() == [400, 400]
    with pytest.raises(tf.errors.InvalidArgumentError, match=r"\[2\] and \[3\]"):
        add(*[tf.ones(2)] * 399, tf.ones(3))


def test_feeds_and_fetches_never_alias_a_variable_or_each_other():
    with tf.Graph().as_default(), v1.Session() as session:
        v, x = v1.Variable([0.0, 0.0]), v1.placeholder(tf.float32, [2])
        stored, doubled = v.assign(x), x * 2
        session.run(v.initializer)
        fed = np.ones(2, np.float32)
        fetched = session.run([stored, doubled, doubled * 1, tf.identity(x)], {x: fed})
        fed[:] = 7
        for index, array in enumerate(fetched):
            array += index * 10
        assert [array[0] for array in fetched] == [1, 12, 22, 31]
        assert session.run(v).tolist() == [1, 1]


@pytest.mark.parametrize("failure", ["index", "shape", "division"])
def test_a_failure_keeps_earlier_assignments_and_skips_later_ones(failure):
    before, after = tf.Variable([0, 0]), tf.Variable([0, 0])

    @tf.function(input_signature=[tf.TensorSpec([None], tf.int32)])
    def update(x):
        before.assign_add([1, 1])
        result = {"index": tf.gather, "shape": tf.add, "division": tf.math.floordiv}[failure]
        checked = result(tf.constant([1, 2]), x)
        after.assign_add([1, 1])
        return checked

    update([1, 1])
    with pytest.raises(tf.errors.InvalidArgumentError, match=r"test_ownership\.py"):
        update({"index": [0, 2], "shape": [1, 1, 1], "division": [1, 0]}[failure])
    update([1, 1])
    assert [before.numpy().tolist(), after.numpy().tolist()] == [[3, 3], [2, 2]]


@pytest.mark.parametrize(
    ("size", "error"),
    [(2**31 - 1, tf.errors.InvalidArgumentError), (2**17, tf.errors.ResourceExhaustedError)],
)
def test_a_result_too_large_to_count_or_hold_is_an_error(size, error):
    fill = tf.function(lambda n: tf.fill([n, n, n], 1.0) + tf.cast(n, tf.float32))
    with pytest.raises(error):
        fill(tf.constant(size))
    assert fill(tf.constant(1)).numpy().tolist() == [[[2.0]]]


def test_runs_keep_no_references_whether_or_not_they_fail():
    @tf.function(input_signature=[tf.TensorSpec([None]), tf.TensorSpec([], tf.int32)])
    def pick(x, index):
        return tf.gather(tf.cumsum(x), index), tf.strings.as_string(x), x

    x, good, bad = tf.ones(1000), tf.constant(1), tf.constant(-1)

    def run_both():
        pick(x, good)
        with pytest.raises(tf.errors.InvalidArgumentError):
            pick(x, bad)

    run_both()
    references = sys.getrefcount(x._value)
    tracemalloc.start()
    for _ in range(100):
        run_both()
    gc.collect()
    grown = tracemalloc.get_traced_memory()[0]
    tracemalloc.stop()
    remaining = sys.getrefcount(x._value)
    assert remaining <= references and grown < 100_000


def test_a_table_is_updated_in_place_after_a_loop_has_paused():
    table = tf.Variable(np.zeros((50, 4), np.float32))

    @tf.function
    def update(count):
        (last,) = tf.while_loop(lambda i: i * i < count * count, lambda i: [i + 1], [count * 0])
        table.scatter_add(tf.IndexedSlices(tf.ones((1, 4)), [last % 7]))

    addresses = []
    for count in (1, 1, 700_000, 700_000):
        update(tf.constant(count, tf.int64))
        addresses.append(table.value()._value.ctypes.data)
    assert len(set(addresses[1:])) == 1
    assert table.numpy()[:3, 0].tolist() == [2, 2, 0]

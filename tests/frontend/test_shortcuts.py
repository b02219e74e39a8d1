"""Repeated calls skip the binding of arguments, and must not show it."""

import collections
import gc
import weakref

import numpy as np
import pytest

import plait as tf
from plait._src.frontend.function import Function
from plait.compat import v1

Pair = collections.namedtuple("Pair", "first second")


def total(value):
    """It depends on the order of the leaves."""
    leaves = [tf.cast(leaf, tf.float32) for leaf in tf.nest.flatten(value)]
    return tf.add_n([leaf * 10.0**place for place, leaf in enumerate(leaves)])


def weigh(b=0, a=0, **others):
    return total([b, a, others])


CALLS = {
    "keywords": lambda f, x, y: f(a=x, b=y),
    "other keywords": lambda f, x, y: f(z=x, a=y, c=x + y),
    "dictionary": lambda f, x, y: f({"z": x, "c": [y, 3]}),
    "named tuple": lambda f, x, y: f(Pair(x, (y,)), True),
    "arrays": lambda f, x, y: f(np.array(x), y.numpy()),
    "float": lambda f, x, y: f(x, a=0.5),
}


@pytest.mark.parametrize("name", CALLS)
def test_a_repeated_call_is_not_bound_again(name, monkeypatch):
    call, traced = CALLS[name], tf.function(weigh)
    one, two, three = map(tf.constant, (1.0, 2.0, 3.0))
    for _ in range(2):
        call(traced, one, one)
    monkeypatch.delattr(Function, "_find")
    assert float(call(traced, two, three)) == float(call(weigh, two, three))


def test_calls_that_look_alike_keep_their_own_traces():
    traced, x = tf.function(lambda *args, **kwargs: repr((args, kwargs))), tf.constant(1)
    values = [1, True, 1.0, 0.0, -0.0, [x], (x,), [[x]], {"a": x}, {"b": x}, {1: x}, [], {}]
    calls = [lambda value=value: traced(value) for value in values] + [lambda: traced(a=x)]
    first = [call().numpy() for call in calls]
    assert len(set(first)) == len(calls)
    assert [call().numpy() for call in calls * 2] == first * 2


def test_numbers_and_arrays_fit_an_input_signature():
    specs = [tf.TensorSpec([None]), tf.TensorSpec([], tf.int32)]
    traced = tf.function(lambda x, n: x * tf.cast(n, tf.float32), input_signature=specs)
    for function in (traced, traced.get_concrete_function()):
        for n in range(4):
            assert function(np.ones(2), n).numpy().tolist() == [n, n]
            assert function(n=n, x=np.ones(1, np.float32)).numpy().tolist() == [n]
        with pytest.raises(TypeError, match="`n` must fit"):
            function(np.ones(2), 0.5)


def test_an_array_that_changes_after_a_call_changes_no_tensor():
    identity, array = tf.function(lambda x: x), np.zeros(2)
    results = []
    for _ in range(4):
        results.append(identity(array))
        array += 1
    assert [float(result[0]) for result in results] == [0, 1, 2, 3]


def test_an_argument_is_not_kept_alive_nor_mistaken_for_its_successor():
    read = tf.function(lambda variable: variable + 0)
    for number in range(4):
        variable = tf.Variable(number)
        assert [int(read(variable)) for _ in range(3)] == [number] * 3
        reference = weakref.ref(variable)
        del variable
        gc.collect(0)
        assert reference() is None


def test_the_same_fetches_come_back_in_each_structure():
    with tf.Graph().as_default(), v1.Session() as session:
        x = v1.placeholder(tf.int32, name="x")
        y, nothing = x + 1, tf.no_op()
        for _ in range(2):
            assert session.run([x, y, nothing], {x: 1}) == [1, 2, None]
            assert session.run((x, y, nothing), {x: 1}) == (1, 2, None)
            assert session.run({"z": x, "a": y}, {"x:0": 1}) == {"z": 1, "a": 2}
            assert session.run({"z": [y], "a": x}, {"x:0": 1}) == {"z": [2], "a": 1}
            assert session.run(Pair(x, y), {x: 1}).second == 2
            assert session.run([y], {x: 1}) == [session.run(y.name, {x: 1})] == [2]

"""Version 1's ways of sharing variables, from eager code."""

import pytest

import plait.compat.v1 as tf
from plait._src.api.v1.variable_stores import EagerVariableStore


def test_a_wrapped_function_keeps_its_variables_and_effects():
    def scale(x, step):
        total = tf.Variable(1.0, name="total")
        total.assign_add(step)
        return {"y": tf.multiply(x, total, name="y")}

    function = tf.wrap_function(scale, [tf.TensorSpec([None], tf.float32, "x"), 2.0])
    results = [function(tf.constant([1.0, 2.0]))["y"].numpy().tolist() for _ in range(2)]
    assert results == [[3, 6], [5, 10]]
    assert [(v.name, v.numpy()) for v in function.variables] == [("total:0", 5)]


def test_a_wrapped_import_is_pruned():
    with tf.Graph().as_default() as graph:
        tf.square(tf.placeholder(tf.float32, name="x") + 1, name="y")
    wrapped = tf.wrap_function(lambda: tf.import_graph_def(graph.as_graph_def(), name=""), [])
    find = wrapped.graph.as_graph_element
    assert wrapped.prune(find("x:0"), find("y:0"))(tf.constant(2.0)).numpy() == 9


def test_a_store_shares_variables_and_nothing_else_does():
    assert tf.get_variable("v", []) is not tf.get_variable("v", [])
    store = EagerVariableStore()
    with store.as_default():
        first = tf.get_variable("v", [2])
        assert tf.get_variable("v", [2]) is first
        tf.get_variable("fixed", [], trainable=False)
    assert [v.name for v in store.variables()] == ["fixed:0", "v:0"]
    assert [v.name for v in store.trainable_variables()] == ["v:0"]


def test_each_template_has_variables_of_its_own():
    def count():
        return tf.get_variable("n", initializer=0.0).assign_add(1).numpy()

    first, second = tf.make_template("t", count), tf.make_template("t", count)
    assert [first(), first(), second()] == [1, 2, 1]


def test_an_op_may_be_kept_from_being_fetched():
    with tf.Graph().as_default() as graph, tf.Session():
        x = tf.constant(1)
        graph.prevent_fetching(x.op)
        with pytest.raises(ValueError, match="prevent_fetching"):
            x.eval()

import numpy as np
import pytest

import plait as tf

v1 = tf.compat.v1
graph_util = v1.graph_util


def run(graph_def, output, feeds=None):
    with tf.Graph().as_default(), v1.Session() as session:
        tf.graph_util.import_graph_def(graph_def, name="")
        return session.run(output, feeds)


@pytest.mark.parametrize("use_resource", [False, True])
def test_a_frozen_graph_gives_the_same_answer(v1_mode, use_resource):
    w = v1.get_variable("w", initializer=[1.0, 2.0, 3.0], use_resource=use_resource)
    x = v1.placeholder(tf.float32, [], name="x")
    y = tf.cond(x > 0, lambda: x * tf.gather(w, 1), lambda: x + w[0])
    _, y = tf.while_loop(lambda i, _: i < 3, lambda i, y: (i + 1, y + tf.gather(w, i)), (0, y))
    tf.add(tf.function(lambda y: y * w)(y), w, name="y")
    with v1.Session() as session:
        session.run(w.assign([2.0, 3.0, 4.0]))
        frozen = graph_util.convert_variables_to_constants(session, session.graph_def, ["y"])
        expected = session.run("y:0", {x: 2})
    assert not [node.op for node in frozen.node if "Var" in node.op or "Assign" in node.op]
    np.testing.assert_array_equal(run(frozen, "y:0", {"x:0": 2}), expected)


@pytest.mark.parametrize("use_resource", [False, True])
def test_a_variable_that_the_outputs_change_must_be_left_out(v1_mode, use_resource):
    count = v1.get_variable("count", initializer=0, use_resource=use_resource)
    tf.identity(count.assign_add(1), name="y")
    with v1.Session() as session:
        session.run(count.initializer)
        arguments = session, session.graph_def, ["y"]
        with pytest.raises(ValueError, match="'count' cannot become a constant"):
            graph_util.convert_variables_to_constants(*arguments)
        kept = graph_util.convert_variables_to_constants(*arguments, None, ["count"])
    assert kept == graph_util.extract_sub_graph(*arguments[1:])


def test_trimming(v1_mode):
    x = v1.placeholder(tf.float32, name="x")
    checked = tf.debugging.check_numerics(tf.identity(x), "bad")
    tf.identity(tf.negative(tf.identity(checked), name="minus"), name="y")
    tf.square(x, name="unused")
    graph_def = graph_util.extract_sub_graph(x.graph.as_graph_def(), ["y"])
    trimmed = graph_util.remove_training_nodes(graph_def, protected_nodes=["y"])
    assert {n.name: list(n.input) for n in trimmed.node} == {
        "x": [],
        "minus": ["x"],
        "y": ["minus"],
    }
    with pytest.raises(AssertionError, match="absent is not in graph"):
        graph_util.extract_sub_graph(graph_def, ["absent"])
    with pytest.raises(TypeError):
        graph_util.extract_sub_graph(graph_def, "y")

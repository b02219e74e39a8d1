import pytest

import plait as tf


def test_a_failure_removes_the_new_nodes_and_frees_their_names():
    with tf.Graph().as_default() as graph:
        x = tf.constant(1.0, name="x")
        with pytest.raises(TypeError), graph.all_or_nothing():
            with graph.all_or_nothing(), tf.name_scope("scope"):
                tf.identity(x, name="inner")
            tf.constant(2, name="x") + x
        assert graph.get_operations() == [x.op]
        assert tf.constant(2, name="x").name == "x_1:0"
        with tf.name_scope("scope"):
            assert tf.identity(x, name="inner").name == "scope/inner:0"

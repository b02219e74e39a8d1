"""The shape tools and messages, on subjects other than a graph's tensors."""

import os
import sys
import traceback

import pytest

import plait as tf


def test_a_spec_is_explained_by_its_line():
    text = tf.shapes.explain(tf.TensorSpec(["batch", 3]))
    assert text.startswith("float32[batch, 3]") and "test_tools.py" in text


@pytest.mark.filterwarnings("ignore:Drawing needs Graphviz")
def test_a_graph_def_is_drawn():
    with tf.Graph().as_default() as graph:
        tf.tanh(tf.compat.v1.placeholder(tf.float32, [2, 7]), name="squashed")
    assert "squashed" in tf.shapes.draw(graph.as_graph_def()).source


def test_the_parts_of_a_nested_argument_are_told_apart():
    spec = tf.TensorSpec(["batch"])
    function = tf.function(lambda d: d["x"], input_signature=[{"x": spec, "y": [spec]}])
    with pytest.raises(TypeError, match=r"2 in `d\['x'\]` and 1 in `d\['y'\]\[0\]`"):
        function({"y": [tf.ones([1])], "x": tf.ones([2])})


def test_set_shape_sends_names_to_ensure_shape():
    with pytest.raises(TypeError, match="ensure_shape"):
        tf.ones([2]).set_shape(["batch"])


@pytest.mark.skipif(sys.version_info < (3, 11), reason="Python 3.10 keeps one frame")
def test_frames_are_hidden_from_an_error_in_get_concrete_function():
    with pytest.raises(ValueError) as caught:
        tf.function(lambda x: x + tf.ones([3])).get_concrete_function(tf.TensorSpec([2]))
    files = [frame.filename for frame in traceback.extract_tb(caught.value.__traceback__)]
    assert not any(file.startswith(os.path.dirname(tf.__file__)) for file in files)


def test_version_1_has_the_traceback_switches():
    debugging = tf.compat.v1.debugging
    debugging.disable_traceback_filtering()
    try:
        assert not debugging.is_traceback_filtering_enabled()
    finally:
        debugging.enable_traceback_filtering()
    assert tf.debugging.is_traceback_filtering_enabled()


@pytest.mark.parametrize("update", ["assign", "assign_add"])
@pytest.mark.parametrize("shape", [[2, 4], [2, None], None])
def test_an_assignment_to_a_reference_has_two_sides(v1_mode, update, shape):
    v1 = tf.compat.v1
    variable = v1.Variable(tf.ones([2, 3]), use_resource=False)
    value = v1.placeholder(tf.float32, shape)
    with v1.Session() as session:
        session.run(variable.initializer)
        with pytest.raises((ValueError, tf.errors.InvalidArgumentError)) as caught:
            session.run(getattr(v1, update)(variable, value), {value: [[1] * 4] * 2})
    assert "variable = v1.Variable(" in str(caught.value)
    assert "value = v1.placeholder(" in str(caught.value)


@pytest.mark.parametrize("use_resource", [False, True])
def test_load_takes_any_value_that_fits(v1_mode, use_resource):
    variable = tf.compat.v1.Variable(tf.ones([2, 1]), shape=[None, 1], use_resource=use_resource)
    with tf.compat.v1.Session() as session:
        variable.load([[1], [2], [3]])
        session.graph.finalize()
        variable.load([[7]])
        with pytest.raises(ValueError, match=r"\(\?, 1\)|\(None, 1\)"):
            variable.load([[1, 2]])
        assert session.run(variable).tolist() == [[7]]

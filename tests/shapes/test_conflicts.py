"""Shape errors name both sides, and the line that each came from."""

import re

import numpy as np
import pytest

import plait as tf
from plait._src.core.conflicts import describe_impossible
from plait._src.core.size_names import nodes_within

v1 = tf.compat.v1


@pytest.fixture
def graph():
    with tf.Graph().as_default() as graph:
        yield graph


@pytest.fixture(params=["compiled", "kernels"])
def session(request, graph, monkeypatch):
    if request.param == "kernels":
        monkeypatch.setenv("PLAIT_COMPILE", "never")
    return v1.Session()


def outline(error):
    """The message's lines, with each line of source cut to its first word."""
    text = re.sub(rf"  {re.escape(__file__)}:\d+   (\w+).*", r"  <\1>", str(error))
    return text.splitlines()


def test_the_conflict_then_each_side(graph):
    weights = v1.Variable(tf.zeros([64, 10]))
    hidden = v1.placeholder(tf.float32, ["batch", 64])
    state = tf.concat([hidden, tf.zeros([tf.shape(hidden)[0], 32])], axis=1)
    with pytest.raises(ValueError) as raised:
        tf.matmul(tf.tanh(state), weights)
    assert outline(raised.value) == [
        "MatMul needs the columns of `a` to match the rows of `b`, but they are 96 and 64.",
        "  <tf>",
        "a is float32[batch, 96]; its 96 is 64 + 32, from",
        "  <state>",
        "b is float32[64, 10]; its 64 is from",
        "  <weights>",
    ]


def test_only_the_inputs_at_fault_are_sides(graph):
    first = v1.placeholder(tf.float32, [None, 3])
    odd = tf.ones([2, 4])
    with pytest.raises(ValueError) as raised:
        tf.concat([first, first, odd], 0)
    assert outline(raised.value)[2:] == [
        "values[0] is float32[n1, 3]; its 3 is from",
        "  <first>",
        "values[2] is float32[2, 4]; its 4 is from",
        "  <odd>",
    ]


def test_the_conflict_uses_the_names_of_the_graph(graph):
    x = v1.placeholder(tf.float32, [None, 3])
    with pytest.raises(ValueError, match=r"broadcast shapes \[n1, 3\] and \[4\]"):
        x + tf.ones([4])


def test_a_wrong_rank_has_one_side(graph):
    cube = tf.ones([2, 3, 4])
    with pytest.raises(ValueError) as raised:
        tf.raw_ops.MatMul(a=tf.ones([2, 2]), b=cube * 2)
    assert outline(raised.value)[2:] == ["b is float32[2, 3, 4]; its rank is from", "  <cube>"]


def test_an_integer_operand_shows_what_it_holds(graph):
    wanted = tf.constant([5, -1])
    with pytest.raises(ValueError) as raised:
        tf.reshape(tf.ones([3, 4]), wanted)
    assert outline(raised.value)[-2:] == [
        "shape is int32[2] and holds [5, -1]; its 5 is from",
        "  <wanted>",
    ]


@pytest.mark.parametrize("claim", [tf.ensure_shape, tf.Tensor.set_shape])
def test_a_claim_that_is_refuted(graph, claim):
    x = v1.placeholder(tf.float32, [None, 3])
    with pytest.raises(ValueError) as raised:
        claim(x + 1, [None, 4])
    lines = outline(raised.value)
    assert lines[2].endswith("is float32[n1, 3]; its 3 is from")
    assert lines[3:] == ["  <x>", "the claim is [None, 4]; its 4 is from", "  <claim>"]


def test_a_feed_that_does_not_fit(session):
    x = v1.placeholder(tf.float32, ["batch", 3], "x")
    with pytest.raises(ValueError) as raised:
        session.run(x, {x: np.ones([2, 5])})
    assert outline(raised.value)[2:] == [
        "x:0 is float32[batch, 3]; its 3 is from",
        "  <x>",
        "the value is float32[2, 5]; its 5 is from",
        "  <session>",
    ]


def test_a_conflict_at_run_time(session):
    x = v1.placeholder(tf.float32, ["batch", "width"])
    weights = tf.ones([4, 2])
    product = tf.matmul(tf.tanh(x), weights, name="product")
    with pytest.raises(tf.errors.InvalidArgumentError) as raised:
        session.run(product, {x: np.ones([2, 5])})
    assert outline(raised.value) == [
        "MatMul needs the columns of `a` to match the rows of `b`, but they are 5 and 4.",
        "  <product>",
        "a is float32[batch, width]; its width is 5 in this run, from",
        "  <x>",
        "b is float32[4, 2]; its 4 is from",
        "  <weights>",
        "in node 'product'",
    ]


def test_a_fed_size_at_run_time(session):
    rows = v1.placeholder(tf.int32, [])
    x = v1.placeholder(tf.float32, [6])
    with pytest.raises(tf.errors.InvalidArgumentError) as raised:
        session.run(tf.reshape(x, [rows, 2]) + 1, {x: np.ones(6), rows: 4})
    assert {"  <rows>", "  <x>"} <= set(outline(raised.value))
    assert "is 4 in this run" in str(raised.value)


def test_a_broken_claim_names_its_line_and_the_actual_shape(session):
    x = v1.placeholder(tf.float32, [None, None])
    doubled = x * 2
    doubled.set_shape([None, 3])
    with pytest.raises(tf.errors.InvalidArgumentError) as raised:
        session.run(doubled + 1, {x: np.ones([2, 5])})
    lines = outline(raised.value)
    assert re.match(r"set_shape claims .* \[None, 3\], but it has \[2, 5\]", lines[0])
    assert lines[3:6] == ["  <x>", "the claim is [None, 3]; its 3 is from", "  <doubled>"]


def test_an_impossible_branch_has_the_same_sides_before_and_when_it_runs(session, graph):
    three = v1.placeholder(tf.float32, [3])
    four = tf.ones([4])
    result = tf.cond(three[0] > 0, lambda: three + four, lambda: three)
    (node,) = [node for node in nodes_within(graph.nodes) if node.impossible]
    with pytest.raises(tf.errors.InvalidArgumentError) as raised:
        session.run(result, {three: np.ones(3)})
    assert outline(raised.value)[:-1] == outline(describe_impossible(node))
    assert outline(raised.value)[3::2] == ["  <three>", "  <four>"]


def test_an_eager_error_shows_both_operands():
    weights = tf.Variable(tf.zeros([4, 2]))
    with pytest.raises(tf.errors.InvalidArgumentError) as raised:
        tf.ones([2, 3]) @ weights
    assert outline(raised.value)[2:] == [
        "a is float32[2, 3]",
        "b is float32[4, 2]; its 4 is from",
        "  <weights>",
    ]


def test_an_argument_that_does_not_fit_the_signature():
    spec = tf.TensorSpec(["batch", 3])
    with pytest.raises(TypeError) as raised:
        tf.function(lambda x: x, input_signature=[spec])(tf.ones([2, 4]))
    assert outline(raised.value)[1:] == [
        "  <tf>",
        "x is float32[2, 4]",
        "the signature of x is [batch, 3]; its 3 is from",
        "  <spec>",
    ]


@pytest.mark.parametrize("compiling", ["", "never"])
def test_a_broken_claim_about_an_argument(compiling, monkeypatch):
    monkeypatch.setenv("PLAIT_COMPILE", compiling)
    spec = tf.TensorSpec([None])

    @tf.function(input_signature=[spec])
    def double(x):
        x.set_shape([3])
        return x * 2

    with pytest.raises(tf.errors.InvalidArgumentError, match=r"\[3\], but it has \[2\]") as raised:
        double(tf.ones([2]))
    assert outline(raised.value)[1:6:2] == ["  <x>", "  <spec>", "  <x>"]

"""One name means one size within a call or a run."""

import numpy as np
import pytest

import plait as tf
from plait import shapes

v1 = tf.compat.v1
Invalid = tf.errors.InvalidArgumentError
pytestmark = pytest.mark.usefixtures("either_kind_of_plan")


@pytest.fixture(params=["", "never"])
def either_kind_of_plan(request, monkeypatch):
    monkeypatch.setenv("PLAIT_COMPILE", request.param)


def weighted():
    signature = [tf.TensorSpec(["batch", "time", 2]), tf.TensorSpec(["batch"])]
    return tf.function(lambda x, w: tf.concat([x, x], 1) * w[:, None, None], signature)


def test_names_flow_through_a_function_and_show_as_none_in_shape():
    concrete = weighted().get_concrete_function()
    assert str(shapes.of(concrete.outputs[0])) == "[batch, 2*time, 2]"
    assert concrete.outputs[0].shape.as_list() == [None, None, 2]
    assert tf.TensorSpec(["batch", 2]).shape.as_list() == [None, 2]


def test_arguments_that_disagree_are_refused_even_where_they_would_broadcast():
    function = weighted()
    assert function(tf.ones([3, 1, 2]), tf.ones([3])).shape == [3, 2, 2]
    with pytest.raises(ValueError, match=r"`batch`.*3 in `x`.*1 in `w`"):
        function(tf.ones([3, 1, 2]), tf.ones([1]))
    assert function(tf.ones([0, 1, 2]), tf.ones([0])).shape == [0, 2, 2]


def test_each_call_inside_a_graph_has_its_own_names_and_checks_them():
    inner = weighted()

    @tf.function(input_signature=[tf.TensorSpec(["rows", 1, 2]), tf.TensorSpec([None])])
    def outer(x, w):
        first = inner(x, w)
        assert str(shapes.of(first)) == "[rows, 2, 2]"
        return inner(tf.concat([x, first[:, :1]], 0), tf.concat([w, w], 0))

    assert outer(tf.ones([3, 1, 2]), tf.ones([3])).shape == [6, 2, 2]
    with pytest.raises(Invalid, match="`batch`"):
        outer(tf.ones([3, 1, 2]), tf.ones([1]))


def test_feeds_that_disagree_change_no_variable():
    with tf.Graph().as_default(), v1.Session() as session:
        count = v1.Variable(0)
        step = count.assign_add(1)
        x = v1.placeholder(tf.float32, ["n", "n"], "x")
        y = v1.placeholder(tf.float32, ["n"], "y")
        session.run(count.initializer)
        with pytest.raises((Invalid, ValueError), match=r"`n`.*1 in 'y'.*2 in 'x'"):
            session.run([step, x + y], {x: np.ones([2, 2]), y: [1]})
        with pytest.raises((Invalid, ValueError), match="`n`"):
            session.run(x, {x: np.ones([2, 3])})
        assert session.run(y * 2, {y: [1]}).tolist() == [2]
        assert session.run(count) == 0


def test_a_false_claim_about_a_feed_stops_updates_that_were_made_before_it():
    with tf.Graph().as_default(), v1.Session() as session:
        count, x = v1.Variable(0), v1.placeholder(tf.float32, [None])
        step, claimed = count.assign_add(1), tf.ensure_shape(x * 2, [3])
        session.run(count.initializer)
        with pytest.raises(Invalid):
            session.run([step, claimed], {x: [1, 2]})
        assert session.run(count) == 0


def test_ensure_shape_names_a_size_and_checks_later_uses():
    @tf.function(input_signature=[tf.TensorSpec(None), tf.TensorSpec([None])])
    def pair(x, y):
        kept = tf.ensure_shape(tf.boolean_mask(y, y > 0), ["kept"])
        assert str(shapes.of(kept)) == "[kept]"
        tf.ensure_shape(x, ["kept", 2])
        return kept

    assert pair(tf.ones([1, 2]), tf.constant([0.0, 5.0])).numpy().tolist() == [5]
    with pytest.raises(Invalid, match="`kept`"):
        pair(tf.ones([2, 2]), tf.constant([0.0, 5.0]))
    with pytest.raises(Invalid):
        tf.ensure_shape(tf.ones([2, 3]), ["n", "n"])


def test_a_name_claimed_in_a_branch_that_does_not_run_binds_nothing():
    @tf.function(
        input_signature=[tf.TensorSpec(["n"]), tf.TensorSpec([None]), tf.TensorSpec([], tf.bool)]
    )
    def choose(x, y, flag):
        return tf.cond(flag, lambda: x + tf.ensure_shape(y, ["n"]), lambda: y)

    assert choose(tf.ones(2), tf.ones(3), False).shape == [3]
    with pytest.raises(Invalid, match="`n`"):
        choose(tf.ones(2), tf.ones(1), True)


def test_a_name_stays_text():
    square = tf.function(
        lambda x: tf.ensure_shape(x, ["{0}", "{0}"]), [tf.TensorSpec([None, None])]
    )
    with pytest.raises(Invalid, match=r"\{0\}"):
        square(tf.ones([1, 2]))


@pytest.mark.parametrize("shape", [[-1], [1.5], [2**63], [""], ["3"], "batch"])
def test_what_is_no_size(shape):
    with pytest.raises((TypeError, ValueError)):
        tf.TensorSpec(shape)

"""Variables whose shape is open, and updates of some of a variable's rows."""

import copy

import numpy as np
import pytest

import plait as tf
from plait.compat import v1

each_mode = pytest.mark.parametrize("wrap", [lambda f: f, tf.function], ids=["eager", "function"])
each_kind = pytest.mark.parametrize("use_resource", [False, True])


def test_a_name_only_labels_an_open_axis():
    a = tf.Variable(tf.zeros([2, 3]), shape=["words", 3])
    b = copy.deepcopy(a)
    assert a.shape.as_list() == b.shape.as_list() == [None, 3]

    @tf.function
    def grow():
        before = a.read_value()
        a.assign(tf.concat([before, b], 0))
        assert str(tf.shapes.of(before)) == str(tf.shapes.of(b.read_value())) == "[words, 3]"
        return tf.shape(a)[0] - tf.shape(before)[0], tf.shape(a)[0] - tf.shape(b)[0]

    assert [list(map(int, grow())) for _ in range(2)] == [[2, 2], [2, 4]]


@each_kind
def test_a_session_resizes_a_labelled_variable(v1_mode, use_resource):
    v = v1.Variable([[1.0]], shape=["n", "n"], use_resource=use_resource)
    assert str(tf.shapes.of(tf.identity(v))) == "[n, n]"
    value = v1.placeholder(tf.float32)
    assign, gradient = v.assign(value), tf.gradients(v * v, v)[0]
    with v1.Session() as session:
        session.run(assign, {value: [[1, 2, 3]]})
        with pytest.raises(tf.errors.InvalidArgumentError, match=r"\[2\]"):
            session.run(assign, {value: [1, 2]})
        assert session.run(gradient).tolist() == [[2, 4, 6]]


def test_a_misfit_names_both_sides_and_changes_nothing():
    v = tf.Variable(tf.zeros([2, 3]), shape=[None, 3])
    with pytest.raises(ValueError, match=r"(?s)\(None, 3\).*\(2, 4\).*v\.assign.*v = tf\.Variable"):
        v.assign(tf.ones([2, 4]))
    assign = tf.function(v.assign, input_signature=[tf.TensorSpec([None, None])])
    with pytest.raises(tf.errors.InvalidArgumentError, match=r"\[None, 3\].*\[2, 4\]"):
        assign(tf.ones([2, 4]))
    assert v.numpy().tolist() == [[0] * 3] * 2


@each_mode
def test_without_validation_a_variable_takes_any_shape(wrap):
    v = tf.Variable([1.0, 2.0], validate_shape=False)
    assert v.shape == [2]
    double = wrap(lambda: v.assign(tf.stack([v, v]), read_value=False))
    double()
    double()
    assert v.shape == v.numpy().shape == (2, 2, 2)


@each_kind
def test_sessions_assign_without_validation(v1_mode, use_resource):
    options = {"use_resource": use_resource}
    fixed = v1.get_variable("fixed", initializer=[1.0], **options)
    loose = v1.get_variable("loose", [2], validate_shape=False, **options)
    assert loose.shape.ndims is None
    with v1.Session() as session:
        session.run(v1.global_variables_initializer())
        with pytest.raises(ValueError, match="shape"):
            v1.assign(fixed, [1.0, 2.0])
        session.run([v1.assign(fixed, [1.0, 2.0], validate_shape=False), loose.assign(3.0)])
        assert [x.tolist() for x in session.run([fixed, loose])] == [[1, 2], 3]


def test_an_eager_assignment_without_validation_opens_the_shape():
    v, optimizer = tf.Variable([1.0]), v1.train.MomentumOptimizer(1.0, 1.0)
    optimizer.minimize(lambda: tf.reduce_sum(v))
    v1.assign(v, [0.0, 0.0], validate_shape=False)
    optimizer.minimize(lambda: tf.reduce_sum(v))
    assert v.numpy().tolist() == [-2, -1]


@each_mode
def test_rows_are_updated_and_read_at_the_present_size(wrap):
    v = tf.Variable(tf.zeros([1, 2]), shape=[None, 2])

    @wrap
    def step(ids):
        before = v.read_value()
        v.scatter_add(tf.IndexedSlices(tf.ones([2, 2]), ids)).scatter_mul(
            tf.IndexedSlices(3.0, [0])
        )
        with tf.GradientTape() as tape:
            loss = tf.reduce_sum(v.sparse_read(ids) ** 2)
        gradient = tape.gradient(loss, v)
        assert isinstance(gradient, tf.IndexedSlices)
        return before, tf.convert_to_tensor(gradient)

    assert step(tf.constant([0, 0]))[1].numpy().tolist() == [[24, 24]]
    v.assign(tf.zeros([3, 2]))
    before, gradient = step(tf.constant([2, 0]))
    assert not before.numpy().any()
    assert gradient.numpy().tolist() == [[6, 6], [0, 0], [2, 2]]
    with pytest.raises(TypeError, match="IndexedSlices"):
        v.scatter_sub([1.0])


def test_rows_of_a_transposed_value_are_updated():
    v = tf.Variable(tf.transpose(tf.zeros([2, 3])) + 1)
    v1.scatter_sub(v, [1, 1], [[1.0, 2.0]] * 2)
    assert v.numpy().tolist() == [[1, 1], [-1, -3], [1, 1]]


@each_kind
def test_a_session_updates_rows(v1_mode, use_resource):
    v = v1.Variable(["a", "b", "c"], use_resource=use_resource)
    with v1.Session() as session:
        session.run(v.initializer)
        assert session.run(v1.scatter_update(v, [2], ["z"])).tolist() == [b"a", b"b", b"z"]
        np.testing.assert_array_equal(session.run(v.sparse_read([2, 0])), [b"z", b"a"])

"""Tensors and variables, as other libraries and Python itself see them."""

import copy
import pickle

import numpy as np
import pytest

import plait as tf

v1 = tf.compat.v1


def present(value):
    return {name for name in dir(value) if not name.startswith("_") and hasattr(value, name)}


def test_tracing_takes_away_no_attribute_but_numpy():
    tensor, variable, traced = tf.constant([1.0]), tf.Variable([1.0]), {}

    def public(value):
        names = {name for name in dir(value) if not name.startswith("_")}
        return names, present(value) if type(value) is tf.Tensor else names

    @tf.function
    def look(x):
        traced.update(
            tensor=public(x), variable=public(variable), symbolic=tf.is_symbolic_tensor(x)
        )
        traced["read"] = (
            variable.shape,
            variable.ndim,
            variable.dtype,
            variable.name,
            variable.device,
        )

    look(tensor)
    assert traced["tensor"][0] == public(tensor)[0]
    assert public(tensor)[1] - traced["tensor"][1] == {"numpy"}
    assert traced["variable"] == public(variable)
    assert traced["read"] == ([1], 1, tf.float32, "Variable:0", variable.device)
    assert traced["symbolic"]
    assert not any(map(tf.is_symbolic_tensor, (tensor, variable, 1.0)))


@pytest.mark.parametrize("value", [[[1.5, 2.0]], 3, "a\0", [b"a", b""], [True], np.float16(2)])
@pytest.mark.parametrize("make", [tf.constant, tf.Variable])
def test_pickles_and_copies(make, value):
    original = make(value)
    data = pickle.dumps(original)
    assert b"plait.pickling" in data and b"_src" not in data
    for clone in (pickle.loads(data), copy.copy(original), copy.deepcopy(original)):
        assert type(clone) is type(original)
        assert (clone.dtype, clone.shape) == (original.dtype, original.shape)
        assert bool(tf.reduce_all(clone == original))


def test_only_a_deep_copy_is_a_new_variable():
    variable = tf.Variable(1.0)
    assert copy.copy(variable) is variable
    copy.deepcopy(variable).assign(2.0)
    assert float(variable) == 1


def test_a_graph_tensor_cannot_be_pickled():
    with tf.Graph().as_default(), pytest.raises(TypeError, match="pickled"):
        pickle.dumps(tf.constant(1))


@pytest.mark.parametrize("make", [tf.constant, tf.Variable])
def test_numpy_and_dlpack_get_copies(make):
    x = make([[1.0, 2.0], [3.0, 4.0]])
    for array in (np.asarray(x), np.from_dlpack(x)):
        assert array.dtype == np.float32 and array.tolist() == [[1, 2], [3, 4]]
        if array.flags.writeable:
            array[0, 0] = 9
    assert (np.sum(x), np.shape(x), np.sqrt(x)[1, 1]) == (10, (2, 2), 2)
    assert type(np.float32([1, 1]) + x) is tf.Tensor


def test_a_capsule_is_used_once():
    dlpack = tf.experimental.dlpack
    capsule = dlpack.to_dlpack(tf.transpose(tf.constant([[1, 2, 3]])))
    assert dlpack.from_dlpack(capsule).numpy().tolist() == [[1], [2], [3]]
    for refused in (
        lambda: dlpack.from_dlpack(capsule),
        lambda: dlpack.to_dlpack(tf.constant("a")),
    ):
        with pytest.raises(tf.errors.InvalidArgumentError):
            refused()


def test_tensor_protos():
    make = tf.make_tensor_proto
    assert make([1, 2]).tensor_content == b"\1\0\0\0\2\0\0\0"
    assert list(make([True, False]).bool_val) == [True, False]
    assert list(make([1j, 2]).dcomplex_val) == [0, 1, 2, 0]
    assert list(make([1, 2], shape=[3]).int_val) == [1, 2]
    assert make(1).HasField("tensor_shape")
    assert tf.make_ndarray(make([1, 2], shape=[3])).tolist() == [1, 2, 2]
    assert tf.make_ndarray(make(["a", "b"], shape=[2, 1])).tolist() == [[b"a"], [b"b"]]
    assert tf.make_ndarray(make(tf.zeros([0, 2]))).shape == (0, 2)
    with pytest.raises(ValueError, match="cannot hold"):
        make([1, 2, 3], shape=[2])
    with pytest.raises(TypeError, match="shape"):
        make([1, 2], shape=[2, 1], verify_shape=True)


def test_creators_run_innermost_first_and_may_replace_the_variable():
    order = []

    def outer(create, **options):
        order.append(options.pop("note"))
        return create(**{**options, "trainable": False})

    def inner(create, **options):
        order.append(options["initial_value"])
        return create(note="seen", **options)

    with tf.variable_creator_scope(outer), tf.variable_creator_scope(inner):
        variable = tf.Variable(2.0, name="v").assign_add(1.0)
    assert (order, variable.trainable, float(variable)) == ([2.0, "seen"], False, 3)
    with tf.variable_creator_scope(lambda create, **options: options["name"]):
        assert tf.Variable(1, name="a") == "a" and v1.Variable(1, name="b") == "b"
    assert tf.Variable(1.0).trainable


def test_creators_see_version_1_variables_once(v1_mode):
    names = []

    def creator(create, **options):
        names.append(options["name"])
        return create(**options)

    with v1.variable_creator_scope(creator):
        made = [v1.get_variable("a", [2]), v1.Variable(1, name="b", collections=["own"])]
    assert names == ["a", "b"] and v1.get_collection("own") == made[1:]

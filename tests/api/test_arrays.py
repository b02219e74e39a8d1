"""The array functions, against NumPy: eagerly, with open sizes, and with an unknown rank."""

import numpy as np
import pytest

import plait as tf
import plait.compat.v1 as v1

X = np.arange(24, dtype=np.float32).reshape(2, 3, 4)
ROWS = np.arange(2)[:, None]

EXAMPLES = {
    "zeros": (lambda x: tf.zeros([tf.shape(x)[0], v1.Dimension(3)]), np.zeros((2, 3), "f")),
    "ones": (lambda x: tf.ones(tf.TensorShape([40, 40]), tf.bool), np.ones((40, 40), bool)),
    "zeros_like": (lambda x: tf.zeros_like(x, tf.int32), np.zeros(X.shape, "i")),
    "ones_like": (tf.ones_like, np.ones_like(X)),
    "constant": (lambda x: tf.constant(2.0, shape=[1, 2]), np.float32([[2, 2]])),
    "range": (lambda x: tf.range(tf.shape(x)[2], 1.0, -1.5), np.float32([4, 2.5])),
    "linspace": (
        lambda x: tf.linspace(x[0, 0], x[1], tf.shape(x)[1], axis=1),
        np.linspace(X[0, 0], X[1], 3, axis=1),
    ),
    "linspace of integers": (lambda x: tf.linspace(0, 1, 3), np.float64([0, 0.5, 1])),
    "linspace of one": (lambda x: tf.linspace(2.0, 5.0, 1), np.float32([2])),
    "eye": (lambda x: tf.eye(2, 3, tf.shape(x)[:1]), np.stack([np.eye(2, 3, dtype="f")] * 2)),
    "one_hot": (lambda x: tf.one_hot([0, 2], 3, 5, axis=0), np.int32([[5, 0], [0, 0], [0, 5]])),
    "sequence_mask": (lambda x: tf.sequence_mask(tf.shape(x)), np.arange(4) < [[2], [3], [4]]),
    "meshgrid": (
        lambda x: tf.stack(tf.meshgrid(x[0, 0], x[0, :, 0], x[:, 0, 0])),
        np.stack(np.meshgrid(X[0, 0], X[0, :, 0], X[:, 0, 0])),
    ),
    "size and rank": (lambda x: tf.stack([tf.size(x), tf.rank(x)]), np.int32([24, 3])),
    "transpose": (tf.transpose, X.T),
    "squeeze": (lambda x: tf.squeeze(x[:1, :1], 1), X[:1, 0]),
    "repeat": (lambda x: tf.repeat(x, 2), X.repeat(2)),
    "repeat by constants": (lambda x: tf.repeat(x, [1, 0, 2], -2), X.repeat([1, 0, 2], 1)),
    "repeat by tensor": (lambda x: tf.repeat(x, tf.shape(x)[1:], 0), X.repeat([3, 4], 0)),
    "stack": (lambda x: tf.stack([x[0], X[1]], -1), np.stack([X[0], X[1]], -1)),
    "unstack": (lambda x: tf.unstack(x, 3, 1)[2], X[:, 2]),
    "split": (lambda x: tf.split(x, [1, -1], -1)[1], X[..., 1:]),
    "pad": (
        lambda x: tf.pad(x[0], [[1, 0], [0, 2]], constant_values=7),
        np.pad(X[0], [[1, 0], [0, 2]], constant_values=7),
    ),
    "strided_slice": (lambda x: tf.strided_slice(x, [0, 1], [1, 3]), X[:1, 1:3]),
    "gather": (lambda x: tf.gather(x, [[1], [2]], batch_dims=1), X[ROWS, [[1], [2]]]),
    "gather_nd": (lambda x: tf.gather_nd(x, [[1, 3], [2, 0]], 1), X[[0, 1], [1, 2], [3, 0]]),
    "boolean_mask": (lambda x: tf.boolean_mask(x, x[0] > 8, 1), X[:, X[0] > 8]),
    "constant mask": (lambda x: tf.boolean_mask(x, X[0] > 8, 1), X[:, X[0] > 8]),
    "where": (lambda x: tf.where(x > 21), np.argwhere(X > 21)),
    "where by rows": (lambda x: v1.where([True, False], x, -x), np.stack([X[0], -X[1]])),
    "subscript": (lambda x: x[-1, ::-1, None, 1:3], X[-1, ::-1, None, 1:3]),
    "tensor subscript": (lambda x: x[..., np.int64(1) : tf.shape(x, tf.int64)[1]], X[..., 1:3]),
    "huge bound": (lambda x: x[: 2**40, tf.shape(x)[0] - 3], X[:, -1]),
    "mask subscript": (lambda x: x[x > 20], X[X > 20]),
}


@pytest.mark.parametrize("name", EXAMPLES)
def test_function_gives_numpys_answer(name):
    function, expected = EXAMPLES[name]
    specs = [tf.TensorSpec(shape) for shape in ([None] * 3, None)]
    traced = [tf.function(function, input_signature=[spec], autograph=False) for spec in specs]
    for run in (function, *traced):
        result = run(tf.constant(X)).numpy()
        assert (result.dtype, result.shape) == (expected.dtype, expected.shape)
        np.testing.assert_allclose(result, expected, 1e-6)


@pytest.mark.parametrize(
    ("function", "error"),
    [
        (lambda x: tf.constant([1, 2, 3], shape=[2, 2]), TypeError),
        (lambda x: tf.constant(x, tf.float64), TypeError),
        (lambda x: tf.zeros([2, -1]), tf.errors.InvalidArgumentError),
        (lambda x: tf.ones([2], tf.string), TypeError),
        (lambda x: tf.one_hot([0], 3, 1.0, 0), TypeError),
        (lambda x: tf.stack([x, x], 5), ValueError),
        (lambda x: tf.split(x, tf.constant(2)), ValueError),
        (lambda x: tf.repeat(x, [1, 2], 1), ValueError),
        (lambda x: tf.pad(x, [[0, 0]] * 3, "WRAP"), ValueError),
        (lambda x: tf.boolean_mask(x, [True, False, True]), ValueError),
        (lambda x: tf.where(x > 0, x), ValueError),
        (lambda x: x[2], tf.errors.InvalidArgumentError),
        (lambda x: x[::0], tf.errors.InvalidArgumentError),
        (lambda x: x[1.0], TypeError),
        (lambda x: x[tf.constant([0, 1])], TypeError),
    ],
)
def test_bad_arguments(function, error):
    with pytest.raises(error):
        function(tf.constant(X))


@pytest.mark.parametrize("mask", [np.ones(s, bool) for s in ((2, 2), (3, 2), (1, 3))])
def test_mask_of_open_shape_must_fit(mask):
    specs = [tf.TensorSpec([None] * 3), tf.TensorSpec([None] * 2, tf.bool)]
    with pytest.raises(tf.errors.InvalidArgumentError):
        tf.function(tf.boolean_mask, input_signature=specs)(X, mask)


def test_constant_does_not_follow_its_source():
    source = np.zeros(2, np.float32)
    tensor = tf.constant(source)
    source[0] = 1
    assert tensor.numpy().tolist() == [0, 0]


def test_slice_of_a_variable_does_not_follow_it():
    variable = tf.Variable([1.0, 2.0])
    first = variable[:1]
    variable.assign_add([5.0, 5.0])
    assert first.numpy().tolist() == [1]


def test_gradient_of_a_gather_is_sparse():
    table = tf.Variable(X[0])
    with tf.GradientTape() as tape:
        picked = tf.gather(table, [[2, 0], [2, 1]])
    gradient = tape.gradient(picked, table)
    assert isinstance(gradient, tf.IndexedSlices)
    assert gradient.indices.numpy().tolist() == [2, 0, 2, 1]
    assert tf.convert_to_tensor(gradient).numpy()[:, 0].tolist() == [1, 1, 2]


def test_nodes_have_tensorflows_names(v1_mode):
    x = v1.placeholder(tf.float32, [None, 2])
    made = [v1.constant(1), v1.zeros([2]), v1.concat([x, x], 0), x[0], v1.stack([x]), v1.range(3)]
    names = ["Const", "zeros", "concat", "strided_slice", "stack", "range"]
    assert [tensor.op.name for tensor in made] == names


def test_version_1_constant_repeats_its_last_value(v1_mode):
    assert tf.get_static_value(v1.constant([1, 2], shape=[2, 2])).tolist() == [[1, 2], [2, 2]]
    with pytest.raises(ValueError):
        v1.constant([1, 2, 3], shape=[2])
    with pytest.raises(TypeError):
        v1.constant([1, 2], shape=[1, 2], verify_shape=True)


def test_static_value_forbids_feeding_its_sources(v1_mode):
    x, two = v1.placeholder(tf.float32, [None, 3]), v1.constant(2)
    assert tf.get_static_value(v1.shape(x)) is None
    assert tf.get_static_value(v1.shape(x), partial=True).tolist() == [None, 3]
    assert tf.get_static_value(v1.shape(x)[1] * two) == 6
    assert x.graph.is_feedable(x)
    assert not x.graph.is_feedable(two)

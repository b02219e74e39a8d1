"""Layers: their scopes, variables and arithmetic."""

import functools

import numpy as np
import pytest

import plait.compat.v1 as tf
import plait.fold as td
from tests.fold.spec_support import FLOAT, lists, outputs, started, value

pytestmark = pytest.mark.usefixtures("v1_mode", "on_numpy")

ROWS = np.array([[1, -2], [3, 0.5]], "float32")
WEIGHTS = np.array([[3, -1, 0], [4, 0, 2]], "float32")


def variable_names():
    return [variable.op.name for variable in tf.global_variables()]


def run(fetches):
    with started() as session:
        return session.run(fetches)


def dense(**options):
    return td.FC(3, initializer=tf.constant_initializer(WEIGHTS), **options)


class Shift(td.TensorToTensorLayer):
    def _create_variables(self):
        self.amount = tf.get_variable(
            "amount", self.input_type.shape, initializer=tf.constant_initializer(5)
        )

    def _process_batch(self, batch):
        return batch + self.amount


def test_a_layer_of_ones_own():
    with tf.variable_scope("outer"):
        layer = Shift(output_type=2)
    assert isinstance(layer, td.Layer)
    assert variable_names() == []
    with tf.variable_scope("elsewhere"):
        twice = layer(layer(tf.constant(ROWS)))
    assert variable_names() == ["outer/Shift/amount"]
    np.testing.assert_array_equal(run(twice), ROWS + 10)
    for other in (tf.zeros([2, 3]), tf.zeros([2, 2], tf.float64)):
        with pytest.raises(TypeError):
            layer(other)


def test_create_variables():
    layer = td.FC(3, weight_norm=True).set_input_type(2)
    for name in ("weights", "bias", "scales"):
        with pytest.raises(RuntimeError):
            getattr(layer, name)
    with pytest.raises(RuntimeError):
        _ = td.Embedding(2, 2).weights
    layer.create_variables()
    layer(tf.constant(ROWS))
    assert variable_names() == ["FC_3/bias", "FC_3/weights", "FC_3/scales"]
    bias, weights, scales = run([layer.bias, layer.weights, layer.scales])
    assert (bias.tolist(), weights.shape, scales.tolist()) == ([0, 0, 0], (2, 3), [1, 1, 1])
    assert (layer.output_size, layer.weight_norm, td.FC(1).weight_norm) == (3, True, False)


def test_layers_join_on_either_side_and_share_their_weights():
    layer = Shift(2, 2)
    assert value(td.Vector(2) >> (layer >> layer), [1, 2]) == [11, 12]
    assert value((td.Scalar(), td.Scalar()) >> td.Concat() >> layer, [1, 2]) == [6, 7]
    assert value(np.ones(2, "float32") >> layer, None) == [6, 6]
    assert variable_names() == ["Shift/amount"]


def test_the_names_of_scopes():
    assert [td.create_variable_scope("FC_4").name for _ in range(3)] == ["FC_4", "FC_4_2", "FC_4_3"]
    with tf.variable_scope("taken"):
        assert td.create_variable_scope("inner").name == "taken/inner"
    assert td.create_variable_scope("taken").name == "taken_1"
    assert [td.create_variable_scope("exact/").name for _ in range(2)] == ["exact/"] * 2
    assert isinstance(td.create_variable_scope("any"), tf.VariableScope)
    with pytest.raises(TypeError):
        td.create_variable_scope(3)
    with pytest.raises(ValueError):
        td.create_variable_scope("")


def test_repeated_layers_get_their_own_variables():
    with tf.variable_scope("given") as scope:
        pass
    for layer in [
        td.FC(4),
        td.FC(4),
        td.FC(4, name="mine"),
        Shift(output_type=2, name_or_scope=scope),
    ]:
        layer(tf.constant(ROWS))
    scopes = [name.partition("/")[0] for name in variable_names()]
    assert scopes == ["FC_4", "FC_4", "FC_4_2", "FC_4_2", "mine", "mine", "given"]


def test_the_steps_of_a_dense_layer():
    product, rows = ROWS @ WEIGHTS, tf.constant(ROWS)
    normalized = dense(activation=None, weight_norm=True)
    layers = [
        dense(),
        dense(activation=tf.tanh),
        dense(normalization_fn=tf.negative),
        dense(activation=None, normalization_fn=tf.negative),
        normalized,
    ]
    results = [layer(rows) for layer in layers]
    with started() as session:
        session.run([normalized.scales.assign([1, 2, 3]), normalized.bias.assign([7, 8, 9])])
        results = session.run(results)
    scaled = ROWS @ (WEIGHTS / [5, 1, 2] * [1, 2, 3]) + [7, 8, 9]
    expected = [product.clip(0), np.tanh(product), (-product).clip(0), product, scaled]
    np.testing.assert_allclose(results, expected, rtol=1e-5)


def test_dropout_comes_first_and_last():
    tf.set_random_seed(1)
    ones, initializer = tf.ones([200, 1]), tf.constant_initializer(1)
    before = td.FC(2, tf.exp, initializer, input_keep_prob=0.5)(ones)
    after = td.FC(2, tf.exp, initializer, output_keep_prob=0.5)(ones)
    before, after = run([before, after])
    np.testing.assert_allclose(np.unique(before, axis=0), [[1, 1], [np.e**2] * 2], rtol=1e-5)
    np.testing.assert_allclose(np.unique(after), [0, 2 * np.e], rtol=1e-5)


def test_default_initializers():
    tf.set_random_seed(1)
    factors = {tf.nn.relu: 1.43, tf.nn.relu6: 1.43, tf.tanh: 1.15, None: 1.0}
    layers = [td.FC(100, activation) for activation in [*factors, tf.sigmoid]]
    for layer in layers:
        layer(tf.zeros([1, 48]))
    embedding = td.Embedding(48, 100)
    embedding(tf.constant([0]))
    *uniform, normal = run([layer.weights for layer in [embedding, *layers]])
    for weights, factor in zip(uniform, [1.0, *factors.values()], strict=True):
        np.testing.assert_allclose([-weights.min(), weights.max()], factor / 4, rtol=0.01)
    assert 0.019 < abs(normal).max() <= 0.02
    assert 0.008 < normal.std() < 0.0095


def test_a_dense_layer_takes_a_float32_vector():
    for block in [td.Scalar(), td.Tensor((2, 2)), td.Vector(2, "float64"), (td.Vector(2),)]:
        with pytest.raises(TypeError):
            block >> td.FC(1)
    with pytest.raises(TypeError, match="dtype"):
        td.Scalar("int32") >> td.FC(1)


@pytest.mark.parametrize("dtype", ["int8", "uint8", "int16", "uint16", "int32", "int64"])
def test_embedding_takes_any_integer(dtype):
    layer = td.Embedding(2, 3, WEIGHTS)
    examples = [1, 4, 7] if dtype.startswith("u") else [-1, -4, 7]
    assert outputs(td.Scalar(dtype) >> layer, examples) == [WEIGHTS[[1, 0, 1]].tolist()]


def test_embedding():
    layer = td.Embedding(3, 2, tf.constant(WEIGHTS.T))
    assert (layer.num_buckets, layer.num_units_out) == (3, 2)
    rows = layer(tf.constant([-1, 5]))
    assert variable_names() == ["Embedding_3_2/weights"]
    np.testing.assert_array_equal(run(rows), WEIGHTS.T[[1, 2]])
    assert isinstance(tf.gradients(rows, layer.weights)[0], tf.IndexedSlices)
    td.Embedding(3, 2, trainable=False)(tf.constant([0]))
    assert tf.trainable_variables() == [layer.weights]


@pytest.mark.usefixtures("either_engine")
def test_the_gradient_of_an_embedding_stays_sparse_through_the_loom():
    layer = td.Embedding(1000, 2)
    compiler = td.Compiler.create(td.Map(td.Scalar("int32") >> layer) >> td.Sum())
    (gradient,) = tf.gradients(compiler.output_tensors, layer.weights)
    assert isinstance(gradient, tf.IndexedSlices)
    with started() as session:
        fetches = [gradient.indices, tf.convert_to_tensor(gradient)]
        indices, whole = session.run(fetches, compiler.build_feed_dict([[7, 9], [7]]))
    assert set(indices) == {7, 9}
    assert lists(whole[7:10]) == [[2, 2], [0, 0], [1, 1]]


def test_bad_embeddings():
    for initializer in (WEIGHTS, tf.constant(WEIGHTS)):
        with pytest.raises(ValueError):
            td.Embedding(3, 2, initializer)
    for block in (td.Scalar(), td.Vector(1, "int32")):
        with pytest.raises(TypeError):
            block >> td.Embedding(3, 2)
    strict = td.Scalar("int32") >> td.Embedding(2, 3, WEIGHTS, mod_inputs=False)
    assert value(strict, 1) == WEIGHTS[1].tolist()
    for index in (2, -1):
        with pytest.raises(tf.errors.InvalidArgumentError):
            value(strict, index)


class Affine(td.TensorToTensorLayer):
    """`2 * x + offset`, where the offset is different for each place in a fractal."""

    def __init__(self, name):
        super().__init__(name_or_scope=name)
        self.offset = offset_of(name)

    def _create_variables(self):
        tf.get_variable("mark", [])

    def _process_batch(self, batch):
        return 2 * batch + self.offset


def offset_of(name):
    return int("1" + name.removeprefix("block_").replace("_", ""), 2)


def fractal(x, name, depth, keep=lambda name: "both", mix=lambda a, b: (a + b) / 2):
    base = 2 * x + offset_of(name)
    if not depth or keep(name) == "base":
        return base
    deep = fractal(fractal(x, f"{name}_0", depth - 1, keep, mix), f"{name}_1", depth - 1, keep, mix)
    return deep if keep(name) == "deep" else mix(base, deep)


def results_of(net, count):
    result = net(tf.ones([1, 1]))
    np.random.seed(0)
    with started() as session:
        return {session.run(result).item() for _ in range(count)}


def test_fractal_net():
    made = []
    net = td.FractalNet(2, 2, lambda name: made.append(Affine(name)) or made[-1])
    assert results_of(net, 2) == {fractal(fractal(1, "block_0", 2), "block_1", 2)}
    places = ["", "_0", "_1", "_0_0", "_0_1", "_1_0", "_1_1"]
    assert set(variable_names()) == {
        f"FractalNet/block_{block}{place}/mark" for block in "01" for place in places
    }
    assert {(layer.input_type, layer.output_type) for layer in [net, *made]} == {
        (td.TensorType((1,)),) * 2
    }


def test_the_mixer_of_a_fractal_net():
    net = td.FractalNet(1, 2, Affine, mixer=tf.subtract)
    assert results_of(net, 1) == {fractal(1, "block_0", 2, mix=np.subtract)}


def test_local_drop_path():
    def results(base, deep, count):
        options = {"p_drop_base_case": base, "p_drop_recursive_case": deep}
        return results_of(td.FractalNet(1, 1, Affine, None, True, 1.0, **options), count)

    both, base, deep = (
        fractal(1, "block_0", 1, lambda _, side=side: side) for side in ("both", "base", "deep")
    )
    assert results(1.0, 0.0, 5) == {deep}
    assert results(0.0, 1.0, 5) == {base}
    assert results(0.3, 0.3, 40) == {both, base, deep}


def test_global_drop_path_keeps_one_column():
    net = td.FractalNet(1, 2, Affine, p_local_drop_path=0.0)
    assert net.drop_path is False
    result = net(tf.ones([1, 1]))
    columns = {
        fractal(1, "block_0", 2, lambda name, k=k: "deep" if name.count("_") - 1 < k else "base")
        for k in range(2)
    }
    with started() as session:

        def draws():
            np.random.seed(0)
            return [session.run(result).item() for _ in range(20)]

        net.drop_path = True
        assert set(draws()) == columns
        assert draws() == draws()
        net.drop_path = False
        assert set(draws()) == {fractal(1, "block_0", 2)}


def scaled(rows, factor=2, scope=None):
    with tf.variable_scope(scope):
        return rows * tf.get_variable("factor", [], initializer=tf.constant_initializer(factor))


def test_scoped_layer():
    layer = td.ScopedLayer(scaled)
    assert value(td.Scalar() >> layer >> layer, 3) == 12
    td.ScopedLayer(functools.partial(scaled, factor=3))(tf.ones(1))
    td.ScopedLayer(scaled, "named")(tf.ones(1))

    class Nameless:
        __call__ = staticmethod(scaled)

    td.ScopedLayer(Nameless())(tf.ones(1))
    assert variable_names() == [
        f"{scope}/factor" for scope in ("scaled", "scaled_2", "named", "ScopedLayer")
    ]


def test_a_scoped_cell_knows_its_output_type():
    layer = td.ScopedLayer(tf.contrib.rnn.BasicLSTMCell(3))
    assert layer.output_type == td.convert_to_type((3, (3, 3)))
    assert (layer.output_size, tuple(layer.state_size)) == (3, (3, 3))


def test_get_local_arguments():
    def function(a, b, c=1, d=2):
        return td.get_local_arguments(function)

    class Holder:
        def method(self, a, b=None):
            return td.get_local_arguments(Holder.method, is_method=True)

    assert function(5, 6, c=1, d=7) == ([5, 6], [("d", 7)])
    assert Holder().method(FLOAT) == ([FLOAT], [])


def test_layers_remember_how_they_were_made():
    layer = td.FC(3, activation=None, weight_norm=False)
    assert (list(layer.constructor_args), list(layer.constructor_kwargs)) == (
        [3],
        [("activation", None)],
    )
    assert layer.constructor_name.endswith("FC")
    assert list(td.Embedding(4, 5).constructor_args) == [4, 5]

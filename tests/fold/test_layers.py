import functools

import numpy as np
import pytest

import plait as tf
from plait._src.fold.fractal_net import FractalNet
from plait._src.fold.layers import ScopedLayer, create_variable_scope, get_local_arguments
from plait._src.fold.weighted_layers import FC, Embedding

v1 = tf.compat.v1
TABLE = np.arange(14, dtype=np.float32).reshape(7, 2)


@pytest.fixture(params=["references", "resources"])
def session(request):
    if request.param == "references":
        request.getfixturevalue("v1_mode")
    with tf.Graph().as_default(), v1.Session() as opened:
        yield opened


def scaled(x, scope):
    with v1.variable_scope(scope), v1.variable_scope(None, "inner"):
        return x * v1.get_variable("factor", [x.shape[1]])


def test_variables_first_asked_for_in_a_body_are_made_outside_it(session):
    dense, scoped = FC(2, None, v1.ones_initializer()), ScopedLayer(scaled)
    x = v1.placeholder(tf.float32, [None, 3])
    y = tf.cond(tf.size(x) > 0, lambda: scoped(dense(x)), lambda: scoped(dense(-x)))
    names = [variable.op.name for variable in v1.global_variables()]
    assert names == ["FC_2/bias", "FC_2/weights", "scaled/inner/factor"]
    session.run(v1.global_variables_initializer())
    factor = session.run(v1.global_variables()[2])
    np.testing.assert_allclose(session.run(y, {x: [[1, 2, 3]]}), [6 * factor])


def test_the_gradient_of_an_embedding_is_sparse(session):
    layer = Embedding(7, 2, TABLE)
    (gradient,) = tf.gradients(layer(tf.constant([-8, 3], tf.int8)), layer.weights)
    session.run(v1.global_variables_initializer())
    assert session.run(gradient.indices).tolist() == [1, 3]


@pytest.mark.parametrize("compiled", [False, True])
@pytest.mark.parametrize("name", [f"{u}int{bits}" for u in ("", "u") for bits in (8, 16, 32, 64)])
def test_an_embedding_wraps_the_extremes_of_every_integer_type(name, compiled):
    limits, layer = np.iinfo(name), Embedding(300, 1, np.arange(300.0)[:, None])
    numbers = [limits.min, limits.min + 1, 0, limits.max]
    rows = (tf.function(layer) if compiled else layer)(tf.constant(np.array(numbers, name)))
    assert rows.numpy()[:, 0].tolist() == [abs(number) % 300 for number in numbers]


def test_a_refused_input_leaves_the_layer_usable():
    layer = FC(2)
    for _ in range(2):
        with pytest.raises(TypeError, match="must be float32"):
            layer(tf.constant([[1]]))
    assert layer(tf.ones([4, 3])).shape == [4, 2]


def test_a_batch_of_unknown_width_is_refused(session):
    with pytest.raises(TypeError, match="every size but the first"):
        FC(2)(v1.placeholder(tf.float32, [None, None]))


@pytest.mark.parametrize("traced_first", [False, True])
@pytest.mark.parametrize("make", [lambda: FC(3, tf.tanh), lambda: ScopedLayer(scaled)])
def test_eager_layers_keep_their_variables_between_calls_and_traces(make, traced_first):
    layer, x = make(), tf.ones([2, 3])
    calls = [layer, tf.function(layer), tf.function(lambda x: layer(x))]
    first, *others = [call(x) for call in (calls[::-1] if traced_first else calls)]
    for other in others:
        np.testing.assert_allclose(other, first, atol=1e-6)
    assert not np.allclose(make()(x), first)
    with tf.GradientTape() as tape:
        y = layer(x)
    gradients = tape.gradient(y, tape.watched_variables())
    assert gradients and all(np.any(gradient) for gradient in gradients)


def test_an_eager_scoped_layer_refuses_another_shape():
    layer = ScopedLayer(scaled)
    layer(tf.ones([1, 1]))
    with pytest.raises(ValueError, match="Cannot share"):
        layer(tf.ones([1, 3]))


def test_an_eager_cell_keeps_its_variables():
    layer, x = ScopedLayer(v1.nn.rnn_cell.GRUCell(3)), tf.ones([2, 3])
    np.testing.assert_allclose(tf.function(layer)(x, x)[0], layer(x, x)[0], atol=1e-6)


def test_eager_scopes_are_unique_too():
    assert [create_variable_scope("a").name for _ in range(3)] == ["a", "a_2", "a_3"]


def test_default_scope_names():
    assert ScopedLayer(functools.partial(scaled)).name == "scaled"
    assert ScopedLayer(lambda x, scope: x).name == "ScopedLayer"


def test_constructor_arguments_may_be_arrays():
    assert FC(2, v1.nn.relu).constructor_kwargs == []
    assert Embedding(7, 2, TABLE).constructor_kwargs[0][1] is TABLE
    with pytest.raises(ValueError, match="from inside scaled"):
        get_local_arguments(scaled)


def doubling_net():
    def doubling(name):
        return FC(1, None, v1.constant_initializer(2.0), name=name)

    return FractalNet(1, 2, doubling, p_local_drop_path=0.0)


def test_one_draw_of_paths_serves_a_whole_run(session):
    net, x = doubling_net(), tf.ones([1, 1])
    outputs = [tf.cond(v1.placeholder_with_default(True, []), lambda: net(x), lambda: x), net(x)]
    session.run(v1.global_variables_initializer())
    assert np.ravel(session.run(outputs)).tolist() == [5.5, 5.5]
    net.drop_path = True
    np.random.seed(0)
    assert {tuple(np.ravel(session.run(outputs))) for _ in range(20)} == {(2, 2), (4, 4)}


@pytest.mark.parametrize("compiled", [False, True])
def test_each_eager_call_draws_its_own_paths(compiled):
    net = doubling_net()
    net.drop_path = True
    call = tf.function(net) if compiled else net
    np.random.seed(0)
    assert {call(tf.ones([1, 1])).numpy().item() for _ in range(20)} == {2, 4}

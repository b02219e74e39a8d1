import numpy as np
import pytest

import plait as tf
from plait.compat import v1

pytestmark = pytest.mark.usefixtures("v1_mode")


def test_reuse_is_inherited_and_checked():
    with v1.variable_scope("a"), v1.variable_scope("b"):
        w = v1.get_variable("w", [2])
        with pytest.raises(ValueError, match="a/b/w already exists"):
            v1.get_variable("w", [2])
    with v1.variable_scope("a", reuse=True), v1.variable_scope("b", reuse=False):
        assert v1.get_variable("w") is w
        for options in ({"shape": [3]}, {"dtype": tf.int32}):
            with pytest.raises(ValueError, match="Cannot share"):
                v1.get_variable("w", **options)
    assert not v1.get_variable_scope().reuse


def test_unnamed_scopes_get_the_same_names_on_each_entry():
    def layer():
        with v1.variable_scope(None, "layer"):
            return v1.get_variable("w", [])

    def model():
        with v1.variable_scope("model", reuse=v1.AUTO_REUSE):
            return [layer(), layer()]

    first = model()
    assert [w.name for w in first] == ["model/layer/w:0", "model/layer_1/w:0"]
    assert model() == first


def test_default_initializers():
    weights, count = v1.get_variable("w", [20, 30]), v1.get_variable("n", [2], tf.int32)
    with v1.Session() as session:
        session.run(v1.global_variables_initializer())
        assert 0.3 < np.abs(weights.eval()).max() <= np.sqrt(6 / 50)
        assert count.eval().tolist() == [0, 0]
    with pytest.raises(ValueError, match="must be known"):
        v1.get_variable("shapeless")


def test_regularizers_and_custom_getters():
    def doubled(getter, name, *args, **kwargs):
        return getter(name, *args, **kwargs) * 2

    with (
        v1.variable_scope("a", regularizer=tf.reduce_sum, custom_getter=doubled),
        v1.variable_scope("b", custom_getter=doubled),
    ):
        w = v1.get_variable("w", initializer=[1.0, 2.0])
    losses = v1.get_collection(v1.GraphKeys.REGULARIZATION_LOSSES)
    with v1.Session() as session:
        session.run(v1.global_variables_initializer())
        assert w.eval().tolist() == [4, 8] and session.run(losses) == [3]


def test_a_loop_body_shares_the_graphs_variables():
    def body(i, x):
        with v1.variable_scope("cell"):
            return i + 1, x * v1.get_variable("w", [], initializer=v1.constant_initializer(2))

    _, result = v1.while_loop(lambda i, _: i < 3, body, [0, 1.0])
    with v1.variable_scope("cell", reuse=True):
        w = v1.get_variable("w")
    assert w.name == "cell/w:0"
    with v1.Session() as session:
        session.run(w.initializer)
        assert result.eval() == 8

"""Version 1's layers, losses and metrics, against TensorFlow 1.15's answers."""

import numpy as np
import pytest

import plait as tf
from plait._src.runtime.compiled_plan import CompiledPlan
from plait.compat import v1
from tests.api import layer_programs, loss_programs, metric_programs, recorded_programs
from tests.api.layer_programs import IMAGE
from tests.api.session_programs import numbers


@pytest.fixture
def uncompiled(monkeypatch):
    monkeypatch.setenv("PLAIT_COMPILE", "never")


@pytest.mark.parametrize("name", layer_programs.PROGRAMS)
def test_layers_match_tensorflow(name, v1_mode, uncompiled):
    recorded_programs.compare(tf, layer_programs, name, False)


@pytest.mark.parametrize("name", loss_programs.PROGRAMS)
def test_losses_match_tensorflow(name, v1_mode, uncompiled):
    recorded_programs.compare(tf, loss_programs, name, False)


@pytest.mark.parametrize("name", metric_programs.PROGRAMS)
def test_metrics_match_tensorflow(name, v1_mode, uncompiled):
    recorded_programs.compare(tf, metric_programs, name, False)


@pytest.mark.parametrize("name", ["norm_rows", "norm_open_mode"])
def test_batch_normalization_compiles_whole_with_a_fed_mode(name, v1_mode, plans):
    recorded_programs.compare(tf, layer_programs, name, False)
    compiled = [plan for plan in plans if isinstance(plan, CompiledPlan)]
    assert len(compiled) >= 2
    assert not any(plan.callbacks for plan in compiled)


@pytest.mark.parametrize("name", ["accuracy", "auc_given"])
def test_compiled_metrics_match_tensorflow(name, v1_mode):
    recorded_programs.compare(tf, metric_programs, name, False)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_eager_batch_normalization_moves_its_averages_at_once(dtype):
    x, layer = numbers(*IMAGE).astype(dtype), v1.layers.BatchNormalization(1, momentum=0.75)
    mean, variance = x.mean((0, 2, 3), keepdims=True), x.var((0, 2, 3), keepdims=True)
    expected = (x - mean) / np.sqrt(variance + 1e-3)
    np.testing.assert_allclose(layer(x, training=True), expected, atol=1e-5)
    layer(x + 1)
    np.testing.assert_allclose(layer.get_weights()[2], mean.ravel() / 4, atol=1e-6)


@pytest.mark.parametrize(
    ("name", "deviation"),
    [("he_normal", 0.1), ("lecun_uniform", 0.071), ("normal", 0.05), ("uniform", 0.029)],
)
def test_an_initializer_may_be_named(name, deviation):
    tf.random.set_seed(1)
    layer = v1.layers.Dense(50, kernel_initializer=name)
    layer(tf.ones([1, 200]))
    assert layer.kernel.numpy().std() == pytest.approx(deviation, rel=0.05)


@pytest.mark.parametrize("option", ["activation", "kernel_initializer", "bias_regularizer"])
def test_an_unknown_name_is_refused(option):
    with pytest.raises(ValueError, match=r"Unknown .*'other'"):
        v1.layers.Dense(1, **{option: "other"})(tf.ones([1, 1]))


def test_eager_losses_are_not_collected():
    assert v1.losses.mean_squared_error([1.0, 2.0], [1.0, 4.0]).numpy() == 2
    assert not v1.losses.get_losses()


@pytest.mark.parametrize("name", ["accuracy", "auc", "precision_at_top_k"])
def test_metrics_need_a_graph(name):
    with pytest.raises(RuntimeError, match="eager"):
        getattr(v1.metrics, name)([[1]], [[1]])


def test_a_refused_batch_leaves_a_metric_as_it_was(v1_mode, uncompiled):
    scores = v1.placeholder(tf.float32, [2])
    _, update = v1.metrics.auc([1, 0], scores)
    with v1.Session() as session:
        session.run(v1.local_variables_initializer())
        with pytest.raises(tf.errors.InvalidArgumentError, match=r"in \[0, 1\]"):
            session.run(update, {scores: [2.0, 0.5]})
        assert not np.any(session.run(v1.local_variables()))

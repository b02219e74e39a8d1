import json

import numpy as np
import pytest

import plait as tf
from tests.autodiff.programs import ANSWERS, MATRIX, PROGRAMS, skewed

v1 = tf.compat.v1


@pytest.mark.parametrize("mode", ["eager", "traced", "open", "session"])
@pytest.mark.parametrize("program", PROGRAMS, ids=lambda program: program.__name__)
def test_programs_give_what_tensorflow_gave(program, mode, monkeypatch):
    if mode != "open":
        monkeypatch.setenv("PLAIT_COMPILE", "never")
    if mode == "session":
        with tf.Graph().as_default(), v1.Session() as session:
            x = v1.placeholder(tf.float32, [None, 3])
            fetches = program(tf)(x) if program.__name__ != "scatters" else None
            fetches = fetches or tf.function(program(tf))(x)
            session.run(v1.global_variables_initializer())
            results = session.run(fetches, {x: MATRIX})
    else:
        function = program(tf)
        if mode != "eager":
            spec = tf.TensorSpec([None, None] if mode == "open" else [2, 3])
            function = tf.function(function, input_signature=[spec])
        results = function(tf.constant(MATRIX))
    expected = json.loads(ANSWERS.read_text())[program.__name__]
    for result, answer in zip(results, expected, strict=True):
        assert np.shape(result) == np.shape(answer)
        np.testing.assert_allclose(result, answer, rtol=1e-4, atol=1e-5)


def gradient_of(function, x):
    with tf.GradientTape() as tape:
        tape.watch(x)
        y = function(x)
    return tape.gradient(y, x)


@pytest.mark.parametrize("wrap", [lambda f: f, tf.function], ids=["eager", "traced"])
def test_a_bad_gradient_function_fails_only_when_it_is_needed(wrap):
    function = wrap(tf.custom_gradient(lambda x: (x * 2, lambda dy: (dy, dy))))
    assert float(function(tf.constant(1.0))) == 2
    with pytest.raises(ValueError, match="must return 1 gradients"):
        gradient_of(function, tf.constant(1.0))
    scale = tf.Variable(1.0)
    with pytest.raises(TypeError, match="`variables`"):
        wrap(tf.custom_gradient(lambda x: (x * scale, lambda dy: dy)))(tf.constant(1.0))


def test_a_gradient_function_is_staged_and_its_effects_wait_for_the_gradient():
    calls = tf.Variable(0, trainable=False)

    @tf.function
    @tf.custom_gradient
    def function(x):
        def grad(dy):
            calls.assign_add(1)
            return dy if x > 0 else -dy

        return x, grad

    function(tf.constant(1.0))
    assert int(calls) == 0
    assert [float(gradient_of(function, tf.constant(x))) for x in (2.0, -2.0)] == [1, -1]
    assert int(calls) == 2


def test_a_session_feeds_the_gradients_closure_only_for_the_gradient(v1_mode):
    x, weight = v1.placeholder(tf.float32, []), v1.placeholder(tf.float32, [])
    scale = v1.get_variable("scale", initializer=3.0)

    @tf.custom_gradient
    def reverse(x):
        return x * scale, lambda dy, variables: (-weight * dy, [dy * 7])

    y = reverse(x)
    assert "IdentityN" in [node.op for node in y.graph.as_graph_def().node]
    with v1.Session() as session:
        session.run(scale.initializer)
        assert session.run(y, {x: 2}) == 6
        assert session.run(tf.gradients(y, [x, scale]), {x: 2, weight: 5}) == [-5, 7]


def test_a_custom_gradient_works_at_an_unknown_rank():
    function = tf.function(
        lambda x: gradient_of(skewed(tf), x), input_signature=[tf.TensorSpec(None)]
    )
    np.testing.assert_allclose(function(MATRIX), 2 * np.cos(MATRIX), rtol=1e-5)


@pytest.mark.parametrize("shape", [None, [None, 3]])
def test_jacobians_of_empty_targets(shape):
    def both(x):
        with tf.GradientTape(persistent=True) as tape:
            tape.watch(x)
            y = x * x
        return tape.jacobian(y, x), tape.batch_jacobian(y, x)

    for function in (both, tf.function(both, input_signature=[tf.TensorSpec(shape)])):
        assert [x.shape for x in function(tf.zeros([0, 3]))] == [[0, 3, 0, 3], [0, 3, 3]]


def test_bad_input_is_refused():
    x = tf.constant(MATRIX)
    for target in (x[0], x[:1]):
        with pytest.raises(ValueError, match="equally many rows"):
            tf.GradientTape().batch_jacobian(target, x)
    with pytest.raises(RuntimeError, match="needs a graph"):
        tf.hessians(x, x)
    with pytest.raises(ValueError, match="twice"):
        tf.autodiff.ForwardAccumulator([x, x], [x, x])
    with pytest.raises(ValueError, match="rank 1"):
        tf.vectorized_map(tf.abs, 1.0)
    with pytest.raises(tf.errors.InvalidArgumentError):
        tf.vectorized_map(sum, (x, tf.transpose(x)))

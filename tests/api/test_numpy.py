import re

import numpy as np
import pytest

import plait as tf
from plait._src.api.numpy.behavior import disable_numpy_behavior
from tests.api import numpy_programs
from tests.api.numpy_programs import ARRAYS, FAMILIES, evaluated, listed
from tests.api.recorded_programs import compare, unwrapped

tnp = tf.experimental.numpy
enable = tnp.experimental_enable_numpy_behavior


@pytest.fixture
def interpreted(monkeypatch):
    monkeypatch.setenv("PLAIT_COMPILE", "never")


@pytest.mark.filterwarnings("ignore:overflow encountered in cast")
@pytest.mark.parametrize("traced", [False, True], ids=["eager", "traced"])
@pytest.mark.parametrize("family", FAMILIES)
def test_results_and_errors_are_tensorflows(family, traced, interpreted):
    compare(tf, numpy_programs, family, traced)


def test_every_function_is_compared():
    text = " ".join(each for expressions in FAMILIES.values() for each in expressions)
    functions = [
        name
        for module in (tnp, tnp.random)
        for name in module.__all__
        if not isinstance(getattr(module, name), type) and callable(getattr(module, name))
    ]
    assert set(functions) <= set(re.findall(r"(\w+)\(", text))


@pytest.mark.parametrize("expression", listed(numpy_programs.AS_NUMPY))
def test_what_tensorflow_lacks_is_as_in_numpy(expression, interpreted):
    enable()
    wanted = tf.nest.flatten(eval(expression, {**vars(np), **ARRAYS}))
    wanted = [y for x in wanted for y in ((x.real, x.imag) if np.iscomplexobj(x) else (x,))]
    for wrap in (unwrapped, tf.function):
        found = [x for x in evaluated(tf, wrap, expression) if not isinstance(x, str)]
        for ours, theirs in zip(found, wanted, strict=True):
            assert ours.shape == np.shape(theirs)
            np.testing.assert_allclose(ours, theirs, rtol=2e-3, atol=1e-6)


@pytest.mark.parametrize("expression", listed(numpy_programs.REFUSED_OTHERWISE))
def test_other_bad_calls_are_refused(expression):
    enable()
    with pytest.raises((TypeError, ValueError, tf.errors.InvalidArgumentError)):
        evaluated(tf, unwrapped, expression)


@pytest.mark.parametrize(
    "expression",
    ["m @ i", "i @ v", "matmul(v, t)", "m @ m.T", "tile(v, (2, 2))", "swapaxes(t, 0, -1)"],
)
def test_ranks_may_be_open(expression, interpreted):
    def without_ranks(function, input_signature, **options):
        specs = [tf.TensorSpec(None, spec.dtype) for spec in input_signature]
        return tf.function(function, input_signature=specs, **options)

    enable()
    (found,), (wanted,) = (evaluated(tf, wrap, expression) for wrap in (without_ranks, unwrapped))
    np.testing.assert_allclose(found, wanted, rtol=1e-6, strict=True)


def test_a_function_that_needs_a_rank_says_so():
    with pytest.raises(ValueError, match="needs to know the rank"):
        tf.function(tnp.tril).get_concrete_function(tf.TensorSpec(None))


def test_functions_need_no_switch(interpreted):
    expressions = [x for x in FAMILIES["calls"] if not re.search(r"\.T\b| [-+*>] ", x)]
    before = [evaluated(tf, unwrapped, x) for x in expressions]
    enable()
    for expression, wanted in zip(expressions, before, strict=True):
        if "geomspace" not in expression:
            np.testing.assert_equal(evaluated(tf, unwrapped, expression), wanted, expression)
    disable_numpy_behavior()
    assert tnp.log2(tf.constant(8.0)).dtype == tf.float32


def test_the_switch_leaves_no_trace_once_it_is_off():
    classes = tf.Tensor, tf.Variable
    before = [dict(vars(kind)) for kind in classes]
    enable()
    enable(prefer_float32=True)
    disable_numpy_behavior()
    assert [dict(vars(kind)) for kind in classes] == before
    with pytest.raises(TypeError):
        tf.constant(1) + 1.5


def test_mode_off_gives_methods_and_subscripts_but_no_promotion():
    enable(dtype_conversion_mode="off")
    x = tf.constant([[1, 2]])
    assert x.T[[1, 0]].tolist() == [[2], [1]]
    with pytest.raises(TypeError):
        x + 1.5


@pytest.mark.parametrize("mode", ["all", "safe"])
def test_weakly_typed_modes_are_refused_and_change_nothing(mode):
    with pytest.raises(NotImplementedError, match="legacy"):
        enable(prefer_float32=True, dtype_conversion_mode=mode)
    assert not hasattr(tf.constant(1), "T")
    assert tnp.array(1.0).dtype == tf.float64


def test_the_switch_has_its_deep_name():
    from plait.python.ops.numpy_ops import np_config

    np_config.enable_numpy_behavior(prefer_float32=True)
    assert (tf.constant(True) * 0.5).dtype == tf.float32


def test_variables_promote_and_get_gradients_in_their_own_dtype():
    enable()
    weights = tf.Variable([1.0, 2.0])
    with tf.GradientTape() as tape:
        loss = (np.float64([3, 4]) * weights) @ weights + 0.5 * tf.Variable(3)
    gradient = tape.gradient(loss, weights)
    assert (loss.dtype, loss.tolist()) == (tf.float64, 20.5)
    assert (gradient.dtype, gradient.tolist()) == (tf.float32, [6, 16])


def test_text_still_joins_and_compares():
    enable()
    assert ((tf.constant(["a"]) + "b") == "ab").tolist() == [True]


def test_numpys_own_functions_find_the_methods():
    enable()
    x = tf.constant([[1.0, 2.0], [3.0, 6.0]])
    found = [np.mean(x), np.max(x, 1)[0], np.reshape(x, -1)[2], np.clip(x, 0, 4)[1, 1], np.size(x)]
    assert list(map(float, found)) == [3, 2, 3, 4, 4]


def test_plaits_own_functions_do_not_promote():
    enable()
    assert tf.math.polyval([1.0, np.float64(2)], tf.constant(3.0)).dtype == tf.float32


def test_a_compiled_function_with_control_flow_serves_every_size():
    enable()

    @tf.function(input_signature=[tf.TensorSpec([None, None], tf.int32)])
    def centred(x):
        y = x - x.mean(0)
        if x[0, 0] == 0.0:
            y *= 0.5
        return tnp.tril(y.T[[1, 0]] @ y)

    for x in (np.arange(6).reshape(3, 2), np.arange(1, 13).reshape(4, 3) ** 2):
        y = (x - x.mean(0)) * (1 if x[0, 0] else 0.5)
        np.testing.assert_allclose(centred(x), np.tril(y.T[[1, 0]] @ y))


def test_version_1_graphs_promote_too(v1_mode):
    enable()
    x = tf.compat.v1.placeholder(tf.int32, [None])
    y = tnp.cumsum(x[[1, 0]] * 0.5)
    assert {x: 1}[x] == 1
    with pytest.raises(ValueError, match="no value"):
        y.tolist()
    with tf.compat.v1.Session() as session:
        assert session.run(y, {x: [1, 2]}).tolist() == [1, 1.5]

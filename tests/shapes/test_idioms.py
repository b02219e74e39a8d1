"""Every idiom has its exact shape, and gives eager execution's result at sizes 0, 1 and more."""

import re

import numpy as np
import pytest

import plait as tf
from plait._src.core.tensor import fact_of
from plait._src.shapes import sizes
from tests.shapes.idioms import IMAGES, SEQUENCES

KINDS = [
    (SEQUENCES, ["b", "t", 12], [(2, 5, 12), (1, 1, 12), (0, 3, 12), (2, 0, 12)]),
    (IMAGES, ["b", "h", "w", 3], [(2, 7, 6, 3), (0, 4, 5, 3)]),
]
CASES = [
    pytest.param(idiom, expected, spec, trials, id=f"line{idiom.__code__.co_firstlineno}")
    for idioms, spec, trials in KINDS
    for idiom, expected in idioms
]


def check(idiom, expected, spec, trials):
    seen = {}

    def traced(x, n):
        y = idiom(x, n)
        seen.update(text=str(tf.shapes.of(y)), given=fact_of(x).shape, found=fact_of(y).shape)
        return y

    signature = [tf.TensorSpec(spec), tf.TensorSpec([], tf.int32)]
    function = tf.function(traced, autograph=False).get_concrete_function(*signature)
    assert re.fullmatch(re.escape(expected).replace(r"\?", r"[^\d,][^,]*"), seen["text"])
    for shape in trials:
        x, n = tf.constant(np.arange(np.prod(shape)).reshape(shape) % 7, tf.float32), tf.constant(1)
        try:
            eager = idiom(x, n).numpy()
        except (tf.errors.InvalidArgumentError, ValueError):
            assert shape != trials[0]
            continue
        if eager.shape == (0,) and len(seen["found"]) > 1:
            continue  # Eagerly, a list that nothing was written to has no element shape.
        np.testing.assert_allclose(function(x, n), eager, 1e-5, 1e-5, strict=True)
        values = {
            sizes.as_atom(size): real for size, real in zip(seen["given"], shape, strict=True)
        }
        for formula, real in zip(seen["found"], eager.shape, strict=True):
            predicted = sizes.substitute(formula, values)
            assert not isinstance(predicted, int) or predicted == real


@pytest.mark.parametrize(("idiom", "expected", "spec", "trials"), CASES)
def test_on_numpy_kernels(monkeypatch, idiom, expected, spec, trials):
    monkeypatch.setenv("PLAIT_COMPILE", "never")
    check(idiom, expected, spec, trials)


@pytest.mark.parametrize(("idiom", "expected", "spec", "trials"), CASES)
def test_compiled(monkeypatch, idiom, expected, spec, trials):
    monkeypatch.delenv("PLAIT_COMPILE", raising=False)
    check(idiom, expected, spec, trials)

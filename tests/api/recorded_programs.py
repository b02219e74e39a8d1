"""Programs whose results TensorFlow recorded, to be compared with plait's.

A module of programs defines `PROGRAMS`, from names to functions of `(tf, wrap)` that give nested
tensors, or else a function `programs(tf)` that makes them. `wrap` is `tf.function`, or does
nothing. Its `TOLERANCES`, if any, are the relative and the absolute one. To store TensorFlow 2.22's
results:

    PYTHON_WITH_TENSORFLOW tests/api/recorded_programs.py tests.api.optimizer_programs

Version 1's programs run their own sessions, and give NumPy values, and text such as names.
TensorFlow 1.15.5 records those.
"""

import importlib
import sys
from pathlib import Path

import numpy as np


def unwrapped(function, **_):
    return function


def tracing(tf, knowledge):
    """A `wrap` whose traces have "static" shapes, "open" sizes or "unknown" ranks."""

    def spec(x):
        shape = {"static": x.shape, "open": [None] * x.shape.rank, "unknown": None}[knowledge]
        kind = tf.SparseTensorSpec if isinstance(x, tf.SparseTensor) else tf.TensorSpec
        return kind(shape, x.dtype)

    def wrap(function, **options):
        return lambda *inputs: tf.function(function, list(map(spec, inputs)), **options)(*inputs)

    return wrap


def or_refusal(tf, action):
    """What `action` gives, or the name of the class with which it refuses bad input."""
    try:
        return action()
    except (tf.errors.OpError, RuntimeError, TypeError, ValueError) as error:
        return type(error).__name__


def programs_of(tf, module):
    return module.PROGRAMS if hasattr(module, "PROGRAMS") else module.programs(tf)


def results(tf, outputs):
    return [
        np.asarray(x if isinstance(x, (str, np.ndarray, np.generic)) else tf.convert_to_tensor(x))
        for x in tf.nest.flatten(outputs)
    ]


def recorded(module, name):
    """The layout and the numbers of TensorFlow's results."""
    with np.load(Path(module.__file__).with_suffix(".npz")) as stored:
        return str(stored[f"{name}.layout"]), stored[name]


def compare(tf, module, name, traced):
    """`traced` is a truth value, or what the trace knows, as for `tracing`."""
    wrap = tracing(tf, traced) if isinstance(traced, str) else tf.function if traced else unwrapped
    assert_recorded(tf, module, name, programs_of(tf, module)[name](tf, wrap))


def assert_recorded(tf, module, name, outputs):
    arrays, (layout, values) = results(tf, outputs), recorded(module, name)
    assert layout_of(arrays) == layout, f"plait:\n{layout_of(arrays)}\nTensorFlow:\n{layout}"
    found = joined(arrays)
    np.testing.assert_allclose(found, values, *getattr(module, "TOLERANCES", (1e-4, 1e-5)))
    # A relative tolerance would let a large count or index be off by one.
    whole = joined([np.full(numbers_of(x).size, x.dtype.kind in "iu") for x in arrays]) > 0
    np.testing.assert_array_equal(found[whole], values[whole])


def layout_of(arrays):
    return " ".join(str(x) if x.dtype.kind == "U" else f"{x.dtype}{x.shape}" for x in arrays)


def numbers_of(array):
    parts = {"U": [], "c": [array.real, array.imag]}.get(array.dtype.kind, array)
    return np.asarray(parts).astype(np.float32).ravel()


def joined(arrays):
    return np.concatenate([numbers_of(array) for array in arrays] or [[]])


if __name__ == "__main__":
    import tensorflow

    sys.path.append(str(Path(__file__).parents[2]))

    for module in map(importlib.import_module, sys.argv[1:]):
        answers = {}
        for name, program in programs_of(tensorflow, module).items():
            arrays = results(tensorflow, program(tensorflow, unwrapped))
            answers.update({name: joined(arrays), f"{name}.layout": layout_of(arrays)})
        np.savez_compressed(Path(module.__file__).with_suffix(".npz"), **answers)

"""Programs whose results TensorFlow recorded, to be compared with plait's.

A module of programs defines `PROGRAMS`, from names to functions of `(tf, wrap)` that give nested
tensors. `wrap` is `tf.function`, or does nothing. To store TensorFlow 2.22's results:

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


def results(tf, program, wrap):
    return [
        np.asarray(x if isinstance(x, (str, np.ndarray, np.generic)) else tf.convert_to_tensor(x))
        for x in tf.nest.flatten(program(tf, wrap))
    ]


def compare(tf, module, name, traced):
    with np.load(Path(module.__file__).with_suffix(".npz")) as stored:
        layout, values = stored[f"{name}.layout"], stored[name]
    arrays = results(tf, module.PROGRAMS[name], tf.function if traced else unwrapped)
    assert layout_of(arrays) == str(layout)
    np.testing.assert_allclose(joined(arrays), values, rtol=1e-4, atol=1e-5)


def layout_of(arrays):
    return " ".join(str(x) if x.dtype.kind == "U" else f"{x.dtype}{x.shape}" for x in arrays)


def joined(arrays):
    numbers = [array.astype(np.float32).ravel() for array in arrays if array.dtype.kind != "U"]
    return np.concatenate(numbers or [[]])


if __name__ == "__main__":
    import tensorflow

    sys.path.append(str(Path(__file__).parents[2]))

    for module in map(importlib.import_module, sys.argv[1:]):
        answers = {}
        for name, program in module.PROGRAMS.items():
            arrays = results(tensorflow, program, unwrapped)
            answers.update({name: joined(arrays), f"{name}.layout": layout_of(arrays)})
        np.savez_compressed(Path(module.__file__).with_suffix(".npz"), **answers)

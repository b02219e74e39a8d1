"""What the programs here share. They run under the launcher, and import `tensorflow`."""

import json
import traceback

import numpy as np
import tensorflow as tf


def numbers(*shape):
    """Distinct float32 values in (0.1, 0.9), in an order that is always the same."""
    values = np.linspace(0.11, 0.89, np.prod(shape, dtype=int), dtype=np.float32)
    return np.random.RandomState(len(values)).permutation(values).reshape(shape)


def _runner(mode, function, arrays):
    if mode == "eager":
        return function
    shapes = [x.shape if mode == "traced" else [None] * x.ndim for x in arrays]
    specs = [tf.TensorSpec(shape, x.dtype) for shape, x in zip(shapes, arrays, strict=True)]
    return tf.function(function, input_signature=specs)


def _compare(function, arrays, mode):
    wanted = tf.nest.flatten(function(*arrays))
    found = tf.nest.flatten(_runner(mode, function, arrays)(*map(tf.constant, arrays)))
    for ours, theirs in zip(found, wanted, strict=True):
        ours, theirs = np.asarray(ours), np.asarray(theirs)
        assert (ours.shape, ours.dtype.kind) == (theirs.shape, theirs.dtype.kind)
        np.testing.assert_allclose(ours, theirs, rtol=1e-4, atol=1e-5)


def report(cases):
    """Print how many runs of `(name, function, arrays, modes)` there were, and which differed."""
    runs, faults = 0, {}
    for name, function, arrays, modes in cases:
        for mode in modes:
            runs += 1
            try:
                _compare(function, arrays, mode)
            except Exception:
                faults[f"{name}, {mode}"] = traceback.format_exc(-2)
    print(json.dumps({"runs": runs, "faults": faults}))

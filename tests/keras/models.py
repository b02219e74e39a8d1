"""What the programs that train Keras models share: the same data and first weights everywhere."""

import numpy as np

from tests.api.recorded_programs import unwrapped


def floats(*shape, seed=0):
    return np.random.default_rng(seed).normal(size=shape).astype(np.float32)


def integers(limit, *shape, seed=0):
    return np.random.default_rng(seed).integers(limit, size=shape).astype(np.int32)


def with_fixed_weights(model):
    """`model`, with NumPy's numbers in place of those that its initializers drew."""
    for seed, weight in enumerate(model.weights, start=100):
        if "float" in weight.dtype:
            values = floats(*weight.shape, seed=seed) * 0.3
            weight.assign(abs(values) + 0.5 if "variance" in weight.name else values)
    return model


def compiled(model, wrap, optimizer="sgd", loss="mse", **options):
    """`model`, ready to train in graphs, or eagerly if `wrap` does nothing."""
    with_fixed_weights(model).compile(optimizer, loss, run_eagerly=wrap is unwrapped, **options)
    return model


def logs_of(history):
    """The names and values of what `fit` logged."""
    return [[name, np.float32(values)] for name, values in sorted(history.history.items())]


def digest(arrays):
    """A number for each array, which depends on every element and on its place."""
    arrays = [np.asarray(array, np.float32) for array in arrays]
    return np.float32([np.mean(array * floats(*array.shape, seed=1)) for array in arrays])

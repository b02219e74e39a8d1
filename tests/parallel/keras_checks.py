"""Keras's `fit` on several ranks."""

import os

import horovod.tensorflow.keras as hvd
import numpy as np
from numpy.testing import assert_allclose
from tensorflow import keras

from tests.parallel.collective_checks import raising

RANK, SIZE = hvd.rank(), hvd.size()
_draws = np.random.default_rng(0)
WORDS, TARGETS = _draws.integers(0, 7, [24, 1]), _draws.normal(size=[24, 1, 2])


def make_model(seed, optimizer):
    keras.utils.set_random_seed(seed)
    layers = [keras.Input([1], dtype="int64"), keras.layers.Embedding(7, 3), keras.layers.Dense(2)]
    model = keras.Sequential(layers)
    model.compile(optimizer, "mse")
    return model


def fit(model, together, epochs=2, callbacks=()):
    part = slice(RANK, None, SIZE) if together else slice(None)
    batch = 12 // SIZE if together else 12
    options = {"verbose": 0, "shuffle": False, "callbacks": list(callbacks)}
    return model.fit(WORDS[part], TARGETS[part], batch, epochs, **options).history


def require_same_weights(model, other):
    for own, expected in zip(model.get_weights(), other.get_weights(), strict=True):
        assert_allclose(own, expected, 1e-4, 1e-5)


def check_fit_and_resuming():
    alone = make_model(0, keras.optimizers.SGD(0.1, 0.5))
    model = make_model(RANK, hvd.DistributedOptimizer(keras.optimizers.SGD(0.1, 0.5)))
    callbacks = (
        hvd.callbacks.BroadcastGlobalVariablesCallback(0),
        hvd.callbacks.MetricAverageCallback(),
    )
    assert_allclose(fit(model, True, 2, callbacks)["loss"], fit(alone, False)["loss"], 1e-5)
    require_same_weights(model, alone)

    model.save(path := os.path.join(os.environ["JOB_FOLDER"], f"{RANK}.keras"))
    assert type(keras.models.load_model(path).optimizer) is keras.optimizers.SGD
    resumed = hvd.load_model(path)
    fit(resumed, True), fit(alone, False)
    require_same_weights(resumed, alone)


def check_the_best_model_is_saved():
    model = make_model(0, hvd.DistributedOptimizer(keras.optimizers.SGD(0.1)))
    best = hvd.callbacks.BestModelCheckpoint("loss", mode="max")
    with raising(ValueError, "Set the `filepath`"):
        fit(model, True, 1, [best])
    best.filepath = os.path.join(os.environ["JOB_FOLDER"], f"best_{RANK}.keras")
    fit(model, True, 3, [hvd.callbacks.MetricAverageCallback(), best])
    assert keras.models.load_model(best.filepath).optimizer.iterations == 2
    assert len(model.optimizer.variables()) == len(model.optimizer.variables) == 2


def check_local_layers():
    model = make_model(RANK, None)
    table = model.layers[0]
    model.compile(
        hvd.PartialDistributedOptimizer(keras.optimizers.SGD(), local_layers=table), "mse"
    )
    start = hvd.callbacks.BroadcastGlobalVariablesCallback(0, local_variables=table.weights)
    fit(model, True, 1, [start])
    versions = [len(set(hvd.allgather_object(each.tobytes()))) for each in model.get_weights()]
    assert versions == [SIZE, 1, 1]


def check_schedules():
    model, rates = make_model(0, hvd.DistributedOptimizer(keras.optimizers.SGD(0.4, 0.5))), []
    callbacks = [
        hvd.callbacks.LearningRateWarmupCallback(0.4, warmup_epochs=1),
        hvd.callbacks.LearningRateScheduleCallback(0.4, 0.5, start_epoch=1),
        keras.callbacks.LambdaCallback(
            on_train_batch_end=lambda *_, logs: rates.append(float(model.optimizer.learning_rate))
        ),
    ]
    fit(model, True, 3, callbacks)
    assert_allclose(rates, [0.2 + 0.2 / SIZE, 0.4, 0.4, 0.4, 0.2, 0.2], 1e-6)

    before = model.optimizer.momentums[0].numpy()
    callbacks[1].on_epoch_begin(3)
    callbacks[1].on_train_batch_begin(0)
    assert_allclose(model.optimizer.momentums[0].numpy(), before / 2, 1e-6)

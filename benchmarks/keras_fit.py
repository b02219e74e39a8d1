"""Time a step of Keras's `fit` on whatever `import tensorflow` provides, and print a JSON line.

    losses   of each epoch, from seeded weights
    step_ms  median over the epochs but the first, of an epoch's time over its steps

With --peer, run plait and that Python in turn, and print TensorFlow's time over plait's.
"""

import argparse
import json
import math
import sys
import time

import numpy as np
from compare import print_ratio, row
from first_call import PLAIT, run

CLASSES, EPOCHS = 10, 6
TOLERANCE = 1e-2
"""Rounding errors grow over the many steps of the first epoch."""


def perceptron(layers):
    return (784,), 128, 100, [layers.Dense(256, "relu"), layers.Dense(128, "relu")]


def convolutional(layers):
    stages = [[layers.Conv2D(n, 3, activation="relu"), layers.MaxPooling2D()] for n in (32, 64)]
    return (28, 28, 1), 64, 30, [*stages[0], *stages[1], layers.Flatten(), layers.Dropout(0.5)]


def lstm(layers):
    return (50, 32), 32, 30, [layers.LSTM(128)]


MODELS = {build.__name__: build for build in (perceptron, convolutional, lstm)}


def measure(name: str) -> dict:
    from tensorflow import keras

    keras.utils.set_random_seed(0)
    shape, batch, steps, hidden = MODELS[name](keras.layers)
    model = keras.Sequential([keras.Input(shape), *hidden, keras.layers.Dense(CLASSES, "softmax")])
    model.compile("adam", "sparse_categorical_crossentropy", metrics=["accuracy"])
    random, ends = np.random.RandomState(0), []
    x, y = random.rand(batch * steps, *shape), random.randint(CLASSES, size=batch * steps)
    clock = keras.callbacks.LambdaCallback(on_epoch_end=lambda *_: ends.append(time.perf_counter()))
    fitted = model.fit(x.astype("float32"), y, batch, EPOCHS, verbose=0, callbacks=[clock])
    return {"losses": fitted.history["loss"], "step_ms": 1e3 * np.median(np.diff(ends)) / steps}


def step_times(name: str, peer: str) -> list[float]:
    ours, theirs = (json.loads(run([*python, __file__, name])) for python in (PLAIT, [peer]))
    if not math.isclose(ours["losses"][0], theirs["losses"][0], rel_tol=TOLERANCE):
        sys.exit(f"{name}: the losses differ:\n{ours['losses']}\n{theirs['losses']}")
    return [ours["step_ms"], theirs["step_ms"]]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("model", nargs="?", choices=MODELS, help="default: all")
    parser.add_argument("--peer", help="a Python that has TensorFlow and Keras")
    parser.add_argument("--rounds", type=int, default=3, help="default: 3")
    options = parser.parse_args()
    if options.peer:
        print(row(["model", "plait, ms", "peer, ms", "ratio"]))
    for name in [options.model] if options.model else MODELS:
        if options.peer:
            print_ratio(name, [step_times(name, options.peer) for _ in range(options.rounds)])
        else:
            print(json.dumps(measure(name)))


if __name__ == "__main__":
    main()

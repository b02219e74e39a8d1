"""Runs the use of a census row on TensorFlow or on plait, and describes what it gave.

To store TensorFlow's results, run this with 2.22 and again with 1.15, from the project's root:

    PYTHON_WITH_TENSORFLOW -m tests.census.harness
"""

import functools
import json
import tempfile
from pathlib import Path

import numpy as np

from tests.census.uses import ARRAYS, USES

ANSWERS = Path(__file__).with_name("answers.json")


def rows():
    """Whether each symbol in scope is in `v1`, in `v2` or in `both`."""
    lines = Path(__file__).with_name("api_census.tsv").read_text().splitlines()
    fields = [line.split("\t") for line in lines if line.startswith("tf.")]
    return {symbol: api for symbol, _, api, scope in fields if scope == "in"}


def modes_of(symbol, api):
    allowed = {"v1": ["session"], "v2": ["eager", "traced"], "both": ["eager", "traced", "session"]}
    return [mode for mode in allowed[api] if mode in USES[symbol].modes]


class Given:
    """What a use works with: `tf`, a tensor for each of `ARRAYS`, and a folder."""

    def __init__(self, tf, folder, tensors):
        vars(self).update(tensors, tf=tf, folder=Path(folder))

    def file(self, name, text):
        (self.folder / name).write_text(text)
        return str(self.folder / name)


def run(tf, symbol, mode):
    """A description of each leaf of the use's result. A graph's inputs are not constants."""
    with tempfile.TemporaryDirectory() as folder:
        return _run(tf, symbol, mode, folder)


def _run(tf, symbol, mode, folder):
    leaves = []

    def build(tensors):
        subject = functools.reduce(getattr, symbol.split(".")[1:], tf)
        leaves[:] = tf.nest.flatten(USES[symbol].function(subject, Given(tf, folder, tensors)))
        return [tf.convert_to_tensor(leaf) for leaf in leaves if tf.is_tensor(leaf)]

    if mode == "session":
        with tf.Graph().as_default(), tf.Session() as session:
            tf.set_random_seed(1)
            inputs = {name: tf.placeholder(a.dtype, a.shape) for name, a in ARRAYS.items()}
            feeds = {inputs[name]: array for name, array in ARRAYS.items()}
            fetches = build(inputs)
            initializers = [variable.initializer for variable in tf.global_variables()]
            for initializer in initializers + tf.get_collection(tf.GraphKeys.TABLE_INITIALIZERS):
                session.run(initializer, feeds)
            values = session.run(fetches, feeds)
    else:
        tf.random.set_seed(1)
        call = tf.function if mode == "traced" else lambda function: function
        tensors = {name: tf.constant(array) for name, array in ARRAYS.items()}
        values = [value.numpy() for value in call(build)(tensors)]
    computed = iter(values)
    return [describe(next(computed)) if tf.is_tensor(leaf) else str(leaf) for leaf in leaves]


def describe(value):
    array = np.asarray(value)
    if array.dtype.kind in "OS":
        return [f"string{list(array.shape)}", *(item.decode() for item in array.ravel())]
    items = array.ravel().tolist()
    if array.dtype.kind == "c":
        items = [part for item in items for part in (item.real, item.imag)]
    items = [float(f"{item:.6g}") if isinstance(item, float) else item for item in items]
    return [f"{array.dtype}{list(array.shape)}", *items]


def answer_key(symbol, mode):
    return f"{symbol} {'1.15' if mode == 'session' else '2.22'}"


def record(tf):
    mode = "session" if tf.__version__.startswith("1.") else "eager"
    answers = json.loads(ANSWERS.read_text()) if ANSWERS.exists() else {}
    answers = {key: x for key, x in answers.items() if key != answer_key(key.split()[0], mode)}
    for symbol, api in rows().items():
        if symbol in USES and mode in modes_of(symbol, api):
            answers[answer_key(symbol, mode)] = run(tf, symbol, mode)
    lines = [
        f'"{key}":{json.dumps(answers[key], separators=(",", ":"))}' for key in sorted(answers)
    ]
    ANSWERS.write_text("{\n" + ",\n".join(lines) + "\n}\n")


if __name__ == "__main__":
    import tensorflow

    record(tensorflow)

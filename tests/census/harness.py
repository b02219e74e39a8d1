"""Runs the use of a census row on TensorFlow or on plait, and describes what it gave.

To store TensorFlow's results, run this with 2.22 and again with 1.15, from the project's root:

    PYTHON_WITH_TENSORFLOW -m tests.census.harness
"""

import functools
import json
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

from tests.census import uses_of_summaries, uses_of_version_1  # noqa: F401  They add to USES.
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

    def __init__(self, tf, folder, tensors, session=None):
        vars(self).update(tensors, tf=tf, folder=Path(folder), session=session)
        self._initialized = set()

    def run(self, fetches, feeds=()):
        """Run in the session, after initializing whatever is new in the graph."""
        tf, feeds = self.tf, {**{getattr(self, x): ARRAYS[x] for x in ARRAYS}, **dict(feeds)}
        initializers = [each.initializer for each in tf.global_variables() + tf.local_variables()]
        for initializer in initializers + tf.get_collection(tf.GraphKeys.TABLE_INITIALIZERS):
            if initializer not in self._initialized:
                self._initialized.add(initializer)
                self.session.run(initializer, feeds)
        return self.session.run(fetches, feeds)

    def printed_by(self, program):
        """For what changes a whole process of version 1."""
        is_plait = self.tf.__name__.startswith("plait")
        start = "import plait; plait.install(v1=True)\n" if is_plait else ""
        command = [sys.executable, "-c", f"{start}import tensorflow as tf\n{program}"]
        return subprocess.check_output(command, text=True).splitlines()[-1]

    def file(self, name, text):
        (self.folder / name).write_text(text)
        return str(self.folder / name)


def run(tf, symbol, mode):
    """A description of each leaf of the use's result. A graph's inputs are not constants."""
    with tempfile.TemporaryDirectory() as folder:
        return _run(tf, symbol, mode, folder)


def _run(tf, symbol, mode, folder):
    leaves = []

    def build(given):
        subject = functools.reduce(getattr, symbol.split(".")[1:], tf)
        leaves[:] = tf.nest.flatten(USES[symbol].function(subject, given))
        return [tf.convert_to_tensor(leaf) for leaf in leaves if tf.is_tensor(leaf)]

    if mode == "session":
        with tf.Graph().as_default(), tf.Session() as session:
            tf.set_random_seed(1)
            inputs = {name: tf.placeholder(a.dtype, a.shape) for name, a in ARRAYS.items()}
            given = Given(tf, folder, inputs, session)
            values = given.run(build(given))
    else:
        tf.random.set_seed(1)
        call = tf.function if mode == "traced" else lambda function: function
        tensors = {name: tf.constant(array) for name, array in ARRAYS.items()}
        results = call(lambda tensors: build(Given(tf, folder, tensors)))(tensors)
        values = [value.numpy() for value in results]
    computed = iter(values)
    leaves = [np.asarray(next(computed)) if tf.is_tensor(leaf) else leaf for leaf in leaves]
    return [describe(x) if isinstance(x, (np.ndarray, np.floating)) else str(x) for x in leaves]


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
        if mode in modes_of(symbol, api):
            answers[answer_key(symbol, mode)] = run(tf, symbol, mode)
    lines = [
        f'"{key}":{json.dumps(answers[key], separators=(",", ":"))}' for key in sorted(answers)
    ]
    ANSWERS.write_text("{\n" + ",\n".join(lines) + "\n}\n")


if __name__ == "__main__":
    import tensorflow

    record(tensorflow)

"""What version 1's recorded programs are written with. It must run on Python 3.7."""

import importlib

import numpy as np


def numbers(*shape, phase=0.0):
    waves = np.sin(np.arange(np.prod(shape)) ** 1.3 + phase)
    return waves.reshape(shape).astype(np.float32)


def in_session(program):
    """A program of `(v1, session)`, as one for `recorded_programs`."""

    def run(tf, wrap):
        v1 = tf.compat.v1
        with v1.Graph().as_default(), v1.Session() as session:
            return program(v1, session)

    return run


def contrib(v1):
    """Only plait has `contrib` under `compat.v1`."""
    return getattr(v1, "contrib", None) or __import__("tensorflow").contrib


def outcome(action):
    try:
        action()
    except Exception as error:
        return type(error).__name__
    return "accepted"


def listing(variables):
    return [f"{v.name}{v.shape.as_list()}" for v in variables] + [";"]


def fill_variables(v1, session):
    session.run(v1.global_variables_initializer())
    for index, variable in enumerate(v1.trainable_variables()):
        variable.load(numbers(*variable.shape.as_list(), phase=index), session)


def deep(v1, path):
    """A private module, by its path below `tensorflow.python`, or by one from `contrib` on."""
    root = "plait.compat.v1" if v1.__name__.startswith("plait") else "tensorflow"
    if not path.startswith("contrib"):
        root = root.partition(".")[0] + ".python"
    return importlib.import_module(f"{root}.{path}")

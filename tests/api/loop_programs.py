"""Programs that use version 1's `tf.train`, each run in a new graph and folder.

TensorFlow 1.15.5 recorded their results, through `recorded_programs.py`.
"""

import os
import tempfile

import numpy as np

from tests.api import monitored_programs, update_programs


def leaves(value):
    """The floats of `value`, and all else in it as text, in order."""
    if isinstance(value, dict):
        value = sorted(value.items())
    if isinstance(value, (np.ndarray, np.generic)):
        value = value.tolist()
    if isinstance(value, (list, tuple)):
        return [leaf for item in value for leaf in leaves(item)]
    return [np.float32(value) if isinstance(value, float) else str(value)]


def isolated(program):
    def run(tf, _):
        before = os.getcwd()
        with tempfile.TemporaryDirectory() as folder, tf.Graph().as_default():
            os.chdir(folder)
            try:
                return leaves(program(tf))
            finally:
                tf.summary.FileWriterCache.clear()
                os.chdir(before)

    return run


PROGRAMS = {
    name: isolated(program)
    for module in (update_programs, monitored_programs)
    for name, program in vars(module).items()
    if getattr(program, "__module__", None) == module.__name__ and not name.startswith("_")
}

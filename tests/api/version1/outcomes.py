"""Version 1 programs for `recorded_programs.py`, each with a graph and a session of its own."""

import numpy as np


def leaves(tf, item):
    """Arrays and text. A function stands for what it gives, or for the class of its error."""
    if isinstance(item, (tf.Variable, tf.Operation)):
        return [item.name]
    if isinstance(item, (tf.SparseTensor, tf.IndexedSlices)):
        item = [item.indices, item.values, item.dense_shape]
    if isinstance(item, tf.Tensor):
        session, variables = tf.get_default_session(), tf.global_variables() + tf.local_variables()
        session.run([variable.initializer for variable in variables])
        item = session.run(item)
    if isinstance(item, (np.ndarray, np.generic)):
        return [str(item.tolist()) if item.dtype == object else item]
    if isinstance(item, (list, tuple)) or hasattr(item, "__next__"):
        return [leaf for part in item for leaf in leaves(tf, part)]
    if callable(item):
        try:
            return leaves(tf, item())
        except Exception as error:
            return [type(error).__name__]
    return [str(item)]


def collector():
    """A module's `PROGRAMS`, and the decorator that adds a function of `tf` to them."""
    programs = {}

    def add(function, name=None):
        def program(tf, _):
            with tf.Graph().as_default(), tf.Session():
                return leaves(tf, function(tf))

        programs[name or function.__name__] = program

    return programs, add

"""Applies a case in one mode, through the public API of plait or of TensorFlow.

As a script, under TensorFlow, it answers pickled cases from its input until that ends.
"""

import os
import pickle
import resource
import signal
import sys
import types

import numpy as np

MODES = ("eager", "open", "unknown")
"""Eagerly, and traced with every size open or with unknown ranks."""


class Raised(tuple):
    """The names of an exception's classes, most specific first, and then its message."""


def outcome(tf, case, mode, with_gradients=False):
    """A list of arrays, with `None` for a missing gradient, or else `Raised`."""
    try:
        results = _run(tf, case, mode, with_gradients)
        # TensorFlow's `__array__` fails on a bfloat16 scalar.
        return [
            None if x is None else np.asarray(x.numpy() if x.dtype == tf.bfloat16 else x)
            for x in results
        ]
    except Exception as error:
        return Raised([*(kind.__name__ for kind in type(error).__mro__), str(error)[:300]])


def _run(tf, case, mode, with_gradients):
    def tensors(names):
        return tf.nest.map_structure(
            lambda x: tf.constant(x, tf.string if x.dtype == object else None),
            {name: case.inputs[name] for name in names},
        )

    def apply(inputs):
        result = getattr(tf.raw_ops, case.op)(
            **inputs, **tensors(case.constants), **case.attributes
        )
        return [x for x in tf.nest.flatten(result) if tf.is_tensor(x)]

    def differentiate(inputs):
        sources = [x for x in tf.nest.flatten(inputs) if _is_inexact(x)]
        with tf.GradientTape() as tape:
            tape.watch(sources)
            targets = [y for y in apply(inputs) if _is_inexact(y)]
        if not (sources and targets):
            return []
        gradients = tape.gradient(targets, sources, [_cotangent(tf, y) for y in targets])
        return [None if x is None else tf.convert_to_tensor(x) for x in gradients]

    def spec(x):
        return tf.TensorSpec([None] * len(x.shape) if mode == "open" else None, x.dtype)

    function = differentiate if with_gradients else apply
    inputs = tensors(name for name in case.inputs if name not in case.constants)
    if mode != "eager":
        signature = [tf.nest.map_structure(spec, inputs)]
        function = tf.function(function, input_signature=signature, autograph=False)
    return function(inputs)


def _is_inexact(x):
    return x.dtype.is_floating or x.dtype.is_complex


def _cotangent(tf, y):
    """Unequal values that every float type holds exactly."""
    steps = tf.cast(tf.range(tf.size(y)) % 5, tf.float32) / 4 + 0.5
    return tf.cast(tf.reshape(steps, tf.shape(y)), y.dtype)


def answer(tf, case):
    """TensorFlow's outcomes, by what was asked. Its eager values stand for every mode."""
    if not hasattr(tf.raw_ops, case.op):
        return {}
    answers = {"eager": outcome(tf, case, "eager")}
    if isinstance(answers["eager"], Raised):
        if "has unhandled type" in answers["eager"][-1]:
            # Eager TensorFlow cannot pass a tensor as an attribute, though its kernel takes one.
            answers["eager"] = outcome(tf, case, "unknown")
            if answers["eager"][:1] == ("TypeError",):
                return {}  # A graph refuses a dtype with another class than eager code does.
        answers |= {mode: outcome(tf, case, mode) for mode in MODES[1:]}
    elif case.is_pure:
        answers["gradients"] = outcome(tf, case, "eager", with_gradients=True)
    # Plain types, since the reader knows this module by another name.
    return {key: tuple(x) if isinstance(x, Raised) else x for key, x in answers.items()}


def _serve():
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    # oneDNN's kernels skip some of the checks that TensorFlow's own make.
    os.environ.update(TF_ENABLE_ONEDNN_OPTS="0", TF_CPP_MIN_LOG_LEVEL="3")
    import tensorflow

    # An awkward size must end this process, and not the machine.
    resource.setrlimit(resource.RLIMIT_DATA, (3 << 30, 3 << 30))
    # A child answers, so that a case which crashes TensorFlow does not cost another import.
    while child := os.fork():
        if not os.waitpid(child, 0)[1]:
            return
        pickle.dump({}, replies)
        replies.flush()
    while sys.stdin.buffer.peek(1):
        case = types.SimpleNamespace(**pickle.load(sys.stdin.buffer))
        signal.alarm(20)
        pickle.dump(answer(tensorflow, case), replies)
        signal.alarm(0)
        replies.flush()


if __name__ == "__main__":
    _serve()

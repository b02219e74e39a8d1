"""What the programs here share. They run under the launcher, and import `tensorflow`."""

import inspect
import json
import sys
import traceback
import types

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


def _compare(function, arrays, mode, called):
    wanted = tf.nest.flatten(function(*arrays))
    run = _noting(_runner(mode, function, arrays), called)
    found = tf.nest.flatten(run(*map(tf.constant, arrays)))
    for ours, theirs in zip(found, wanted, strict=True):
        ours, theirs = np.asarray(ours), np.asarray(theirs)
        assert (ours.shape, ours.dtype.kind) == (theirs.shape, theirs.dtype.kind)
        np.testing.assert_allclose(ours, theirs, rtol=1e-4, atol=1e-5)


def functions_of(*owners):
    """By name, the public functions, methods, operators and properties of modules and classes."""
    found = {}
    for owner in owners:
        for name in getattr(owner, "__all__", None) or dir(owner):
            member = inspect.getattr_static(owner, name)
            member = member.fget if isinstance(member, property) else member
            if type(member) is not types.FunctionType:
                continue
            member = inspect.unwrap(member)
            package = owner.__module__ if inspect.isclass(owner) else owner.__name__
            is_own = str(getattr(member, "__module__", "")).startswith(package.partition(".")[0])
            is_public = name.endswith("__") or not name.startswith("_")
            if is_own and is_public:
                found[f"{owner.__name__}.{name}"] = member
    return found


def _noting(function, called):
    """`function`, noting the place of all Python code that it runs. Conversion keeps places."""

    def note(frame, event, argument):
        called.add((frame.f_code.co_filename, frame.f_code.co_name, frame.f_code.co_firstlineno))

    def run(*args):
        before = sys.gettrace()
        sys.settrace(note)
        try:
            return function(*args)
        finally:
            sys.settrace(before)

    return run


def _was_called(function, called):
    code = function.__code__
    # Converted code starts at its `def`, and the original at its first decorator.
    lines = range(code.co_firstlineno, code.co_firstlineno + 4)
    return any((code.co_filename, code.co_name, line) in called for line in lines)


def report(cases, functions, reading=()):
    """Print how many runs of `(name, function, arrays, modes)` there were, and which differed.

    It is a fault too if one of `functions` never ran on tensors eagerly, or never ran traced
    though its last name is not among those that are `reading` values.
    """
    runs, faults = 0, {}
    called = {"eager": set(), "traced": set(), "open": set()}
    for name, function, arrays, modes in cases:
        for mode in modes:
            runs += 1
            try:
                _compare(function, arrays, mode, called[mode])
            except Exception:
                faults[f"{name}, {mode}"] = traceback.format_exc(-2)
    for name, function in functions.items():
        for mode in ("eager",) if name.rpartition(".")[2] in reading else ("eager", "traced"):
            if not _was_called(function, called[mode]):
                faults[f"{name}, {mode}"] = "never called"
    print(json.dumps({"runs": runs, "functions": len(functions), "faults": faults}))

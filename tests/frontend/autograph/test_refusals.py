"""What cannot be staged is an error that names the user's line and says what to write."""

import inspect

import pytest

import plait as tf


def one_branch(n):
    if n > 0:  # here
        y = n
    return y


def only_in_loop(n):
    for i in tf.range(n):  # here
        y = i
    return y


def set_in_branch(n):
    seen = set()
    if n > 0:
        seen.add("positive")  # here
    return len(seen)


def dtypes_differ(n):
    return n if n > 0 else tf.cast(n, tf.float32)  # here


def dtype_changes(n):
    while n > 0:  # here
        n = tf.cast(n, tf.float32) - 1
    return n


def missing_return(n):
    if n > 0:  # here
        return n


def vector_condition(n):
    if tf.stack([n, n]) > 0:  # here
        n += 1
    return n


def caught(n):
    try:
        if n > 0:
            raise KeyError("positive")
    except KeyError:  # here
        return -n
    return n


def filtered(n):
    return {x for x in (n, -n) if x > 0}  # here


def bad_op_in_branch(n):
    if n > 0:
        n = n + tf.constant(1.0)  # here
    return n


@pytest.mark.parametrize(
    ("function", "kind", "advice"),
    [
        (one_branch, ValueError, "`y` .* Give it a value beforehand"),
        (only_in_loop, ValueError, "`y` .* Give it a value beforehand"),
        (set_in_branch, ValueError, "`seen` .* Make both tensors"),
        (dtypes_differ, TypeError, "int32 .* float32 .* tf.cast"),
        (dtype_changes, TypeError, "`n` .* tf.cast"),
        (missing_return, ValueError, "Add a `return`"),
        (vector_condition, ValueError, "tf.reduce_any"),
        (caught, ValueError, "Test the condition with `if`"),
        (filtered, TypeError, "tf.boolean_mask"),
        (bad_op_in_branch, TypeError, "float32"),
    ],
)
def test_refusal(function, kind, advice):
    lines, first = inspect.getsourcelines(function)
    line = first + next(index for index, text in enumerate(lines) if "# here" in text)
    with pytest.raises(kind, match=advice) as raised:
        tf.function(function)(tf.constant(2))
    assert f"{__file__}:{line} " in str(raised.value)

"""Lists whose length a tensor decides give the eager values and gradients under tf.function."""

import inspect
import types

import numpy as np
import pytest

import plait as tf

CASES = []
SIGNATURE = [tf.TensorSpec([None, 2])]
INPUTS = [[[1.0, -2.0]], [[0.5, 2.0], [-1.0, 3.0], [4.0, 0.25]]]


def case(function):
    CASES.append(function)
    return function


def doubled(x):
    items = []
    for row in x:
        items.append(row * row)
    return items


@case
def stacked(x):
    items = doubled(x)
    return tf.stack(items), tf.stack(items, axis=-1), tf.reduce_sum(items), tf.add_n(items)


@case
def joined_with_uneven_sizes(x):
    items = [x]
    for i in tf.range(len(x)):
        items.append(x[:i] * 2)
    return tf.concat(items, 0), tf.concat(doubled(x), axis=-1)


@case
def measured_and_indexed(x):
    items = doubled(x)
    items.append(x[0])
    return len(items), items[0], items[-2], items[len(x) - 1], items[1:], items[::-1]


@case
def reads_its_own_last_item(x):
    states = [tf.zeros(2)]
    for row in x:
        states += [tf.tanh(states[-1] + row)]
    return states


@case
def appended_in_a_branch_through_an_alias(x):
    items = []
    alias = items
    for row in x:
        if row[0] > 0:
            alias.append({"row": row, "pair": (row[1], 1)})
    if items:
        items[0] = {"row": x[0] * 3, "pair": (0.5, 2)}
    return items


@case
def iterated(x):
    total = 0.0
    for i, (a, b) in enumerate(zip(doubled(x), reversed(doubled(x + 1)), strict=True)):
        total += a * b * float(i + 1)
    return total


@case
def used_as_a_stack(x):
    box = types.SimpleNamespace(items=doubled(x))
    total = x[0]
    while box.items:
        total = total * 0.5 + box.items.pop()
    return total, len(box.items)


@case
def added_and_extended(x):
    items = []
    for row in x:
        items = items + [row]  # noqa: RUF005
    items.extend(doubled(x))
    return [x[0]] + list(items)  # noqa: RUF005


@case
def follows_a_sum_that_began_as_an_int(x):
    total, totals = 0, []
    for row in x:
        totals.append(total)
        total = total + row[0]
    return tf.stack(totals + [total])  # noqa: RUF005


@case
def returned_early(x):
    items = []
    for row in x:
        items.append(row)
        if row[0] < 0:
            return items
    return [x[0] * 2]


@case
def comprehended(x):
    firsts = [a * b for a, b in x if a > 0]
    fixed = [v for v in (x[0, 0], x[0, 1]) if v > 0]
    tests = any(v > 2 for v in firsts), all(v > 0 for v in x[0])
    return firsts, fixed, sum(v * v for v in firsts), max(firsts), tests


@pytest.mark.parametrize("function", CASES, ids=lambda function: function.__name__)
def test_values_and_gradients_match(function):
    traced = tf.function(function, input_signature=SIGNATURE)
    for rows in INPUTS:
        x, outcomes = tf.constant(rows), []
        for run in (function, traced):
            with tf.GradientTape() as tape:
                tape.watch(x)
                leaves = [tf.convert_to_tensor(leaf) for leaf in tf.nest.flatten(run(x))]
                loss = sum(tf.reduce_sum(y * y) for y in leaves if y.dtype.is_floating)
            outcomes.append([*leaves, tape.gradient(loss, x)])
        for expected, actual in zip(*outcomes, strict=True):
            np.testing.assert_allclose(actual, expected, rtol=1e-5, atol=1e-6, strict=True)


HISTORY = []


def outlives_the_call(x):
    for row in x:
        HISTORY.append(row)  # here


def mixed_dtypes(x):
    items = [tf.constant(1)]
    for row in x:
        items.append(row)  # here
    return items


def holds_objects(x):
    items = []
    for _ in x:
        items.append(object())  # here
    return len(items)


def unpacked(x):
    (only,) = doubled(x)  # here
    return only


def compared(x):
    return doubled(x) == []  # here


def sorted_in_python(x):
    return sorted(doubled(x))  # here


@pytest.mark.parametrize(
    ("function", "kind", "advice"),
    [
        (outlives_the_call, ValueError, "a list made in the function"),
        (mixed_dtypes, TypeError, "`items` .* tf.cast"),
        (holds_objects, ValueError, "Make each item a tensor"),
        (unpacked, TypeError, "tf.stack"),
        (compared, TypeError, "cannot be compared"),
        (sorted_in_python, TypeError, "tf.stack"),
    ],
)
def test_refusal(function, kind, advice):
    lines, first = inspect.getsourcelines(function)
    line = first + next(index for index, text in enumerate(lines) if "# here" in text)
    with pytest.raises(kind, match=advice) as raised:
        tf.function(function, input_signature=SIGNATURE)(tf.ones([2, 2]))
    assert f"{__file__}:{line} " in str(raised.value)

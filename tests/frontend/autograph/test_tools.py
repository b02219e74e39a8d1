"""Failures in staged loops, higher-order built-ins, and the functions of `tf.autograph`."""

import ast
import functools
import linecache

import pytest

import plait as tf

ROWS = [tf.TensorSpec([None], tf.int32)]


def magnitude(x):
    if x < 0:
        return -x
    return x


def refuses_rows(rows):
    for _ in rows:
        raise KeyError("a row")
    return 1


def asserts_false(rows):
    limit = 0
    if len(rows) > 0:
        assert limit > 0, "a row"
    return 1


@pytest.mark.parametrize("function", [refuses_rows, asserts_false])
def test_a_certain_failure_waits_until_it_is_reached(function):
    traced = tf.function(function, input_signature=ROWS)
    assert int(traced([])) == 1
    with pytest.raises(tf.errors.InvalidArgumentError, match=r"(?s)a row.*test_tools\.py"):
        traced([1])


@pytest.mark.parametrize(
    "function",
    [
        lambda rows: sum(map(magnitude, rows)),
        lambda rows: sum(map(magnitude, (rows[0], -4))),
        lambda rows: sum(filter(lambda x: x > 0 and x != 5, rows)),
        lambda rows: functools.reduce(lambda a, b: a + magnitude(b), (rows[0], rows[1], -1)),
        lambda rows: sum([x * k for x, k in zip(rows, (2, 3), strict=False)]),
        lambda rows: sum([x * k for x, k in zip(rows, range(7, 0, -2), strict=False)]),
        lambda rows: divmod(rows[1], 2)[0] + 10 * divmod(17, rows[0])[1],
        lambda rows: round(float(rows[0]) / 2) + round(float(rows[1]) / 4, 1),
    ],
)
def test_built_ins_over_rows_of_open_length(function):
    rows = [5, -3, 2]
    assert float(tf.function(function, input_signature=ROWS)(rows)) == pytest.approx(function(rows))


def test_to_code_gives_python_source():
    source = tf.autograph.to_code(magnitude, True, tf.autograph.experimental.Feature.LISTS)
    assert source.startswith("def tf__magnitude(x):") and "if x < 0" not in source
    compile(source, "converted", "exec")
    with pytest.raises(ValueError, match="Python function"):
        tf.autograph.to_code(len)


def test_verbosity_reports_conversions(capsys):
    def fresh(x):
        tf.autograph.trace("tracing", x.dtype.name)
        return x

    tf.autograph.set_verbosity(1, alsologtostdout=True)
    try:
        tf.function(fresh)(tf.constant(1))
    finally:
        tf.autograph.set_verbosity(0)
    report, traced = capsys.readouterr().out.splitlines()
    assert report.startswith("Converted fresh") and traced == "tracing int32"


def test_a_notebook_cell_has_its_source_in_the_line_cache(monkeypatch):
    name, namespace = "<ipython-input-1-0123456789ab>", {}
    text = "limit = 1\ndef capped(x):\n    if x > limit:\n        return limit\n    return x\n"
    monkeypatch.setitem(linecache.cache, name, (len(text), None, text.splitlines(True), name))
    # A notebook compiles the statements of a cell one by one.
    for statement in ast.parse(text).body:
        exec(compile(ast.Module([statement], []), name, "exec"), namespace)
    assert [int(tf.function(namespace["capped"])(tf.constant(x))) for x in (0, 5)] == [0, 1]

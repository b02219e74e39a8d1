"""`tf.print`, string formatting and assertions. The expected text is TensorFlow 2.22's."""

import sys

import numpy as np
import pytest

import plait as tf
import plait.compat.v1 as v1


@pytest.mark.parametrize("traced", [False, True])
def test_structures_are_laid_out_as_tensorflow_does(capsys, traced):
    def show():
        c = tf.constant
        nested = {"b": c(1), "a": [c("x"), "y", (c([1, 2]),)], "c": None}
        tf.print(nested, (c(1.0), 2), sep="|", end="$\n", output_stream=sys.stdout)
        tf.print(c("bare"))
        tf.print(c("quoted"), "{}", b"b", np.arange(2), tf.range(9), summarize=1)
        tf.print({"k" * 30: c(1), "j" * 40: c(2)})
        tf.print()

    (tf.function(show, autograph=False) if traced else show)()
    out, err = capsys.readouterr()
    assert out == """{'a': ["x", 'y', ([1 2],)], 'b': 1, 'c': None}|(1, 2)$\n"""
    assert err.splitlines() == [
        "bare",
        """"quoted" {} b'b' array([0, 1]) [0 ... 8]""",
        f"{{'{'j' * 40}': 2,",
        f" '{'k' * 30}': 1}}",
        "",
    ]


def test_variables_print_their_present_value_to_a_file(tmp_path):
    variable, log = tf.Variable([1, 2]), tmp_path / "log"

    @tf.function(autograph=False)
    def step():
        tf.print(variable, output_stream=f"file://{log}")
        variable.assign_add([1, 1])
        tf.print([variable], output_stream=f"file://{log}")

    step()
    assert log.read_text() == "[1 2]\n[[2 3]]\n"
    with pytest.raises(tf.errors.NotFoundError):
        tf.print(1, output_stream=f"file://{tmp_path}/missing/log")
    with pytest.raises(ValueError):
        tf.print(1, output_stream="nowhere")


def test_old_print_stops_after_first_n(capsys):
    with tf.Graph().as_default(), v1.Session() as session:
        x = v1.Print(tf.constant(1), [tf.constant([1, 2])], "x: ", first_n=2)
        assert [session.run(x) for _ in range(3)] == [1, 1, 1]
    assert capsys.readouterr().err == "x: [1 2]\n" * 2


def test_strings():
    parts = [tf.strings.as_string([1.5, 2.0], precision=1), tf.strings.format("<{}>", [[1, 2]])]
    assert tf.strings.join(parts, " ").numpy().tolist() == [b"1.5 <[1 2]>", b"2.0 <[1 2]>"]
    with pytest.raises(ValueError):
        tf.strings.format("{} {}", [1])


@pytest.mark.parametrize(
    "assertion",
    [
        lambda x: tf.Assert(tf.reduce_all(x > 0), ["note", x]),
        lambda x: tf.debugging.assert_positive(x, "note"),
        lambda x: tf.debugging.assert_equal([1, 2], x, "note"),
        lambda x: tf.debugging.assert_near(x, [1.0, 2.0], message="note"),
        lambda x: v1.assert_less(0, x, ["note"]),
    ],
)
def test_assertions_fail_eagerly_and_when_a_function_runs(assertion):
    def checked(x):
        assertion(x)

    for function in (checked, tf.function(checked, autograph=False)):
        function(tf.constant([1.0, 2.0]))
        with pytest.raises(tf.errors.InvalidArgumentError, match="note"):
            function(tf.constant([1.0, -2.0]))


def test_a_wrong_rank_fails_as_soon_as_it_is_known():
    with pytest.raises(ValueError, match="rank 2"):
        tf.debugging.assert_rank([1], 2)

    @tf.function(input_signature=[tf.TensorSpec(None)], autograph=False)
    def checked(x):
        tf.debugging.assert_rank_at_least(x, 1)

    checked([1.0])
    with pytest.raises(tf.errors.InvalidArgumentError):
        checked(1.0)

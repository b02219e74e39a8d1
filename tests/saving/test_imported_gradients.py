"""Tapes over the `Switch` and `Merge` nodes of a version 1 SavedModel."""

from pathlib import Path

import pytest

import plait as tf

FOLDER = Path(__file__).parent / "stored" / "tensorflow_branching_model"


@pytest.mark.parametrize("wrap", [lambda function: function, tf.function])
def test_a_tape_passes_through_branches_and_a_loop(wrap):
    model = tf.saved_model.load(FOLDER)

    @wrap
    def slopes(x):
        with tf.GradientTape() as tape:
            tape.watch(x)
            power = model.signatures["serving_default"](x=x)["power"]
        return power, *tape.gradient(power, [x, *model.variables])

    assert list(map(float, slopes(tf.constant(3.0)))) == [72, 48, 108]
    assert list(map(float, slopes(tf.constant(-3.0)))) == [24, -8, 36]


def test_a_random_branch_runs_but_has_no_gradient():
    noisy, x = tf.saved_model.load(FOLDER).prune("x:0", "cond_2/Merge:0"), tf.constant(-1.0)
    with tf.GradientTape() as tape:
        tape.watch(x)
        y = noisy(x)
    assert float(y) == -1
    with pytest.raises(LookupError, match="RandomUniform"):
        tape.gradient(y, x)

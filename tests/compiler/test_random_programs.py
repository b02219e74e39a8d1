"""Compiled random programs, and their gradients, against the NumPy kernels."""

import os

import numpy as np
import pytest

import plait as tf
from plait._src.compiler import finishing
from plait._src.runtime import executable
from tests.programs import CONTROL, LAYERS, SIMPLE, Program, recurrence

FIRST = int(os.environ.get("PLAIT_TEST_FIRST_SEED", "0"))
COUNT = int(os.environ.get("PLAIT_TEST_PROGRAMS", "40"))


def traced(program):
    return tf.function(program.with_gradients, program.signature, autograph=False)


def check(program, inputs=None, expected=None):
    inputs = inputs or program.inputs
    expected = expected or program.with_gradients(*inputs)
    before, function = [x.numpy() for x in inputs], traced(program)
    for _ in range(2):
        for got, want in zip(function(*inputs), expected, strict=True):
            np.testing.assert_allclose(got, want, 1e-7, 1e-8, err_msg=str(program), strict=True)
    for tensor, value in zip(inputs, before, strict=True):
        np.testing.assert_array_equal(tensor.numpy(), value)


def spoiled(inputs, seed):
    """The inputs, with a NaN or an infinity in one of them."""
    rng, arrays = np.random.default_rng(seed), [np.array(x) for x in inputs]
    chosen = arrays[rng.integers(len(arrays))].reshape(-1)
    chosen[rng.permutation(chosen.size)[:1]] = rng.choice([np.nan, np.inf, -np.inf])
    return list(map(tf.constant, arrays))


@pytest.mark.parametrize("seed", range(FIRST, FIRST + COUNT))
def test_compiled_program_matches_eager(seed):
    check(Program(seed, kinds=SIMPLE))


@pytest.mark.parametrize("seed", range(FIRST, FIRST + COUNT // 2))
def test_compiled_branches_loops_and_lists_match_eager(seed):
    check(Program(seed, length=6, kinds=[*SIMPLE, *CONTROL * 3]))


@pytest.mark.parametrize("seed", range(FIRST, FIRST + COUNT // 4))
def test_compiled_layers_match_eager_on_nan_and_infinities_too(seed):
    program = Program(seed, length=4, kinds=[*SIMPLE, *LAYERS * 3, *[recurrence] * 4])
    check(program)
    # Eager code has no gradient for a loop of no turns, where a graph multiplies a NaN by 0.
    inputs = spoiled(program.inputs, seed)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(executable, "should_compile", lambda _: False)
        expected = traced(program)(*inputs)
    check(program, inputs, expected)


@pytest.mark.parametrize("seed", range(8))
def test_past_the_limit_on_kernels_statements_run_alone(seed, monkeypatch):
    monkeypatch.setattr(finishing, "MOST_FUSED_KERNELS", 1)
    check(Program(seed, kinds=SIMPLE))

"""Compiled random programs, and their gradients, against the NumPy kernels."""

import os

import numpy as np
import pytest

import plait as tf
from plait._src.compiler import finishing
from tests.programs import CONTROL, SIMPLE, Program

FIRST = int(os.environ.get("PLAIT_TEST_FIRST_SEED", "0"))
COUNT = int(os.environ.get("PLAIT_TEST_PROGRAMS", "40"))


def check(program):
    expected = program.with_gradients(*program.inputs)
    before = [x.numpy() for x in program.inputs]
    traced = tf.function(program.with_gradients, program.signature, autograph=False)
    for _ in range(2):
        for got, want in zip(traced(*program.inputs), expected, strict=True):
            np.testing.assert_allclose(got.numpy(), want.numpy(), 1e-7, 1e-8, strict=True)
    for tensor, value in zip(program.inputs, before, strict=True):
        np.testing.assert_array_equal(tensor.numpy(), value)


@pytest.mark.parametrize("seed", range(FIRST, FIRST + COUNT))
def test_compiled_program_matches_eager(seed):
    check(Program(seed, kinds=SIMPLE))


@pytest.mark.parametrize("seed", range(FIRST, FIRST + COUNT // 2))
def test_compiled_branches_loops_and_lists_match_eager(seed):
    check(Program(seed, length=6, kinds=[*SIMPLE, *CONTROL * 3]))


@pytest.mark.parametrize("seed", range(8))
def test_past_the_limit_on_kernels_statements_run_alone(seed, monkeypatch):
    monkeypatch.setattr(finishing, "MOST_FUSED_KERNELS", 1)
    check(Program(seed, kinds=SIMPLE))

"""Scopes, graphs, gradients, rarer functions and distributions behave as in TensorFlow 1.15."""

import pytest

import plait.compat.v1 as tf
from plait._src.autodiff.registered import REGISTERED
from tests.api.recorded_programs import compare
from tests.api.version1 import distributions, functions, gradients, graphs, libraries, scopes

MODULES = {
    name: module
    for module in (distributions, functions, gradients, graphs, libraries, scopes)
    for name in module.PROGRAMS
}


@pytest.fixture(autouse=True)
def forget_gradients():
    yield
    REGISTERED.clear()


@pytest.mark.parametrize("name", MODULES)
def test_the_outcome_is_tensorflows(v1_mode, monkeypatch, name):
    if name not in ("guided_backpropagation", "a_step_trained_in_parts", "a_policy"):
        monkeypatch.setenv("PLAIT_COMPILE", "never")
    compare(tf, MODULES[name], name, traced=False)

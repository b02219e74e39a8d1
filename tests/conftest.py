"""Fixtures for every test: a private cache, and fresh process-wide state."""

import os
import shutil
import signal
import sys
import tempfile

import pytest

from plait._src.core import graph, switches
from plait._src.core.context import state
from plait._src.ops.random import seeding
from plait._src.runtime.executable import Executable

VERSION_2 = {name: value for name, value in vars(switches).items() if isinstance(value, bool)}


def pytest_configure(config):
    # A script's background job inherits these as ignored, and so would the programs under test.
    if signal.getsignal(signal.SIGINT) is signal.SIG_IGN:
        signal.signal(signal.SIGINT, signal.default_int_handler)
        signal.signal(signal.SIGQUIT, signal.SIG_DFL)
    if hasattr(config, "workerinput"):
        return  # Parallel workers inherit the folder, and so share their kernels.
    folder = os.environ["PLAIT_CACHE_DIR"] = tempfile.mkdtemp(prefix="plait-cache-")
    config.add_cleanup(lambda: shutil.rmtree(folder, ignore_errors=True))


@pytest.fixture(autouse=True)
def fresh_state():
    had_keras = "keras" in sys.modules
    yield
    # Keras would replace tf.optimizers for every later test of this process.
    assert had_keras or "keras" not in sys.modules, "Use Keras in a subprocess."
    if switches.numpy_behavior:
        sys.modules["plait._src.api.numpy.behavior"].disable_numpy_behavior()
    vars(switches).update(VERSION_2)
    state.graph, state.tapes, state.forced_eager = None, (), False
    graph.reset_default_graph()
    seeding.reset(None)


@pytest.fixture
def plans(monkeypatch):
    """Every plan that is made, compiled or not."""
    made, make = [], Executable._make_plan

    def make_and_note(self, inputs):
        variant = make(self, inputs)
        made.append(variant.plan)
        return variant

    monkeypatch.setattr(Executable, "_make_plan", make_and_note)
    return made


@pytest.fixture
def v1_mode(fresh_state):
    """Version 1's behaviour, as `plait python --v1` gives it."""
    switches.dimension_objects = True
    switches.eager_execution = switches.tensor_equality = switches.resource_variables = False

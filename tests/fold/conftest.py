"""Which engine runs the looms of a test."""

import pytest


@pytest.fixture
def on_numpy(monkeypatch):
    """For tests of what the walk records, where machine code would only cost time."""
    monkeypatch.setenv("PLAIT_COMPILE", "never")


@pytest.fixture(params=["", "never"], ids=["compiled", "numpy"])
def either_engine(request, monkeypatch):
    monkeypatch.setenv("PLAIT_COMPILE", request.param)

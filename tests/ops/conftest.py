import pytest

from plait._src.runtime import compiled_plan


@pytest.fixture
def callbacks(monkeypatch):
    """The ops that the plans made during a test leave to NumPy."""
    found, make = set(), compiled_plan.CompiledPlan.__init__

    def noting(plan, *arguments):
        make(plan, *arguments)
        found.update(plan.callbacks)

    monkeypatch.setattr(compiled_plan.CompiledPlan, "__init__", noting)
    return found

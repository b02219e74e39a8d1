"""Functions and while loops, from C."""

from pathlib import Path


def test_functions_and_loops(run_c):
    assert run_c(Path(__file__).parent / "programs" / "functions_and_loops.c") == "ok\n"

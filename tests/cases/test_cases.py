"""Each program here passes if it exits with 0. Its prefix gives the version of TensorFlow."""

from pathlib import Path

import pytest

from tests.commands import plait

CASES = sorted(Path(__file__).parent.glob("v[12]_*.py"))


@pytest.mark.parametrize("env", [{}, {"PLAIT_COMPILE": "never"}], ids=["compiled", "numpy"])
@pytest.mark.parametrize("case", CASES, ids=lambda case: case.stem)
def test_case(case, env, tmp_path):
    flags = ["--v1"] if case.name.startswith("v1_") else []
    done = plait("python", *flags, case, env=env, cwd=tmp_path)
    assert done.returncode == 0, done.stderr

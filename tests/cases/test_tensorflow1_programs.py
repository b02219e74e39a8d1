"""Six kinds of TensorFlow 1 program give the names and losses that 1.15.5 gave.

Each answer is what `benchmarks/tensorflow1/train.py PROGRAM` printed there.
"""

import json
from pathlib import Path

import pytest

from tests.commands import ROOT, output_of

ANSWERS = json.loads(Path(__file__).with_name("tensorflow1_answers.json").read_text())


@pytest.mark.parametrize("program", ANSWERS)
def test_a_program_trains_as_it_did(program):
    script = ROOT / "benchmarks" / "tensorflow1" / "train.py"
    report = json.loads(output_of("python", "--v1", script, program))
    assert report["variables"] == ANSWERS[program]["variables"]
    assert report["losses"] == pytest.approx(ANSWERS[program]["losses"], rel=1e-3)

"""The example programs of version 1 and of Keras learn, and leave files that work."""

import re

from tests.commands import ROOT, output_of

EXAMPLES = ROOT / "examples"


def accuracy(printed):
    return float(re.search(r"ight on ([\d.]+)%", printed)[1])


def test_digits_learns_and_resumes(tmp_path):
    command = "python", "--v1", EXAMPLES / "digits_1x.py", "--logdir", tmp_path
    assert accuracy(output_of(*command)) > 90
    assert output_of(*command, "--steps", 210).startswith("Steps 200 to 210")


def test_the_keras_project_learns_and_exports(tmp_path):
    assert accuracy(output_of("python", EXAMPLES / "keras_project.py", tmp_path)) > 90
    assert "float32[1, 1]" in output_of("run", tmp_path / "exported", "--input", "[[[0], [1]]]")

"""The demo and the benchmark comparison, cut short."""

import re
import subprocess
import sys

import pytest

from tests.commands import ROOT, output_of


def test_the_demo_learns_with_one_trace_and_compiles_only_at_first():
    code = "import demo; demo.STEPS = 1000; demo.main()"
    report = output_of("python", "-c", code, cwd=ROOT / "examples")
    assert "Traces    1\n" in report
    assert ", 0 after it" in report
    assert "recalled   (None, 64)" in report
    before, after = map(float, re.findall(r"([\d.]+)%", report))
    assert before < 20 and after > 80


@pytest.fixture
def compare(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "benchmarks")
    yield __import__("compare")
    del sys.modules["compare"], sys.modules["measure"], sys.modules["turns"]


def fake(engine, **changes):
    """A command that prints a report like measure.py's."""
    report = {"engine": engine, "step_us": 2, "step_us_mean": 8, "checksum": 1, "checksum_third": 3}
    return [sys.executable, "-c", f"import json; print(json.dumps({report | changes}))"]


def test_a_peer_counts_only_if_it_is_itself_and_agrees(compare):
    commands = {
        "plait": (fake("plait"), "plait"),
        "good": (fake("jax", step_us_mean=24, checksum=1.0005), "jax"),
        "wrong": (fake("torch", checksum_third=3.01), "torch"),
        "impostor": (fake("plait"), "tensorflow"),
    }
    times, failures = compare.compare("varying_shapes", commands, rounds=2)
    assert times == {"plait": 8, "good": 24}
    assert "checksum_third" in failures["wrong"]
    assert failures["impostor"] == "plait ran in place of tensorflow"


def test_a_row_has_the_lowest_ratio_and_the_share_of_the_limit(compare):
    commands = {
        "plait": (fake("plait", limit_us=0.5), "plait"),
        "slow": (fake("jax", step_us=8), "jax"),
        "quick": (fake("torch", step_us=3), "torch"),
        "wrong": (fake("onnxruntime", step_us=1, mismatch="values differ"), "onnxruntime"),
    }
    cells, failures = compare.cells_for("matmul", commands, rounds=1)
    assert (cells["slow"], cells["fastest"], cells["of limit"]) == ("4.00x", "1.50x", "25%")
    assert failures == {"wrong": "values differ"}


def test_engines_take_turns_until_each_has_finished(compare, tmp_path):
    log = tmp_path / "log"
    program = (
        "import sys\n"
        "for letter in sys.argv[2]:\n"
        "    input('waiting\\n')\n"
        "    with open(sys.argv[1], 'a') as log: log.write(letter)\n"
        "sys.exit(sys.argv[2])"
    )
    commands = [[sys.executable, "-c", program, log, letters] for letters in ("abc", "X")]
    assert [done.stderr for done in compare.run_in_turns(commands)] == ["abc\n", "X\n"]
    assert log.read_text() == "aXbc"


def test_the_comparison_runs_without_peers():
    options = ["--peer-python", sys.executable, "--peer=jax", "--rounds=1", "--seconds=0.01"]
    command = [sys.executable, ROOT / "benchmarks/compare.py", "eager_small", *options]
    output = subprocess.check_output(command, text=True)
    assert re.search(r"^eager_small +[\d.]+ .* \d+%$", output, re.M)

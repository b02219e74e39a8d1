"""Whole programs: the cases, the example, and the plain C, also under the sanitizers."""

import os
import subprocess
from pathlib import Path

import pytest

from plait._src.capi import building
from plait.compat import v1

ROOT = Path(__file__).parents[2]
CASES = sorted((ROOT / "tests" / "cases" / "c").glob("*.c*"))
PLAIN_DATA = Path(__file__).with_name("programs") / "plain_data.c"
RUNNING = [PLAIN_DATA.with_name(f"{x}.c") for x in ("session_runs", "session_threads", "eager_ops")]
SANITIZERS = ["-fsanitize=address,undefined", "-fno-sanitize-recover=all", "-g", "-O1"]


def build_program(source, prefix, program, flags=()):
    command = ["c++" if source.suffix == ".cc" else "cc", "-Wall", "-Werror", "-pthread", *flags]
    command += [source, "-o", program, *building.compile_flags(prefix)]
    subprocess.run([*command, *building.link_flags(prefix), "-lm"], check=True)
    return program


def run(*command, **env):
    env["PLAIT_CACHE_DIR"] = os.environ["PLAIT_CACHE_DIR"]
    return subprocess.run(command, env=env, capture_output=True, text=True, timeout=300)


@pytest.fixture(scope="module")
def sanitized_prefix(prefix, tmp_path_factory):
    folder = tmp_path_factory.mktemp("sanitized")
    probe = ["cc", *SANITIZERS, "-x", "c", "-", "-o", folder / "probe"]
    if subprocess.run(probe, input=b"int main(void) {}", capture_output=True).returncode:
        pytest.skip("The compiler lacks AddressSanitizer or UBSan.")
    building.build(folder, SANITIZERS)
    return folder


@pytest.mark.parametrize("case", CASES, ids=lambda path: path.stem)
def test_a_case_prints_what_is_expected(run_c, case):
    assert run_c(case, cxx=case.suffix == ".cc") == case.with_suffix(".expected").read_text()


@pytest.mark.parametrize("case", [*CASES, *RUNNING], ids=lambda path: path.stem)
def test_a_case_is_clean_under_the_sanitizers(sanitized_prefix, tmp_path, case):
    program = build_program(case, sanitized_prefix, tmp_path / "case", SANITIZERS)
    # Python is never finalised, so what it holds at the end would count as leaks.
    done = run(program, ASAN_OPTIONS="detect_leaks=0")
    assert (done.returncode, done.stderr) == (0, "")
    assert done.stdout == case.with_suffix(".expected").read_text()


def test_plain_data_needs_no_python_and_is_clean_under_the_sanitizers(sanitized_prefix, tmp_path):
    program = build_program(PLAIN_DATA, sanitized_prefix, tmp_path / "plain", SANITIZERS)
    done = run(program, "bad input too", ASAN_OPTIONS="allocator_may_return_null=1")
    complaints = [line for line in done.stderr.splitlines() if "failed to allocate" not in line]
    assert (done.returncode, complaints, done.stdout) == (0, [], "2.22.0, without Python\n")


def test_the_example_runs_a_frozen_model(prefix, tmp_path, v1_mode):
    model = tmp_path / "model.pb"
    features = v1.placeholder(v1.float32, [None, 3], name="features")
    v1.nn.relu(v1.matmul(features, [[1.0, -4.0], [2.0, 1.0], [0.5, 1.0]]), name="scores")
    model.write_bytes(v1.get_default_graph().as_graph_def().SerializeToString())
    example = build_program(ROOT / "examples" / "run_model.c", prefix, tmp_path / "example")

    done = run(example, model, "features", "scores:0")
    assert (done.returncode, done.stdout, done.stderr) == (0, "scores [1, 2]: 3.5 0\n", "")
    done = run(example, model, "features", "logits")
    assert (done.returncode, done.stderr) == (1, "logits: the graph has no such operation\n")

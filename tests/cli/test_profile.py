"""`plait python --profile`."""

import re
import signal

import numpy as np
import pytest

from plait._src.cli.profile import limits, recording, report, work
from plait._src.cli.profile.recording import Kernel, Totals
from plait._src.core.locations import Location
from plait._src.core.registry import OPS
from tests.commands import plait

PROGRAM = """\
import tensorflow as tf

w = tf.Variable(tf.ones([30, 20]))

@tf.function(input_signature=[tf.TensorSpec([None, 30])])
def step(x):
    with tf.GradientTape() as tape:
        for _ in tf.range(2):
            x = tf.tanh(x)  # loop
            x = tf.sigmoid(x)  # fused
        y = x @ w  # product
    return y, tape.gradient(y, w), tf.linalg.det(w[:20])  # fallback

for _ in range(5):
    step(tf.ones([100, 30]))
    with tf.GradientTape() as tape:
        y = tf.matmul(tf.ones([20, 30]), w)  # taped
    w.assign_sub(tape.gradient(y, w))  # update
    tf.exp(y)  # small
    tf.tanh(tf.ones([300, 300]))  # large
print(float(w[0, 0]))
"""
MACHINE = limits.Limits(2, 100.0, {1000: 50.0, 10**6: 10.0})


def line(comment):
    return 1 + PROGRAM[: PROGRAM.index(f"# {comment}")].count("\n")


def table(text, title):
    """The figures of each row, by its label."""
    rows = text.split(f"\n{title}\n")[1].split("\n\n")[0].splitlines()[1:]
    return {row[72:]: row[:72].split() for row in rows}


@pytest.fixture(scope="module")
def profile(tmp_path_factory):
    script = tmp_path_factory.mktemp("profile") / "train.py"
    script.write_text(PROGRAM)
    # Every row, so that no assertion depends on which are the slowest.
    code = "from plait._src.cli.profile import report; report._MOST_ROWS = 1000; import runpy"
    done = plait("python", "--profile", "-c", f"{code}; runpy.run_path({str(script)!r})")
    assert (done.returncode, done.stdout) == (0, "-99.0\n"), done.stderr
    return done.stderr


def test_it_names_each_use_of_time_and_the_limits(profile):
    for part in (*report._KINDS, "Tracing", "Planning and compiling"):
        assert re.search(rf"^  {part} +[\d,.]+ ms +[\d.]+%$", profile, re.M)
    assert re.search(r"\d GFLOP/s in float32.*\n +\d+ GB/s on 0.25 MB", profile)


def test_products_show_open_sizes_and_gradients_go_to_the_forward_line(profile):
    kernels = table(profile, "By kernel")
    for sizes in ("? x 30 x 20", "30 x ? x 20"):
        assert kernels[f"MatMul {sizes}  train.py:{line('product')}"][2] == "5"
    assert kernels[f"MatMul (eager, NumPy)  train.py:{line('taped')}"][2] == "10"


def test_a_fused_kernel_is_shared_among_its_lines(profile):
    first, second = line("loop"), line("fused")
    assert (
        table(profile, "By kernel")[f"Tanh Sigmoid [?, 30]  train.py:{first},{second}"][2] == "10"
    )
    assert f"train.py:{second}  x = tf.sigmoid(x)  # fused" in table(profile, "By line")


def test_every_eager_call_counts_once(profile):
    kernels = table(profile, "By kernel")
    assert kernels[f"Exp (eager, NumPy)  train.py:{line('small')}"][2] == "5"
    assert kernels[f"AssignSubVariableOp (eager, NumPy)  train.py:{line('update')}"][2] == "5"
    large = kernels[f"Tanh (eager)  train.py:{line('large')}"]
    assert (large[2], large[4]) == ("5", "3.6")
    assert sum(label.endswith(f":{line('large')}") and "Tanh" in label for label in kernels) == 1


def test_it_marks_what_fell_back_to_numpy(profile):
    place = f"train.py:{line('fallback')}"
    fallen = table(profile, "Graph ops that fell back to NumPy")
    assert list(fallen) == [f"MatrixDeterminant (NumPy)  {place}"]
    assert any(label.startswith(f"{place} (NumPy)") for label in table(profile, "By line"))


def test_a_session_on_the_numpy_kernels_has_times_but_no_limits():
    code = "import tensorflow as tf\nx = tf.placeholder('float32')\ny = tf.exp(x)\n"
    code += "tf.Session().run(y, {x: 1})"
    done = plait("python", "--profile", "--v1", "-c", code, env={"PLAIT_COMPILE": "never"})
    assert table(done.stderr, "By kernel")["Exp (NumPy)  <string>:3"][2] == "1"
    assert "limits" not in done.stderr


@pytest.mark.parametrize(
    ("code", "status"),
    [
        ("raise SystemExit(7)", 7),
        ("raise KeyboardInterrupt", -signal.SIGINT),
        ("import io, sys; sys.stderr = io.StringIO(); sys.stdout.close()", 0),
        ("import os, sys; os.fork() and (os.wait(), os.system(f'{sys.executable} -c 0'))", 0),
    ],
)
def test_only_the_launched_process_reports_however_it_ends(code, status):
    done = plait("python", "--profile", "-W", "ignore", "-c", code)
    assert (done.returncode, done.stderr.count("plait profile:")) == (status, 1)


def test_the_limit_is_the_slower_of_arithmetic_and_memory():
    single, double = (Kernel(recording.COMPILED, "", (), flag) for flag in (False, True))
    assert recording.least_time({single: Totals(1, 0, 1000, 50)}, MACHINE) == 10
    assert recording.least_time({double: Totals(1, 0, 1000, 50)}, MACHINE) == 20
    assert recording.least_time({single: Totals(1, 0, 1000, 10**6)}, MACHINE) == 100_000
    # The same bytes in many calls may stay in a cache.
    assert recording.least_time({single: Totals(100, 0, 1000, 10**6)}, MACHINE) == 20_000


def test_the_figures_of_a_row():
    lines = ((Location("a.py", 1), 3), (Location("a.py", 2), 1))
    kernels = {Kernel(recording.COMPILED, "Mul", lines, False): Totals(2, 4 * 10**6, 10**8, 10**6)}
    text = "\n".join(report.describe(10**7, {}, kernels, MACHINE))
    figures = ["4.00", "100.0%", "2", "25.0", "1.0", "0.2", "25%"]
    assert table(text, "By kernel") == {"Mul  a.py:1,2": figures}
    assert [row[0] for row in table(text, "By line").values()] == ["3.00", "1.00"]


@pytest.mark.parametrize(
    ("name", "shapes", "attributes", "count"),
    [
        ("MatMul", [(3, 2), (3, 5), (2, 5)], {"transpose_a": True}, 60),
        ("BatchMatMulV2", [(7, 2, 3), (3, 5), (7, 2, 5)], {"adj_x": False}, 420),
        ("Conv2D", [(1, 4, 4, 2), (3, 3, 2, 5), (1, 2, 2, 5)], {}, 720),
        ("Conv2DBackpropInput", [(4,), (3, 3, 2, 5), (1, 2, 2, 5), (1, 4, 4, 2)], {}, 720),
        ("Conv2DBackpropFilter", [(1, 4, 4, 2), (4,), (1, 2, 2, 5), (3, 3, 2, 5)], {}, 720),
        ("DepthwiseConv2dNative", [(1, 4, 4, 2), (3, 3, 2, 1), (1, 2, 2, 2)], {}, 144),
    ],
)
def test_the_arithmetic_of_eager_products(name, shapes, attributes, count):
    assert work.operations_of(OPS[name], list(map(np.zeros, shapes)), attributes) == count

"""The `sh` blocks of the README and the quick start run as written, on a reader's files."""

import os
import shlex
import shutil
import subprocess
import sys

import numpy as np
import pytest

from tests.commands import ROOT, output_of
from tests.test_manual import blocks

COMMANDS = [
    line.partition("#")[0].strip()
    for page in ("README.md", "quick_start.md")
    for source, _ in blocks(page, "sh")
    for line in source.splitlines()
]
# These download packages. `test_wheel.py` installs plait offline, and the demo has a test below.
INSTALLING = ("pip install", "python -m venv", "make ")

TRAIN = """
import tensorflow as tf

product = tf.function(lambda x: tf.matmul(x, x))(tf.ones([2, 2]))
total = tf.reduce_sum(product)
value = total.numpy() if tf.executing_eagerly() else tf.compat.v1.Session().run(total)
print(tf.__version__, value)
"""

WRITE_MODELS = """
import numpy as np
import tensorflow as tf

model = tf.Module()
model.double = tf.function(lambda x: {"scores": 2 * x}, [tf.TensorSpec([None, 3])])
tf.saved_model.save(model, "saved_model", signatures=model.double)
with tf.Graph().as_default() as graph:
    tf.multiply(tf.compat.v1.placeholder(tf.float32, [None, 3], "x"), 2, "scores")
tf.io.write_graph(graph, ".", "frozen.pb", as_text=False)
np.save("batch.npy", np.float32([[1, 2, 3]]))
"""

MAIN = """
#include <stdio.h>
#include <tensorflow/c/c_api.h>

int main(void) { return puts(TF_Version()) < 0; }
"""

PRINTED = {
    "plait python train.py": ["2.22.0 8.0"],
    "plait python --v1 train.py": ["1.15.5 8.0"],
    "plait python --profile": ["2.22.0 8.0", "run.py:4"],
    "plait check": ["takes x: float32[2, 2]", "0 errors"],
    "plait inspect": ["x -> scores", "float32["],
    "plait run": ["scores  float32[1, 3]"],
    "cc ": ["2.22.0"],
}
"""By the start of a command, some of what it prints. Every command needs an entry."""


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("reader")
    for name, text in {"train.py": TRAIN, "run.py": TRAIN, "main.c": MAIN}.items():
        (folder / name).write_text(text)
    output_of("python", "-c", WRITE_MODELS, cwd=folder)
    return folder


def shell(command, folder):
    script = f'plait() {{ {shlex.quote(sys.executable)} -m plait "$@"; }}\n{command}'
    options = {"cwd": folder, "env": os.environ | {"XDG_DATA_HOME": str(folder / "data")}}
    done = subprocess.run(
        ["sh", "-c", script], capture_output=True, text=True, timeout=300, **options
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout + done.stderr


def test_every_command_that_installs_nothing_is_run_below():
    offline = [command for command in COMMANDS if not command.startswith(INSTALLING)]
    assert [command for command in offline if not command.startswith(tuple(PRINTED))] == []


@pytest.mark.parametrize("start", PRINTED)
def test_a_command_does_what_the_page_says(start, folder):
    [command] = [command for command in COMMANDS if command.startswith(start)]
    if start == "cc ":
        if not shutil.which("cc"):
            pytest.skip("The C library needs a C compiler.")
        command += " && ./a.out"
    printed = shell(command, folder)
    assert [words for words in PRINTED[start] if words not in printed] == [], printed
    if start == "plait run":
        with np.load(folder / "scores.npz") as saved:
            assert saved["scores"].tolist() == [[2, 4, 6]]


def test_the_demo_learns_with_one_trace_and_compiles_only_at_first():
    assert "plait python examples/demo.py" in (ROOT / "Makefile").read_text()
    lines = output_of("python", ROOT / "examples" / "demo.py").splitlines()
    report = {line.split()[0]: line.split()[1:] for line in lines if line[:1].isupper()}
    assert report["Traces"] == ["1"]
    assert report["Kernels"][-3:] == ["0", "after", "it"]
    before, _, after = report["Accuracy"][:3]
    assert float(before[:-1]) < 20 and float(after[:-1]) > 95

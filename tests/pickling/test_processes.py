"""Other processes get functions and models, with the launcher on both sides, on one or on none."""

import re
import subprocess
import sys

import pytest

from tests.commands import ROOT, output_of
from tests.pickling.kinds import MODELS

DEFINITIONS = """
import multiprocessing, pickle, sys
import cloudpickle
import {package} as tf

SECRET = "not in any function"

def magnitude(x):
    if x < 0:
        x = -x
    return x

@tf.function(input_signature=[tf.TensorSpec([], tf.int32)])
def triple(x):
    return 3 * magnitude(x)

@tf.function
def countdown(n):
    return tf.constant(0) if n == 0 else countdown(n - 1) + 1

class Counter(tf.Module):
    def __init__(self):
        self.total = tf.Variable(0)

    @tf.function
    def add(self, x):
        return self.total.assign_add(magnitude(x))

def use(parts):
    triple, countdown, concrete, add, look, sparse = parts
    x = tf.constant(-2)
    results = triple(x), countdown(2), concrete(x), add(x), look(["b"])["ids"][0], sparse.values[0]
    return [int(result) for result in results]

def parts():
    (counter := Counter()).add(tf.constant(5))
    shop, sparse = tf.saved_model.load(sys.argv[1]), tf.SparseTensor([[0]], [9], [1])
    return triple, countdown, triple.get_concrete_function(), counter.add, shop.look, sparse
"""
ANSWER = "[6, 2, 6, 7, 1, 9]\n"

POOLS = """
if __name__ == "__main__":
    sent = parts()
    for method in sys.argv[2:]:
        with multiprocessing.get_context(method).Pool(1) as pool:
            print(pool.apply(use, (sent,)))
"""

TASK = """
def task():
    return int(tf.function(magnitude)(tf.constant(-2)))

if __name__ == "__main__":
    print(pickle.loads(cloudpickle.dumps(task))())
"""

SEND = """
with open(sys.argv[2], "wb") as file:
    cloudpickle.dump((use, parts()), file)
"""

RECEIVE = "import pickle, sys; use, parts = pickle.load(open(sys.argv[1], 'rb')); print(use(parts))"


@pytest.fixture(autouse=True)
def interpreted(monkeypatch):
    monkeypatch.setenv("PLAIT_COMPILE", "never")


def run(is_launched, *arguments):
    if is_launched:
        return output_of("python", *arguments)
    return subprocess.check_output([sys.executable, *arguments], text=True, timeout=300)


def script(folder, is_launched, rest):
    path = folder / "program.py"
    path.write_text(DEFINITIONS.format(package="tensorflow" if is_launched else "plait") + rest)
    return path, MODELS / "tensorflow_objects/shop"


@pytest.mark.parametrize(
    ("is_launched", "methods"), [(True, ["fork", "spawn", "forkserver"]), (False, ["spawn"])]
)
def test_each_way_to_start_a_pool(tmp_path, is_launched, methods):
    printed = run(is_launched, *script(tmp_path, is_launched, POOLS), *methods)
    assert printed == ANSWER * len(methods)


@pytest.mark.parametrize("is_launched", [True, False])
def test_a_host_without_the_script_converts_control_flow(tmp_path, is_launched):
    path, model = script(tmp_path, is_launched, SEND)
    run(is_launched, path, model, tmp_path / "sent")
    path.unlink()
    assert run(not is_launched, "-c", RECEIVE, tmp_path / "sent") == ANSWER
    assert b"not in any function" not in (tmp_path / "sent").read_bytes()


def test_a_task_that_came_without_its_source_finds_it_in_the_script(tmp_path):
    assert run(True, *script(tmp_path, True, TASK)) == "2\n"


def test_the_dask_example_scores(monkeypatch):
    monkeypatch.delenv("PLAIT_COMPILE")
    printed = output_of("python", ROOT / "examples" / "dask_scoring.py")
    assert float(re.search(r"Right on ([\d.]+)% of 200,000", printed)[1]) > 95

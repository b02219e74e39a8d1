"""The pool, the GIL, signals and fork."""

import threading

import numpy as np
import pytest

import plait as tf
from plait._src.runtime.threads import cpu_quota, thread_count
from tests.commands import output_of, plait

MODEL = """
import hashlib, os, numpy as np, tensorflow as tf
@tf.function(input_signature=[tf.TensorSpec([None, 300])])
def model(x):
    h = tf.nn.softmax(tf.matmul(x, tf.tanh(x), transpose_a=True))
    return tf.concat([tf.reduce_sum(h * x[0], 0), [tf.reduce_sum(tf.exp(x))]], 0)
def digest(rows):
    x = np.random.default_rng(0).normal(size=(rows, 300)).astype(np.float32)
    return hashlib.sha256(model(x).numpy().tobytes()).hexdigest()
"""


def test_the_bits_depend_on_neither_threads_nor_earlier_shapes():
    runs = [("1", "digest(3)"), ("2", "digest(2000)"), ("3", "")]
    digests = {
        output_of("python", "-c", f"{MODEL}{first}\nprint(digest(777))", env={"PLAIT_THREADS": n})
        for n, first in runs
    }
    assert len(digests) == 1


def test_the_pool_survives_a_fork():
    program = MODEL + (
        "before = digest(900)\n"
        "if os.fork() == 0: os._exit(0 if digest(900) == before else 1)\n"
        "print(os.wait()[1], digest(900) == before)"
    )
    assert output_of("python", "-c", program, env={"PLAIT_THREADS": "2"}) == "0 True\n"


SPINNING = """
import os, signal, threading, tensorflow as tf
count, stop = tf.Variable(0.0), tf.Variable(True)
@tf.function
def spin():
    while not stop:
        count.assign(tf.minimum(count + 1, 100))
def interrupt(number):
    threading.Timer(0.3, os.kill, (os.getpid(), number)).start()
spin()
stop.assign(False)
"""
DISTURBANCES = {
    "ctrl-c": """
interrupt(signal.SIGINT)
try:
    spin()
except KeyboardInterrupt:
    print(float(count))
""",
    "signal handler": """
signal.signal(signal.SIGTERM, lambda *_: (print(float(count)), stop.assign(True)))
interrupt(signal.SIGTERM)
spin()
""",
    "other thread": """
threading.Timer(0.3, lambda: (print(float(count)), stop.assign(True))).start()
spin()
""",
    "fork": """
def fork():
    if os.fork() == 0:
        os._exit(int(count))
    print(float(os.waitstatus_to_exitcode(os.wait()[1])))
    stop.assign(True)
threading.Timer(0.3, fork).start()
spin()
""",
}


@pytest.mark.parametrize("name", DISTURBANCES)
def test_an_endless_loop_can_be_reached_and_its_variables_read(name, tmp_path):
    (tmp_path / "spin.py").write_text(SPINNING + DISTURBANCES[name])
    assert output_of("python", tmp_path / "spin.py") == "100.0\n"


def test_threads_that_share_a_variable_lose_no_update_and_see_no_half_of_one():
    v, torn = tf.Variable(np.zeros(1 << 20, np.float32)), []
    add = tf.function(lambda x: (v.assign_add(tf.fill(v.shape, x)), None)[1])

    def work():
        for _ in range(30):
            add(tf.constant(1.0))
            seen = v.numpy()
            torn.append(seen.min() != seen.max())

    threads = [threading.Thread(target=work) for _ in range(3)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert float(v[0]) == 90 and torn == [False] * 90


@pytest.mark.parametrize(("text", "cores"), [("150000 100000\n", 2), ("max 100000\n", None)])
def test_a_containers_quota(tmp_path, text, cores):
    (tmp_path / "cpu.max").write_text(text)
    assert cpu_quota(tmp_path) == cores


def test_bad_settings_are_named(monkeypatch):
    done = plait("python", "-c", MODEL + "digest(1)", env={"PLAIT_COMPILE": "sometimes"})
    assert "PLAIT_COMPILE must be" in done.stderr
    monkeypatch.setenv("PLAIT_THREADS", "0")
    with pytest.raises(ValueError, match="PLAIT_THREADS"):
        thread_count()

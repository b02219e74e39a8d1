"""The pool, the GIL, signals and fork."""

import json
import os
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


BITS = """
import hashlib, json, sys, numpy as np, tensorflow as tf

def products(x, w, rows):
    return x @ w, tf.matmul(x, x[:, :9], transpose_a=True), x[:3] @ w, tf.linalg.matvec(x, x[0])

def convolutions(x, w, rows):
    images = tf.reshape(x, [-1, 6, 5, 4])
    kernel = tf.reshape(w[:36, :10], [3, 3, 4, 10])
    with tf.GradientTape() as tape:
        tape.watch([images, kernel])
        y = tf.nn.max_pool2d(tf.nn.conv2d(images, kernel, 1, "SAME"), 2, 2, "VALID")
        y = tf.square(y)
    return y, *tape.gradient(y, [images, kernel])

def reductions(x, w, rows):
    return tf.reduce_sum(tf.exp(x)), tf.reduce_mean(x, 0), tf.nn.softmax(x), tf.cumsum(x)

def scatters(x, w, rows):
    sums = tf.math.unsorted_segment_sum(x, rows, 120)
    return sums, tf.tensor_scatter_nd_add(w, rows[:, None], tf.gather(w, rows[::-1]))

def loops(x, w, rows):
    with tf.GradientTape() as tape:
        tape.watch(w)
        y = tf.while_loop(
            lambda i, y: i < rows[0] % 2 + 2,
            lambda i, y: (i + 1, tf.tanh(y @ w @ tf.transpose(w) / 99)),
            (0, x),
        )[1]
    return y, tape.gradient(y, w)

def eager(x, w, rows):
    x = tf.constant(np.tile(x, (8, 1)))
    return x @ w, tf.reduce_sum(x), tf.reduce_sum(x, 0), tf.tanh(x)

specs = [tf.TensorSpec([None, 120]), tf.TensorSpec([120, 50]), tf.TensorSpec([None], tf.int32)]
runs = {"eager": eager, "retraced": tf.function(reductions, autograph=False)}
for each in (products, convolutions, reductions, scatters, loops):
    runs[each.__name__] = tf.function(each, specs, autograph=False)

def digests(count):
    rng = np.random.default_rng(0)
    x, w = (tf.constant(rng.normal(size=s), tf.float32) for s in ((count, 120), (120, 50)))
    rows = tf.constant(rng.integers(0, 120, count, np.int32))
    return {
        f"{name} {place}": hashlib.sha256(result.numpy().tobytes()).hexdigest()
        for name, run in runs.items()
        for place, result in enumerate(run(x, w, rows))
    }

print(json.dumps([digests(int(count)) for count in sys.argv[1:]]))
"""


def test_the_bits_depend_on_neither_threads_nor_the_cache_nor_earlier_shapes(tmp_path):
    seen = []
    # The first run finds the cache empty.
    for threads, counts in {"1": [2111], "2": [3, 2111, 2111], "3": [2500, 2111, 2111]}.items():
        settings = {"PLAIT_THREADS": threads, "PLAIT_CACHE_DIR": str(tmp_path)}
        digests = json.loads(output_of("python", "-c", BITS, *counts, env=settings))
        seen += [each for count, each in zip(counts, digests, strict=True) if count == 2111]
    assert seen == [seen[0]] * 5


CROWDED = """
import ctypes, time
from plait._src.runtime.driver import driver
from plait._src.runtime.native import pool
os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
before = digest(900)
thread_count = ctypes.CFUNCTYPE(ctypes.c_int64)(driver().address(pool.thread_count))
while thread_count() == 2:
    assert digest(900) == before
while thread_count() == 1:
    time.sleep(0.01)
print(thread_count(), digest(900) == before)
"""


@pytest.mark.skipif(not hasattr(os, "sched_setaffinity"), reason="It needs to share one core.")
def test_a_thread_without_a_core_rests_and_returns():
    assert output_of("python", "-c", MODEL + CROWDED, env={"PLAIT_THREADS": "2"}) == "2 True\n"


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


RESIZING = """
import threading, numpy as np, tensorflow as tf
w, limit = tf.Variable(np.ones(40, np.float32), shape=[None]), tf.Variable(0.0)
@tf.function
def spin():
    error, bound = 0.0, 1.0
    while bound > 0:
        values, bound = w.read_value(), 2 * limit
        error = tf.reduce_max(abs(tf.exp(tf.sqrt(values) - 1)[::-1] + error - values))
    return error
def resize():
    w.assign(np.ones(4_000_000, np.float32))
    limit.assign(0.0)
spin()
limit.assign(1.0)
threading.Timer(0.3, resize).start()
print(float(spin()))
"""


def test_a_loop_goes_on_safely_when_another_thread_resizes_a_variable(tmp_path):
    (tmp_path / "resize.py").write_text(RESIZING)
    assert output_of("python", tmp_path / "resize.py") == "0.0\n"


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

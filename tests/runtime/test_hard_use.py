"""Forks beside working threads, Ctrl-C at bad moments, and graphs that come and go."""

import ctypes
import gc
import itertools
import signal
import subprocess
import sys
import threading
import weakref

import numpy as np
import pytest

import plait as tf
from plait._src.compiler import engine
from plait._src.compiler.target import host
from plait._src.core import context, interrupts
from tests.commands import ROOT, output_of


@pytest.mark.skipif(sys.platform != "linux", reason="It reads /proc.")
def test_a_short_soak():
    command = [sys.executable, ROOT / "benchmarks/soak.py", "--seconds", "4"]
    done = subprocess.run(command, capture_output=True, text=True, timeout=300)
    assert done.returncode == 0 and "passed" in done.stdout, done.stderr


FORKS = """
import gc, os, signal, sys, threading, time, warnings
import tensorflow as tf
from plait._src.compiler import engine
from plait._src.core import context
warnings.simplefilter("ignore")
parent, x = os.getpid(), tf.constant(3.0)

def fork_during(work, in_child):
    global inside, forked
    inside, forked = threading.Event(), threading.Event()
    thread = threading.Thread(target=work)
    thread.start()
    inside.wait()
    if os.fork() == 0:
        signal.alarm(60)
        print(in_child(), flush=True)
        os._exit(0)
    forked.set()
    thread.join()
    assert os.wait()[1] == 0

def pause(seconds=None):
    if os.getpid() == parent:
        inside.set()
        forked.wait(seconds)

double = tf.function(lambda x: (pause(), 2 * x)[1], autograph=False)
fork_during(lambda: double(x), lambda: float(double(x)))

def plan():
    with context.collector_paused():
        pause()
fork_during(plan, gc.isenabled)

import plait._src
plait._src.__path__.append(sys.argv[1])
def load():
    from plait._src import slow
    return slow.LAST
fork_during(load, load)

v = tf.Variable(1.0)
def compile_inside_an_update():
    with v.handle._value.item().lock:
        pause(0.02)
        with engine.lock:
            v.assign(2.0)
fork_during(compile_inside_an_update, lambda: float(v))

items = iter(tf.data.Dataset.range(9).prefetch(2))
next(items)
(producer,) = [each for each in threading.enumerate() if each.name == "plait-prefetch"]
while producer.ready.qsize() < 2 or producer._is_computing:
    time.sleep(0.01)
fork_during(pause, lambda: sum(map(int, items)))

def stuck():
    yield 0
    begun.wait()
    pause()
    yield 1
def begin():
    global items
    items = iter(tf.data.Dataset.from_generator(stuck, tf.int32).prefetch(2))
    next(items)
    begun.set()
def go_on():
    try:
        list(items)
    except tf.errors.FailedPreconditionError as error:
        return "forked" in error.message
begun = threading.Event()
fork_during(begin, go_on)
"""


def test_a_fork_while_another_thread_traces_plans_imports_updates_or_prefetches(tmp_path):
    (tmp_path / "slow.py").write_text("import __main__\n__main__.pause(0.1)\nLAST = 'whole'")
    printed = output_of("python", "-c", FORKS, tmp_path)
    assert printed.split() == ["6.0", "True", "whole", "2.0", "36", "True"]


def test_a_deferred_interrupt_arrives_after_the_block():
    before, reached = signal.getsignal(signal.SIGINT), []
    with pytest.raises(KeyboardInterrupt), interrupts.Deferral():
        with interrupts.Deferral():
            signal.raise_signal(signal.SIGINT)
        reached.append("the end")
    assert reached and signal.getsignal(signal.SIGINT) is before


def test_a_deferred_interrupt_keeps_no_locals_alive():
    def work():
        local = threading.Event()
        signal.raise_signal(signal.SIGINT)
        return weakref.ref(local)

    with pytest.raises(KeyboardInterrupt), interrupts.Deferral():
        is_freed = work()() is None
    assert is_freed


def number_kernel(number):
    return engine.load(f"define i64 @{engine.PREFIX}f() {{ ret i64 {number} }}", host())("f")


def call(code):
    return ctypes.PYFUNCTYPE(ctypes.c_int64)(int(code))()


def test_an_interrupt_while_linking_loses_no_module(monkeypatch):
    monkeypatch.setattr(engine._disk(), "store", lambda *_: signal.raise_signal(signal.SIGINT))
    codes = [number_kernel(number) for number in (9001, 9002)]
    with pytest.raises(KeyboardInterrupt):
        int(codes[0])
    assert list(map(call, codes)) == [9001, 9002]


def test_machine_code_is_unloaded_with_its_last_plan(monkeypatch):
    monkeypatch.setattr(engine, "_KERNELS_IN_A_LIBRARY", 1)
    number_kernel(8000)
    kept, dropped = tf.function(lambda x: tf.sin(x) * x - x), tf.function(lambda x: tf.cos(x) / x)
    x = tf.range(1.0, 5.0)
    kept(x), dropped(x)
    library, linker = weakref.ref(engine._open), engine._open.linker
    del dropped
    for number in range(8001, 8004):
        assert call(number_kernel(number)) == number
        gc.collect()
    assert library() is None and linker.closed
    np.testing.assert_allclose(kept(x), np.sin(x) * x - x, rtol=1e-5)


FAMILY = """
import sys
from plait._src.core.registry import op
from plait._src.ops.rules import like_input
from plait._src.core.dtypes import FLOATS
from plait._src.core.signature import T

@op(T=FLOATS, shape=like_input)
def Halfway(x: T) -> T:
    return x

if not hasattr(sys, "was_interrupted"):
    sys.was_interrupted = True
    raise KeyboardInterrupt
Halfway.gradient(lambda dy, x: dy)
"""


def test_an_interrupted_import_of_ops_is_tried_again(tmp_path):
    (tmp_path / "halfway.py").write_text(FAMILY)
    program = f"""
import plait._src
from plait._src.core.registry import OPS
plait._src.__path__.append({str(tmp_path)!r})
try:
    import plait._src.halfway
except KeyboardInterrupt:
    print(OPS["Halfway"].gradient_rule is not None)
"""
    assert output_of("python", "-c", program) == "True\n"


def test_a_scope_that_an_interrupt_stranded_brings_no_graph_back():
    with tf.Graph().as_default():
        stranded = tf.Graph().as_default()
        stranded.__enter__()
    del stranded
    assert tf.executing_eagerly()


def test_a_stranded_block_ends_when_it_is_freed():
    block = context.changed(graph=tf.Graph())
    block.__enter__()
    assert not tf.executing_eagerly()
    del block
    assert tf.executing_eagerly()


def test_a_trace_ends_even_if_the_interrupt_lands_in_its_cleanup(monkeypatch):
    leave = context.changed.__exit__

    class Interrupted(context.changed):
        def __exit__(self, *details):
            if context.state.graph is not None and "forced_eager" not in self._fields:
                raise KeyboardInterrupt
            leave(self, *details)

    monkeypatch.setattr(context, "changed", Interrupted)
    with pytest.raises(KeyboardInterrupt):
        tf.function(lambda: None, autograph=False)()
    assert tf.executing_eagerly()


def test_an_interrupted_iterator_does_not_seem_to_have_ended():
    def numbers():
        yield 0
        raise KeyboardInterrupt

    items = iter(tf.data.Dataset.from_generator(numbers, tf.int32))
    with pytest.raises(KeyboardInterrupt):
        list(items)
    with pytest.raises(tf.errors.FailedPreconditionError, match="interrupted"):
        next(items)


def interrupt_at(step, *files):
    """A trace function that raises at the call or the line of this number in these files."""
    steps = itertools.count()

    def trace(frame, event, _):
        if frame.f_code.co_filename.endswith(files):
            if event in ("call", "line") and next(steps) == step:
                raise KeyboardInterrupt
            return trace

    return trace


@pytest.mark.parametrize("is_forward", [False, True])
def test_a_tape_ends_with_its_block_wherever_an_interrupt_lands(is_forward):
    x, tracer = tf.constant(3.0), sys.gettrace()
    for step in itertools.count():
        recorder = tf.autodiff.ForwardAccumulator(x, x) if is_forward else tf.GradientTape()
        sys.settrace(interrupt_at(step, "tape.py", "forward_mode.py", "context.py"))
        try:
            with recorder:
                if not is_forward:
                    with recorder.stop_recording():
                        pass
        except KeyboardInterrupt as error:
            kept = error  # As a prompt keeps the last traceback.
        else:
            break
        finally:
            sys.settrace(tracer)
        tf.sin(x)
        assert context.state.tapes == (), step
        with recorder:
            if not is_forward:
                recorder.watch(x)
            y = x * x
        assert (recorder.jvp(y) / x if is_forward else recorder.gradient(y, x)) == 6
    assert step > 20 and kept


def test_a_tape_that_is_entered_by_hand_records_until_it_is_left():
    x, tape = tf.Variable(3.0), tf.GradientTape()
    with tape:
        pass
    tape.__enter__()
    assert hasattr(tape, "__exit__")
    y = x * x
    with tape.stop_recording(), tape:
        y *= x
    y *= x
    tape.__exit__(None, None, None)
    assert tape.gradient(y, x) == 108


def test_threads_lose_no_update_of_a_part_of_a_variable():
    counts, interval = tf.Variable([0, 0]), sys.getswitchinterval()

    def count():
        for _ in range(200):
            counts.scatter_nd_add([[0]], [1])
            counts[1].assign(7)

    threads = [threading.Thread(target=count) for _ in range(4)]
    sys.setswitchinterval(1e-5)
    try:
        for thread in threads:
            thread.start()
        for thread in threads:
            thread.join()
    finally:
        sys.setswitchinterval(interval)
    assert counts.numpy().tolist() == [800, 7]

"""Queues, their runners, readers and version 1's iterators."""

import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

import plait
import plait.compat.v1 as tf
from plait._src.core import waiting
from plait._src.runtime.plans import InterpretedPlan
from tests.api import input_programs, recorded_programs

PATIENCE = 30


@pytest.fixture
def session(v1_mode):
    with tf.Session(config=tf.ConfigProto(operation_timeout_in_ms=PATIENCE * 1000)) as session:
        yield session


@pytest.fixture
def blocked(monkeypatch):
    """Set once an op has had to wait."""
    event, look = threading.Event(), waiting.interruption
    monkeypatch.setattr(waiting, "interruption", lambda: event.set() or look())
    return event


def assert_ended(threads):
    assert threads
    for thread in threads:
        thread.join(PATIENCE)
        assert not thread.is_alive()


@pytest.mark.parametrize("name", input_programs.PROGRAMS)
def test_programs_give_tensorflows_results(name, v1_mode, monkeypatch):
    monkeypatch.setenv("PLAIT_COMPILE", "never")
    recorded_programs.compare(tf, input_programs, name, traced=False)


@pytest.mark.parametrize(
    "name", ["queues_in_loops_and_branches", "both_ends_in_one_run", "single_examples"]
)
def test_compiled_programs_give_tensorflows_results(name, v1_mode):
    recorded_programs.compare(tf, input_programs, name, traced=False)


def test_queues_work_eagerly_and_in_functions():
    queue = plait.queue.FIFOQueue(4, plait.int32, [[]])
    queue.enqueue_many([[1, 2, 3]])
    plait.function(lambda: queue.enqueue(queue.dequeue() * 10))()
    queue.close()
    assert queue.dequeue_up_to(5).numpy().tolist() == [2, 3, 10]
    with pytest.raises(plait.errors.OutOfRangeError):
        queue.dequeue()


def test_a_step_that_waits_is_compiled_and_leaves_its_variables_free(session, plans, blocked):
    queue, weights = tf.FIFOQueue(2, tf.float32, [2]), tf.Variable([1.0, 1.0])
    step = tf.train.GradientDescentOptimizer(1).minimize(tf.reduce_sum(weights * queue.dequeue()))
    session.run(weights.initializer)
    with ThreadPoolExecutor() as pool:
        training = pool.submit(session.run, step)
        assert blocked.wait(PATIENCE)
        session.run(weights.assign([5.0, 6.0]))
        session.run(queue.enqueue([[1.0, 2.0]]))
        training.result(PATIENCE)
    assert sum(not isinstance(plan, InterpretedPlan) for plan in plans) == 1
    assert weights.eval().tolist() == [4, 4]


@pytest.mark.parametrize("is_reading", [True, False])
def test_closing_a_session_cancels_a_blocked_run(session, blocked, is_reading):
    queue = tf.FIFOQueue(1, tf.int32, [])
    operation = queue.dequeue() if is_reading else queue.enqueue_many([[1, 2]])
    with ThreadPoolExecutor() as pool:
        run = pool.submit(session.run, operation)
        assert blocked.wait(PATIENCE)
        session.close()
        assert isinstance(run.exception(PATIENCE), tf.errors.CancelledError)


@pytest.mark.parametrize("has_coordinator", [True, False])
def test_closing_a_session_ends_its_threads(session, has_coordinator):
    before = set(threading.enumerate())
    numbers = tf.data.Dataset.range(9).repeat().prefetch(1).make_one_shot_iterator().get_next()
    batch = tf.train.batch([numbers], 2)
    coordinator = tf.train.Coordinator() if has_coordinator else None
    tf.train.start_queue_runners(coord=coordinator)
    assert batch.eval().tolist() == [0, 1]
    threads = set(threading.enumerate()) - before
    session.close()
    assert_ended(threads)


def test_a_timeout_loses_no_element(v1_mode):
    queue = tf.FIFOQueue(4, tf.int32, [])
    with tf.Session(config=tf.ConfigProto(operation_timeout_in_ms=10)) as session:
        session.run(queue.enqueue_many([[1, 2]]))
        with pytest.raises(tf.errors.DeadlineExceededError):
            session.run(queue.dequeue_many(3))
        assert session.run(queue.dequeue_many(2)).tolist() == [1, 2]


def test_a_timeout_ends_the_wait_for_a_prefetch(session):
    ready = threading.Event()
    dataset = tf.data.Dataset.from_generator(lambda: [ready.wait(PATIENCE)], tf.bool).prefetch(1)
    element = dataset.make_one_shot_iterator().get_next()
    with pytest.raises(tf.errors.DeadlineExceededError):
        session.run(element, options=tf.RunOptions(timeout_in_ms=10))
    ready.set()
    assert session.run(element)


def test_a_failed_enqueue_ends_the_dequeue_of_the_same_run(session):
    queue, value = tf.FIFOQueue(1, tf.int32, []), tf.placeholder(tf.int32)
    with pytest.raises(tf.errors.InvalidArgumentError, match="Shape mismatch"):
        session.run([queue.dequeue(), queue.enqueue(value)], {value: [1, 2]})


@pytest.mark.filterwarnings("ignore::pytest.PytestUnhandledThreadExceptionWarning")
def test_a_failure_reaches_the_reader_without_a_coordinator(session, tmp_path):
    names = tf.train.string_input_producer([str(tmp_path / "absent")])
    batch = tf.train.batch([tf.train.batch([tf.WholeFileReader().read(names).value], 2)], 2)
    threads = tf.train.start_queue_runners()
    with pytest.raises(tf.errors.NotFoundError, match="absent"):
        batch.eval()
    session.close()
    assert_ended(threads)


STUCK = """
import plait.compat.v1 as tf
tf.disable_eager_execution()
full, empty = tf.FIFOQueue(1, tf.int32, []), tf.FIFOQueue(1, tf.int32, [])
session, runner = tf.Session(), tf.train.QueueRunner(full, [full.enqueue(1)])
runner.create_threads(session, tf.train.Coordinator(), daemon=False, start=True)
with tf.control_dependencies([tf.py_func(lambda: print("waiting", flush=True), [], [])]):
    session.run(empty.dequeue())
"""


@pytest.mark.parametrize("launcher", [[], ["-m", "plait", "python", "--v1"]])
def test_ctrl_c_ends_a_blocked_program_and_its_threads(launcher, tmp_path):
    (script := tmp_path / "stuck.py").write_text(STUCK)
    with subprocess.Popen(
        [sys.executable, *launcher, script],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        try:
            assert process.stdout.readline() == b"waiting\n"
            process.send_signal(signal.SIGINT)
            assert process.communicate(timeout=20)[1].endswith(b"KeyboardInterrupt\n")
        finally:
            process.kill()


def test_queues_and_iterators_keep_no_array_of_the_callers(session):
    rows, data = tf.placeholder(tf.float32, [None, 1]), np.float32([[1], [2]])
    dataset, queue = tf.data.Dataset.from_tensor_slices(rows), tf.FIFOQueue(2, tf.float32)
    iterator = dataset.repeat().make_initializable_iterator()
    session.run([iterator.initializer, queue.enqueue_many(rows)], {rows: data})
    data += 10
    element = iterator.get_next()
    element.eval()[...] = 20
    assert [x.eval().item() for x in (element, element, queue.dequeue())] == [2, 1, 1]


def test_a_false_shape_of_an_element_is_an_error(session):
    element = tf.data.Dataset.range(3).batch(2).make_one_shot_iterator().get_next()
    element.set_shape([2])
    assert (element * 2).eval().tolist() == [0, 2]
    with pytest.raises(tf.errors.InvalidArgumentError):
        (element * 2).eval()


def test_a_graph_with_input_pipelines_is_written_and_runs_when_fed(session, tmp_path):
    dataset = tf.data.Dataset.range(4).map(tf.to_float)
    rows = tf.train.slice_input_producer([[1.0]], 1)
    inputs = [
        dataset.make_one_shot_iterator().get_next(),
        dataset.make_initializable_iterator().get_next(),
        tf.py_func(np.float32, [1.0], tf.float32),
        tf.train.maybe_batch(rows, rows[0] > 0, 1)[0],
    ]
    scale = tf.Variable(2.0)
    result = tf.add_n(inputs) * scale
    session.run(scale.initializer)
    path = tf.train.Saver().save(session, str(tmp_path / "model"))
    tf.summary.FileWriter(str(tmp_path), session.graph).close()
    with tf.Graph().as_default(), tf.Session() as other:
        tf.train.import_meta_graph(f"{path}.meta").restore(other, path)
        assert other.run(result.name, {x.name: 1.0 for x in inputs}) == 8
        assert len(tf.get_collection(tf.GraphKeys.QUEUE_RUNNERS)) == 2
        with pytest.raises(tf.errors.InvalidArgumentError, match="not in this process"):
            other.run(inputs[0].name)


def test_tensorflows_pipelines_import_and_run_when_fed(session):
    """1.15.5 wrote the sum of two iterators, a batch of records and one of rows, times `scale`."""
    tf.train.import_meta_graph(str(Path(__file__).with_name("input_pipelines.meta")))
    session.run([tf.global_variables_initializer(), tf.local_variables_initializer()])
    feeds = {f"{name}:0": np.ones((2, 2)) for name in ("once", "switched", "records")}
    assert session.run("result:0", {**feeds, "rows:0": np.ones((2, 2))}).tolist() == [[8, 8]] * 2
    for runner in tf.get_collection(tf.GraphKeys.QUEUE_RUNNERS)[2:]:
        runner.create_threads(session, start=True)
    assert session.run("result:0", feeds).tolist() == [[8, 10], [12, 14]]


def test_a_looper_runs_until_its_coordinator_stops():
    coordinator, turns = tf.train.Coordinator(), iter(range(3))
    tf.train.LooperThread.loop(coordinator, None, next, [turns])
    with pytest.raises(StopIteration):
        coordinator.join()
    assert not list(turns)


@pytest.mark.parametrize("reserve", [0, 2])
def test_many_threads_pass_each_element_once(session, reserve):
    queue = tf.RandomShuffleQueue(3, reserve, tf.int32, [], seed=1)
    rows, batch = tf.placeholder(tf.int32, [None]), queue.dequeue_up_to(5)
    enqueue = queue.enqueue_many(rows)
    with ThreadPoolExecutor(6) as pool:
        readers = [pool.submit(input_programs.drained, session.run, batch) for _ in range(3)]
        list(pool.map(lambda x: session.run(enqueue, {rows: x}), np.arange(404).reshape(-1, 4)))
        session.run(queue.close())
        taken = [x for reader in readers for x in reader.result(PATIENCE)[:-1]]
    assert sorted(np.concatenate(taken)) == list(range(404))

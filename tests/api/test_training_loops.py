"""Version 1's decays, averages, subclassed optimizers, supervisors and monitored sessions."""

import json
import logging
import threading

import numpy as np
import pytest

import plait.compat.v1 as tf
from tests.api import loop_programs, recorded_programs

pytestmark = pytest.mark.usefixtures("v1_mode")


@pytest.mark.parametrize("name", loop_programs.PROGRAMS)
def test_a_program_gives_what_tensorflow_gave(name, monkeypatch):
    monkeypatch.setenv("PLAIT_COMPILE", "never")
    recorded_programs.compare(tf, loop_programs, name, traced=False)


@pytest.mark.parametrize("name", ["average_inside_cond", "training_session_saves_and_resumes"])
def test_a_compiled_program_does_too(name):
    recorded_programs.compare(tf, loop_programs, name, traced=False)


def counting_step():
    return tf.assign_add(tf.train.get_or_create_global_step(), 1)


def test_a_supervisors_threads_save_and_summarize(tmp_path):
    step, saved, summarized = counting_step(), threading.Event(), threading.Event()
    tf.summary.scalar("one", tf.py_func(lambda: summarized.set() or 1.0, [], tf.float64))

    class Saver(tf.train.Saver):
        def save(self, *args, **kwargs):
            if super().save(*args, **kwargs).endswith("-1"):
                saved.set()

    supervisor = tf.train.Supervisor(logdir=str(tmp_path), saver=Saver(), save_model_secs=0.01)
    with supervisor.managed_session() as session:
        assert tf.train.latest_checkpoint(str(tmp_path)).endswith("-0")
        session.run(step)
        assert saved.wait(60) and summarized.wait(60)
    assert tf.train.latest_checkpoint(str(tmp_path)) == str(tmp_path / "model.ckpt-1")
    events = tf.train.summary_iterator(str(next(tmp_path.glob("events*"))))
    assert "one" in [value.tag for event in events for value in event.summary.value]


def test_a_threads_failure_is_raised_when_the_session_ends():
    supervisor = tf.train.Supervisor()
    with pytest.raises(ZeroDivisionError), supervisor.managed_session():
        supervisor.loop(1, lambda: 1 / 0)
        supervisor.wait_for_stop()


def test_a_worker_does_not_wait_for_a_chief_that_cannot_come():
    counting_step()
    with pytest.raises(tf.errors.DeadlineExceededError, match=r"no clusters.* global_step"):
        tf.train.MonitoredTrainingSession(is_chief=False)


def test_hooks_log_tensors_rates_and_timelines(tmp_path, caplog):
    step = counting_step()
    hooks = [
        tf.train.LoggingTensorHook({"step": step}, every_n_iter=2),
        tf.train.StepCounterHook(2),
        tf.train.ProfilerHook(2, output_dir=tmp_path),
        tf.train.GlobalStepWaiterHook(0),
    ]
    with caplog.at_level(logging.INFO, "tensorflow"), tf.train.MonitoredSession(None, hooks) as run:
        assert [run.run(step) for _ in range(3)] == [1, 2, 3]
    assert [line.split(" (")[0] for line in caplog.messages[:2]] == ["step = 1", "step = 3"]
    assert caplog.messages[2].startswith("global_step/sec: ")
    assert json.loads((tmp_path / "timeline-3.json").read_text())["traceEvents"][0]["dur"] > 0


def test_an_average_of_a_tensor_of_open_shape():
    x, average = (
        tf.placeholder_with_default([0.0, 0.0], [None]),
        tf.train.ExponentialMovingAverage(0.5),
    )
    update = average.apply([x])
    with tf.train.MonitoredSession() as session:
        session.run(update, {x: [2, 4]})
        np.testing.assert_array_equal(session.run(average.average(x)), [1, 2])

import copy
import functools
import gc
import os
import pathlib
import runpy
import time

import numpy as np
import pytest

import plait as tf

STORED = pathlib.Path(__file__).parent / "stored"
Checkpoint, v1 = tf.train.Checkpoint, tf.compat.v1


@pytest.fixture
def prefix(tmp_path):
    return str(tmp_path / "new" / "ckpt")


@pytest.fixture(scope="module")
def program():
    return runpy.run_path(str(STORED / "make_object_checkpoint.py"))


@pytest.mark.parametrize("writer", ["tensorflow", "plait"])
def test_stored_files_restore(program, writer):
    program["check"](tf, str(STORED / f"objects_by_{writer}"))


def test_keys_are_those_of_tensorflow(program, prefix):
    program["write"](tf, prefix)
    program["check"](tf, prefix)
    theirs = tf.train.list_variables(str(STORED / "objects_by_tensorflow"))
    assert dict(tf.train.list_variables(prefix)).keys() == dict(theirs).keys()


def test_saves_are_counted_and_the_count_is_restored(prefix):
    saved = Checkpoint(v=tf.Variable(1))
    assert [saved.save(prefix), saved.save(prefix)] == [prefix + "-1", prefix + "-2"]
    other = Checkpoint(v=tf.Variable(0))
    other.restore(tf.train.latest_checkpoint(os.path.dirname(prefix))).assert_consumed()
    assert other.save(prefix) == prefix + "-3"


def test_root_lends_its_children(prefix):
    first, second = tf.Module(), tf.Module()
    first.v = tf.Variable(4)
    path = Checkpoint(first, extra=tf.Variable(5)).save(prefix)
    assert tf.train.load_variable(path, "v/.ATTRIBUTES/VARIABLE_VALUE") == 4
    extra = tf.Variable(0)
    status = Checkpoint(second, extra=extra).restore(path)
    second.v = tf.Variable(0)
    status.assert_consumed()
    assert (int(second.v), int(extra)) == (4, 5)
    with pytest.raises(ValueError, match="another object"):
        Checkpoint(first, v=extra)


def test_items_that_come_later_are_restored(prefix):
    Checkpoint(a=[tf.Variable(1), [tf.Variable(2)]], b={"x": tf.Variable(3)}).write(prefix)
    items = []
    held = Checkpoint(a=items, b={})
    status = held.read(prefix).assert_existing_objects_matched()
    with pytest.raises(AssertionError, match="a/1/0"):
        status.assert_consumed()
    held.a.append(tf.Variable(0))
    tf.nest.assert_same_structure(held.a, [0])
    assert type(copy.deepcopy(held.a)) is type(tf.nest.map_structure(int, held.a)) is list
    held.a += [[]]
    held.a[1].append(tf.Variable(0))
    held.b["x"] = tf.Variable(0)
    status.assert_consumed()
    assert tf.nest.map_structure(int, [held.a, held.b]) == [[1, [2]], {"x": 3}]
    assert held.a is items and type(held.b) is dict


def test_a_variable_made_in_a_function_is_restored(prefix):
    class Lazy(tf.Module):
        v = None

        @tf.function
        def __call__(self, x):
            if self.v is None:
                self.v = tf.Variable(x)
            return self.v + x

    Checkpoint(v=tf.Variable(5.0)).write(prefix)
    Checkpoint(lazy := Lazy()).read(prefix)
    assert float(lazy(tf.constant(1.0))) == 6


def test_the_later_restore_wins_and_copies_do_not_wait(prefix):
    held = Checkpoint()
    for value in (1, 2):
        held.read(Checkpoint(v=tf.Variable(value)).write(f"{prefix}{value}")).expect_partial()
    twin = copy.deepcopy(held)
    held.v, twin.v = tf.Variable(0), tf.Variable(0)
    assert (int(held.v), int(twin.v)) == (2, 0)


@pytest.mark.parametrize("name", ["SGD", "Adamax", "Nadam", "Adafactor", "Adadelta", "RMSprop"])
def test_training_resumes_exactly(prefix, name):
    def trainer():
        held = Checkpoint(v=tf.Variable([[1.0, 2.0]]), optimizer=getattr(tf.optimizers, name)())
        return held, lambda: held.optimizer.apply_gradients([(held.v * held.v, held.v)])

    (first, step), (second, other_step) = trainer(), trainer()
    step()
    status = second.restore(first.save(prefix))
    step(), other_step()
    status.assert_consumed()
    np.testing.assert_array_equal(first.v, second.v)


def test_a_failed_restore_lists_everything_and_changes_nothing(prefix):
    Checkpoint(a=tf.Variable(1), b=tf.Variable([1]), c=tf.Variable(1.0)).write(prefix)
    held = Checkpoint(a=tf.Variable(0), b=tf.Variable([0, 0]), c=tf.Variable(0))
    with pytest.raises(ValueError, match=r"(?s)b/\.ATTRIBUTES.*c/\.ATTRIBUTES"):
        held.read(prefix)
    assert int(held.a) == 0


def test_assertions(prefix):
    Checkpoint(a=tf.Variable(1)).write(prefix)
    for path in (prefix, None):
        status = Checkpoint(b=tf.Variable(0)).read(path).expect_partial()
        for name in ("consumed", "existing_objects_matched", "nontrivial_match"):
            with pytest.raises(AssertionError):
                getattr(status, "assert_" + name)()
    with pytest.raises(tf.errors.NotFoundError):
        Checkpoint().restore(prefix + "-absent")


def test_unused_values_are_reported_unless_expected(prefix, caplog):
    Checkpoint(a=tf.Variable(1)).write(prefix)
    Checkpoint().read(prefix).expect_partial()
    Checkpoint().read(prefix)
    gc.collect()
    assert caplog.text.count(prefix) == 1


def test_what_cannot_be_saved_is_an_error(prefix):
    module = tf.Module()
    module.parts = {1: tf.Variable(1)}
    held = Checkpoint(module=module)
    with pytest.raises(ValueError, match="under a string"):
        held.save(prefix)
    assert int(held.save_counter) == 0
    with pytest.raises(ValueError, match="trackable"):
        Checkpoint(step=3)


def test_sessions(prefix):
    def build(start):
        v = v1.get_variable("v", initializer=start)
        optimizer = v1.train.MomentumOptimizer(0.1, 0.5)
        return v1.train.Checkpoint(v=v, optimizer=optimizer), optimizer.minimize(v * v)

    with tf.Graph().as_default(), v1.Session() as session:
        held, train = build(1.0)
        held.restore(None).initialize_or_restore()
        session.run(train)
        path, by_name = held.save(prefix), v1.train.Saver().save(session, prefix)
        session.run(train)
        expected = session.run(held.v)
    with tf.Graph().as_default(), v1.Session() as session:
        held, train = build(9.0)
        held.restore(path).assert_consumed().run_restore_ops()
        session.run(train)
        assert session.run(held.v) == expected
    named = tf.Variable(0.0, name="v")
    Checkpoint(other=named).restore(by_name).assert_existing_objects_matched()
    assert float(named) == pytest.approx(0.8)


def test_layers_are_saved(prefix):
    from plait import fold

    def build():
        return Checkpoint(dense=v1.layers.Dense(2), fc=fold.FC(2, activation=None, name="fc"))

    first, second, x = build(), build(), tf.ones([1, 3])
    expected = first.fc(first.dense(x))
    status = second.read(first.write(prefix))
    np.testing.assert_array_equal(second.fc(second.dense(x)), expected)
    status.assert_consumed()


def test_a_manager_keeps_the_newest_across_restarts(tmp_path):
    held, written = Checkpoint(v=tf.Variable(0)), []
    options = tf.train.CheckpointOptions(experimental_write_callbacks=[lambda p: written.append(p)])
    start = functools.partial(held.v.assign, 10)
    for _ in range(2):
        manager = tf.train.CheckpointManager(held, tmp_path, 2, init_fn=start)
        manager.restore_or_initialize()
        for _ in range(2):
            held.v.assign_add(1)
            manager.save(options=options)
        held = Checkpoint(v=tf.Variable(0))
    assert (
        manager.checkpoints == written[2:] == sorted(str(p)[:-6] for p in tmp_path.glob("*.index"))
    )
    assert tf.train.load_variable(written[3], "v/.ATTRIBUTES/VARIABLE_VALUE") == 14


def test_a_manager_minds_hours_and_intervals(tmp_path, monkeypatch):
    step = tf.Variable(0)
    monkeypatch.setattr(time, "time", lambda: 1e9 + 600 * int(step))
    manager = tf.train.CheckpointManager(
        Checkpoint(step=step), tmp_path, 1, 1, step_counter=step, checkpoint_interval=2
    )
    saved = [bool(manager.save(step.assign(number))) for number in range(11)]
    assert saved == [True, False] * 5 + [True]
    assert sorted(path.stem for path in tmp_path.glob("*.index")) == ["ckpt-10", "ckpt-6"]

"""Event files, compared with TensorFlow's, and what only plait's writers meet."""

import threading
from pathlib import Path

import numpy as np
import pytest

import plait as tf
import plait.compat.v1 as v1
from plait import fold
from plait._src.api.summaries.event_writers import EventsWriter
from tests.api import session_summary_programs, summary_programs
from tests.api.recorded_programs import compare
from tests.commands import plait


@pytest.fixture
def uncompiled(monkeypatch):
    monkeypatch.setenv("PLAIT_COMPILE", "never")


def events_in(folder):
    paths = sorted(Path(folder).glob("*.tfevents.*"))
    return [event for path in paths for event in list(v1.train.summary_iterator(path))[1:]]


def tags_in(folder):
    return [(x.step, value.tag) for x in events_in(folder) for value in x.summary.value]


def drawn(folder):
    v1.summary.FileWriter(folder, v1.get_default_graph()).close()
    return v1.GraphDef.FromString(events_in(folder)[0].graph_def)


def assert_is_whole(graph_def):
    names = [node.name for node in graph_def.node]
    assert len(set(names)) == len(names)
    assert {x.lstrip("^").split(":")[0] for node in graph_def.node for x in node.input} <= {*names}


@pytest.mark.parametrize("name", session_summary_programs.PROGRAMS)
def test_version_1_writes_what_tensorflow_does(name, v1_mode, uncompiled):
    compare(v1, session_summary_programs, name, traced=False)


@pytest.mark.parametrize("name", summary_programs.PROGRAMS)
def test_version_2_writes_what_tensorflow_does(name, uncompiled):
    compare(tf, summary_programs, name, traced=False)


def test_a_compiled_step_writes_only_when_told(tmp_path):
    writer, weights = tf.summary.create_file_writer(tmp_path), tf.Variable(tf.ones([64, 64]))

    @tf.function
    def train(step):
        weights.assign(weights @ weights / 32)
        with writer.as_default(step), tf.summary.record_if(step % 2 == 0):
            tf.summary.scalar("mean", tf.reduce_mean(weights))

    for step in tf.range(3, dtype=tf.int64):
        train(step)
    values = [(x.step, tf.make_ndarray(x.summary.value[0].tensor)) for x in events_in(tmp_path)]
    assert values == [(0, 2), (2, 128)]


def test_a_trace_has_functions_that_were_already_in_use(tmp_path, uncompiled):
    double = tf.function(lambda x: tf.multiply(x, 2, name="twice"))
    for _ in range(4):
        double(tf.ones([2, 3]))
    tf.summary.trace_on()
    double(tf.ones([2, 3]))
    double(tf.ones([2, 3]))
    with tf.summary.create_file_writer(tmp_path).as_default():
        tf.summary.trace_export("trace", 0)
    (event,) = events_in(tmp_path)
    run = v1.RunMetadata.FromString(event.summary.value[0].tensor.string_val[0])
    (graphs,) = run.function_graphs
    (node,) = [x for x in graphs.pre_optimization_graph.node if x.name == "twice"]
    assert [x.size for x in node.attr["_output_shapes"].list.shape[0].dim] == [2, 3]


def test_any_graph_can_be_drawn(tmp_path, v1_mode):
    rows = v1.data.Dataset.from_tensor_slices(np.ones([4, 2, 3], np.float32)).map(v1.abs).batch(2)
    batch, count = v1.data.make_one_shot_iterator(rows).get_next(), v1.Variable(0.0)
    outputs, _ = v1.nn.dynamic_rnn(v1.nn.rnn_cell.GRUCell(5), batch, dtype=v1.float32)
    v1.while_loop(lambda x: x < 3, lambda x: x + v1.py_func(abs, [x], v1.float32), [count], [None])
    v1.cond(count > 0, lambda: v1.assign_add(count, 1), lambda: count)
    v1.FIFOQueue(2, v1.float32).enqueue(count)
    block = fold.Map(fold.Vector(3) >> fold.Function(fold.FC(2))) >> fold.Sum()
    (folded,) = fold.Compiler.create(block).output_tensors
    v1.train.AdamOptimizer().minimize(v1.reduce_sum(outputs) + v1.reduce_sum(folded))
    v1.identity(outputs, "outputs")
    graph_def = drawn(tmp_path)
    assert_is_whole(graph_def)
    (shape,) = graph_def.node[-1].attr["_output_shapes"].list.shape
    assert (graph_def.node[-1].name, [x.size for x in shape.dim]) == ("outputs", [-1, 2, 5])


def test_a_finalized_graph_can_be_drawn(tmp_path, v1_mode):
    v1.while_loop(lambda x: x < 3, lambda x: x + 1, [0])
    v1.get_default_graph().finalize()
    assert "StatelessWhile" in {node.op for node in drawn(tmp_path).node}


def test_a_closed_writer_warns_until_it_is_reopened(tmp_path, v1_mode):
    writer = v1.summary.FileWriter(tmp_path)
    writer.close()
    with pytest.warns(UserWarning, match="reopen"):
        writer.add_summary(v1.Summary(value=[{"tag": "lost"}]), 1)
    writer.reopen()
    writer.add_summary(v1.Summary(value=[{"tag": "kept"}]), 2)
    assert tags_in(tmp_path) == [(2, "kept")]


def test_a_summary_that_was_not_run_is_refused(tmp_path, v1_mode):
    with pytest.raises(TypeError, match="must be run first"):
        v1.summary.FileWriter(tmp_path).add_summary(v1.summary.scalar("a", 1))


def test_version_1s_writer_refuses_eager_code(tmp_path):
    with pytest.raises(RuntimeError, match="create_file_writer"):
        v1.summary.FileWriter(tmp_path)


def test_threads_share_a_writer(tmp_path, v1_mode):
    writer, summary = v1.summary.FileWriter(tmp_path), v1.Summary(value=[{"tag": "a" * 5000}])

    def write(first):
        for step in range(first, 200, 4):
            writer.add_summary(summary, step)

    threads = [threading.Thread(target=write, args=[first]) for first in range(4)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert sorted(event.step for event in events_in(tmp_path)) == list(range(200))


def test_contrib_writes_eagerly_at_the_global_step(tmp_path):
    summary, step = v1.contrib.summary, v1.train.get_or_create_global_step()
    with summary.create_file_writer(tmp_path).as_default():
        for _ in range(5):
            with summary.record_summaries_every_n_global_steps(2):
                summary.scalar("loss", 1.0)
            step.assign_add(1)
    assert tags_in(tmp_path) == [(0, "loss"), (2, "loss"), (4, "loss")]


def test_the_low_level_writer_names_its_file_after_the_prefix(tmp_path):
    writer = EventsWriter(bytes(tmp_path / "mine"))
    writer.WriteEvent(v1.Event(step=2, summary={"value": [{"tag": "a"}]}))
    writer.Flush()
    writer.Close()
    assert writer.FileName().startswith(bytes(tmp_path / "mine.out.tfevents."))
    assert tags_in(tmp_path) == [(2, "a")]


def test_a_program_that_dies_loses_no_event(tmp_path):
    program = (
        "import os, sys, tensorflow as tf\n"
        "with tf.summary.create_file_writer(sys.argv[1]).as_default():\n"
        "    tf.summary.text('last', 'words', 9)\n"
        "    os._exit(3)"
    )
    assert plait("python", "-c", program, tmp_path).returncode == 3
    assert tags_in(tmp_path) == [(9, "last")]


def test_a_truncated_file_gives_its_whole_events_first(tmp_path):
    with tf.summary.create_file_writer(tmp_path).as_default():
        tf.summary.scalar("a", 1, 1)
    (path,) = tmp_path.iterdir()
    path.write_bytes(path.read_bytes()[:-3])
    events = v1.train.summary_iterator(path)
    assert next(events).file_version == "brain.Event:2"
    with pytest.raises(tf.errors.DataLossError, match="truncated"):
        next(events)

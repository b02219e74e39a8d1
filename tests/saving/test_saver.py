"""Version 1's Saver, MetaGraphs, and the list of a folder's checkpoints."""

import os
from pathlib import Path

import numpy as np
import pytest

import plait.compat.v1 as tf

pytestmark = pytest.mark.usefixtures("v1_mode")

STORED = Path(__file__).parent / "stored" / "savers"
ONES = {"x:0": [[1.0, 1.0]]}


def started():
    session = tf.Session()
    session.run(tf.global_variables_initializer())
    return session


def saved(path, **values):
    with tf.Graph().as_default():
        for name, value in values.items():
            tf.Variable(value, name=name)
        return tf.train.Saver().save(started(), str(path / "model"))


@pytest.mark.parametrize("name", ["v1", "partitioned", "plait"])
def test_a_stored_model_restores_trains_and_saves_again(name, tmp_path):
    saver = tf.train.import_meta_graph(str(STORED / f"{name}.meta"))
    session, (y,) = tf.Session(), tf.get_collection("outputs")
    saver.restore(session, str(STORED / name))
    assert session.run(y, ONES) == 7
    assert tf.trainable_variables()[0] is tf.global_variables()[0]
    session.run(tf.train.GradientDescentOptimizer(0.5).minimize(y), ONES)
    for writer in (saver, tf.train.Saver()):
        path, other = writer.save(session, str(tmp_path / "again")), tf.Session()
        saver.restore(other, path)
        assert other.run(y, ONES) == 5.5
        if name == "partitioned":
            assert other.run(tf.global_variables()[-1]).tolist() == [3, 4]
            assert tf.train.load_variable(path, "table").tolist() == [0, 1, 2, 3, 4]


def test_scope_input_map_and_devices():
    meta_graph = tf.MetaGraphDef.FromString((STORED / "plait.meta").read_bytes())
    meta_graph.graph_def.node[0].device = "/gpu:0"
    meta_graph.collection_def["odd"].bytes_list.value.append(b"\xff")
    meta_graph.collection_def["pruned"].node_list.value.append("gone:0")
    given = tf.constant([[2.0, 0.0]])
    saver = tf.train.import_meta_graph(meta_graph, True, "net", input_map={"x:0": given})
    session = tf.Session()
    saver.restore(session, str(STORED / "plait"))
    assert session.run("net/y:0") == 6
    assert [item.name for item in tf.global_variables()] == ["net/w:0", "net/b:0"]
    assert not any(node.device for node in session.graph.get_operations())
    assert (tf.get_collection("odd"), tf.get_collection("pruned")) == ([b"\xff"], [])


def test_importing_into_the_graph_that_was_saved(tmp_path):
    tf.Variable(2.0, name="w")
    path = tf.train.Saver().save(started(), str(tmp_path / "model"))
    session = tf.Session()
    tf.train.import_meta_graph(path + ".meta").restore(session, path)
    assert session.run("w:0") == 2


def test_an_exported_scope_needs_its_inputs(tmp_path):
    x = tf.constant(3.0, name="x")
    with tf.name_scope("inner"):
        tf.multiply(x, tf.Variable(2.0, name="w"), name="y")
    for key, item in {"count": 3, "rate": 0.5, "word": "a", "object": object()}.items():
        tf.add_to_collection(key, item)
    path = str(tmp_path / "inner.txt")
    tf.train.export_meta_graph(path, export_scope="inner", as_text=True, strip_default_attrs=True)
    with tf.Graph().as_default():
        with pytest.raises(ValueError, match="unbound"):
            tf.train.import_meta_graph(path)
        tf.train.import_meta_graph(path, input_map={"$unbound_inputs_x": tf.constant(5.0)})
        assert started().run("y:0") == 10
        found = [tf.get_collection(key) for key in ("count", "rate", "word", "object")]
        assert found == [[3], [0.5], [b"a"], []]


def test_an_export_lists_its_inputs_under_the_name_that_is_given():
    x = tf.constant(3.0, name="x")
    with tf.name_scope("inner"):
        tf.negative(x)
    found = tf.train.export_meta_graph(export_scope="inner", unbound_inputs_col_name="open")
    assert list(found.collection_def) == ["open"]
    assert found.collection_def["open"].bytes_list.value == [b"$unbound_inputs_x"]
    with pytest.raises(TypeError, match="astext"):
        tf.train.export_meta_graph(astext=True)


@pytest.mark.parametrize("content", [b"", b"\x89HDF\r\n\x1a\n", b"\x12\x7f\x0a"])
def test_a_file_that_is_no_meta_graph_is_named(content, tmp_path):
    (tmp_path / "bad.meta").write_bytes(content)
    with pytest.raises(OSError, match=r"bad\.meta"):
        tf.train.import_meta_graph(tmp_path / "bad.meta")


def test_a_failed_restore_lists_everything_and_changes_nothing(tmp_path):
    path = saved(tmp_path, good=1.0, kernel=[1.0], wide=[1.0, 2.0], whole=1)
    good = tf.Variable(0.0, name="good")
    for name, value in {"kernal": [0.0], "wide": [0.0], "whole": 0.0}.items():
        tf.Variable(value, name=name)
    session = started()
    with pytest.raises(tf.errors.NotFoundError, match=r"(?s)kernal.*kernel.*whole.*wide"):
        tf.train.Saver().restore(session, path)
    assert session.run(good) == 0


def test_a_damaged_checkpoint_changes_nothing(tmp_path):
    path = saved(tmp_path, a=1.0, b=2.0)
    data = Path(path + ".data-00000-of-00001")
    data.write_bytes(data.read_bytes()[:-1] + b"\x01")
    variables = [tf.Variable(0.0, name=name) for name in "ab"]
    session = started()
    with pytest.raises(tf.errors.DataLossError):
        tf.train.Saver().restore(session, path)
    assert session.run(variables) == [0, 0]


def test_a_restore_op_may_not_write_files(tmp_path):
    path, target = saved(tmp_path, w=1.0), tmp_path / "written"
    tf.Variable(0.0, name="w")
    definition = tf.train.Saver().as_saver_def()
    restore = tf.get_default_graph().get_operation_by_name(definition.restore_op_name)
    definition.restore_op_name = tf.group(restore, tf.io.write_file(str(target), "x")).name
    with pytest.raises(tf.errors.PermissionDeniedError):
        tf.train.Saver(saver_def=definition).restore(tf.Session(), path)
    assert not target.exists()


def test_the_savers_own_nodes_run(tmp_path):
    variables = [tf.Variable([1, 2]), tf.Variable("text", use_resource=True)]
    definition = tf.train.Saver().saver_def
    feed, session = {definition.filename_tensor_name: str(tmp_path / "model")}, tf.Session()
    started().run(definition.save_tensor_name, feed)
    session.run(definition.restore_op_name, feed)
    assert session.run(variables[0]).tolist() == [1, 2]
    assert session.run(variables[1]) == b"text"


def test_a_mutable_table_is_saved_with_the_variables(tmp_path):
    w, table = tf.Variable(1.0), tf.lookup.experimental.MutableHashTable(tf.string, tf.int32, -1)
    saver, first, second = tf.train.Saver(), started(), tf.Session()
    first.run(table.insert(["a"], [4]))
    path = saver.save(first, str(tmp_path / "model"))
    saver.restore(second, path)
    assert second.run([w, table.lookup("a")]) == [1, 4]
    assert tf.train.load_variable(path, "MutableHashTable-values").tolist() == [4]


def test_an_old_saver_writes_a_meta_graph_that_reads_its_checkpoint(tmp_path):
    saver, session = tf.train.import_meta_graph(str(STORED / "v1.meta")), tf.Session()
    saver.restore(session, str(STORED / "v1"))
    path = saver.save(session, str(tmp_path / "model"))
    with tf.Graph().as_default(), tf.Session() as other:
        definition = tf.train.import_meta_graph(path + ".meta").saver_def
        assert "RestoreSlice" not in {node.type for node in other.graph.get_operations()}
        other.run(definition.restore_op_name, {definition.filename_tensor_name: path})
        assert other.run("y:0", ONES) == 7


def test_reshape_and_a_finalized_graph(tmp_path):
    path, w = saved(tmp_path, w=[1, 2]), tf.Variable([[0], [0]], name="w")
    saver, session = tf.train.Saver(reshape=True), tf.Session()
    session.graph.finalize()
    saver.restore(session, path)
    assert session.run(w).tolist() == [[1], [2]]


def test_old_checkpoints_are_deleted(tmp_path):
    step = tf.train.get_or_create_global_step()
    saver, session, prefix = tf.train.Saver(max_to_keep=2), started(), str(tmp_path / "m")
    for number in (step, 1, np.int64(2)):
        saver.save(session, prefix, number)
    assert saver.last_checkpoints == [prefix + "-1", prefix + "-2"]
    assert not list(tmp_path.glob("m-0*"))
    later = tf.train.Saver(max_to_keep=2)
    state = tf.train.get_checkpoint_state(tmp_path)
    later.recover_last_checkpoints([prefix + "-0", *state.all_model_checkpoint_paths])
    assert later.save(session, prefix, 3) == tf.train.latest_checkpoint(tmp_path)
    assert [tf.train.checkpoint_exists(f"{prefix}-{n}") for n in (1, 2)] == [False, True]
    assert list(tf.train.checkpoints_iterator(tmp_path, timeout=0)) == [prefix + "-3"]


def test_a_checkpoint_is_kept_every_so_often(tmp_path):
    tf.Variable(0)
    saver, session = tf.train.Saver(max_to_keep=1, keep_checkpoint_every_n_hours=1e-12), started()
    first, second = (saver.save(session, str(tmp_path / "m"), step) for step in range(2))
    assert saver.last_checkpoints == [second]
    assert tf.train.checkpoint_exists(first)


@pytest.mark.parametrize("absolute", [False, True])
def test_a_folder_with_relative_paths_can_move(absolute, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    tf.Variable(0)
    path = str(tmp_path / "old/m") if absolute else "old/m"
    tf.train.Saver(save_relative_paths=absolute).save(started(), path)
    os.rename("old", "new")
    assert tf.train.latest_checkpoint("new") == "new/m"
    assert tf.train.latest_checkpoint("old") is None


def test_bad_arguments(tmp_path):
    with pytest.raises(ValueError, match="No variables"):
        tf.train.Saver()
    w = tf.Variable(0)
    with pytest.raises(TypeError):
        tf.train.Saver([tf.constant(1)])
    with pytest.raises(ValueError, match="two names"):
        tf.train.Saver({"a": w, "b": w})
    for path in (None, str(tmp_path / "absent")):
        with pytest.raises(ValueError, match="save_path"):
            tf.train.Saver().restore(tf.Session(), path)
    with pytest.raises(tf.errors.FailedPreconditionError):
        tf.train.Saver().save(tf.Session(), str(tmp_path / "model"))
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("resource", [False, True])
def test_a_variable_passes_through_its_proto(resource):
    w = tf.Variable([1.0], trainable=False, use_resource=resource)
    copy = tf.Variable(variable_def=w.to_proto())
    assert (type(copy), copy.to_proto(), copy.shape) == (type(w), w.to_proto(), [1])
    assert started().run(copy.assign_add([1.0])) == 2
    assert w.to_proto("elsewhere") is None


def test_init_from_checkpoint(tmp_path):
    saved(tmp_path, **{"old/a": 1.0, "old/b": [2.0], "c": 3.0})
    with tf.variable_scope("new"):
        a, b = tf.get_variable("a", []), tf.get_variable("b", [1], use_resource=True)
    d, e = tf.get_variable("d", []), tf.Variable(0.0)
    tf.train.init_from_checkpoint(tmp_path, {"old/": "new/", "c": "d", "old/a": e})
    assert started().run([a, b, d, e]) == [1, [2], 3, 1]
    with pytest.raises(ValueError, match="old/b"):
        tf.train.init_from_checkpoint(tmp_path, {"old/b": d})


def test_write_graph(tmp_path):
    tf.constant(1, name="one")
    graph = tf.get_default_graph()
    assert 'name: "one"' in Path(tf.io.write_graph(graph, tmp_path / "a", "g.pbtxt")).read_text()
    data = Path(tf.train.write_graph(graph, tmp_path, "g.pb", as_text=False)).read_bytes()
    assert tf.GraphDef.FromString(data) == graph.as_graph_def()

import errno
import os
import pathlib

import numpy as np
import pytest

import plait as tf
from plait._src.formats.saved_models import read_saved_model

ROWS = tf.TensorSpec([None, 2], name="x")


class Halver(tf.Module):
    def __init__(self, scale=3.0):
        self.scale = tf.Variable(scale, name="scale")
        self.parts = [{"history": tf.Variable([1.0], shape=[None])}]

    @tf.function(input_signature=[ROWS])
    def __call__(self, x):
        x *= self.scale
        while tf.reduce_max(x) > 4:
            x /= 2
        return x


def reloaded(model, folder, *args, **kwargs):
    tf.saved_model.save(model, folder, *args, **kwargs)
    return tf.saved_model.load(folder)


def holding(**children):
    model = tf.Module()
    for name, child in children.items():
        setattr(model, name, child)
    return model


def slope(function, x):
    x = tf.constant(x)
    with tf.GradientTape() as tape:
        tape.watch(x)
        y = function(x)
    return tape.gradient(y, x).numpy().tolist()


def test_the_only_function_is_the_default_signature_and_survives_a_second_save(tmp_path):
    model = Halver()
    model.parts[0]["history"].assign([1.0, 2.0])
    loaded = reloaded(reloaded(model, tmp_path / "first"), tmp_path / "second")
    outputs = loaded.signatures["serving_default"](x=tf.constant([[4.0, 1.0]]))
    assert outputs["output_0"].numpy().tolist() == [[3.0, 0.75]]
    assert loaded.parts[0]["history"].numpy().tolist() == [1.0, 2.0]
    assert loaded.parts[0]["history"].assign([5.0]).numpy().tolist() == [5.0]


def test_a_model_from_an_earlier_release_loads():
    loaded = tf.saved_model.load(pathlib.Path(__file__).parent / "stored" / "plait_module")
    assert loaded(tf.constant([[4.0, 1.0]])).numpy().tolist() == [[3.0, 0.75]]


def test_loops_start_with_one_pair_of_the_counters_that_tensorflow_differentiates_by(tmp_path):
    model, found = Halver(), []
    for _ in range(2):
        model = reloaded(model, tmp_path)
        functions = read_saved_model(tmp_path).meta_graphs[0].graph_def.library.function
        loop = next(node for each in functions for node in each.node_def if "While" in node.op)
        found.append([tf.as_dtype(x) for x in loop.attr["T"].list.type[:3]])
    assert found == [[tf.int32, tf.int32, tf.float32]] * 2


def test_a_version_1_model_is_saved_again_with_its_table_and_its_frames(tmp_path):
    model = tf.saved_model.load(pathlib.Path(__file__).parent / "stored/tensorflow_session_frames")
    for name in ("first", "second"):
        model = reloaded(model, tmp_path / name, model.signatures)
        serve = model.signatures["serving_default"]
        assert [int(serve(tf.constant(word))["result"]) for word in "abc"] == [40, 40, 32]


def test_a_function_with_switches_that_changes_state_is_refused(tmp_path):
    stored = tf.saved_model.load(pathlib.Path(__file__).parent / "stored/tensorflow_session_frames")
    written, total = stored.graph.as_graph_def(), tf.Variable(0)

    @tf.function(input_signature=[tf.TensorSpec([], tf.int32)])
    def add(x):
        (y,) = tf.import_graph_def(written, {"cond/Merge:0": x}, ["while/Exit:0"])
        return total.assign_add(y)

    with pytest.raises(tf.errors.UnimplementedError, match="cannot change state"):
        tf.saved_model.save(holding(add=add, total=total), tmp_path)


def test_each_trace_and_large_constant_is_kept(tmp_path):
    table = tf.range(500)
    pick = tf.function(lambda index, twice=False: tf.gather(table, index) * (1 + twice))
    pick(tf.constant(1)), pick(tf.constant(1), twice=True)
    loaded = reloaded(holding(pick=pick), tmp_path)
    assert [int(loaded.pick(tf.constant(499), twice)) for twice in (False, True)] == [499, 998]


def test_tables_and_assets_serve_from_objects_and_from_a_session(tmp_path):
    words = tmp_path / "words.txt"
    words.write_text("a\nb\n")
    lines = tf.lookup.TextFileInitializer(str(words), tf.string, -2, tf.int64, -1)
    model = holding(
        static=tf.lookup.StaticHashTable(lines, -1),
        mutable=tf.lookup.experimental.MutableHashTable(tf.string, tf.int64, 0),
        asset=tf.saved_model.Asset(words),
    )
    model.mutable.insert(["b"], tf.constant([10], tf.int64))
    model.find = tf.function(
        lambda word: (model.static[word] + model.mutable[word], tf.io.read_file(model.asset)),
        [tf.TensorSpec([], tf.string)],
    )
    tf.saved_model.save(model, tmp_path / "first")
    words.unlink()
    loaded = reloaded(tf.saved_model.load(tmp_path / "first"), tmp_path / "second")
    assert [x.numpy() for x in loaded.find("b")] == [11, b"a\nb\n"]
    with tf.Graph().as_default(), tf.compat.v1.Session() as session:
        meta_graph = tf.compat.v1.saved_model.load(session, ["serve"], tmp_path / "second")
        signature = meta_graph.signature_def["serving_default"]
        fetches = [signature.outputs[f"output_{index}"].name for index in range(2)]
        assert session.run(fetches, {signature.inputs["word"].name: "b"}) == [11, b"a\nb\n"]


def test_a_custom_gradient_is_saved_unless_the_options_say_otherwise(tmp_path):
    @tf.custom_gradient
    def rounded(x):
        square = x * x
        return tf.round(x), lambda dy: dy * square

    model = holding(f=tf.function(rounded, [tf.TensorSpec([])]))
    loaded = reloaded(model, tmp_path)
    assert slope(loaded.f, 3.0) == slope(reloaded(loaded, tmp_path).f, 3.0) == 9.0
    options = tf.saved_model.SaveOptions(experimental_custom_gradients=False)
    loaded = reloaded(model, tmp_path, options=options)
    assert float(loaded.f(2.75)) == 3.0
    with pytest.raises(LookupError, match="custom gradient"):
        slope(loaded.f, 3.0)


def test_a_training_step_through_a_loop_is_saved(tmp_path):
    weight = tf.Variable(np.eye(40, dtype="f"))

    @tf.function(input_signature=[tf.TensorSpec([None, 40])])
    def step(x):
        with tf.GradientTape() as tape:
            for _ in tf.range(3):
                x @= weight
        return tape.gradient(x, weight)

    loaded = reloaded(holding(weight=weight, step=step), tmp_path)
    np.testing.assert_array_equal(loaded.step(tf.ones([2, 40])), np.full((40, 40), 6.0))


def test_what_cannot_be_saved_is_named_and_nothing_is_written(tmp_path):
    stray, folder = tf.Variable(1.0, name="stray"), tmp_path / "model"
    with pytest.raises(AssertionError, match=r"'stray:0'.*untracked"):
        tf.saved_model.save(holding(f=tf.function(lambda: stray + 1, [])), folder)
    python = tf.function(lambda: tf.py_function(lambda: 1.0, [], tf.float32), [])
    with pytest.raises(tf.errors.UnimplementedError, match="EagerPyFunc"):
        tf.saved_model.save(holding(f=python), folder)
    with pytest.raises(ValueError, match="input_signature"):
        tf.saved_model.save(holding(), folder, tf.function(lambda x: x))
    with pytest.raises(ValueError, match="output_0"):
        tf.saved_model.save(holding(), folder, tf.function(lambda x: [[x]], [ROWS]))
    with pytest.raises(ValueError, match="trackable"):
        tf.saved_model.save(3, folder)
    assert not folder.exists()


@pytest.mark.parametrize("failure", [KeyboardInterrupt(), OSError(errno.ENOSPC, "No space")])
def test_a_save_that_stops_at_any_rename_leaves_one_whole_model(tmp_path, monkeypatch, failure):
    old = holding(v=tf.Variable(1.0))
    new = holding(other=tf.Variable([2.0, 3.0]), v=tf.Variable(4))
    (tmp_path / "notes").write_text("mine")
    replace, seen = os.replace, []
    for allowed in range(100):
        tf.saved_model.save(old, tmp_path)
        assert not [path for path in tmp_path.rglob("*") if path.is_symlink() or ".s" in path.name]
        turns = iter(range(allowed))

        def failing(*paths, turns=turns):
            if next(turns, None) is None:
                raise failure
            replace(*paths)

        with monkeypatch.context() as patch:
            patch.setattr(os, "replace", failing)
            try:
                tf.saved_model.save(new, tmp_path)
                break
            except (KeyboardInterrupt, tf.errors.ResourceExhaustedError):
                pass
        loaded = tf.saved_model.load(tmp_path)
        seen.append((float(loaded.v), hasattr(loaded, "other")))
    assert seen == sorted(seen) and set(seen) == {(1.0, False), (4.0, True)}
    assert (tmp_path / "notes").read_text() == "mine"


def test_nested_bodies_take_a_variable_by_value_and_keep_its_gradient(tmp_path):
    factor = tf.Variable(2.0)

    @tf.function(input_signature=[tf.TensorSpec([])])
    def power(x):
        for _ in tf.range(2):
            for _ in tf.range(2):
                x *= factor
        return x

    loaded = reloaded(holding(factor=factor, power=power), tmp_path)
    with tf.GradientTape() as tape:
        y = loaded.power(tf.constant(1.0))
    assert float(tape.gradient(y, loaded.factor)) == 32.0
    functions = read_saved_model(tmp_path).meta_graphs[0].graph_def.library.function
    loops = [node for each in functions for node in each.node_def if "While" in node.op]
    assert {node.op for node in loops} == {"StatelessWhile"}


def test_an_optimizer_goes_on_from_its_saved_slots(tmp_path):
    model = holding(v=tf.Variable(1.0), optimizer=tf.compat.v1.train.MomentumOptimizer(0.25, 0.5))
    model.step = tf.function(lambda: model.optimizer.apply_gradients([(model.v * 1, model.v)]), [])
    model.step()
    loaded = reloaded(model, tmp_path)
    model.step(), loaded.step()
    assert float(loaded.v) == float(model.v) == 0.4375


def test_a_session_finds_signatures_and_the_saver_under_tensorflows_names(tmp_path):
    model, specs = tf.Module(), [tf.TensorSpec([None])]
    model.scale = tf.Variable(3.0)
    model.table = tf.lookup.StaticHashTable(tf.lookup.KeyValueTensorInitializer([1], [2]), 0)
    signatures = {
        "train": tf.function(lambda x: x * model.scale, specs),
        "score": tf.function(lambda x: x + model.scale, specs),
        "pure": tf.function(lambda x: x * 2, specs),
    }
    tf.saved_model.save(model, str(tmp_path), signatures)
    with tf.compat.v1.Session(graph=tf.Graph()) as session:
        saver = tf.compat.v1.saved_model.load(session, ["serve"], str(tmp_path)).saver_def
        fetches = ["StatefulPartitionedCall:0", "StatefulPartitionedCall_1:0", "PartitionedCall:0"]
        found = session.run(fetches, {f"{key}_x:0": [5] for key in signatures})
    assert [each.tolist() for each in found] == [[8], [15], [10]]
    assert saver.save_tensor_name == "StatefulPartitionedCall_3:0"
    assert saver.restore_op_name == "StatefulPartitionedCall_4"

"""Version 1's SavedModels: loading them into a session, and writing them from one."""

import shutil
from pathlib import Path

import numpy as np
import pytest

import plait.compat.v1 as tf
from plait._src.formats.recognition import describe_unreadable
from plait._src.formats.saved_models import read_saved_model
from tests.commands import ROOT, model_folder, output_of

STORED = Path(__file__).parent / "stored"
saved_model = tf.saved_model


def answers(folder, scope=None):
    with tf.Graph().as_default(), tf.Session() as session:
        signatures = saved_model.loader.load(session, ["serve"], folder, scope).signature_def

        def call(key, value):
            (x,), (y,) = [
                [saved_model.get_tensor_from_tensor_info(i, None, scope) for i in side.values()]
                for side in (signatures[key].inputs, signatures[key].outputs)
            ]
            return session.run(y, {x: value}).tolist()

        return call("serving_default", [[3, 4]]), call("index", ["cat", "dog"])


def write_model(folder, words, as_text=False):
    Path(words).write_text("ant\nbee\ncat\n")
    with tf.Graph().as_default(), tf.Session() as session:
        x, word = tf.placeholder(tf.float32, [None, 2]), tf.placeholder(tf.string, [None])
        weights, file = tf.Variable([[1.0], [2.0]]), tf.constant(str(words))
        source = tf.lookup.TextFileInitializer(file, tf.string, -2, tf.int64, -1)
        table, predict = tf.lookup.StaticHashTable(source, -1), saved_model.predict_signature_def
        signatures = {
            "serving_default": predict({"rows": x}, {"sums": tf.matmul(x, weights)}),
            "index": predict({"words": word}, {"ids": table.lookup(word)}),
        }
        session.run(weights.initializer)
        builder = saved_model.builder.SavedModelBuilder(folder)
        builder.add_meta_graph_and_variables(
            session, ["serve"], signatures, [file], main_op=tf.tables_initializer()
        )
        builder.save(as_text)
    Path(words).unlink()


@pytest.fixture
def edited(tmp_path):
    """Copies TensorFlow's model, and changes its MetaGraph."""

    def edit(change):
        folder = shutil.copytree(STORED / "tensorflow_session_model", tmp_path / "model")
        message = read_saved_model(folder)
        change(message.meta_graphs[0])
        (folder / "saved_model.pb").write_bytes(message.SerializeToString())
        return folder

    return edit


@pytest.mark.parametrize("scope", [None, "inner"])
@pytest.mark.parametrize("writer", ["tensorflow", "plait"])
def test_stored_models_load(writer, scope):
    assert answers(STORED / f"{writer}_session_model", scope) == ([[11]], [2, -1])


@pytest.mark.parametrize("as_text", [False, True])
def test_a_written_model_loads(tmp_path, as_text):
    write_model(tmp_path / "model", tmp_path / "words.txt", as_text)
    assert answers(tmp_path / "model") == ([[11]], [2, -1])
    with pytest.raises(AssertionError, match="already exists"):
        saved_model.Builder(tmp_path / "model")


def asset_field(meta_graph):
    packed = meta_graph.collection_def["saved_model_assets"].any_list.value[0]
    meta_graph.asset_file_def.add().ParseFromString(packed.value)
    del meta_graph.collection_def["saved_model_assets"]
    return meta_graph.asset_file_def[0]


def legacy_init_op(meta_graph):
    collections = meta_graph.collection_def
    collections["legacy_init_op"].CopyFrom(collections["saved_model_main_op"])
    del collections["saved_model_main_op"]


def init_signature(meta_graph):
    key, names = "__saved_model_init_op", meta_graph.collection_def["saved_model_main_op"].node_list
    meta_graph.signature_def[key].outputs[key].name = names.value[0]
    del meta_graph.collection_def["saved_model_main_op"]


@pytest.mark.parametrize("change", [asset_field, legacy_init_op, init_signature])
def test_every_convention_for_assets_and_the_init_op(edited, change):
    assert answers(edited(change)) == ([[11]], [2, -1])


def test_an_asset_may_not_leave_the_folder(edited):
    folder = edited(lambda graph: setattr(asset_field(graph), "filename", "../../words.txt"))
    with pytest.raises(ValueError, match="outside the model's folder"):
        answers(folder)


@pytest.mark.parametrize("writes", [False, True])
def test_the_init_op_is_confined(tmp_path, writes):
    (tmp_path / "words.txt").write_text("ant\n")
    with tf.Graph().as_default(), tf.Session() as session:
        path = str(tmp_path / "words.txt")
        source = tf.lookup.TextFileInitializer(path, tf.string, -2, tf.int64, -1)
        tf.lookup.StaticHashTable(source, -1)
        init = tf.write_file(str(tmp_path / "model/new"), "") if writes else tf.tables_initializer()
        builder = saved_model.Builder(tmp_path / "model")
        builder.add_meta_graph_and_variables(session, ["serve"], main_op=init)
        builder.save()
    with pytest.raises(tf.errors.PermissionDeniedError):
        answers(tmp_path / "model")
    assert not (tmp_path / "model/new").exists()
    assert tf.io.read_file(path).numpy() == b"ant\n"


def test_wrong_tags_and_folders(tmp_path):
    with tf.Graph().as_default(), tf.Session() as session:
        with pytest.raises(RuntimeError, match=r"Its tags are \['serve'\]"):
            saved_model.load(session, ["train"], STORED / "tensorflow_session_model")
        with pytest.raises(OSError, match="does not exist"):
            saved_model.load(session, ["serve"], tmp_path)
    assert not saved_model.contains_saved_model(tmp_path)


def test_simple_save_and_signatures(tmp_path):
    with tf.Graph().as_default(), tf.Session() as session:
        text, x = tf.placeholder(tf.string), tf.placeholder(tf.float32, [])
        saved_model.simple_save(session, tmp_path, {"x": x}, {"y": tf.negative(x, "y")})
        assert saved_model.is_valid_signature(saved_model.regression_signature_def(text, x))
        classify = saved_model.classification_signature_def(text, None, x)
        assert saved_model.is_valid_signature(classify) and list(classify.outputs) == ["scores"]
        assert classify.inputs["inputs"].tensor_shape.unknown_rank
        assert not saved_model.is_valid_signature(saved_model.build_signature_def())
        with pytest.raises(ValueError, match="string tensor"):
            saved_model.regression_signature_def(x, x)
    with tf.Graph().as_default(), tf.Session() as session:
        saved_model.load(session, [saved_model.tag_constants.SERVING], tmp_path)
        assert session.run("y:0", {x.name: np.float32(2)}) == -2


@pytest.mark.parametrize(
    ("content", "kind"),
    [
        (b"", "empty"),
        (b"version https://git-lfs.github.com/spec/v1\n", "Git LFS pointer"),
        (b"\x89HDF\r\n\x1a\n", ".h5"),
        (b"PK\x03\x04 keras_version", ".keras"),
        (b"\x1c\0\0\0TFL3", ".tflite"),
        (b"\x08\x07\x12\x07pytorch", "ONNX"),
        (b"\x08\x01\x12\xff\x01", "truncated"),
    ],
)
def test_other_files_are_named(tmp_path, content, kind):
    (tmp_path / "file").write_bytes(content)
    assert kind in describe_unreadable(tmp_path / "file").removeprefix(str(tmp_path))


@pytest.mark.parametrize("name", ["half_plus_two", "keras_lstm"])
def test_published_models(name):
    assert not output_of("python", ROOT / "benchmarks/time_model.py", model_folder(name), "--check")

"""Models with a `DenseHashTable`. The stored one is `words_model` as TensorFlow 2.22 saved it."""

import pickle
from pathlib import Path

import pytest

import plait as tf

STORED = Path(__file__).parent / "stored" / "tensorflow_dense_table"


def words_model(default=-1, values=(1, 2)):
    model = tf.Module()
    model.t = tf.lookup.experimental.DenseHashTable(tf.string, tf.int64, default, "", "$", 8)
    model.t.insert(["a", "b"], tf.constant(values, tf.int64))
    model.f = tf.function(lambda k: model.t.lookup(k), [tf.TensorSpec([None], tf.string)])
    return model


def test_tensorflows_model_loads_pickles_and_is_saved_again(tmp_path):
    loaded = tf.saved_model.load(STORED)
    tf.saved_model.save(loaded, tmp_path)
    for model in loaded, pickle.loads(pickle.dumps(loaded)), tf.saved_model.load(tmp_path):
        assert model.f(["b", "z", "a"]).numpy().tolist() == [2, -1, 1]
        with pytest.raises(tf.errors.InvalidArgumentError, match="empty_key"):
            model.f([""])


def test_empty_buckets_do_not_become_entries(tmp_path):
    model = words_model([0, 0], [[1, 2], [3, 4]])
    model.count = tf.function(lambda: model.t.size(), [])
    tf.saved_model.save(model, tmp_path)
    loaded = tf.saved_model.load(tmp_path)
    assert loaded.count() == 2
    assert loaded.f(["b", "z"]).numpy().tolist() == [[3, 4], [0, 0]]


@pytest.mark.parametrize("is_stored", [False, True])
def test_a_session_serves_the_model(is_stored, tmp_path):
    model = words_model()
    tf.saved_model.save(model, tmp_path, model.f)
    with tf.compat.v1.Session(graph=tf.Graph()) as session:
        folder = str(STORED if is_stored else tmp_path)
        meta_graph = tf.compat.v1.saved_model.load(session, ["serve"], folder)
        signature = meta_graph.signature_def["serving_default"]
        (output,) = signature.outputs.values()
        assert session.run(output.name, {signature.inputs["k"].name: ["b", "z"]}).tolist() == [
            2,
            -1,
        ]


def test_an_export_has_the_empty_key_in_unused_buckets():
    keys, values = (x.numpy()[:, 0].tolist() for x in words_model().t.export())
    assert dict(zip(keys, values, strict=True)) == {b"": 0, b"a": 1, b"b": 2}

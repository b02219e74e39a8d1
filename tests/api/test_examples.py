"""Parsing `Example` and `SequenceExample` records, and hashing many strings."""

import numpy as np
import pytest

import plait as tf

io, train, v1 = tf.io, tf.train, tf.compat.v1


def numbers(*values):
    return train.Feature(int64_list=train.Int64List(value=values))


def texts(*values):
    return train.Feature(bytes_list=train.BytesList(value=values))


def example(**features):
    return train.Example(features=train.Features(feature=features)).SerializeToString()


BATCH = [example(a=numbers(1, 2), b=texts(b"x\0"), c=numbers(1, 2, 3)), example(c=numbers(4))]
FEATURES = {
    "a": io.FixedLenFeature([2], tf.int64, [8, 9]),
    "b": io.VarLenFeature(tf.string),
    "c": io.FixedLenSequenceFeature([], tf.int64, allow_missing=True, default_value=-1),
}


def test_a_batch():
    parsed = io.parse_example(BATCH, FEATURES)
    assert parsed["a"].numpy().tolist() == [[1, 2], [8, 9]]
    assert tf.sparse.to_dense(parsed["b"]).numpy().tolist() == [[b"x\0"], [b""]]
    assert parsed["c"].numpy().tolist() == [[1, 2, 3], [4, -1, -1]]


def test_single_records_in_a_dataset():
    dataset = tf.data.Dataset.from_tensor_slices(BATCH)
    dataset = dataset.map(lambda record: io.parse_single_example(record, FEATURES))
    assert dataset.element_spec["a"].shape == [2]
    assert [item["c"].numpy().tolist() for item in dataset] == [[1, 2, 3], [4]]


@pytest.mark.parametrize(
    "features, error, message",
    [
        ({"b": io.FixedLenFeature([], tf.string)}, tf.errors.InvalidArgumentError, "required"),
        ({"c": io.FixedLenFeature([3], tf.int64)}, tf.errors.InvalidArgumentError, "1 values"),
        ({"a": io.VarLenFeature(tf.float32)}, tf.errors.InvalidArgumentError, "int64_list"),
        ({"a": io.FixedLenFeature([None], tf.int64)}, ValueError, "known"),
        ({"a": io.FixedLenSequenceFeature([], tf.int64)}, ValueError, "allow_missing"),
        ({}, ValueError, "empty"),
    ],
)
def test_refusals(features, error, message):
    with pytest.raises(error, match=message):
        io.parse_example(BATCH, features)


def test_a_sequence_example():
    record = train.SequenceExample(context=train.Features(feature={"id": numbers(7)}))
    record.feature_lists.feature_list["x"].feature.extend([numbers(1, 2), numbers(3, 4)])
    record.feature_lists.feature_list["y"].feature.extend([texts(), texts(b"a", b"b")])
    context, lists = io.parse_single_sequence_example(
        record.SerializeToString(),
        {"id": io.FixedLenFeature([], tf.int64)},
        {"x": io.FixedLenSequenceFeature([2], tf.int64), "y": io.VarLenFeature(tf.string)},
    )
    assert context["id"] == 7
    assert lists["x"].numpy().tolist() == [[1, 2], [3, 4]]
    assert lists["y"].indices.numpy().tolist() == [[1, 0], [1, 1]]


def test_lists_of_inputs_and_outputs_pass_through_a_file():
    parse = tf.function(lambda records: io.parse_example(records, FEATURES)["c"])
    with tf.Graph().as_default() as graph:
        tf.identity(parse(tf.constant(BATCH)), name="new")
        former = tf.raw_ops.ParseExample(
            serialized=BATCH,
            names=tf.constant([], tf.string),
            sparse_keys=["b", "b"],
            dense_keys=["a"],
            dense_defaults=[np.int64([8, 9])],
            sparse_types=[tf.string] * 2,
            dense_shapes=[[2]],
        )
        tf.identity(former.dense_values[0], name="old")
    with tf.Graph().as_default(), v1.Session() as session:
        tf.import_graph_def(graph.as_graph_def(), name="")
        new, old = session.run(["new:0", "old:0"])
    assert (new.tolist(), old.tolist()) == ([[1, 2, 3], [4, -1, -1]], [[1, 2], [8, 9]])

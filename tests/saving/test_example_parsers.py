"""`SparseFeature`, and the parsers in version 1's graphs. The answers are TensorFlow's."""

import pathlib

import pytest

import plait as tf
from tests.ops.records.examples import EXAMPLE, STEPS

STORED = pathlib.Path(__file__).parent / "stored"


def record(i, j, v):
    example = tf.train.Example()
    features = example.features.feature
    features["i"].int64_list.value.extend(i)
    features["j"].int64_list.value.extend(j)
    features["v"].float_list.value.extend(v)
    return example.SerializeToString()


def parts(sparse):
    return [part.numpy().tolist() for part in (sparse.indices, sparse.values, sparse.dense_shape)]


@pytest.mark.parametrize(
    ("keys", "size", "is_sorted", "expected"),
    [
        ("i", 5, False, [[[0, 1], [0, 3], [2, 2]], [1.5, 0.5, 4], [3, 5]]),
        ("i", 5, True, [[[0, 3], [0, 1], [2, 2]], [0.5, 1.5, 4], [3, 5]]),
        (["i", "j"], [5, 3], False, [[[0, 1, 2], [0, 3, 0], [2, 2, 1]], [1.5, 0.5, 4], [3, 5, 3]]),
    ],
)
def test_sparse_features(keys, size, is_sorted, expected):
    records = [record([3, 1], [0, 2], [0.5, 1.5]), record([], [], []), record([2], [1], [4])]
    features = {"s": tf.io.SparseFeature(keys, "v", tf.float32, size, is_sorted)}
    parsed = tf.function(lambda x: tf.io.parse_example(x, features))(tf.constant(records))
    assert list(parsed) == ["s"] and parts(parsed["s"]) == expected
    indices, values, shape = expected
    first = [[row[1:] for row in indices[:2]], values[:2], shape[1:]]
    assert parts(tf.io.parse_single_example(records[0], features)["s"]) == first


def test_a_key_of_two_types():
    features = {
        "s": tf.io.SparseFeature("i", "v", tf.float32, 5),
        "i": tf.io.VarLenFeature("string"),
    }
    with pytest.raises(ValueError, match="Conflicting type"):
        tf.io.parse_example([b""], features)


@pytest.mark.usefixtures("v1_mode")
def test_the_parsers_of_an_old_graph():
    v1 = tf.compat.v1
    data = (STORED / "parsers_by_tensorflow_1.pb").read_bytes()
    v1.import_graph_def(v1.GraphDef.FromString(data), name="")
    nodes = [n for n in v1.get_default_graph().get_operations() if n.type.startswith("Parse")]
    with v1.Session() as session:
        found = session.run([list(node.outputs) for node in nodes], {"x:0": EXAMPLE + STEPS})
    context = [[[0], [1]], [1, 2], [2]]
    assert [[value.tolist() for value in values] for values in found] == [
        [*context, [], [1, 2]],
        [*context, [1, 2], [], [], [0, 0], [3, 4], []],
        [[[0, 0], [1, 0]], [3, 4], [2, 1]],
        [
            [[0, 0], [0, 1]],
            [1, 2],
            [2, 2],
            [[1, 2]] * 2,
            [],
            [],
            [2, 0, 0],
            [[3, 4], [0, 0]],
            [2, 0],
        ],
    ]

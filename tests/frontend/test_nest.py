import collections

import pytest

import plait as tf

Pair = collections.namedtuple("Pair", "left right")


def test_dictionaries_flatten_by_sorted_key_and_keep_their_order():
    structure = collections.OrderedDict(z=Pair(1, [2, "text"]), a={"k": None})
    assert tf.nest.flatten(structure) == [None, 1, 2, "text"]
    packed = tf.nest.pack_sequence_as(structure, [0, 1, 2, 3])
    assert list(packed.items()) == [("z", Pair(1, [2, 3])), ("a", {"k": 0})]
    assert type(packed["z"]) is Pair


def test_map_structure_keeps_a_default_factory():
    counts = collections.defaultdict(list, a=1)
    total = tf.nest.map_structure(lambda x, y: x + y, counts, {"a": 2})
    assert total == {"a": 3} and total["new"] == []


@pytest.mark.parametrize(
    ("left", "right", "error"),
    [
        ([1], (1,), TypeError),
        ([1], [1, 2], ValueError),
        ([1], [[1]], ValueError),
        ({"a": 1}, {"b": 1}, ValueError),
        (Pair(1, 2), (1, 2), TypeError),
    ],
)
def test_different_structures_are_refused(left, right, error):
    with pytest.raises(error, match="same nested structure"):
        tf.nest.assert_same_structure(left, right)


def test_packing_needs_the_right_number_of_leaves():
    with pytest.raises(ValueError, match="2 leaves"):
        tf.nest.pack_sequence_as([1, 2], [1])


def test_composites_open_only_on_request():
    slices = tf.IndexedSlices(tf.ones([1, 2]), tf.constant([3]), tf.constant([5, 2]))
    assert tf.nest.flatten([slices]) == [slices]
    (doubled,) = tf.nest.map_structure(lambda x: x * 2, [slices], expand_composites=True)
    assert doubled.indices.numpy().tolist() == [6]
    assert doubled.dense_shape.numpy().tolist() == [10, 4]

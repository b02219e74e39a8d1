import itertools

import numpy as np
import pytest

import plait as tf
from tests.api import ragged_programs
from tests.api.recorded_programs import compare


@pytest.mark.parametrize("traced", [False, True])
@pytest.mark.parametrize("name", ragged_programs.PROGRAMS)
def test_ragged_tensors_are_tensorflows(name, traced):
    compare(tf, ragged_programs, name, traced)


def test_rows_read_as_lists_and_arrays():
    rows = tf.ragged.constant([[1, 2], [3]])
    assert rows.to_list() == [row.numpy().tolist() for row in rows] == [[1, 2], [3]]
    assert rows.numpy().dtype == object and rows.numpy()[1].tolist() == [3]
    np.testing.assert_array_equal(tf.ragged.constant([[1], [2]]).numpy(), [[1], [2]])
    assert tf.is_tensor(rows) and tf.is_tensor(rows.to_sparse())


def test_a_dataset_maps_to_and_from_ragged_elements():
    words = tf.data.Dataset.from_tensor_slices(["a b", "c", "d"]).batch(2).map(tf.strings.split)
    assert words.element_spec == tf.RaggedTensorSpec([None, None], tf.string)
    assert [x.to_list() for x in words] == [[[b"a", b"b"], [b"c"]], [[b"d"]]]
    assert [x.to_list() for x in words.as_numpy_iterator()] == [x.to_list() for x in words]
    assert [x.shape for x in words.map(lambda x: x.to_tensor())] == [(2, 2), (1, 1)]


@pytest.mark.parametrize(
    "call",
    [
        lambda rows: rows * [[1], [2]],
        lambda rows: tf.ones(2, tf.int32) * rows,
        lambda rows: rows[None],
        lambda rows: tf.reduce_sum(rows, 0),
        lambda rows: tf.stack([rows, rows], 1),
        lambda rows: tf.RaggedTensor.from_row_lengths(rows, [2]),
        lambda rows: tf.ragged.constant([[[1], [2, 3]]]),
        lambda rows: tf.strings.split([["a b"]]),
        tf.data.Dataset.from_tensor_slices,
        lambda rows: tf.data.Dataset.range(2).map(lambda n: tf.ones([n, n])).ragged_batch(2),
        lambda rows: tf.data.Dataset.from_tensors(rows).batch(2),
        lambda rows: tf.data.Dataset.from_tensors(rows).unbatch(),
    ],
)
def test_other_operations_are_refused(call):
    with pytest.raises(NotImplementedError, match="one ragged dimension"):
        call(tf.ragged.constant([[1, 2], [3]]))


def test_other_methods_are_missing():
    with pytest.raises(AttributeError, match="merge_dims is not supported"):
        tf.ragged.constant([[1]]).merge_dims(0, 1)


@pytest.mark.parametrize("traced", [False, True])
@pytest.mark.parametrize("splits", [[1, 3], [0, 2], [0, 4, 3]])
def test_wrong_splits_are_errors(splits, traced):
    def make(splits):
        return tf.RaggedTensor.from_row_splits([1, 2, 3], splits)

    with pytest.raises(tf.errors.InvalidArgumentError, match="must rise from 0"):
        (tf.function(make) if traced else make)(tf.constant(splits))


def test_arguments_with_other_rows_are_an_error():
    first, second = tf.ragged.constant([[1], [2]]), tf.ragged.constant([[1, 2], []])
    with pytest.raises(tf.errors.InvalidArgumentError, match="same lengths"):
        tf.ragged.map_flat_values(tf.add, first, second)
    with pytest.raises(tf.errors.InvalidArgumentError, match="same lengths"):
        first + second
    with pytest.raises(tf.errors.InvalidArgumentError):
        tf.concat([first, second[:1]], 1)


def test_rows_are_sliced_as_lists_are():
    lists = [[1, 2, 3, 4], [], [5]]
    rows, bounds = tf.ragged.constant(lists), (None, -9, -2, 0, 1, 9)
    for key in itertools.starmap(slice, itertools.product(bounds, bounds, (None, 2, -1, -3))):
        assert rows[key, key].to_list() == [row[key] for row in lists[key]], key
    with pytest.raises(ValueError, match="may lack that column"):
        rows[:, 0]
    with pytest.raises(TypeError, match="takes integers"):
        rows[:, :0.5]


def test_strings_are_changed_one_by_one_and_indices_gather_rows():
    numbers = tf.strings.to_number(tf.strings.split(["1 0", "", "2"]), tf.int32)
    for look_up in tf.gather, tf.nn.embedding_lookup:
        assert look_up(tf.constant([[5], [6], [7]]), numbers).to_list() == [[[6], [5]], [], [[7]]]
    assert tf.strings.upper(tf.strings.split(["a b", "c"])).to_list() == [[b"A", b"B"], [b"C"]]


def test_a_sparse_tensor_has_the_sizes_of_its_dense_form():
    sparse = tf.ragged.constant([[1, 2, 3], [4]]).to_sparse()
    assert [f(sparse).numpy().tolist() for f in (tf.shape, tf.size, tf.rank)] == [[2, 3], 6, 2]

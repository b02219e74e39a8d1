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
    assert [[list(row) for row in x] for x in words.as_numpy_iterator()] == [
        x.to_list() for x in words
    ]
    assert [x.shape for x in words.map(lambda x: x.to_tensor())] == [(2, 2), (1, 1)]


@pytest.mark.parametrize(
    "call",
    [
        lambda rows: rows * [[1, 2], [3, 4]],
        lambda rows: tf.ones(2, tf.int32) * rows,
        lambda rows: tf.map_fn(tf.abs, rows, tf.RaggedTensorSpec([None, None], tf.int32)),
        lambda rows: rows[None],
        lambda rows: tf.reduce_sum(rows, 0),
        lambda rows: tf.stack([rows, rows], 1),
        lambda rows: tf.RaggedTensor.from_row_lengths(rows, [2]),
        lambda rows: tf.ragged.constant([[[1], [2, 3]]]),
        lambda rows: tf.strings.split([["a b"]]),
        lambda rows: tf.expand_dims(rows, 0),
        lambda rows: tf.clip_by_value([1, 2], rows, 3),
        lambda rows: tf.one_hot([1], rows),
        lambda rows: tf.expand_dims(tf.ones(2), rows),
        lambda rows: tf.constant(1) == [rows],
        lambda rows: tf.ragged.stack([tf.ones([1, 2])]),
        lambda rows: tf.data.Dataset.range(2).map(lambda n: tf.ones([n, n])).ragged_batch(2),
        lambda rows: tf.data.Dataset.from_tensors(rows).batch(2),
    ],
)
def test_other_operations_are_refused(call):
    with pytest.raises(NotImplementedError, match="one ragged dimension"):
        call(tf.ragged.constant([[1, 2], [3]]))


def test_other_methods_are_missing():
    with pytest.raises(AttributeError, match="row_partitions is not supported"):
        tf.ragged.constant([[1]]).row_partitions()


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


def test_a_sparse_matrix_with_gaps_is_not_ragged():
    with pytest.raises(tf.errors.InvalidArgumentError, match="have gaps"):
        tf.RaggedTensor.from_sparse(tf.sparse.from_dense([[0, 1]]))


def test_an_operand_needs_a_row_for_each_row():
    with pytest.raises(tf.errors.InvalidArgumentError):
        tf.add(tf.ragged.constant([[1], [2]]), [[1], [2], [3]])


def test_saved_functions_take_and_give_ragged_tensors(tmp_path):
    model = tf.Module()
    model.split = tf.function(lambda x: tf.strings.split(x), [tf.TensorSpec([None], tf.string)])
    model.count = tf.function(
        lambda rows: rows.row_lengths(), [tf.RaggedTensorSpec([None, None], tf.string)]
    )
    tf.saved_model.save(model, tmp_path)
    loaded = tf.saved_model.load(tmp_path)
    words = loaded.split(["a b", "", "c"])
    assert words.to_list() == [[b"a", b"b"], [], [b"c"]]
    assert loaded.count(words).numpy().tolist() == [2, 0, 1]


def test_empty_rows_are_printed():
    assert repr(tf.ragged.constant([[], []])) == "<tf.RaggedTensor [[], []]>"


def test_floats_are_printed_with_their_own_digits():
    assert repr(tf.ragged.constant([[0.1, 2], []])) == "<tf.RaggedTensor [[0.1, 2.0], []]>"


def test_a_dense_tensor_on_the_left_is_compared_with_each_value():
    rows, two = tf.ragged.constant([[1, 2], [3]]), tf.constant(2)
    assert (two == rows).to_list() == [[False, True], [False]]
    assert (two != rows).to_list() == [[True, False], [True]]


@pytest.mark.parametrize("rate", [0.0, 0.5])
def test_dropout_of_rows_uses_as_many_seeds_as_that_of_their_values(rate):
    rows, draws = tf.ragged.constant([[1.0, 2.0], [3.0]]), []
    for x in rows, rows.values:
        tf.random.set_seed(1)
        tf.nn.dropout(x, rate)
        draws.append(float(tf.random.uniform([])))
    assert draws[0] == draws[1]


@pytest.mark.parametrize(
    ("call", "kind", "words"),
    [
        (lambda rows: tf.nn.dropout(rows, 2.0), ValueError, "`rate`"),
        (lambda rows: tf.nn.dropout(rows, 0.5, [1]), ValueError, "`noise_shape`"),
        (lambda rows: tf.add_n(iter([rows, rows])), TypeError, "not an iterator"),
    ],
)
def test_a_wrong_call_with_rows_gives_one_error_that_names_the_cause(call, kind, words):
    with pytest.raises(kind, match=words) as raised:
        call(tf.ragged.constant([[1.0, 2.0], [3.0]]))
    assert raised.value.__context__ is None

"""Small corners of the API. The expected values are TensorFlow's."""

import pathlib

import numpy as np
import pytest

import plait as tf


@pytest.fixture(params=["eager", "open", "unknown"])
def call(request):
    """Calls a function on tensors: directly, or traced with open sizes or unknown ranks."""

    def run(function, *values):
        tensors = [tf.constant(value) for value in values]
        if request.param != "eager":
            shapes = [[None] * x.ndim if request.param == "open" else None for x in tensors]
            specs = [tf.TensorSpec(s, x.dtype) for s, x in zip(shapes, tensors, strict=True)]
            function = tf.function(function, input_signature=specs)
        return tf.nest.map_structure(lambda x: x.numpy().tolist(), function(*tensors))

    return run


def test_a_cross_puts_sparse_features_first_and_skips_rows_without_any(call):
    def crossed(words, numbers):
        flags = tf.SparseTensor([[1, 0], [1, 2]], [7, 9], [2, 3])
        result = tf.sparse.cross([words, flags, numbers], separator="-")
        return result.indices, result.values, result.dense_shape

    indices, values, shape = call(crossed, [["a", "b"], ["c", "d"]], [[5], [6]])
    assert values == [b"7-c-6", b"7-d-6", b"9-c-6", b"9-d-6"]
    assert (indices, shape) == ([[1, 0], [1, 1], [1, 2], [1, 3]], [2, 4])
    with pytest.raises(tf.errors.InvalidArgumentError, match="rows differ"):
        call(crossed, [["a"]], [[5], [6]])


def test_dropout_takes_a_seed_or_a_sampler(call):
    seeded = call(lambda x: tf.nn.experimental.stateless_dropout(x, 0.5, [1, 2]), [1.0] * 8)
    assert seeded == [2, 0, 2, 0, 0, 2, 0, 0]

    def ramp(shape, dtype):
        return tf.reshape(tf.range(4, dtype=dtype) / 4, shape)

    def dropped(x):
        return tf.nn.experimental.general_dropout(x, 0.5, ramp, [1, 4])

    assert call(dropped, [[1.0] * 4] * 2) == [[0, 0, 2, 2]] * 2


def test_an_impossible_op_with_a_list_of_outputs_fails_when_it_runs():
    def parsed(records):
        columns = tf.raw_ops.DecodeCSV(records=records, record_defaults=[[[1]], [2.0], ["c"]])
        assert [column.dtype for column in columns] == [tf.int32, tf.float32, tf.string]
        return columns[0]

    @tf.function(input_signature=[tf.TensorSpec(None, tf.string), tf.TensorSpec([], tf.bool)])
    def maybe(records, is_parsed):
        return tf.cond(is_parsed, lambda: parsed(records), lambda: tf.constant(0))

    assert maybe("1,2,3", False) == 0
    with pytest.raises(tf.errors.InvalidArgumentError, match="rank 2"):
        maybe("1,2,3", True)


def test_tables_are_filled_from_datasets():
    words, asked = tf.data.Dataset.from_tensor_slices(["a", "b"]), tf.constant(["a", "b", "z"])
    pairs = tf.data.Dataset.zip(words, tf.data.Dataset.range(4, 6))
    tables = [
        tf.data.experimental.table_from_dataset(pairs, 2, vocab_size=1),
        tf.data.experimental.index_table_from_dataset(words),
        tf.lookup.StaticHashTable(tf.data.experimental.DatasetInitializer(pairs.take(0)), 9),
    ]
    found = tf.function(lambda: tf.stack([table.lookup(asked) for table in tables]))()
    assert found.numpy().tolist() == [[4, 1, 2], [0, 1, -1], [9, 9, 9]]
    with pytest.raises(tf.errors.FailedPreconditionError):
        tf.data.experimental.table_from_dataset(pairs, vocab_size=3)


def test_bare_ops_have_their_own_signatures():
    shuffled = tf.random_index_shuffle([1, 2, 3], [1, 2, 3], 9, rounds=6)
    assert shuffled.numpy().tolist() == [6, 3, 7]
    x, where = np.arange(8, dtype=np.float32).reshape(2, 4), ([2, 4], [0, 1])
    np.testing.assert_allclose(tf.irfftnd(tf.rfftnd(x, *where), *where), x, atol=1e-5)
    spectrum = tf.fftnd(x.astype(np.complex64), *where)
    np.testing.assert_allclose(spectrum, np.fft.fftn(x), atol=1e-5)
    np.testing.assert_allclose(tf.ifftnd(spectrum, *where), x, atol=1e-5)
    with pytest.raises(tf.errors.InvalidArgumentError):
        tf.rfftnd(x, *where, tf.complex128)


def test_specs_describe_optionals_and_none():
    spec = tf.experimental.Optional.from_value(1.0)._type_spec
    assert spec == tf.OptionalSpec(tf.TensorSpec([]))
    assert tf.data.Dataset.from_tensors((1, None)).element_spec[1] == tf.NoneTensorSpec()


def test_paths_and_urls_are_joined():
    assert tf.io.gfile.join(pathlib.Path("a"), "b", "c") == "a/b/c"
    assert tf.io.gfile.join("ram://a", "b") == "ram://a/b"


def test_graphs_carry_the_published_version():
    assert tf.Graph().as_graph_def().versions.producer == tf.version.GRAPH_DEF_VERSION


def test_the_build_is_for_no_accelerator():
    for sysconfig in (tf.sysconfig, tf.compat.v1.sysconfig):
        assert sysconfig.get_build_info() == {
            f"is_{kind}_build": False for kind in ("cuda", "rocm", "tensorrt")
        }
        with pytest.raises(NotImplementedError, match="native libraries"):
            sysconfig.get_include()


def test_tensor_like_is_a_union_of_what_converts():
    kind = tf.types.experimental.TensorLike
    for value in (tf.ones([1]), tf.Variable(1), np.ones(2), np.int8(1), [1], "text", 1.0):
        assert isinstance(value, kind)
    assert not isinstance(None, kind) and not isinstance({}, kind)
    assert isinstance(None, kind | None)


@pytest.mark.parametrize(("release", "kind"), [("1.15.5", tf.Tensor), ("2.22.0", tf.IndexedSlices)])
def test_only_version_2_keeps_slices_through_an_identity(monkeypatch, release, kind):
    monkeypatch.setattr("plait._src.api.version.VERSION", release)
    result = tf.identity(tf.IndexedSlices(tf.ones([1]), tf.constant([1]), tf.constant([2])))
    assert isinstance(result, kind) and tf.convert_to_tensor(result).numpy().tolist() == [0, 1]

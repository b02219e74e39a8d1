"""`Dataset.save` and `load`. TensorFlow 2.22 wrote the stored folders, from `SAVES`."""

from pathlib import Path

import pytest

import plait as tf

Dataset = tf.data.Dataset
STORED = Path(__file__).parent / "saved_by_tensorflow"


def nested():
    return Dataset.range(5).map(lambda x: {"a": x, "s": (tf.strings.as_string(x), tf.range(x))})


def composite():
    return Dataset.from_tensors((tf.sparse.from_dense([1, 0]), tf.ragged.constant([[1], [2, 3]])))


SAVES = {"gzipped": (nested, "GZIP"), "composite": (composite, None)}


def contents(dataset):
    flat = (tf.nest.flatten(element, expand_composites=True) for element in dataset)
    return [[part.numpy().tolist() if part.ndim else part.numpy() for part in x] for x in flat]


@pytest.mark.parametrize("name", SAVES)
def test_elements_come_back_from_either_librarys_folder(name, tmp_path):
    make, compression = SAVES[name]
    make().save(tmp_path, compression)
    for folder in tmp_path, STORED / name:
        loaded = Dataset.load(folder, compression=compression)
        assert loaded.element_spec == make().element_spec
        assert len(loaded) == len(make())
        assert contents(loaded) == contents(make())


def test_shards_are_read_as_the_reader_says(tmp_path):
    Dataset.range(7).save(tmp_path, shard_func=lambda x: x % 3 * 5)
    for folder in tmp_path, STORED / "sharded":
        in_turn = Dataset.load(folder, reader_func=lambda shards: shards.flat_map(lambda x: x))
        assert list(in_turn.as_numpy_iterator()) == [0, 3, 6, 1, 4, 2, 5]
        assert sorted(Dataset.load(folder).as_numpy_iterator()) == list(range(7))


def test_a_save_replaces_the_last_one_only_if_it_finishes(tmp_path):
    Dataset.range(9).save(tmp_path)
    tf.function(lambda: Dataset.range(2).save(tmp_path))()
    with pytest.raises(tf.errors.InvalidArgumentError):
        Dataset.range(3).map(lambda x: tf.gather([1.0], x)).save(tmp_path)
    assert contents(Dataset.load(tmp_path)) == [[0], [1]]
    Dataset.range(0).save(tmp_path)
    assert contents(Dataset.load(tmp_path)) == []


def test_bad_input_is_refused(tmp_path):
    with pytest.raises(tf.errors.NotFoundError, match="dataset_spec"):
        Dataset.load(tmp_path)
    with pytest.raises(tf.errors.DataLossError, match="compression"):
        list(Dataset.load(STORED / "gzipped"))
    with pytest.raises(tf.errors.InvalidArgumentError, match="float32"):
        list(Dataset.load(STORED / "sharded", tf.TensorSpec([], tf.float32)))
    with pytest.raises(tf.errors.InvalidArgumentError, match="shard_func"):
        nested().save(tmp_path, shard_func=lambda _: 1.0)
    with pytest.raises(NotImplementedError, match="SNAPPY"):
        nested().save(tmp_path, "SNAPPY")
    nested().save(tmp_path)
    (tmp_path / "snapshot.metadata").write_bytes(b"\xff")
    with pytest.raises(tf.errors.DataLossError, match="damaged"):
        Dataset.load(tmp_path)

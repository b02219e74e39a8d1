"""Checkpoint files. The stored ones hold `VALUES`; TensorFlow 2.22 wrote those with its name."""

import errno
import itertools
import os
import random
import shutil
import tracemalloc
from pathlib import Path

import cramjam
import numpy as np
import pytest

import plait as tf
from plait._src.core import dtypes
from plait._src.formats import sorted_tables
from plait._src.formats.atomic import replace_file
from plait._src.formats.checkpoints import open_checkpoint, write_checkpoint
from plait._src.formats.mismatches import require_entries
from plait._src.formats.schema import parse_message
from plait._src.formats.sorted_tables import Table, checksum, table_bytes, varint

STORED = Path(__file__).parents[1] / "saving/stored/checkpoints"
VALUES = {
    **{
        dtype.name: np.arange(6).reshape(2, 3).astype(dtype.as_numpy_dtype)
        for dtype in sorted(dtypes.NUMBERS | {tf.bool}, key=str)
    },
    "string": np.array([b"", b"a\0", b"x" * 200], object),
    "scalar": np.array(2.5, np.float32),
    "empty": np.zeros([0, 3], np.float32),
    "parts": np.arange(200, dtype=np.int16).reshape(100, 2),
}
DATA = "tensorflow_v2.data-00000-of-00002"


def everything_in(prefix):
    file = open_checkpoint(prefix)
    return {name: file.read(name) for name in file.entries}


def save_in_two_shards(prefix):
    prefix, whole = str(prefix), {name: VALUES[name] for name in VALUES if name != "parts"}
    for shard, tensors, text, rows in [
        (0, whole, "0,70", np.s_[:70]),
        (1, {}, "70,30", np.s_[70:]),
    ]:
        tf.raw_ops.SaveV2(
            prefix=f"{prefix}_temp/{shard}",
            tensor_names=[*tensors, "parts"],
            shape_and_slices=[""] * len(tensors) + [f"100 2 {text}:-"],
            tensors=[*tensors.values(), VALUES["parts"][rows]],
        )
    shards = [f"{prefix}_temp/0", f"{prefix}_temp/1"]
    tf.raw_ops.MergeV2Checkpoints(checkpoint_prefixes=shards, destination_prefix=prefix)


def restore(prefix, name, text, dtype):
    return tf.raw_ops.RestoreV2(
        prefix=str(prefix), tensor_names=[name], shape_and_slices=[text], dtypes=[dtype]
    )[0].numpy()


@pytest.fixture
def copies(tmp_path):
    return shutil.copytree(STORED, tmp_path / "copies")


@pytest.mark.parametrize(
    ("name", "count"), [("tensorflow_v2", 19), ("plait_v2", 19), ("tensorflow_v1", 14)]
)
def test_stored_checkpoints_open(name, count):
    found = everything_in(STORED / name)
    assert len(found) == count
    for key, array in found.items():
        np.testing.assert_array_equal(array, VALUES[key], strict=key != "parts")
        assert array.flags.writeable
    part = restore(STORED / name, "parts", "100 2 68,4:1,1", found["parts"].dtype)
    assert part.tolist() == [[137], [139], [141], [143]]


def test_a_save_holds_what_tensorflows_does(tmp_path):
    save_in_two_shards(tmp_path / "tensorflow_v2")
    assert len(os.listdir(tmp_path)) == 3

    def records(folder):
        items = dict(Table(str(folder / "tensorflow_v2.index")).items())
        parsed = {key: parse_message("BundleEntryProto", items[key]) for key in items if key}
        for record in parsed.values():
            record.ClearField("offset")
        return items[b""], parsed

    assert records(tmp_path) == records(STORED)


def test_arrays_of_any_layout_are_written(tmp_path):
    arrays = {"é": VALUES["int32"].T, "b": np.broadcast_to(1.5, [3]), "s": np.array(b"a", object)}
    write_checkpoint(tmp_path / "new/a", arrays.items())
    np.testing.assert_equal(everything_in(tmp_path / "new/a"), arrays)


def test_a_table_of_many_blocks(tmp_path):
    items = {b"layer/%d" % number: bytes([number]) * 5000 for number in range(200)}
    (tmp_path / "a").write_bytes(table_bytes(items.items()))
    table = Table(str(tmp_path / "a"))
    assert list(table.items()) == sorted(items.items())
    assert [table.get(key) for key in [*items, b"", b"z"]] == [*items.values(), None, None]


def test_snappy_blocks(tmp_path):
    data = bytearray()

    def append(key, value):
        block = bytes([0, len(key), len(value)]) + key + value + bytes([0, 0, 0, 0, 1, 0, 0, 0])
        block, start = bytes(cramjam.snappy.compress_raw(block)) + b"\1", len(data)
        data.extend(block + checksum(block).to_bytes(4, "little"))
        return varint(start) + varint(len(block) - 1)

    footer = (b"\0\0" + append(b"k", append(b"k", b"v" * 99))).ljust(40, b"\0")
    (tmp_path / "a").write_bytes(data + footer + table_bytes([])[-8:])
    assert list(Table(str(tmp_path / "a")).items()) == [(b"k", b"v" * 99)]


def test_weights_are_not_copied(tmp_path):
    weights = np.ones(1 << 22, np.uint8)
    everything_in(STORED / "plait_v2")
    tracemalloc.start()
    try:
        write_checkpoint(tmp_path / "a", [("w", weights)])
        everything_in(tmp_path / "a")
        assert tracemalloc.get_traced_memory()[1] < 1.3 * weights.size
    finally:
        tracemalloc.stop()


def no_links(*_):
    raise PermissionError


@pytest.mark.parametrize("link", [os.link, no_links])
@pytest.mark.parametrize("shards", [(1, 1), (2, 1), (1, 2), (2, 2)])
def test_a_prefix_restores_at_every_moment_of_a_save(tmp_path, monkeypatch, shards, link):
    prefix, seen = str(tmp_path / "a"), []

    def save(count, value):
        tensors = [(name, np.full(value, value)) for name in "uv"]
        if count == 1:
            return write_checkpoint(prefix, tensors)
        for tensor in tensors:
            write_checkpoint(f"{prefix}_temp/{tensor[0]}", [tensor])
        parts = [f"{prefix}_temp/u", f"{prefix}_temp/v"]
        tf.raw_ops.MergeV2Checkpoints(checkpoint_prefixes=parts, destination_prefix=prefix)

    def watched(change):
        def wrapper(*paths):
            change(*paths)
            seen.append(np.concatenate(list(everything_in(prefix).values())).tolist())

        return wrapper

    save(shards[0], 1)
    monkeypatch.setattr(os, "link", link)
    for name in ("replace", "remove"):
        monkeypatch.setattr(os, name, watched(getattr(os, name)))
    save(shards[1], 2)
    assert [values for values, _ in itertools.groupby(seen)] == [[1, 1], [2, 2, 2, 2]]
    names = [f"a.data-{shard:05}-of-{shards[1]:05}" for shard in range(shards[1])]
    assert sorted(os.listdir(tmp_path)) == [*names, "a.index"]


@pytest.mark.parametrize("files_that_fit", range(4))
def test_a_full_disk_changes_nothing(tmp_path, monkeypatch, files_that_fit):
    write_checkpoint(tmp_path / "a", [("w", np.ones(2))])
    before, calls = {path: path.read_bytes() for path in tmp_path.iterdir()}, itertools.count()

    def fsync(_):
        if next(calls) >= files_that_fit:
            raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "fsync", fsync)
    with pytest.raises(tf.errors.ResourceExhaustedError, match="No space"):
        write_checkpoint(tmp_path / "a", [("w", np.zeros(3))])
    with pytest.raises(tf.errors.ResourceExhaustedError, match=r"a\.index"):
        replace_file(tmp_path / "a.index", b"")
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


@pytest.mark.parametrize(
    ("name", "change", "error", "words"),
    [
        ("tensorflow_v2.index", lambda data: b"", "DataLoss", "empty"),
        ("tensorflow_v2.index", lambda data: data[:-9], "DataLoss", "cut short"),
        ("tensorflow_v2.index", lambda data: b"\1" + data[1:], "DataLoss", "checksum"),
        ("tensorflow_v2.index", lambda data: b"version https://git-lfs", "DataLoss", "Git LFS"),
        ("tensorflow_v2.index", None, "NotFound", "matching files"),
        ("tensorflow_v1", lambda data: b"\x89HDF\r\n\x1a\n" + bytes(99), "DataLoss", "HDF5"),
        (DATA, lambda data: b"", "OutOfRange", "empty"),
        (DATA, lambda data: data[:-9], "OutOfRange", "cut short"),
        (DATA, lambda data: b"\1" + data[1:], "DataLoss", "checksum of float16"),
        (DATA, lambda data: b"version https://git-lfs", "OutOfRange", "Git LFS"),
        (DATA, None, "NotFound", "No such file"),
    ],
)
def test_a_bad_file_is_named(copies, name, change, error, words):
    path = copies / name
    path.write_bytes(change(path.read_bytes())) if change else path.unlink()
    with pytest.raises(getattr(tf.errors, f"{error}Error"), match=words) as caught:
        everything_in(copies / path.stem)
    assert str(path) in caught.value.message


def test_a_size_is_not_believed(tmp_path):
    write_checkpoint(tmp_path / "a", [("w", np.ones(2, np.uint8))])
    items = dict(Table(str(tmp_path / "a.index")).items())
    record = parse_message("BundleEntryProto", items[b"w"])
    record.size = record.shape.dim[0].size = 1 << 50
    items[b"w"] = record.SerializeToString()
    (tmp_path / "a.index").write_bytes(table_bytes(items.items()))
    with pytest.raises(tf.errors.OutOfRangeError, match="cut short"):
        everything_in(tmp_path / "a")


class AnyChecksum:
    def __ne__(self, other):
        return False


@pytest.mark.parametrize("checked", [True, False])
@pytest.mark.parametrize("name", ["tensorflow_v1", "tensorflow_v2.index", "plait_v2.index", DATA])
def test_fuzzed_files(copies, monkeypatch, name, checked):
    """Damage gives an error or the right values. Past checksums, it raises nothing else."""
    path, draws, refused = copies / name, random.Random(name), 0
    original, expected = path.read_bytes(), everything_in(copies / path.stem)
    if not checked:
        monkeypatch.setattr(sorted_tables, "checksum", lambda *_: AnyChecksum())
    for _ in range(rounds := int(os.environ.get("PLAIT_FUZZ_ROUNDS", 80))):
        data, place = bytearray(original), draws.randrange(len(original))
        flipped = bytes([data[place] ^ 1 << draws.randrange(8)])
        data[place : place + 1] = draws.choice([flipped, flipped, b"\xff", b"\0", b"", b"\xff" * 9])
        path.write_bytes(data)
        try:
            found = everything_in(copies / path.stem)
        except tf.errors.OpError as error:
            assert path.stem in error.message
            refused += 1
        else:
            if checked:
                np.testing.assert_equal(found, expected)
    assert refused > rounds / 4


def test_every_mismatch_is_listed():
    file = open_checkpoint(STORED / "plait_v2")
    require_entries(file, {"parts": (tf.int16, (None, 2)), "bool": (tf.bool, None)})
    wrong = {"parts": (tf.int16, (None, 3)), "bool": (tf.int8, None)}
    with pytest.raises(tf.errors.InvalidArgumentError, match="2 of 2"):
        require_entries(file, wrong)
    with pytest.raises(tf.errors.NotFoundError) as caught:
        require_entries(file, {**wrong, "net/scalar_1": (tf.float32, ())})
    assert caught.value.message.split("\n  ")[1:] == [
        "parts is int16 [100, 2] in the checkpoint, but int16 [None, 3] is wanted.",
        "bool is bool [2, 3] in the checkpoint, but int8 is wanted.",
        "Key net/scalar_1 not found in checkpoint. The nearest is scalar, float32 [].",
    ]


@pytest.mark.parametrize("text", ["junk", "4 3,2", "5 0,2", "4 0,3", "4 -1,2", "4 0,1:-"])
def test_a_bad_slice_is_refused(tmp_path, text):
    prefix = str(tmp_path / "a")
    tf.raw_ops.SaveV2(
        prefix=prefix, tensor_names=["w"], shape_and_slices=["4 0,2"], tensors=[[1, 2]]
    )
    with pytest.raises(tf.errors.InvalidArgumentError):
        restore(prefix, "w", text, tf.int32)


def test_a_name_is_saved_once(tmp_path):
    with pytest.raises(tf.errors.InvalidArgumentError, match="Two tensors"):
        write_checkpoint(tmp_path / "a", [("w", np.ones(1))] * 2)
    assert not os.listdir(tmp_path)


def test_readers(copies):
    with pytest.raises(ValueError, match="copies"):
        tf.train.load_checkpoint(copies)
    (copies / "checkpoint").write_text('model_checkpoint_path: "plait_v2"')
    assert tf.train.list_variables(copies) == sorted((k, list(v.shape)) for k, v in VALUES.items())
    assert type(tf.train.load_variable(copies, "scalar:0")) is np.float32
    reader = tf.compat.v1.train.NewCheckpointReader(str(copies / "plait_v2"))
    assert reader.has_tensor(b"bool") and not reader.has_tensor("boo")
    assert reader.get_variable_to_dtype_map()["string"] is tf.string
    assert b"\nempty (DT_FLOAT) [0,3]\n" in reader.debug_string()
    with pytest.raises(tf.errors.NotFoundError, match="nearest name in it is bool"):
        reader.get_tensor("boo")
    with pytest.raises(tf.errors.DataLossError, match="Give its prefix"):
        tf.train.load_checkpoint(copies / DATA)

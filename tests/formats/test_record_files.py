"""TFRecord and WAV files."""

import gzip
import random
import struct
from pathlib import Path

import numpy as np
import pytest

import plait as tf
from plait._src.formats.records import framed
from plait._src.formats.sorted_tables import checksum

STORED = Path(__file__).parents[1] / "saving" / "stored" / "records"
RECORDS = [b"", b"one", bytes(range(256))]
KINDS = ["", "GZIP", "ZLIB"]


def read(path, kind=""):
    return list(tf.compat.v1.python_io.tf_record_iterator(path, kind))


def damaged(data, draws):
    data = bytearray(data[: draws.choice([None, draws.randrange(1, len(data))])])
    for _ in range(draws.randrange(3)):
        data[draws.randrange(len(data))] = draws.choice([0, 255, draws.randrange(256)])
    return bytes(data)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("writer", ["tensorflow", "plait"])
def test_stored_files_are_read(writer, kind):
    path = str(STORED / f"{writer}{kind.lower() and '_' + kind.lower()}.tfrecord")
    assert read(path, kind) == RECORDS
    assert list(tf.data.TFRecordDataset([path] * 2, kind).as_numpy_iterator()) == RECORDS * 2


def test_a_plain_file_has_tensorflows_bytes():
    assert b"".join(map(framed, RECORDS)) == (STORED / "tensorflow.tfrecord").read_bytes()


@pytest.mark.parametrize("kind", KINDS)
def test_records_can_be_read_once_flushed(tmp_path, kind):
    path, records = tmp_path / "file", [b"a", bytes(3 << 20), b"b"]
    with tf.io.TFRecordWriter(path, tf.io.TFRecordOptions(kind, compression_level=1)) as writer:
        for record in records:
            writer.write(record)
        writer.flush()
        assert read(path, kind) == records
    assert read(path, kind) == records
    with pytest.raises(tf.errors.FailedPreconditionError, match="closed"):
        writer.write(b"late")


def test_a_writer_that_is_dropped_finishes_its_file(tmp_path):
    tf.io.TFRecordWriter(tmp_path / "file", "GZIP").write("text")
    assert gzip.decompress((tmp_path / "file").read_bytes()) == framed(b"text")


def test_joined_gzip_files_are_one(tmp_path):
    (tmp_path / "file").write_bytes((STORED / "plait_gzip.tfrecord").read_bytes() * 2)
    assert read(tmp_path / "file", "GZIP") == RECORDS * 2


def test_missing_files_and_unknown_options(tmp_path):
    with pytest.raises(tf.errors.NotFoundError):
        tf.compat.v1.io.tf_record_iterator(tmp_path / "missing")
    with pytest.raises(ValueError, match="compression_type"):
        tf.io.TFRecordWriter(tmp_path / "file", "ZIP")


HUGE = struct.pack("<Q", 2**62)


@pytest.mark.parametrize(
    "tail, problem",
    [
        (framed(b"two")[:5], "truncated"),
        (framed(b"two")[:-1], "truncated"),
        (HUGE + struct.pack("<I", checksum(HUGE)), "truncated"),
        (framed(b"two").replace(b"two", b"too"), "corrupted"),
    ],
)
def test_a_bad_record_names_its_file(tmp_path, tail, problem):
    (tmp_path / "data").write_bytes(framed(b"one") + tail)
    records = iter(tf.data.TFRecordDataset(str(tmp_path / "data")))
    assert next(records).numpy() == b"one"
    with pytest.raises(tf.errors.DataLossError, match=f"{problem} record at byte 19 of .*data"):
        next(records)


@pytest.mark.parametrize("kind", KINDS)
def test_damaged_files_never_give_wrong_records(tmp_path, kind):
    path, draws = tmp_path / "file", random.Random(0)
    whole = (STORED / f"plait{kind.lower() and '_' + kind.lower()}.tfrecord").read_bytes()
    path.write_bytes(whole)
    assert read(path, kind) == RECORDS
    refused = 0
    for _ in range(150):
        path.write_bytes(damaged(whole, draws))
        try:
            found = read(path, kind)
        except tf.errors.DataLossError:
            refused += 1
        else:
            assert found == RECORDS[: len(found)]
    assert refused > 75


def test_damaged_waves_are_decoded_or_refused():
    audio = np.float32([[0.5, -1], [0.25, 0]])
    whole, draws, refused = tf.audio.encode_wav(audio, 8000).numpy(), random.Random(0), 0
    decoded = tf.audio.decode_wav(whole)
    assert (decoded.audio.numpy().tolist(), decoded.sample_rate) == (audio.tolist(), 8000)
    for _ in range(400):
        try:
            assert tf.audio.decode_wav(damaged(whole, draws)).audio.numpy().size <= audio.size
        except tf.errors.InvalidArgumentError:
            refused += 1
    assert 100 < refused < 400

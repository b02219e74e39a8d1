"""Text files as people save them: each is read as TensorFlow reads it, or the error says where."""

import os
import zlib
from pathlib import Path

import numpy as np
import pytest

import plait as tf
from plait._src.api.v1 import flag_definers as flags

Invalid = tf.errors.InvalidArgumentError


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def saved(content, name="data.txt"):
    Path(name).write_bytes(content)
    return name


def table_of(content, key_index, value_index):
    source = tf.lookup.TextFileInitializer(
        saved(content), tf.string, key_index, tf.int64, value_index
    )
    return tf.lookup.StaticHashTable(source, -1)


def test_a_vocabulary_loses_only_the_carriage_returns_that_end_lines():
    table = table_of(b"a\rb\r\nc\r\r\nd\r", -2, -1)
    assert table.lookup(tf.constant(["a\rb", "c\r", "d", "ab"])).numpy().tolist() == [0, 1, 2, -1]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"a\t1\n\nb\t2\n", "Line 2 of data.txt is empty"),
        (b"a;1\n", "Line 1 of data.txt has no column 1 with delimiter=.*a;1"),
        (b"a\t1\nb\t1,200\n", "Line 2 of data.txt: b'1,200' is not a valid int64"),
    ],
)
def test_a_bad_line_of_a_vocabulary_is_named(content, message):
    with pytest.raises(Invalid, match=message):
        table_of(content, 0, 1)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "data.txt is empty"),
        (b"n,x\n1,2\n\n", "Row 3 of data.txt is blank"),
        (b"n;x\n1;2\n", "Row 2 of data.txt has 1 fields, not 2, with field_delim=','.*1;2"),
        (b"n,x\n1,2\n3,n/a\n", "Row 3 of data.txt has b'n/a' as field 1, .* valid float32"),
        (b"n,x\n,2\n", "Row 2 of data.txt lacks field 0"),
        (b'n,x\n1,2"\n', "Row 2 of data.txt has a quote out of place"),
    ],
)
@pytest.mark.parametrize("compression", ["", "ZLIB"])
def test_a_bad_row_of_a_csv_file_is_named(content, message, compression):
    path = saved(zlib.compress(content) if compression else content)
    rows = tf.data.experimental.CsvDataset(path, [tf.int32, 0.0], compression, header=True)
    with pytest.raises(Invalid, match=message):
        list(rows)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "data.txt is empty"),
        (b"n,x\n\n1,2\n", "Row 2 of data.txt is blank"),
        (b"n;x\n1;2,5\n", "Row 2 of data.txt has 2 fields, not 1, with field_delim=','"),
        ("n,x\ncafé,1\n".encode("cp1252"), "in data.txt. Pass its `encoding`"),
    ],
)
def test_a_file_whose_columns_cannot_be_inferred_is_named(content, message):
    with pytest.raises(ValueError, match=message):
        tf.data.experimental.make_csv_dataset(saved(content), 1)


def test_a_record_with_other_delimiters_is_shown():
    with pytest.raises(Invalid, match=r"field_delim=.*1;2"):
        tf.io.decode_csv("1;2", [0, 0])


def expected_counts(path):
    classes = tf.constant([[0, 1]], tf.int64)
    return tf.random.fixed_unigram_candidate_sampler(classes, 2, 1, False, 2, path)[1].numpy()


def test_a_file_of_counts_is_read_again_when_it_changes():
    np.testing.assert_allclose(expected_counts(saved(b"a,1\r\nb,3\r\n")), [[0.25, 0.75]])
    np.testing.assert_allclose(expected_counts(saved(b"a,4\n\nb,1")), [[0.8, 0.2]])
    with pytest.raises(Invalid, match=r"line 2 of data.txt does not end in a count"):
        expected_counts(saved(b"a,4\nb;1"))


@pytest.fixture
def values():
    values = flags.FlagValues()
    flags.DEFINE_float("rate", 1.0, "", flag_values=values)
    flags.DEFINE_string("name", "", "", flag_values=values)
    return values


@pytest.mark.parametrize("given", [["--flagfile=outer"], ["-flagfile", "outer"]])
def test_a_flag_file_stands_for_its_lines(values, given):
    saved("# Notes\r\n\r\n--name=café x \r\n--flagfile=inner".encode("utf-8-sig"), "outer")
    saved(b"// A circle is left alone.\n--flagfile=outer\n--rate=2\n", "inner")
    left = values(["program", "--rate=3", *given, "--", "--flagfile=absent"])
    assert (left, values.name, values.rate) == (["program", "--flagfile=absent"], "café x", 2)


def test_a_flag_file_that_cannot_be_read_is_named(values):
    for path in ("absent", saved("--name=é".encode("cp1252"))):
        with pytest.raises(flags.CantOpenFlagFileError, match=path):
            values(["program", f"--flagfile={path}"], known_only=True)


def test_an_asset_may_have_a_name_that_is_not_utf_8():
    assert tf.saved_model.Asset(Path(os.fsdecode(b"caf\xe9"))).asset_path.numpy() == b"caf\xe9"

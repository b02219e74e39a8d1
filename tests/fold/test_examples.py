"""The example programs learn, and name what is wrong with their files."""

import importlib
import re
import subprocess
import sys

import numpy as np
import pytest

from tests.commands import ROOT

TREES = "(4 (2 A) (4 (4 Fine) (2 film)))\n(0 (2 a) (0 (0 dull) (2 film)))\n(2 (2 a) (2 film))\n"


def run(script, *arguments):
    command = [sys.executable, ROOT / "examples" / script, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True)


def test_arithmetic_generalizes_to_longer_expressions():
    done = run("arithmetic.py")
    assert float(re.search(r"right on ([\d.]+)%", done.stdout)[1]) > 90, done.stdout


def test_sentiment_learns_a_tiny_treebank_from_vectors(tmp_path):
    for name in ("train.txt", "DEV.TXT", "test.txt"):
        (tmp_path / name).write_bytes(b"\xef\xbb\xbf" + TREES.replace("\n", "\r\n").encode() * 20)
    (tmp_path / "vectors.txt").write_text("fine 1 0\ndull 0 1\n")
    options = (
        "--vectors",
        tmp_path / "vectors.txt",
        "--units",
        16,
        "--batch-size",
        5,
        "--epochs",
        20,
    )
    done = run("sentiment.py", tmp_path, *options)
    assert "vectors for 2 of 4 words" in done.stdout, done.stderr
    assert done.stdout.endswith("five-class 100.0%, two-class 100.0%\n")


def test_sentiment_names_a_missing_file(tmp_path):
    done = run("sentiment.py", tmp_path)
    assert done.returncode == 1 and done.stderr.startswith(f"Cannot read {tmp_path}/train.txt")


@pytest.fixture
def files(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "examples")
    return importlib.import_module("sentiment_files")


def test_a_no_break_space_stays_inside_its_word(files, tmp_path):
    (tmp_path / "dev.txt").write_text("\n(3 (2 8\xa01\\/2) (1 -LRB-))\n", encoding="utf-8")
    assert files.read_trees(tmp_path, "dev.txt") == [(3, (2, "8\xa01/2"), (1, "("))]


@pytest.mark.parametrize("line", ["(5 a)", "(2 a", "(2 a))", "(2 (2 a))", "(2 a b)", "(2 a)(2 b)"])
def test_a_bad_tree_names_its_line(files, tmp_path, line):
    (tmp_path / "dev.txt").write_text(f"(2 a)\n{line}\n")
    with pytest.raises(files.BadFileError, match="line 2"):
        files.read_trees(tmp_path, "dev.txt")


def test_vectors_as_they_are_published(files, tmp_path):
    text = "\ufeff5 2\r\nThe 1 2\r\nthe 3 4 \r\n. . . 5 6\r\nTHE 7 8\r\n2 -9e-1 0\r\n"
    (tmp_path / "vectors").write_bytes(text.encode())
    vectors = files.read_vectors(tmp_path / "vectors", {"the", ".", "2"})
    assert vectors.keys() == {"the", "2"}
    np.testing.assert_allclose([vectors["the"], vectors["2"]], [[3, 4], [-0.9, 0]])


@pytest.mark.parametrize("line", ["b 1", "b 1 2 3", "b 1,5 2", "b nan 2"])
def test_a_bad_vector_names_its_line(files, tmp_path, line):
    (tmp_path / "vectors").write_text(f"a 1 2\n{line}\n")
    with pytest.raises(files.BadFileError, match="line 2"):
        files.read_vectors(tmp_path / "vectors", {"a", "b"})

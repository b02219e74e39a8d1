"""`plait diff`."""

import numpy as np
import pytest

from plait._src.cli.diff import main
from plait._src.formats.checkpoints import write_checkpoint


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def save(prefix, **values):
    write_checkpoint(prefix, values.items())


def test_every_kind_of_difference(capsys):
    words = np.array([b"a", b"b"], object)
    save("a", same=[np.nan], gone=1.0, shape=[1.0], w=[[1.0, 2, 3]], step=2**60, words=words)
    save("b", same=[np.nan], shape=[[1.0]], w=[[1.5, 2, 5]], step=2**60 + 1, words=words[::-1])
    assert main(["a", "b"]) == 1
    assert capsys.readouterr().out.splitlines() == [
        "gone: only in a, float64 []",
        "shape: float64 [1] against float64 [1, 1]",
        f"step: 1 of 1 values differ, most at []: {2**60} against {2**60 + 1}",
        "w: 2 of 3 values differ, most at [0, 2]: 3.0 against 5.0",
        "words: 2 of 2 values differ, first at [0]",
        "5 of 6 tensors differ.",
    ]


def test_tolerances():
    save("a", w=[100.0, np.inf])
    save("b", w=[101.0, np.inf])
    options = [[], ["--atol", "1"], ["--rtol", "0.01"], ["--rtol", "0.001"]]
    assert [main(["a", "b", *extra]) for extra in options] == [1, 0, 0, 1]


def test_any_file_or_folder_names_the_checkpoint(tmp_path, capsys):
    for prefix in ("run/a", "run/b", "model/variables/variables"):
        save(prefix, w=[1.0])
    (tmp_path / "model/saved_model.pb").touch()
    assert main(["run", "run/a"]) == 2
    assert "Name one: a, b." in capsys.readouterr().err
    (tmp_path / "run/checkpoint").write_text('model_checkpoint_path: "b"')
    for path in ("run", "run/checkpoint", "run/b.index", "model", "model/variables"):
        assert main(["run/a.data-00000-of-00001", path]) == 0
    assert capsys.readouterr().out == ""


def test_a_bad_file_gets_one_line(tmp_path, capsys):
    (tmp_path / "a.index").touch()
    assert main(["a", "a"]) == 2
    assert capsys.readouterr().err == "plait diff: a.index is empty.\n"

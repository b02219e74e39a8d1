"""Models with missing, damaged or linked files, and bad inputs, through the commands and Python."""

import os
import shutil
from pathlib import Path

import numpy as np
import pytest

import plait.compat.v1 as tf
from plait._src.cli import diff, inspection, run
from plait._src.cli.locating import locate
from plait._src.formats.checkpoints import write_checkpoint
from plait._src.formats.saved_models import read_saved_model
from tests.commands import ROOT, output_of

STORED = ROOT / "tests/saving/stored"
SHARD = "model/variables/variables.data-00000-of-00001"
POINTER = b"version https://git-lfs.github.com/spec/v1\n"
LOOK_UP = 'run model --signature index --input ["bee"]'


@pytest.fixture
def plait(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(STORED / "tensorflow_session_model", "model")
    shutil.copytree(STORED / "savers", "run")

    def call(line):
        command, *arguments = line.split()
        status = {"run": run, "inspect": inspection, "diff": diff}[command].main(arguments)
        out, error = capsys.readouterr()
        assert error.count("\n") == bool(status)
        return error or out

    return call


def as_a_download_cache(folder):
    Path("blobs").mkdir()
    for number, path in enumerate([x for x in Path(folder).rglob("*") if x.is_file()]):
        path.symlink_to(os.path.relpath(path.rename(f"blobs/{number}"), path.parent))


@pytest.mark.parametrize("source", ["tensorflow_session_model", "tensorflow_objects/shop"])
def test_links_may_lead_only_to_where_the_graph_is(plait, source):
    shutil.copytree(STORED / source, "cached")
    as_a_download_cache("cached")
    assert tf.saved_model.load_v2("cached").signatures
    asset = Path("cached/assets/words.txt")
    asset.unlink()
    asset.symlink_to(Path("model/assets/words.txt").resolve())
    with pytest.raises(ValueError, match="outside the model's folder"):
        tf.saved_model.load_v2("cached")


def test_a_cached_model_runs_but_may_not_name_its_cache(plait):
    as_a_download_cache("model")
    assert plait(LOOK_UP) == "ids  int64[1]  1\n"
    saved = read_saved_model("model")
    Path("blobs/secret").write_text("bee\n")
    saved.meta_graphs[0].asset_file_def.add(filename="../../blobs/secret")
    Path("model/saved_model.pb").write_bytes(saved.SerializeToString())
    assert "outside the model's folder" in plait(LOOK_UP)


def test_the_variables_may_be_a_link_to_anywhere(plait):
    shutil.copytree(STORED / "plait_module", "module")
    for name in ("model", "module"):
        (folder := Path(name, "variables")).symlink_to(folder.rename(f"{name}-far").resolve())
        assert tf.saved_model.load_v2(name).signatures


@pytest.mark.parametrize("command", ["inspect model", LOOK_UP, "diff model model"])
@pytest.mark.parametrize(
    ("content", "words"),
    [(None, "is a shard"), (b"", "is empty"), (b"\0", "cut short"), (POINTER, "Git LFS")],
)
def test_a_bad_shard_is_named(plait, command, content, words):
    Path(SHARD).unlink() if content is None else Path(SHARD).write_bytes(content)
    assert SHARD in (message := plait(command))
    assert words in message


@pytest.mark.parametrize(
    ("gone", "command", "words"),
    [
        ("model/saved_model.pb", "inspect model", "lacks its saved_model.pb"),
        ("model/variables/variables.index", LOOK_UP, "no model/variables/variables.index"),
        ("run/plait.index", "inspect run", "there is no run/plait.index"),
        ("run/v1", "diff run/v1.meta run", "no checkpoint beside it"),
    ],
)
def test_a_missing_file_is_named(plait, gone, command, words):
    Path("model/fingerprint.pb").write_bytes(b"\x08\x01")
    Path(gone).unlink()
    assert words in plait(command)


def test_a_failed_restore_lists_every_variable(plait):
    write_checkpoint("run/plait", [("bias", np.zeros(1, "f")), ("w", np.zeros(7, "f"))])
    message = plait("run run --output ReadVariableOp_1")
    assert "Key b not found in checkpoint. The nearest is bias" in message
    assert "w is float32 [7] in the checkpoint" in message
    assert ".py" not in message


@pytest.mark.parametrize("command", ["inspect model", "run model --input [[3,4]]"])
def test_a_signature_that_names_no_tensor_is_blamed_on_the_file(plait, command):
    saved = read_saved_model("model")
    saved.meta_graphs[0].signature_def["serving_default"].outputs["sums"].name = "lost:0"
    Path("model/saved_model.pb").write_bytes(saved.SerializeToString())
    assert "model cannot be loaded: Its signature's output 'sums' is lost" in plait(command)


def test_flipped_bits_in_a_graph_give_an_answer_or_one_line(plait):
    path, random = Path("model/saved_model.pb"), np.random.default_rng(0)
    whole = path.read_bytes()
    for place in random.integers(8 * len(whole), size=30):
        data = bytearray(whole)
        data[place // 8] ^= 1 << place % 8
        path.write_bytes(data)
        assert plait("run model --input [[3,4]]").startswith(("sums ", "plait run: "))


def test_a_short_v1_checkpoint_beside_its_graph(plait):
    Path("run/v1").write_bytes(Path("run/v1").read_bytes()[:-9])
    assert "run/v1 cannot be read: it is cut short" in plait("inspect run/v1.meta")


def test_v1_shards_are_one_checkpoint(plait):
    for shard in range(2):
        shutil.copy("run/v1", f"run/v1-0000{shard}-of-00002")
    Path("run/v1").unlink()
    for name in ("v1", "v1.meta", "v1-00001-of-00002"):
        assert "tensors in run/v1-?????-of-00002" in plait(f"inspect run/{name}")
    Path("run/v1-00001-of-00002").unlink()
    assert "v1-00001-of-00002; No such file" in plait("inspect run/v1")


def test_a_graph_that_was_written_once_serves_later_steps(plait):
    Path("steps").mkdir()
    shutil.copy("run/plait.meta", "steps/m-0.meta")
    for name in ("m-9", "other-9"):
        write_checkpoint(f"steps/{name}", [("w", np.zeros(1))])
    assert locate(Path("steps/m-9")) == ("graph", Path("steps/m-0.meta"), "steps/m-9")
    assert locate(Path("steps/other-9")).kind == "checkpoint"


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ('\ufeffmodel_checkpoint_path: "C:\\\\far\\\\v1"\r\n', "tensors in run/v1"),
        ("model_checkpoint_path: '/far/\\1661'", "tensors in run/v1"),
        ('model_checkpoint_path: "v2"', "names the checkpoint 'v2', which is not in its folder"),
        ("", "run/checkpoint is empty"),
    ],
)
def test_the_state_file(plait, text, words):
    Path("run/checkpoint").write_bytes(text.encode())
    assert words in plait("inspect run/checkpoint")


def test_records_are_recognised(plait):
    shutil.copy(STORED / "records/plait.tfrecord", "data")
    assert "data is a TFRecord file" in plait("inspect data")


def test_many_padded_constants_are_refused_together(plait):
    value = "dtype: DT_FLOAT tensor_shape { dim { size: 500000000 } } float_val: [1, 2]"
    node = 'node { name: "c%d" op: "Const" attr { key: "value" value { tensor { %s } } } }'
    Path("graph").write_text("".join(node % (number, value) for number in range(999)))
    assert "graph cannot be loaded: The graph's constants claim 1,997," in plait("inspect graph")


def test_deep_nesting_is_refused(plait):
    inner = 'attr { key: "a" value { func { ' * 5000 + "} } }" * 5000
    Path("graph").write_text(f'node {{ name: "a" op: "NoOp" {inner} }}')
    assert "nest more than 100 deep" in plait("inspect graph")


@pytest.mark.parametrize(
    ("name", "change", "words"),
    [
        ("x.npy", lambda data: data.replace(b"2)", b"2 "), "x.npy is not a .npy file"),
        ("x.npy", lambda data: data.replace(b"<f8", b"<,8"), "x.npy is not a .npy file"),
        *((f"x.{end}", lambda _: POINTER, "Git LFS") for end in ("npy", "npz", "json", "png")),
        ("x.json", lambda _: b"[[1e300, 1]]", "do not fit"),
        ("x.json", lambda _: b'["\\ud800"]', "x.json holds a string that is not text"),
        ("X.JSON", lambda _: b"\xef\xbb\xbf[[3, 4]]\r\n", "11.0"),
    ],
)
def test_input_files(plait, name, change, words):
    np.save("good.npy", [[3.0, 4.0]])
    Path(name).write_bytes(change(Path("good.npy").read_bytes()))
    assert words in plait(f"run model --input {name}")


def test_bfloat16_is_saved_as_numbers(plait):
    with tf.Graph().as_default() as graph:
        tf.identity(tf.placeholder(tf.bfloat16), "y")
    Path("graph").write_text(str(graph.as_graph_def()))
    plait("run graph --input 1.5 --save out.npz")
    with np.load("out.npz") as saved:
        assert saved["y"].tolist() == 1.5


def test_a_fold_model_opens_in_a_process_that_has_not_used_fold():
    report = output_of("inspect", STORED / "plait_fold")
    assert "loss  float32[]" in report
    assert "cannot run" not in report

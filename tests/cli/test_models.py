"""The commands on SavedModels, MetaGraphs and checkpoints, and on each kind of input."""

import shutil
from pathlib import Path

import numpy as np
import pytest

import plait.compat.v1 as tf
from plait._src.cli import inspection, run
from tests.commands import ROOT

SUMS = "sums  float32[1, 1]  11.0\n"


@pytest.fixture
def plait(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(ROOT / "tests/saving/stored/tensorflow_session_model", "served/7")
    np.savez("named.npz", rows=[[3, 4]])
    np.savez("plain.npz", [[3, 4]])
    Path("named.json").write_text('{"rows": [[3, 4]]}')
    Path("word").write_text("bee")

    def call(line):
        command, *arguments = line.split()
        status = {"run": run, "inspect": inspection}[command].main(arguments)
        out, error = capsys.readouterr()
        assert error.count("\n") == status
        return error or out

    return call


@pytest.fixture
def trained(plait):
    with tf.Graph().as_default(), tf.Session() as session:
        weights = tf.Variable([[1.0], [2.0]], name="w")
        tf.matmul(tf.placeholder(tf.float32, [None, 2], "rows"), weights, name="sums")
        session.run(weights.initializer)
        Path("run").mkdir()
        tf.train.Saver().save(session, "run/model", 3)


@pytest.mark.parametrize(
    "path", ["", "7", "7/saved_model.pb", "7/variables", "7/variables/variables.index", "7/assets"]
)
def test_a_saved_model_is_found_from_any_part(plait, path):
    assert plait(f"run served/{path} --input [[3,4]]") == SUMS


@pytest.mark.parametrize(
    "path", ["", "checkpoint", "model-3", "model-3.meta", "model-3.data-00000-of-00001"]
)
def test_a_meta_graph_is_found_from_any_part(plait, trained, path):
    assert plait(f"run run/{path} --input [[3,4]]") == SUMS


@pytest.mark.parametrize("path", ["", "checkpoint", ".meta", ".index", ".data-00000-of-00001"])
def test_a_checkpoint_whose_prefix_is_a_folder(plait, trained, monkeypatch, path):
    for file in Path("run").glob("model-3.*"):
        file.rename(f"run/{file.suffix}")
    Path("run/checkpoint").write_text('model_checkpoint_path: "/elsewhere/run/"')
    assert plait(f"run run/{path} --input [[3,4]]") == SUMS
    monkeypatch.chdir("run")
    assert plait(f"run ./{path} --input [[3,4]]") == SUMS
    Path(".meta").unlink()
    Path("checkpoint").unlink()
    assert "a checkpoint of 1 tensor" in plait("inspect .")


def test_what_building_left_behind_is_not_an_output(plait):
    with tf.Graph().as_default() as graph, tf.Session() as session:
        rows = tf.placeholder(tf.float32, [None, 2], "rows")
        weights = tf.Variable([[1.0], [2.0]], name="w")
        tf.summary.histogram("spread", tf.matmul(rows, weights))
        tf.matmul(rows, weights, name="head/sums")
        tf.zeros(tf.shape(rows), name="cell/zeros")
        tf.placeholder_with_default(False, [], "is_training")
        tf.identity(rows[0, 0] > 0, "cond/pred_id")
        session.run(weights.initializer)
        tf.train.Saver()
        tf.train.Saver().save(session, "run/model")
    assert plait("run run --input [[3,4]]") == f"head/{SUMS}"
    Path("graph.pb").write_bytes(graph.as_graph_def().SerializeToString())
    assert "save" not in plait("inspect graph.pb")


@pytest.mark.parametrize(
    "given", ["named.npz", "plain.npz", "rows=plain.npz", "named.json", "x:0=[[3,4]]"]
)
def test_kinds_of_input(plait, given):
    assert plait(f"run served --input {given}") == SUMS


def test_strings_from_bytes_and_json(plait):
    assert plait("run served --signature index --input word") == "ids  int64[1]  1\n"
    assert plait('run served --signature index --input ["cat","x"]') == "ids  int64[2]  2 -1\n"
    assert plait("run served --signature index --input @named.json") == "ids  int64[1]  -1\n"


@pytest.mark.parametrize("shape", [[None, 2, 5, 3], [1, 3, 2, 5], [2, 5, 3]])
def test_an_image_takes_the_layout_of_its_input(plait, shape):
    pixels = np.arange(30, dtype=np.uint8).reshape(2, 5, 3)
    Path("image.png").write_bytes(tf.image.encode_png(pixels).numpy())
    with tf.Graph().as_default() as graph:
        tf.negative(tf.placeholder(tf.float32, shape), "y")
    Path("graph.pbtxt").write_text("\ufeff" + str(graph.as_graph_def()), "utf-8", newline="\r\n")
    plait("run graph.pbtxt --input image.png --save out.npz")
    wanted = pixels.transpose(2, 0, 1) if shape[1] == 3 else pixels
    with np.load("out.npz") as saved:
        np.testing.assert_array_equal(-saved["y"].reshape(wanted.shape), wanted)


def test_inspecting_a_signature(plait):
    lines = [" ".join(x.split()) for x in plait("inspect served --input rows=b,2").splitlines()]
    assert {"index words -> ids", "rows float32[b, 2]", "sums float32[b, 1]"} <= set(lines)


def test_a_checkpoint_and_a_meta_graph_without_each_other(plait, trained):
    assert "1 tensor in run/model-3" in plait("inspect run")
    Path("run/model-3.meta").rename("model.meta")
    assert "w  float32[2, 1]" in plait("inspect run")
    assert "no graph to run" in plait("run run")
    assert "has no checkpoint" in plait("run model.meta --input [[3,4]]")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("", "NAME=FILE for rows (float32[?, 2])"),
        ("--signature indx", "nearest names are index"),
        ("--tags train", "Its tags are ['serve']"),
        ("--output sum", "no output 'sum'. It has sums"),
        ("--input [[3],[4,5]]", "regular array"),
        ("--input [[3,null]]", "holds a null"),
        ("--input [[3", "not valid JSON"),
        ("--input word", "or an image"),
    ],
)
def test_bad_arguments(plait, arguments, message):
    assert message in plait(f"run served {arguments}")


@pytest.mark.parametrize("name", [b"init_all_tables", b"save/filename"])
def test_a_damaged_name_is_blamed_on_the_file(plait, name):
    path = Path("served/7/saved_model.pb")
    path.write_bytes(path.read_bytes().replace(name, name.upper(), 1))
    assert "served/7 cannot be loaded" in plait("run served --input named.npz")


def test_an_input_pipeline_is_an_obvious_input(plait):
    Path("graph.pbtxt").write_text("""
    node { name: "next" op: "IteratorGetNext" input: "iterator"
           attr { key: "output_types" value { list { type: DT_FLOAT } } } }
    node { name: "iterator" op: "OneShotIterator" }
    node { name: "y" op: "Neg" input: "next" }""")
    assert plait("run graph.pbtxt --input 2") == "y  float32[]  -2.0\n"


@pytest.mark.parametrize("command", ["inspect served", "run served --input named.npz"])
@pytest.mark.parametrize("file", ["saved_model.pb", "variables/variables.index"])
def test_a_truncated_file_is_named(plait, command, file):
    path = Path("served/7", file)
    path.write_bytes(path.read_bytes()[:100])
    assert str(path) in plait(command)


def test_missing_ops_are_listed_at_once_even_in_functions(plait):
    Path("graph.pbtxt").write_text("""
    node { name: "x" op: "Strange" }
    node { name: "unused" op: "Aside" }
    node { name: "y" op: "f" input: "x" }
    library { function {
      signature { name: "f" input_arg { name: "a" type: DT_FLOAT }
                  output_arg { name: "b" type: DT_FLOAT } }
      node_def { name: "inner" op: "Hidden" input: "a" }
      ret { key: "b" value: "inner:out:0" } } }""")
    assert "lacks: Hidden (node 'inner'), Strange (node 'x')." in plait(
        "run graph.pbtxt --output y"
    )

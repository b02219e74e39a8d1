import json
import shutil
from pathlib import Path
from xml.etree import ElementTree

import pytest

from plait._src.cli.inspection import main
from tests.commands import model_folder, output_of

needs_dot = pytest.mark.skipif(not shutil.which("dot"), reason="Graphviz is not installed.")


def dims(*sizes):
    return " ".join(f"dim {{ size: {size} }}" for size in sizes)


def source(name, op="Placeholder", shape=None):
    value = f"shape {{ {dims(*shape or ())} }}"
    declared = "" if shape is None else f'attr {{ key: "shape" value {{ {value} }} }}'
    kind = 'attr { key: "dtype" value { type: DT_FLOAT } }'
    return f'node {{ name: "{name}" op: "{op}" {kind} {declared} }}\n'


def zeros(name, *shape):
    value = f"tensor {{ dtype: DT_FLOAT tensor_shape {{ {dims(*shape)} }} }}"
    attributes = f'attr {{ key: "value" value {{ {value} }} }} '
    attributes += 'attr { key: "dtype" value { type: DT_FLOAT } }'
    return f'node {{ name: "{name}" op: "Const" {attributes} }}\n'


def node(name, op, *inputs):
    return f'node {{ name: "{name}" op: "{op}" input: {json.dumps(inputs)} }}\n'


MODEL = (
    source("x", shape=[-1, 2])
    + source("any")
    + zeros("w", 2, 5)
    + zeros("half")
    + node("dense", "MatMul", "x", "w")
    + node("scaled", "Mul", "dense", "half")
    + node("negated", "Neg", "any")
)


@pytest.fixture
def inspect(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)

    def run(line="", model=MODEL):
        Path("model.pbtxt").write_text(model)
        status = main(["model.pbtxt", *line.split()])
        return (status, *capsys.readouterr())

    return run


def rows(text):
    return [" ".join(line.split()) for line in text.splitlines()]


def test_the_report_has_inputs_outputs_and_parameters(inspect):
    assert inspect("--input x:0=batch,? --input any=batch,7") == (
        0,
        "model.pbtxt: 7 nodes, 10 parameters in 1 tensor (40 bytes)\n\n"
        "Inputs\n  x    float32[batch, 2]\n  any  float32[batch, 7]\n\n"
        "Outputs\n  scaled   float32[batch, 5]\n  negated  float32[batch, 7]\n",
        "",
    )


def test_open_sizes_are_numbered_and_an_unknown_rank_gets_a_hint(inspect):
    status, text, _ = inspect("--all")
    assert status == 0
    expected = {"x float32[n1, 2]", "any float32 of unknown rank", "dense MatMul float32[n1, 5]"}
    assert expected <= set(rows(text))
    assert "--input any=" in text


@pytest.mark.parametrize(
    ("line", "row"),
    [
        ("--input any=", "negated float32[]"),
        ("--input any=[]", "negated float32[]"),
        ("--input any=0,1", "negated float32[0, 1]"),
        ("--input any=k,3 --input x=?,k", "negated float32[2, 3]"),
        ("--input x=k,k", "scaled float32[2, 5]"),
        ("--input dense=rows,?", "scaled float32[rows, 5]"),
    ],
)
def test_supplied_shapes(inspect, line, row):
    status, text, _ = inspect(line)
    assert status == 0
    assert row in rows(text)


@pytest.mark.parametrize(
    ("line", "parts"),
    [
        ("--input x=-1,2", ["'x'", "-1", "negative"]),
        ("--input x=1.5,2", ["'x'", "1.5", "whole"]),
        ("--input x=,2", ["'x'", "whole"]),
        (f"--input x={2**63},2", ["'x'", str(2**63), "too large"]),
        (f"--input x={'9' * 5000},2", ["too large"]),
        (f"--input any={2**40},{2**40}", ["'any'", "too large"]),
        ("--input x", ["NAME=SIZE"]),
        ("--input y=1", ["'y'", "x, any"]),
        ("--input x:1=1", ["'x:1'", "1 outputs"]),
        ("--input x=1,2 --input x:0=3,2", ["twice", "x=1,2", "x:0=3,2"]),
        ("--input x=batch,3", ["[?, 2]", "[batch, 3]"]),
        ("--input x=", ["[?, 2]", "[]"]),
        ("--input w=k,k", ["'k'", "2 in axis 0", "5 in axis 1"]),
    ],
)
def test_bad_shapes_are_refused_in_one_line(inspect, line, parts):
    status, text, error = inspect(line)
    assert (status, text, error.count("\n")) == (1, "", 1)
    assert all(part in error for part in parts), error


def test_a_shape_that_contradicts_a_weight_is_refused(inspect):
    status, _, error = inspect("--input any=n,3", MODEL + node("late", "MatMul", "any", "w"))
    assert (status, error.count("\n")) == (1, 1)
    assert all(part in error for part in ["any=n,3", "'late'", "3 and 2", "w is float32[2, 5]"])


def test_missing_ops_and_impossible_nodes_are_listed(inspect):
    model = MODEL + node("odd", "Frobnicate", "x") + node("bad", "MatMul", "w", "w")
    status, text, _ = inspect("--input odd=k,4", model + node("after", "Neg", "odd"))
    assert status == 0
    assert {"Frobnicate odd", "after float32[k, 4]"} <= set(rows(text))
    assert any(row.startswith("bad MatMul") and "5 and 2" in row for row in rows(text))


def test_shapes_pass_through_branches_and_round_loops(inspect):
    model = (
        MODEL
        + node("test", "Equal", "any", "any")
        + node("switch", "Switch", "x", "test")
        + node("either", "Merge", "switch", "switch:1")
        + node("enter", "Enter", "x")
        + node("loop", "Merge", "enter", "again")
        + node("again", "NextIteration", "loop")
        + node("left", "Exit", "loop")
    )
    found = rows(inspect("--input x=n,2", model)[1])
    assert {"either:0 float32[n, 2]", "left float32[n, 2]"} <= set(found)
    assert not any(row.startswith("again") for row in found)


def test_variables_count_once(inspect):
    model = (
        source("v", "VariableV2", [3, 4])
        + zeros("v/initial", 3, 4)
        + node("v/Assign", "Assign", "v", "v/initial")
        + source("open", "VariableV2", [-1])
    )
    assert "12 parameters in 1 tensor (48 bytes), and 1 variable of open" in inspect("", model)[1]


def test_control_characters_do_not_reach_the_terminal(inspect):
    assert "a\\x1b\\nb" in inspect("", source("a\\033\\nb"))[1]


def test_a_long_chain_is_reported_but_not_drawn(inspect):
    chain = "".join(node(f"n{i + 1}", "Neg", f"n{i}") for i in range(2000))
    status, text, error = inspect("--svg out.svg", source("n0", shape=[3]) + chain)
    assert "n2000 float32[3]" in rows(text)
    assert status == 1 and "limit is 1,500" in error


@pytest.mark.parametrize(
    ("name", "kind"),
    [("saved_model.pb", "SavedModel"), ("a.meta", "MetaGraph"), ("a.onnx", "ONNX")],
)
def test_other_formats_are_named(tmp_path, capsys, name, kind):
    (tmp_path / name).write_bytes(b"\x08\x01")
    assert main([str(tmp_path / name)]) == 1
    assert kind in capsys.readouterr().err


def test_without_graphviz_it_says_how_to_get_it(inspect, monkeypatch):
    monkeypatch.setenv("PATH", "")
    status, _, error = inspect("--svg out.svg")
    assert status == 1 and "install graphviz" in error
    assert not Path("out.svg").exists()


@needs_dot
def test_the_command_draws_a_published_model(tmp_path):
    model, picture = model_folder("espcn_x3") / "ESPCN_x3.pb", tmp_path / "picture"
    text = output_of("inspect", model, "--input", "IteratorGetNext=batch,h,w,1", "--svg", picture)
    assert "22,729 parameters" in text
    assert "NCHW_output float32[batch, 1, 3*h, 3*w]" in rows(text)
    assert "[batch, h, w, 64]" in "".join(ElementTree.parse(picture).getroot().itertext())


@pytest.mark.parametrize(
    "name",
    [
        *("espcn_x3", "face_mask_ssd", "hey_snips", "kws_ds_cnn"),
        *("kws_lstm", "mtcnn", "tfx_text_graph", "unrolled_rnn"),
    ],
)
def test_published_models_are_as_well_known_as_in_tensorflow(name, capsys):
    case = json.loads((model_folder(name) / "case.json").read_text())
    assert main([str(model_folder(name) / case["model"]), "--all"]) == 0
    text = capsys.readouterr().out
    nodes = text.partition("\nNodes\n")[2].partition("\n\n")[0]
    assert all(f"  {tensor.removesuffix(':0')} " in nodes for tensor in case["outputs"])
    if "Ops that plait lacks" not in text:
        shapes = [row.partition(" = ")[0].partition("[")[2] for row in rows(nodes)]
        unknown_ranks = nodes.count("unknown rank")
        unknown = unknown_ranks + sum("n" in shape for shape in shapes)
        assert unknown_ranks <= case["tf_static"]["unknown_rank"]
        assert unknown <= case["tf_static"]["unknown_rank"] + case["tf_static"]["unknown_dims"]

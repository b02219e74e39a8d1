import json
from pathlib import Path

import numpy as np
import pytest

from plait._src.cli.run import main
from tests.commands import ROOT, model_folder, output_of

MODEL = """
node { name: "x" op: "Placeholder" attr { key: "dtype" value { type: DT_FLOAT } }
       attr { key: "shape" value { shape { dim { size: -1 } dim { size: 2 } } } } }
node { name: "index" op: "Placeholder" attr { key: "dtype" value { type: DT_INT32 } } }
node { name: "axis" op: "Const" attr { key: "dtype" value { type: DT_INT32 } }
       attr { key: "value" value { tensor { dtype: DT_INT32 } } } }
node { name: "file" op: "Neg" input: "x" }
node { name: "head/square" op: "Square" input: "x" }
node { name: "picked" op: "GatherV2" input: ["x", "index", "axis"] }
node { name: "strange" op: "Frobnicate" input: "x" }
node { name: "after" op: "Neg" input: "strange" }
"""


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    Path("model.pbtxt").write_text(MODEL)
    Path("noise.pb").write_bytes(bytes(range(255, 0, -1)))
    Path("empty.npy").touch()
    np.save("x.npy", np.arange(12.0).reshape(6, 2))
    np.save("wide.npy", np.zeros((1, 3)))
    np.save("words.npy", [["a", "b"]])
    np.save("half.npy", 0.5)
    np.save("far.npy", 99)
    return lambda line: (main(line.split()), *capsys.readouterr())


def test_outputs_are_summarised_and_saved_under_the_names_as_typed(run):
    assert run(
        "model.pbtxt --input x:0=x.npy --output file --output head/square:0 --save y.npz"
    ) == (
        0,
        "file  float32[6, 2]  min -11  mean -5.5  max -0\n"
        "head/square:0  float32[6, 2]  min 0  mean 42.1667  max 121\n",
        "",
    )
    with np.load("y.npz") as saved:
        assert saved.files == ["file", "head/square:0"]
        np.testing.assert_array_equal(saved["head/square:0"], np.load("x.npy") ** 2)


def test_a_feed_can_replace_a_missing_op(run):
    assert run("model.pbtxt --input strange=half.npy --output after") == (
        0,
        "after  float32[]  -0.5\n",
        "",
    )


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("model.pbtxt --input x=x.npy --output after", "lacks: Frobnicate (node 'strange')"),
        ("noise.pb --output y", "noise.pb is not a GraphDef"),
        ("x.npy --output y", "x.npy is a NumPy array"),
        (". --output y", "several models"),
        ("absent.pb --output y", "absent.pb: No such file"),
        ("model.pbtxt", "ends in file, head/square, picked, after"),
        ("model.pbtxt --output head/sqare", "nearest names are head/square:0"),
        ("model.pbtxt --output file:1", "no tensor 'file:1'"),
        ("model.pbtxt --output file", "--input NAME=FILE for x (float32[?, 2])"),
        ("model.pbtxt --output file --input x=", "takes NAME=FILE"),
        ("model.pbtxt --output file --input y=x.npy", "no tensor 'y'"),
        ("model.pbtxt --output file --input x=absent.npy", "absent.npy: No such file"),
        ("model.pbtxt --output file --input x=empty.npy", "empty.npy is empty"),
        ("model.pbtxt --output file --input x=noise.pb", "not a .npy file"),
        ("model.pbtxt --output file --input x=wide.npy", "holds float64[1, 3]"),
        ("model.pbtxt --output file --input x=words.npy", "holds str"),
        ("model.pbtxt --output file --input x=x.npy --input x:0=x.npy", "given twice"),
        ("model.pbtxt --output picked --input x=x.npy --input index=half.npy", "do not fit"),
        ("model.pbtxt --output picked --input x=x.npy --input index=far.npy", "node 'picked'"),
        ("model.pbtxt --output file --input x=x.npy --save absent/y.npz", "absent/y.npz: No such"),
    ],
)
def test_bad_input_gets_one_line(run, line, message):
    status, out, err = run(line)
    assert (status, out, err.count("\n")) == (1, "", 1)
    assert message in err


def test_a_failed_save_leaves_the_old_file(run, monkeypatch):
    def out_of_space(*_, **__):
        raise OSError(28, "No space left on device")

    Path("y.npz").write_text("old")
    before = set(Path().iterdir())
    monkeypatch.setattr(np.lib.format, "write_array", out_of_space)
    assert run("model.pbtxt --input x=x.npy --output file --save y.npz")[0] == 1
    assert (Path("y.npz").read_text(), set(Path().iterdir())) == ("old", before)


@pytest.mark.parametrize("name", ["espcn_x3", "unrolled_rnn", "face_mask_ssd"])
def test_published_models_give_tensorflows_outputs(name, tmp_path):
    folder = model_folder(name)
    case = json.loads((folder / "case.json").read_text())
    arguments = [f"--output={output}" for output in case["outputs"]]
    with np.load(folder / "io.npz") as arrays:
        for index, tensor in enumerate(case["inputs"]):
            np.save(tmp_path / f"{index}.npy", arrays[f"in{index}"])
            arguments.append(f"--input={tensor}={index}.npy")
        output_of("run", folder / case["model"], *arguments, "--save=out.npz", cwd=tmp_path)
        with np.load(tmp_path / "out.npz") as saved:
            for index, tensor in enumerate(case["outputs"]):
                np.testing.assert_allclose(
                    saved[tensor], arrays[f"out{index}"], case["rtol"], case["atol"], strict=True
                )
    output_of("python", ROOT / "benchmarks/time_model.py", folder, "--check")

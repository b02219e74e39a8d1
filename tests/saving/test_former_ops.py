"""The ops of published models that plait reads as calls, against TensorFlow 1.15's answers."""

import zlib
from pathlib import Path

import numpy as np
import pytest

import plait
import plait.compat.v1 as tf
from plait._src.formats.saved_models import read_saved_model
from plait._src.frontend.compositions import COMPOSITIONS
from plait._src.frontend.libraries import COMPOSED_OUTPUTS

FOLDER = Path(__file__).parent / "stored"
NODES = tf.GraphDef.FromString(zlib.decompress((FOLDER / "former_ops.pb.zlib").read_bytes())).node
STORED = {
    node.name.removeprefix("stored/"): tf.make_ndarray(node.attr["value"].tensor)
    for node in NODES
    if node.name.startswith("stored/")
}
CASES = list(dict.fromkeys(name.split("/")[0] for name in STORED))


def graph_def_of(case):
    nodes = [node for node in NODES if node.name.startswith(f"{case}/")]
    return tf.GraphDef(node=nodes, versions={"producer": 134})


def values(case, kind):
    names = [name for name in STORED if name.startswith(f"{case}/{kind}") and "slope" not in name]
    return {f"{name}:0": STORED[name] for name in names}


def first_case(op):
    return next(case for case in CASES if case.rpartition("_")[0] == op)


@pytest.mark.parametrize("case", CASES)
def test_values_and_gradients(case):
    feed, expected = values(case, "in"), values(case, "out")
    with tf.Graph().as_default() as graph, tf.Session() as session:
        tf.import_graph_def(graph_def_of(case), name="")
        written = {node.name: node.op for node in graph.as_graph_def().node}
        assert written == {node.name: node.op for node in graph_def_of(case).node}
        if f"{case}/in/slope" in STORED:
            last, *inputs = map(graph.get_tensor_by_name, [list(expected)[-1], *feed])
            for x, slope in zip(inputs, tf.gradients(last**2, inputs), strict=True):
                expected[tf.zeros_like(x) if slope is None else slope] = STORED[
                    f"{x.op.name}/slope"
                ]
        found = session.run(list(expected), feed)
    for value, wanted in zip(found, expected.values(), strict=True):
        if wanted.dtype.kind in "fc":
            np.testing.assert_allclose(value, wanted, rtol=1e-4, atol=1e-5, strict=True)
        else:
            assert value.tolist() == wanted.tolist()


def test_every_composition_names_its_outputs():
    assert COMPOSITIONS.keys() == COMPOSED_OUTPUTS.keys()


@pytest.mark.parametrize(
    ("op", "change", "message"),
    [
        ("TopK", lambda node: node.attr.pop("k"), "missing a required.*'k'"),
        ("BiasAddV1", lambda node: node.input.pop(), "BiasAddV1 is malformed"),
        ("Bucketize", lambda node: node.attr["boundaries"].list.f.reverse(), "sorted boundaries"),
        ("FakeQuantWithMinMaxVars", lambda node: setattr(node.attr["num_bits"], "i", 1), "2 to 16"),
        ("Dequantize", lambda node: setattr(node.attr["mode"], "s", b"NO"), "no mode 'NO'"),
    ],
)
def test_a_faulty_node_fails_when_it_runs(op, change, message):
    case = first_case(op)
    graph_def = graph_def_of(case)
    change(next(node for node in graph_def.node if node.op == op))
    with tf.Graph().as_default(), tf.Session() as session:
        tf.import_graph_def(graph_def, name="")
        with pytest.raises(tf.errors.InvalidArgumentError, match=message):
            session.run(list(values(case, "out")), values(case, "in"))


def test_a_cross_takes_a_separator():
    case = first_case("SparseCross")
    graph_def = graph_def_of(case)
    node = next(node for node in graph_def.node if node.op == "SparseCross")
    node.op = "SparseCrossV2"
    node.input.append("separator")
    with tf.Graph().as_default(), tf.Session() as session:
        graph_def.node.append(tf.constant("+", name="separator").op.node_def)
        tf.import_graph_def(graph_def, name="m")
        feed = {f"m/{name}": value for name, value in values(case, "in").items()}
        found = session.run(f"m/{case}/out_1:0", feed)
    assert found.tolist() == [text.replace(b"_X_", b"+") for text in STORED[f"{case}/out_1"]]


@pytest.mark.parametrize("op", ["CTCBeamSearchDecoder", "SparseCross", "LSTMBlockCell", "TopK"])
def test_a_saved_model_keeps_the_ops_that_tensorflow_still_has(op, tmp_path):
    case = first_case(op)
    feed, expected = values(case, "in"), values(case, "out")

    @plait.function(input_signature=[])
    def run():
        given = {name: tf.constant(value) for name, value in feed.items()}
        return tf.import_graph_def(graph_def_of(case), given, list(expected))

    model = plait.Module()
    model.run = run
    plait.saved_model.save(model, tmp_path)
    library = read_saved_model(tmp_path).meta_graphs[0].graph_def.library
    ops = {node.op for function in library.function for node in function.node_def}
    assert (op in ops) == (op != "TopK")
    found = plait.saved_model.load(tmp_path).run()
    for value, wanted in zip(found, expected.values(), strict=True):
        assert value.numpy().ravel().tolist() == pytest.approx(wanted.ravel().tolist(), abs=1e-4)

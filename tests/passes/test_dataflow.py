"""Version 1's control flow. TensorFlow 1.15 wrote the stored graph, and computed its results."""

import gzip
import json
from pathlib import Path

import numpy as np
import pytest

import plait
import plait.compat.v1 as tf

STORED = Path(__file__).with_name("stored")
RECORD = json.loads((STORED / "frames.json").read_text(encoding="utf-8"))
X = np.array(RECORD["x"], np.float32)


def stored_graph_def():
    return tf.GraphDef.FromString(gzip.decompress((STORED / "frames.pb.gz").read_bytes()))


def imported(graph_def, name=""):
    with tf.Graph().as_default() as graph:
        tf.import_graph_def(graph_def, name=name)
    return graph


@pytest.fixture(scope="module")
def graph():
    return imported(stored_graph_def())


def check(graph, names, prefix=""):
    with tf.Session(graph=graph) as session:
        for run in RECORD["runs"]:
            session.run(prefix + "init")
            feed = {f"{prefix}x:0": X, f"{prefix}n:0": run["n"], f"{prefix}p:0": run["p"]}
            results = session.run({name: f"{prefix}{name}:0" for name in names}, feed)
            for name in names:
                assert np.shape(results[name]) == np.shape(run["results"][name])
                np.testing.assert_allclose(results[name], run["results"][name], 1e-5, 1e-5)


@pytest.mark.parametrize("name", RECORD["runs"][0]["results"])
def test_results_are_those_of_tensorflow(graph, name):
    check(graph, [name])


def test_everything_at_once_after_a_round_trip_and_without_compiling(graph, monkeypatch):
    monkeypatch.setenv("PLAIT_COMPILE", "never")
    check(imported(graph.as_graph_def(), "again"), RECORD["runs"][0]["results"], "again/")


def test_the_graph_keeps_its_nodes(graph):
    def outline(graph_def):
        return {n.name: (n.op, sorted(n.input)) for n in graph_def.node if "Merge" in n.op}

    assert outline(graph.as_graph_def()) == outline(stored_graph_def())


def test_a_default_predicate_can_be_fed(graph):
    result = tf.Session(graph=graph).run("default:0", {"x:0": X, "d:0": True})
    np.testing.assert_array_equal(result, X * 2)


def test_an_assertion_in_a_branch_fails_only_if_it_is_taken(graph):
    session = tf.Session(graph=graph)
    np.testing.assert_array_equal(session.run("checked:0", {"x:0": X, "n:0": 4}), X)
    with pytest.raises(tf.errors.InvalidArgumentError, match="too many"):
        session.run("checked:0", {"x:0": X, "n:0": 5})


def test_a_tensor_in_a_branch_can_be_fetched_if_it_is_taken(graph):
    session = tf.Session(graph=graph)
    np.testing.assert_array_equal(session.run("one_sided:0", {"x:0": X, "p:0": True}), X * 2)
    with pytest.raises(tf.errors.InvalidArgumentError, match="not taken"):
        session.run("one_sided:0", {"x:0": X, "p:0": False})


def test_a_tensor_in_a_loop_is_neither_fetched_nor_fed(graph):
    session, feed = tf.Session(graph=graph), {"x:0": X, "n:0": 2}
    with pytest.raises(tf.errors.InvalidArgumentError, match="inside a loop"):
        session.run("loops_/while/add:0", feed)
    with pytest.raises(tf.errors.InvalidArgumentError, match="different frames"):
        session.run("loops:0", {**feed, "loops_/while/add/y:0": 1})


def test_shapes_pass_through_branches(graph):
    assert graph.get_tensor_by_name("nested:0").shape.as_list() == [None, 2]


@pytest.fixture(scope="module")
def extended():
    return imported(stored_graph_def())


def gradients_of(graph, name, sources):
    with graph.as_default():
        result, *sources = (graph.get_tensor_by_name(f"{x}:0") for x in (name, *sources))
        return graph, tf.gradients(tf.square(result), sources)


@pytest.mark.parametrize("name", RECORD["runs"][0]["gradients"])
def test_gradients_are_those_of_tensorflow(extended, name):
    graph, gradients = gradients_of(extended, name, "xwu" if name == "weighted" else "x")
    with tf.Session(graph=graph) as session:
        session.run("init")
        for run in RECORD["runs"]:
            found = session.run(gradients, {"x:0": X, "n:0": run["n"], "p:0": run["p"]})
            for gradient, wanted in zip(found, run["gradients"][name], strict=True):
                np.testing.assert_allclose(gradient, wanted, 1e-4, 1e-5)


def test_the_gradient_of_a_branch_uses_its_own_random_numbers(extended):
    graph, (gradient,) = gradients_of(extended, "noisy", "x")
    result, found = tf.Session(graph=graph).run(["noisy:0", gradient], {"x:0": X, "p:0": True})
    np.testing.assert_allclose(found * X, 2 * result**2, 1e-5)


def test_a_loop_that_draws_random_numbers_has_no_gradient(extended):
    with pytest.raises(tf.errors.UnimplementedError, match="control flow that has a RandomUniform"):
        gradients_of(extended, "noisy_loop", "x")


def test_a_function_with_an_imported_loop_can_be_called_twice_but_not_taped():
    graph_def = tf.graph_util.extract_sub_graph(stored_graph_def(), ["scan"])

    @plait.function
    def scan(x):
        return tf.import_graph_def(graph_def, {"x": x}, ["scan:0"])[0]

    x = plait.constant(X)
    np.testing.assert_allclose(scan(x), RECORD["runs"][0]["results"]["scan"])
    np.testing.assert_allclose(plait.function(lambda x: scan(scan(x)))(x), scan(scan(x)))
    with plait.GradientTape() as tape:
        tape.watch(x)
        result = scan(x)
    with pytest.raises(LookupError, match="imported loop"):
        tape.gradient(result, x)


def test_an_effect_in_a_loop_can_be_a_target(graph):
    session = tf.Session(graph=graph)
    session.run("init")
    session.run("reference_/while/AssignAdd", {"n:0": 3, "p:0": False})
    assert session.run("reference_variable:0") == 7

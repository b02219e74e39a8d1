import pathlib

import numpy as np
import pytest

import plait.compat.v1 as tf
import plait.fold as td

pytestmark = pytest.mark.usefixtures("v1_mode")

TREES = [((1, 2), 0), 2, (0, (1, (2, 2)))]
STORED = pathlib.Path(__file__).parent / "stored" / "plait_fold"


def tree_compiler():
    tree = td.ForwardDeclaration(td.PyObjectType(), [2])
    rows = np.arange(6, dtype="f").reshape(3, 2) / 10
    leaf = td.Scalar("int32") >> td.Function(td.Embedding(3, 2, initializer=rows))
    layer = td.FC(2, activation=tf.tanh, initializer=tf.constant_initializer(0.5))
    pair = td.Record((tree(), tree())) >> td.Concat() >> td.Function(layer)
    block = td.OneOf(lambda item: isinstance(item, tuple), {False: leaf, True: pair})
    tree.resolve_to(block)
    return td.Compiler.create(block)


def export(folder, trains):
    """Saves a model. Gives its inputs, its loss before and after a step, and its output."""
    with tf.Graph().as_default(), tf.Session() as session:
        compiler = tree_compiler()
        (output,) = compiler.output_tensors
        loss = tf.reduce_sum(output**2, name="loss")
        step = tf.train.GradientDescentOptimizer(0.1).minimize(loss, name="step") if trains else []
        session.run(tf.global_variables_initializer())
        inputs = list(compiler.build_loom_inputs(TREES))
        source = compiler.loom_input_tensor
        tf.saved_model.simple_save(session, str(folder), {"trees": source}, {"loss": loss})
        return inputs, [session.run([loss, step], {source: inputs})[0] for _ in range(2)]


def load(session, folder, inputs):
    meta_graph = tf.saved_model.load(session, ["serve"], str(folder))
    return {meta_graph.signature_def["serving_default"].inputs["trees"].name: inputs}


@pytest.mark.parametrize("saves_step", [True, False])
def test_a_loaded_model_runs_and_trains(tmp_path, saves_step):
    inputs, losses = export(tmp_path / "with", True)
    export(tmp_path / "without", False)
    with tf.Session() as session:
        feeds = load(session, tmp_path / ("with" if saves_step else "without"), inputs)
        loss = session.graph.get_tensor_by_name("loss:0")
        step = "step" if saves_step else tf.train.GradientDescentOptimizer(0.1).minimize(loss)
        found = [session.run([loss, step], feeds)[0] for _ in range(2)]
    np.testing.assert_allclose(found, losses, rtol=1e-5)
    assert losses[1] < losses[0]


def test_a_model_from_an_earlier_release_loads(tmp_path):
    inputs, losses = export(tmp_path / "now", False)
    with tf.Session() as session:
        assert session.run("loss:0", load(session, STORED, inputs)) == pytest.approx(losses[0])


@pytest.mark.parametrize("attribute, words", [("version", "format 0"), ("checksum", "damaged")])
def test_another_format_or_a_damaged_description_is_refused(attribute, words):
    compiler = tree_compiler()
    feeds = {compiler.loom_input_tensor.name: list(compiler.build_loom_inputs(TREES))}
    graph_def = tf.get_default_graph().as_graph_def()
    for node in graph_def.node:
        node.attr.pop(attribute, None)
    with tf.Graph().as_default(), tf.Session() as session:
        tf.import_graph_def(graph_def, name="")
        with pytest.raises(tf.errors.OpError, match=words):
            session.run(compiler.output_tensors[0].name, feeds)

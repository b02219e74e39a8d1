"""`tf.import_graph_def` and `Graph.as_graph_def`."""

import numpy as np
import pytest
from google.protobuf import text_format

import plait.compat.v1 as tf
from plait._src.core.registry import OPS

pytestmark = pytest.mark.usefixtures("v1_mode")


def node(name, op, *inputs, extra="", **attributes):
    listed = " ".join(f'attr {{ key: "{k}" value {{ {v} }} }}' for k, v in attributes.items())
    return f'node {{ name: "{name}" op: "{op}" input: {list(inputs)} {listed} {extra} }}'


def constant(name, *values):
    shape = f"tensor_shape {{ dim {{ size: {len(values)} }} }}"
    value = f"tensor {{ dtype: DT_FLOAT {shape} float_val: {list(values)} }}"
    return node(name, "Const", dtype=FLOAT, value=value)


def graph_def(*nodes):
    return text_format.Parse("\n".join(nodes), tf.GraphDef())


def load(*nodes, **options):
    return tf.import_graph_def(graph_def(*nodes), **{"name": ""} | options)


def run(fetch, feeds=None):
    with tf.Session() as session:
        return np.asarray(session.run(fetch, feeds)).tolist()


FLOAT = "type: DT_FLOAT"
X = node("x", "Placeholder", dtype=FLOAT)
NEGATED = node("y", "Neg", "x", T=FLOAT)


def test_nodes_out_of_order_with_pins_hints_and_defaults_left_out():
    product = node(
        "y", "MatMul", "x:0", "x", "^ready", _class='list { s: "loc:@x" }', grad_a="b: 1"
    )
    pinned = node("ready", "NoOp", extra='device: "/gpu:1"')
    y, ready = load(product, pinned, X, return_elements=["y:0", "ready"])
    assert (y.op.control_inputs, ready.device) == ([ready], "/gpu:1")
    assert run(y, {"x:0": [[3.0]]}) == [[9.0]]


def test_names():
    def names(**options):
        return tf.import_graph_def(graph_def(X), return_elements=["x"], **options)[0].name

    assert [names(), names(), names(name=""), names(name="")] == [
        "import/x",
        "import_1/x",
        "x",
        "x_1",
    ]
    with tf.name_scope("outer"):
        assert names(name="inner") == "outer/inner/x"


def test_input_map():
    first, fed = tf.no_op(), tf.constant([1.0, 2.0])
    nodes = X, node("ready", "NoOp"), node("y", "Neg", "x", "^ready")
    (y,) = load(*nodes, input_map={"x": fed, "^ready": first}, return_elements=["y:0"])
    assert (y.shape, y.op.control_inputs, run(y)) == ([2], [first], [-1.0, -2.0])


def test_import_inside_a_function():
    tf.enable_v2_behavior()

    @tf.function
    def negate(x):
        return load(X, NEGATED, input_map={"x:0": x}, return_elements=["y:0"])[0]

    assert negate(tf.constant(2.0)).numpy() == -2


@pytest.mark.parametrize("op", ["Placeholder", "Variable"])
@pytest.mark.parametrize(("producer", "rank"), [(0, None), (21, None), (22, 0)])
def test_the_empty_shape_was_unknown_in_old_graphs(op, producer, rank):
    rank = None if op == "Variable" else rank
    nodes = node("x", op, dtype=FLOAT, shape="shape {}"), f"versions {{ producer: {producer} }}"
    assert load(*nodes, return_elements=["x:0"])[0].ndim == rank


@pytest.mark.parametrize(
    ("bad", "error", "message"),
    [
        (node("bad", "Frobnicate", "x"), tf.errors.NotFoundError, "no op 'Frobnicate'"),
        (node("bad", "Neg", "x", twice="b: 1"), tf.errors.UnimplementedError, "twice=True"),
        (node("bad", "AddV2", "x"), tf.errors.InvalidArgumentError, "1 inputs"),
        (node("bad", "AddV2", "two", "three"), tf.errors.InvalidArgumentError, "AddV2"),
        (node("bad", "Neg", "x", T="type: DT_INT32"), tf.errors.InvalidArgumentError, "int32"),
        (node("bad", "Pack", "x", axis='s: "0"'), tf.errors.InvalidArgumentError, "wrong kind"),
        (
            node("bad", "Const", dtype=FLOAT, value="tensor { dtype: DT_INT8 }"),
            tf.errors.InvalidArgumentError,
            "not of its dtype",
        ),
    ],
    ids=["op", "attribute", "inputs", "shapes", "type", "kind", "constant"],
)
def test_a_node_is_an_error_only_if_it_must_run(bad, error, message):
    after = node("after", "Neg", "bad", T=FLOAT)
    load(X, NEGATED, constant("two", 1, 2), constant("three", 1, 2, 3), bad, after)
    assert run("y:0", {"x:0": 1}) == -1
    assert run("after:0", {"bad:0": [1, 2]}) == [-1, -2]
    with pytest.raises(error, match=message) as raised:
        run("after:0", {"x:0": 1})
    assert "'bad'" in str(raised.value)


def test_a_file_cannot_name_a_primitive():
    load(node("y", next(name for name, op in OPS.items() if op.internal)))
    with pytest.raises(tf.errors.NotFoundError):
        run("y:0")


def test_a_missing_op_takes_its_outputs_from_its_attributes_and_readers():
    described = {"output_types": "list { type: DT_INT64 }", "output_shapes": "list { shape {} }"}
    reader = node("y", "Neg", "many:2", T="type: DT_DOUBLE")
    load(node("next", "Next", **described), node("many", "Many"), reader)
    graph = tf.get_default_graph()
    first = graph.get_tensor_by_name("next:0")
    assert (first.op.type, first.dtype, first.ndim) == ("Next", tf.int64, 0)
    assert graph.get_tensor_by_name("y:0").dtype == tf.float64


def test_a_version_1_loop_off_the_path_does_no_harm():
    load(X, NEGATED, node("merge", "Merge", "x", "again"), node("again", "NextIteration", "merge"))
    assert run("y:0", {"x:0": 1}) == -1


def test_reads_go_before_writes():
    load(
        node("v", "VariableV2", dtype=FLOAT, shape="shape { dim { size: 1 } }"),
        constant("one", 1),
        node("start", "Assign", "v", "one"),
        node("step", "AssignAdd", "v", "one"),
        node("read", "Neg", "v"),
    )
    with tf.Session() as session:
        session.run("start")
        assert session.run(["step", "read:0"])[1] == [-1]


def test_a_deep_graph():
    chain = tf.GraphDef()
    for index in range(3000, 0, -1):
        chain.node.add(name=f"n{index}", op="Identity", input=[f"n{index - 1}"])
    chain.MergeFrom(graph_def(constant("n0", 4)))
    assert run(tf.import_graph_def(chain, return_elements=["n3000:0"])) == [[4]]


@pytest.mark.parametrize(
    ("nodes", "options", "message"),
    [
        ([X, X], {}, "not unique"),
        ([NEGATED], {}, "reads 'x'"),
        ([X, node("y", "Neg", "x:1")], {}, "no tensor 'x:1'"),
        ([X, node("y", "Neg", "x:one")], {}, "not of the form"),
        ([node("a", "Neg", "b"), node("b", "Neg", "a")], {}, "cycle"),
        ([X, "versions { min_consumer: 99999 }"], {}, "99999"),
        ([X], {"return_elements": ["y:0"]}, "return_elements"),
        ([X], {"input_map": {"y:0": 1.0}}, "input_map"),
        ([X, NEGATED], {"input_map": {"x:0": 1}}, "gives int32"),
    ],
)
def test_a_malformed_graph_is_refused(nodes, options, message):
    with pytest.raises(ValueError, match=message):
        load(*nodes, **options)


def test_only_a_graph_def_is_taken():
    with pytest.raises(TypeError, match="must be a GraphDef"):
        tf.import_graph_def(graph_def(X).SerializeToString())


def test_a_graph_survives_a_round_trip():
    x = tf.placeholder(tf.float32, [None, 4], name="x")
    weights = tf.Variable(np.arange(4, dtype=np.float32).reshape(2, 2), name="w")
    left, right = tf.split(x, 2, axis=1)
    with tf.control_dependencies([weights.initializer]):
        y = tf.identity(tf.matmul(left, weights, transpose_b=True) + right[:, :1], name="y")
    tf.raw_ops.Variable(shape=[], dtype=tf.int32, name="scalar")
    feeds = {"x:0": [[1, 2, 3, 4]]}
    with tf.Session() as session:
        session.run(weights.initializer)
        expected = session.run(y, feeds).tolist()
    written = tf.get_default_graph().as_graph_def(add_shapes=True)
    assert y.op.node_def.attr["T"].type == tf.float32.as_datatype_enum
    with tf.Graph().as_default() as graph, tf.Session() as session:
        tf.import_graph_def(tf.GraphDef.FromString(written.SerializeToString()), name="")
        session.run(weights.initializer.name)
        assert session.run("y:0", feeds).tolist() == expected
        assert graph.get_tensor_by_name("scalar:0").ndim == 0
        again = graph.as_graph_def(add_shapes=True)
    assert {node.name: node for node in again.node} == {node.name: node for node in written.node}


def test_a_missing_op_is_written_as_it_was_read():
    original = graph_def(X, node("y", "Frobnicate", "x", level="i: 3"))
    assert tf.import_graph_def(original, None, ["y"], "")[0].node_def == original.node[1]

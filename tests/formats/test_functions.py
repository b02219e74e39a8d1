"""Branches, loops and calls in a GraphDef, and the functions in its library."""

from pathlib import Path

import numpy as np
import pytest
from google.protobuf import text_format

import plait.compat.v1 as tf
from plait._src.frontend import function_reading

pytestmark = pytest.mark.usefixtures("v1_mode")

VALUES = np.float32([1, 0.5, 2])


def repeat(step, x, count=3):
    return tf.while_loop(lambda i, a: i < count, lambda i, a: (i + 1, step(i, a)), [0, x])[1]


def nested(x):
    def step(i, a):
        return tf.cond(tf.equal(i % 2, 0), lambda: repeat(lambda _, b: b * x, a), lambda: a + x)

    return repeat(step, x, tf.size(x))


def growing(x):
    return tf.while_loop(
        lambda i, a: i < 2,
        lambda i, a: (i + 1, tf.concat([a, x], 0)),
        [0, x[:1]],
        [tf.TensorShape([]), tf.TensorShape([None])],
    )[1]


def reading(use_resource):
    def program(x):
        weight = tf.get_variable("weight", initializer=2.0, use_resource=use_resource)
        return repeat(lambda _, a: a * weight, x)

    return program


PROGRAMS = {
    "branch": lambda x: tf.cond(x[0] > 0, lambda: x * x, lambda: -x),
    "nested": nested,
    "growing": growing,
    "scan": lambda x: tf.scan(lambda a, b: a * b + 1, x),
    "resource": reading(True),
    "reference": reading(False),
    "gradient": lambda x: tf.gradients(repeat(lambda _, a: tf.tanh(a), x), x)[0],
}


def answers():
    graph = tf.get_default_graph()
    x, y = map(graph.get_tensor_by_name, ("x:0", "y:0"))
    fetches = [y, *tf.gradients(y, x)]
    with tf.Session() as session:
        session.run("start")
        return np.concatenate([z for v in (VALUES, -VALUES) for z in session.run(fetches, {x: v})])


@pytest.mark.parametrize("name", PROGRAMS)
def test_values_and_gradients_survive_the_trip(name):
    y = tf.identity(PROGRAMS[name](tf.placeholder(tf.float32, [None], "x")), "y")
    tf.group(tf.global_variables_initializer(), name="start")
    written = tf.get_default_graph().as_graph_def()
    expected = answers()
    with tf.Graph().as_default() as graph:
        (copy,) = tf.import_graph_def(written, None, ["y:0"], "")
        assert copy.shape.as_list() == y.shape.as_list()
        again = graph.as_graph_def()
        assert again.library == written.library
        assert {n.name: n for n in again.node} == {n.name: n for n in written.node}
        np.testing.assert_allclose(answers(), expected, rtol=1e-5)


def test_a_graph_that_tensorflow_wrote():
    # y is the two largest of x * v * x * v, by way of a loop, a branch and a call.
    data = Path(__file__).with_name("functions_by_tensorflow.pb").read_bytes()
    x, v, y = tf.import_graph_def(tf.GraphDef.FromString(data), None, ["x:0", "v:0", "y:0"], "")
    assert y.shape == [2]
    fetches = [y, *tf.gradients(y, [x, v])]
    with tf.Session() as session:
        session.run("v/Assign")
        found = [value.tolist() for value in session.run(fetches, {x: VALUES})]
    assert found == [[16, 4], [8, 0, 16], 20]


def test_edges_keep_effects_in_order():
    counter = tf.get_variable("counter", initializer=0.0, use_resource=True)

    @tf.function
    def count():
        for _ in tf.range(2):
            counter.assign_add(1.0)
            counter.assign_sub(3.0)
        return counter.read_value()

    count()
    written = tf.get_default_graph().as_graph_def()
    (loop,) = [node for node in written.node if node.op == "While"]
    reads = [node for node in written.node if node.op == "ReadVariableOp"]
    (face,) = [node for node in written.node if f"{loop.name}:2" in node.input]
    assert f"^{face.name}" in reads[-1].input
    (body,) = [
        f for f in written.library.function if f.signature.name == loop.attr["body"].func.name
    ]
    by_op = {node.op: node for node in body.node_def}
    assert f"^{by_op['AssignAddVariableOp'].name}" in by_op["AssignSubVariableOp"].input
    assert by_op["AssignSubVariableOp"].name in body.control_ret.values()


def test_a_loop_has_counters_and_functions_of_its_own_and_keeps_its_names():
    x = tf.placeholder(tf.float32, [None], "x")
    y = repeat(lambda _, a: a * x, repeat(lambda _, a: a * x, x))
    written = tf.train.export_meta_graph().graph_def
    for _ in range(2):
        nodes = {node.name: node for node in written.node}
        loops = [node for node in written.node if node.op == "StatelessWhile"]
        assert len({loop.attr[key].func.name for loop in loops for key in ("cond", "body")}) == 4
        for loop in loops:
            firsts = [nodes[name].attr["value"].tensor for name in loop.input[:3]]
            assert list(map(tf.make_ndarray, firsts)) == [0, -1, 0]
        with tf.Graph().as_default() as graph:
            x, copy = tf.import_graph_def(written, None, ["x:0", y.name], "")
            assert run(copy, x).tolist() == (VALUES**7).tolist()
            written = graph.as_graph_def()


def adding(variable, x):
    return repeat(lambda _, a: a + tf.assign_add(variable, 1.0), x)


ASSIGNING = {
    "branch": (lambda v, x: tf.cond(x[0] > 0, lambda: x + tf.assign_add(v, 1.0), lambda: x), 1),
    "no result": (lambda v, x: tf.cond(x[0] > 0, lambda: tf.assign_add(v, 1.0).op, tf.no_op), 1),
    "loop": (adding, 6),
    "nested": (
        lambda v, x: repeat(
            lambda i, a: tf.cond(i > 0, lambda: adding(v, a), lambda: nested(a)), x
        ),
        12,
    ),
}


@pytest.mark.parametrize("name", ASSIGNING)
def test_a_body_that_assigns_a_reference_is_written_with_switches(name):
    program, total = ASSIGNING[name]
    counter = tf.get_variable("counter", initializer=0.0, use_resource=False)
    result = program(counter, tf.placeholder(tf.float32, [None], "x"))

    def outcome():
        with tf.Session() as session:
            session.run("counter/Assign")
            values = [session.run(result.name, {"x:0": each}) for each in (VALUES, -VALUES)]
            return values, session.run("counter:0")

    expected, written = outcome(), tf.get_default_graph().as_graph_def()
    assert {"RefSwitch", "RefEnter"} & {node.op for node in written.node}
    with tf.Graph().as_default() as graph:
        tf.import_graph_def(written, name="")
        np.testing.assert_equal(outcome(), (expected[0], total))
        assert {n.name: n for n in graph.as_graph_def().node} == {n.name: n for n in written.node}


def function(name, *nodes, result="n:y:0", inputs="a", kind="type: DT_FLOAT", extra=""):
    arguments = " ".join(f'input_arg {{ name: "{each}" {kind} }}' for each in inputs)
    signature = f'signature {{ name: "{name}" {arguments} output_arg {{ name: "r" {kind} }} }}'
    body = " ".join(f"node_def {{ {node} }}" for node in nodes)
    return f'function {{ {signature} {body} ret {{ key: "r" value: "{result}" }} {extra} }}'


def calling(op, *library):
    """The node `y`, which applies the function `op` to a placeholder `x`."""
    x = tf.placeholder(tf.float32, [3], "x")
    text = f"""node {{ name: "x" op: "Placeholder"
        attr {{ key: "dtype" value {{ type: DT_FLOAT }} }} }}
        node {{ name: "y" op: "{op}" input: "x" }} library {{ {" ".join(library)} }}"""
    return x, tf.import_graph_def(text_format.Parse(text, tf.GraphDef()), {"x:0": x}, ["y:0"])[0]


def run(fetch, x):
    with tf.Session() as session:
        return session.run(fetch, {x: VALUES})


def applying(op, name="n", source="a"):
    return f'name: "{name}" op: "{op}" input: "{source}"'


def test_a_call_has_shapes_and_gradients_of_any_order():
    x, y = calling(
        "Outer",
        function("Outer", applying("Inner"), result="n:r:0"),
        function("Inner", applying("Exp", "e"), applying("Square", source="e:y:0")),
    )
    assert (y.op.type, y.shape) == ("Outer", [3])
    (first,) = tf.gradients(y, x)
    (second,) = tf.gradients(first, x)
    expected = np.exp(2 * VALUES) * [[1], [2], [4]]
    np.testing.assert_allclose(run([y, first, second], x), expected, rtol=1e-5)
    written = tf.get_default_graph().as_graph_def()
    with tf.Graph().as_default():
        x, second = tf.import_graph_def(written, None, [x.name, second.name])
        np.testing.assert_allclose(run(second, x), expected[2], rtol=1e-5)


def test_a_declared_gradient_is_used():
    declared = 'gradient { function_name: "F" gradient_func: "G" }'
    gradient = function("G", applying("Neg", source="b"), inputs="ab")
    x, y = calling("F", function("F", applying("Square")), gradient, declared)
    assert run(tf.gradients(y, x)[0], x).tolist() == [-1, -1, -1]


def test_a_type_attribute_follows_the_input():
    node = applying("Neg") + ' attr { key: "T" value { placeholder: "T" } }'
    x, y = calling("F", function("F", node, kind='type_attr: "T"'))
    assert run(y, x).tolist() == (-VALUES).tolist()


def chain(depth, *nodes):
    links = [
        function(f"F{i}", *(node.replace("NEXT", f"F{i + 1}") for node in nodes), result="n:r:0")
        for i in range(depth - 1)
    ]
    return [*links, function(f"F{depth - 1}", applying("Neg"))]


def test_the_deepest_nesting_runs_and_has_a_gradient():
    x, y = calling("F0", *chain(function_reading.MOST_NESTING, applying("NEXT")))
    assert run(tf.gradients(y * y, x)[0], x).tolist() == (2 * VALUES).tolist()


@pytest.mark.parametrize(
    ("library", "error", "message"),
    [
        ([function("F0", applying("F0"), result="n:r:0")], "Unimplemented", "calls itself"),
        (chain(33, applying("NEXT")), "Unimplemented", "nest 32 deep"),
        (
            chain(30, applying("NEXT", "m"), applying("NEXT", source="m:r:0")),
            "ResourceExhausted",
            "may have 300 nodes",
        ),
        ([function("F0", applying("Neg"), result="n:z:0")], "InvalidArgument", "'n:z:0'"),
        ([function("F0", applying("Neg", source="n:y:0"))], "InvalidArgument", "cycle"),
        ([function("F0", applying("IsNan"))], "InvalidArgument", "types it declares"),
        ([function("F0", applying("Neg"), inputs="ab")], "InvalidArgument", "takes 2 inputs"),
        ([function("F0", applying("Frobnicate"))], "NotFound", "Frobnicate"),
        ([function("F0", result="a", kind='type_list_attr: "T"')], "Unimplemented", "a list"),
    ],
)
def test_a_faulty_function_fails_when_it_runs(library, error, message, monkeypatch):
    monkeypatch.setattr(function_reading, "MOST_NODES", 300)
    x, y = calling("F0", *library)
    with pytest.raises(getattr(tf.errors, f"{error}Error"), match=message):
        run(y, x)


def test_a_clash_of_functions_leaves_the_library_alone():
    calling("F", function("F", applying("Neg")))
    with pytest.raises(ValueError, match="a different one"):
        calling("F", function("G", applying("Exp")), function("F", applying("Exp")))
    library = tf.get_default_graph().as_graph_def().library
    assert [each.signature.name for each in library.function] == ["F"]


def test_calls_inside_a_traced_function_and_under_a_tape():
    calling("F", function("F", applying("Square")))
    written = tf.get_default_graph().as_graph_def()

    @tf.function
    def squared(x):
        return tf.import_graph_def(written, {"x:0": x}, ["import/y:0"])[0]

    x = tf.placeholder(tf.float32, [3])
    with tf.GradientTape() as tape:
        tape.watch(x)
        y = repeat(lambda _, a: squared(a), x, 2)
    assert run(tape.gradient(y, x), x).tolist() == (4 * VALUES**3).tolist()

"""Building and inspecting graphs."""

import ctypes

import pytest

from tests.capi.graph_client import DOUBLE, FLOAT, INT32, Client, Failure, array, shape, value


@pytest.fixture
def client(lib):
    client = Client(lib)
    yield client
    client.close()


def variable(client, name, *sizes, op="VariableV2"):
    return client.add(op, name, dtype=value(type=FLOAT), shape=value(shape=shape(*sizes)))


def code_of(function, *arguments):
    with pytest.raises(Failure) as caught:
        function(*arguments)
    return caught.value.code


def test_names_are_exact_and_operations_keep_their_order(client, lib):
    names = ["a", "A", "a_1", "scope/a", "_b c", "d/"]
    operations = [client.placeholder(name) for name in names]
    assert client.names() == names
    assert [lib.TF_GraphOperationByName(client.graph, n.encode()) for n in names] == operations
    assert lib.TF_GraphOperationByName(client.graph, b"a:0") is None
    assert lib.TF_OperationOpType(operations[0]) == b"Placeholder"


REFUSED = {
    "Duplicate": lambda c, x, i: c.placeholder("x"),
    "reference type": lambda c, x, i: c.placeholder("y", dtype=FLOAT + 100),
    "-2": lambda c, x, i: c.placeholder("y", -2),
    "NoSuchOp": lambda c, x, i: c.add("NoSuchOp", "y"),
    "SumToShape": lambda c, x, i: c.add("SumToShape", "y", x, i),
    "dtype": lambda c, x, i: c.add("Placeholder", "y"),
    "'dtype'": lambda c, x, i: c.add("Placeholder", "y", dtype=value(i=1)),
    "2 inputs": lambda c, x, i: c.add("Add", "y", x),
    "int32": lambda c, x, i: c.add("Add", "y", x, i),
    "T=float64": lambda c, x, i: c.add("Neg", "y", x, T=value(type=DOUBLE)),
    "N=3": lambda c, x, i: c.add("AddN", "y", [x, x], N=value(i=3)),
    "TF_AddInputList": lambda c, x, i: c.add("AddN", "y", x),
    "not a list": lambda c, x, i: c.add("Neg", "y", [x]),
    "AddN": lambda c, x, i: c.add("AddN", "y", []),
    "reference": lambda c, x, i: c.add("Assign", "y", x, x),
    "3 and 2": lambda c, x, i: c.add("MatMul", "y", x, x),
    "no output 1": lambda c, x, i: c.add("Neg", "y", (x, 1)),
    "padding": lambda c, x, i: c.add("Conv2D", "y", x, x, strides=value(list={"i": [1] * 4})),
}


@pytest.mark.parametrize("cause", REFUSED)
def test_a_refused_operation_names_its_cause_and_leaves_no_trace(client, cause):
    x, i = client.placeholder("x", 2, 3), client.placeholder("i", 2, dtype=INT32)
    with pytest.raises(Failure) as caught:
        REFUSED[cause](client, x, i)
    assert caught.value.code == 3
    assert client.names() == ["x", "i"]
    assert client.name(client.add("Neg", "y", x)) == "y"
    assert cause in caught.value.message
    assert "_src" not in caught.value.message
    assert "tf." not in caught.value.message


def test_an_attribute_may_be_repeated_but_not_changed(client, lib):
    description = client.describe("Placeholder", "a", dtype=value(type=FLOAT))
    lib.TF_SetAttrType(description, b"dtype", FLOAT)
    assert lib.TF_OperationOutputType(client.port(client.finish(description))) == FLOAT
    description = client.describe("Placeholder", "b", dtype=value(type=FLOAT))
    lib.TF_SetAttrType(description, b"dtype", INT32)
    assert code_of(client.finish, description) == 3


def test_a_setter_without_a_status_fails_at_the_end(client, lib):
    other = Client(lib)
    assert code_of(client.add, "Neg", "a", other.placeholder("x")) == 3
    assert code_of(client.add, "Neg", "a", None) == 3
    description = client.describe("NoOp", "a")
    lib.TF_SetAttrIntList(description, b"_numbers", None, 2)
    assert code_of(client.finish, description) == 3
    other.close()


def test_references(client, lib):
    v, x = variable(client, "v", 2), client.placeholder("x", 2)
    assign = client.add("Assign", "assign", v, x)
    read = client.add("Identity", "read", assign)
    outputs = [lib.TF_OperationOutputType(client.port(item)) for item in (v, assign, read)]
    assert outputs == [101, 101, 1]
    inputs = [lib.TF_OperationInputType(client.port(p)) for p in (assign, (assign, 1), read)]
    assert inputs == [101, 1, 1]


def test_lists_of_inputs_and_outputs(client, lib):
    x, axis = client.placeholder("x", 6), client.constant("axis", 0, INT32)
    split = client.add("Split", "split", axis, x, num_split=value(i=3))
    joined = client.add("ConcatV2", "joined", [(split, 2), (split, 0)], axis)
    total = client.add("Sum", "total", joined, axis)
    assert (lib.TF_OperationNumOutputs(split), lib.TF_OperationNumInputs(joined)) == (3, 3)
    assert client.call("OperationOutputListLength", split, b"output") == 3
    assert client.call("OperationInputListLength", joined, b"values") == 2
    assert client.call("OperationInputListLength", total, b"reduction_indices") == 1
    assert code_of(client.call, "OperationInputListLength", joined, b"other") == 3
    assert code_of(client.call, "OperationOutputListLength", joined, b"other") == 3
    wanted = [(split, 2), (split, 0), (axis, 0), (None, -1)]
    inputs = [lib.TF_OperationInput(client.port((joined, index))) for index in range(4)]
    assert [(port.oper, port.index) for port in inputs] == wanted
    inputs = client.ports([(None, -1)] * 4)
    lib.TF_OperationAllInputs(joined, inputs, 4)
    assert [(port.oper, port.index) for port in inputs] == wanted


def test_consumers_and_control_edges_follow_the_graph(client, lib):
    x = client.placeholder("x")
    assert lib.TF_OperationOutputNumConsumers(client.port(x)) == 0
    twice = client.add("Add", "twice", x, x)
    after = client.add("NoOp", "after", controls=[x, twice, x])
    consumers = client.ports([None] * 2)
    assert lib.TF_OperationOutputConsumers(client.port(x), consumers, 1) == 2
    assert consumers[1].oper is None
    lib.TF_OperationOutputConsumers(client.port(x), consumers, 2)
    assert {(port.oper, port.index) for port in consumers} == {(twice, 0), (twice, 1)}
    found = array(ctypes.c_void_p, [None] * 2)
    assert lib.TF_OperationNumControlInputs(after) == 2
    assert lib.TF_OperationGetControlInputs(after, found, 2) == 2
    assert set(found) == {x, twice}
    assert [lib.TF_OperationNumControlOutputs(item) for item in (x, after)] == [1, 0]
    assert lib.TF_OperationGetControlOutputs(twice, found, 2) == 1
    assert found[0] == after


def test_a_node_def_has_the_device_colocation_and_implied_attributes(client, lib):
    b, a = client.placeholder("b"), client.placeholder("a")
    description = client.describe("AddN", "sum", [a, b], controls=[a], _note=value(s=b"kept"))
    lib.TF_SetDevice(description, b"/cpu:0")
    lib.TF_ColocateWith(description, b)
    lib.TF_ColocateWith(description, a)
    total = client.finish(description)
    assert lib.TF_OperationDevice(total) == b"/cpu:0"
    node_def = client.message("NodeDef", "OperationToNodeDef", total)
    assert (node_def.op, node_def.device, node_def.input) == ("AddN", "/cpu:0", ["a", "b", "^a"])
    assert dict(node_def.attr) == {
        "N": value(i=2),
        "T": value(type=FLOAT),
        "_class": value(list={"s": [b"loc:@a", b"loc:@b"]}),
        "_note": value(s=b"kept"),
    }


def test_setting_the_colocation_replaces_it(client, lib):
    description = client.describe("NoOp", "b")
    lib.TF_ColocateWith(description, client.placeholder("a"))
    lib.TF_SetAttrStringList(description, b"_class", None, None, 0)
    assert (
        code_of(client.call, "OperationGetAttrMetadata", client.finish(description), b"_class") == 3
    )


def test_shapes_merge_and_reach_only_later_operations(client):
    def claim(*sizes):
        given = array(ctypes.c_int64, sizes)
        client.call("GraphSetTensorShape", client.graph, client.port(x), given, len(sizes))

    x = client.add("Placeholder", "x", dtype=value(type=FLOAT))
    before = client.add("Neg", "before", x)
    client.call("GraphSetTensorShape", client.graph, client.port(x), None, -1)
    assert client.shape(x) is None
    claim(2, -1)
    claim(-1, 3)
    assert [code_of(claim, *sizes) for sizes in [(2, 4), (2,), ()]] == [3, 3, 3]
    after = client.add("Neg", "after", x)
    assert [client.shape(item) for item in (x, before, after)] == [[2, 3], None, [2, 3]]
    room = array(ctypes.c_int64, [0] * 5)
    assert code_of(client.call, "GraphGetTensorShape", client.graph, client.port(x), room, 5) == 3
    assert code_of(client.shape, (x, 1)) == 11


def test_the_shape_getters_leave_an_earlier_error(client, lib):
    x = client.port(client.placeholder("x"))
    lib.TF_SetStatus(client.status, 5, b"earlier")
    assert lib.TF_GraphGetTensorNumDims(client.graph, x, client.status) == 0
    lib.TF_GraphGetTensorShape(client.graph, x, None, 0, client.status)
    assert lib.TF_GetCode(client.status) == 5


def test_a_scalar_variable_survives_export_and_import(client, lib):
    def imported(graph_def):
        other, options = Client(lib), lib.TF_NewImportGraphDefOptions()
        data = graph_def.SerializeToString()
        buffer = lib.TF_NewBufferFromString(data, len(data))
        other.call("GraphImportGraphDef", other.graph, buffer, options)
        found = other.shape(lib.TF_GraphOperationByName(other.graph, b"v"))
        lib.TF_DeleteBuffer(buffer)
        lib.TF_DeleteImportGraphDefOptions(options)
        other.close()
        return found

    assert client.shape(variable(client, "v", op="Variable")) == []
    graph_def = client.message("GraphDef", "GraphToGraphDef", client.graph)
    assert imported(graph_def) == []
    del graph_def.node[0].attr["_output_shapes"]
    assert imported(graph_def) is None


def test_constants_are_evaluated(client):
    def evaluated(item):
        result = ctypes.c_void_p(1)
        known = client.call(
            "TryEvaluateConstant", client.graph, client.port(item), ctypes.byref(result)
        )
        assert bool(known) == bool(result.value)
        return client.take(result) if known else None

    x, row = client.placeholder("x", 50), client.constant("row", range(50))
    assert evaluated(client.add("Add", "twice", row, row)) == list(range(0, 100, 2))
    assert evaluated(client.add("Shape", "shape", x)) == [50]
    assert evaluated(client.add("Add", "open", row, x)) is None
    sizes = client.constant("sizes", [2], INT32)
    assert evaluated(client.add("RandomUniform", "r", sizes, dtype=value(type=FLOAT))) is None


def test_a_long_chain_with_questions_between_the_steps(client, lib):
    last = x = client.placeholder("x", -1)
    for count in range(1, 2001):
        last = client.add("Add", f"sum{count}", x, last)
        assert lib.TF_OperationOutputNumConsumers(client.port(x)) == count + 1
    assert client.shape(last) == [-1]

"""Building version 1's branches and tensor arrays. TensorFlow's library gives the same values."""

import pytest

from tests.capi.graph_client import BOOL, FLOAT, INT32, Client, Failure, value


@pytest.fixture
def client(lib):
    client = Client(lib)
    yield client
    client.close()


def branch(client, choice):
    x = client.constant("x", [2, 3])
    switch = client.add("Switch", "switch", x, client.constant("choice", choice, BOOL))
    sides = [client.add("Neg", "negated", switch), client.add("Square", "squared", (switch, 1))]
    return client.add("Merge", "merge", sides)


@pytest.mark.parametrize(("choice", "expected"), [(False, [[-2, -3], 0]), (True, [[4, 9], 1])])
def test_a_branch_runs(client, choice, expected):
    merge = branch(client, choice)
    assert client.shape(merge) == [2]
    assert client.run([merge, (merge, 1)]) == expected


def test_the_inferred_attributes_are_exported(client):
    branch(client, True)
    merge = client.message("GraphDef", "GraphToGraphDef", client.graph).node[-1]
    assert merge.input == ["negated", "squared"]
    assert dict(merge.attr) == {"T": value(type=FLOAT), "N": value(i=2)}


def test_a_tensor_array_runs(client):
    floats = value(type=FLOAT)
    handle = client.add("TensorArrayV3", "array", client.constant("size", 2, INT32), dtype=floats)
    order, rows = client.constant("order", [1, 0], INT32), client.constant("rows", [[1], [2]])
    flow = client.add("TensorArrayScatterV3", "fill", handle, order, rows, (handle, 1))
    first = client.constant("first", 0, INT32)
    read = client.add("TensorArrayReadV3", "read", handle, first, flow, dtype=floats)
    assert client.run([read]) == [[2]]


def test_a_wrong_node_is_refused(client):
    x, choice = client.constant("x", 1), client.constant("choice", True, BOOL)
    for op, inputs, attributes in [
        ("Switch", [x], {}),
        ("Switch", [x, x], {}),
        ("Switch", [[x, choice]], {}),
        ("Switch", [x, choice], {"T": value(type=INT32)}),
        ("RefSwitch", [x, choice], {}),
        ("Merge", [x], {}),
        ("Merge", [[]], {}),
        ("Merge", [[x, choice]], {}),
        ("Enter", [x], {}),
    ]:
        with pytest.raises(Failure) as caught:
            client.add(op, "wrong", *inputs, **attributes)
        assert caught.value.code == 3
    assert client.names() == ["x", "choice"]

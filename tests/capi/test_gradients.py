"""`TF_AddGradients`."""

import pytest

from tests.capi.graph_client import FLOAT, INT32, Client, Failure, value


@pytest.fixture
def client(lib):
    client = Client(lib)
    yield client
    client.close()


def gradients(client, ys, xs, given=None, prefix=None):
    results, seeds = client.ports([None] * len(xs)), given and client.ports(given)
    ends = client.ports(ys), len(ys), client.ports(xs), len(xs)
    client.lib.TF_AddGradientsWithPrefix(client.graph, prefix, *ends, seeds, client.status, results)
    client.check()
    return [(port.oper, port.index) for port in results]


def test_a_product_has_tensorflows_nodes(client):
    a, b = client.constant("a", [[1, 2], [3, 4]]), client.constant("b", [[1, 0], [0, 2]])
    found = gradients(client, [client.add("MatMul", "product", a, b)], [a, b])
    assert client.names()[3:] == ["gradients/OnesLike", "gradients/MatMul", "gradients/MatMul_1"]
    assert client.run(found) == [[[1, 2], [1, 2]], [[4, 4], [6, 6]]]


def test_given_gradients_and_several_targets(client):
    x = client.constant("x", 3)
    ys = [client.add("Square", "square", x), client.add("Neg", "negative", x)]
    given = [client.constant("two", 2), client.constant("five", 5)]
    assert client.run(gradients(client, ys, [x], given)) == [7]


def test_prefixes(client):
    def scope(prefix=None):
        ((operation, _),) = gradients(client, [y], [x], prefix=prefix)
        return client.name(operation).rpartition("/")[0]

    x = client.placeholder("gradients_1/x")
    y = client.add("Neg", "y", x)
    assert [scope(), scope(), scope(b"mine"), scope(b"min"), scope(b"y_/a")] == [
        *("gradients", "gradients_2"),
        *("mine", "min", "y_/a"),
    ]
    for prefix in (b"mine", b"y", b"gradients", b"a b"):
        with pytest.raises(Failure, match=r"^3"):
            scope(prefix)


def test_an_unreachable_source_is_an_error(client):
    x, other = client.placeholder("x"), client.placeholder("other")
    with pytest.raises(Failure, match=r"^3.*'other'.*unreachable"):
        gradients(client, [client.add("Neg", "y", x)], [x, other])


def test_a_stopped_gradient_has_no_operation(client):
    x = client.placeholder("x")
    assert gradients(client, [client.add("StopGradient", "y", x)], [x]) == [(None, -1)]


def test_a_failure_leaves_the_graph_as_it_was(client):
    x = client.placeholder("x", 2)
    stepped = client.add("PreventGradient", "stepped", x)
    y, before = client.add("Square", "y", stepped), client.names()
    with pytest.raises(Failure, match=r"^5"):
        gradients(client, [y], [x])
    assert client.names() == before
    assert client.name(gradients(client, [y], [stepped])[0][0]).startswith("gradients/")


def test_the_gradient_of_a_gather_is_dense(client):
    table, rows = client.constant("table", [1, 2, 3]), client.constant("rows", [2, 0, 2], INT32)
    y = client.add("GatherV2", "y", table, rows, client.constant("axis", 0, INT32))
    assert client.run(gradients(client, [y], [table])) == [[1, 0, 2]]


def test_gradients_of_open_shapes_can_be_exported(client, lib):
    x, w = client.placeholder("x", -1, 2), client.add("Placeholder", "w", dtype=value(type=FLOAT))
    ((operation, _),) = gradients(client, [client.add("Mul", "y", x, w)], [w])
    data = client.message("GraphDef", "GraphToGraphDef", client.graph).SerializeToString()
    other, options = Client(lib), lib.TF_NewImportGraphDefOptions()
    buffer = lib.TF_NewBufferFromString(data, len(data))
    other.call("GraphImportGraphDef", other.graph, buffer, options)
    x, w, dw = (
        lib.TF_GraphOperationByName(other.graph, name)
        for name in (b"x", b"w", lib.TF_OperationName(operation))
    )
    assert other.run([dw], {x: [[1, 2], [3, 4]], w: [5, 6]}) == [[4, 6]]
    assert other.run([dw], {x: [[1, 2], [3, 4]], w: [[5], [6]]}) == [[[3], [7]]]
    lib.TF_DeleteBuffer(buffer)
    lib.TF_DeleteImportGraphDefOptions(options)
    other.close()

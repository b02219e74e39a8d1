"""Setting and getting each kind of attribute."""

import ctypes

import pytest

from tests.capi.graph_client import FLOAT, INT32, Buffer, Client, Failure, array, shape, value


@pytest.fixture
def client(lib):
    client = Client(lib)
    yield client
    client.close()


def with_attribute(client, setter, *arguments):
    description = client.describe("NoOp", f"node{len(client.names())}")
    if "Tensor" in setter:
        client.call(f"SetAttr{setter}", description, b"_v", *arguments)
    else:
        getattr(client.lib, f"TF_SetAttr{setter}")(description, b"_v", *arguments)
    return client.finish(description)


def metadata(client, operation, name=b"_v"):
    found = client.call("OperationGetAttrMetadata", operation, name)
    return found.is_list, found.list_size, found.type, found.total_size


@pytest.mark.parametrize(
    ("kind", "number", "c_type", "values"),
    [
        ("Int", 1, ctypes.c_int64, [-(2**40), 7]),
        ("Float", 2, ctypes.c_float, [-2.5, 7.0]),
        ("Bool", 3, ctypes.c_ubyte, [1, 0]),
        ("Type", 4, ctypes.c_int, [INT32, FLOAT]),
    ],
)
def test_numbers(client, kind, number, c_type, values):
    one, found = with_attribute(client, kind, values[0]), array(c_type, [9, 9, 9])
    assert metadata(client, one) == (0, -1, number, -1)
    client.call(f"OperationGetAttr{kind}", one, b"_v", found)
    assert list(found) == [values[0], 9, 9]
    several = with_attribute(client, f"{kind}List", array(c_type, values * 2), 4)
    assert metadata(client, several) == (1, 4, number, -1)
    client.call(f"OperationGetAttr{kind}List", several, b"_v", found, 2)
    assert list(found) == [*values, 9]
    for operation, name, code in [(several, b"_v", "^3"), (one, b"absent", "^5")]:
        with pytest.raises(Failure, match=code):
            client.call(f"OperationGetAttr{kind}", operation, name, found)


def test_strings(client):
    one, room = with_attribute(client, "String", b"a\0bc", 4), ctypes.create_string_buffer(b"-" * 5)
    assert metadata(client, one) == (0, -1, 0, 4)
    client.call("OperationGetAttrString", one, b"_v", room, 3)
    assert room.raw == b"a\0b--\0"
    texts, lengths = array(ctypes.c_char_p, [b"ab", b"", b"cde"]), array(ctypes.c_size_t, [2, 0, 3])
    several = with_attribute(client, "StringList", texts, lengths, 3)
    assert metadata(client, several) == (1, 3, 0, 5)
    starts, lengths = array(ctypes.c_void_p, [0] * 3), array(ctypes.c_size_t, [0] * 3)
    client.call("OperationGetAttrStringList", several, b"_v", starts, lengths, 3, room, 5)
    assert list(map(ctypes.string_at, starts, lengths)) == [b"ab", b"", b"cde"]
    with pytest.raises(Failure, match=r"^3"):
        client.call("OperationGetAttrStringList", several, b"_v", starts, lengths, 3, room, 4)


def test_shapes(client):
    assert metadata(client, with_attribute(client, "Shape", None, -1)) == (0, -1, 5, -1)
    assert metadata(client, with_attribute(client, "Shape", None, 0)) == (0, -1, 5, 0)
    first, second = array(ctypes.c_int64, [3, -1]), array(ctypes.c_int64, [5])
    one, room = with_attribute(client, "Shape", first, 2), array(ctypes.c_int64, [0] * 3)
    client.call("OperationGetAttrShape", one, b"_v", room, 3)
    assert list(room) == [3, -1, 0]
    shapes = array(ctypes.c_void_p, [ctypes.addressof(first), None, ctypes.addressof(second)])
    several = with_attribute(client, "ShapeList", shapes, array(ctypes.c_int, [2, -1, 1]), 3)
    assert metadata(client, several) == (1, 3, 5, 3)
    starts, ranks = array(ctypes.c_void_p, [0] * 3), array(ctypes.c_int, [0] * 3)
    client.call("OperationGetAttrShapeList", several, b"_v", starts, ranks, 3, room, 3)
    assert (list(ranks), list(room)) == ([2, -1, 1], [3, -1, 5])
    assert starts[2] == ctypes.addressof(room) + 16
    with pytest.raises(Failure, match=r"^3"):
        client.call("OperationGetAttrShapeList", several, b"_v", starts, ranks, 3, room, 2)


def test_shape_protos(client, lib):
    proto = value(shape=shape(4, 5)).shape
    data = proto.SerializeToString()
    one = with_attribute(client, "TensorShapeProto", data, len(data))
    assert (
        client.message("TensorShapeProto", "OperationGetAttrTensorShapeProto", one, b"_v") == proto
    )
    texts, lengths = array(ctypes.c_char_p, [data]), array(ctypes.c_size_t, [len(data)])
    several = with_attribute(client, "TensorShapeProtoList", texts, lengths, 1)
    buffers = array(ctypes.c_void_p, [0])
    client.call("OperationGetAttrTensorShapeProtoList", several, b"_v", buffers, 1)
    buffer = Buffer.from_address(buffers[0])
    assert ctypes.string_at(buffer.data, buffer.length) == data
    lib.TF_DeleteBuffer(buffers[0])
    with pytest.raises(Failure, match=r"^3"):
        with_attribute(client, "TensorShapeProto", b"\xff", 1)


def test_tensors(client, lib):
    found = array(ctypes.c_void_p, [0, 0])
    constant = client.constant("constant", [[1, 2]], INT32)
    assert metadata(client, constant, b"value") == (0, -1, 6, -1)
    client.call("OperationGetAttrTensor", constant, b"value", found)
    assert client.take(found[0]) == [[1, 2]]
    given = array(ctypes.c_void_p, [client.tensor(1.5), client.tensor([2, 3], INT32)])
    several = with_attribute(client, "TensorList", given, 2)
    for tensor in given:
        lib.TF_DeleteTensor(tensor)
    client.call("OperationGetAttrTensorList", several, b"_v", found, 2)
    assert list(map(client.take, found)) == [1.5, [2, 3]]


def test_function_names(client):
    operation = with_attribute(client, "FuncName", b"function", 4)
    assert metadata(client, operation) == (0, -1, 8, -1)
    assert (
        client.message("AttrValue", "OperationGetAttrValueProto", operation, b"_v").func.name
        == "func"
    )


def test_defaults_and_implied_attributes_are_listed(client, lib):
    x = client.placeholder("x", 1, 3)
    squeezed = client.add("Squeeze", "squeezed", x, unheard_of=value(type=FLOAT))
    names = set()
    for index in range(lib.TF_OperationGetNumAttrs(squeezed)):
        room = ctypes.create_string_buffer(lib.TF_OperationGetAttrNameLength(squeezed, index))
        client.call("OperationGetAttrName", squeezed, index, room)
        names.add(room.raw)
    assert names == {b"T", b"squeeze_dims", b"unheard_of"}
    assert metadata(client, squeezed, b"squeeze_dims") == (1, 0, 1, -1)
    assert lib.TF_OperationGetAttrNameLength(squeezed, 3) == -1
    with pytest.raises(Failure, match=r"^11"):
        client.call("OperationGetAttrName", squeezed, 3, room)


def test_hints_have_their_defaults(client):
    handle = client.add("VarHandleOp", "v", dtype=value(type=FLOAT), shape=value(shape=shape(2)))
    assert metadata(client, handle, b"debug_name") == (0, -1, 0, 0)
    assert metadata(client, handle, b"allowed_devices") == (1, 0, 0, -1)

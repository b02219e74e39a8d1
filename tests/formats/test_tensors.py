import numpy as np
import pytest
from google.protobuf import text_format

from plait._src.core import dtypes
from plait._src.formats.graph_files import read_graph_def
from plait._src.formats.schema import message_class
from plait._src.formats.tensors import array_from_proto, write_array


def read(dtype, shape, rest=""):
    sizes = " ".join(f"dim {{ size: {size} }}" for size in shape)
    text = f"dtype: DT_{dtype} tensor_shape {{ {sizes} }} {rest}"
    return array_from_proto(text_format.Parse(text, message_class("TensorProto")()))


@pytest.mark.parametrize("shape", [(), (1,), (2, 3), (0, 2)])
@pytest.mark.parametrize("name", sorted(t.name for t in dtypes.ANY if t.is_numpy_compatible))
def test_round_trip(name, shape):
    dtype = dtypes.as_dtype(name)
    numbers = (np.arange(np.prod(shape, dtype=int)) - 3).reshape(shape)
    array = numbers.astype(bytes) if name == "string" else numbers
    array = array.astype(dtypes.numpy_dtype(dtype))
    proto = message_class("TensorProto")()
    write_array(proto, array, dtype)
    np.testing.assert_array_equal(array_from_proto(proto), array, strict=True)


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        (("FLOAT", [2, 2], "float_val: 7"), [[7, 7], [7, 7]]),
        (("INT16", [4], "int_val: [1, -2]"), [1, -2, -2, -2]),
        (("INT64", [2]), [0, 0]),
        (("STRING", [2]), [b"", b""]),
        (("STRING", [2], r'tensor_content: "\001\002ab\000"'), [b"a", b"b\0"]),
        (("HALF", [], "half_val: 15360"), 1.0),
        (("COMPLEX64", [2], "scomplex_val: [1, 2]"), [1 + 2j, 1 + 2j]),
        (("INT32", [1], r'tensor_content: "\001\001\000\000"'), [257]),
    ],
)
def test_each_way_of_storing_values(arguments, expected):
    assert read(*arguments).tolist() == expected


def test_a_large_repeated_value_takes_no_memory():
    array = read("FLOAT", [1 << 15, 1 << 14], "float_val: 2")
    assert (array[-1, -1], array.strides) == (2, (0, 0))


def test_raw_bools_are_zero_or_one():
    assert read("BOOL", [2], r'tensor_content: "\000\377"').tobytes() == b"\0\1"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("FLOAT", [1 << 40, 1 << 40], "float_val: 1"), "too large"),
        (("FLOAT", [-1]), "fully known"),
        (("FLOAT", [-2]), "not a valid shape"),
        (("FLOAT", [2], 'tensor_content: "abcd"'), "4 bytes"),
        (("FLOAT", [1], "float_val: [1, 2]"), "2 values"),
        (("STRING", [2], r'tensor_content: "\005\005a"'), "2 strings"),
        (("VARIANT", []), "cannot be read"),
        (("INVALID", []), "no dtype"),
    ],
)
def test_bad_tensors(arguments, message):
    with pytest.raises(ValueError, match=message):
        read(*arguments)


TEXT = '# é\nnode {\n  name: "x"\n  op: "NoOp"\n}\n'
BINARY = b"\x0a\x09\x0a\x01x\x12\x04NoOp"


@pytest.mark.parametrize(
    "data",
    [BINARY, TEXT.encode(), TEXT.replace("\n", "\r\n").encode("utf-8-sig"), TEXT.encode("utf-16")],
)
def test_graph_files_are_told_apart_by_content(data, tmp_path):
    (tmp_path / "graph").write_bytes(data)
    assert read_graph_def(tmp_path / "graph").SerializeToString() == BINARY


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"", "is empty"),
        (BINARY[:-2], "not a GraphDef"),
        (b"\x08\x01\x12\x00", "not a GraphDef"),
        (b'{"node": []}', "not a GraphDef"),
        (TEXT.replace("op:", "opp:").encode(), "text GraphDef: 4:"),
    ],
)
def test_other_files_are_refused(data, message, tmp_path):
    (tmp_path / "graph").write_bytes(data)
    with pytest.raises(ValueError, match=message):
        read_graph_def(tmp_path / "graph")

"""Op definitions, and what is derived from them."""

import ctypes

import numpy as np
import pytest

from plait._src.core import dtypes
from plait._src.formats.schema import message_class
from plait._src.formats.tensorflow_ops import is_tensorflow_op
from plait._src.formats.tensors import write_array


@pytest.fixture
def status(lib):
    return lib.TF_NewStatus()


def take(lib, buffer, kind):
    data = ctypes.string_at(*(ctypes.c_size_t * 2).from_address(buffer))
    lib.TF_DeleteBuffer(buffer)
    return message_class(kind).FromString(data)


def definition_of(lib, name, status):
    buffer = lib.TF_NewBuffer()
    lib.TF_GraphGetOpDef(lib.TF_NewGraph(), name, buffer, status)
    return take(lib, buffer, "OpDef")


def test_arguments_and_attributes(lib, status):
    concat = definition_of(lib, b"ConcatV2", status)
    assert [(item.name, item.type_attr, item.number_attr) for item in concat.input_arg] == [
        ("values", "T", "N"),
        ("axis", "Tidx", ""),
    ]
    attributes = {item.name: item for item in concat.attr}
    assert (attributes["N"].type, attributes["N"].minimum) == ("int", 2)
    assert attributes["Tidx"].default_value.type == 3
    assert attributes["Tidx"].allowed_values.list.type == [3, 9]
    assign = definition_of(lib, b"Assign", status)
    assert [(item.name, item.is_ref) for item in (*assign.input_arg, *assign.output_arg)] == [
        ("ref", True),
        ("value", False),
        ("output_ref", True),
    ]
    assert [lib.TF_OpIsStateful(name, status) for name in (b"Assign", b"VariableV2")] == [0, 1]


@pytest.mark.parametrize("name", [b"NoSuchOp", b"Contract"])
def test_an_unknown_op_is_not_found(lib, status, name):
    assert not definition_of(lib, name, status).name
    assert lib.TF_GetCode(status) == 5


def test_every_listed_op_is_whole(lib):
    definitions = take(lib, lib.TF_GetAllOpList(), "OpList").op
    assert len(definitions) > 200
    for definition in definitions:
        assert is_tensorflow_op(definition.name)
        kinds = {"": None, **{item.name: item.type for item in definition.attr}}
        for argument in (*definition.input_arg, *definition.output_arg):
            named = kinds[argument.type_attr], kinds[argument.type_list_attr], bool(argument.type)
            assert named in [("type", None, False), (None, "list(type)", False), (None, None, True)]
            assert kinds[argument.number_attr] in (None, "int")


def test_kernel_lists(lib, status):
    kernels = take(lib, lib.TF_GetRegisteredKernelsForOp(b"MatMul", status), "KernelList").kernel
    assert {kernel.op for kernel in kernels} == {"MatMul"}
    assert kernels[0] in take(lib, lib.TF_GetAllRegisteredKernels(status), "KernelList").kernel
    assert not take(lib, lib.TF_GetRegisteredKernelsForOp(b"No", status), "KernelList").kernel


def test_an_api_map_takes_overrides_until_it_is_read(lib, status):
    apis = lib.TF_NewApiDefMap(lib.TF_GetAllOpList(), status)

    def put(text):
        lib.TF_ApiDefMapPut(apis, text, len(text), status)
        return lib.TF_GetCode(status)

    assert put(b"op { nonsense") == 3
    assert put(b'op { graph_op_name: "Neg" in_arg { name: "nothing" } }') == 9
    changes = b"""op { graph_op_name: "Neg" endpoint { name: "Negative" }
        in_arg { name: "x" rename_to: "value" }
        description: <<END\nThe "opposite"\nof `x`.\nEND\n}"""
    assert put(changes) == 0
    api = take(lib, lib.TF_ApiDefMapGet(apis, b"Neg", 3, status), "ApiDef")
    assert [item.name for item in api.endpoint] == ["Negative"]
    assert (api.in_arg[0].rename_to, api.out_arg[0].rename_to) == ("value", "y")
    assert api.description == 'The "opposite"\nof `value`.'
    assert not lib.TF_ApiDefMapGet(apis, b"No", 2, status)
    assert put(changes) == 9
    lib.TF_DeleteApiDefMap(apis)


def serialized(array, dtype):
    proto = message_class("TensorProto")()
    write_array(proto, array, dtype)
    return proto.SerializeToString()


def test_a_tensor_is_replaced_by_a_proto(lib, status):
    tensor = lib.TF_AllocateTensor(1, None, 0, 4)

    def fill(data):
        lib.TF_TensorFromProto(lib.TF_NewBufferFromString(data, len(data)), tensor, status)
        return lib.TF_GetCode(status), lib.TF_TensorType(tensor), lib.TF_NumDims(tensor)

    values = np.arange(6).reshape(2, 3)
    assert fill(serialized(values, dtypes.int64)) == (0, 9, 2)
    assert ctypes.string_at(lib.TF_TensorData(tensor), 48) == values.tobytes()
    assert fill(b"\xff\xff") == (3, 9, 2)
    assert fill(serialized(np.array([b"text"], object), dtypes.string)) == (0, 7, 1)
    assert ctypes.string_at(lib.TF_StringGetDataPointer(lib.TF_TensorData(tensor)), 4) == b"text"
    lib.TF_DeleteTensor(tensor)


def test_configurations(lib):
    config = take(lib, lib.TF_CreateConfig(0, 1, 2), "ConfigProto")
    assert config.device_count == {"CPU": 2} and config.gpu_options.allow_growth
    assert config.graph_options.optimizer_options.global_jit_level == -1
    assert take(lib, lib.TF_CreateRunOptions(1), "RunOptions").trace_level == 3

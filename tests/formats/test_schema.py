import copy
import pickle

import pytest
from google.protobuf import descriptor_pool, text_format

from plait._src.formats import schema
from plait.compat import v1
from tests.commands import output_of


def test_every_message_builds():
    for name, declared in schema._tables()[0].items():
        if not declared.is_enum:
            assert schema.message_class(name).DESCRIPTOR.full_name == f"tensorflow.{name}"


def test_bytes_are_tensorflows():
    config = v1.ConfigProto(device_count={"GPU": 0}, allow_soft_placement=True)
    config.gpu_options.allow_growth = True
    config.graph_options.optimizer_options.opt_level = v1.OptimizerOptions.L0
    recorded = "0a070a034750551000320220013801520d1a0b18ffffffffffffffffff01"
    assert config.SerializeToString() == bytes.fromhex(recorded)


def test_nested_classes_and_enums_are_attributes():
    assert v1.RunOptions(trace_level=v1.RunOptions.FULL_TRACE).trace_level == 3
    assert v1.AttrValue(list=v1.AttrValue.ListValue(i=[1])).WhichOneof("value") == "list"


def test_unknown_fields_survive():
    data = b"\x0a\x03\x0a\x01x" + b"\xf8\x07\x2a"
    assert v1.GraphDef.FromString(data).SerializeToString() == data


def test_messages_pickle_and_copy():
    graph_def = text_format.Parse(
        'node { name: "x" attr { key: "a" value { list { shape { dim { size: 3 } } } } } }',
        v1.GraphDef(),
    )
    listed = graph_def.node[0].attr["a"].list
    for message in (graph_def, listed, listed.shape[0].dim[0]):
        assert pickle.loads(pickle.dumps(message)) == message == copy.deepcopy(message)


def test_the_default_pool_is_used_only_under_the_launcher():
    assert v1.GraphDef.DESCRIPTOR.file.name == "tensorflow/core/framework/graph.proto"
    with pytest.raises(KeyError):
        descriptor_pool.Default().FindMessageTypeByName("tensorflow.GraphDef")
    code = (
        "import pickle, sys, tensorflow as tf\n"
        "from google.protobuf import descriptor_pool\n"
        "node = pickle.loads(bytes.fromhex(sys.argv[1]))\n"
        "print(node.name, node.DESCRIPTOR.file.pool is descriptor_pool.Default())"
    )
    assert output_of("python", "-c", code, pickle.dumps(v1.NodeDef(name="x")).hex()) == "x True\n"

"""Every op can be built by name, from the attributes that an exported node has."""

import plait.compat.v1 as tf
from plait._src.core.registry import OPS
from tests.capi.graph_client import Client
from tests.ops.harness import as_array, family_names, load_family


def sample_graph(op, sample):
    with tf.Graph().as_default() as graph:
        arguments = [
            [tf.constant(as_array(x)) for x in given]
            if port.is_list
            else tf.constant(as_array(given))
            for port, given in zip(op.signature.inputs, sample.inputs, strict=True)
        ]
        op(*arguments, **sample.attributes)
    return graph


def test_a_node_built_from_its_node_def_gives_that_node_def_back(lib):
    def built(argument):
        if isinstance(argument, list):
            return list(map(built, argument))
        return operations[argument.op], argument.value_index

    records = [record for family in family_names() for record in load_family(family)]
    records = [record for record in records if record.samples and not OPS[record.op].internal]
    assert len(records) > 150
    for record in records:
        client, operations = Client(lib), {}
        for node in sample_graph(OPS[record.op], record.samples[0]).get_operations():
            node_def = node.node_def
            operation = client.add(
                node.type, node.name, *built(list(node.arguments)), **node_def.attr
            )
            operations[node] = operation
            assert client.message("NodeDef", "OperationToNodeDef", operation) == node_def
            assert lib.TF_OperationGetNumAttrs(operation) == len(node_def.attr)
            for name, proto in node_def.attr.items():
                getter = "OperationGetAttrValueProto"
                assert client.message("AttrValue", getter, operation, name.encode()) == proto
        client.close()

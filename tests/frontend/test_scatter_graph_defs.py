"""Row updates in a GraphDef."""

import pytest

import plait.compat.v1 as tf


@pytest.mark.parametrize(
    ("kind", "row"), [("update", 2), ("add", 5), ("sub", 1), ("mul", 6), ("min", 2), ("max", 3)]
)
def test_a_resource_scatter_is_written_and_read_with_dtype(v1_mode, kind, row):
    variable = tf.Variable([3.0, 3.0], use_resource=True)
    read = variable.read_value()
    getattr(tf, f"scatter_{kind}")(variable, [0], [2.0])
    graph_def = tf.get_default_graph().as_graph_def()
    (node,) = [node for node in graph_def.node if node.op == f"ResourceScatter{kind.title()}"]
    assert sorted(node.attr) == ["Tindices", "dtype"]
    with tf.Graph().as_default(), tf.Session() as session:
        tf.import_graph_def(graph_def, name="")
        session.run(variable.initializer.name)
        session.run(node.name)
        assert session.run(read.name).tolist() == [row, 3]

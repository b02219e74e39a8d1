"""What libraries written for version 1, such as Sonnet, DeepXDE and tensorpack, are built on."""

import collections

import numpy as np
import pytest
from plait.python.client import session as sessions
from plait.python.framework import ops
from plait.python.ops import op_selector, variable_scope
from plait.python.util import lazy_loader, nest

import plait as tf
from plait._src.frontend import feeds
from plait._src.saving import collection_types
from plait.compat import v1
from tests.commands import output_of

FORMER = """
import pickle, numpy as np, tensorflow as tf
from tensorflow.python.util import tf_inspect
whole = np.ones(2)
assert np.array(whole, copy=False) is whole and np.array(3, copy=False) == 3
assert np.array([[1], [2, 3]]).tolist() == np.asarray([[1], [2, 3]]).tolist() == [[1], [2, 3]]
assert pickle.loads(pickle.dumps(np.array)) is np.array
assert type("Holder", (), {"make": np.array})().make([1]).shape == (1,)
for refused in (lambda: np.array([[1], [2, 3]], float), lambda: tf.constant([[1], [2, 3]])):
    try:
        refused()
    except ValueError:
        print("refused")
def size(input, out_type=tf.int32, name=None): pass
def zeros(shape, dtype=tf.float32, name=None): pass
for own in (size, zeros):
    theirs = getattr(tf.compat.v2, own.__name__)
    assert tf_inspect.getfullargspec(own) == tf_inspect.getfullargspec(theirs)
assert tf.compat.v2.keras is tf.keras
tf.keras.utils.get_custom_objects()["size"] = size
assert tf.keras.activations.get("size") is size
"""


def test_version_1_has_the_conversions_and_signatures_of_its_day():
    assert output_of("python", "--v1", "-c", FORMER).count("refused\n") == 2


def test_a_gradient_that_came_from_a_list_loses_its_leading_axis(v1_mode):
    x = v1.constant([[1.0, 2.0], [3.0, 4.0]])
    y = x * x
    (gradient,) = v1.gradients(y, x, x - v1.gradients(y, x))
    assert v1.Session().run(gradient).tolist() == [[-2, -8], [-18, -32]]
    with pytest.raises(ValueError, match="broadcast"):
        v1.gradients(y, x, v1.ones([3, 2, 2]))


def test_sessions_fetch_and_feed_registered_classes(v1_mode, monkeypatch):
    class Pair:
        def __init__(self, *parts):
            self.parts = list(parts)

    monkeypatch.setattr(feeds, "_conversions", {})
    functions = (
        lambda pair: (pair.parts, tuple),
        lambda pair, values: zip(pair.parts, values, strict=True),
        lambda pair: pair.parts,
    )
    sessions.register_session_run_conversion_functions(Pair, *functions)
    with pytest.raises(ValueError, match="already"):
        sessions.register_session_run_conversion_functions(Pair, *functions)
    a, b = v1.placeholder(tf.int32, []), v1.placeholder(tf.int32, [])
    given, wanted, session = Pair(a, b), Pair(a + b, v1.no_op(), a * b), v1.Session()
    assert session.run([b, wanted, a], {given: (2, 3)}) == [3, (5, None, 6), 2]
    handle = session.partial_run_setup(wanted, [given])
    assert session.partial_run(handle, wanted, {given: (1, 4)}) == (5, None, 4)


def test_registered_collections_survive_a_meta_graph(v1_mode):
    ops.register_proto_function(
        "marks",
        v1.NodeDef,
        lambda item, export_scope: v1.NodeDef(name=item["name"]),
        lambda proto, import_scope: {"name": f"{import_scope}/{proto.name}"},
    )
    try:
        v1.add_to_collection("marks", {"name": v1.constant(1, name="one").op.name})
        meta_graph = v1.train.export_meta_graph()
        with tf.Graph().as_default():
            v1.train.import_meta_graph(meta_graph, import_scope="copy")
            assert v1.get_collection("marks") == [{"name": "copy/one"}]
    finally:
        del collection_types.REGISTERED["marks"]


def test_a_pure_scope_names_only_variables_and_an_empty_regularizer_is_none(v1_mode):
    with variable_scope._pure_variable_scope("pure"):
        weight = v1.get_variable("w", [], regularizer={})
        assert (weight.name, v1.constant(1, name="c").name) == ("pure/w:0", "c:0")
    assert v1.losses.get_regularization_losses() == []


def test_walking_back_from_fetches(v1_mode):
    a, before = v1.constant(1), v1.no_op()
    b = -a
    with v1.control_dependencies([before]):
        c = -b
    walk = op_selector.get_backward_walk_ops
    assert walk(c) == [c.op, b.op, a.op] and before in walk([c.op], control_inputs=True)
    assert walk(c, inclusive=False, stop_at_ts=[a]) == [b.op]
    assert walk(c, within_ops=[c.op, a.op]) == [c.op]
    handler = sessions._FetchHandler(c.graph, {"x": [c, c, a], "y": before}, {a: 1})
    assert (handler.fetches(), handler.targets()) == ([c], [before])


def test_tensors_have_every_overloadable_operator():
    assert all(hasattr(tf.Tensor, name) for name in tf.Tensor.OVERLOADABLE_OPERATORS)
    assert tf.constant(7).__div__(2) == 3 and tf.constant(2.0).__rdiv__(7.0) == 3.5


def test_modules_skip_ignored_attributes():
    class Cached(tf.Module):
        _TF_MODULE_IGNORED_PROPERTIES = tf.Module._TF_MODULE_IGNORED_PROPERTIES.union(["cache"])

    module = Cached()
    module.cache, module.weight = tf.Variable(1), tf.Variable(2)
    assert [int(variable) for variable in module.variables] == [2]


def test_an_attribute_may_be_kept_out_of_checkpoints(tmp_path):
    module = tf.Module()
    module.saved, module.cache = tf.Variable(1), module._no_dependency([tf.Variable(2)])
    path = tf.train.Checkpoint(module=module).write(str(tmp_path / "model"))
    keys = " ".join(name for name, _ in tf.train.list_variables(path))
    assert int(module.cache[0]) == 2 and "saved" in keys and "cache" not in keys


def test_a_lazy_module_replaces_itself():
    names = {}
    assert lazy_loader.LazyLoader("kinds", names, "collections").deque is collections.deque
    assert names == {"kinds": collections}


def test_shallow_structures_follow_the_function():
    shallow = nest.get_traverse_shallow_structure
    assert shallow(lambda x: type(x) is not tuple, [1, (2, 3), [4]]) == [True, False, [True]]
    assert shallow(lambda x: type(x) is not list or [True, False], [1, [2, 3]]) == [True, False]
    with pytest.raises(TypeError, match="bool"):
        shallow(lambda x: 1, [1])


def test_keras_regression_losses():
    losses, true, predicted = v1.keras.losses, [[1.0, 2.0], [4.0, 4.0]], [[2.0, 4.0], [1.0, 4.0]]
    assert losses.MSE(true, predicted).numpy().tolist() == [2.5, 4.5]
    assert losses.MeanAbsolutePercentageError()(true, predicted) == 68.75
    assert losses.MeanAbsoluteError()(true, predicted, [[1], [3]]) == 3
    assert losses.MeanSquaredError("sum")(true, predicted, 2) == 14
    assert losses.MeanAbsoluteError()(np.array([1.0, 2.0]), np.array([[1.0], [3.0]])) == 1

import copy
import pickle

import numpy as np
import pytest

import plait as tf
from plait.compat import v1


def address(variable):
    return variable._cell.value.ctypes.data


def test_repr_and_names():
    with tf.name_scope("a"), tf.name_scope("b"):
        v = tf.Variable([1.0, 2.0], name="v")
    assert repr(v) == (
        "<tf.Variable 'a/b/v:0' shape=(2,) dtype=float32, numpy=array([1., 2.], dtype=float32)>"
    )
    assert repr(tf.Variable(3)) == "<tf.Variable 'Variable:0' shape=() dtype=int32, numpy=3>"


def test_tensors_and_arrays_never_see_an_update():
    source = np.array([1.0, 2.0], np.float32)
    given = tf.constant([5.0, 6.0])
    v = tf.Variable(source)
    source[0] = 9
    before, part = v.read_value(), v[:1]
    v.assign_add([1, 1])
    v.numpy()[0] = 7
    assert v.numpy().tolist() == [2, 3]
    v.assign(given).assign_sub([1, 1])
    assert v.numpy().tolist() == [4, 5]
    assert [t.numpy().tolist() for t in (before, part, given)] == [[1, 2], [1], [5, 6]]


def test_updates_are_in_place_when_nothing_else_holds_the_value():
    v, step = tf.Variable(np.zeros(100, np.float32)), tf.ones([100])
    start = address(v)
    for _ in range(3):
        result = v.assign_add(step)
        assert address(v) == start
    assert result.numpy()[0] == 3


def test_a_bad_assignment_changes_nothing():
    v = tf.Variable([1.0, 2.0])
    with pytest.raises(ValueError, match=r"test_variables\.py"):
        v.assign([1.0])
    with pytest.raises(ValueError, match="int32"):
        v.assign(tf.constant([1, 2]))
    with pytest.raises(tf.errors.InvalidArgumentError):
        v.assign_add([1.0])
    with pytest.raises(RuntimeError, match="assign_add"):
        v += 1
    assert v.assign_add([1, 1]).numpy().tolist() == [2, 3]


@pytest.mark.parametrize(
    "options",
    [{}, {"initial_value": [1.0], "shape": [2]}, {"initial_value": 1, "constraint": 3}],
)
def test_bad_declarations(options):
    with pytest.raises(ValueError, match=r"initial_value|shape|constraint"):
        tf.Variable(**options)


def test_ndim_and_len_are_those_of_a_read():
    v = tf.Variable(np.zeros([3, 4]), shape=tf.TensorShape(None))
    assert (v.ndim, len(v), v.shape.rank) == (2, 3, None)
    assert tf.function(lambda: v.ndim is None and v.read_value().ndim is None)()
    with pytest.raises(TypeError):
        len(tf.Variable(1.0))


def test_sliced_assignment():
    v = tf.Variable(tf.zeros([2, 3]))
    before = v.read_value()
    v[0, 1:].assign([1, 2])
    tf.function(lambda i: v[i].assign([3, 4, 5]))(tf.constant(1))
    assert v.numpy().tolist() == [[0, 1, 2], [3, 4, 5]]
    assert not before.numpy().any()


def test_copies_are_new_variables():
    v = tf.Variable([1], name="v", trainable=False, shape=[None])
    for clone in (copy.deepcopy(v), pickle.loads(pickle.dumps(v))):
        clone.assign([2, 3])
        assert (clone.name, clone.trainable, v.numpy().tolist()) == ("v:0", False, [1])


def test_reference_variables_have_version_1_nodes(v1_mode):
    v = v1.Variable([1.0], name="v")
    names = [node.name for node in v.graph.get_operations()]
    assert names == ["v/initial_value", "v", "v/Assign", "v/read"]
    assert repr(v) == "<tf.Variable 'v:0' shape=(1,) dtype=float32_ref>"
    assert isinstance(v, tf.Variable) and isinstance(tf.Variable(1), v1.Variable)


@pytest.fixture(params=["reference", "resource"])
def session(request, v1_mode):
    if request.param == "resource":
        v1.enable_resource_variables()
    with v1.Session() as session:
        yield session


@pytest.mark.parametrize("shape", [tf.TensorShape(None), [None, 1]])
def test_open_shapes_in_a_graph(session, shape):
    v = v1.Variable(np.zeros([1, 1]), shape=shape)
    session.run(v.initializer)
    assert session.run(v.assign(np.ones([3, 1]))).shape == (3, 1)
    assert v.eval().shape == (3, 1) and v.shape == shape


def test_a_partly_open_shape_is_checked_when_the_graph_runs(session):
    v, fed = v1.Variable([[1.0]], shape=[None, 1]), v1.placeholder(tf.float32)
    session.run(v.initializer)
    with pytest.raises(tf.errors.InvalidArgumentError):
        session.run(v.assign(fed), {fed: [[1, 2]]})
    assert v.eval().tolist() == [[1]]


def test_initial_values_may_read_other_variables(session):
    a = v1.Variable(2.0)
    b = v1.Variable(a * 3)
    c = v1.Variable(b)
    d = v1.Variable(a.initialized_value() + 1)
    session.run(d.initializer)
    assert session.run(v1.report_uninitialized_variables()).size == 3
    session.run(v1.global_variables_initializer())
    assert session.run([a, b, c, d]) == [2, 6, 6, 3]


def test_an_assignment_is_a_control_input_and_can_be_assigned_again(session):
    v = v1.Variable(1)
    with tf.control_dependencies([v1.assign_add(v1.assign(v, 10), 5)]):
        after = v.read_value()
    session.run(v.initializer)
    assert session.run(after) == 15
    v.load(7)
    assert v.eval() == 7


def test_sliced_assignment_in_a_graph(session):
    v = v1.Variable([1, 2, 3])
    session.run(v.initializer)
    assert session.run(v[::2].assign([7, 8])).tolist() == [7, 2, 8]


def test_collections(session):
    weight, step = v1.Variable(1.0, name="weight"), v1.Variable(0, trainable=False)
    local = v1.Variable(0, False, [v1.GraphKeys.LOCAL_VARIABLES])
    assert v1.global_variables() == [weight, step]
    assert v1.trainable_variables() == v1.global_variables("wei") == [weight]
    assert v1.local_variables() == [local]


def test_a_variable_made_in_a_branch_belongs_to_the_graph(session):
    flag = v1.placeholder(tf.bool, [])
    result = v1.cond(flag, lambda: v1.Variable(tf.ones([]) * 4) + 1, lambda: tf.zeros([]))
    session.run(v1.global_variables_initializer())
    assert session.run(result, {flag: True}) == 5


def test_a_module_finds_its_own_variables_and_then_its_submodules():
    class MyMLPNet(tf.Module):
        def __init__(self):
            super().__init__()
            self.inner = [tf.Module(name="inner")]
            self.inner[0].parent, self.inner[0].w = self, tf.Variable(1.0, name="w")
            self.table = {"k": tf.Variable(0, name="k", trainable=False)}
            self.build()

        @tf.Module.with_name_scope
        def build(self):
            self.z = self.alias = tf.Variable(2.0, name="z")

    net = MyMLPNet()
    assert [v.name for v in net.variables] == ["my_mlp_net/z:0", "k:0", "w:0"]
    assert len(net.trainable_variables) == 2 and net.submodules == (net.inner[0],)

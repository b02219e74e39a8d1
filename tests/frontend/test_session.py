import concurrent.futures

import numpy as np
import pytest

import plait as tf
from plait.compat import v1


@pytest.fixture
def session(v1_mode):
    with v1.Session() as session:
        yield session


def test_results_mirror_fetches(session):
    x = tf.constant([1, 2], name="x")
    slices = tf.IndexedSlices(tf.ones([2]), x)
    out = session.run({"a": ("x:0", "x", x[0]), "b": [slices, tf.constant("hi")], "c": []})
    assert out["a"][0].tolist() == [1, 2] and out["a"][1] is None
    assert type(out["a"][2]) is np.int32
    assert out["b"][0].indices.tolist() == [1, 2] and out["b"][0].dense_shape is None
    assert out["b"][1] == b"hi" and out["c"] == []
    assert session.run([x[1], x[0]]) == [2, 1]


def test_nested_and_named_feeds(session):
    a, b = v1.placeholder(tf.int32, name="a"), v1.placeholder(tf.int32)
    text = v1.placeholder_with_default(["x"], [None])
    assert session.run(a - b, {(a, (b,)): [5, [2]]}) == 3
    assert session.run(a, {"a:0": 4}) == 4
    assert session.run(text, {text: np.array(["é"], object)}).tolist() == ["é".encode()]
    assert session.make_callable(a * b, [a, b])(3, 4) == 12


def test_bad_feeds_and_fetches_name_the_line_and_leave_the_session_usable(session):
    x = v1.placeholder(tf.int32, [None, 2], name="x")
    total = v1.Variable(0)
    add = total.assign_add(tf.reduce_sum(x))
    session.graph.prevent_feeding(add)
    session.run(total.initializer)
    for fetch, feeds, error in [
        (add, {x: [[1, 2, 3]]}, ValueError),
        (add, {x: [["a", "b"]]}, ValueError),
        (add, {x: [[2**40, 0]]}, TypeError),
        (add, {"y:0": 1}, TypeError),
        (add, {add: 1}, ValueError),
        (add, {}, tf.errors.InvalidArgumentError),
        ("y:0", {}, ValueError),
        (None, {}, TypeError),
    ]:
        with pytest.raises(error, match=r"test_session\.py"):
            session.run(fetch, feeds)
    assert session.run(add, {x: [[1, 2]]}) == 3


@pytest.mark.parametrize("use_resource", [False, True])
def test_fed_and_fetched_arrays_belong_to_the_caller(session, use_resource):
    x, constant = v1.placeholder(tf.float32, [2]), tf.constant([7.0, 8.0])
    v = v1.Variable(x, use_resource=use_resource)
    fed = np.array([1, 2], np.float32)
    session.run(v.initializer, {x: fed})
    fed[:] = 0
    first = session.run(v)
    for array in session.run([v, constant, x], {x: fed}):
        array[:] = -1
    assert session.run(v.assign_add(constant)).tolist() == [8, 10]
    assert first.tolist() == [1, 2] and fed.tolist() == [0, 0]


def test_set_shape_outdates_plans(session):
    x = v1.placeholder(tf.float32)
    y = x * 2
    assert session.run(y, {x: [1]}).tolist() == [2]
    y.set_shape([2])
    with pytest.raises(tf.errors.InvalidArgumentError):
        session.run(y, {x: [1]})


def test_names_built_for_each_run_share_one_executable(session):
    tf.constant(1, name="x")
    assert [session.run(f"x:{i * 0}") for i in range(3)] == [1, 1, 1]
    assert len(session._executables) == 1


def test_threads_share_a_session(session):
    count = v1.Variable(0)
    bump = count.assign_add(1)
    session.run(count.initializer)
    with concurrent.futures.ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda _: session.run(bump), range(200)))
    assert count.eval() == 200


def test_default_sessions(v1_mode):
    x = tf.constant(1)
    with pytest.raises(ValueError, match="No default session"):
        x.eval()
    interactive = v1.InteractiveSession()
    with v1.Session().as_default() as inner:
        assert v1.get_default_session() is inner
    assert v1.get_default_session() is interactive and x.eval() == inner.run(x) == 1
    interactive.close()
    assert v1.get_default_session() is None
    with pytest.raises(RuntimeError, match="closed"):
        interactive.run(x)


def test_group_and_tuple_order_their_inputs(session):
    v = v1.Variable(0)
    bump = v.assign_add(1)
    session.run(v.initializer)
    session.run(tf.group({"nested": [bump]}))
    assert session.run(v1.tuple([tf.constant(5)], control_inputs=[bump])) == [5]
    assert v.eval() == 2


def test_name_scopes_find_the_graph_of_their_values():
    with tf.Graph().as_default() as graph:
        x = v1.placeholder(tf.float32)
    with v1.name_scope(None, "outer", [x]) as scope:
        y = tf.constant(1, name="y")
    assert (scope, y.name, y.graph) == ("outer/", "outer/y:0", graph)
    with pytest.raises(RuntimeError, match="eager"):
        v1.placeholder(tf.float32)


def test_switches():
    v1.disable_v2_behavior()
    x = v1.placeholder(tf.float32, [2])
    assert x.shape[0].value == 2 and v1.Variable(1).dtype.name == "int32_ref"
    with pytest.raises(ValueError, match="startup"):
        v1.enable_eager_execution()
    v1.reset_default_graph()
    v1.enable_v2_behavior()
    assert (tf.constant([1]) == 1).numpy().tolist() == [True]


def test_a_claim_outdates_only_the_plans_that_may_hold_its_tensor(session, plans):
    x = v1.placeholder(tf.float32, [None])
    doubled = x * 2
    session.run(doubled, {x: [1, 2]})
    tf.identity(doubled).set_shape([3])
    assert session.run(doubled, {x: [1, 2]}).tolist() == [2, 4] and len(plans) == 1
    doubled.set_shape([3])
    with pytest.raises(tf.errors.InvalidArgumentError):
        session.run(doubled, {x: [1, 2]})


def test_a_session_runs_the_checks_of_sparse_products_and_of_split_arrays(v1_mode):
    dense, lengths = v1.placeholder(tf.float32, [None]), v1.placeholder(tf.int32, [None])
    product = (tf.SparseTensor([[0, 2]], [2.0], [1, 3]) * dense).values
    joined = tf.TensorArray(tf.float32, 2).split([1.0, 2, 3], lengths).concat()
    with v1.Session() as session:
        assert session.run(product, {dense: [5, 6, 7]}) == [14]
        assert session.run(joined, {lengths: [1, 2]}).tolist() == [1, 2, 3]
        with pytest.raises(tf.errors.InvalidArgumentError, match="Cannot broadcast"):
            session.run(product, {dense: [5, 7]})
        with pytest.raises(tf.errors.InvalidArgumentError, match="must add up"):
            session.run(joined, {lengths: [1, 1]})

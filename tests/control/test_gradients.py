"""Gradients of branches and loops in graphs, against eager code, where they are plain Python."""

import numpy as np
import pytest

import plait as tf
from plait.compat import v1

X = np.array([[0.3, -0.5], [0.8, 0.1], [-0.4, 0.6]])


def repeat(count, step, *values):
    def body(i, *values):
        return (i + 1, *step(i, *values))

    return tf.while_loop(lambda i, *_: i < count, body, (tf.constant(0), *values))[1:]


def branch(x):
    return tf.cond(tf.reduce_sum(x) > 0, lambda: tf.tanh(x * x) * x, lambda: tf.exp(x))


def other_branch(x):
    return tf.cond(tf.reduce_sum(x) < 0, lambda: tf.ones_like(x), lambda: tf.exp(x) * x)


def recurrence(x):
    return repeat(3, lambda i, h: [tf.tanh(h * x + 0.5)], x)[0]


def no_iterations(x):
    return repeat(0, lambda i, h: [tf.tanh(h * x)], x * x)[0] * x


def swapping(x):
    return repeat(3, lambda i, a, b, c: [b, c * a, c], tf.ones_like(x), x, tf.tanh(x))[0]


def growing(x):
    return repeat(2, lambda i, rows: [tf.concat([rows, rows[-1:] * x[:1]], 0)], x)[0]


def branch_in_loop(x):
    def step(i, h):
        return [tf.cond(tf.equal(i % 2, 0), lambda: tf.tanh(h * x), lambda: h * h)]

    return repeat(3, step, x)[0]


def loop_in_branch(x):
    return tf.cond(tf.reduce_sum(x) > 0, lambda: recurrence(x), lambda: x)


def loop_in_loop(x):
    return repeat(3, lambda i, h: repeat(i, lambda j, g: [tf.tanh(g * x)], h), x)[0]


def arrays(x):
    count = tf.shape(x)[0]
    rows = tf.TensorArray(x.dtype, count, clear_after_read=False).unstack(x)

    def step(i, h, out):
        h = tf.tanh(h * rows.read(i) + rows.read(0))
        return h, out.write(i, h)

    return repeat(count, step, x[0], tf.TensorArray(x.dtype, 0, dynamic_size=True))[1].stack()


def overwritten(x):
    array = tf.TensorArray(x.dtype, 3, clear_after_read=False).write(0, x).write(1, x * x)
    return array.write(0, tf.exp(array.read(1))).stack()


def ragged(x):
    array = tf.TensorArray(x.dtype, 3, infer_shape=False)
    (array,) = repeat(3, lambda i, array: [array.write(i, tf.exp(x[: i + 1]))], array)
    return array.read(1)


def gathered(x):
    def step(i, h):
        row = tf.cond(i > 0, lambda: tf.gather(x, [i, 0]), lambda: h)
        return [tf.tanh(h * row)]

    return repeat(3, step, tf.ones([2, 2], x.dtype))[0]


def weights(x):
    matrix = tf.matmul(x, x, transpose_b=True)
    return repeat(3, lambda i, h: [tf.tanh(tf.matmul(h, matrix))], tf.ones([1, 3], x.dtype))[0]


def scanned(x):
    return tf.map_fn(tf.exp, tf.scan(lambda total, row: tf.tanh(total * row), x, reverse=True))


PROGRAMS = [
    branch,
    other_branch,
    recurrence,
    no_iterations,
    swapping,
    growing,
    branch_in_loop,
    loop_in_branch,
    loop_in_loop,
    arrays,
    overwritten,
    ragged,
    gathered,
    weights,
    scanned,
]


def derivative(function, order):
    if not order:
        return function

    def derived(x):
        with tf.GradientTape() as tape:
            tape.watch(x)
            y = tf.reduce_sum(tf.square(derivative(function, order - 1)(x)))
        return tf.convert_to_tensor(tape.gradient(y, x))

    return derived


def traced(function, shape):
    return tf.function(
        function, input_signature=[tf.TensorSpec(shape, tf.float64)], autograph=False
    )


def tape_inside(program, order):
    return traced(derivative(program, order), X.shape)(tf.constant(X))


def tape_outside(program, order):
    return derivative(traced(program, [None, 2]), order)(tf.constant(X))


def in_session(program, order):
    with tf.Graph().as_default(), v1.Session() as session:
        x = v1.placeholder(tf.float64, [None, None])
        y = program(x)
        for _ in range(order):
            y = tf.convert_to_tensor(tf.gradients(tf.reduce_sum(tf.square(y)), x)[0])
        return session.run(y, {x: X})


@pytest.fixture
def interpreted(monkeypatch):
    monkeypatch.setenv("PLAIT_COMPILE", "never")


def check(program, run, order):
    expected = derivative(program, order)(tf.constant(X))
    np.testing.assert_allclose(run(program, order), expected, rtol=1e-9, atol=1e-12)


@pytest.mark.parametrize("order", [1, 2])
@pytest.mark.parametrize("run", [tape_inside, tape_outside, in_session])
@pytest.mark.parametrize("program", PROGRAMS)
def test_graphs_agree_with_eager_code(program, run, order, interpreted):
    check(program, run, order)


@pytest.mark.parametrize("run", [tape_inside, tape_outside, in_session])
@pytest.mark.parametrize("program", [branch, recurrence])
def test_third_order(program, run, interpreted):
    check(program, run, 3)


@pytest.mark.parametrize("run", [tape_inside, in_session])
@pytest.mark.parametrize("program", [growing, branch_in_loop, loop_in_loop, arrays, weights])
def test_default_plans(program, run):
    check(program, run, 1)


@pytest.mark.parametrize("program", [arrays, overwritten, ragged, scanned])
def test_eager_lists_agree_with_finite_differences(program):
    direction = np.random.default_rng(0).normal(size=X.shape)
    ends = [np.sum(np.square(program(tf.constant(X + step * direction)))) for step in (1e-6, -1e-6)]
    slope = np.sum(derivative(program, 1)(tf.constant(X)).numpy() * direction)
    np.testing.assert_allclose(slope, (ends[0] - ends[1]) / 2e-6, rtol=1e-6)


def test_the_forward_pass_is_not_run_again():
    calls = tf.Variable(0)

    @tf.function(autograph=False)
    def run(x):
        def step(i, h):
            calls.assign_add(1)
            return [h * (1 + tf.raw_ops.RandomUniform(shape=[1], dtype=tf.float32)[0])]

        with tf.GradientTape() as tape:
            tape.watch(x)
            (y,) = repeat(4, step, x)
        return y, tape.gradient(y, x)

    y, slope = run(tf.constant(1.0))
    np.testing.assert_allclose(slope, y, rtol=1e-6)
    assert int(calls) == 4


@pytest.mark.parametrize("assigns_inside", [False, True])
def test_variables_count_with_the_values_that_the_forward_pass_read(assigns_inside):
    scale = tf.Variable(2.0)

    def step(i, h):
        h = h * scale
        if assigns_inside:
            scale.assign_add(1.0)
        return [h]

    @tf.function(autograph=False)
    def run(x):
        with tf.GradientTape() as tape:
            tape.watch(x)
            (y,) = repeat(2, step, x)
        scale.assign(100.0)
        return tape.gradient(y, [x, scale])

    assert [float(g) for g in run(tf.constant(1.0))] == ([6, 5] if assigns_inside else [4, 4])


def test_a_loop_saves_only_what_changes_and_is_needed():
    with tf.Graph().as_default():
        x, matrix = v1.placeholder(tf.float32, [None, 4]), tf.Variable(tf.ones([4, 4]))
        (y,) = repeat(5, lambda i, h: [tf.tanh(tf.matmul(h, tf.transpose(matrix)) * 2.0 + x)], x)
        for _ in range(2):
            tf.gradients(y, x)
    nodes = y.op.get_attr("body").nodes
    saved = [node.inputs[1] for node in nodes if node.type == "TensorListPushBack"]
    assert [tensor.op.type for tensor in saved if tensor.shape[0] != 0] == ["Tanh"]


def test_a_loop_variable_that_no_source_reaches_gets_no_gradient():
    with tf.Graph().as_default():
        x, y = tf.constant(2.0), tf.constant(3.0)
        a, _ = repeat(2, lambda i, a, b: [a * x, b * y], x, y)
        of_x, of_y = tf.gradients(a, [x, y])
    assert of_x is not None and of_y is None


def test_a_gather_in_a_loop_keeps_its_gradient_sparse():
    table = tf.Variable(tf.ones([10, 2]))

    @tf.function(autograph=False)
    def run():
        with tf.GradientTape() as tape:
            (y,) = repeat(3, lambda i, h: [h + tf.gather(table, [2 * i])], tf.zeros([1, 2]))
        return tape.gradient(y, table)

    gradient = run()
    assert isinstance(gradient, tf.IndexedSlices)
    assert sorted(gradient.indices.numpy()) == [0, 2, 4]


@pytest.mark.parametrize("use_resource", [False, True])
def test_version_1_variables_in_nested_bodies(v1_mode, use_resource):
    scale, x = v1.Variable([2.0, 3.0], use_resource=use_resource), v1.placeholder(tf.float32, [2])
    (y,) = repeat(3, lambda i, h: [tf.cond(i > 0, lambda: h * scale, lambda: h + scale)], x)
    with v1.Session() as session:
        session.run(scale.initializer)
        assert session.run(y, {x: [1, 1]}).tolist() == [12, 36]
        found = session.run(v1.gradients(y, [scale, x]), {x: [1, 1]})
    assert np.array(found).tolist() == [[16, 33], [4, 9]]


def test_a_loop_keeps_each_value_of_a_variable_that_python_assigns():
    w = tf.Variable(1.0)

    def step(i, y):
        y = y * w
        tf.py_function(lambda: w.assign_add(1.0), [], tf.float32)
        return i + 1, y

    @tf.function
    def slope(x):
        with tf.GradientTape() as tape:
            tape.watch(x)
            y = tf.while_loop(lambda i, _: i < 3, step, (0, x))[1]
        return tape.gradient(y, x)

    assert slope(tf.constant(1.0)) == 6


@pytest.mark.parametrize("is_loop", [False, True])
def test_a_second_derivative_passes_through_a_variable_that_a_body_reads(is_loop):
    w = tf.Variable(0.7, dtype=tf.float64)

    def curvature(x):
        def step(x):
            return tf.sin(tf.sin(x * w) * w)

        with tf.GradientTape() as outer:
            with tf.GradientTape() as tape:
                if is_loop:
                    _, y = tf.while_loop(lambda i, _: i < 3, lambda i, x: (i + 1, step(x)), (0, x))
                else:
                    y = tf.cond(x > 0, lambda: step(x), lambda: x)
            slope = tape.gradient(y, w)
        return outer.gradient(slope, w)

    x = tf.constant(0.9, tf.float64)
    np.testing.assert_allclose(tf.function(curvature)(x), curvature(x), 1e-12)

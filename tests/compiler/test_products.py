"""Products on each of their paths. Small whole numbers make every sum exact."""

import numpy as np
import pytest

import plait as tf
from plait._src.compiler import kernels
from plait._src.compiler.steps import Product, all_steps
from plait._src.ops.windows import Cover, Sliding
from plait._src.runtime import compiled_plan

DRAWS = np.random.default_rng(0)
SIZES = [
    (1, 700, 83),  # One row, in slices.
    (1, 40, 1100),
    (5, 33, 700),  # One strip, which streams.
    (7, 641, 19),
    (27, 9000, 33),  # Eight slices.
    (300, 3, 530),
    (530, 330, 70),  # Tiles that share their panels.
    (1024, 21, 40),  # When transposed, its steps clash in the cache.
    (13, 0, 17),
    (0, 5, 3),
]


def whole_numbers(*shape, dtype=np.float32):
    return DRAWS.integers(-3, 4, shape).astype(dtype)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize(("flip_a", "flip_b"), [(False, False), (True, False), (False, True)])
def test_one_plan_serves_every_size(dtype, flip_a, flip_b):
    @tf.function(input_signature=[tf.TensorSpec([None, None], dtype)] * 2)
    def both(a, b):
        return tf.matmul(a, b, flip_a, flip_b), tf.nn.relu(tf.matmul(a + 1, b, flip_a, flip_b) - 2)

    for rows, depth, columns in SIZES:
        a, b = whole_numbers(rows, depth, dtype=dtype), whole_numbers(depth, columns, dtype=dtype)
        plain, finished = both(a.T.copy() if flip_a else a, b.T.copy() if flip_b else b)
        np.testing.assert_array_equal(plain, a @ b)
        np.testing.assert_array_equal(finished, np.maximum((a + 1) @ b - 2, 0))


@pytest.mark.parametrize(
    ("depth", "columns"),
    [(700, 83), (660, 300), (3, 530), (960, 160), (2500, 320)],
)
def test_constant_weights(depth, columns):
    b = whole_numbers(depth, columns)
    run = tf.function(lambda a: tf.matmul(a, b) * 2, [tf.TensorSpec([None, depth])])
    for rows in (1, 2, 9, 49, 290):
        a = whole_numbers(rows, depth)
        np.testing.assert_array_equal(run(a), a @ b * 2)


@pytest.mark.parametrize("columns", [3, 8, 11, 24, 33, 47, 48, 64, 90, 121, 140, 192])
def test_a_known_number_of_columns_gets_panels_that_suit_it(columns):
    b = whole_numbers(600, columns)

    @tf.function(input_signature=[tf.TensorSpec([None, 600]), tf.TensorSpec(b.shape)])
    def run(a, fed):
        return a @ b, a @ fed + 1, tf.matmul(a, a @ fed, transpose_a=True)

    for rows in (1, 5, 290):
        a = whole_numbers(rows, 600)
        for found, expected in zip(run(a, b), [a @ b, a @ b + 1, a.T @ (a @ b)], strict=True):
            np.testing.assert_array_equal(found, expected)


def test_one_matrix_is_packed_for_each_width_that_its_products_use():
    b = whole_numbers(8, 16)
    many, few = whole_numbers(3000, 8), whole_numbers(5, 8)

    @tf.function
    def run(many, few, fed):
        first, second = many @ b, few @ b
        for turn in tf.range(3.0):
            first, second = first + (many + turn) @ fed, second + (few + turn) @ fed
        return first, second

    for found, a in zip(run(many, few, b), (many, few), strict=True):
        np.testing.assert_array_equal(found, (4 * a + 3) @ b)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize(("depth", "columns"), [(5, 64), (70, 144), (200, 640)])
def test_a_light_epilogue_runs_in_registers(monkeypatch, dtype, depth, columns):
    made, make = [], kernels.finishing_kernel
    monkeypatch.setattr(kernels, "finishing_kernel", lambda *x: made.append(x) or make(*x))
    b, bias = whole_numbers(depth, columns, dtype=dtype), whole_numbers(columns, dtype=dtype)
    margins, spec = [[0, 0], [1, 2], [2, 1], [0, 0]], tf.TensorSpec([None] * 3 + [depth], dtype)

    @tf.function(input_signature=[spec, tf.TensorSpec(b.shape, dtype)])
    def run(a, fed):
        total = (a + 1) @ fed + a[..., :1]
        return tf.pad(tf.nn.relu6(a @ b + bias), margins), total, total > 0

    for rows in [(1, 1, 1), (2, 3, 5), (3, 2, 29), (1, 1, 300), (0, 2, 2)]:
        a = whole_numbers(*rows, depth, dtype=dtype)
        a[:, 0, 0, 0] = np.nan
        total = (a + 1) @ b + a[..., :1]
        expected = np.pad(np.clip(a @ b + bias, 0, 6), margins), total, total > 0
        for found, wanted in zip(run(a, b), expected, strict=True):
            np.testing.assert_array_equal(found, wanted)
    assert len(made) == 2


def test_batches():
    run = tf.function(lambda a, b: a @ b + 1, [tf.TensorSpec(None)] * 2)
    for batch, rows, depth, columns in [
        (37, 1, 9, 40),
        (50, 13, 30, 21),
        (3, 300, 20, 50),
        (2, 9, 1200, 17),
    ]:
        a, b = whole_numbers(batch, rows, depth), whole_numbers(batch, depth, columns)
        np.testing.assert_array_equal(run(a, b), a @ b + 1)


@pytest.fixture
def products(monkeypatch):
    """The products of the plans that a test makes."""
    found, schedule = [], compiled_plan.Scheduler

    def watch(graph):
        scheduler = schedule(graph)
        found.extend(step for step in all_steps(scheduler.block) if isinstance(step, Product))
        return scheduler

    monkeypatch.setattr(compiled_plan, "Scheduler", watch)
    return found


@pytest.mark.parametrize(
    ("left", "right", "flip_a", "flip_b"),
    [
        ((2, 45, 19), (2, 19, 1), False, False),
        ((19, 45), (19, 1), True, False),
        ((1, 19), (45, 19), False, True),
    ],
)
def test_a_product_with_a_vector_is_a_loop(products, left, right, flip_a, flip_b):
    a, b = whole_numbers(*left), whole_numbers(*right)
    got = tf.function(lambda x, y: tf.matmul(x, y, flip_a, flip_b))(a, b)
    np.testing.assert_array_equal(got, (a.mT if flip_a else a) @ (b.mT if flip_b else b))
    assert products == []


@pytest.mark.parametrize(("rows", "depth", "columns"), [(3, 3, 3), (40, 16, 13), (2, 70, 20)])
@pytest.mark.parametrize("flip_a", [False, True])
def test_many_little_used_matrices_are_a_loop(products, rows, depth, columns, flip_a):
    left = (depth, rows) if flip_a else (rows, depth)
    specs = [tf.TensorSpec(["n", *left]), tf.TensorSpec(["n", depth, columns])]
    run = tf.function(lambda a, b: tf.matmul(a, b, flip_a) + 1, specs)
    for count in (0, 1, 301):
        a, b = whole_numbers(count, *left), whole_numbers(count, depth, columns)
        np.testing.assert_array_equal(run(a, b), (a.mT if flip_a else a) @ b + 1)
    assert not products


def test_only_the_columns_in_use_are_computed(products):
    def parts(x, y):
        product = x @ y
        return product[:, 20:30] + 1, product[1:, 25:41]

    a, b = whole_numbers(9, 7), whole_numbers(7, 50)
    for got, wanted in zip(tf.function(parts)(a, b), parts(a, b), strict=True):
        np.testing.assert_array_equal(got, wanted)
    assert [step.outputs[0].shape for step in products] == [(9, 21)]


@pytest.mark.parametrize(("taps", "stride"), [(3, 2), (1, 2), (5, 3)])
@pytest.mark.parametrize("op", ["Conv2DBackpropInput", "DepthwiseConv2dNativeBackpropInput"])
def test_a_nan_reaches_only_the_pixels_of_its_window(op, taps, stride):
    def spread(filter, dy):
        options = {"strides": [1, stride, stride, 1], "padding": "SAME"}
        return getattr(tf.raw_ops, op)(
            input_sizes=[2, 3 * stride, 4 * stride, 3], filter=filter, out_backprop=dy, **options
        )

    filter, dy = whole_numbers(taps, taps, 3, 3 if op[0] == "C" else 1), whole_numbers(2, 3, 4, 3)
    dy[0, 1, 2] = np.nan
    np.testing.assert_array_equal(tf.function(spread)(filter, dy), spread(filter, dy))


LONE_WINDOWS = [
    ((5, 12), (3, 12), 1, "VALID"),
    ((7, 6), (5, 6), 3, "VALID"),  # The window leaves rows over.
    ((1, 2), (3, 5), 2, "SAME"),
    ((4, 4), (2, 4), 5, "VALID"),
]


@pytest.mark.parametrize(("image", "window", "stride", "padding"), LONE_WINDOWS)
def test_gradients_through_a_lone_window(image, window, stride, padding):
    def gradients(x, filter):
        strides = [1, stride, stride, 1]
        with tf.GradientTape(persistent=True) as tape:
            tape.watch(x)
            outputs = [
                tf.nn.conv2d(x, filter, strides, padding),
                tf.nn.depthwise_conv2d(x, filter, strides, padding),
                tf.nn.max_pool2d(x, window, strides, padding),
                tf.nn.avg_pool2d(x, window, strides, padding),
            ]
        return [tape.gradient(y, x, y) for y in outputs]

    x, filter = map(tf.constant, (whole_numbers(2, *image, 3), whole_numbers(*window, 3, 2)))
    np.testing.assert_allclose(tf.function(gradients)(x, filter), gradients(x, filter), atol=1e-5)


def test_a_pixel_under_a_lone_window_looks_at_one_tap():
    axes = Sliding([1, 1, 1, 1], "VALID", (), "NHWC").axes((8, 56, 128, 1), (3, 128))
    assert Cover(axes).depths == [3, 1]


@pytest.mark.parametrize(
    ("image", "taps", "padding", "regions"),
    [
        ((9, 7), (3, 3), "VALID", 25),
        ((4, 3), (3, 3), "VALID", 12),
        ((1, 12), (1, 7), "VALID", 12),
        ((6, 6), (3, 2), [[0, 0], [1, 0], [0, 0], [0, 0]], 12),
        ((9, 7), (3, 3), "SAME", 1),
    ],
)
def test_an_input_gradient_leaves_out_taps_that_reach_nothing(
    image, taps, padding, regions, products, monkeypatch
):
    filter = whole_numbers(*taps, 64, 80)

    def gradient(dy):
        return tf.nn.conv2d_transpose(dy, filter, [tf.shape(dy)[0], *image, 64], 1, padding)

    shape = tf.nn.conv2d(np.zeros((0, *image, 64), np.float32), filter, 1, padding).shape[1:]
    compiled = tf.function(gradient, [tf.TensorSpec([None, *shape])])
    found = []
    for batch in (2, 0):
        dy = whole_numbers(batch, *shape)
        found.append((compiled(dy), dy))
    assert len(products) == regions
    monkeypatch.setenv("PLAIT_COMPILE", "never")
    for result, dy in found:
        np.testing.assert_array_equal(result, tf.function(gradient)(dy))


@pytest.mark.parametrize(
    ("image", "pool", "stride", "pixels"),
    [((9, 9), 2, 2, 6 * 6), ((9, 8), 2, 2, 6 * 6), ((10, 7), 3, 2, 7 * 5), ((10, 10), 2, 4, 6 * 6)],
)
def test_gradients_leave_out_the_rows_that_a_pool_does_not_cover(
    image, pool, stride, pixels, products
):
    def gradients(x, w):
        with tf.GradientTape() as tape:
            tape.watch([x, w])
            y = tf.nn.max_pool2d(tf.nn.relu(tf.nn.conv2d(x, w, 1, "VALID")), pool, stride, "VALID")
            loss = tf.reduce_sum(y * y)
        return tape.gradient(loss, [x, w])

    x, w = tf.constant(whole_numbers(2, *image, 3)), tf.constant(whole_numbers(3, 3, 3, 4))
    for found, expected in zip(tf.function(gradients)(x, w), gradients(x, w), strict=True):
        np.testing.assert_array_equal(found, expected)
    assert any(np.prod(step.inputs[1].shape) == 2 * pixels * 4 for step in products)


@pytest.mark.parametrize("flip", [False, True])
@pytest.mark.parametrize("columns", [41, 140, 900])
def test_threads_pack_whole_panels_for_a_loop(columns, flip):
    a, b = whole_numbers(9, 700), whole_numbers(700, columns)

    @tf.function
    def run(a, b):
        total = tf.zeros([9, columns])
        for turn in tf.range(2.0):
            total += tf.matmul(a + turn, b, transpose_b=flip)
        return total

    np.testing.assert_array_equal(run(a, b.T.copy() if flip else b), (2 * a + 1) @ b)

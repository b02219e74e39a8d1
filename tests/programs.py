"""Seeded random programs. Each is grown by running it eagerly, so it is known to work.

A kind of step looks at two tensors and writes an expression in them, `a` and `b`. Steps are text so
that a program that fails can be printed.
"""

import functools
import random

import numpy as np

import plait as tf

SIZES = (0, 1, 1, 2, 3, 3, 5, 8, 17, 33)
LARGEST = 40_000
CANNOT_RUN = ValueError, IndexError, tf.errors.InvalidArgumentError, tf.errors.OutOfRangeError


def any_axis(rng, x, extra=0):
    return rng.randrange(x.ndim + extra)


def number(rng):
    return round(rng.uniform(-1, 1), 6)


def unary(rng, x, y):
    name = rng.choice(["tanh", "sigmoid", "negative", "square", "identity", "exp"])
    return "tf.exp(-a * a)" if name == "exp" else f"tf.{name}(a)"


def scaled(rng, x, y):
    return f"a * {number(rng)} + {number(rng)}"


def binary(rng, x, y):
    return rng.choice(["a + b", "a - b", "a * b", "a / (b * b + 1)"])


def select(rng, x, y):
    return f"tf.where(a > {number(rng)}, a, b)"


def reduction(rng, x, y):
    axes = rng.choice([None, [-1], rng.sample(range(x.ndim), rng.randint(0, x.ndim))])
    kind = "sum" if 0 in x.shape else rng.choice(["sum", "sum", "mean"])
    return f"tf.reduce_{kind}(a, {axes}, keepdims={rng.random() < 0.6})"


def normalization(rng, x, y):
    axis = any_axis(rng, x)
    return rng.choice(
        [f"tf.nn.softmax(a, {axis})", f"a / (1 + tf.reduce_sum(a * a, {axis}, keepdims=True))"]
    )


def transposition(rng, x, y):
    return f"tf.transpose(a, {rng.sample(range(x.ndim), x.ndim)})"


def reshaping(rng, x, y):
    axis = any_axis(rng, x)
    return rng.choice(
        [
            "tf.reshape(a, [-1])",
            f"tf.reshape(a, [tf.shape(a)[{axis}], -1])",
            "tf.reshape(a, tf.shape(a)[::-1])",
            "tf.reshape(a, tf.shape(b))",
            f"tf.expand_dims(a, {axis})",
        ]
    )


def slicing(rng, x, y):
    def bound():
        return rng.choice(["", "", rng.randint(-4, 4)])

    def part():
        if rng.random() < 0.2:
            return str(rng.randint(-2, 1))
        return f"{bound()}:{bound()}:{rng.choice([1, 1, 1, 2, -1])}"

    key = ", ".join(part() for _ in range(rng.randint(1, x.ndim)))
    return rng.choice([f"a[{key}]", "a[: tf.shape(b)[0] // 2]"])


def joining(rng, x, y):
    parts = rng.choice(["a, b", "a, a * 2, a"])
    return f"tf.{rng.choice(['concat', 'stack'])}([{parts}], {any_axis(rng, x)})"


def padding(rng, x, y):
    margins = [[rng.randint(0, 2), rng.randint(0, 1)] for _ in range(x.ndim)]
    copies = [rng.randint(1, 2) for _ in range(x.ndim)]
    return rng.choice([f"tf.pad(a, {margins})", f"tf.tile(a, {copies})"])


def product(rng, x, y):
    flips = f"transpose_a={rng.random() < 0.4}, transpose_b={rng.random() < 0.4}"
    return rng.choice(
        [f"tf.matmul(a, b, {flips})", "tf.tanh(tf.matmul(a, a, transpose_b=True) * 0.1)"]
    )


def gathering(rng, x, y):
    axis = any_axis(rng, x)
    picks = [rng.randrange(x.shape[axis]) for _ in range(rng.randint(1, 4))]
    return f"tf.gather(a, {picks}, axis={axis})"


def counting(rng, x, y):
    return "a + tf.cast(tf.range(tf.shape(a)[-1]), a.dtype) / 8"


def branch(rng, x, y):
    first, second = (rng.choice(SIMPLE)(rng, x, y) for _ in range(2))
    return f"tf.cond(tf.reduce_sum(b) > {number(rng)}, lambda: {first}, lambda: {second})"


def loop(rng, x, y):
    return f"iterate({rng.randint(0, 3)}, lambda a, b: {rng.choice(SIMPLE)(rng, x, y)}, a, b)"


def collecting(rng, x, y):
    return "running_totals(a)"


def weights_for(rng, *shape):
    """Constant ones, or ones with a gradient."""
    return f"constants{(*shape,)}" + rng.choice(["", " * tf.cos(tf.reduce_sum(b))"])


def activated(rng, text, width):
    for _ in range(rng.randint(0, 3)):
        forms = ["({} + {})", "({} * {})", "({} - {})", "tf.nn.bias_add({}, {})"]
        text = rng.choice(forms).format(text, f"constants({width})")
    return rng.choice(["{}", "tf.nn.relu({})", "tf.nn.relu6({})", "tf.tanh({})"]).format(text)


def dense_layer(rng, x, y):
    depth, width = rng.choice([1, 2, 7, 40]), rng.choice([1, 3, 17, 40])
    flip = rng.random() < 0.3
    weights = weights_for(rng, *((width, depth) if flip else (depth, width)))
    return activated(rng, f"tf.matmul(cut(a, {depth}), {weights}, transpose_b={flip})", width)


def convolution(rng, x, y):
    channels, width, stride = rng.choice([1, 3, 8]), rng.choice([1, 2, 9]), rng.randint(1, 2)
    image = f"cut(a, {rng.randint(3, 6)}, {rng.randint(3, 7)}, {channels})"
    weights = weights_for(rng, rng.randint(1, 3), rng.randint(1, 3), channels, width)
    name, columns = rng.choice([("conv2d", width), ("depthwise_conv2d", channels * width)])
    window = f"[1, {stride}, {stride}, 1], {rng.choice(['SAME', 'VALID'])!r}"
    text = activated(rng, f"tf.nn.{name}({image}, {weights}, {window})", columns)
    return rng.choice([text, pooled(rng, text)])


def pooled(rng, text):
    name, padding = rng.choice(["max", "max", "avg"]), rng.choice(["SAME", "VALID", "VALID"])
    return f"tf.nn.{name}_pool2d({text}, {rng.randint(1, 3)}, {rng.randint(1, 3)}, {padding!r})"


def pooling(rng, x, y):
    return pooled(rng, activated(rng, f"cut(a, {rng.randint(3, 6)}, {rng.randint(3, 6)}, 3)", 3))


def column_sums(rng, x, y):
    parts = ["tf.reduce_sum(c * c)", "tf.reduce_sum(tf.sin(c), 0)", "tf.nn.moments(c, [0])[1]"]
    total = " + ".join(rng.sample(parts, rng.randint(2, 3)))
    return f"(lambda c: {total})(cut(a, 701, {rng.choice([5, 33])})[0])"


def by_rows(rng, x, y):
    ids = f"tf.range(tf.shape(a)[0]) * {rng.randint(1, 3)} % 3"
    scan = f"{any_axis(rng, x)}, exclusive={rng.random() < 0.5}, reverse={rng.random() < 0.5}"
    return rng.choice(
        [
            f"tf.cumsum(a, {scan})",
            f"tf.math.unsorted_segment_sum(a, {ids}, 4)",
            f"tf.math.unsorted_segment_sum(tf.gather(a, {ids}) * 0.5, {ids}, 3)",
        ]
    )


def recurrence(rng, x, y):
    fixed = f"tf.reduce_sum(tf.tanh((lambda a: {rng.choice(SIMPLE + LAYERS)(rng, y, y)})(b)))"
    step = f"h @ w + bias + {rng.choice([fixed, 'tf.tanh(h @ w)'])}"
    scale = "tf.cos(tf.reduce_sum(b))"
    loop = f"iterate({rng.randint(0, 3)}, lambda h, _: {step}, cut(a, 40), cut(a, 40))"
    return f"(lambda w, bias: {loop})(constants(40, 40) * {scale}, constants(40) * {scale})"


SIMPLE = [unary, scaled, binary, binary, binary, select, reduction, reduction, normalization]
SIMPLE += [transposition, reshaping, slicing, joining, padding, product, gathering, counting]
CONTROL = [branch, loop, collecting]
KINDS = [*SIMPLE, *CONTROL]
LAYERS = [dense_layer, convolution, convolution, pooling, column_sums, by_rows]


def constants(*shape):
    return tf.constant(np.random.default_rng(shape).normal(size=shape) / np.sqrt(shape[0]))


def cut(a, *shape):
    """A batch of items of this shape, with the elements of `a` over and over."""
    count, flat = int(np.prod(shape)), tf.reshape(a, [-1])
    size = tf.size(flat)
    flat = tf.tile(flat, [count // tf.maximum(size, 1) + 2])[: (size + count - 1) // count * count]
    # Equal elements would leave it to rounding which of them wins in a pool.
    return tf.reshape(flat, [-1, *shape]) + constants(*shape)


def iterate(trips, step, a, b):
    def body(i, current, other):
        return i + 1, tf.tanh(step(current, other)), current

    return tf.while_loop(lambda i, *_: i < trips, body, (0, a, b))[1]


def running_totals(a):
    def body(i, total, rows):
        total = tf.tanh(total + a[i])
        return i + 1, total, rows.write(i, total)

    count = tf.shape(a)[0]
    start = 0, tf.zeros_like(a[0]), tf.TensorArray(a.dtype, count)
    return tf.while_loop(lambda i, *_: i < count, body, start)[2].stack()


@functools.lru_cache(maxsize=4096)
def as_function(text):
    return eval(f"lambda a, b: {text}")


class Program:
    """`program(*program.inputs)` gives every value; `signature` leaves some sizes open."""

    def __init__(self, seed, length=10, kinds=KINDS):
        rng, numbers = random.Random(seed), np.random.default_rng(seed)
        sizes = [rng.choice(SIZES) for _ in range(3)]
        shapes = [rng.choices([*sizes, 1], k=rng.randint(0, 3)) for _ in range(3)]
        self.inputs = [tf.constant(numbers.normal(size=shape)) for shape in shapes]
        openness = rng.choice([0, 0.5, 1])
        self.signature = [
            tf.TensorSpec([None if rng.random() < openness else n for n in shape], tf.float64)
            for shape in shapes
        ]
        self.steps, values = [], list(self.inputs)
        for _ in range(10 * length):
            picks = [max(rng.randrange(len(values)) for _ in range(n)) for n in (2, 1)]
            try:
                step = rng.choice(kinds)(rng, *(values[pick] for pick in picks))
                result = as_function(step)(*(values[pick] for pick in picks))
            except CANNOT_RUN:
                continue
            array = result.numpy()
            if array.size < LARGEST and array.ndim <= 5 and np.all(np.abs(array) < 1e4):
                self.steps.append((step, picks))
                values.append(result)
            if len(self.steps) == length:
                break
        self.chosen = rng.sample(range(len(values)), 2) + [len(values) - 1]  # noqa: RUF005

    def __call__(self, *inputs):
        values = list(inputs)
        for step, picks in self.steps:
            values.append(as_function(step)(*(values[pick] for pick in picks)))
        return values

    def __repr__(self):
        lines = [f"v{index}: {spec}" for index, spec in enumerate(self.signature)]
        for step, (a, b) in self.steps:
            lines.append(f"a, b = v{a}, v{b}; v{len(lines)} = {step}")
        return "\n".join(lines)

    def with_gradients(self, *inputs):
        """A few of the values, so that the rest can fuse away, and gradients of those."""
        with tf.GradientTape() as tape:
            tape.watch(inputs)
            values = self(*inputs)
            results = [values[index] for index in self.chosen]
            total = tf.add_n([tf.reduce_sum(tf.tanh(result)) for result in results])
        slopes = tape.gradient(total, list(inputs), unconnected_gradients="zero")
        return results + [tf.convert_to_tensor(slope) for slope in slopes]

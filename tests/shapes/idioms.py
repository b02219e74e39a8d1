"""Shape arithmetic as models write it, each with the shape that it must be known to have.

`x` is `[b, t, 12]` in `SEQUENCES` and `[b, h, w, 3]` in `IMAGES`, and `n` is an int32 scalar.
A `?` is a symbol of its own.
"""

import plait as tf

converted = tf.autograph.to_graph


def length(x):
    return tf.shape(x)[1]


def heads(x):
    b, t = tf.shape(x)[0], length(x)
    return tf.transpose(tf.reshape(x, [b, t, 4, -1]), [0, 2, 1, 3])


def attend(x):
    q = heads(x)
    mixed = tf.nn.softmax(tf.matmul(q, q, transpose_b=True)) @ q
    return tf.reshape(tf.transpose(mixed, [0, 2, 1, 3]), tf.shape(x))


def padded(x, extra):
    return tf.pad(x, [[0, 0], [0, extra], [0, 0]])


def blocks(x, extra):
    return tf.reshape(padded(x, extra), [tf.shape(x)[0], -1, 4, 12])


def ceiling(size, divisor):
    return tf.cast(tf.math.ceil(tf.cast(size, tf.float32) / divisor), tf.int32)


def pool(x, padding="SAME"):
    return tf.nn.max_pool2d(x, 2, 2, padding)


def convolve(x, width, stride, padding):
    return tf.nn.conv2d(x, tf.ones([width, width, 3, 3]), stride, padding)


def upsample(x):
    return tf.repeat(tf.repeat(x, 2, 1), 2, 2)


def halves(x):
    t = length(x)
    return tf.split(x, [t // 2, t - t // 2], 1)


def loop(count, step, start):
    return tf.while_loop(lambda i, _: i < count, lambda i, v: (i + 1, step(i, v)), (0, start))[1]


def counter(count):
    return tf.while_loop(lambda i: i < count, lambda i: (i + 1,), (0,))[0]


def collected(x, **options):
    return loop(length(x), lambda i, a: a.write(i, x[:, i]), tf.TensorArray(tf.float32, **options))


def either(x, then, otherwise):
    return tf.cond(tf.reduce_sum(x) > 40, then, otherwise)


def unpacked(x):
    b, t, d = tf.shape(x)
    return tf.reshape(x, [b * t, d])


def recurrent(x):
    state = tf.zeros([tf.shape(x)[0], 12])
    states = tf.TensorArray(tf.float32, length(x), element_shape=[None, 12])
    for i in tf.range(length(x)):
        state = tf.tanh(state + x[:, i])
        states = states.write(i, state)
    return tf.transpose(states.stack(), [1, 0, 2])


def summed_rows(x):
    total = tf.zeros(tf.shape(x)[1:])
    for row in x:
        total += row
    return total


def decoded(x):
    for _ in tf.range(3):
        x = tf.concat([x, tf.reduce_sum(x, 1, keepdims=True)], 1)
    return x


def clipped(x):
    if length(x) > 3:
        x = x[:, :3]
    return x


def fitted(x):
    return tf.cond(length(x) > 4, lambda: x[:, :4], lambda: padded(x, 4 - length(x)))


SEQUENCES = [
    (lambda x, n: attend(x), "[b, t, 12]"),
    (lambda x, n: tf.matmul(heads(x), heads(x), transpose_b=True), "[b, 4, t, t]"),
    (lambda x, n: tf.reshape(x, [-1, 12]), "[b*t, 12]"),
    (lambda x, n: tf.reshape(x, [-1]), "[12*b*t]"),
    (lambda x, n: tf.reshape(x, [-1, 4, 3]), "[b*t, 4, 3]"),
    (lambda x, n: tf.reshape(x, [tf.shape(x)[0], -1]), "[b, 12*t]"),
    (
        lambda x, n: tf.reshape(
            tf.reshape(x, [-1, 12]) @ tf.ones([12, 5]), tf.concat([tf.shape(x)[:-1], [5]], 0)
        ),
        "[b, t, 5]",
    ),
    (lambda x, n: tf.reshape(x, [tf.reduce_prod(tf.shape(x)[:-1]), 12]), "[b*t, 12]"),
    (lambda x, n: tf.reshape(x, [tf.size(x) // 4, 4]), "[3*b*t, 4]"),
    (lambda x, n: tf.reshape(x, tf.shape(x)[::-1]), "[12, t, b]"),
    (lambda x, n: tf.reshape(x, tf.reverse(tf.shape(x), [0])), "[12, t, b]"),
    (lambda x, n: tf.reshape(x, tf.gather(tf.shape(x), [1, 0, 2])), "[t, b, 12]"),
    (lambda x, n: tf.reshape(x, tf.stack(tf.unstack(tf.shape(x))[::-1])), "[12, t, b]"),
    (lambda x, n: tf.reshape(x, tf.shape(x, tf.int64)), "[b, t, 12]"),
    (
        lambda x, n: tf.reshape(x, tf.cast(tf.shape(x), tf.int64) * [1, 2, 1] // [1, 1, 2]),
        "[b, 2*t, 6]",
    ),
    (lambda x, n: tf.zeros(tf.tensor_scatter_nd_update(tf.shape(x), [[2]], [5])), "[b, t, 5]"),
    (lambda x, n: tf.zeros(tf.where([True, False, True], tf.shape(x), 1)), "[b, 1, 12]"),
    (lambda x, n: tf.zeros(tf.where(tf.equal(tf.range(3), 1), 1, tf.shape(x))), "[b, 1, 12]"),
    (lambda x, n: tf.zeros(tf.shape(x) + tf.one_hot(1, 3, dtype=tf.int32)), "[b, t + 1, 12]"),
    (lambda x, n: tf.zeros(tf.pad(tf.shape(x), [[1, 0]], constant_values=1)), "[1, b, t, 12]"),
    (lambda x, n: tf.zeros(tf.math.cumprod(tf.shape(x))), "[b, b*t, 12*b*t]"),
    (lambda x, n: tf.zeros(tf.cumsum(tf.shape(x), exclusive=True)), "[0, b, b + t]"),
    (lambda x, n: tf.zeros(tf.boolean_mask(tf.shape(x), [True, False, True])), "[b, 12]"),
    (lambda x, n: tf.zeros(tf.split(tf.shape(x), [1, 2])[1]), "[t, 12]"),
    (lambda x, n: tf.zeros(tf.tile(tf.shape(x)[:1], [2])), "[b, b]"),
    (lambda x, n: tf.zeros(tf.gather_nd(tf.shape(x), [[1], [0]])), "[t, b]"),
    (
        lambda x, n: tf.zeros([tf.reduce_max(tf.shape(x)[:2]), tf.reduce_sum(tf.shape(x))]),
        "[max(b, t), b + t + 12]",
    ),
    (lambda x, n: tf.zeros([length(x) ** 2, tf.square(length(x))]), "[t*t, t*t]"),
    (
        lambda x, n: tf.zeros([tf.abs(-length(x)), tf.add_n([length(x), 1, length(x)])]),
        "[t, 2*t + 1]",
    ),
    (lambda x, n: tf.zeros([tf.clip_by_value(length(x), 1, 3)]), "[max(min(t, 3), 1)]"),
    (lambda x, n: tf.zeros([tf.where(length(x) > 3, 3, length(x))]), "[min(t, 3)]"),
    (
        lambda x, n: tf.zeros(
            [
                tf.truncatediv(length(x), 2),
                tf.truncatemod(length(x), 2),
                tf.compat.v1.div(length(x), 2),
            ]
        ),
        "[t // 2, t - 2*(t // 2), t // 2]",
    ),
    (lambda x, n: tf.zeros([tf.nn.relu(length(x) - 1)]), "[max(t - 1, 0)]"),
    (
        lambda x, n: tf.zeros(
            [tf.bitwise.right_shift(length(x), 1), tf.bitwise.left_shift(length(x), 1)]
        ),
        "[t // 2, 2*t]",
    ),
    (lambda x, n: tf.zeros(tf.broadcast_dynamic_shape(tf.shape(x), [1, 12])), "[b, t, 12]"),
    (lambda x, n: tf.zeros(tf.shape_n([x, x[:, :, 0]])[1]), "[b, t]"),
    (lambda x, n: tf.zeros(tf.stop_gradient(tf.identity(tf.shape(x)))), "[b, t, 12]"),
    (lambda x, n: tf.zeros(tf.ensure_shape(tf.shape(x), [3])), "[b, t, 12]"),
    (lambda x, n: tf.zeros([ceiling(length(x), 2)]), "[(t + 1) // 2]"),
    (lambda x, n: tf.zeros([ceiling(length(x), 3)]), "[(t + 2) // 3]"),
    (lambda x, n: tf.zeros([tf.cast(length(x) / 2, tf.int32)]), "[t // 2]"),
    (lambda x, n: tf.zeros([tf.cast(tf.math.ceil(length(x) / 3), tf.int32)]), "[(t + 2) // 3]"),
    (lambda x, n: tf.zeros([tf.cast(tf.cast(length(x), tf.float32) * 2.0, tf.int32)]), "[2*t]"),
    (
        lambda x, n: tf.zeros([tf.cast(tf.floor(tf.cast(length(x), tf.float32) * 0.5), tf.int32)]),
        "[t // 2]",
    ),
    (
        lambda x, n: tf.zeros([tf.cast(length(x) % 4 > 0, tf.int32) + length(x) // 4]),
        "[min(t - 4*(t // 4), 1) + t // 4]",
    ),
    (lambda x, n: padded(x, -length(x) % 4), "[b, 4*((t + 3) // 4), 12]"),
    (lambda x, n: blocks(x, -length(x) % 4), "[b, (t + 3) // 4, 4, 12]"),
    (lambda x, n: blocks(x, (4 - length(x) % 4) % 4), "[b, (t + 3) // 4, 4, 12]"),
    (lambda x, n: blocks(x, (length(x) + 3) // 4 * 4 - length(x)), "[b, (t + 3) // 4, 4, 12]"),
    (lambda x, n: blocks(x, ceiling(length(x), 4) * 4 - length(x)), "[b, (t + 3) // 4, 4, 12]"),
    (lambda x, n: padded(x, -length(x) % 4)[:, : length(x)], "[b, t, 12]"),
    (lambda x, n: padded(x, tf.maximum(0, 4 - length(x)))[:, :4], "[b, 4, 12]"),
    (lambda x, n: padded(x[:, :4], 4 - tf.minimum(length(x), 4)), "[b, 4, 12]"),
    (lambda x, n: padded(x[:, :4], 4 - length(x[:, :4])), "[b, 4, 12]"),
    (lambda x, n: padded(x, 4)[:, :4], "[b, 4, 12]"),
    (lambda x, n: padded(x, 2)[:, 1:-1], "[b, t, 12]"),
    (lambda x, n: padded(x, 1)[:, 1:], "[b, t, 12]"),
    (lambda x, n: tf.pad(x, [[0, 0], [1, 0], [0, 0]])[:, :-1], "[b, t, 12]"),
    (lambda x, n: x[:, 1:] - x[:, :-1], "[b, max(t - 1, 0), 12]"),
    (lambda x, n: x[:, 2:] - 2 * x[:, 1:-1] + x[:, :-2], "[b, max(t - 2, 0), 12]"),
    (lambda x, n: x[:, 1:][:, 1:] + x[:, 2:], "[b, max(t - 2, 0), 12]"),
    (lambda x, n: tf.concat([x[:, :1], x[:, 1:]], 1), "[b, t, 12]"),
    (lambda x, n: tf.concat([x[:, :-1], x[:, -1:]], 1), "[b, t, 12]"),
    (lambda x, n: tf.concat([x[:, -2:], x[:, :-2]], 1), "[b, t, 12]"),
    (lambda x, n: tf.concat([x[:, ::2], x[:, 1::2]], 1), "[b, t, 12]"),
    (lambda x, n: tf.concat([x[:, : length(x) // 2], x[:, length(x) // 2 :]], 1), "[b, t, 12]"),
    (lambda x, n: x[:, : length(x) // 2 * 2], "[b, 2*(t // 2), 12]"),
    (lambda x, n: x[:, : length(x) - length(x) % 3], "[b, 3*(t // 3), 12]"),
    (lambda x, n: x[:, :5][:, :3], "[b, min(t, 3), 12]"),
    (lambda x, n: x[:, :3][:, :5], "[b, min(t, 3), 12]"),
    (lambda x, n: x[:, ::2][:, ::2], "[b, (t + 3) // 4, 12]"),
    (lambda x, n: x[:, ::-1][:, ::-2], "[b, (t + 1) // 2, 12]"),
    (lambda x, n: x[:, : tf.minimum(length(x), 3)], "[b, min(t, 3), 12]"),
    (lambda x, n: x[..., tf.newaxis][..., 0], "[b, t, 12]"),
    (lambda x, n: tf.concat(halves(x), 1), "[b, t, 12]"),
    (lambda x, n: halves(x)[1], "[b, t - t // 2, 12]"),
    (lambda x, n: tf.concat(tf.split(x, [length(x) // 3, -1], 1), 1), "[b, t, 12]"),
    (lambda x, n: tf.split(tf.concat([x, x], 1), 2, 1)[0], "[b, t, 12]"),
    (lambda x, n: tf.split(x, 3, -1)[0], "[b, t, 4]"),
    (lambda x, n: tf.slice(x, [0, 0, 2], [-1, length(x) // 2, -1]), "[b, t // 2, 10]"),
    (
        lambda x, n: tf.zeros([length(x) // 2 // 3, (length(x) + 1) // 2 + length(x) // 2]),
        "[t // 6, t]",
    ),
    (lambda x, n: tf.tile(x, [2, 1, 3]), "[2*b, t, 36]"),
    (lambda x, n: tf.tile(x[:, :, :1], [1, 1, length(x)]), "[b, t, t]"),
    (lambda x, n: tf.repeat(x, 3, 1), "[b, 3*t, 12]"),
    (lambda x, n: tf.repeat(x, length(x), 0), "[b*t, t, 12]"),
    (lambda x, n: tf.repeat(x, 2), "[24*b*t]"),
    (lambda x, n: tf.range(length(x)), "[t]"),
    (lambda x, n: tf.range(1, length(x) + 1), "[t]"),
    (lambda x, n: tf.range(0, length(x), 2), "[(t + 1) // 2]"),
    (lambda x, n: tf.range(length(x) - 1, -1, -1), "[t]"),
    (lambda x, n: tf.range(tf.cast(length(x), tf.float32)), "[t]"),
    (lambda x, n: tf.range(length(x), dtype=tf.float32), "[t]"),
    (lambda x, n: tf.range(0, tf.size(x), 12), "[b*t]"),
    (lambda x, n: tf.range(tf.shape(x)[0])[:, None] * length(x) + tf.range(length(x)), "[b, t]"),
    (lambda x, n: tf.linspace(0.0, 1.0, length(x) + 1), "[t + 1]"),
    (lambda x, n: tf.eye(length(x), batch_shape=tf.shape(x)[:1]), "[b, t, t]"),
    (lambda x, n: tf.linalg.band_part(tf.ones([length(x), length(x)]), -1, 0), "[t, t]"),
    (lambda x, n: tf.sequence_mask(tf.fill(tf.shape(x)[:1], 1), length(x)), "[b, t]"),
    (lambda x, n: tf.one_hot(tf.range(length(x)), length(x)), "[t, t]"),
    (lambda x, n: tf.one_hot(tf.argmax(x, -1), 12) * x, "[b, t, 12]"),
    (lambda x, n: x + tf.ones([8, 12])[: length(x)], "[b, t, 12]"),
    (lambda x, n: x + tf.gather(tf.ones([8, 12]), tf.range(length(x))), "[b, t, 12]"),
    (lambda x, n: tf.boolean_mask(x, [True, False] * 6, axis=2), "[b, t, 6]"),
    (lambda x, n: tf.boolean_mask(x, tf.reduce_sum(x, 2) > 20), "[?, 12]"),
    (
        lambda x, n: (lambda m: tf.boolean_mask(x, m) + tf.boolean_mask(x * 2, m))(
            tf.reduce_sum(x, 2) > 20
        ),
        "[?, 12]",
    ),
    (lambda x, n: (lambda m: x[m][:, 0] + x[:, :, 0][m])(tf.reduce_sum(x, 2) > 20), "[?]"),
    (lambda x, n: tf.where(x > 1), "[?, 3]"),
    (lambda x, n: tf.where(x > 1, x, 0.0), "[b, t, 12]"),
    (lambda x, n: tf.gather_nd(x, tf.where(x[:, :, 0] > 1)), "[?, 12]"),
    (lambda x, n: tf.broadcast_to(x[:, :, :1], tf.shape(x)), "[b, t, 12]"),
    (lambda x, n: tf.tensordot(x, tf.ones([12, 5]), 1), "[b, t, 5]"),
    (lambda x, n: tf.nn.conv1d(x, tf.ones([3, 12, 2]), 2, "SAME"), "[b, (t + 1) // 2, 2]"),
    (
        lambda x, n: tf.nn.conv1d(
            tf.pad(x, [[0, 0], [2, 0], [0, 0]]), tf.ones([3, 12, 2]), 1, "VALID"
        ),
        "[b, t, 2]",
    ),
    (lambda x, n: tf.squeeze(tf.reduce_sum(x, 1, keepdims=True), 1), "[b, 12]"),
    (lambda x, n: tf.reduce_sum(x, tf.range(1, tf.rank(x))), "[b]"),
    (lambda x, n: tf.reduce_sum(x, n), "[?, ?]"),
    (lambda x, n: tf.reduce_sum(x, n, keepdims=True), "[?, ?, ?]"),
    (lambda x, n: tf.expand_dims(x, n), "[?, ?, ?, ?]"),
    (lambda x, n: tf.concat([x, x], n), "[?, ?, ?]"),
    (lambda x, n: tf.argmax(padded(x, 1), n), "[?, ?]"),
    (lambda x, n: tf.gather(padded(x, 1), [0], axis=n), "[?, ?, ?]"),
    (lambda x, n: tf.split(tf.concat([x, x], 1), 2, n)[0], "[?, ?, ?]"),
    (lambda x, n: tf.cumsum(x, n), "[b, t, 12]"),
    (lambda x, n: tf.transpose(x, tf.concat([[1, 0], tf.range(2, tf.rank(x))], 0)), "[t, b, 12]"),
    (lambda x, n: either(x, lambda: x * 2, lambda: x), "[b, t, 12]"),
    (lambda x, n: either(x, lambda: x[:, 1:], lambda: x[:, :-1]), "[b, max(t - 1, 0), 12]"),
    (lambda x, n: either(x, lambda: x, lambda: x[:, 1:]), "[b, ?, 12]"),
    (lambda x, n: tf.zeros(either(x, lambda: tf.shape(x), lambda: tf.shape(x * 2))), "[b, t, 12]"),
    (
        lambda x, n: tf.zeros(
            either(x, lambda: tf.stack([length(x), 2]), lambda: tf.stack([length(x), 3]))
        ),
        "[t, ?]",
    ),
    (lambda x, n: tf.zeros([either(x, lambda: 3, lambda: 3)]), "[3]"),
    (lambda x, n: tf.cond(tf.shape(x)[2] > 4, lambda: x, lambda: x[0]), "[b, t, 12]"),
    (lambda x, n: tf.cond(length(x) >= 0, lambda: x, lambda: x[0]), "[b, t, 12]"),
    (
        lambda x, n: tf.cond(tf.equal(length(x), length(x * 2)), lambda: x, lambda: x[0]),
        "[b, t, 12]",
    ),
    (
        lambda x, n: tf.cond(tf.size(tf.ones([2, 3]), name="count") > 4, lambda: x, lambda: x[0]),
        "[b, t, 12]",
    ),
    (lambda x, n: converted(clipped)(x), "[b, min(t, 3), 12]"),
    (lambda x, n: fitted(x), "[b, 4, 12]"),
    (lambda x, n: tf.switch_case(n, [lambda: x, lambda: x + 1, lambda: x * 2]), "[b, t, 12]"),
    (lambda x, n: loop(3, lambda i, v: v * 2 + x, x), "[b, t, 12]"),
    (lambda x, n: loop(n, lambda i, v: tf.reshape(v, tf.shape(x)), x), "[b, t, 12]"),
    (
        lambda x, n: loop(length(x), lambda i, v: v + x[:, i], tf.zeros([tf.shape(x)[0], 12])),
        "[b, 12]",
    ),
    (lambda x, n: loop(n, lambda i, v: tf.concat([v, x], 1), x), "[b, t*max(?, 0) + t, 12]"),
    (
        lambda x, n: loop(length(x), lambda i, v: tf.concat([v, x[:, i, None]], 1), x[:, :0]),
        "[b, t, 12]",
    ),
    (lambda x, n: tf.zeros(loop(n, lambda i, v: v, tf.shape(x))), "[b, t, 12]"),
    (lambda x, n: tf.zeros([counter(length(x))]), "[t]"),
    (lambda x, n: tf.zeros([counter(5)]), "[5]"),
    (lambda x, n: tf.zeros([tf.size(x) // tf.shape(x)[0]]), "[12*t]"),
    (
        lambda x, n: tf.cond(tf.equal(length(x) % 2, 1), lambda: padded(x, 1), lambda: x),
        "[b, 2*t - 2*(t // 2), 12]",
    ),
    (
        lambda x, n: tf.zeros(tf.cast(tf.cast(tf.shape(x)[:2], tf.float32) * 1.5, tf.int32)),
        "[3*b // 2, 3*t // 2]",
    ),
    (
        lambda x, n: tf.while_loop(lambda v: length(v) < 7, lambda v: [padded(v, 2)], [x])[0],
        "[b, t + 2*((max(7 - t, 0) + 1) // 2), 12]",
    ),
    (
        lambda x, n: tf.while_loop(
            lambda v: length(v) < 7, lambda v: [padded(v, 1)], [x], maximum_iterations=3
        )[0],
        "[b, t + min(max(7 - t, 0), 3), 12]",
    ),
    (lambda x, n: collected(x, size=length(x), element_shape=[None, 12]).stack(), "[t, b, 12]"),
    (
        lambda x, n: collected(x, size=0, dynamic_size=True, element_shape=[None, 12]).stack(),
        "[t, b, 12]",
    ),
    (lambda x, n: tf.zeros([collected(x, size=length(x)).size()]), "[t]"),
    (lambda x, n: tf.TensorArray(tf.float32, tf.shape(x)[0]).unstack(x).stack(), "[b, t, 12]"),
    (lambda x, n: tf.TensorArray(tf.float32, 2).write(0, x).write(1, x).concat(), "[2*b, t, 12]"),
    (
        lambda x, n: (
            tf.TensorArray(tf.float32, 0, dynamic_size=True).write(0, x).write(1, x).stack()
        ),
        "[2, b, t, 12]",
    ),
    (
        lambda x, n: tf.TensorArray(tf.float32, 2).write(0, x).write(1, x).gather([1, 0, 1]),
        "[3, b, t, 12]",
    ),
    (lambda x, n: tf.TensorArray(tf.float32, 2).write(0, x).read(0), "[b, t, 12]"),
    (lambda x, n: tf.map_fn(lambda row: row * 2, x), "[b, t, 12]"),
    (lambda x, n: tf.map_fn(lambda row: tf.reshape(row, [-1]), x), "[b, 12*t]"),
    (lambda x, n: tf.map_fn(lambda row: row @ tf.transpose(row), x), "[b, t, t]"),
    (lambda x, n: tf.scan(lambda a, row: a + row, x, tf.zeros(tf.shape(x)[1:])), "[b, t, 12]"),
    (lambda x, n: tf.foldl(lambda a, row: a + row, x, tf.zeros(tf.shape(x)[1:])), "[t, 12]"),
    (lambda x, n: converted(unpacked)(x), "[b*t, 12]"),
    (lambda x, n: converted(recurrent)(x), "[b, t, 12]"),
    (lambda x, n: converted(summed_rows)(x), "[t, 12]"),
    (lambda x, n: converted(decoded)(x), "[b, t + 3, 12]"),
    (lambda x, n: tf.random.uniform(tf.shape(x), maxval=0.0), "[b, t, 12]"),
    (
        lambda x, n: tf.scatter_nd(
            tf.where(x > 1), tf.boolean_mask(x, x > 1), tf.shape(x, tf.int64)
        ),
        "[b, t, 12]",
    ),
    (
        lambda x, n: tf.math.unsorted_segment_sum(
            x, tf.zeros(tf.shape(x)[:1], tf.int32), length(x) + 1
        ),
        "[t + 1, t, 12]",
    ),
    (lambda x, n: tf.meshgrid(tf.range(length(x)), tf.range(tf.shape(x)[0]))[0], "[b, t]"),
    (lambda x, n: tf.linalg.einsum("btd,bsd->bts", x, x), "[b, t, t]"),
    (lambda x, n: tf.math.top_k(x, 3)[0], "[b, t, 3]"),
    (lambda x, n: tf.sort(x, 1), "[b, t, 12]"),
    (lambda x, n: tf.roll(x, n, 1), "[b, t, 12]"),
    (lambda x, n: tf.unique(tf.reshape(x, [-1])).idx, "[12*b*t]"),
    (lambda x, n: tf.reverse_sequence(x, tf.fill([tf.shape(x)[0]], length(x)), 1), "[b, t, 12]"),
]
IMAGES = [
    (lambda x, n: pool(pool(pool(x))), "[b, (h + 7) // 8, (w + 7) // 8, 3]"),
    (lambda x, n: pool(pool(x, "VALID"), "VALID"), "[b, h // 4, w // 4, 3]"),
    (lambda x, n: convolve(x, 3, 1, "VALID"), "[b, h - 2, w - 2, 3]"),
    (
        lambda x, n: convolve(convolve(x, 3, 2, "SAME"), 3, 2, "SAME"),
        "[b, (h + 3) // 4, (w + 3) // 4, 3]",
    ),
    (
        lambda x, n: (
            convolve(tf.pad(x, [[0, 0], [1, 1], [1, 1], [0, 0]]), 3, 2, "VALID")
            + convolve(x, 1, 2, "SAME")
        ),
        "[b, (h + 1) // 2, (w + 1) // 2, 3]",
    ),
    (lambda x, n: upsample(pool(x))[:, : tf.shape(x)[1], : tf.shape(x)[2]], "[b, h, w, 3]"),
    (lambda x, n: pool(upsample(x), "VALID"), "[b, h, w, 3]"),
    (
        lambda x, n: tf.nn.conv2d_transpose(pool(x), tf.ones([2, 2, 3, 3]), tf.shape(x), 2),
        "[b, h, w, 3]",
    ),
    (
        lambda x, n: tf.nn.depth_to_space(tf.nn.space_to_depth(upsample(x), 2), 2),
        "[b, 2*h, 2*w, 3]",
    ),
    (lambda x, n: tf.reshape(upsample(x), [tf.shape(x)[0], -1, 12]), "[b, h*w, 12]"),
    (
        lambda x, n: tf.reshape(pool(x), [tf.shape(x)[0], -1, 3]),
        "[b, ((h + 1) // 2)*((w + 1) // 2), 3]",
    ),
    (lambda x, n: tf.nn.conv2d(x, tf.ones([3, 3, 3, 2]), 1, "SAME", dilations=2), "[b, h, w, 2]"),
    (lambda x, n: tf.pad(x, [[0, 0], [1, 1], [2, 2], [0, 0]], "REFLECT"), "[b, h + 2, w + 4, 3]"),
]

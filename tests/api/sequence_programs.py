"""CTC, sparse embeddings and the rarer parts of `tf.nn` at work: see `recorded_programs`."""

import numpy as np


def differentiated(function, *shapes):
    """The results, and the gradients of those that are floats. When traced, sizes are open."""

    def program(tf, wrap):
        draws = np.random.RandomState(0)
        inputs = [tf.constant(draws.standard_normal(shape), tf.float32) for shape in shapes]

        def run(*inputs):
            with tf.GradientTape() as tape:
                tape.watch(inputs)
                outputs = tf.nest.flatten(function(tf, *inputs), expand_composites=True)
                loss = sum(tf.reduce_sum(tf.sin(y)) for y in outputs if y.dtype == tf.float32)
            gradients = tape.gradient(loss, inputs, unconnected_gradients="zero")
            return outputs, list(map(tf.convert_to_tensor, gradients))

        return wrap(run, input_signature=[tf.TensorSpec([None] * len(s)) for s in shapes])(*inputs)

    return program


def plain(function, *shapes):
    """For what has no gradient."""

    def constant(tf, *inputs):
        outputs = function(tf, *map(tf.stop_gradient, inputs))
        return outputs, inputs[0]

    return differentiated(constant, *shapes)


LOGITS, FRAMES = (6, 3, 4), [6, 4, 5]
LABELS, COUNTS = np.int32([[1, 1, 2], [3, 0, 0], [2, 3, 0]]), [3, 1, 2]
PLACES = [[0, 0], [0, 2], [2, 0], [2, 1], [3, 1]]
IMAGES, VOLUME, TAPS = (2, 7, 8, 2), (2, 5, 4, 3, 2), (3, 2, 2, 2, 3)
BOXES = np.float32([[0, 0, 1, 1], [0, 0.1, 1, 1.1], [0, 5, 1, 6], [0, 0, 0, 0], [0, 8, 1, 9]])
SCORES = np.float32([0.5, 0.9, 0.3, 0.8, 0.1])


def bags(tf, values, places=PLACES, shape=(5, 3)):
    return tf.SparseTensor(places, values, shape)


def ids(tf, values=(1, 3, 0, 3, 2), *layout):
    return bags(tf, np.int64(values), *layout)


def lookups(tf, table, weights):
    return [
        tf.nn.embedding_lookup_sparse(table, ids(tf), weighted, combiner, max_norm=1.5)
        for combiner in ("sum", "mean", "sqrtn")
        for weighted in (None, bags(tf, weights))
    ]


def safe_lookups(tf, table, weights):
    look_up, holed = tf.nn.safe_embedding_lookup_sparse, ids(tf, [1, -1, 0, 3, -1])
    return [
        look_up(table, holed),
        look_up(table, holed, bags(tf, weights - 1.5), "sqrtn", default_id=2),
        look_up(table, holed, bags(tf, weights - 1.5), "sum"),
        look_up(table, ids(tf, [1, 2, 3], [[0, 1, 0], [0, 1, 1], [1, 2, 0]], [2, 3, 2])),
    ]


def fractional(tf, x):
    return [
        pool(x, [1, 1.44, 1.73, 1], is_regular, overlaps, seed=5)
        for pool in (tf.nn.fractional_max_pool, tf.nn.fractional_avg_pool)
        for is_regular, overlaps in [(False, True), (True, False)]
    ]


def dilated_by_hand(tf, x, taps):
    def convolve(images, _, padding):
        return tf.nn.conv2d(images, taps, 1, padding)

    return tf.nn.with_space_to_batch(x, [2, 3], "SAME", convolve, [3, 2])


def padded_suppression(tf, _):
    suppress, boxes, scores = (
        tf.image.non_max_suppression_padded,
        *map(tf.constant, (BOXES, SCORES)),
    )
    batch = tf.stack([boxes, boxes[::-1]]), tf.stack([scores, scores])
    return [
        suppress(boxes, scores, 7),
        suppress(boxes, scores, 4, score_threshold=0.3, pad_to_max_output_size=True),
        suppress(boxes, scores, 2, sorted_input=True),
        suppress(*batch, 4, pad_to_max_output_size=True),
    ]


PROGRAMS = {
    "dense_ctc": differentiated(
        lambda tf, x: tf.nn.ctc_loss(LABELS, tf.ensure_shape(x, LOGITS), COUNTS, FRAMES), LOGITS
    ),
    "last_blank": differentiated(
        lambda tf, x: tf.nn.ctc_loss(LABELS % 3, x, [3, 0, 2], FRAMES, False, blank_index=-1),
        (3, 6, 4),
    ),
    "too_few_frames": plain(lambda tf, x: tf.nn.ctc_loss(LABELS, x, COUNTS, [3, 1, 1]), LOGITS),
    "sparse_ctc": differentiated(
        lambda tf, x: [
            tf.nn.ctc_loss(tf.sparse.from_dense(LABELS), x, None, FRAMES, blank_index=0),
            tf.nn.ctc_loss(
                tf.sparse.from_dense(LABELS.clip(0, 2)), x, None, FRAMES, blank_index=-1
            ),
        ],
        LOGITS,
    ),
    "greedy": plain(lambda tf, x: tf.nn.ctc_greedy_decoder(x, FRAMES), LOGITS),
    "beams": plain(
        lambda tf, x: [tf.nn.ctc_beam_search_decoder(x, FRAMES, *beam) for beam in [(99, 3), (2,)]],
        LOGITS,
    ),
    "labels": plain(
        lambda tf, _: [
            tf.nn.collapse_repeated(LABELS, [3, 3, 1]),
            tf.nn.ctc_unique_labels([[3, 4, 4, 3], [0, 2, 0, 1]]),
            tf.edit_distance(ids(tf), ids(tf, [3, 1, 0, 1, 2])),
        ],
        (1,),
    ),
    "lookups": differentiated(lookups, (4, 3), (5,)),
    "safe_lookups": differentiated(safe_lookups, (4, 3), (5,)),
    "shards": differentiated(
        lambda tf, *shards: [
            tf.nn.embedding_lookup(list(shards), [[6, 0, 3], [2, 5, 3]], 1.0),
            tf.compat.v1.nn.embedding_lookup(list(shards), np.int64([6, 4, 2, 0])),
        ],
        *[(3, 4), (2, 4), (2, 4)],
    ),
    "fractional": differentiated(fractional, IMAGES),
    "morphology": differentiated(
        lambda tf, x, w: tf.nn.erosion2d(x, w, [1, 2, 1, 1], "SAME", "NHWC", [1, 1, 2, 1]),
        IMAGES,
        (3, 2, 2),
    ),
    "argmax": differentiated(lambda tf, x: tf.nn.max_pool_with_argmax(x, 3, 2, "SAME"), IMAGES),
    "space_to_batch": differentiated(dilated_by_hand, IMAGES, (3, 2, 2, 3)),
    "depthwise": differentiated(
        lambda tf, x, w: [
            tf.nn.depthwise_conv2d_backprop_input(IMAGES, w, x, [1] * 4, "SAME"),
            tf.nn.depthwise_conv2d_backprop_filter(x, [3, 2, 2, 1], x / 50, [1] * 4, "SAME"),
        ],
        IMAGES,
        (3, 2, 2, 1),
    ),
    "conv": plain(lambda tf, x, w: tf.conv(x, w, [1, 2, 1, 1, 1], "SAME"), VOLUME, TAPS),
    "statistics": differentiated(
        lambda tf, x, s: [
            tf.nn.sufficient_statistics(x, [0, -1], s[0], True),
            tf.nn.batch_norm_with_global_normalization(x, s, s * s, s, s, 0.1, False),
        ],
        (3, 2, 4),
        (4,),
    ),
    "isotonic": differentiated(lambda tf, x: tf.nn.isotonic_regression(x, False, 0), (7, 2)),
    "best_few": plain(lambda tf, x: tf.math.approx_max_k(x, 2), (5, 4)),
    "padded_suppression": plain(padded_suppression, (1,)),
}

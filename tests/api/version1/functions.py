"""The rarer functions of version 1."""

import numpy as np

from tests.api.version1.outcomes import collector

PROGRAMS, program = collector()


def numbers(tf, *shape):
    return tf.constant(np.sin(np.arange(np.prod(shape)) * 1.7).reshape(shape), tf.float32)


def sparse(tf, values=(1.0, -2.0, 3.0)):
    return tf.SparseTensor([[0, 0], [0, 2], [2, 1]], list(values), [3, 4])


@program
def small_functions(tf):
    x = numbers(tf, 2, 3)
    yield tf.clip_by_average_norm(x, 0.1), tf.sparse_matmul(x, x, transpose_b=True)
    yield tf.to_complex64(x).dtype, tf.to_complex128(x).dtype, tf.manip.roll(x, 1, 1)
    yield tf.dimension_value(x.shape[0]), tf.dimension_at_index(tf.TensorShape(None), 1).value
    yield tf.verify_tensor_all_finite(x, "m"), lambda: tf.verify_tensor_all_finite(x / 0, "m")
    yield lambda: tf.debugging.assert_all_finite(t=x, msg="m")
    yield tf.string_to_hash_bucket(["a", "bc"], 100), tf.strings.to_hash_bucket(["a"], 9)
    yield tf.convert_to_tensor_or_sparse_tensor(tf.SparseTensorValue([[0]], [1], [2]))
    yield (
        tf.convert_to_tensor_or_indexed_slices([1]),
        tf.sparse.cross_hashed([sparse(tf, [3, 1, 0]), tf.constant([["a"]] * 3)], 50),
    )
    yield tf.random.stateless_multinomial(x, 4, [1, 2]), tf.nn.top_k(x, 1, True, "top")[0].name
    yield tf.nn.sigmoid_cross_entropy_with_logits(None, x, x), tf.spectral.rfft(x).shape
    yield tf.errors.exception_type_from_error_code(3).__name__
    yield tf.errors.error_code_from_exception_type(tf.errors.NotFoundError)


@program
def moments(tf):
    for keeps in (False, True):
        both = tf.nn.moments(numbers(tf, 2, 3), [0], keep_dims=keeps)
        yield both, [x.name for x in both]


@program
def numeric_checks(tf):
    x = tf.placeholder(tf.float32)
    tf.log(x)
    check = tf.add_check_numerics_ops()
    yield check.run({x: 1}), lambda: check.run({x: -1})


@program
def updates(tf):
    for kind in (False, True):
        v = tf.Variable(tf.ones([2, 2]), use_resource=kind)
        for update in (tf.scatter_nd_update, tf.scatter_nd_add, tf.scatter_nd_sub):
            yield tf.identity(update(v, [[0, 1], [1, 0]], [5.0, 7.0]))
        yield tf.identity(tf.batch_scatter_update(v, [[1], [0]], [[5.0], [7.0]]))
        count = tf.Variable(1, use_resource=kind)
        yield tf.count_up_to(count, 2), lambda: tf.count_up_to(count, 1)


@program
def sparse_functions(tf):
    x, rows = (
        sparse(
            tf,
        ),
        numbers(tf, 3, 2),
    )
    for reduce in (tf.sparse_segment_sum, tf.sparse_segment_mean, tf.sparse_segment_sqrt_n):
        yield reduce(rows, [0, 2, 1], [0, 0, 1], num_segments=3)
    yield tf.sparse_reduce_sum_sparse(x, 1), tf.sparse_reduce_max_sparse(x, 0, keep_dims=True)
    yield tf.sparse_split(sp_input=x, num_split=2, axis=1), lambda: tf.sparse_split(x, 2, 1)
    yield (
        tf.sparse_merge(sparse(tf, [3, 1, 0]), x, 5),
        tf.sparse_to_indicator(sparse(tf, [3, 1, 0]), 4),
    )
    yield tf.sparse_fill_empty_rows(x, 9.0), tf.sparse_slice(x, [0, 1], [3, 2])


@program
def sets(tf):
    a, b = tf.constant([[1, 2, 2], [5, 4, 3]]), tf.constant([[2, 7], [9, 9]])
    c = tf.SparseTensor([[0, 0], [0, 1], [1, 0]], [2, 2, 4], [2, 3])
    for pair in ((a, b), (a, c), (c, c)):
        yield tf.sets.intersection(*pair), tf.sets.set_union(*pair)
        yield tf.sets.difference(*pair), tf.sets.difference(*pair, aminusb=False)
    yield tf.sets.size(c), tf.sets.union([["b", "a"]], [["c", "a"]])
    yield lambda: tf.sets.union(a, numbers(tf, 2, 2)), lambda: tf.sets.union(a, b[:1])
    yield lambda: tf.sets.union(a[:1], c), lambda: tf.sets.size(a)


@program
def embeddings(tf):
    shards, ids = [numbers(tf, 3, 2), numbers(tf, 2, 2) + 1], sparse(tf, [4, 1, 2])
    for strategy in ("mod", "div"):
        yield tf.nn.embedding_lookup_sparse(
            shards,
            ids,
            sparse(
                tf,
            ),
            strategy,
            combiner="sum",
        )
    yield tf.nn.embedding_lookup_sparse(shards[0], sparse(tf, [0, 1, 2]), None)
    yield tf.nn.safe_embedding_lookup_sparse(shards, sparse(tf, np.int64([4, -1, 2])), default_id=0)


@program
def sampled_losses(tf):
    labels = tf.constant([[1], [4]], tf.int64)
    drawn = tf.nn.log_uniform_candidate_sampler(labels, 1, 3, True, 5, seed=3)
    yield [x.shape for x in drawn], drawn.true_expected_count.dtype
    given = np.int64([0, 1, 3]), [[0.5], [0.2]], [0.7, 0.5, 0.3]
    shards, biases = [numbers(tf, 3, 2), numbers(tf, 2, 2) + 1], [numbers(tf, 3), numbers(tf, 2)]
    for loss in (tf.nn.nce_loss, tf.nn.sampled_softmax_loss):
        for strategy in ("mod", "div"):
            problem = shards, biases, labels, numbers(tf, 2, 2), 3, 5
            yield loss(*problem, sampled_values=given, partition_strategy=strategy)
    options = {"unigrams": [1, 2, 3, 4, 6], "distortion": 0.75}
    yield tf.nn.fixed_unigram_candidate_sampler(labels, 1, 3, False, 5, **options)[1]
    yield tf.nn.uniform_candidate_sampler(labels, 1, 3, False, 5)[1:]
    yield tf.nn.all_candidate_sampler(labels, 1, 5, True)[0]
    yield tf.nn.compute_accidental_hits(labels, given[0], 1)[:2]


@program
def windows(tf):
    image, kernel, ones = numbers(tf, 1, 4, 4, 1), numbers(tf, 2, 2, 1), [1, 1, 1, 1]
    yield tf.nn.dilation2d(image, kernel, ones, ones, "VALID")
    yield tf.nn.erosion2d(image, kernel, ones, ones, "VALID")
    yield tf.nn.max_pool_with_argmax(image, [1, 2, 2, 1], [1, 2, 2, 1], "SAME")
    yield tf.nn.fractional_max_pool(image, [1, 2, 2, 1])[0]
    yield tf.nn.fractional_avg_pool(image, [1, 2, 2, 1])[0]
    volume, cube = numbers(tf, 1, 1, 2, 2, 1), numbers(tf, 1, 2, 2, 1, 1)
    yield tf.nn.conv3d_transpose(volume, cube, [1, 1, 2, 2, 1], [1] * 5)
    yield tf.nn.conv3d_backprop_filter(volume, [1, 2, 2, 1, 1], volume, [1] * 5, "SAME")
    yield tf.nn.sufficient_statistics(image, [0, 1, 2])[1:3]
    one = tf.ones([1])
    yield tf.nn.batch_norm_with_global_normalization(image, one, one, one, one * 2, 0.1, True)
    yield tf.image.draw_bounding_boxes(image, [[[0.0, 0.0, 0.7, 0.7]]])


@program
def glimpses(tf):
    image = numbers(tf, 2, 4, 5, 1)
    for centered, normalized, offsets in (
        (True, True, [[0.0, 0.0], [-0.9, 0.6]]),
        (False, True, [[0.5, 0.5], [0.3, 0.7]]),
        (True, False, [[0.0, 1.0], [-1.0, 0.5]]),
        (False, False, [[2.0, 2.0], [1.0, 3.0]]),
    ):
        yield tf.image.extract_glimpse(image, [2, 3], offsets, centered, normalized)


@program
def connectionist_classification(tf):
    scores, labels = (
        numbers(tf, 4, 3, 5),
        tf.SparseTensor([[0, 0], [1, 0], [2, 0]], [1, 0, 2], [3, 1]),
    )
    yield tf.nn.ctc_loss(labels, scores, [4, 3, 2])
    yield tf.nn.ctc_beam_search_decoder(scores, [4, 3, 2], top_paths=2)[0]


@program
def functions_that_compare_tensors(tf):
    """In version 1, `==` on tensors compares identities, in plait's own code too."""
    x = sparse(tf)
    yield tf.sparse_concat(1, [x, x]), x * tf.constant([1.0, 2.0, 3.0, 4.0])
    pieces = tf.TensorArray(tf.float32, 2, infer_shape=False).split(numbers(tf, 3), [1, 2])
    yield pieces.read(1)

"""Arguments at the edge of what a function takes. Unless noted, TensorFlow 2.22 gives the same."""

import numpy as np
import pytest

import plait as tf


@pytest.fixture(params=[False, True], ids=["eager", "traced"])
def call(request):
    """Calls a function on tensors, directly or traced, and gives lists."""

    def run(function, *values):
        function = tf.function(function) if request.param else function
        given = [x if tf.is_tensor(x) else tf.constant(x) for x in values]
        return tf.nest.map_structure(lambda x: x.numpy().tolist(), function(*given))

    return run


def sets_at(*indices):
    return tf.SparseTensor(indices, tf.range(len(indices)), [2, 2])


SET_FUNCTIONS = {
    "size": tf.sets.size,
    "union": lambda x, **options: tf.sets.union(x, x, **options).values,
    "intersection": lambda x, **options: tf.sets.intersection([[0], [1]], x, **options).values,
    "difference": lambda x, **options: tf.sets.difference(x, [[7], [7]], **options).values,
}


@pytest.mark.parametrize("name", SET_FUNCTIONS)
def test_sets_validate_their_indices(call, name):
    function = SET_FUNCTIONS[name]

    def unvalidated(x):
        return function(x, validate_indices=False)

    expected = {"size": [2, 0], "intersection": [0]}.get(name, [0, 1])
    for disordered in (sets_at([0, 1], [0, 0]), sets_at([0, 0], [0, 0])):
        with pytest.raises(tf.errors.InvalidArgumentError, match="repeated or out of order"):
            call(function, disordered)
        assert call(unvalidated, disordered) == expected
    for outside in ([2, 0], [0, 2], [-1, 0]):
        with pytest.raises(tf.errors.InvalidArgumentError, match="outside the shape"):
            call(unvalidated, sets_at(outside))


def test_a_vector_holds_no_sets():
    with pytest.raises(tf.errors.InvalidArgumentError, match="rank of 2"):
        tf.sets.size(tf.SparseTensor([[0]], [1], [2]))


@pytest.mark.parametrize(
    "clip", [tf.clip_by_norm, lambda x, limit: tf.clip_by_global_norm([x], limit)[0][0]]
)
def test_an_infinite_norm_clips_nothing(call, clip):
    def with_gradient(x, limit=np.inf):
        with tf.GradientTape() as tape:
            tape.watch(x)
            clipped = clip(x, limit)
        return clipped, tape.gradient(clipped, x)

    assert call(with_gradient, [3.0, 4.0]) == ([3, 4], [1, 1])
    assert call(with_gradient, [3.0, 4.0], np.inf) == ([3, 4], [1, 1])
    assert call(clip, [3.0, 4.0], 2.5) == pytest.approx([1.5, 2])


def test_a_sparse_tensor_prints_its_values(call, capsys):
    def show(x):
        tf.print("a", {"x": x})
        return ()

    call(show, tf.SparseTensor([[0, 1]], ["b"], [2, 3]))
    text = """a {'x': 'SparseTensor(indices=[[0 1]], values=["b"], shape=[2 3])'}\n"""
    assert capsys.readouterr().err == text


def test_the_shape_of_a_sparse_tensor_can_be_asserted():
    x = tf.SparseTensor([[0, 1]], [1], [2, 3])
    tf.debugging.assert_rank(x, 2)
    tf.debugging.assert_rank_in(x, (1, 2))
    tf.debugging.assert_shapes([(x, ("rows", 3))])
    with pytest.raises(ValueError, match="must have rank 1"):
        tf.debugging.assert_rank(x, 1)
    with pytest.raises(ValueError, match="must have the size rows"):
        tf.debugging.assert_shapes([(x, ("rows", "rows"))])


def test_bincount_counts_the_entries_of_a_sparse_tensor(call):
    x = tf.SparseTensor([[0, 0], [1, 1]], [1, 2], [3, 2])
    assert call(lambda x: tf.math.bincount(x, minlength=4), x) == [0, 1, 1, 0]
    rows = call(lambda x, w: tf.math.bincount(x, w, axis=-1), x, x.with_values([0.5, 2.0]))
    assert rows == [[0, 0.5, 0], [0, 0, 2], [0, 0, 0]]
    with pytest.raises(tf.errors.InvalidArgumentError, match="indices of `arr`"):
        call(tf.math.bincount, x, tf.SparseTensor([[0, 0], [2, 1]], [1, 2], [3, 2]))


def test_a_ragged_gather_does_not_drop_its_batch_axes():
    with pytest.raises(NotImplementedError, match="batch_dims"):
        tf.gather([[1, 5], [3, 3]], tf.ragged.constant([[0], [1, 0]]), axis=0, batch_dims=1)


def test_a_constant_polynomial_has_the_shape_of_its_argument(call):
    assert call(lambda x: tf.math.polyval([2.0], x), [1.0, np.nan]) == [2, 2]


def test_logspace_rounds_its_powers_and_not_its_exponents():
    assert tf.experimental.numpy.logspace(0, 1, 3, dtype=np.int32).numpy().tolist() == [1, 3, 10]


def test_a_whole_first_rate_does_not_round_the_later_ones():
    # Keras refuses the mixture.
    schedule = tf.optimizers.schedules.PiecewiseConstantDecay([1, 2], [1, 0.5, 0.25])
    assert [float(schedule(step)) for step in (1, 2, 3)] == [1, 0.5, 0.25]


def test_a_strategy_takes_a_mean_over_several_axes():
    x = tf.constant([[1.0, 2.0], [3.0, 4.0]])
    assert float(tf.distribute.get_strategy().reduce("MEAN", x, (0, -1))) == 2.5


@pytest.mark.parametrize(("shape", "order"), [([2, 2], [[0, 1]]), ([2, 3], [0, 1])])
def test_lu_factors_must_fit_their_permutation(shape, order):
    with pytest.raises(ValueError, match="square factors"):
        tf.linalg.lu_reconstruct(tf.ones(shape), order, validate_args=True)


def test_bincount_takes_no_weights_for_ones(call):
    assert call(tf.math.bincount, [1, 1, 2], []) == [0.0, 2.0, 1.0]
    assert tf.math.bincount([1], np.zeros(0, np.int64)).dtype is tf.int64


@pytest.mark.parametrize(("step", "expected"), [(2, [0, 0]), (4, []), (6, [])])
def test_no_frames_overlap_to_silence(call, step, expected):
    assert call(lambda x: tf.signal.overlap_and_add(x, step), tf.ones([0, 4])) == expected


def test_an_initializer_fills_one_partition():
    shard = {"partition_shape": [2], "partition_offset": [2]}
    assert tf.zeros_initializer()([4], **shard).numpy().tolist() == [0, 0]
    assert tf.ones_initializer()([3], partition_offset=[2]).numpy().tolist() == [1, 1, 1]
    normal, uniform = tf.random_normal_initializer(seed=1), tf.random_uniform_initializer(seed=1)
    np.testing.assert_allclose(normal([4], **shard), [0.00633252, -0.02465083], rtol=1e-5)
    np.testing.assert_allclose(uniform([4], **shard), [0.03784882, -0.00400198], rtol=1e-5)
    assert tf.constant_initializer(2, support_partition=True)([3], **shard).shape == [3]
    with pytest.raises(ValueError, match="support_partition"):
        tf.constant_initializer(2)([4], **shard)


def test_a_table_takes_its_own_entries_again_in_any_order():
    entries = tf.lookup.KeyValueTensorInitializer(["a", "b"], [1.0, np.nan])
    table = tf.lookup.StaticHashTable(entries, 0.0)
    tf.raw_ops.LookupTableImportV2(
        table_handle=table.resource_handle, keys=["b", "a"], values=[np.nan, 1.0]
    )
    assert float(table.lookup(tf.constant("a"))) == 1


@pytest.mark.parametrize(("pattern", "names"), [("[^a]", "^b"), ("[!a]", "^b"), ("[a[^]", "^a")])
def test_a_caret_negates_a_class_of_file_names(tmp_path, pattern, names):
    for name in "ab^":
        (tmp_path / name).touch()
    found = tf.io.matching_files(str(tmp_path / pattern)).numpy()
    assert "".join(path.decode()[-1] for path in found) == names


def test_the_nearest_pixel_of_a_crop_may_be_infinite(call):
    def crop(image):
        return tf.image.crop_and_resize(image, [[0, 0, 0, 2]], [0], [1, 3], "nearest", -1)

    assert call(crop, [[[[np.inf], [1.0]]]]) == [[[[np.inf], [1], [-1]]]]


def test_axes_may_be_tensors(call):
    def function(x):
        one = tf.rank(x) - 1
        return [
            tf.gather(x, [1, 0], batch_dims=one),
            tf.gather_nd(x, [[1], [0]], batch_dims=one),
            tf.reverse_sequence(x, [2, 1], one, one - 1),
            tf.linspace(x[0], x[1], 3, axis=one),
            tf.linspace(x[0], x[1], 3, axis=-2 * one),
        ]

    assert call(function, [[1.0, 2.0], [3.0, 4.0]]) == [
        [2, 3],
        [2, 3],
        [[2, 1], [3, 4]],
        [[1, 2, 3], [2, 3, 4]],
        [[1, 2], [2, 3], [3, 4]],
    ]


def test_batch_dims_must_be_known():
    with pytest.raises(TypeError, match="must be known"):
        tf.function(lambda n: tf.gather_nd([[1]], [[0]], batch_dims=n))(tf.constant(1))


def test_a_variance_has_its_true_second_derivative(call):
    def hessian(x):
        with tf.GradientTape() as outer:
            outer.watch(x)
            with tf.GradientTape() as inner:
                inner.watch(x)
                _, variance = tf.nn.moments(x, [0])
            slope = inner.gradient(variance, x)
        return outer.jacobian(slope, x)

    assert call(hessian, [1.0, 3.0]) == [[0.5, -0.5], [-0.5, 0.5]]


def test_one_replica_is_not_several_workers():
    assert not tf.distribute.get_strategy().extended._in_multi_worker_mode()


@pytest.mark.parametrize(
    "length",
    [
        lambda x: tf.norm(x, axis=1),
        lambda x: tf.norm(x[:, None], "fro", [1, 2]),
        lambda x: tf.math.reduce_euclidean_norm(x, 1),
        lambda x: tf.experimental.numpy.hypot(x[:, 0], x[:, 1]),
    ],
)
def test_a_length_of_zero_has_a_gradient_of_zero(call, length):
    def function(x):
        with tf.GradientTape() as tape:
            tape.watch(x)
            lengths = length(x)
        return lengths, tape.gradient(lengths, x)

    lengths, slopes = call(function, [[0.0, 0.0], [3.0, 4.0]])
    assert lengths == [0, 5]
    np.testing.assert_allclose(slopes, [[0, 0], [0.6, 0.8]], 1e-6)


def test_hypot_does_not_overflow(call):
    lengths = call(tf.experimental.numpy.hypot, [3e30, 3e-30, np.inf], [4e30, 4e-30, np.nan])
    np.testing.assert_allclose(lengths, [5e30, 5e-30, np.inf], 1e-6)

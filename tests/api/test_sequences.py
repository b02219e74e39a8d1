import numpy as np
import pytest

import plait as tf
from tests.api import sequence_programs
from tests.api.recorded_programs import compare


@pytest.mark.parametrize("traced", [False, True])
@pytest.mark.parametrize("name", sequence_programs.PROGRAMS)
def test_results_are_tensorflows(name, traced):
    compare(tf, sequence_programs, name, traced)


@pytest.mark.parametrize("traced", [False, True])
def test_a_learned_sampler_follows_the_true_classes(traced):
    def expected():
        return tf.random.learned_unigram_candidate_sampler([[1]], 1, 3, False, 5)[1]

    tf.random.set_seed(1)
    draw = tf.function(expected) if traced else expected
    np.testing.assert_allclose([draw(), draw()], [[[3 / 5]], [[3 * 2 / 6]]], rtol=1e-6)


def test_unigrams_may_come_from_a_file(tmp_path):
    (path := tmp_path / "words.csv").write_text("a,1\nb,3\n")
    drawn = tf.nn.fixed_unigram_candidate_sampler([[1]], 1, 2, False, 2, str(path))
    assert drawn.true_expected_count == 1.5


@pytest.mark.parametrize("noise", ["uniform", "gaussian"])
def test_a_glimpse_beyond_the_edge_is_noise_within_the_images_range(noise):
    image = tf.reshape(tf.range(1.0, 10), [1, 3, 3, 1])
    glimpse = tf.image.extract_glimpse(image, [4, 4], [[2, 2]], False, False, noise).numpy()
    assert glimpse[0, 0, 0, 0] == 9
    assert 1 <= glimpse.min() <= glimpse.max() <= 9
    assert len(np.unique(glimpse)) > 4


def test_is_jpeg_looks_at_the_start():
    file = tf.io.encode_jpeg(tf.zeros([2, 2, 1], tf.uint8))
    assert tf.io.is_jpeg([file, "a", ""]).numpy().tolist() == [True, False, False]


def test_a_volume_may_be_convolved_in_groups():
    x, taps = tf.random.normal([1, 4, 3, 3, 4]), tf.random.normal([2, 2, 2, 2, 6])
    with tf.GradientTape(persistent=True) as tape:
        tape.watch([x, taps])
        halves = zip(tf.split(x, 2, -1), tf.split(taps, 2, -1), strict=True)
        apart = tf.concat([tf.nn.conv3d(*half, 2, "SAME") for half in halves], -1) ** 2
        whole = tf.nn.conv3d(x, taps, 2, "SAME") ** 2
    for got, expected in zip(
        *([y, *tape.gradient(y, [x, taps])] for y in (whole, apart)), strict=True
    ):
        np.testing.assert_allclose(got, expected, atol=1e-3)


def test_the_least_few_along_the_first_axis():
    values, indices = tf.math.approx_min_k([[3.0, 1], [2, 5], [4, 0]], 2, 0)
    assert values.numpy().tolist() == [[2, 0], [3, 1]]
    assert indices.numpy().tolist() == [[1, 2], [0, 0]]


@pytest.mark.parametrize("function", [tf.nn.softmax, tf.sort, tf.argsort])
def test_an_axis_that_is_not_there_is_refused(function):
    with pytest.raises(tf.errors.InvalidArgumentError):
        function(tf.ones([2, 3]), 2)


def test_linspace_keeps_infinite_ends():
    assert tf.linspace(-np.inf, np.inf, 3).numpy()[::2].tolist() == [-np.inf, np.inf]

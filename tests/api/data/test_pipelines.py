import json

import pytest

import plait as tf
from tests.api.data.pipelines import RECORDED, outcome, pipelines

EXPECTED = json.loads(RECORDED.read_text())


def test_every_pipeline_is_recorded(tmp_path):
    assert list(pipelines(tf, tmp_path)) == list(EXPECTED)


@pytest.mark.parametrize("name", EXPECTED)
def test_pipeline_gives_what_tensorflow_gives(name, tmp_path):
    assert outcome(tf, pipelines(tf, tmp_path)[name]) == EXPECTED[name]


def test_an_element_beyond_the_last_boundary_cannot_be_padded_to_it():
    rows = tf.data.Dataset.from_tensors([1, 2, 3])
    with pytest.raises(tf.errors.InvalidArgumentError, match="too long"):
        list(rows.bucket_by_sequence_length(tf.size, [3], [1, 1], pad_to_bucket_boundary=True))


def test_a_partial_pass_leaves_no_cache_file(tmp_path):
    numbers = tf.data.Dataset.range(5).cache(tmp_path / "cache")
    assert list(numbers.take(2).as_numpy_iterator()) == [0, 1]
    assert not list(tmp_path.iterdir())
    assert list(numbers.as_numpy_iterator()) == [0, 1, 2, 3, 4]

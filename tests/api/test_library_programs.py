"""What published libraries of version 1 need, beyond its public names."""

import os
import pickle

import pytest
from plait.compat.v1.contrib.learn.preprocessing import VocabularyProcessor

import plait as tf
from tests.api import library_programs
from tests.api.recorded_programs import compare
from tests.commands import output_of


@pytest.mark.parametrize("name", library_programs.PROGRAMS)
def test_a_program_gives_what_tensorflow_gave(v1_mode, name):
    compare(tf, library_programs, name, traced=False)


def letters(documents):
    return map(list, documents)


def test_a_vocabulary_keeps_the_programs_tokenizer(tmp_path):
    VocabularyProcessor(3, tokenizer_fn=letters).fit(["ab"]).save(tmp_path / "words")
    (row,) = VocabularyProcessor.restore(tmp_path / "words").transform(["bca"])
    assert row.tolist() == [2, 0, 1]


def test_restoring_a_vocabulary_calls_nothing_from_its_file(tmp_path):
    class Maker:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "made"),)

    (tmp_path / "words").write_bytes(pickle.dumps(Maker()))
    with pytest.raises(pickle.UnpicklingError, match="mkdir"):
        VocabularyProcessor.restore(tmp_path / "words")
    assert not (tmp_path / "made").exists()


IDIOMS = """
import numpy as np, tensorflow as tf
import tensorflow.contrib.graph_editor
from tensorflow.keras.regularizers import l2
from tensorflow.python.keras.initializers import RandomNormal
from tensorflow.python.util.tf_inspect import getfullargspec

x, weight = tf.placeholder(tf.float32, [None, 3]), tf.Variable(2.0)
tf.RegisterGradient("Tripled")(lambda op, dy: (3 * dy, None))
with tf.get_default_graph().gradient_override_map({"Add": "Tripled"}):
    sums = [tf.add(x, 1.0), tf.math.add(x, 1.0), x + 1.0]
assert [y.op.type for y in sums] == ["Add", "Add", "AddV2"]

assert np.shape([x, x]) == (2,) and np.array([weight, x])[0] is weight
size = np.prod([tf.shape(x)[0], 3])
scaled = [np.float32(2) * x, np.ones(3, np.float32) * x, x * np.float32(2)]
assert all(isinstance(y, tf.Tensor) for y in scaled)
for whole in (np.array, np.mean, np.sum, lambda x: np.asarray([x], float)):
    try:
        whole(x)
    except NotImplementedError:
        continue
    raise AssertionError(whole)
slopes = [tf.gradients(y, x)[0][0, 0] for y in sums]
print(*tf.Session().run([size, *slopes], {x: np.ones((2, 3))}))
"""


def test_idioms_of_its_day_under_the_launcher():
    assert output_of("python", "--v1", "-c", IDIOMS).split() == ["6", "3.0", "3.0", "1.0"]

"""The ways to reach Keras, and what `tf.optimizers` and `tf.initializers` are before and after."""

import importlib.util
import subprocess
import sys

import pytest

from tests.commands import output_of

needs_keras = pytest.mark.skipif(not importlib.util.find_spec("keras"), reason="no Keras")

KERAS_FIRST = """
import keras
import pytest
import tensorflow as tf
import tensorflow.keras.backend as K
from tensorflow import keras as through
from tensorflow.keras.layers import Dense
from tensorflow.keras.optimizers.schedules import CosineDecay

assert Dense is keras.layers.Dense is through.layers.Dense is tf.keras.layers.Dense
assert K.int_shape(K.dot(K.ones((2, 3)), K.ones((3, 4)))) == (2, 4)
assert tf.losses.Huber is keras.losses.Huber and tf.metrics.AUC is keras.metrics.AUC
assert tf.optimizers.Adam is keras.optimizers.Adam and tf.optimizers.Muon is keras.optimizers.Muon
assert tf.optimizers.schedules.CosineDecay is CosineDecay
assert tf.initializers.he_normal is keras.initializers.HeNormal

x, one = keras.Input([1]), tf.ones([1, 1])
assert tf.is_tensor(keras.Variable(1.0)) and not tf.is_tensor(x)
model = keras.Model(x, [one + x, one / x, one @ x, tf.Variable(3.0) * x])
assert [y.numpy().item() for y in model(2 * one)] == [3, 0.5, 2, 6]

with pytest.raises(ValueError, match="A KerasTensor cannot be used as input to a TensorFlow"):
    tf.nn.relu(x)
with pytest.raises(ValueError, match="A KerasTensor cannot be used as input to a TensorFlow"):
    tf.concat([x, x], 1)
with pytest.raises(ValueError, match="not recognized"):
    tf.optimizers.Adam(lr=0.1)
with pytest.raises(ImportError, match="not supported in Keras 3"):
    tf.optimizers.legacy.Adam()
with pytest.raises(ValueError, match="Invalid filepath extension"):
    model.save("folder")
with pytest.raises(AttributeError, match="experimental"):
    tf.keras.layers.experimental
"""

KERAS_LAST = """
import sys
import numpy as np
import plait as tf
import pytest

class Halving(tf.optimizers.schedules.LearningRateSchedule):
    def __call__(self, step):
        return 0.5 ** tf.cast(step + 2, tf.float32)

class Derived(tf.optimizers.SGD):
    pass

held, start = tf.optimizers.SGD, tf.initializers.Constant(1.0)
unused, scheduled, used, derived = held(0.25), held(Halving()), held(0.25), Derived()
decaying = tf.optimizers.AdamW(tf.optimizers.schedules.ExponentialDecay(0.1, 2, 0.5))
decaying.exclude_from_weight_decay(var_names=["kernel"])
counter, plain = unused.iterations, tf.Variable(1.0)
used.apply([1.0], [plain])
assert "keras" not in sys.modules

def trained(optimizer):
    layer = tf.keras.layers.Dense(1, use_bias=False, kernel_initializer=start)
    model = tf.keras.Sequential([tf.keras.Input([1]), layer])
    model.compile(optimizer, "mse")
    model.fit(np.ones((2, 1)), np.zeros(2), batch_size=1, verbose=0)
    return model

assert trained(unused).get_weights() == [0.25] and counter == 2
assert trained(scheduled).get_weights() == [0.375]
assert type(held()) is type(unused) is tf.optimizers.SGD is tf.keras.optimizers.SGD

trained(decaying).save("model.keras")
loaded = tf.keras.models.load_model("model.keras")
assert type(loaded.layers[0].kernel_initializer) is tf.keras.initializers.Constant
assert np.isclose(loaded.optimizer.learning_rate, 0.05)
assert loaded.get_weights() == trained(tf.optimizers.Adam(decaying._learning_rate)).get_weights()

used.apply([1.0], [plain])
assert plain == 0.5
for optimizer in (used, derived):
    with pytest.raises(ValueError, match="from tensorflow import keras"):
        trained(optimizer)
with pytest.raises(TypeError, match="from tensorflow import keras"):
    derived.apply([tf.ones([1, 1])], loaded.trainable_weights)
"""

WITHOUT_KERAS = """
import sys
sys.modules["keras"] = None
import pytest
import tensorflow as tf
from tensorflow import keras

for use in ("keras.layers.Dense", "tf.losses.Huber", "tf.metrics.Mean", "tf.optimizers.Muon"):
    with pytest.raises(ImportError, match="pip install"):
        eval(use)
with pytest.raises(ImportError, match="pip install"):
    from tensorflow.keras.layers import Dense

weight = tf.Variable(tf.initializers.Ones()([]))
tf.optimizers.SGD(0.5).apply([1.0], [weight])
assert weight == 0.5
"""


@needs_keras
def test_every_import_gives_keras_and_keras_2_idioms_get_its_errors(tmp_path):
    output_of("python", "-c", KERAS_FIRST, cwd=tmp_path, env={"PLAIT_COMPILE": "never"})


@needs_keras
def test_what_was_made_before_keras_was_imported_works_with_it(tmp_path, monkeypatch):
    monkeypatch.setenv("PLAIT_COMPILE", "never")
    command = [sys.executable, "-c", KERAS_LAST]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=300)
    assert done.returncode == 0, done.stderr


def test_without_keras_its_names_say_what_to_install():
    output_of("python", "-c", WITHOUT_KERAS)


DATA_IN_VERSION_1 = """
import tensorflow as tf
from tensorflow.keras.datasets import mnist
from tensorflow.keras.preprocessing.sequence import pad_sequences
from tensorflow.keras.utils import to_categorical

assert mnist is tf.keras.datasets.mnist and not tf.executing_eagerly()
assert pad_sequences([[1], [2, 3]]).tolist() == [[0, 1], [2, 3]]
assert to_categorical([[1], [0]], 3).tolist() == [[0, 1, 0], [1, 0, 0]]
assert to_categorical(1).tolist() == [0, 1] and to_categorical([0]).dtype == "float32"
print("done")
"""


@needs_keras
def test_version_1_has_keras_functions_for_data():
    assert output_of("python", "--v1", "-c", DATA_IN_VERSION_1).split() == ["done"]

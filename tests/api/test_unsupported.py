"""What is not supported can be imported and named, but not used."""

import importlib
import pickle
import subprocess
import sys

import pytest

import plait as tf
from plait._src.api import unsupported
from tests.commands import output_of


@pytest.mark.parametrize("feature", unsupported.TABLE)
def test_every_name_of_the_table_imports_and_refuses_to_be_called(feature):
    for path, words in unsupported.TABLE[feature].items():
        for module_name in unsupported.modules_at(path):
            # Some modules of version 1 are version 2's own.
            module = eval(module_name, {"plait": tf})
            assert importlib.import_module(module.__name__) is module
            for word in words.split():
                name, _, constant = word.partition("=")
                value = eval(name, {}, {key: getattr(module, key) for key in name.split(".")[:1]})
                if constant:
                    assert value == constant
                    continue
                with pytest.raises(NotImplementedError, match=f"{name} is not supported"):
                    value(1, name="a")


def test_classes_serve_in_isinstance_in_annotations_and_as_bases():
    class Mine(tf.estimator.Estimator):
        def __init__(self, rows: tf.lite.Interpreter | tf.Tensor | None = None):
            super().__init__(model_fn=None)

    assert not isinstance(tf.ones(2), (tf.lite.Interpreter, tf.distribute.TPUStrategy))
    assert tf.compat.v1.lite.Interpreter is tf.lite.Interpreter
    assert pickle.loads(pickle.dumps(tf.lite.Interpreter)) is tf.lite.Interpreter
    with pytest.raises(NotImplementedError, match=r"tf\.estimator\.Estimator is not supported"):
        Mine()


def test_a_name_that_the_table_lacks_blames_its_module():
    with pytest.raises(AttributeError, match=r"tf\.lite is not supported"):
        tf.lite.absent  # noqa: B018
    assert not hasattr(tf, "contrib")


def test_the_table_loads_only_when_it_is_needed():
    code = (
        "import sys, plait as tf\n"
        "tf.nn.relu(tf.ones(1))\n"
        "assert 'plait._src.api.unsupported' not in sys.modules\n"
        "import plait.tpu.experimental, plait.compat.v1.contrib.learn.datasets\n"
        "from plait.debugging.experimental import enable_dump_debug_info\n"
        "assert plait.tpu.experimental.Topology"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


IMPORTS = """
import tensorflow as tf, tensorflow.lite, tensorflow.compat.v1.estimator.tpu
from tensorflow.feature_column import numeric_column
from tensorflow.python import debug
from tensorflow.python.keras.layers import Layer
from tensorflow.distribute.cluster_resolver import TPUClusterResolver
assert numeric_column is tf.feature_column.numeric_column and debug.LocalCLIDebugHook
"""
CONTRIB = """
from tensorflow.contrib import learn
from tensorflow.contrib.factorization import KMeans
from tensorflow.contrib.learn.preprocessing import VocabularyProcessor
from tensorflow.contrib.tensor_forest.python import tensor_forest
assert learn.RunConfig and learn.ModeKeys.TRAIN == "train" and tensor_forest.ForestHParams
"""


def test_they_import_under_the_launcher():
    output_of("python", "-c", IMPORTS)
    output_of("python", "--v1", "-c", IMPORTS + CONTRIB)


def test_looking_for_a_tpu_fails_as_it_does_where_there_is_none():
    resolver = tf.distribute.cluster_resolver.TPUClusterResolver
    for look in resolver, resolver.connect:
        with pytest.raises(ValueError, match="not supported"):
            look()

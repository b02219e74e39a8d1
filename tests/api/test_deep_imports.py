"""TensorFlow's private modules, and the MNIST loader that lives among them."""

import gzip
import importlib
import json
import re

import numpy as np
import pytest

import plait as tf
from plait._src.api.deep import modules
from plait.compat import v1
from tests.api import deep_programs, recorded_programs
from tests.commands import output_of

IMPORTS = """
import pickle, sys
import tensorflow as tf
from tensorflow.core.framework import graph_pb2, types_pb2
from tensorflow.core.protobuf.rewriter_config_pb2 import RewriterConfig
from tensorflow.python.client import device_lib
from tensorflow.python.framework import dtypes, ops
from tensorflow.python.layers.core import Dense
from tensorflow.python.ops import array_ops, math_ops, variable_scope as vs
from tensorflow.python.platform import gfile, tf_logging
from tensorflow.python.saved_model.tag_constants import SERVING
from tensorflow.python.training.optimizer import Optimizer
from tensorflow.python.util import nest
import tensorflow.python.framework.errors
v1 = tf.compat.v1
assert graph_pb2.GraphDef is v1.GraphDef and types_pb2.DT_FLOAT == 1 and RewriterConfig.OFF == 2
assert types_pb2.DataType.Name(3) == "DT_INT32" and SERVING == "serve"
assert [x.device_type for x in device_lib.list_local_devices()] == ["CPU"]
assert ops.Tensor is tf.Tensor and ops.GraphKeys is v1.GraphKeys and dtypes.int32 is tf.int32
assert math_ops.matmul is v1.matmul and array_ops.concat is v1.concat and Dense is v1.layers.Dense
assert vs.get_variable is v1.get_variable and Optimizer is v1.train.Optimizer
assert gfile.Glob is v1.gfile.Glob and tf_logging.info is v1.logging.info
assert nest.flatten([[1]]) == [1] and nest.is_sequence([]) and tf.python.ops.math_ops is math_ops
assert pickle.loads(pickle.dumps(ops.uid)) is ops.uid
for line in sys.argv[1:]:
    try:
        exec(line)
    except ImportError as error:
        print(error)
"""
CONTRIB = """
from tensorflow.contrib.framework.python.ops import add_arg_scope, variables
from tensorflow.contrib.layers.python.layers import batch_norm, initializers, layers, utils
from tensorflow.contrib.learn.python.learn.datasets.mnist import read_data_sets
from tensorflow.contrib.rnn.python.ops import core_rnn_cell
from tensorflow.examples.tutorials.mnist import input_data
assert batch_norm is layers.batch_norm is tf.contrib.layers.batch_norm
assert core_rnn_cell.RNNCell is tf.nn.rnn_cell.RNNCell and utils.collect_named_outputs
assert input_data.read_data_sets is read_data_sets is tf.contrib.learn.datasets.mnist.read_data_sets
"""


def test_every_entry_of_the_table_leads_somewhere():
    for name, contents in modules._layout().items():
        module = importlib.import_module(name)
        for listed in [*contents.places, *contents.children]:
            assert getattr(module, listed) is not None
        for view in contents.views:
            assert modules._names_in(view), (name, view)


def test_deep_names_are_the_public_objects_and_the_rest_say_that_they_are_missing():
    lines = ["from tensorflow.python.ops import absent", "import tensorflow.python.absent.more"]
    *missing, contrib = output_of(
        "python", "-c", IMPORTS, *lines, "import tensorflow.contrib"
    ).split("\n")[:-1]
    assert len(missing) == 2 and all("absent. It is not supported" in line for line in missing)
    assert "plait python --v1" in contrib
    lines = ["from tensorflow.contrib import absent", "from tensorflow.contrib.rnn import absent"]
    printed = output_of("python", "--v1", "-c", IMPORTS + CONTRIB, *lines)
    assert printed.count("absent. It is not supported") == 2


def test_a_star_import_spares_the_builtins():
    names = {}
    exec("from plait.python.ops.array_ops import *", names)
    assert names["concat"] is v1.concat and "range" not in names


@pytest.mark.parametrize("name", deep_programs.PROGRAMS)
def test_private_functions_match_tensorflow(name, v1_mode, monkeypatch):
    monkeypatch.setenv("PLAIT_COMPILE", "never")
    monkeypatch.setattr("plait._src.api.version.VERSION", "1.15.5")
    recorded_programs.compare(tf, deep_programs, name, False)


def test_a_generated_function_refuses_an_argument_given_twice():
    with pytest.raises(TypeError, match="gradients, features, name"):
        tf.python.ops.gen_nn_ops.relu_grad(1.0, 1.0, features=2.0)


def test_the_modes_can_be_changed_for_a_block(v1_mode):
    context = tf.python.eager.context
    with context.eager_mode():
        assert tf.constant(2).numpy() == 2
        with context.graph_mode():
            assert not tf.executing_eagerly()


def test_decorators_keep_what_they_decorate():
    util = tf.python.util
    assert util.deprecation.deprecated(None, "Old.")(util.tf_export.tf_export("f")(len)) is len
    assert util.deprecation.deprecated_argument_lookup("axis", None, "dim", 1) == 1
    with pytest.raises(ValueError, match="not both"):
        util.deprecation.deprecated_argument_lookup("axis", 0, "dim", 1)


def test_an_atomic_write_that_fails_leaves_nothing(tmp_path):
    file_io = tf.python.lib.io.file_io
    file_io.atomic_write_string_to_file(tmp_path / "file", "first")
    with pytest.raises(tf.errors.AlreadyExistsError):
        file_io.atomic_write_string_to_file(tmp_path / "file", "second", overwrite=False)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["first"]


def test_a_timeline_has_a_bar_for_each_node():
    stats = v1.RunMetadata().step_stats
    stats.dev_stats.add(device="cpu").node_stats.add(node_name="a", all_end_rel_micros=7)
    trace = tf.python.client.timeline.Timeline(stats).generate_chrome_trace_format()
    assert [(x["name"], x.get("dur")) for x in json.loads(trace)["traceEvents"]][1:] == [("a", 7)]


PIXELS = np.arange(6 * 4, dtype=np.uint8).reshape(6, 2, 2)


def idx(array):
    return bytes([0, 0, 8, array.ndim]) + np.array(array.shape, ">u4").tobytes() + array.tobytes()


@pytest.fixture
def folder(tmp_path):
    labels = np.arange(6, dtype=np.uint8)
    (tmp_path / "train-images-idx3-ubyte.gz").write_bytes(gzip.compress(idx(PIXELS)))
    (tmp_path / "train-labels-idx1-ubyte.gz").write_bytes(gzip.compress(idx(labels)))
    (tmp_path / "t10k-images-idx3-ubyte").write_bytes(idx(PIXELS[:3]))
    (tmp_path / "t10k-labels.idx1-ubyte").write_bytes(idx(labels[:3]))
    return tmp_path


def read_data_sets(*args, **options):
    return tf.examples.tutorials.mnist.input_data.read_data_sets(*args, **options)


def test_mnist_is_read_from_packed_and_unpacked_files(folder):
    data = read_data_sets(str(folder), one_hot=True, validation_size=2)
    assert [part.num_examples for part in data] == [4, 2, 3]
    np.testing.assert_allclose(data.train.images, PIXELS[2:].reshape(4, 4) / 255, rtol=1e-6)
    np.testing.assert_array_equal(data.test.labels, np.eye(10)[:3])
    with pytest.raises(ValueError, match="from 0 to 6"):
        read_data_sets(folder)


def test_missing_mnist_files_say_where_they_belong(folder):
    (folder / "train-labels-idx1-ubyte.gz").unlink()
    message = f"Put train-labels-idx1-ubyte.gz in {folder}, from https"
    with pytest.raises(FileNotFoundError, match=re.escape(message)):
        read_data_sets(folder)
    assert read_data_sets(folder, fake_data=True).test.next_batch(2, fake_data=True)[1] == [0, 0]


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"<html>Forbidden</html>", "does not hold MNIST's images"),
        (gzip.compress(idx(PIXELS))[:-9], "is damaged"),
        (idx(PIXELS)[:-1], "is cut short"),
    ],
    ids=["page", "packed", "unpacked"],
)
def test_a_bad_mnist_file_is_named(folder, data, message):
    (folder / "train-images-idx3-ubyte.gz").write_bytes(data)
    with pytest.raises(ValueError, match=f"train-images-idx3-ubyte.gz {message}"):
        read_data_sets(folder)


def test_pydoc_locates_names_below_deep_modules():
    code = """
import pydoc, tensorflow as tf
assert pydoc.locate("tensorflow.contrib.rnn.GRUCell") is tf.nn.rnn_cell.GRUCell
assert pydoc.locate("tensorflow.python.ops.math_ops.add") is tf.add
assert pydoc.locate("plait.compat.v1.contrib.rnn.GRUCell") is tf.nn.rnn_cell.GRUCell
print(pydoc.locate("tensorflow.contrib.rnn.Absent"), pydoc.locate("tensorflow.contrib.absent.more"))
"""
    assert output_of("python", "--v1", "-c", code) == "None None\n"

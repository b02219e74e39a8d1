"""The benchmarks and the published models run wholly in compiled code, and compile once."""

import importlib
import json
import sys

import numpy as np
import pytest

import plait as tf
from plait._src.compiler.statistics import counts
from tests.commands import ROOT, model_folder

# TensorFlow 2.22's results for the first and the third step.
CHECKSUMS = {
    "mlp_train": (2.3900862, 2.4031928),
    "elementwise": (0.4258768, 0.4258768),
    "lstm_loop": (2.6409483, 2.6409483),
    "varying_shapes": (0.7996134, 0.7960987),
    "odd_mlp_train": (2.0102186, 2.0419564),
    "physics_train": (0.7725285, 0.5314985),
    "embedding_train": (3.0235395, 3.0182738),
    "attention_train": (1.1281513, 1.1168522),
    "gru_train": (0.4197808, 0.4154528),
    "column_statistics": (499.25296, 499.25296),
    "scans": (350.50403, 350.50403),
    "message_passing": (2.2660651, 1.9997821),
}


def build(name, monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "benchmarks")
    monkeypatch.setitem(sys.modules, "tensorflow", tf)
    return importlib.import_module(name).build()


@pytest.mark.parametrize("name", CHECKSUMS)
def test_workload_calls_back_no_numpy_kernel(name, plans, monkeypatch):
    step = build(name, monkeypatch)
    np.testing.assert_allclose([step() for _ in range(3)][::2], CHECKSUMS[name], 1e-4)
    assert [(plan.compiled, plan.callbacks) for plan in plans] == [(True, [])]


def test_varying_shapes_compiles_nothing_after_its_first_call(plans, monkeypatch):
    step = build("varying_shapes", monkeypatch)
    step()
    before = counts.compiled, counts.loaded
    for _ in range(320):
        step()
    assert len(plans) == 1 and (counts.compiled, counts.loaded) == before


def test_a_retrace_for_new_sizes_reuses_the_kernels():
    layer = tf.function(lambda x, w: tf.nn.softmax(tf.matmul(x, w) * 0.5))
    layer(tf.ones([9, 3]), tf.ones([3, 5]))
    before = counts.compiled, counts.loaded
    layer(tf.ones([70, 31]), tf.ones([31, 100]))
    assert layer.experimental_get_tracing_count() == 2
    assert (counts.compiled, counts.loaded) == before


@pytest.mark.parametrize("name", ["espcn_x3", "unrolled_rnn", "face_mask_ssd"])
def test_model_calls_back_no_numpy_kernel(name, plans):
    folder = model_folder(name)
    case, arrays = json.loads((folder / "case.json").read_text()), np.load(folder / "io.npz")
    with tf.Graph().as_default():
        content = (folder / case["model"]).read_bytes()
        tf.import_graph_def(tf.compat.v1.GraphDef.FromString(content), name="")
        results = tf.compat.v1.Session().run(case["outputs"], {case["inputs"][0]: arrays["in0"]})
    for index, result in enumerate(results):
        np.testing.assert_allclose(result, arrays[f"out{index}"], case["rtol"], case["atol"])
    assert [(plan.compiled, plan.callbacks) for plan in plans] == [(True, [])]

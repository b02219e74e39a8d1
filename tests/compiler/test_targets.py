"""Code for other processors: run where this one can, and otherwise compiled."""

import numpy as np
import pytest
from llvmlite import binding

import plait as tf
from plait._src.compiler import engine, linking
from plait._src.compiler.target import Target, host
from plait._src.runtime import compiled_plan
from plait._src.runtime.native import bridge, memory, pool

X86, ARM = "x86_64-unknown-linux-gnu", "aarch64-unknown-linux-gnu"
TARGETS = {
    "sse2": Target(X86, "x86-64", "+sse2"),
    "avx2": Target(X86, "x86-64", "+avx,+avx2,+fma"),
    "avx512": Target(X86, "x86-64", "+avx,+avx2,+fma,+avx512f,+avx512bw,+avx512vl"),
    "neon": Target(ARM, "generic", "+neon"),
}


def model(x, w):
    h = tf.nn.softmax(tf.tanh(tf.matmul(x, w) + 1))
    return tf.transpose(tf.matmul(h, w, transpose_b=True)) + tf.reduce_sum(h, 0)[0]


@pytest.mark.parametrize("name", TARGETS)
def test_target(name, monkeypatch):
    target, load, objects = TARGETS[name], engine.load, []
    features = [feature[1:] for feature in target.features.split(",")]
    can_run = target.is_x86 == host().is_x86 and all(map(host().has, features))

    def compile_and_stand_in(text, wanted):
        if wanted != target:
            return load(text, wanted)
        objects.append(engine.build_object(text, target))
        return load(text, host())

    if not can_run:
        binding.initialize_all_targets()
        binding.initialize_all_asmprinters()
        # The same IR still runs here, split into this processor's vectors.
        monkeypatch.setattr(engine, "load", compile_and_stand_in)
        for function in (bridge.enter, pool.serve, pool.run_job, memory.allocate):
            objects.append(engine.build_object(linking.write_function(function, target), target))
    monkeypatch.setattr(compiled_plan, "host", lambda: target)
    rng = np.random.default_rng(0)
    for dtype in (np.float32, np.float64):
        x, w = (tf.constant(rng.normal(size=s).astype(dtype)) for s in ((23, 19), (19, 37)))
        np.testing.assert_allclose(tf.function(model)(x, w), model(x, w), 1e-4, 1e-5)
    assert can_run or len(objects) > 5

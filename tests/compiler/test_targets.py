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
    "sse4": Target(X86, "x86-64", "+sse4.2"),
    "avx": Target(X86, "x86-64", "+avx"),
    "avx2": Target(X86, "x86-64", "+avx,+avx2,+fma"),
    "avx512": Target(X86, "x86-64", "+avx,+avx2,+fma,+avx512f,+avx512bw,+avx512vl"),
    "neon": Target(ARM, "generic", "+neon"),
}


def products(x, w):
    h = tf.nn.softmax(tf.tanh(tf.matmul(x, w) + 1))
    return tf.transpose(tf.matmul(h, w, transpose_b=True)) + tf.reduce_sum(h, 0)[0], x[:1] @ w


def narrow_products(x, w):
    deep, tall = tf.tile(x, [1, 4]), tf.tile(w, [4, 1]) / 4
    return [deep @ tall[:, :columns] for columns in (4, 8, 16, 23, 37)]


def shallow_products(x, w):
    return (tf.nn.relu(tf.tile(x, [50, 1]) @ w[:, :32] + w[0, :32]),)


def windows(x, w):
    images, kernel = tf.reshape(x[:20], [1, 4, 5, 19]), tf.reshape(w[:, :36], [2, 2, 19, 9])
    return (tf.nn.max_pool2d(tf.nn.conv2d(images, kernel, 1, "SAME"), 2, 2, "SAME"),)


def patches(x, w):
    images = tf.reshape(tf.tile(x[:20, :14], [4, 8]), [2, 7, 10, 64])
    kernel = tf.reshape(tf.tile(w[:18, :32], [8, 8]), [3, 3, 64, 64]) / 64
    with tf.GradientTape() as tape:
        tape.watch(kernel)
        y = tf.nn.conv2d(images, kernel, 1, "SAME")
    return y, tape.gradient(y, kernel, images / 64)


def maps(x, w):
    edges = tf.concat([x[0] * 9, [np.nan, np.inf, -np.inf, -0.0, 2.5, 1e30, -1e30]], 0)
    functions = tf.exp, tf.math.log, tf.sigmoid, tf.tanh, tf.math.erf, tf.round, tf.floor, tf.sqrt
    return *[function(edges) for function in functions], tf.maximum(edges, 1), edges > 0


def rows(x, w):
    indices = tf.argmax(x, 1) // 2
    sums = tf.math.unsorted_segment_sum(x, indices, 10)
    sums += tf.random.stateless_uniform([10, 19], tf.cast(indices[:2], tf.int32))
    return tf.gather(w, indices) + 1, sums, tf.cumsum(x, 1), tf.reduce_max(x, 0)


def short_rows(x, w):
    tall = tf.reshape(x[:, :, None] * w[:, :33], [-1, 3])
    return (tf.nn.softmax(tf.sin(tall) + 2.0**tall),)


def check(model, dtype):
    rng = np.random.default_rng(0)
    x, w = (tf.constant(rng.normal(size=shape), dtype) for shape in ((23, 19), (19, 37)))
    tolerance = 1e-4 if dtype is tf.float32 else 1e-11
    for found, expected in zip(tf.function(model)(x, w), model(x, w), strict=True):
        np.testing.assert_allclose(found, expected, tolerance, tolerance / 10)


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
    for model in (
        products,
        narrow_products,
        shallow_products,
        windows,
        patches,
        maps,
        rows,
        short_rows,
    ):
        check(model, tf.float32)
    for model in (products, maps):
        check(model, tf.float64)
    assert can_run or len(objects) > 5

"""Writes the folders under `tensorflow_objects`. Run it here, with TensorFlow 2.22."""

import json
import shutil
import tempfile
from pathlib import Path

import tensorflow as tf

FOLDER = Path("tensorflow_objects")
SCALAR = tf.TensorSpec([])
POINTS = (-1.0, 0.5, 1.5)


class Shop(tf.Module):
    def __init__(self, words):
        self.w = tf.Variable([1.0, 2.0], name="w")
        self.seen = tf.Variable([1, 2, 3], shape=[None], trainable=False)
        self.items = [None, {"k": tf.Variable(4.0)}]
        self.asset = tf.saved_model.Asset(words)
        filler = tf.lookup.TextFileInitializer(self.asset, tf.string, -2, tf.int64, -1)
        self.table = tf.lookup.StaticHashTable(filler, -1)
        self.stock = tf.lookup.experimental.MutableHashTable(tf.string, tf.int64, 0)
        self.stock.insert(["a"], tf.constant([7], tf.int64))
        self.shift = tf.constant([10.0, 20.0])

    @tf.function
    def __call__(self, x, training=False, *, scale=1):
        return x * self.w * scale + (self.shift if training else 0.0)

    @tf.function(input_signature=[tf.TensorSpec([None], tf.string)])
    def look(self, words):
        return {"ids": self.table.lookup(words), "stock": self.stock.lookup(words)}


def slope(function):
    def derivative(x):
        with tf.GradientTape() as tape:
            tape.watch(x)
            y = function(x)
        return tape.gradient(y, x)

    return derivative


def save(model, name, **options):
    tf.saved_model.save(model, str(FOLDER / name), **options)
    (FOLDER / name / "fingerprint.pb").unlink()


def write_shop():
    with tempfile.TemporaryDirectory() as folder:
        words = Path(folder, "words.txt")
        words.write_text("a\nb\nc\n")
        shop = Shop(str(words))
        rows = tf.TensorSpec([None, 2])
        shop.__call__.get_concrete_function(rows)
        shop.__call__.get_concrete_function(rows, True, scale=2)
        shop.bare = tf.function(lambda y, x: (y - x, None)).get_concrete_function(SCALAR, SCALAR)
        save(shop, "shop", signatures=shop.look)


def write_slopes():
    model, answers = tf.Module(), {}
    w = model.w = tf.Variable(3.0)

    @tf.custom_gradient
    def square(x):
        y = x * x
        return y, lambda dy: dy * y * 10

    def branch(x):
        return tf.cond(x > 0, lambda: x * x * x * w, lambda: x * x)

    def case(x):
        return tf.switch_case(tf.cast(x, tf.int32), [lambda: x + w, lambda: x * w, lambda: -x])

    def loop(x):
        return tf.while_loop(lambda y: y < 20, lambda y: [y * y + w], [x])[0]

    def lists(x):
        rows = tf.TensorArray(tf.float32, 3).scatter([2, 0, 1], [[x], [x * x], [w * x]])
        parts = tf.TensorArray(tf.float32, 2, infer_shape=False)
        parts = parts.split(rows.gather([0, 2, 1]), [1, 2])
        return tf.reduce_sum(parts.concat() * [[1.0], [2.0], [3.0]] + parts.read(1)[:1])

    functions = {"branch": slope(branch), "case": case, "loop": slope(loop), "lists": lists}
    for name, function in {**functions, "custom": lambda x: square(x * w)}.items():
        traced = tf.function(function, input_signature=[SCALAR])
        setattr(model, name, traced)
        answers[name] = [
            [x, float(traced(x)), float(slope(traced)(tf.constant(x)))] for x in POINTS
        ]
    save(model, "slopes")
    (FOLDER / "slopes.json").write_text(json.dumps(answers) + "\n")


def write_graph():
    v1 = tf.compat.v1
    with tf.Graph().as_default(), v1.Session() as session:
        x = v1.placeholder(tf.float32, [None], name="x")
        w = v1.Variable(2.0, name="w", use_resource=False)
        count = v1.Variable(0, trainable=False, name="count", use_resource=False)
        v1.assign_add(count, 1, name="step")
        y = tf.add(tf.multiply(x, w, name="product"), 1.0, name="y")
        session.run(v1.global_variables_initializer())
        v1.saved_model.simple_save(session, str(FOLDER / "graph"), {"x": x}, {"y": y})


shutil.rmtree(FOLDER, ignore_errors=True)
write_shop()
write_slopes()
write_graph()

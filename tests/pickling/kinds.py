"""One small object of each kind that pickles, with what it gives.

`python -m tests.pickling.kinds` stores those that the present format lacks a file for.
"""

import atexit
import pickle
import shutil
import tempfile
from pathlib import Path

import numpy as np

import plait as tf
from plait._src.core.pickling import FORMAT

STORED = Path(__file__).parent / "stored"
MODELS = Path(__file__).parent.parent / "saving" / "stored"
KINDS = {}


def kind(use, answer):
    def register(make):
        KINDS[make.__name__] = make, use, answer
        return make

    return register


def plain(value):
    return tf.nest.map_structure(lambda x: np.asarray(x).tolist(), value)


def loaded_from_a_copy(name):
    """The copy goes with the process, so a stored pickle never finds it."""
    atexit.register(shutil.rmtree, folder := tempfile.mkdtemp())
    return tf.saved_model.load(shutil.copytree(MODELS / name, Path(folder, "model")))


@tf.function
def magnitude(x):
    if x < 0:
        x = -x
    return x


def double(x):
    return x * 2


class Scaler(tf.Module):
    def __init__(self):
        super().__init__()
        self.scale = tf.Variable(3.0)

    @tf.function
    def __call__(self, x):
        return x * self.scale


@kind(lambda f: f(tf.constant(-2)), 2)
def decorated_function():
    return magnitude


@kind(lambda f: (f([1, 2]), repr(f.input_signature[0])), ([2, 4], repr(tf.TensorSpec(["n"]))))
def function_with_signature():
    return tf.function(double, input_signature=[tf.TensorSpec(["n"])])


@kind(lambda f: f(tf.constant(2.0)), 6)
def method():
    scaler = Scaler()
    scaler(tf.constant(1.0))
    return scaler.__call__


@kind(lambda f: f(tf.constant(["b", "z"])), {"y": [6, -3]})
def concrete_function():
    scale, table = tf.Variable(3), static_table()
    function = tf.function(lambda words: {"y": table[words] * scale})
    return function.get_concrete_function(tf.TensorSpec([None], tf.string))


@kind(lambda m: (m.a is m.b[0], len(m.variables), m.a, m.name), (True, 1, [1, 2], "pair"))
def module():
    pair = tf.Module("pair")
    pair.a = tf.Variable([1, 2])
    pair.b = [pair.a]
    return pair


def step(pair):
    variable, optimizer = pair
    optimizer.apply_gradients([(tf.ones_like(variable), variable)])
    return variable


def after_a_step(optimizer):
    pair = tf.Variable([0.0], shape=[None]), optimizer
    step(pair)
    return pair


@kind(step, [-1.75])
def optimizer():
    schedule = tf.optimizers.schedules.PiecewiseConstantDecay([0], [1.0, 0.25])
    return after_a_step(tf.optimizers.SGD(schedule, momentum=0.5))


@kind(step, [-2.5])
def version_1_optimizer():
    return after_a_step(tf.compat.v1.train.MomentumOptimizer(1.0, 0.5))


@kind(lambda table: table[tf.constant(["b", "z"])], [2, -1])
def static_table():
    return tf.lookup.StaticHashTable(tf.lookup.KeyValueTensorInitializer(["a", "b"], [1, 2]), -1)


@kind(lambda table: (table.insert([2], [[5, 6]]), table[[1, 2]])[1], [[3, 4], [5, 6]])
def mutable_table():
    table = tf.lookup.experimental.MutableHashTable(tf.int64, tf.float32, [0, 0])
    table.insert([1], [[3, 4]])
    return table


@kind(lambda table: (table[[1, 2]], table.size()), ([3, 0], 1))
def dense_table():
    table = tf.lookup.experimental.DenseHashTable(tf.int64, tf.float32, 0, -1, -2)
    table.insert([1], [3])
    return table


@kind(lambda generator: generator.state, [263, 0, 0])
def generator():
    made = tf.random.Generator.from_state([7, 0, 0], "philox")
    made.normal([1])
    return made


@kind(lambda x: (tf.sparse.to_dense(x[0]), repr(x[1:])), ([0, 5], "(tf.int8, TensorShape([2]))"))
def values():
    return tf.SparseTensor([[1]], [5], [2]), tf.int8, tf.TensorShape([2])


def use_shop(shop):
    words = tf.io.read_file(shop.asset.asset_path)
    return shop([[1, 1]]), shop.look(["a"])["stock"], tf.strings.split(words)[0]


@kind(use_shop, ([[3, 4]], [7], b"a"))
def loaded_model():
    shop = loaded_from_a_copy("tensorflow_objects/shop")
    shop.w.assign([3, 4])
    return shop


@kind(lambda f: f(2.0), 6)
def loaded_trace():
    with tempfile.TemporaryDirectory() as folder:
        (scaler := Scaler())(tf.ones([]))
        tf.saved_model.save(scaler, folder)
        return tf.saved_model.load(folder).__call__.get_concrete_function(tf.ones([]))


def use_graph(parts):
    model, signature, pruned = parts
    model.variables[0].assign_add(1.0)
    x = tf.constant([1.0])
    return model.signatures["serving_default"](x)["y"], signature(x)["y"], pruned(x)


@kind(use_graph, ([7], [7], [7]))
def version_1_model():
    model = loaded_from_a_copy("tensorflow_objects/graph")
    model.variables[0].assign(5.0)
    return model, model.signatures["serving_default"], model.prune("x:0", "y:0")


if __name__ == "__main__":
    from tests.pickling import kinds

    for name, (make, _, _) in kinds.KINDS.items():
        if not (path := STORED / f"{name}.{FORMAT}.pickle").exists():
            path.write_bytes(pickle.dumps(make(), 4))

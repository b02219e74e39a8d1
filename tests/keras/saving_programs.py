"""Keras's objects in checkpoints, archives and callbacks. See `recorded_programs.py`."""

import collections
import copy
import pickle
import tempfile

import keras
import numpy as np
from keras import layers

X = np.linspace(-1, 1, 12, dtype=np.float32).reshape(4, 3)
Y = X[:, :2] ** 2
PROGRAMS = {}


def program(function):
    def run(tf, wrap):
        keras.utils.set_random_seed(0)
        with tempfile.TemporaryDirectory() as folder:
            return function(tf, folder)

    PROGRAMS[function.__name__] = run
    return run


def ramp(shape, dtype=None):
    return np.linspace(-0.5, 0.7, np.prod(shape), dtype=np.float32).reshape(shape)


def fixed(model):
    model.set_weights([ramp(w.shape) + (w.name == "moving_variance") for w in model.weights])
    return model


def sequential(optimizer="adam", built=True):
    stack = [layers.Dense(3, use_bias=False), layers.BatchNormalization(), layers.Dense(2)]
    model = keras.Sequential([keras.Input([3])] * built + stack)
    model.compile(optimizer, "mse")
    return fixed(model)


def fit(model, epochs=2, **options):
    return np.float32(model.fit(X, Y, epochs=epochs, verbose=0, **options).history["loss"])


def keys(tf, path):
    return [key for key, _ in tf.train.list_variables(path)]


def raised(function, *args, **kwargs):
    try:
        function(*args, **kwargs)
    except Exception as error:
        return type(error).__name__
    return "nothing"


class Subclassed(keras.Model):
    def __init__(self):
        super().__init__()
        self.last, self.pair = None, (layers.Dense(3), layers.Dropout(0.5, seed=1))
        self.listed, self.named = [layers.Dense(3)], {"only": layers.Dense(3)}
        self.last = layers.Dense(2)
        self.alias = self.pair[0]

    def call(self, x, training=False):
        x = self.pair[1](self.pair[0](x), training=training)
        return self.last(self.named["only"](self.listed[0](x)))


def subclassed():
    model = Subclassed()
    model(X)
    return fixed(model)


class Slotted(keras.optimizers.Optimizer):
    """Its slots can be reached only through the list of all its variables."""

    def build(self, variables):
        super().build(variables)
        self.sums = []
        for variable in variables:
            self.sums.append(self.add_variable_from_reference(variable, "sum"))

    def update_step(self, gradient, variable, learning_rate):
        total = self.sums[self._get_variable_index(variable)]
        self.assign_add(total, gradient)
        self.assign_sub(variable, learning_rate * total)


@program
def resumed_before_building(tf, folder):
    found = []
    for optimizer in (lambda: keras.optimizers.Nadam(0.1, use_ema=True), lambda: Slotted(0.1)):
        model = sequential(optimizer())
        fit(model)
        path = tf.train.Checkpoint(model=model, optimizer=model.optimizer).save(f"{folder}/a")
        other = sequential(optimizer(), built=False)
        status = tf.train.Checkpoint(model=other, optimizer=other.optimizer).restore(path)
        early = raised(status.assert_consumed)
        found += [keys(tf, path), early, fit(model), fit(other), raised(status.assert_consumed)]
    return found


@program
def keys_of_subclassed_models(tf, folder):
    model = subclassed()
    tf.saved_model.save(model, folder)
    loaded = tf.saved_model.load(folder)
    signature = loaded.signatures["serving_default"]
    return [
        keys(tf, tf.train.Checkpoint(model).write(f"{folder}/a")),
        list(tf.train.TrackableView.children(model)),
        keys(tf, f"{folder}/variables/variables"),
        signature(tf.constant(X)),
        signature.structured_outputs["output_0"].name,
        loaded.listed[0].bias,
    ]


@program
def metrics_and_seeds(tf, folder):
    metric, seeds = keras.metrics.Mean(), keras.random.SeedGenerator(3)
    metric(X)
    metric(7.0)
    seeds.next()
    checkpoint = tf.train.Checkpoint(metric=metric.variables, seeds=seeds.state)
    path = checkpoint.write(f"{folder}/a")
    metric.reset_state()
    seeds.next()
    checkpoint.read(path).assert_consumed()
    refusals = [raised(tf.train.Checkpoint, a=each) for each in (metric, seeds)]
    misfit = tf.train.Checkpoint(seeds=keras.Variable([1, 2, 3], dtype=seeds.state.dtype))
    return keys(tf, path), metric.result(), seeds.state, refusals, raised(misfit.read, path)


@program
def module_of_layers(tf, folder):
    class Holder(tf.Module):
        def __init__(self):
            self.model, self.scale, self.shift = sequential(), tf.Variable(2.0), keras.Variable(1.0)

        @tf.function(input_signature=[tf.TensorSpec([None, 3])])
        def __call__(self, x):
            return self.model(x, training=True) * self.scale + self.shift

    holder = Holder()
    tf.saved_model.save(holder, folder)
    loaded = tf.saved_model.load(folder)
    with tf.GradientTape() as tape:
        y = loaded(X)
    moved = loaded.model._layers[2].moving_mean
    holder.shift.assign(5.0)
    tf.train.Checkpoint(holder).restore(folder)
    gradients = tape.gradient(y, [loaded.scale, loaded.shift])
    return len(holder.variables), y, moved, gradients, holder.shift


@program
def archive(tf, folder):
    model, archive = subclassed(), keras.export.ExportArchive()
    table = tf.lookup.StaticHashTable(tf.lookup.KeyValueTensorInitializer(["a"], [2.0]), -1.0)
    extra = tf.Variable(3.0)
    for resource in (model, table, extra):
        archive.track(resource)
    spec = [keras.InputSpec(shape=(None, 3), dtype="float32")]
    archive.add_endpoint("serve", model.call, spec)
    archive.add_endpoint("train", lambda x: model(x, training=True), spec)
    traced = tf.function(lambda word: {"score": table.lookup(word) * extra})
    untraced = raised(archive.add_endpoint, "score", traced)
    traced(tf.constant(["a", "b"]))
    archive.add_endpoint("score", traced)
    archive.add_variable_collection("last", model.last.weights)
    archive.write_out(folder, verbose=False)
    loaded = tf.saved_model.load(folder)
    layer = layers.TFSMLayer(folder, "serve", "train")
    tuned = keras.Sequential([keras.Input([3]), layers.TFSMLayer(folder)])
    tuned.compile("sgd", "mse")
    return [
        *(untraced, sorted(loaded.signatures), loaded.last, loaded.score(tf.constant(["b", "a"]))),
        *(loaded.serve(X), layer(X), np.any(layer(X, training=True) != layer(X, training=True))),
        *(len(layer.trainable_weights), len(layer.non_trainable_weights), fit(tuned)),
    ]


@program
def adapted_layers(tf, folder):
    words, scale = layers.StringLookup(), layers.Normalization()
    words.adapt(["a", "b", "b"])
    scale.adapt(X)
    word = keras.Input([1], dtype="string", name="word")
    inputs = {"word": word, "x": keras.Input([3], name="x")}
    model = keras.Model(inputs, {"id": words(inputs["word"]), "x": scale(inputs["x"])})
    batch = {"word": tf.constant([["a"], ["b"], ["c"], ["a"]]), "x": tf.constant(X)}
    model.save(f"{folder}/model.keras")
    model.export(f"{folder}/exported", verbose=False)
    return [
        keras.saving.load_model(f"{folder}/model.keras")(batch),
        tf.saved_model.load(f"{folder}/exported").serve(batch),
        keys(tf, tf.train.Checkpoint(model).write(f"{folder}/a")),
    ]


@program
def callbacks(tf, folder):
    class Interrupt(keras.callbacks.Callback):
        def on_epoch_begin(self, epoch, logs=None):
            if epoch == 2:
                raise TimeoutError

    saves = [
        keras.callbacks.ModelCheckpoint(f"{folder}/best.keras", "loss", save_best_only=True),
        keras.callbacks.ModelCheckpoint(folder + "/{epoch}.weights.h5", save_weights_only=True),
    ]
    backup = keras.callbacks.BackupAndRestore(f"{folder}/backup")
    stopped = raised(fit, sequential(), 4, callbacks=[*saves, backup, Interrupt()])
    model = sequential()
    rest = fit(model, 4, callbacks=[keras.callbacks.BackupAndRestore(f"{folder}/backup")])
    model.load_weights(f"{folder}/1.weights.h5")
    return stopped, rest, model(X), fit(keras.saving.load_model(f"{folder}/best.keras"))


@program
def copies(tf, folder):
    model = sequential()
    fit(model)
    clone = keras.models.clone_model(model)
    clone.set_weights(model.get_weights())
    model.save(f"{folder}/model.h5")
    return [
        *(clone(X), keras.saving.load_model(f"{folder}/model.h5", compile=False)(X)),
        *(fit(pickle.loads(pickle.dumps(model))), copy.deepcopy(model)(X), fit(model)),
    ]


@program
def views(tf, folder):
    class Words(tf.saved_model.experimental.TrackableResource):
        def _create_resource(self):
            return tf.raw_ops.HashTableV2(
                key_dtype=tf.string, value_dtype=tf.int64, shared_name="words"
            )

        def _initialize(self):
            tf.raw_ops.LookupTableImportV2(
                table_handle=self.resource_handle, keys=["a"], values=np.int64([5])
            )

    root, hidden = tf.Module(), tf.Variable(4.0)
    root.late, root.gone, root.items = None, tf.Variable(0.0), [tf.Variable(2.0), tf.Module()]
    root.late = tf.Variable(1.0)
    root.skipped = collections.defaultdict(list, a=[tf.Variable(3.0)])
    root._track_trackable(hidden, "hidden")
    del root.gone
    path = tf.train.Checkpoint(root).write(f"{folder}/a")
    view, other = tf.train.CheckpointView(path), tf.Module()
    other.late, other.new = tf.Variable(7.0), tf.Variable(8.0)
    matched, stored_only, own_only = view.diff(other)
    found = [keys(tf, path), view.children(0), view.descendants(), list(matched), stored_only]
    tf.train.Checkpoint(other).read(path).expect_partial()
    found += [own_only, other._track_trackable(tf.Variable(0.0), "hidden")]
    found += [raised(root._track_trackable, x, "late") for x in (hidden, 3)]

    root.words = Words()
    root.words._initialize()
    root.find = tf.function(
        lambda word: tf.raw_ops.LookupTableFindV2(
            table_handle=root.words.resource_handle, keys=word, default_value=np.int64(0)
        ),
        [tf.TensorSpec([2], tf.string)],
    )
    tf.saved_model.save(root, folder)
    count = len(tf.train.TrackableView(other).descendants())
    return found, count, tf.saved_model.load(folder).find(["a", "b"])

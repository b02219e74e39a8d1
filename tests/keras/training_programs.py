"""The ways to feed, train and watch a Keras model."""

import contextlib
import csv
import io
import tempfile
from pathlib import Path

import numpy as np

from tests.keras.models import compiled, digest, floats, integers, logs_of, with_fixed_weights

X, Y, WEIGHTS = floats(22, 5), integers(3, 22), abs(floats(22, seed=1))
QUIET = {"shuffle": False, "verbose": 0}
PROGRAMS = {}


def program(function):
    PROGRAMS[function.__name__] = function
    return function


def perceptron(tf, **options):
    layers = tf.keras.layers
    hidden = layers.Dense(8, "relu", name="hidden", **options)
    return tf.keras.Sequential([layers.Input([5]), hidden, layers.Dense(3, "softmax", name="top")])


def classifier(tf, wrap, optimizer="adam", **options):
    loss = "sparse_categorical_crossentropy"
    return compiled(perceptron(tf), wrap, optimizer, loss, metrics=["accuracy"], **options)


def batches():
    return ((X[start : start + 8], Y[start : start + 8]) for start in range(0, 22, 8))


def dataset(tf):
    return tf.data.Dataset.from_tensor_slices((X, Y)).batch(8)


def judged(model, history, *data, **options):
    scores = np.float32(model.evaluate(*data, verbose=0, **options))
    return logs_of(history), scores, model.predict(data[0], verbose=0, **options)


@program
def arrays(tf, wrap):
    model = classifier(tf, wrap, weighted_metrics=["accuracy"])
    history = model.fit(X, Y, 8, 2, validation_split=0.2, sample_weight=WEIGHTS, **QUIET)
    return judged(model, history, X, Y, batch_size=8)


@program
def tensors_and_class_weights(tf, wrap):
    model, data = classifier(tf, wrap, jit_compile=True), (tf.constant(X), tf.constant(Y))
    options = {"class_weight": {0: 1.0, 1: 3.0, 2: 0.5}, "validation_data": data, **QUIET}
    first = judged(model, model.fit(*data, 8, **options), *data)
    return first, logs_of(model.fit(dataset(tf), **options))


@program
def shuffled(tf, wrap):
    """With one batch an epoch, the order changes nothing."""
    return logs_of(classifier(tf, wrap).fit(X.astype(float), Y.astype(int), epochs=2, verbose=0))


@program
def datasets(tf, wrap):
    model, data = classifier(tf, wrap), dataset(tf)
    endless = model.fit(data.repeat(), epochs=2, steps_per_epoch=2, validation_data=data, **QUIET)
    unknown = data.filter(lambda x, y: tf.size(y) > 0).prefetch(1)
    return logs_of(endless), judged(model, model.fit(unknown, epochs=2, **QUIET), unknown)


@program
def generators(tf, wrap):
    class Batches(tf.keras.utils.PyDataset):
        def __len__(self):
            return 3

        def __getitem__(self, index):
            return list(batches())[index]

    model = classifier(tf, wrap)
    first = logs_of(model.fit(batches(), **QUIET))
    return first, judged(model, model.fit(Batches(workers=2), epochs=2, **QUIET), Batches())


@program
def several_steps_at_once(tf, wrap):
    model = classifier(tf, wrap, steps_per_execution=2)
    first = judged(model, model.fit(X, Y, 8, 2, **QUIET), X, Y, batch_size=8)
    return first, judged(model, model.fit(dataset(tf), **QUIET), dataset(tf))


@program
def single_batches(tf, wrap):
    model = classifier(tf, wrap)
    trained = model.train_on_batch(X, Y, class_weight={0: 2.0}, return_dict=True)
    return trained, model.test_on_batch(X[:3], Y[:3], WEIGHTS[:3]), model.predict_on_batch(X[:2])


@program
def named_inputs_and_outputs(tf, wrap):
    layers = tf.keras.layers
    inputs = {
        "x": layers.Input([5], name="x"),
        "word": layers.Input([], dtype="int32", name="word"),
    }
    both = layers.concatenate([inputs["x"], layers.Embedding(3, 2)(inputs["word"])])
    outputs = {
        "a": layers.Dense(1, "sigmoid", name="a")(both),
        "b": layers.Dense(5, name="b")(both),
    }
    model = compiled(
        tf.keras.Model(inputs, outputs),
        tf.function,  # Eagerly, Keras weighs the last batch otherwise in the logs of each output.
        "adam",
        {"a": "binary_crossentropy", "b": lambda truth, y: tf.reduce_mean(tf.abs(truth - y), -1)},
        loss_weights={"a": 1.0, "b": 0.2},
        metrics={"a": [tf.metrics.AUC(name="auc"), "accuracy"]},
    )
    data = {"x": X, "word": Y}, {"a": Y % 2, "b": X}
    return judged(model, model.fit(*data, 8, **QUIET), *data)


@program
def sparse_inputs(tf, wrap):
    model = tf.keras.Sequential([tf.keras.Input([5], sparse=True), tf.keras.layers.Dense(1)])
    data = tf.sparse.from_dense(X * (X > 0)), WEIGHTS
    return judged(model, compiled(model, wrap).fit(*data, 8, **QUIET), *data)


@program
def subclassed(tf, wrap):
    class Gate(tf.keras.layers.Layer):
        def build(self, shape):
            self.kernel = self.add_weight(shape=(shape[-1], 4))

        def call(self, x, training=False):
            y = tf.matmul(x, self.kernel)
            self.add_loss(0.01 * tf.reduce_sum(tf.square(self.kernel)))
            y = tf.cond(tf.reduce_mean(x) > 0, lambda: tf.tanh(y), lambda: y)
            return y + 1 if training else y

    class Network(tf.keras.Model):
        def __init__(self):
            super().__init__()
            self.stack = [Gate(), tf.keras.layers.BatchNormalization()]
            self.heads = {"only": tf.keras.layers.Dense(1)}

        def call(self, x):
            for layer in self.stack:
                x = layer(x)
            return self.heads["only"](x)

    model = Network()
    model(X)
    return judged(model, compiled(model, wrap).fit(X, WEIGHTS, 4, **QUIET), X, WEIGHTS)


@program
def built_by_fit(tf, wrap):
    """Seeded initializers and dropout draw TensorFlow's numbers."""
    tf.keras.backend.clear_session()
    tf.keras.utils.set_random_seed(3)
    layers = tf.keras.layers
    stack = [layers.Reshape((5, 1)), layers.GRU(3), layers.Dropout(0.3), layers.Dense(1)]
    model = tf.keras.Sequential(stack)
    model.compile("adam", "mse")
    return logs_of(model.fit(X, WEIGHTS, 8, **QUIET))


@program
def callbacks(tf, wrap):
    model, kinds = classifier(tf, wrap), tf.keras.callbacks
    with tempfile.TemporaryDirectory() as folder:
        watchers = [
            kinds.LearningRateScheduler(lambda epoch, rate: rate * 2),
            kinds.ReduceLROnPlateau(patience=1, min_delta=1.0),
            kinds.EarlyStopping(patience=2, min_delta=1.0, restore_best_weights=True),
            kinds.TerminateOnNaN(),
            kinds.CSVLogger(f"{folder}/log.csv"),
        ]
        history = model.fit(X, Y, 8, 9, callbacks=watchers, validation_data=(X, Y), **QUIET)
        names, *rows = csv.reader(Path(folder, "log.csv").read_text().splitlines())
    return logs_of(history), names, np.float32(rows), digest(model.get_weights())


@program
def tensorboard(tf, wrap):
    tf.keras.backend.clear_session()
    model = classifier(tf, wrap)
    with tempfile.TemporaryDirectory() as folder:
        board = tf.keras.callbacks.TensorBoard(folder, 1, write_images=True, update_freq=2)
        model.fit(X, Y, 8, 2, callbacks=[board], validation_data=(X, Y), **QUIET)
        return sorted(
            f"{path.parent.name}/{value.tag}@{event.step}"
            for path in Path(folder).glob("*/events*")
            for event in tf.compat.v1.train.summary_iterator(str(path))
            for value in event.summary.value
        )


@program
def printing(tf, wrap):
    model = classifier(tf, wrap)
    with contextlib.redirect_stdout(io.StringIO()) as output:
        model.fit(X, Y, verbose=2)
        model.summary()
    lines = output.getvalue().splitlines()
    return [line.strip() for line in lines if "params" in line], lines[0].split(" - ")[3:]


@program
def adversarial(tf, wrap):
    class Pair(tf.keras.Model):
        def __init__(self):
            super().__init__()
            self.maker = with_fixed_weights(perceptron(tf))
            stack = [tf.keras.Input([3]), tf.keras.layers.Dense(1)]
            self.judge = with_fixed_weights(tf.keras.Sequential(stack))
            self.steppers = [tf.keras.optimizers.Adam(0.01), tf.keras.optimizers.SGD(0.1)]
            self.seeds = tf.keras.random.SeedGenerator(1)

        def train_step(self, real):
            noise = tf.keras.random.normal((tf.shape(real)[0], 5), seed=self.seeds)
            with tf.GradientTape(persistent=True) as tape:
                fake = self.maker(noise, training=True)
                with tf.GradientTape() as inner:
                    inner.watch(fake)
                    verdict = self.judge(fake)
                penalty = tf.reduce_mean((tf.norm(inner.gradient(verdict, fake), axis=1) - 1) ** 2)
                score = tf.reduce_mean(verdict)
                losses = -score, score - tf.reduce_mean(self.judge(real)) + penalty
            for part, stepper, loss in zip(
                (self.maker, self.judge), self.steppers, losses, strict=True
            ):
                weights = part.trainable_weights
                stepper.apply(tape.gradient(loss, weights), weights)
            return {"maker": losses[0], "judge": losses[1]}

    model = Pair()
    model.compile()
    return logs_of(model.fit(X[:, :3], batch_size=8, epochs=2, **QUIET))


@program
def variational(tf, wrap):
    class Autoencoder(tf.keras.Model):
        def __init__(self):
            super().__init__()
            self.encoder, self.decoder = tf.keras.layers.Dense(4), tf.keras.layers.Dense(5)
            self.divergence = tf.metrics.Mean(name="divergence")

        def call(self, x):
            mean, spread = tf.split(self.encoder(x), 2, axis=1)
            noise = tf.random.stateless_normal(tf.shape(mean), [1, 2])
            return self.decoder(mean + tf.exp(spread / 2) * noise), mean, spread

        def train_step(self, x):
            with tf.GradientTape() as tape:
                y, mean, spread = self(x)
                divergence = tf.reduce_mean(mean**2 + tf.exp(spread) - spread - 1) / 2
                loss = self.compute_loss(y=x, y_pred=y) + divergence
            weights = self.trainable_variables
            self.optimizer.apply_gradients(zip(tape.gradient(loss, weights), weights, strict=True))
            self.divergence.update_state(divergence)
            return {"loss": loss, "divergence": self.divergence.result()}

    model = Autoencoder()
    model(X)
    return logs_of(compiled(model, wrap).fit(X, batch_size=8, epochs=2, **QUIET))


def tape_step(tf):
    model = with_fixed_weights(perceptron(tf, kernel_regularizer="l2"))
    optimizer, accuracy = tf.optimizers.Adam(0.05), tf.metrics.SparseCategoricalAccuracy()

    def step(x, y):
        with tf.GradientTape() as tape:
            chances = model(x, training=True)
            losses = tf.losses.sparse_categorical_crossentropy(y, chances)
            loss = tf.nn.compute_average_loss(losses) + tf.add_n(model.losses)
        weights = model.trainable_variables
        optimizer.apply_gradients(zip(tape.gradient(loss, weights), weights, strict=True))
        return loss, accuracy(y, chances)

    return step


@program
def tape_loop(tf, wrap):
    step = wrap(tape_step(tf))
    return [step(x, y) for x, y in dataset(tf).repeat(2)]


@program
def whole_epoch_in_a_function(tf, wrap):
    step = tape_step(tf)

    @wrap
    def epoch(data):
        total = 0.0
        for x, y in data:
            total += step(x, y)[0]
        return total

    return [epoch(dataset(tf)) for _ in range(2)]


@program
def plain_variables(tf, wrap):
    weight, table = tf.Variable([1.0, 2.0]), tf.Variable(X)
    optimizer = tf.keras.optimizers.AdamW(0.1)

    @wrap
    def step():
        with tf.GradientTape() as tape:
            loss = tf.reduce_sum(weight**2) + tf.reduce_sum(tf.gather(table, [1, 1, 4]) ** 2)
        optimizer.apply(tape.gradient(loss, [weight, table]), [weight, table])
        return loss

    return [step() for _ in range(3)]


@program
def strategies(tf, wrap):
    results = []
    for strategy in (tf.distribute.MirroredStrategy(), tf.distribute.OneDeviceStrategy("/cpu:0")):
        with strategy.scope():
            model, step = classifier(tf, tf.function), tape_step(tf)
        results.append(judged(model, model.fit(dataset(tf), **QUIET), X, Y))
        run = wrap(lambda batch, strategy=strategy, step=step: strategy.run(step, batch)[0])
        for batch in strategy.experimental_distribute_dataset(dataset(tf)):
            results.append(strategy.reduce("SUM", run(batch), None))
    return results


def with_policy(policy):
    def train(tf, wrap):
        tf.keras.mixed_precision.set_global_policy(policy)
        try:
            model = classifier(tf, wrap, "sgd")
        finally:
            tf.keras.mixed_precision.set_global_policy("float32")
        losses = model.fit(X, Y, 8, 2, **QUIET).history["loss"]
        # Sums in 16 bits depend on their order, so only the first digits can be compared.
        scale = 1 if policy == "float64" else 1e-3
        return type(model.optimizer).__name__, model(X).dtype.name, np.float32(losses) * scale

    PROGRAMS[policy] = train


for policy in ("mixed_float16", "mixed_bfloat16", "float64"):
    with_policy(policy)

"""Writes Keras models in every format, and checks the files that either library wrote.

    PYTHON tests/keras/saved_files.py write|check FOLDER [MODEL ...]

`stored/mixed.tar.xz` is what TensorFlow 2.22 wrote. For the other direction, write with
`plait python` and check with TensorFlow.
"""

import sys
from pathlib import Path

import keras
import numpy as np
import tensorflow as tf
from keras import layers

ROWS = 4
WORDS = ["ant", "bee", "cat"]
KINDS = {
    "dense": ((3,), lambda: [layers.Dense(4, "relu")]),
    "convolutional": ((5, 5, 2), lambda: [layers.Conv2D(2, 2), layers.MaxPooling2D()]),
    "normalisation": ((3,), lambda: [layers.BatchNormalization(), layers.LayerNormalization()]),
    "embedding": ("int32", lambda: [layers.Embedding(5, 2)]),
    "recurrent": ((3, 2), lambda: [layers.Bidirectional(layers.LSTM(2, return_sequences=True))]),
    "masked": ("int32", lambda: [layers.Embedding(5, 2, mask_zero=True), layers.GRU(2)]),
    "attention": ((3, 2), lambda: [self_attention]),
    "lookup": ("string", lambda: [layers.StringLookup(vocabulary=WORDS), layers.Embedding(4, 2)]),
    "mixed": (
        "string",
        lambda: [
            *(layers.StringLookup(vocabulary=WORDS), layers.Embedding(4, 2)),
            *(layers.Conv1D(2, 2), layers.BatchNormalization(), self_attention, layers.LSTM(2)),
        ],
    ),
}


def self_attention(x):
    return layers.MultiHeadAttention(1, 2, use_bias=False)(x, x)


def batch(kind):
    random, form = np.random.default_rng(0), KINDS[kind][0]
    if form == "string":
        x = random.choice([*WORDS, "dog"], (ROWS, 3))
    elif form == "int32":
        x = random.integers(0, 5, (ROWS, 3), np.int32)
    else:
        x = random.normal(size=(ROWS, *form)).astype(np.float32)
    return tf.constant(x), random.normal(size=(ROWS, 2)).astype(np.float32)


def new_model(kind):
    form, stack = KINDS[kind]
    shape, dtype = ((3,), form) if isinstance(form, str) else (form, "float32")
    x = start = keras.Input(shape, dtype=dtype, name="x")
    for layer in stack():
        x = layer(x)
    model = keras.Model(start, layers.Dense(2)(layers.Flatten()(x)))
    model.compile(keras.optimizers.Adam(0.05, epsilon=1e-3), keras.losses.MeanSquaredError())
    return model


def losses(model, kind):
    return [model.fit(*batch(kind), shuffle=False, verbose=0).history["loss"][0] for _ in range(3)]


def write(folder, kind):
    folder.mkdir(parents=True, exist_ok=True)
    keras.utils.set_random_seed(1)
    model = new_model(kind)
    losses(model, kind)
    model.save(folder / "model.keras")
    model.save(folder / "model.h5")
    model.save_weights(folder / "model.weights.h5")
    tf.train.CheckpointManager(tf.train.Checkpoint(model=model), folder / "checkpoints", 1).save()
    model.export(folder / "exported", verbose=False)
    tf.saved_model.save(model, str(folder / "saved"))
    outputs = np.asarray(model(batch(kind)[0]))
    np.savez(folder / "expected.npz", outputs=outputs, losses=losses(model, kind))


def check(folder, kind, scratch):
    x = batch(kind)[0]
    with np.load(folder / "expected.npz") as expected:
        outputs, resumed = expected["outputs"], expected["losses"]

    def same(found, wanted=outputs):
        np.testing.assert_allclose(found, wanted, rtol=1e-3, atol=1e-5)

    model = keras.saving.load_model(folder / "model.keras")
    same(model(x))
    same(losses(model, kind), resumed)
    model.load_weights(folder / "model.weights.h5")
    same(losses(model, kind), resumed)
    same(keras.saving.load_model(folder / "model.h5", compile=False)(x))

    model = new_model(kind)
    checkpoint = tf.train.Checkpoint(model=model)
    path = tf.train.latest_checkpoint(folder / "checkpoints")
    status = checkpoint.restore(path)
    same(losses(model, kind), resumed)
    status.assert_consumed()
    assert tf.train.list_variables(checkpoint.write(scratch)) == tf.train.list_variables(path)

    exported = tf.saved_model.load(str(folder / "exported"))
    same(exported.serve(x))
    same(exported.signatures["serving_default"](x=x)["output_0"])
    saved = tf.saved_model.load(str(folder / "saved"))
    same(saved.signatures["serving_default"](x)["output_0"])

    # Fine-tuning the exported model takes the steps that the model itself takes without `training`.
    layer = layers.TFSMLayer(str(folder / "exported"))
    checkpoint.restore(path)
    assert len(layer.trainable_weights) == len(model.trainable_weights)
    norms = []
    for each in (layer, model):
        with tf.GradientTape() as tape:
            loss = tf.reduce_sum(each(x) ** 2)
        norms.append(tf.linalg.global_norm(tape.gradient(loss, each.trainable_weights)))
    same(*norms)


if __name__ == "__main__":
    import tempfile

    action, root, *kinds = sys.argv[1:]
    for kind in kinds or KINDS:
        if action == "write":
            write(Path(root, kind), kind)
        else:
            with tempfile.TemporaryDirectory() as temporary:
                check(Path(root, kind), kind, f"{temporary}/checkpoint")
        print(kind)

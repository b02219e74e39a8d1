"""Keras's preprocessing layers and dataset utilities: alone, in pipelines and in models."""

import tempfile
from pathlib import Path

import keras
import numpy as np
from keras import layers

from tests.keras.models import compiled, floats, integers, logs_of

TEXTS = np.array(["The cat, the hat!", "a cat sat", "", "Où est the   cat? a hat sat"], object)
WORDS = np.array([["b", "a", "zz"], ["c", "b", "b"], ["", "a", "b"], ["a", "d", "c"]], object)
NUMBERS = integers(6, 4, 3).astype(np.int64)
IMAGES = np.abs(np.tanh(floats(4, 6, 6, 3))) * 255
PROGRAMS = {}


def comparable(tf, value):
    """Dense tensors for numbers, and text for strings."""
    if isinstance(value, tf.RaggedTensor):
        return [str(value.shape), str(value.to_list())]
    if isinstance(value, tf.SparseTensor):
        return ["sparse", tf.sparse.to_dense(tf.sparse.reorder(value))]
    value = tf.convert_to_tensor(value)
    return str(value.numpy().tolist()) if value.dtype == tf.string else value


def use(name, make, data, adapts=False):
    """The layer is called on a batch of an open size, and a second one is mapped over a dataset."""

    def program(tf, wrap):
        batch = tf.constant(data)
        dataset = tf.data.Dataset.from_tensor_slices(batch).batch(4)
        called, mapped = make(), make()
        if adapts:
            called.adapt(batch)
            mapped.adapt(dataset.unbatch().batch(3))
        spec = tf.TensorSpec([None, *batch.shape[1:]], batch.dtype)
        found = [wrap(lambda x: called(x), input_signature=[spec])(batch), *dataset.map(mapped)]
        if hasattr(called, "get_vocabulary"):
            found.append(list(map(str, called.get_vocabulary())))
        return [comparable(tf, value) for value in found]

    PROGRAMS[name] = program


def use_layer(kind, data, *args, adapts=False, **options):
    name = " ".join([kind, *map(str, args), *(f"{key}={x}" for key, x in options.items())])
    use(name, lambda: getattr(layers, kind)(*args, **options), data, adapts)


use_layer("Normalization", floats(4, 3), adapts=True)
use_layer("Normalization", floats(4, 3), axis=None, invert=True, adapts=True)
use_layer("Discretization", floats(4, 3), num_bins=3, adapts=True)
use_layer("Discretization", floats(4, 3), [-0.5, 0.5], output_mode="count")
for mode in ("one_hot", "multi_hot", "count"):
    use_layer("CategoryEncoding", NUMBERS, 6, mode)
    use_layer("StringLookup", WORDS, output_mode=mode, adapts=True)

use_layer("Hashing", WORDS, 7, mask_value="")
use_layer("Hashing", NUMBERS, 7, salt=3, output_mode="multi_hot")
use_layer("StringLookup", WORDS, vocabulary=["a", "b"], num_oov_indices=2, mask_token="")
use_layer("StringLookup", NUMBERS, vocabulary=["a", "b", "c"], invert=True)
use_layer("StringLookup", WORDS, output_mode="tf_idf", adapts=True)
use_layer("IntegerLookup", NUMBERS, max_tokens=4, adapts=True)
use_layer("IntegerLookup", NUMBERS, vocabulary=[4, 1], output_mode="multi_hot", sparse=True)
for options in (
    {},
    {"output_sequence_length": 5, "max_tokens": 6},
    {"ngrams": 2, "output_mode": "multi_hot"},
    {"ngrams": (1, 3), "output_mode": "count", "max_tokens": 20, "pad_to_max_tokens": True},
    {"output_mode": "tf_idf"},
    {"output_mode": "count", "sparse": True},
    {"split": "character", "standardize": None},
    {"split": None},
    {"ragged": True},
):
    use_layer("TextVectorization", TEXTS, adapts=True, **options)
use_layer("TextVectorization", TEXTS[:, None], vocabulary=["cat", "hat"])

use_layer("Rescaling", IMAGES.astype(np.uint8), 1 / 127.5, -1)
use_layer("Resizing", IMAGES, 4, 5)
use_layer("CenterCrop", IMAGES, 4, 3)
use_layer("AutoContrast", IMAGES)
use_layer("Equalization", IMAGES)
use_layer("RandomCrop", IMAGES, 4, 3, seed=1)
use_layer("RandomTranslation", IMAGES, 0.2, 0.3, seed=1)
use_layer("RandomRotation", IMAGES, 0.4, seed=1)
use_layer("RandomSaturation", IMAGES, 0.4, seed=1)
use_layer("RandomShear", IMAGES, 0.2, 0.3, seed=1)
use_layer("RandomPosterization", IMAGES, 4, seed=1)
for kind in ("Brightness", "ColorDegeneration", "Contrast", "Grayscale", "Hue", "Invert"):
    use_layer(f"Random{kind}", IMAGES, 0.4, seed=1)
for kind in ("Erasing", "GaussianBlur", "Perspective", "Sharpness", "Zoom"):
    use_layer(f"Random{kind}", IMAGES, 0.7, seed=1)
for kind in ["RandomFlip", "CutMix", "MixUp", "Solarization"]:
    use_layer(kind, IMAGES, seed=1)
use_layer("MelSpectrogram", floats(4, 64), 16, 8, num_mel_bins=3)
use_layer("STFTSpectrogram", floats(4, 64, 1), "psd", 16, 8)


def program(function):
    PROGRAMS[function.__name__] = function
    return function


@program
def crossing(tf, wrap):
    pair = tf.constant(WORDS[:, 0]), tf.constant(NUMBERS[:, 0])
    crosses = [layers.HashedCrossing(5, mode) for mode in ("int", "one_hot")]
    return wrap(lambda pair: [cross(pair) for cross in crosses])(pair)


@program
def feature_space(tf, wrap):
    columns = {"word": tf.constant(WORDS[:, 0]), "id": NUMBERS[:, 0], "size": floats(4)}
    dataset = tf.data.Dataset.from_tensor_slices(columns)
    kinds = {"word": "string_categorical", "id": "integer_hashed", "size": "float_normalized"}
    space = keras.utils.FeatureSpace(kinds, crosses=[("word", "id")], crossing_dim=4)
    space.adapt(dataset)
    return list(dataset.batch(4).map(space))


@program
def text_model(tf, wrap):
    def standardize(text):
        return tf.strings.regex_replace(tf.strings.lower(text), "[?!,]", "")

    vectorize = layers.TextVectorization(standardize=standardize, output_sequence_length=4)
    vectorize.adapt(list(TEXTS))
    pooled = [layers.Embedding(12, 3), layers.GlobalAveragePooling1D(), layers.Dense(1)]
    model = keras.Sequential([keras.Input((1,), dtype="string"), vectorize, *pooled])
    dataset = tf.data.Dataset.from_tensor_slices((tf.constant(TEXTS[:, None]), floats(4, 1)))
    history = compiled(model, wrap).fit(dataset.batch(3), epochs=2, verbose=0, shuffle=False)
    single = [vectorize("the cat"), vectorize(["a hat"])]
    return logs_of(history), model.predict(tf.constant(TEXTS), verbose=0), single


@program
def image_model(tf, wrap):
    steps = [layers.Rescaling(1 / 255), layers.RandomFlip(seed=1), layers.RandomZoom(0.2, seed=2)]
    rest = [layers.Conv2D(2, 3), layers.Dropout(0.3, seed=3), layers.GlobalMaxPooling2D()]
    model = compiled(keras.Sequential([keras.Input((6, 6, 3)), *steps, *rest]), wrap)
    return logs_of(model.fit(IMAGES, floats(4, 2), 3, epochs=2, verbose=0, shuffle=False))


def from_folder(tf, suffix, contents, load, **options):
    with tempfile.TemporaryDirectory() as root:
        for index, content in enumerate(contents):
            path = Path(root, "ab"[index % 2], f"{index}.{suffix}")
            path.parent.mkdir(exist_ok=True)
            tf.io.write_file(str(path), content)
        dataset = load(root, batch_size=3, seed=1, verbose=False, **options)
        found = [comparable(tf, part) for batch in dataset for part in batch]
        return found, dataset.class_names, str(dataset.element_spec)


@program
def image_folder(tf, wrap):
    files = [tf.io.encode_png(image) for image in IMAGES.astype(np.uint8)]
    load = keras.utils.image_dataset_from_directory
    return [
        from_folder(tf, "png", files, load, image_size=(4, 3), **options)
        for options in (
            {"validation_split": 0.25, "subset": "training"},
            {"label_mode": "categorical", "color_mode": "grayscale", "crop_to_aspect_ratio": True},
            {"label_mode": "binary", "pad_to_aspect_ratio": True, "shuffle": False},
        )
    ]


@program
def text_folder(tf, wrap):
    return from_folder(tf, "txt", TEXTS, keras.utils.text_dataset_from_directory, max_length=9)


@program
def audio_folder(tf, wrap):
    files = [tf.audio.encode_wav(np.tanh(floats(n, 1)), 8000) for n in (5, 9, 7, 6)]
    load = keras.utils.audio_dataset_from_directory
    return [from_folder(tf, "wav", files, load, output_sequence_length=n) for n in (None, 6)]


@program
def sequences(tf, wrap):
    windows = keras.utils.timeseries_dataset_from_array(
        floats(12, 2), floats(12), 3, 2, 2, batch_size=3, shuffle=True, seed=1
    )
    halves = keras.utils.split_dataset(tf.data.Dataset.range(6), 0.5)
    padded = keras.utils.pad_sequences([[1], [2, 3, 4]], 2)
    return list(windows), list(map(list, halves)), padded


@program
def sparse_inputs(tf, wrap):
    matrix = np.float32(NUMBERS * (NUMBERS % 2) + np.eye(4, 3))
    model = compiled(keras.Sequential([keras.Input((3,), sparse=True), layers.Dense(1)]), wrap)
    history = model.fit(tf.sparse.from_dense(matrix), floats(4, 1), 3, verbose=0, shuffle=False)
    return logs_of(history), model.predict(tf.sparse.from_dense(matrix), verbose=0)

"""Each of Keras's layers, preprocessing aside, trained for two steps and then asked to predict.

A case is a layer's name, its arguments, and the shapes of its inputs without the batch.
"""

import numpy as np

from tests.keras.models import compiled, digest, floats, integers

BATCH = 4
ROW, STEPS, IMAGE, VOLUME = (6,), (5, 4), (6, 5, 4), (4, 5, 4, 2)
BY_RANK = {1: STEPS, 2: IMAGE, 3: VOLUME}
PROGRAMS = {}


def trained(tf, wrap, inputs, outputs, data):
    model = compiled(tf.keras.Model(inputs, outputs), wrap, tf.keras.optimizers.SGD(0.1))
    before = model.predict_on_batch(data)
    target = floats(*before.shape, seed=7)
    losses = []
    for _ in range(2):
        model.reset_metrics()  # Older releases of Keras would give the mean so far.
        losses.append(np.float32(model.train_on_batch(data, target)))
    return [str(outputs.shape), str(before.shape), losses, digest([before, *model.get_weights()])]


def case(name, apply, *shapes):
    """`apply(layers, *inputs)` follows a layer with weights, so that its gradient counts."""

    def program(tf, wrap):
        layers = tf.keras.layers
        inputs = [layers.Input(shape) for shape in shapes]
        outputs = apply(layers, *[layers.Dense(x.shape[-1])(x) for x in inputs])
        known = [[size or 7 for size in shape] for shape in shapes]
        data = [floats(BATCH, *shape, seed=seed) for seed, shape in enumerate(known)]
        return trained(tf, wrap, inputs, outputs, data)

    PROGRAMS[name] = program


def layer(kind, shapes, *arguments, **options):
    def apply(layers, *inputs):
        made = getattr(layers, kind)(*arguments, **options)
        return made(list(inputs) if inputs[1:] else inputs[0])

    name = "-".join([kind, *map(str, arguments), *options])
    case(name, apply, *(shapes if isinstance(shapes, list) else [shapes]))


def masked(name, apply):
    """`apply(layers, x)` gets embedded sentences that are padded with zeros."""

    def program(tf, wrap):
        layers = tf.keras.layers
        words = layers.Input([None], dtype="int32")
        outputs = apply(layers, layers.Embedding(9, 4, mask_zero=True)(words))
        data = (integers(8, BATCH, 5) + 1) * (np.arange(5) < [[5], [2], [4], [1]])
        return trained(tf, wrap, words, outputs, data)

    PROGRAMS[f"masked-{name}"] = program


ACTIVATIONS = """celu elu exponential gelu glu hard_shrink hard_sigmoid hard_silu hard_tanh
    leaky_relu log_sigmoid log_softmax mish relu relu6 selu sigmoid silu soft_shrink softmax
    softplus softsign sparse_plus sparse_sigmoid sparsemax squareplus tanh tanh_shrink"""
case(
    "activations",
    lambda layers, x: layers.concatenate(
        [layers.Activation(name)(x) for name in ACTIVATIONS.split()]
    ),
    ROW,
)
for kind in ("ELU", "LeakyReLU", "PReLU", "Softmax", "Identity", "Flatten", "UnitNormalization"):
    layer(kind, STEPS)
layer("ReLU", ROW, max_value=0.5, negative_slope=0.1, threshold=0.2)
layer("Dense", ROW, 3, kernel_regularizer="l1", activity_regularizer="l2")
layer("Dense", STEPS, 3, kernel_constraint="unit_norm", bias_constraint="non_neg")
layer("Dense", ROW, 3, lora_rank=2)
layer("TernaryDense", ROW, 3)
layer("EinsumDense", STEPS, "abc,cde->abde", (None, 2, 3), bias_axes="de")
layer("ActivityRegularization", ROW, l1=0.1, l2=0.2)
case("Lambda", lambda layers, x: layers.Lambda(lambda x: x[:, ::2] ** 2)(x), ROW)

for rank, shape in BY_RANK.items():
    layer(f"Conv{rank}D", shape, 3, 2, strides=2, padding="same")
    layer(f"Conv{rank}D", shape, 4, 2, dilation_rate=2, groups=2)
    layer(f"Conv{rank}DTranspose", shape, 3, 3, strides=2, padding="same")
    layer(f"MaxPooling{rank}D", shape, 2)
    layer(f"AveragePooling{rank}D", shape, 3, strides=2, padding="same")
    layer(f"GlobalMaxPooling{rank}D", shape)
    layer(f"GlobalAveragePooling{rank}D", shape, keepdims=True)
    layer(f"AdaptiveMaxPooling{rank}D", shape, 3)
    layer(f"AdaptiveAveragePooling{rank}D", shape, 3)
    layer(f"SpatialDropout{rank}D", shape, 0.4, seed=1)
    layer(f"Cropping{rank}D", shape, 1)
    layer(f"ZeroPadding{rank}D", shape, 1)
    layer(f"UpSampling{rank}D", shape, 2)
    layer(f"ConvLSTM{rank}D", (2, *shape), 2, 2, padding="same")
for rank, shape in list(BY_RANK.items())[:2]:
    layer(f"DepthwiseConv{rank}D", shape, 2, depth_multiplier=2, strides=2)
    layer(f"SeparableConv{rank}D", shape, 3, 2, dilation_rate=2, padding="same")
layer("Conv1D", (None, 4), 3, 2, dilation_rate=2, padding="causal")
layer("Conv2D", (None, None, 2), 3, 3)
layer("Conv2D", IMAGE, 3, 2, data_format="channels_first")
layer("Conv2DTranspose", (None, None, 2), 3, 3, strides=2, output_padding=1)
layer("MaxPooling2D", IMAGE, 2, data_format="channels_first")
layer("UpSampling2D", IMAGE, 2, interpolation="bilinear")
layer("UpSampling2D", (None, None, 2), 3)

layer("BatchNormalization", ROW)
layer("BatchNormalization", IMAGE, 1, momentum=0.5, synchronized=True)
layer("GroupNormalization", IMAGE, 2)
layer("LayerNormalization", STEPS)
layer("LayerNormalization", IMAGE, axis=[1, 3])
layer("RMSNormalization", STEPS)
case(
    "SpectralNormalization", lambda layers, x: layers.SpectralNormalization(layers.Dense(3))(x), ROW
)

for kind in ("Dropout", "AlphaDropout", "GaussianDropout", "GaussianNoise"):
    layer(kind, STEPS, 0.3, seed=2)
layer("Dropout", STEPS, 0.5, noise_shape=(None, 1, 4), seed=3)
layer("Permute", IMAGE, (3, 1, 2))
layer("RepeatVector", ROW, 3)
layer("Reshape", (None, 4), (-1, 2))

for kind in ("Add", "Average", "Concatenate", "Maximum", "Minimum", "Multiply", "Subtract"):
    layer(kind, [STEPS, STEPS])
layer("Dot", [STEPS, (3, 4)], 2, normalize=True)

for kind in ("SimpleRNN", "GRU", "LSTM"):
    layer(kind, STEPS, 3, return_sequences=True)
    layer(kind, (None, 4), 3, go_backwards=True, dropout=0.3, recurrent_dropout=0.3, seed=4)
    masked(kind, lambda layers, x, kind=kind: getattr(layers, kind)(3)(x))
layer("GRU", STEPS, 3, reset_after=False, unroll=True)
case(
    "StackedRNNCells",
    lambda layers, x: layers.RNN([layers.LSTMCell(3), layers.GRUCell(2), layers.SimpleRNNCell(2)])(
        x
    ),
    STEPS,
)
case(
    "initial_state",
    lambda layers, x, y: layers.LSTM(3)(y, initial_state=layers.LSTM(3, return_state=True)(x)[1:]),
    STEPS,
    (None, 2),
)
case("TimeDistributed", lambda layers, x: layers.TimeDistributed(layers.Conv1D(2, 2))(x), IMAGE)
case(
    "TimeDistributed-open", lambda layers, x: layers.TimeDistributed(layers.Dense(2))(x), (None, 3)
)
case("Masking", lambda layers, x: layers.GRU(2)(layers.Masking()(layers.ReLU()(x))), (5, 1))

layer("Attention", [STEPS, (3, 4)], use_scale=True, dropout=0.2, seed=5)
layer("Attention", [STEPS, (3, 4)], score_mode="concat")
layer("AdditiveAttention", [STEPS, (3, 4)])
case(
    "MultiHeadAttention",
    lambda layers, x, y: layers.MultiHeadAttention(2, 3, dropout=0.2, seed=6)(x, y),
    STEPS,
    (None, 2),
)
case(
    "MultiHeadAttention-image",
    lambda layers, x: layers.MultiHeadAttention(2, 2, attention_axes=(1, 2))(x, x),
    IMAGE,
)
masked(
    "MultiHeadAttention",
    lambda layers, x: layers.MultiHeadAttention(2, 3)(x, x, use_causal_mask=True),
)
masked("GroupQueryAttention", lambda layers, x: layers.GroupQueryAttention(3, 4, 2)(x, x))
masked("Attention", lambda layers, x: layers.Attention()([x, x], use_causal_mask=True))
masked(
    "Bidirectional",
    lambda layers, x: layers.Bidirectional(layers.LSTM(2, return_sequences=True))(x),
)
masked("GlobalAveragePooling1D", lambda layers, x: layers.GlobalAveragePooling1D()(x))
masked("BatchNormalization", lambda layers, x: layers.BatchNormalization()(x))
masked("Concatenate", lambda layers, x: layers.Concatenate()([x, x + x]))


def stateful(tf, wrap):
    layers = tf.keras.layers
    inputs, recurrent = layers.Input(STEPS, BATCH), layers.LSTM(3, stateful=True)
    results = trained(tf, wrap, inputs, recurrent(inputs), floats(BATCH, *STEPS))
    states = [state.numpy() for state in recurrent.states]
    recurrent.reset_states()
    return results, states, [state.numpy() for state in recurrent.states]


def reversible_embedding(tf, wrap):
    words = tf.keras.Input([5], dtype="int32")
    table = tf.keras.layers.ReversibleEmbedding(9, 4)
    return trained(tf, wrap, words, table(table(words), reverse=True), integers(9, BATCH, 5))


PROGRAMS.update(stateful=stateful, ReversibleEmbedding=reversible_embedding)

"""Version 1's layers in sessions: see `recorded_programs`."""

from tests.api.session_programs import fill_variables, in_session, listing, numbers, outcome

CHANNELS_FIRST = {"data_format": "channels_first"}


def collected(v1, session, feed):
    """The variables, the number of updates, and the penalties."""
    penalties = v1.losses.get_regularization_losses()
    return [
        listing(v1.global_variables()),
        listing(v1.trainable_variables()),
        str(len(v1.get_collection(v1.GraphKeys.UPDATE_OPS))),
        [penalty.name.rpartition("/")[0] for penalty in penalties],
        session.run(penalties, feed),
    ]


def with_gradients(v1, output, inputs):
    return [output, v1.gradients(v1.sin(output), inputs + v1.trainable_variables())]


def applied(kind, shape, *arguments, **options):
    """A layer's function, on a batch of open size. TensorFlow's CPU kernels need channels last."""

    @in_session
    def program(v1, session):
        x = v1.placeholder(v1.float32, [None, *shape[1:]])
        feed, given = {x: numbers(*shape)}, dict(options)
        is_first = given.get("data_format") == "channels_first"
        if is_first and not v1.Session.__module__.startswith("tensorflow"):
            y = v1.transpose(x, [0, len(shape) - 1, *range(1, len(shape) - 1)])
            y = getattr(v1.layers, kind)(y, *arguments, **given)
            y = v1.transpose(y, [0, *range(2, len(shape)), 1])
        else:
            given.pop("data_format", None)
            y = getattr(v1.layers, kind)(x, *arguments, **given)
        fetches = with_gradients(v1, y, [x])
        fill_variables(v1, session)
        return str(y.shape.as_list()), session.run(fetches, feed), collected(v1, session, feed)

    return program


def normalized(shape, mode="placeholder", **options):
    @in_session
    def program(v1, session):
        x = v1.placeholder(v1.float32, [None, *shape[1:]])
        switch = v1.placeholder(v1.bool, None if mode == "open" else [])
        modes = {"placeholder": switch, "open": switch, "constant": v1.constant(True)}
        modes["default"] = v1.placeholder_with_default(False, [])
        training = modes.get(mode, mode)
        y = v1.layers.batch_normalization(x, momentum=0.6, training=training, **options)
        fetches = with_gradients(v1, y, [x])
        fill_variables(v1, session)
        seen = []
        for step, trains in enumerate([True, False, True, False]):
            feed = {x: numbers(*shape, phase=step) * 2 + step}
            feed[training if mode == "default" else switch] = trains
            seen.append(session.run(fetches, feed))
            session.run(v1.get_collection(v1.GraphKeys.UPDATE_OPS), feed)
            seen.append(session.run(v1.global_variables()))
        return str(y.shape.as_list()), seen, collected(v1, session, feed)

    return program


@in_session
def names(v1, session):
    layers, image, outputs = v1.layers, v1.ones([2, 4, 4, 3]), []

    def tower(**options):
        x = layers.conv2d(image, 2, 1, activation=v1.nn.relu, **options)
        x = layers.batch_normalization(x, training=True, **options)
        x = layers.conv2d_transpose(
            layers.conv2d(x, 2, 1, name="named", **options), 2, 1, **options
        )
        pooled = layers.max_pooling2d(x, 2, 2)
        flat = layers.flatten(layers.average_pooling2d(pooled, 1, 1))
        outputs.extend([x, pooled, flat, layers.dense(flat, 2, **options)])

    tower()
    tower(reuse=True)
    for reuse in (False, True, v1.AUTO_REUSE):
        with v1.variable_scope("tower", reuse=reuse), v1.name_scope("ignored"):
            tower()
    for kind in (layers.Conv2D, layers.SeparableConv2D, layers.Conv2DTranspose):
        layer = kind(2, 1)
        outputs += [layer(image), layer.apply(image)]
        outputs += layer.weights
    updates = [v1.get_collection(v1.GraphKeys.UPDATE_OPS, s) for s in (None, "tower/", "tower_1")]
    return (
        listing(v1.global_variables()),
        [output.name for output in outputs],
        [str(len(found)) for found in updates],
    )


@in_session
def penalties(v1, session):
    x, total = v1.constant(numbers(2, 4, 3)), v1.reduce_sum
    for reuse in (False, True):
        with v1.variable_scope("net", reuse=reuse):
            y = v1.layers.conv1d(x, 2, 2, kernel_regularizer=total, activity_regularizer=total)
            y = v1.layers.batch_normalization(y, beta_regularizer=total, gamma_regularizer=total)
            y = v1.layers.dense(y, 2, bias_regularizer=total, kernel_regularizer=lambda _: None)
    with v1.variable_scope("inherited", regularizer=total):
        v1.layers.batch_normalization(v1.layers.dense(y, 2))
    v1.layers.dense(y, 2, trainable=False, use_bias=False, kernel_initializer="ones", name="fixed")
    v1.losses.add_loss(v1.constant(2.0))
    v1.losses.mean_squared_error(x, x * 2, loss_collection=None)
    v1.losses.absolute_difference(x, x * 2)
    sums = [v1.losses.get_regularization_loss(scope) for scope in (None, "net", "absent")]
    sums += [v1.losses.get_total_loss(), v1.losses.get_total_loss(False)]
    fill_variables(v1, session)
    return collected(v1, session, {}), session.run(sums)


@in_session
def subclassed(v1, session):
    class TwoWay(v1.layers.Layer):
        def __init__(self):
            super().__init__()
            self.inner = v1.layers.Dense(2, use_bias=False, name="q")
            self.norm = v1.layers.BatchNormalization()

        def build(self, input_shape):
            self.scale = v1.get_variable("scale", [2])
            self.shift = self.add_variable("shift", [2], regularizer=v1.reduce_sum)
            self.built = True

        def call(self, x, training):
            return self.norm(self.inner(x), training=training) * self.scale + self.shift

    layer, x = TwoWay(), v1.constant(numbers(3, 4))
    y = layer(x, True) + layer(x * 2, training=False)
    fill_variables(v1, session)
    counts = [str(len(found)) for found in (layer.updates, layer.losses)]
    counts += listing(layer.weights)
    return layer.name, layer.scope_name, counts, session.run(y), collected(v1, session, {})


@in_session
def named_options(v1, session):
    x, dense = v1.constant(numbers(2, 3)), v1.layers.dense
    outputs = [
        dense(x, 3, activation, kernel_initializer="identity", kernel_regularizer=regularizer)
        for activation, regularizer in [("hard_sigmoid", "l1"), ("exponential", "l1_l2")]
    ]
    outputs.append(dense(x, 2, "linear", True, "one", "zero", activity_regularizer="l2"))
    session.run(v1.global_variables_initializer())
    return session.run(outputs + v1.losses.get_regularization_losses())


@in_session
def partitioned(v1, session):
    with v1.variable_scope("net", partitioner=v1.fixed_size_partitioner(2)):
        y = v1.layers.dense(v1.constant(numbers(4, 3)), 2, kernel_regularizer=v1.reduce_sum)
        y = v1.layers.batch_normalization(y, training=True)
    fill_variables(v1, session)
    return session.run(y), collected(v1, session, {})


@in_session
def unusual_modes(v1, session):
    x, norm = v1.constant(numbers(*IMAGE) + 1), v1.layers.batch_normalization
    switch = v1.placeholder(v1.bool)
    modes = [v1.Variable(True, trainable=False), v1.constant(1), 1, 0]
    outputs = [norm(x, training=mode) for mode in modes]
    outputs += [v1.layers.dropout(x, 0.0, training=mode) for mode in modes]
    outputs.append(norm(v1.cast(x, v1.float64), training=switch, fused=False))
    outputs.append(norm(x * 1e-3, epsilon=1e-8, momentum=v1.constant(0.5), training=switch))
    with v1.variable_scope("resources", use_resource=True):
        outputs.append(norm(x, training=switch))
    updates = v1.get_collection(v1.GraphKeys.UPDATE_OPS)
    outputs.append(
        v1.cond(
            switch,
            lambda: norm(x, training=True, name="branches"),
            lambda: norm(x, name="branches", reuse=True),
        )
    )
    session.run(v1.global_variables_initializer())
    seen = [session.run(outputs, {switch: mode}) for mode in (True, False)]
    session.run(updates, {switch: True})
    return seen, session.run(v1.global_variables()), collected(v1, session, {})


@in_session
def copied_weights(v1, session):
    layer = v1.layers.Conv1D(2, 2)
    y = layer(v1.constant(numbers(*LINE)))
    session.run(v1.global_variables_initializer())
    layer.set_weights([numbers(2, 3, 2), numbers(2)])
    refused = [
        outcome(lambda given=given: layer.set_weights(given)) for given in ([], [y.eval()] * 2)
    ]
    return layer.get_weights(), session.run(y), str(layer.count_params()), refused


@in_session
def open_images(v1, session):
    x = v1.placeholder(v1.float32, [None, None, None, 2])
    y = v1.layers.conv2d_transpose(v1.layers.conv2d(x, 3, 2), x.shape[-1], 3, 2)
    y = v1.layers.batch_normalization(v1.layers.max_pooling2d(y, 2, 2, "SAME"), training=True)
    fill_variables(v1, session)
    return str(y.shape.as_list()), session.run(y, {x: numbers(2, 4, 3, 2)})


@in_session
def output_shapes(v1, session):
    layers = v1.layers
    made = [
        layers.Conv2D(4, 3, 2),
        layers.Conv2D(4, (2, 3), dilation_rate=2, **CHANNELS_FIRST),
        layers.Conv2DTranspose(4, 3, 2),
        layers.SeparableConv2D(4, 3, 2, "same"),
        layers.MaxPooling2D(2, 3),
        layers.AveragePooling2D(2, 2, "same", **CHANNELS_FIRST),
        layers.BatchNormalization(),
        layers.Dense(2),
        layers.Flatten(),
    ]
    shape = v1.TensorShape([None, 9, 8, 7])
    return [str(layer.compute_output_shape(shape).as_list()) for layer in made]


@in_session
def layer_mistakes(v1, session):
    layers, image = v1.layers, v1.ones([2, 4, 4, 3])
    no_channels = v1.placeholder(v1.float32, [2, 4, 4, None])
    built = layers.Conv2D(2, 1, name="taken")
    built(image)
    mistakes = [
        lambda: layers.conv2d(image, 2, 1, name="taken"),
        lambda: layers.conv2d(image, 3, 1, name="taken", reuse=True),
        lambda: layers.conv2d(image, 2, 1, name="absent", reuse=True),
        lambda: layers.batch_normalization(image, reuse=True),
        lambda: built(image[..., :2]),
        lambda: layers.conv2d(image[0], 2, 1),
        lambda: layers.conv2d(no_channels, 2, 1),
        lambda: layers.conv2d(v1.placeholder(v1.float32), 2, 1),
        lambda: layers.conv2d(image, 2, 5),
        lambda: layers.conv2d(image, 2, (1, 1, 1)),
        lambda: layers.conv2d(image, 2, 1, padding="causal"),
        lambda: layers.conv2d(image, 2, 1, data_format="NHWC"),
        lambda: layers.conv2d(image, 2, 2, strides=2, dilation_rate=2),
        lambda: layers.max_pooling2d(image, 2, None),
        lambda: layers.max_pooling1d(image, 2, 2),
        lambda: layers.batch_normalization(no_channels),
        lambda: layers.batch_normalization(image, axis=4),
        lambda: layers.batch_normalization(image, axis=[1, 1]),
        lambda: layers.batch_normalization(image, axis="last"),
        lambda: layers.batch_normalization(image, virtual_batch_size=0),
        lambda: layers.batch_normalization(image, renorm=True, renorm_clipping={"most": 1}),
        lambda: layers.Dense(2, width=3),
    ]
    return [outcome(mistake) for mistake in mistakes]


LINE, IMAGE, VOLUME = (2, 7, 3), (2, 6, 5, 3), (2, 4, 5, 3, 2)
PROGRAMS = {
    "dense": applied("dense", LINE, 4, "tanh"),
    "conv1d": applied("conv1d", LINE, 4, 3, 2, "SAME", activation="relu"),
    "causal": applied("conv1d", LINE, 4, 3, padding="causal", dilation_rate=2),
    "conv1d_first": applied("conv1d", LINE, 4, 2, **CHANNELS_FIRST),
    "conv2d": applied("conv2d", IMAGE, 4, [3, 2], (2, 1), "same"),
    "dilated": applied("conv2d", IMAGE, 2, 2, padding="same", dilation_rate=2, use_bias=False),
    "conv2d_first": applied("conv2d", IMAGE, 2, 3, 2, **CHANNELS_FIRST),
    "conv3d": applied("conv3d", VOLUME, 3, 2, (1, 2, 1), "same"),
    "conv3d_first": applied("conv3d", VOLUME, 3, 2, **CHANNELS_FIRST),
    "conv2d_transpose": applied("conv2d_transpose", IMAGE, 2, 3, 2, "same"),
    "gapped_transpose": applied("conv2d_transpose", IMAGE, 2, (3, 2), (2, 3)),
    "transpose_first": applied("conv2d_transpose", IMAGE, 2, 3, 2, **CHANNELS_FIRST),
    "conv3d_transpose": applied("conv3d_transpose", VOLUME, 2, 2, (2, 1, 1)),
    "separable_conv1d": applied("separable_conv1d", LINE, 4, 3, 2, depth_multiplier=2),
    "separable_conv2d": applied("separable_conv2d", IMAGE, 4, 2, padding="same", dilation_rate=2),
    "separable_first": applied("separable_conv2d", IMAGE, 4, 2, 2, **CHANNELS_FIRST),
    **{
        f"{kind}_{padding}": applied(kind, shape, 3, 2, padding, **options)
        for rank, shape in enumerate((LINE, IMAGE, VOLUME), 1)
        for kind in (f"max_pooling{rank}d", f"average_pooling{rank}d")
        for padding, options in (("same", {}), ("valid", CHANNELS_FIRST))
    },
    "norm_rows": normalized((6, 3)),
    "norm_images": normalized(IMAGE),
    "norm_open_mode": normalized(IMAGE, "open", scale=False, center=False),
    "norm_default_mode": normalized(LINE, "default", axis=1, epsilon=0.1),
    "norm_constant_mode": normalized(LINE, "constant"),
    "norm_training": normalized(IMAGE, True),
    "norm_inference": normalized(IMAGE, False),
    "norm_unfused": normalized(IMAGE, fused=False),
    "norm_axes": normalized(IMAGE, axis=[1, 3]),
    "norm_frozen": normalized(IMAGE, trainable=False),
    "norm_frozen_training": normalized((6, 3), True, trainable=False),
    "norm_groups": normalized((6, 3), virtual_batch_size=3),
    "norm_adjusted": normalized((6, 3), adjustment=lambda _: (numbers(3) + 2, numbers(3))),
    "renorm": normalized((6, 3), renorm=True, renorm_momentum=0.5),
    "renorm_clipped": normalized(
        IMAGE, True, renorm=True, renorm_clipping={"rmin": 0.9, "rmax": 1.1, "dmax": 0.2}
    ),
    "names": names,
    "penalties": penalties,
    "subclassed": subclassed,
    "named_options": named_options,
    "partitioned": partitioned,
    "unusual_modes": unusual_modes,
    "copied_weights": copied_weights,
    "open_images": open_images,
    "output_shapes": output_shapes,
    "layer_mistakes": layer_mistakes,
}

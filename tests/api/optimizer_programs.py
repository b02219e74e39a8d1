"""Version 2's optimizers, schedules and initializers at work: see `recorded_programs`."""

import numpy as np

START = np.linspace(-1, 2, 8, dtype=np.float32).reshape(4, 2)


def training(kind, **options):
    def program(tf, wrap):
        table, weights = tf.Variable(START, name="table"), tf.Variable(START[1], name="weights")
        optimizer = getattr(tf.optimizers, kind)(0.1, **options)

        @wrap
        def step(rows):
            with tf.GradientTape() as tape:
                loss = tf.reduce_sum((tf.gather(table, rows) * weights - 1) ** 2)
            gradients = tape.gradient(loss, [table, weights])
            optimizer.apply_gradients(zip(gradients, [table, weights], strict=True))

        for rows in ([0, 2], [3, 3], [1, 0], [2, 1], [0, 0]):
            step(tf.constant(rows))
        return table, weights, optimizer.variables

    return program


def scheduled(kind, *arguments, **options):
    def program(tf, wrap):
        schedule = getattr(tf.optimizers.schedules, kind)(*arguments, **options)
        at = wrap(type(schedule).from_config(schedule.get_config()).__call__)
        return [at(tf.constant(step, tf.int64)) for step in (0, 1, 3, 4, 5, 9, 14)]

    return program


def initialized(kind, shape=(2, 3, 4), **options):
    def program(tf, wrap):
        initializer = getattr(tf.initializers, kind)(**options)
        return wrap(lambda: [initializer(shape), initializer(shape, "float64")])()

    return program


PROGRAMS = {
    **{k: training(k) for k in ("SGD", "Adam", "AdamW", "Adamax", "Nadam", "RMSprop", "Adagrad")},
    **{k: training(k) for k in ("Adadelta", "Adafactor", "Ftrl", "Lamb", "Lion")},
    "loose": training("Adafactor", clip_threshold=0.5, beta_2_decay=-0.5, relative_step=False),
    "regularized": training(
        "Ftrl",
        learning_rate_power=-0.3,
        l1_regularization_strength=0.5,
        l2_regularization_strength=0.2,
        l2_shrinkage_regularization_strength=0.1,
        beta=0.3,
    ),
    "momentum": training("SGD", momentum=0.5, clipnorm=1.0),
    "nesterov": training("SGD", momentum=0.5, nesterov=True, clipvalue=0.5),
    "amsgrad": training("Adam", amsgrad=True, beta_2=0.5, global_clipnorm=1.0),
    "centered": training("RMSprop", centered=True, momentum=0.3, weight_decay=0.1),
    "averaged": training("SGD", use_ema=True, ema_momentum=0.5, ema_overwrite_frequency=2),
    "accumulated": training("Adam", gradient_accumulation_steps=2),
    "exponential": scheduled("ExponentialDecay", 0.5, 4, 0.3),
    "staircase": scheduled("InverseTimeDecay", 0.5, 4, 0.3, staircase=True),
    "piecewise": scheduled("PiecewiseConstantDecay", [3, 9], [1.0, 0.5, 0.1]),
    "polynomial": scheduled("PolynomialDecay", 0.5, 4, power=2.0),
    "cycle": scheduled("PolynomialDecay", 0.5, 4, cycle=True),
    "cosine": scheduled("CosineDecay", 0.5, 8, 0.1),
    "warmup": scheduled("CosineDecay", 0.1, 8, warmup_target=1.0, warmup_steps=4),
    "restarts": scheduled("CosineDecayRestarts", 0.5, 4, m_mul=0.5, alpha=0.1),
    "even_restarts": scheduled("CosineDecayRestarts", 0.5, 4, t_mul=1.0),
}
INITIALIZERS = {
    **{
        kind: initialized(kind, seed=7)
        for kind in (
            *("RandomNormal", "random_normal", "RandomUniform", "TruncatedNormal", "Orthogonal"),
            *("GlorotNormal", "GlorotUniform", "HeNormal", "HeUniform", "LecunNormal"),
            *("LecunUniform", "VarianceScaling"),
        )
    },
    "fan_axes": initialized("HeNormal", seed=1, input_axes=[0], output_axes=[1, 2]),
    "wide": initialized("Orthogonal", (2, 5), gain=2.0, seed=3),
    "zeros": initialized("zeros"),
    "ones": initialized("ones"),
    "constant": initialized("Constant", value=3),
    "identity": initialized("Identity", (2, 3), gain=2.0),
}
PROGRAMS.update(INITIALIZERS)

"""`tf.nn`'s composed functions, and moving averages, at work: see `recorded_programs`."""

import numpy as np


def differentiated(function, *shapes):
    """The results and their gradients. When traced, the first input's sizes are open."""

    def program(tf, wrap):
        draws = np.random.RandomState(0)
        inputs = [tf.constant(draws.standard_normal(shape), tf.float32) for shape in shapes]

        def run(*inputs):
            with tf.GradientTape() as tape:
                tape.watch(inputs)
                outputs = tf.nest.flatten(function(tf.nn, *inputs))
                loss = tf.add_n([tf.reduce_sum(tf.sin(output)) for output in outputs])
            return outputs, list(map(tf.convert_to_tensor, tape.gradient(loss, inputs)))

        specs = [tf.TensorSpec(shape) for shape in ([None] * len(shapes[0]), *shapes[1:])]
        return wrap(run, input_signature=specs)(*inputs)

    return program


LABELS = np.int64([[0, 5], [3, 2], [6, 1]])
DRAWN = np.int64([5, 1, 4, 0]), np.float32([[0.5, 0.2]] * 3), np.float32([0.2, 0.4, 0.3, 0.5])
COUNTS = np.float32([0, 0.5, 1, 2, 7])
VOLUME, TAPS, CLASSIFIER = (2, 5, 4, 3, 2), (3, 2, 2, 2, 3), ((3, 4), (7, 4), (7,))

FUNCTIONS = {
    "conv3d": (lambda nn, x, w: nn.conv3d(x, w, [1, 2, 1, 2, 1], "SAME"), VOLUME, TAPS),
    "dilated": (lambda nn, x, w: nn.convolution(x, w, dilations=[2, 1, 2]), VOLUME, TAPS),
    "transpose3d": (lambda nn, x, w: nn.conv_transpose(x, w, VOLUME, 2), (2, 3, 2, 2, 3), TAPS),
    "transpose2d": (
        lambda nn, x, w: nn.conv_transpose(x, w, [1, 5, 4, 2], 2, "VALID"),
        (1, 2, 2, 3),
        (3, 2, 2, 3),
    ),
    "transpose1d": (lambda nn, x, w: nn.conv1d_transpose(x, w, [2, 7, 2], 2), (2, 4, 3), TAPS[2:]),
    "max_pool3d": (lambda nn, x: nn.max_pool(x, [2, 3, 2], [2, 1, 2], "VALID", "NDHWC"), VOLUME),
    "avg_pool3d": (lambda nn, x: nn.avg_pool3d(x, 3, 2, "SAME"), VOLUME),
    "pool": (lambda nn, x: nn.pool(x, [3], "AVG", [2], "SAME"), (2, 6, 3)),
    "dilated_pool": (lambda nn, x: nn.pool(x, [2, 3], "MAX", dilations=[3, 2]), (1, 5, 6, 2)),
    "lrn": (lambda nn, x: nn.local_response_normalization(x, 2, 1.5, 0.3, 0.75), (1, 2, 3, 6)),
    "weighted_moments": (lambda nn, x, w: nn.weighted_moments(x, [0], w * w), (4, 3), (4, 1)),
    "normalize_moments": (lambda nn, a, b: nn.normalize_moments(4.0, a, b, 1.0), (3,), (3,)),
    "poisson": (lambda nn, x: [nn.log_poisson_loss(COUNTS, x, full) for full in (0, 1)], (5,)),
    "average_loss": (
        lambda nn, x, w: [nn.compute_average_loss(x, w), nn.compute_average_loss(x, None, 8)],
        (3, 2),
        (3,),
    ),
    "nce": (lambda nn, x, w, b: nn.nce_loss(w, b, LABELS, x, 4, 7, 2, DRAWN), *CLASSIFIER),
    "sampled_softmax": (
        lambda nn, x, w, b: nn.sampled_softmax_loss(w, b, LABELS, x, 4, 7, 2, DRAWN),
        *CLASSIFIER,
    ),
}


def seeded_draws(tf, wrap):
    tf.random.set_seed(5)
    table, inputs = tf.reshape(tf.range(14.0), [7, 2]) / 9, tf.eye(3, 2)
    loss = wrap(
        lambda: tf.nn.sampled_softmax_loss(table, table[:, 0], LABELS, inputs, 4, 7, 2, seed=1)
    )
    losses = [loss(), loss()]
    tf.random.set_seed(None)
    return losses


def moving_average(tf, wrap):
    variable, count = tf.Variable([1.0, 2.0]), tf.Variable(0)
    averages = tf.train.ExponentialMovingAverage(0.3, count)

    @wrap
    def step():
        averages.apply([variable])
        variable.assign(variable * 2)
        count.assign_add(1)
        return tf.identity(averages.average(variable))

    return [step() for _ in range(5)]


def debiased_average(tf, wrap):
    v1 = tf.compat.v1
    with tf.Graph().as_default(), v1.Session() as session:
        loss, weight = v1.placeholder(tf.float32, [], "loss"), v1.Variable(2.0, name="weight")
        averages = tf.train.ExponentialMovingAverage(0.8, zero_debias=True)
        update = averages.apply([loss, weight])
        session.run(v1.global_variables_initializer())
        for value in (3.0, 5.0, 4.0):
            session.run(weight.assign_add(1.0))
            session.run(update, {loss: value})
        assert averages.average(weight).name == "weight/ExponentialMovingAverage:0"
        assert averages.variables_to_restore()["weight/ExponentialMovingAverage"] is weight
        return session.run([averages.average(loss), averages.average(weight)])


PROGRAMS = {name: differentiated(*case) for name, case in FUNCTIONS.items()}
PROGRAMS.update({each.__name__: each for each in (seeded_draws, moving_average, debiased_average)})

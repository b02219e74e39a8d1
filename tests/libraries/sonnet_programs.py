"""Sonnet models, trained from fixed weights: see `tests.api.recorded_programs`."""

import numpy as np


def perceptron(tf, snt):
    return snt.nets.MLP([16, 8, 3]), snt.optimizers.Adam(0.05), (12, 5)


def convolutional(tf, snt):
    class Net(snt.Module):
        def __init__(self):
            super().__init__()
            self.convolution = snt.Conv2D(4, 3, stride=2, with_bias=False)
            self.norm = snt.BatchNorm(create_scale=True, create_offset=True, decay_rate=0.5)
            self.head = snt.Sequential([snt.Flatten(), snt.Linear(3)])

        def __call__(self, images, is_training=True):
            features = tf.nn.relu(self.norm(self.convolution(images), is_training))
            return self.head(tf.nn.max_pool2d(features, 2, 2, "SAME"))

    return Net(), snt.optimizers.Momentum(0.1, 0.9), (12, 8, 6, 2)


def recurrent(tf, snt):
    class Net(snt.Module):
        def __init__(self):
            super().__init__()
            self.core, self.head = snt.LSTM(6), snt.Linear(3)

        def __call__(self, sequences):
            start = self.core.initial_state(sequences.shape[0])
            outputs, _ = snt.dynamic_unroll(self.core, tf.transpose(sequences, [1, 0, 2]), start)
            return self.head(outputs[-1])

    return Net(), snt.optimizers.RMSProp(0.02), (12, 5, 4)


def unrolled(tf, snt):
    """The same function as `recurrent`, whose results it must give.

    TensorFlow's own results are no guide: it differentiates BlockLSTMV2 with two gates swapped.
    """

    class Net(snt.Module):
        def __init__(self):
            super().__init__()
            self.core, self.head = snt.UnrolledLSTM(6), snt.Linear(3)

        def __call__(self, sequences):
            start = self.core.initial_state(sequences.shape[0])
            outputs, _ = self.core(tf.transpose(sequences, [1, 0, 2]), start)
            return self.head(outputs[-1])

    return Net(), *recurrent(tf, snt)[1:]


def training(build):
    def program(tf, wrap):
        import sonnet

        draws = np.random.RandomState(0)
        model, optimizer, shape = build(tf, sonnet)
        inputs = tf.constant(draws.standard_normal(shape), tf.float32)
        labels = tf.constant(draws.randint(3, size=shape[0]))
        # Zeros, so that the random first weights leave no trace in the moving statistics.
        model(tf.zeros_like(inputs))
        for variable in model.trainable_variables:
            variable.assign(draws.uniform(-0.5, 0.5, variable.shape).astype(np.float32))

        @wrap
        def step(inputs):
            with tf.GradientTape() as tape:
                losses = tf.nn.sparse_softmax_cross_entropy_with_logits(labels, model(inputs))
                loss = tf.reduce_mean(losses)
            variables = model.trainable_variables
            optimizer.apply(tape.gradient(loss, variables), variables)
            return loss

        losses = [step(inputs) for _ in range(8)]
        return losses, model(inputs, False) if build is convolutional else model(inputs)

    return program


PROGRAMS = {build.__name__: training(build) for build in (perceptron, convolutional, recurrent)}

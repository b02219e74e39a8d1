"""Programs that take a library and a 2 by 3 matrix.

With TensorFlow installed, running this file records their eager results in `answers.json`.
"""

import json
from pathlib import Path

MATRIX = [[0.5, -1.0, 2.0], [1.5, 0.25, -0.75]]
ANSWERS = Path(__file__).with_name("answers.json")


def slopes(tf, function, x, *others):
    """The value, its gradients, and the gradient of the square of the first."""
    with tf.GradientTape() as outer:
        outer.watch(x)
        with tf.GradientTape() as inner:
            inner.watch(x)
            y = function(x)
        first = inner.gradient(y, [x, *others])
        size = first[0] ** 2
    return [y, *first, outer.gradient(size, x, unconnected_gradients="zero")]


def skewed(tf):
    @tf.custom_gradient
    def function(x):
        only_for_the_gradient = tf.cos(x)
        return tf.tanh(x), lambda dy: dy * only_for_the_gradient * 2

    return function


def custom(tf):
    function = skewed(tf)
    return lambda x: slopes(tf, lambda x: function(function(x)), x)


def custom_in_called_function(tf):
    function = tf.function(skewed(tf))
    return lambda x: slopes(tf, lambda x: function(function(x)), x)


def custom_in_branch_and_loop(tf):
    function = skewed(tf)

    def body(i, x):
        return i + 1, tf.cond(i > 0, lambda: function(x), lambda: x * 0.5)

    looping = tf.function(lambda x: tf.while_loop(lambda i, _: i < 3, body, (0, x))[1])
    return lambda x: slopes(tf, looping, x)


def custom_with_closure_and_unused_result(tf):
    def reverse(x):
        weight = tf.reduce_sum(x)

        @tf.custom_gradient
        def pair(a, b):
            return (a + b, a * b), lambda da, db: (-weight * da + db, None)

        return pair(x, x * 2)[0]

    traced = tf.function(reverse)
    return lambda x: slopes(tf, traced, x)[:2]


def custom_method_with_variables(tf):
    class Layer:
        scale = tf.Variable([1.0, 2.0, 3.0])

        @tf.custom_gradient
        def __call__(self, x):
            def grad(dy, variables):
                return dy * x * variables[0], [tf.reduce_sum(dy * x, 0) + 1]

            return x * self.scale, grad

    layer = Layer()

    def twice(x):
        return tf.while_loop(lambda i, _: i < 2, lambda i, x: (i + 1, layer(x)), (0, x))[1]

    return lambda x: slopes(tf, twice, x, layer.scale)


def custom_that_calls_itself(tf):
    @tf.custom_gradient
    def grow(x):
        return tf.exp(x), lambda dy: dy * grow(x) * 0.5

    return lambda x: slopes(tf, grow, x)


def recomputed(tf):
    weights = tf.Variable([0.5, 1.0, -2.0])
    block = tf.recompute_grad(lambda a, b: tf.sin(a * weights) * b)

    def program(x):
        with tf.GradientTape() as tape:
            tape.watch(x)
            y = block(block(x, x), x)
        return [y, *tape.gradient(y, [x, weights])]

    return program


def passed_through(tf):
    return lambda x: slopes(tf, lambda x: tf.grad_pass_through(tf.round)(x) ** 2, x)


def jacobians(tf):
    weights = tf.Variable([[1.0, 2.0], [0.5, -1.0], [0.0, 3.0]])

    def program(x):
        with tf.GradientTape() as outer:
            outer.watch(x)
            with tf.GradientTape(persistent=True) as tape:
                tape.watch(x)
                y, z = tf.tanh(tf.matmul(x, weights)), tf.nn.softmax(x) * x
            found = [*tape.jacobian(z, [x, weights])[:1], *tape.jacobian(y, [x, weights])]
            found += [tape.batch_jacobian(y, x), tape.batch_jacobian(tf.identity(x), x)]
            size = found[0] ** 2
        return [*found, outer.gradient(size, x)]

    return program


def hessians(tf):
    function = tf.function(lambda x: tf.hessians(tf.reduce_sum(x**2, 0) ** 2, x))
    return lambda x: function(x)


def mapped(tf):
    weights = tf.Variable([1.0, 2.0, 3.0])

    def example(pair):
        with tf.GradientTape() as tape:
            loss = tf.reduce_sum(pair[0] * weights + pair[1]) ** 2
        return {"gradient": tape.gradient(loss, weights), "loss": loss}

    def program(x):
        with tf.GradientTape() as tape:
            found = tf.vectorized_map(example, (x, x[:1]))
        return [found["gradient"], found["loss"], tape.gradient(found["loss"], weights)]

    return program


def forward_mode(tf):
    def program(x):
        outer = tf.autodiff.ForwardAccumulator(x, x * 2)
        with outer, tf.autodiff.ForwardAccumulator(x, tf.ones_like(x)) as inner:
            y = tf.reduce_sum(tf.sin(x) * x, 1)
        first = inner.jvp(y)
        return [first, outer.jvp(y), outer.jvp(first)]

    return program


def scatters(tf):
    table, counts = tf.Variable(MATRIX), tf.Variable([7, -7, 100])

    def program(x):
        table.assign(x)
        counts.assign([7, -7, 100])
        found = []
        for kind in ("add", "sub", "min", "max", "update"):
            getattr(table, f"scatter_nd_{kind}")([[0, 1], [1, 2]], tf.reshape(x, [-1])[2:4])
            found.append(table.read_value())
        table.scatter_div(tf.IndexedSlices(tf.concat([x, x[:1]], 0), tf.constant([1, 0, 1])))
        found.append(table.read_value())
        table.batch_scatter_update(tf.IndexedSlices(x[:, :1], tf.constant([[2], [0]])))
        counts.scatter_div(tf.IndexedSlices(tf.constant([2, 2]), tf.constant([0, 1])))
        return [*found, table.read_value(), table.gather_nd([[1, 0]]), counts.read_value()]

    return program


PROGRAMS = [
    *(custom, custom_in_called_function, custom_in_branch_and_loop, custom_that_calls_itself),
    *(custom_with_closure_and_unused_result, custom_method_with_variables, recomputed),
    *(passed_through, jacobians, hessians, mapped, forward_mode, scatters),
]

if __name__ == "__main__":
    import tensorflow

    answers = {}
    for program in PROGRAMS:
        # What a custom gradient gives eagerly is what it must give everywhere.
        tensorflow.config.run_functions_eagerly(program.__name__.startswith("custom"))
        results = program(tensorflow)(tensorflow.constant(MATRIX))
        answers[program.__name__] = [x.numpy().astype(float).round(6).tolist() for x in results]
    ANSWERS.write_text(json.dumps(answers) + "\n")

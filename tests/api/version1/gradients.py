"""Gradients that programs register, override or give to a `Defun`."""

import importlib

from tests.api.version1.outcomes import collector

PROGRAMS, program = collector()


def internal(tf, module, own):
    """A module of `tensorflow.python.framework`, or the one that plait serves its names from."""
    is_real = tf.__name__.startswith("tensorflow")
    path = f"tensorflow.python.framework.{module}" if is_real else f"plait._src.{own}"
    return importlib.import_module(path)


def overriding(tf, **names):
    return tf.get_default_graph().gradient_override_map(names)


@program
def registering(tf):
    tf.RegisterGradient("Once")(lambda op, dy: dy)
    tf.NotDifferentiable("Never")
    table = internal(tf, "ops", "autodiff.registered")._gradient_registry._registry
    yield [name in table for name in ("Once", "Relu", "Unheard")]
    for name in ("Once", "Never", "Relu", "Shape", 3):
        yield lambda: tf.RegisterGradient(name)(lambda op, dy: dy)
    yield lambda: tf.NoGradient("Once"), lambda: tf.no_gradient("MatMul")
    x = tf.constant([1.0, -2.0])
    for name in ("Never", "Unheard", "Neg", "Identity"):
        with overriding(tf, Square=name):
            y = tf.square(x)
        yield lambda: tf.gradients(y, x)
    yield lambda: tf.get_default_graph().gradient_override_map(3).__enter__()


@program
def guided_backpropagation(tf):
    @tf.RegisterGradient("Guided")
    def guided(op, dy):
        return tf.where((dy > 0) & (op.outputs[0] > 0), dy, tf.zeros_like(op.inputs[0]))

    x = tf.constant([[1.0, -2.0, 3.0]])
    with overriding(tf, Relu="Guided"):
        y = tf.nn.relu(x)
        branch = tf.cond(x[0, 0] > 0, lambda: tf.nn.relu(x), lambda: x)
        looped = tf.while_loop(lambda i, _: i < 2, lambda i, v: (i + 1, tf.nn.relu(v)), (0, x))
    for result in (y, branch, looped[1], tf.nn.relu(x)):
        yield tf.gradients(result * [-1.0, 1.0, 2.0], x)
    yield y.op.get_attr("_gradient_op_type"), y.op.type
    with tf.Graph().as_default() as other, overriding(tf, Relu="Guided"):
        z = tf.placeholder(tf.float32)
        definition = (tf.nn.relu(z, name="r") * -1).graph.as_graph_def()
    (copied,) = tf.import_graph_def(definition, {z.name: x}, ["r:0"])
    yield tf.gradients(-copied, x), other.version > 0


@program
def overriding_an_import(tf):
    tf.RegisterGradient("Tripled")(lambda op, dy: dy * 3)
    with tf.Graph().as_default() as other:
        tf.nn.relu(tf.placeholder(tf.float32, name="x"), name="y")
    x = tf.constant([1.0, -1.0])
    with overriding(tf, Relu="Tripled"):
        (y,) = tf.import_graph_def(other.as_graph_def(), {"x": x}, ["y:0"])
    yield tf.gradients(y, x)


@program
def straight_through(tf):
    x = tf.constant([0.3, -1.6])
    for kind, function in (("Sign", tf.sign), ("Round", tf.round), ("Floor", tf.floor)):
        with overriding(tf, **{kind: "Identity"}):
            y = function(x)
        yield y, tf.gradients(y * y, x)
    with overriding(tf, Mul="Add", Ceil="Identity"):
        y = tf.ceil(x - 0.5) * x
    yield lambda: tf.gradients(y, x)
    tf.RegisterGradient("Reversed")(lambda op, dy: [tf.negative(dy) * 0.5])
    with overriding(tf, Identity="Reversed"):
        y = tf.identity(x)
    yield tf.gradients(y * y, x), tf.gradients(tf.gradients(y**3, x), x)


@program
def several_inputs_and_outputs(tf):
    @tf.RegisterGradient("Crossed")
    def crossed(op, dy):
        return dy * float(op.get_attr("transpose_a")), None

    tf.RegisterGradient("Swapped")(lambda op, a, b: [None, tf.concat([b, a], 0)])
    tf.RegisterGradient("Short")(lambda op, dy: dy)
    x = tf.constant([[1.0, 2.0], [3.0, 4.0]])
    with overriding(tf, MatMul="Crossed", Split="Swapped", Sub="Short"):
        results = tf.matmul(x, x * 2, True), tf.split(x, 2)[0], x - x
    return [lambda y=y: tf.gradients(y, x) for y in results]


@program
def python_functions(tf):
    tf.RegisterGradient("Cubed")(lambda op, dy: dy * 3 * op.inputs[0] ** 2)
    x = tf.constant([1.0, 2.0])
    for stateful in (True, False):
        with overriding(tf, PyFunc="Cubed", PyFuncStateless="Cubed"):
            (y,) = tf.py_func(lambda x: x**3, [x], [tf.float32], stateful)
        yield y, tf.gradients(y, x)
    yield tf.gradients(tf.py_func(lambda x: -x, [x], tf.float32), x)


@program
def defuns(tf):
    Defun = internal(tf, "function", "api.v1.defuns").Defun

    @Defun(python_grad_func=lambda op, dy: tf.convert_to_tensor(dy), shape_func=lambda op: [None])
    def dense_gradient(x):
        return x

    @Defun(tf.float32, tf.float32)
    def swish_gradient(x, dy):
        return dy * x * 10

    @Defun(tf.float32, grad_func=swish_gradient, func_name="swish", noinline=True)
    def swish(x):
        return x * tf.sigmoid(x)

    @Defun(tf.float32, tf.float32)
    def pair(a, b):
        return a + b, a * b

    x = tf.constant([1.0, 2.0])
    yield tf.gradients(tf.gather(dense_gradient(x), [1, 1]), x)
    yield swish(x), tf.gradients(swish(x), x), pair(x, 2.0), tf.gradients(pair(x, x), x)
    yield lambda: pair(x), swish.name


@program
def custom_gradients_with_variables(tf):
    @tf.custom_gradient
    def scaled(x):
        w = tf.get_variable("w", initializer=2.0, use_resource=True)
        return x * w, lambda dy, variables: (dy * 7, [tf.reduce_sum(dy)])

    x = tf.constant([1.0, 2.0])
    yield tf.gradients(scaled(x), [x, *tf.global_variables()])


@program
def gradients_that_stay_sparse(tf):
    table = tf.Variable(tf.reshape(tf.range(12.0), [6, 2]) / 9)
    other, nn = tf.Variable(table.initial_value * 2), tf.nn
    padding = tf.placeholder_with_default(tf.zeros([1, 2]), [None, 2])
    ids = tf.constant([[1, 1], [4, 0]], tf.int64)
    bags = tf.SparseTensor([[0, 0], [0, 1], [2, 0]], tf.constant([1, 1, 4], tf.int64), [3, 2])
    drawn = tf.constant([1, 2], tf.int64), tf.ones([2, 1]) / 3, tf.constant([0.1, 0.2])
    problem = [table, other], tf.zeros([12]), ids[:, :1], tf.ones([2, 2]), 2, 12
    for rows in (
        tf.gather(tf.cast(table, tf.float64), ids),
        tf.gather(tf.concat([padding, table, other], 0), ids),
        tf.gather(tf.concat([other, tf.identity(table)], -1), ids),
        tf.gather(tf.concat([padding, table * 2], 0), ids),
        tf.gather(tf.add_n([table, other, table]), ids),
        nn.embedding_lookup_sparse(table, bags, None, combiner="sum"),
        nn.embedding_lookup_sparse([other, table], bags, None, combiner="sum"),
        nn.safe_embedding_lookup_sparse(table, bags, default_id=1),
        nn.nce_loss(*problem, sampled_values=drawn),
        nn.sampled_softmax_loss(*problem, sampled_values=drawn),
    ):
        (gradient,) = tf.gradients(rows**2, table)
        yield type(gradient).__name__, tf.global_norm([gradient]), tf.convert_to_tensor(gradient)

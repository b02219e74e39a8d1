"""Uses of the rows that only TensorFlow 1.15 has, apart from its summaries."""

import contextlib
import io
import logging
import os
from unittest import mock

import numpy as np

from tests.census.uses import after, raised, use_in_session as use


def names(items):
    return [item.name for item in items]


def with_weights(t, result):
    """A layer's result and its variables, once they hold values that no seed decides."""
    t.run([])
    for variable in t.tf.trainable_variables():
        shape = variable.shape.as_list()
        variable.load(np.cos(np.arange(np.prod(shape))).reshape(shape))
    return [result, names(t.tf.global_variables())]


# Ops under their old names

use("log rsqrt", lambda f, t: f(t.y))
use("is_finite rint", lambda f, t: f(t.odd))
use("to_float", lambda f, t: f(t.ids))
use("to_int32", lambda f, t: f(t.x * 5))
use("div mod", lambda f, t: [f(t.x, t.y), f(t.ids * -7, 2)])
use("arg_max arg_min", lambda f, t: f(t.x, dimension=1))
use("diag", lambda f, t: f(t.v))
use("global_norm", lambda f, t: f([t.x, t.v]))
use("self_adjoint_eig", lambda f, t: f(t.square)[0])
use("nn.xw_plus_b", lambda f, t: f(t.square, t.x, t.v))
use("nn.softmax_cross_entropy_with_logits_v2", lambda f, t: f(labels=t.y / 4, logits=t.x))
use("extract_image_patches", lambda f, t: f(t.batch, [1, 1, 2, 1], [1] * 4, [1] * 4, "VALID"))
use("image.resize_area image.resize_bicubic image.resize_images", lambda f, t: f(t.batch, [3, 2]))
use("decode_raw", lambda f, t: f("abcd", t.tf.int16))
use("read_file", lambda f, t: f(t.file("a.txt", "text")))
use("py_func", lambda f, t: f(np.sort, [t.v], t.tf.float32))
use("Print", lambda f, t: f(t.v, [t.ids], "seen"))
use("assert_less_equal", lambda f, t: [after(t, f(t.x, 1.0)), raised(lambda: t.run(f(t.y, t.x)))])
use("random_normal random_uniform truncated_normal", lambda f, t: f([2, 3], seed=2))
use("random_shuffle", lambda f, t: f(t.odd, seed=2))
use("multinomial", lambda f, t: f(t.x, 4, seed=2))
use("set_random_seed", lambda f, t: [f(5), t.tf.random_uniform([2], seed=2)])
use(
    "truncated_normal_initializer variance_scaling_initializer contrib.layers.xavier_initializer",
    lambda f, t: t.tf.get_variable("w", [2, 3], initializer=f(seed=2)),
)


@use("sparse_placeholder sparse_retain sparse_tensor_dense_matmul")
def _(_, t):
    tf, fed = t.tf, t.tf.sparse_placeholder(t.tf.float32)
    product = tf.sparse_tensor_dense_matmul(tf.sparse_retain(fed, ~t.flags), t.x)
    return t.run(product, {fed: ([[0, 0], [0, 1], [1, 0]], [1, 2, 3], [2, 2])})


# Graphs, sessions and variables

use("Dimension", lambda it, t: [it(3) * 2, it(None).value, isinstance(t.x.shape[0], it)])
use("NodeDef", lambda it, t: [isinstance(t.x.op.node_def, it), it(name="a", op="NoOp")])
use("ConfigProto", lambda it, t: it(allow_soft_placement=True, device_count={"GPU": 0}))
use("get_default_graph", lambda f, t: f() is t.x.graph)
use("get_default_session", lambda f, t: f() is t.session)
use("placeholder", lambda f, t: [f("int32", [None, 2], "a").name, raised(lambda: t.run(f("bool")))])
use("assign assign_add assign_sub", lambda f, t: f(t.tf.Variable([1.0, 2, 4]), t.v))
use("initialize_all_variables", lambda f, t: [t.tf.Variable(2).name, f().name])
use("train.write_graph", lambda f, t: os.path.basename(f(t.x.graph, str(t.folder), "g.pbtxt")))


@use("placeholder_with_default")
def _(f, t):
    fed = f(t.v, [None])
    return [fed, t.run(fed * 2, {fed: [1]})]


@use("InteractiveSession")
def _(it, t):
    with contextlib.closing(it()):
        return t.tf.constant(3).eval()


@use("Session global_variables_initializer is_variable_initialized variables_initializer")
def _(_, t):
    tf, pair = t.tf, [t.tf.Variable(1), t.tf.Variable(2)]
    flags = [tf.is_variable_initialized(variable) for variable in pair]
    with tf.Session() as session:
        session.run(tf.variables_initializer(pair[:1]))
        early = session.run(flags), raised(lambda: session.run(pair[1]))
        session.run(tf.global_variables_initializer())
        return [early, session.run(pair)]


@use("AUTO_REUSE VariableScope get_variable get_variable_scope variable_scope")
def _(_, t):
    tf = t.tf
    with tf.variable_scope("a") as outer, tf.variable_scope("b", reuse=tf.AUTO_REUSE):
        made = [tf.get_variable("w", initializer=[1.0]), tf.get_variable("w")]
        inner = tf.get_variable_scope()
    with tf.variable_scope(outer):
        again = raised(lambda: tf.get_variable("b/w", [1]))
    return [made, names(made), inner.name, isinstance(inner, tf.VariableScope), again]


@use(
    """GraphKeys.GLOBAL_VARIABLES GraphKeys.REGULARIZATION_LOSSES GraphKeys.TRAINABLE_VARIABLES
    GraphKeys.UPDATE_OPS"""
)
def _(key, t):
    t.tf.layers.batch_normalization(t.x, training=True, gamma_regularizer=t.tf.reduce_sum)
    return [key, len(t.tf.get_collection(key))]


@use("add_to_collection get_collection global_variables trainable_variables")
def _(_, t):
    tf = t.tf
    for name in ("a/w", "b/w"):
        tf.add_to_collection("mine", tf.Variable(1.0, name=name, trainable=name == "a/w"))
    found = tf.get_collection("mine", "b"), tf.global_variables(), tf.trainable_variables()
    return list(map(names, found))


@use("train.Saver train.import_meta_graph train.init_from_checkpoint")
def _(_, t):
    tf, weights = t.tf, t.tf.Variable([3.0, 4.0], name="w")
    t.run(weights)
    path = tf.train.Saver().save(t.session, str(t.folder / "model"), 5)
    with tf.Graph().as_default(), tf.Session() as session:
        tf.train.import_meta_graph(path + ".meta").restore(session, path)
        other = tf.get_variable("other", [2])
        tf.train.init_from_checkpoint(path, {"w": other})
        session.run(other.initializer)
        return [os.path.basename(path), session.run(["w:0", other])]


@use("graph_util.convert_variables_to_constants")
def _(f, t):
    t.run(t.tf.multiply(t.tf.Variable(2.0, name="w"), t.v, name="out"))
    frozen = f(t.session, t.session.graph_def, ["out"])
    return sorted((node.op, node.name) for node in frozen.node if node.name in ("w", "out"))


# Layers, losses and metrics

use("layers.dense", lambda f, t: with_weights(t, f(t.x, 2, t.tf.tanh)))
use("layers.Dense", lambda it, t: with_weights(t, it(2, name="out")(t.x)))
use("layers.conv1d", lambda f, t: with_weights(t, f(t.image, 2, 2)))
use("layers.conv2d layers.conv2d_transpose", lambda f, t: with_weights(t, f(t.batch, 1, 2)))
use("layers.Conv2D", lambda it, t: with_weights(t, it(1, 2, padding="same")(t.batch)))
use("layers.batch_normalization", lambda f, t: with_weights(t, f(t.x, training=t.flags[0])))
use("layers.BatchNormalization", lambda it, t: with_weights(t, it()(t.batch)))
use("layers.average_pooling2d layers.max_pooling2d", lambda f, t: f(t.batch, 2, 1))
use("layers.dropout", lambda f, t: [f(t.x), f(t.x, seed=2, training=True)])
use("layers.flatten contrib.layers.flatten", lambda f, t: f(t.batch))
use("contrib.layers.fully_connected", lambda f, t: with_weights(t, f(t.x, 2)))
use("contrib.layers.convolution2d", lambda f, t: with_weights(t, f(t.batch, 1, 2)))
use("contrib.layers.batch_norm contrib.layers.layer_norm", lambda f, t: with_weights(t, f(t.x)))
use("losses.mean_squared_error losses.softmax_cross_entropy", lambda f, t: f(t.y, t.x, weights=2))


@use("losses.add_loss losses.get_regularization_loss losses.get_total_loss")
def _(_, t):
    losses = t.tf.losses
    t.tf.get_variable("w", initializer=[1.0, 2.0], regularizer=t.tf.nn.l2_loss)
    losses.add_loss(t.v[0])
    return [losses.get_regularization_loss(), losses.get_total_loss()]


def streamed(t, metric):
    value, update = metric
    return [t.run(update), t.run(update), t.run(value), names(t.tf.local_variables())]


use("metrics.mean", lambda f, t: streamed(t, f(t.x, t.y)))
use("metrics.auc contrib.metrics.f1_score", lambda f, t: streamed(t, f(t.x > 0.3, t.y / 4)))
use("metrics.recall_at_k", lambda f, t: streamed(t, f(t.tf.to_int64(t.pair), t.x, 1)))
use(
    """metrics.accuracy metrics.false_negatives metrics.false_positives metrics.precision
    metrics.recall metrics.true_negatives metrics.true_positives""",
    lambda f, t: streamed(t, f(t.x > 0.3, t.y > 1)),
)


@use("contrib.rnn contrib.rnn.BasicLSTMCell contrib.rnn.static_rnn")
def _(_, t):
    rnn = t.tf.contrib.rnn
    return with_weights(t, rnn.static_rnn(rnn.BasicLSTMCell(2), [t.x, t.y], dtype=t.tf.float32))


@use("contrib.legacy_seq2seq")
def _(module, t):
    outputs, _ = module.rnn_decoder([t.x, t.y], t.y, t.tf.nn.rnn_cell.GRUCell(3))
    return with_weights(t, module.sequence_loss_by_example(outputs, [t.pair] * 2, [t.v[:2]] * 2))


# Training


def trained(t, optimizer):
    weights, step = t.tf.Variable([1.0, 2, 3], name="w"), t.tf.train.get_or_create_global_step()
    update = optimizer.minimize(t.tf.reduce_sum(weights * weights * t.v), step)
    return [t.run(update), t.run(update), weights, step, names(t.tf.global_variables())]


use(
    "train.AdamOptimizer train.GradientDescentOptimizer train.RMSPropOptimizer",
    lambda it, t: trained(t, it(0.1)),
)
use("train.MomentumOptimizer", lambda it, t: trained(t, it(0.1, 0.5, use_nesterov=True)))
use("train.cosine_decay train.polynomial_decay", lambda f, t: f(0.5, t.pair[0], 5))


@use(
    """train.AdamOptimizer.__init__ train.AdamOptimizer.compute_gradients
    train.Optimizer.GATE_NONE"""
)
def _(_, t):
    base = t.tf.train.AdamOptimizer

    class Reversed(base):
        def __init__(self):
            base.__init__(self, 0.1, name="Reversed")

        def compute_gradients(self, loss, **options):
            options["gate_gradients"] = t.tf.train.Optimizer.GATE_NONE
            return base.compute_gradients(self, -loss, **options)

    return trained(t, Reversed())


@use("train.Optimizer")
def _(base, t):
    class Signs(base):
        def _create_slots(self, var_list):
            for variable in var_list:
                self._zeros_slot(variable, "total", self._name)

        def _apply_dense(self, grad, var):
            return var.assign_sub(self.get_slot(var, "total").assign_add(t.tf.sign(grad)))

    return trained(t, Signs(False, "Signs"))


@use("train.get_global_step train.get_or_create_global_step train.global_step")
def _(_, t):
    train = t.tf.train
    before, step = train.get_global_step(), train.get_or_create_global_step()
    t.run(step.assign(4))
    return [before, train.get_global_step() is step, train.global_step(t.session, step)]


@use("contrib.opt.ScipyOptimizerInterface")
def _(it, t):
    weights = t.tf.Variable(np.zeros(2))
    optimizer = it(t.tf.reduce_sum((weights - [1, 3]) ** 2), options={"maxiter": 20})
    t.run([])
    optimizer.minimize(t.session)
    return weights


@use("contrib.training.HParams")
def _(it, t):
    return sorted(it(rate=0.5, sizes=[1], name="a").parse("rate=2,sizes=[3,4]").values().items())


@use("train.MonitoredSession train.Scaffold")
def _(_, t):
    train, count = t.tf.train, t.tf.Variable(1)
    increment = count.assign_add(1)
    scaffold = train.Scaffold(init_fn=lambda _, session: count.load(5, session))
    with train.MonitoredSession(train.ChiefSessionCreator(scaffold)) as session:
        found = session.run(increment)
    t.session.graph._unsafe_unfinalize()
    return found


@use("train.Supervisor")
def _(it, t):
    increment, found = t.tf.Variable(1).assign_add(1), []
    supervisor = it(logdir=str(t.folder), save_model_secs=0)
    for _ in range(2):
        with supervisor.managed_session(start_standard_services=False) as session:
            found.append(session.run(increment))
            supervisor.saver.save(session, supervisor.save_path)
    t.session.graph._unsafe_unfinalize()
    return found


# Input


def drained(t, fetches):
    """Every value of `fetches`, while the graph's queue runners run."""
    t.run([])
    coordinator, found = t.tf.train.Coordinator(), []
    threads = t.tf.train.start_queue_runners(t.session, coordinator)
    with contextlib.suppress(t.tf.errors.OutOfRangeError):
        while True:
            found.append(np.asarray(t.run(fetches)).tolist())
    coordinator.request_stop()
    coordinator.join(threads)
    return found


def one_epoch(t):
    return t.tf.train.slice_input_producer([np.arange(5)], num_epochs=1, shuffle=False)


def elements(t, dataset):
    return drained(t, t.tf.data.make_one_shot_iterator(dataset).get_next())


use("train.slice_input_producer train.start_queue_runners", lambda _, t: drained(t, one_epoch(t)))
use("train.batch", lambda f, t: drained(t, f(one_epoch(t), 2, allow_smaller_final_batch=True)))
use("train.shuffle_batch", lambda f, t: sorted(drained(t, f(one_epoch(t), 1, 8, 2))))
use("data.make_one_shot_iterator", lambda _, t: elements(t, t.tf.data.Dataset.range(3)))
use(
    "contrib.data.map_and_batch",
    lambda f, t: elements(t, t.tf.data.Dataset.range(3).apply(f(abs, 2))),
)


@use("contrib.data.parallel_interleave")
def _(f, t):
    counting = t.tf.data.Dataset.range
    return elements(t, counting(4).apply(f(counting, cycle_length=2)))


@use("FIFOQueue train.QueueRunner")
def _(_, t):
    queue, count = t.tf.FIFOQueue(2, t.tf.int32, [[]]), t.tf.Variable(0).count_up_to(3)
    t.tf.train.add_queue_runner(t.tf.train.QueueRunner(queue, [queue.enqueue(count)]))
    return drained(t, queue.dequeue())


@use("data.Iterator.from_structure")
def _(f, t):
    iterator, found = f(t.tf.int64, []), []
    for length in (2, 3):
        t.run(iterator.make_initializer(t.tf.data.Dataset.range(length)))
        found.append(drained(t, iterator.get_next()))
    return found


@use(
    """FixedLenFeature parse_single_example python_io.TFRecordCompressionType.NONE
    python_io.TFRecordOptions python_io.TFRecordWriter python_io.tf_record_iterator"""
)
def _(_, t):
    tf, files, path = t.tf, t.tf.python_io, t.file("a.tfrecord", "")
    example = tf.train.Example()
    example.features.feature["a"].int64_list.value.extend([3, 4])
    with files.TFRecordWriter(
        path, files.TFRecordOptions(files.TFRecordCompressionType.NONE)
    ) as out:
        out.write(example.SerializeToString())
    wanted = {"a": tf.FixedLenFeature([2], tf.int64)}
    return [tf.parse_single_example(record, wanted) for record in files.tf_record_iterator(path)]


# Programs


@use("gfile.DeleteRecursively gfile.GFile gfile.Glob gfile.MakeDirs gfile.Open")
def _(_, t):
    gfile, folder = t.tf.gfile, str(t.folder / "a" / "b")
    gfile.MakeDirs(folder)
    with gfile.Open(folder + "/c.txt", "w") as file:
        file.write("one\ntwo\n")
    found = [gfile.GFile(path).readlines() for path in gfile.Glob(folder + "/*.txt")]
    gfile.DeleteRecursively(folder)
    return [found, gfile.Exists(folder)]


@use("logging.ERROR logging.INFO logging.info logging.set_verbosity logging.warning")
def _(_, t):
    log, text, before = t.tf.logging, io.StringIO(), t.tf.logging.get_verbosity()
    levels = log.INFO, log.ERROR, log.WARN
    with mock.patch.object(t.tf.get_logger(), "handlers", [logging.StreamHandler(text)]):
        for level in levels:
            log.set_verbosity(level)
            log.info("at %d", level)
            log.warning("at %d!", level)
    log.set_verbosity(before)
    return [line for line in text.getvalue().splitlines() if line.startswith("at ")]


@use(
    """app.run flags.DEFINE_boolean flags.DEFINE_float flags.DEFINE_integer flags.DEFINE_string
    flags.FLAGS"""
)
def _(_, t):
    program = """
tf.flags.DEFINE_boolean("fast", True, "")
tf.flags.DEFINE_float("rate", 1, "")
tf.flags.DEFINE_integer("steps", 1, "")
tf.flags.DEFINE_string("name", "a", "")
FLAGS = tf.flags.FLAGS
main = lambda argv: print(FLAGS.fast, FLAGS.rate, FLAGS.steps, FLAGS.name, argv[1:])
tf.app.run(argv=["train", "--nofast", "--rate=0.5", "--steps", "3", "rest"])
"""
    return t.printed_by(program)


use(
    "enable_eager_execution enable_v2_behavior disable_eager_execution disable_v2_behavior",
    lambda f, t: t.printed_by(
        f"{'tf.enable_v2_behavior()' if 'disable' in f.__name__ else ''}\ntf.{f.__name__}()\n"
        "print(tf.executing_eagerly(), repr(tf.ones([2]).shape[0]))"
    ),
)
use(
    "contrib.eager",
    lambda _, t: t.printed_by(
        "tf.enable_eager_execution()\n"
        "print(tf.contrib.eager.gradients_function(lambda x: x * x)(3.0)[0].numpy())"
    ),
)

"""What the soak runs. Each task draws its case from a generator, and checks it against NumPy."""

import threading

import numpy as np

import plait as tf
import plait.compat.v1 as v1
import plait.fold as td

WIDTH = 24
WEIGHTS = np.random.default_rng(0).normal(size=(WIDTH, WIDTH)).astype(np.float32) / 5


def check(found, expected):
    assert np.shape(found) == np.shape(expected), (np.shape(found), np.shape(expected))
    np.testing.assert_allclose(found, expected, rtol=2e-3, atol=2e-3)


def rows(random, most=200, width=WIDTH):
    return random.normal(size=(random.integers(1, most), width)).astype(np.float32)


def softmax(x):
    return np.exp(x) / np.exp(x).sum(-1, keepdims=True)


def layer(x, weights):
    return tf.nn.softmax(tf.tanh(tf.matmul(x, weights)))


class Shared:
    """The functions, variables and session that all threads use."""

    def __init__(self):
        self.weights = tf.Variable(WEIGHTS)
        self.counter = tf.Variable(np.zeros(20_000))
        self.turns = tf.Variable(np.zeros(2))
        self.additions = dict.fromkeys(("begun", "ended"), 0)
        self.tally = threading.Lock()
        self.layer = tf.function(lambda x: layer(x, self.weights), reduce_retracing=True)
        self.add = tf.function(lambda: self.counter.assign_add(tf.ones(20_000, tf.float64))[0])
        self.loop = tf.function(self._loop)
        self.graph = tf.Graph()
        with self.graph.as_default():
            self.feed = v1.placeholder(tf.float32, [None, WIDTH])
            self.output = layer(self.feed, v1.get_variable("weights", initializer=WEIGHTS))
            self.initializer = v1.global_variables_initializer()
        self.session = v1.Session(graph=self.graph)
        self.session.run(self.initializer)
        self.sums = td.Compiler.create(td.Map(td.Scalar() >> td.Function(tf.square)) >> td.Sum())

    def _loop(self, count):
        total = tf.constant(0, tf.int64)
        for index in tf.range(count):
            total += index % 7
            self.turns.assign_add([1.0, -1.0])
        return total

    def note(self, stage):
        with self.tally:
            self.additions[stage] += 1


def shared_function(shared, random):
    x = rows(random, 3000)
    check(shared.layer(tf.constant(x)), softmax(np.tanh(x @ WEIGHTS)))


def shared_variable(shared, random):
    """No update is lost, and none is seen half done."""
    ended = shared.additions["ended"]
    shared.note("begun")
    if random.integers(2):
        shared.add()
    else:
        shared.counter.assign_add(np.ones(20_000))
    shared.note("ended")
    seen = shared.counter.numpy()
    assert ended < seen.min() == seen.max() <= shared.additions["begun"]


def compiled_loop(shared, random):
    count = 7 * int(random.integers(1, 60_000))
    assert int(shared.loop(tf.constant(count, tf.int64))) == 3 * count
    assert shared.turns.numpy().sum() == 0


def shared_session(shared, random):
    x = rows(random)
    check(shared.session.run(shared.output, {shared.feed: x}), softmax(np.tanh(x @ WEIGHTS)))


def new_session(shared, random):
    x, session = rows(random), v1.Session(graph=shared.graph)
    session.run(shared.initializer)
    check(session.run(shared.output, {shared.feed: x}), softmax(np.tanh(x @ WEIGHTS)))


STEPS = [
    (lambda y, x: tf.tanh(y), lambda y, x: np.tanh(y)),
    (lambda y, x: tf.sin(y), lambda y, x: np.sin(y)),
    (lambda y, x: tf.abs(y), lambda y, x: np.abs(y)),
    (lambda y, x: tf.nn.softmax(y), lambda y, x: softmax(y)),
    (lambda y, x: tf.maximum(y, x), np.maximum),
    (lambda y, x: tf.cumsum(y, 1) / 30, lambda y, x: np.cumsum(y, 1) / 30),
    (lambda y, x: y - tf.reduce_mean(y, 0), lambda y, x: y - y.mean(0)),
    (lambda y, x: tf.where(x > 0, y, -y), lambda y, x: np.where(x > 0, y, -y)),
    (lambda y, x: y + x, np.add),
    (lambda y, x: y * x / 3, lambda y, x: y * x / 3),
    (lambda y, x: y[::-1], lambda y, x: y[::-1]),
]


def new_program(random):
    """One of a million chains of ops, most of which need a kernel that none before them did."""
    chosen = random.integers(len(STEPS), size=random.integers(3, 7))

    def program(x, library=0):
        y = x
        for step in chosen:
            y = STEPS[step][library](y, x)
        return y

    x = rows(random, 60, random.integers(1, 50))
    return program, x, program(x.astype(np.float64), library=1)


def new_trace(shared, random):
    program, x, expected = new_program(random)
    signature = [tf.TensorSpec([None, None])] if random.integers(2) else None
    check(tf.function(program, signature, autograph=bool(random.integers(2)))(x), expected)


def new_graph(shared, random):
    program, x, expected = new_program(random)
    graph, turns = tf.Graph(), int(random.integers(4))
    with graph.as_default():
        feed = v1.placeholder(tf.float32, [None, x.shape[1]])
        total = v1.Variable(np.zeros(x.shape[1], np.float32))
        start = 0, program(feed)
        y = tf.while_loop(lambda i, y: i < turns, lambda i, y: (i + 1, y / 2), start)[1]
        step = total.assign_add(tf.reduce_mean(y, 0))
    session = v1.Session(graph=graph)
    session.run(total.initializer)
    check(session.run(step, {feed: x}), expected.mean(0) / 2**turns)
    if random.integers(2):
        session.close()


def gradient(shared, random):
    x, own = rows(random), tf.Variable(WEIGHTS)

    def compute(x):
        with tf.GradientTape() as tape:
            loss = tf.reduce_sum(tf.tanh(x @ (shared.weights + own)))
        return tape.gradient(loss, [shared.weights, own])

    found = (tf.function(compute) if random.integers(4) == 0 else compute)(tf.constant(x))
    check(found, [x.T @ (1 - np.tanh(x @ (2 * WEIGHTS)) ** 2)] * 2)


def large_eager_op(shared, random):
    x = rows(random, 1500, 300)
    check(tf.reduce_sum(tf.tanh(x), 1), np.tanh(x).sum(1))


def dataset(shared, random):
    """Half of the iterators are dropped before their end."""
    x, size = rows(random, 60), int(random.integers(1, 9))
    data = tf.data.Dataset.from_tensor_slices(x).map(lambda row: row * 2 + 1).batch(size)
    stop = len(x) if random.integers(2) else 1
    found = [batch for _, batch in zip(range(stop), data.prefetch(2), strict=False)]
    check(np.concatenate(found), x[: stop * size] * 2 + 1)


def random_numbers(shared, random):
    count = int(random.integers(1, 100))
    check(np.sort(tf.random.shuffle(tf.range(count), seed=1)), np.arange(count))


def fold(shared, random):
    lists = [random.normal(size=random.integers(12)).tolist() for _ in range(random.integers(1, 9))]
    compiler = shared.sums
    if random.integers(8) == 0:
        compiler = td.Compiler.create(td.Map(td.Scalar() >> td.Function(tf.square)) >> td.Sum())
    check(compiler(lists)[0][0], [np.square(each).sum() for each in lists])


TASKS = [
    shared_function,
    shared_variable,
    compiled_loop,
    shared_session,
    new_session,
    new_trace,
    new_graph,
    gradient,
    large_eager_op,
    dataset,
    random_numbers,
    fold,
]

"""Variable scopes, templates and partitioned variables."""

import tempfile

import numpy as np

from tests.api.version1.outcomes import collector

PROGRAMS, program = collector()


@program
def entering_again(tf):
    with tf.variable_scope("a") as a, tf.variable_scope("b") as b:
        yield tf.get_variable("v", []), tf.constant(1).name, b.original_name_scope
    with tf.variable_scope("c"), tf.variable_scope(b) as again:
        yield tf.get_variable("w", []), tf.constant(1).name, again.original_name_scope
        yield tf.Variable(0.0, name="w")
    with tf.variable_scope(a, auxiliary_name_scope=False), tf.name_scope(a.original_name_scope):
        yield tf.get_variable("x", []), tf.constant(1).name
    with tf.variable_scope("a"), tf.name_scope("n"):
        yield tf.get_variable("y", []), tf.constant(1).name
    with tf.variable_scope(tf.get_variable_scope(), reuse=True):
        yield tf.get_variable("a/y"), tf.constant(1).name
    yield a.global_variables(), b.trainable_variables(), tf.trainable_variables("a/[xy]")


@program
def odd_names(tf):
    for name in ("", "a/", "a/b", "A", "a"):
        with tf.variable_scope("top"), tf.variable_scope(name) as scope:
            yield scope.name, scope.original_name_scope, tf.get_variable("v", [])
    with tf.name_scope("outer"), tf.variable_scope(""):
        yield tf.constant(1).name
    with tf.name_scope("outer"), tf.variable_scope(tf.VariableScope(False, "made")):
        yield tf.get_variable("v", []), tf.constant(1).name
    yield tf.Variable(0, name="twin"), tf.get_variable("twin", [])
    yield lambda: tf.get_variable("no spaces", []), lambda: tf.get_variable("w:0", [])
    yield lambda: tf.variable_scope(None).__enter__(), lambda: tf.variable_scope(3).__enter__()


@program
def default_names(tf):
    for outer in ("a", "a", None, None):
        with tf.variable_scope(outer, "a") as scope:
            for _ in range(2):
                with tf.variable_scope(None, "layer") as inner:
                    yield inner.name, inner.original_name_scope
    for _ in range(2):
        with tf.variable_scope(scope), tf.variable_scope(None, "layer") as inner:
            yield inner.name
        with tf.variable_scope(tf.get_variable_scope()), tf.variable_scope(None, "x") as inner:
            yield inner.name
    with tf.variable_op_scope([], None, "old") as scope:
        yield scope.name


@program
def reuse(tf):
    with tf.variable_scope("a"):
        v = tf.get_variable("v", [2, 3])
        yield lambda: tf.get_variable("v", [2, 3])
        tf.get_variable_scope().reuse_variables()
        yield tf.get_variable("v") is v, tf.get_variable("v", [None, 3]) is v
        yield lambda: tf.get_variable("w", []), lambda: tf.get_variable("v", [3])
        yield lambda: tf.get_variable("v", dtype=tf.int32)
        for mode in (False, None, tf.AUTO_REUSE):
            with tf.variable_scope("b", reuse=mode) as scope:
                yield str(scope.reuse), lambda: tf.get_variable("new", [])
    yield tf.get_variable_scope().reuse, lambda: tf.variable_scope("b", reuse=1)
    with tf.variable_scope("c", reuse=tf.AUTO_REUSE):
        yield tf.get_variable("v", []) is tf.get_variable("v", [])
    with tf.variable_scope("c", reuse=True) as scope:
        scope._reuse = False
        yield lambda: tf.get_variable("forced", []), scope._name
    with tf.variable_scope("d"):
        tf.Variable(0.0, name="plain")
    with tf.variable_scope("d", reuse=True):
        yield lambda: tf.get_variable("plain")


@program
def initial_values(tf):
    def made(*args, **kwargs):
        with tf.variable_scope(None, "v"):
            return tf.identity(tf.get_variable("v", *args, **kwargs))

    for value in (3, 2.5, [1, 2], np.ones(2), np.int64([1]), tf.zeros([2]), True, "a"):
        yield lambda: tf.shape(made(initializer=value)), lambda: made(initializer=value).dtype
    for initializer in (
        tf.zeros_initializer,
        tf.constant_initializer([1, 2]),
        tf.constant_initializer(np.arange(3)),
        lambda shape, dtype, partition_info: np.full(shape, 2, np.float32),
        lambda shape, **_: tf.fill(shape, 3.0),
        tf.ones([3]),
    ):
        yield lambda: made([3], initializer=initializer)
    yield lambda: made(2, tf.int32), lambda: made([], tf.bool), lambda: made([None])
    yield lambda: made(), lambda: made(dtype=tf.float64, initializer=tf.ones([1]))
    yield lambda: made(dtype=tf.float64, initializer=[1.0])
    yield lambda: made(dtype=tf.float32, initializer=np.ones(1))
    yield lambda: made([2], np.float64, tf.ones_initializer())
    yield lambda: made([2], "int32", tf.constant_initializer(1))
    yield lambda: made([2], initializer=tf.constant_initializer(1, tf.int32))
    yield lambda: made([2.0], initializer=tf.ones_initializer())
    yield lambda: made(initializer=lambda: tf.ones([1]))
    yield lambda: made(tf.ones([2]).shape, initializer=tf.ones_initializer())
    yield lambda: made([tf.ones([2]).shape[0] * 2], initializer=tf.ones_initializer())
    with tf.variable_scope("s", initializer=tf.ones_initializer(), dtype=tf.float64):
        yield made([1]), lambda: made(initializer=[2.0])


@program
def from_other_variables(tf):
    first = tf.get_variable("first", initializer=[1.0, 2.0])
    second = tf.get_variable("second", initializer=first.initialized_value() * 2)
    start = second + 1
    with tf.control_dependencies([tf.placeholder(tf.float32)]):
        third = tf.get_variable("third", initializer=start)
    yield third + 0, first.initializer, first.value().name, first.initial_value


@program
def uninitialized(tf):
    run = tf.get_default_session().run
    for kind in (False, True):
        v = tf.get_variable(f"v{kind}", [1], use_resource=kind)
        yield lambda: run(v), lambda: run(v + 1)
    yield run(tf.report_uninitialized_variables())
    yield lambda: run(tf.assert_variables_initialized())


@program
def regularizers_and_collections(tf):
    with tf.variable_scope("s", initializer=tf.ones_initializer(), regularizer=tf.nn.l2_loss):
        tf.get_variable("a", [4])
        tf.get_variable("b", [4], regularizer=tf.no_regularizer, collections=["mine"])
        tf.get_local_variable("c", [6])
        tf.get_variable("d", [2], trainable=False, regularizer=tf.reduce_sum)
    with tf.variable_scope("s", reuse=True, regularizer=tf.nn.l2_loss):
        tf.get_variable("a")
    losses = tf.get_collection(tf.GraphKeys.REGULARIZATION_LOSSES, "s")
    yield losses, [loss.name.rpartition("/")[0] for loss in losses], tf.get_collection("mine")
    yield tf.global_variables(), tf.local_variables(), tf.trainable_variables()


@program
def custom_getters(tf):
    seen = []

    def scaled(factor):
        def scaling(getter, name, *args, **kwargs):
            seen.append([factor, name, sorted(kwargs), kwargs["trainable"], kwargs["reuse"]])
            return tf.add(getter(name, *args, **kwargs) * factor, 1, name="scaled")

        return scaling

    def stored_wide(getter, name, shape=None, dtype=None, *args, **kwargs):
        return tf.cast(getter(name, shape, tf.float32, *args, **kwargs), dtype)

    ones = tf.ones_initializer()
    with tf.variable_scope("a", custom_getter=scaled(2), initializer=ones):
        with tf.variable_scope("b", custom_getter=scaled(3)):
            v = tf.get_variable("v", [])
        yield v, v.name, tf.get_variable("own", [], custom_getter=scaled(5))
    with tf.variable_scope("half", custom_getter=stored_wide, dtype=tf.float16):
        yield tf.get_variable("v", [], initializer=ones), tf.global_variables()[-1].dtype
    yield seen, lambda: tf.get_variable("bad", [], custom_getter=3)


@program
def in_branches_and_loops(tf):
    def branch():
        with tf.variable_scope("s", reuse=tf.AUTO_REUSE):
            return tf.get_variable("v", [], initializer=tf.ones_initializer()) * 2

    yield tf.cond(tf.constant(True), branch, branch)
    with tf.variable_scope("loop"):
        yield tf.while_loop(lambda x: x < 5, lambda x: x + branch(), [0.0])
    yield tf.global_variables()


@program
def templates(tf):
    def scale(x, start=1.0):
        return tf.multiply(x, tf.get_variable("w", initializer=start), name="y")

    first, second = tf.make_template("t", scale, start=3.0), tf.make_template("t", scale)
    with tf.variable_scope("early"):
        now = tf.make_template("t", scale, create_scope_now_=True)
    with tf.variable_scope("late"):
        results = [first(2.0), second(2.0), now(2.0)]
    results += [first(1.0), now(1.0)]
    yield results, [y.name for y in results], first.variables, now.variable_scope_name
    yield tf.global_variables(), first.trainable_variables, first.name
    unshared = tf.make_template("u", lambda: tf.Variable(0.0))
    yield unshared(), lambda: unshared()
    yield [lambda: tf.make_template("x", scale, unique_name_="one")(1.0)] * 2


@program
def partitioned(tf):
    values = np.arange(14, dtype=np.float32).reshape(7, 2)
    with tf.variable_scope("s", partitioner=tf.fixed_size_partitioner(3)) as scope:
        table = tf.get_variable("table", [7, 2], initializer=values)
        yield tf.get_variable("scalar", []), list(table), tf.convert_to_tensor(table)
    with tf.variable_scope(scope, reuse=True):
        yield list(tf.get_variable("table", [7, 2])), lambda: tf.get_variable("table", [2, 2])
    for strategy in ("mod", "div"):
        yield tf.nn.embedding_lookup(table, [6, 1, 3], strategy)
    yield tf.matmul(tf.ones([1, 7]), table), table.name, table.shape
    for partitioner in (
        tf.variable_axis_size_partitioner(100),
        tf.variable_axis_size_partitioner(100, 1, max_shards=2),
        tf.min_max_variable_partitioner(5, min_slice_size=128),
        tf.fixed_size_partitioner(20),
    ):
        yield partitioner(shape=tf.TensorShape([11, 9]), dtype=tf.float32)
    yield tf.create_partitioned_variables([4, 2], [2, 1], tf.ones_initializer(), name="old")
    tf.train.AdamOptimizer().minimize(tf.reduce_sum(tf.nn.embedding_lookup(table, [1, 2])))
    with tempfile.TemporaryDirectory() as folder:
        tf.global_variables_initializer().run()
        path = tf.train.Saver().save(tf.get_default_session(), f"{folder}/model")
        yield tf.train.list_variables(path), tf.train.load_variable(path, "s/table")


@program
def slices_by_hand(tf):
    info = tf.Variable.SaveSliceInfo
    parts = [tf.Variable(np.full((2, 3), row, np.float32)) for row in (0, 2)]
    yield parts[0]._save_slice_info
    for row, part in zip((0, 2), parts):  # noqa: B905
        part._set_save_slice_info(info("a/w", [4, 3], [row, 0], [2, 3]))
    last = parts[1]._get_save_slice_info()
    yield last.spec, last.to_proto("a").full_name, last.to_proto("b"), info("s", [], [], []).spec
    yield sorted(vars(info(save_slice_info_def=last.to_proto(), import_scope="i")).items())
    with tempfile.TemporaryDirectory() as folder:
        tf.global_variables_initializer().run()
        path = tf.train.Saver().save(tf.get_default_session(), f"{folder}/model")
        yield tf.train.list_variables(path), tf.train.load_variable(path, "a/w")


@program
def slices_in_another_scope(tf):
    with tf.variable_scope("a"):
        tf.get_variable("w", [4], partitioner=tf.fixed_size_partitioner(2))
    for options in ({}, {"export_scope": "a"}):
        exported = tf.train.export_meta_graph(**options)
        with tf.Graph().as_default():
            saver = tf.train.import_meta_graph(exported, import_scope="b")
            infos = [part._save_slice_info for part in tf.global_variables()]
        yield [(info.full_name, info.spec) for info in infos], saver is None


@program
def initializers(tf):
    for shape in ([3, 5], [2, 2, 3]):
        q = tf.reshape(tf.orthogonal_initializer(2.0)(shape), [-1, shape[-1]])
        yield tf.matmul(q, q, len(shape) == 3, len(shape) == 2)
    yield tf.initializers.identity(2.0)([2, 3]), lambda: tf.orthogonal_initializer()([3])
    for name in ("he_normal", "he_uniform", "lecun_normal", "lecun_uniform"):
        drawn = getattr(tf.initializers, name)(seed=1)([2, 20000])
        yield tf.round(tf.reduce_mean(tf.square(drawn)) * 10)
    for initializer in (tf.variance_scaling_initializer(), tf.orthogonal_initializer()):
        yield sorted(initializer.get_config().items())
    yield sorted(tf.truncated_normal_initializer(stddev=0.5).get_config().items())

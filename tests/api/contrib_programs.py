"""contrib's layers, slim and contrib's optimizers in sessions: see `recorded_programs`."""

import contextlib
import io
import tempfile

import numpy as np

from tests.api.layer_programs import collected, with_gradients
from tests.api.session_programs import (
    contrib,
    fill_variables,
    in_session,
    listing,
    numbers,
    outcome,
)

IMAGES = 2, 6, 5, 4


def with_slim(program):
    return in_session(lambda v1, session: program(v1, contrib(v1).slim, session))


def scope_of(tensor):
    return tensor.name.rpartition("/")[0]


def applied(kind, shape, *arguments, named=True, **options):
    """A layer, twice, on a batch of open size. TensorFlow's CPU kernels need channels last."""

    @with_slim
    def program(v1, slim, session):
        x = v1.placeholder(v1.float32, [None, *shape[1:]])
        feed = {x: numbers(*shape)}
        with v1.variable_scope("net"):
            first, _ = (getattr(slim, kind)(x, *arguments, **options) for _ in range(2))
        fill_variables(v1, session)
        values = [
            each for each in v1.nest.flatten(with_gradients(v1, first, [x])) if each is not None
        ]
        return [
            first.name if named else scope_of(first).split("/")[1],
            str(first.shape.as_list()[1:]),
            listing(slim.get_model_variables()),
            listing(v1.get_collection("mine")),
            list(slim.utils.convert_collection_to_dict("ends")),
            collected(v1, session, feed),
            session.run(values, feed),
        ]

    return program


def penalty(weights):
    return (weights * weights)[(0,) * len(weights.shape)]


ENDS = {"outputs_collections": "ends"}
KEPT = {"variables_collections": ["mine"], **ENDS}
FULL = {"weights_regularizer": penalty, "biases_regularizer": penalty, **KEPT}
LAYERS = {
    "fully_connected": applied("fully_connected", (2, 3), 4, **FULL),
    "linear": applied("linear", (2, 3, 2), 4, variables_collections={"biases": ["mine"]}),
    "relu6": applied("relu6", (2, 3), 4, biases_initializer=None),
    "conv1d": applied("conv1d", (2, 6, 3), 2, 3, stride=2, **FULL),
    "conv2d": applied("conv2d", IMAGES, 3, [3, 2], 2, **FULL),
    "conv2d_dilated": applied("conv2d", IMAGES, 3, 2, padding="VALID", rate=2, activation_fn=None),
    "conv3d": applied("conv3d", (1, 3, 3, 3, 2), 2, 2),
    "convolution": applied("convolution", (2, 6, 3), 2, 3),
    "transpose": applied("conv2d_transpose", (2, 3, 2, 2), 3, 3, 2, **FULL),
    "transpose3d": applied("conv3d_transpose", (1, 2, 2, 2, 2), 1, 3, 2, "VALID"),
    "separable": applied("separable_conv2d", IMAGES, 3, 3, 2, stride=2, **FULL),
    "depthwise": applied("separable_conv2d", IMAGES, None, 3, 2, rate=2, **FULL),
    "depthwise_alone": applied(
        "separable_conv2d", IMAGES, None, 3, stride=2, activation_fn=None, biases_initializer=None
    ),
    "in_plane": applied("conv2d_in_plane", IMAGES, [2, 3], **FULL),
    "bias_add": applied("bias_add", IMAGES, regularizer=penalty, **KEPT),
    "max_pool2d": applied("max_pool2d", IMAGES, [3, 2], padding="SAME", **ENDS),
    "avg_pool2d": applied("avg_pool2d", IMAGES, 2, scope="pool", **ENDS),
    "max_pool3d": applied("max_pool3d", (1, 4, 4, 4, 1), 2),
    "avg_pool3d": applied("avg_pool3d", (1, 4, 4, 4, 1), 3, 1),
    "pool": applied("pool", (2, 7, 2), 2, "MAX", dilation_rate=2, named=False, **ENDS),
    "flatten": applied("flatten", IMAGES, **ENDS),
    "softmax": applied("softmax", (2, 3, 4), scope="Predictions"),
    "spatial_softmax": applied("spatial_softmax", IMAGES, 2.0, trainable=False, named=False),
    "maxout": applied("maxout", IMAGES, 2, named=False),
    "dropout": applied("dropout", (2, 3), 0.5, is_training=False, **ENDS),
    "layer_norm": applied("layer_norm", (2, 3, 4), named=False, **KEPT),
    "layer_norm_axes": applied(
        "layer_norm", IMAGES, False, begin_norm_axis=-2, begin_params_axis=2, named=False
    ),
    "instance_norm": applied("instance_norm", IMAGES, named=False, **KEPT),
    "instance_norm_first": applied("instance_norm", IMAGES, named=False, data_format="NCHW"),
    "group_norm": applied("group_norm", IMAGES, 2, named=False, **KEPT),
    "group_norm_first": applied("group_norm", IMAGES, 3, 1, (2, 3), named=False),
    "unit_norm": applied("unit_norm", (2, 3), 1, named=False),
}


def normalized(shape, **options):
    """`batch_norm` in each mode: a Python value, and a placeholder."""

    def in_mode(mode):
        @with_slim
        def program(v1, slim, session):
            x, flag = v1.placeholder(v1.float32, [None, *shape[1:]]), v1.placeholder(v1.bool, [])
            regularizers = {"param_regularizers": {"beta": penalty, "gamma": penalty}}
            training = flag if mode is None else mode
            y = slim.batch_norm(x, 0.8, is_training=training, **regularizers, **KEPT, **options)
            fill_variables(v1, session)
            key = options.get("updates_collections") or v1.GraphKeys.UPDATE_OPS
            found = [
                listing(slim.get_model_variables()),
                listing(v1.get_collection("mine")),
                y.aliases,
            ]
            wanted = with_gradients(v1, y, [x])
            for phase, value in enumerate([True, True, False]):
                feed = {x: numbers(*shape, phase=phase), flag: value}
                found.append(session.run(wanted, feed))
                session.run(v1.get_collection(key), feed)
            return [found, collected(v1, session, feed), session.run(v1.global_variables())]

        return program

    return lambda tf, wrap: [in_mode(mode)(tf, wrap) for mode in (True, False, None)]


SMALL = 3, 2, 2, 2
BATCH_NORMS = {
    "batch_norm": normalized(SMALL, scale=True),
    "batch_norm_flat": normalized((4, 3), scale=True),
    "batch_norm_flat_unfused": normalized((4, 3), scale=True, fused=False),
    "batch_norm_in_place": normalized(SMALL, scale=True, updates_collections=None),
    "batch_norm_sequences": normalized((4, 2, 3), scale=True, updates_collections=None),
    "batch_norm_first": normalized((4, 2, 3), updates_collections=None, data_format="NCHW"),
    "batch_norm_collection": normalized(SMALL, center=False, updates_collections="moves"),
    "batch_norm_debiased": normalized(SMALL, zero_debias_moving_mean=True),
    "batch_norm_weighted": normalized((3, 2), batch_weights=[1.0, 2.0, 0.5]),
    "batch_norm_frozen": normalized(SMALL, trainable=False),
    "batch_norm_frozen_in_place": normalized((4, 3), trainable=False, updates_collections=None),
}


@with_slim
def network(v1, slim, session):
    """The idioms of slim's VGG, ResNet, Inception and MobileNet."""

    @slim.add_arg_scope
    def unit(inputs, depth, outputs_collections=None, scope=None):
        with v1.variable_scope(scope, "bottleneck_v2", [inputs]) as entered:
            assert slim.utils.last_dimension(inputs.get_shape(), min_rank=4) == 3
            ready = slim.batch_norm(inputs, activation_fn=v1.nn.relu, scope="preact")
            shortcut = slim.conv2d(ready, depth, 1, normalizer_fn=None, scope="shortcut")
            residual = slim.separable_conv2d(ready, None, 3, depth_multiplier=1)
            total = shortcut + slim.conv2d(residual, depth, [1, 1], activation_fn=None)
            return slim.utils.collect_named_outputs(outputs_collections, entered.name, total)

    def build(x, reuse):
        with v1.variable_scope("Net", "Net", [x], reuse=reuse) as entered:
            ends = entered.original_name_scope + "_end_points"
            with slim.arg_scope([slim.conv2d, slim.max_pool2d, unit], outputs_collections=ends):
                net = slim.repeat(x, 2, slim.conv2d, 3, [3, 3], scope="conv1")
                net = slim.repeat(slim.max_pool2d(net, [2, 2], scope="pool1"), 1, slim.conv2d, 3, 1)
                net = slim.dropout(unit(unit(net, 3), 3), is_training=False)
                net = slim.stack(net, slim.conv2d, [(2, [1, 1]), (3, 1)], scope="head")
                net = slim.stack(slim.flatten(net), slim.linear, [4, 2])
            return net, list(slim.utils.convert_collection_to_dict(ends, clear_collection=True))

    normal = {"normalizer_fn": slim.batch_norm, "weights_regularizer": slim.l2_regularizer(0.1)}
    with slim.arg_scope([slim.conv2d, slim.separable_conv2d], **normal):  # noqa: SIM117
        with slim.arg_scope([slim.batch_norm], scale=True, epsilon=0.1) as defaults:
            pass
    with slim.arg_scope(defaults):
        built = [build(v1.constant(numbers(*IMAGES)), reuse) for reuse in (None, True)]
    fill_variables(v1, session)
    text = io.StringIO()
    with contextlib.redirect_stdout(text):
        sizes = slim.model_analyzer.analyze_vars(v1.trainable_variables()[:3], print_info=True)
    found = [
        slim.get_variables("Net/head", "beta"),
        slim.get_variables_by_name("biases"),
        slim.get_variables_by_suffix("wise_weights", "Net/bottleneck_v2_1"),
        slim.get_variables_to_restore(["Net/conv1", "Net/Stack"], [".*BatchNorm"]),
        slim.filter_variables(v1.global_variables(), ["preact"], ["moving"]),
        [slim.get_unique_variable("Net/Stack/fully_connected_1/biases")],
    ]
    return [
        [[session.run(net), ends] for net, ends in built],
        collected(v1, session, {}),
        [text.getvalue(), str(sizes), [listing(each) for each in found]],
        session.run(slim.losses.get_total_loss()),
    ]


@with_slim
def scoped_variables(v1, slim, session):
    with slim.arg_scope(
        [slim.model_variable, slim.variable], trainable=False, collections=["mine"]
    ):
        slim.fully_connected(v1.ones([1, 2]), 2)
        slim.variable("plain", [1], collections=None)
        slim.model_variable("counts", [2], v1.int32, v1.zeros_initializer())
    with v1.variable_scope("parted", partitioner=v1.fixed_size_partitioner(2)):
        slim.batch_norm(v1.ones([2, 4]), updates_collections=None)
    slim.local_variable(0, name="seen")
    slim.global_variable(0, name="kept")
    keys = "mine", "variables", "trainable_variables", "model_variables", "local_variables"
    return [listing(v1.get_collection(key)) for key in keys]


@with_slim
def lookups(v1, slim, session):
    ids = v1.constant([[2, 0, 2], [1, 1, 0]])
    x = v1.constant([1.0, 2.0])
    found = [
        slim.embed_sequence(ids, 3, 2, scope="words"),
        slim.embed_sequence(ids, unique=True, scope="words", reuse=True),
        slim.embed_sequence(ids, 4, 1),
        slim.one_hot_encoding(ids, 3, 0.9, 0.1),
        v1.gradients(slim.scale_gradient(x, 0.5) ** 2, x),
    ]
    fill_variables(v1, session)
    return [
        listing(slim.get_model_variables()),
        session.run(found),
        list(session.run(slim.dense_to_sparse(ids, 2))),
    ]


@with_slim
def weights(v1, slim, session):
    x = v1.constant(numbers(2, 3))
    regularizers = [
        slim.l1_regularizer(0.5),
        slim.l2_regularizer(v1.constant(0.5), "decay"),
        slim.l1_l2_regularizer(0.5, 0.25),
        slim.l1_l2_regularizer(0.0, 0.25),
        slim.sum_regularizer([slim.l1_regularizer(0.0), slim.l2_regularizer(1.0)]),
    ]
    penalties = [each(x) for each in regularizers]
    penalties.append(slim.apply_regularization(regularizers[0], [x, 2 * x]))
    starts = [
        slim.variance_scaling_initializer(1.5, mode, uniform, seed=2)(shape)
        for mode in ("FAN_IN", "FAN_OUT", "FAN_AVG")
        for uniform in (True, False)
        for shape in ([2], [2, 1, 2, 3])
    ]
    return [[each.name for each in penalties], session.run([penalties, starts])]


@with_slim
def restoring(v1, slim, session):
    first, second = (slim.model_variable(name, [2, 2]) for name in ("a/w", "b/w"))
    fill_variables(v1, session)
    found = []
    with tempfile.TemporaryDirectory() as folder:
        path = v1.train.Saver([first]).save(session, folder + "/model")
        slim.assign_from_values_fn({"a/w": np.arange(4), "b/w:0": np.eye(2)})(session)
        found.append(session.run([first, second]))
        slim.assign_from_checkpoint_fn(path, [first, second], ignore_missing_vars=True)(session)
        found.append(session.run([first, second]))
        session.run(*slim.assign_from_checkpoint(path, {"a/w": second}))
        found.append(session.run(second))
        found.append(outcome(lambda: slim.assign_from_checkpoint(path, [second])))
        found.append(outcome(lambda: slim.assign_from_checkpoint_fn(path, [second])(session)))
        found.append(str(slim.assign_from_checkpoint_fn(path, [second], True)))
        framework = contrib(v1).framework
        framework.init_from_checkpoint(checkpoint_dir=folder, assignment_map={"a/": "b/"})
        session.run(second.assign(np.eye(2)))
        session.run(second.initializer)
        found.append(session.run(second))
        found.append(str(framework.list_variables(checkpoint_dir=folder)))
        found.append(framework.load_variable(checkpoint_dir=folder, name="a/w"))
        found.append(framework.load_checkpoint(filepattern=path).get_tensor("a/w"))
    return found


def trained(make_step):
    """Three steps on a model with sparse gradients and update ops."""

    @with_slim
    def program(v1, slim, session):
        rows = slim.embed_sequence([0, 2, 2], 4, 2)
        normal = slim.batch_norm(slim.linear(rows, 2, biases_initializer=None), 0.5, epsilon=0.5)
        loss = v1.reduce_sum(v1.square(normal - numbers(3, 2)))
        step = make_step(v1, contrib(v1), loss)
        fill_variables(v1, session)
        losses = [session.run(step) for _ in range(3)]
        return [
            listing(v1.global_variables()),
            [each.op.name for each in v1.get_collection(v1.GraphKeys.SUMMARIES)],
            [each for each in losses if each is not None],
            session.run(v1.global_variables()),
        ]

    return program


def optimized(rate, optimizer, **options):
    return trained(
        lambda v1, old, loss: old.layers.optimize_loss(
            loss, v1.train.get_or_create_global_step(), rate, optimizer, **options
        )
    )


def minimized(kind, *arguments, **options):
    return trained(
        lambda v1, old, loss: getattr(old.opt, kind)(*arguments, **options).minimize(loss)
    )


def descent(v1):
    return v1.train.GradientDescentOptimizer(0.1)


TRAINING = {
    "optimize_adam": optimized(0.1, "Adam", clip_gradients=0.5),
    "optimize_momentum": optimized(
        0.1,
        "Momentum",
        gradient_multipliers={"fully_connected/weights:0": 0.5},
        learning_rate_decay_fn=lambda rate, step: rate / 2,
        summaries=["gradients", "gradient_norm", "learning_rate"],
        name="fit",
    ),
    "optimize_plainly": optimized(
        0.1, "SGD", update_ops=[], increment_global_step=False, gradient_noise_scale=0.0
    ),
    "slim_step": trained(
        lambda v1, old, loss: old.slim.learning.create_train_op(
            loss,
            descent(v1),
            clip_gradient_norm=0.3,
            summarize_gradients=True,
            gradient_multipliers={"BatchNorm/beta": 0.01},
        )
    ),
    "training_step": trained(
        lambda v1, old, loss: old.training.create_train_op(
            loss,
            descent(v1),
            None,
            [],
            v1.trainable_variables()[:2],
            old.training.clip_gradient_norms_fn(0.2),
        )
    ),
    "lazy_adam": minimized("LazyAdamOptimizer", 0.1),
    "nadam": minimized("NadamOptimizer", 0.1),
    "ada_max": minimized("AdaMaxOptimizer", 0.1),
}


@in_session
def decayed(v1, session):
    """The gradients are constant, since TensorFlow may decay a variable before it is read."""
    opt = contrib(v1).opt
    optimizers = [
        opt.AdamWOptimizer(0.05, 0.1),
        opt.MomentumWOptimizer(0.05, 0.1, 0.9, use_nesterov=True),
        opt.extend_with_decoupled_weight_decay(v1.train.AdagradOptimizer)(0.05, learning_rate=0.1),
    ]
    steps = []
    for number, optimizer in enumerate(optimizers):
        table, x = (v1.Variable(numbers(3, 2), use_resource=number == 1) for _ in range(2))
        loss = v1.reduce_sum(v1.gather(table, [0, 2, 2]) + 3 * x)
        steps.append(
            optimizer.apply_gradients(
                optimizer.compute_gradients(loss), decay_var_list=[x] if number == 2 else None
            )
        )
    session.run(v1.global_variables_initializer())
    for _ in range(3):
        session.run(steps)
    return [listing(v1.global_variables()), session.run(v1.global_variables())]


@in_session
def averaged(v1, session):
    x = v1.Variable([1.0, 2.0], name="x")
    optimizer = contrib(v1).opt.MovingAverageOptimizer(descent(v1), 0.5)
    early = outcome(optimizer.swapping_saver)
    step = optimizer.minimize(v1.reduce_sum(x * x))
    session.run(v1.global_variables_initializer())
    session.run(step)
    with tempfile.TemporaryDirectory() as folder:
        path = optimizer.swapping_saver().save(session, folder + "/model")
        v1.train.Saver().restore(session, path)
    lone = outcome(lambda: optimizer.swapping_saver([x]))
    return [early, lone, listing(v1.global_variables()), session.run(v1.global_variables())]


@with_slim
def loops(v1, slim, session):
    x = v1.Variable(1.0, name="x")
    step = slim.learning.create_train_op(v1.exp(x), descent(v1))
    with tempfile.TemporaryDirectory() as folder:
        first = slim.learning.train(step, folder, number_of_steps=3)
        path = v1.train.latest_checkpoint(folder)
        found = [first, path[len(folder) :], v1.train.load_variable(path, "x")]
        v1.get_default_graph()._unsafe_unfinalize()
        hooks = [v1.train.StopAtStepHook(last_step=5)]
        return [*found, contrib(v1).training.train(step, folder, hooks=hooks)]


@in_session
def scipy_minimizing(v1, session):
    x, y = v1.Variable([7.0, 7.0], dtype=v1.float64), v1.Variable([[2.0]], dtype=v1.float64)
    target, unused = v1.placeholder(v1.float64, []), v1.Variable(np.float64(1))
    loss = v1.reduce_sum(v1.square(x - target)) + v1.square(y[0, 0] + 1)
    limits = {"equalities": [x[0] - 1], "inequalities": [x[1] - 4], "method": "SLSQP"}
    found = []
    for options in ({}, {"var_to_bounds": {x: ([4, 0], np.inf)}}, limits, {"var_list": [y]}):
        session.run(v1.global_variables_initializer())
        optimizer, seen = contrib(v1).opt.ScipyOptimizerInterface(loss, **options), []
        optimizer.minimize(session, {target: 3}, [loss], loss_callback=seen.append)
        found.append([seen[0], [np.round(each, 3) for each in session.run([x, y, unused])]])
    return found


@in_session
def summarizing(v1, session):
    layers = contrib(v1).layers
    x = v1.nn.relu6(v1.constant([-1.0, 0.0, 7.0, 2.0]), "act")
    v1.add_to_collection(v1.GraphKeys.ACTIVATIONS, x)
    layers.summarize_activations()
    layers.summarize_tensors([x, v1.constant(2.0, name="two")])
    layers.summarize_collection(v1.GraphKeys.ACTIVATIONS, "other")
    values = v1.Summary.FromString(session.run(v1.summary.merge_all())).value
    return [[each.tag, np.float32(each.simple_value)] for each in values]


@in_session
def settings(v1, session):
    def new():
        return contrib(v1).training.HParams(
            rate=0.1, size=2, name="a", on=True, dims=[1, 2], free=None
        )

    texts = "rate=1e-3,size=-4, name=b/c.d,on=false,dims=[3, 4,5]", "on=1,name=", "", "rate=2,"
    wrong = (
        "size=1.5",
        "other=1",
        "size=1,size=2",
        "dims=3",
        "size=[1]",
        "size",
        "on=no",
        "dims[0]=1",
    )
    changed = new()
    changed.add_hparam("extra", 1.5)
    changed.del_hparam("name")
    changed.set_hparam("rate", 1)
    changed.size = 9
    return [
        [new().parse(text).to_json(sort_keys=True) for text in texts],
        [outcome(lambda text=text: new().parse(text)) for text in wrong],
        [
            outcome(lambda value=value: new().set_hparam("size", value))
            for value in (1.0, True, "1")
        ],
        outcome(lambda: new().override_from_dict({"other": 1})),
        outcome(lambda: new().add_hparam("rate", 1.0)),
        outcome(lambda: new().get("rate", "fast")),
        [repr(changed), str("extra" in changed), str(changed.get("absent", 3))],
        str(new().parse_json('{"dims": [7], "free": "x"}')),
    ]


@in_session
def nesting(v1, session):
    nest = contrib(v1).framework.nest
    deep = {"b": [(1, 2), 3], "a": 4}
    found = [
        nest.flatten_up_to({"a": 0, "b": [0, 0]}, deep),
        nest.map_structure_up_to([0, 0], lambda x, y: len(x) + y, [(1, 2), (3,)], [5, 6]),
        nest.flatten_with_joined_string_paths(deep),
        list(nest.yield_flat_paths(deep)),
        sorted(nest.map_structure_with_paths(lambda path, x: path, deep).items()),
        sorted(nest.flatten_dict_items({(1, (2, 3)): ("a", ("b", "c"))}).items()),
        [nest.is_sequence(each) for each in (deep, "ab")],
    ]
    return [
        *map(str, found),
        *(outcome(lambda x=x: nest.flatten_up_to([0, 0], x)) for x in (1, [1], (1, 2))),
    ]


@with_slim
def mistakes(v1, slim, session):
    x, flat, open_ = v1.ones(IMAGES), v1.ones([2, 3]), v1.placeholder(v1.float32, [None] * 4)
    loss = v1.reduce_sum(slim.linear(flat, 1, scope="taken"))
    attempts = [
        lambda: slim.linear(flat, 1, scope="taken"),
        lambda: slim.linear(flat, 1, scope="absent", reuse=True),
        lambda: slim.linear(flat, 1, reuse=True),
        lambda: slim.conv2d(flat, 1, 1),
        lambda: slim.convolution(flat, 1, 1),
        lambda: slim.conv2d(open_, 1, 1),
        lambda: slim.conv2d(x, 1, 1, data_format="HWCN"),
        lambda: slim.conv2d(x, 1, 2, stride=2, rate=2),
        lambda: slim.separable_conv2d(open_, None, 1),
        lambda: slim.max_pool2d(x, [1, 2, 3]),
        lambda: slim.max_pool2d(x, 2, data_format="NWC"),
        lambda: slim.batch_norm(open_),
        lambda: slim.batch_norm(open_, updates_collections=None),
        lambda: slim.batch_norm(x, renorm=True, updates_collections=None),
        lambda: slim.batch_norm(x, is_training=1, updates_collections=None),
        lambda: slim.layer_norm(open_),
        lambda: slim.layer_norm(flat, begin_norm_axis=2),
        lambda: slim.group_norm(x, 3),
        lambda: slim.maxout(x, 3),
        lambda: slim.stack(flat, slim.linear, 3),
        lambda: slim.embed_sequence([1]),
        lambda: slim.arg_scope([v1.nn.relu]).__enter__(),
        lambda: slim.arg_scope(slim.conv2d).__enter__(),
        lambda: slim.l2_regularizer(1),
        lambda: slim.l2_regularizer(-1.0),
        lambda: slim.variance_scaling_initializer(mode="fan_in"),
        lambda: slim.apply_regularization(slim.l2_regularizer(1.0)),
        lambda: slim.optimize_loss(loss, None, 0.1, "Newton"),
        lambda: slim.optimize_loss(loss, None, 1, "SGD"),
        lambda: slim.optimize_loss(loss, None, None, "SGD"),
        lambda: slim.optimize_loss(loss, None, 0.1, "SGD", clip_gradients=1),
        lambda: slim.optimize_loss(loss, None, 0.1, "SGD", summaries=["speed"]),
        lambda: slim.learning.train(loss, None, number_of_steps=0),
        lambda: slim.get_variables_to_restore(exclude="taken"),
    ]
    return [f"{number}:{outcome(attempt)}" for number, attempt in enumerate(attempts)]


OTHERS = (
    "network scoped_variables lookups weights restoring decayed averaged loops scipy_minimizing "
    "summarizing settings nesting mistakes"
)
PROGRAMS = {
    **LAYERS,
    **BATCH_NORMS,
    **TRAINING,
    **{name: globals()[name] for name in OTHERS.split()},
}

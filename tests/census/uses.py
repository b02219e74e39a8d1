"""One small use of each row of version 2. TensorFlow 1.15 runs these too, on Python 3.7.

A use is a function of the row's object, and of the `Given` of `harness.py`, which holds `ARRAYS`.
"""

from collections import namedtuple

import numpy as np

ARRAYS = {
    "x": np.float32([[0.25, -0.75, 0.5], [-0.125, 0.875, 0.625]]),
    "y": np.float32([[0.5, 2.5, 0.5], [1.5, 0.25, 3.0]]),
    "odd": np.float32([1.5, np.nan, -np.inf, 2.5, -0.75]),
    "v": np.float32([3, -1, 2]),
    "square": np.float32([[4, 1], [1, 3]]),
    "lower": np.float32([[2, 0], [1, 4]]),
    "ids": np.int32([1, 0, 1]),
    "pair": np.int32([2, 0]),
    "mask": np.array([[True, False, True], [True, True, True]]),
    "flags": np.array([True, False, False]),
    "image": np.float32(np.arange(12) * 5 % 13 / 13).reshape(2, 2, 3),
    "batch": np.float32(np.arange(12) * 7 % 11 - 4).reshape(1, 2, 3, 2),
    "kernel": np.float32([1, -2, 0.5, 3, 0, 1, -1, 2]).reshape(1, 2, 2, 2),
}

Use = namedtuple("Use", "function modes")
USES = {}

EVERY_MODE = ("eager", "traced", "session")
VERSION_2 = ("eager", "traced")
EAGER = ("eager",)
SESSION = ("session",)


def use(names, function=None, modes=EVERY_MODE):
    """Give the rows `names`, without their `tf.`, a use. With no function, this decorates one."""
    if function is None:
        return lambda function: use(names, function, modes)
    for name in names.split():
        assert f"tf.{name}" not in USES, name
        USES[f"tf.{name}"] = Use(function, modes)
    return function


def use_in_session(names, function=None):
    return use(names, function, SESSION)


def raised(call):
    try:
        call()
    except Exception as error:
        return type(error).__name__
    return None


def after(t, op):
    with t.tf.control_dependencies([] if op is None else [op]):
        return t.tf.identity(t.v)


# Types and constants

use(
    "float16 bfloat16 float32 float64 int8 int16 int32 int64 uint8 uint16 complex64 complex128",
    lambda it, t: [it, it.size, t.tf.cast(t.tf.cast(t.y * 1.01, it), "float32")],
)
use("uint32 uint64", lambda it, t: [it, it.max, t.tf.constant([1, 4000000000], it)])
use("bool", lambda it, t: t.tf.cast(t.ids, it))
use("string", lambda it, t: t.tf.constant(["a", "bc"], it))
use("DType", lambda it, t: [isinstance(t.x.dtype, it), it(3)])
use("as_dtype", lambda f, t: [f("half"), f(np.int16), f(float)])
use("newaxis", lambda it, t: t.v[:, it])
use("__version__", lambda it, t: it.split(".")[:2], EAGER)
use("Tensor", lambda it, t: [isinstance(t.x, it), isinstance(ARRAYS["x"], it)])
use("TensorShape", lambda it, t: [it([2, None]).merge_with([None, 3]).as_list(), it(None).rank])
use("TensorSpec", lambda it, t: [it([None, 3]).is_compatible_with(z) for z in (t.x, t.v)])
use("UnconnectedGradients", lambda it, t: list(it))
use("image.ResizeMethod.BICUBIC", lambda it, t: t.tf.image.resize(t.image, [1, 3], it), VERSION_2)
use("image.ResizeMethod.BILINEAR", lambda it, t: t.tf.image.resize(t.image, [1, 3], it))

# Element by element

use(
    """abs acos asin asinh atan atanh cos cosh exp identity negative ones_like sigmoid sign sin sinh
    square tan tanh zeros_like math.abs math.acos math.cos math.erf math.log1p math.sigmoid math.sin
    math.tanh nn.leaky_relu nn.relu nn.sigmoid nn.softplus nn.tanh""",
    lambda f, t: f(t.x),
)
use("sqrt acosh math.log math.lgamma math.rsqrt", lambda f, t: f(t.y + 1))
use(
    "floor round math.ceil math.floor math.is_inf math.is_nan math.rint math.round",
    lambda f, t: f(t.odd),
)
use(
    """add subtract multiply divide maximum minimum equal not_equal less less_equal greater
    greater_equal math.equal math.floormod math.mod""",
    lambda f, t: f(t.x, t.y),
)
use("pow", lambda f, t: f(t.y, t.x))
use("logical_and logical_or", lambda f, t: f(t.mask, t.flags))
use("logical_not", lambda f, t: f(t.mask))
use("bitwise.right_shift", lambda f, t: f(t.ids * -20 + 9, 2))
use("add_n", lambda f, t: f([t.x, t.y, t.x]))
use("cast", lambda f, t: f(t.x * 5, "int32"))
use("saturate_cast", lambda f, t: f(t.x * 400, "uint8"))
use("clip_by_value", lambda f, t: f(t.x, -0.5, 0.5))
use("clip_by_norm", lambda f, t: f(t.x, 0.5))
use("clip_by_global_norm", lambda f, t: f([t.x, t.v], 2.0))
use("where", lambda f, t: [f(t.mask, t.x, t.y), f(t.flags)])

# Along axes

use(
    """argmax argmin argsort sort cumsum norm reduce_logsumexp reduce_max reduce_mean reduce_min
    reduce_prod reduce_sum linalg.norm math.count_nonzero math.cumprod math.l2_normalize
    math.reduce_logsumexp math.reduce_max math.reduce_mean math.reduce_min math.reduce_prod
    math.reduce_std math.reduce_sum math.reduce_variance nn.log_softmax nn.softmax expand_dims
    unstack""",
    lambda f, t: f(t.x, axis=1),
)
use("reduce_all reduce_any math.reduce_all math.reduce_any", lambda f, t: f(t.mask, axis=1))
use("math.top_k nn.top_k", lambda f, t: tuple(f(t.x, 2)))
use("nn.moments", lambda f, t: f(t.x, [0]))
use("math.unsorted_segment_sum", lambda f, t: f(t.v, t.ids, 3))
use("searchsorted", lambda f, t: f([0.0, 2.0, 2.5], t.v))
use("unique", lambda f, t: tuple(f(t.ids)))
use("math.invert_permutation", lambda f, t: f(t.tf.concat([t.pair, [1]], 0)))

# Arrays

use("shape size rank transpose linalg.matrix_transpose linalg.adjoint", lambda f, t: f(t.x))
use("constant convert_to_tensor", lambda f, t: [f([[1, 2]]), f(1.5), f([1], dtype="float64")])
use("zeros ones", lambda f, t: [f([1, 2]), f(t.pair + 1, "int32")])
use("fill", lambda f, t: f(t.pair + 1, 7.0))
use("eye", lambda f, t: f(2, 3))
use("range", lambda f, t: [f(t.pair[0]), f(1, 2, 0.25)])
use("linspace", lambda f, t: f(t.v[1], t.v[0], 3))
use("meshgrid", lambda f, t: f(t.ids, t.pair))
use("one_hot", lambda f, t: f(t.pair, 3))
use("concat stack", lambda f, t: f([t.x, t.y], 1))
use("split", lambda f, t: f(t.x, [1, 2], 1))
use("reshape", lambda f, t: f(t.x, [-1, 2]))
use("squeeze", lambda f, t: f(t.x[:1]))
use("tile", lambda f, t: f(t.v, [2]))
use("repeat", lambda f, t: f(t.v, t.ids + 1))
use("reverse", lambda f, t: f(t.x, [1]))
use("pad", lambda f, t: f(t.v, [[1, 2]], "REFLECT"))
use("slice", lambda f, t: f(t.x, [0, 1], [1, -1]))
use("broadcast_to", lambda f, t: f(t.v, [2, 3]))
use("broadcast_dynamic_shape", lambda f, t: f(t.pair + 1, [4]))
use("ensure_shape", lambda f, t: f(t.x, [None, 3]))
use("gather", lambda f, t: f(t.x, t.pair, axis=1))
use("gather_nd", lambda f, t: f(t.x, [[1, 2], [0, 1]]))
use("nn.embedding_lookup", lambda f, t: f(t.square, t.ids))
use("boolean_mask", lambda f, t: f(t.x, t.mask))
use("scatter_nd", lambda f, t: f(t.ids[:, None], t.v, [3]))
use(
    "tensor_scatter_nd_update tensor_scatter_nd_add tensor_scatter_nd_sub",
    lambda f, t: f(t.v, t.pair[:, None], [10.0, 20.0]),
)
use("dynamic_partition", lambda f, t: f(t.v, t.ids, 2))
use("dynamic_stitch", lambda f, t: f([t.pair, [1]], [t.v[:2], [9.0]]))
use("sparse.to_dense", lambda f, t: f(t.tf.SparseTensor([[0, 1], [1, 0], [1, 1]], t.v, [2, 2])))
use("IndexedSlices", lambda f, t: t.tf.convert_to_tensor(f(t.x, t.pair, t.tf.constant([3, 3]))))
use("is_tensor", lambda f, t: [f(t.x), f(ARRAYS["x"])])
use("get_static_value", lambda f, t: f(t.tf.constant([1, 2])))

# Matrices

use("matmul linalg.matmul", lambda f, t: f(t.x, t.y, transpose_b=True))
use("linalg.matvec", lambda f, t: f(t.x, t.v))
use("einsum", lambda f, t: f("ij,kj->ki", t.x, t.y))
use("tensordot", lambda f, t: f(t.x, t.y, [[1], [1]]))
use(
    "linalg.cholesky linalg.diag_part linalg.inv linalg.tensor_diag_part linalg.trace",
    lambda f, t: f(t.square),
)
use("linalg.slogdet linalg.qr", lambda f, t: tuple(f(t.square)))
use("linalg.eigh", lambda f, t: [abs(part) for part in f(t.square)])
use("linalg.cholesky_solve linalg.triangular_solve", lambda f, t: f(t.lower, t.x))
use("linalg.LinearOperatorLowerTriangular", lambda f, t: f(t.square).solve(t.x))
use("linalg.band_part", lambda f, t: f(t.x, 0, 1))
use("linalg.diag", lambda f, t: f(t.pair))
use("linalg.set_diag", lambda f, t: f(t.x, [7.0, 8.0]))
use("linalg.global_norm", lambda f, t: f([t.x, t.v]))

# Networks

use(
    "nn.conv2d nn.depthwise_conv2d",
    lambda f, t: f(t.batch, t.kernel, [1, 1, 1, 1], "VALID"),
)
use("nn.convolution", lambda f, t: f(t.batch, t.kernel, padding="SAME"))
use("nn.conv2d_transpose nn.conv_transpose", lambda f, t: f(t.batch, t.kernel, [1, 2, 3, 2], 1))
use("nn.avg_pool nn.max_pool nn.max_pool2d", lambda f, t: f(t.batch, 2, 2, "SAME"))
use("nn.bias_add", lambda f, t: f(t.x, t.v))
use("nn.batch_normalization", lambda f, t: f(t.x, t.v, t.y, 0.5, 2.0, 0.001))
use("nn.l2_loss nn.zero_fraction", lambda f, t: f(t.lower))
use("nn.dropout", lambda f, t: f(t.y, rate=0.5, seed=2))
use(
    "nn.softmax_cross_entropy_with_logits nn.sigmoid_cross_entropy_with_logits",
    lambda f, t: f(labels=t.y / t.tf.reduce_sum(t.y, 1, True), logits=t.x),
)
use("nn.sparse_softmax_cross_entropy_with_logits", lambda f, t: f(labels=t.pair, logits=t.x))
use("raw_ops.FusedBatchNormV2", lambda f, t: f(**batch_norm_inputs(t))[:3])


def batch_norm_inputs(t):
    return {"x": t.batch, "scale": t.v[:2], "offset": t.v[1:], "mean": [], "variance": []}


@use("nn.nce_loss")
def _(f, t):
    sampled = t.tf.constant([1], "int64"), [[0.5], [0.25]], [0.125]
    labels = t.tf.cast(t.pair[:, None], "int64")
    return f(t.tf.transpose(t.x), t.v, labels, t.square, 1, 3, sampled_values=sampled)


@use("raw_ops.BlockLSTMV2", modes=VERSION_2)
def _(f, t):
    weights, peephole = t.tf.reshape(t.kernel, [2, 4]), t.tf.zeros([1])
    return f(
        seq_len_max=3, x=t.v[:, None, None], cs_prev=[[0.5]], h_prev=[[0.25]], w=weights,
        wci=peephole, wcf=peephole, wco=peephole, b=t.tf.ones([4]),
    )[-1]  # fmt: skip


# Random numbers and initializers

use("random.normal random.uniform random.truncated_normal", lambda f, t: f([3], seed=2))
use("random.shuffle", lambda f, t: f(t.tf.range(6), seed=2))
use("random.categorical", lambda f, t: f(t.x, 4, seed=2))
use("random.set_seed", lambda f, t: [f(7), t.tf.random.uniform([2])], EAGER)
use(
    "zeros_initializer ones_initializer initializers.ones initializers.zeros", lambda f, t: f()([2])
)
use("constant_initializer", lambda f, t: f([1, 2])([2, 1]))
use("random_normal_initializer random_uniform_initializer", lambda f, t: f(seed=2)([3]))
use("initializers.RandomNormal initializers.random_normal", lambda f, t: f(seed=2)([3]))

# Images

use("image.resize", lambda f, t: f(t.image, [1, 3]))
use("image.convert_image_dtype", lambda f, t: f(t.image, t.tf.uint8))
use(
    "image.adjust_brightness image.adjust_contrast image.adjust_hue image.adjust_saturation",
    lambda f, t: f(t.image[:1], 0.25),
)
use("image.random_brightness image.random_hue", lambda f, t: f(t.image[:1], 0.25, seed=2))
use("image.random_contrast image.random_saturation", lambda f, t: f(t.image[:1], 0.5, 1.5, seed=2))
use("image.random_flip_left_right", lambda f, t: [f(t.image[:1], seed=n) for n in (1, 2, 3)])
use("image.rgb_to_grayscale", lambda f, t: f(t.image))
use("image.grayscale_to_rgb", lambda f, t: f(t.image[:1, :, :1]))
use("image.crop_to_bounding_box", lambda f, t: f(t.image, 1, 0, 1, 2))
use("image.extract_patches", lambda f, t: f(t.batch, [1, 2, 2, 1], [1, 2, 2, 1], [1] * 4, "VALID"))
use(
    "image.sample_distorted_bounding_box",
    lambda f, t: tuple(f([20, 30, 3], [[[0.1, 0.2, 0.8, 0.9]]], seed=2)),
)
use(
    "image.non_max_suppression_with_scores",
    lambda f, t: f([[0, 0, 1, 1], [0, 0, 1, 0.9], [0, 2, 1, 3]], t.v, 3, 0.5),
)
use(
    "image.decode_image io.decode_png",
    lambda f, t: f(t.tf.image.encode_png(t.tf.cast(t.image * 255, "uint8"))),
)
use("image.decode_jpeg", lambda f, t: f(t.tf.image.encode_jpeg(gray(t)), channels=3))
use("image.encode_jpeg", lambda f, t: t.tf.image.decode_jpeg(f(gray(t), quality=50)))


def gray(t):
    return t.tf.fill([1, 2, 1], t.tf.cast(t.v[0] * 33, "uint8"))


# Gradients


@use("GradientTape stop_gradient")
def _(_, t):
    v = t.v
    with t.tf.GradientTape() as tape:
        tape.watch(v)
        result = v * v * t.tf.stop_gradient(v)
    return tape.gradient(result, v)


@use("UnconnectedGradients.NONE UnconnectedGradients.ZERO")
def _(it, t):
    v, x = t.v, t.x
    with t.tf.GradientTape() as tape:
        tape.watch([v, x])
        result = x * x
    return tape.gradient(result, v, unconnected_gradients=it)


@use("gradients")
def _(f, t):
    return t.tf.function(lambda v: f(v * v, v))(t.v)


@use("custom_gradient")
def _(f, t):
    v = t.v
    with t.tf.GradientTape() as tape:
        tape.watch(v)
        result = f(lambda z: (z * z, lambda dy: dy * 7))(v)
    return result, tape.gradient(result, v)


# Functions, graphs and control flow

use("function", lambda f, t: f(lambda a, b=2: {"sum": a + b})(t.v))
use("cond", lambda f, t: f(t.flags[1], lambda: t.tf.ones([3]), lambda: t.v * 2))
use("while_loop", lambda f, t: f(lambda i, v: i < 3, lambda i, v: (i + 1, v * 2), (0, t.v))[1])
use("map_fn", lambda f, t: f(t.tf.reduce_max, t.x))
use("py_function", lambda f, t: f(lambda v: v.numpy()[::-1].copy(), [t.v], t.tf.float32))
use("TensorArray", lambda f, t: f(t.tf.float32, 2).unstack(t.x).read(1))
use("TensorArray.stack", lambda f, t: f(t.tf.TensorArray(t.tf.float32, 1).write(0, t.v)))
use("no_op", lambda f, t: after(t, f()))
use("group", lambda f, t: after(t, f(t.x, t.y)))
use("executing_eagerly", lambda f, t: f(), ("eager", "session"))
use("nest.flatten", lambda f, t: str(f({"b": [1, (2,)], "a": 3})))
use("nest.map_structure", lambda f, t: str(f(max, {"a": (1, 5)}, {"a": (2, 3)})))
use("nest.pack_sequence_as", lambda f, t: str(f({"b": [0], "a": 0}, [1, 2])))
use("autograph.to_graph", lambda f, t: f(halved_until_small)(t.v[0]))
use("autograph.experimental.do_not_convert", lambda f, t: t.tf.function(f(lambda v: v + 1))(t.v))


def halved_until_small(value):
    while value > 1:
        value /= 2
    return value


@use("autograph.experimental.set_loop_options", modes=VERSION_2)
def _(_, t):
    tf = t.tf

    @tf.function
    def doubled(value):
        while value < 100:
            tf.autograph.experimental.set_loop_options(maximum_iterations=2)
            value = tf.add(value, value)
        return value

    return doubled(t.v[0])


@use("Graph Operation name_scope")
def _(_, t):
    with t.tf.Graph().as_default() as graph, t.tf.name_scope("outer"):
        op = t.tf.add(1, 2, name="sum").op
    return op.name, isinstance(op, t.tf.Operation), len(graph.get_operations())


@use("init_scope")
def _(f, t):
    with f():
        return t.tf.executing_eagerly()


@use("device")
def _(f, t):
    with t.tf.Graph().as_default(), f("/cpu:0"):
        return t.tf.constant(1).device


@use("register_tensor_conversion_function")
def _(f, t):
    kind = type("Two", (), {})
    f(kind, lambda value, dtype=None, name=None, as_ref=False: t.tf.constant(2.0))
    return t.tf.multiply(t.v, kind())


use("Assert", lambda f, t: after(t, f(t.flags[0], [t.v])))
use("debugging.assert_equal", lambda f, t: [f(1, 1) and 0, raised(lambda: f(1, 2))], EAGER)
use("debugging.assert_rank", lambda f, t: [after(t, f(t.x, 2)), raised(lambda: f(t.x, 1))])
use(
    "debugging.check_numerics debugging.assert_all_finite",
    lambda f, t: [f(t.v, "Fine"), raised(lambda: f(t.odd, "Odd"))],
    EAGER,
)
use("errors.NotFoundError errors.OutOfRangeError", lambda it, t: it(None, None, "Why").error_code)

# Variables and training

use("Variable", lambda f, t: f([1.0, 2.0, 3.0]).assign_add(t.v) * 1)
use("VariableAggregation.NONE VariableAggregation.ONLY_FIRST_REPLICA", lambda it, t: it.value)
use(
    "VariableSynchronization.AUTO VariableSynchronization.ON_READ",
    lambda it, t: t.tf.Variable(1.0, synchronization=it).trainable,
)


@use("control_dependencies")
def _(f, t):
    variable = t.tf.Variable([0.0, 0.0, 0.0])
    with f([variable.assign(t.v)]):
        return variable.read_value() + 1


@use("Module")
def _(f, t):
    module = f(name="outer")
    with module.name_scope:
        module.parts = [t.tf.Variable(1.0, name="a"), t.tf.Variable(2, False, name="b")]
    return [variable.name for variable in module.variables], len(module.trainable_variables)


@use("variable_creator_scope")
def _(f, t):
    with f(lambda create, **options: create(**{**options, "initial_value": 5.0})):
        return t.tf.Variable(1.0).read_value()


@use("optimizers.Adam optimizers.Adamax optimizers.Nadam optimizers.SGD")
def _(f, t):
    variable, optimizer = t.tf.Variable([1.0, 2.0, 3.0]), f(0.1)
    for gradient in (t.v, t.v * t.v):
        optimizer.apply_gradients([(gradient, variable)])
    return variable.read_value()


use("optimizers.Optimizer", lambda it, t: isinstance(t.tf.optimizers.SGD(), it))


@use("train.ExponentialMovingAverage", modes=VERSION_2)
def _(f, t):
    with t.tf.init_scope():
        variable, averages = t.tf.Variable([1.0, 2.0, 3.0]), f(0.75)
        averages.apply([variable])
    variable.assign(t.v)
    averages.apply([variable])
    return averages.average(variable)


@use("train.Coordinator")
def _(f, t):
    coordinator = f()
    with coordinator.stop_on_exception():
        raise KeyError
    return coordinator.should_stop(), raised(coordinator.join)


# Devices

use("DeviceSpec.from_string", lambda f, t: f("/job:a/cpu:1").to_string())
use("config.experimental.list_physical_devices", lambda f, t: str(f("CPU")))
use("config.experimental.list_logical_devices", lambda f, t: str(f("CPU")), VERSION_2)
use("config.experimental.VirtualDeviceConfiguration", lambda f, t: f(64).memory_limit)
use("config.experimental.set_memory_growth", lambda f, t: raised(lambda: f(cpu(t), True)))
use(
    "config.set_soft_device_placement",
    lambda f, t: [f(True), t.tf.config.get_soft_device_placement()],
)


def cpu(t):
    return t.tf.config.experimental.list_physical_devices("CPU")[0]


@use("config.experimental.set_virtual_device_configuration")
def _(f, t):
    limited = t.tf.config.experimental.VirtualDeviceConfiguration(64)
    return raised(lambda: f(cpu(t), [limited]))


@use("config.experimental_run_functions_eagerly", modes=EAGER)
def _(f, t):
    f(True)
    try:
        return t.tf.function(lambda: t.tf.executing_eagerly())()
    finally:
        f(False)


# Datasets, text and files


def first(dataset):
    return next(iter(dataset))


def numbers(t):
    return t.tf.data.Dataset.from_tensor_slices(t.v)


use("data.Dataset", lambda it, t: first(it.range(9).skip(2).batch(3)), VERSION_2)
use("data.Dataset.from_tensor_slices", lambda f, t: first(f({"x": t.x})), VERSION_2)
use("data.Dataset.zip", lambda f, t: first(f((numbers(t), numbers(t).skip(1)))), VERSION_2)
use(
    "data.Dataset.from_generator",
    lambda f, t: first(f(lambda: iter([4, 5]), t.tf.int32).batch(2)),
    VERSION_2,
)
use("data.Options", lambda f, t: first(numbers(t).with_options(f())), VERSION_2)
use("data.experimental.AUTOTUNE", lambda it, t: [it, first(numbers(t).map(abs, it))], VERSION_2)
use(
    "data.experimental.CsvDataset",
    lambda f, t: first(f(t.file("a.csv", "1,b\n"), [t.tf.float32, t.tf.string])),
    VERSION_2,
)
use(
    "data.Dataset.list_files",
    lambda f, t: t.tf.io.read_file(first(f(t.file("a.txt", "Text")[:-3] + "*"))),
    VERSION_2,
)
use("io.decode_csv", lambda f, t: f(["1,a", ",b"], [[7], [""]]))
use("strings.to_hash_bucket_fast", lambda f, t: f(["a", "longer words"], 1000))
use("io.read_file", lambda f, t: f(t.file("a.txt", "Text")))
use("io.gfile.GFile", lambda f, t: f(t.file("a.txt", "One\nTwo")).readlines())
use("io.gfile.exists", lambda f, t: [f(t.file("a.txt", "")), f(str(t.folder / "b.txt"))])
use("io.gfile.listdir", lambda f, t: [bool(t.file("a.txt", "")), f(str(t.folder))])
use("io.gfile.rmtree", lambda f, t: [bool(t.file("a", "")), f(str(t.folder)), t.folder.mkdir()])


@use("lookup.StaticHashTable lookup.TextFileInitializer")
def _(_, t):
    tf, path = t.tf, t.file("words.txt", "a\nb\n")
    words = tf.lookup.TextFileInitializer(path, tf.string, -2, tf.int64, -1)
    return tf.lookup.StaticHashTable(words, -1).lookup(tf.constant(["b", "c"]))


@use("data.TFRecordDataset io.TFRecordWriter", modes=VERSION_2)
def _(_, t):
    path = t.file("a.tfrecord", "")
    with t.tf.io.TFRecordWriter(path) as writer:
        writer.write(b"record")
    return first(t.tf.data.TFRecordDataset(path))


@use(
    """io.FixedLenFeature io.VarLenFeature io.parse_single_example train.BytesList train.Example
    train.Feature train.Features train.FloatList train.Int64List"""
)
def _(_, t):
    tf, train = t.tf, t.tf.train
    features = {
        "a": train.Feature(bytes_list=train.BytesList(value=[b"x", b"y"])),
        "b": train.Feature(float_list=train.FloatList(value=[0.5])),
        "c": train.Feature(int64_list=train.Int64List(value=[3, -4])),
    }
    record = train.Example(features=train.Features(feature=features)).SerializeToString()
    wanted = {"a": tf.io.VarLenFeature(tf.string), "c": tf.io.FixedLenFeature([2], tf.int64)}
    parsed = tf.io.parse_single_example(record, wanted)
    return [parsed["a"].values, parsed["c"]]


CHECKPOINT = __file__.rpartition("census")[0] + "saving/stored/checkpoints/plait_v2"
use("train.list_variables", lambda f, t: str(f(CHECKPOINT)[:3]))
use("train.load_checkpoint", lambda f, t: f(CHECKPOINT).get_tensor("float32"))
SAVERS = __file__.rpartition("census")[0] + "saving/stored/savers"
use("train.latest_checkpoint", lambda f, t: f(SAVERS)[len(SAVERS) :])
use("train.get_checkpoint_state", lambda f, t: f(SAVERS).model_checkpoint_path[len(SAVERS) :])
use("train.checkpoints_iterator", lambda f, t: len(list(f(SAVERS, timeout=0))))


@use("train.Checkpoint train.CheckpointManager", modes=EAGER)
def _(_, t):
    held = t.tf.train.Checkpoint(count=t.tf.Variable(3))
    manager = t.tf.train.CheckpointManager(held, str(t.folder), max_to_keep=1)
    paths = [manager.save(), manager.save()]
    held.count.assign(0)
    held.restore(manager.latest_checkpoint).assert_consumed()
    return [int(held.count), int(held.save_counter), manager.checkpoints == paths[1:]]


use("saved_model.DEFAULT_SERVING_SIGNATURE_DEF_KEY", lambda key, t: key, modes=VERSION_2)


@use("saved_model.load saved_model.save", modes=EAGER)
def _(_, t):
    model = t.tf.Module()
    model.scale = t.tf.Variable(t.v)
    model.apply = t.tf.function(lambda x: x * model.scale, [t.tf.TensorSpec([None, 3])])
    t.tf.saved_model.save(model, str(t.folder))
    loaded = t.tf.saved_model.load(str(t.folder))
    return [loaded.apply(t.x), loaded.signatures["serving_default"](t.y), list(loaded.signatures)]

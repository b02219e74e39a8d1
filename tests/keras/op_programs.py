"""A call of nearly every function of `keras.ops` and `keras.random`, with its gradients."""

import functools

import keras
import numpy as np
from keras import ops

from tests.keras.models import floats, integers

ARRAYS = {
    "x": floats(3, 4),
    "y": floats(3, 4, seed=1),
    "unit": abs(np.tanh(floats(3, 4, seed=2))),
    "gaps": np.where(integers(4, 3, 4) == 0, np.float32("nan"), floats(3, 4)),
    "v": floats(4, seed=3),
    "square": floats(3, 3) @ floats(3, 3).T + 2 * np.eye(3, dtype=np.float32),
    "i": integers(4, 3, 4) + 1,
    "j": integers(3, 3, 4, seed=1),
    "ids": np.int32([2, 0, 2]),
    "cube": floats(2, 4, 3),
    "image": abs(np.tanh(floats(2, 4, 6, 3))),
    "volume": floats(1, 2, 4, 2, 2),
}
KERNEL = floats(2, 2, 3, 3)
SHEARS = np.float32([[1, 0.2, 0, 0, 1, 1, 0, 0]] * 2)
CORNERS = np.float32([[[0, 0], [0, 3], [5, 0], [5, 3]]] * 2)
METHODS = "bilinear", "nearest", "bicubic", "lanczos3"
PROGRAMS = {}


def program(subject, call, gradient, fixed, traces):
    """`call` takes the function and those of `ARRAYS` that it names, with an open first size."""
    names = call.__code__.co_varnames[1 : call.__code__.co_argcount]

    def run(tf, wrap):
        def with_gradients(*inputs):
            sources = [x for x in inputs if x.dtype.is_floating]
            with tf.GradientTape() as tape:
                tape.watch(sources)
                found = list(map(tf.convert_to_tensor, tf.nest.flatten(call(subject, *inputs))))
                found = [ops.view_as_real(y) if y.dtype.is_complex else y for y in found]
                targets = [tf.sin(y) for y in found if y.dtype.is_floating]
            if not (gradient and targets):
                return found
            return found, tape.gradient(targets, sources, unconnected_gradients="zero")

        arrays = [ARRAYS[name] for name in names]
        shapes = [a.shape if fixed else [None, *a.shape[1:]] for a in arrays]
        specs = [tf.TensorSpec(shape, a.dtype) for shape, a in zip(shapes, arrays, strict=True)]
        staged = wrap(with_gradients, input_signature=specs) if traces else with_gradients
        return staged(*map(tf.constant, arrays))

    return run


def use(names, call, gradient=True, fixed=False, traces=True):
    """The options are for what fails or changes on TensorFlow too. `fixed` leaves no size open."""
    for name in names.split():
        root = keras if name.startswith("random.") else ops
        key = name
        while key in PROGRAMS:
            key += "+"
        subject = functools.reduce(getattr, name.split("."), root)
        PROGRAMS[key] = program(subject, call, gradient, fixed, traces)


use(
    """abs absolute angle arcsinh arctan argmax argmin argsort array average cbrt ceil celu conj
    conjugate convert_to_tensor copy corrcoef cos cosh count_nonzero cov cumprod cumsum deg2rad diff
    elu erf erfc exp exp2 expm1 fabs flip fliplr flipud floor gelu glu hard_shrink hard_sigmoid
    hard_silu hard_swish hard_tanh i0 imag isreal layer_normalization leaky_relu log_sigmoid
    log_softmax logsumexp median ndim negative norm normalize ones_like rad2deg ravel real
    reciprocal relu relu6 rms_normalization rot90 round selu shape sigmoid sign signbit silu sin
    sinc sinh size soft_shrink softmax softplus softsign sort sparse_plus sparse_sigmoid sparsemax
    square squareplus stop_gradient swish tan tanh tanh_shrink transpose trapezoid tril triu trunc
    zeros_like diagonal trace is_tensor""",
    lambda f, x: f(x),
)
use("arccos arcsin arctanh erfinv lgamma log log10 log1p log2 rsqrt sqrt", lambda f, unit: f(unit))
use("arccosh", lambda f, unit: f(unit + 1))
use(
    "amax amin argmax argmin logsumexp max mean median min norm prod ptp std sum var",
    lambda f, x: [f(x, axis=0), f(x, axis=-1, keepdims=True), f(x)],
)
use("max mean prod sum var cumsum sqrt median sort abs sign round signbit", lambda f, i: f(i))
use(
    """nanargmax nanargmin nancumprod nancumsum nanmax nanmean nanmedian nanmin nanprod nanstd
    nansum nanvar""",
    lambda f, gaps: f(gaps, axis=1),
)
use("isfinite isinf isnan isneginf isposinf nan_to_num", lambda f, gaps, j: f(ops.divide(gaps, j)))
use("nanpercentile nanquantile percentile quantile", lambda f, x: f(x, [0.2, 0.7], axis=0))
use("all any logical_not", lambda f, x: f(x > 0))
use("logical_and logical_or logical_xor", lambda f, x, y: f(x > 0, y > 0))
use(
    """add allclose append arctan2 cdist copysign divide divide_no_nan equal floor_divide fmax fmin
    fmod greater greater_equal heaviside hypot inner isclose kron less less_equal logaddexp
    logaddexp2 maximum minimum mod multiply nextafter not_equal outer polar subtract true_divide
    vdot tensordot""",
    lambda f, x, y: f(x, y),
)
use("add divide floor_divide mod multiply power maximum", lambda f, x, i: [f(x, i), f(i, 2)])
use("float_power gammainc power", lambda f, unit: f(unit, unit + 1))
use("ldexp", lambda f, x, j: f(x, j))
use(
    """bitwise_and bitwise_left_shift bitwise_or bitwise_right_shift bitwise_xor left_shift
    right_shift""",
    lambda f, i, j: f(i, j),
)
use("gcd lcm", lambda f, i, j: f(i, j), fixed=True)
use("isin", lambda f, i, j: f(i, j), traces=False)
use("bitwise_invert bitwise_not nonzero unique", lambda f, j: f(j))
use("unique", lambda f, j: f(j, axis=1, return_inverse=True, return_counts=True))
use("bincount", lambda f, ids, j, x: [f(ids, minlength=5), f(j), f(j, x)], gradient=False)
use("column_stack concatenate dstack hstack stack vstack", lambda f, x, y: f([x, y]))
use("array_split split", lambda f, x: f(x, 2, axis=1))
use("hsplit dsplit vsplit", lambda f, cube: f(cube, [1]), fixed=True)
use("unstack", lambda f, x: f(x, axis=1))
use("bartlett", lambda f: f(4), traces=False)
use("blackman eye hamming hanning identity tri", lambda f: f(4))
use("empty ones zeros", lambda f, x: f(ops.shape(x)))
use("empty_like", lambda f, x: ops.shape(f(x)))
use("arange geomspace linspace logspace", lambda f: f(1, 3, 2))
use("kaiser", lambda f: f(5, 3.0))
use("full", lambda f, x: f(ops.shape(x), 2.5))
use("argpartition expand_dims full_like repeat roll tile top_k", lambda f, x: f(x, 2))
use("broadcast_to", lambda f, v, x: f(v, ops.shape(x)))
use("cast saturate_cast", lambda f, x: [f(x * 50, "int8"), f(x, "float16")])
use("view", lambda f, x: [f(x, "int32") % 1000, f(x, "uint8")])
use("view_as_complex", lambda f, x: f(x[:, :2]))
use("view_as_real", lambda f, x: f(ops.view_as_complex(x[:, :2])))
use("clip threshold", lambda f, x: f(x, -0.5, 0.5))
use("correlate", lambda f, v: [f(v, v[:2], mode) for mode in ("valid", "same", "full")])
use("cross", lambda f, x, y: f(x[:, :3], y[:, 1:]))
use("diag diagflat vander", lambda f, v: f(v))
use("diag", lambda f, x: f(x, 1))
use("digitize", lambda f, x, i: [f(x, [-0.5, 0.0, 1.0]), f(i, np.int32([1, 3]))])
use("dot matmul", lambda f, x, v, cube: [f(x, v), f(cube, x)])
use("einsum", lambda f, x, cube: [f("abc,cd->abd", cube, x), f("abc,cb->a", cube, x)])
use("get_item", lambda f, x: f(x, (slice(1, None), 2)))
use("histogram", lambda f, v: f(v, 4), gradient=False)
use("meshgrid", lambda f, v: f(v, v[:2]))
use("moveaxis swapaxes", lambda f, cube: f(cube, 0, 2))
use("pad", lambda f, x: [f(x, [[1, 0], [2, 1]], m) for m in ("constant", "reflect", "symmetric")])
use("rearrange", lambda f, cube: f(cube, "b (h w) c -> b h (w c)", h=2))
use("reshape", lambda f, x: f(x, (-1, 2)))
use("searchsorted", lambda f, v, x: f(ops.sort(v), x[0]), fixed=True)
use("select", lambda f, x, y: f([x > 0.5, y > 0], [x, y], 2.0))
use("squeeze", lambda f, x: f(x[:, :1], 1))
use("take", lambda f, x, ids: [f(x, ids - 1, 0), f(x, ids)])
use("take_along_axis", lambda f, x, j: f(x, j, 1))
use("unravel_index", lambda f, ids: f(ids, (2, 2)))
use("where", lambda f, x, y: [f(x > 0, x, y), f(x > 0)])

use(
    "cholesky cholesky_inverse det inv logdet matrix_rank pinv qr slogdet",
    lambda f, square: f(square),
    fixed=True,
)
use("lu_factor", lambda f, square: f(square), gradient=False, fixed=True)
use("eigh svd", lambda f, square: [abs(part) for part in f(square)], fixed=True)
use("eig", lambda f, square: ops.sort(ops.real(f(square)[0])), gradient=False, fixed=True)
use("lstsq solve solve_triangular", lambda f, square, x: f(square, x), fixed=True)
use("matrix_power", lambda f, square: f(square / 3, 3), fixed=True)
use("jvp", lambda f, x, y: f(ops.tanh, (x,), (y,)))
use("fft fft2 ifft2 irfft", lambda f, x, y: f((x, y)))
use("rfft", lambda f, x: f(x))
use("extract_sequences", lambda f, x: f(x, 2, 1))
use("stft", lambda f, x: f(ops.tile(x, (1, 3)), 4, 2, 4))
use("istft", lambda f, cube: f((cube, cube * 2), 4, 2, 4))
use("in_top_k", lambda f, ids, x: f(ids, x, 2))
use("segment_max segment_min segment_prod segment_sum", lambda f, x, ids: f(x, ids // 2, 2))

use("adaptive_average_pool adaptive_max_pool", lambda f, image: f(image, (3, 4)))
use("average_pool max_pool", lambda f, image, cube: [f(image, 3, 2, "same"), f(cube, 2)])
use("average_pool max_pool", lambda f, volume: f(volume, 2))
use("conv conv_transpose depthwise_conv", lambda f, image: f(image, KERNEL, 2, "same"))
use("conv conv_transpose depthwise_conv", lambda f, cube: f(cube, KERNEL[0], dilation_rate=2))
use("conv conv_transpose", lambda f, volume: f(volume, floats(2, 2, 2, 2, 2)))
use("conv", lambda f, image: f(image, KERNEL[:, :, :1]))
use("separable_conv", lambda f, image: f(image, KERNEL, floats(1, 1, 9, 2)))
use("batch_normalization", lambda f, x, v: f(x, v, v * v, -1, v, v))
use("moments", lambda f, x: f(x, [0]))
use(
    "binary_crossentropy categorical_crossentropy",
    lambda f, unit, x: [f(unit, x, True), f(unit, ops.sigmoid(x))],
)
use("sparse_categorical_crossentropy", lambda f, ids, unit: [f(ids, unit), f(ids, unit, True)])
use("one_hot multi_hot", lambda f, j: f(j, 4))
use("ctc_loss", lambda f, cube: f(np.int32([[1, 2], [2, 0]]), cube, [2, 1], [4, 3]))
use("ctc_decode", lambda f, cube: [f(cube, [4, 3], s) for s in ("greedy", "beam_search")], False)
use("dot_product_attention", lambda f, image: f(image, image * 2, image, is_causal=True))
use("space_to_depth unfold", lambda f, image: f(image, 2), fixed=True)
use("depth_to_space", lambda f, image: f(ops.tile(image, (1, 1, 1, 4)), 2))
use("fold", lambda f, cube: f(cube, (2, 4), 2))
use("psnr", lambda f, x, y: f(x, y, 2.0))

use("associative_scan", lambda f, x: f(ops.add, x), fixed=True)
use("cond", lambda f, x: f(x[0, 0] > 0, lambda: x * x, lambda: -x))
use("switch", lambda f, x, ids: f(ids[0], [ops.sin, ops.cos, ops.tanh], x))
use("fori_loop", lambda f, x: f(0, 3, lambda _, y: ops.tanh(y) + x, x))
use("while_loop", lambda f, x: f(lambda n, y: n < 9, lambda n, y: (n + 1, y * x), (0, x), 2))
use("scan", lambda f, x: f(lambda total, row: (total * row + 1, total + row), x[0], x))
use("map vectorized_map", lambda f, x: f(lambda row: row * row[0], x))
use("grad", lambda f, x: f(lambda y: ops.sum(y**3))(x))
use("custom_gradient", lambda f, x: f(lambda y: (y * y, lambda upstream: upstream * 3))(x))
use("slice", lambda f, x, ids: f(x, [1, ids[0]], [2, 2]))
use("slice_update", lambda f, x, y, ids: f(x, ids[:2], y[:1, :2]), gradient=False)
use("scatter", lambda f, x, ids: f(ids[:, None], x, (4, 4)))
use(
    "scatter_update",
    lambda f, x, y: [
        f(x, ops.array([[2], [0]]), y[:2], how) for how in (None, "add", "max", "min", "mul")
    ],
)

use(
    """image.gaussian_blur image.hsv_to_rgb image.rgb_to_grayscale image.rgb_to_hsv
    image.sobel_edges""",
    lambda f, image: f(image),
)
use(
    "image.affine_transform",
    lambda f, image: f(image, SHEARS),
)
use("image.crop_images image.pad_images", lambda f, image: f(image, 1, 1, 0, 2))
use("image.elastic_transform", lambda f, image: f(image, 2.0, 1.0, seed=1), fixed=True)
use("image.extract_patches", lambda f, image: f(image, 2))
use("image.extract_patches_3d", lambda f, volume: f(volume, 2))
use("image.reconstruct_patches", lambda f, image: f(ops.image.extract_patches(image, 2), (2, 2)))
use("image.map_coordinates", lambda f, x, unit: f(x, unit[:2] * 3, 1, "reflect"), fixed=True)
use("image.perspective_transform", lambda f, image: f(image, CORNERS, CORNERS * 0.9 + 0.15))
use(
    "image.resize",
    lambda f, image: [f(image, (3, 5), how) for how in METHODS],
)
use("image.resize", lambda f, image: f(image, (3, 3), antialias=True, crop_to_aspect_ratio=True))
use("image.resize", lambda f, image: f(image, (3, 3), pad_to_aspect_ratio=True))
use(
    "image.scale_and_translate", lambda f, x: f(x, (3, 2), [1.0, 0.5], [0.0, 0.3], (0, 1), "linear")
)
use("image.ssim", lambda f, image: f(image, image**2, filter_size=3))

use("random.normal random.truncated_normal random.uniform", lambda f, x: f(ops.shape(x), seed=1))
use("random.beta", lambda f: f((3,), 2.0, 3.0, seed=1))
use("random.binomial", lambda f: f((3,), 9.0, 0.4, seed=1))
use("random.gamma", lambda f: f((3,), 2.0, seed=1))
use("random.randint", lambda f, x: f(ops.shape(x), 2, 9, seed=1))
use("random.categorical", lambda f, x: f(x, 5, seed=1))
use("random.dropout", lambda f, x: [f(x, 0.4, seed=1), f(x, 0.4, (None, 1), seed=2)])
use("random.shuffle", lambda f, x: [f(x, seed=1), f(x, 1, seed=2)])

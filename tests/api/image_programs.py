"""Calls of `tf.image`, each a function of `tf` and one input: see `recorded_programs`."""

import functools

import numpy as np

TOLERANCES = 1e-4, 2e-5

_draws = np.random.RandomState(0)
BATCH = _draws.uniform(size=(3, 5, 7, 3)).astype(np.float32)
IMAGE, BYTES = BATCH[0], _draws.randint(0, 256, (5, 7, 3)).astype(np.uint8)
BOX = [[[0.1, 0.2, 0.6, 0.9]]]
PROGRAMS = {}


def run(function, array, gradient, tf, wrap):
    """The outputs, and then the gradient of the sum of their sines, if TensorFlow has one."""

    def results(x):
        if not gradient:
            return function(tf, x)
        with tf.GradientTape() as tape:
            tape.watch(x)
            outputs = tf.nest.flatten(function(tf, x))
            total = tf.add_n([tf.reduce_sum(tf.sin(y)) for y in outputs])
        return [*outputs, tf.convert_to_tensor(tape.gradient(total, x))]

    tf.random.set_seed(5)
    try:
        return wrap(results, autograph=False)(tf.constant(array))
    finally:
        tf.random.set_seed(None)


def call(path, x, *arguments, gradient=False, **keywords):
    def program(tf, x):
        module, _, name = path.rpartition(".")
        return getattr((tf.compat.v1 if module else tf).image, name)(x, *arguments, **keywords)

    name = f"{path} {x.dtype}{x.shape} {arguments} {keywords}"
    PROGRAMS[name] = functools.partial(run, program, x, gradient)


def program(x, gradient=False):
    def add(function):
        PROGRAMS[function.__name__] = functools.partial(run, function, x, gradient)

    return add


for method in [
    "bilinear",
    "nearest",
    "bicubic",
    "area",
    "lanczos3",
    "lanczos5",
    "gaussian",
    "mitchellcubic",
]:
    for antialias in (False, True):
        call("resize", IMAGE, [8, 3], method, antialias=antialias, gradient=method != "area")
for method in range(4):
    call("v1.resize_images", BYTES, [3, 9], method, align_corners=method % 2 == 0)
call("v1.resize_bicubic", BATCH, [2, 3])
call("v1.resize_image_with_pad", IMAGE, 4, 9)
call("resize", BATCH, [4, 4], preserve_aspect_ratio=True)
call("resize", BYTES, [5, 7])
call("resize_with_pad", BATCH, 6, 3, gradient=True)
for dtype in ("float32", "float16", "uint16", "int8", "int32"):
    call("convert_image_dtype", BYTES, dtype)
call("convert_image_dtype", IMAGE * 2 - 0.5, "uint8", saturate=True)
call("convert_image_dtype", IMAGE, "int16")
for name in [
    "flip_left_right",
    "flip_up_down",
    "transpose",
    "rot90",
    "per_image_standardization",
    "rgb_to_grayscale",
    "rgb_to_hsv",
    "rgb_to_yiq",
    "rgb_to_yuv",
    "yiq_to_rgb",
    "yuv_to_rgb",
    "total_variation",
]:
    call(name, IMAGE, gradient=True)
for name in ("image_gradients", "sobel_edges", "transpose"):
    call(name, BATCH, gradient=True)
for name in ("rgb_to_grayscale", "per_image_standardization"):
    call(name, BYTES)
call("hsv_to_rgb", IMAGE)
call("grayscale_to_rgb", IMAGE[..., :1], gradient=True)
call("rot90", BATCH, -1)
call("central_crop", BATCH, 0.5, gradient=True)
call("crop_to_bounding_box", IMAGE, 1, 2, 3, 4, gradient=True)
call("pad_to_bounding_box", BYTES, 1, 2, 7, 9)
call("resize_with_crop_or_pad", BATCH, 8, 4, gradient=True)
call("crop_and_resize", BATCH, BOX[0], [2], [3, 4], gradient=True)
call("extract_patches", BATCH, [1, 2, 2, 1], [1, 3, 3, 1], [1, 1, 1, 1], "SAME", gradient=True)
for name in ("brightness", "contrast", "gamma", "hue", "saturation"):
    call(f"adjust_{name}", IMAGE, 0.3, gradient=name in ("brightness", "contrast", "gamma"))
    call(f"adjust_{name}", BYTES, 0.3)
for prefix, seed in (("random", 3), ("stateless_random", (1, 2))):
    for name in ("flip_left_right", "flip_up_down"):
        call(f"{prefix}_{name}", IMAGE, seed)
        call(f"{prefix}_{name}", BATCH, seed)
    for name in ("brightness", "hue"):
        call(f"{prefix}_{name}", IMAGE, 0.4, seed)
    for name in ("contrast", "saturation"):
        call(f"{prefix}_{name}", IMAGE, 0.4, 1.5, seed)
    call(f"{prefix}_crop", IMAGE, [2, 3, 3], seed)
call("sample_distorted_bounding_box", np.int32([90, 61, 3]), BOX, 7)
call("v1.sample_distorted_bounding_box", np.int32([90, 61, 3]), BOX, 7, 8)
call("non_max_suppression", BATCH.ravel()[:80].reshape(20, 4), IMAGE.ravel()[:20], 9, 0.2)


@program(np.int32([90, 61, 3]))
def many_crops(tf, size):
    draw = tf.image.stateless_sample_distorted_bounding_box
    return tf.stack([draw(size, BOX, (n, 1), 0.7, [0.3, 3.0])[2] for n in range(12)])


@program(np.int32(6))
def turns_given_as_a_tensor(tf, k):
    return tf.image.rot90(IMAGE, k)


@program(BATCH.ravel()[:80].reshape(20, 4))
def soft_suppression(tf, boxes):
    return tf.image.non_max_suppression_with_scores(boxes, boxes[:, 0], 9, soft_nms_sigma=0.5)


@program(BATCH, gradient=True)
def likeness(tf, x):
    other = BATCH[::-1] * 0.2 + BATCH * 0.8
    return [
        tf.image.psnr(x, other, 1.0),
        tf.image.ssim(x, other, 1.0, filter_size=3),
        tf.image.ssim(x, other, 1.0, filter_size=4, return_index_map=True),
        tf.image.ssim_multiscale(x, other, 1.0, (0.4, 0.6), filter_size=2),
    ]


@program(BYTES)
def likeness_of_bytes(tf, x):
    return tf.image.psnr(x, BYTES // 2, 255), tf.image.ssim(x, BYTES // 2, 255, filter_size=3)

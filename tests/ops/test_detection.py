"""Suppression against a plain reference, and compiled crops and dilations against the kernels."""

import numpy as np
import pytest

import plait as tf
from plait._src.core.application import run_kernel
from plait._src.core.registry import OPS
from plait._src.runtime import exchange

ODDITIES = [np.nan, np.inf, -np.inf, -0.0, 0.0]
TRIALS = 30
pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")


@pytest.fixture
def random():
    return np.random.default_rng(0)


@pytest.fixture
def called_back(monkeypatch):
    names = []
    monkeypatch.setattr(
        exchange, "run_kernel", lambda op, *x: names.append(op.name) or run_kernel(op, *x)
    )
    return names


def forms(name, **attributes):
    """An op as its NumPy kernel, and as a compiled function of open sizes."""
    op, functions = OPS[name], []

    def kernel(*arrays):
        return run_kernel(op, list(map(np.asarray, arrays)), op.signature.complete(attributes))

    def compiled(*arrays):
        if not functions:
            specs = [tf.TensorSpec([None] * x.ndim, x.dtype) for x in arrays]
            functions.append(tf.function(lambda *inputs: op(*inputs, **attributes), specs))
        return [x.numpy() for x in tf.nest.flatten(functions[0](*arrays))]

    return kernel, compiled


def assert_same(found, expected, tolerance=0):
    for x, y in zip(found, expected, strict=True):
        assert x.shape == np.shape(y)
        np.testing.assert_allclose(x, y, tolerance, tolerance)


def numbers(random, shape, low=-2, oddities=ODDITIES):
    """With many ties."""
    values = random.integers(8 * low, 17, shape) / 8
    is_odd = random.random(shape) < random.choice([0, 0.05])
    return np.where(is_odd, random.choice(oddities, shape), values).astype(np.float32)


def overlap_of(box, others):
    low, high = (end(box[:2], box[2:]) for end in (np.minimum, np.maximum))
    lows, highs = (end(others[:, :2], others[:, 2:]) for end in (np.minimum, np.maximum))
    shared = np.maximum(np.minimum(high, highs) - np.maximum(low, lows), 0).prod(1)
    return np.where(shared > 0, shared / ((high - low).prod() + (highs - lows).prod(1) - shared), 0)


def plain_choice(boxes, scores, limit, overlap, least=-np.inf, sigma=0):
    scores, left, chosen = scores.copy(), np.flatnonzero(scores > least), []
    while len(left) and len(chosen) < limit:
        chosen.append(left[scores[left].argmax()])
        left = left[left != chosen[-1]]
        ratios = overlap_of(boxes[chosen[-1]], boxes[left])
        if sigma:
            scores[left] *= np.exp(-0.5 / sigma * ratios * ratios)
        left = left[scores[left] > least if sigma else ratios <= overlap]
    return np.array(chosen, int), scores[chosen]


def thresholds(random):
    overlap, least = random.choice([0, 0.25, 0.5, 1]), random.choice([-np.inf, -1, 0, 0.5, np.nan])
    return np.float32(overlap), np.float32(least)


def candidates(random, low=-2):
    count, limit = random.choice([0, 1, 9, 40, 300]), np.int32(random.choice([0, 3, 17, 200]))
    return numbers(random, (count, 4)), numbers(random, count, low), limit, *thresholds(random)


@pytest.mark.parametrize(("version", "arity"), [(2, 4), (3, 5)])
def test_suppression(random, called_back, version, arity):
    runs = forms(f"NonMaxSuppressionV{version}")
    for _ in range(TRIALS):
        inputs = candidates(random)[:arity]
        for run in runs:
            assert_same(run(*inputs), plain_choice(*inputs)[:1])
    assert not called_back


@pytest.mark.parametrize("pads", [False, True])
@pytest.mark.parametrize(("sigma", "low"), [(0, -2), (2, 0), (2, -2)])
def test_suppression_with_scores(random, called_back, sigma, low, pads):
    runs = forms("NonMaxSuppressionV5", pad_to_max_output_size=pads)
    for _ in range(TRIALS):
        inputs = *candidates(random, low), np.float32(sigma)
        found = plain_choice(*inputs)
        expected = [np.pad(x, (0, inputs[2] - len(x) if pads else 0)) for x in found]
        for run in runs:
            assert_same(run(*inputs), [*expected, len(found[0])], 1e-5 * sigma)
    assert bool(called_back) == bool(sigma and low)


@pytest.mark.parametrize("flag", [False, True])
def test_suppression_by_class(random, called_back, flag):
    runs = forms("CombinedNonMaxSuppression", pad_per_class=flag, clip_boxes=not flag)
    for _ in range(TRIALS):
        batch, count, classes = random.integers(3), random.choice([0, 5, 50]), random.integers(1, 7)
        boxes = numbers(random, (batch, count, random.choice([1, classes]), 4))
        scores, rest = numbers(random, (batch, count, classes)), thresholds(random)
        each, total = random.integers(1, [12, 40], dtype=np.int32)
        rows = np.zeros((batch, min(total, each * classes) if flag else total, 6))
        counts = np.zeros(batch)
        for image in range(batch):
            found = []
            for kind in range(classes):
                own = boxes[image, :, kind % boxes.shape[2]]
                pairs = zip(*plain_choice(own, scores[image, :, kind], each, *rest), strict=True)
                found += [[*own[index], score, kind] for index, score in pairs]
            for place, row in enumerate(sorted(found, key=lambda row: -row[4])[:total]):
                rows[image, place], counts[image] = row, place + 1
        corners = rows[..., :4] if flag else rows[..., :4].clip(0, 1)
        for run in runs:
            expected = corners, rows[..., 4], rows[..., 5], counts
            assert_same(run(boxes, scores, each, total, *rest), expected)
    assert not called_back


def test_suppression_by_a_matrix_and_with_padding(random):
    boxes, scores = random.random((300, 4), np.float32), numbers(random, 300)
    expected = plain_choice(boxes, scores, 300, 0.3)[0]
    overlaps = np.array([overlap_of(box, boxes) for box in boxes])
    assert_same([tf.image.non_max_suppression_overlaps(overlaps, scores, 300, 0.3)], [expected])
    assert_same(tf.image.non_max_suppression_padded(boxes, scores, 300, 0.3)[:1], [expected])


@pytest.mark.parametrize(("overlap", "sigma"), [(1.5, 0), (-1, 1), (np.nan, 0), (0.5, -1)])
def test_wrong_thresholds(random, overlap, sigma):
    boxes, scores, limit, _, least = candidates(random)
    for run in forms("NonMaxSuppressionV5"):
        with pytest.raises(tf.errors.InvalidArgumentError):
            run(boxes, scores, limit, np.float32(overlap), least, np.float32(sigma))


def crop_operands(random, oddities=ODDITIES):
    count, channels = random.choice([0, 1, 5, 40]), random.choice([1, 3, 8, 39])
    images = numbers(random, (3, *random.integers(1, 9, 2), channels), 0, oddities)
    boxes = (random.integers(-2, 13, (count, 4)) / 10).astype(np.float32)
    grads = numbers(random, (count, *random.integers(1, 9, 2), channels), -2, oddities)
    return grads, images, boxes, random.integers(0, 3, count, np.int32)


@pytest.mark.parametrize("method", ["bilinear", "nearest"])
@pytest.mark.parametrize("dtype", ["float32", "float64", "uint8", "int64"])
def test_crops(random, called_back, dtype, method):
    kernel, compiled = forms("CropAndResize", method=method, extrapolation_value=-0.3)
    for _ in range(TRIALS):
        grads, images, *boxes = crop_operands(random)
        inputs = (images * 100).astype(dtype), *boxes, np.int32(grads.shape[1:3])
        assert_same(compiled(*inputs), kernel(*inputs))
    assert not called_back


@pytest.mark.parametrize("method", ["bilinear", "nearest"])
def test_gradient_of_crops_for_images(random, called_back, method):
    kernel, compiled = forms("CropAndResizeGradImage", method=method, T=tf.float32)
    for _ in range(TRIALS):
        grads, images, *boxes = crop_operands(random)
        inputs = grads, *boxes, np.int32(images.shape)
        assert_same(compiled(*inputs), kernel(*inputs), 1e-4)
    assert not called_back


@pytest.mark.parametrize("dtype", ["float32", "uint8"])
def test_gradient_of_crops_for_boxes(random, called_back, dtype):
    kernel, compiled = forms("CropAndResizeGradBoxes")
    for _ in range(TRIALS):
        grads, images, *boxes = crop_operands(random, [0])
        inputs = grads, images.astype(dtype), *boxes
        assert_same(compiled(*inputs), kernel(*inputs), 1e-3)
    assert not called_back


@pytest.mark.parametrize(
    ("corner", "owner", "error"),
    [(1, 2, "OutOfRange"), (1, -1, "OutOfRange"), (np.inf, 0, "InvalidArgument")],
)
def test_wrong_boxes(corner, owner, error):
    images, boxes = np.ones((2, 3, 3, 1), np.float32), np.float32([[0, 0, 1, corner]])
    for run in forms("CropAndResize"):
        with pytest.raises(getattr(tf.errors, f"{error}Error")):
            run(images, boxes, np.int32([owner]), np.int32([2, 2]))


@pytest.mark.parametrize("dtype", ["float32", "int8"])
@pytest.mark.parametrize(("padding", "stride", "rate"), [("SAME", 1, 3), ("VALID", 2, 1)])
def test_dilation_and_its_gradients(random, called_back, padding, stride, rate, dtype):
    window = {"strides": [1, stride, 1, 1], "rates": [1, rate, 2, 1], "padding": padding}
    kernel, compiled = forms("Dilation2D", **window)
    gradients = [forms(f"Dilation2DBackprop{x}", **window) for x in ("Input", "Filter")]
    for _ in range(TRIALS):
        channels, least = random.choice([1, 3, 17]), 1 if padding == "SAME" else 5
        shapes = (2, *random.integers(least, 8, 2), channels), (*random.integers(1, 4, 2), channels)
        inputs = [(numbers(random, shape) * 56).astype(dtype) for shape in shapes]
        assert_same(compiled(*inputs), expected := kernel(*inputs))
        dy = numbers(random, expected[0].shape).astype(dtype)
        for reference, run in gradients:
            assert_same(run(*inputs, dy), reference(*inputs, dy))
    assert not called_back


@pytest.mark.parametrize("in_batch", [False, True])
@pytest.mark.parametrize("dtype", ["float32", "uint8"])
def test_pool_with_places(random, called_back, dtype, in_batch):
    window = {"ksize": [1, 3, 2, 1], "strides": [1, 2, 1, 1], "padding": "SAME"}
    kernel, compiled = forms("MaxPoolWithArgmax", include_batch_in_index=in_batch, **window)
    for _ in range(TRIALS):
        images = numbers(random, random.integers(1, 7, 4), 0).astype(dtype)
        assert_same(compiled(images), kernel(images))
    assert not called_back
    with pytest.raises(tf.errors.InvalidArgumentError):
        compiled(images[:0])


def test_operands_that_do_not_match(random):
    boxes, scores = numbers(random, (1, 5, 2, 4)), numbers(random, (1, 5, 3))
    limit, share, owners = np.int32(3), np.float32(0.5), np.zeros(4, np.int32)
    some = boxes[0, :, 0]
    cases = {
        "NonMaxSuppressionV2": (some, scores[0, 0], limit, share),
        "NonMaxSuppressionV3": (some[:, :3], scores[0, :, 0], limit, share, share),
        "CombinedNonMaxSuppression": (boxes, scores, limit, limit, share, share),
        "CropAndResize": (boxes, some, owners, np.int32([2, 2])),
        "CropAndResizeGradBoxes": (boxes, boxes, some[:4], owners),
    }
    for name, inputs in cases.items():
        with pytest.raises(tf.errors.InvalidArgumentError):
            forms(name)[1](*inputs)

"""An attempt in machine code gives what the op's NumPy kernel gives, or leaves the input to it."""

import numpy as np
import pytest

import plait as tf
from plait._src.core.registry import OPS
from plait._src.runtime import exchange

TRIALS = 60


@pytest.fixture
def kernels_run(monkeypatch):
    """The name of each op that a plan calls back."""
    names, run = [], exchange.run_kernel
    monkeypatch.setattr(exchange, "run_kernel", lambda op, *x: names.append(op.name) or run(op, *x))
    return names


def outcome(call, arrays):
    try:
        return [(x.shape, x.numpy().tolist()) for x in tf.nest.flatten(call(*arrays))]
    except tf.errors.InvalidArgumentError:
        return "refused"


def common_spec(tensors):
    sizes = zip(*(x.shape for x in tensors), strict=True)
    return tf.TensorSpec([x[0] if len(set(x)) == 1 else None for x in sizes], tensors[0].dtype)


def entries(random, dtype=np.float32):
    """A sparse tensor, which now and then has an index outside or out of order."""
    shape = random.integers(1, 5, 2)
    indices = np.argwhere(random.random(shape) < random.random())
    if len(indices) and random.random() < 0.25:
        indices[random.integers(len(indices)), random.integers(2)] = random.integers(-1, 6)
    return indices, random.integers(1, 99, len(indices)).astype(dtype), shape


def to_reshape(random):
    indices, _, shape = entries(random)
    return indices, shape, random.choice([-1, -1, 1, 1, 1, *shape, 0], 3)


def to_spread(random):
    indices, values, shape = entries(random)
    return indices, shape, values, np.float32(-2.5)


def to_bisect(dtype):
    def make(random):
        choices = [-7, -1, -0.0, 0, 2, 2, 5, *([np.inf, np.nan] if dtype != "int64" else [])]
        rows = np.sort(random.choice(choices, (2, random.integers(7))))
        return rows.astype(dtype), random.choice(choices, (2, random.integers(4))).astype(dtype)

    return make


def texts(random, longest):
    strings = [random.bytes(random.integers(longest + 1)) for _ in range(12)]
    return np.array(strings, object).reshape(3, 4)[:, :: random.choice([1, 1, -1])]


def to_compare(random):
    strings = texts(random, 2)
    return strings, np.array(bytes(bytearray(strings[1, 1])), object)


CASES = [
    ("Where", {}, lambda r: [r.random(r.integers(0, 12, 3)) < r.random() ** 3]),
    ("SparseReshape", {}, to_reshape),
    ("SparseToDense", {}, to_spread),
    ("SparseToDense", {"validate_indices": False}, to_spread),
    ("SparseFillEmptyRows", {}, lambda r: (*entries(r, np.int64), np.int64(-3))),
    ("UpperBound", {}, to_bisect("float32")),
    ("UpperBound", {"out_type": tf.int64}, to_bisect("int64")),
    ("LowerBound", {}, to_bisect("float64")),
    ("Equal", {}, to_compare),
    ("NotEqual", {}, to_compare),
    ("StringToHashBucketFast", {"num_buckets": 2**62 - 57}, lambda r: [texts(r, 66)]),
]


@pytest.mark.parametrize(("name", "attributes", "make"), CASES)
def test_an_attempt_agrees_with_the_kernel(name, attributes, make, kernels_run):
    def call(*tensors):
        return list(tf.nest.flatten(op(*tensors, **attributes)))

    op, random = OPS[name], np.random.default_rng(0)
    trials = [list(map(tf.constant, make(random))) for _ in range(TRIALS)]
    traced = tf.function(call, input_signature=list(map(common_spec, zip(*trials, strict=True))))
    for arrays in trials:
        assert outcome(traced, arrays) == outcome(call, arrays)
    assert kernels_run.count(name) < TRIALS * 0.9


def test_equal_string_constants_are_one_in_a_plan(kernels_run):
    @tf.function(input_signature=[tf.TensorSpec([None], tf.string)])
    def twice(words):
        return [tf.strings.length(words + "s") * factor for factor in (1, 2)]

    assert [x.numpy().tolist() for x in twice(["a", "bc"])] == [[2, 3], [4, 6]]
    assert kernels_run.count("StringLength") == 1

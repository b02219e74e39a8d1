"""Bad examples and damaged loom inputs."""

import random
import struct
import zlib

import numpy as np
import pytest

import plait.compat.v1 as tf
import plait.fold as td
from tests.fold.spec_support import dense_gradients, digits, message_of, nested, numbers, started

pytestmark = pytest.mark.usefixtures("v1_mode")

CHECKSUM_AT, BODY_AT = 16, 20
EXAMPLES = [(((1, 2), 3), [1, 2]), (4, []), ((5, 6), [0])]


def resealed(data):
    """With a right checksum, so that only the checks of the contents can refuse it."""
    body = data[BODY_AT:]
    return data[:CHECKSUM_AT] + struct.pack("<I", zlib.crc32(body)) + body


def flipped(data, *bits):
    changed = bytearray(data)
    for bit in bits:
        changed[bit // 8] ^= 1 << bit % 8
    return bytes(changed)


@pytest.fixture
def model(v1_mode, either_engine):
    """A good loom input, and a function that runs loom inputs forwards and backwards."""
    scale, table = tf.Variable(2.0), td.Embedding(3, 5)
    both = td.Function(lambda a, b: (scale * a + b, a > b))
    combine = both >> td.Record((td.Identity(), td.Metric("larger"))) >> td.GetItem(0)
    words = td.Map(td.Scalar("int32") >> table) >> td.Sum()
    compiler = td.Compiler.create((nested(combine), words))
    slopes = dense_gradients(compiler.output_tensors, [scale, table.weights])
    fetches = [*compiler.output_tensors, compiler.metric_tensors["larger"], *slopes]
    (good,) = compiler.build_loom_input_batched(EXAMPLES)
    assert resealed(good) == good
    with started() as session:

        def run(*inputs):
            return session.run(fetches, {compiler.loom_input_tensor: np.array(inputs, object)})

        before = run(good)
        assert before[0].tolist() == [11, 4, 16]
        yield good, run
        np.testing.assert_equal(run(good), before)


def test_every_truncation_and_extension_is_refused(model):
    good, run = model
    damaged = [good[:length] for length in range(len(good))] + [good + b"\1", good + good, good[1:]]
    for data in damaged + [resealed(data) for data in damaged if len(data) >= BODY_AT]:
        with pytest.raises(tf.errors.InvalidArgumentError):
            run(good, data)


def test_flipped_bits_are_refused(model):
    good, run = model
    chosen = random.Random(0).sample(range(8 * BODY_AT, 8 * len(good)), 300)
    for bit in [*range(8 * BODY_AT), *chosen]:
        with pytest.raises(tf.errors.InvalidArgumentError):
            run(flipped(good, bit))


def outcome(run, good, data):
    """A changed input may be another sound one, but then it cannot disturb its neighbours."""
    try:
        roots = run(good, resealed(data), good)[0].tolist()
    except tf.errors.InvalidArgumentError:
        return "refused"
    assert roots[:3] == roots[-3:] == [11, 4, 16]
    return "ran"


def test_flipped_bits_under_a_right_checksum(model):
    good, run = model
    rng, bits = random.Random(1), range(8 * BODY_AT, 8 * len(good))
    changed = [flipped(good, *rng.sample(bits, rng.randint(1, 3))) for _ in range(400)]
    outcomes = [outcome(run, good, data) for data in changed]
    assert outcomes.count("refused") > outcomes.count("ran") > 0


def test_wrong_words_under_a_right_checksum(model):
    good, run = model
    rng, outcomes = random.Random(2), set()
    for at in range(BODY_AT, len(good) - 4, 4):
        for word in [0, 2**31 - 1, -(2**31), *rng.sample(range(-12, 60), 4)]:
            outcomes.add(outcome(run, good, good[:at] + struct.pack("<i", word) + good[at + 4 :]))
    assert outcomes == {"refused", "ran"}


def test_what_is_no_loom_input_of_this_model_is_refused(model):
    good, run = model
    (foreign,) = td.Compiler.create(nested(digits())).build_loom_inputs([(1, 2)])
    with pytest.raises(tf.errors.InvalidArgumentError, match="another model"):
        run(good, foreign)
    with pytest.raises(tf.errors.InvalidArgumentError, match="version"):
        run(good[:4] + struct.pack("<I", 1000) + good[8:])
    with pytest.raises(tf.errors.InvalidArgumentError):
        run(random.Random(3).randbytes(200))


BAD_EXAMPLES = {
    "shape": (lambda: td.Vector(2, name="guilty"), [1, 2], [1], (TypeError, ValueError)),
    "text": (lambda: td.Scalar(name="guilty"), 1, "one", ValueError),
    "field": (
        lambda: td.Record({"a": td.Scalar()}, name="guilty") >> td.Concat(),
        {"a": 1},
        {},
        KeyError,
    ),
    "case": (lambda: td.OneOf(int, (td.Scalar(),), name="guilty"), 0, 1, KeyError),
    "range": (lambda: td.OneHot(2, name="guilty"), 0, 2, KeyError),
    "iterable": (lambda: td.Map(td.Scalar(), name="guilty") >> td.Sum(), [1], 1, TypeError),
    "length": (
        lambda: numbers() >> td.Stack(1, name="guilty") >> td.GetItem(0),
        [1],
        [1, 2],
        ValueError,
    ),
    "callback": (
        lambda: td.InputTransform(lambda x: 1 / x, name="guilty") >> td.Scalar(),
        1,
        0,
        ZeroDivisionError,
    ),
}


@pytest.mark.parametrize("fault", BAD_EXAMPLES)
def test_a_bad_example_names_its_position_and_its_block(fault):
    make, good, bad, error = BAD_EXAMPLES[fault]
    compiler = td.Compiler.create(td.Map(make()) >> td.Sum())
    examples = [[good]] * 137 + [[good, bad], [good]]
    for walk in (
        lambda: list(compiler.build_loom_inputs(examples)),
        lambda: np.asarray(*compiler.build_feed_dict(examples, batch_size=10).values()),
    ):
        with pytest.raises(error) as caught:
            walk()
        assert "137" in message_of(caught.value)
        assert "guilty" in message_of(caught.value)


def test_a_bad_example_is_named_from_a_pool_too():
    compiler = td.Compiler.create(td.OneHot(137, name="guilty"))
    with compiler.multiprocessing_pool(2), pytest.raises(KeyError) as caught:
        list(compiler.build_loom_inputs([0] * 41 + [-1], chunk_size=10))
    assert "41" in message_of(caught.value)
    assert "guilty" in message_of(caught.value)


def test_a_cyclic_example_is_refused_at_a_stated_limit():
    cyclic = [None, 1]
    cyclic[0] = cyclic
    compiler = td.Compiler.create(nested(digits()))
    with pytest.raises((ValueError, RecursionError), match=r"\d,?\d{3},?\d{3}"):
        list(compiler.build_loom_inputs([cyclic]))
    assert len(list(compiler.build_loom_inputs([(1, 2)]))) == 1

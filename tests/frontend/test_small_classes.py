"""Critical sections, counters, splitting into a TensorArray, and buffers."""

import sys
import threading
import time

import numpy as np
import pytest

import plait as tf
from plait._src.core.registry import OPS

BOTH = pytest.mark.parametrize("wrap", [lambda f: f, tf.function], ids=["eager", "traced"])


@BOTH
def test_a_critical_section_admits_one_thread(wrap):
    section, inside, seen = tf.CriticalSection(), [], []

    def visit():
        inside.append(None)
        time.sleep(0.002)
        seen.append(len(inside))
        inside.pop()

    inner = wrap(lambda: section.execute(lambda: tf.numpy_function(visit, [], [])))
    run = wrap(lambda: inner())
    run()
    threads = [threading.Thread(target=lambda: [run(), inner()]) for _ in range(4)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert seen == [1] * 9
    with pytest.raises(ValueError, match="inside itself"):
        wrap(lambda: section.execute(lambda: section.execute(int)))()


@BOTH
def test_count_up_to(wrap):
    counter = tf.Variable(0)
    count = wrap(lambda: counter.count_up_to(2))
    assert [int(count()), int(count())] == [0, 1]
    with pytest.raises(tf.errors.OutOfRangeError):
        count()
    assert int(counter) == 2


@BOTH
def test_a_tensor_array_splits_rows(wrap):
    @wrap
    def split(lengths):
        array = tf.TensorArray(tf.int32, 3, infer_shape=False).split(tf.range(4), lengths)
        return array.concat(), [array.read(index) for index in range(3)]

    joined, parts = split(tf.constant([1, 0, 3]))
    assert [x.numpy().tolist() for x in (joined, *parts)] == [[0, 1, 2, 3], [0], [], [1, 2, 3]]
    for lengths in ([1, 1, 1], [2, 2], [3, -1, 2]):
        with pytest.raises((ValueError, tf.errors.InvalidArgumentError), match="must add up"):
            split(tf.constant(lengths))


def test_shapes_and_dtypes_have_supertypes():
    shape = tf.TensorShape([2, 3])
    assert shape.most_specific_common_supertype([tf.TensorShape([2, 4])]).as_list() == [2, None]
    assert tf.int32.most_specific_common_supertype([tf.int32]) is tf.int32
    assert tf.int32.most_specific_common_supertype([tf.int64]) is None
    assert not tf.int32.is_subtype_of(tf.int64)


def test_no_gradient_stops_an_op_that_has_none(monkeypatch):
    with pytest.raises(KeyError):
        tf.no_gradient("Square")
    monkeypatch.setattr(OPS["Square"], "gradient_rule", None)
    monkeypatch.setattr(OPS["Square"], "differentiable", True)
    tf.no_gradient("Square")
    x = tf.Variable(3.0)
    with tf.GradientTape() as tape:
        y = tf.square(x) + x
    assert float(tape.gradient(y, x)) == 1


def test_a_tensor_lends_a_copy_as_its_buffer():
    view = memoryview if sys.version_info >= (3, 12) else lambda x: x.__buffer__(0)
    assert view(tf.constant([[1, 2]])).tolist() == [[1, 2]]
    with pytest.raises(BufferError):
        view(tf.constant("text"))
    assert np.asarray(tf.constant(["text"])).tolist() == [b"text"]

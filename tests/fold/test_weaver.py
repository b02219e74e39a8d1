"""The loom's corners: restored weavers, batch inputs, and what is refused."""

import copy
import pickle

import numpy as np
import pytest

import plait.compat.v1 as tf
from plait._src.fold.loom_api import Loom, LoomOp, PassThroughLoomOp, TypeShape

pytestmark = pytest.mark.usefixtures("v1_mode", "on_numpy")

PAIR = TypeShape("int64", (2,))


class Op(LoomOp):
    def __init__(self, arity, count, function):
        super().__init__([PAIR] * arity, [PAIR] * count)
        self.function = function

    def instantiate_batch(self, inputs):
        return self.function(*inputs)


def make_loom(**options):
    ops = {"add": Op(2, 1, lambda a, b: [a + b]), "fan": Op(1, 3, lambda a: [a, 2 * a, 3 * a])}
    return Loom(named_ops=ops, **options)


def pair(a, b):
    return np.array([a, b], np.int64)


def run(loom, weaver, *outputs):
    with tf.Session() as session:
        return session.run(loom.output_tensor(PAIR), weaver.build_feed_dict(outputs)).tolist()


def test_a_restored_weaver_goes_on_where_the_first_stopped():
    loom = make_loom(named_tensors={"ten": tf.constant(pair(10, 10))})
    weaver = loom.make_weaver()
    weaver.add_output(weaver.add(weaver.fan(weaver(pair(1, 2)))[2], weaver.ten))
    restored = loom.deserialize_weaver(weaver.serialize())
    assert restored.serialize() == weaver.serialize()
    assert restored.deepest == 2
    more = restored.add(restored(pair(5, 6)), restored.ten)
    assert run(loom, restored, more) == [[13, 16], [15, 16]]


def test_only_sound_bytes_of_this_loom_are_restored():
    loom = make_loom()
    data = loom.make_weaver().serialize()
    other = Loom(named_ops={"same": PassThroughLoomOp(PAIR)}).make_weaver().serialize()
    for bad in (data[:-1], b"", other, loom._codec.encode([0, 1, 7, 7], [[]])):
        with pytest.raises(tf.errors.InvalidArgumentError):
            loom.deserialize_weaver(bad)
    with pytest.raises(TypeError):
        loom.deserialize_weaver("text")


def test_a_restored_weaver_keeps_to_the_depth_limit():
    weaver = make_loom().make_weaver()
    weaver.fan(weaver.fan(weaver(pair(1, 2)))[0])
    with pytest.raises(AssertionError, match="max_depth"):
        make_loom(max_depth=1).deserialize_weaver(weaver.serialize())


def test_a_constant_is_copied():
    loom, array = make_loom(), pair(1, 2)
    weaver = loom.make_weaver()
    value = weaver(array)
    array[:] = 0
    assert run(loom, weaver, value) == [[1, 2]]


def test_a_refused_call_records_nothing():
    weaver = make_loom(max_depth=1).make_weaver()
    value = weaver.fan(weaver(pair(1, 2)))[0]
    before = weaver.serialize()
    for arguments in ([value, value], [0], [0, 99], [0, -1]):
        with pytest.raises(AssertionError):
            weaver.op("add", arguments)
    assert weaver.serialize() == before
    assert weaver.deepest == 1


def test_batch_inputs_replace_constants():
    loom = make_loom(batch_inputs={PAIR: tf.constant([pair(1, 2), pair(30, 40)])})
    weaver = loom.make_weaver()
    total = weaver.add(weaver.batch_input(PAIR, 1), weaver.batch_input(PAIR, 0))
    assert run(loom, weaver, total) == [[31, 42]]
    assert run(loom, loom.deserialize_weaver(weaver.serialize())) == [[31, 42]]
    with pytest.raises(AssertionError):
        weaver(pair(1, 2))
    with pytest.raises(AssertionError):
        weaver.batch_input(PAIR, -1)
    with pytest.raises(tf.errors.InvalidArgumentError):
        run(loom, weaver, weaver.batch_input(PAIR, 2))


def test_a_batch_input_must_have_rows_of_its_type():
    with pytest.raises(ValueError, match="rows"):
        make_loom(batch_inputs={PAIR: tf.zeros([4, 3], tf.int64)})
    with pytest.raises(AssertionError):
        make_loom().make_weaver().batch_input(PAIR, 0)


def test_a_scheduler_in_cpp_is_refused():
    with pytest.raises(TypeError):
        make_loom(weaver_op=print, direct_feed_dict=True)
    with pytest.raises(NotImplementedError, match="weaver_op"):
        make_loom(weaver_op=print)


def test_type_shapes_can_be_copied_and_name_scopes():
    tagged = TypeShape(tf.float32, tf.TensorShape([3, 4]), "my tag!")
    assert pickle.loads(pickle.dumps(tagged)) == copy.deepcopy(tagged) == tagged
    with tf.name_scope(tagged.tensor_flow_name()) as scope:
        assert scope == "float32_3_4_my_tag_/"
    with pytest.raises(TypeError):
        TypeShape(tensor=tf.placeholder(tf.float32, [None]))

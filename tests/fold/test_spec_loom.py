"""The loom, driven by hand."""

import numpy as np
import pytest

import plait.compat.v1 as tf
from plait.fold import loom
from tests.fold.spec_support import dense_gradients, lists, started

pytestmark = pytest.mark.usefixtures("v1_mode")

NUMBER = loom.TypeShape("float32", ())
TAGGED = loom.TypeShape("float32", (), "tagged")
PAIR = loom.TypeShape("int64", (2,))


class Op(loom.LoomOp):
    def __init__(self, inputs, outputs, function):
        super().__init__(inputs, outputs)
        self.function = function

    def instantiate_batch(self, inputs):
        assert type(inputs) is list
        return self.function(*inputs)


def calculator(max_depth=None, **options):
    ops = {
        "times": Op([NUMBER] * 2, [NUMBER], lambda a, b: [a * b]),
        "both": Op([NUMBER] * 2, [NUMBER] * 2, lambda a, b: [a + b, a - b]),
        "tag": Op([NUMBER], [TAGGED], lambda a: [a]),
    }
    return loom.Loom(max_depth, named_ops=ops, **options)


def number(weaver, value, tag=""):
    return weaver.constant(np.array(value, "float32"), tag)


def square(machine, value):
    weaver = machine.make_weaver()
    weaver.add_output(weaver.times(*[number(weaver, value)] * 2))
    return weaver


def run(machine, feed, type_shape=NUMBER):
    with started() as session:
        return session.run(machine.output_tensor(type_shape), feed).tolist()


def test_type_shape():
    made = loom.TypeShape(tf.int64, [2, 3], "mine")
    assert tuple(made) == (made.dtype, made.shape, made.tag) == ("int64", (2, 3), "mine")
    assert made == loom.TypeShape(tensor=tf.zeros([2, 3], tf.int64), tag="mine")
    assert made.dtype_enum == tf.int64.as_datatype_enum
    assert sorted([PAIR, TAGGED, NUMBER]) == [NUMBER, TAGGED, PAIR]
    names = {type_shape.tensor_flow_name() for type_shape in (made, NUMBER, TAGGED, PAIR)}
    assert {tf.constant(0, name=name).op.name for name in names} == names
    assert len(names) == 4


def test_bad_type_shapes():
    for arguments in [
        (np.float32, ()),
        ("real", ()),
        ("int32", (-1,)),
        ("int32", (1.5,)),
        ("int32", (), 3),
        ("int32", (), "", tf.constant(1)),
    ]:
        with pytest.raises(TypeError):
            loom.TypeShape(*arguments)


def test_loom_op():
    op = loom.LoomOp([NUMBER, PAIR], [TAGGED])
    assert (op.input_type_shapes, op.output_type_shapes) == ([NUMBER, PAIR], [TAGGED])
    for bad in ([], NUMBER, [tuple(NUMBER)], None):
        for arguments in [(bad, [NUMBER]), ([NUMBER], bad)]:
            with pytest.raises(TypeError):
                loom.LoomOp(*arguments)
    passing, rows = loom.PassThroughLoomOp(PAIR), tf.zeros([3, 2], tf.int64)
    assert passing.input_type_shapes == passing.output_type_shapes == [PAIR]
    assert passing.instantiate_batch([rows]) == [rows]


def test_bad_looms():
    with pytest.raises(TypeError):
        loom.Loom()
    text = tf.placeholder(tf.string)
    for options in [
        {"extra_type_shapes": [loom.TypeShape("int32", (), "tagged")]},
        {"direct_feed_dict": True, "loom_input_tensor": text},
        {"direct_feed_dict": True, "weaver_op": print},
        {"loom_input_tensor": text, "weaver_op": print},
    ]:
        with pytest.raises(TypeError):
            calculator(**options)


def test_bad_results_of_an_op():
    for error, function in [
        (TypeError, lambda a: [1.0]),
        (ValueError, lambda a: [tf.cast(a, tf.int32)]),
        (ValueError, lambda a: [a[:, None]]),
    ]:
        with pytest.raises(error):
            loom.Loom(named_ops={"op": Op([NUMBER], [NUMBER], function)})


@pytest.mark.usefixtures("either_engine")
def test_outputs_by_type_in_the_order_added():
    machine = calculator(extra_type_shapes=[PAIR])
    assert machine.type_shapes == [NUMBER, TAGGED, PAIR]
    assert machine.output_tensor(PAIR).shape.as_list() == [None, 2]
    weaver = machine.make_weaver()
    three, two = number(weaver, 3), weaver(np.array(2, "float32"))
    total, difference = weaver.both(three, two)
    (product,) = weaver.op("times", [total, total])
    weaver.add_output(product)
    weaver.add_output(weaver.tag(two))
    results = [three, weaver(np.array([7, 8])), number(weaver, 9, "tagged"), difference, product]
    assert {type(result) for result in results} == {int}
    with started() as session:
        fetches = [machine.output_tensor(type_shape) for type_shape in machine.type_shapes]
        rows = session.run(fetches, weaver.build_feed_dict(results))
    assert lists(rows) == [[25, 3, 1, 25], [2, 9], [[7, 8]]]


@pytest.mark.usefixtures("either_engine")
def test_named_tensors_and_batch_inputs_get_gradients():
    variable, tensor, rows = tf.Variable(3.0), tf.constant(5.0), tf.placeholder(tf.float32, [None])
    machine = calculator(
        named_tensors={"v": variable, "t": (tensor, "tagged")}, batch_inputs={NUMBER: rows}
    )
    weaver = machine.make_weaver()
    assert [weaver.get_type_shape(weaver.named_tensor(name)) for name in "vt"] == [NUMBER, TAGGED]
    last = weaver.batch_input(NUMBER, 2)
    feed = weaver.build_feed_dict([weaver.times(weaver.times(weaver.v, last), last), weaver.t])
    results = [machine.output_tensor(NUMBER), machine.output_tensor(TAGGED)]
    with started() as session:
        fetches = results + dense_gradients(results, [variable, tensor, rows])
        assert lists(session.run(fetches, feed | {rows: [1, 2, 4]})) == [
            [48],
            [5],
            16,
            1,
            [0, 0, 24],
        ]
        with pytest.raises(tf.errors.InvalidArgumentError):
            session.run(results, feed | {rows: [1, 2]})


def test_serialized_weavers_are_loom_inputs():
    machine = calculator()
    two, three = (square(machine, value).serialize() for value in (2, 3))
    assert type(two) is bytes
    assert two == square(machine, 2).serialize()
    assert run(machine, {machine.input_tensor: [[three, two], [two, two]]}) == [9, 4, 4, 4]
    restored = machine.deserialize_weaver(three)
    assert restored.deepest == 1
    assert run(machine, restored.build_feed_dict([number(restored, 7)])) == [9, 7]


def test_other_ways_to_feed():
    direct = calculator(direct_feed_dict=True)
    assert run(direct, square(direct, 3).build_feed_dict()) == [9]
    with pytest.raises(TypeError):
        _ = direct.input_tensor
    text = tf.placeholder(tf.string)
    given = calculator(
        loom_input_tensor=text, parallel_iterations=1, back_prop=True, swap_memory=True
    )
    assert given.input_tensor is text
    assert run(given, {text: square(given, 4).serialize()}) == [16]


def test_a_dry_run():
    machine = calculator(dry_run=True, extra_type_shapes=[PAIR])
    assert square(machine, 3).build_feed_dict() == {}
    assert (run(machine, {}), run(machine, {}, PAIR)) == ([0], [[0, 0]])


def test_depths():
    weaver = calculator(2, named_tensors={"one": tf.constant(1.0)}).make_weaver()
    leaf = number(weaver, 2)
    assert (weaver.depth(leaf), weaver.depth(weaver.one), weaver.deepest) == (0, 0, 0)
    shallow = weaver.times(leaf, weaver.one)
    deep = weaver.both(leaf, shallow)[1]
    weaver.tag(leaf)
    assert (weaver.depth(shallow), weaver.depth(deep), weaver.deepest) == (1, 2, 2)
    with pytest.raises(AssertionError):
        weaver.tag(deep)


def test_bad_weaving():
    weaver = calculator().make_weaver()
    for arguments in [
        (np.array(1, "int32"),),
        (np.zeros(2, "float32"),),
        (np.array(1, "float32"), "other"),
    ]:
        with pytest.raises(TypeError):
            weaver.constant(*arguments)
    leaf, tagged = number(weaver, 1), number(weaver, 1, "tagged")
    for error, name, arguments in [
        (NameError, "divide", [leaf, leaf]),
        (TypeError, "times", [leaf, 1.0]),
        (AssertionError, "times", [leaf, tagged]),
        (AssertionError, "times", [leaf]),
    ]:
        with pytest.raises(error):
            weaver.op(name, arguments)


def test_existing_attributes_of_a_weaver_win():
    ops = {"depth": loom.PassThroughLoomOp(NUMBER)}
    machine = loom.Loom(named_tensors={"serialize": tf.constant(4.0)}, named_ops=ops)
    weaver = machine.make_weaver()
    (result,) = weaver.op("depth", [weaver.named_tensor("serialize")])
    assert weaver.depth(result) == 1
    weaver.add_output(result)
    assert run(machine, {machine.input_tensor: weaver.serialize()}) == [4]

"""What all blocks share, and the blocks that make and transform tensors."""

import collections
import itertools

import numpy as np
import pytest

import plait.compat.v1 as tf
import plait.fold as td
from tests.fold.spec_support import (
    FLOAT,
    INT,
    OBJECT,
    VOID,
    constant,
    dense_gradients,
    digits,
    fetch,
    lists,
    negate,
    numbers,
    outputs,
    pair,
    value,
    values,
)

pytestmark = pytest.mark.usefixtures("v1_mode", "on_numpy")


def cell():
    return td.Identity().set_input_type((FLOAT, FLOAT))


CONSTRUCTORS = {
    "Tensor": lambda: [(2,)],
    "Scalar": list,
    "Vector": lambda: [2],
    "InputTransform": lambda: [len],
    "OneHot": lambda: [3],
    "OneHotFromList": lambda: ["ab"],
    "Optional": lambda: [td.Scalar()],
    "SerializedMessageToTree": lambda: ["some.Message"],
    "FromTensor": lambda: [np.zeros(2)],
    "Function": lambda: [tf.negative],
    "Concat": list,
    "Zeros": lambda: [2],
    "Identity": list,
    "Void": list,
    "Pipe": lambda: [td.Scalar(), negate()],
    "Record": lambda: [(td.Scalar(),)],
    "AllOf": lambda: [td.Scalar(), td.Scalar()],
    "GetItem": lambda: [0],
    "Slice": list,
    "OneOf": lambda: [len, (td.Scalar(),)],
    "Composition": list,
    "Map": lambda: [td.Scalar()],
    "Fold": lambda: [digits(), constant(0)],
    "Reduce": lambda: [digits()],
    "Sum": list,
    "Min": list,
    "Max": list,
    "Mean": list,
    "RNN": lambda: [cell()],
    "Broadcast": list,
    "Zip": list,
    "ZipWith": lambda: [digits()],
    "NGrams": lambda: [2],
    "Nth": list,
    "Length": list,
    "PerExample": lambda: [tf.placeholder(tf.float32, [None])],
    "Stack": lambda: [3],
}


@pytest.mark.parametrize("kind", CONSTRUCTORS)
def test_every_block_takes_a_name_and_prints_its_constructor(kind):
    block = getattr(td, kind)(*CONSTRUCTORS[kind](), name="mine")
    assert isinstance(block, td.Block)
    assert block.name == "mine"
    assert repr(block).startswith(f"<td.{kind} 'mine'")


def test_repr():
    scalar, add = "<td.Scalar dtype='float32'>", "<td.Function tf_fn='add'>"
    composition = td.Composition()
    for block, expected in [
        (td.Tensor([1, 2], "int32"), "Tensor dtype='int32' shape=(1, 2)"),
        (td.Scalar(name="x"), "Scalar 'x' dtype='float32'"),
        (td.Vector(3), "Vector dtype='float32' size=3"),
        (negate(), "Function tf_fn='negative'"),
        (td.InputTransform(len), "InputTransform py_fn='len'"),
        (td.InputTransform(lambda x: x), "InputTransform py_fn='<lambda>'"),
        (td.GetItem("k"), "GetItem key='k'"),
        (td.Slice(stop=2), "Slice key=slice(None, 2, None)"),
        (td.Length(), "Length dtype='float32'"),
        (pair(), "Record ordered=True"),
        (td.Record({"a": td.Scalar()}), "Record ordered=False"),
        (numbers(), f"Map element_block={scalar}"),
        (
            td.Fold(td.Function(tf.add), td.Zeros([])),
            f"Fold combine_block={add} start_block=<td.Zeros>",
        ),
        (td.Reduce(td.Function(tf.add)), f"Reduce combine_block={add}"),
        (td.Sum(), f"Sum combine_block={add}"),
        (td.Min(), "Min combine_block=<td.Function tf_fn='minimum'>"),
        (td.Max(), "Max combine_block=<td.Function tf_fn='maximum'>"),
        (td.Optional(td.Scalar()), f"Optional some_case_block={scalar}"),
        (td.Concat(), "Concat concat_dim=0 flatten=False"),
        (td.NGrams(2), "NGrams n=2"),
        (td.OneHot(2, 5), "OneHot dtype='float32' start=2 stop=5"),
        (td.Scalar() >> negate(), "Pipe"),
        (td.RNN(cell()), "RNN"),
        (td.Zeros(2), "Zeros"),
        (td.ForwardDeclaration()(), "ForwardDeclaration()"),
        (composition.input, "Composition.input"),
        (composition.output, "Composition.output"),
        (td.FromTensor(tf.constant(1, name="one")), "FromTensor 'one:0'"),
        (td.Metric("loss"), "Metric 'loss'"),
    ]:
        assert repr(block) == f"<td.{expected}>"
    assert repr(td.SerializedMessageToTree("a.B")).startswith(
        "<td.SerializedMessageToTree 'a.B' py_fn='"
    )


def test_set_constructor_name():
    block = td.Identity()
    assert block.set_constructor_name("mine.Nothing") is block
    assert "mine.Nothing" in repr(block)


def test_convert_to_block():
    block = td.Scalar()
    assert td.convert_to_block(block) is block
    assert isinstance(td.convert_to_block(td.FC(1)), td.Function)
    for tensor in [tf.zeros(2), tf.Variable([1.0]), np.zeros(2)]:
        assert isinstance(td.convert_to_block(tensor), td.FromTensor)
    for children in [{"a": td.Scalar()}, [("a", td.Scalar())], (td.Scalar(),)]:
        assert isinstance(td.convert_to_block(children), td.Record)
    for other in [len, lambda x: x, 3, "text", None]:
        with pytest.raises(TypeError):
            td.convert_to_block(other)


def test_a_block_has_one_parent():
    child = td.Scalar()
    assert (child.parent, list(child.children)) == (None, [])
    parent = td.Map(child)
    assert child.parent is parent
    assert list(parent.children) == [child]
    assert not child.is_forward_declaration_ref
    assert td.ForwardDeclaration()().is_forward_declaration_ref
    with pytest.raises(TypeError):
        td.Map(child)
    twice = td.Scalar()
    with pytest.raises(TypeError):
        td.Record((twice, twice))


def test_either_side_of_a_shift_may_be_convertible():
    assert value((td.Scalar(), td.Scalar()) >> digits(), (1, 2)) == 12
    assert value({"b": td.Scalar(), "a": td.Scalar()} >> digits(), {"a": 1, "b": 2}) == 12
    assert value(td.InputTransform(sorted) >> (td.Scalar(), td.Scalar()), (2, 1)) == (1, 2)
    assert value(td.Void() >> np.array(3), "anything") == 3
    assert value(tf.constant(3.0) >> negate(), None) == -3
    assert value(np.array(3.0) >> negate(), None) == -3
    with pytest.raises(TypeError):
        td.Scalar() >> tf.negative


def test_eval_gives_any_type():
    token = object()
    block = td.Record(
        (
            td.Scalar(),
            td.Vector(2, "int32"),
            numbers(),
            td.Scalar() >> td.Broadcast(),
            td.Void(),
            td.Identity(),
        )
    )
    with tf.Session():
        result = block.eval((1, [2, 3], [4, 5], 6, 7, token))
    assert type(result) is tuple
    scalar, vector, sequence, endless, nothing, same = result
    assert isinstance(scalar, np.ndarray)
    np.testing.assert_array_equal(scalar, np.array(1, "float32"), strict=True)
    np.testing.assert_array_equal(vector, np.array([2, 3], "int32"), strict=True)
    assert type(sequence) is list
    assert lists(sequence) == [4, 5]
    assert isinstance(endless, itertools.repeat)
    assert next(endless) == 6
    assert nothing is None
    assert same is token


def test_eval_options():
    scale = tf.placeholder(tf.float32, [])
    block = numbers() >> td.Sum() >> td.Function(lambda x: x * scale)
    with tf.Session() as session:
        for use_while_loop in (True, False):
            result = block.eval([1, 2, 3], {scale: 2}, session, True, use_while_loop)
            assert (type(result), result) == (float, 12)


def test_eval_initializes_only_what_is_not_yet_initialized():
    old, new = tf.Variable(1.0), tf.Variable(2.0)
    with tf.Session() as session:
        session.run(old.assign(7.0))
        assert td.AllOf(old, new).eval(None, tolist=True) == (7, 2)


def test_eval_with_metrics():
    block = td.AllOf(td.Length(), td.Map(td.Scalar() >> td.Metric("each")) >> td.Void())
    with tf.Session():
        result, metrics = block.eval([4, 5])
    assert result == (2, None)
    assert {name: np.asarray(rows).tolist() for name, rows in metrics.items()} == {"each": [4, 5]}


def test_eval_needs_a_session_only_for_tensors():
    assert td.InputTransform(len).eval("abc") == 3
    assert td.Void().eval(1) is None
    assert numbers().eval([]) == []
    for block in [td.Scalar(), td.Scalar() >> td.Metric("x")]:
        with pytest.raises(ValueError):
            block.eval(1)


def test_a_block_is_evaluated_and_compiled_many_times():
    block = td.Scalar() >> negate()
    for number in (1, 2):
        assert value(block, number) == -number
        assert outputs(block, [number]) == [[-number]]


def test_max_depth():
    assert td.Scalar().max_depth(1) == 0
    assert td.InputTransform(len).max_depth("") == 0
    assert (td.Scalar() >> negate() >> negate() >> negate()).max_depth(1) == 3
    assert (pair() >> td.Concat() >> negate()).max_depth((1, 2)) == 2
    assert (td.Scalar() >> negate() >> td.Metric("x")).max_depth(1) == 2
    assert td.AllOf(td.Scalar() >> negate() >> negate(), td.Scalar() >> negate()).max_depth(1) == 2
    assert td.Map(td.Scalar() >> negate()).max_depth(range(5)) == 1
    assert td.Map(td.Scalar() >> negate()).max_depth([]) == 0
    assert (td.Scalar() >> negate() >> td.Void()).max_depth(1) == 1
    assert [td.OneHot(2).max_depth(1), td.Zeros(2).max_depth(None), td.Length().max_depth("")] == [
        0,
        0,
        0,
    ]


def test_tensors_from_python_values():
    block = td.Record(
        (td.Tensor((2, 1), "int64"), td.Scalar("int32"), td.Vector(2), td.Scalar("bool"))
    )
    assert list(block.output_type) == [
        td.TensorType((2, 1), "int64"),
        INT,
        td.TensorType((2,)),
        td.TensorType((), "bool"),
    ]
    assert block.input_type == OBJECT
    assert value(block, ([[2**40], [2]], 3.9, range(2), 5)) == ([[2**40], [2]], 3, [0, 1], True)
    assert value(td.Scalar(), "1.5") == 1.5


def test_an_array_is_read_when_it_is_walked():
    buffer = np.zeros(2, "float32")

    def refill(number):
        buffer[:] = number
        return buffer

    assert outputs(td.InputTransform(refill) >> td.Vector(2), [1, 2]) == [[[1, 1], [2, 2]]]


def test_a_wrong_shape_raises_in_the_walk():
    for block, example in [
        (td.Scalar(), [1]),
        (td.Vector(2), 1),
        (td.Vector(2), [1, 2, 3]),
        (td.Tensor((2, 1)), [[1, 2]]),
    ]:
        with pytest.raises((TypeError, ValueError)):
            value(block, example)


def test_input_transform():
    block = td.InputTransform(str.upper)
    assert (block.input_type, block.output_type, block.eval("a")) == (OBJECT, OBJECT, "A")
    with pytest.raises(TypeError):
        td.InputTransform("upper")


def test_one_hot():
    assert values(td.OneHot(3), 0, 2) == [[1, 0, 0], [0, 0, 1]]
    assert values(td.OneHot(-1, 2), -1, 1) == [[1, 0, 0], [0, 0, 1]]
    assert value(td.OneHot(2, 0), 1) == [0, 1]
    assert td.OneHot(2, 6, "int32").output_type == td.TensorType((4,), "int32")
    for bounds in [(0,), (3, 3), (4, 2)]:
        with pytest.raises(IndexError):
            td.OneHot(*bounds)
    for outside in (1, 4, -1):
        with pytest.raises(KeyError):
            value(td.OneHot(2, 4), outside)


def test_one_hot_from_list():
    assert values(td.OneHotFromList(["b", "a"]), "a", "b") == [[0, 1], [1, 0]]
    lenient = td.OneHotFromList(["b", "a"], "int32", strict=False)
    assert lenient.output_type == td.TensorType((2,), "int32")
    assert values(lenient, "z", "a") == [[0, 0], [0, 1]]
    with pytest.raises(KeyError):
        value(td.OneHotFromList(["b", "a"]), "z")
    with pytest.raises(AssertionError):
        td.OneHotFromList(["a", "b", "a"])


def test_optional():
    assert td.Optional(td.Vector(2)).input_type == OBJECT
    assert values(td.Optional(td.Vector(2)), None, [1, 2]) == [[0, 0], [1, 2]]
    assert values(td.Optional(td.Scalar(), constant(9)), None, 0, False) == [9, 0, 0]
    assert values(td.Optional(td.Length(), constant(9)), None, []) == [9, 0]
    assert values(td.Optional(td.Scalar() >> negate()), None, 2) == [0, -2]
    assert values(td.Optional(numbers()), None, [2]) == [[], [2]]


def test_from_tensor():
    variable, tensor = tf.Variable([1.0, 2.0]), tf.placeholder(tf.float32, [])
    block = td.AllOf(variable, tensor, np.array([[3]], "int32"))
    assert block.input_type == VOID
    assert list(block.output_type) == [td.TensorType((2,)), FLOAT, td.TensorType((1, 1), "int32")]
    compiler = td.Compiler.create(block)
    first, second, _ = compiler.output_tensors
    slopes = dense_gradients(tf.reduce_sum(first * second[:, None]), [variable, tensor])
    results = fetch(compiler, compiler.output_tensors + slopes, [None, None], {tensor: 5})
    assert lists(results) == [[[1, 2]] * 2, [5, 5], [[[3]]] * 2, [10, 10], 6]


def test_from_tensor_needs_a_known_shape():
    for bad in [tf.placeholder(tf.float32), tf.placeholder(tf.float32, [None, 2]), "text"]:
        with pytest.raises(TypeError):
            td.FromTensor(bad)


def test_function_arguments():
    seen = []

    def function(first, inner):
        seen.append((first.shape.as_list(), type(inner), [x.shape.as_list() for x in inner]))
        return first + inner[0], (inner[1],)

    block = (td.Scalar(), (td.Scalar(), td.Vector(2))) >> td.Function(function)
    assert block.output_type is None
    assert value(block, (1, (2, [3, 4]))) == (3, ([3, 4],))
    assert block.output_type == td.TupleType(FLOAT, td.TupleType(td.TensorType((2,))))
    assert seen[0] == seen[-1] == ([None], tuple, [[None], [None, 2]])


def test_a_function_that_returns_a_list_gives_a_tuple():
    State = collections.namedtuple("State", "c h")
    assert value(td.Scalar() >> td.Function(lambda x: [x]), 1) == (1,)
    assert value(td.Scalar() >> td.Function(lambda x: State(x, -x)), 1) == (1, -1)
    assert value((td.Scalar(),) >> negate(), [1]) == -1


def test_function_types_are_tensors():
    with pytest.raises(TypeError):
        td.Function(3)
    for bad in [OBJECT, VOID, td.SequenceType(FLOAT), (), (FLOAT, OBJECT), ((), ())]:
        with pytest.raises(TypeError):
            negate().set_input_type(bad)
        with pytest.raises(TypeError):
            negate().set_output_type(bad)


BAD_RESULTS = {
    "no tensor": lambda x: 1.0,
    "nothing": lambda x: (),
    "no row axis": lambda x: tf.reduce_sum(x),
    "known rows": lambda x: tf.zeros([3, 2]),
    "unknown size": lambda x: tf.placeholder(tf.float32, [None, None]),
    "unknown rank": lambda x: tf.py_func(abs, [x], tf.float32),
}


@pytest.mark.parametrize("fault", BAD_RESULTS)
def test_bad_function_results(fault):
    block = td.Scalar() >> td.Function(BAD_RESULTS[fault])
    with pytest.raises(TypeError):
        td.Compiler.create(block)


def test_a_layer_shares_its_types_at_once():
    layer = td.FC(3)
    block = td.Function(layer)
    assert block.output_type == td.TensorType((3,))
    td.Vector(2) >> block
    assert layer.input_type == td.TensorType((2,))


def test_outside_tensors_arrive_whole_and_get_gradients():
    table, scale = tf.placeholder(tf.float32, [None]), tf.Variable(2.0)
    compiler = td.Compiler.create(
        td.Scalar("int32") >> td.Function(lambda i: scale * tf.gather(table, i))
    )
    (result,) = compiler.output_tensors
    fetches = [result, *dense_gradients(result, [table, scale])]
    results = fetch(compiler, fetches, [2, 0, 2, 2], {table: [1, 10, 100]})
    assert lists(results) == [[200, 2, 200, 200], [2, 0, 6], 301]


def test_concat():
    mixed = (td.Scalar(), td.Vector(2)) >> td.Concat()
    assert mixed.output_type == td.TensorType((3,))
    assert value(mixed, (1, [2, 3])) == [1, 2, 3]
    columns = (td.Tensor((2, 1)), td.Tensor((2, 2))) >> td.Concat(1)
    assert value(columns, ([[1], [2]], [[3, 4], [5, 6]])) == [[1, 3, 4], [2, 5, 6]]
    assert value((pair(), td.Scalar()) >> td.Concat(flatten=True), ((1, 2), 3)) == [1, 2, 3]
    assert value((td.Scalar("int32"),) >> td.Concat(), [1]) == [1]


@pytest.mark.parametrize(
    ("input_type", "axis"),
    [
        ((), 0),
        ((2, [2, "int32"]), 0),
        (([1, 2], [1, 3]), 0),
        ((2, 2), 1),
        ((2, (2, 2)), 0),
        (2, 0),
        ((2, [2, 2]), 0),
    ],
    ids=repr,
)
def test_what_cannot_be_concatenated(input_type, axis):
    with pytest.raises(TypeError):
        td.Concat(axis).set_input_type(input_type)


def test_zeros():
    block = td.Zeros((2, (INT, VOID), td.SequenceType(FLOAT)))
    assert block.input_type == VOID
    assert value(block, None) == ([0, 0], (0, None), [])
    for bad in [OBJECT, (2, OBJECT), td.BroadcastSequenceType(FLOAT)]:
        with pytest.raises(TypeError):
            td.Zeros(bad)

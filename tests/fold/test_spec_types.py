"""Result types, and how they spread from block to block."""

import itertools

import numpy as np
import pytest

import plait.compat.v1 as tf
import plait.fold as td
from tests.fold.spec_support import FLOAT, INT, OBJECT, VOID, negate, numbers, pair

pytestmark = pytest.mark.usefixtures("v1_mode")

SPELLINGS = [
    "TensorType((1, 2), 'int32')",
    "TensorType((1, 2), 'float32')",
    "TensorType((), 'float32')",
    "PyObjectType()",
    "VoidType()",
    "TupleType()",
    "TupleType(VoidType(), TensorType((3,), 'bool'))",
    "SequenceType(TensorType((), 'float32'))",
    "SequenceType(VoidType())",
    "BroadcastSequenceType(TensorType((), 'float32'))",
]


def spelled(text):
    return eval(text, {name: getattr(td, name) for name in dir(td) if name.endswith("Type")})


@pytest.mark.parametrize("text", SPELLINGS)
def test_a_type_is_a_value_that_prints_as_its_constructor(text):
    made = spelled(text)
    assert isinstance(made, td.ResultType)
    assert repr(made) == str(made) == text
    assert hash(made) == hash(spelled(text))
    assert [other for other in SPELLINGS if spelled(other) == made] == [text]
    assert [other for other in SPELLINGS if not spelled(other) != made] == [text]  # noqa: SIM202


def test_tensor_type():
    made = td.TensorType([2, 0, 3], tf.int64)
    assert (made.shape, made.dtype, made.ndim) == ((2, 0, 3), "int64", 3)
    assert isinstance(made.dtype, str)
    assert made == td.TensorType((2, 0, 3), "int64")
    assert td.TensorType(()).dtype == "float32"


def test_a_tensor_type_looks_like_zeros_to_numpy():
    made = td.TensorType((1, 2), "int32")
    np.testing.assert_array_equal(np.asarray(made), np.zeros((1, 2), "int32"), strict=True)
    np.testing.assert_array_equal(np.ones_like(made), np.ones((1, 2), "int32"), strict=True)


@pytest.mark.parametrize(
    "arguments",
    [(3,), (None,), ("ab",), ([-1],), ([None],), ([1.5],), ([1], "real"), ([1], 4.5), ([1], None)],
    ids=repr,
)
def test_bad_tensor_types(arguments):
    with pytest.raises(TypeError):
        td.TensorType(*arguments)


def test_tuple_type():
    made = td.TupleType(FLOAT, INT, VOID)
    assert made == td.TupleType([FLOAT, INT, VOID]) == td.TupleType(iter(made))
    assert (len(made), list(made), made[1], made[-1]) == (3, [FLOAT, INT, VOID], INT, VOID)
    assert made[::2] == td.TupleType(FLOAT, VOID)
    assert made != (FLOAT, INT, VOID)
    assert list(td.TupleType(FLOAT)) == [FLOAT]


def test_sequence_types():
    assert td.SequenceType(INT).element_type == td.BroadcastSequenceType(INT).element_type == INT
    assert issubclass(td.BroadcastSequenceType, td.SequenceType)


def test_size():
    matrix = td.TensorType((2, 3))
    assert (FLOAT.size, matrix.size, td.TensorType((4, 0)).size) == (1, 6, 0)
    assert td.TupleType(matrix, td.TupleType(INT, matrix)).size == 13
    assert td.TupleType().size == 0
    for sizeless in [OBJECT, VOID, td.SequenceType(FLOAT), td.BroadcastSequenceType(FLOAT)]:
        assert sizeless.size is None
        assert td.TupleType(FLOAT, td.TupleType([sizeless])).size is None


MIXED = td.TupleType(INT, VOID, td.SequenceType(td.TupleType(FLOAT, OBJECT)), OBJECT)
MIXED_VALUE = (1, None, [(2, "a"), (3, "b")], ["whole"])


def test_terminal_types():
    assert list(MIXED.terminal_types()) == [INT, FLOAT, OBJECT, OBJECT]
    assert list(VOID.terminal_types()) == []
    assert list(FLOAT.terminal_types()) == [FLOAT]


def test_leaves_of_a_value():
    assert MIXED.flatten(MIXED_VALUE) == [1, 2, "a", 3, "b", ["whole"]]
    seen = []
    MIXED.for_each_terminal(lambda kind, leaf: seen.append((kind, leaf)), MIXED_VALUE)
    kinds = [INT, FLOAT, OBJECT, FLOAT, OBJECT, OBJECT]
    assert seen == list(zip(kinds, MIXED.flatten(MIXED_VALUE), strict=True))


def test_unflatten():
    assert MIXED.unflatten(itertools.count(), MIXED_VALUE) == (0, None, [(1, 2), (3, 4)], 5)
    plain = td.TupleType(FLOAT, td.TupleType(OBJECT, VOID, INT))
    assert plain.unflatten(iter("abc"), None) == ("a", ("b", None, "c"))


def test_an_endless_sequence_counts_as_one_element():
    endless = td.BroadcastSequenceType(td.TupleType(FLOAT, INT))
    assert endless.flatten(itertools.repeat((1, 2))) == [1, 2]
    rebuilt = endless.unflatten(iter([3, 4]), itertools.repeat((1, 2)))
    assert isinstance(rebuilt, itertools.repeat)
    assert next(rebuilt) == (3, 4)


def test_convert_to_type():
    assert td.convert_to_type(MIXED) is MIXED
    for given, expected in [
        ([], FLOAT),
        ([2, 3], td.TensorType((2, 3))),
        ([2, "int32"], td.TensorType((2,), "int32")),
        (["int32"], INT),
        (4, td.TensorType((4,))),
        ("int32", INT),
        (tf.int32, INT),
        (tf.TensorShape([5, 1]), td.TensorType((5, 1))),
        ((), td.TupleType()),
        ((2, ([], OBJECT)), td.TupleType(td.TensorType((2,)), td.TupleType(FLOAT, OBJECT))),
        ((OBJECT, OBJECT), td.TupleType(OBJECT, OBJECT)),
    ]:
        assert td.convert_to_type(given) == expected


def test_what_is_no_type():
    for given in [None, 1.5, {}, "real", [None], (2, None), tf.TensorShape([None, 2])]:
        with pytest.raises(TypeError):
            td.convert_to_type(given)
    with pytest.raises(TypeError):
        td.convert_to_type(tf.TensorShape(None))


def test_canonicalize_type():
    for given, expected in [
        ((OBJECT, OBJECT), OBJECT),
        (td.SequenceType(OBJECT), OBJECT),
        (td.SequenceType(td.TupleType(OBJECT, td.SequenceType(OBJECT))), OBJECT),
        (((OBJECT,), []), td.TupleType(OBJECT, FLOAT)),
        (
            td.SequenceType(td.TupleType(td.SequenceType(OBJECT), INT)),
            td.SequenceType(td.TupleType(OBJECT, INT)),
        ),
        ((), td.TupleType()),
        ((OBJECT, VOID), td.TupleType(OBJECT, VOID)),
    ]:
        assert td.canonicalize_type(given) == expected
        assert td.Identity().set_input_type(given).input_type == expected


def test_io_base():
    plain = td.IOBase()
    assert (plain.name, plain.input_type, plain.output_type) == ("IOBase", None, None)
    full = td.IOBase([], "int32", "mine")
    assert (full.name, full.input_type, full.output_type) == ("mine", FLOAT, INT)
    for derived in [td.Identity(), td.FC(1), td.ForwardDeclaration()]:
        assert isinstance(derived, td.IOBase)


def test_a_type_is_set_once():
    base = td.IOBase()
    assert base.set_input_type(None) is base.set_output_type(None) is base
    assert (base.input_type, base.output_type) == (None, None)
    assert base.set_input_type(FLOAT) is base.set_output_type(INT) is base
    base.set_input_type([]).set_input_type(None).set_output_type("int32").set_output_type(None)
    for setter, clash in [(base.set_input_type, INT), (base.set_output_type, FLOAT)]:
        with pytest.raises(TypeError):
            setter(clash)
    assert (base.input_type, base.output_type) == (FLOAT, INT)


@pytest.mark.parametrize("end", ["input", "output"])
def test_type_classes_bind_before_and_after(end):
    def setters():
        base = td.IOBase()
        return base, getattr(base, f"set_{end}_type"), getattr(base, f"set_{end}_type_classes")

    base, set_type, set_classes = setters()
    assert set_classes(td.TensorType, td.VoidType) is base
    with pytest.raises(TypeError):
        set_type(OBJECT)
    base, set_type, set_classes = setters()
    set_classes(td.TensorType, td.VoidType)
    assert getattr(set_type(VOID), f"{end}_type") == VOID
    base, set_type, set_classes = setters()
    set_type(OBJECT)
    with pytest.raises(TypeError):
        set_classes(td.TensorType)


def test_set_io_types_copies_both_ways():
    first, second = td.IOBase(input_type=FLOAT), td.IOBase(output_type=INT)
    assert first.set_io_types(second) is first
    for base in (first, second):
        assert (base.input_type, base.output_type) == (FLOAT, INT)
    with pytest.raises(TypeError):
        first.set_io_types(td.IOBase(input_type=INT))


def test_types_spread_forwards_backwards_up_and_down():
    first, second = negate(), negate()
    pipe = first >> second
    mapped = td.Map(pipe)
    assert mapped.output_type is None
    second.set_input_type(INT)
    assert first.output_type == INT
    second.set_output_type(FLOAT)
    assert pipe.output_type == FLOAT
    mapped.set_input_type(td.SequenceType(td.TensorType((2,))))
    assert (first.input_type, mapped.output_type) == (td.TensorType((2,)), td.SequenceType(FLOAT))


def test_types_spread_along_wires():
    composition = td.Composition()
    with composition.scope():
        first = td.Identity().reads(composition.input)
        second = td.Identity().reads(first, first)
        composition.output.reads(second)
    composition.set_input_type(INT)
    assert composition.output_type == td.TupleType(INT, INT)


def test_a_clash_is_raised_where_the_blocks_are_joined():
    with pytest.raises(TypeError):
        td.Scalar() >> td.Scalar()
    with pytest.raises(TypeError):
        td.Pipe(numbers(), td.FC(2))
    with pytest.raises(TypeError):
        td.OneOf(len, [(0, td.Scalar()), (1, td.Vector(2))])
    with td.Composition().scope():
        source, reader = pair(), td.Scalar()
        with pytest.raises(TypeError):
            reader.reads(source)


def test_an_unknown_type_is_refused_at_compile_time():
    block = td.Scalar() >> td.Function(tf.negative, infer_output_type=False)
    with pytest.raises(TypeError):
        td.Compiler.create(block)


def test_the_root_takes_a_python_object_or_nothing():
    assert td.Compiler.create(td.Length()).root.input_type == OBJECT
    assert td.Compiler.create(td.Zeros(2)).root.input_type == VOID
    with pytest.raises(TypeError):
        td.Compiler.create(negate().set_input_type(FLOAT))

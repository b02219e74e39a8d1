"""Blocks on sequences."""

import itertools

import pytest

import plait.compat.v1 as tf
import plait.fold as td
from tests.fold.spec_support import (
    FLOAT,
    INT,
    OBJECT,
    constant,
    digits,
    fetch,
    negate,
    numbers,
    outputs,
    pair,
    value,
    values,
)

pytestmark = pytest.mark.usefixtures("v1_mode", "on_numpy")


def endless():
    return td.Scalar() >> td.Broadcast()


def repeated(result):
    assert isinstance(result, itertools.repeat)
    return next(result)


def running_number():
    cell = td.Function(lambda digit, state: (-state, 10 * state + digit))
    return cell.set_output_type((FLOAT, FLOAT))


def test_map_takes_any_iterable():
    assert values(numbers(), [1, 2], iter([3]), {4: 0}, ()) == [[1, 2], [3], [4], []]
    assert value(numbers() >> td.Map(negate()), [1, 2]) == [-1, -2]
    assert value(pair() >> td.Map(negate()), [1, 2]) == [-1, -2]
    assert list(td.Map(td.InputTransform(ord)).eval("ab")) == [97, 98]
    for bad in [FLOAT, (), (FLOAT, INT)]:
        with pytest.raises(TypeError):
            td.Map(td.Identity()).set_input_type(bad)


def test_map_runs_once_on_an_endless_sequence():
    block = endless() >> td.Map(negate())
    assert repeated(value(block, 2)) == -2
    assert block.output_type == td.BroadcastSequenceType(FLOAT)
    compiler = td.Compiler.create(endless() >> td.Map(td.Metric("x")) >> td.Void())
    assert fetch(compiler, compiler.metric_tensors["x"], [1, 2]).tolist() == [1, 2]


NEED_AN_END = {
    "Fold": lambda: td.Fold(digits(), constant(0)),
    "Reduce": lambda: td.Reduce(digits()),
    "Sum": lambda: td.Sum(),
    "Min": lambda: td.Min(),
    "Max": lambda: td.Max(),
    "Mean": lambda: td.Mean(),
    "RNN": lambda: td.RNN(running_number()),
    "Length": lambda: td.Length(),
    "GetItem": lambda: td.GetItem(0),
    "Slice": lambda: td.Slice(stop=2),
    "Stack": lambda: td.Stack(2),
}


@pytest.mark.parametrize("kind", NEED_AN_END)
def test_an_endless_sequence_is_refused(kind):
    block = NEED_AN_END[kind]()
    with pytest.raises(TypeError):
        endless() >> block


def test_fold():
    assert outputs(numbers() >> td.Fold(digits(), constant(9)), [[1, 2, 3], [], [4]]) == [
        [9123, 9, 94]
    ]
    assert value(pair() >> td.Fold(digits(), constant(9)), (1, 2)) == 912
    from_python = td.Fold((td.Identity(), td.Scalar()) >> digits(), constant(9))
    assert value(from_python, iter([1, 2])) == 912
    with pytest.raises(TypeError):
        td.Fold(digits(), td.Scalar())


def test_reduce_combines_neighbours():
    def f(a, b):
        return 2 * a + 3 * b

    a, b, c, d, e, g, h = items = [1, 10, 100, 1000, 10000, 7, 70]
    block = numbers() >> td.Reduce(td.Function(f))
    expected = [
        0,
        a,
        f(a, b),
        f(f(a, b), c),
        f(f(f(a, b), f(c, d)), e),
        f(f(f(a, b), f(c, d)), f(f(e, g), h)),
    ]
    assert outputs(block, [items[:count] for count in (0, 1, 2, 3, 5, 7)]) == [expected]
    assert [block.max_depth(range(count)) for count in (0, 1, 2, 3, 4, 5)] == [0, 0, 1, 2, 2, 3]


def test_only_an_empty_input_uses_the_default_of_reduce():
    assert outputs(numbers() >> td.Reduce(digits(), constant(9)), [[], [1], [1, 2]]) == [[9, 1, 12]]
    assert value(pair() >> td.Reduce(digits()), (1, 2)) == 12


def test_sum_min_max_and_mean():
    block = td.Map(td.Vector(2)) >> td.AllOf(td.Sum(), td.Min(), td.Max(), td.Mean())
    zeros = [0, 0]
    assert outputs(block, [[[1, -8], [3, -2]], []]) == [
        [[4, -10], zeros],
        [[1, -8], zeros],
        [[3, -2], zeros],
        [[2, -5], zeros],
    ]
    assert value(td.Map(td.Scalar("int32")) >> td.Sum(), range(5)) == 10
    assert value(pair() >> td.Mean(), (1, 2)) == 1.5


def test_mean_is_one_step_deeper_and_for_float32():
    assert (numbers() >> td.Mean()).max_depth(range(4)) == 3
    for dtype in ("int32", "float64"):
        with pytest.raises((TypeError, ValueError)):
            td.Compiler.create(td.Map(td.Scalar(dtype)) >> td.Mean())


def test_rnn():
    assert values(numbers() >> td.RNN(running_number()), [1, 2, 3], []) == [
        ([0, -1, -12], 123),
        ([], 0),
    ]
    given = numbers() >> td.RNN(running_number(), initial_state=tf.constant(9.0))
    assert values(given, [1], []) == [([-9], 91), ([], 9)]
    fed = (numbers(), td.Scalar()) >> td.RNN(running_number(), initial_state_from_input=True)
    assert values(fed, ([1, 2], 7), ([], 7)) == [([-7, -71], 712), ([], 7)]


def test_bad_rnn():
    with pytest.raises(ValueError):
        td.RNN(running_number(), initial_state=tf.constant(9.0), initial_state_from_input=True)
    with pytest.raises(TypeError):
        td.RNN(td.Function(lambda x, state: (x, state)))


def test_zip():
    assert value((numbers(), numbers()) >> td.Zip(), ([1, 2, 3], [4, 5])) == [(1, 4), (2, 5)]
    assert value((numbers(), endless()) >> td.Zip(), ([1, 2], 7)) == [(1, 7), (2, 7)]
    assert value((numbers(), td.Identity()) >> td.Zip(), ([1, 2], "abc")) == [(1, "a"), (2, "b")]
    assert value((numbers(),) >> td.Zip(), [[1]]) == [(1,)]
    assert repeated(value((endless(), endless()) >> td.Zip(), (1, 2))) == (1, 2)
    assert list(td.Zip().eval(("ab", [1, 2, 3]))) == [("a", 1), ("b", 2)]
    for bad in [(), FLOAT, (FLOAT, td.SequenceType(FLOAT))]:
        with pytest.raises(TypeError):
            td.Zip().set_input_type(bad)


def test_the_type_of_a_zip():
    both = td.TupleType(FLOAT, FLOAT)
    assert ((numbers(), endless()) >> td.Zip()).output_type == td.SequenceType(both)
    assert ((endless(), endless()) >> td.Zip()).output_type == td.BroadcastSequenceType(both)


def test_zip_with():
    assert value((endless(), numbers()) >> td.ZipWith(digits()), (7, [1, 2])) == [71, 72]


def test_n_grams():
    assert values(numbers() >> td.NGrams(3), [1, 2, 3, 4], [1, 2]) == [[(1, 2, 3), (2, 3, 4)], []]
    assert value(numbers() >> td.NGrams(1), [1, 2]) == [(1,), (2,)]
    assert repeated(value(endless() >> td.NGrams(2), 7)) == (7, 7)
    for count in (0, -1):
        with pytest.raises(ValueError):
            td.NGrams(count)


def test_nth():
    block = (numbers(), td.Identity()) >> td.Nth()
    assert values(block, ([4, 5, 6], 1), ([4, 5, 6], -1)) == [5, 6]
    with pytest.raises(IndexError):
        value(block, ([4], 1))
    for bad in [(td.BroadcastSequenceType(FLOAT), OBJECT), (td.SequenceType(FLOAT), INT)]:
        with pytest.raises(TypeError):
            td.Nth().set_input_type(bad)


def test_length():
    assert (td.Length().output_type, td.Length("int32").output_type) == (FLOAT, INT)
    block = td.AllOf(td.Length(), numbers() >> td.Length("int32"), pair() >> td.Length())
    assert value(block, [7, 8, 9]) == (3, 3, 2)

"""The generated walker: its stored format, its limits and its errors."""

import concurrent.futures
import functools
import json
import operator
import pickle

import numpy as np
import pytest

import plait.compat.v1 as tf
import plait.fold as td
from plait._src.fold import walker_support
from plait._src.fold.blocks import prepare
from plait._src.fold.encoding import Codec
from plait._src.fold.walker import Walker

pytestmark = pytest.mark.usefixtures("v1_mode", "on_numpy")

FLOAT = td.TensorType(())


def walker_of(block):
    prepare(block)
    return Walker(block)


def operations(block):
    return [(each.name, each.height) for each in walker_of(block).model.operations]


def value(block, example):
    with tf.Session():
        return block.eval(example, tolist=True)


def constants(block, examples):
    walker = walker_of(block)
    return Codec(walker.model).decode([walker.walk(examples)[0]]).constants[0]


def negate():
    return td.Function(tf.negative)


def linked(transform=lambda x: x):
    """Counts the links of `[[[None]]]`, in Python."""
    rest = td.ForwardDeclaration(td.PyObjectType(), td.PyObjectType())
    link = td.GetItem(0) >> td.InputTransform(transform) >> rest()
    end = td.InputTransform(lambda _: 0)
    block = td.OneOf(lambda x: x is None, (link >> td.InputTransform(lambda n: n + 1), end))
    rest.resolve_to(block)
    return block


def links(count):
    return functools.reduce(lambda inner, _: [inner], range(count), None)


def test_neighbouring_functions_are_one_operation():
    inner = td.Function(tf.square) >> td.Function(functools.partial(tf.add, y=1.0))
    block = (td.Scalar(), td.Scalar()) >> td.Concat() >> inner >> td.FC(2, name="any_scope")
    assert operations(block) == [("Concat>>square>>add>>FC", 4)]


def test_other_blocks_keep_functions_apart():
    block = td.Scalar() >> negate() >> td.AllOf(negate()) >> td.GetItem(0) >> negate()
    assert operations(block) == [("negative", 1)] * 3


def test_a_function_that_is_referred_to_is_still_one_operation():
    declaration, target = td.ForwardDeclaration(), td.Function(tf.square)
    block = td.Scalar() >> negate() >> target >> declaration()
    declaration.resolve_to(target)
    assert operations(block) == [("negative", 1), ("square", 1)]
    assert value(block, 2) == 16


def test_equal_trees_give_equal_loom_inputs():
    def build():
        return td.Map(td.Vector(2) >> td.FC(3) >> td.Function(lambda x: x + 1)) >> td.Mean()

    example = [[[1, 2], [3, 4]]]
    assert walker_of(build()).walk(example) == walker_of(build()).walk(example)


def test_text_of_the_user_stays_out_of_the_source():
    text = "{} @metric0 '\"\n"
    block = td.Record({text: td.Scalar(name=text) >> td.Metric(text)}, name=text)
    assert value(block, {text: 3})[0] == (None,)
    assert "@" not in walker_of(block)._source.text


@pytest.mark.parametrize("dtype", ["float16", "float32", "float64", "int8", "uint64", "bool"])
def test_scalars_convert_as_numpy_does(dtype):
    examples = [0, 1, 127, 2.75, True, np.float64(3.5), np.array(7), np.int32(9)]
    if "float" in dtype:
        examples += [float("nan"), -float("inf"), 0.1, "1.5"]
    if dtype in ("float32", "uint64"):
        examples += [2**24 + 1, 2**53 + 1, 2**64 - 1]
    expected = np.array([np.asarray(example, dtype) for example in examples])
    np.testing.assert_array_equal(constants(td.Scalar(dtype), examples), expected, strict=True)


def test_an_array_may_change_after_it_is_walked():
    def reused():
        buffer = np.zeros(2, "float32")
        for number in range(3):
            buffer[:] = number
            yield buffer

    assert constants(td.Vector(2), reused()).tolist() == [[0, 0], [1, 1], [2, 2]]


def test_a_pipe_of_thousands():
    block = functools.reduce(operator.rshift, [td.InputTransform(abs) for _ in range(2000)])
    block = functools.reduce(operator.rshift, [negate() for _ in range(301)], block >> td.Scalar())
    assert value(block, -2) == -2
    assert block.max_depth(1) == 301


def test_deeply_nested_loops():
    block, example = td.Scalar(), 1
    for _ in range(30):
        block, example = td.Map(block) >> td.Sum(), [example, []][: 1 + isinstance(example, list)]
    assert value(block, example) == 1


def test_blocks_nested_deeper_than_the_stack():
    block = td.Scalar()
    for _ in range(3000):
        block = td.Optional(block)
    assert value(block, 5) == 5
    assert "..." in repr(block)


def test_a_choice_among_hundreds():
    cases = {f"case {n}": td.InputTransform(lambda _, n=n: n) >> td.Scalar() for n in range(500)}
    block = td.OneOf(td.Identity(), cases)
    assert constants(block, list(cases)).tolist() == list(range(500))


def test_cases_whose_keys_cannot_be_sorted():
    block = td.OneOf(td.Identity(), {None: td.InputTransform(str), 1: td.InputTransform(float)})
    assert [block.eval(None), block.eval(1)] == ["None", 1.0]


def test_deep_examples_call_each_function_once():
    calls = []
    assert linked(lambda x: calls.append(0) or x).eval(links(5000)) == 5000
    assert len(calls) == 5000


def test_the_limit_on_nested_references(monkeypatch):
    monkeypatch.setattr(walker_support, "MOST_NESTED_REFERENCES", 1000)
    block, cycle = linked(), []
    cycle.append(cycle)
    assert block.eval(links(1000)) == 1000
    for example in (links(1001), cycle):
        with pytest.raises(ValueError, match=r"1,000 .* cyclic.*example 0"):
            block.eval(example)


def test_an_endless_python_value():
    assert next((td.Broadcast() >> td.Map(td.InputTransform(abs))).eval(-1)) == 1
    assert td.AllOf(td.Broadcast(), td.Identity()).eval("ab")[1] == "ab"
    assert (td.AllOf(td.Broadcast(), td.Identity()) >> td.Zip()).eval([1]) == [([1], 1)]
    with pytest.raises(TypeError, match="infinite"):
        value(td.Broadcast() >> td.Map(td.Scalar()), 1)


class Worded(Exception):
    def __init__(self, first, second):
        super().__init__(first, second)

    def __str__(self):
        return f"{self.args[0]} and {self.args[1]}"


class Plain(Exception):
    pass


ERRORS = [
    lambda: KeyError("key"),
    lambda: ValueError(),
    lambda: StopIteration(),
    lambda: Plain("plain"),
    lambda: Plain(1, 2),
    lambda: Worded("one", "two"),
    lambda: FileNotFoundError(2, "missing"),
    lambda: UnicodeDecodeError("ascii", b"\xff", 0, 1, "too high"),
    lambda: json.JSONDecodeError("bad", "text", 0),
    lambda: tf.errors.InvalidArgumentError(None, None, "invalid"),
]


@pytest.mark.parametrize("depth", [1, 1000])
@pytest.mark.parametrize("make", ERRORS)
def test_an_error_keeps_its_class_and_says_where(make, depth):
    def fail(rest):
        if rest is None:
            raise make()
        return rest

    walker, original = walker_of(linked(fail) >> td.Scalar()), make()
    with pytest.raises(type(original)) as caught:
        walker.walk([None, links(depth)], first_position=40)
    for part in (str(original), "example 41", "<td.InputTransform py_fn='fail'>"):
        assert part in str(caught.value)
    assert isinstance(pickle.loads(pickle.dumps(caught.value)), type(original))
    assert walker.walk([None]) == walker_of(linked() >> td.Scalar()).walk([None])


def test_an_error_of_the_examples_themselves_names_no_block():
    with pytest.raises(ZeroDivisionError, match=r"^division by zero$"):
        walker_of(td.Scalar()).walk(1 / n for n in (1, 0))


def test_threads_and_nested_walks_do_not_mix():
    def length(x):
        return len(walker.walk([[1]])[0]) if x == 0 else x

    walker = walker_of(td.Map(td.InputTransform(length) >> td.Scalar() >> negate()) >> td.Sum())
    batches = [[range(n, 3000)] for n in range(8)]
    with concurrent.futures.ThreadPoolExecutor(4) as pool:
        assert list(pool.map(walker.walk, batches)) == list(map(walker.walk, batches))
    assert walker.walk([[5, 0]]) == walker.walk([[5, length(0)]])

"""Blocks that join other blocks, recursion, and metrics."""

import collections
import concurrent.futures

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
    negate,
    nested,
    numbers,
    outputs,
    pair,
    started,
    value,
    values,
)

pytestmark = pytest.mark.usefixtures("v1_mode", "on_numpy")


def noting(log, name):
    return td.InputTransform(lambda example: log.append(name) or example)


def test_identity_and_void():
    assert td.Identity().eval("x") == "x"
    assert value(pair() >> td.Identity(), (1, 2)) == (1, 2)
    assert td.Void().output_type == VOID
    assert (numbers() >> td.Void()).eval([1]) is None


def test_pipe():
    assert (
        td.Pipe(td.InputTransform(str), td.InputTransform(len), td.InputTransform(hex)).eval(100)
        == "0x3"
    )
    assert isinstance(td.Pipe(), td.Identity)
    assert isinstance(td.Pipe(td.Identity(), td.Identity()), td.Identity)
    only = td.Scalar()
    assert td.Pipe(td.Identity(), only, td.Identity()) is only


def test_the_order_of_a_record():
    example = {"a": 1, "b": 2, "ignored": 3}
    assert value(td.Record({"b": td.Scalar(), "a": td.Scalar()}), example) == (1, 2)
    assert value(td.Record([("b", td.Scalar()), ("a", td.Scalar())]), example) == (2, 1)
    ordered = collections.OrderedDict(b=td.Scalar(), a=td.Scalar())
    assert value(td.Record(ordered), example) == (2, 1)
    assert value(pair(), [1, 2, 3]) == (1, 2)
    assert td.Record([]).eval(example) == ()


def test_record_keys_may_be_slices():
    block = td.Record([(0, td.Scalar()), (slice(1, None), numbers())])
    assert value(block, [1, 2, 3]) == (1, [2, 3])


def test_a_record_takes_a_tuple_of_its_length():
    assert value(pair() >> td.Record((negate(), td.Identity())), (1, 2)) == (-1, 2)
    with pytest.raises(TypeError):
        pair() >> td.Record((negate(),))
    with pytest.raises(TypeError):
        td.Scalar() >> td.Record((negate(),))
    with pytest.raises(RuntimeError):
        pair() >> td.Record({0: negate(), 1: negate()})


def test_a_field_of_a_record_is_a_wire():
    composition = td.Composition()
    with composition.scope():
        record = td.Record({"b": td.Scalar(), "a": td.Scalar()}).reads(composition.input)
        composition.output.reads(digits().reads(record["b"], record["a"]))
    assert value(composition, {"a": 1, "b": 2}) == 21


def test_all_of():
    assert value(td.Scalar() >> td.AllOf(negate(), constant(5), td.Identity()), 2) == (-2, 5, 2)
    assert value(td.AllOf(td.Scalar()), 2) == (2,)
    assert td.AllOf().output_type == VOID
    assert td.AllOf().eval(2) is None


def test_get_item():
    assert td.GetItem("k").eval({"k": 4}) == 4
    assert value((td.Scalar(), td.Vector(1)) >> td.GetItem(-1), (1, [2])) == [2]
    assert value(numbers() >> td.GetItem(1), [4, 5, 6]) == 5
    assert (numbers() >> td.GetItem(1)).output_type == FLOAT


def test_slice():
    assert td.Slice(start=1, step=2).eval("abcd") == "bd"
    assert value(numbers() >> td.Slice(stop=-1), [4, 5, 6]) == [4, 5]
    backwards = (td.Scalar(), td.Scalar("int32")) >> td.Slice(step=-1)
    assert backwards.output_type == td.TupleType(INT, FLOAT)
    assert value(backwards, (1, 2)) == (2, 1)
    with pytest.raises(TypeError):
        td.Slice(1, 2)


def test_one_of_runs_only_the_chosen_case():
    log = []
    cases = {name: noting(log, name) >> td.Scalar() for name in "ab"}
    block = td.OneOf(td.GetItem("kind"), cases, pre_block=td.GetItem("number"))
    assert value(block, {"kind": "b", "number": 3}) == 3
    assert log == ["b"]


def test_one_of_may_give_its_cases_tensors():
    block = td.OneOf(lambda x: x < 0, (td.Identity(), negate()), td.Scalar())
    assert values(block, 2, -3) == [2, 3]


def test_one_of_looks_keys_up_in_a_dict():
    block = td.OneOf(td.Identity(), (td.Void() >> constant(10), td.Void() >> constant(11)))
    assert values(block, True, False, 1) == [11, 10, 11]
    for missing in (2, -1, "0"):
        with pytest.raises(KeyError):
            value(block, missing)
    listed = td.OneOf(len, [(2, td.GetItem(1)), (1, td.GetItem(0))])
    assert [listed.eval("ab"), listed.eval("c")] == ["b", "c"]


def test_bad_one_of():
    for key in (3, td.Scalar()):
        with pytest.raises(TypeError):
            td.OneOf(key, (td.Scalar(),))
    for empty in ({}, [], ()):
        with pytest.raises(ValueError):
            td.OneOf(len, empty)
    with pytest.raises(TypeError):
        td.OneOf(len, (td.Scalar(), td.Scalar("int32")))


def test_connect():
    composition, both, joined, start = td.Composition(), pair(), digits(), constant(7)
    composition.connect(composition.input, both)
    composition.connect([both[1], both[0]], joined)
    composition.connect((), start)
    composition.connect((joined, start, both), composition.output)
    assert value(composition, (1, 2)) == (21, 7, (1, 2))
    for child in (both, joined, start):
        assert child.parent is composition
        assert child in composition.children


def test_children_may_be_given_first():
    child = td.Scalar()
    composition = td.Composition([child])
    assert child.parent is composition
    composition.connect(composition.input, child)
    composition.connect([child], composition.output)
    assert value(composition, 3) == 3


def test_a_wire_needs_a_tuple():
    with pytest.raises(TypeError), td.Composition().scope():
        negate().reads(td.Scalar()[0])


def test_reads_and_slices():
    composition = td.Composition()
    with composition.scope():
        sequence = numbers()
        assert sequence.reads(composition.input) is sequence
        composition.output.reads(sequence[1:3], constant(7).reads())
    assert value(composition, [1, 2, 3, 4]) == ([2, 3], 7)
    with pytest.raises(AssertionError):
        negate().reads(td.Scalar())
    with pytest.raises(AssertionError):
        numbers()[1:]


def test_scopes_nest_and_belong_to_a_thread():
    outer, inner = td.Composition(), td.Composition()
    with outer.scope():
        with inner.scope():
            inner.output.reads(negate().reads(inner.input))
        with concurrent.futures.ThreadPoolExecutor(1) as other, pytest.raises(AssertionError):
            other.submit(td.Scalar().reads, outer.input).result()
        outer.output.reads(inner.reads(td.Scalar().reads(outer.input)))
    assert value(outer, 2) == -2


def test_bad_connections():
    composition, other, taken = td.Composition(), td.Composition(), td.Scalar()
    composition.connect(composition.input, taken)
    for source, target in [
        (composition.output, td.Identity()),
        (td.Identity(), composition.input),
        (other.input, td.Identity()),
        (td.Identity(), other.output),
        (composition.input, taken),
    ]:
        with pytest.raises(ValueError):
            composition.connect(source, target)


def test_a_cycle_is_refused_at_compile_time():
    composition = td.Composition()
    first, second = digits().set_output_type(FLOAT), negate().set_output_type(FLOAT)
    with composition.scope():
        first.reads(td.Scalar().reads(composition.input), second)
        composition.output.reads(second.reads(first))
    with pytest.raises(ValueError):
        td.Compiler.create(composition)


def test_every_output_must_be_read():
    composition = td.Composition()
    with composition.scope():
        td.Scalar().reads(composition.input)
        composition.output.reads(td.Scalar().reads(composition.input))
    with pytest.raises(TypeError):
        td.Compiler.create(composition)


def test_a_composition_without_an_output_must_say_so():
    def measuring():
        composition = td.Composition()
        with composition.scope():
            td.Metric("x").reads(td.Scalar().reads(composition.input))
        return composition

    with pytest.raises(TypeError):
        td.Compiler.create(measuring())
    compiler = td.Compiler.create(measuring().set_output_type(VOID))
    assert fetch(compiler, compiler.metric_tensors["x"], [1, 2]).tolist() == [1, 2]


def test_a_composition_of_sources_takes_void():
    composition = td.Composition()
    composition.connect((constant(1), constant(2)), composition.output)
    assert value(composition, None) == (1, 2)
    assert composition.input_type == VOID


def test_the_order_in_which_children_run():
    log, composition = [], td.Composition()
    with composition.scope():
        (noting(log, "early") >> td.Void()).reads(composition.input)
        right = noting(log, "right").reads(composition.input)
        source = noting(log, "source").reads(composition.input)
        shared = noting(log, "shared").reads(composition.input)
        (noting(log, "late") >> td.Void()).reads(source)
        left = noting(log, "left").reads(shared)
        composition.output.reads(noting(log, "last").reads(left, right, shared))
    assert composition.eval(0) == (0, 0, 0)
    assert log == ["shared", "left", "right", "last", "early", "source", "late"]


def test_recursion():
    assert outputs(nested(digits()), [((1, 2), 3), 4, (1, (2, 3))]) == [[123, 4, 33]]


def test_a_declaration_makes_references_and_unifies_types():
    declaration = td.ForwardDeclaration(name="later")
    assert not isinstance(declaration, td.Block)
    assert declaration.name == "later"
    first, second = declaration(), declaration()
    assert first is not second
    declaration.resolve_to(td.Scalar())
    for typed in (declaration, first, second):
        assert (typed.input_type, typed.output_type) == (OBJECT, FLOAT)
    assert value(td.Record((first, second)), (1, 2)) == (1, 2)
    with pytest.raises(ValueError):
        declaration()
    with pytest.raises(TypeError):
        td.ForwardDeclaration(OBJECT, INT).resolve_to(td.Scalar())


def test_mutual_recursion():
    even, odd = td.ForwardDeclaration(OBJECT, FLOAT), td.ForwardDeclaration(OBJECT, FLOAT)
    root = even()

    def step(at_zero, other):
        return td.OneOf(
            bool, (td.Void() >> constant(at_zero), td.InputTransform(lambda n: n - 1) >> other())
        )

    is_even, is_odd = step(1, odd), step(0, even)
    even.resolve_to(is_even)
    odd.resolve_to(is_odd)
    assert outputs(root, range(5)) == [[1, 0, 1, 0, 1]]


def test_an_unresolved_declaration_does_not_compile():
    with pytest.raises(TypeError):
        td.Compiler.create(td.ForwardDeclaration(OBJECT, FLOAT)())


def test_metric_rows_are_in_walk_order():
    def measured(depth):
        return td.Pipe(td.Scalar(), *(negate() for _ in range(depth)), td.Metric("x"))

    block = td.Record(
        (measured(4), td.Map(td.AllOf(measured(1), measured(0))) >> td.Void(), measured(2))
    )
    compiler = td.Compiler.create(block)
    assert compiler.output_tensors == []
    rows = fetch(compiler, compiler.metric_tensors["x"], [(1, [2, 3], 4), (5, [], 6)])
    assert rows.tolist() == [1, -2, 2, -3, 3, 4, 5, 6]


def test_metric_labels():
    labelled = td.Map((td.Scalar(), td.Identity()) >> td.Metric("x")) >> td.Void()
    compiler = td.Compiler.create(labelled)
    feed, labels = compiler.build_feed_dict([[(1, "a"), (2, None)], [(3, [])]], metric_labels=True)
    assert labels == {"x": ["a", None, []]}
    with started() as session:
        assert session.run(compiler.metric_tensors["x"], feed).tolist() == [1, 2, 3]


def test_metric_types():
    assert td.Metric("x").output_type == VOID
    for bad in [OBJECT, (FLOAT, FLOAT), td.SequenceType(FLOAT)]:
        with pytest.raises(TypeError):
            td.Metric("x").set_input_type(bad)
    clashing = td.AllOf(td.Scalar() >> td.Metric("x"), td.Scalar("int32") >> td.Metric("x"))
    with pytest.raises(TypeError):
        td.Compiler.create(clashing)


def test_metrics_are_differentiable_and_may_be_empty():
    scale = tf.Variable(2.0)
    compiler = td.Compiler.create(
        td.Map(td.Vector(2) >> td.Function(lambda x: scale * x) >> td.Metric("x")) >> td.Void()
    )
    rows = compiler.metric_tensors["x"]
    fetches = [rows, *dense_gradients(rows, [scale])]
    assert fetch(compiler, fetches, [[[1, 2]], [[3, 4]]])[1] == 10
    empty, slope = fetch(compiler, fetches, [[], []])
    assert (empty.shape, slope) == ((0, 2), 0)


def test_one_of_takes_a_key_beside_a_tensor():
    cases = td.Function(tf.square), negate()
    block = (td.Identity(), td.Scalar()) >> td.OneOf(td.GetItem(0), cases, td.GetItem(1))
    assert values(block, (0, 3), (1, 3)) == [9, -3]

"""The Compiler: its life, its tensors, loom inputs and pools."""

import collections
import itertools
import multiprocessing.pool
import os
import pickle

import numpy as np
import pytest

import plait.compat.v1 as tf
import plait.fold as td
from tests.fold.spec_support import (
    FLOAT,
    constant,
    dense_gradients,
    digits,
    fetch,
    lists,
    negate,
    numbers,
    started,
)

pytestmark = pytest.mark.usefixtures("v1_mode")

BUILDERS = ["build_loom_inputs", "build_loom_input_batched", "build_feed_dict"]


def spelling():
    return numbers() >> td.Fold(digits(), constant(0))


def labelling():
    """Measures each item with its own label, and has a metric that no example here reaches."""
    each = td.Map(td.AllOf(td.Scalar(), td.InputTransform(str)) >> td.Metric("seen")) >> td.Void()
    never = td.Slice(stop=0) >> td.Map(td.Scalar() >> td.Metric("never")) >> td.Void()
    return td.AllOf(td.Length(), each, never)


def run_on(compiler, *feeds):
    with started() as session:
        output = compiler.output_tensors[0]
        return [session.run(output, {compiler.loom_input_tensor: feed}).tolist() for feed in feeds]


def test_the_steps_of_making_a_compiler():
    compiler, root = td.Compiler(), spelling()
    with pytest.raises(RuntimeError):
        compiler.init_loom()
    assert compiler.compile(root) is compiler
    assert compiler.root is root
    assert not compiler.is_loom_initialized
    for name in BUILDERS:
        with pytest.raises(RuntimeError):
            getattr(compiler, name)([[1]])
    for name in ("output_tensors", "metric_tensors", "loom_input_tensor"):
        with pytest.raises(RuntimeError):
            getattr(compiler, name)
    compiler.init_loom()
    assert compiler.is_loom_initialized
    with pytest.raises(RuntimeError):
        compiler.init_loom()
    with pytest.raises(RuntimeError):
        compiler.compile(spelling())
    assert fetch(compiler, compiler.output_tensors[0], [[1, 2]]).tolist() == [12]
    assert compiler.max_depth([1, 2, 3]) == 3


def test_what_a_root_may_give():
    for root in [
        td.Identity(),
        numbers(),
        (td.Scalar(), td.Identity()),
        (td.Scalar(), numbers()),
        td.Void(),
        td.Record([]),
    ]:
        with pytest.raises(TypeError):
            td.Compiler().compile(root)


def test_output_and_metric_tensors():
    measured = [td.Vector(2) >> td.Metric(name) for name in "ba"]
    compiler = td.Compiler.create(
        (td.Scalar("int32"), (td.Tensor((1, 2)), td.Void()), td.AllOf(*measured))
    )
    assert type(compiler.output_tensors) is list
    described = [(tensor.dtype, tensor.shape.as_list()) for tensor in compiler.output_tensors]
    assert described == [(tf.int32, [None]), (tf.float32, [None, 1, 2])]
    assert isinstance(compiler.metric_tensors, collections.OrderedDict)
    assert list(compiler.metric_tensors) == ["a", "b"]
    assert compiler.metric_tensors["a"].shape.as_list() == [None, 2]
    examples = [(number, ([[number, 0]], None), [0, 0]) for number in (2, 1)]
    assert lists(fetch(compiler, compiler.output_tensors, examples)) == [
        [2, 1],
        [[[2, 0]], [[1, 0]]],
    ]


def test_max_depth_refuses_deeper_examples():
    compiler = td.Compiler.create(spelling(), 3)
    assert fetch(compiler, compiler.output_tensors[0], [[1, 2, 3], []]).tolist() == [123, 0]
    with pytest.raises(AssertionError):
        list(compiler.build_loom_inputs([[1, 2, 3, 4]]))


def test_max_depth_counts_every_function():
    assert (
        len(list(td.Compiler.create(td.Scalar() >> negate() >> negate(), 2).build_loom_inputs([1])))
        == 1
    )
    with pytest.raises(AssertionError):
        list(td.Compiler.create(td.Scalar() >> negate() >> negate(), 1).build_loom_inputs([1]))


def test_the_options_of_the_loop():
    scale = tf.Variable(2.0)

    def slope(*options):
        block = td.Scalar() >> td.Function(lambda x: scale * x)
        compiler = td.Compiler.create(block, None, None, None, *options)
        return fetch(compiler, dense_gradients(compiler.output_tensors[0] + scale, [scale]), [5])

    assert slope(1, True, True) == [6]
    assert slope(None, False) == [1]


def test_a_loom_input_tensor_of_the_callers():
    cached = tf.placeholder(tf.string, [None])
    chosen = tf.gather(cached, [1, 1, 0])
    compiler = td.Compiler.create(spelling(), loom_input_tensor=chosen)
    assert compiler.loom_input_tensor is chosen
    with pytest.raises(RuntimeError):
        _ = compiler.input_tensor
    with started() as session:
        feed = {cached: list(compiler.build_loom_inputs([[1, 2], [3]]))}
        assert session.run(compiler.output_tensors[0], feed).tolist() == [3, 3, 12]


def test_an_input_tensor_is_walked_in_each_run():
    lines = tf.placeholder_with_default(["1 2", "", "3"], [None])
    compiler = td.Compiler.create(
        td.InputTransform(lambda line: line.split()) >> spelling(), input_tensor=lines
    )
    assert compiler.input_tensor is lines
    with started() as session:
        assert session.run(compiler.output_tensors[0]).tolist() == [12, 0, 3]
        assert session.run(compiler.output_tensors[0], {lines: ["4 5 6"]}).tolist() == [456]
    with pytest.raises(ValueError):
        td.Compiler.create(spelling(), loom_input_tensor=lines, input_tensor=lines)


@pytest.mark.usefixtures("either_engine")
def test_loom_inputs_are_merged_in_order():
    compiler = td.Compiler.create(spelling())
    a, b, c, again = compiler.build_loom_inputs([[1, 2], [], [3], (1.0, 2.0)])
    assert type(a) is bytes
    assert a == again != c
    (several,) = compiler.build_loom_input_batched([[4], [5, 6]])
    assert run_on(
        compiler,
        a,
        [c, several, a, a],
        np.array([[a, b], [c, b]]),
        np.array([b, c], object),
        pickle.loads(pickle.dumps([c])),
    ) == [[12], [3, 4, 56, 12, 12], [12, 0, 3, 0], [0, 3], [3]]
    with pytest.raises(tf.errors.OpError):
        run_on(compiler, [])


def test_loom_inputs_serve_an_equal_model_in_another_graph():
    with tf.Graph().as_default():
        cached = list(td.Compiler.create(spelling()).build_loom_inputs([[1, 2], [3]]))
    assert run_on(td.Compiler.create(spelling()), cached) == [[12, 3]]


def test_build_loom_inputs_is_lazy():
    compiler = td.Compiler.create(td.Scalar())
    inputs = compiler.build_loom_inputs(itertools.count(), chunk_size=2)
    assert run_on(compiler, [next(inputs) for _ in range(3)]) == [[0, 1, 2]]


def test_build_loom_input_batched():
    compiler = td.Compiler.create(td.Scalar())
    batched = compiler.build_loom_input_batched(range(5), 2)
    assert isinstance(batched, td.EdibleIterator)
    assert run_on(compiler, *batched) == [[0, 1], [2, 3], [4]]
    sizes = map(len, run_on(compiler, *compiler.build_loom_input_batched(range(230))))
    assert list(sizes) == [100, 100, 30]


def test_labels_come_with_their_loom_inputs():
    compiler, examples = td.Compiler.create(labelling()), [[1, 2], [], [3]]
    inputs, labels = zip(*compiler.build_loom_inputs(examples, metric_labels=True), strict=True)
    assert inputs == tuple(compiler.build_loom_inputs(examples))
    assert list(labels) == [{"never": [], "seen": seen} for seen in (["1", "2"], [], ["3"])]
    inputs, labels = zip(*compiler.build_loom_input_batched(examples, 2, True), strict=True)
    assert run_on(compiler, *inputs) == [[2, 0], [1]]
    assert list(labels) == [{"never": [], "seen": seen} for seen in (["1", "2"], ["3"])]
    feed, labels = compiler.build_feed_dict(examples, 2, True)
    assert labels == {"never": [], "seen": ["1", "2", "3"]}
    assert run_on(compiler, *feed.values()) == [[2, 0, 1]]


def test_a_feed_dict_is_plain_and_serves_again():
    scale = tf.placeholder(tf.float32, [])
    compiler = td.Compiler.create(td.Scalar() >> td.Function(lambda x: scale * x))
    feed = compiler.build_feed_dict(iter(range(3)), batch_size=2)
    assert type(feed) is dict
    assert list(feed) == [compiler.loom_input_tensor]
    with started() as session:
        for factor in (1, 2):
            feed[scale] = factor
            assert session.run(compiler.output_tensors[0], feed).tolist() == [0, factor, 2 * factor]


@pytest.mark.parametrize("builder", BUILDERS)
def test_examples_must_be_iterable(builder):
    build = getattr(td.Compiler.create(td.Scalar()), builder)
    with pytest.raises(TypeError):
        build(3)


def test_pools_nest():
    compiler = td.Compiler.create(td.Scalar())
    assert compiler.pool is None
    with compiler.multiprocessing_pool(1):
        outer = compiler.pool
        assert isinstance(outer, multiprocessing.pool.Pool)
        with compiler.multiprocessing_pool(1):
            assert compiler.pool not in (outer, None)
        assert compiler.pool is outer
        assert len(list(compiler.build_loom_inputs(range(3)))) == 3
    assert compiler.pool is None


def test_a_pool_walks_in_other_processes():
    compiler = td.Compiler.create(td.InputTransform(lambda _: os.getpid()) >> td.Scalar("int64"))
    with compiler.multiprocessing_pool(2):
        inputs = list(compiler.build_loom_inputs(range(4), chunk_size=1))
    (walkers,) = run_on(compiler, inputs)
    assert len(walkers) == 4
    assert os.getpid() not in walkers


def test_order_with_a_pool():
    # The first example takes the longest, so that later chunks overtake it.
    examples = [range(20000), *map(range, range(12))]
    lengths = list(map(len, examples))
    compiler = td.Compiler.create(labelling())
    with compiler.multiprocessing_pool(2):
        loose = list(compiler.build_loom_inputs(examples, chunk_size=1))
        ordered = list(compiler.build_loom_inputs(examples, chunk_size=1, ordered=True))
        batched = list(compiler.build_loom_input_batched(examples, 2, ordered=True))
        feed, labels = compiler.build_feed_dict(examples, 1, metric_labels=True)
        assert run_on(compiler, ordered, batched, *feed.values()) == [lengths] * 3
    assert sorted(loose) == sorted(ordered)
    assert labels["seen"] == [str(item) for example in examples for item in example]


def test_a_root_with_a_declared_function_type():
    function = td.Function(tf.negative, infer_output_type=False).set_output_type(FLOAT)
    compiler = td.Compiler.create(td.Scalar() >> function)
    assert fetch(compiler, compiler.output_tensors[0], [1, 2]).tolist() == [-1, -2]

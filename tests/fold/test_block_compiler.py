"""The Compiler's corners: pools, lazy feeds, other graphs, and eager calls."""

import contextlib
import itertools
import multiprocessing
import os

import numpy as np
import pytest

import plait as tf
import plait.fold as td
from plait.compat import v1

pytestmark = pytest.mark.usefixtures("on_numpy")


def sums():
    return td.Map(td.Scalar()) >> td.Sum()


def transformed(function):
    return td.Compiler.create(td.InputTransform(function) >> td.Scalar("int64"))


def run(compiler, feed):
    with v1.Session(graph=compiler.loom_input_tensor.graph) as session:
        return session.run(compiler.output_tensors[0], feed).tolist()


class NeedsTwo(Exception):
    def __init__(self, first, second):
        super().__init__(f"{first} and {second}")


@pytest.mark.usefixtures("v1_mode")
class TestInGraphs:
    def test_a_feed_that_failed_keeps_failing(self):
        compiler = td.Compiler.create(td.Vector(1))
        feed = compiler.build_feed_dict([[1], [2], [3, 4], [5]], batch_size=1)
        for _ in range(2):
            with pytest.raises(ValueError, match=r"(?i)example 2"):
                run(compiler, feed)

    def test_a_deep_example_is_named_by_its_place_in_the_whole(self):
        compiler = td.Compiler.create(sums(), max_depth=1)
        with pytest.raises(AssertionError, match="Example 3 has depth 2"):
            list(compiler.build_loom_input_batched([[1, 2]] * 3 + [[1, 2, 3]], 2))

    def test_no_examples_make_no_loom_input(self):
        compiler = td.Compiler.create(sums())
        assert list(compiler.build_loom_input_batched([])) == []
        with pytest.raises(tf.errors.InvalidArgumentError):
            run(compiler, compiler.build_feed_dict([]))

    def test_bad_sizes_are_refused_at_once(self):
        compiler = td.Compiler.create(sums())
        with pytest.raises(ValueError, match="batch_size"):
            compiler.build_feed_dict([[1]], batch_size=0)
        with pytest.raises(TypeError, match="chunk_size"):
            compiler.build_loom_inputs([[1]], chunk_size=1.5)

    def test_an_input_tensor_may_have_any_shape(self):
        words = v1.placeholder(tf.string)
        block = td.InputTransform(len) >> td.Scalar()
        compiler = td.Compiler.create(block, input_tensor=words)
        assert run(compiler, {words: [["a", "bb"], ["", "dddd"]]}) == [1, 2, 0, 4]
        assert run(compiler, {words: "abc"}) == [3]
        assert run(compiler, {words: []}) == []

    def test_it_cannot_be_called(self):
        with pytest.raises(RuntimeError, match="eager"):
            td.Compiler.create(sums())([[1]])

    def test_workers_walk_and_then_end(self):
        compiler = transformed(lambda _: os.getpid())
        with compiler.multiprocessing_pool(2):
            walkers = run(compiler, compiler.build_feed_dict(range(20), batch_size=2))
        assert os.getpid() not in walkers
        assert not multiprocessing.active_children()

    def test_a_pool_reads_little_ahead_and_its_iterators_outlive_it(self):
        compiler, numbers = transformed(lambda n: n), itertools.count()
        with compiler.multiprocessing_pool(2):
            inputs = compiler.build_loom_inputs(numbers, chunk_size=2)
            first = next(inputs)
        taken = [first, *itertools.islice(inputs, 49)]
        assert run(compiler, {compiler.loom_input_tensor: taken}) == list(range(50))
        assert next(numbers) < 100

    def test_errors_come_back_from_workers(self):
        def check(n):
            if n == 7:
                raise NeedsTwo(1, 2)
            return 1 // (n - 5)

        compiler = transformed(check)
        with compiler.multiprocessing_pool(1):
            with pytest.raises(ZeroDivisionError, match=r"(?i)example 5"):
                list(compiler.build_loom_inputs(range(6), chunk_size=2))
            with pytest.raises(NeedsTwo):
                list(compiler.build_loom_inputs([7]))

    @pytest.mark.parametrize("has_pool", [False, True])
    def test_a_stop_iteration_does_not_cut_the_batch_short(self, has_pool):
        compiler = transformed(lambda items: next(iter(items)))
        with compiler.multiprocessing_pool(1) if has_pool else contextlib.nullcontext():
            for build in (compiler.build_loom_inputs, compiler.build_loom_input_batched):
                with pytest.raises(RuntimeError) as caught:
                    list(build([[1], [], [2]]))
                assert "example 1" in str(caught.value.__cause__)

    def test_what_pickle_cannot_carry_is_walked_by_the_parent(self):
        deep = []
        for _ in range(100_000):
            deep = [deep]
        compiler = transformed(lambda x: x() if callable(x) else len(x))
        with compiler.multiprocessing_pool(1):
            assert run(compiler, compiler.build_feed_dict([lambda: 4, deep, "ab"], 1)) == [4, 1, 2]

    def test_a_worker_that_dies_is_an_error(self):
        compiler = transformed(os._exit)
        with compiler.multiprocessing_pool(1), pytest.raises(RuntimeError, match="ended"):
            list(compiler.build_loom_inputs([3]))
        assert not multiprocessing.active_children()

    def test_a_pool_may_be_older_than_the_loom(self):
        compiler = td.Compiler()
        with compiler.multiprocessing_pool(1):
            compiler.compile(sums()).init_loom()
            assert run(compiler, compiler.build_feed_dict([[1, 2]])) == [3]

    def test_eval_builds_in_the_graph_of_its_session(self):
        with tf.Graph().as_default():
            scale = v1.Variable(2.0)
            block = td.Scalar() >> td.Function(lambda x: x * scale)
            session = v1.Session()
        assert block.eval(4, session=session, tolist=True) == 8
        assert not v1.get_default_graph().get_operations()

    def test_eval_needs_no_session_for_a_value_without_tensors(self):
        assert td.Map(td.Scalar()).eval([]) == []
        with pytest.raises(ValueError, match="session"):
            td.Map(td.Scalar()).eval([1])


def test_a_compiler_stays_with_its_graph():
    with tf.Graph().as_default():
        early = td.Compiler.create(sums())
        late = td.Compiler().compile(sums())
    late.init_loom()
    for compiler in (early, late):
        assert run(compiler, compiler.build_feed_dict([[1, 2], [4]])) == [3, 4]


def scaled_sums(scale):
    scaled = td.Scalar() >> td.Function(lambda x: x * scale)
    noted = td.AllOf(td.Identity(), td.Metric("terms")) >> td.GetItem(0)
    return td.Compiler.create(td.Map(scaled >> noted) >> td.Sum())


@pytest.mark.parametrize("make", [tf.Variable, tf.constant])
def test_a_tape_sees_through_a_call(make):
    scale = make(2.0)
    compiler = scaled_sums(scale)
    for examples in ([[1, 2], [], [4]], [[7]]):
        with tf.GradientTape() as tape:
            tape.watch(scale)
            (totals,), metrics = compiler(examples)
        assert totals.numpy().tolist() == [2 * sum(example) for example in examples]
        assert tf.reduce_sum(metrics["terms"]).numpy() == 14
        assert tape.gradient(totals, scale).numpy() == 7


def test_one_trace_serves_every_batch():
    traces = []
    compiler = td.Compiler.create(td.Scalar() >> td.Function(lambda x: traces.append(x) or -x))
    count = len(traces)
    for size in (0, 1, 250):
        np.testing.assert_array_equal(compiler(range(size))[0][0], -np.arange(size))
    with compiler.multiprocessing_pool(1):
        np.testing.assert_array_equal(compiler(range(250))[0][0], -np.arange(250))
        assert compiler([])[0][0].shape == (0,)
    assert len(traces) == count


def test_a_call_inside_a_function_takes_examples_or_loom_inputs():
    scale = tf.Variable(2.0)
    compiler = scaled_sums(scale)

    @tf.function
    def slope(batch):
        with tf.GradientTape() as tape:
            (totals,), _ = compiler(batch)
        return tape.gradient(totals, scale)

    for examples in ([[1, 2], [4]], [[1], [1, 2, 3]]):
        assert slope(tf.constant(list(compiler.build_loom_inputs(examples)))).numpy() == 7
    assert slope.experimental_get_tracing_count() == 1
    assert slope([[5, 6]]).numpy() == 11


def test_an_eager_compiler_trains_its_layers():
    table, layer = td.Embedding(5, 3), td.FC(1, activation=None)
    compiler = td.Compiler.create(td.Map(td.Scalar("int32") >> table) >> td.Sum() >> layer)
    with tf.GradientTape() as tape:
        (scores,), _ = compiler([[0, 1], [1]])
    of_table, of_bias = tape.gradient(scores, [table.weights, layer.bias])
    expected = np.outer([1, 2, 0, 0, 0], layer.weights.numpy())
    np.testing.assert_allclose(tf.convert_to_tensor(of_table), expected, rtol=1e-5)
    assert of_bias.numpy().tolist() == [2]


def test_an_eager_compiler_has_nothing_to_feed():
    compiler = td.Compiler.create(sums())
    for name in ("output_tensors", "metric_tensors", "loom_input_tensor"):
        with pytest.raises(RuntimeError, match="Call it"):
            getattr(compiler, name)
    with pytest.raises(RuntimeError, match="Call it"):
        compiler.build_feed_dict([[1]])


def test_eval_works_eagerly():
    block = td.Map(td.Scalar() >> td.Function(tf.negative))
    assert block.eval([1, 2], tolist=True) == [-1, -2]
    assert block.max_depth([1, 2]) == 1


@pytest.mark.parametrize("batch_size", [None, 2])
def test_a_generator_may_reuse_its_buffer(batch_size):
    def examples():
        buffer = np.zeros(1, np.float32)
        for buffer[0] in range(5):
            yield buffer

    with tf.Graph().as_default():
        compiler = td.Compiler.create(td.Vector(1))
    feed = compiler.build_feed_dict(examples(), batch_size)
    assert run(compiler, feed) == [[0], [1], [2], [3], [4]]

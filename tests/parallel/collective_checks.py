"""Each collective, and each way to disagree. Every rank runs these."""

import contextlib
import functools
import os
import pickle
import re
from unittest import mock

import horovod.tensorflow as hvd
import numpy as np
import tensorflow as tf
from numpy.testing import assert_allclose, assert_array_equal

from plait._src.parallel import exchanges, world
from plait._src.runtime import threads

RANK, SIZE, v1 = hvd.rank(), hvd.size(), tf.compat.v1
IS_LAST, TOTAL = RANK == SIZE - 1, SIZE * (SIZE + 1) // 2


@contextlib.contextmanager
def raising(kind, pattern):
    try:
        yield
    except kind as error:
        assert re.search(pattern, str(error)), str(error)
    else:
        raise AssertionError(f"There was no {kind.__name__}.")


def disagreeing(pattern):
    return raising(tf.errors.FailedPreconditionError, f"The ranks disagree on {pattern}")


def in_session(function, value):
    with tf.Graph().as_default(), v1.Session() as session:
        fed = v1.placeholder(value.dtype, [None] * value.ndim, name="x")
        return session.run(function(fed), {fed: value})


def in_each_mode(function, value):
    yield function(tf.constant(value))
    yield tf.function(function)(tf.constant(value))
    yield in_session(function, value)


def check_places():
    assert hvd.allgather_object(RANK) == list(range(SIZE))
    assert (hvd.local_rank(), hvd.local_size()) == (RANK, SIZE)
    assert (hvd.cross_rank(), hvd.cross_size(), hvd.is_homogeneous()) == (0, 1, True)


def check_ranks_share_the_cores():
    with mock.patch.dict(os.environ, PLAIT_THREADS=""):
        with mock.patch.object(threads, "share", None):
            alone = threads.thread_count()
        assert threads.thread_count() == max(alone // SIZE, 1)
    with mock.patch.dict(os.environ, PLAIT_THREADS="5"):
        assert threads.thread_count() == 5


def check_reductions():
    terms = np.array([[[1, -2, 3]], [[2, 5, -7]], [[4, 1, 2]]])[:SIZE]
    ops = {hvd.Sum: np.sum, hvd.Min: np.min, hvd.Max: np.max, hvd.Product: np.prod}
    for dtype in (tf.float16, tf.bfloat16, tf.float32, tf.float64, tf.int8, tf.int64):
        own = tf.cast(terms[RANK], dtype)
        for op, function in {**ops, hvd.Average: np.mean}.items():
            result = hvd.allreduce(own, op=op)
            assert result.dtype == dtype
            expected = function(terms, 0).astype(dtype.as_numpy_dtype)
            assert_allclose(result.numpy().astype(float), expected.astype(float), 1e-6)
    assert hvd.allreduce(1j * (RANK + 1), average=False).numpy() == 1j * TOTAL
    assert hvd.allreduce(RANK + 1.0, prescale_factor=4, postscale_factor=0.5) == SIZE + 1
    assert hvd.allreduce(tf.zeros([0, 2])).shape == (0, 2)
    halved = hvd.allreduce(np.float64(1.0001), compression=hvd.Compression.fp16)
    assert (halved.dtype, halved.numpy()) == (tf.float64, 1)


def check_each_mode():
    def collectives(x):
        return hvd.allreduce(x[:1], op=hvd.Sum), hvd.allgather(x[1:]), hvd.broadcast(x[0], 1)

    # Rank 0 has no rows to gather.
    for total, joined, first in in_each_mode(collectives, np.full([RANK + 1, 2], RANK + 1.0)):
        assert_array_equal(total, [[TOTAL, TOTAL]])
        assert_array_equal(joined, [[n + 1, n + 1] for n in range(SIZE) for _ in range(n)])
        assert_array_equal(first, [2, 2])


def check_a_collective_runs_where_its_result_is_unused():
    @tf.function
    def step(x):
        first = hvd.allreduce(x, op=hvd.Sum)
        for _ in tf.range(2):
            x = hvd.allreduce(x, op=hvd.Max) + 1
        return first if RANK else x

    assert step(tf.constant(RANK + 1)) == (TOTAL if RANK else SIZE + 2)


def check_a_session_ignores_the_order_of_fetches():
    def both(x):
        results = [hvd.allreduce(x, op=hvd.Max), hvd.allreduce(x, op=hvd.Min)]
        return results[::-1] if RANK else results

    assert in_session(both, np.array(RANK)) == ([0, SIZE - 1] if RANK else [SIZE - 1, 0])


def check_slices():
    rows = tf.IndexedSlices(tf.ones([RANK + 1, 2]), tf.range(RANK + 1), tf.constant([SIZE, 2]))
    mean = hvd.allreduce(rows)
    assert isinstance(mean, tf.IndexedSlices)
    assert_allclose(tf.convert_to_tensor(mean)[:, 1], np.arange(SIZE, 0, -1) / SIZE, 1e-6)
    with raising(NotImplementedError, "no max of the slices"):
        hvd.allreduce(rows, op=hvd.Max)


def check_gradients_of_collectives():
    def gradients(x):
        with tf.GradientTape(persistent=True) as tape:
            tape.watch(x)
            results = hvd.allreduce(x[:1], op=hvd.Sum), hvd.allreduce(x[:1])
            results += hvd.broadcast(x[:1], 1), hvd.allgather(x) * np.arange(TOTAL)
            losses = [tf.reduce_sum(result) * (RANK + 1) for result in results]
        return [tf.convert_to_tensor(tape.gradient(loss, x)) for loss in losses]

    mean, start = TOTAL / SIZE, RANK * (RANK + 1) // 2
    for *firsts, gathered in in_each_mode(gradients, np.ones(RANK + 1)):
        assert_allclose([each[0] for each in firsts], [TOTAL, mean, mean * (RANK == 1)])
        assert_allclose(gathered, mean * np.arange(start, start + RANK + 1))


def check_alltoall():
    def dealt(x):
        with tf.GradientTape() as tape:
            tape.watch(x)
            rows, counts = hvd.alltoall(x, splits=list(range(SIZE)))
            loss = tf.reduce_sum(rows) * (RANK + 1)
        return rows, counts, tape.gradient(loss, x), hvd.alltoall(x[:SIZE])

    # Rank `n` gets `n` rows from each, and the last rows go nowhere.
    start, taken = RANK * (RANK - 1) // 2, TOTAL - SIZE
    own = np.outer(np.arange(TOTAL + RANK) + 100.0 * RANK, [1, -1])
    for rows, counts, gradient, even in in_each_mode(dealt, own):
        assert_array_equal(
            rows[:, 0], [100 * n + start + k for n in range(SIZE) for k in range(RANK)]
        )
        assert_array_equal(counts, np.full(SIZE, RANK, np.int32), strict=True)
        assert_array_equal(gradient[:taken, 1], np.repeat(np.arange(SIZE) + 1, range(SIZE)))
        assert_array_equal(gradient[taken:], np.zeros([SIZE + RANK, 2]))
        assert_array_equal(even[:, 1], -100 * np.arange(SIZE) - RANK)
    assert hvd.alltoall([RANK == 1] * SIZE).numpy().tolist() == [n == 1 for n in range(SIZE)]


def check_one_rank_with_bad_splits_stops_all():
    for rows, splits, pattern in (
        (np.ones(SIZE + 1), None, "rows of 'w' do not divide"),
        (np.ones(SIZE), [1], f"splits of 'w' must be {SIZE} integers"),
        (np.ones(SIZE), [1.0] * SIZE, "splits of 'w'.*float32"),
        (np.ones(SIZE), [2] * SIZE, "splits of 'w' must be counts"),
        (np.ones(SIZE), [-1] * SIZE, "splits of 'w' must be counts"),
        (np.ones(()), None, "'w' is a scalar"),
    ):
        with raising(tf.errors.InvalidArgumentError, f"On rank {SIZE - 1}: .*{pattern}"):
            hvd.alltoall(*((rows, splits) if IS_LAST else [np.ones(SIZE)]), name="w")


def check_reducescatter():
    def scattered(x):
        with tf.GradientTape(persistent=True) as tape:
            tape.watch(x)
            results = [hvd.reducescatter(x, op=hvd.Sum, prescale_factor=2)]
            results += hvd.grouped_reducescatter([x, x[:1]])
            losses = [tf.reduce_sum(result) * (RANK + 1) for result in results[:2]]
        return *results, *(tape.gradient(loss, x) for loss in losses)

    terms = np.arange(2.0 * SIZE + 2).reshape(-1, 2)
    own, owners = np.array_split(terms, SIZE)[RANK], np.array([1, *range(1, SIZE + 1)])
    for total, mean, first, of_total, of_mean in in_each_mode(scattered, terms * (RANK + 1)):
        assert_allclose(total, 2 * TOTAL * own)
        assert_allclose(mean, TOTAL / SIZE * own)
        assert first.shape == (RANK == 0, 2)
        assert_allclose(of_total[:, 0], 2 * SIZE * owners)
        assert_allclose(of_mean[:, 0], owners)
    for dtype in (tf.float16, tf.bfloat16, tf.uint8, tf.int64):
        assert hvd.reducescatter(tf.cast([RANK + 1] * SIZE, dtype), op=hvd.Sum).numpy() == [TOTAL]
    with raising(tf.errors.InvalidArgumentError, "'w' is a scalar"):
        hvd.reducescatter(1.0, name="w")
    with raising(ValueError, "Average or Sum"):
        hvd.reducescatter([1.0], op=hvd.Max)


def check_grouped_allgather():
    def gathered(x):
        with tf.GradientTape() as tape:
            tape.watch(x)
            results = hvd.grouped_allgather([x, 3 * x[:1], [RANK]])
        return *results, tape.gradient(results[:2], x)

    for rows, firsts, ranks, gradient in in_each_mode(gathered, np.ones(RANK + 1)):
        assert (len(rows), len(firsts), list(ranks)) == (TOTAL, SIZE, list(range(SIZE)))
        assert_array_equal(gradient, [4] + [1] * RANK)


def check_a_stored_graph_asks_the_rank_that_runs_it():
    with tf.Graph().as_default() as graph:
        x = v1.placeholder(tf.float32, [None], name="x")
        places = [hvd.rank_op(), hvd.size_op(), hvd.local_rank_op(), hvd.local_size_op()]
        tf.stack(places + [hvd.process_set_included_op(number) for number in (0, 99)], name="at")
        results = [hvd.allgather(x) * np.arange(SIZE), hvd.broadcast(x, 1) * 10]
        tf.identity(tf.gradients(results, x)[0], name="gradient")
    stored = hvd.broadcast_object(graph.as_graph_def().SerializeToString())
    with tf.Graph().as_default(), v1.Session() as session:
        tf.import_graph_def(v1.GraphDef.FromString(stored), name="")
        assert session.run("at:0").tolist() == [RANK, SIZE, RANK, SIZE, 1, -3]
        assert session.run("gradient:0", {"x:0": [1]}) == [RANK + 10 * (RANK == 1)]
    assert hvd.rank_op() == RANK


def check_broadcasting_in_place():
    for broadcast in (hvd.broadcast_, tf.function(hvd.broadcast_)):
        variable = tf.Variable(RANK)
        assert broadcast([variable], 1, name="w") == [1] and variable == 1
    with tf.Graph().as_default(), v1.Session() as session:
        variables = [v1.Variable(RANK, use_resource=kind) for kind in (False, True)]
        session.run(v1.global_variables_initializer())
        assert session.run(hvd.broadcast_(variables, 1)) == session.run(variables) == [1, 1]
        assert hvd.broadcast_object_fn(1)({"from": RANK}) == {"from": 1}


def check_all_hear_of_an_object_that_does_not_pickle():
    with raising(pickle.PicklingError, f"Rank {SIZE - 1} could not pickle 'state'"):
        hvd.allgather_object((x for x in ()) if IS_LAST else 1, name="state")
    assert hvd.broadcast_object(lambda rank=RANK: rank, 1)() == 1


def check_local_sources():
    own, shared = tf.Variable(1.0), tf.Variable(1.0)
    for scales in (False, True):
        with tf.GradientTape() as tape:
            loss = (own + shared) * (RANK + 1)
        tape = hvd.DistributedGradientTape(tape, scale_local_gradients=scales)
        tape.register_local_source(own)
        [(first, local)], [(_, mean)] = tape.get_local_and_global_gradients(loss, [shared, own])
        assert first is own
        assert_allclose([local, mean], [(RANK + 1) / (SIZE if scales else 1), TOTAL / SIZE], 1e-6)


def check_objects_and_variables():
    assert hvd.broadcast_object({"from": RANK}, SIZE - 1) == {"from": SIZE - 1}
    assert hvd.allgather_object("x" * RANK) == ["x" * rank for rank in range(SIZE)]
    variables = [tf.Variable(RANK), tf.Variable([[RANK / 2] * 3]), tf.Variable(RANK == 1)]
    hvd.broadcast_variables(variables, root_rank=1)
    assert [each.numpy().tolist() for each in variables] == [1, [[0.5] * 3], True]
    assert hvd.allgather(RANK).numpy().tolist() == list(range(SIZE))


def check_open_variables_take_the_shape_of_the_root():
    def made(kind):
        table = kind(tf.fill([RANK, 2], RANK), shape=[None, 2])
        return [table, kind(RANK), kind(tf.ones([2] * RANK), shape=tf.TensorShape(None))]

    expected = [[[1, 1]], 1, [1, 1]]
    for broadcast in (hvd.broadcast_variables, tf.function(hvd.broadcast_variables)):
        variables = made(tf.Variable)
        broadcast(variables, 1)
        assert [each.numpy().tolist() for each in variables] == expected
    with tf.Graph().as_default(), v1.Session() as session:
        variables = made(lambda value, **options: v1.Variable(value, use_resource=False, **options))
        session.run(v1.global_variables_initializer())
        session.run(hvd.broadcast_global_variables(1))
        assert [each.tolist() for each in session.run(variables)] == expected
    with raising(tf.errors.InvalidArgumentError, "not 7"):
        hvd.broadcast_variables(made(tf.Variable)[:1], 7)


def check_totals_of_several_passes_follow_a_growing_variable():
    for wrap in (lambda step: step, tf.function):
        table = tf.Variable([0.0], shape=[None])
        optimizer = hvd.DistributedOptimizer(tf.optimizers.SGD(1.0), backward_passes_per_step=2)

        def step(table=table, optimizer=optimizer):
            optimizer.apply_gradients([(tf.ones_like(table), table)])

        step = wrap(step)
        step()
        table.assign([0.0, 0.0])
        step()
        assert table.numpy().tolist() == [-2, -1]


def check_deep_imports():
    from horovod.tensorflow.compression import Compression
    from horovod.tensorflow.functions import broadcast_object
    from horovod.tensorflow.mpi_ops import size

    assert (Compression, broadcast_object, size) == (
        hvd.Compression,
        hvd.broadcast_object,
        hvd.size,
    )


def check_the_other_back_ends_are_absent():
    assert not any(built() for built in (hvd.ccl_built, hvd.ddl_built, hvd.nccl_built))


def check_small_tensors_share_a_message():
    large = exchanges.SHARED_BYTES // 4 + 1
    tensors = [tf.fill([count], RANK + 1.0) for count in (3, large, 1, 100)] + [tf.constant(1)]
    team = world.current.everyone
    with mock.patch.object(team, "communicator", wraps=team.communicator) as spy:
        totals = hvd.grouped_allreduce(tensors, op=hvd.Sum)
    assert sorted(call.args[0].size for call in spy.Iallreduce.mock_calls) == [1, 104, large]
    assert [np.unique(each).tolist() for each in totals] == [[TOTAL]] * 4 + [[SIZE]]


def check_disagreements():
    shaped, typed = np.zeros([2, 2 + IS_LAST]), np.zeros(2, "int32" if IS_LAST else "float32")
    broadcast = functools.partial(hvd.broadcast, root_rank=0)
    for collective in (hvd.allreduce, hvd.allgather, broadcast, hvd.alltoall, hvd.reducescatter):
        for value, what in (
            (shaped, "shape"),
            (typed, "dtype"),
            (["a"] if IS_LAST else [1], "dtype"),
        ):
            with disagreeing(f"the {what} of 'w'.*rank {SIZE - 1} has"):
                collective(value, name="w")
    with disagreeing(r"the shape of 'x:0'.*float64\[2, 2\].*float64\[2, 3\]"):
        tf.function(lambda x: hvd.allreduce(x) * x)(tf.constant(shaped))
    with disagreeing("the dtype of 'x:0'"):
        in_session(hvd.allreduce, typed)
    with disagreeing("the collective of 'w'.*allreduce.*allgather"):
        (hvd.allgather if IS_LAST else hvd.allreduce)([1.0], name="w")
    with disagreeing("the collective of 'w'.*from rank 0.*from rank 9"):
        hvd.broadcast(1, 9 * IS_LAST, name="w")
    with disagreeing("which tensor comes next.*'first'.*'second'"):
        hvd.allreduce(1.0, name="second" if IS_LAST else "first")
    with disagreeing("the shape of 'bias:0'"):
        hvd.broadcast_variables([tf.Variable(1), tf.Variable(shaped, name="bias")], 0)
    assert hvd.allreduce(RANK + 1, op=hvd.Sum) == TOTAL


def check_a_gradient_that_one_rank_lacks():
    a, b = tf.Variable(1.0, name="a"), tf.Variable(1.0, name="b")
    with hvd.DistributedGradientTape(tf.GradientTape(persistent=True)) as tape:
        either, one = 2 * (a if IS_LAST else b), a * (RANK + 1)
    with disagreeing("which tensor comes next.*'b:0'.*'a:0'"):
        tape.gradient(either, [a, b])
    assert tape.gradient(one, {"a": a, "b": b}) == {"a": TOTAL / SIZE, "b": None}


def check_refusals():
    with raising(tf.errors.InvalidArgumentError, "no average of 'w'.*bool"):
        hvd.allreduce(True, name="w")
    with raising(tf.errors.InvalidArgumentError, "root of 'w'.*not 7"):
        hvd.broadcast(1, 7, name="w")
    with raising(tf.errors.InvalidArgumentError, "not -1"):
        hvd.broadcast_object(1, -1)
    with raising(NotImplementedError, "Adasum"):
        hvd.allreduce(1.0, op=hvd.Adasum)
    with raising(TypeError, "must be an hvd.ProcessSet"):
        hvd.allgather(1.0, process_set=[0])
    with raising(ValueError, "not both"):
        hvd.allreduce(1.0, average=True, op=hvd.Sum)
    with raising(RuntimeError, "broadcast_variables"):
        hvd.broadcast_global_variables(0)
    with raising(ValueError, "distributed already"):
        hvd.DistributedOptimizer(hvd.DistributedOptimizer(tf.optimizers.SGD()))
    with raising(AttributeError, "Horovod has that name"):
        hvd.start_timeline("timeline.json")


def check_starting_again():
    hvd.shutdown()
    assert not hvd.is_initialized()
    with raising(ValueError, r"hvd.init\(\)"):
        hvd.rank()
    hvd.init()
    assert hvd.allreduce(RANK + 1, op=hvd.Sum) == TOTAL

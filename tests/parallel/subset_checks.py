"""Collectives in which some of three ranks take no part: process sets, and `join`."""

import time

import horovod.tensorflow as hvd
import numpy as np
import tensorflow as tf
from mpi4py import MPI
from numpy.testing import assert_allclose, assert_array_equal

from tests.parallel.collective_checks import RANK, disagreeing, in_each_mode, raising


def check_collectives_of_a_set():
    ends, middle = hvd.add_process_set([2, 0]), hvd.add_process_set(hvd.ProcessSet([1]))
    own, other = (middle, ends) if RANK == 1 else (ends, middle)
    assert (own.rank(), own.included(), other.included()) == (RANK // 2, True, False)
    assert hvd.size_op(ends.process_set_id) == ends.size() == 2

    def collectives(x):
        with tf.GradientTape() as tape:
            tape.watch(x)
            joined = hvd.allgather(x[:1], process_set=own)
            loss = joined * np.arange(own.size())
        return [
            joined,
            hvd.allreduce(x[:1], process_set=own),
            hvd.broadcast(x[:1], own.ranks[-1], process_set=own),
            hvd.alltoall(x[: own.size()], process_set=own),
            hvd.reducescatter(x[: own.size()], process_set=own),
            tf.convert_to_tensor(tape.gradient(loss, x))[:1],
        ]

    expected = [own.ranks, [1], own.ranks[-1:], own.ranks, [1], [own.rank()]]
    for results in in_each_mode(collectives, np.full(2, float(RANK))):
        assert [list(each) for each in results] == expected
    assert hvd.broadcast_object(RANK, own.ranks[-1], process_set=own) == own.ranks[-1]
    with raising(tf.errors.InvalidArgumentError, f"Rank {RANK} is not in the process set"):
        hvd.allreduce(1.0, process_set=other)
    if own is ends:
        with disagreeing("the shape of 'w': rank 0 has.*rank 2 has"):
            hvd.allreduce(tf.ones([RANK]), name="w", process_set=ends)
        with raising(tf.errors.InvalidArgumentError, r"root of 'w'.*\[0, 2\], not 1"):
            hvd.broadcast(1, 1, name="w", process_set=ends)

    weight = tf.Variable(0.0)
    optimizer = hvd.DistributedOptimizer(tf.optimizers.SGD(1.0), process_set=ends)
    optimizer.apply_gradients([(tf.constant(RANK**2.0), weight)])
    assert weight == (-1 if RANK == 1 else -2)

    traced = tf.function(lambda: hvd.allreduce(1.0, process_set=own))
    traced()
    assert hvd.remove_process_set(ends) and hvd.remove_process_set(middle)
    assert (ends.process_set_id, hvd.remove_process_set(ends)) == (None, False)
    with raising(tf.errors.InvalidArgumentError, "no process set with the id"):
        traced()


def check_late_ranks_are_no_deadlock():
    pairs = [hvd.add_process_set(ranks) for ranks in ([0, 1], [1, 2], [0, 2])]
    for late in range(3):
        time.sleep(0.15 * (late == RANK))
        for pair in pairs:
            if pair.included():
                assert hvd.allreduce(RANK, op=hvd.Sum, process_set=pair) == sum(pair.ranks)
    assert all(map(hvd.remove_process_set, pairs))


def check_bad_sets():
    with disagreeing(r"what comes next.*\[0\].*\[1\]"):
        hvd.add_process_set([RANK])
    for ranks in ([], [0, 0], [3], [-1]):
        with raising(ValueError, "different ranks from 0 to 2"):
            hvd.add_process_set(ranks)
    with raising(ValueError, "already"):
        hvd.add_process_set(range(3))
    with raising(ValueError, "add_process_set first"):
        hvd.allreduce(1.0, process_set=hvd.ProcessSet([0]))
    assert not hvd.remove_process_set(hvd.global_process_set)


def check_sets_given_to_init():
    hvd.shutdown()
    with raising(ValueError, "disagree on the process sets"):
        hvd.init(process_sets=[hvd.ProcessSet([0])] * RANK)
    first, parity = hvd.ProcessSet([0, 1]), hvd.ProcessSet(MPI.COMM_WORLD.Split(RANK % 2))
    hvd.init(process_sets=[first, parity])
    assert (first.process_set_id, parity.process_set_id) == (1, 2 + RANK % 2)
    assert hvd.allgather_object(RANK, process_set=parity) == list(range(RANK % 2, 3, 2))
    hvd.shutdown()
    hvd.init(process_sets="dynamic")
    assert (first.process_set_id, hvd.global_process_set.ranks) == (None, [0, 1, 2])


def check_ranks_that_have_joined_add_zeros():
    def step(x):
        return hvd.grouped_allreduce([x, tf.cast(x, tf.bfloat16)], prescale_factor=3)

    for wrap in (lambda function: function, tf.function):
        means = [wrap(step)(tf.ones([2]))[0][0] for _ in range([1, 3, 2][RANK])]
        assert wrap(hvd.join)() == 1
        assert_allclose(means, [3, 2, 1][: len(means)])
    assert_array_equal(list(in_each_mode(lambda _: hvd.join(), np.ones(1))), [2] * 3)


def check_what_a_rank_that_has_joined_cannot_do():
    for collective in (hvd.allgather, lambda x, name: hvd.allreduce(x, op=hvd.Min, name=name)):
        with raising(tf.errors.FailedPreconditionError, "'w' cannot finish: rank 0 .*join"):
            collective([1.0], name="w") if RANK else hvd.join()
    with disagreeing("the shape of 'w': rank 1 has.*rank 2 has"):
        hvd.allreduce(tf.ones([RANK]), name="w") if RANK else hvd.join()

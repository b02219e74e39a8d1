"""Ranks, each on its part of a batch, reach the weights of one process on the whole of it."""

import os
from unittest import mock

import horovod.tensorflow as hvd
import numpy as np
import tensorflow as tf
import tensorflow_fold as td
from numpy.testing import assert_allclose, assert_array_equal

from plait._src.runtime import compiled_plan

RANK, SIZE, STEPS, v1 = hvd.rank(), hvd.size(), 4, tf.compat.v1
_draws = np.random.default_rng(0)
WORDS, TARGETS = _draws.integers(0, 7, [STEPS, 12]), _draws.normal(size=[STEPS, 12, 2])
TARGETS = TARGETS.astype(np.float32)


def batches(together):
    part = slice(RANK, None, SIZE) if together else slice(None)
    return zip(WORDS[:, part], TARGETS[:, part], strict=True)


def starting_values(together):
    """Only rank 0 starts where the single process does."""
    draws = np.random.default_rng(RANK * together)
    return [draws.normal(size=shape).astype(np.float32) for shape in ([7, 3], [3, 2], [2])]


def loss_of(weights, words, targets):
    table, matrix, bias = weights
    return tf.reduce_mean(tf.square(tf.tanh(tf.gather(table, words)) @ matrix + bias - targets))


def require_same(train, alone=None):
    together, single = train(True), (alone or train)(False)
    for own, expected in zip(together, single, strict=True):
        assert_allclose(own, expected, 1e-4, 1e-5)
        assert_array_equal(own, hvd.broadcast(own, 0))


def tape_training(optimizer, wrap=lambda step: step, by_optimizer=False, **options):
    def train(together):
        weights, own = list(map(tf.Variable, starting_values(together))), optimizer()
        if together:
            hvd.broadcast_variables(weights, root_rank=0)
            own = hvd.DistributedOptimizer(own, **options) if by_optimizer else own

        @wrap
        def step(words, targets):
            with tf.GradientTape() as tape:
                loss = loss_of(weights, words, targets)
            if together and not by_optimizer:
                tape = hvd.DistributedGradientTape(tape, **options)
            own.apply_gradients(zip(tape.gradient(loss, weights), weights, strict=True))

        for batch in batches(together):
            step(*batch)
        return [each.numpy() for each in weights]

    return train


def sgd():
    return tf.optimizers.SGD(0.1, momentum=0.5)


def check_an_eager_tape():
    require_same(tape_training(sgd))
    require_same(
        tape_training(tf.optimizers.Adam, sparse_as_dense=True, gradient_predivide_factor=2),
        tape_training(Densifying),
    )


class Densifying(tf.optimizers.Adam):
    def apply(self, grads, variables):
        super().apply(list(map(tf.convert_to_tensor, grads)), variables)


def check_a_compiled_step():
    plans, build = [], compiled_plan.CompiledPlan.__init__

    def build_and_note(plan, graph, borrowed):
        build(plan, graph, borrowed)
        plans.append(plan)

    with (
        mock.patch.dict(os.environ, PLAIT_COMPILE=""),
        mock.patch.object(compiled_plan.CompiledPlan, "__init__", build_and_note),
    ):
        require_same(tape_training(sgd, tf.function), tape_training(sgd))
    # No variable is read or assigned through Python.
    assert [plan.callbacks for plan in plans] == [["HorovodCollective"]]


def check_an_optimizer_of_version_2():
    require_same(tape_training(sgd, tf.function, by_optimizer=True))


def every_other_step(together):
    weights, optimizer = list(map(tf.Variable, starting_values(False))), sgd()
    for words, targets in zip(WORDS.reshape(-1, 24), TARGETS.reshape(-1, 24, 2), strict=True):
        with tf.GradientTape() as tape:
            loss = loss_of(weights, words, targets)
        optimizer.apply(list(map(tf.convert_to_tensor, tape.gradient(loss, weights))), weights)
    return [each.numpy() for each in weights]


TWO_PASSES = {
    "backward_passes_per_step": 2,
    "average_aggregated_gradients": True,
    "sparse_as_dense": True,
}


def check_several_passes_a_step():
    for wrap in (lambda step: step, tf.function):
        require_same(tape_training(sgd, wrap, by_optimizer=True, **TWO_PASSES), every_other_step)
    require_same(session_training(**TWO_PASSES), every_other_step)


def session_training(folder=None, **options):
    def train(together):
        with tf.Graph().as_default():
            weights = [v1.Variable(x, use_resource=False) for x in starting_values(together)]
            feeds = v1.placeholder(tf.int64, [None]), v1.placeholder(tf.float32, [None, 2])
            optimizer, hooks = v1.train.MomentumOptimizer(0.1, 0.5), []
            if together:
                optimizer = hvd.DistributedOptimizer(optimizer, **options)
                hooks.append(hvd.BroadcastGlobalVariablesHook(0))
            count = v1.train.get_or_create_global_step()
            step = optimizer.minimize(loss_of(weights, *feeds), global_step=count)
            assert optimizer.get_slot(weights[0], "momentum") in optimizer.variables()
            saved = folder if together and RANK == 0 else None
            with v1.train.MonitoredTrainingSession(checkpoint_dir=saved, hooks=hooks) as session:
                for batch in batches(together):
                    session.run(step, dict(zip(feeds, batch, strict=True)))
                assert session.run(count) == STEPS
                return session.run(weights)

    return train


def check_a_session_and_its_checkpoint():
    folder = os.path.join(os.environ["JOB_FOLDER"], "session")
    require_same(session_training(folder))
    path = hvd.broadcast_object(tf.train.latest_checkpoint(folder))
    with tf.Graph().as_default() as graph, v1.Session() as session:
        v1.train.import_meta_graph(f"{path}.meta").restore(session, path)
        (step,) = graph.get_collection(v1.GraphKeys.TRAIN_OP)
        words, targets = next(batches(True))
        session.run(step, {"Placeholder:0": words, "Placeholder_1:0": targets})
        for value in session.run(v1.trainable_variables()):
            assert len({each.tobytes() for each in hvd.allgather_object(value)}) == 1


def tree(draws, leaves):
    if leaves == 1:
        return int(draws.integers(7))
    left = int(draws.integers(1, leaves))
    return tree(draws, left), tree(draws, leaves - left)


def fold_training(together):
    # Rank 0's trees are leaves, so it never runs the layer that joins two.
    draws = np.random.default_rng(0)
    trees = [tree(draws, 1 + (place % SIZE) * 2) for place in range(12)]
    table, matrix, _ = starting_values(together)
    start = v1.constant_initializer(np.tile(matrix, [2, 2])[:, :3])
    with tf.Graph().as_default(), v1.Session() as session:
        node = td.ForwardDeclaration(td.PyObjectType(), 3)
        leaf = td.Scalar("int32") >> td.Embedding(7, 3, initializer=table)
        pair = td.Record((node(), node())) >> td.Concat() >> td.FC(3, tf.tanh, initializer=start)
        node.resolve_to(root := td.OneOf(lambda x: isinstance(x, int), {True: leaf, False: pair}))
        compiler, optimizer = td.Compiler.create(root), v1.train.AdagradOptimizer(0.1)
        optimizer = hvd.DistributedOptimizer(optimizer) if together else optimizer
        step = optimizer.minimize(tf.reduce_mean(tf.square(compiler.output_tensors[0] - 1)))
        session.run(v1.global_variables_initializer())
        if together:
            session.run(hvd.broadcast_global_variables(0))
        for _ in range(STEPS):
            session.run(step, compiler.build_feed_dict(trees[RANK::SIZE] if together else trees))
        return session.run(v1.trainable_variables())


def check_fold():
    require_same(fold_training)

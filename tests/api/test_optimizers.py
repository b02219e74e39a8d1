"""Version 1's optimizers, against TensorFlow's numbers, and on variables that change shape."""

import contextlib
import functools

import numpy as np
import pytest

import plait as tf
from plait._src.compiler.statistics import counts
from plait._src.runtime.compiled_plan import CompiledPlan
from plait.compat import v1
from tests.api import training_programs as programs
from tests.api.recorded_programs import assert_recorded, recorded
from tests.api.training_programs import BATCHES, OPTIMIZERS, TABLE, WEIGHTS, loss_of

STATEFUL = {"momentum": 0, "adagrad": 0.25, "centered": 1, "adam": 0}
FIRST_SLOT = {"momentum": "momentum", "adagrad": "accumulator", "centered": "rms", "adam": "m"}
MODES = ["eager", "function", "reference", "resource"]


@pytest.mark.parametrize("use_resource", [False, True])
@pytest.mark.parametrize("kind", programs.ALL)
def test_a_session_trains_as_tensorflow_does_without_callbacks(kind, use_resource, v1_mode, plans):
    assert_recorded(v1, programs, kind, programs.train_in_session(v1, None, kind, use_resource))
    assert not plans[1].callbacks


@pytest.mark.parametrize("wrap", [lambda f: f, tf.function], ids=["eager", "function"])
@pytest.mark.parametrize("kind", OPTIMIZERS)
def test_eager_variables_train_as_tensorflow_does(kind, wrap):
    table, weights = tf.Variable(TABLE, name="table"), tf.Variable(WEIGHTS, name="weights")
    optimizer, count = OPTIMIZERS[kind](v1.train), v1.train.get_or_create_global_step()
    step = wrap(lambda ids: optimizer.minimize(lambda: loss_of(tf, table, weights, ids), count))
    for batch in BATCHES:
        step(tf.constant(batch, tf.int32))
    values = {v.name[:-2]: v.numpy() for v in [table, weights, count, *optimizer.variables()]}
    order = recorded(programs, kind)[0].split()
    assert_recorded(tf, programs, kind, sorted(values.items(), key=lambda x: order.index(x[0])))


class Trainer:
    """One variable that is trained on the sum of its squares, or of some of its rows'."""

    def __init__(self, mode, optimizer, start, sparse=False, **options):
        def loss(ids):
            return tf.reduce_sum(
                tf.square(tf.gather(self.variable, ids) if sparse else self.variable)
            )

        def minimize(ids):
            return optimizer.minimize(lambda: loss(ids))

        self.optimizer = optimizer
        if mode in ("eager", "function"):
            self.variable = tf.Variable(start, **options)
            self.assign, self.read = self.variable.assign, lambda variable: variable.numpy()
            traced = tf.function(minimize, input_signature=[tf.TensorSpec([None], tf.int32)])
            self.step = traced if mode == "function" else minimize
            return
        with tf.Graph().as_default():
            self.variable = v1.Variable(start, use_resource=mode == "resource", **options)
            ids, value = v1.placeholder(tf.int32, [None]), v1.placeholder(tf.float32)
            step, assign = optimizer.minimize(loss(ids)), v1.assign(self.variable, value).op
            session = v1.Session()
            session.run(v1.global_variables_initializer())
        self.step = lambda batch: session.run(step, {ids: batch})
        self.assign, self.read = lambda x: session.run(assign, {value: x}), session.run

    def slots(self):
        names = self.optimizer.get_slot_names()
        return {name: self.read(self.optimizer.get_slot(self.variable, name)) for name in names}


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("kind", STATEFUL)
def test_slots_keep_surviving_entries_and_start_new_ones_afresh(kind, mode):
    start = np.float32([[1, 2, 3], [4, 5, 6]])
    trainer = Trainer(mode, OPTIMIZERS[kind](v1.train), start, shape=[None, None])
    steady = Trainer("eager", OPTIMIZERS[kind](v1.train), start[:, :2])
    # Entries that are 0 have no gradient, so training them is the same as starting them late.
    late = Trainer("eager", OPTIMIZERS[kind](v1.train), np.zeros([1, 2], np.float32))
    for each in (trainer, steady, late):
        each.step([0])
    trainer.assign(np.vstack([trainer.read(trainer.variable)[:, :2], np.float32([[7, 8]])]))
    late.assign([[7.0, 8.0]])
    late.optimizer.get_slot(late.variable, FIRST_SLOT[kind]).assign([[STATEFUL[kind]] * 2])
    for each in (trainer, steady, late):
        each.step([0])
    for name, slot in trainer.slots().items():
        np.testing.assert_allclose(slot, [*steady.slots()[name], *late.slots()[name]], 1e-5)
    expected = [*steady.variable.numpy(), *late.variable.numpy()]
    np.testing.assert_allclose(trainer.read(trainer.variable), expected, 1e-5)


@pytest.mark.parametrize("options", [{"shape": ["words", 2]}, {"validate_shape": False}], ids=str)
@pytest.mark.parametrize("mode", MODES[1:])
@pytest.mark.parametrize("kind", ["adagrad", "adam"])
def test_a_growing_vocabulary_needs_no_new_plan(kind, mode, options, plans):
    pair = [Trainer(m, OPTIMIZERS[kind](v1.train), TABLE, True, **options) for m in (mode, "eager")]

    def grow_and_train(rows):
        for trainer in pair:
            trainer.assign(np.resize(trainer.read(trainer.variable), [rows, 2]))
            trainer.step([rows - 1, 0, rows - 1])

    grow_and_train(5)
    before = len(plans), counts.compiled, counts.loaded
    for rows in (6, 40, 40, 3, 1, 9):
        grow_and_train(rows)
    assert (len(plans), counts.compiled, counts.loaded) == before
    assert not any(plan.callbacks for plan in plans if isinstance(plan, CompiledPlan))
    np.testing.assert_allclose(*[trainer.read(trainer.variable) for trainer in pair], 1e-4, 1e-6)


@pytest.mark.parametrize("mode", MODES)
def test_a_change_of_rank_starts_slots_afresh(mode, plans):
    optimizer = v1.train.AdagradOptimizer(0.5, 9.0)
    trainer = Trainer(mode, optimizer, [1.0, 2.0], shape=tf.TensorShape(None))
    trainer.step([0])
    for value in (np.float32(2), np.full([2, 3], 2, np.float32)):
        trainer.assign(value)
        trainer.step([0])
        np.testing.assert_array_equal(trainer.slots()["accumulator"], value * 12.5, strict=True)
        np.testing.assert_allclose(trainer.read(trainer.variable), value - 0.4)
    trainer.step([0])
    assert [bool(plan.callbacks) for plan in plans[-1:]] == ([] if mode == "eager" else [False])


@pytest.mark.parametrize(
    ("mode", "sparse"), [("eager", True), ("function", True), ("function", False)]
)
@pytest.mark.parametrize("shape", [[500, 8], [None, 8]], ids=str)
def test_a_step_copies_neither_variable_nor_slots(mode, sparse, shape):
    optimizer = OPTIMIZERS["centered"](v1.train)
    trainer = Trainer(mode, optimizer, np.ones([500, 8], np.float32), sparse, shape=shape)

    def addresses():
        trainer.step([3, 1, 3])
        return [v._cell.value.ctypes.data for v in (trainer.variable, *optimizer.variables())]

    addresses()
    assert addresses() == addresses() == addresses()


def test_fixed_shapes_pay_nothing_for_resizing(v1_mode):
    v1.train.AdamOptimizer().minimize(tf.reduce_sum(v1.Variable(TABLE)))
    assert "If" not in {node.type for node in v1.get_default_graph().get_operations()}


@pytest.mark.parametrize("mode", MODES)
def test_an_index_out_of_range_changes_nothing(mode):
    with tf.Graph().as_default() if mode in MODES[2:] else contextlib.nullcontext():
        variable = v1.Variable(TABLE, use_resource=mode != "reference")
        optimizer = v1.train.AdagradOptimizer(0.1)

        def apply(ids):
            return optimizer.apply_gradients([(tf.IndexedSlices(TABLE[:2], ids), variable)])

        read = np.asarray
        if mode in MODES[2:]:
            ids, session = v1.placeholder(tf.int32, [None]), v1.Session()
            update, read = apply(ids), session.run
            session.run(v1.global_variables_initializer())
            apply = session.make_callable(update, [ids])
        with pytest.raises(tf.errors.InvalidArgumentError, match="5 is not in"):
            (tf.function(apply) if mode == "function" else apply)(np.int32([0, 5]))
        np.testing.assert_array_equal(read(variable), TABLE)
        np.testing.assert_allclose(read(optimizer.get_slot(variable, "accumulator")), 0.1)


def test_names_and_slots_are_tensorflows(v1_mode):
    with v1.variable_scope("s"):
        w = v1.get_variable("w", [2])
    with v1.variable_scope("s", reuse=True):
        optimizer = v1.train.AdamOptimizer()
        first = optimizer.minimize(tf.reduce_sum(w))
    second = v1.train.AdamOptimizer().minimize(w[0], v1.train.create_global_step())
    assert [(step.name, step.type) for step in (first, second)] == [
        ("s_1/Adam", "NoOp"),
        ("Adam", "AssignAdd"),
    ]
    assert v1.get_collection("train_op") == [first, second]
    names = ["s/s/w/Adam:0", "s/s/w/Adam_1:0", "s_1/beta1_power:0", "s_1/beta2_power:0"]
    assert [variable.name for variable in optimizer.variables()] == names
    assert optimizer.get_slot_names() == ["m", "v"]
    assert optimizer.get_slot(w, "other") is None
    assert v1.train.get_global_step().name == "global_step:0"
    with pytest.raises(ValueError, match="already exists"):
        v1.train.create_global_step()


def test_hyperparameters_may_be_callables_or_variables_and_constraints_apply():
    w = tf.Variable([1.0, 5.0], dtype=tf.float64, constraint=lambda x: tf.maximum(x, 0))
    rates = iter([1.0, 0.5])
    optimizer = v1.train.MomentumOptimizer(lambda: next(rates), tf.Variable(0.5))
    for _ in range(2):
        optimizer.minimize(lambda: tf.reduce_sum(w), var_list=[w])
    assert w.numpy().tolist() == [0.0, 3.25]
    with pytest.raises(RuntimeError, match="constraint"):
        optimizer.minimize(lambda: w.sparse_read([0]))


def test_a_subclass_gets_distinct_indices_and_slots_of_the_present_size():
    class Counting(v1.train.Optimizer):
        def _create_slots(self, var_list):
            for var in var_list:
                start = v1.constant_initializer(10)
                self._get_or_make_slot_with_initializer(var, start, var.shape, var.dtype, "n", "N")
                self._get_or_make_slot(var, tf.ones_like(var), "ones", "N")
                self._get_or_make_slot(var, tf.constant(3), "scalar", "N")

        def _resource_apply_sparse(self, grad, var, indices):
            return v1.scatter_add(self.get_slot(var, "n"), indices, 1.0)

    trainer = Trainer("function", Counting(False, "Counting"), [1.0, 2.0], True, shape=[None])
    trainer.step([1, 1])
    trainer.assign([1.0, 2.0, 3.0])
    trainer.step([2, 1, 2])
    slots = {name: slot.tolist() for name, slot in trainer.slots().items()}
    assert slots == {"n": [10, 12, 11], "ones": [1, 1, 1], "scalar": 3}


def test_a_sparse_op_steps_once_for_each_repeat():
    variable, total = tf.Variable([0.0, 0.0]), tf.Variable([0.0, 0.0])
    inputs = {"var": variable.handle, "accum": total.handle, "lr": 1.0, "momentum": 0.5}

    def step(indices):
        tf.raw_ops.ResourceSparseApplyMomentum(**inputs, grad=[1.0, 2.0, 4.0], indices=indices)

    tf.function(step)(tf.constant([0, 1, 0]))
    assert (variable.numpy().tolist(), total.numpy().tolist()) == ([-5.5, -2], [4.5, 2])


def test_bad_calls_are_refused():
    w, optimizer = tf.Variable([1.0]), v1.train.GradientDescentOptimizer(0.1)
    with pytest.raises(RuntimeError, match="function"):
        optimizer.minimize(w * 2)
    with pytest.raises(ValueError, match="No gradients"):
        optimizer.minimize(lambda: tf.constant(1.0), var_list=[w])
    with pytest.raises(ValueError, match="No variables"):
        optimizer.apply_gradients([])
    with pytest.raises(TypeError, match="gradient"):
        optimizer.apply_gradients([(object(), w)])
    with pytest.raises(tf.errors.InvalidArgumentError, match=r"\[1\].*\[2\]"):
        optimizer.apply_gradients([(tf.ones([2]), w)])
    with pytest.raises(ValueError, match="positive"):
        v1.train.AdagradOptimizer(0.1, 0)
    assert w.numpy().tolist() == [1]


@pytest.mark.parametrize("mode", ["eager", "function", "resource", "reference"])
def test_a_moving_average_follows_its_variable(mode):
    in_session = mode in ("resource", "reference")
    with v1.Session(graph=tf.Graph()) if in_session else contextlib.nullcontext() as session:
        variable = v1.Variable([2.0, 4.0], shape=[None], use_resource=mode != "reference")
        averages = tf.train.ExponentialMovingAverage(0.5)
        first = averages.apply([variable])
        update = functools.partial(averages.apply, [variable])
        if in_session:
            session.run(v1.global_variables_initializer())
        update = first.run if in_session else tf.function(update) if mode == "function" else update
        for value, expected in ([4, 4, 8], [3, 4, 8]), ([5], [4]):
            (variable.load if in_session else variable.assign)(value)
            update()
            average = averages.average(variable)
            assert (average.eval() if in_session else average.numpy()).tolist() == expected

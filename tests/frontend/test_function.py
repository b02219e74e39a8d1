import dataclasses
import gc
import weakref

import numpy as np
import pytest

import plait as tf
from plait.compat import v1


@dataclasses.dataclass(frozen=True)
class Settings:
    rate: float


@pytest.mark.parametrize(
    ("first", "second", "traces"),
    [
        (1, 1, 1),
        (1, 1.0, 2),
        (1, True, 2),
        (0.0, -0.0, 2),
        (float("nan"), float("nan"), 1),
        (np.ones(2), np.zeros(2), 1),
        (np.ones(2), np.ones(3), 2),
        (np.float32(1), np.float32(2), 1),
        ([np.ones(2)], (np.ones(2),), 2),
        ({"a": 1, "b": 2}, {"b": 2, "a": 1}, 1),
        (object(), object(), 2),
        (Settings(1), Settings(1), 1),
    ],
)
def test_retracing(first, second, traces):
    f = tf.function(lambda x: 0)
    f(first), f(x=second)
    assert f.experimental_get_tracing_count() == traces


def test_results_keep_their_structure():
    v = tf.Variable(2.0)
    f = tf.function(lambda x, *rest, **named: {"a": (x, None, [1, "s"]), "b": [rest, named, v]})
    for _ in range(2):
        out = f(tf.constant(1), tf.constant(2), k=np.int64(3))
        values = tf.nest.map_structure(lambda x: x if x is None else x.numpy(), out)
        assert values == {"a": (1, None, [1, b"s"]), "b": [(2,), {"k": 3}, 2]}
    with pytest.raises(TypeError, match="must return tensors"):
        tf.function(object)()


def test_arguments_and_instances_are_not_kept_alive():
    class Model(tf.Module):
        @tf.function
        def add(self, v):
            return self.w + v

    model, v = Model(), tf.Variable(2.0)
    model.w = tf.Variable(1.0)
    assert float(model.add(v)) == 3 and float(model.add(tf.Variable(5.0))) == 6
    references = [weakref.ref(item) for item in (v, v._cell)]
    del v
    gc.collect(), gc.collect()
    assert [reference() for reference in references] == [None, None]
    reference = weakref.ref(model)
    del model
    gc.collect()
    assert reference() is None


def test_an_input_signature_converts_and_refuses():
    class Model:
        @tf.function(input_signature=[{"x": tf.TensorSpec([None])}])
        def total(self, inputs, scale=2):
            return tf.reduce_sum(inputs["x"]) * scale

    assert float(Model().total({"x": [1, 2]})) == 6
    for bad in ({"x": 1.0}, {"x": tf.constant([1])}, {"x": "a"}, {"y": [1.0]}, [[1.0]]):
        with pytest.raises(TypeError, match=r"test_function\.py"):
            Model().total(bad)
    with pytest.raises(TypeError, match="TensorSpec"):
        tf.function(abs, input_signature=[1])


def test_concrete_functions():
    f = tf.function(lambda x, n: x * n)
    concrete = f.get_concrete_function(tf.TensorSpec([None]), 2)
    assert concrete.structured_input_signature == ((tf.TensorSpec([None], name="x"), 2), {})
    assert concrete([1.0], n=2).numpy().tolist() == [2]
    with pytest.raises(TypeError, match="`n` is 3"):
        concrete([1.0], 3)
    f(tf.ones([5]), 2)
    assert f.experimental_get_tracing_count() == 1


def test_reduce_retracing_opens_the_sizes_that_change():
    shapes = []
    f = tf.function(lambda x: shapes.append(x.shape), reduce_retracing=True)
    for rows in range(1, 5):
        f(tf.ones([rows, 2]))
    assert shapes == [[1, 2], [None, 2]]


def test_run_functions_eagerly():
    f = tf.function(lambda x: hasattr(x, "numpy"))
    assert not f(tf.ones([]))
    tf.config.run_functions_eagerly(True)
    try:
        assert f(tf.ones([])) is True
    finally:
        tf.config.run_functions_eagerly(False)


def test_results_and_arguments_never_see_later_updates():
    v = tf.Variable([0.0, 0.0])

    @tf.function
    def step(x):
        before = v.read_value()
        v.assign(x)
        return before, v.assign_add(x)

    x = tf.constant([1.0, 2.0])
    results = [step(x), step(x * 10)]
    v.assign_add(x)
    assert np.array(results).tolist() == [[[0, 0], [2, 4]], [[2, 4], [20, 40]]]
    assert x.numpy().tolist() == [1, 2]


def test_a_failed_call_leaves_variables_usable():
    v = tf.Variable([1.0, 2.0])
    add = tf.function(lambda x: v.assign_add(x), input_signature=[tf.TensorSpec([None])])
    with pytest.raises(tf.errors.InvalidArgumentError, match=r"test_function\.py"):
        add([1.0, 1.0, 1.0])
    assert add([1.0, 1.0]).numpy().tolist() == [2, 3]


class Lazy(tf.Module):
    """Its variable starts from a count that the same call has just raised."""

    def __init__(self):
        self.calls, self.total = tf.Variable(0), None

    @tf.function
    def __call__(self, x):
        self.calls.assign_add(1)
        if self.total is None:
            self.total = tf.Variable(x * self.calls * 100)
        return self.total.assign_add(x)


@pytest.mark.parametrize("wrap", [lambda f: f, tf.function], ids=["alone", "nested"])
def test_effects_of_the_first_call_run_once(wrap):
    lazy = Lazy()
    call = wrap(lazy)
    assert [int(call(tf.constant(x))) for x in (1, 2, 3)] == [101, 103, 106]
    assert int(lazy.calls) == 3


def test_a_variable_first_made_in_a_loop_is_initialized_once():
    lazy = Lazy()
    loop = tf.function(lambda: tf.while_loop(lambda i: i < 4, lambda i: [i + 1 + 0 * lazy(i)], [1]))
    loop()
    assert int(lazy.total) == 106


def test_a_concrete_function_initializes_what_it_can():
    made = {}

    @tf.function
    def f(x):
        if not made:
            made.update(fixed=tf.Variable(tf.ones([]) * 2), open=tf.Variable(x))
        return made["fixed"] * made["open"]

    concrete = f.get_concrete_function(tf.TensorSpec([]))
    assert float(made["fixed"]) == 2
    assert [float(concrete(x)) for x in (3.0, 4.0)] == [6, 6]


def test_a_local_variable_starts_afresh_and_a_kept_one_is_refused():
    local = tf.function(lambda x: tf.Variable([1.0]).assign_add([x])[0])
    assert [float(local(tf.constant(x))) for x in (1.0, 2.0)] == [2, 3]
    kept = []
    with pytest.raises(ValueError, match="singleton"):
        tf.function(lambda: kept.append(tf.Variable(1.0)))()


def test_a_local_variable_works_in_loops_and_under_tapes():
    @tf.function
    def f(n):
        v = tf.Variable(1.0)
        for _ in tf.range(n):
            v.assign(v * 2)
        with tf.GradientTape() as tape:
            y = v * v
        return tape.gradient(y, v)

    assert [float(f(tf.constant(n))) for n in (1, 3)] == [4, 16]


def test_tapes_see_through_nested_functions():
    w, x = tf.Variable(3.0), tf.constant(2.0)
    inner = tf.function(lambda x: x * w)
    outer = tf.function(lambda x: inner(inner(x)))
    outer(x)

    def gradients():
        with tf.GradientTape() as tape:
            tape.watch(x)
            y = outer(x)
        return tape.gradient(y, [w, x])

    for run in (gradients, tf.function(gradients)):
        assert [float(g) for g in run()] == [12, 9]


def test_a_trace_that_closed_over_another_traces_tensor_is_not_reused():
    box = {}
    inner = tf.function(lambda: box["x"] * 2)

    @tf.function
    def outer(x):
        box["x"] = x
        return inner()

    assert int(outer(tf.constant(1))) == 2 and outer(tf.constant([2])).numpy().tolist() == [4]


def test_init_scope_runs_once_while_tracing():
    count = tf.Variable(0)

    @tf.function
    def f():
        with tf.init_scope():
            assert tf.executing_eagerly()
            count.assign_add(1)

    f(), f()
    assert int(count) == 1


def test_tensor_arrays_pass_in_and_out():
    append = tf.function(lambda array, x: array.write(array.size(), x))
    array = tf.TensorArray(tf.float32, 0, dynamic_size=True)
    for x in (1.0, 2.0, 3.0):
        array = append(array, tf.constant(x))
    assert array.stack().numpy().tolist() == [1, 2, 3]


def test_effects_run_in_a_session(v1_mode):
    count, made = v1.Variable(0), []

    @tf.function
    def bump(x):
        count.assign_add(1)
        if not made:
            made.append(v1.Variable(tf.ones([], tf.int32) * 10))
        return x + made[0]

    result, effect = bump(tf.constant(1)), tf.function(lambda: count.assign_add(5).op)()
    with v1.Session() as session:
        session.run(v1.global_variables_initializer())
        assert session.run([result, effect]) == [11, None] and count.eval() == 6


def test_a_variable_made_in_init_scope_causes_a_second_trace():
    made = []

    @tf.function
    def scale():
        if made:
            return made[0] * 1
        with tf.init_scope():
            made.append(tf.Variable(2.0))
        return tf.constant(1.0)

    assert scale() == 2


def test_a_callees_new_variables_do_not_read_a_generator_twice():
    weights = []

    @tf.function
    def step(x):
        if not weights:
            weights.append(tf.Variable(1.0))
        return weights[0].assign_add(x)

    # This is how `train_on_batch` passes its batch before Keras 3.5.
    train = tf.function(lambda batches: step(next(batches)))
    assert [float(train(x for x in [tf.constant(size)])) for size in (2.0, 4.0)] == [3, 7]

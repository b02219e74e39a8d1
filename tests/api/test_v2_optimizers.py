import copy

import numpy as np
import pytest

import plait as tf
from plait._src.runtime.compiled_plan import CompiledPlan
from tests.api import optimizer_programs
from tests.api.recorded_programs import compare


@pytest.mark.parametrize("traced", [False, True])
@pytest.mark.parametrize("name", optimizer_programs.PROGRAMS)
def test_results_are_tensorflows_and_steps_never_call_numpy(name, traced, plans):
    compare(tf, optimizer_programs, name, traced)
    if traced and name not in optimizer_programs.INITIALIZERS:
        compiled = [plan for plan in plans if isinstance(plan, CompiledPlan)]
        assert compiled and not [name for plan in compiled for name in plan.callbacks]


@pytest.mark.parametrize("wrap", [lambda step: step, tf.function])
def test_slots_follow_a_variable_that_grows(wrap):
    variable, optimizer = tf.Variable([0.0], shape=[None]), tf.optimizers.SGD(1.0, momentum=0.5)
    step = wrap(lambda: optimizer.apply([tf.ones_like(variable)], [variable]))
    step()
    variable.assign([0.0, 0.0])
    step()
    assert variable.numpy().tolist() == [-1.5, -1.0]


def test_a_traced_step_sees_a_new_learning_rate_and_keeps_constraints():
    variable, optimizer = tf.Variable([4.0, 2.0], constraint=tf.nn.relu), tf.optimizers.SGD(1.0)
    step = tf.function(lambda: optimizer.apply([tf.ones(2)], [variable]))
    step()
    optimizer.learning_rate = 2.0
    step()
    assert variable.numpy().tolist() == [1.0, 0.0]


def test_a_schedule_survives_a_config_and_counts_steps():
    schedule = tf.optimizers.schedules.ExponentialDecay(1.0, 1, 0.5)
    optimizer = tf.optimizers.get(tf.optimizers.serialize(tf.optimizers.SGD(schedule)))
    variable = tf.Variable(0.0)
    for _ in range(3):
        optimizer.apply([1.0], [variable])
    assert variable.numpy() == -1.75
    with pytest.raises(TypeError, match="schedule"):
        optimizer.learning_rate = 0.1


def test_a_copy_updates_the_copied_variables():
    variable, optimizer = tf.Variable(0.0), tf.optimizers.SGD(1.0, momentum=0.5)
    optimizer.apply([1.0], [variable])
    twin, twin_optimizer = copy.deepcopy((variable, optimizer))
    twin_optimizer.apply([1.0], [twin])
    assert (variable.numpy(), twin.numpy()) == (-1.0, -2.5)


def test_weight_decay_spares_what_is_excluded():
    variables = [tf.Variable(1.0, name=name) for name in ("kernel", "bias", "gain")]
    optimizer = tf.optimizers.SGD(1.0, weight_decay=0.5)
    optimizer.exclude_from_weight_decay(variables[2:], ["bias"])
    optimizer.apply([0.0] * 3, variables)
    assert [variable.numpy() for variable in variables] == [0.5, 1.0, 1.0]


def test_missing_gradients_and_strange_variables():
    a, b, optimizer = tf.Variable(1.0), tf.Variable(1.0), tf.optimizers.get("adam")
    with pytest.warns(UserWarning, match="do not exist"):
        optimizer.apply([1.0, None], [a, b])
    with pytest.raises(ValueError, match="No gradients"):
        optimizer.apply([None, None])
    with pytest.raises(ValueError, match="other variables"):
        optimizer.apply([1.0], [tf.Variable(1.0)])


@pytest.mark.parametrize(
    "options",
    [{"learning_rate": 1}, {"lr": 0.1}, {"clipnorm": 1, "clipvalue": 1}, {"momentum": 2.0}],
)
def test_bad_options_are_refused(options):
    with pytest.raises(ValueError):
        tf.optimizers.SGD(**options)


def test_an_unseeded_initializer_repeats_itself_but_its_clone_does_not():
    initializer = tf.initializers.get("glorot_uniform")
    np.testing.assert_array_equal(initializer([3, 3]), initializer([3, 3]))
    assert not np.array_equal(initializer([3, 3]), initializer.clone()([3, 3]))


def test_a_scaled_loss_takes_the_same_step():
    variable, optimizer = tf.Variable(3.0), tf.optimizers.SGD(0.25, loss_scale_factor=8.0)
    with tf.GradientTape() as tape:
        loss = optimizer.scale_loss(variable * variable)
    optimizer.apply(tape.gradient(loss, [variable]), [variable])
    assert (loss.numpy(), variable.numpy()) == (72.0, 1.5)

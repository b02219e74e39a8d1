import threading

import pytest

import plait as tf
from plait._src.api import config


@pytest.fixture(autouse=True)
def fresh_settings(monkeypatch):
    monkeypatch.setattr(config, "_settings", config._Settings())


def test_there_is_one_cpu_which_can_be_divided():
    experimental = tf.config.experimental
    (cpu,) = tf.config.list_physical_devices()
    assert repr(cpu) == "PhysicalDevice(name='/physical_device:CPU:0', device_type='CPU')"
    assert (
        experimental.list_physical_devices("GPU") == experimental.list_logical_devices("GPU") == []
    )
    tf.config.set_visible_devices([], "GPU")
    assert tf.config.get_visible_devices() == [cpu]
    experimental.set_virtual_device_configuration(
        cpu, [experimental.VirtualDeviceConfiguration()] * 2
    )
    assert [d.name for d in tf.config.list_logical_devices()] == ["/device:CPU:0", "/device:CPU:1"]
    with pytest.raises(ValueError, match="GPU"):
        experimental.set_memory_growth(cpu, True)
    with pytest.raises(ValueError, match="limit"):
        tf.config.set_logical_device_configuration(cpu, [tf.config.LogicalDeviceConfiguration(9)])


def test_settings_are_remembered():
    assert tf.config.get_soft_device_placement()
    tf.config.set_soft_device_placement(False)
    tf.config.threading.set_inter_op_parallelism_threads(2)
    tf.config.optimizer.set_jit(True)
    assert not tf.config.get_soft_device_placement()
    assert tf.config.threading.get_inter_op_parallelism_threads() == 2
    assert tf.config.threading.get_intra_op_parallelism_threads() == 0
    assert tf.config.optimizer.get_jit() == "autoclustering"


def test_device_names_come_apart_and_merge():
    spec = tf.DeviceSpec.from_string("/job:ps/task:1/gpu:2")
    assert (spec.job, spec.task, spec.device_type, spec.device_index) == ("ps", 1, "GPU", 2)
    merged = spec.make_merged_spec(tf.DeviceSpec(replica=0, device_type="cpu"))
    assert merged.to_string() == "/job:ps/replica:0/task:1/device:CPU:2"
    assert spec.replace(device_index=None) == tf.DeviceSpec.from_string(
        "/job:ps/task:1/device:GPU:*"
    )
    for name in ("/disk:0", "/cpu:0/gpu:0"):
        with pytest.raises(ValueError):
            tf.DeviceSpec.from_string(name)


@pytest.mark.parametrize("wrap", [lambda step: step, tf.function])
def test_a_strategy_runs_one_replica(wrap):
    distribute, strategy = tf.distribute, tf.distribute.MirroredStrategy()
    with strategy.scope():
        assert distribute.get_strategy() is strategy and distribute.get_replica_context() is None
        weight = tf.Variable(2.0)

    def replica(x):
        context = distribute.get_replica_context()
        assert distribute.has_strategy() and not distribute.in_cross_replica_context()
        assert context.merge_call(lambda _: distribute.in_cross_replica_context())
        if x[0] < 0:
            x = -x
        return context.all_reduce("sum", x * weight)

    step = wrap(lambda x: strategy.reduce("MEAN", strategy.run(replica, (x,)), 0))
    assert step(tf.constant([-1.0, -2.0])).numpy() == 3.0
    assert not distribute.has_strategy()
    assert distribute.get_replica_context().num_replicas_in_sync == 1


def test_other_arrangements_are_refused():
    with pytest.raises(NotImplementedError, match="several replicas"):
        tf.distribute.MirroredStrategy(["CPU:0", "CPU:1"])
    with pytest.raises(NotImplementedError, match="TPUStrategy"):
        tf.distribute.TPUStrategy()
    with tf.distribute.OneDeviceStrategy("/cpu:0").scope(), pytest.raises(RuntimeError):
        tf.distribute.MirroredStrategy().run(list)


@pytest.mark.parametrize("error", [KeyError("lost"), tf.errors.OutOfRangeError(None, None, "end")])
def test_a_coordinator_stops_all_and_reports_unclean_ends(error):
    coordinator = tf.train.Coordinator()

    def fail():
        with coordinator.stop_on_exception():
            raise error

    threads = [threading.Thread(target=work) for work in (coordinator.wait_for_stop, fail)]
    for thread in threads:
        thread.start()
    if isinstance(error, KeyError):
        with pytest.raises(KeyError, match="lost"):
            coordinator.join(threads)
    else:
        coordinator.join(threads)
    assert coordinator.joined and not any(thread.is_alive() for thread in threads)
    coordinator.clear_stop()
    assert not coordinator.should_stop()


def test_a_coordinator_names_threads_that_do_not_stop():
    coordinator, release = tf.train.Coordinator(), threading.Event()
    thread = threading.Thread(target=release.wait, name="deaf", daemon=True)
    thread.start()
    coordinator.register_thread(thread)
    coordinator.request_stop()
    with pytest.raises(RuntimeError, match="deaf"):
        coordinator.join(stop_grace_period_secs=0)
    release.set()


def test_a_registered_class_converts_wherever_a_tensor_is_wanted():
    class Two:
        pass

    tf.register_tensor_conversion_function(Two, lambda value, **_: tf.constant(2.0))
    tf.register_tensor_conversion_function(Two, lambda value, **_: NotImplemented, priority=1)
    assert (tf.constant(3.0) * Two()).numpy() == 6.0
    with pytest.raises(TypeError):
        tf.register_tensor_conversion_function(float, print)

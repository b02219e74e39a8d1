"""Sessions and eager ops from C. TensorFlow's own library prints the same `.expected` files."""

import ctypes
import subprocess
import sys
import threading
from pathlib import Path

import numpy as np
import pytest

import plait as tf
from plait._src.capi import sessions, tensors
from plait._src.capi.handles import CGraph
from plait._src.capi.memory import parse, read_buffer

PROGRAMS = Path(__file__).parent / "programs"
FLOAT, INT32, STRING, BOOL = 1, 3, 7, 10
v1 = tf.compat.v1


@pytest.mark.parametrize("name", ["session_runs", "session_threads", "eager_ops"])
def test_program(run_c, name):
    assert run_c(PROGRAMS / f"{name}.c") == (PROGRAMS / f"{name}.expected").read_text()


@pytest.mark.skipif(sys.platform != "linux", reason="It reads /proc.")
def test_memory_stays_flat(run_c):
    growth = dict(map(str.split, run_c(PROGRAMS / "lifetimes.c").splitlines()))
    assert len(growth) == 7
    # New plans are still filling caches of bounded size. Their variables alone take 40 MB.
    assert int(growth.pop("graphs_and_sessions")) < 4096
    assert {name: kib for name, kib in growth.items() if int(kib) > 1024} == {}


def test_benchmark_runs(run_c):
    program = Path(__file__).parents[2] / "benchmarks/c_session.c"
    ramp = 1 + np.arange(8) % 7
    result = run_c(program, arguments=["tiny", "10", "2"]).split()[1]
    assert float(result) == pytest.approx(np.sum((0.5 * ramp + 1) * 0.01 * ramp))
    subprocess.run([sys.executable, program.with_suffix(".py"), "-h"], check=True)


def test_a_program_runs_where_no_cache_can_be_made(run_c, tmp_path):
    program = Path(__file__).parents[2] / "benchmarks/c_session.c"
    (tmp_path / "file").touch()
    env = {"PLAIT_CACHE_DIR": "", "HOME": str(tmp_path / "file")}
    ramp = 1 + np.arange(8) % 7
    result = run_c(program, arguments=["tiny", "10", "2"], env=env).split()[1]
    assert float(result) == pytest.approx(np.sum((0.5 * ramp + 1) * 0.01 * ramp))


class Client:
    """A graph that is built in Python, and run through the C functions."""

    def __init__(self, lib):
        self.lib, self.status = lib, lib.TF_NewStatus()
        self.owner = CGraph.at(lib.TF_NewGraph())
        self.graph, options = self.owner.graph, lib.TF_NewSessionOptions()
        self.session = lib.TF_NewSession(self.owner.address, options, self.status)
        lib.TF_DeleteSessionOptions(options)

    def ports(self, items):
        pairs = [(self.owner.operation(x.op).address, x.value_index) for x in items]
        return (self.lib.Port * len(pairs))(*pairs)

    def tensor(self, number, shape, data):
        sizes = (ctypes.c_int64 * len(shape))(*shape)
        made = self.lib.TF_AllocateTensor(number, sizes, len(shape), len(data))
        ctypes.memmove(self.lib.TF_TensorData(made), data, len(data))
        return made

    def run(self, output, fed=None, value=None):
        """The address of the result, the code and the message."""
        lib, result, status = self.lib, ctypes.c_void_p(1), self.lib.TF_NewStatus()
        inputs = self.ports([] if fed is None else [fed])
        feeds = inputs, ctypes.byref(ctypes.c_void_p(value)), len(inputs)
        fetches = self.ports([output]), ctypes.byref(result), 1
        lib.TF_SessionRun(self.session, None, *feeds, *fetches, None, 0, None, status)
        answer = result.value, lib.TF_GetCode(status), lib.TF_Message(status).decode()
        lib.TF_DeleteStatus(status)
        return answer

    def value(self, *arguments):
        address, code, message = self.run(*arguments)
        assert code == 0, message
        array, _ = tensors.read_tensor(address)
        self.lib.TF_DeleteTensor(address)
        return array


@pytest.fixture
def client(lib):
    made = Client(lib)
    with made.graph.as_default():
        yield made
    lib.TF_DeleteSession(made.session, made.status)
    lib.TF_DeleteGraph(made.owner.address)


def test_any_byte_but_zero_is_true(client):
    x = v1.placeholder(tf.bool, [4])
    value = client.tensor(BOOL, [4], bytes([0, 1, 2, 255]))
    assert client.value(tf.cast(x, tf.int32), x, value).tolist() == [0, 1, 1, 1]


def test_bad_feeds_are_refused(client):
    x, text = v1.placeholder(tf.float32, [None, 2]), v1.placeholder(tf.string)
    cases = [
        (x, None, "is null"),
        (x, client.tensor(FLOAT, [2], bytes(8)), "shape [2] for"),
        (x, client.tensor(FLOAT, [1, 3], bytes(12)), "has shape [-1, 2]"),
        (x, client.tensor(INT32, [1, 2], bytes(8)), "Cannot feed int32"),
        (text, client.tensor(STRING, [2], bytes(24)), "cannot fit in 24 bytes"),
    ]
    for fed, value, expected in cases:
        result, code, message = client.run(tf.identity(fed), fed, value)
        assert (result, code) == (None, 3)
        assert expected in message


def test_null_arrays_and_negative_counts_are_refused(client):
    lib, outputs, result = client.lib, client.ports([tf.constant(1.0)]), (ctypes.c_void_p * 1)()
    for arrays in [
        (None, None, 1, outputs, result, 1, None, 0),
        (None, None, 0, outputs, None, 1, None, 0),
        (None, None, 0, outputs, result, 1, None, 1),
        (None, None, -1, outputs, result, 1, None, 0),
        (None, None, 0, (lib.Port * 1)(), result, 1, None, 0),
    ]:
        lib.TF_SessionRun(client.session, None, *arrays, None, client.status)
        assert (lib.TF_GetCode(client.status), result[0]) == (3, None)


def test_a_resource_cannot_be_fetched(client):
    assert client.run(tf.Variable(1.0).handle)[:2] == (None, 12)


def test_a_shape_that_is_set_between_runs_holds(client):
    x = v1.placeholder(tf.float32)
    y, value = -x, client.tensor(FLOAT, [3], bytes(12))
    assert client.value(y, x, value).shape == (3,)
    sizes = (ctypes.c_int64 * 1)(2)
    client.lib.TF_GraphSetTensorShape(
        client.owner.address, *client.ports([x]), sizes, 1, client.status
    )
    assert client.run(y, x, value)[:2] == (None, 3)
    assert client.value(y, x, client.tensor(FLOAT, [2], bytes(8))).shape == (2,)


def test_padding_in_ports_does_not_make_new_plans(client):
    ports, result = client.ports([tf.constant(1.0)]), (ctypes.c_void_p * 1)()
    for padding in range(3):
        ctypes.memset(ctypes.addressof(ports) + 12, padding, 4)
        arrays = None, None, 0, ports, result, 1, None, 0
        client.lib.TF_SessionRun(client.session, None, *arrays, None, client.status)
        client.lib.TF_DeleteTensor(result[0])
    assert len(sessions.CSession.at(client.session).calls) == 1


def test_large_values_are_not_copied_and_results_are_the_callers_own(client):
    lib, data = client.lib, np.arange(1 << 18, dtype=np.float32)
    value = client.tensor(FLOAT, data.shape, data.tobytes())
    assert tensors.read_tensor(value, borrow=True)[0].ctypes.data == lib.TF_TensorData(value)
    x = v1.placeholder(tf.float32, data.shape)
    variable = v1.Variable(x, use_resource=False)
    result, _, _ = client.run(variable.assign(x + 1), x, value)
    assert lib.TF_TensorData(result) in [array.ctypes.data for array in tensors._lent.values()]
    for address in (value, result):
        ctypes.memset(lib.TF_TensorData(address), 0, data.nbytes)
        lib.TF_DeleteTensor(address)
    assert not tensors._lent
    np.testing.assert_array_equal(client.value(tf.identity(variable)), data + 1)


def test_runs_that_read_one_variable_overlap(client):
    """A run cannot end until another, which starts after it, has."""
    weight, is_released = v1.Variable(2.0), v1.Variable(False)
    for variable in (weight, is_released):
        with tf.control_dependencies([variable.initializer]):
            client.value(tf.constant(0))
    limit = v1.placeholder(tf.float32, [])
    (total,) = tf.while_loop(
        lambda total: (total < limit) & ~is_released.read_value(),
        lambda total: [tf.minimum(total + weight, 100.0)],
        [0.0],
    )
    with tf.control_dependencies([is_released.assign(True)]):
        release = tf.constant(0)
    short, endless = [client.tensor(FLOAT, [], np.float32(x).tobytes()) for x in (10, np.inf)]
    results = []
    thread = threading.Thread(target=lambda: results.append(client.value(total, limit, endless)))
    thread.start()
    try:
        assert [client.value(total, limit, short) for _ in range(200)] == [10] * 200
        assert thread.is_alive()
    finally:
        client.value(release)
        thread.join()
    assert len(results) == 1


def test_buffers_of_options(client):
    config = parse("ConfigProto", read_buffer(client.lib.TF_CreateConfig(1, 1, 3)))
    assert config.graph_options.optimizer_options.global_jit_level == 1
    assert (config.gpu_options.allow_growth, dict(config.device_count)) == (True, {"CPU": 3})
    assert parse("RunOptions", read_buffer(client.lib.TF_CreateRunOptions(1))).trace_level == 3


def test_eager_ops_ignore_the_hosts_graph(client):
    lib, status = client.lib, client.status
    context = lib.TFE_NewContext(lib.TFE_NewContextOptions(), status)
    handle = lib.TFE_NewTensorHandleFromScalar(FLOAT, np.float32(3).tobytes(), 4, status)
    op, result = lib.TFE_NewOp(context, b"Square", status), (ctypes.c_void_p * 1)()
    lib.TFE_OpAddInput(op, handle, status)
    lib.TFE_Execute(op, result, ctypes.byref(ctypes.c_int(1)), status)
    assert tensors.read_tensor(lib.TFE_TensorHandleResolve(result[0], status))[0] == 9
    assert not client.graph.get_operations()

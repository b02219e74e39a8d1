"""The quick ways to run an eager op give what the long path gives: bits, errors and tape steps."""

import copy
import itertools
import math
import subprocess
import sys
import threading

import numpy as np
import pytest

import plait as tf
from plait._src.core import context, registry, switches
from plait._src.core.conversion import from_array
from plait._src.core.node import map_arguments
from plait._src.core.registry import OPS
from plait._src.core.short_path import short_path
from plait._src.core.tensor import Tensor
from tests.ops.harness import family_names, load_family
from tests.ops.running import arrays_of, as_list


def described(tensor):
    if not isinstance(tensor, Tensor):
        return tensor
    value = tensor._value
    assert type(value) is np.ndarray
    content = repr(value.tolist()) if value.dtype.kind == "O" else value.tobytes()
    return tensor.dtype, value.dtype, value.shape, content


def outcome(function, *arguments, **keywords):
    try:
        return list(map(described, as_list(function(*arguments, **keywords))))
    except Exception as error:
        return type(error), str(error)


class Listener:
    def __init__(self):
        self.heard = []

    def record(self, op, arguments, attributes, outputs):
        tensors = map_arguments(described, arguments), list(map(described, outputs))
        self.heard.append((op.name, attributes, tensors))


def heard(function, *arguments, **keywords):
    listener = Listener()
    with context.changed(tapes=(listener,)):
        return outcome(function, *arguments, **keywords), listener.heard


def as_python(array):
    """Small arrays as users write them."""
    is_plain = array.dtype.kind in "bif" and array.size <= 4
    return array.tolist() if is_plain else array


@pytest.mark.parametrize("family", family_names())
def test_short_paths_agree_with_the_long_one_on_the_records(family):
    for record in load_family(family):
        op = OPS[record.op]
        if not (op.is_pure and op.signature.inputs and op.signature.outputs):
            continue
        short = short_path(op)
        for sample in [*record.samples, *record.bad]:
            arrays = arrays_of(op, sample)
            if any(getattr(array, "dtype", None) == np.dtype(object) for array in arrays):
                continue
            tensors = map_arguments(from_array, arrays)
            mixed = [tensors[0], *map_arguments(as_python, arrays[1:])]
            for inputs in (tensors, mixed):
                op.accepted_shapes.clear()
                calls = op.call_in_full, short
                long, quick = (heard(call, *inputs, **sample.attributes) for call in calls)
                assert quick == long, f"{op.name} {sample}"


def operands():
    special = np.array([[0, -0.0, np.nan], [np.inf, -2.5, 1e-40], [3, 7, 1e30]])
    tensors = [tf.constant(special, dtype) for dtype in ("float32", "float64", "float16")]
    tensors += [tf.constant([[1, -2, 0]] * 3, dtype) for dtype in ("int32", "int64")]
    tensors += [tf.constant([True, False, True]), tf.constant(["a", "b", "c"])]
    return tensors + [tf.fill(shape, 0.0) for shape in ([], [1, 1], [1, 3], [3], [0, 3], [3, 0])]


NUMBERS = [2, 2.0, 0, 0.0, -0.0, 0.1, True, 2**24 + 1, 2**31, 1e39, math.nan, None, "a", [1, 2, 3]]
UNARY = "abs square sqrt exp tanh sin cos sigmoid math.log math.rsqrt nn.relu nn.softmax transpose"
BINARY = "add subtract multiply divide maximum minimum matmul"
OPERATORS = "add radd sub rsub mul rmul truediv rtruediv lt le gt ge matmul"
AXES = [None, 0, 1, -1, 2, -3, True, 1.0, [0], (0, 1), [], [0, 0]]
SIZES = [[9], [-1], (1, -1), [-2], [0, -1], [], [1, 0], [0, 0], [True, 9], [9.0], 9, None]
KEYS = [0, -1, 3, True, None, ..., (), (0, 0), (None, ..., 1), 1.0, 2**70, [0], np.s_[::-1, 1:]]
KEYS += [np.s_[::0], np.s_[:True], np.s_[..., ...]]


def public(name):
    *modules, last = name.split(".")
    return getattr(getattr(tf, modules[0]) if modules else tf, last)


def calls():
    """Pairs of an entry point that has a shortcut, and arguments for it."""
    tensors = operands()
    others = [*tensors, *NUMBERS, tf.Variable(tensors[0])]
    groups = [([*map(public, UNARY.split()), Tensor.__neg__], [tensors])]
    operators = [getattr(Tensor, f"__{name}__") for name in OPERATORS.split()]
    groups.append(([*map(public, BINARY.split()), *operators], [tensors, others]))
    reductions = [tf.reduce_sum, tf.reduce_mean, tf.reduce_max, tf.reduce_min]
    groups.append((reductions, [tensors, AXES, [False, True, None]]))
    groups.append(([tf.reshape, tf.transpose], [tensors, SIZES]))
    groups.append(([Tensor.__getitem__], [tensors, KEYS]))
    groups.append(([tf.cast], [tensors, [tf.float32, tf.int32, tf.bool, "int64", tf.string]]))
    lists = [[x, y] for x in tensors for y in (x, tensors[0], [[1, 2, 3]])]
    groups.append(([tf.concat], [[*lists, [], tensors[:1]], AXES[:8]]))
    for functions, choices in groups:
        yield from itertools.product(functions, itertools.product(*choices))


@pytest.fixture
def long_path_only(monkeypatch):
    def switch():
        for op in OPS.values():
            monkeypatch.setattr(op, "call", op.call_in_full)
            monkeypatch.setattr(op, "__call__", op.call_in_full)

    return switch


@pytest.mark.parametrize("is_native", [False, True])
def test_shortcuts_agree_with_the_long_path(is_native, long_path_only, monkeypatch):
    cases = list(calls())
    for function in {function for function, _ in cases}:
        monkeypatch.setitem(function.__globals__, "_is_early", lambda: not is_native)
        if not is_native:
            monkeypatch.setattr(function.__globals__["_route"], "native", None)

    def outcomes(choose):
        return [outcome(choose(function), *arguments) for function, arguments in cases]

    quick, short = outcomes(lambda f: f), outcomes(lambda f: f.__wrapped__)
    long_path_only()
    for case, *found in zip(cases, quick, short, outcomes(lambda f: f.__wrapped__), strict=True):
        assert found[0] == found[1] == found[2], case


def test_common_calls_do_not_take_the_long_path(monkeypatch):
    x, v = tf.ones((2, 2)), tf.Variable(tf.ones((2, 2)))

    def work():
        with tf.GradientTape() as tape:
            y = tf.concat(tf.split(tf.nn.relu(x @ v + 1), 2), 1)
            y = tf.reduce_mean(tf.reshape(tf.where(y > 0, y, 0.0), [4]))
        return tape.gradient(y, v).numpy().tolist()

    for _ in range(4):
        work()
    monkeypatch.setattr(registry, "apply", None)
    assert work() == [[0.5, 0.5], [0.5, 0.5]]


def test_shortcuts_yield_to_graphs_tapes_and_switches(monkeypatch):
    x = tf.constant([0.0, 1.0])
    with tf.GradientTape() as tape:
        tape.watch(x)
        y = tf.exp(x * 2.0)[0]
        # Another thread has no tape, and must not make this one forget its own.
        thread = threading.Thread(target=tf.exp, args=(x,))
        thread.start()
        thread.join()
        y = y + y
    assert tape.gradient(y, x).numpy().tolist() == [4, 0]
    graph = tf.function(lambda: tf.tanh(x)).get_concrete_function().graph
    assert "Tanh" in [node.type for node in graph.get_operations()]
    monkeypatch.setattr(switches, "check_numerics", True)
    for _ in range(4):
        with pytest.raises(tf.errors.InvalidArgumentError):
            tf.math.log(x)


def test_a_shape_rule_that_reads_values_runs_every_time():
    x = tf.ones([2])
    for _ in range(4):
        assert tf.tile(x, [2]).shape == [4]
    with pytest.raises(tf.errors.InvalidArgumentError, match="negative"):
        tf.tile(x, [-2])


def test_a_copy_of_an_op_is_recorded_as_itself():
    for _ in range(4):
        OPS["Neg"](tf.ones([]))
    other = copy.copy(OPS["Neg"])
    other.name = "Other"
    assert [heard(other, tf.constant(1.0))[1][0][0] for _ in range(4)] == ["Other"] * 4


def test_small_eager_ops_do_not_load_llvm():
    program = (
        "import sys, plait as tf\n"
        "for _ in range(5): float(tf.reduce_sum(tf.tanh(tf.ones((8, 8)) @ tf.eye(8))))\n"
        "sys.exit('llvmlite.binding' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", program], check=False).returncode == 0

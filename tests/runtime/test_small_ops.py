"""Machine code for small eager ops gives NumPy's bits and layout, or declines."""

import itertools
import os
import subprocess
import sys
from types import FunctionType

import numpy as np
import pytest

import plait as tf
from plait._src.core import seams, short_path, shortcuts
from plait._src.core.conversion import from_array
from plait._src.core.registry import OPS
from plait._src.core.shortcuts import NUMBERS, Stage
from plait._src.core.tensor import Tensor
from plait._src.runtime.recipes import small_op

SPECIAL = [0.0, -0.0, np.nan, np.inf, -np.inf, 1e-40, 88.9, -104.0, 1e9]
UFUNCS = "add subtract multiply divide maximum minimum less negative absolute square sqrt exp log"
UFUNCS += " tanh sin cos sinh arctan"


@pytest.fixture(autouse=True)
def compiling(monkeypatch):
    monkeypatch.delenv("PLAIT_COMPILE", raising=False)


def operand(random, shape, dtype):
    """Some part of the shape's end, with some sizes of 1, and at times a view of a larger array."""
    shape = [1 if random.random() < 0.2 else size for size in shape[random.integers(2) :]]
    view = random.integers(8)
    whole = [2 * size + 1 for size in shape] if view < 3 else shape[:: -1 if view == 3 else 1]
    values = random.normal(0, 5, whole)
    if dtype.is_floating:
        values = np.where(random.random(whole) < 0.2, random.choice(SPECIAL, whole), values)
    array = np.asarray(values).astype(dtype.as_numpy_dtype)
    if view < 3:
        keys = [(np.s_[:n], np.s_[: 2 * n : 2], np.s_[n:0:-1])[view] for n in shape]
        return array[(*keys, ...)]
    return array.T if view == 3 else array


def check_against(kernel, native, count, types):
    random, answered = np.random.default_rng(0), 0
    for _ in range(300):
        dtype = types[random.integers(len(types))]
        shape = random.choice([0, 1, 2, 3, 5, 17, 40], random.integers(4))
        arrays = [operand(random, shape, dtype) for _ in range(count)]
        result = native(*(Tensor(array, dtype) for array in arrays))
        if result is not None:
            answered += 1
            with np.errstate(all="ignore"):
                wanted = np.asarray(kernel(*arrays))
            assert (result.dtype, result._value.shape) == (wanted.dtype, wanted.shape)
            assert wanted.flags.c_contiguous
            assert np.array_equal(result._value, wanted, equal_nan=True)
            is_number = wanted == wanted
            assert result._value[is_number].tobytes() == wanted[is_number].tobytes()
    assert answered > 40


@pytest.mark.parametrize("name", UFUNCS.split())
def test_a_ufunc_gives_its_own_bits_on_any_layout(name):
    ufunc = getattr(np, name)
    check_against(ufunc, small_op([Stage(ufunc)], NUMBERS), ufunc.nin, sorted(NUMBERS, key=str))


@pytest.mark.parametrize(
    ("function", "op"), [(tf.sigmoid, "Sigmoid"), (tf.math.rsqrt, "Rsqrt"), (tf.nn.relu, "Relu")]
)
def test_stages_give_the_kernels_bits(function, op):
    route = function.__globals__["_route"]
    route.open()
    check_against(OPS[op].kernel, route.native, 1, [tf.float32, tf.float64])


def test_no_loop_that_an_op_may_call_sets_an_error():
    """Machine code does not look for one, as `np.power` sets for a negative integer exponent."""
    list(seams.load_ops(None))
    kernels = [op.kernel for op in OPS.values() if isinstance(op.kernel, FunctionType)]
    ufuncs = {each for each in map(short_path._bare, kernels) if isinstance(each, np.ufunc)}
    assert len(ufuncs) > 30
    for ufunc, kind in itertools.product(ufuncs, "ilfd"):
        assert ufunc.nout == 1
        if any(loop.startswith(kind * ufunc.nin) for loop in ufunc.types):
            edges = np.array([-(2**31), -1, 0, 1, 2**31 - 1], kind)
            with np.errstate(all="ignore"):
                ufunc(*[edges, edges[:, None]][: ufunc.nin])


def test_what_does_not_suit_is_declined():
    add, x = small_op([Stage(np.add)], NUMBERS), tf.ones([2, 3])
    with tf.Graph().as_default():
        symbolic = tf.ones([2, 3])
    large, crooked = tf.ones([shortcuts.SMALL, 1, 1]), np.zeros(13, np.uint8)[1:].view(np.float32)
    others = [tf.ones([2]), tf.ones([3], tf.float64), tf.ones([1] * 9), symbolic, large]
    others.append(tf.ones([1])[::-1])
    for other in [*others, Tensor(crooked, tf.float32), True, "a", None, [1.0]]:
        assert add(x, other) is None
        assert add(other, x) is None
    integers = tf.constant([1, 2])
    assert (integers + 7).numpy().tolist() == add(7, integers).numpy().tolist() == [8, 9]
    assert add(integers, 7.0) is None


def test_no_reference_is_lost_or_kept():
    add, x = small_op([Stage(np.add)], NUMBERS), from_array(np.ones(3, np.float32))
    watched = x, x._value, x.dtype, x._value.dtype, Tensor
    before = [sys.getrefcount(each) for each in watched]
    for _ in range(1000):
        add(x, x), add(x, "a")
    after = [sys.getrefcount(each) for each in watched]
    assert np.abs(np.subtract(before, after)).max() < 500


@pytest.mark.parametrize("setting", ["", "never"])
def test_a_long_program_turns_to_machine_code_with_and_without_a_tape(setting):
    program = (
        "import sys, plait as tf\n"
        "x = tf.constant([0.5, 2.0])\n"
        "def both():\n"
        "    with tf.GradientTape() as tape:\n"
        "        tape.watch(x)\n"
        "        y = tf.tanh(x * x - 1)\n"
        "    return (1 - tf.exp(x)).numpy().tolist(), tape.gradient(y, x).numpy().tolist()\n"
        "first = both()\n"
        "for _ in range(50_000): x + x\n"
        "print(all(both() == first for _ in range(5)), 'llvmlite.binding' in sys.modules)"
    )
    environment = os.environ | {"PLAIT_COMPILE": setting}
    printed = subprocess.check_output([sys.executable, "-c", program], env=environment, text=True)
    assert printed.split() == ["True", str(not setting)]

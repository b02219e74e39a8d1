"""Control flow on tensors gives the eager result under tf.function."""

import dataclasses
import itertools
import types

import numpy as np
import pytest

import plait as tf

CASES = []
INTEGERS = [(0,), (1,), (4,), (7,)]
FLOATS = [(-2.5,), (0.0,), (3.0,)]
VECTORS = [([3, -4, 10, 6],), ([1, 1, 1, 1],), ([-1, 8, 0, 2],)]


def case(arguments):
    def register(function):
        CASES.append(pytest.param(function, arguments, id=function.__name__))
        return function

    return register


@case(INTEGERS)
def collatz(n):
    if n < 1:
        return -1
    steps = 0
    while n != 1:
        n = n // 2 if n % 2 == 0 else 3 * n + 1
        steps += 1
    return steps


@case(FLOATS)
def numbers_take_the_dtype_of_the_other_branch(x):
    if x <= 0:  # noqa: SIM108
        y = 1 if x < 0 else 2
    else:
        y = tf.cast(x, tf.float64)
    return y


@case(FLOATS)
def name_bound_only_where_it_is_needed(x):
    if x < 0:
        scratch = x * 2
        if scratch < -1:
            return scratch
        y = scratch
    else:
        y = x + 1
    return y


@case(VECTORS)
def search_with_else(values):
    for index, value in enumerate(values):
        if value > 7:
            found = index
            break
    else:
        found = -1
    return found


@case(VECTORS)
def return_from_nested_loops(values):
    for x in values:
        for y in reversed(values):
            if x + y == 2:
                return tf.stack([x, y]), {"product": x * y}
    return tf.zeros([2], tf.int32), {"product": 0}


@case(VECTORS)
def zipped(values):
    total = 0
    for index, (x, y) in enumerate(zip(values, values[1:] + 1, strict=False), 1):
        if not 0 < x <= y:
            continue
        total += index * x * y
    return total


@case([([[0.5, 1.0], [2.0, 4.0]],)])
def sum_from_python_zero(rows):
    total = 0
    for row in rows:
        total += row
    return total


@case(INTEGERS)
def numbers_change_dtype_in_a_loop(n):
    half, total, last = 1, 0, 0
    for i in tf.range(n):
        half = half / 2
        total += tf.cast(i, tf.float64)
        last = tf.cast(i, tf.int64)
    return half, total, last


@case(INTEGERS)
def ranges(n):
    total = 0
    for i in range(3, n):
        total += i
    for i in range(n, 1, -2):
        total = total * 2 + i
    for i in tf.range(2, n + 2, 3):
        total -= i
    return total


@case(INTEGERS)
def endless_loops(n):
    for k in itertools.count(1):
        if k * k > n:
            break
    while True:
        n += k
        if n > 20:
            return n


@case(INTEGERS)
def python_loop_with_tensor_break(n):
    for name, weight in {"a": 1, "bb": 2, "ccc": 3}.items():
        n -= weight * len(name)
        if n < 0:
            break
    return n, weight


@case(INTEGERS)
def condition_runs_once_per_iteration(n):
    total = 0
    while (n := n - 2) > 0:
        total += n
    return total, n


@case([(84, 36), (5, 0)])
def numeric_truth(a, b):
    first = (b and a // b, a or b, not b)
    while b:
        a, b = b, a % b
    return a, first


@case(VECTORS)
def built_ins(values):
    x = values[0]
    return len(values), abs(x), min(x, 2), max(0, x, values[1]), max(values), float(x), bool(x - 1)


@case(FLOATS)
def truncation(x):
    return int(x)


@case(INTEGERS)
def state_in_objects(n):
    box, table, row = types.SimpleNamespace(count=0), {"sum": 0, "name": "x"}, [1, 2]
    cells = [types.SimpleNamespace(value=1), types.SimpleNamespace(value=2)]
    count = 0

    def bump():
        nonlocal count
        count += 2

    for i in tf.range(n):
        box.count += 1
        bump()
        for cell in cells:
            cell.value += i
        if i % 2:
            table["sum"] += i
            for k in range(2):
                row[k] *= 2
    return box.count, table["sum"], row, count, [cell.value for cell in cells]


class Total:
    def __init__(self):
        self.value = 0

    def add(self, x):
        self.value += x
        return self.value


@case(INTEGERS)
def state_kept_by_a_called_method(n):
    total, last = Total(), 0
    for i in tf.range(n):
        last = total.add(i) + Total().add(i)
        for j in tf.range(i):
            total.add(j)
    return last, total.value


@dataclasses.dataclass(frozen=True)
class Pair:
    low: object
    high: object


@case(INTEGERS)
def structures(n):
    state = Pair(0, {"x": (n, 1)})
    while state.low < n:
        state = Pair(state.low + 2, {"x": (state.low, state.high["x"][1] * 2)})
    return state.low, state.high


@case([(1,), (4,)])
def tensor_array(n):
    array = tf.TensorArray(tf.int32, size=0, dynamic_size=True)
    for i in tf.range(n):
        if i != 2:
            array = array.write(array.size(), i * i)
    return array.stack()


@case(INTEGERS)
def growing(n):
    out = tf.ones([1])
    for _ in tf.range(n):
        out = tf.concat([out, out[-1:] * 2], 0)
    return out


@case([([4, 7],), ([4],)])
def guarded_index(x):
    if tf.size(x) > 1:
        return x[1]
    return x[0]


@case(INTEGERS)
def closure_reads_a_name_bound_later(n):
    def read():
        return y

    if n > 2:
        y = n
        only_here = n * 2
        y += (lambda: only_here)()
    else:
        y = -n
    return read()


@pytest.mark.parametrize("open_sizes", [False, True])
@pytest.mark.parametrize(("function", "arguments"), CASES)
def test_traced_as_eager(function, arguments, open_sizes):
    first = map(tf.constant, arguments[0])
    signature = [tf.TensorSpec([None] * x.ndim, x.dtype) for x in first]
    traced = tf.function(function, input_signature=signature if open_sizes else None)
    for values in arguments:
        tensors = [tf.constant(value) for value in values]
        expected, actual = function(*tensors), traced(*tensors)
        for want, got in zip(tf.nest.flatten(expected), tf.nest.flatten(actual), strict=True):
            np.testing.assert_array_equal(np.asarray(got), np.asarray(want), strict=False)
            assert not isinstance(want, tf.Tensor) or got.dtype == want.dtype


def test_loop_sure_to_run_may_define_its_state():
    @tf.function
    def last_and_sum(rows):
        total, best = 0, None
        for row in rows:
            total += row
            best = row if best is None else tf.maximum(best, row)
        assert total.shape == [2]
        return row, best

    last, best = last_and_sum(tf.constant([[1.0, 9.0], [5.0, 2.0], [3.0, 3.0]]))
    assert last.numpy().tolist() == [3, 3] and best.numpy().tolist() == [5, 9]


def test_variables_as_conditions_and_bounds():
    steps, total = tf.Variable(3), tf.Variable(0)

    @tf.function
    def drain():
        for i in range(steps):
            total.assign_add(i)
        while steps:
            steps.assign_sub(1)
        return max(total, 1)

    assert [int(drain()), int(steps), int(drain())] == [3, 0, 3]


def test_gradient_through_jumps():
    def power(x, limit):
        y = x
        while True:
            if y > limit:
                return y * 2
            y *= x

    for run in (power, tf.function(power)):
        x = tf.constant(2.0)
        with tf.GradientTape() as tape:
            tape.watch(x)
            y = run(x, tf.constant(5.0))
        assert float(tape.gradient(y, x)) == 24.0


def test_loops_are_not_unrolled():
    @tf.function
    def count(x):
        for i in tf.range(10_000):
            x += i
        return x

    assert len(count.get_concrete_function(tf.constant(0)).graph.get_operations()) < 30


def test_maximum_iterations():
    @tf.function
    def limited(n):
        a = b = 0
        while a < n:
            tf.autograph.experimental.set_loop_options(maximum_iterations=3)
            a += 1
        for _ in tf.range(n):
            tf.autograph.experimental.set_loop_options(maximum_iterations=n - 1)
            b += 1
        return a, b

    assert [tuple(map(int, limited(tf.constant(n)))) for n in (2, 9)] == [(2, 1), (3, 8)]


def test_assert_and_raise_are_checked_on_each_call():
    @tf.function
    def share(total, parts):
        assert total >= 0, "negative total"
        if parts == 0:
            raise ValueError("no parts")
        return total // parts

    assert int(share(tf.constant(12), tf.constant(4))) == 3
    with pytest.raises(tf.errors.InvalidArgumentError, match="negative total"):
        share(tf.constant(-1), tf.constant(4))
    with pytest.raises(tf.errors.InvalidArgumentError, match=r"(?s)no parts.*raise ValueError\("):
        share(tf.constant(12), tf.constant(0))


def test_print_of_a_tensor_happens_on_each_call(capfd):
    @tf.function
    def report(x):
        print("tracing")
        print("x is", x, end="!\n")

    report(tf.constant(1))
    report(tf.constant(2))
    assert (
        capfd.readouterr().out == f"tracing\nx is {tf.constant(1)!s}!\nx is {tf.constant(2)!s}!\n"
    )


def test_python_log_outside_the_function_records_tracing():
    log = []

    @tf.function
    def sign(x):
        if x > 0:
            log.append("then")
        else:
            log.append("else")
            x = -x
        return x

    assert int(sign(tf.constant(-2))) == 2 and log == ["then", "else"]


def test_to_graph_in_a_session():
    with tf.Graph().as_default(), tf.compat.v1.Session() as session:
        n = tf.compat.v1.placeholder(tf.int32, [])
        assert session.run(tf.autograph.to_graph(collatz)(n), {n: 6}) == 8

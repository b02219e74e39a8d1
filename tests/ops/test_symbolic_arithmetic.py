"""Arithmetic on sizes that are not known yet, and undoing broadcasts between them."""

import numpy as np
import pytest

from plait._src.core import dtypes
from plait._src.core.graph import Graph
from plait._src.core.tensor import fact_of, shape_of
from plait._src.ops.arithmetic import Maximum, Minimum
from plait._src.ops.broadcasts import unbroadcast
from plait._src.ops.casting import Cast
from plait._src.ops.comparison import Equal
from plait._src.ops.logic import SelectV2
from plait._src.ops.plumbing import Placeholder
from plait._src.ops.reductions import Max, Prod, Sum
from plait._src.ops.shaping import Rank, Shape
from plait._src.runtime.executable import Executable
from plait._src.shapes import sizes


@pytest.fixture
def graph():
    with Graph().as_default() as graph:
        yield graph


def floats(*shape):
    return Placeholder(dtype=dtypes.float32, shape=shape)


def value(tensor):
    (size,) = fact_of(tensor).sizes()
    return size


def test_arithmetic_on_a_shape_stays_known(graph):
    x = floats(None, 6)
    rows, n = shape_of(x)[0], Shape(x)[0]
    assert value(n * 2 + 1 - n) == rows + 1
    assert value(-n) == -rows
    assert value(n * 6 // 3) == 2 * rows
    assert value((n * 4 + 1) % 2) == 1
    assert value(Maximum(n, 0)) == rows
    assert value(Minimum(n, 3)) == sizes.minimum(rows, 3)
    assert value(Prod(Shape(x), 0)) == 6 * rows
    assert value(Sum(Shape(x), 0)) == rows + 6
    assert value(Max(Shape(x), 0)) == sizes.maximum(rows, 6)
    assert value(Cast(Cast(n + 1, DstT="int64"), DstT="int32")) == rows + 1
    assert value(SelectV2(n >= 0, n, 7)) == rows


def test_comparisons_fold_only_on_proof(graph):
    x = floats(None, 6)
    n = Shape(x)[0]
    assert value(Equal(Rank(x), 0)) is False
    assert value(n + 1 > n) is True
    assert value(n < 0) is False
    assert fact_of(n > 0).value is None


def test_a_divisor_that_may_be_zero_is_checked_in_the_run(graph):
    n = Shape(floats(None))[0]
    quotient = n * 2 // n
    assert value(quotient) == 2 and quotient.op.requirements
    assert value((n + 1) * 2 // (n + 1)) == 2


def test_nothing_is_concluded_from_data_that_may_wrap(graph):
    i = Placeholder(dtype=dtypes.int32, shape=())
    wide = Placeholder(dtype=dtypes.int64, shape=())
    results = [i + 1 > i, i * 2 // 2, Maximum(i + 1, i), Cast(i + 1, DstT="int64")]
    results.append(Cast(Cast(wide, DstT="int32"), DstT="int64"))
    feeds = [np.array(2**31 - 1, np.int32), np.array(2**32 + 5)]
    assert Executable([i, wide], results).run(feeds) == [False, -1, 2**31 - 1, -(2**31), 5]
    assert value(i + 1 - i) == 1


def test_unknown_axes_keep_what_can_be_known(graph):
    x, axis = floats(1, 3, 3), Placeholder(dtype=dtypes.int32, shape=())
    assert Sum(x, axis).shape.as_list() == [None, 3]
    assert Sum(x, axis, keep_dims=True).shape.as_list() == [1, None, None]
    assert Sum(x, Placeholder(dtype=dtypes.int32, shape=(3,))).shape == []
    assert Sum(x, Placeholder(dtype=dtypes.int32, shape=(None,))).ndim is None


def test_one_plan_undoes_every_broadcast_of_open_sizes(graph):
    x, y = floats(None, None), floats(None, None)
    executable = Executable([x, y], [unbroadcast(x + y, x)])
    for left, right in [((1, 3), (4, 3)), ((4, 1), (1, 3)), ((1, 0), (4, 1)), ((1, 2), (0, 2))]:
        a = np.arange(np.prod(left), dtype=np.float32).reshape(left)
        b = np.ones(right, np.float32)
        stretched = tuple(axis for axis in (0, 1) if left[axis] == 1)
        (result,) = executable.run([a, b])
        np.testing.assert_array_equal(result, (a + b).sum(stretched, keepdims=True), strict=True)

"""Assertions on arrays, and on tensors, which are evaluated first."""

from __future__ import annotations

import operator
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from plait._src.api.testing.plain_assertions import PlainAssertions
from plait._src.core.conversion import is_tensor_like
from plait._src.core.facts import Array
from plait._src.core.graph import executing_eagerly
from plait._src.core.indexed_slices import IndexedSlices
from plait._src.core.tensor_shape import TensorShape
from plait._src.frontend import nest
from plait._src.frontend.feeds import IndexedSlicesValue
from plait._src.frontend.session import Session, get_default_session

__unittest = True  # Keeps these frames out of a failure's traceback.

_MOST_SHOWN = 6


def _eager_value(value: Any) -> Any:
    if isinstance(value, IndexedSlices):
        return IndexedSlicesValue(*map(_eager_value, nest.children(value)))
    if callable(value):
        return nest.map_structure(_eager_value, value())
    if value is not None and not hasattr(value, "numpy"):
        raise ValueError(f"Cannot evaluate a {type(value).__name__}.")
    return None if value is None else value.numpy()


def _as_dictionary(value: Any) -> Any:
    return value._asdict() if hasattr(value, "_asdict") else value


def _regular(value: Any) -> Array | None:
    """`value` as one array, or `None` if it is a ragged list or a list of other things."""
    try:
        array = np.asarray(value)
    except ValueError:
        return None
    return None if array.dtype == object and isinstance(value, (list, tuple)) else array


def _comparable(value: Any) -> Array:
    """An array in which text is bytes, as a string tensor's is."""
    array = _regular(value)
    if array is not None and array.dtype.kind not in "OSUT":
        return array
    array = np.array(value, object)
    for index, item in np.ndenumerate(array):
        if isinstance(item, str):
            array[index] = item.encode()
    return array


def _same_item(a: Any, b: Any) -> Any:
    # As arrays, bytes would lose their trailing zeros.
    return a == b if isinstance(a, bytes) and isinstance(b, bytes) else np.array_equal(a, b)


class ArrayAssertions(PlainAssertions):
    def evaluate(self, tensors: Any) -> Any:
        """The values of `tensors`, in either mode. A graph runs in the default session, if any."""
        if executing_eagerly():
            return nest.map_structure(_eager_value, tensors)
        session = get_default_session()
        return (self._own_session() if session is None else session).run(tensors)

    def _own_session(self) -> Session:
        raise NotImplementedError

    def _evaluated(self, *values: Any) -> Any:
        """`values`, with their tensors evaluated together, so that they see the same draws."""
        leaves = nest.flatten(values)
        tensors = [leaf for leaf in leaves if is_tensor_like(leaf)]
        if not tensors:
            return values
        results = iter(self.evaluate(tensors))
        leaves = [next(results) if is_tensor_like(leaf) else leaf for leaf in leaves]
        return nest.pack_sequence_as(values, leaves)

    def _evaluated_array(self, value: Any) -> Array:
        return np.asarray(self._evaluated(value)[0])

    def _require_all(self, holds: Any, msg: Any, problem: str, *arrays: Array) -> None:
        if np.all(holds):
            return
        wrong = np.argwhere(np.logical_not(holds))
        lines = [f"{problem}, at {len(wrong)} of {np.size(holds)} places:"]
        for index in wrong[:_MOST_SHOWN].tolist():
            found = " and ".join(str(array[tuple(index)]) for array in arrays)
            lines.append(f"  {index}: {found}")
        self.fail(self._formatMessage(msg, "\n".join(lines)))

    def _require_same_shape(self, a: Array, b: Array, msg: Any) -> None:
        problem = "Shape mismatch: expected {}, got {}, in {} and {}."
        self._require(a.shape == b.shape, msg, problem, a.shape, b.shape, a, b)

    def _require_failure(self, problem: str, msg: Any, check: Callable[[], None]) -> None:
        try:
            check()
        except self.failureException:
            return
        self._require(False, msg, problem)

    def assertAllEqual(self, a: Any, b: Any, msg: Any = None) -> None:
        """The same shape and the same elements. NaN equals NaN."""
        a, b = map(_comparable, self._evaluated(a, b))
        self._require_same_shape(a, b, msg)
        if a.dtype == object or b.dtype == object:
            same = np.frompyfunc(_same_item, 2, 1)(a, b)
        else:
            same = (a == b) | ((a != a) & (b != b))
        self._require_all(np.asarray(same, bool), msg, "The arrays are not equal", a, b)

    def assertNotAllEqual(self, a: Any, b: Any, msg: Any = None) -> None:
        self._require_failure("The arrays are equal.", msg, lambda: self.assertAllEqual(a, b))

    def assertAllClose(
        self, a: Any, b: Any, rtol: float = 1e-06, atol: float = 1e-06, msg: Any = None
    ) -> None:
        """`abs(a - b) <= atol + rtol * abs(b)` throughout two arrays, or two nests of them."""
        pending = [("", *self._evaluated(a, b))]
        while pending:
            path, a, b = pending.pop()
            if isinstance(a, Mapping) or isinstance(b, Mapping):
                a, b = _as_dictionary(a), _as_dictionary(b)
                if not (isinstance(a, Mapping) and isinstance(b, Mapping)):
                    raise ValueError(f"Only one of a{path} and b{path} is a dictionary.")
                self.assertCountEqual(a, b, msg)
                pending += [(f"{path}[{key!r}]", a[key], b[key]) for key in a]
                continue
            left, right = _regular(a), _regular(b)
            if left is None or right is None:
                if len(a) != len(b):
                    raise ValueError(f"a{path} has {len(a)} items, but b{path} has {len(b)}.")
                pending += [(f"{path}[{index}]", a[index], b[index]) for index in range(len(a))]
                continue
            self._require_same_shape(left, right, msg)
            # NumPy cannot compare objects or bfloat16 in this way.
            left, right = (x.astype(float) if x.dtype.kind in "OV" else x for x in (left, right))
            close = np.isclose(left, right, rtol, atol, equal_nan=True)
            problem = f"a{path} and b{path} are not close (rtol={rtol}, atol={atol})"
            self._require_all(close, msg, problem, left, right)

    def assertNotAllClose(
        self, a: Any, b: Any, rtol: float = 1e-06, atol: float = 1e-06, msg: Any = None
    ) -> None:
        problem = "The arrays are close everywhere."
        self._require_failure(problem, msg, lambda: self.assertAllClose(a, b, rtol, atol))

    def assertAllCloseAccordingToType(
        self,
        a: Any,
        b: Any,
        rtol: float = 1e-06,
        atol: float = 1e-06,
        float_rtol: float = 1e-06,
        float_atol: float = 1e-06,
        half_rtol: float = 0.001,
        half_atol: float = 0.001,
        bfloat16_rtol: float = 0.01,
        bfloat16_atol: float = 0.01,
        msg: Any = None,
    ) -> None:
        """`assertAllClose`, with the loosest of the tolerances for the two dtypes."""
        a, b = map(np.asarray, self._evaluated(a, b))
        tolerances = {
            "float32": (float_rtol, float_atol),
            "complex64": (float_rtol, float_atol),
            "float16": (half_rtol, half_atol),
            "bfloat16": (bfloat16_rtol, bfloat16_atol),
        }
        for array in (a, b):
            relative, absolute = tolerances.get(array.dtype.name, (0, 0))
            rtol, atol = max(rtol, relative), max(atol, absolute)
        self.assertAllClose(a, b, rtol, atol, msg)

    def assertNear(self, f1: Any, f2: Any, err: float, msg: Any = None) -> None:
        f1, f2 = self._evaluated(f1, f2)
        self._require(f1 == f2 or abs(f1 - f2) <= err, msg, "{} != {} +/- {}", f1, f2, err)

    def assertArrayNear(self, farray1: Any, farray2: Any, err: float, msg: Any = None) -> None:
        farray1, farray2 = self._evaluated(farray1, farray2)
        self.assertEqual(len(farray1), len(farray2), msg)
        for first, second in zip(farray1, farray2, strict=True):
            self.assertNear(float(first), float(second), err, msg)

    def assertNDArrayNear(self, ndarray1: Any, ndarray2: Any, err: float, msg: Any = None) -> None:
        distance = np.linalg.norm(np.subtract(*self._evaluated(ndarray1, ndarray2)))
        self._require(distance < err, msg, "The arrays are {} apart, not under {}.", distance, err)

    def _require_order(self, a: Any, relation: Any, words: str, target: Any) -> None:
        a, target = np.broadcast_arrays(*self._evaluated(a, target))
        self._require_all(relation(a, target), None, f"The elements are not {words}", a, target)

    def assertAllGreater(self, a: Any, comparison_target: Any) -> None:
        self._require_order(a, operator.gt, "greater", comparison_target)

    def assertAllGreaterEqual(self, a: Any, comparison_target: Any) -> None:
        self._require_order(a, operator.ge, "greater or equal", comparison_target)

    def assertAllLess(self, a: Any, comparison_target: Any) -> None:
        self._require_order(a, operator.lt, "less", comparison_target)

    def assertAllLessEqual(self, a: Any, comparison_target: Any) -> None:
        self._require_order(a, operator.le, "less or equal", comparison_target)

    def assertAllInRange(
        self,
        target: Any,
        lower_bound: Any,
        upper_bound: Any,
        open_lower_bound: bool = False,
        open_upper_bound: bool = False,
    ) -> None:
        array = self._evaluated_array(target)
        self._require(array.dtype.kind in "iuf", None, "{} does not hold real numbers.", array)
        (self.assertAllGreater if open_lower_bound else self.assertAllGreaterEqual)(
            array, lower_bound
        )
        (self.assertAllLess if open_upper_bound else self.assertAllLessEqual)(array, upper_bound)

    def assertAllInSet(self, target: Any, expected_set: Any) -> None:
        array, allowed = self._evaluated_array(target), list(expected_set)
        self._require_all(np.isin(array, allowed), None, f"Not in {allowed}", array)

    def assertDTypeEqual(self, target: Any, expected_dtype: Any) -> None:
        self.assertEqual(self._evaluated_array(target).dtype, expected_dtype)

    def assertShapeEqual(self, np_array: Any, tf_tensor: Any, msg: Any = None) -> None:
        """Two arrays or tensors have the same static shape."""
        for value in (np_array, tf_tensor):
            if not (isinstance(value, (np.ndarray, np.generic)) or is_tensor_like(value)):
                raise TypeError(f"Expected an array or a tensor, not a {type(value).__name__}.")
        shapes = [TensorShape(value.shape).as_list() for value in (np_array, tf_tensor)]
        self.assertEqual(shapes[0], shapes[1], msg)

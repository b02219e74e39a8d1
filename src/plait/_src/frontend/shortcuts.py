"""The short path of an eager call: from a cheap summary of its arguments straight to a trace.

A summary is finer than a key of `call_keys`, so calls with equal summaries bind alike and share a
trace. Only the long path decides which, and it says so with `Shortcuts.add`.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from typing import Any, TypeAlias

import numpy as np

from plait._src.core.conversion import literal
from plait._src.core.dtypes import DType, numpy_dtype
from plait._src.core.facts import Array
from plait._src.core.tensor import Tensor
from plait._src.frontend.call_keys import Key, TensorKey

Summary: TypeAlias = tuple[Any, ...]
"""Two items for each value: what it is, and which. An unknown object has `None` and its `id`."""

_MOST_SHORTCUTS = 4096
"""One open signature serves any number of shapes, so the table of those seen is bounded."""

_LITERALS = frozenset({int, bool, str, bytes, type(None), DType})
_TEXT = frozenset({str})
_NUMBERS = frozenset({int, float, bool, np.ndarray, np.float32, np.float64, np.int32, np.int64})


class Shortcuts:
    """For a function whose first parameters are `names`, and must fit `keys`."""

    __slots__ = ("_dtypes", "_names", "_orders", "runs")

    def __init__(self, names: Iterable[str], keys: Iterable[Key]) -> None:
        self.runs: dict[Summary, Callable[[list[Array]], Any]] = {}
        self._names = tuple(names)
        pairs = zip(self._names, keys, strict=False)
        self._dtypes = {name: key.dtype for name, key in pairs if type(key) is TensorKey}
        self._orders: dict[tuple[str, ...], tuple[str, ...]] = {}

    def summarize(self, args: Sequence[Any], kwargs: dict[str, Any]) -> tuple[Summary, list[Array]]:
        """The summary of a call, and the arrays of its tensors in the order of a trace's inputs."""
        summary: list[Any] = []
        arrays: list[Array] = []
        _summarize(self._converted(args, self._names) if self._dtypes else args, summary, arrays)
        if kwargs:
            names = self._orders.get(tuple(kwargs)) or self._order(tuple(kwargs))
            values = [kwargs[name] for name in names]
            summary += "**", names
            _summarize(self._converted(values, names) if self._dtypes else values, summary, arrays)
        return tuple(summary), arrays

    def _order(self, given: tuple[str, ...]) -> tuple[str, ...]:
        known = [name for name in self._names if name in given]
        return self._orders.setdefault(given, (*known, *sorted(set(given).difference(known))))

    def _converted(self, values: Sequence[Any], names: Sequence[str]) -> list[Any]:
        """`values`, with tensors for the numbers and arrays whose dtype is prescribed."""
        converted = list(values)
        for index, value in enumerate(values[: len(names)]):
            if type(value) not in _NUMBERS or (dtype := self._dtypes.get(names[index])) is None:
                continue
            if type(value) is not np.ndarray or value.dtype is not numpy_dtype(dtype):
                try:
                    converted[index] = Tensor(literal(value, dtype), dtype)
                except (TypeError, ValueError):
                    break  # The long path words the error.
        return converted

    def add(
        self,
        call: tuple[Summary, list[Array]],
        tensors: Sequence[Tensor],
        watched: Sequence[Any],
        run: Callable[[list[Array]], Any],
    ) -> None:
        """Remember a call, unless the long path, which found `tensors`, saw more in it.

        `runs` must be cleared when one of the `watched` objects dies, as its `id` may return.
        """
        summary, arrays = call
        pairs = zip(summary[::2], summary[1::2], strict=True)
        if not {which for what, which in pairs if what is None} <= set(map(id, watched)):
            return
        if len(arrays) == len(tensors) and all(map(_is_alike, arrays, tensors)):
            if len(self.runs) >= _MOST_SHORTCUTS:
                self.runs.clear()
            self.runs[summary] = run


def _is_alike(array: Array, tensor: Tensor) -> bool:
    value = tensor._value
    if value is None or not tensor.dtype.is_numpy_compatible:
        return False
    return bool(array.dtype == value.dtype and array.shape == value.shape)


def _is_record(kind: type) -> bool:
    """Whether a kind of tuple is a named one whose instances hold nothing but their items."""
    return "_fields" in vars(kind)


def _summarize(values: Iterable[Any], summary: list[Any], arrays: list[Array]) -> None:
    for value in values:
        kind = type(value)
        if kind is Tensor and (array := value._value) is not None:
            summary += value.dtype, array.shape
            arrays.append(array)
        elif kind in _LITERALS:
            summary += kind, value
        elif kind is float:
            summary += kind, value.hex()
        elif kind is list or kind is tuple or (isinstance(value, tuple) and _is_record(kind)):
            summary += kind, len(value)
            _summarize(value, summary, arrays)
        elif kind is dict and _TEXT.issuperset(map(type, value)):
            labels = sorted(value)
            summary += kind, tuple(labels)
            _summarize(map(value.get, labels), summary, arrays)
        elif (kind is np.ndarray or isinstance(value, np.generic)) and value.dtype.kind in "biufc":
            summary += value.dtype, value.shape
            arrays.append(np.array(value, order="C"))  # Its owner may change it later.
        else:
            summary += None, id(value)

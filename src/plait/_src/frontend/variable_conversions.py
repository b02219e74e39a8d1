"""A variable as an array, a number, a sequence, a copy, a pickle or text."""

from __future__ import annotations

import copy
from collections.abc import Iterator
from typing import Any

from plait._src.core import object_arrays
from plait._src.core.facts import Array
from plait._src.core.pickling import pickled_as
from plait._src.core.tensor import DLPACK_CPU, Tensor


class Conversions:
    """A part of `Variable`."""

    __slots__ = ()

    def numpy(self: Any) -> Any:
        """A copy of the value."""
        if not self._runs_eagerly():
            raise NotImplementedError("In a graph, a variable has no value for numpy() to give.")
        return Tensor(self._cell.read(), self.dtype)._numpy()

    def __array__(self: Any, dtype: Any = None, copy: bool | None = None) -> Array:
        value = self.__tf_tensor__()
        if value._value is None and (item := object_arrays.as_item(self, dtype, copy)) is not None:
            return item
        return value.__array__(dtype, copy)

    def __dlpack__(self: Any, **options: Any) -> Any:
        return self.__tf_tensor__().__dlpack__(**options)

    def __dlpack_device__(self: Any) -> tuple[int, int]:
        return DLPACK_CPU

    def __bool__(self: Any) -> bool:
        return bool(self.__tf_tensor__())

    def __int__(self: Any) -> int:
        return int(self.__tf_tensor__())

    def __float__(self: Any) -> float:
        return float(self.__tf_tensor__())

    def __complex__(self: Any) -> complex:
        return complex(self.__tf_tensor__())

    def __index__(self: Any) -> int:
        return self.__tf_tensor__().__index__()

    def __len__(self: Any) -> int:
        sizes = self.shape._sizes
        return sizes[0] if sizes and sizes[0] is not None else len(self.__tf_tensor__())

    def __iter__(self: Any) -> Iterator[Tensor]:
        return iter(self.__tf_tensor__())

    def __copy__(self: Any) -> Any:
        """As in TensorFlow, only a deep copy is a new variable."""
        return self

    def __deepcopy__(self: Any, memo: dict[int, Any]) -> Any:
        """The two share an array until one of them changes."""
        restore, (value, options) = self.__reduce__()
        return restore(value, copy.deepcopy(options, memo))

    def __reduce__(self: Any) -> tuple[Any, ...]:
        """A new variable with the present value."""
        if self._cell is None:
            raise TypeError(
                f"{self!r} cannot be pickled or deep-copied: only a session has its value. "
                "Send that value, or a checkpoint's path."
            )
        options: dict[str, Any] = {"name": self._storage.name, "dtype": self.dtype.name}
        declared = self._storage.declared
        options["shape"] = declared and [str(s) if isinstance(s, str) else s for s in declared]
        options.update(trainable=self.trainable, constraint=self.constraint)
        options["synchronization"] = self.synchronization.value
        options["aggregation"] = self.aggregation.value
        if self._storage.shows_present_shape:
            options["validate_shape"] = False
        return pickled_as("restore_variable"), (self._cell.read(), options)

    def __repr__(self: Any) -> str:
        text = f"<tf.Variable '{self.name}' shape={self.shape} dtype={self.dtype.name}"
        if not self._runs_eagerly():
            return text + ">"
        array = self._cell.peek()
        value = "<unavailable>" if array is None else repr(array if array.ndim else array.item())
        return text + ", numpy=" + ("\n" if "\n" in value else "") + value + ">"

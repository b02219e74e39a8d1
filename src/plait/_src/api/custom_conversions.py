"""Teaching `convert_to_tensor` about a class."""

from __future__ import annotations

import numbers
from collections.abc import Callable
from typing import Any

import numpy as np

from plait._src.core.dtypes import DType
from plait._src.core.tensor import Tensor

_conversions: list[tuple[int, type, Callable[..., Any]]] = []


def _convert(value: Any, dtype: DType | None = None, name: str | None = None) -> Tensor:
    for _, kind, conversion in _conversions:
        if isinstance(value, kind):
            result = conversion(value, dtype=dtype, name=name, as_ref=False)
            if isinstance(result, Tensor):
                return result
            if result is not NotImplemented:
                raise RuntimeError(f"{conversion!r} gave {result!r}, which is not a tensor.")
    raise TypeError(f"No conversion function accepts {value!r}.")


class _ConvertedType:
    """Stands in for a missing `dtype`, which ops ask of their operands before converting them."""

    def __get__(self, value: Any, kind: type) -> Any:
        return self if value is None else _convert(value).dtype


def register_tensor_conversion_function(
    base_type: Any, conversion_func: Callable[..., Any], priority: int = 100
) -> None:
    """Convert instances of a class with `conversion_func(value, dtype, name, as_ref)`.

    The lowest priority goes first, and may pass by returning `NotImplemented`.
    """
    if not callable(conversion_func):
        raise TypeError(f"`conversion_func` must be callable, not {conversion_func!r}.")
    for kind in base_type if isinstance(base_type, tuple) else [base_type]:
        if not isinstance(kind, type) or issubclass(kind, (numbers.Real, np.generic, np.ndarray)):
            raise TypeError(f"{kind!r} is not a class whose conversion can be changed.")
        kind.__tf_tensor__ = _convert  # type: ignore[attr-defined]
        if not hasattr(kind, "dtype"):
            kind.dtype = _ConvertedType()  # type: ignore[attr-defined]
        _conversions.append((priority, kind, conversion_func))
    _conversions.sort(key=lambda entry: entry[0])

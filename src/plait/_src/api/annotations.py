"""Types that are only for annotations."""

from __future__ import annotations

from typing import Any, Protocol, TypeAlias, runtime_checkable

import numpy as np

from plait._src.core.tensor import Tensor


@runtime_checkable
class TensorProtocol(Protocol):
    """An object that says how it becomes a tensor."""

    def __tf_tensor__(self, dtype: Any = None, name: str | None = None) -> Tensor: ...


# Bare classes, so that `isinstance` takes the union too.
_Plain: TypeAlias = int | float | bool | str | bytes | complex | tuple | list  # type: ignore[type-arg]
TensorLike: TypeAlias = Tensor | TensorProtocol | _Plain | np.ndarray | np.generic
"""What `convert_to_tensor` takes."""

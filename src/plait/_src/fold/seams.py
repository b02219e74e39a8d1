"""The functions that Fold's lower modules need from the higher ones, which fill them on import."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

pipe: Callable[[Any, Any], Any]
"""`Pipe(first, second)`, for the `>>` of a layer. Filled by `blocks`."""

"""The functions that Fold's lower modules need from the higher ones, which fill them on import."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

pipe: Callable[[Any, Any], Any]
"""`Pipe(first, second)`, for the `>>` of a layer. Filled by `blocks`."""

evaluate_block: Callable[[Any, Any, Any, Any, bool], Any]
block_depth: Callable[[Any, Any], int]
"""What `Block.eval` and `Block.max_depth` do. Filled by `evaluation`."""

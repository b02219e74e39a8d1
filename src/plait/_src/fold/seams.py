"""The functions that Fold's lower modules need from the higher ones, which fill them on import."""

from __future__ import annotations

import importlib
from collections.abc import Callable
from typing import Any

pipe: Callable[[Any, Any], Any]
"""`Pipe(first, second)`, for the `>>` of a layer. Filled by `blocks`."""

evaluate_block: Callable[[Any, Any, Any, Any, bool], Any]
block_depth: Callable[[Any, Any], int]
"""What `Block.eval` and `Block.max_depth` do. Filled by `evaluation`."""

_FILLERS = {"pipe": "blocks", "evaluate_block": "evaluation", "block_depth": "evaluation"}


def __getattr__(name: str) -> Any:
    """Loads the filler on first use, since unpickling a block imports only the block's module."""
    if name not in _FILLERS:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    importlib.import_module(f"{__package__}.{_FILLERS[name]}")
    return globals()[name]

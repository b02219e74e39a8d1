"""Layers: callables on batches that own their variables."""

from __future__ import annotations

from typing import Any

from plait._src.fold import seams
from plait._src.fold.io_base import IOBase


class Layer(IOBase):
    def __rshift__(self, rhs: Any) -> Any:
        return seams.pipe(self, rhs)

    def __rrshift__(self, lhs: Any) -> Any:
        return seams.pipe(lhs, self)

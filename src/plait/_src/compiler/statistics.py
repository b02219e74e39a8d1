"""How much compiling this process has done."""

from __future__ import annotations

import dataclasses


@dataclasses.dataclass
class Counts:
    compiled: int = 0
    """Pieces of machine code that LLVM built."""
    loaded: int = 0
    """Pieces that came from the disk cache instead."""


counts = Counts()

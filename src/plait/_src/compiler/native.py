"""The vocabulary of native functions: a small subset of Python that `translation` turns into IR.

Every value is a 64-bit integer, and `p[i]` is the one at address `p + 8 * i`. `//` and `%` round
towards zero, as in C. Functions may use assignment, `if`, `while`, `for` over a `range`, each
other, integer constants (a module's too), `Global`s, the C functions of `c`, and the intrinsics
declared here. A function's name, when it is not called, is its address. None of this ever runs as
Python.
"""

from __future__ import annotations

import ctypes
import sys
from typing import Any, NamedTuple, TypeAlias

Word: TypeAlias = Any


class Storage:
    def __init__(self, words: int, module: str) -> None:
        self.module, self._words, self._address = module, words, 0

    def address(self) -> int:
        """The memory is never freed: workers may still read it while Python shuts down."""
        if not self._address:
            calloc = ctypes.PYFUNCTYPE(*[ctypes.c_size_t] * 3)(("calloc", ctypes.pythonapi))
            self._address = (calloc(self._words + 16, 8) + 63) & -64
        return self._address


def global_words(count: int) -> Word:
    """Zeroed memory that all threads share, aligned to a cache line."""
    return Storage(count, sys._getframe(1).f_globals["__name__"])


def unhurried(function: Any) -> Any:
    """Marks a function whose own time is too small to repay optimizing it, which halves LLVM's."""
    function.is_unhurried = True
    return function


def is_unhurried(function: Any) -> bool:
    return hasattr(function, "is_unhurried")


class Intrinsic(NamedTuple):
    name: str


c: Any = Intrinsic("c")
"""`c.malloc(size)` calls a function of the C library, of Python or of NumPy."""

call: Any = Intrinsic("call")
"""`call(address, *arguments)`."""
stack: Any = Intrinsic("stack")
"""`stack(count)`: the address of that many words, for the life of this call."""

load_integer: Any = Intrinsic("load_integer")
store_integer: Any = Intrinsic("store_integer")
"""`load_integer(address, size)` and `store_integer(address, size, value)`; a literal size."""
low_half: Any = Intrinsic("low_half")
"""`low_half(word)`: a C `int`, whose upper half is not to be trusted."""
bit_length: Any = Intrinsic("bit_length")
saturating_add: Any = Intrinsic("saturating_add")
saturating_multiply: Any = Intrinsic("saturating_multiply")

atomic_load: Any = Intrinsic("atomic_load")
atomic_release: Any = Intrinsic("atomic_release")
"""`atomic_release(address, value)`: a store that earlier ones cannot pass."""
atomic_add: Any = Intrinsic("atomic_add")
atomic_exchange: Any = Intrinsic("atomic_exchange")
"""Both take an address and a value, and give the old value."""
atomic_replace: Any = Intrinsic("atomic_replace")
"""`atomic_replace(address, old, new)`: whether `old` was still there to replace."""
pause: Any = Intrinsic("pause")

float_mode: Any = Intrinsic("float_mode")
set_float_mode: Any = Intrinsic("set_float_mode")
flushing: Any = Intrinsic("flushing")
"""`flushing(mode)`: that floating-point mode, with denormals taken as zero."""

"""What the elementwise families share: their declarations, and their rules for symbolic values."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

import numpy as np

from plait._src.core.facts import Array
from plait._src.core.registry import op
from plait._src.ops.rules import broadcasting, like_input
from plait._src.shapes.sizes import Function, Size, as_atom, symbols_of

# NumPy broadcasts as TensorFlow does, so a kernel made of ufuncs checks its own shapes.
unary = functools.partial(op, shape=like_input, self_checking=True)
binary = functools.partial(op, shape=broadcasting, self_checking=True)


def depends_on_data(size: Size) -> bool:
    """Whether the formula holds an element of a tensor, as opposed to sizes of tensors alone."""
    return any(symbol.low < 0 for symbol in symbols_of(size))


def may_wrap(size: Size) -> bool:
    """Whether a tensor's element may differ from its formula, because only the element wraps.

    Sums and products are right either way, modulo the width. Nothing else is.
    """
    if not depends_on_data(size):
        return False
    atom = as_atom(size)
    if isinstance(atom, Function):
        return may_wrap(atom.left) or may_wrap(atom.right)
    return atom is None


def each_size(function: Callable[..., Any]) -> Callable[..., Array | None]:
    """A value rule from a function of sizes, which gives `None` for a result it cannot tell."""

    def exactly(*elements: Size) -> Any:
        return None if any(map(may_wrap, elements)) else function(*elements)

    def rule(*operands: Array) -> Array | None:
        results = np.asarray(np.frompyfunc(exactly, len(operands), 1)(*operands), object)
        return None if any(result is None for result in results.flat) else results

    return rule

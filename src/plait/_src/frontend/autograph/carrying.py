"""Finds which values a staged loop carries from one iteration to the next, and their dtypes.

Each place has a tree of `Leaf`s. A trace of the body is matched against the trees, which widen to
cover what it gave. The body is traced again until none does.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from plait._src.core.dtypes import DType
from plait._src.core.facts import Fact
from plait._src.core.graph import FunctionGraph
from plait._src.core.tensor import Tensor, fact_of
from plait._src.frontend.autograph import values
from plait._src.frontend.autograph.values import NUMBERS, UNUSED, Mismatch


class Leaf:
    """One value: the same in every iteration, or with a `dtype` a variable of the loop."""

    def __init__(self, start: Any, dtype: DType | None = None) -> None:
        self.start, self.dtype = start, dtype
        """`start` is a `Fact` if any tensor like it will do."""
        self.current = start
        self.next: Any = None
        self.changes = False
        self.tried = {dtype}

    @property
    def is_number(self) -> bool:
        return self.dtype is not None and type(self.start) in NUMBERS

    @property
    def is_filler(self) -> bool:
        return isinstance(self.start, Fact)

    def initial(self) -> Tensor:
        assert self.dtype is not None
        if isinstance(self.start, Fact):
            return values.filler(self.start)
        return values.as_tensor(self.start, self.dtype)

    def widen(self, dtype: DType) -> bool:
        """Take a dtype that has not failed before, if the first value can."""
        if dtype in self.tried or not values.takes_dtype(self.start, dtype):
            return False
        self.tried.add(dtype)
        self.dtype = dtype
        return True


class Tree:
    """A structure of leaves, or with no `parts` a single one."""

    def __init__(self, value: Any, hopeful: bool, body: FunctionGraph | None = None) -> None:
        """With `hopeful`, assume that tensors and numbers change. `value` may come from `body`."""
        self.like, self.leaf = value, Leaf(value)
        parts = values.parts_of(value)
        self.parts = None if parts is None else [Tree(part, hopeful, body) for part in parts]
        # The body may change a container in place.
        self.layout = value.copy() if type(value) in (list, dict) else value
        if body is not None and values.is_local(value, body):
            self.leaf = Leaf(fact_of(value), values.dtype_of(value))
        elif hopeful and type(value) in (Tensor, *NUMBERS):
            self.leaf = Leaf(value, values.dtype_of(value))

    def carried(self) -> Iterator[Leaf]:
        if self.leaf.dtype is not None:
            yield self.leaf
        for part in self.parts or ():
            yield from part.carried()

    def value(self) -> Any:
        """The structure of each leaf's current value."""
        if self.parts is None:
            return self.leaf.current
        if all(leaf.current is leaf.start for leaf in self.carried()):
            return self.like
        return values.rebuilt(self.layout, [part.value() for part in self.parts])

    def pairs(self, value: Any) -> Iterator[tuple[Tree, Any]]:
        """Each tree that is a leaf, with what `value` has in its position."""
        if self.parts is None:
            yield self, value
        else:
            others = values.matching_parts(self.layout, len(self.parts), value)
            for part, other in zip(self.parts, others, strict=True):
                yield from part.pairs(other)

    def match(self, value: Any, body: FunctionGraph, numbers_settled: bool) -> bool:
        """Note what an iteration gave as each leaf's `next`. Returns whether the tree widened."""
        widened = False
        for tree, item in self.pairs(value):
            leaf = tree.leaf
            if leaf.start is UNUSED:
                vars(tree).update(vars(Tree(item, False, body)))
                widened = widened or item is not UNUSED
            elif leaf.dtype is None:
                if not values.is_same(leaf.start, item):
                    leaf.dtype, widened = values.common_dtype(leaf.start, item), True
            elif values.takes_dtype(item, leaf.dtype):
                leaf.next = item
                leaf.changes = leaf.changes or item is not leaf.current
            elif (dtype := values.dtype_of(item)) and numbers_settled and leaf.widen(dtype):
                widened = True
            else:
                shown = leaf.current if leaf.is_filler else leaf.start
                raise Mismatch(shown, item, dtype_only=dtype is not None)
        return widened

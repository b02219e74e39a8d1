"""Finds which values a staged loop carries from one iteration to the next, and their dtypes.

Each place has a tree of `Leaf`s. A trace of the body is matched against the trees, which widen to
cover what it gave. The body is traced again until none does.
"""

from __future__ import annotations

from collections.abc import Container, Iterator
from typing import Any

from plait._src.core.dtypes import DType
from plait._src.core.facts import Fact
from plait._src.core.graph import FunctionGraph
from plait._src.core.tensor import Tensor, fact_of
from plait._src.frontend.autograph import runs, values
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

    def __init__(
        self,
        value: Any,
        hopeful: bool,
        body: FunctionGraph | None = None,
        shared: Container[int] = (),
    ) -> None:
        """With `hopeful`, assume that tensors and numbers change. `value` may come from `body`.

        `shared` has the ids of lists whose contents are carried apart.
        """
        value = runs.plain(value)
        self.like, self.leaf = value, Leaf(value)
        self.is_shared, self.is_filler = id(value) in shared, body is not None
        self.items = value.copy() if type(value) is list else []
        """What a list held before the loop."""
        self.kinds: list[runs.Kind] = []
        """Those tried for a list that changes its length. The last is in force."""
        self.is_pending = False
        if runs.holds_run(value) and not self.is_shared:
            value = [runs.folded(value)]
        parts = None if self.is_shared else values.parts_of(value)
        self.parts = None if parts is None else [Tree(x, hopeful, body, shared) for x in parts]
        # The body may change a container in place.
        self.layout = value.copy() if type(value) in (list, dict) else value
        if body is not None and values.is_local(value, body):
            self.leaf = Leaf(fact_of(value), values.dtype_of(value))
        elif hopeful and type(value) in (Tensor, *NUMBERS):
            self.leaf = Leaf(value, values.dtype_of(value))

    def prepare(self) -> None:
        """Outside the loop, make the run that each list which was seen to grow starts with."""
        if self.is_pending:
            self.layout, self.is_pending = [runs.folded(self.items, self.kinds[-1])], False
            self.parts = [Tree(self.layout[0], True)]
        for part in self.parts or ():
            part.prepare()

    def _grow(self, value: list[Any], body: FunctionGraph) -> bool:
        """Carry a list as a run. Returns whether that is news."""
        if self.is_filler and not runs.holds_run(self.layout):
            vars(self).update(vars(Tree([runs.folded(value)], False, body)))
            return True
        if self.is_filler or runs.holds_run(self.items):
            return False
        # The dtype of an item may follow that of a number which has widened since.
        added = value[1:] if self.kinds and runs.holds_run(value) else value
        if not added and self.kinds:
            return False
        kind = runs.kind_of(self.items + added)
        if self.kinds and any(kind.dtypes == tried.dtypes for tried in self.kinds):
            return False
        if self.kinds and all(type(item) in NUMBERS for item in added):
            return False
        self.kinds.append(kind)
        self.is_pending = True
        return True

    def _reshape(self, value: Any, body: FunctionGraph) -> bool:
        """Adapt to the lists in what an iteration gave. Returns whether any tree changed."""
        value = runs.plain(value)
        if self.is_shared and value is not self.like:
            vars(self).update(vars(Tree(self.items, True)))
            return True
        if self.parts is None:
            return False
        if runs.needs_run(self.layout, value):
            return self._grow(value, body)
        others = values.matching_parts(self.layout, len(self.parts), value)
        changes = [part._reshape(x, body) for part, x in zip(self.parts, others, strict=True)]
        return any(changes)

    def carried(self) -> Iterator[Leaf]:
        if self.leaf.dtype is not None:
            yield self.leaf
        for part in self.parts or ():
            yield from part.carried()

    def value(self) -> Any:
        """The structure of each leaf's current value."""
        if self.parts is None:
            return self.leaf.current
        if not self.kinds and all(leaf.current is leaf.start for leaf in self.carried()):
            return self.like
        return values.rebuilt(self.layout, [part.value() for part in self.parts])

    def pairs(self, value: Any) -> Iterator[tuple[Tree, Any]]:
        """Each tree that is a leaf, with what `value` has in its position."""
        value = runs.plain(value)
        if self.parts is None:
            yield self, value
        else:
            if runs.holds_run(self.layout) and type(value) is list:
                value = [runs.folded(value, self.layout[0].kind)]
            others = values.matching_parts(self.layout, len(self.parts), value)
            for part, other in zip(self.parts, others, strict=True):
                yield from part.pairs(other)

    def match(self, value: Any, body: FunctionGraph, numbers_settled: bool) -> bool:
        """Note what an iteration gave as each leaf's `next`. Returns whether the tree widened."""
        if self._reshape(value, body):
            return True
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

"""Where a variable's value lives, and who may write to it."""

from __future__ import annotations

import sys
import weakref
from collections.abc import Callable

import numpy as np

from plait._src.core import dtypes, errors, forks
from plait._src.core.dtypes import DType
from plait._src.core.facts import Array, Content, Held
from plait._src.core.locations import user_location
from plait._src.core.signature import DeclaredShape
from plait._src.shapes.requirements import numbers_of


class Cell(Held):
    """A variable's storage.

    A read shares `value` with the reader and an assignment shares it with the giver, so neither
    copies. An update writes in place only when the cell holds the sole reference. A plan that
    assigns takes `value` out and holds `lock` while it runs, so others wait for the new value.
    """

    __slots__ = ("declared", "dtype", "labelled", "location", "lock", "name", "value")
    tensor_dtype = dtypes.resource

    reopenings = 0
    """Counts the times that any cell gave up its declared shape, which outdates plans."""

    def __init__(self, dtype: DType, declared: DeclaredShape, name: str) -> None:
        self.dtype, self.name = dtype, name
        self.declared = numbers_of(declared)
        self.labelled = declared
        """`declared`, with the labels that the user gave to its open axes."""
        self.location = user_location()
        self.value: Array | None = None
        self.lock = forks.new_lock()
        _cells.add(weakref.ref(self, _cells.discard))

    def content(self) -> Content:
        return Content(self.dtype, self.labelled)

    def peek(self) -> Array | None:
        value = self.value
        if value is None:
            with self.lock:
                return self.value
        return value

    def read(self) -> Array:
        value = self.value
        if value is None and (value := self.peek()) is None:
            raise errors.FailedPreconditionError(None, None, self.uninitialized_message())
        return value

    def uninitialized_message(self) -> str:
        return f"The variable {self.name!r} is read before it is initialized."

    def assign(self, value: Array) -> None:
        with self.lock:
            self.value = value

    def update(self, change: Callable[[Array], object]) -> None:
        """Apply `change` to the value, in place if nothing else can see it."""
        with self.lock:
            value = self.read()
            try:
                # Emptied first, so that no reader gets the array after it is found to be unshared.
                self.value = None
                is_view = isinstance(value.base, np.ndarray)
                if is_view or not value.flags.writeable or sys.getrefcount(value) != _SOLE_COUNT:
                    value = value.copy()
                change(value)
            finally:
                self.value = value

    def reopen(self) -> None:
        """Let the variable take any shape from now on."""
        self.redeclare(None)

    def redeclare(self, declared: DeclaredShape) -> None:
        self.declared, self.labelled = numbers_of(declared), declared
        Cell.reopenings += 1


_cells: set[weakref.ref[Cell]] = set()


def all_cells() -> list[Cell]:
    """Unlike a walk over a `WeakSet`, this is safe while other threads make variables."""
    return [cell for reference in list(_cells) if (cell := reference()) is not None]


# A child has no other threads, so no value may be out of its cell when it is made.
forks.wait_for(lambda: [cell.lock for cell in sorted(all_cells(), key=id)])


def _count_sole_reference() -> int:
    # Python versions differ on whether the call's own argument counts.
    value = np.empty(0)
    return sys.getrefcount(value)


_SOLE_COUNT = _count_sole_reference()

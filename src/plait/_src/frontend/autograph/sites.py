"""What the analysis of a statement tells the code that may have to stage it."""

from __future__ import annotations

import enum
from collections.abc import Mapping
from typing import NamedTuple, TypeAlias


class Exit(enum.IntEnum):
    """A way to leave a block of statements."""

    NEXT = 0
    CONTINUE = 1
    BREAK = 2
    RETURN = 3
    SKIP_ELSE = 4
    """A loop ended by `break`. It is not `BREAK`, which in the `else` means the outer loop's."""


Liveness: TypeAlias = Mapping[Exit, frozenset[str]]
"""For each way to leave, the names that may be read afterwards before they are bound again."""


class Mutation(NamedTuple):
    """An object that a block changes in place."""

    text: str
    path: tuple[tuple[str, object], ...]
    """How to reach the object: a ("name", n), then ("attribute", n), ("key", k) or ("at", name)."""
    attribute: str | None
    """The attribute that is set; `None` if it is a list's or a dictionary's contents."""
    nested: bool
    """The path reaches the object or else some collection that holds it."""
    line: int


class Site(NamedTuple):
    names: tuple[str, ...]
    """The names that the statement may bind."""
    mutations: tuple[Mutation, ...]
    live: Liveness
    own: frozenset[str]
    """The local names of the function."""
    captured: frozenset[str]
    """Names that nested functions read, at times that no analysis can tell."""
    guarded: bool
    """Whether the statement is inside a `try` with handlers."""
    jumps: bool
    """Whether a `break`, `continue` or `return` may leave it."""

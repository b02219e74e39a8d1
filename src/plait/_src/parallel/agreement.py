"""What a rank says of the collective that it has reached, and how two such accounts differ."""

from __future__ import annotations

import functools
import hashlib
import itertools
from collections.abc import Sequence
from typing import NamedTuple

from plait._src.shapes.requirements import show

DIGEST_BYTES = 16


class Entry(NamedTuple):
    """One tensor of a collective. All but its label must be the same on every rank."""

    operation: str
    key: str
    """The name that the program gave, or a gradient's place among the sources."""
    dtype: str
    shape: tuple[int | None, ...]
    label: str
    """What errors call it. Names that a graph makes up depend on what else the rank has built."""


Account = tuple[Entry, ...]
LEAVING: Account = (Entry("shutdown", "", "", (), ""),)


@functools.lru_cache(maxsize=256)
def digest_of(account: Account) -> bytes:
    text = ascii([entry[:-1] for entry in account])
    return hashlib.blake2b(text.encode(), digest_size=DIGEST_BYTES).digest()


def subject_of(account: Account) -> str:
    more = f" and {len(account) - 1} more" if len(account) > 1 else ""
    return f"{account[0].operation} of {account[0].label}{more}"


def _described(entry: Entry | None) -> str:
    if entry is None:
        return "nothing more"
    return f"{entry.operation} of {entry.label}, {entry.dtype}{show(entry.shape)}"


def _difference(first: Entry | None, second: Entry | None) -> str | None:
    if first is None or second is None:
        return "the number of tensors"
    if first.key != second.key:
        return "which tensor comes next"
    for field, what in (("operation", "collective"), ("dtype", "dtype"), ("shape", "shape")):
        if getattr(first, field) != getattr(second, field):
            return f"the {what} of {first.label}"
    return None


def explain(accounts: Sequence[Account]) -> str:
    """The first difference between rank 0's account and another's. There must be one."""
    for rank, account in enumerate(accounts):
        for first, second in itertools.zip_longest(accounts[0], account):
            if what := _difference(first, second):
                return (
                    f"The ranks disagree on {what}: rank 0 has {_described(first)}, "
                    f"and rank {rank} has {_described(second)}."
                )
    raise AssertionError("The accounts agree.")

"""What a rank says of the collective that it has reached, and how two such accounts differ."""

from __future__ import annotations

import functools
import hashlib
import itertools
from collections.abc import Mapping
from typing import NamedTuple

from plait._src.core import errors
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
    fault: str | None = None
    """Why this rank's tensor cannot be sent, with `{}` for the label. All ranks then raise."""
    total: str | None = None
    """The reduction, if it is one to which a rank that has joined can add zeros."""


Account = tuple[Entry, ...]
LEAVING: Account = (Entry("shutdown", "", "", (), ""),)
JOINING: Account = (Entry("join", "", "", (), "the ranks"),)


@functools.lru_cache(maxsize=256)
def digest_of(account: Account) -> bytes:
    text = ascii([entry._replace(label="") for entry in account])
    return hashlib.blake2b(text.encode(), digest_size=DIGEST_BYTES).digest()


def subject_of(account: Account) -> str:
    more = f" and {len(account) - 1} more" if len(account) > 1 else ""
    return f"{account[0].operation} of {account[0].label}{more}"


def _described(entry: Entry | None) -> str:
    if entry is None:
        return "nothing more"
    tensor = f", {entry.dtype}{show(entry.shape)}" if entry.dtype else ""
    return f"{entry.operation} of {entry.label}{tensor}"


def _difference(first: Entry | None, second: Entry | None) -> str | None:
    if first is None or second is None:
        return "the number of tensors"
    if first.key != second.key:
        return "which tensor comes next" if first.dtype and second.dtype else "what comes next"
    for field, what in (("operation", "collective"), ("dtype", "dtype"), ("shape", "shape")):
        if getattr(first, field) != getattr(second, field):
            return f"the {what} of {first.label}"
    return None


def _disagreement(accounts: Mapping[int, Account]) -> str | None:
    """The first difference between the first rank's account and another's."""
    lowest = min(accounts)
    for rank, account in accounts.items():
        for first, second in itertools.zip_longest(accounts[lowest], account):
            if what := _difference(first, second):
                return (
                    f"The ranks disagree on {what}: rank {lowest} has {_described(first)}, "
                    f"and rank {rank} has {_described(second)}."
                )
    return None


def require_no_fault(account: Account, prefix: str = "") -> None:
    for entry in account:
        if entry.fault:
            raise errors.invalid_argument(prefix + entry.fault.format(entry.label))


def require_agreement(accounts: Mapping[int, Account]) -> None:
    """Raise, unless the ranks' accounts differ only in that some have joined, and may."""
    active = {rank: account for rank, account in accounts.items() if account != JOINING}
    if message := _disagreement(active):
        raise errors.FailedPreconditionError(None, None, message)
    for rank, account in active.items():
        require_no_fault(account, f"On rank {rank}: ")
    for entry in active[min(active)]:
        if entry.total is None:
            message = (
                f"The {subject_of((entry,))} cannot finish: rank {min(accounts.keys() - active)} "
                "has called hvd.join(), and takes part only in sums and means of dense tensors."
            )
            raise errors.FailedPreconditionError(None, None, message)

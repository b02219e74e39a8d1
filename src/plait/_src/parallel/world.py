"""The ranks of a job. They meet before each collective, to see that it is the same for all."""

from __future__ import annotations

import contextlib
import os
import sys
import threading
import time
from collections.abc import Iterator
from typing import Any

from plait._src.core import errors, waiting
from plait._src.parallel import agreement
from plait._src.parallel.agreement import LEAVING, Account

NOT_STARTED = "Horovod has not been initialized: call hvd.init() first."
_SPINNING_SECONDS = 2e-3
_CROWDED_SPINNING_SECONDS = 5e-5
_SPINNING_SECONDS_A_BYTE = 5e-9
_LONGEST_NAP = 2e-3
_STALL_SECONDS = 60


class World:
    """A private communicator. `mpi` is the module `mpi4py.MPI`."""

    def __init__(self, mpi: Any, communicator: Any) -> None:
        self.mpi, self.communicator = mpi, communicator.Dup()
        self.rank: int = communicator.rank
        self.size: int = communicator.size
        self.process = os.getpid()
        self.is_crowded = False
        """Whether this host has more ranks than cores."""
        self.is_in_step = True
        """False during a collective, and for good once one has been cut short."""
        self._departed: list[int] = []
        self._lock = threading.Lock()
        self._request: Any = None

    def wait(self, request: Any, byte_count: int = 0, subject: Account | None = None) -> None:
        """MPI's own wait would hear no Ctrl-C, and spin on a core that the late rank may need."""
        # It keeps the buffers alive, should the wait be interrupted.
        self._request, start = request, time.perf_counter()
        spinning = _CROWDED_SPINNING_SECONDS if self.is_crowded else _SPINNING_SECONDS
        spinning += byte_count * _SPINNING_SECONDS_A_BYTE
        while not request.Test():
            waited = time.perf_counter() - start
            if waited < spinning:
                continue
            if error := waiting.interruption():
                raise error
            if subject and waited > _STALL_SECONDS:
                what, subject = agreement.subject_of(subject), None
                print(f"Rank {self.rank} has waited a minute for the {what}.", file=sys.stderr)
            time.sleep(min(waited / 50, _LONGEST_NAP))
        self._request = None

    @contextlib.contextmanager
    def collective(self, account: Account) -> Iterator[None]:
        """Go ahead once all ranks have come with this account. Otherwise all of them raise."""
        if os.getpid() != self.process:
            message = "A forked child is not a rank, and cannot take part in a collective."
            raise errors.FailedPreconditionError(None, None, message)
        with self._lock:
            if not self.is_in_step:
                message = "An earlier collective was interrupted, so the ranks are out of step."
                raise errors.FailedPreconditionError(None, None, message)
            accounts = None if self._departed else self._meet(account)
            if self._departed:
                message = (
                    f"The {agreement.subject_of(account)} cannot finish: rank "
                    f"{self._departed[0]} has exited, failed or called hvd.shutdown()."
                )
                raise errors.UnknownError(None, None, message)
            if accounts:
                raise errors.FailedPreconditionError(None, None, agreement.explain(accounts))
            self.is_in_step = False
            yield
            self.is_in_step = True

    def _meet(self, account: Account) -> list[Account] | None:
        """Every rank's account, if they are not all the same."""
        self.is_in_step = False
        own, everyone = agreement.digest_of(account), bytearray(agreement.DIGEST_BYTES * self.size)
        request = self.communicator.Iallgather(own, everyone)
        self.wait(request, subject=None if account is LEAVING else account)
        accounts = None if everyone == own * self.size else self.communicator.allgather(account)
        self._departed = [rank for rank, each in enumerate(accounts or ()) if each == LEAVING]
        self.is_in_step = True
        return accounts

    def leave(self) -> None:
        """Wait until each other rank leaves too, or reaches a collective, which then fails."""
        # At exit, a daemon thread may still be in a collective.
        if not self._lock.acquire(timeout=1):
            self.is_in_step = False
            return
        try:
            if self.is_in_step and not self._departed:
                self._meet(LEAVING)
                self._departed = self._departed or [self.rank]
        finally:
            self._lock.release()


current: World | None = None
"""The world between `init` and `shutdown`."""


def started() -> World:
    if current is None:
        raise ValueError(NOT_STARTED)
    return current

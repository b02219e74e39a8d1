"""The ranks of a job. They meet before each collective, to see that it is the same for all."""

from __future__ import annotations

import collections
import contextlib
import os
import sys
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from plait._src.core import errors, waiting
from plait._src.parallel import agreement, deadlocks
from plait._src.parallel.agreement import JOINING, LEAVING, Account

NOT_STARTED = "Horovod has not been initialized: call hvd.init() first."
_SPINNING_SECONDS = 2e-3
_CROWDED_SPINNING_SECONDS = 5e-5
_SPINNING_SECONDS_A_BYTE = 5e-9
_LONGEST_NAP = 2e-3
_STALL_SECONDS = 60
_NOTICE_SECONDS = 0.1


class Team:
    """The ranks of a process set. `rank` and `communicator` mean something only to its members."""

    def __init__(
        self, world: World, number: int, members: Sequence[int], communicator: Any
    ) -> None:
        self.world, self.number, self.communicator = world, number, communicator
        self.members, self.size = tuple(members), len(members)
        self.rank = self.members.index(world.rank) if world.rank in members else -1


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
        self.is_deadlocked = False
        self.everyone = Team(self, 0, range(self.size), self.communicator)
        self.teams = {0: self.everyone}
        # A number is never given again, since a graph may still hold it.
        self._last_number = 0
        self._meetings: dict[int, int] = collections.defaultdict(int)
        self._board = deadlocks.Noticeboard(mpi, self.communicator)
        self._departed: list[int] = []
        self._lock = threading.Lock()
        self._request: Any = None

    def team_of(self, members: Sequence[int]) -> Team | None:
        return next((team for team in self.teams.values() if team.members == tuple(members)), None)

    def own_team(self, number: int) -> Team:
        if (team := self.teams.get(number)) is None:
            raise errors.invalid_argument(f"The job has no process set with the id {number}.")
        if team.rank < 0:
            message = f"Rank {self.rank} is not in the process set {list(team.members)}."
            raise errors.invalid_argument(message)
        return team

    def add_team(self, members: Sequence[int]) -> None:
        """All ranks call it together."""
        communicator = self.communicator.Split(0 if self.rank in members else self.mpi.UNDEFINED)
        self._last_number += 1
        self.teams[self._last_number] = Team(self, self._last_number, members, communicator)

    def remove_team(self, number: int) -> None:
        if communicator := self.teams.pop(number).communicator:
            communicator.Free()

    def free(self) -> None:
        for number in list(self.teams):
            self.remove_team(number)

    def wait(
        self, request: Any, byte_count: int = 0, watch: Callable[[float], None] | None = None
    ) -> None:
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
            if watch:
                watch(waited)
            time.sleep(min(waited / 50, _LONGEST_NAP))
        self._request = None

    @contextlib.contextmanager
    def collective(self, team: Team, account: Account) -> Iterator[list[Account] | None]:
        """Go ahead once the whole team has come with this account. Otherwise all of it raises.

        If only some ranks have joined, it gives the account of each.
        """
        if os.getpid() != self.process:
            message = "A forked child is not a rank, and cannot take part in a collective."
            raise errors.FailedPreconditionError(None, None, message)
        with self._lock:
            if not self.is_in_step:
                message = "An earlier collective was interrupted, so the ranks are out of step."
                raise errors.FailedPreconditionError(None, None, message)
            accounts = None if self._departed else self._meet(team, account)
            if self._departed:
                raise _departure(account, self._departed[0])
            if accounts:
                agreement.require_agreement(dict(zip(team.members, accounts, strict=True)))
            agreement.require_no_fault(account)
            self.is_in_step = False
            yield accounts
            self.is_in_step = True

    def _meet(self, team: Team, account: Account) -> list[Account] | None:
        """Every member's account, if they are not all the same."""
        self.is_in_step = False
        self._meetings[team.number] += 1
        if len(self.teams) > 1:
            # Notices would pile up at a rank that never has to wait.
            self._board.read()
        own, everyone = agreement.digest_of(account), bytearray(agreement.DIGEST_BYTES * team.size)
        self.wait(team.communicator.Iallgather(own, everyone), watch=self._watcher(team, account))
        accounts = None if everyone == own * team.size else team.communicator.allgather(account)
        self._departed = [rank for rank, each in enumerate(accounts or ()) if each == LEAVING]
        if self._last_number and (self._departed or account is LEAVING):
            self._board.close()
        self.is_in_step = True
        return accounts

    def _watcher(self, team: Team, account: Account) -> Callable[[float], None]:
        """What a rank does between its naps, given how long it has waited for a meeting."""
        has_posted, has_warned = False, account is LEAVING or account is JOINING

        def watch(waited: float) -> None:
            nonlocal has_posted, has_warned
            if waited > _STALL_SECONDS and not has_warned:
                has_warned, what = True, agreement.subject_of(account)
                print(f"Rank {self.rank} has waited a minute for the {what}.", file=sys.stderr)
            if waited < _NOTICE_SECONDS or len(self.teams) == 1:
                return
            if not has_posted:
                subject = None if account is LEAVING else agreement.subject_of(account)
                meetings = dict(self._meetings)
                self._board.post(deadlocks.Notice(team.number, team.members, meetings, subject))
            if self._board.read() or not has_posted:
                self._require_no_deadlock(account)
            has_posted = True

        return watch

    def _require_no_deadlock(self, account: Account) -> None:
        stuck = deadlocks.stuck_with(self.rank, self._board.notices)
        if not stuck:
            return
        self.is_deadlocked = True
        self._board.flush(seconds=1)
        waits = []
        for rank in stuck:
            notice = self._board.notices[rank]
            if notice.subject is None:
                raise _departure(account, rank)
            waits.append(f"rank {rank} has {notice.subject} among {list(notice.members)}")
        message = f"The ranks disagree on which process set comes next: {', and '.join(waits)}."
        raise errors.FailedPreconditionError(None, None, message)

    def leave(self) -> None:
        """Wait until each other rank leaves too, or reaches a collective, which then fails."""
        # At exit, a daemon thread may still be in a collective.
        if not self._lock.acquire(timeout=1):
            self.is_in_step = False
            return
        try:
            if self.is_in_step and not self._departed:
                # In a deadlock, it is for the ranks that stay to raise.
                with contextlib.suppress(errors.UnknownError):
                    self._meet(self.everyone, LEAVING)
                self._departed = self._departed or [self.rank]
        finally:
            self._lock.release()


def _departure(account: Account, rank: int) -> errors.UnknownError:
    message = (
        f"The {agreement.subject_of(account)} cannot finish: rank {rank} has exited, failed or "
        "called hvd.shutdown()."
    )
    return errors.UnknownError(None, None, message)


current: World | None = None
"""The world between `init` and `shutdown`."""


def started() -> World:
    if current is None:
        raise ValueError(NOT_STARTED)
    return current

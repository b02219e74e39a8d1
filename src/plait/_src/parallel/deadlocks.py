"""Finding ranks that wait for each other in the meetings of different process sets.

A rank that has waited a while tells all the others where. A notice may be out of date when it is
read, but the order that it states, of one rank's meetings, stays true. So a circle of notices is
always a deadlock, however slow the ranks are.
"""

from __future__ import annotations

import time
from typing import Any, NamedTuple


class Notice(NamedTuple):
    team: int
    members: tuple[int, ...]
    meetings: dict[int, int]
    """How many meetings of each team the rank has come to, this one included."""
    subject: str | None
    """None if the rank is leaving."""


def stuck_with(waiter: int, notices: dict[int, Notice]) -> list[int]:
    """The ranks through which `waiter` waits for ever, itself among them. Mostly none."""
    awaited = {
        rank: {
            other
            for other in own.members
            if other in notices
            and notices[other].meetings.get(own.team, 0) < own.meetings[own.team]
        }
        for rank, own in notices.items()
    }
    stuck = set(notices)
    while free := {rank for rank in stuck if not awaited[rank] & stuck}:
        stuck -= free
    found = {waiter} & stuck
    while more := {other for rank in found for other in awaited[rank] & stuck} - found:
        found |= more
    return sorted(found)


class Noticeboard:
    """The latest notice of each rank of an MPI communicator."""

    def __init__(self, mpi: Any, communicator: Any) -> None:
        self.notices: dict[int, Notice] = {}
        self._mpi, self._communicator = mpi, communicator
        self._sending: list[Any] = []
        self._posted = self._received = 0

    def post(self, notice: Notice) -> None:
        own, size = self._communicator.rank, self._communicator.size
        self.notices[own] = notice
        self._posted += 1
        self._sending = [request for request in self._sending if not request.Test()]
        self._sending += [self._communicator.isend(notice, to) for to in range(size) if to != own]

    def flush(self, seconds: float) -> None:
        """MPI moves a message only while it is being called."""
        deadline = time.monotonic() + seconds
        while not self._mpi.Request.Testall(self._sending) and time.monotonic() < deadline:
            time.sleep(1e-3)

    def read(self) -> bool:
        """Take in the notices that have come, and say whether there were any."""
        before = self._received
        while self._communicator.iprobe():
            self._receive()
        return self._received > before

    def _receive(self) -> None:
        status = self._mpi.Status()
        notice = self._communicator.recv(status=status)
        self.notices[status.source] = notice
        self._received += 1

    def close(self) -> None:
        """Leave no message under way, of which MPI would complain. All ranks call it together."""
        expected = self._communicator.allreduce(self._posted) - self._posted
        while self._received < expected:
            self._receive()
        self._mpi.Request.Waitall(self._sending)

"""Process sets: parts of the job's ranks, with collectives of their own."""

from __future__ import annotations

import operator
from collections.abc import Iterable, Sequence
from typing import Any

from plait._src.parallel import world
from plait._src.parallel.agreement import Entry
from plait._src.parallel.world import Team, World, started


class ProcessSet:
    """Some ranks, as a list or an mpi4py communicator, for `init` or `add_process_set`."""

    def __init__(self, ranks_or_comm: Any) -> None:
        self.ranks: list[int] | None = None
        self.mpi_comm: Any = None
        if hasattr(ranks_or_comm, "Get_group"):
            self.mpi_comm = ranks_or_comm
            return
        try:
            self.ranks = sorted(map(operator.index, ranks_or_comm))
        except TypeError:
            message = f"A process set needs ranks or a communicator, not {ranks_or_comm!r}."
            raise ValueError(message) from None

    def _team(self) -> Team | None:
        return None if world.current is None else world.current.team_of(self.ranks or ())

    @property
    def process_set_id(self) -> int | None:
        """None unless the job has this set."""
        team = self._team()
        return None if team is None else team.number

    def size(self) -> int | None:
        """How many ranks it has."""
        team = self._team()
        return None if team is None else team.size

    def rank(self) -> int | None:
        """This rank's number among them."""
        team = self._team()
        if team is not None and not self.included():
            raise ValueError(f"Rank {started().rank} is not in the process set {self.ranks}.")
        return None if team is None else team.rank

    def included(self) -> bool | None:
        """Whether this rank is one of them."""
        return None if self.ranks is None else started().rank in self.ranks

    def __repr__(self) -> str:
        fields = f"process_set_id={self.process_set_id}, ranks={self.ranks}"
        return f"ProcessSet({fields}, mpi_comm={self.mpi_comm})"


class _AllRanks(ProcessSet):
    process_set_id = 0

    def _team(self) -> Team:
        return started().everyone

    def __reduce__(self) -> str:
        return "global_process_set"


global_process_set = _AllRanks([])


def number_of(process_set: Any) -> int:
    if not isinstance(process_set, ProcessSet):
        raise TypeError(f"`process_set` must be an hvd.ProcessSet, not {process_set!r}.")
    if (number := process_set.process_set_id) is None:
        started()
        raise ValueError(f"Give {process_set} to hvd.init or hvd.add_process_set first.")
    return number


def _require_ranks(job: World, ranks: Sequence[int]) -> None:
    if not ranks or len(set(ranks) & set(range(job.size))) < len(ranks):
        message = f"A process set needs different ranks from 0 to {job.size - 1}, not {ranks}."
        raise ValueError(message)


def listed(process_sets: Iterable[ProcessSet] | str | None) -> list[ProcessSet]:
    """The sets that `init` was given. More can always be added, so "dynamic" says nothing."""
    if isinstance(process_sets, str) and process_sets.lower() == "dynamic":
        return []
    found: list[Any] = list(process_sets or ())
    if not all(isinstance(each, ProcessSet) for each in found):
        raise ValueError(f"`process_sets` must be ProcessSets or 'dynamic', not {process_sets!r}.")
    return found


def add_first_sets(job: World, process_sets: Sequence[ProcessSet]) -> None:
    """All ranks call it together. A communicator may be another on each, as after a `Split`."""
    global_process_set.ranks = list(range(job.size))
    for each in process_sets:
        if each.mpi_comm is not None:
            group, whole = each.mpi_comm.Get_group(), job.communicator.Get_group()
            each.ranks = sorted(group.Translate_ranks(range(group.size), whole))
    own = [[x.ranks for x in process_sets if (x.mpi_comm is None) == by] for by in (True, False)]
    written, derived = zip(*job.communicator.allgather(own), strict=True)
    for rank, theirs in enumerate(written):
        if theirs != written[0]:
            raise ValueError(
                f"The ranks disagree on the process sets: rank 0 has {written[0]}, "
                f"and rank {rank} has {theirs}."
            )
    for ranks in [*written[0], *(ranks for theirs in derived for ranks in theirs)]:
        _require_ranks(job, ranks)
        if job.team_of(ranks) is None:
            job.add_team(ranks)


def _account(action: str, ranks: Any) -> tuple[Entry]:
    return (Entry(action, str(ranks), "", (), f"the process set {ranks}"),)


def add_process_set(process_set: ProcessSet | Sequence[int]) -> ProcessSet:
    """Give the job a new process set. All ranks must call it, those outside the set too."""
    job = started()
    if not isinstance(process_set, ProcessSet):
        process_set = ProcessSet(process_set)
    if (ranks := process_set.ranks) is None:
        raise NotImplementedError("Only hvd.init takes a process set made from a communicator.")
    with job.collective(job.everyone, _account("addition", ranks)):
        pass
    _require_ranks(job, ranks)
    if job.team_of(ranks) is not None:
        raise ValueError(f"The job has the process set {ranks} already.")
    job.add_team(ranks)
    return process_set


def remove_process_set(process_set: ProcessSet) -> bool:
    """Whether the set could be removed: the global one cannot. All ranks must call it."""
    job = started()
    with job.collective(job.everyone, _account("removal", process_set.ranks)):
        if number := process_set.process_set_id:
            job.remove_team(number)
    return bool(number)

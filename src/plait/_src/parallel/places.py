"""Where a rank is among the others, and its share of its host."""

from __future__ import annotations

import collections
import math
import sys
from collections.abc import Sequence
from fractions import Fraction
from typing import NamedTuple

from plait._src.parallel.world import World, started
from plait._src.runtime import threads


class _Place(NamedTuple):
    local_rank: int = 0
    local_size: int = 1
    cross_rank: int = 0
    cross_size: int = 1
    is_homogeneous: bool = True


_place = _Place()


def share_of_cores(own: set[int], everyone: Sequence[set[int]], quota: int | None) -> Fraction:
    """Each core is divided among the ranks that may run on it, and a quota among all."""
    users = collections.Counter(core for cores in everyone for core in cores)
    share = sum((Fraction(1, users[core]) for core in own), Fraction())
    return share if quota is None else min(share, Fraction(quota, len(everyone)))


def survey(world: World) -> None:
    """Find the ranks on this host, and leave them their cores. All ranks call it together."""
    global _place
    cores = threads.allowed_cores()
    # By name, since ranks in separate network namespaces share cores though MPI parts them.
    everyone = world.communicator.allgather((world.mpi.Get_processor_name(), cores))
    hosts = [host for host, _ in everyone]
    own, counts = hosts[world.rank], collections.Counter(hosts)
    local_rank = hosts[: world.rank].count(own)
    across = [host for host, count in counts.items() if count > local_rank]
    is_even = len(set(counts.values())) == 1
    _place = _Place(local_rank, counts[own], across.index(own), len(across), is_even)

    neighbours = [theirs for host, theirs in everyone if host == own]
    share = share_of_cores(cores, neighbours, threads.cpu_quota())
    world.is_crowded = share < 1
    threads.share = max(math.floor(share), 1)
    # The program may have run a plan already. If it has not, LLVM need not load yet.
    if driver := sys.modules.get("plait._src.runtime.driver"):
        driver.recount_threads()


def _here() -> _Place:
    started()
    return _place


def rank() -> int:
    """This process's number in the job, from 0."""
    return started().rank


def size() -> int:
    """How many ranks the job has."""
    return started().size


def local_rank() -> int:
    """This rank's number among those on its host."""
    return _here().local_rank


def local_size() -> int:
    """How many ranks this host has."""
    return _here().local_size


def cross_rank() -> int:
    """This rank's number among those with the same local rank."""
    return _here().cross_rank


def cross_size() -> int:
    """How many ranks have this local rank."""
    return _here().cross_size


def is_homogeneous() -> bool:
    """Whether all hosts have equally many ranks."""
    return _here().is_homogeneous

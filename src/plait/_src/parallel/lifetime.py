"""`init`, `shutdown`, and how a job ends."""

from __future__ import annotations

import atexit
import os
import threading
import time
from typing import Any

from plait._src.parallel import launching, places, world
from plait._src.parallel.process_sets import add_first_sets, listed
from plait._src.parallel.world import World

_GRACE_SECONDS = 5
"""How long the ranks have, after one fails, to print their own errors or finish a checkpoint."""

_latest: World | None = None


def init(comm: Any = None, process_sets: Any = None) -> None:
    """Join the job's other ranks, or those of the mpi4py communicator `comm`."""
    global _latest
    process_sets = listed(process_sets)
    if world.current is not None:
        return
    mpi = launching.running_mpi()
    if isinstance(comm, (list, tuple)):
        if comm and list(comm) != list(range(mpi.COMM_WORLD.size)):
            raise NotImplementedError("For some of the ranks, give an mpi4py communicator.")
        comm = None
    if comm is not None and not isinstance(comm, mpi.Intracomm):
        raise TypeError(f"`comm` must be an mpi4py communicator, not {comm!r}.")
    if _latest is None:
        atexit.register(_exit)
        launching.after_uncaught_error(_abort_soon)
    else:
        _latest.free()
    world.current = _latest = World(mpi, mpi.COMM_WORLD if comm is None else comm)
    places.survey(_latest)
    try:
        add_first_sets(_latest, process_sets)
    except ValueError:
        shutdown()
        raise


def is_initialized() -> bool:
    """Whether `init` has been called, and `shutdown` has not been since."""
    return world.current is not None


def shutdown() -> None:
    """Leave the job. A collective that another rank waits in, or reaches later, then fails."""
    leaving, world.current = world.current, None
    if leaving is not None and _is_live(leaving):
        leaving.leave()


def _is_live(ranks: World) -> bool:
    return ranks.process == os.getpid() and not ranks.mpi.Is_finalized()


def _abort() -> None:
    if _latest is not None and _is_live(_latest):
        _latest.mpi.COMM_WORLD.Abort(1)


def _abort_soon() -> None:
    """The others may be far from a collective, and this rank's threads may never end."""
    if _latest is not None and _is_live(_latest) and _latest.mpi.COMM_WORLD.size > 1:
        timer = threading.Timer(_GRACE_SECONDS, _abort)
        timer.daemon = True
        timer.start()


def _exit() -> None:
    if _latest is None or not _is_live(_latest):
        return
    try:
        shutdown()
        if _latest.is_in_step:
            # `Finalize` would wait too, but spinning, and deaf to the timer.
            _latest.wait(_latest.communicator.Ibarrier())
        elif _latest.is_deadlocked:
            time.sleep(_GRACE_SECONDS)
    except KeyboardInterrupt:
        _latest.is_in_step = False
    if not _latest.is_in_step and _latest.size > 1:
        _abort()
    if launching.owns_mpi:
        _latest.mpi.Finalize()

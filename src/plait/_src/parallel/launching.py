"""Starting MPI in a process that `mpiexec` may have launched."""

from __future__ import annotations

import contextlib
import functools
import os
import signal
import subprocess
import sys
from collections.abc import Callable, Iterator
from typing import Any

_SIZE_VARIABLES = "PMI_SIZE", "OMPI_COMM_WORLD_SIZE"
_WATCHDOG = """
import os, select, sys
seconds, rank = float(sys.argv[1]), int(sys.argv[2])
if not select.select([0], [], [], seconds)[0]:
    print(f"hvd.init() has waited {seconds:g} s for the other ranks, so one has probably exited. "
          "Set HOROVOD_START_TIMEOUT to wait longer.", file=sys.stderr, flush=True)
    os.kill(rank, 9)
"""

owns_mpi = False
"""Whether plait started MPI, and so has to end it."""


def launched_size() -> int:
    """How many ranks the launcher says that there are."""
    settings = [os.environ.get(name, "") for name in _SIZE_VARIABLES]
    return max((int(each) for each in settings if each.isdecimal()), default=1)


def after_uncaught_error(action: Callable[[], None]) -> None:
    """Call `action` once an exception that ends the program has been printed."""
    report = sys.excepthook

    def hook(kind: type[BaseException], error: BaseException, trace: Any) -> None:
        report(kind, error, trace)
        if not hasattr(sys, "ps1") and not sys.flags.inspect:
            for stream in (sys.stdout, sys.stderr):
                with contextlib.suppress(OSError, ValueError, AttributeError):
                    stream.flush()
            action()

    sys.excepthook = hook


@functools.cache
def guard_start() -> None:
    """MPICH waits for ever for a rank that exits before it starts MPI, unless a signal ends it."""

    def end_job() -> None:
        mpi = sys.modules.get("mpi4py.MPI")
        if mpi is None or not mpi.Is_initialized():
            signal.signal(signal.SIGTERM, signal.SIG_DFL)
            signal.raise_signal(signal.SIGTERM)

    if launched_size() > 1:
        after_uncaught_error(end_job)


@contextlib.contextmanager
def _start_timeout() -> Iterator[None]:
    """MPI holds the GIL while it starts, so it takes another process to watch the time."""
    setting = os.environ.get("HOROVOD_START_TIMEOUT", "120")
    if not setting.isdecimal() or int(setting) < 1:
        raise ValueError(f"HOROVOD_START_TIMEOUT must be whole seconds, not {setting!r}.")
    if launched_size() == 1 or os.name != "posix":
        yield
        return
    command = [sys.executable, "-IS", "-c", _WATCHDOG, setting, str(os.getpid())]
    with subprocess.Popen(command, stdin=subprocess.PIPE) as watchdog:
        try:
            yield
        finally:
            watchdog.kill()


def _imported_mpi() -> Any:
    try:
        import mpi4py
    except ImportError:
        raise ImportError("plait.horovod needs mpi4py. Run: pip install 'plait[mpi]'") from None
    if "mpi4py.MPI" not in sys.modules:
        # mpi4py would also end MPI in a forked child, and on a rank that others wait for.
        mpi4py.rc(initialize=False, finalize=False)
    try:
        from mpi4py import MPI
    except (ImportError, RuntimeError) as error:
        advice = "mpi4py found no MPI library. Use your cluster's, or run: pip install mpich"
        raise ImportError(advice) from error
    return MPI


def running_mpi() -> Any:
    """The module `mpi4py.MPI`, initialized."""
    global owns_mpi
    mpi = _imported_mpi()
    if mpi.Is_finalized():
        raise RuntimeError("MPI has been finalized, and cannot start again in this process.")
    if not mpi.Is_initialized():
        with _start_timeout():
            mpi.Init_thread()
        owns_mpi = True
    if mpi.COMM_WORLD.size == 1 and launched_size() > 1:
        raise RuntimeError(
            f"mpiexec started {launched_size()} ranks, but MPI sees one, so each would train "
            f"alone. Use the mpiexec of the library that mpi4py loaded, {mpi.get_vendor()[0]}."
        )
    return mpi

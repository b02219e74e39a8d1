"""What programs ask about how Horovod was built. plait has MPI, and no other back end."""

from __future__ import annotations

from collections.abc import Callable

from plait._src.parallel.world import started

VERSION = "0.28.1"
"""The release of Horovod whose API this is."""


def _answering(name: str, answer: bool) -> Callable[[], bool]:
    def ask() -> bool:
        return answer

    ask.__name__, ask.__doc__ = name, f"Always {answer}: MPI is the only back end."
    return ask


mpi_built, mpi_enabled = _answering("mpi_built", True), _answering("mpi_enabled", True)
gloo_built, gloo_enabled = _answering("gloo_built", False), _answering("gloo_enabled", False)
nccl_built, cuda_built = _answering("nccl_built", False), _answering("cuda_built", False)
rocm_built, ccl_built = _answering("rocm_built", False), _answering("ccl_built", False)
ddl_built = _answering("ddl_built", False)


def mpi_threads_supported() -> bool:
    """Whether the program may use mpi4py on other threads during a collective."""
    mpi = started().mpi
    return mpi.Query_thread() == mpi.THREAD_MULTIPLE

"""What libraries ask about TPUs on their way to running without one."""

from __future__ import annotations

from typing import NamedTuple


class _TpuContext(NamedTuple):
    number_of_shards: int | None = None


def get_tpu_context() -> _TpuContext:
    """Code is never in a TPU's computation, so it has no number of shards."""
    return _TpuContext()

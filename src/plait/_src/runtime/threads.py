"""How many threads the pool has."""

from __future__ import annotations

import contextlib
import math
import os
from pathlib import Path

_CGROUPS = Path("/sys/fs/cgroup")

share: int | None = None
"""This process's number of cores, where it has agreed with others on the host to divide them."""


def thread_count() -> int:
    setting = os.environ.get("PLAIT_THREADS", "").strip()
    if setting:
        if not setting.isdecimal() or int(setting) < 1:
            raise ValueError(f"PLAIT_THREADS must be a whole number from 1 up, not {setting!r}.")
        return int(setting)
    return min(filter(None, [len(allowed_cores()), cpu_quota(), share]))


def allowed_cores() -> set[int]:
    if hasattr(os, "sched_getaffinity"):
        return os.sched_getaffinity(0)
    return set(range(os.cpu_count() or 1))


def cpu_quota(root: Path = _CGROUPS) -> int | None:
    """The number of cores' worth of time that a container may use, if that is limited."""
    for names in (["cpu.max"], ["cpu/cpu.cfs_quota_us", "cpu/cpu.cfs_period_us"]):
        with contextlib.suppress(OSError, ValueError):
            quota, period = " ".join((root / name).read_text() for name in names).split()
            if int(quota) > 0:
                return math.ceil(int(quota) / int(period))
    return None

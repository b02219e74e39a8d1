"""The processor that code is compiled for."""

from __future__ import annotations

import functools
from typing import NamedTuple

from plait._src.core import forks
from plait._src.core.interrupts import Deferral

lock = forks.new_lock()
"""Held for every use of LLVM."""


class Target(NamedTuple):
    triple: str
    cpu: str
    features: str
    """As LLVM spells them: "+avx2,-avx512f"."""

    def has(self, feature: str) -> bool:
        return f"+{feature}" in self.features.split(",")

    @property
    def is_x86(self) -> bool:
        return self.triple.startswith("x86_64")

    @property
    def vector_bytes(self) -> int:
        return 64 if self.has("avx512f") else 32 if self.has("avx") else 16

    @property
    def vector_registers(self) -> int:
        return 16 if self.is_x86 and not self.has("avx512f") else 32


@functools.cache
def host() -> Target:
    with lock, Deferral():
        from llvmlite import binding

        try:
            features = ",".join(sorted(binding.get_host_cpu_features().flatten().split(",")))
        except RuntimeError:
            features = ""
        return Target(binding.get_process_triple(), binding.get_host_cpu_name(), features)

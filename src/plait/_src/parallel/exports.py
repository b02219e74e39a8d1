"""Lazy re-exports for `plait.horovod`."""

from __future__ import annotations

from typing import Any

from plait._src.api import library_exports
from plait._src.parallel.launching import guard_start


def export(namespace: dict[str, Any]) -> None:
    """`api.exports.export` for a module of Horovod's."""
    guard_start()
    library_exports.export(namespace, "Horovod")

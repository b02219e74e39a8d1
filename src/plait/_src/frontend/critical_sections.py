"""`CriticalSection`: code that only one thread at a time may run."""

from __future__ import annotations

import threading
from collections.abc import Callable
from typing import Any

from plait._src.core.graph import current_graph
from plait._src.frontend.lifting import enclosing_traces

__all__ = ["CriticalSection"]


class CriticalSection:
    """Runs functions one at a time. A `tf.function` that uses one holds it for its whole call."""

    def __init__(
        self,
        name: str | None = None,
        shared_name: str | None = None,
        critical_section_def: Any = None,
        import_scope: str | None = None,
    ) -> None:
        if critical_section_def is not None:
            raise ValueError("A CriticalSection cannot be made from a critical_section_def.")
        if shared_name is not None:
            raise NotImplementedError("Share the CriticalSection itself, not its shared_name.")
        self.name = name or "CriticalSection"
        self._lock, self._is_entered = threading.RLock(), False

    def execute(
        self, fn: Callable[[], Any], exclusive_resource_access: bool = True, name: str | None = None
    ) -> Any:
        """`fn()`, while no other thread is in this section."""
        traces = enclosing_traces()
        if current_graph() is not None and not traces:
            raise NotImplementedError("A CriticalSection works eagerly and in a tf.function only.")
        for graph in traces:
            graph.locks.add(self._lock)
        with self._lock:
            if self._is_entered:
                raise ValueError(f"{self.name} is entered from inside itself.")
            self._is_entered = True
            try:
                return fn()
            finally:
                self._is_entered = False

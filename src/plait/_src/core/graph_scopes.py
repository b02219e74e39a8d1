"""The names that a graph gives out, and the scopes that label its new nodes."""

from __future__ import annotations

import contextlib
import re
import threading
from collections.abc import Iterator, Mapping
from types import MappingProxyType
from typing import Any

from plait._src.core.device_specs import DeviceSpec
from plait._src.core.node import Node

_TOP_NAME = re.compile(r"[A-Za-z0-9.][A-Za-z0-9_.\\/>-]*")
_INNER_NAME = re.compile(r"[A-Za-z0-9_.\\/>-]*")


class _Scopes(threading.local):
    name = ""
    devices: tuple[Any, ...] = ()
    controls: tuple[Node, ...] = ()
    gradients: Mapping[str, str] = MappingProxyType({})


class Scoping:
    """A part of `Graph`. Threads share the names, and each has scopes of its own."""

    def __init__(self) -> None:
        self.scopes = _Scopes()
        self._name_counts: dict[str, int] = {}
        self._earlier_counts: list[tuple[str, int]] | None = None
        """Inside `all_or_nothing`: what to undo after an exception."""

    def _valid(self, name: str) -> str:
        if not (_INNER_NAME if self.scopes.name else _TOP_NAME).fullmatch(name):
            raise ValueError(f"{name!r} is not a valid name for a node or a scope.")
        return name

    def unique_name(self, name: str, mark_as_used: bool = True) -> str:
        if self.scopes.name:
            name = f"{self.scopes.name}/{name}"
        # TensorFlow treats names that differ only in case as the same.
        key, counts = name.lower(), self._name_counts
        number = counts.get(key, 0)
        while number and f"{key}_{number}" in counts:
            number += 1
        if mark_as_used:
            self._count_name(key, number + 1)
            if number:
                self._count_name(f"{key}_{number}", 1)
        return f"{name}_{number}" if number else name

    def _count_name(self, key: str, count: int) -> None:
        if self._earlier_counts is not None:
            self._earlier_counts.append((key, self._name_counts.get(key, 0)))
        self._name_counts[key] = count

    @contextlib.contextmanager
    def _scoped(self, field: str, value: Any) -> Iterator[None]:
        before = getattr(self.scopes, field)
        setattr(self.scopes, field, value)
        try:
            yield
        finally:
            setattr(self.scopes, field, before)

    @contextlib.contextmanager
    def name_scope(self, name: str | None) -> Iterator[str]:
        if not name:
            scope = ""
        elif name.endswith("/"):
            scope = name[:-1]
        else:
            scope = self.unique_name(self._valid(name))
        with self._scoped("name", scope):
            yield scope + "/" if scope else ""

    def get_name_scope(self) -> str:
        return self.scopes.name

    def device(self, device_name_or_function: Any) -> contextlib.AbstractContextManager[None]:
        """Label new nodes with a device. Every node runs on the CPU whatever its label."""
        choice = device_name_or_function
        if isinstance(choice, str):
            choice = DeviceSpec.from_string(choice)
        return self._scoped("devices", () if choice is None else (choice, *self.scopes.devices))

    def gradient_override_map(
        self, op_type_map: dict[str, str]
    ) -> contextlib.AbstractContextManager[None]:
        """Give new nodes of these types the gradients that are registered under other names."""
        if not isinstance(op_type_map, dict) or not all(
            isinstance(name, str) for pair in op_type_map.items() for name in pair
        ):
            raise TypeError("`op_type_map` must be a dictionary from strings to strings.")
        return self._scoped("gradients", {**self.scopes.gradients, **op_type_map})

    def container(self, container_name: str) -> contextlib.AbstractContextManager[str]:
        return contextlib.nullcontext(container_name)

    def colocate_with(
        self, op: Any, ignore_existing: bool = False
    ) -> contextlib.AbstractContextManager[None]:
        return contextlib.nullcontext()

    def gradient_overrides(self) -> Mapping[str, str]:
        return self.scopes.gradients

    def switch_to_thread_local(self) -> None:
        """Every thread has scopes of its own already."""

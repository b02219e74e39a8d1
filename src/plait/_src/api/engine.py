"""Loading ops on demand, so that a program pays only for the families that it uses."""

from __future__ import annotations

import functools
import os
from collections.abc import Iterator

from plait._src import ops
from plait._src.core import seams
from plait._src.core.interrupts import import_whole

_CONTROL_OPS = {
    "If": "plait._src.control.conditionals",
    "While": "plait._src.control.loops",
    "Loom": "plait._src.control.loom",
}
_LIBRARY_OPS = {
    "CompleteItems": "plait._src.control.loom_gradients",
    "ExampleIndices": "plait._src.fold.per_example",
    "HorovodCollective": "plait._src.parallel.ops",
    "LoomSchedule": "plait._src.fold.schedule",
}
"""Only a file with a Fold model or a collective asks for these by name."""


@functools.cache
def _family_sources() -> dict[str, bytes]:
    (folder,), sources = ops.__path__, {}
    for name in sorted(os.listdir(folder)):
        if name.endswith(".py") and name[0].isalpha():
            with open(os.path.join(folder, name), "rb", buffering=0) as file:
                sources[f"{ops.__name__}.{name[:-3]}"] = file.read()
    return sources


def _likely_homes(name: str) -> Iterator[str]:
    if name in _CONTROL_OPS:
        yield _CONTROL_OPS[name]
    if name in _LIBRARY_OPS:
        yield _LIBRARY_OPS[name]
    for spelling in (f"\ndef {name}(", f"\n{name} = "):
        wanted = spelling.encode(errors="replace")
        yield from (family for family, source in _family_sources().items() if wanted in source)


def load_ops(name: str | None) -> Iterator[object]:
    """Import modules one at a time, until all are in. Those that define `name` come first."""
    if name is not None:
        yield from map(import_whole, _likely_homes(name))
    yield from map(import_whole, [*_family_sources(), *_CONTROL_OPS.values()])


seams.load_ops = load_ops

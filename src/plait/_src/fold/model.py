"""The vocabulary in which examples are recorded for a loom.

A *tape* is a list of ints, one record after another. A record is a code and then a *reference*
for each argument. `EXAMPLE` starts each example, and so each tape.

- The record of an operation at position `p` of the tape has the results `p`, `p + 1` and so on. It
  is padded with zeros to `Operation.width`, so that no two results share a position.
- A negative reference `-1 - k` is leaf `k` of the kind that its reader takes. The leaves of a
  kind are its shared tensors, and then the constants that go with the tape.
"""

from __future__ import annotations

import hashlib
import json
from dataclasses import dataclass
from typing import Any, NamedTuple

from plait._src.core import forks

EXAMPLE = 0


class Kind(NamedTuple):
    """The type of one row. All the values of a kind lie in one table."""

    dtype: str
    shape: tuple[int, ...]
    tag: str = ""
    shared: int = 0
    """The number of tensors of this kind that every example can use."""
    is_indexed: bool = False
    """Its constants are int64 numbers of rows in a tensor of the graph."""


class Operation(NamedTuple):
    """`inputs` and `outputs` are numbers of kinds. `name` must be the same in every process."""

    name: str
    inputs: tuple[int, ...]
    outputs: tuple[int, ...]
    height: int = 1
    """What it adds to the depth: the number of Functions that it stands for."""

    @property
    def width(self) -> int:
        return max(1 + len(self.inputs), len(self.outputs))


class Collector(NamedTuple):
    """An output tensor. Each record, which has one argument, gives it a row."""

    name: str
    kind: int
    height: int = 0


@dataclass(frozen=True)
class Model:
    kinds: tuple[Kind, ...]
    operations: tuple[Operation, ...]
    collectors: tuple[Collector, ...]

    def as_lists(self) -> list[Any]:
        """What JSON can hold."""
        return [self.kinds, self.operations, self.collectors]

    @classmethod
    def from_lists(cls, lists: list[Any]) -> Model:
        def records(kind: Any, rows: list[Any]) -> tuple[Any, ...]:
            return tuple(kind(*[tuple(x) if type(x) is list else x for x in row]) for row in rows)

        return cls(*map(records, (Kind, Operation, Collector), lists))

    def operation_code(self, index: int) -> int:
        return 1 + index

    def collector_code(self, index: int) -> int:
        return 1 + len(self.operations) + index

    @forks.cached_property
    def fingerprint(self) -> bytes:
        """Loom inputs bear this, so it is part of their format."""
        text = json.dumps(self.as_lists())
        return hashlib.sha256(text.encode()).digest()[:8]

"""The basic blocks of a function, and the phi nodes that carry its variables between them.

LLVM could find these itself, from stack slots, but llvmlite leaks 2 KB each time it runs a pass.
"""

from __future__ import annotations

import re
from typing import NamedTuple

_MERGE = re.compile(r"%merge\.\d+")


class Variable(NamedTuple):
    type: str
    name: str
    is_in_memory: bool = False
    """Then its name is that of a pointer to it."""


class Block:
    def __init__(self, label: str) -> None:
        self.label = label
        self.lines: list[str] = []
        self.sources: list[Block] = []
        self.values: dict[Variable, str] = {}
        """What each variable holds after the last of the lines."""


class Blocks:
    def __init__(self) -> None:
        self.current = Block("entry")
        self._in_order = [self.current]
        self._labelled: dict[str, Block] = {}
        self._merges: list[tuple[str, Block, Variable]] = []

    def _block(self, label: str) -> Block:
        return self._labelled.get(label) or self._labelled.setdefault(label, Block(label))

    def end(self, instruction: str, targets: tuple[str, ...], following: str) -> None:
        """End this block with an instruction that leads to `targets`, and start another."""
        self.current.lines.append(instruction)
        for target in targets:
            self._block(target).sources.append(self.current)
        self.current = self._block(following)
        self._in_order.append(self.current)

    def read(self, variable: Variable, block: Block) -> str:
        """If the block has not set it, a name for what arrives from the block's sources."""
        if variable not in block.values:
            block.values[variable] = name = f"%merge.{len(self._merges)}"
            self._merges.append((name, block, variable))
        return block.values[variable]

    def text(self) -> str:
        arrivals = {}
        for name, block, variable in self._merges:  # It grows as reads reach earlier blocks.
            arrivals[name] = [self.read(variable, source) for source in block.sources]
        same = _needless(arrivals)
        heads: dict[Block, list[str]] = {block: [f"{block.label}:"] for block in self._in_order}
        for name, block, variable in self._merges:
            if name not in same:
                pairs = zip(arrivals[name], block.sources, strict=True)
                listed = ", ".join(f"[{value}, %{source.label}]" for value, source in pairs)
                heads[block].append(f"{name} = phi {variable.type} {listed}")
        text = "\n".join(line for block, head in heads.items() for line in head + block.lines)
        return _MERGE.sub(lambda found: same.get(found[0], found[0]), text)


def _needless(arrivals: dict[str, list[str]]) -> dict[str, str]:
    """The merges at which only one value can arrive, each with that value."""
    same: dict[str, str] = {}

    def resolved(value: str) -> str:
        passed = []
        while value in same:
            passed.append(value)
            value = same[value]
        for name in passed:
            same[name] = value
        return value

    remaining, count = list(arrivals), 0
    while len(remaining) != count:
        count = len(remaining)
        # Later merges lie in earlier blocks, so most are settled in the first round.
        for name in reversed(remaining):
            values = {resolved(value) for value in arrivals[name]} - {name}
            if len(values) <= 1:
                same[name] = values.pop() if values else "undef"
        remaining = [name for name in remaining if name not in same]
    return {name: resolved(name) for name in same}

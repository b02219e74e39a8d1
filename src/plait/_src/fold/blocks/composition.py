"""`Composition`: blocks wired into any graph that has no cycles."""

from __future__ import annotations

import collections
import contextlib
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Any

from plait._src.fold.blocks.base import Block, Wire, convert_to_block, public, scopes
from plait._src.fold.blocks.type_rules import VOID, items_of, share_input, share_output, tuple_of
from plait._src.fold.blocks.wiring import FanOut, Identity, Slice
from plait._src.fold.result_types import TupleType

if TYPE_CHECKING:
    from plait._src.fold.walker_source import Value, Writer


class _End(Identity):
    _is_internal = True

    def __init__(self, composition: Composition, side: str) -> None:
        super().__init__(composition._name)
        public(self, f"Composition.{side}")._parent = composition


class Composition(Block):
    """A graph of blocks from `input` to `output`, wired by `connect`, or by `reads` in `scope`."""

    def __init__(self, children: Iterable[Any] | None = None, name: str | None = None) -> None:
        super().__init__(name=name)
        self._input, self._output = _End(self, "input"), _End(self, "output")
        self._sources: dict[Block, list[Wire]] = {}
        self._readers: dict[Block, list[Block]] = collections.defaultdict(list)
        self._adopt(*map(convert_to_block, children or ()))

    @property
    def input(self) -> Block:
        return self._input

    @property
    def output(self) -> Block:
        return self._output

    @contextlib.contextmanager
    def scope(self) -> Iterator[Composition]:
        """Inside this, `block.reads(...)` connects blocks in this composition."""
        scopes.compositions.append(self)
        try:
            yield self
        finally:
            scopes.compositions.pop()

    def connect(self, a: Any, b: Any) -> None:
        """Feeds the block `b` from `a`: a block, a wire `block[i]`, or a tuple or list of these."""
        wires = [
            source if isinstance(source, Wire) else Wire(convert_to_block(source))
            for source in (a if isinstance(a, (tuple, list)) else [a])
        ]
        target = convert_to_block(b)
        sources = list(dict.fromkeys(wire.block for wire in wires))
        mentioned = list(dict.fromkeys([*sources, target]))
        for block in mentioned:
            if isinstance(block, _End) and block.parent is not self:
                raise ValueError(f"{block} is an end of a different composition than {self}.")
        if self._output in sources:
            raise ValueError(f"Cannot read from the output of {self}.")
        if target is self._input:
            raise ValueError(f"Cannot write to the input of {self}.")
        if target in self._sources:
            raise ValueError(f"The input of {target} is already connected.")
        self._adopt(*[block for block in mentioned if block.parent is not self])
        for wire in wires:
            if wire.index is not None:
                wire.block.set_output_type_classes(TupleType)
        self._sources[target] = wires
        for source in sources:
            self._readers[source].append(target)
        self._infer_wires(target)

    def _add_slice(self, source: Block, key: slice) -> Block:
        return Slice(start=key.start, stop=key.stop, step=key.step).reads(source)

    def _infer(self) -> None:
        share_input(self, self._input)
        share_output(self, self._output)

    def _infer_from(self, child: Block) -> None:
        if isinstance(child, _End):
            self._infer()
        for target in (child, *self._readers.get(child, ())):
            if target in self._sources:
                self._infer_wires(target)

    def _infer_wires(self, target: Block) -> None:
        wires = self._sources[target]
        if len(wires) <= 1:
            target.set_input_type(_carried(wires[0]) if wires else VOID)
            wanted = [target.input_type] * len(wires)
        else:
            target.set_input_type(tuple_of(map(_carried, wires)))
            wanted = items_of(target.input_type, len(wires), target)
        for wire, item in zip(wires, wanted, strict=True):
            if wire.index is None:
                wire.block.set_output_type(item)

    def _in_order(self) -> list[Block]:
        """The children in the order in which they run."""
        unread = [child for child in self._children if child not in self._readers]
        done: dict[Block, None] = {self._input: None}
        started = set()
        # Only a cycle keeps a child from being needed by the output or by an unread child.
        waiting = [(block, False) for block in reversed([self._output, *unread, *self._children])]
        while waiting:
            block, is_ready = waiting.pop()
            if is_ready:
                done[block] = None
            elif block not in done:
                if block in started:
                    raise ValueError(
                        f"{self} cannot have cycles, but {block} reads its own output."
                    )
                started.add(block)
                waiting.append((block, True))
                waiting += [(wire.block, False) for wire in reversed(self._sources.get(block, ()))]
        return [block for block in done if not isinstance(block, _End)]

    def _parts(self) -> list[Block]:
        return self._in_order()

    def _close(self) -> None:
        if self._output not in self._sources and self.output_type != VOID:
            raise TypeError(f"{self} has no output. Wire one, or set its output type to VoidType.")
        for child in self._children:
            if child not in self._sources:
                child.set_input_type(VOID)
        if self._input in self._readers or any(each.input_type != VOID for each in self._children):
            return
        # AllOf offers its input to each child that is not yet known to need none.
        if self.input_type is None or (self._children and not isinstance(self.parent, FanOut)):
            self.set_input_type(VOID)

    def _check(self) -> None:
        unread = [
            child
            for child in self._children
            if child not in self._readers and child.output_type != VOID
        ]
        if unread:
            raise TypeError(f"{self} has children with unused outputs: {unread}.")

    def _write(self, writer: Writer, value: Value) -> Value:
        values: dict[Block, Value] = {self._input: value}

        def read(wire: Wire) -> Value:
            if wire.index is None:
                return values[wire.block]
            values[wire.block] = writer.spread(values[wire.block], len(wire.block.output_type))
            return values[wire.block][wire.index]

        def input_of(block: Block) -> Value:
            parts = tuple(map(read, self._sources.get(block, ())))
            return parts[0] if len(parts) == 1 else parts or "None"

        for child in self._in_order():
            values[child] = writer.run(child, input_of(child))
        return input_of(self._output)


def _carried(wire: Wire) -> Any:
    whole = wire.block.output_type
    if whole is None or wire.index is None:
        return whole
    if not -len(whole) <= wire.index < len(whole):
        raise IndexError(f"{wire.block} gives {whole}, which has no item {wire.index}.")
    return whole[wire.index]

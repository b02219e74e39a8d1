"""Blocks that pass values to other blocks."""

from __future__ import annotations

import collections
import itertools
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from plait._src.fold import seams
from plait._src.fold.blocks.base import Block, Wire, conversion, convert_to_block, public
from plait._src.fold.blocks.tensors import Step, write_steps
from plait._src.fold.blocks.type_rules import (
    ITERABLES,
    OBJECT,
    VOID,
    items_of,
    join,
    require_finite,
    share_input,
    share_output,
    tuple_of,
)
from plait._src.fold.result_types import PyObjectType, TupleType, VoidType, canonicalize_type

if TYPE_CHECKING:
    from plait._src.fold.walker_source import Value, Writer


class Identity(Block):
    """Gives its input."""

    def __init__(self, name: str | None = None) -> None:
        super().__init__(name=name)

    def _infer(self) -> None:
        self.set_output_type(self.input_type).set_input_type(self.output_type)

    def _write(self, writer: Writer, value: Value) -> Value:
        return value


class Void(Block):
    """Takes anything, and gives no value."""

    def __init__(self, name: str | None = None) -> None:
        super().__init__(output_type=VOID, name=name)

    def _write(self, writer: Writer, value: Value) -> Value:
        return "None"


class Chain(Block):
    """What `Pipe` makes of two blocks or more."""

    _is_internal = True

    def __init__(self, blocks: Sequence[Block], name: str | None) -> None:
        self._places = {block: place for place, block in enumerate(blocks)}
        super().__init__(name=name)
        public(self, "Pipe")._adopt(*blocks)

    def _infer(self) -> None:
        share_input(self, self._children[0])
        share_output(self, self._children[-1])

    def _infer_from(self, child: Block) -> None:
        place = self._places[child]
        for source, target in itertools.pairwise(self._children[max(place - 1, 0) : place + 2]):
            join(source, target)
        self._infer()

    def _decline_input(self) -> None:
        self._children[0]._decline_input()

    def _write(self, writer: Writer, value: Value) -> Value:
        stages, waiting = [], self._children[::-1]
        while waiting:
            block = waiting.pop()
            if isinstance(block, Chain) and not writer.is_target(block):
                waiting += reversed(block._children)
            else:
                stages.append(block)
        # Which steps are fused is part of the stored format, so it depends on the blocks alone.
        for is_fused, group in itertools.groupby(
            stages, lambda block: isinstance(block, Step) and not writer.is_target(block)
        ):
            if is_fused:
                value = write_steps([*map(_as_step, group)], writer, value)
            else:
                for block in group:
                    value = writer.run(block, value)
        return value


def _as_step(block: Block) -> Step:
    assert isinstance(block, Step)
    return block


def chain(*block_likes: Any, name: str | None = None) -> Block:
    kept: list[Block] = []
    # An Identity that is dropped may have been given a type, which then holds at its place.
    dropped_types = []
    for block in map(convert_to_block, block_likes):
        if type(block) is Identity and block.parent is None:
            dropped_types.append((len(kept), block.input_type))
        else:
            kept.append(block)
    kept = kept or [public(Identity(name), "Pipe")]
    for place, known in dropped_types:
        if place < len(kept):
            kept[place].set_input_type(known)
        else:
            kept[-1].set_output_type(known)
    return kept[0] if len(kept) == 1 else Chain(kept, name)


def Pipe(*blocks: Any, name: str | None = None) -> Block:
    """Runs `blocks` from left to right, each on the output of the one before."""
    block = public(chain(*blocks, name=name), "Pipe")
    block._shows_arguments = False
    return block


def keyed_blocks(keyed: Any) -> tuple[list[Any], list[Block]]:
    """The keys and the blocks of a tuple, a dict or a list of pairs."""
    if isinstance(keyed, tuple):
        pairs: list[Any] = list(enumerate(keyed))
    elif isinstance(keyed, Mapping):
        pairs = list(keyed.items())
        if not isinstance(keyed, collections.OrderedDict):
            pairs.sort(key=lambda pair: pair[0])
    elif isinstance(keyed, Iterable):
        pairs = list(keyed)
    else:
        raise TypeError(f"Expected a tuple, a dict or a list of (key, block), but got {keyed!r}.")
    for pair in pairs:
        if not isinstance(pair, (tuple, list)) or len(pair) != 2:
            raise TypeError(f"A list must hold (key, block) pairs, but this one holds {pair!r}.")
    return [key for key, _ in pairs], [convert_to_block(block) for _, block in pairs]


class _Gathering(Block):
    """Gives the tuple of its children's outputs."""

    def _infer(self) -> None:
        items = items_of(self.output_type, len(self._children), self)
        for child, item in zip(self._children, items, strict=True):
            child.set_output_type(item)

    def _infer_from(self, child: Block) -> None:
        if self.output_type is None:
            self.set_output_type(tuple_of(each.output_type for each in self._children))


class Record(_Gathering):
    """Gives `(block(x[key]) for each child)`. The keys of a plain dict are sorted.

    If all the children take Void, so can the record: a tuple of tensors is then a constant.
    """

    def __init__(self, named_children: Any, name: str | None = None) -> None:
        self._keys, blocks = keyed_blocks(named_children)
        self._ordered = isinstance(named_children, collections.OrderedDict) or not isinstance(
            named_children, Mapping
        )
        # Which item of a tuple each child gets. Names of fields stand for their positions.
        is_numbered = all(isinstance(key, (int, slice)) for key in self._keys)
        self._places = self._keys if is_numbered else list(range(len(blocks)))
        super().__init__(output_type=None if blocks else (), name=name)
        self.set_input_type_classes(PyObjectType, TupleType, VoidType)
        self.set_output_type_classes(PyObjectType, TupleType)
        self._adopt(*blocks)

    def __getitem__(self, key: Any) -> Any:
        """A wire from the field `key`."""
        if key in self._keys:
            return Wire(self, self._keys.index(key))
        if isinstance(key, slice) or (isinstance(key, int) and -len(self._keys) <= key < 0):
            return super().__getitem__(key)
        raise KeyError(f"{self} has no field {key!r}.")

    def set_input_type(self, input_type: Any) -> Record:
        is_checked = input_type is not None and not self._ordered
        if is_checked and isinstance(canonicalize_type(input_type), TupleType):
            raise RuntimeError(
                f"{self} was created with an unordered dict, so it cannot take ordered (tuple) "
                "inputs. Make it from a tuple, a list of pairs or an OrderedDict."
            )
        return super().set_input_type(input_type)

    def _arguments(self) -> dict[str, Any]:
        return {"ordered": self._ordered}

    def _infer(self) -> None:
        super()._infer()
        if self.input_type in (OBJECT, VOID):
            for child in self._children:
                child.set_input_type(self.input_type)
        elif self.input_type is not None:
            count = len(items_of(self.input_type, len(self._children), self))
            for child, place in zip(self._children, self._places, strict=True):
                if isinstance(place, int) and not -count <= place < count:
                    raise TypeError(f"{self} reads item {place}, which {self.input_type} lacks.")
                child.set_input_type(self.input_type[place])

    def _infer_from(self, child: Block) -> None:
        super()._infer_from(child)
        # Children that all take Void leave it open whether the input is Void or a tuple of Voids.
        if self.input_type is None and not self._needs_no_input():
            whole = tuple_of(each.input_type for each in self._children)
            if whole is not None and (
                canonicalize_type(whole) == OBJECT
                or (self._ordered and self._places == list(range(len(whole))))
            ):
                self.set_input_type(whole)

    def _needs_no_input(self) -> bool:
        return bool(self._children) and all(child.input_type == VOID for child in self._children)

    def _decline_input(self) -> None:
        if self.input_type is None:
            for child in self._children:
                child._decline_input()
            self._close()

    def _close(self) -> None:
        if self.input_type is None and self._needs_no_input():
            self.set_input_type(VOID)

    def _write(self, writer: Writer, value: Value) -> Value:
        if self.input_type == VOID:
            return tuple(writer.run(child, "None") for child in self._children)
        keys = self._keys if self.input_type == OBJECT else self._places
        return tuple(
            writer.run(child, _write_item(self, key, writer, value))
            for child, key in zip(self._children, keys, strict=True)
        )


def _write_item(block: Block, key: Any, writer: Writer, value: Value) -> Value:
    if isinstance(value, tuple) and isinstance(block.input_type, TupleType):
        return value[key]
    return writer.bind(f"{writer.text(value)}[{writer.constant(key)}]")


class FanOut(_Gathering):
    """What `AllOf` makes of one block or more."""

    _is_internal = True

    def __init__(self, blocks: Sequence[Block], name: str | None) -> None:
        super().__init__(name=name)
        public(self, "AllOf").set_output_type_classes(PyObjectType, TupleType)
        for block in blocks:
            block._decline_input()
        self._adopt(*blocks)

    def _infer(self) -> None:
        super()._infer()
        for child in self._children:
            if child.input_type != VOID:
                child.set_input_type(self.input_type)

    def _infer_from(self, child: Block) -> None:
        super()._infer_from(child)
        if child.input_type != VOID or all(each.input_type == VOID for each in self._children):
            self.set_input_type(child.input_type)

    def _write(self, writer: Writer, value: Value) -> Value:
        return tuple(
            writer.run(child, "None" if child.input_type == VOID else value)
            for child in self._children
        )


def AllOf(*blocks: Any, name: str | None = None) -> Block:
    """Runs each of `blocks` on the same input, and gives the tuple of their outputs."""
    if not blocks:
        return public(Void(name), "AllOf")
    return FanOut([convert_to_block(block) for block in blocks], name)


class GetItem(Block):
    """Gives `x[key]` of a Python value, a tuple or a sequence."""

    def __init__(self, key: Any, name: str | None = None) -> None:
        self._key = key
        super().__init__(name=name)
        self.set_input_type_classes(*ITERABLES)

    @property
    def key(self) -> Any:
        return self._key

    def _arguments(self) -> dict[str, Any]:
        return {"key": self._key}

    def _infer(self) -> None:
        whole, key = self.input_type, self._key
        require_finite(whole, self)
        if whole is None or whole == OBJECT:
            self.set_output_type(whole)
        elif not isinstance(key, slice) and not hasattr(key, "__index__"):
            raise TypeError(f"{self} needs an int or a slice as its key to index {whole}.")
        elif not isinstance(whole, TupleType):
            self.set_output_type(whole if isinstance(key, slice) else whole.element_type)
        elif isinstance(key, slice) or -len(whole) <= key < len(whole):
            self.set_output_type(whole[key])
        else:
            raise IndexError(f"The key of {self} is out of range for {whole}.")

    def _write(self, writer: Writer, value: Value) -> Value:
        return _write_item(self, self._key, writer, value)


def Slice(
    *,
    start: int | None = None,
    stop: int | None = None,
    step: int | None = None,
    name: str | None = None,
) -> GetItem:
    """Gives `x[start:stop:step]` of a Python value, a tuple or a sequence."""
    return public(GetItem(slice(start, stop, step), name), "Slice")


seams.pipe = chain
for _class in (dict, list, tuple):
    conversion.register(_class, Record)

"""`Block`, the base of all blocks, and the conversion of other things to blocks."""

from __future__ import annotations

import functools
import threading
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, TypeVar

from plait._src.fold import seams
from plait._src.fold.io_base import IOBase
from plait._src.frontend.tracking import Trackable

if TYPE_CHECKING:
    from plait._src.fold.blocks.composition import Composition
    from plait._src.fold.walker_source import Value, Writer

SomeBlock = TypeVar("SomeBlock", bound="Block")

_DEEPEST_REPR = 32


class _Scopes(threading.local):
    def __init__(self) -> None:
        self.compositions: list[Composition] = []


scopes = _Scopes()


def _current_composition(what: str) -> Composition:
    if not scopes.compositions:
        raise AssertionError(f"{what} works only inside `with composition.scope():`.")
    return scopes.compositions[-1]


@dataclass(frozen=True)
class Wire:
    """The output of a block, or one item of that output if it is a tuple."""

    block: Block
    index: int | None = None


class Block(IOBase, Trackable):
    """The work to be done for one example, from an input to an output."""

    _lends_variables = True
    # `block[i]` exists for every i, so Python's fallback for iteration would never end.
    __iter__ = None
    # Makes `array >> block` ask the block.
    __array_ufunc__ = None
    # Users know such a class only by the function that makes it.
    _is_internal = False
    # Whether a block of this class can have variables, apart from those of its children.
    _holds_state = False

    def __init__(
        self,
        children: Iterable[Block] | None = None,
        input_type: Any = None,
        output_type: Any = None,
        name: str | None = None,
    ) -> None:
        self._parent: Block | None = None
        self._children: list[Block] = []
        self._constructor_name = f"td.{type(self).__name__}"
        self._shows_arguments = True
        super().__init__(input_type, output_type, name)
        self._adopt(*(children or ()))

    @property
    def name(self) -> str:
        if self._is_internal and not self._name:
            return self._constructor_name.removeprefix("td.")
        return super().name

    @property
    def parent(self) -> Block | None:
        return self._parent

    @property
    def children(self) -> list[Block]:
        return list(self._children)

    @property
    def is_forward_declaration_ref(self) -> bool:
        return False

    def set_constructor_name(self: SomeBlock, constructor_name: str) -> SomeBlock:
        """Sets what `repr` calls this block, such as `td.Scalar`."""
        self._constructor_name = constructor_name
        return self

    def __repr__(self) -> str:
        return self._describe(_DEEPEST_REPR)

    def __rshift__(self, rhs: Any) -> Block:
        return seams.pipe(self, rhs)

    def __rrshift__(self, lhs: Any) -> Block:
        return seams.pipe(lhs, self)

    def __getitem__(self, key: Any) -> Any:
        """A wire from one item of the output, or for a slice a new block that reads this one."""
        if isinstance(key, slice):
            return _current_composition("Slicing a block")._add_slice(self, key)
        if not hasattr(key, "__index__"):
            raise TypeError(f"The outputs of {self} are numbered, so {key!r} is not one of them.")
        return Wire(self, key.__index__())

    def reads(self: SomeBlock, *other: Any) -> SomeBlock:
        """Feeds this block from the sources `other` in the current composition, and returns it."""
        _current_composition("reads()").connect(other[0] if len(other) == 1 else other, self)
        return self

    def eval(
        self,
        inp: Any,
        feed_dict: Any = None,
        session: Any = None,
        tolist: bool = False,
        use_while_loop: bool = True,
    ) -> Any:
        """The output for one example. With a Metric inside, `(output, {name: rows})`.

        The loom is one op at any depth, so `use_while_loop` makes no difference.
        """
        return seams.evaluate_block(self, inp, feed_dict, session, tolist)

    def max_depth(self, inp: Any) -> int:
        """The length of the longest chain of operations that the example `inp` needs."""
        return seams.block_depth(self, inp)

    def _trackable_children(self, save_type: str = "checkpoint", **kwargs: Any) -> dict[str, Any]:
        """The blocks inside that can have variables. Flat, so that keys stay short."""
        holders, seen, pending = [], set(), [self]
        while pending:
            if id(block := pending.pop()) in seen:
                continue
            seen.add(id(block))
            if block._holds_state and block is not self:
                holders.append(block)
            if (target := getattr(block, "target_block", None)) is not None:
                pending.append(target)
            pending += reversed(block._children)
        return {f"block-{number}": block for number, block in enumerate(holders)}

    def _arguments(self) -> dict[str, Any]:
        """What `repr` shows."""
        return {}

    def _describe(self, levels: int) -> str:
        words = [self._constructor_name]
        if self._name:
            words.append(repr(self._name))
        for key, value in sorted(self._arguments().items() if self._shows_arguments else ()):
            if isinstance(value, Block):
                words.append(f"{key}={value._describe(levels - 1) if levels else '...'}")
            else:
                words.append(f"{key}={function_name(value) or value!r}")
        return f"<{' '.join(words)}>"

    def _adopt(self, *children: Block) -> None:
        self._check_free(children)
        for child in children:
            child._parent = self
        self._children += children
        try:
            for child in children:
                self._infer_from(child)
        except Exception:
            # After a clash the blocks can be joined to others.
            for child in children:
                child._parent = None
                self._children.pop()
            raise

    def _check_free(self, children: Sequence[Block]) -> None:
        seen = set()
        for child in children:
            if child._parent is not None or child in seen or child is self:
                raise TypeError(
                    f"{child} is already a child of {child._parent or self}, and a block can be "
                    "used only once. Make another, and share weights through a Layer."
                )
            seen.add(child)

    def _update_input_type(self) -> None:
        self._infer()
        if self._parent is not None:
            self._parent._infer_from(self)

    _update_output_type = _update_input_type

    def _infer(self) -> None:
        """Sets whatever follows from this block's types. It runs whenever one becomes known."""

    def _infer_from(self, child: Block) -> None:
        """Sets whatever follows from the types of `child`."""
        self._infer()

    def _parts(self) -> Sequence[Block]:
        """The blocks that this one runs."""
        return self._children

    def _decline_input(self) -> None:
        """Takes Void, if that is still open and nothing inside has a use for an input."""

    def _close(self) -> None:
        """At compile time, after the same for the children: no more wires will be added."""

    def _check(self) -> None:
        """At compile time, once every type is known."""

    def _write(self, writer: Writer, value: Value) -> Value:
        """Writes the walker's code for the input `value`, and gives the output."""
        raise TypeError(f"{self} cannot be run. Build new blocks out of those that exist.")


def function_name(function: Any) -> str | None:
    while isinstance(function, functools.partial):
        function = function.func
    name = getattr(function, "__name__", None)
    return name if isinstance(name, str) else None


def public(block: SomeBlock, constructor: str) -> SomeBlock:
    """`block`, which now prints as made by the public `constructor`."""
    return block.set_constructor_name(f"td.{constructor}")


@functools.singledispatch
def conversion(block_like: Any) -> Block:
    """Each kind of block registers what converts to it."""
    if isinstance(block_like, Block):
        return block_like
    hint = ""
    if isinstance(block_like, IOBase):
        hint = " Call a ForwardDeclaration to get a block that refers to it."
    elif callable(block_like):
        hint = " Wrap a function in Function or InputTransform, and call a block's constructor."
    raise TypeError(f"{block_like!r} cannot be converted to a block.{hint}")


def convert_to_block(block_like: Any) -> Block:
    """A Layer as a Function, a tensor or array as FromTensor, a dict, list or tuple as a Record."""
    return conversion(block_like)


def reachable(root: Block) -> list[Block]:
    """Every block that `root` can run, parents first and from left to right."""
    found: dict[Block, None] = {}
    waiting = [root]
    while waiting:
        block = waiting.pop()
        if block not in found:
            found[block] = None
            waiting += reversed(block._parts())
    return list(found)

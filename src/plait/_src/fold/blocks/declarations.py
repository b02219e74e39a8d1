"""`ForwardDeclaration`, through which blocks are recursive."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from plait._src.fold.blocks.base import Block, convert_to_block, public
from plait._src.fold.io_base import IOBase
from plait._src.frontend.tracking import Trackable, announce

if TYPE_CHECKING:
    from plait._src.fold.walker_source import Value, Writer


class ForwardDeclaration(IOBase, Trackable):
    """Stands for a block that is given later. Each call makes a block that refers to that one."""

    _lends_variables = True

    def __init__(self, input_type: Any = None, output_type: Any = None, name: str | None = None):
        self._target: Block | None = None
        super().__init__(input_type, output_type, name)

    def __repr__(self) -> str:
        return (
            f"<td.ForwardDeclaration {self._name!r}>" if self._name else "<td.ForwardDeclaration>"
        )

    def __call__(self) -> Block:
        if self._target is not None:
            raise ValueError(f"{self} has already been resolved, so it makes no more references.")
        return Reference(self)

    def resolve_to(self, target_block: Any) -> None:
        """Makes every reference run `target_block`."""
        if self._target is not None:
            raise ValueError(f"{self} has already been resolved to {self._target}.")
        target = convert_to_block(target_block)
        # A clash that is known already must not leave the two tied.
        self.set_io_types(target)._share_types(target)
        self._target = target
        announce(self)

    def _trackable_children(self, save_type: str = "checkpoint", **kwargs: Any) -> dict[str, Any]:
        return {"target": self._target}


class Reference(Block):
    _is_internal = True

    def __init__(self, declaration: ForwardDeclaration) -> None:
        self._declaration = declaration
        super().__init__(name=declaration._name)
        public(self, "ForwardDeclaration()")._share_types(declaration)

    @property
    def is_forward_declaration_ref(self) -> bool:
        return True

    @property
    def target_block(self) -> Block | None:
        return self._declaration._target

    def _parts(self) -> list[Block]:
        if self.target_block is None:
            raise TypeError(f"{self._declaration} was never resolved. Call its resolve_to().")
        return [self.target_block]

    def _write(self, writer: Writer, value: Value) -> Value:
        return writer.run(self._parts()[0], value)

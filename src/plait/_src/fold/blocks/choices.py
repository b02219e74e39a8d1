"""Blocks that choose, from the example, which of their children runs."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from plait._src.fold.blocks.base import Block, convert_to_block
from plait._src.fold.blocks.python_values import InputTransform
from plait._src.fold.blocks.type_rules import (
    OBJECT,
    VOID,
    join,
    require_zeros,
    share_input,
    share_output,
)
from plait._src.fold.blocks.wiring import Identity, keyed_blocks

if TYPE_CHECKING:
    from plait._src.fold.walker_source import Value, Writer


def _in_fixed_order(cases: Any) -> Any:
    """The cases of a dict whose keys cannot be sorted stay in the order in which they are."""
    if isinstance(cases, dict):
        try:
            sorted(cases)
        except TypeError:
            return list(cases.items())
    return cases


class OneOf(Block):
    """Runs `pre_block`, and then the one of `case_blocks` whose key `key_fn` gives."""

    def __init__(
        self, key_fn: Any, case_blocks: Any, pre_block: Any = None, name: str | None = None
    ) -> None:
        self._key_block = InputTransform(key_fn) if callable(key_fn) else convert_to_block(key_fn)
        self._key_block.set_output_type(OBJECT)
        self._pre_block = Identity() if pre_block is None else convert_to_block(pre_block)
        keys, self._cases = keyed_blocks(_in_fixed_order(case_blocks))
        if not keys:
            raise ValueError("case_blocks must not be empty.")
        self._numbers = {key: number for number, key in enumerate(keys)}
        super().__init__([self._key_block, self._pre_block, *self._cases], name=name)

    def _infer(self) -> None:
        share_input(self, self._key_block)
        share_input(self, self._pre_block)
        for case in self._cases:
            self._infer_from(case)

    def _infer_from(self, child: Block) -> None:
        if child is self._key_block or child is self._pre_block:
            self._infer()
        else:
            join(self._pre_block, child)
            share_output(self, child)

    def _write(self, writer: Writer, value: Value) -> Value:
        key = writer.text(writer.run(self._key_block, value))
        number = writer.bind(f"{writer.constant(self._numbers)}[{key}]")
        value = writer.run(self._pre_block, value)
        result = writer.variables(self.output_type)

        def search(start: int, stop: int) -> None:
            if stop - start == 1:
                writer.assign(result, writer.run(self._cases[start], value))
                return
            middle = (start + stop) // 2
            with writer.suite(f"if {number} < {middle}"):
                search(start, middle)
            with writer.suite("else"):
                search(middle, stop)

        search(0, len(self._cases))
        return result


class Optional(Block):
    """Runs `none_case`, by default zeros, for `None`, and `some_case` for any other value."""

    def __init__(self, some_case: Any, none_case: Any = None, name: str | None = None) -> None:
        self._some_case = convert_to_block(some_case).set_input_type(OBJECT)
        self._none_case = None
        cases = [self._some_case]
        if none_case is not None:
            self._none_case = convert_to_block(none_case).set_input_type(VOID)
            cases.append(self._none_case)
        super().__init__(cases, OBJECT, name=name)

    def _arguments(self) -> dict[str, Any]:
        return {"some_case_block": self._some_case}

    def _infer(self) -> None:
        for case in self._children:
            share_output(self, case)
        if self._none_case is None:
            require_zeros(self.output_type, self)

    def _write(self, writer: Writer, value: Value) -> Value:
        value = writer.named(value)
        result = writer.variables(self.output_type)
        with writer.suite(f"if {value} is None"):
            writer.assign(result, write_default(self._none_case, self, writer))
        with writer.suite("else"):
            writer.assign(result, writer.run(self._some_case, value))
        return result


def write_default(default: Block | None, owner: Block, writer: Writer) -> Value:
    return writer.zeros(owner.output_type) if default is None else writer.run(default, "None")

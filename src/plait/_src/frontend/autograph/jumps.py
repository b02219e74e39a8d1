"""How a block was left, when that may depend on tensors."""

from __future__ import annotations

from typing import Any, NamedTuple

from plait._src.frontend.autograph.sites import Exit
from plait._src.frontend.autograph.values import UNUSED
from plait._src.ops.comparison import Equal
from plait._src.ops.logic import SelectV2


class Jump(NamedTuple):
    """Converted code writes `None` for the jump that is certain to go on to the next statement."""

    ways: frozenset[Exit]
    """The exits that may have been taken."""
    code: Any
    """The one that was: an int, or an int32 scalar."""
    value: Any = UNUSED
    """What was returned, if that was the way."""


def certain(way: Exit, value: Any = UNUSED) -> Jump:
    return Jump(frozenset({way}), int(way), value)


NEXT, CONTINUE, BREAK = certain(Exit.NEXT), certain(Exit.CONTINUE), certain(Exit.BREAK)
NEVER = Jump(frozenset(), UNUSED)
"""The end of a branch that fails whenever it runs."""


def make_jump(ways: frozenset[Exit], code: Any, value: Any) -> Jump | None:
    if ways <= NEXT.ways:
        return None
    return Jump(ways, int(min(ways)) if len(ways) == 1 else code, value)


def returning(value: Any) -> Jump:
    return certain(Exit.RETURN, value)


def redirected(jump: Jump | None, old: Exit, new: Exit) -> Jump | None:
    if jump is None or old not in jump.ways:
        return jump
    ways = jump.ways - {old} | {new}
    code = SelectV2(Equal(jump.code, int(old)), int(new), jump.code) if len(ways) > 1 else None
    return make_jump(ways, code, jump.value)


def end_else(jump: Jump | None) -> Jump | None:
    return redirected(jump, Exit.SKIP_ELSE, Exit.NEXT)

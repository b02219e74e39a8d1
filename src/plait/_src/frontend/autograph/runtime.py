"""Everything that converted code calls."""

from __future__ import annotations

import sys

from plait._src.core.locations import located, user_location
from plait._src.frontend.autograph.branches import (
    and_,
    branch,
    compare,
    or_,
    result,
    resume,
    select,
)
from plait._src.frontend.autograph.comprehensions import generator_of, list_of
from plait._src.frontend.autograph.conversion import convert
from plait._src.frontend.autograph.failures import raising
from plait._src.frontend.autograph.grown_lists import item_at, using
from plait._src.frontend.autograph.iteration import iterator
from plait._src.frontend.autograph.jumps import BREAK, CONTINUE, end_else, returning
from plait._src.frontend.autograph.loops import run_for, run_while
from plait._src.frontend.autograph.places import storing
from plait._src.frontend.autograph.truths import asserting, not_, python_only, truth

__all__ = [
    "BREAK",
    "CONTINUE",
    "UNBOUND",
    "and_",
    "asserting",
    "branch",
    "compare",
    "convert",
    "end_else",
    "enter_handler",
    "generator_of",
    "item_at",
    "iterator",
    "list_of",
    "not_",
    "or_",
    "python_only",
    "raise_if_local",
    "raising",
    "result",
    "resume",
    "returning",
    "run_for",
    "run_while",
    "select",
    "storing",
    "truth",
    "using",
]

UNBOUND = NameError


def raise_if_local(names: tuple[str, ...]) -> None:
    """Raise the `NameError` that is being handled as Python would, if it is for one of `names`."""
    error = sys.exc_info()[1]
    name = getattr(error, "name", None)
    if type(error) is NameError and name in names and "free variable" in str(error):
        unbound = UnboundLocalError(f"local variable '{name}' has no value here")
        vars(unbound).update(vars(error))
        raise unbound.with_traceback(error.__traceback__) from None


def enter_handler() -> None:
    """Refuse to handle an exception that came out of a staged branch or loop.

    The handler would run on every call, whatever the tensors say.
    """
    error = sys.exc_info()[1]
    if getattr(error, "_left_staged_code", False):
        message = (
            f"`except` cannot catch this {type(error).__name__}, which was raised in a branch or a "
            f"loop that tensors control. Test the condition with `if` instead. It says: {error}"
        )
        refusal = ValueError(located(message, user_location()))
        vars(refusal)["_left_staged_code"] = True
        raise refusal from error

"""`variable_creator_scope`: functions through which every new variable passes."""

from __future__ import annotations

import contextlib
import functools
import inspect
import threading
from collections.abc import Callable, Iterator
from typing import Any

from plait._src.core.tracebacks import entry_point

__all__ = ["variable_creator_scope"]


class _Creators(threading.local):
    stack: tuple[Callable[..., Any], ...] = ()


_creators = _Creators()


@contextlib.contextmanager
def variable_creator_scope(variable_creator: Callable[..., Any]) -> Iterator[None]:
    """Make this thread's new variables with `variable_creator(next_creator, **kwargs)`.

    `kwargs` are the arguments of `Variable`. The innermost scope's creator is called first.
    """
    before = _creators.stack
    _creators.stack = (*before, variable_creator)
    try:
        yield
    finally:
        _creators.stack = before


class VariableType(type):
    """Sends a call of a class that itself sets `_uses_creators` through the creators in force."""

    @property
    def __signature__(cls) -> inspect.Signature:
        """What `help` shows, in place of that of `__call__`."""
        signature = inspect.signature(cls.__init__)  # type: ignore[misc]
        return signature.replace(parameters=list(signature.parameters.values())[1:])

    @entry_point
    def __call__(cls, /, *args: Any, **kwargs: Any) -> Any:
        construct = super().__call__
        if not _creators.stack or "_uses_creators" not in vars(cls):
            return construct(*args, **kwargs)
        bound = inspect.signature(cls.__init__).bind(None, *args, **kwargs)  # type: ignore[misc]
        bound.apply_defaults()
        _, *given = bound.arguments.items()
        options = dict(given)
        if options["collections"] is None:
            del options["collections"]

        def create(**chosen: Any) -> Any:
            # Creators pass on notes for each other, which mean nothing to the class.
            return construct(**{k: v for k, v in chosen.items() if k in bound.arguments})

        creator: Callable[..., Any] = create
        for inner in _creators.stack:
            creator = functools.partial(inner, creator)
        return creator(**options)


class DirectVariableType(VariableType):
    """For a class that is constructed too often to pay for a call in Python."""

    __call__ = type.__call__

"""`Module`: an object that finds the variables and modules among its attributes."""

from __future__ import annotations

import functools
import re
from collections.abc import Callable, Iterator
from typing import Any

from plait._src.frontend import nest, scopes
from plait._src.frontend.tracking import BOOKKEEPING, AutoTrackable, Trackable
from plait._src.frontend.variables import Variable

__all__ = ["Module"]

_WORD_START = re.compile(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])")


class Module(AutoTrackable):
    """A named container of variables, other modules and functions."""

    _TF_MODULE_IGNORED_PROPERTIES: frozenset[str] = frozenset()
    """Attributes that are not searched. Libraries extend it in their subclasses."""

    def __init__(self, name: str | None = None) -> None:
        if name is None:
            name = _WORD_START.sub("_", type(self).__name__).lower()
        elif not (name.isidentifier() and name.isascii()):
            raise ValueError(f"{name!r} is not a valid module name: it must be an identifier.")
        self._name = name
        with scopes.name_scope(name) as scope:
            self._scope_name = scope

    @property
    def name(self) -> str:
        return self._name

    @property
    def name_scope(self) -> scopes.name_scope:
        return scopes.name_scope(self._scope_name)

    @property
    def variables(self) -> tuple[Variable, ...]:
        """This module's own variables by attribute name, and then those of each submodule."""
        return tuple(item for item in self._contents() if isinstance(item, Variable))

    @property
    def trainable_variables(self) -> tuple[Variable, ...]:
        return tuple(variable for variable in self.variables if variable.trainable)

    @property
    def non_trainable_variables(self) -> tuple[Variable, ...]:
        return tuple(variable for variable in self.variables if not variable.trainable)

    @property
    def submodules(self) -> tuple[Module, ...]:
        return tuple(item for item in self._contents() if isinstance(item, Module))

    def _contents(self) -> Iterator[Variable | Module]:
        seen = {id(self)}
        pending: list[Trackable] = [self]
        while pending:
            inner = []
            for item in nest.flatten(_searched(pending.pop())):
                if isinstance(item, Trackable) and id(item) not in seen:
                    seen.add(id(item))
                    if isinstance(item, (Variable, Module)):
                        yield item
                    if isinstance(item, Module) or item._lends_variables:
                        inner.append(item)
            pending += reversed(inner)

    @classmethod
    def with_name_scope(cls, method: Callable[..., Any]) -> Callable[..., Any]:
        """Decorate a method to run inside its module's name scope."""

        @functools.wraps(method)
        def scoped(self: Module, *args: Any, **kwargs: Any) -> Any:
            with self.name_scope:
                return method(self, *args, **kwargs)

        return scoped


def _searched(owner: Trackable) -> list[Any]:
    if not isinstance(owner, Module):
        return list(owner._trackable_children().values())
    names = vars(owner).keys() - owner._TF_MODULE_IGNORED_PROPERTIES - BOOKKEEPING
    return [vars(owner)[name] for name in sorted(names)]

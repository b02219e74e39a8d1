"""`lazy_loader`: a module that is imported when it is first used."""

from __future__ import annotations

import importlib
import logging
from types import ModuleType
from typing import Any


class LazyLoader(ModuleType):
    """Stands for the module `name`, which takes its place in the parent's globals on first use."""

    def __init__(
        self,
        local_name: str,
        parent_module_globals: dict[str, Any],
        name: str,
        warning: str | None = None,
    ) -> None:
        super().__init__(name)
        self._local_name, self._parent, self._warning = local_name, parent_module_globals, warning

    def _load(self) -> ModuleType:
        module = self._parent[self._local_name] = importlib.import_module(self.__name__)
        if self._warning:
            logging.getLogger("tensorflow").warning(self._warning)
            self._warning = None
        return module

    def __getattr__(self, name: str) -> Any:
        return getattr(self._load(), name)

    def __dir__(self) -> list[str]:
        return dir(self._load())

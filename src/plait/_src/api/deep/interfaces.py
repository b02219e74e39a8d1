"""`all_util`: how libraries written inside TensorFlow choose their public names."""

from __future__ import annotations

import re
import sys
from collections.abc import Iterable
from types import ModuleType

__all__ = ["make_all", "remove_undocumented", "reveal_undocumented"]

_hidden: dict[str, object] = {}


def make_all(module_name: str, doc_string_modules: Iterable[ModuleType] | None = None) -> list[str]:
    """The module's names that have a line `@@name` in its docstring, or in those of the others."""
    module = sys.modules[module_name]
    sources = [module] if doc_string_modules is None else doc_string_modules
    text = "\n".join(source.__doc__ or "" for source in sources)
    return sorted(set(re.findall(r"^@@(\w+)$", text, re.MULTILINE)) & set(dir(module)))


def remove_undocumented(
    module_name: str,
    allowed_exception_list: Iterable[str] | None = None,
    doc_string_modules: Iterable[ModuleType] | None = None,
) -> None:
    """Delete the module's public names, apart from those of `make_all` and of the list."""
    kept = {*make_all(module_name, doc_string_modules), *(allowed_exception_list or ())}
    names = vars(sys.modules[module_name])
    for name in [name for name in names if name not in kept and not name.startswith("_")]:
        _hidden[f"{module_name}.{name}"] = names.pop(name)


def reveal_undocumented(symbol_name: str, target_module: ModuleType | None = None) -> None:
    """Put back the `module.name` that `remove_undocumented` deleted."""
    if symbol_name not in _hidden:
        raise LookupError(f"{symbol_name} was not removed by `remove_undocumented`.")
    home, _, name = symbol_name.rpartition(".")
    setattr(target_module or sys.modules[home], name, _hidden[symbol_name])

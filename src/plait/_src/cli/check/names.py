"""The TensorFlow, Fold and Horovod names that plait lacks, in a script and its own modules."""

from __future__ import annotations

import ast
import importlib
from collections import ChainMap
from collections.abc import Iterator
from importlib.machinery import PathFinder
from pathlib import Path
from types import ModuleType
from typing import Any, TypeAlias

from plait._src.cli.aliasing import NAMES
from plait._src.cli.check.findings import Finding, finding
from plait._src.cli.check.python2 import python_2_hint
from plait._src.cli.check.sources import may_catch, parse

Name: TypeAlias = tuple[str, ...]
"""The parts of a dotted name, from one of the roots on."""
Scope: TypeAlias = ChainMap[str, set[Name]]
"""The names that each variable may stand for. The empty name is anything else."""

_ROOTS = (*NAMES, "plait")
_SCOPES = (ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda, ast.ClassDef)
_COMPREHENSIONS = (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)
_LOOKUP_ERRORS = (AttributeError, ModuleNotFoundError)


def missing_names(script: Path, v1: bool) -> Iterator[Finding]:
    """One finding for each name in each file. `tensorflow` must be plait already."""
    root, files = script.resolve().parent, [script]
    for file in files:
        try:
            reader = _Reader(parse(file))
        except (OSError, SyntaxError, ValueError, RecursionError) as error:
            # If the script does import it, the run says what is wrong. But it may stop too soon.
            if hint := python_2_hint(error):
                place = (str(file), getattr(error, "lineno", None))
                message = f"The names in this module were not read.{hint}"
                yield finding("script-error", "warning", place, message, exception="SyntaxError")
            continue
        yield from _findings(str(file), reader, v1)
        for level, name in reader.imports:
            if level <= len(file.parents):
                found = _module_files(file.parents[level - 1] if level else root, name)
                files += [other for other in found if other not in files]


def _module_files(folder: Path, name: Name) -> Iterator[Path]:
    """The source files that importing `name` from `folder` would run."""
    for part in name:
        spec = PathFinder.find_spec(part, [str(folder)])
        if spec is None or part in _ROOTS:
            return
        if spec.origin and spec.origin.endswith(".py"):
            yield Path(spec.origin)
        folder = folder / part


def _findings(file: str, reader: _Reader, v1: bool) -> Iterator[Finding]:
    lines: dict[Name, set[int]] = {}
    for line, names in reader.uses:
        if not any(_exists(name) or _starts_with_any(name, reader.assigned) for name in names):
            lines.setdefault(min(names), set()).add(line)
    for name, used in lines.items():
        tested = [span for other, span in reader.tested if _starts_with_any(name, {other})]
        unguarded = [
            line
            for line in sorted(used)
            if not may_catch(file, line, _LOOKUP_ERRORS) and not any(line in s for s in tested)
        ]
        first = (unguarded or sorted(used))[0]
        shown = ".".join(("tf", *name[1:]) if name[0] in ("tensorflow", "plait") else name)
        message = f"plait lacks {shown}."
        needs_v1 = not v1 and _exists((name[0], "compat", "v1", *name[1:]))
        if needs_v1:
            message = f"{shown} belongs to TensorFlow 1: pass --v1, or use tf.compat.v1."
        if not unguarded:
            message += " The script is prepared for that."
        if others := sorted(used - {first}):
            message += f" Also on line{'s' * (len(others) > 1)} {', '.join(map(str, others))}."
        severity = "error" if unguarded else "warning"
        details = {"name": shown, "lines": sorted(used), "needs_v1": needs_v1}
        yield finding("missing-name", severity, (file, first), message, **details)


def _starts_with_any(name: Name, starts: set[Name]) -> bool:
    return any(name[: len(start)] == start for start in starts)


def _exists(name: Name) -> bool:
    if not name:
        return True
    owner: Any = importlib.import_module(name[0])
    for count, part in enumerate(name[1:], 2):
        if not isinstance(owner, (ModuleType, type)):
            break  # The rest are attributes of a value, not names of the API.
        try:
            owner = getattr(owner, part)
        except AttributeError:
            try:
                owner = importlib.import_module(".".join(name[:count]))
            except ImportError:
                return False
    return True


class _Reader:
    """The dotted names in one file, with aliases followed and shadowing respected."""

    def __init__(self, tree: ast.Module) -> None:
        self.uses: list[tuple[int, set[Name]]] = []
        """Each use's line, and what it may mean: imports can differ from branch to branch."""
        self.assigned: set[Name] = set()
        self.tested: list[tuple[Name, range]] = []
        """Names that `hasattr` asks about, with the lines that depend on the answer."""
        self.imports: list[tuple[int, Name]] = []
        self._module: Scope = ChainMap()
        # Functions come after the code around them, whose every binding they can see.
        self._scopes: list[tuple[ast.AST, Scope]] = [(tree, self._module)]
        for node, scope in self._scopes:
            self._read(node, scope)

    def _read(self, top: ast.AST, scope: Scope) -> None:
        pending = list(ast.iter_child_nodes(top))[::-1]
        if isinstance(top, _COMPREHENSIONS):
            pending += [generator.target for generator in top.generators]
        while pending:
            node = pending.pop()
            if isinstance(node, _SCOPES + _COMPREHENSIONS):
                self._scopes.append((node, scope.new_child()))
                _bind(scope, getattr(node, "name", ""), {()})
            else:
                pending += self._visit(node, scope)[::-1]

    def _visit(self, node: ast.AST, scope: Scope) -> list[ast.AST]:
        """Note what `node` binds or uses, and give the parts of it that remain to be read."""
        if isinstance(node, (ast.Import, ast.ImportFrom)):
            self._import(node, scope)
        elif isinstance(node, ast.Global):
            scope.update({name: self._module.setdefault(name, set()) for name in node.names})
        elif isinstance(node, ast.arg):
            _bind(scope, node.arg, {()})
        elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
            _bind(scope, node.id, {()})
        elif isinstance(node, ast.Assign) and isinstance(node.targets[0], ast.Name):
            names = _meanings(node.value, scope)
            if isinstance(node.value, ast.Attribute) and names:
                self.uses.append((node.value.lineno, names))
            # A variable that is `None` has no attributes to speak for.
            if not isinstance(node.value, ast.Constant):
                _bind(scope, node.targets[0].id, names or {()})
            return [*node.targets[1:], *([] if names else [node.value])]
        elif isinstance(node, ast.Attribute) and (names := _meanings(node, scope)):
            if isinstance(node.ctx, ast.Store):
                self.assigned |= names - {()}
                return [node.value]
            self.uses.append((node.lineno, names))
            return []
        elif isinstance(node, (ast.If, ast.IfExp, ast.BoolOp)):
            self._note_tests(node, scope)
        return list(ast.iter_child_nodes(node))

    def _import(self, node: ast.Import | ast.ImportFrom, scope: Scope) -> None:
        level, module = getattr(node, "level", 0), getattr(node, "module", None)
        for alias in node.names:
            parts = [*(module or "").split("."), *alias.name.split(".")]
            name = tuple(part for part in parts if part not in ("", "*"))
            binds_top = isinstance(node, ast.Import) and not alias.asname
            variable = alias.asname or alias.name.partition(".")[0]
            if level or name[0] not in _ROOTS:
                self.imports.append((level, name))
                _bind(scope, variable, {()})
            else:
                self.uses.append((node.lineno, {name}))
                _bind(scope, variable, {name[:1] if binds_top else name})

    def _note_tests(self, node: ast.If | ast.IfExp | ast.BoolOp, scope: Scope) -> None:
        lines = range(node.lineno, (node.end_lineno or node.lineno) + 1)
        for part in ast.walk(getattr(node, "test", node)):
            match part:
                case ast.Call(ast.Name("hasattr"), [owner, ast.Constant(str(attribute))]):
                    self.tested += [((*name, attribute), lines) for name in _meanings(owner, scope)]


def _bind(scope: Scope, variable: str, names: set[Name]) -> None:
    scope.maps[0].setdefault(variable, set()).update(names)


def _meanings(node: ast.AST, scope: Scope) -> set[Name]:
    """What a chain of attributes may stand for. Nothing, if it does not start at a variable."""
    parts: list[str] = []
    while isinstance(node, ast.Attribute):
        parts.insert(0, node.attr)
        node = node.value
    starts = scope.get(node.id, set()) if isinstance(node, ast.Name) else set()
    return {start and (*start, *parts) for start in starts}

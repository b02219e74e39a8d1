"""Which names a block binds, which objects it changes, and which names are read after it."""

from __future__ import annotations

import ast
from collections.abc import Iterable, Iterator, Sequence

from plait._src.frontend.autograph.sites import Exit, Liveness, Mutation
from plait._src.frontend.autograph.syntax import (
    COMPREHENSIONS,
    SCOPES,
    TRIES,
    mangle,
    walk_scope,
)

Names = frozenset[str]
NOTHING: Names = frozenset()

_MUTATORS = frozenset(
    {"append", "extend", "insert", "pop", "remove", "clear", "reverse", "sort", "update"}
    | {"setdefault", "popitem", "add", "discard", "appendleft", "popleft", "extendleft", "rotate"}
)


def bound_names(nodes: Iterable[ast.AST]) -> Names:
    """The names that these nodes bind or delete in the function that they are part of."""
    names: set[str | None] = set()
    private: set[ast.AST] = set()
    for node in walk_scope(nodes):
        if isinstance(node, ast.Name):
            if not isinstance(node.ctx, ast.Load) and node not in private:
                names.add(node.id)
        elif isinstance(node, ast.comprehension):
            private.update(ast.walk(node.target))
        elif isinstance(node, ast.alias):
            names.add(node.asname or node.name.partition(".")[0])
        elif isinstance(node, ast.MatchMapping):
            names.add(node.rest)
        elif isinstance(node, (*SCOPES, ast.ExceptHandler, ast.MatchAs, ast.MatchStar)):
            names.add(getattr(node, "name", None))
    return frozenset(name for name in names if name)


def parameters(node: ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda) -> list[str]:
    found = node.args
    every = [*found.posonlyargs, *found.args, found.vararg, *found.kwonlyargs, found.kwarg]
    return [item.arg for item in every if item]


def declared(nodes: Iterable[ast.AST], kind: type[ast.Global] | type[ast.Nonlocal]) -> Names:
    return frozenset(name for node in nodes if isinstance(node, kind) for name in node.names)


def read_names(node: ast.AST | None) -> Names:
    """The names that a node reads. A nested function counts as reading where it is made."""
    names: set[str] = set()
    pending = [node] if node else []
    while pending:
        item = pending.pop()
        if isinstance(item, ast.Name):
            if not isinstance(item.ctx, ast.Store):
                names.add(item.id)
        elif isinstance(item, COMPREHENSIONS):
            inner = NOTHING.union(*map(read_names, ast.iter_child_nodes(item)))
            names |= inner - bound_names(clause.target for clause in item.generators)
            pending.append(item.generators[0].iter)
        elif isinstance(item, (ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda)):
            body = item.body if isinstance(item.body, list) else [item.body]
            local = bound_names(body) - declared(walk_scope(body), ast.Nonlocal)
            names |= NOTHING.union(*map(read_names, body)) - local - set(parameters(item))
            pending += [item.args, *getattr(item, "decorator_list", ())]
        else:
            if isinstance(item, ast.AugAssign) and isinstance(item.target, ast.Name):
                names.add(item.target.id)
            pending += ast.iter_child_nodes(item)
    return frozenset(names)


def jumps_out(nodes: Iterable[ast.AST], in_loop: bool = False) -> bool:
    """Whether a `break`, `continue` or `return` may leave these statements."""
    for node in nodes:
        if isinstance(node, (ast.For, ast.While)):
            found = jumps_out(node.body, True) or jumps_out(node.orelse, in_loop)
        elif isinstance(node, (ast.Break, ast.Continue)):
            found = not in_loop
        elif isinstance(node, (*SCOPES, ast.expr)):
            found = False
        else:
            found = isinstance(node, ast.Return) or jumps_out(ast.iter_child_nodes(node), in_loop)
        if found:
            return True
    return False


def never_ends(block: Sequence[ast.stmt]) -> bool:
    """Whether it is plain that control does not reach the end of the block."""
    last = block[-1] if block else None
    if isinstance(last, ast.If):
        return never_ends(last.body) and never_ends(last.orelse)
    return isinstance(last, (ast.Return, ast.Break, ast.Continue, ast.Raise))


class LiveNames:
    """The liveness of names around each statement of one function."""

    def __init__(self, body: Sequence[ast.stmt]) -> None:
        self.after: dict[ast.stmt, Liveness] = {}
        self.after_body: dict[ast.stmt, Liveness] = {}
        """For a loop, the liveness at the end of an iteration."""
        self._reads: dict[ast.AST | None, Names] = {}
        self._block(body, dict.fromkeys(Exit, NOTHING), NOTHING)

    def _read(self, node: ast.AST | None) -> Names:
        if node not in self._reads:
            self._reads[node] = read_names(node)
        return self._reads[node]

    def _block(self, block: Sequence[ast.stmt], live: Liveness, on_error: Names) -> Names:
        names = live[Exit.NEXT]
        for statement in reversed(block):
            after = self.after[statement] = {**live, Exit.NEXT: names | on_error}
            names = self._before(statement, after, on_error)
        return names | on_error

    def _before(self, node: ast.stmt, live: Liveness, on_error: Names) -> Names:
        if isinstance(node, ast.If):
            sides = self._block(node.body, live, on_error), self._block(node.orelse, live, on_error)
            return self._through(node.test, NOTHING.union(*sides))
        if isinstance(node, (ast.While, ast.For)):
            return self._loop(node, live, on_error)
        if isinstance(node, TRIES):
            final = self._block(node.finalbody, dict.fromkeys(Exit, NOTHING), NOTHING)
            live = {way: names | final for way, names in live.items()}
            on_error |= final
            handled = on_error
            for handler in node.handlers:
                inside = self._block(handler.body, live, on_error) - {handler.name}
                handled |= inside | self._read(handler.type)
            ending = self._block(node.orelse, live, on_error)
            self._block(node.finalbody, live, on_error)
            return self._block(node.body, {**live, Exit.NEXT: ending}, handled)
        if isinstance(node, ast.With):
            names = self._block(node.body, live, on_error)
            for item in reversed(node.items):
                names = (names - bound_names([item])) | self._read(item)
            return names
        if isinstance(node, ast.Match):
            names = live[Exit.NEXT] | self._read(node.subject)
            for case in node.cases:
                inside = self._block(case.body, live, on_error) | self._read(case.guard)
                names |= (inside - bound_names([case.pattern])) | self._read(case.pattern)
            return names
        if isinstance(node, (ast.Break, ast.Continue)):
            return live[Exit.BREAK if isinstance(node, ast.Break) else Exit.CONTINUE]
        if isinstance(node, (ast.Return, ast.Raise)):
            return self._read(node) | (live[Exit.RETURN] if type(node) is ast.Return else NOTHING)
        names = live[Exit.NEXT]
        if isinstance(node, ast.Assign):
            names -= bound_names(node.targets)
        elif isinstance(node, ast.AnnAssign) and node.value:
            names -= bound_names([node.target])
        elif isinstance(node, (ast.FunctionDef, ast.ClassDef, ast.Import, ast.ImportFrom)):
            names -= bound_names([node])
        return names | self._read(node)

    def _through(self, test: ast.expr, names: Names) -> Names:
        """The names that are live before a condition, which may bind some with `:=`."""
        first = test.left if isinstance(test, ast.Compare) else test
        if isinstance(first, ast.NamedExpr):
            names -= {first.target.id}
        return names | self._read(test)

    def _loop(self, node: ast.While | ast.For, live: Liveness, on_error: Names) -> Names:
        ending = self._block(node.orelse, live, on_error)
        if isinstance(node, ast.While) and isinstance(node.test, ast.Constant) and node.test.value:
            ending = NOTHING
        head = ending
        while True:
            inside = {**live, Exit.NEXT: head, Exit.CONTINUE: head, Exit.BREAK: live[Exit.NEXT]}
            names = self._block(node.body, inside, on_error)
            if isinstance(node, ast.While):
                names = self._through(node.test, names | ending)
            else:
                names = (names - bound_names([node.target])) | self._read(node.target) | ending
            if names == head:
                break
            head = names
        if isinstance(node, ast.For):
            self.after_body[node] = inside
            return head | self._read(node.iter)
        # An iteration of a `while` loop ends with the next test.
        tested = head | bound_names([node.test])
        self.after_body[node] = {**inside, Exit.NEXT: tested, Exit.CONTINUE: head}
        return head


Path = tuple[tuple[str, object], ...]


def mutations(nodes: Sequence[ast.AST], bound: Names, class_name: str | None) -> list[Mutation]:
    """The objects that these nodes change in place, as they can be reached before they run."""

    def path_of(node: ast.expr) -> tuple[Path, bool]:
        """The longest start of an expression that stays the same, and whether that is all of it."""
        if isinstance(node, ast.Name):
            return (("name", mangle(node.id, class_name)),), node.id not in bound
        if not isinstance(node, (ast.Attribute, ast.Subscript)):
            return (), False
        path, whole = path_of(node.value)
        step: tuple[str, object]
        if isinstance(node, ast.Attribute):
            step = "attribute", mangle(node.attr, class_name)
        elif isinstance(node.slice, ast.Constant):
            step = "key", node.slice.value
        elif isinstance(node.slice, ast.Name) and node.slice.id not in bound:
            step = "at", mangle(node.slice.id, class_name)
        else:
            return path, False
        return ((*path, step), True) if whole else (path, False)

    def origins(node: ast.AST, seen: set[str]) -> Iterator[Path]:
        """Paths to whatever the value of an expression may have been taken out of."""
        if isinstance(node, (ast.Name, ast.Attribute, ast.Subscript)):
            path, _ = path_of(node)
            if path:
                yield path
                root = str(path[0][1])
                if root in bound and root not in seen:
                    seen.add(root)
                    for source in _sources(nodes, root):
                        yield from origins(source, seen)
                return
        if isinstance(node, ast.Call):
            receiver = [node.func.value] if isinstance(node.func, ast.Attribute) else []
            parts: Iterable[ast.AST] = [*receiver, *node.args]
        else:
            parts = () if isinstance(node, ast.BinOp) else ast.iter_child_nodes(node)
        for part in parts:
            yield from origins(part, seen)

    found = []
    for node in walk_scope(nodes):
        target, attribute = _changed_object(node)
        if target is not None:
            path, whole = path_of(target)
            text = ast.unparse(target) + (f".{attribute}" if attribute else "")
            attribute = attribute and mangle(attribute, class_name)
            for origin in [path] if whole else dict.fromkeys(origins(target, set())):
                found.append(Mutation(text, origin, attribute, not whole, target.lineno))
    return sorted(found, key=lambda mutation: (mutation.nested, mutation.line))


def _changed_object(node: ast.AST) -> tuple[ast.expr | None, str | None]:
    if isinstance(node, (ast.Attribute, ast.Subscript)) and not isinstance(node.ctx, ast.Load):
        return node.value, getattr(node, "attr", None)
    if isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute):
        return (node.func.value if node.func.attr in _MUTATORS else None), None
    if isinstance(node, ast.AugAssign):
        # `+=` changes a list or an array in place.
        return node.target, None
    return None, None


def _sources(nodes: Sequence[ast.AST], name: str) -> Iterator[ast.expr]:
    for node in walk_scope(nodes):
        if isinstance(node, ast.Assign) and name in bound_names(node.targets):
            yield node.value
        elif isinstance(node, ast.For) and name in bound_names([node.target]):
            yield node.iter

"""Rewrites one function, so that each branch and loop body is a function of its own.

Bodies share the user's names through `nonlocal`, and return how they were left: `None` if at
their end, or else a `Jump`. So `if x: break` and what follows it become, roughly:

    def then():
        return runtime.BREAK
    def orelse():
        ...
    return runtime.branch(runtime.truth(x), then, orelse, site)()
"""

from __future__ import annotations

import ast
from collections.abc import Sequence
from typing import Any

from plait._src.core import forks
from plait._src.frontend.autograph import analysis
from plait._src.frontend.autograph.analysis import NOTHING, Names, jumps_out, never_ends
from plait._src.frontend.autograph.expressions import ExpressionRewriter
from plait._src.frontend.autograph.sites import Exit, Liveness, Site
from plait._src.frontend.autograph.syntax import (
    SCOPES,
    SITES,
    TRIES,
    Unconvertible,
    arguments,
    assign,
    at,
    call,
    changed,
    load,
    mangle,
    runtime,
    thunk,
    walk_scope,
)

_JUMP = "plait_jump_"
_ITEM = "plait_item_"
_NONE = ast.Constant(None)
_CONTROL = (ast.If, ast.While, ast.For)


def _maximum_iterations(first: ast.stmt) -> ast.expr | None:
    """The limit that `set_loop_options` sets, if that is a loop's first statement."""
    value = first.value if isinstance(first, ast.Expr) else None
    if not isinstance(value, ast.Call) or not ast.unparse(value.func).endswith("set_loop_options"):
        return None
    named = [keyword.value for keyword in value.keywords if keyword.arg == "maximum_iterations"]
    return next(iter(named + value.args[2:3]), None)


class FunctionRewriter(ExpressionRewriter):
    def __init__(
        self,
        node: ast.FunctionDef | ast.Lambda,
        class_name: str | None,
        sites: list[Site],
        enclosing: Names = NOTHING,
    ) -> None:
        self.node, self.class_name, self.sites = node, class_name, sites
        self.body: list[Any] = node.body if isinstance(node.body, list) else [node.body]
        self.nodes = list(walk_scope(self.body))
        self.globals = analysis.declared(self.nodes, ast.Global)
        self.nonlocals = analysis.declared(self.nodes, ast.Nonlocal)
        self.parameters = analysis.parameters(node)
        self.locals = analysis.bound_names(self.body).union(self.parameters)
        self.locals -= self.globals | self.nonlocals
        self.enclosing = enclosing
        positional = node.args.posonlyargs + node.args.args
        if class_name and positional:
            self.first_parameter = positional[0].arg
        self.has_control = any(isinstance(item, _CONTROL) for item in self.nodes)
        self.guarded = False
        self._count = 0

    def function(self) -> Any:
        node = self.node
        if any(isinstance(item, (ast.Yield, ast.YieldFrom)) for item in self.nodes):
            raise Unconvertible("it is a generator")
        if isinstance(node, ast.Lambda):
            return changed(node, body=self.rewrite(node.body))
        documented = int(ast.get_docstring(node, clean=False) is not None)
        body = self.body[:documented] + self._declarations(self.globals | self.nonlocals, node)
        # An annotation makes a name local without binding it, for `nonlocal` to find.
        for name in sorted(self.locals.difference(self.parameters)):
            body.append(at(ast.AnnAssign(ast.Name(name, ast.Store()), _NONE, None, 1), node))
        if not self.has_control:
            return changed(node, body=body + self._native(self.body[documented:]))
        body.append(assign(_JUMP, _NONE, node))
        body += self._naming_locals(self.block(self.body[documented:]), node)
        last = self.body[-1]
        body.append(at(ast.Return(call("result", load(_JUMP), origin=last)), last))
        return changed(node, body=body)

    def _naming_locals(self, body: list[ast.stmt], origin: Any) -> list[ast.stmt]:
        """To a branch the user's names are free, so an unbound one raises the wrong class."""
        names = ast.Constant(tuple(sorted(self._mangled(self.locals))))  # type: ignore[arg-type]
        fix = [ast.Expr(call("raise_if_local", names, origin=origin)), ast.Raise(None, None)]
        handler = at(ast.ExceptHandler(runtime("UNBOUND"), None, fix), origin)
        return [at(ast.Try(body, [handler], [], []), origin)]

    def _native(self, block: Sequence[ast.stmt]) -> list[ast.stmt]:
        return self.rewrite(list(block)) or [at(ast.Pass(), self.node)]

    @forks.cached_property
    def live(self) -> analysis.LiveNames:
        return analysis.LiveNames(self.body)

    @forks.cached_property
    def _closures(self) -> list[ast.AST]:
        return [item for item in self.nodes if isinstance(item, (*SCOPES, ast.GeneratorExp))]

    @forks.cached_property
    def _captured(self) -> Names:
        return NOTHING.union(*map(analysis.read_names, self._closures))

    @forks.cached_property
    def _bound_by_closures(self) -> Names:
        inside = (item for closure in self._closures for item in ast.walk(closure))
        return analysis.declared(inside, ast.Nonlocal) & self.locals

    def _mangled(self, names: Names) -> Names:
        if not self.class_name:
            return names
        return frozenset(mangle(name, self.class_name) for name in names)

    def _site(self, nodes: Sequence[ast.AST], live: Liveness) -> ast.expr:
        """An expression for the `Site` of these nodes, with a closure over the names it needs."""
        bound = analysis.bound_names(nodes)
        if self._bound_by_closures and any(type(item) is ast.Call for item in walk_scope(nodes)):
            bound |= self._bound_by_closures
        mutations = analysis.mutations(nodes, bound, self.class_name)
        # Whoever called the function may read what is not local to it.
        outer = self.globals | self.nonlocals
        site = Site(
            tuple(sorted(self._mangled(bound))),
            tuple(mutations),
            {way: self._mangled(names | outer) for way, names in live.items()},
            self._mangled(self.locals | self.enclosing),
            self._mangled(self._captured),
            self.guarded,
            jumps_out(nodes),
        )
        self.sites.append(site)
        steps = [step for mutation in mutations for step in mutation.path]
        names = {*site.names, *(str(key) for kind, key in steps if kind in ("name", "at"))}
        scope = thunk(ast.Tuple([load(name) for name in sorted(names)], ast.Load()))
        entry = ast.Subscript(load(SITES), ast.Constant(len(self.sites) - 1), ast.Load())
        return ast.Tuple([entry, scope], ast.Load())

    def _declarations(self, names: Names, origin: ast.AST) -> list[ast.stmt]:
        found: list[ast.stmt] = []
        if self.globals:
            found.append(at(ast.Global(sorted(self.globals)), origin))
        if names - self.globals:
            found.append(at(ast.Nonlocal(sorted(names - self.globals)), origin))
        return found

    def _name(self) -> str:
        self._count += 1
        return f"plait_{self._count}_"

    def _define(
        self, into: list[ast.stmt], body: list[ast.stmt], bound: Names, origin: Any, *names: str
    ) -> ast.expr:
        body = self._declarations(bound, origin) + body
        into.append(
            at(ast.FunctionDef(name := self._name(), arguments(*names), body, [], None), origin)
        )
        return load(name)

    def _body(
        self, into: list[ast.stmt], block: list[ast.stmt], origin: Any, target: Any = None
    ) -> ast.expr:
        """Define a function that runs a block. It first assigns its argument to any `target`."""
        body = [assign(_JUMP, _NONE, origin)]
        if target:
            body.append(at(ast.Assign([self.rewrite(target)], load(_ITEM)), origin))
        body += [*self.block(block), at(ast.Return(load(_JUMP)), origin)]
        bound = analysis.bound_names([target, *block] if target else block)
        return self._define(into, body, bound, origin, *([_ITEM] if target else []))

    def block(self, block: list[ast.stmt]) -> list[ast.stmt]:
        """Statements that do what the block does, and note in `_JUMP` how they left it."""
        out: list[ast.stmt] = []
        for index, node in enumerate(block):
            rest = block[index + 1 :]
            if isinstance(node, ast.If):
                # One conditional is enough when what follows belongs to one side.
                if rest and (never_ends(node.body) or never_ends(node.orelse)):
                    self._if(out, node, rest)
                    break
                self._if(out, node, [])
            elif isinstance(node, (ast.While, ast.For)):
                self._loop(out, node)
            elif isinstance(node, ast.Return):
                value = call("returning", self.rewrite(node.value) or _NONE, origin=node)
                out.append(assign(_JUMP, value, node))
            elif isinstance(node, (ast.Break, ast.Continue)):
                out.append(assign(_JUMP, runtime(type(node).__name__.upper()), node))
            elif isinstance(node, (*TRIES, ast.With)) and jumps_out([node]):
                # An exception on the way out cancels the jump.
                cancel = [assign(_JUMP, _NONE, node), at(ast.Raise(None, None), node)]
                handler = at(ast.ExceptHandler(None, None, cancel), node)
                out.append(at(ast.Try([self.rewrite(node)], [handler], [], []), node))
            else:
                out.append(self.rewrite(node))
            if never_ends([node]):
                break
            if rest and jumps_out([node]):
                self._resume(out, rest, self.live.after[rest[-1]], rest[0])
                break
        return out or [at(ast.Pass(), self.node)]

    def _run(self, out: list[ast.stmt], chosen: ast.expr, origin: Any) -> None:
        out.append(assign(_JUMP, at(ast.Call(chosen, [], []), origin), origin))

    def _resume(
        self, out: list[ast.stmt], rest: list[ast.stmt], live: Liveness, origin: Any
    ) -> None:
        body = self._body(out, rest, origin)
        site = self._site(rest, live)
        self._run(out, call("resume", load(_JUMP), body, site, origin=origin), origin)

    def _if(self, out: list[ast.stmt], node: ast.If, rest: list[ast.stmt]) -> None:
        sides = [side if never_ends(side) else side + rest for side in (node.body, node.orelse)]
        then, orelse = (self._body(out, side, node.test) for side in sides)
        site = self._site(sides[0] + sides[1], self.live.after[rest[-1] if rest else node])
        chosen = call("branch", self.test(node.test), then, orelse, site, origin=node.test)
        self._run(out, chosen, node.test)

    def _loop(self, out: list[ast.stmt], node: ast.While | ast.For) -> None:
        live = self.live.after_body[node]
        limit = _maximum_iterations(node.body[0])
        block = node.body[1:] if limit else node.body
        if isinstance(node, ast.While):
            origin, name = node.test, "run_while"
            test: list[ast.stmt] = [at(ast.Return(self.test(node.test)), origin)]
            head = self._define(out, test, analysis.bound_names([node.test]), origin)
            body = self._body(out, block, origin)
            site = self._site([node.test, *node.body], live)
        else:
            origin, name, head = node.iter, "run_for", self.iterable(node.iter)
            body = self._body(out, block, origin, node.target)
            site = self._site([node.target, *node.body], live)
        options = ast.Constant(bool(node.orelse)), thunk(self.rewrite(limit)) if limit else _NONE
        out.append(assign(_JUMP, call(name, head, body, site, *options, origin=origin), origin))
        if node.orelse:
            live = self.live.after[node]
            self._resume(out, node.orelse, {**live, Exit.SKIP_ELSE: live[Exit.NEXT]}, origin)
            out.append(assign(_JUMP, call("end_else", load(_JUMP), origin=origin), origin))

    def _inner(self, block: list[ast.stmt]) -> list[ast.stmt]:
        if not block:
            return []
        return self.block(block) if self.has_control else self._native(block)

    def rewrite_With(self, node: ast.With) -> ast.stmt:
        return changed(node, items=self.rewrite(node.items), body=self._inner(node.body))

    def rewrite_match_case(self, node: ast.match_case) -> ast.match_case:
        return changed(node, guard=self.rewrite(node.guard), body=self._inner(node.body))

    def rewrite_Try(self, node: ast.Try) -> ast.stmt:
        before = self.guarded
        self.guarded = before or bool(node.handlers)
        body = self._inner(node.body)
        self.guarded = before
        if self.has_control and node.handlers:
            body = self._naming_locals(body, node)
        handlers = self.rewrite(node.handlers)
        orelse: list[ast.stmt] = []
        if self.has_control and node.orelse and jumps_out(node.body):
            self._resume(orelse, node.orelse, self.live.after[node.orelse[-1]], node.orelse[0])
        else:
            orelse = self._inner(node.orelse)
        final = self._inner(node.finalbody)
        if self.has_control and final:
            if jumps_out(node.finalbody):
                raise Unconvertible("it leaves a `finally` block by return, break or continue")
            saved = self._name()
            final = [assign(saved, load(_JUMP), node), *final, assign(_JUMP, load(saved), node)]
        return changed(node, body=body, handlers=handlers, orelse=orelse, finalbody=final)

    rewrite_TryStar = rewrite_Try

    def rewrite_ExceptHandler(self, node: ast.ExceptHandler) -> ast.ExceptHandler:
        body = [at(ast.Expr(call("enter_handler", origin=node)), node), *self._inner(node.body)]
        return changed(node, type=self.rewrite(node.type), body=body)

    def rewrite_Global(self, node: ast.stmt) -> ast.stmt:
        # The declaration has moved to the top of the function.
        return at(ast.Pass(), node)

    rewrite_Nonlocal = rewrite_Global

    def rewrite_AnnAssign(self, node: ast.AnnAssign) -> ast.stmt:
        # A name that is declared nonlocal cannot be annotated.
        if node.value is None:
            return at(ast.Pass(), node)
        return at(ast.Assign([self.rewrite(node.target)], self.rewrite(node.value)), node)

    def rewrite_Raise(self, node: ast.Raise) -> ast.stmt:
        error = node.exc and call("raising", self.rewrite(node.exc), origin=node)
        return changed(node, exc=error, cause=self.rewrite(node.cause))

    def rewrite_Assert(self, node: ast.Assert) -> ast.stmt:
        message = self.rewrite(node.msg)
        lazy = thunk(message or ast.Constant(f"assert {ast.unparse(node.test)}"))
        test = call("asserting", self.test(node.test), lazy, origin=node)
        return changed(node, test=test, msg=message)

    def rewrite_FunctionDef(self, node: ast.FunctionDef | ast.Lambda) -> Any:
        """Nested functions are converted here, since plait may be the one to call them."""
        decorators = getattr(node, "decorator_list", ())
        if any("do_not_convert" in ast.unparse(decorator) for decorator in decorators):
            return node
        try:
            enclosing = self.locals | self.enclosing
            inner = FunctionRewriter(node, self.class_name, self.sites, enclosing).function()
        except Unconvertible:
            return node
        inner.args = changed(
            node.args,
            defaults=self.rewrite(node.args.defaults),
            kw_defaults=self.rewrite(node.args.kw_defaults),
        )
        return inner

    rewrite_Lambda = rewrite_FunctionDef

"""Rewrites calls, boolean operators and conditional expressions."""

from __future__ import annotations

import ast
from typing import Any

from plait._src.frontend.autograph.syntax import (
    SCOPES,
    Unconvertible,
    arguments,
    at,
    call,
    changed,
    load,
    mangle,
    thunk,
    walk_scope,
)

_READ_THE_FRAME = {"locals": 0, "vars": 0, "dir": 0, "eval": 1, "exec": 1}
"""Built-ins that look at their caller's names when they are given this many arguments."""
_LIST_METHODS = frozenset(dir(list)) - frozenset(dir(object))
_MAY_BE_LISTS = (
    *(ast.Name, ast.Attribute, ast.Subscript, ast.Call, ast.BinOp, ast.IfExp, ast.BoolOp),
    *(ast.NamedExpr, ast.ListComp, ast.GeneratorExp),
)
_ITEM = "plait_element_"


def _binds(*nodes: ast.expr) -> bool:
    """Whether `:=` occurs, which would bind in the wrong scope from inside a lambda."""
    return any(isinstance(node, ast.NamedExpr) for node in walk_scope(nodes))


class ExpressionRewriter:
    """Makes rewritten copies of nodes. `rewrite_X` handles a node of class `X`."""

    class_name: str | None = None
    first_parameter: str | None = None

    def rewrite(self, node: Any) -> Any:
        if isinstance(node, list):
            return [self.rewrite(item) for item in node]
        if not isinstance(node, ast.AST) or isinstance(node, (ast.Name, ast.Constant)):
            return node
        return getattr(self, "rewrite_" + type(node).__name__, self.rewrite_parts)(node)

    def rewrite_parts(self, node: Any) -> Any:
        if isinstance(node, SCOPES) or not node._fields:
            return node
        return changed(node, **{name: self.rewrite(part) for name, part in ast.iter_fields(node)})

    def used(self, node: ast.expr) -> ast.expr:
        """Rewrite an expression whose value may be a list, of which the items are to be read."""
        rewritten = self.rewrite(node)
        if isinstance(node, _MAY_BE_LISTS):
            return call("using", rewritten, origin=node)
        return rewritten

    def rewrite_Subscript(self, node: ast.Subscript) -> ast.expr:
        value, index = self.used(node.value), self.rewrite(node.slice)
        if isinstance(node.ctx, ast.Load) and isinstance(node.slice, _MAY_BE_LISTS):
            return call("item_at", value, index, origin=node)
        return changed(node, value=value, slice=index)

    def rewrite_Starred(self, node: ast.Starred) -> ast.expr:
        if isinstance(node.ctx, ast.Load):
            return changed(node, value=self.used(node.value))
        return self.rewrite_parts(node)

    def rewrite_keyword(self, node: ast.keyword) -> ast.keyword:
        return changed(node, value=self.used(node.value))

    def rewrite_BinOp(self, node: ast.BinOp) -> ast.expr:
        if not isinstance(node.op, (ast.Add, ast.Mult)):
            return self.rewrite_parts(node)
        return changed(node, left=self.used(node.left), right=self.used(node.right))

    def rewrite_Assign(self, node: ast.Assign) -> ast.stmt:
        if not any(isinstance(target, (ast.Tuple, ast.List)) for target in node.targets):
            return self.rewrite_parts(node)
        return changed(node, targets=self.rewrite(node.targets), value=self.used(node.value))

    def rewrite_AugAssign(self, node: ast.AugAssign) -> ast.stmt:
        return changed(node, target=self.rewrite(node.target), value=self.used(node.value))

    def test(self, node: ast.expr) -> ast.expr:
        """Rewrite an expression of which only the truth matters, to a bool or a bool scalar."""
        if isinstance(node, ast.BoolOp) and not _binds(*node.values[1:]):
            return self._short_circuit(node, [self.test(value) for value in node.values])
        if isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.Not):
            return self.rewrite(node)
        return call("truth", self.rewrite(node), origin=node)

    def _short_circuit(self, node: ast.BoolOp, values: list[ast.expr]) -> ast.expr:
        result = values[-1]
        for value in reversed(values[:-1]):
            name = "and_" if isinstance(node.op, ast.And) else "or_"
            result = call(name, value, thunk(result), origin=node)
        return result

    def _python_only(self, node: ast.expr, reason: str) -> ast.expr:
        return call("python_only", self.rewrite(node), ast.Constant(reason), origin=node)

    def rewrite_BoolOp(self, node: ast.BoolOp) -> ast.expr:
        if not _binds(*node.values[1:]):
            return self._short_circuit(node, self.rewrite(node.values))
        guards = [self._python_only(value, "binding") for value in node.values[:-1]]
        return changed(node, values=[*guards, self.rewrite(node.values[-1])])

    def rewrite_UnaryOp(self, node: ast.UnaryOp) -> ast.expr:
        if isinstance(node.op, ast.Not):
            return call("not_", self.test(node.operand), origin=node)
        return self.rewrite_parts(node)

    def rewrite_IfExp(self, node: ast.IfExp) -> ast.expr:
        body, orelse = self.rewrite(node.body), self.rewrite(node.orelse)
        if _binds(node.body, node.orelse):
            test = self._python_only(node.test, "binding")
            return changed(node, test=test, body=body, orelse=orelse)
        chosen = call("select", self.test(node.test), thunk(body), thunk(orelse), origin=node)
        return at(ast.Call(chosen, [], []), node)

    def rewrite_Compare(self, node: ast.Compare) -> ast.expr:
        if len(node.ops) == 1 and not isinstance(node.ops[0], (ast.Is, ast.IsNot)):
            left, right = self.used(node.left), self.used(node.comparators[0])
            return changed(node, left=left, comparators=[right])
        if len(node.ops) == 1 or _binds(*node.comparators):
            return self.rewrite_parts(node)
        links: list[ast.expr] = []
        for operator, operand in zip(node.ops, node.comparators, strict=True):
            links += [ast.Constant(type(operator).__name__), thunk(self.rewrite(operand))]
        return call("compare", self.rewrite(node.left), *links, origin=node)

    def rewrite_comprehension(self, node: ast.comprehension) -> ast.comprehension:
        filters = [self._python_only(test, "filter") for test in node.ifs]
        return changed(node, iter=self.used(node.iter), ifs=filters)

    def rewrite_ListComp(self, node: ast.ListComp | ast.GeneratorExp) -> ast.expr:
        clause, *others = node.generators
        inside = [item for part in (node.elt, *clause.ifs) for item in ast.walk(part)]
        # A closure shares one variable with all the items, and `:=` binds outside.
        called = [item.func for item in inside if isinstance(item, ast.Call)]
        escapes = any(isinstance(item, ast.Lambda) and item not in called for item in inside)
        if others or escapes or any(isinstance(item, ast.NamedExpr) for item in inside):
            return self.rewrite_parts(node)

        def for_one_item(value: ast.expr) -> ast.expr:
            once = ast.comprehension(clause.target, ast.Tuple([load(_ITEM)], ast.Load()), [], 0)
            return at(ast.Lambda(arguments(_ITEM), at(ast.ListComp(value, [once]), node)), node)

        test: ast.expr = ast.Constant(None)
        if clause.ifs:
            every = at(ast.BoolOp(ast.And(), clause.ifs), node) if clause.ifs[1:] else clause.ifs[0]
            test = for_one_item(self.test(every))
        name = "list_of" if isinstance(node, ast.ListComp) else "generator_of"
        element = for_one_item(self.rewrite(node.elt))
        return call(name, self.iterable(clause.iter), element, test, origin=node)

    rewrite_GeneratorExp = rewrite_ListComp

    def rewrite_Attribute(self, node: ast.Attribute) -> ast.expr:
        owner = self.used(node.value) if node.attr in _LIST_METHODS else self.rewrite(node.value)
        if isinstance(node.ctx, ast.Store):
            name = ast.Constant(mangle(node.attr, self.class_name))
            owner = call("storing", owner, name, origin=node)
        return changed(node, value=owner)

    def rewrite_Call(self, node: ast.Call) -> ast.expr:
        name = node.func.id if isinstance(node.func, ast.Name) else ""
        if _READ_THE_FRAME.get(name) == len(node.args) and not node.keywords:
            raise Unconvertible(f"it calls {name}(), which depends on its local names")
        if name == "super" and not node.args and self.first_parameter:
            # The short form reads the first argument of the frame, which a branch lacks.
            return changed(node, args=[load("__class__"), load(self.first_parameter)])
        return changed(
            node,
            func=call("convert", self.rewrite(node.func), origin=node.func),
            args=[self.used(value) for value in node.args],
            keywords=self.rewrite(node.keywords),
        )

    def iterable(self, node: ast.expr) -> ast.expr:
        """Rewrite what a `for` runs over, where `zip` and its kin may be staged."""
        if not isinstance(node, ast.Call) or getattr(node.func, "id", "") not in _ITERATORS:
            return self.rewrite(node)
        return changed(
            node,
            func=call("iterator", node.func, origin=node.func),
            args=[self.iterable(value) for value in node.args],
            keywords=self.rewrite(node.keywords),
        )


_ITERATORS = frozenset({"enumerate", "zip", "reversed"})

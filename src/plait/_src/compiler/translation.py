"""Native functions, written in the subset of Python that `native` describes, to LLVM IR."""

from __future__ import annotations

import ast
from types import FunctionType
from typing import Any

from plait._src.compiler.assembly import Function, Module, Operand
from plait._src.compiler.blocks import Variable
from plait._src.compiler.engine import PREFIX, SHARED_PREFIX
from plait._src.compiler.linking import is_copied, is_inlined, name_of, source_of
from plait._src.compiler.native import Intrinsic, Storage, is_unhurried
from plait._src.compiler.target import Target

_ARITHMETIC: dict[type, str] = {
    ast.Add: "add",
    ast.Sub: "sub",
    ast.Mult: "mul",
    ast.FloorDiv: "sdiv",
    ast.Mod: "srem",
    ast.LShift: "shl",
    ast.RShift: "ashr",
    ast.BitAnd: "and",
    ast.BitOr: "or",
    ast.BitXor: "xor",
}
_COMPARISONS: dict[type, str] = {
    ast.Eq: "eq",
    ast.NotEq: "ne",
    ast.Lt: "slt",
    ast.LtE: "sle",
    ast.Gt: "sgt",
    ast.GtE: "sge",
}


class Translation:
    """One module, with `root` and copies of its helpers."""

    def __init__(self, root: Any, target: Target) -> None:
        self.module, self.target = Module(), target
        self._functions = [root]
        for function in self._functions:
            _FunctionTranslator(self, function)

    def text(self) -> str:
        root, *copies = [function.text() for function in self.module.functions]
        opening = "noinline optnone {" if is_unhurried(self._functions[0]) else "{"
        root = root.replace(PREFIX, SHARED_PREFIX, 1).replace("{", opening, 1)
        parts = [*self.module.declarations, root]
        for function, copy in zip(self._functions[1:], copies, strict=True):
            copy = copy.replace("define", "define internal", 1)
            own = "alwaysinline {" if is_inlined(function) else opening
            parts.append(copy.replace("{", own, 1))
        return "\n".join(parts)

    def symbol_of(self, function: Any, user: Any) -> str:
        symbol = f"@{SHARED_PREFIX}{name_of(function)}"
        if function is self._functions[0]:
            return symbol
        if is_copied(function, user):
            if function not in self._functions:
                self._functions.append(function)
            return f"@{PREFIX}{name_of(function)}"
        parameters = ", ".join(["i64"] * function.__code__.co_argcount)
        self.module.declarations[f"declare i64 {symbol}({parameters})"] = None
        return symbol

    def global_named(self, name: str) -> str:
        symbol = f"@{SHARED_PREFIX}{name}"
        self.module.declarations[f"{symbol} = external global i64, align 64"] = None
        return symbol


class _FunctionTranslator:
    def __init__(self, translation: Translation, function: FunctionType) -> None:
        definition = ast.parse(source_of(function)).body[0]
        assert isinstance(definition, ast.FunctionDef)
        names = [argument.arg for argument in definition.args.args]
        self.translation, self.function, self.namespace = (
            translation,
            function,
            function.__globals__,
        )
        self.f: Function = translation.module.function(name_of(function), names, "i64")
        self.variables: dict[str, Variable] = {n: self.f.variable("i64", f"%{n}") for n in names}
        self.loop_ends: list[str] = []
        self.block(definition.body)

    def block(self, statements: list[ast.stmt]) -> None:
        for statement in statements:
            self.statement(statement)

    def statement(self, node: ast.stmt) -> None:
        f = self.f
        match node:
            case ast.Expr(ast.Constant(str())):
                pass
            case ast.Expr(value):
                self.value(value)
            case ast.Assign([ast.Tuple(targets)], ast.Tuple(values)):
                for target, word in zip(targets, list(map(self.value, values)), strict=True):
                    self.assign(target, word)
            case ast.Assign([target], value) | ast.AnnAssign(target, _, ast.expr() as value):
                self.assign(target, self.value(value))
            case ast.AugAssign(target, operator, value):
                self.assign(target, self.value(ast.BinOp(target, operator, value)))
            case ast.If(test, body, otherwise):
                for holds in f.either(self.truth(test)):
                    self.block(body if holds else otherwise)
            case ast.While(test, body, []):
                top, end = f.label(), f.label()
                f.jump(top)
                f.branch(self.truth(test), end)
                self.loop_ends.append(end)
                self.block(body)
                f.jump(top, self.loop_ends.pop())
            case ast.For(target, ast.Call(ast.Name("range"), bounds), body, []):
                words = list(map(self.value, bounds))
                self.loop_ends.append(f.label())
                with f.loop(*([0, *words] if len(words) == 1 else words)) as index:
                    self.assign(target, index)
                    self.block(body)
                f.jump(self.loop_ends.pop())
            case ast.Break():
                f.jump(self.loop_ends[-1], f.label())
            case ast.Return(value):
                f.leave(0 if value is None else self.value(value))
            case _:
                raise SyntaxError(f"Native code cannot contain `{ast.unparse(node)}`.")

    def assign(self, target: ast.expr, word: Operand) -> None:
        if isinstance(target, ast.Subscript):
            self.f.do(f"store i64 {word}, ptr {self.place(target)}")
            return
        assert isinstance(target, ast.Name)
        if target.id not in self.variables:
            self.variables[target.id] = self.f.variable("i64")
        self.f.set(self.variables[target.id], word)

    def place(self, node: ast.Subscript) -> str:
        start = self.f.pointer(self.value(node.value))
        return self.f.advance(start, self.value(node.slice), "i64")

    def truth(self, node: ast.expr) -> str:
        match node:
            case ast.Compare(left, [kind], [right]):
                return self.f.compare(_COMPARISONS[type(kind)], self.value(left), self.value(right))
            case ast.UnaryOp(ast.Not(), operand):
                return self.f.compare("eq", self.value(operand), 0)
        return self.f.compare("ne", self.value(node), 0)

    def value(self, node: ast.expr) -> Operand:
        f = self.f
        match node:
            case ast.Constant(int(number)):
                return int(number)
            case ast.Name(name):
                return f.get(self.variables[name]) if name in self.variables else self.named(name)
            case ast.Attribute(ast.Name(module), name):
                return int(getattr(self.namespace[module], name))
            case ast.Subscript():
                return f.value(f"load i64, ptr {self.place(node)}")
            case ast.BinOp(left, operator, right):
                return f.integer(_ARITHMETIC[type(operator)], self.value(left), self.value(right))
            case ast.UnaryOp(ast.USub(), operand):
                return f.integer("sub", 0, self.value(operand))
            case ast.UnaryOp(ast.Not()) | ast.Compare(_, [_]):
                return f.value(f"zext i1 {self.truth(node)} to i64")
            case ast.BoolOp(operator, [first, *rest]):
                later = rest[0] if len(rest) == 1 else ast.BoolOp(operator, rest)
                if isinstance(operator, ast.And):
                    return self.value(ast.IfExp(first, later, ast.Constant(0)))
                return self.value(ast.IfExp(first, ast.Constant(1), later))
            case ast.IfExp(test, chosen, otherwise):
                result = f.variable("i64")
                for holds in f.either(self.truth(test)):
                    f.set(result, self.value(chosen if holds else otherwise))
                return f.get(result)
            case ast.Call(callee, arguments, []):
                return self.call(callee, list(map(self.value, arguments)))
        raise SyntaxError(f"Native code cannot contain `{ast.unparse(node)}`.")

    def named(self, name: str) -> Operand:
        found = self.namespace[name]
        if isinstance(found, int):
            return found
        if isinstance(found, Storage):
            symbol = self.translation.global_named(f"{found.module}.{name}")
        else:
            symbol = self.translation.symbol_of(found, self.function)
        return self.f.value(f"ptrtoint ptr {symbol} to i64")

    def call(self, callee: ast.expr, words: list[Operand]) -> Operand:
        f, typed = self.f, [("i64", word) for word in words]
        if isinstance(callee, ast.Attribute):
            return f.call("i64", f"{SHARED_PREFIX}c.{callee.attr}", *typed)
        assert isinstance(callee, ast.Name)
        if callee.id in ("min", "max"):
            return f.call("i64", f"llvm.s{callee.id}.i64", *typed)
        found = self.namespace[callee.id]
        if not isinstance(found, Intrinsic):
            symbol = self.translation.symbol_of(found, self.function)
        elif found.name == "call":
            symbol = f.pointer(words.pop(0))
        else:
            return _intrinsic(f, self.translation.target, found.name, words)
        return f.value(f"call i64 {symbol}({', '.join(f'i64 {word}' for word in words)})")


def _intrinsic(f: Function, target: Target, name: str, words: list[Operand]) -> Operand:
    typed: list[tuple[str, Operand]] = [("i64", word) for word in words]
    match name, words:
        case "stack", [count]:
            return f.value(f"ptrtoint ptr {f.reserve(f'[{count} x i64]')} to i64")
        case "load_integer", [address, int(size)]:
            small = f.value(f"load i{8 * size}, ptr {f.pointer(address)}")
            return f.value(f"sext i{8 * size} {small} to i64")
        case "store_integer", [address, int(size), word]:
            small = f.value(f"trunc i64 {word} to i{8 * size}")
            f.do(f"store i{8 * size} {small}, ptr {f.pointer(address)}")
            return 0
        case "low_half", [word]:
            return f.integer("ashr", f.integer("shl", word, 32), 32)
        case "bit_length", _:
            return f.integer("sub", 64, f.call("i64", "llvm.ctlz.i64", *typed, ("i1", 0)))
        case "saturating_add", _:
            return f.call("i64", "llvm.sadd.sat.i64", *typed)
        case "saturating_multiply", _:
            return f.call("i64", "llvm.smul.fix.sat.i64", *typed, ("i32", 0))
        case "atomic_load", [address]:
            return f.value(f"load atomic i64, ptr {f.pointer(address)} seq_cst, align 8")
        case "atomic_release", [address, word]:
            f.do(f"store atomic i64 {word}, ptr {f.pointer(address)} release, align 8")
            return 0
        case "atomic_add" | "atomic_exchange", [address, word]:
            kind = "add" if name == "atomic_add" else "xchg"
            return f.value(f"atomicrmw {kind} ptr {f.pointer(address)}, i64 {word} seq_cst")
        case "atomic_replace", [address, old, new]:
            pair = f.value(
                f"cmpxchg ptr {f.pointer(address)}, i64 {old}, i64 {new} seq_cst seq_cst"
            )
            return f.value(f"zext i1 {f.value(f'extractvalue {{i64, i1}} {pair}, 1')} to i64")
    return (_x86_intrinsic if target.is_x86 else _arm_intrinsic)(f, name, typed)


def _x86_intrinsic(f: Function, name: str, typed: list[tuple[str, Operand]]) -> Operand:
    if name == "pause":
        f.call("void", "llvm.x86.sse2.pause")
        return 0
    if name == "flushing":
        return f.integer("or", typed[0][1], 0x8040)
    mode = Variable("i64", f.reserve("i64"), is_in_memory=True)
    f.set(mode, typed[0][1] if typed else 0)
    instruction = {"float_mode": "stmxcsr", "set_float_mode": "ldmxcsr"}[name]
    f.call("void", f"llvm.x86.sse.{instruction}", ("ptr", mode.name))
    return f.get(mode)


def _arm_intrinsic(f: Function, name: str, typed: list[tuple[str, Operand]]) -> Operand:
    if name == "flushing":
        return f.integer("or", typed[0][1], 1 << 24)
    if name == "float_mode":
        return f.call("i64", "llvm.aarch64.get.fpcr")
    if name == "pause":
        f.call("void", "llvm.aarch64.hint", ("i32", 1))
    else:
        f.call("void", "llvm.aarch64.set.fpcr", *typed)
    return 0

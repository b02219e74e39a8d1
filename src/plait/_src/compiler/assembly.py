"""Writing LLVM IR as text. Values are their names."""

from __future__ import annotations

import itertools
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from plait._src.compiler.blocks import Blocks, Variable
from plait._src.compiler.engine import PREFIX

Operand = str | int
"""The name of a value, or a literal."""


def _write_copy_few() -> str:
    """It moves the first and the last piece of the largest size that fits, which may overlap."""
    head = "preserve_allcc void @copy_few(ptr %target, ptr %source, i64 %count)"
    lines = [f"define internal {head} nounwind noinline {{"]
    for size in (64, 32, 16, 8, 4, 2, 1):
        lines += [
            f"%fits{size} = icmp uge i64 %count, {size}",
            f"br i1 %fits{size}, label %move{size}, label %below{size}",
            f"move{size}:",
            f"%rest{size} = sub i64 %count, {size}",
        ]
        # Vector moves would end in a `vzeroupper`, which clears the caller's registers.
        piece = min(size, 8)
        for start, further in itertools.product(("0", f"%rest{size}"), range(0, size, piece)):
            name = f"%piece{len(lines)}"
            lines += [
                f"{name}.offset = add i64 {start}, {further}",
                f"{name}.from = getelementptr i8, ptr %source, i64 {name}.offset",
                f"{name}.to = getelementptr i8, ptr %target, i64 {name}.offset",
                f"{name} = load volatile i{8 * piece}, ptr {name}.from, align 1",
                f"store volatile i{8 * piece} {name}, ptr {name}.to, align 1",
            ]
        lines += ["ret void", f"below{size}:"]
    return "\n".join([*lines, "ret void", "}"])


_COPY_FEW = _write_copy_few()


class Module:
    def __init__(self) -> None:
        self.declarations: dict[str, None] = {}
        self.functions: list[Function] = []

    def function(self, name: str, parameters: Sequence[str], result: str = "void") -> Function:
        """A new exported function whose parameters, `%name`, are all 64-bit integers."""
        self.functions.append(Function(self, name, parameters, result))
        return self.functions[-1]

    def text(self) -> str:
        return "\n".join([*self.declarations, *(function.text() for function in self.functions)])


class Function:
    def __init__(self, module: Module, name: str, parameters: Sequence[str], result: str) -> None:
        self.module, self.result = module, result
        listed = ", ".join(f"i64 %{parameter}" for parameter in parameters)
        self._head = f"define {result} @{PREFIX}{name}({listed}) nounwind {{"
        self._blocks = Blocks()
        self._first_lines = self._blocks.current.lines
        self._count = 0

    def text(self) -> str:
        end = "ret void" if self.result == "void" else f"ret {self.result} 0"
        return "\n".join([self._head, self._blocks.text(), end, "}"])

    def _fresh(self, stem: str) -> str:
        self._count += 1
        return f"{stem}.{self._count}"

    def do(self, instruction: str) -> None:
        self._blocks.current.lines.append(instruction)

    def value(self, instruction: str) -> str:
        name = self._fresh("%v")
        self._blocks.current.lines.append(f"{name} = {instruction}")
        return name

    def call(self, result: str, name: str, *arguments: tuple[str, Operand]) -> str:
        """Call a function that is defined elsewhere, declaring it if need be."""
        types = ", ".join(kind for kind, _ in arguments)
        self.module.declarations[f"declare {result} @{name}({types})"] = None
        text = f"call {result} @{name}({', '.join(f'{kind} {x}' for kind, x in arguments)})"
        if result == "void":
            self.do(text)
            return ""
        return self.value(text)

    def integer(self, operation: str, left: Operand, right: Operand) -> str:
        return self.value(f"{operation} i64 {left}, {right}")

    def add(self, left: Operand, right: Operand) -> str:
        return self.integer("add", left, right)

    def multiply(self, left: Operand, right: Operand) -> str:
        return self.integer("mul", left, right)

    def compare(self, predicate: str, left: Operand, right: Operand) -> str:
        return self.integer(f"icmp {predicate}", left, right)

    def smaller(self, left: Operand, right: Operand) -> str:
        return self.call("i64", "llvm.smin.i64", ("i64", left), ("i64", right))

    def pointer(self, address: Operand) -> str:
        return self.value(f"inttoptr i64 {address} to ptr")

    def advance(self, pointer: str, count: Operand, element: str = "i8") -> str:
        return self.value(f"getelementptr {element}, ptr {pointer}, i64 {count}")

    def word(self, address: Operand, index: Operand) -> str:
        """The 64-bit integer at `address + 8 * index`."""
        return self.value(f"load i64, ptr {self.advance(self.pointer(address), index, 'i64')}")

    def copy_few(self, target: str, source: str, count: str) -> None:
        """Copy from 1 to 128 bytes, in a call that disturbs no register."""
        self.module.declarations[_COPY_FEW] = None
        self.do(f"call preserve_allcc void @copy_few(ptr {target}, ptr {source}, i64 {count})")

    def prefetch(self, pointer: str) -> None:
        """Into the second-level cache. Any address will do."""
        self.call("void", "llvm.prefetch.p0", ("ptr", pointer), ("i32", 0), ("i32", 2), ("i32", 1))

    def fetch_early(self, pointer: str, to_write: bool = False) -> None:
        """Into the first-level cache, and `to_write` out of the caches of other cores."""
        hints = ("i32", int(to_write)), ("i32", 3), ("i32", 1)
        self.call("void", "llvm.prefetch.p0", ("ptr", pointer), *hints)

    def reserve(self, kind: str) -> str:
        """Room on the stack."""
        slot = self._fresh("%slot")
        self._first_lines.insert(0, f"{slot} = alloca {kind}")
        return slot

    def variable(self, kind: str, initial: Operand | None = None) -> Variable:
        variable = Variable(kind, self._fresh("variable"))
        if initial is not None:
            self.set(variable, initial)
        return variable

    def get(self, variable: Variable) -> str:
        if variable.is_in_memory:
            return self.value(f"load {variable.type}, ptr {variable.name}")
        return self._blocks.read(variable, self._blocks.current)

    def set(self, variable: Variable, value: Operand) -> None:
        if variable.is_in_memory:
            self.do(f"store {variable.type} {value}, ptr {variable.name}")
        else:
            self._blocks.current.values[variable] = str(value)

    def label(self) -> str:
        return self._fresh("block")

    def jump(self, label: str, then_start: str | None = None) -> None:
        """End this block with a jump, and carry on at `then_start`, or else at `label`."""
        self._blocks.end(f"br label %{label}", (label,), then_start or label)

    def leave(self, result: Operand = "") -> None:
        """Return. What follows is not reached, up to the next label."""
        self._blocks.end(f"ret {self.result} {result}", (), self.label())

    def _choose(self, condition: str, yes: str, no: str, following: str) -> None:
        self._blocks.end(f"br i1 {condition}, label %{yes}, label %{no}", (yes, no), following)

    def branch(self, condition: str, otherwise: str) -> None:
        """Carry on if `condition` holds."""
        onward = self.label()
        self._choose(condition, onward, otherwise, onward)

    @contextmanager
    def when(self, condition: str) -> Iterator[None]:
        after = self.label()
        self.branch(condition, after)
        yield
        self.jump(after)

    def either(self, condition: str) -> Iterator[bool]:
        """Loop over this to write both sides of a branch: first `True`, then `False`."""
        otherwise, after = self.label(), self.label()
        self.branch(condition, otherwise)
        yield True
        self.jump(after, otherwise)
        yield False
        self.jump(after)

    @contextmanager
    def loop(self, start: Operand, stop: Operand, step: Operand = 1) -> Iterator[str]:
        counter, top, after = self.variable("i64", start), self.label(), self.label()
        self.branch(self.compare("slt", start, stop), after)
        self.jump(top)
        index = self.get(counter)
        yield index
        following = self.integer("add nsw", index, step)
        self.set(counter, following)
        self._choose(self.compare("slt", following, stop), top, after, after)


KERNEL_PARAMETERS = ("registers", "operands", "row", "row_end", "column", "column_end", "scratch")
"""Every kernel works on one tile of rows and columns. `operands` lists the numbers of the
driver's registers that hold its arguments."""


class Arguments:
    """Reads a kernel's arguments, in order."""

    def __init__(self, function: Function) -> None:
        self._function, self._position = function, 0

    def register_number(self) -> str:
        self._position += 1
        return self._function.word("%operands", self._position - 1)

    def integer(self) -> str:
        return self._function.word("%registers", self.register_number())

    def data(self) -> str:
        """A pointer to the elements of a block, whose second word is their address."""
        return self._function.pointer(self._function.word(self.integer(), 1))

    def handed(self) -> str:
        """The pointer in the first word of scratch memory."""
        return self._function.pointer(self._function.word("%scratch", 0))

    def register(self) -> str:
        """A pointer to the register itself, for reporting a failure."""
        function = self._function
        return function.advance(function.pointer("%registers"), self.register_number(), "i64")

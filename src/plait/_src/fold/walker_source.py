"""Writing the Python source that walks examples for one tree of blocks.

Nothing of the user's enters the source: it is reached through the names `c0`, `c1` and so on.
"""

from __future__ import annotations

import collections
import contextlib
import re
from collections.abc import Callable, Collection, Iterator, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

import numpy as np

from plait._src.core.tensor import Tensor
from plait._src.fold.machine import Implementation
from plait._src.fold.model import Kind, Operation
from plait._src.fold.result_types import ResultType, SequenceType, TensorType, TupleType
from plait._src.fold.walker_support import converter

if TYPE_CHECKING:
    from plait._src.fold.blocks.base import Block

Value: TypeAlias = "str | tuple[Value, ...]"
"""An expression that has no effects and cannot fail, or a tuple that has not been built yet.

At run time a tensor is its reference on the tape, a sequence a list, and Void `None`.
"""

# A block that would lie deeper than this gets a function of its own. Python allows 20 nested loops
# and 100 levels of indentation, and the writer itself recurses on blocks.
_MOST_LOOPS = 12
_MOST_INDENTS = 50
_MOST_BLOCKS = 24
_MOST_UNWRITTEN_WORDS = 24


class _Line(NamedTuple):
    indent: int
    text: str
    block: Block
    callee: int | None = None
    """For a call, `text` has `{}` where the call goes."""
    argument: str = ""


class Source(NamedTuple):
    text: str
    blocks: list[Block]
    """The block that each line is for."""


class Writer:
    """Blocks write their code through this, and it gathers the parts of the `Model` as they do."""

    def __init__(self, targets: Collection[Block], metric_names: Sequence[str]) -> None:
        self.constants: dict[str, Any] = {}
        self.shared: list[list[Any]] = []
        self.operations: list[Operation] = []
        self.implementations: list[Implementation] = []
        self._targets = targets
        self._metrics = {name: number for number, name in enumerate(metric_names)}
        self._kinds: dict[TensorType, int] = {}
        self._zeros: dict[TensorType, str] = {}
        self._numbers: dict[Block, int] = {}
        self._waiting: collections.deque[Block] = collections.deque()
        self._functions: list[list[_Line]] = []
        # The state of the function that is being written.
        self._lines: list[_Line] = []
        self._blocks: list[Block] = []
        self._indent = self._loops = self._variables = 0
        # Records wait here, so that neighbours go on the tape together.
        self._unwritten: list[str] = []
        self._start = ""

    # Statements

    def line(self, text: str) -> None:
        """A statement that neither touches the tape nor changes a variable that holds a tensor."""
        self._lines.append(_Line(self._indent, text, self._blocks[-1]))

    def variable(self) -> str:
        self._variables += 1
        return f"v{self._variables}"

    def variables(self, held: ResultType) -> Value:
        """New variables for a value of the type `held`."""
        if isinstance(held, TupleType):
            return tuple(map(self.variables, held))
        return self.variable()

    def bind(self, expression: str) -> str:
        name = self.variable()
        self.line(f"{name} = {expression}")
        return name

    def assign(self, variables: Value, value: Value) -> None:
        self._flush()
        pairs = list(self._pairs(variables, value))
        if pairs:
            self.line(" = ".join(", ".join(side) for side in zip(*pairs, strict=True)))

    def _pairs(self, variables: Value, value: Value) -> Iterator[tuple[str, str]]:
        if isinstance(variables, tuple) and isinstance(value, tuple):
            for pair in zip(variables, value, strict=True):
                yield from self._pairs(*pair)
        else:
            yield self.text(variables), self.text(value)

    @contextlib.contextmanager
    def suite(self, header: str) -> Iterator[None]:
        """Variables that are made inside it must not be used after it."""
        self._flush()
        self.line(f"{header}:")
        variables, length = self._variables, len(self._lines)
        self._indent += 1
        yield
        self._flush()
        if len(self._lines) == length:
            self.line("pass")
        self._indent -= 1
        # Using the names again keeps frames small, and deep examples hold many frames.
        self._variables = variables

    @contextlib.contextmanager
    def loop(self, header: str) -> Iterator[None]:
        self._loops += 1
        with self.suite(header):
            yield
        self._loops -= 1

    # Values

    def constant(self, value: Any) -> str:
        name = f"c{len(self.constants)}"
        self.constants[name] = value
        return name

    def text(self, value: Value) -> str:
        if isinstance(value, str):
            return value
        return f"({''.join(f'{self.text(item)}, ' for item in value)})"

    def named(self, value: Value) -> str:
        """`value` as one object, however often it is mentioned."""
        return value if isinstance(value, str) else self.bind(self.text(value))

    def spread(self, value: Value, count: int) -> tuple[Value, ...]:
        """The items of a tuple."""
        if isinstance(value, tuple):
            return value
        items = tuple(self.variable() for _ in range(count))
        self.line(f"{self.text(items)} = {value}")
        return items

    def references(self, held: ResultType, value: Value) -> list[tuple[TensorType, str]]:
        """The leaves of a tensor or a tuple, which may have Void among its items."""
        if isinstance(held, TupleType):
            pairs = zip(held, self.spread(value, len(held)), strict=True)
            return [leaf for pair in pairs for leaf in self.references(*pair)]
        return [(held, self.text(value))] if isinstance(held, TensorType) else []

    # Leaves

    def kind(self, row: TensorType) -> int:
        if row not in self._kinds:
            self._kinds[row] = len(self._kinds)
            self.shared.append([])
        return self._kinds[row]

    def kinds(self) -> tuple[Kind, ...]:
        pairs = zip(self._kinds, self.shared, strict=True)
        return tuple(Kind(row.dtype, row.shape, shared=len(shared)) for row, shared in pairs)

    def share(self, row: TensorType, tensor: Any) -> str:
        shared = self.shared[self.kind(row)]
        shared.append(tensor)
        return str(-len(shared))

    def zeros(self, wanted: ResultType) -> Value:
        if isinstance(wanted, TupleType):
            return tuple(map(self.zeros, wanted))
        if not isinstance(wanted, TensorType):
            return "[]" if isinstance(wanted, SequenceType) else "None"
        if wanted not in self._zeros:
            zeros = np.asarray(wanted)
            if zeros.dtype.hasobject:
                zeros.fill(b"")
            self._zeros[wanted] = self.share(wanted, zeros)
        return self._zeros[wanted]

    def leaf(self, row: TensorType, expression: str) -> str:
        """A constant, from an expression whose value fits `row` and will not change."""
        pool = f"pool{self.kind(row)}"
        self.line(f"{pool}.append({expression})")
        return self.bind(f"-len({pool})")

    def convert(self, row: TensorType, value: str) -> str:
        """A constant, from any Python value."""
        converted = f"{self.constant(converter(row))}({value})"
        test = None if row.shape else _plain_number_test(row, value)
        return self.leaf(row, f"{value} if {test} else {converted}" if test else converted)

    # Records

    def operate(
        self,
        name: str,
        label: str,
        function: Callable[[list[Tensor]], list[Tensor]],
        height: int,
        arguments: Sequence[tuple[TensorType, str]],
        result: ResultType,
    ) -> Value:
        """Declares an operation, and records one use of it."""
        inputs = [row for row, _ in arguments]
        operation = self._declare(name, Implementation(label, function), height, inputs, result)
        if len(self._unwritten) > _MOST_UNWRITTEN_WORDS:
            self._flush()
        if not self._start:
            self._start = self.bind("len(tape)")
        first = len(self._unwritten)
        words = [str(len(self.operations)), *(reference for _, reference in arguments)]
        self._unwritten += words + ["0"] * (operation.width - len(words))
        places = range(first, first + len(operation.outputs))
        references = (f"{self._start} + {place}" if place else self._start for place in places)
        return result.unflatten(references, None)

    def operate_on_list(
        self,
        name: str,
        label: str,
        function: Callable[[list[Tensor]], list[Tensor]],
        inputs: Sequence[TensorType],
        arguments: str,
        result: TensorType,
    ) -> str:
        """The same for an operation of no height, whose arguments are in a list at run time."""
        self._declare(name, Implementation(label, function), 0, inputs, result)
        self._flush()
        reference = self.bind("len(tape)")
        self.line(f"tape.append({len(self.operations)})")
        self.line(f"record({arguments})")
        return reference

    def _declare(
        self,
        name: str,
        implementation: Implementation,
        height: int,
        inputs: Sequence[TensorType],
        result: Any,
    ) -> Operation:
        kinds = tuple(map(self.kind, inputs)), tuple(map(self.kind, result.terminal_types()))
        self.operations.append(Operation(name, *kinds, height))
        self.implementations.append(implementation)
        return self.operations[-1]

    def measure(self, metric_name: str, row: Value) -> None:
        # The codes of collectors follow those of all operations, so `source` fills them in.
        self._unwritten += [f"@metric{self._metrics[metric_name]}", self.text(row)]

    def label(self, metric_name: str, label: Value) -> None:
        self.line(f"labels{self._metrics[metric_name]}.append({self.text(label)})")

    def _flush(self) -> None:
        if self._unwritten:
            self.line(f"record({self.text(tuple(self._unwritten))})")
        self._unwritten, self._start = [], ""

    # Functions

    def is_target(self, block: Block) -> bool:
        """Whether a ForwardDeclaration refers to it. It is then written once, as a function."""
        return block in self._targets

    def run(self, block: Block, value: Value) -> Value:
        """Writes the code that runs `block` on `value`, and gives its output."""
        is_deep = (
            self._loops >= _MOST_LOOPS
            or self._indent >= _MOST_INDENTS
            or len(self._blocks) >= _MOST_BLOCKS
        )
        if self.is_target(block) or (is_deep and block._children):
            self._flush()
            result, callee = self.variable(), self._function_for(block)
            call = _Line(
                self._indent, f"{result} = {{}}", self._blocks[-1], callee, self.text(value)
            )
            self._lines.append(call)
            return result
        self._blocks.append(block)
        value = block._write(self, value)
        self._blocks.pop()
        return value

    def _function_for(self, block: Block) -> int:
        if block not in self._numbers:
            self._numbers[block] = len(self._numbers)
            self._waiting.append(block)
        return self._numbers[block]

    def write(self, root: Block) -> None:
        """Writes `direct0`, which runs `root`, and all that it calls."""
        self._function_for(root)
        while self._waiting:
            block = self._waiting.popleft()
            self._lines, self._blocks, self._variables = [], [block], 0
            result = block._write(self, "v0")
            self._flush()
            self.line(f"return {self.text(result)}")
            self._functions.append(self._lines)

    def source(self, first_metric_code: int) -> Source:
        """Each function that calls others comes twice.

        `direct` uses Python's stack while `room` lasts. Then `descend` takes over with `deferred`,
        a generator that yields the generator of each call and is sent its result.
        """
        calls = [any(line.callee is not None for line in lines) for lines in self._functions]
        written: list[tuple[str, Block]] = []

        def add(lines: list[_Line], is_deferred: bool) -> None:
            for indent, text, block, callee, argument in lines:
                if callee is not None:
                    call = f"direct{callee}({argument}, {'0' if is_deferred else 'room - 1'})"
                    if is_deferred and calls[callee]:
                        call = f"yield deferred{callee}({argument})"
                    text = text.format(call)
                written.append((" " * (1 + indent) + text, block))

        for block, number in self._numbers.items():
            lines = self._functions[number]
            is_deep = any(line.callee is not None and calls[line.callee] for line in lines)
            written.append((f"def direct{number}(v0, room):", block))
            if is_deep:
                written.append((f" if not room: return descend(deferred{number}(v0))", block))
            add(lines, False)
            if calls[number]:
                written.append((f"def deferred{number}(v0):", block))
                add(lines, True)
                # It must be a generator even if all its calls are direct.
                written.append((" yield", block))
        text = "".join(f"{line}\n" for line, _ in written)
        text = re.sub(r"@metric(\d+)", lambda found: str(first_metric_code + int(found[1])), text)
        return Source(text, [block for _, block in written])


def _plain_number_test(row: TensorType, value: str) -> str | None:
    """A test that `value` is a Python number that surely converts to the scalar `row`."""
    dtype = np.asarray(row).dtype
    if dtype.kind in "iu":
        return f"type({value}) is int and {np.iinfo(dtype).min} <= {value} <= {np.iinfo(dtype).max}"
    if dtype in (np.float16, np.float32, np.float64):
        most = min(float(np.finfo(dtype).max), 2.0**53)
        return f"(type({value}) is float or type({value}) is int) and {-most} <= {value} <= {most}"
    return f"type({value}) is bool" if dtype.kind == "b" else None

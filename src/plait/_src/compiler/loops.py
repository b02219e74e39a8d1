"""A nest of loops as a kernel: its structure, which decides the code, and its run-time arguments.

No stride or constant is part of the structure, and no size but those of a small window. Nests that
differ only in those share code.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

from plait._src.compiler.elementwise import COSTS
from plait._src.compiler.steps import Nest, Statement
from plait._src.compiler.views import Buffer, View, coalesce
from plait._src.core.dtypes import DType
from plait._src.shapes import proofs
from plait._src.shapes.sizes import Size, bounds, product

_ACCESS_COST = {"same": 0, "next": 3, "either": 3, "strided": 24}
_LARGEST_WINDOW = 9
_MOST_UNROLLED = 72
_FEW_COLUMNS = 16
_LONG_CHAINS = frozenset({"Exp", "Expm1", "Log", "Log1p", "Tanh"})


class Access(NamedTuple):
    """How a kernel moves through one buffer."""

    dtype: DType
    is_index: bool
    moves: tuple[bool, ...]
    """For each outer loop, whether the position depends on it."""
    inner: str
    """The stride along the vectors: 0 ("same"), 1 ("next"), "either" of those, or "strided"."""
    is_handed: bool = False
    """Its address is the first word of scratch memory: it is a product's result, in an epilogue."""


class Instruction(NamedTuple):
    """Its result is known by its place in the program."""

    operation: str
    """A statement's operation, or "Load", whose one operand is an access."""
    operands: tuple[int, ...]
    dtype: DType
    per_row: bool
    stage: int
    """The pass over a row that computes it. A reduction's result is ready for the next."""
    store: int | None = None
    """The access through which the result is written."""
    can_fail: bool = False

    @property
    def reduces(self) -> bool:
        return self.operation.islower()


class Structure(NamedTuple):
    """Loops, outermost first: `parallel` ones that make the rows, `serial` ones, the columns."""

    parallel: int
    serial: int
    columns: str
    """"none", "kept" if each column has its own result, or "reduced"."""
    is_chunked: bool
    accesses: tuple[Access, ...]
    program: tuple[Instruction, ...]
    registers: int
    """How many vectors of columns it works on side by side."""
    window: tuple[int, ...] = ()
    """The sizes of the serial loops, if they are so short that they are unrolled."""
    sweeps: bool = False
    """Columns are reduced side by side, row after row, and not one vector of them at a time."""


class Layout(NamedTuple):
    structure: Structure
    arguments: list[Size | Buffer | Statement]
    """A statement stands for the register in which its failure is reported."""
    rows: Size
    columns: Size
    cost: Size
    """Of one cell of that grid, in multiply-adds."""
    row_shape: tuple[Size, ...]
    """The points that one row covers."""
    overwritable: dict[Buffer, list[Buffer]]
    """For each output, the inputs whose memory it may take over."""


def lay_out(nest: Nest, handed: Buffer | None = None) -> Layout:
    """The epilogue of a product is `handed` its result, and has the same columns."""
    touched = list(dict.fromkeys([*nest.inputs, *nest.outputs])) or nest.views[:1]
    groups, columns = _axis_groups(nest, touched, keep_last_axis=handed is not None)
    parallel, serial, inner = (group[0].shape for group in groups)
    accesses: list[Access] = []
    arguments: list[Size | Buffer | Statement] = [*parallel, *serial, *inner]
    if nest.limit is not None:
        arguments.append(nest.limit)
    for view, *parts in zip(touched, *groups, strict=True):
        outer = parts[0].strides + parts[1].strides
        stride = parts[2].strides[0] if inner else 0
        access = Access(
            view.buffer.dtype,
            view.buffer.kind == "index",
            tuple(each != 0 for each in outer),
            _stride_class(stride),
            view.buffer is handed,
        )
        accesses.append(access)
        arguments += (
            [view.offset] if access.is_index or access.is_handed else [view.buffer, view.offset]
        )
        arguments += [each for each in outer if each != 0]
        arguments += [stride] if access.inner in ("either", "strided") else []
    program = _program(nest, {view: index for index, view in enumerate(touched)})
    arguments += [statement for statement in nest.statements if statement.failure]
    registers = _registers_for(accesses, program, inner[0] if inner else 1)
    loops = len(parallel), len(serial), columns, nest.limit is not None
    structure = Structure(*loops, tuple(accesses), tuple(program), registers)
    if columns == "kept" and serial:
        structure = _with_serial_form(structure, serial, inner[0])
    cost: Size = sum(_ACCESS_COST[access.inner] for access in accesses)
    cost += sum(COSTS.get(each.operation, 1) for each in program if each.operation != "Load")
    row_shape = (*serial, *inner)
    cost *= product(row_shape if columns == "reduced" else serial)
    width = inner[0] if columns == "kept" else 1
    overwritable = _overwritable(touched, program)
    return Layout(structure, arguments, product(parallel), width, cost, row_shape, overwritable)


def _registers_for(accesses: list[Access], program: list[Instruction], columns: Size) -> int:
    """Two keep the arithmetic units busy, or four where each result is the end of a long chain."""
    if any(access.inner == "strided" for access in accesses):
        return 1
    if type(columns) is not int:
        return 2
    if columns <= 8 or (columns < 64 and columns % 16 == 8):
        return 1
    has_chains = any(not x.per_row and x.operation in _LONG_CHAINS for x in program)
    return 4 if has_chains and (columns % 32 == 0 or columns >= 256) else 2


def _with_serial_form(structure: Structure, serial: Sequence[Any], columns: Size) -> Structure:
    """Each form combines the elements of a column in the same order."""
    if not structure.is_chunked and all(type(size) is int for size in serial):
        per_point = sum(not each.per_row for each in structure.program)
        if math.prod(serial) <= _LARGEST_WINDOW and math.prod(serial) * per_point <= _MOST_UNROLLED:
            return structure._replace(window=tuple(serial))
    return structure._replace(sweeps=not proofs.at_most(columns, _FEW_COLUMNS))


def _axis_groups(
    nest: Nest, views: list[View], keep_last_axis: bool
) -> tuple[list[list[View]], str]:
    """The views along the parallel axes, the serial axes and the vector axis."""
    rank, reduced = len(nest.shape), nest.reduced_axes
    kept = [axis for axis in range(rank) if axis not in reduced]
    if nest.limit is not None:
        # Chunking has merged the axes already, and the first of each kind has a meaning.
        last = [rank - 1]
        chosen = [axis for axis in kept if axis != rank - 1], [a for a in reduced if a != rank - 1]
        groups = [[view.axes(axes) for view in views] for axes in (*chosen, last)]
        return groups, "reduced" if rank - 1 in reduced else "kept"
    if keep_last_axis:
        last_axis = [view.axes(kept[-1:]) for view in views]
        return [coalesce(views, kept[:-1]), coalesce(views, []), last_axis], "kept"
    parallel, serial = coalesce(views, kept), coalesce(views, reduced)
    is_reduced = rank - 1 in reduced
    source = serial if is_reduced else parallel
    count = len(source[0].shape)
    if not count:
        return [parallel, serial, parallel], "none"
    rest = [view.axes(range(count - 1)) for view in source]
    inner = [view.axes([count - 1]) for view in source]
    return ([parallel, rest, inner], "reduced") if is_reduced else ([rest, serial, inner], "kept")


def _stride_class(stride: Size) -> str:
    if stride in (0, 1):
        return "next" if stride else "same"
    low, high = bounds(stride)
    return "either" if low >= 0 and high <= 1 else "strided"


def _program(nest: Nest, accesses: dict[View, int]) -> list[Instruction]:
    program: list[Instruction] = []
    results: dict[Buffer, int] = {}
    loads: dict[View, int] = {}
    stored = set(nest.outputs)
    for statement in nest.statements:
        operands = []
        for view in statement.operands:
            if view.buffer not in results and view not in loads:
                loads[view] = len(program)
                program.append(Instruction("Load", (accesses[view],), view.buffer.dtype, False, 0))
            operands.append(results[view.buffer] if view.buffer in results else loads[view])
        target = statement.target
        results[target.buffer] = len(program)
        program.append(
            Instruction(
                statement.operation,
                tuple(operands),
                target.buffer.dtype,
                statement.per_row,
                max(program[operand].stage + program[operand].reduces for operand in operands),
                accesses[target] if target in stored else None,
                statement.failure is not None,
            )
        )
    return program


def _overwritable(views: Sequence[View], program: list[Instruction]) -> dict[Buffer, list[Buffer]]:
    """An input can be overwritten if each element is read before its place is written."""
    last_read: dict[int, float] = {}
    for instruction in program:
        for operand in (
            program[o] for o in instruction.operands if instruction.operation != "Load"
        ):
            if operand.operation == "Load":
                stage = float("inf") if instruction.per_row else instruction.stage
                last_read[operand.operands[0]] = max(stage, last_read.get(operand.operands[0], 0))
    buffers = [view.buffer for view in views]
    found: dict[Buffer, list[Buffer]] = {}
    for instruction in program:
        if instruction.store is None or instruction.per_row or instruction.reduces:
            continue
        target = views[instruction.store]
        found[target.buffer] = [
            view.buffer
            for view, stage in ((views[index], stage) for index, stage in last_read.items())
            if target.is_whole
            and view.is_whole
            and stage <= instruction.stage
            and view.buffer.dtype.size == target.buffer.dtype.size
            and buffers.count(view.buffer) == 1
        ]
    return found

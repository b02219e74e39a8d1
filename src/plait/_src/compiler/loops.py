"""A nest of loops as a kernel: its structure, which decides the code, and its run-time arguments.

No stride or constant is part of the structure, and no size but those of a small window or of many
short rows. Nests that differ only in those share code.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

from plait._src.compiler.elementwise import COSTS
from plait._src.compiler.steps import Nest, Statement
from plait._src.compiler.views import Buffer, View, coalesce
from plait._src.core.dtypes import DType
from plait._src.shapes import proofs
from plait._src.shapes.sizes import Size, bounds, ceiling_divide, minimum, product

_ACCESS_COST = {"same": 0, "next": 3, "either": 3, "staged": 10, "strided": 24}
_LARGEST_WINDOW = 9
_MOST_UNROLLED = 45
_FEW_COLUMNS = 16
_SHORT_ROW = 32
_MIDDLING_ROW = 512
_MANY_ROWS = 512
_MOST_SHARING = 4
_LARGEST_SHARED_WINDOW = 64
STAGED_ROWS = 32
STAGED_COLUMNS = 256
_LONG_CHAINS = frozenset({"Exp", "Expm1", "Log", "Log1p", "Tanh", "Sin", "Cos", "Erf", "Erfc"})


class Access(NamedTuple):
    """How a kernel moves through one buffer."""

    dtype: DType
    is_index: bool
    moves: tuple[bool, ...]
    """For each outer loop, whether the position depends on it."""
    inner: str
    """The stride along the vectors: 0 ("same"), 1 ("next"), "either" of those, or "strided".

    A strided input is "staged" if it is contiguous from row to row: blocks of it are transposed
    into scratch memory first.
    """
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
    together: int = 1
    """How many neighbouring rows lie side by side in each value."""
    width: int = 0
    """The number of columns, if a row is so short that it is a single vector."""
    tail: int | None = None
    """If it is known: the columns that a row has past some multiple of the lanes."""

    @property
    def staged(self) -> list[int]:
        return [index for index, access in enumerate(self.accesses) if access.inner == "staged"]


class Layout(NamedTuple):
    structure: Structure
    arguments: list[Size | Buffer | Statement | DType]
    """A statement stands for the register in which its failure is reported, and a dtype for the
    kernel that stages it."""
    rows: Size
    columns: Size
    cost: Size
    """Of one cell of that grid, in multiply-adds."""
    row_shape: tuple[Size, ...]
    """The points that one row covers."""
    overwritable: dict[Buffer, list[Buffer]]
    """For each output, the inputs whose memory it may take over."""
    staged_block: tuple[Size, Size] = (0, 0)
    """The most rows and columns that are staged at a time."""
    run: Size = 1
    """The length of the last axis of rows."""


def lay_out(nest: Nest, handed: Buffer | None = None) -> Layout:
    """The epilogue of a product is `handed` its result, and has the same columns."""
    touched = list(dict.fromkeys([*nest.inputs, *nest.outputs])) or nest.views[:1]
    groups, columns = _axis_groups(nest, touched, keep_last_axis=handed is not None)
    is_free = handed is None and nest.limit is None
    staged = _staged_views(nest, touched, groups) if is_free else []
    parallel, serial, inner = (group[0].shape for group in groups)
    width = inner[0] if inner else 1
    grid = (*parallel[:-1], ceiling_divide(parallel[-1], STAGED_ROWS)) if staged else parallel
    accesses: list[Access] = []
    arguments: list[Size | Buffer | Statement | DType] = [*grid, *serial, *inner]
    if nest.limit is not None:
        arguments.append(nest.limit)
    for view, *parts in zip(touched, *groups, strict=True):
        outer = parts[0].strides + parts[1].strides
        stride = parts[2].strides[0] if inner else 0
        access = Access(
            view.buffer.dtype,
            view.buffer.kind == "index",
            tuple(each != 0 for each in outer),
            "staged" if view in staged else _stride_class(stride),
            view.buffer is handed,
        )
        accesses.append(access)
        arguments += (
            [view.offset] if access.is_index or access.is_handed else [view.buffer, view.offset]
        )
        arguments += [each for each in outer if each != 0]
        arguments += [stride] if access.inner not in ("same", "next") else []
    program = _program(nest, {view: index for index, view in enumerate(touched)})
    arguments += [statement for statement in nest.statements if statement.failure]
    loops = len(parallel), len(serial), columns, nest.limit is not None
    structure = Structure(
        *loops, tuple(accesses), tuple(program), _registers_for(accesses, program, width)
    )
    if handed is None and columns != "none":
        structure = _with_form(structure, parallel, serial, width)
    cost: Size = sum(_ACCESS_COST[access.inner] for access in accesses)
    cost += sum(COSTS.get(each.operation, 1) for each in program if each.operation != "Load")
    row_shape = (*serial, *inner)
    cost *= product(row_shape if columns == "reduced" else serial)
    if columns == "kept" and serial and not parallel:
        # Threads would take columns of what they wrote by rows, which needs more work to repay.
        cost //= 2
    block: tuple[Size, Size] = (0, 0)
    if staged:
        span = width if columns == "reduced" else minimum(width, STAGED_COLUMNS)
        block = minimum(parallel[-1], STAGED_ROWS), span
        arguments += [parallel[-1], *block, *(view.buffer.dtype for view in staged)]
        cost *= block[0]
    cells = product(grid), width if columns == "kept" else 1
    overwritable = _overwritable(touched, program)
    return Layout(structure, arguments, *cells, cost, row_shape, overwritable, block, *grid[-1:])


def _staged_views(nest: Nest, views: list[View], groups: list[list[View]]) -> list[View]:
    """The inputs to transpose in blocks. The axis along which they lie is made the last of rows."""
    parallel, serial, inner = groups
    if serial[0].shape or not inner[0].shape:
        return []
    picked = [x for each in nest.statements if each.operation == "Pick" for x in each.operands]
    strided = [
        (view, rows.strides)
        for view, rows, columns in zip(views, parallel, inner, strict=True)
        if view.buffer.kind != "index" and view.buffer.dtype.size >= 4 and view not in picked
        if _stride_class(columns.strides[0]) == "strided" and view not in nest.outputs
    ]
    for axis, size in enumerate(parallel[0].shape):
        found = [
            view for view, strides in strided if _stride_class(strides[axis]) in ("next", "either")
        ]
        if found and not proofs.at_most(size, 3):
            order = [other for other in range(len(parallel[0].shape)) if other != axis]
            parallel[:] = [view.axes([*order, axis]) for view in parallel]
            return found
    return []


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


def _with_form(
    structure: Structure, parallel: Sequence[Size], serial: Sequence[Size], columns: Size
) -> Structure:
    """The form of the loops. It never changes the order in which a result is summed."""
    # The end of a row is worth code of its own only where it comes round very often.
    if type(columns) is int and not proofs.at_most(product((*parallel, *serial)), _MANY_ROWS):
        is_plain = all(access.inner != "strided" for access in structure.accesses)
        if columns <= _SHORT_ROW and is_plain and (structure.columns == "kept" or not serial):
            together = 1 if serial or not parallel else _rows_per_vector(structure, columns)
            structure = structure._replace(width=columns, together=together, registers=0)
        elif columns <= _MIDDLING_ROW:
            structure = structure._replace(tail=columns % (8 * max(structure.registers, 2)))
    if structure.columns == "reduced" or not serial:
        return structure
    known = () if structure.is_chunked else tuple(size for size in serial if type(size) is int)
    points = math.prod(known) if len(known) == len(serial) else math.inf
    per_point = sum(not x.per_row and x.operation != "Load" for x in structure.program)
    if points <= _LARGEST_WINDOW and points * per_point <= _MOST_UNROLLED:
        structure = structure._replace(window=known)
    is_light = per_point <= _MOST_SHARING and _rows_share_loads(structure)
    # A long reduction is better swept, unless its few rows are the taps of a filter.
    if is_light and (points <= _LARGEST_SHARED_WINDOW or proofs.at_most(parallel[-1], 8)):
        together = 2 if proofs.at_most(parallel[-1], 2) or structure.width > 16 else 4
        if type(columns) is int and not structure.width:
            structure = structure._replace(tail=columns % 16)
        return structure._replace(together=together, registers=min(structure.registers, 2))
    is_narrow = structure.width or proofs.at_most(columns, _FEW_COLUMNS)
    return structure._replace(sweeps=not (is_narrow or structure.window))


def _rows_per_vector(structure: Structure, columns: int) -> int:
    """Rows side by side fill the lanes, and overlap each other's chains of dependent work."""
    if any(not x.per_row and x.operation in _LONG_CHAINS for x in structure.program):
        return 8 if columns <= 4 else 4 if columns <= 16 else 2
    return 4 if columns <= 8 else 2 if structure.columns == "reduced" else 1


def _rows_share_loads(structure: Structure) -> bool:
    """Whether neighbouring rows reduce over the same operand, such as a filter."""
    last, accesses = structure.parallel - 1, structure.accesses
    if last < structure.is_chunked or any(access.inner == "strided" for access in accesses):
        return False
    return any(not access.moves[last] and any(access.moves[last + 1 :]) for access in accesses)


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

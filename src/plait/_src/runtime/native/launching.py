"""Running kernels: cutting a grid into tiles for the pool.

How a grid is cut never changes a result, so it may depend on the number of threads.
"""

from __future__ import annotations

from plait._src.compiler.native import (
    Word,
    c,
    call,
    saturating_add,
    saturating_multiply,
    stack,
)
from plait._src.runtime.native.memory import DATA, allocate, release
from plait._src.runtime.native.pool import run_job, thread_count
from plait._src.runtime.native.registers import (
    NO_MEMORY,
    THREAD_STATE,
    WORK,
    fail,
)

# Work is counted in multiply-adds, of which a core does about 30,000 in a microsecond.
# Handing work to a distant core, and getting its results back, takes a few microseconds.
WORK_PER_THREAD = 150_000
WORK_BEFORE_RELEASING_GIL = 3_000_000
TILES_PER_THREAD = 4
COLUMN_GRAIN = 64

# The words of a grid.
REGISTERS = 0
KERNEL = 1
OPERANDS = 2
ROWS = 3
COLUMNS = 4
ROW_STEP = 5
COLUMN_STEP = 6
ACROSS = 7
GRID_WORDS = 8


def pieces(total: Word, step: Word) -> Word:
    return (total + step - 1) // step


def round_up(size: Word, grain: Word) -> Word:
    return pieces(size, grain) * grain


def account(registers: Word, work: Word) -> None:
    """Let other Python threads run once there is enough work to repay getting the GIL back."""
    registers[WORK] = saturating_add(registers[WORK], work)
    if registers[WORK] > WORK_BEFORE_RELEASING_GIL and not registers[THREAD_STATE]:
        registers[THREAD_STATE] = c.PyEval_SaveThread()


def threads_for(registers: Word, work: Word) -> Word:
    account(registers, work)
    wanted = work // WORK_PER_THREAD
    return min(thread_count(), wanted) if wanted > 1 else 1


def run_tiles(function: Word, context: Word, tiles: Word, threads: Word, scratch: Word) -> Word:
    """Each thread gets `scratch` bytes, whose first two words are zero. False without memory."""
    shares, size = min(threads, tiles), saturating_add(scratch, 127) & -128
    block: Word = 0
    if scratch:
        block = allocate(saturating_multiply(size, shares))
        if not block:
            return False
    run_job(function, context, tiles, shares, block[DATA] if block else 0, size)
    release(block)
    return True


def run_cells(grid: Word, tile: Word, scratch: Word) -> None:
    row, column = tile // grid[ACROSS] * grid[ROW_STEP], tile % grid[ACROSS] * grid[COLUMN_STEP]
    row_end = min(row + grid[ROW_STEP], grid[ROWS])
    column_end = min(column + grid[COLUMN_STEP], grid[COLUMNS])
    call(grid[KERNEL], grid[REGISTERS], grid[OPERANDS], row, row_end, column, column_end, scratch)


def launch(registers: Word, at: Word) -> Word:
    """rows, columns, cost of a cell, scratch bytes, the kernel, the address of its operands."""
    rows, columns, scratch = registers[at[1]], registers[at[2]], registers[at[4]]
    if rows <= 0 or columns <= 0:
        return at + 56
    work = saturating_multiply(saturating_multiply(rows, columns), registers[at[3]])
    threads = threads_for(registers, work)
    if threads == 1 and not scratch:
        call(at[5], registers, at[6], 0, rows, 0, columns, 0)
        return at + 56
    grid, wanted = stack(GRID_WORDS), 1 if threads == 1 else threads * TILES_PER_THREAD
    grid[REGISTERS], grid[KERNEL], grid[OPERANDS] = registers, at[5], at[6]
    grid[ROWS], grid[COLUMNS], grid[ROW_STEP] = rows, columns, pieces(rows, wanted)
    grid[COLUMN_STEP] = round_up(pieces(columns, pieces(wanted, rows)), COLUMN_GRAIN)
    grid[ACROSS] = pieces(columns, grid[COLUMN_STEP])
    tiles = pieces(rows, grid[ROW_STEP]) * grid[ACROSS]
    has_run = run_tiles(run_cells, grid, tiles, threads, scratch)
    return at + 56 if has_run else fail(registers, at, NO_MEMORY)


def launch_small(registers: Word, at: Word) -> Word:
    """literal rows, columns and work, too little to share; the kernel; its operands' address."""
    account(registers, at[3])
    call(at[4], registers, at[5], 0, at[1], 0, at[2], 0)
    return at + 48

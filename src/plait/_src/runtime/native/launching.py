"""Running kernels: cutting a grid into tiles for the pool.

How a grid is cut never changes a result, so it may depend on the number of threads.
"""

from __future__ import annotations

from plait._src.compiler.native import (
    Word,
    c,
    saturating_add,
    saturating_multiply,
    stack,
)
from plait._src.runtime.native.memory import DATA, allocate, release
from plait._src.runtime.native.pool import (
    COLUMN_STEP,
    COLUMNS,
    JOB_WORDS,
    KERNELS,
    REGISTERS,
    ROW_STEP,
    ROWS,
    SCRATCH,
    SCRATCH_BYTES,
    SHARES,
    TILES,
    run_job,
    thread_count,
)
from plait._src.runtime.native.registers import (
    NO_MEMORY,
    THREAD_STATE,
    WORK,
    fail,
)

# Work is counted in multiply-adds, of which a core does about 30,000 in a microsecond.
WORK_PER_THREAD = 60_000
WORK_BEFORE_RELEASING_GIL = 3_000_000
TILES_PER_THREAD = 4
COLUMN_GRAIN = 64

PRODUCT_ROWS = 256
PRODUCT_COLUMNS = 128
NARROWEST_PRODUCT_TILE = 32


def pieces(total: Word, step: Word) -> Word:
    return (total + step - 1) // step


def round_up(size: Word, grain: Word) -> Word:
    return pieces(size, grain) * grain


def count_tiles(job: Word) -> Word:
    return pieces(job[ROWS], job[ROW_STEP]) * pieces(job[COLUMNS], job[COLUMN_STEP])


def tile_loops(job: Word, threads: Word) -> None:
    wanted = 1 if threads == 1 else threads * TILES_PER_THREAD
    job[ROW_STEP] = pieces(job[ROWS], wanted)
    job[COLUMN_STEP] = round_up(pieces(job[COLUMNS], pieces(wanted, job[ROWS])), COLUMN_GRAIN)


def tile_product(job: Word, threads: Word, height: Word) -> None:
    """Each tile packs its own panels, so tall tiles are cheap and columns are cut first."""
    down = pieces(job[ROWS], PRODUCT_ROWS)
    job[ROW_STEP], job[COLUMN_STEP] = round_up(pieces(job[ROWS], down), height), PRODUCT_COLUMNS
    while threads > 1 and is_uneven(count_tiles(job), threads):
        if job[COLUMN_STEP] > NARROWEST_PRODUCT_TILE and job[ROW_STEP] < 2 * job[COLUMN_STEP]:
            job[COLUMN_STEP] //= 2
        elif job[ROW_STEP] > 2 * height:
            down += 1
            job[ROW_STEP] = round_up(pieces(job[ROWS], down), height)
        else:
            break


def is_uneven(tiles: Word, threads: Word) -> Word:
    return tiles < 2 * threads or (tiles % threads != 0 and tiles < 8 * threads)


def account(registers: Word, work: Word) -> None:
    """Let other Python threads run once there is enough work to repay getting the GIL back."""
    registers[WORK] = saturating_add(registers[WORK], work)
    if registers[WORK] > WORK_BEFORE_RELEASING_GIL and not registers[THREAD_STATE]:
        registers[THREAD_STATE] = c.PyEval_SaveThread()


def launch(registers: Word, at: Word) -> Word:
    """rows, columns, cost of a cell, scratch bytes, a product's strip height or 0, kernels."""
    rows, columns, following = registers[at[1]], registers[at[2]], at + 8 * (7 + 2 * at[6])
    if rows <= 0 or columns <= 0:
        return following
    work = saturating_multiply(saturating_multiply(rows, columns), registers[at[3]])
    account(registers, work)
    threads = max(min(thread_count(), work // WORK_PER_THREAD), 1)
    job, scratch = stack(JOB_WORDS), 0
    job[REGISTERS], job[KERNELS], job[ROWS], job[COLUMNS] = registers, at + 48, rows, columns
    if at[5]:
        tile_product(job, threads, at[5])
    else:
        tile_loops(job, threads)
    job[TILES] = count_tiles(job)
    job[SHARES] = min(threads, job[TILES])
    job[SCRATCH], job[SCRATCH_BYTES] = 0, saturating_add(registers[at[4]], 63) & -64
    if job[SCRATCH_BYTES]:
        scratch = allocate(saturating_multiply(job[SCRATCH_BYTES], thread_count()))
        if not scratch:
            return fail(registers, at, NO_MEMORY)
        job[SCRATCH] = scratch[DATA]
    run_job(job)
    release(scratch)
    return following

"""Instructions that time the steps of a plan, which only a profiled program has."""

from __future__ import annotations

from time import CLOCK_MONOTONIC

from plait._src.compiler.native import Word, atomic_add, c, stack


def nanoseconds() -> Word:
    moment = stack(2)
    c.clock_gettime(CLOCK_MONOTONIC, moment)
    return moment[0] * 1_000_000_000 + moment[1]


def start_clock(registers: Word, at: Word) -> Word:
    """start."""
    registers[at[1]] = nanoseconds()
    return at + 16


def stop_clock(registers: Word, at: Word) -> Word:
    """start, operations, bytes, the address of a `Tally`'s totals, that of all tallies' time."""
    elapsed = nanoseconds() - registers[at[1]]
    atomic_add(at[5], elapsed)
    atomic_add(at[4] + 8, elapsed)
    atomic_add(at[4], 1)
    atomic_add(at[4] + 16, registers[at[2]])
    atomic_add(at[4] + 24, registers[at[3]])
    return at + 48

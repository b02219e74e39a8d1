"""The registers that every plan has, and how an instruction fails."""

from __future__ import annotations

from plait._src.compiler.native import Word, c

FAILED_AT = 0  # The address of the instruction that failed.
REASON = 1
DETAIL = 2  # Two words that the error's message shows.
VALUES = 4  # The Python list through which arrays come and go.
THREAD_STATE = 5  # Not 0 while the GIL is released.
FLOAT_MODE = 6  # The caller's.
WORK = 7  # Multiply-adds since Python last had a turn.
TAKE = 8  # The address of the code that takes the variables from their cells,
GIVE_BACK = 9  # and of the code that returns them.
PAUSES = 10  # How often a loop has paused.
RESERVED = 11

# Reasons.
REFUSED = 0  # What the instruction is there to check does not hold.
NO_MEMORY = 1
RAISED = 2  # A Python exception is set.
BAD_INDEX = 3
BAD_ITEM = 4
UNSET_ITEM = 5


def fail(registers: Word, at: Word, reason: Word) -> Word:
    registers[FAILED_AT], registers[REASON] = at, reason
    return 0


def hold_gil(registers: Word) -> None:
    if registers[THREAD_STATE]:
        c.PyEval_RestoreThread(registers[THREAD_STATE])
        registers[THREAD_STATE] = 0

"""Moving variables between their cells and a plan's registers.

This is native so that no signal handler can run, or raise, while a value is in neither place.
A cell is given as the address of its `value` field.
"""

from __future__ import annotations

from plait._src.compiler.native import Word, c, flushing, low_half, set_float_mode
from plait._src.runtime.native.bridge import (
    GIVING,
    NONE,
    OBJECTS,
    array_of,
    is_sole,
    put,
    receive,
    run_code,
)
from plait._src.runtime.native.launching import account
from plait._src.runtime.native.lists import after_shape
from plait._src.runtime.native.memory import (
    COUNT,
    KEPT_ARRAY,
    KEPT_SOLE_ARRAY,
    KIND,
    SHARED_ARRAY,
    SOLE_ARRAY,
)
from plait._src.runtime.native.registers import (
    FAILED_AT,
    FLOAT_MODE,
    GIVE_BACK,
    PAUSES,
    RAISED,
    TAKE,
    VALUES,
    WORK,
    fail,
    hold_gil,
)

WORK_PER_ITERATION = 3_000
WORK_BETWEEN_PAUSES = 1_000_000_000
PAUSE_MICROSECONDS = 50


def set_lock(registers: Word, at: Word) -> Word:
    """a flag that says whether the lock is held, what it is to become, the lock's method."""
    if registers[at[1]] != at[2]:
        result = c.PyObject_CallNoArgs(at[3])
        if not result:
            return fail(registers, at, RAISED)
        c.Py_DecRef(result)
        registers[at[1]] = at[2]
    return at + 32


def take_variable(registers: Word, at: Word) -> Word:
    """result, place, dtype, cell, its `peek` method or 0 if the plan assigns to it, shape.

    A cell that the plan assigns to is left empty, so that readers wait for its lock.
    """
    cell, shape = at[4], at + 48
    array, may_write = cell[0], not at[5] and is_sole(cell[0])
    if at[5] and array == OBJECTS[NONE]:
        array = c.PyObject_CallNoArgs(at[5])
        if not array:
            return fail(registers, at, RAISED)
    else:
        c.Py_IncRef(array)
    # A block that holds a reference needs the GIL to let go of it, so the list holds the first.
    if registers[PAUSES]:
        kind = KEPT_SOLE_ARRAY if may_write else KEPT_ARRAY
    else:
        kind = SOLE_ARRAY if may_write else SHARED_ARRAY
        c.Py_IncRef(array)
        put(registers, at[2], array)
    is_taken = receive(registers, at, array, kind, shape)
    if is_taken and not at[5]:
        set_cell(cell, 0)
    c.Py_DecRef(array)
    return after_shape(shape) if is_taken else 0


def set_cell(cell: Word, array: Word) -> None:
    """Hand a reference over to a cell, or with 0 empty it."""
    old = cell[0]
    if not array:
        array = OBJECTS[NONE]
        c.Py_IncRef(array)
    cell[0] = array
    c.Py_DecRef(old)


def give_variable(registers: Word, at: Word) -> Word:
    """block, cell, dtype, literal element size, the place that it was taken through, shape."""
    block = registers[at[1]]
    if block:
        is_last = registers[PAUSES] and block[KIND] == SOLE_ARRAY and block[COUNT] == 1
        array = array_of(registers, block, at[3], at[4], at + 48, GIVING)
        if not array:
            return fail(registers, at, RAISED)
        set_cell(at[2], array)
        # Left in the list, the array would look shared after a pause, and be copied to be updated.
        if is_last and c.PyList_GetItem(registers[VALUES], at[5]) == array:
            put(registers, at[5], 0)
    return after_shape(at + 48)


def repeat(registers: Word, at: Word) -> Word:
    """distance: the jump back to the top of a loop.

    Now and then a loop pauses with its variables back in their cells, so that signal handlers
    and other threads can read them, and it can see what they assign.
    """
    account(registers, WORK_PER_ITERATION)
    if registers[WORK] < WORK_BETWEEN_PAUSES:
        return at + at[1]
    registers[WORK], registers[PAUSES] = 0, registers[PAUSES] + 1
    run_code(registers, registers[GIVE_BACK])
    if registers[FAILED_AT]:
        return 0
    set_float_mode(registers[FLOAT_MODE])
    raised = low_half(c.PyErr_CheckSignals())
    set_float_mode(flushing(registers[FLOAT_MODE]))
    if raised:
        return fail(registers, at, RAISED)
    state = c.PyEval_SaveThread()
    c.usleep(PAUSE_MICROSECONDS)
    c.PyEval_RestoreThread(state)
    run_code(registers, registers[TAKE])
    return 0 if registers[FAILED_AT] else at + at[1]


def run_routine(registers: Word, at: Word) -> Word:
    """the register that holds the address of other code, which runs with the GIL."""
    hold_gil(registers)
    run_code(registers, registers[at[1]])
    return 0 if registers[FAILED_AT] else at + 16

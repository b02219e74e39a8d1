"""Instructions for sizes, jumps, checks and blocks. Each docstring lists the operands."""

from __future__ import annotations

from plait._src.compiler.native import (
    Word,
    load_integer,
    saturating_add,
    saturating_multiply,
    store_integer,
)
from plait._src.runtime.native.memory import (
    COUNT,
    DATA,
    KEPT_SOLE_ARRAY,
    KIND,
    allocate,
    duplicate,
    release,
    retain,
)
from plait._src.runtime.native.registers import NO_MEMORY, REFUSED, fail

NO_REGISTER = -1


def stop(registers: Word, at: Word) -> Word:
    return 0


def move(registers: Word, at: Word) -> Word:
    """result, source."""
    registers[at[1]] = registers[at[2]]
    return at + 24


# Sizes saturate instead of wrapping, so one that overflows is refused as too large.
def add_sizes(registers: Word, at: Word) -> Word:
    """result, left, right; as for all arithmetic."""
    registers[at[1]] = saturating_add(registers[at[2]], registers[at[3]])
    return at + 32


def multiply_sizes(registers: Word, at: Word) -> Word:
    registers[at[1]] = saturating_multiply(registers[at[2]], registers[at[3]])
    return at + 32


def divide_sizes(registers: Word, at: Word) -> Word:
    left, right = registers[at[2]], registers[at[3]]
    if right == 0 or right == -1:
        registers[at[1]] = saturating_multiply(left, right)
    else:
        registers[at[1]] = left // right - (left % right != 0 and (left ^ right) < 0)
    return at + 32


def smaller_size(registers: Word, at: Word) -> Word:
    registers[at[1]] = min(registers[at[2]], registers[at[3]])
    return at + 32


def larger_size(registers: Word, at: Word) -> Word:
    registers[at[1]] = max(registers[at[2]], registers[at[3]])
    return at + 32


def broadcast_sizes(registers: Word, at: Word) -> Word:
    registers[at[1]] = registers[at[3]] if registers[at[2]] == 1 else registers[at[2]]
    return at + 32


def jump(registers: Word, at: Word) -> Word:
    """distance in bytes."""
    return at + at[1]


def jump_if_zero(registers: Word, at: Word) -> Word:
    """distance in bytes, value."""
    return at + 24 if registers[at[2]] else at + at[1]


def jump_if_equal(registers: Word, at: Word) -> Word:
    """distance in bytes, left, right."""
    return at + at[1] if registers[at[2]] == registers[at[3]] else at + 32


def require_a_zero(registers: Word, at: Word) -> Word:
    """count, values."""
    for index in range(at[1]):
        if not registers[at[2 + index]]:
            return at + 8 * (2 + at[1])
    return fail(registers, at, REFUSED)


def load_element(registers: Word, at: Word) -> Word:
    """result, block, literal position, literal size in bytes."""
    data, position = registers[at[2]][DATA], at[3]
    if at[4] == 8:
        registers[at[1]] = data[position]
    elif at[4] == 4:
        registers[at[1]] = load_integer(data + 4 * position, 4)
    else:
        registers[at[1]] = load_integer(data + position, 1)
    return at + 40


def store_element(registers: Word, at: Word) -> Word:
    """value, block, literal position, literal size in bytes."""
    data = registers[at[2]][DATA]
    if at[4] == 8:
        data[at[3]] = registers[at[1]]
    else:
        store_integer(data + 4 * at[3], 4, registers[at[1]])
    return at + 40


def new_block(registers: Word, at: Word) -> Word:
    """result, bytes."""
    registers[at[1]] = allocate(registers[at[2]])
    return at + 24 if registers[at[1]] else fail(registers, at, NO_MEMORY)


def reuse_block(registers: Word, at: Word) -> Word:
    """result, bytes, old block, the variable that the result is for, whether contents matter.

    The old block serves if nothing else holds it, apart from that variable.
    """
    old, size = registers[at[3]], registers[at[2]]
    holders = 1 + (at[4] != NO_REGISTER and registers[at[4]] == old)
    if old[KIND] <= KEPT_SOLE_ARRAY and old[COUNT] == holders:
        registers[at[1]] = retain(old)
    else:
        registers[at[1]] = duplicate(old, size) if at[5] else allocate(size)
    return at + 48 if registers[at[1]] else fail(registers, at, NO_MEMORY)


def copy_block(registers: Word, at: Word) -> Word:
    """result, bytes, old block."""
    registers[at[1]] = duplicate(registers[at[3]], registers[at[2]])
    return at + 32 if registers[at[1]] else fail(registers, at, NO_MEMORY)


def share_block(registers: Word, at: Word) -> Word:
    """result, source. It fails if there is no block, as in a variable that has no value."""
    registers[at[1]] = retain(registers[at[2]])
    return at + 24 if registers[at[1]] else fail(registers, at, REFUSED)


def pass_block(registers: Word, at: Word) -> Word:
    """result, source, which is left empty."""
    registers[at[1]], registers[at[2]] = registers[at[2]], 0
    return at + 24


def find_packed(registers: Word, at: Word) -> Word:
    """result, no block or one with the addresses of a value and of its packed form, a block.

    It gives the second address if the block has that value, and otherwise 0.
    """
    addresses, registers[at[1]] = registers[at[2]], 0
    if addresses and addresses[DATA][0] == registers[at[3]][DATA]:
        registers[at[1]] = addresses[DATA][1]
    return at + 32


def drop_block(registers: Word, at: Word) -> Word:
    """block, which may be empty already."""
    release(registers[at[1]])
    registers[at[1]] = 0
    return at + 16

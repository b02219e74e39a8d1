"""Attempts: machine code for the usual inputs of an op that otherwise calls its NumPy kernel.

An attempt takes the registers and a table: the address of each input's and each output's
description, and then its attributes. It gives 0 for input that it leaves to the kernel, which is
therefore the only source of errors.
"""

from __future__ import annotations

from plait._src.compiler.native import Word, call, saturating_multiply, stack
from plait._src.runtime.native.lists import match_shape, shape_bytes
from plait._src.runtime.native.memory import DATA, allocate, release

# The words of a tensor's description.
BLOCK = 0
ELEMENT_BYTES = 1
RANK = 2
SIZES = 3


def attempt(registers: Word, at: Word) -> Word:
    """where to go if it succeeds, its code, its table, and the number of inputs and of outputs."""
    if call(at[2], registers, at[3]):
        return at + at[1]
    for position in range(at[4], at[4] + at[5]):
        register = at[3][position][BLOCK]
        release(registers[register])
        registers[register] = 0
    return at + 48


def data_of(registers: Word, tensor: Word) -> Word:
    return registers[tensor[BLOCK]][DATA]


def size_of(registers: Word, tensor: Word, axis: Word) -> Word:
    return registers[tensor[SIZES + axis]]


def count_of(registers: Word, tensor: Word) -> Word:
    return shape_bytes(registers, tensor + 8 * RANK, 1)


def produce(registers: Word, tensor: Word, rank: Word, sizes: Word) -> Word:
    """The memory for an output of this shape, or 0 if there is none or the plan expects another."""
    size = tensor[ELEMENT_BYTES]
    for axis in range(rank):
        if sizes[axis] < 0:
            return 0
        size = saturating_multiply(size, sizes[axis])
    if not match_shape(registers, tensor + 8 * RANK, rank, sizes, 1):
        return 0
    block = allocate(size)
    registers[tensor[BLOCK]] = block
    return block[DATA] if block else 0


def produce_rows(registers: Word, tensor: Word, rows: Word, columns: Word) -> Word:
    """Likewise for a matrix, or for a vector, which takes no account of `columns`."""
    sizes = stack(2)
    sizes[0], sizes[1] = rows, columns
    return produce(registers, tensor, tensor[RANK], sizes)

"""The kernel of `Take`, which copies bytes and so serves every dtype."""

from __future__ import annotations

from plait._src.compiler.native import Word, c, load_integer, store_integer
from plait._src.runtime.native.memory import DATA


def take_rows(
    registers: Word,
    operands: Word,
    row: Word,
    row_end: Word,
    column: Word,
    column_end: Word,
    scratch: Word,
) -> None:
    """Operands: result, table, indices, table rows, count, row bytes, index bytes, and the
    registers for a failure and the index that caused it."""
    result, table = registers[operands[0]][DATA], registers[operands[1]][DATA]
    indices, limit, count = (
        registers[operands[2]][DATA],
        registers[operands[3]],
        registers[operands[4]],
    )
    size, is_wide = registers[operands[5]], registers[operands[6]] == 8
    outer, position = row // count, row % count
    for target in range(row, row_end):
        index = indices[position] if is_wide else load_integer(indices + 4 * position, 4)
        if index < 0 or index >= limit:
            registers[operands[7]], registers[operands[8]] = 1, index
            return
        source = table + (outer * limit + index) * size
        if size == 4:
            store_integer(result + 4 * target, 4, load_integer(source, 4))
        else:
            c.memcpy(result + target * size, source, size)
        position += 1
        if position == count:
            outer, position = outer + 1, 0

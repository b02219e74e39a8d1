"""Reading a tape back, record by record."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from plait._src.fold.model import EXAMPLE, Collector, Model, Operation


def records(
    model: Model, tape: Sequence[int]
) -> Iterator[tuple[int, Operation | Collector, Sequence[int]]]:
    """The position, reader and references of each record of a sound tape, but for `EXAMPLE`."""
    readers: list[Operation | Collector] = [*model.operations, *model.collectors]
    position = 0
    while position < len(tape):
        if tape[position] == EXAMPLE:
            position += 1
            continue
        reader = readers[tape[position] - model.operation_code(0)]
        count, width = (
            (len(reader.inputs), reader.width) if isinstance(reader, Operation) else (1, 2)
        )
        yield position, reader, tape[position + 1 : position + 1 + count]
        position += width

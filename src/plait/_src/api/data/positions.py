"""An iterator's position, as a checkpoint keeps it.

It is a vector of int64: the format's version, the number of items given, and for each random stage
its two seeds and the number of passes that it had made when the iterator started.
"""

from __future__ import annotations

import numpy as np

from plait._src.core import errors
from plait._src.core.facts import Array

ATTRIBUTE = "PLAIT_ITERATOR_POSITION"
FOREIGN = (
    "plait cannot read the state of an iterator that TensorFlow saved, so this one stays where it "
    "is. Use `dataset.skip` to go on from a known step."
)
_VERSION = 1


def saved(handle: Array) -> list[Array]:
    """The position of the iterator in `handle`."""
    taken, start = handle.item().position()
    return [np.array([_VERSION, taken, *(n for state in start for n in state)], np.int64)]


def restore(handle: Array, position: Array) -> None:
    """Move the iterator in `handle` to a position that `saved` gave."""
    cursor, numbers = handle.item(), position.ravel().tolist()
    if numbers and numbers[0] != _VERSION:
        message = f"An iterator was saved in format {numbers[0]}, and plait reads {_VERSION}."
        raise errors.unimplemented(message)
    if len(numbers) % 3 != 2 or min(numbers[1::3]) < 0:
        raise errors.DataLossError(None, None, "The saved position of an iterator is damaged.")
    start, stages = (
        list(map(tuple, np.reshape(numbers[2:], (-1, 3)).tolist())),
        cursor.position()[1],
    )
    if len(start) != len(stages):
        raise errors.invalid_argument(
            f"The saved iterator is of another dataset: it has {len(start)} stages that shuffle "
            f"or draw at random, and this one has {len(stages)}."
        )
    cursor.seek(numbers[1], start)

"""The trees, weights and constants that every version of the Tree-LSTM workloads shares."""

import itertools
import os
import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np

# (label, word number) or (label, left, right).
Tree = tuple[int, int] | tuple[int, "Tree", "Tree"]

DATA = os.environ.get("PLAIT_TEST_DATA", Path(__file__).resolve().parents[2] / "shared")
TRAIN = Path(DATA) / "sst" / "train.txt"
WORDS, EMBEDDING, UNITS, CLASSES = 18280, 300, 300, 5
BATCH, CALLS = 100, 20
RATE, ACCUMULATOR = 0.05, 0.1


def batches() -> Iterator[list[Tree]]:
    """Endless batches of parsed training trees, in a seeded order."""
    words: dict[str, int] = {}
    stack: list[list] = [[]]
    for token in re.findall(r"\(\d|\)|[^ ()\r\n]+", TRAIN.read_text(encoding="utf-8")):
        if token[0] == "(":
            stack.append([int(token[1])])
        elif token == ")":
            node = tuple(stack.pop())
            stack[-1].append(node)
        else:
            stack[-1].append(words.setdefault(token, len(words)))
    trees = [stack[0][i] for i in np.random.default_rng(0).permutation(len(stack[0]))]
    return itertools.cycle([trees[end - BATCH : end] for end in range(BATCH, len(trees), BATCH)])


def weights() -> dict[str, np.ndarray]:
    """The four matrices; every bias starts at zero.

    `leaf` gives the gates i, o, u from a word, and `branch` gives i, o, u, f_left, f_right
    from [h_left, h_right]. `out` is large so that the loss is far from log(CLASSES) and
    therefore shows a wrong state.
    """
    rng = np.random.default_rng(0)

    def normal(scale: float, *shape: int) -> np.ndarray:
        return rng.normal(0, scale, shape).astype(np.float32)

    return {
        "words": normal(1, WORDS, EMBEDDING),
        "leaf": normal(EMBEDDING**-0.5, EMBEDDING, 3 * UNITS),
        "branch": normal((2 * UNITS) ** -0.5, 2 * UNITS, 5 * UNITS),
        "out": normal(8 * UNITS**-0.5, UNITS, CLASSES),
    }

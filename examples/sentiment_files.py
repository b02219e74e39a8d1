"""The text files of the sentiment example: the treebank, and word vectors in GloVe's format."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any

import numpy as np

Tree = tuple[Any, ...]
"""`(label, word)` or `(label, left, right)`."""

# Only ASCII space separates: the treebank has no-break spaces inside words.
_TOKEN = re.compile(r"[()]|[^ \t\r\n()]+")
_LABELS = {str(label): label for label in range(5)}
_ESCAPES = {"-lrb-": "(", "-rrb-": ")"}


class BadFileError(Exception):
    pass


def _lines(path: Path) -> Iterator[tuple[int, str]]:
    try:
        with path.open(encoding="utf-8-sig") as file:
            for number, line in enumerate(file, 1):
                if text := line.strip(" \t\n"):
                    yield number, text
    except OSError as error:
        raise BadFileError(f"Cannot read {path}: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise BadFileError(f"{path} is not UTF-8 text. Unpack it, or save it as UTF-8.") from None


def _parse(line: str) -> Tree:
    open_nodes: list[list[Any]] = [[]]
    for token in _TOKEN.findall(line):
        node = open_nodes[-1]
        if token == "(":
            open_nodes.append([])
        elif len(open_nodes) == 1:
            raise ValueError(f"{token!r} is outside the tree")
        elif token == ")":
            if list(map(type, node)) not in ([int, str], [int, tuple, tuple]):
                raise ValueError("each node needs a label, and then one word or two nodes")
            open_nodes[-2].append(tuple(node))
            open_nodes.pop()
        elif node:
            word = token.lower().replace("\\", "")
            node.append(_ESCAPES.get(word, word))
        elif token in _LABELS:
            node.append(_LABELS[token])
        else:
            raise ValueError(f"the label {token!r} is not one of 0 to 4")
    if len(open_nodes) != 1 or len(open_nodes[0]) != 1:
        raise ValueError("a line needs one tree, with all its brackets closed")
    return open_nodes[0][0]


def read_trees(folder: Path, name: str) -> list[Tree]:
    """The trees of one file, whose name may be in any case. Words are in lower case."""
    if not folder.is_dir():
        raise BadFileError(f"{folder} is not a folder. Name the one that holds {name}.")
    path = next((x for x in sorted(folder.iterdir()) if x.name.lower() == name), folder / name)
    trees = []
    for number, line in _lines(path):
        try:
            trees.append(_parse(line))
        except ValueError as error:
            raise BadFileError(f"{path}, line {number}: {error}.") from None
    if not trees:
        raise BadFileError(f"{path} has no trees.")
    return trees


def words_of(trees: list[Tree]) -> Iterator[str]:
    pending = trees[::-1]
    while pending:
        tree = pending.pop()
        if len(tree) == 2:
            yield tree[1]
        else:
            pending += tree[:0:-1]


def _count_numbers(fields: list[str]) -> int:
    """How many numbers end the line, leaving at least one field for the word."""
    for count, field in enumerate(reversed(fields[1:])):
        try:
            float(field)
        except ValueError:
            return count
    return len(fields) - 1


def read_vectors(path: Path, wanted: Collection[str]) -> dict[str, np.ndarray]:
    """The vectors of the wanted words. A lower-case entry wins over other spellings."""
    vectors: dict[str, np.ndarray] = {}
    width = 0
    for number, line in _lines(path):
        line = line.replace("\t", " ")
        if not width:
            if re.fullmatch(r"\d+ \d+", line):
                continue  # The header of word2vec's text format.
            width = _count_numbers(list(filter(None, line.split(" "))))
        # Some published files have words with spaces in them.
        word = line.partition(" ")[0]
        key = word.lower()
        if width and (key not in wanted or (key in vectors and key != word)):
            continue
        fields = list(filter(None, line.split(" ")))
        if not width or _count_numbers(fields) != width:
            numbers = f"{width} numbers" if width else "numbers"
            raise BadFileError(
                f"{path}, line {number}: expected a word and {numbers}, with spaces."
            )
        if len(fields) == 1 + width:
            vectors[key] = np.array(fields[1:], np.float32)
            if not np.isfinite(vectors[key]).all():
                raise BadFileError(f"{path}, line {number}: a number is not finite.")
    if not vectors:
        raise BadFileError(f"{path} has a vector for none of the treebank's words.")
    return vectors

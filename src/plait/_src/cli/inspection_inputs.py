"""`--input NAME=batch,224,224,3`: shapes from the command line, put into a graph as it is read."""

from __future__ import annotations

import math
import re
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from plait._src.cli.models import listing, nearest
from plait._src.core.facts import Fact, with_symbolic_values
from plait._src.core.graph import Graph
from plait._src.core.naming import claimed_shape
from plait._src.core.node import Node
from plait._src.core.tensor import Tensor, fact_of
from plait._src.frontend.importer import graph_from
from plait._src.shapes.requirements import MOST_ELEMENTS, instantiate, numbers_of

_MOST_AXES = 254


class Supplied(NamedTuple):
    argument: str
    node: str
    output: int
    sizes: tuple[int | str | None, ...]


def parse_inputs(arguments: Sequence[str], keys: Mapping[str, str]) -> list[Supplied]:
    """`keys` has the name of the tensor for each input of a signature."""
    supplied: dict[tuple[str, int], Supplied] = {}
    for item in map(_parse, arguments):
        if name := keys.get(item.argument.partition("=")[0]):
            node, _, output = name.partition(":")
            item = item._replace(node=node, output=int(output))
        first = supplied.setdefault((item.node, item.output), item)
        if first is not item:
            raise ValueError(
                f"The input {item.node!r} is given twice: {first.argument!r} and {item.argument!r}."
            )
    return list(supplied.values())


def _parse(argument: str) -> Supplied:
    match = re.fullmatch(r"([^:]+)(?::([0-9]{1,9}))?=([^=]*)", argument)
    if match is None:
        raise ValueError(f"--input takes NAME=SIZE,..., such as x=batch,?,3, not {argument!r}.")
    node, output, text = match.groups()
    text = text.strip()
    text = text[1:-1].strip() if text[:1] + text[-1:] in ("[]", "()") else text
    words = text.removesuffix(",").split(",") if text else []
    sizes = tuple(_size(word.strip(), node) for word in words)
    if len(sizes) > _MOST_AXES:
        raise ValueError(f"--input gives {node!r} {len(sizes)} axes. The most is {_MOST_AXES}.")
    if math.prod(size or 1 for size in sizes if isinstance(size, int)) > MOST_ELEMENTS:
        raise ValueError(
            f"--input gives {node!r} the shape {_show(sizes)}, which is too large: "
            "a tensor has at most 2**60 elements."
        )
    return Supplied(argument, node, int(output or 0), sizes)


def _size(word: str, node: str) -> int | str | None:
    if word in ("?", "None"):
        return None
    if re.match(r"[^\d+\-.]", word):
        return word
    if re.fullmatch(r"\+?[0-9]+", word):
        if len(word) <= 100 and int(word) < 1 << 63:
            return int(word)
        problem = "is too large: a size must fit 64 bits"
    elif re.fullmatch(r"-[0-9.]+", word):
        problem = "is negative. For an open size, write a name or ?"
    else:
        problem = "is not a whole number, a name or ?"
    raise ValueError(f"--input gives {node!r} the size {word[:40]!r}, which {problem}.")


def _show(sizes: Sequence[Any]) -> str:
    return "[" + ", ".join("?" if size is None else str(size) for size in sizes) + "]"


def graph_with_inputs(graph_def: Any, supplied: Sequence[Supplied]) -> Graph:
    """The graph, with its facts inferred from the supplied shapes."""
    names = [node.name for node in graph_def.node]
    known = set(names)
    for item in supplied:
        if item.node not in known:
            inputs = [node.name for node in graph_def.node if node.op.startswith("Placeholder")]
            raise ValueError(
                f"The graph has no tensor {item.node!r}. Its inputs are {listing(inputs)}."
                + nearest(item.node, names)
            )
    shaper = _Shaper(supplied)
    while True:
        # A name may meet a number in the file after it was used as a symbol.
        count = len(shaper.numbers)
        graph = graph_from(graph_def, shaper.refine if supplied else None)
        if len(shaper.numbers) == count:
            return graph


class _Shaper:
    def __init__(self, supplied: Sequence[Supplied]) -> None:
        self.by_node: dict[str, list[Supplied]] = {}
        for item in supplied:
            self.by_node.setdefault(item.node, []).append(item)
        self.numbers: dict[str, tuple[int, str]] = {}
        """The names that the file fixes: their values, and where."""

    def refine(self, node: Node) -> None:
        for item in self.by_node.get(node.name, ()):
            if item.output >= len(node.outputs):
                raise ValueError(
                    f"The graph has no tensor '{item.node}:{item.output}': "
                    f"{item.node!r} has {len(node.outputs)} outputs."
                )
            self._supply(node.outputs[item.output], item)

    def _supply(self, tensor: Tensor, item: Supplied) -> None:
        fact, node = fact_of(tensor), tensor._node
        pattern = claimed_shape(self._merged(item, numbers_of(fact.shape)), node.graph)
        assert pattern is not None
        if fact.shape is not None:
            # A `?` keeps the formula that the graph has for that size.
            pairs = zip(pattern, fact.shape, strict=True)
            shape = instantiate(tuple(old if new is None else new for new, old in pairs))
        else:
            shape = instantiate(pattern)
        if shape != fact.shape:
            tensor._fact = with_symbolic_values(Fact(fact.dtype, shape, None, fact.content))
        if node.type.startswith("Placeholder"):
            node.attributes["shape"] = pattern

    def _merged(self, item: Supplied, stored: Sequence[int | None] | None) -> list[Any]:
        stored = [None] * len(item.sizes) if stored is None else stored
        sides = (
            f"{item.node!r} is {_show(stored)} in the file, but --input gives {_show(item.sizes)}"
        )
        if len(stored) != len(item.sizes):
            raise ValueError(f"{sides}: rank {len(stored)} against {len(item.sizes)}.")
        merged = []
        for axis, (size, number) in enumerate(zip(item.sizes, stored, strict=True)):
            if isinstance(size, str) and (number is not None or size in self.numbers):
                here = f"axis {axis} of {item.node!r}"
                value, there = self.numbers.setdefault(size, (number or 0, here))
                if number not in (None, value):
                    raise ValueError(
                        f"{size!r} must be one size, but the file makes it {value} in {there} "
                        f"and {number} in {here}."
                    )
                size = value
            elif isinstance(size, int) and number not in (None, size):
                raise ValueError(f"{sides}: {number} against {size} in axis {axis}.")
            merged.append(number if size is None else size)
        return merged

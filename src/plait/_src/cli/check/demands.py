"""What a graph requires of its inputs, in terms of their names."""

from __future__ import annotations

from collections.abc import Container, Iterable, Iterator, Sequence
from typing import Any

from plait._src.cli.check.findings import Finding, finding, short_place
from plait._src.core.graph import FunctionGraph, Graph, bodies_of
from plait._src.core.locations import Location
from plait._src.core.node import Node
from plait._src.core.tensor import Tensor, fact_of
from plait._src.shapes import sizes
from plait._src.shapes.requirements import MOST_ELEMENTS, Requirement
from plait._src.shapes.sizes import Atom, Expression, Function, Shape, Size

_MOST_INPUTS = 256
"""How far into a graph `input_labels` looks for inputs, so that it takes constant time."""


class Labels:
    """Words for the symbols of some inputs: the names that they were given, or `x.shape[0]`."""

    def __init__(self, inputs: Iterable[tuple[str, Tensor]] = ()) -> None:
        self._words: dict[Atom | None, str] = {}
        self.named: dict[str, list[str]] = {}
        """Each named size, with the places where it stands."""
        for name, tensor in inputs:
            fact = fact_of(tensor)
            for axis, size in enumerate(fact.shape or ()):
                atom, place = sizes.as_atom(size), f"{name}.shape[{axis}]"
                if given := getattr(atom, "name", None):
                    self.named.setdefault(given, []).append(place)
                self._words.setdefault(atom, given or place)
            for index, value in enumerate(fact.sizes() or () if fact.constant is None else ()):
                word = f"{name}[{index}]" if fact.shape else name
                self._words.setdefault(sizes.as_atom(value), word)
        self._words.pop(None, None)

    def cover(self, size: Size) -> bool:
        """Whether the inputs decide `size`, by a formula that is short enough to read."""
        is_sealed = any(function.kind == "sealed" for function in sizes.functions_in(size))
        return not is_sealed and all(each in self._words for each in sizes.symbols_of(size))

    def shape(self, shape: Shape) -> str:
        return "[" + ", ".join(map(self.size, shape or ())) + "]"

    def size(self, size: Size) -> str:
        if isinstance(size, int):
            return str(size)
        text = ""
        for monomial, factor in sorted(size.terms.items(), key=lambda t: (t[1] < 0, -len(t[0]))):
            parts = [self._atom(atom, len(monomial) > 1 or abs(factor) > 1) for atom in monomial]
            if abs(factor) != 1 or not parts:
                parts.insert(0, str(abs(factor)))
            text += (" - " if factor < 0 else " + ") + "*".join(parts)
        return text[3:] if text[1] == "+" else "-" + text[3:]

    def _atom(self, atom: Atom, is_factor: bool) -> str:
        if atom in self._words or not isinstance(atom, Function) or atom.kind == "sealed":
            return self._words.get(atom) or getattr(atom, "name", None) or "?"
        if atom.kind != "floordiv":
            return f"{atom.kind}({self.size(atom.left)}, {self.size(atom.right)})"
        text = f"{self._operand(atom.left)} // {self._operand(atom.right)}"
        return f"({text})" if is_factor else text

    def _operand(self, size: Size) -> str:
        is_plain = isinstance(size, int) or (sizes.as_atom(size) and sizes.weight_of(size) == 1)
        return self.size(size) if is_plain else f"({self.size(size)})"

    def condition(self, zero: Size) -> str:
        """That `zero` is zero, as a person would write it."""
        atom = sizes.as_atom(zero)
        if isinstance(atom, Function) and atom.kind == "max" and 0 in (atom.left, atom.right):
            more, less = _sides(-(atom.left + atom.right))
            if isinstance(more, int):
                return f"{self.size(less)} <= {more}"
            if isinstance(less, int):
                offset = more.terms.get((), 0)
                more, less = more - offset, less - offset
            return f"{self.size(more)} >= {self.size(less)}"
        for function in sizes.functions_in(zero):
            if function.kind == "floordiv":
                remainder = function.left - sizes.from_atom(function) * function.right
                scale = sizes.exact_quotient(zero, remainder)
                if isinstance(scale, int):
                    return f"{self._operand(function.left)} % {self._operand(function.right)} == 0"
        left, right = sorted(_sides(zero), key=_age)
        return f"{self.size(left)} == {self.size(right)}"


def _age(size: Size) -> float:
    return min((each.serial for each in sizes.symbols_of(size)), default=float("inf"))


def _sides(difference: Size) -> tuple[Size, Size]:
    """Two sizes without minus signs that differ by this much."""
    if not isinstance(difference, Expression):
        return difference, 0
    positive: Size = 0
    for monomial, factor in difference.terms.items():
        if factor > 0:
            positive = positive + sizes.product(map(sizes.from_atom, monomial)) * factor
    return positive, positive - difference


def name_of_feed(tensor: Tensor) -> str:
    return tensor.name.removesuffix(":0")


def input_labels(graph: Graph) -> Labels:
    """Labels for a graph that is still being built."""
    while isinstance(graph, FunctionGraph) and graph.size_names is None and graph.outer:
        graph = graph.outer
    inputs = [node for node in graph.nodes[:_MOST_INPUTS] if node.type == "Placeholder"]
    return Labels((node.name, node.outputs[0]) for node in inputs if node.outputs)


def with_bodies(nodes: Iterable[Node]) -> Iterator[tuple[Node, Node | None]]:
    """The nodes and all those within their bodies, each with the node whose body it is in."""
    groups: list[tuple[Iterable[Node], Node | None]] = [(nodes, None)]
    for group, owner in groups:
        for node in group:
            yield node, owner
            groups += [(body.nodes, node) for body in bodies_of(node)]


def _wording(requirement: Requirement, labels: Labels) -> str | None:
    zeros = requirement.zeros
    if not zeros or not all(map(labels.cover, zeros)):
        return None
    conditions = dict.fromkeys(map(labels.condition, zeros))
    # Every tensor must fit in memory, which is not worth saying.
    return None if any(map(_limits_count, zeros)) else " or ".join(conditions)


def _limits_count(zero: Size) -> bool:
    atom = sizes.as_atom(zero)
    excess = atom.left + atom.right if isinstance(atom, Function) else 0
    return isinstance(excess, Expression) and excess.terms.get((), 0) <= -MOST_ELEMENTS // 2


def _signature(name: str, tensor: Tensor) -> str:
    shape = fact_of(tensor).shape
    if shape is None:
        return f"{name}: {tensor.dtype.name} of any shape"
    shown = [
        str(size) if isinstance(size, int) else getattr(sizes.as_atom(size), "name", None) or "?"
        for size in shape
    ]
    return f"{name}: {tensor.dtype.name}[{', '.join(shown)}]"


def requirements_of(
    subject: str,
    place: Location | None,
    inputs: Sequence[tuple[str, Tensor]],
    nodes: Iterable[Node],
    ignored: Container[Node],
) -> Finding:
    """The shapes of `inputs`, and what else `nodes` demand of them and could not prove."""
    labels = Labels(inputs)
    found: dict[str, dict[str, Any]] = {}

    def add(text: str, cause: str, location: Location | None, is_conditional: bool) -> None:
        file, line = location or (None, None)
        entry = {"condition": text, "cause": cause, "file": file, "line": line}
        found.setdefault(text, entry | {"conditional": is_conditional})

    for name, places in labels.named.items():
        if len(places) > 1:
            add(" == ".join(places), f"the name {name}", None, False)
    for node, owner in with_bodies(nodes):
        for requirement in () if node in ignored else node.requirements:
            if text := _wording(requirement, labels):
                add(text, node.type, node.location, owner is not None)
    signatures = [_signature(*pair) for pair in inputs]
    lines = [f"{subject} takes {', '.join(signatures)}" + (", and needs" if found else ".")]
    for text, entry in found.items():
        where = f" at {short_place(entry['file'], entry['line'])}" if entry["file"] else ""
        when = ", if that runs" if entry["conditional"] else ""
        lines.append(f"{text}   for {entry['cause']}{where}{when}")
    details = {"subject": subject, "inputs": signatures, "conditions": list(found.values())}
    return finding("requirement", "note", place, "\n".join(lines), **details)

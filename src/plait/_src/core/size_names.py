"""How sizes are written for people: symbols get short names, numbered within their graph."""

from __future__ import annotations

import re
import weakref
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from plait._src.core import dtypes, forks
from plait._src.core.facts import Fact
from plait._src.core.graph import FunctionGraph, Graph, bodies_of, current_graph
from plait._src.core.node import Node
from plait._src.core.tensor import Tensor, shape_of
from plait._src.shapes.requirements import Pattern, Requirement
from plait._src.shapes.sizes import Atom, Expression, Function, Size, Symbol, as_atom, symbol

# How tightly a piece of a formula binds, which decides where brackets go.
SUM, QUOTIENT, PRODUCT, WORD = range(4)
Piece = tuple[str, int]


def _bracketed(piece: Piece, least: int) -> str:
    return piece[0] if piece[1] >= least else f"({piece[0]})"


def _is_opaque(atom: Atom) -> bool:
    return not isinstance(atom, Function) or atom.kind == "sealed"


def write(size: Size, word: Callable[[Atom], Piece]) -> Piece:
    """A formula as text, with `word` for each symbol. The bound on terms bounds the recursion."""
    if not isinstance(size, Expression):
        return str(size), WORD if size >= 0 else SUM
    if (quotient := _as_one_quotient(size)) is not None:
        return f"({write(quotient[0], word)[0]}) // {quotient[1]}", QUOTIENT
    terms = sorted(size.terms.items(), key=_term_order)
    text, binding = "", SUM
    for monomial, coefficient in terms:
        factors = [_write_atom(atom, word) for atom in monomial]
        if abs(coefficient) != 1 or not factors:
            factors.insert(0, (str(abs(coefficient)), WORD))
        term = factors[0]
        if len(factors) > 1:
            term = "*".join(_bracketed(factor, PRODUCT) for factor in factors), PRODUCT
        if coefficient < 0:
            text += " - " + _bracketed(term, QUOTIENT) if text else "-" + _bracketed(term, PRODUCT)
        else:
            text += " + " + term[0] if text else term[0]
            binding = term[1] if len(terms) == 1 else SUM
    return text, binding


def _as_one_quotient(size: Expression) -> tuple[Size, int] | None:
    """`(n + 1) // 2 - 1`, which is canonical, reads better as `(n - 1) // 2`."""
    constant = size.terms.get((), 0)
    atom = as_atom(size - constant) if constant < 0 else None
    if not isinstance(atom, Function) or atom.kind != "floordiv":
        return None
    if isinstance(atom.right, int) and isinstance(atom.left, Expression) and () in atom.left.terms:
        return atom.left + constant * atom.right, atom.right
    return None


def _term_order(term: tuple[tuple[Atom, ...], int]) -> tuple[bool, int, list[int]]:
    ages = [min((each.serial for each in atom.symbols), default=0) for atom in term[0]]
    return term[1] < 0, -len(ages), ages


def _write_atom(atom: Any, word: Callable[[Atom], Piece]) -> Piece:
    if _is_opaque(atom):
        return word(atom)
    left, right = write(atom.left, word), write(atom.right, word)
    if atom.kind == "floordiv":
        return f"{_bracketed(left, PRODUCT)} // {_bracketed(right, WORD)}", QUOTIENT
    pairs = sorted([(atom.left, left[0]), (atom.right, right[0])], key=lambda pair: _age(pair[0]))
    return f"{atom.kind}({pairs[0][1]}, {pairs[1][1]})", WORD


def _age(size: Size) -> float:
    if isinstance(size, Expression):
        return min(each.serial for each in size.symbols)
    return float("inf")


def opaque_atoms(sizes: Iterable[Any]) -> list[Atom]:
    """The symbols and sealed formulas that these sizes print, size by size and oldest first."""
    found: dict[Atom, None] = {}
    for size in sizes:
        pending, atoms = [size], []
        for part in pending:
            for monomial in part.terms if isinstance(part, Expression) else ():
                for atom in monomial:
                    if _is_opaque(atom):
                        atoms.append(atom)
                    else:
                        pending += (atom.left, atom.right)  # type: ignore[attr-defined]
        found.update(dict.fromkeys(sorted(atoms, key=lambda atom: atom.serial)))
    return list(found)


def nodes_within(nodes: Iterable[Node]) -> Iterator[Node]:
    """`nodes` in order, each after the nodes of its bodies."""
    stack: list[tuple[Iterator[Node], Node | None]] = [(iter(nodes), None)]
    while stack:
        node = next(stack[-1][0], None)
        if node is None:
            if (owner := stack.pop()[1]) is not None:
                yield owner
        elif bodies := bodies_of(node):
            stack.append((iter([inner for body in bodies for inner in body.nodes]), node))
        else:
            yield node


def reads_variable(node: Node) -> bool:
    return bool(node.definition.reference) or (
        not node.definition.runs_python and any(x.dtype is dtypes.resource for x in node.inputs)
    )


class Names:
    """The names of the symbols of one graph and its bodies. A name, once given, never changes."""

    def __init__(self) -> None:
        self._by_serial: dict[int, str] = {}
        self._taken: set[str] = set()
        self._counts: dict[str | None, int] = {}
        self._gaps: dict[tuple[int, int], Size] = {}

    def _meet(self, nodes: Iterable[Node]) -> None:
        shapes = [(x._fact.shape or (), node) for node in nodes_within(nodes) for x in node.outputs]
        # The user's own names go first, so that none is displaced by a number.
        for shape, node in shapes:
            for atom in map(as_atom, shape):
                if isinstance(atom, Symbol) and atom.name and atom.serial not in self._by_serial:
                    # A variable's label stands for no one size, so every read may show it.
                    if reads_variable(node):
                        self._by_serial[atom.serial] = str(atom.name)
                    self._word(atom)
        for atom in opaque_atoms(dict.fromkeys(size for shape, _ in shapes for size in shape)):
            self._word(atom)

    def _word(self, atom: Atom) -> Piece:
        if atom.serial not in self._by_serial:
            name = given = getattr(atom, "name", None)
            while name is None or name in self._taken:
                count = self._counts[given] = self._counts.get(given, 0) + 1
                name = f"{given}_{count + 1}" if given else f"n{count}"
            self._by_serial[atom.serial] = str(name)
        name = self._by_serial[atom.serial]
        self._taken.add(name)
        return name, WORD if name.isidentifier() else SUM

    def piece(self, size: Size) -> Piece:
        return write(size, self._word)

    def size(self, size: Size | str | None) -> str:
        return self.piece(size)[0] if isinstance(size, Expression) else str(size)

    def filled(self, pattern: Pattern, owner: object) -> Pattern:
        """A declared shape with a symbol to show for each `None`, the same ones for one owner."""
        return pattern and tuple(
            self._gaps.setdefault((id(owner), axis), symbol()) if size is None else size
            for axis, size in enumerate(pattern)
        )

    def shape(self, shape: Pattern) -> str:
        """Like `[batch, 2*time + 1, 128]`."""
        return "<unknown>" if shape is None else "[" + ", ".join(map(self.size, shape)) + "]"

    def fact(self, fact: Fact) -> str:
        """Like `float32[batch, 3]`."""
        return self.typed(fact.dtype, fact.shape)

    def typed(self, dtype: dtypes.DType, shape: Pattern) -> str:
        return dtype.base_dtype.name + (" of unknown rank" if shape is None else self.shape(shape))

    def requirement(self, requirement: Requirement) -> str:
        """The requirement's message, which continues a sentence that starts with its op's name."""
        return requirement.message.format(*map(self.size, requirement.sizes))

    def reword(self, text: str, sizes: Iterable[Any] = ()) -> str:
        """A shape rule's message, with these names in place of the symbols' serial numbers."""
        for atom in opaque_atoms(sizes):
            self._word(atom)
        given = {name for name in self._counts if name} | self._taken

        def renamed(match: re.Match[str]) -> str:
            name = self._by_serial.get(int(match[1]))
            is_numbered = name is not None and re.fullmatch(r"n\d+", name)
            is_own = match[0] in given and int(match[1]) > self._counts.get(None, 0)
            return str(name) if is_numbered and not is_own else match[0]

        return re.sub(r"\bn(\d+)\b", renamed, text)


_known: weakref.WeakKeyDictionary[Graph, tuple[Names, int]] = weakref.WeakKeyDictionary()
"""Each graph's names, and how many of its nodes they cover."""
_naming = forks.new_lock()


def names_of(graph: Graph | None) -> Names:
    """The names that `graph` shares with the function or the graph that it is a body of."""
    if graph is None:
        return Names()
    chain = [graph]
    while isinstance(graph, FunctionGraph) and graph.outer is not None:
        if graph.size_names is not None and not graph.outer.building_function:
            break
        graph = graph.outer
        chain.append(graph)
    with _naming:
        names = next((_known[each][0] for each in chain if each in _known), None) or Names()
        for each in reversed(chain):
            own, covered = _known.get(each, (names, 0))
            nodes = each.nodes[covered:]
            own._meet(nodes)
            _known[each] = own, covered + len(nodes)
    return names


def names_for(tensor: Tensor) -> Names:
    return names_of(tensor._node.graph if tensor._value is None else None)


def names_for_variable(handle: Tensor) -> Names:
    """An eager variable belongs to no graph, so it borrows the names of the one being built."""
    return names_for(handle) if handle._value is None else names_of(current_graph())


def show_shape(tensor: Tensor) -> str:
    return names_for(tensor).shape(shape_of(tensor))

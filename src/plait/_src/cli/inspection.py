"""`plait inspect`: what a model takes, gives and holds."""

from __future__ import annotations

import argparse
import os
import sys
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from plait._src.api import weights
from plait._src.api.drawing import Drawing, GraphvizError
from plait._src.api.drawing_labels import printable, value_text
from plait._src.api.drawing_scene import scene_of
from plait._src.cli.inspection_inputs import Supplied, graph_with_inputs, parse_inputs
from plait._src.cli.models import FAILURES, MOST_SHOWN, fail, listing, read_model
from plait._src.core.graph import Graph
from plait._src.core.losses import losses
from plait._src.core.node import Node
from plait._src.core.size_names import Names, names_of, opaque_atoms
from plait._src.core.tensor import Tensor, fact_of
from plait._src.frontend.importer import graph_from
from plait._src.frontend.stand_ins import is_missing, is_stand_in, op_name
from plait._src.shapes.sizes import Atom, Size, from_atom, symbols_of

_WIDEST_COLUMN = 60
_MOST_ENDS = 50

Row = tuple[str, ...]


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="plait inspect",
        description="Print a model's inputs, outputs, parameter count and symbolic shapes.",
        epilog="A NAME is a tensor's, with or without :0. A SIZE is a number, a name or ?.",
    )
    parser.add_argument("model", type=Path, metavar="MODEL", help="a GraphDef, binary or text")
    parser.add_argument("--all", action="store_true", help="list every node, and cut no list short")
    parser.add_argument(
        "--input",
        action="append",
        default=[],
        metavar="NAME=SIZE,...",
        help="supply a tensor's shape, as in image=batch,224,224,3",
    )
    parser.add_argument("--svg", type=Path, metavar="FILE", help="draw the graph, with Graphviz")
    parser.add_argument(
        "--depth", type=_depth, metavar="N", help="in the drawing, close scopes deeper than this"
    )
    return parser


def _depth(text: str) -> int:
    if not text.isdecimal():
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number of at least 0")
    return int(text)


def main(arguments: list[str]) -> int:
    options = _parser().parse_args(arguments)
    try:
        supplied = parse_inputs(options.input)
        graph_def = read_model(options.model)
        graph = graph_with_inputs(graph_def, supplied)
        _print(_Report(graph, supplied, options.all).lines(options.model))
        if options.svg:
            Drawing(scene_of(graph, options.depth)).save(options.svg, "svg")
        _refuse_new_conflicts(graph_def, graph, supplied)
    except (*FAILURES, GraphvizError) as error:
        return fail("inspect", error)
    return 0


def _print(lines: Iterator[str]) -> None:
    encoding = sys.stdout.encoding or "utf-8"
    text = "\n".join(map(printable, lines)).encode(encoding, "backslashreplace").decode(encoding)
    try:
        print(text, flush=True)
    except BrokenPipeError:
        # The reader, such as `head`, has seen enough. Python would flush again as it exits.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def _refuse_new_conflicts(graph_def: Any, graph: Graph, supplied: Sequence[Supplied]) -> None:
    """A supplied shape may fit its own tensor, and yet contradict a weight further on."""
    if not supplied or not any(map(_why_impossible, graph.nodes)):
        return
    before = {node.name for node in graph_from(graph_def).nodes if _why_impossible(node)}
    # What follows a `Switch` may never run.
    guarded: set[Node] = set()
    for node in graph.nodes:
        sources = [*(tensor._node for tensor in node.inputs), *node.control_inputs]
        if node.type.endswith("Switch") or not guarded.isdisjoint(sources):
            guarded.add(node)
        elif (reason := _why_impossible(node)) and node.name not in before:
            given = " ".join(f"--input {item.argument}" for item in supplied)
            reason = _with_operands(node, reason, names_of(graph))
            raise ValueError(printable(f"{given} contradicts the node {node.name!r}: {reason}"))


def _why_impossible(node: Node) -> str | None:
    if is_stand_in(node):
        return None if is_missing(node) else node.attributes["reason"]
    return node.impossible


def _with_operands(node: Node, reason: str, names: Names) -> str:
    operands = [f"{_name(x)} is {names.fact(fact_of(x))}" for x in node.inputs]
    return names.reword(reason) + (f" {listing(operands)}." if operands else "")


def _name(tensor: Tensor) -> str:
    return tensor.name if len(tensor._node.outputs) > 1 else tensor._node.name


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


class _Report:
    def __init__(self, graph: Graph, supplied: Sequence[Supplied], everything: bool) -> None:
        self.graph, self.everything, self.names = graph, everything, names_of(graph)
        given = [graph.get_tensor_by_name(f"{item.node}:{item.output}") for item in supplied]
        self.inputs = {id(tensor): tensor for tensor in (*weights.inputs_of(graph), *given)}

    def lines(self, model: Path) -> Iterator[str]:
        yield f"{model}: {_counted(len(self.graph.nodes), 'node')}, {self._parameters()}"
        ends = {"Inputs": [*self.inputs.values()], "Outputs": weights.outputs_of(self.graph)}
        for title, tensors in ends.items():
            rows = [(_name(tensor), self._fact(tensor)) for tensor in tensors]
            yield from self._section(title, rows or [("none",)], _MOST_ENDS)
        yield from self._section("Sizes that are not an input's", self._legend(ends["Outputs"]))
        yield from self._section("Where sizes are lost", self._losses())
        yield from self._section("Ops that plait lacks", self._missing(), _MOST_ENDS)
        reasons = [(node, reason) for node in self.graph.nodes if (reason := _why_impossible(node))]
        rows = [(node.name, _with_operands(node, reason, self.names)) for node, reason in reasons]
        yield from self._section("Nodes that cannot run", rows)
        if self.everything:
            yield from self._section("Nodes", list(self._nodes()))
        for tensor in list(self.inputs.values()):
            if fact_of(tensor).shape is None:
                yield ""
                yield f"To supply a shape: --input {_name(tensor)}=SIZE,... (numbers, names or ?)"
                break

    def _section(self, title: str, rows: Sequence[Row], most: int = MOST_SHOWN) -> Iterator[str]:
        if not rows:
            return
        shown = [tuple(map(printable, row)) for row in (rows if self.everything else rows[:most])]
        widths = [min(_WIDEST_COLUMN, max(map(len, column))) for column in zip(*shown, strict=True)]
        yield from ("", title)
        for row in shown:
            yield "  " + "  ".join(map(str.ljust, row, widths)).rstrip()
        if len(shown) < len(rows):
            yield f"  and {len(rows) - len(shown):,} more, which --all lists"

    def _fact(self, tensor: Tensor) -> str:
        return self.names.fact(fact_of(tensor))

    def _parameters(self) -> str:
        found = weights.weights_of(self.graph)
        fixed = [(weight.count, weight.dtype) for weight in found if weight.count is not None]
        text = _counted(sum(count for count, _ in fixed), "parameter")
        if fixed:
            size = sum(count * dtype.size for count, dtype in fixed)
            text += f" in {_counted(len(fixed), 'tensor')} ({_counted(size, 'byte')})"
        if len(fixed) < len(found):
            text += f", and {_counted(len(found) - len(fixed), 'variable')} of open shape"
        return text

    def _legend(self, outputs: Iterable[Tensor]) -> list[Row]:
        """Where each symbol of the outputs first appears, if no input shows it."""

        def atoms(tensors: Iterable[Tensor]) -> list[Atom]:
            return opaque_atoms(size for tensor in tensors for size in fact_of(tensor).shape or ())

        wanted = set(atoms(outputs)).difference(atoms(self.inputs.values()))
        rows: list[Row] = []
        seen: set[Size] = set()
        for tensor in (tensor for node in self.graph.nodes if wanted for tensor in node.outputs):
            for axis, size in enumerate(fact_of(tensor).shape or ()):
                for atom in () if size in seen else opaque_atoms([size]):
                    if atom in wanted:
                        wanted.remove(atom)
                        place = f"first in axis {axis} of {_name(tensor)}"
                        rows.append((self.names.size(from_atom(atom)), place))
                seen.add(size)
        return rows

    def _losses(self) -> list[Row]:
        """Without those at inputs and missing ops, which have sections of their own."""
        rows: dict[int, list[str]] = {}
        for loss in losses(self.graph):
            if id(loss.tensor) not in self.inputs and not is_missing(loss.node):
                row = [_name(loss.tensor), op_name(loss.node), self._fact(loss.tensor)]
                rows.setdefault(id(loss.tensor), row)
        return list(map(tuple, rows.values()))

    def _missing(self) -> list[Row]:
        by_op: dict[str, list[str]] = {}
        for node in filter(is_missing, self.graph.nodes):
            by_op.setdefault(op_name(node), []).append(node.name)
        return [
            (op, names[0] + f" and {len(names) - 1:,} more" * (len(names) > 1))
            for op, names in sorted(by_op.items())
        ]

    def _nodes(self) -> Iterator[Row]:
        for node in self.graph.nodes:
            if not node.outputs:
                yield node.name, op_name(node), ""
            for tensor in node.outputs:
                yield _name(tensor), op_name(node), self._fact(tensor) + self._value(tensor)

    def _value(self, tensor: Tensor) -> str:
        """The elements of a vector of sizes, or of one size."""
        fact = fact_of(tensor)
        if not fact.dtype.is_integer or fact.value is None or fact.value.size > 8:
            return ""
        # An element that is read from data has a symbol too, but that says nothing.
        if any(each.low < 0 for size in fact.sizes() or () for each in symbols_of(size)):
            return ""
        return f" = {value_text(tensor, self.names)}"

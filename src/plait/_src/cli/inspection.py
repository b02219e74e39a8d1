"""`plait inspect`: what a model takes, gives and holds."""

from __future__ import annotations

import argparse
import math
import os
import sys
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from plait._src.api import weights
from plait._src.api.drawing.labels import printable, value_text
from plait._src.api.drawing.pictures import Drawing, GraphvizError
from plait._src.api.drawing.scene import scene_of
from plait._src.cli.inspection_inputs import Supplied, graph_with_inputs, parse_inputs
from plait._src.cli.locating import locate
from plait._src.cli.models import FAILURES, MOST_SHOWN, fail, listing, pipeline_ends, with_bodies
from plait._src.cli.opening import (
    Model,
    add_model_arguments,
    checkpoint_entries,
    open_model,
    tensor_names,
)
from plait._src.core import dtypes
from plait._src.core.graph import Graph
from plait._src.core.losses import losses
from plait._src.core.node import Node
from plait._src.core.size_names import Names, names_of, opaque_atoms
from plait._src.core.tensor import Tensor, fact_of
from plait._src.core.traversal import needed_nodes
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
        epilog="A NAME is a signature's key, or a tensor's name with or without :0. "
        "A SIZE is a number, a name or ?.",
    )
    add_model_arguments(parser)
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
        place = locate(options.model)
        if place.kind == "checkpoint":
            if options.input or options.svg or options.signature or options.tags:
                raise ValueError(f"{place.path} is a checkpoint, with no graph for these options.")
            _print(_checkpoint_lines(place.checkpoint or "", options.all))
            return 0
        model = open_model(place, options.signature, options.tags)
        supplied = parse_inputs(options.input, model.inputs)
        with model.blamed_if_damaged():
            graph = graph_with_inputs(model.graph_def, supplied)
            report = _Report(model, graph, supplied, options.all)
        _print(report.lines())
        if options.svg:
            Drawing(scene_of(graph, options.depth)).save(options.svg, "svg")
        _refuse_new_conflicts(model.graph_def, graph, supplied)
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


def _checkpoint_lines(prefix: str, everything: bool) -> Iterator[str]:
    entries = checkpoint_entries(prefix)
    numbers = [entry for entry in entries.values() if entry.dtype is not dtypes.string]
    count = sum(math.prod(entry.shape) for entry in numbers)
    size = sum(math.prod(entry.shape) * entry.dtype.size for entry in numbers)
    yield (
        f"{prefix}: a checkpoint of {_counted(len(entries), 'tensor')}, "
        f"with {_counted(count, 'number')} ({_counted(size, 'byte')})"
    )
    rows = [
        (name, f"{entries[name].dtype.name}{list(entries[name].shape)}") for name in sorted(entries)
    ]
    yield from _section("Tensors", rows, None if everything else _MOST_ENDS)


def _section(title: str, rows: Sequence[Row], most: int | None) -> Iterator[str]:
    if not rows:
        return
    shown = [tuple(map(printable, row)) for row in rows[:most]]
    widths = [min(_WIDEST_COLUMN, max(map(len, column))) for column in zip(*shown, strict=True)]
    yield from ("", title)
    for row in shown:
        yield "  " + "  ".join(map(str.ljust, row, widths)).rstrip()
    if len(shown) < len(rows):
        yield f"  and {len(rows) - len(shown):,} more, which --all lists"


class _Report:
    def __init__(
        self, model: Model, graph: Graph, supplied: Sequence[Supplied], everything: bool
    ) -> None:
        self.model, self.graph, self.everything = model, graph, everything
        self.names = names_of(graph)
        if model.signature is None:
            found = [x for x in weights.inputs_of(graph) if not model.is_for_saving(x.op.name)]
            inputs = {_name(tensor): tensor for tensor in (*found, *pipeline_ends(graph))}
            self.outputs = {_name(tensor): tensor for tensor in model.ends(graph)}
        else:
            inputs = {key: model.input(graph, key) for key in model.inputs}
            self.outputs = {key: model.output(graph, key) for key in model.outputs}
        self.labels = {id(tensor): label for label, tensor in inputs.items()}
        given = [graph.get_tensor_by_name(f"{item.node}:{item.output}") for item in supplied]
        self.inputs = {id(tensor): tensor for tensor in (*inputs.values(), *given)}
        self.nodes = [node for node in graph.nodes if not model.is_for_saving(node.name)]
        """Those whose troubles are reported."""
        if model.signature is not None:
            self.nodes = needed_nodes(self.outputs.values(), given=self.inputs.values())

    def lines(self) -> Iterator[str]:
        path = self.model.place.path
        yield f"{path}: {_counted(len(self.graph.nodes), 'node')}, {self._parameters()}"
        yield from self._files()
        yield from self._section("Signatures", self._signatures(), _MOST_ENDS)
        if self.model.signature is not None or not self.model.signatures:
            inputs = {self._label(tensor): tensor for tensor in self.inputs.values()}
            for title, tensors in (("Inputs", inputs), ("Outputs", self.outputs)):
                rows: list[Row] = [(label, self._fact(x)) for label, x in tensors.items()]
                yield from self._section(title, rows or [("none",)], _MOST_ENDS)
        yield from self._section("Sizes that are not an input's", self._legend())
        yield from self._section("Where sizes are lost", self._losses())
        yield from self._section("Ops that plait lacks", self._missing(), _MOST_ENDS)
        reasons = [(node, reason) for node in self.nodes if (reason := _why_impossible(node))]
        rows = [(node.name, _with_operands(node, reason, self.names)) for node, reason in reasons]
        yield from self._section("Nodes that cannot run", rows)
        if self.everything:
            yield from self._section("Nodes", list(self._nodes()))
        for tensor in list(self.inputs.values()):
            if fact_of(tensor).shape is None:
                yield ""
                label = self._label(tensor)
                yield f"To supply a shape: --input {label}=SIZE,... (numbers, names or ?)"
                break

    def _section(self, title: str, rows: Sequence[Row], most: int = MOST_SHOWN) -> Iterator[str]:
        return _section(title, rows, None if self.everything else most)

    def _label(self, tensor: Tensor) -> str:
        return self.labels.get(id(tensor)) or _name(tensor)

    def _files(self) -> Iterator[str]:
        """The checkpoint is opened, so that one that is missing or damaged does not go unseen."""
        place, meta_graph = self.model.place, self.model.meta_graph
        if meta_graph is None:
            return
        info, prefix = meta_graph.meta_info_def, place.checkpoint
        text = "A MetaGraph"
        if place.kind == "SavedModel":
            text = f"A SavedModel with the tags {','.join(info.tags)}"
            prefix = prefix if meta_graph.HasField("saver_def") else None
        text += f", from TensorFlow {info.tensorflow_version}" * bool(info.tensorflow_version)
        if prefix is None:
            yield f"{text}, with no checkpoint"
        else:
            count = len(checkpoint_entries(prefix))
            yield f"{text}, with {_counted(count, 'tensor')} in {prefix}"

    def _signatures(self) -> list[Row]:
        return [
            (
                key + " (shown)" * (key == self.model.signature),
                " -> ".join(listing([*tensor_names(side)]) for side in (each.inputs, each.outputs)),
            )
            for key, each in self.model.signatures.items()
        ]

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

    def _legend(self) -> list[Row]:
        """Where each symbol of the outputs first appears, if no input shows it."""

        def atoms(tensors: Iterable[Tensor]) -> list[Atom]:
            return opaque_atoms(size for tensor in tensors for size in fact_of(tensor).shape or ())

        wanted = set(atoms(self.outputs.values())).difference(atoms(self.inputs.values()))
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
        nodes = set(with_bodies(self.nodes))
        for loss in losses(self.graph):
            if (
                loss.node in nodes
                and id(loss.tensor) not in self.inputs
                and not is_missing(loss.node)
            ):
                row = [_name(loss.tensor), op_name(loss.node), self._fact(loss.tensor)]
                rows.setdefault(id(loss.tensor), row)
        return list(map(tuple, rows.values()))

    def _missing(self) -> list[Row]:
        by_op: dict[str, list[str]] = {}
        for node in filter(is_missing, with_bodies(self.nodes)):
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

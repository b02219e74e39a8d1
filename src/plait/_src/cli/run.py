"""`plait run`: a model on values from files."""

from __future__ import annotations

import argparse
import os
import zipfile
from pathlib import Path
from typing import Any

import numpy as np

from plait._src.api import weights
from plait._src.cli import run_inputs
from plait._src.cli.locating import locate
from plait._src.cli.models import FAILURES, MOST_SHOWN, fail, listing, pipeline_ends, with_bodies
from plait._src.cli.opening import Model, add_model_arguments, checkpoint_entries, open_model
from plait._src.core import errors
from plait._src.core.application import as_array
from plait._src.core.facts import Array
from plait._src.core.graph import Graph
from plait._src.core.node import Node
from plait._src.core.tensor import Tensor
from plait._src.core.traversal import needed_nodes
from plait._src.formats.atomic import Drafts
from plait._src.formats.confinement import confined_to
from plait._src.formats.tensors import array_from_proto
from plait._src.frontend.importer import graph_from
from plait._src.frontend.session import Session
from plait._src.frontend.stand_ins import is_missing, is_stand_in, op_name
from plait._src.saving import session_loading
from plait._src.saving.meta_graphs import import_meta_graph


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="plait run",
        description="Run a model, and print a summary of each output.",
        epilog="A NAME is a signature's key, or a tensor's name with or without :0. A FILE is "
        ".npy, .npz, .json, an image, or for a string any other. @FILE always gives its bytes.",
    )
    add_model_arguments(parser)
    repeated: dict[str, Any] = {"action": "append", "default": []}
    parser.add_argument("--input", metavar="[NAME=]FILE", help="a tensor to feed", **repeated)
    parser.add_argument("--output", metavar="NAME", help="a tensor to compute", **repeated)
    parser.add_argument("--save", type=Path, metavar="FILE.npz", help="where to write the outputs")
    return parser


def main(arguments: list[str]) -> int:
    options = _parser().parse_args(arguments)
    try:
        place = locate(options.model)
        if place.kind == "checkpoint":
            raise ValueError(
                f"{place.path} is a checkpoint with no MetaGraph beside it, so it has no graph to "
                "run. `plait inspect` lists what it holds."
            )
        model = open_model(place, options.signature, options.tags)
        with model.blamed_if_damaged():
            results = _Run(model).results(options.input, options.output)
        if options.save:
            _save(options.save, results)
    except FAILURES as error:
        return fail("run", error)
    for name, value in results.items():
        print(f"{name}  {_summary(value)}")
    return 0


class _Run:
    def __init__(self, model: Model) -> None:
        self.model, self.feeds = model, dict[str, Array]()
        self.saver: Any = None
        if model.meta_graph is None:
            self.graph = graph_from(model.graph_def)
        else:
            wanted = {"table_initializer"}
            if not model.meta_graph.saver_def.restore_op_name:
                wanted.add("variables")
            with Graph().as_default() as self.graph:
                self.saver = import_meta_graph(
                    model.meta_graph, restore_collections_predicate=wanted.__contains__
                )

    def results(self, inputs: list[str], outputs: list[str]) -> dict[str, Array]:
        names = outputs or self._obvious_outputs()
        fetches = [self.model.output(self.graph, name) for name in names]
        unnamed = [argument for argument in inputs if not self._feed_by_name(argument)]
        for source in unnamed:
            self._feed_the_only_input(source, fetches)
        self._feed_defaults()
        nodes = self._needed(fetches, tuple(pipeline_ends(self.graph)))
        starters = self._starters(nodes)
        _refuse_stand_ins(with_bodies([*nodes, *needed_nodes([], starters)]), nodes)
        if unfed := self._unfed(fetches):
            wanted = [f"{name} ({run_inputs.describe(x)})" for name, x in unfed.items()]
            raise ValueError(f"Give --input NAME=FILE for {listing(wanted)}.")
        with Session(graph=self.graph) as session:
            self._start(session, nodes, starters)
            values = session.run(fetches, self.feeds)
        return {name: as_array(value) for name, value in zip(names, values, strict=True)}

    def _obvious_outputs(self) -> list[str]:
        model = self.model
        if model.signature is not None:
            return list(model.outputs)
        if model.signatures:
            raise ValueError(f"Choose with --signature KEY among {listing([*model.signatures])}.")
        ends = model.ends(self.graph)
        nodes = list(dict.fromkeys(tensor.op.name for tensor in ends))
        if len(nodes) == 1:
            return nodes if len(ends) == 1 else [tensor.name for tensor in ends]
        raise ValueError(
            f"Choose what to compute with --output NAME. The graph ends in {listing(nodes)}."
        )

    def _feed(self, name: str, array: Array, source: str) -> None:
        tensor = self.model.input(self.graph, name)
        if tensor.name in self.feeds:
            raise ValueError(f"The input {name!r} is given twice.")
        self.feeds[tensor.name] = run_inputs.fitted(array, source[:200], name, tensor)

    def _feed_by_name(self, argument: str) -> bool:
        """Whether the argument, or the file that it names, says which inputs it is for."""
        name, equals, source = argument.partition("=")
        if (
            equals
            and not argument.startswith(("@", "[", "{", '"'))
            and not os.path.exists(argument)
        ):
            if not name or not source:
                raise ValueError(f"--input takes NAME=FILE or FILE, not {argument!r}.")
            tensor = self.model.input(self.graph, name)
            self._feed(name, run_inputs.read_value(source, name, tensor), source)
            return True
        named = run_inputs.named_values(argument) or {}
        known = {*self.model.inputs, *(node.name for node in self.graph.nodes)}
        if len(named) < 2 and known.isdisjoint(name.partition(":")[0] for name in named):
            return False
        for name, array in named.items():
            self._feed(name, array, argument)
        return True

    def _feed_the_only_input(self, source: str, fetches: list[Tensor]) -> None:
        unfed = self._unfed(fetches)
        if not unfed:
            optional = {key: self.model.input(self.graph, key) for key in self.model.inputs}
            unfed = {key: x for key, x in optional.items() if x.name not in self.feeds}
        if len(unfed) > 1 and self.model.signature is not None:
            defaults = self.model.signatures[self.model.signature].defaults
            unfed = {name: tensor for name, tensor in unfed.items() if name not in defaults}
        if len(unfed) != 1:
            raise ValueError(
                f"Say which input {source[:200]} is for, with --input NAME=FILE. "
                f"The outputs still need {listing(list(unfed))}."
            )
        ((name, tensor),) = unfed.items()
        self._feed(name, run_inputs.read_value(source, name, tensor), source)

    def _feed_defaults(self) -> None:
        for key, name in self.model.inputs.items():
            defaults = self.model.signatures[self.model.signature or ""].defaults
            if key in defaults and name not in self.feeds:
                self._feed(key, array_from_proto(defaults[key]), "its default")

    def _needed(self, fetches: list[Tensor], cut: tuple[Tensor, ...] = ()) -> list[Node]:
        return needed_nodes(fetches, given=[*map(self.graph.get_tensor_by_name, self.feeds), *cut])

    def _unfed(self, fetches: list[Tensor]) -> dict[str, Tensor]:
        """A signature's inputs need not be placeholders. Those that can be computed may be left."""
        declared = {key: self.model.input(self.graph, key) for key in self.model.inputs}
        named = {tensor.name for tensor in declared.values()}
        declared |= {x.name: x for x in pipeline_ends(self.graph) if x.name not in named}
        nodes = self._needed(fetches, tuple(declared.values()))
        read = {x.name for x in (*fetches, *(x for node in nodes for x in node.inputs))}
        unfed = {
            key: tensor
            for key, tensor in declared.items()
            if tensor.name in read
            and any(n.type == "Placeholder" or is_stand_in(n) for n in self._needed([tensor]))
        }
        return unfed | {n.name: n.outputs[0] for n in nodes if n.type == "Placeholder"}

    def _starters(self, nodes: list[Node]) -> list[Node]:
        """What must run once, after the restore."""
        if self.model.place.kind == "SavedModel":
            name = session_loading.init_op_name(self.model.meta_graph)
            found = [session_loading.element_named(self.graph, name, None)] if name else []
        elif any(node.type.startswith("HashTable") for node in nodes):
            found = self.graph.get_collection("table_initializer")
        else:
            found = []
        return [getattr(each, "op", each) for each in found]

    def _start(self, session: Session, nodes: list[Node], starters: list[Node]) -> None:
        place = self.model.place
        checkpoint = None if self.saver is None else place.checkpoint
        if checkpoint:
            checkpoint_entries(checkpoint)
        if place.kind == "SavedModel":
            session_loading.start(session, self.model.meta_graph, self.saver, place.path)
            return
        if checkpoint:
            self.saver.restore(session, checkpoint)
        elif variables := [node.name for node in nodes if node.type in weights.VARIABLES]:
            lack = "is not frozen" if self.saver is None else "has no checkpoint beside it"
            raise ValueError(f"{place.path} {lack}, and the outputs need {listing(variables)}.")
        if starters:
            with confined_to(place.path):
                session.run(starters)


def _refuse_stand_ins(nodes: list[Node], outermost: list[Node]) -> None:
    """Report all missing ops at once, before any time goes into restoring and compiling."""
    missing = {op_name(node): node for node in nodes[::-1] if is_missing(node)}
    if missing:
        names = ", ".join(f"{op} (node {missing[op].name!r})" for op in sorted(missing))
        kind = "ops" if len(missing) > 1 else "an op"
        raise errors.unimplemented(f"The model needs {kind} that plait lacks: {names}.")
    # A faulty node in a branch may never run.
    if not any(node.type.endswith("Switch") for node in outermost):
        for node in filter(is_stand_in, outermost):
            raise errors.invalid_argument(node.describe(node.attributes["reason"]))


def _summary(value: Array) -> str:
    is_text = value.dtype.kind in "OS"
    kind = f"{'string' if is_text else value.dtype.name}{list(value.shape)}"
    if value.size <= MOST_SHOWN or is_text or value.dtype.kind == "c":
        shown = [repr(x)[:60] if is_text else str(x) for x in value.flat[:MOST_SHOWN]]
        return f"{kind}  {' '.join(shown)}{' ...' * (value.size > MOST_SHOWN)}".rstrip()
    with np.errstate(all="ignore"):
        numbers = value.astype(np.float64)
        return (
            f"{kind}  min {numbers.min():.6g}  mean {numbers.mean():.6g}  max {numbers.max():.6g}"
        )


def _save(path: Path, results: dict[str, Array]) -> None:
    # `np.savez` takes names as keywords, where an output called "file" would clash with its own.
    try:
        with Drafts() as drafts:
            with zipfile.ZipFile(draft := drafts.name_beside(str(path)), "w") as archive:
                for name, value in results.items():
                    # A .npy file has no type for objects but a pickle, and none for bfloat16.
                    kind = {"object": "S", "bfloat16": "float32"}.get(value.dtype.name, value.dtype)
                    plain = value.astype(kind, copy=False)
                    with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                        np.lib.format.write_array(member, plain, allow_pickle=False)
            os.replace(draft, path)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None

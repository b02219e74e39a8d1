"""A model of any kind, read from its files: its graph, its signature and its weights."""

from __future__ import annotations

import argparse
import contextlib
import dataclasses
import functools
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from plait._src.api import weights
from plait._src.cli.ends import likely_results
from plait._src.cli.locating import Place
from plait._src.cli.models import find_tensor, listing, nearest
from plait._src.core import errors
from plait._src.core.graph import Graph
from plait._src.core.tensor import Tensor
from plait._src.formats.checkpoints import Entry, open_checkpoint
from plait._src.formats.graph_files import has_nodes, read_graph_def, read_message
from plait._src.formats.recognition import foreign_description
from plait._src.formats.saved_models import meta_graph_with, model_file, read_saved_model
from plait._src.frontend.importer import Importer
from plait._src.saving.model_constants import DEFAULT_SERVING_SIGNATURE_DEF_KEY, SERVING


@dataclasses.dataclass
class Model:
    place: Place
    graph_def: Any
    meta_graph: Any = None
    signature: str | None = None
    """The chosen one of `signatures`."""

    @property
    def signatures(self) -> dict[str, Any]:
        found = self.meta_graph.signature_def if self.meta_graph else {}
        return {key: found[key] for key in sorted(found) if not key.startswith("__saved_model")}

    @property
    def inputs(self) -> dict[str, str]:
        """The name of the tensor for each key of the chosen signature."""
        return tensor_names(self.signatures[self.signature].inputs) if self.signature else {}

    @property
    def outputs(self) -> dict[str, str]:
        return tensor_names(self.signatures[self.signature].outputs) if self.signature else {}

    def input(self, graph: Graph, name: str) -> Tensor:
        """The tensor for a key of the signature, or else of this name."""
        return _find(graph, name, self.inputs, "input")

    def output(self, graph: Graph, name: str) -> Tensor:
        return _find(graph, name, self.outputs, "output")

    def ends(self, graph: Graph) -> list[Tensor]:
        """What the graph seems to compute, when no signature says."""
        found = [x for x in weights.outputs_of(graph) if not self.is_for_saving(x.op.name)]
        return likely_results(graph, found)

    @contextlib.contextmanager
    def blamed_if_damaged(self) -> Iterator[None]:
        """Name the file in an error that may be its fault, and not in that of an argument."""
        try:
            yield
        except errors.OpError as error:
            if str(self.place.checkpoint or self.place.path) in error.message:
                raise
            raise ValueError(f"{self.place.path}: {error.message}") from None
        except (KeyError, RuntimeError, TypeError) as error:
            reason = error.args[0] if error.args else type(error).__name__
            raise ValueError(f"{self.place.path} cannot be loaded: {reason}") from None
        except ValueError:
            try:
                Importer(Graph(), self.graph_def)
            except ValueError as error:
                raise ValueError(f"{self.place.path} cannot be loaded: {error}") from None
            raise

    def is_for_saving(self, node_name: str) -> bool:
        """Whether a node is in the scope of a saver."""
        return node_name.startswith(self._saver_scopes)

    @functools.cached_property
    def _saver_scopes(self) -> tuple[str, ...]:
        """A graph may have many savers, of which a MetaGraph names at most one."""
        names = [node.name for node in self.graph_def.node if node.name.endswith("/restore_all")]
        names += [self.meta_graph.saver_def.restore_op_name] if self.meta_graph else []
        return tuple(name.rpartition("/")[0] + "/" for name in names if "/" in name)


def _find(graph: Graph, name: str, keys: Mapping[str, str], kind: str) -> Tensor:
    try:
        return find_tensor(graph, keys.get(name, name))
    except ValueError as error:
        if name in keys:
            raise KeyError(f"Its signature's {kind} {name!r} is lost. {error}") from None
        if not keys:
            raise
    raise ValueError(f"The signature has no {kind} {name!r}. It has {listing(list(keys))}.")


def add_model_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "model",
        type=Path,
        metavar="MODEL",
        help="any file or folder of a SavedModel, a checkpoint, a MetaGraph or a GraphDef",
    )
    parser.add_argument("--signature", metavar="KEY", help="which signature of a SavedModel")
    parser.add_argument("--tags", metavar="TAG,...", help="which MetaGraph of a SavedModel")


def checkpoint_entries(prefix: str) -> dict[str, Entry]:
    """What a checkpoint holds, once it is clear that all of its files are there."""
    checkpoint = open_checkpoint(prefix)
    checkpoint.check_files()
    return checkpoint.entries


def tensor_names(infos: Mapping[str, Any]) -> dict[str, str]:
    """A sparse or composite tensor has a key for each of its parts."""
    names, pending = {}, [(key, infos[key]) for key in sorted(infos)]
    for key, info in pending:
        if info.HasField("coo_sparse"):
            for part in ("indices", "values", "dense_shape"):
                names[f"{key}.{part}"] = getattr(info.coo_sparse, f"{part}_tensor_name")
        elif info.HasField("composite_tensor"):
            pending += [(f"{key}.{i}", x) for i, x in enumerate(info.composite_tensor.components)]
        else:
            names[key] = info.name if ":" in info.name else f"{info.name}:0"
    return names


def open_model(place: Place, signature: str | None, tags: str | None) -> Model:
    model = _saved_model(place, tags) if place.kind == "SavedModel" else _graph(place)
    if tags is not None and model.place.kind != "SavedModel":
        raise ValueError(f"--tags is for a SavedModel, and {place.path} is not one.")
    keys = list(model.signatures)
    if signature is not None and signature not in keys:
        raise ValueError(
            f"{place.path} has no signature {signature!r}. It has {listing(keys)}."
            + nearest(signature, keys)
        )
    if signature is None and DEFAULT_SERVING_SIGNATURE_DEF_KEY in keys:
        signature = DEFAULT_SERVING_SIGNATURE_DEF_KEY
    model.signature = keys[0] if len(keys) == 1 else signature
    return model


def _saved_model(place: Place, tags: str | None) -> Model:
    try:
        saved_model = read_saved_model(place.path)
    except OSError as error:
        # Frozen graphs are sometimes given a SavedModel's file name.
        try:
            return _graph(Place("graph", Path(model_file(place.path) or "")))
        except ValueError:
            raise error from None
    if tags is None and len(saved_model.meta_graphs) == 1:
        meta_graph = saved_model.meta_graphs[0]
    else:
        try:
            meta_graph = meta_graph_with(saved_model, (tags or SERVING).split(","))
        except RuntimeError as error:
            raise ValueError(f"{place.path}: {error} Choose with --tags TAG,...") from None
    return Model(place, meta_graph.graph_def, meta_graph)


def _graph(place: Place) -> Model:
    """The content decides between a GraphDef and a MetaGraph. The name is only a hint."""
    if description := foreign_description(place.path):
        raise ValueError(description)
    readers = [_from_graph_def, _from_meta_graph]
    likely, other = readers[::-1] if place.path.name.endswith(".meta") else readers
    try:
        return likely(place)
    except ValueError:
        with contextlib.suppress(ValueError):
            return other(place)
        raise


def _from_graph_def(place: Place) -> Model:
    return Model(place, read_graph_def(place.path, "a GraphDef, a MetaGraph or a checkpoint"))


def _from_meta_graph(place: Place) -> Model:
    found = read_message(
        place.path, "MetaGraphDef", lambda found: has_nodes(found.graph_def), "a MetaGraph"
    )
    return Model(place, found.graph_def, found)

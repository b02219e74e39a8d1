"""Finding a model from whichever of its files or folders is named."""

from __future__ import annotations

import errno
import glob
import os
import re
from pathlib import Path
from typing import Literal, NamedTuple

from plait._src.formats.checkpoints import prefix_of
from plait._src.formats.graph_files import read_message
from plait._src.formats.recognition import FOREIGN_SUFFIXES, foreign_description, is_table
from plait._src.formats.saved_models import BINARY_NAME, model_file, variables_prefix
from plait._src.formats.slice_tables import SHARD_SUFFIX

_STATE = "checkpoint"
_NOT_GRAPHS = ("fingerprint.pb", "keras_metadata.pb")
_BESIDE_SAVED_MODEL = (
    *("saved_model.pb", "saved_model.pbtxt", *_NOT_GRAPHS),
    *("variables", "assets", "assets.extra", "debug"),
)


class Place(NamedTuple):
    kind: Literal["SavedModel", "graph", "checkpoint"]
    path: Path
    """A SavedModel's folder, a GraphDef's or a MetaGraph's file, or a checkpoint's prefix."""
    checkpoint: str | None = None
    """The prefix of the model's checkpoint. It may end in a slash, which a `Path` would drop."""


def locate(path: Path) -> Place:
    if folder := _saved_model_around(path):
        return Place("SavedModel", folder, variables_prefix(folder))
    if path.is_dir():
        return _within(path)
    if path.name.endswith(".meta") and path.is_file():
        return Place("graph", path, _checkpoint_for(path))
    if checkpoint := _checkpoint_at(path):
        return _with_graph(checkpoint)
    if path.name == _STATE and path.is_file():
        return _with_graph(_latest(path.parent))
    if path.exists():
        return Place("graph", path)
    if os.path.isfile(f"{path}.meta"):
        return locate(Path(f"{path}.meta"))
    raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), str(path))


def _saved_model_around(path: Path) -> Path | None:
    if model_file(path):
        return path
    if path.exists() or _checkpoint_at(path):
        whole = Path(os.path.abspath(path))
        for part in (path, path.parent, whole, whole.parent):
            if part.name in _BESIDE_SAVED_MODEL and model_file(part.parent):
                return part.parent
    return None


def _stem(path: Path | str) -> str:
    """What the names of a checkpoint's files and of its MetaGraph have in common."""
    return SHARD_SUFFIX.sub("", _prefix(path))


def _prefix(path: Path | str) -> str:
    # A run that was saved to "folder/" has files called `.index` and `.meta`.
    return prefix_of(str(path)) or os.curdir + os.sep


def _checkpoint_at(path: Path | str) -> str | None:
    """The prefix of the checkpoint that this names. It may lack files, which opening reports."""
    prefix = _prefix(path)
    if os.path.isfile(f"{prefix}.index") or glob.glob(f"{glob.escape(prefix)}.data-*-of-?????"):
        return prefix
    stem = _stem(path)
    shards = map(SHARD_SUFFIX.search, sorted(glob.glob(f"{glob.escape(stem)}-?????-of-?????")))
    if shard := next(filter(None, shards), None):
        return f"{stem}-?????-of-{shard[1]}"
    return prefix if os.path.isfile(prefix) and is_table(Path(prefix)) else None


def _with_graph(checkpoint: str) -> Place:
    graph = Path(f"{_stem(checkpoint)}.meta")
    # A run often writes its MetaGraph once, and numbers the checkpoints that follow.
    if not graph.is_file() and len(graphs := list(graph.parent.glob("*.meta"))) == 1:
        runs = {re.sub(r"-\d+$", "", _stem(path)) for path in (checkpoint, str(graphs[0]))}
        graph = graphs[0] if len(runs) == 1 else graph
    if graph.is_file():
        return Place("graph", graph, checkpoint)
    return Place("checkpoint", Path(checkpoint), checkpoint)


def _latest(folder: Path) -> str:
    """The state file often has the paths of the machine that wrote it, so only the name counts."""
    path = folder / _STATE
    state = read_message(
        path, "CheckpointState", lambda state: state.model_checkpoint_path, "a list of checkpoints"
    )
    name = re.split(r"[/\\]", state.model_checkpoint_path)[-1]
    if not (checkpoint := _checkpoint_at(os.path.join(folder, name))):
        raise ValueError(f"{path} names the checkpoint {name!r}, which is not in its folder.")
    return checkpoint


def _latest_if_any(folder: Path) -> str | None:
    try:
        return _latest(folder)
    except (OSError, ValueError):
        return None


def _checkpoints_in(folder: Path) -> list[str]:
    patterns = ("*.index", "*.meta", "*.ckpt*", "*-of-?????")
    found = {_checkpoint_at(path) for pattern in patterns for path in folder.glob(pattern)}
    return sorted(filter(None, found))


def _checkpoint_for(graph: Path) -> str | None:
    if checkpoint := _checkpoint_at(graph):
        return checkpoint
    if os.path.isfile(damaged := _stem(graph)):
        return damaged
    if len(list(graph.parent.glob("*.meta"))) > 1:
        return None
    found = _checkpoints_in(graph.parent)
    return _latest_if_any(graph.parent) or (found[0] if len(found) == 1 else None)


def _within(folder: Path) -> Place:
    if latest := _latest_if_any(folder):
        return _with_graph(latest)
    children = sorted(folder.iterdir())
    models = [child for child in children if model_file(child)]
    if models and all(child.name.isdecimal() for child in models):
        return locate(max(models, key=lambda child: int(child.name)))
    graphs = [child for child in children if child.name.endswith(".meta")]
    frozen = [
        child
        for child in children
        if child.suffix in (".pb", ".pbtxt") and child.is_file() and child.name not in _NOT_GRAPHS
    ]
    checkpoints = [] if models or graphs else _checkpoints_in(folder)
    if len(checkpoints) == 1:
        return _with_graph(checkpoints[0])
    found = models or graphs or list(map(Path, checkpoints)) or frozen
    if len(found) == 1:
        return locate(found[0])
    if found:
        names = ", ".join(child.name for child in found[:10]) + " and more" * (len(found) > 10)
        raise ValueError(f"{folder} holds several models. Name one: {names}.")
    if _checkpoint_at(variables_prefix(folder)):
        raise ValueError(f"{folder} has a SavedModel's variables, but lacks its {BINARY_NAME}.")
    others = (foreign_description(child) for child in children if child.suffix in FOREIGN_SUFFIXES)
    raise ValueError(
        next(
            filter(None, others),
            f"{folder} holds no SavedModel, MetaGraph, GraphDef or checkpoint.",
        )
    )

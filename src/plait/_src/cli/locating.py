"""Finding a model from whichever of its files or folders is named."""

from __future__ import annotations

import errno
import os
import re
from pathlib import Path
from typing import Literal, NamedTuple

from plait._src.formats.recognition import FOREIGN_SUFFIXES, foreign_description, is_table
from plait._src.formats.saved_models import model_file

_CHECKPOINT_PART = re.compile(r"\.(index|meta|data-\d{5}-of-\d{5})$")
_BESIDE_SAVED_MODEL = (
    *("saved_model.pb", "saved_model.pbtxt", "fingerprint.pb", "keras_metadata.pb"),
    *("variables", "assets", "assets.extra"),
)


class Place(NamedTuple):
    kind: Literal["SavedModel", "graph", "checkpoint"]
    path: Path
    """A SavedModel's folder, a GraphDef's or a MetaGraph's file, or a checkpoint's prefix."""
    checkpoint: Path | None = None
    """The prefix of the checkpoint that goes with a MetaGraph."""


def locate(path: Path) -> Place:
    if folder := _saved_model_around(path):
        return Place("SavedModel", folder)
    if path.is_dir():
        return _within(path)
    if path.name == "checkpoint" and (latest := _latest(path.parent)):
        return _from_prefix(latest)
    prefix = Path(_CHECKPOINT_PART.sub("", str(path)))
    if path.suffix == ".meta" and path.is_file():
        return Place("graph", path, prefix if _is_checkpoint(prefix) else _only_checkpoint(path))
    if _is_checkpoint(prefix) or (prefix != path and path.is_file()):
        return _from_prefix(prefix)
    if path.exists():
        return Place("graph", path)
    if os.path.isfile(f"{path}.meta"):
        return locate(Path(f"{path}.meta"))
    raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), str(path))


def _saved_model_around(path: Path) -> Path | None:
    if model_file(path):
        return path
    if path.exists() or _is_checkpoint(path):
        whole = Path(os.path.abspath(path))
        for part in (path, path.parent, whole, whole.parent):
            if part.name in _BESIDE_SAVED_MODEL and model_file(part.parent):
                return part.parent
    return None


def _is_checkpoint(prefix: Path) -> bool:
    return os.path.isfile(f"{prefix}.index") or (prefix.is_file() and is_table(prefix))


def _from_prefix(prefix: Path) -> Place:
    graph = Path(f"{prefix}.meta")
    return Place("graph", graph, prefix) if graph.is_file() else Place("checkpoint", prefix)


def _latest(folder: Path) -> Path | None:
    """The state file often has the paths of the machine that wrote it, so only the name counts."""
    state = folder / "checkpoint"
    if not state.is_file():
        return None
    with state.open(encoding="utf-8", errors="replace") as stream:
        found = re.search(r'^model_checkpoint_path: *"(.*)"', stream.read(1 << 16), re.MULTILINE)
    prefix = folder / re.split(r"[/\\]", found[1])[-1] if found else None
    return prefix if prefix and _is_checkpoint(prefix) else None


def _prefixes(folder: Path) -> list[Path]:
    parts = [*folder.glob("*.index"), *folder.glob("*.meta"), *folder.glob("*.ckpt*")]
    return sorted(filter(_is_checkpoint, {Path(_CHECKPOINT_PART.sub("", str(x))) for x in parts}))


def _only_checkpoint(graph: Path) -> Path | None:
    """A run often writes its MetaGraph once, and numbers the checkpoints that follow."""
    if len(list(graph.parent.glob("*.meta"))) > 1:
        return None
    prefixes = _prefixes(graph.parent)
    return _latest(graph.parent) or (prefixes[0] if len(prefixes) == 1 else None)


def _within(folder: Path) -> Place:
    if latest := _latest(folder):
        return _from_prefix(latest)
    children = sorted(folder.iterdir())
    models = [child for child in children if model_file(child)]
    if models and all(child.name.isdecimal() for child in models):
        return Place("SavedModel", max(models, key=lambda child: int(child.name)))
    graphs = [child for child in children if child.suffix == ".meta"]
    frozen = [child for child in children if child.suffix in (".pb", ".pbtxt") and child.is_file()]
    found = models or graphs or _prefixes(folder) or frozen
    if len(found) == 1:
        return locate(found[0])
    if found:
        names = ", ".join(child.name for child in found[:10]) + " and more" * (len(found) > 10)
        raise ValueError(f"{folder} holds several models. Name one: {names}.")
    others = (foreign_description(child) for child in children if child.suffix in FOREIGN_SUFFIXES)
    raise ValueError(
        next(
            filter(None, others),
            f"{folder} holds no SavedModel, MetaGraph, GraphDef or checkpoint.",
        )
    )

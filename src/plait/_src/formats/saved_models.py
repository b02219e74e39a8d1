"""The folder of a SavedModel: its message, its variables and its assets."""

from __future__ import annotations

import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from plait._src.formats.graph_files import read_message
from plait._src.formats.recognition import describe_unreadable

BINARY_NAME, TEXT_NAME = "saved_model.pb", "saved_model.pbtxt"
ASSETS_FOLDER, VARIABLES_FOLDER = "assets", "variables"

PathLike = str | bytes | os.PathLike[str]


def model_file(folder: PathLike) -> str | None:
    """The path of the folder's message, if it has one."""
    paths = [os.path.join(os.fsdecode(folder), name) for name in (BINARY_NAME, TEXT_NAME)]
    return next(filter(os.path.isfile, paths), None)


def read_saved_model(folder: PathLike) -> Any:
    """The folder's SavedModel message. Raises `OSError`, as TensorFlow does, if it is bad."""
    path = model_file(folder)
    if path is None:
        name = os.fsdecode(folder)
        detail = ""
        if os.path.isfile(name):
            detail = " " + describe_unreadable(name, "a SavedModel's folder")
        raise OSError(
            f"SavedModel file does not exist at: {name}/{{{TEXT_NAME}|{BINARY_NAME}}}.{detail}"
        )
    try:
        return read_message(path, "SavedModel", lambda found: found.meta_graphs, "a SavedModel")
    except ValueError as error:
        raise OSError(str(error)) from None


def meta_graph_with(saved_model: Any, tags: Iterable[str]) -> Any:
    """The MetaGraphDef that has just these tags. Raises `RuntimeError` if there is none."""
    wanted = [tags] if isinstance(tags, str) else list(tags)
    available = [list(each.meta_info_def.tags) for each in saved_model.meta_graphs]
    for meta_graph, found in zip(saved_model.meta_graphs, available, strict=True):
        if set(found) == set(wanted):
            return meta_graph
    raise RuntimeError(
        f"MetaGraphDef associated with tags {wanted} could not be found in SavedModel. "
        f"Its tags are {' or '.join(map(str, available))}."
    )


def variables_prefix(folder: PathLike) -> str:
    return os.path.join(os.fsdecode(folder), VARIABLES_FOLDER, "variables")


def asset_path(folder: PathLike, file_name: str) -> str:
    """Where an asset is. Raises `ValueError` if the name leads out of the model's folder."""
    root = os.fsdecode(folder)
    path = os.path.join(root, ASSETS_FOLDER, file_name)
    if not belongs_to(path, model_file(root) or os.path.join(root, BINARY_NAME)):
        raise ValueError(f"The asset {file_name!r} of {root} lies outside the model's folder.")
    return path


def belongs_to(path: str, graph_file: str) -> bool:
    """Whether a model may name this path: it is in the model's folder, and no link leads it away.

    Where the graph's own file is a link, as in a download cache, other links may lead beside it.
    """
    if "\0" in path:
        return False
    folder = Path(graph_file).parent
    written, real = Path(os.path.abspath(path)), Path(os.path.realpath(path))
    if not written.is_relative_to(root := os.path.abspath(folder)):
        return False
    store = Path(os.path.realpath(graph_file)).parent
    return (
        real.is_relative_to(os.path.realpath(folder))
        or real.parent == store
        or real == store / written.relative_to(root)
    )

"""The folder of a SavedModel: its message, its variables and its assets."""

from __future__ import annotations

import json
import os
from collections.abc import Iterable
from typing import Any

from plait._src.formats.confinement import is_within
from plait._src.formats.recognition import describe_unreadable
from plait._src.formats.schema import message_class

BINARY_NAME, TEXT_NAME = "saved_model.pb", "saved_model.pbtxt"
ASSETS_FOLDER, VARIABLES_FOLDER = "assets", "variables"

PathLike = str | bytes | os.PathLike[str]


def model_file(folder: PathLike) -> str | None:
    """The path of the folder's message, if it has one."""
    paths = [os.path.join(os.fsdecode(folder), name) for name in (BINARY_NAME, TEXT_NAME)]
    return next(filter(os.path.isfile, paths), None)


def read_saved_model(folder: PathLike) -> Any:
    """The folder's SavedModel message. Raises `OSError`, as TensorFlow does, if it is bad."""
    from google.protobuf import message, text_format

    path = model_file(folder)
    if path is None:
        name = os.fsdecode(folder)
        detail = ""
        if os.path.isfile(name):
            detail = " " + describe_unreadable(name, "a SavedModel's folder")
        raise OSError(
            f"SavedModel file does not exist at: {name}/{{{TEXT_NAME}|{BINARY_NAME}}}.{detail}"
        )
    with open(path, "rb") as stream:
        data = stream.read()
    saved_model, detail = message_class("SavedModel")(), ""
    try:
        if path.endswith(TEXT_NAME):
            text_format.Parse(data.decode(json.detect_encoding(data)), saved_model)
        else:
            saved_model.ParseFromString(data)
    except text_format.ParseError as error:
        detail = f" {str(error)[:200]}" if saved_model.ListFields() else ""
    except (message.DecodeError, UnicodeDecodeError, RecursionError):
        pass
    else:
        if saved_model.meta_graphs:
            return saved_model
    raise OSError(describe_unreadable(path, "a SavedModel") + detail)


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
    if not is_within(path, root):
        raise ValueError(f"The asset {file_name!r} of {root} lies outside the model's folder.")
    return path

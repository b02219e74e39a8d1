"""`tf.saved_model.save`."""

from __future__ import annotations

import contextlib
import os
import shutil
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from plait._src.core import errors
from plait._src.core.graph import current_graph
from plait._src.formats.checkpoints import write_checkpoint
from plait._src.formats.local_files import local_path, translated_errors
from plait._src.formats.replacing import replacing_files
from plait._src.formats.saved_models import variables_prefix
from plait._src.formats.schema import message_class
from plait._src.frontend.function import Function
from plait._src.frontend.tracking import Trackable
from plait._src.saving import model_constants
from plait._src.saving.export_graph import write_meta_graph
from plait._src.saving.export_objects import ModelObjects
from plait._src.saving.wrapped_variables import variable_of

_WRITTEN_AS = "2.22.0"
"""The release of TensorFlow whose files these are."""


class SaveOptions:
    """Options of `tf.saved_model.save`. Those on devices, shards and debugging change nothing."""

    def __init__(
        self,
        namespace_whitelist: list[str] | None = None,
        save_debug_info: bool = False,
        function_aliases: dict[str, Any] | None = None,
        experimental_debug_stripper: bool = False,
        experimental_io_device: str | None = None,
        experimental_variable_policy: Any = None,
        experimental_custom_gradients: bool = True,
        experimental_image_format: bool = False,
        experimental_skip_saver: bool = False,
        experimental_sharding_callback: Any = None,
        extra_tags: list[str] | None = None,
    ) -> None:
        if namespace_whitelist is not None and not isinstance(namespace_whitelist, list):
            raise TypeError(f"`namespace_whitelist` must be a list, not {namespace_whitelist!r}.")
        if experimental_image_format or experimental_debug_stripper:
            raise NotImplementedError(
                "plait supports neither `experimental_image_format` nor "
                "`experimental_debug_stripper`."
            )
        self.namespace_whitelist, self.save_debug_info = namespace_whitelist, save_debug_info
        self.function_aliases = function_aliases or {}
        self.experimental_debug_stripper = experimental_debug_stripper
        self.experimental_io_device = experimental_io_device
        self.experimental_variable_policy = experimental_variable_policy
        self.experimental_custom_gradients = experimental_custom_gradients
        self.experimental_image_format = experimental_image_format
        self.experimental_skip_saver = experimental_skip_saver
        self.experimental_sharding_callback = experimental_sharding_callback
        self.extra_tags = extra_tags


def save(
    obj: Any, export_dir: Any, signatures: Any = None, options: SaveOptions | None = None
) -> None:
    """Write `obj` as a SavedModel: its variables, tables and assets, and its functions' traces.

    `signatures` is a function with known inputs, or a dictionary of them. If there is a model in
    `export_dir`, it stays loadable until the new one is whole.
    """
    if (graph := current_graph()) is not None:
        raise (AssertionError if graph.building_function else NotImplementedError)(
            "tf.saved_model.save works in eager code only. Call it outside any tf.function, or "
            "save a session's graph with tf.compat.v1.saved_model.Builder."
        )
    if not isinstance(obj, (Trackable, Function)):
        raise ValueError(
            f"Only a trackable object, such as a tf.Module, can be saved. This is {obj!r}."
        )
    options = options or SaveOptions()
    if (variable := variable_of(obj)) is not None:
        obj = variable
    objects = ModelObjects(obj, signatures, bool(options.experimental_custom_gradients))
    tensors, asset_names = objects.graph.tensors(), _distinct_names(objects.assets)
    model = _saved_model(objects, asset_names, options)
    folder = Path(local_path(export_dir))
    with translated_errors(str(folder)), replacing_files(folder) as staged:
        (staged / model_constants.VARIABLES_DIRECTORY).mkdir()
        (staged / model_constants.ASSETS_DIRECTORY).mkdir()
        write_checkpoint(variables_prefix(staged), tensors)
        for path, name in zip(objects.assets, asset_names, strict=True):
            if not os.path.isfile(path):
                raise errors.NotFoundError(None, None, f"The asset {path} is not a file.")
            shutil.copyfile(path, staged / model_constants.ASSETS_DIRECTORY / name)
        data = model.SerializeToString(deterministic=True)
        (staged / model_constants.SAVED_MODEL_FILENAME_PB).write_bytes(data)
        written = os.listdir(staged / model_constants.VARIABLES_DIRECTORY)
    _tidy(folder, written)


def _saved_model(objects: ModelObjects, asset_names: list[str], options: SaveOptions) -> Any:
    model = message_class("SavedModel")()
    model.saved_model_schema_version = model_constants.SAVED_MODEL_SCHEMA_VERSION
    aliases = {
        name: alias
        for alias, function in options.function_aliases.items()
        for name in objects.names_of(function)
    }
    meta_graph = model.meta_graphs.add()
    write_meta_graph(meta_graph, objects, asset_names, not options.experimental_skip_saver)
    info = meta_graph.meta_info_def
    info.tags.extend(dict.fromkeys([model_constants.SERVING, *(options.extra_tags or ())]))
    info.tensorflow_version, info.stripped_default_attrs = _WRITTEN_AS, True
    info.function_aliases.update(aliases)
    return model


def _distinct_names(paths: Iterable[str]) -> list[str]:
    names: list[str] = []
    for path in paths:
        name, number = os.path.basename(path), 0
        while name in names:
            number += 1
            name = f"{os.path.basename(path)}_{number}"
        names.append(name)
    return names


def _tidy(folder: Path, written: list[str]) -> None:
    """Remove what described an earlier model. Its assets stay: a loaded copy may read them."""
    shards = (folder / model_constants.VARIABLES_DIRECTORY).glob("variables.data-*")
    stale = [path for path in shards if path.name not in written]
    stale += [folder / "fingerprint.pb", folder / model_constants.SAVED_MODEL_FILENAME_PBTXT]
    with contextlib.suppress(OSError):
        for path in stale:
            path.unlink(missing_ok=True)
        (folder / model_constants.ASSETS_DIRECTORY).mkdir(exist_ok=True)

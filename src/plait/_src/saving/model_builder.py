"""Version 1's way to write a SavedModel: from the graph and the variables of a session."""

from __future__ import annotations

import filecmp
import os
import shutil
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from plait._src.core.graph import Graph, get_default_graph
from plait._src.core.node import Node
from plait._src.core.tensor import Tensor
from plait._src.formats import saved_models
from plait._src.formats.atomic import replace_file
from plait._src.formats.schema import message_class
from plait._src.frontend.session import Session
from plait._src.saving import model_constants as names
from plait._src.saving.saver import Saver
from plait._src.saving.signature_defs import predict_signature_def

__all__ = ["SavedModelBuilder", "simple_save"]

_ASSET_TYPE = "type.googleapis.com/tensorflow.AssetFileDef"


class SavedModelBuilder:
    """Collects MetaGraphs that share one set of variables and assets, and writes them."""

    def __init__(self, export_dir: saved_models.PathLike) -> None:
        self._folder = os.fsdecode(export_dir)
        if os.path.exists(self._folder) and os.listdir(self._folder):
            raise AssertionError(
                f"Export directory {self._folder} already exists, and isn't empty. "
                "Choose another, or empty it."
            )
        os.makedirs(self._folder, exist_ok=True)
        self._saved_model = message_class("SavedModel")(
            saved_model_schema_version=names.SAVED_MODEL_SCHEMA_VERSION
        )
        self._assets: dict[str, str] = {}
        """The file in the model for each tensor that names an asset."""

    def add_meta_graph_and_variables(
        self,
        sess: Session,
        tags: Iterable[str],
        signature_def_map: Mapping[str, Any] | None = None,
        assets_collection: Sequence[Tensor] | None = None,
        legacy_init_op: Node | None = None,
        clear_devices: bool = False,
        main_op: Node | None = None,
        strip_default_attrs: bool = False,
        saver: Saver | None = None,
    ) -> None:
        """Add the session's graph, and write its variables. This comes first, and once."""
        if self._saved_model.meta_graphs:
            raise AssertionError("The variables have been saved already. Use `add_meta_graph`.")
        with sess.graph.as_default():
            saver = self._prepare(
                signature_def_map, assets_collection, main_op or legacy_init_op, saver
            )
            prefix = saved_models.variables_prefix(self._folder)
            os.makedirs(os.path.dirname(prefix), exist_ok=True)
            saver.save(sess, prefix, write_meta_graph=False, write_state=False)
            self._add(saver, tags, signature_def_map, clear_devices, strip_default_attrs)

    def add_meta_graph(
        self,
        tags: Iterable[str],
        signature_def_map: Mapping[str, Any] | None = None,
        assets_collection: Sequence[Tensor] | None = None,
        legacy_init_op: Node | None = None,
        clear_devices: bool = False,
        main_op: Node | None = None,
        strip_default_attrs: bool = False,
        saver: Saver | None = None,
    ) -> None:
        """Add the default graph, which will restore from the variables that were written."""
        if not self._saved_model.meta_graphs:
            raise AssertionError("No variables are saved yet. Use `add_meta_graph_and_variables`.")
        saver = self._prepare(
            signature_def_map, assets_collection, main_op or legacy_init_op, saver
        )
        self._add(saver, tags, signature_def_map, clear_devices, strip_default_attrs)

    def save(
        self,
        as_text: bool = False,
        experimental_image_format: bool = False,
        experimental_image_writer_options: Any = None,
    ) -> bytes:
        """Write the model's own file, which makes the folder a SavedModel, and return its path."""
        if experimental_image_format:
            raise NotImplementedError("plait does not write SavedModels in chunks.")
        if as_text:
            from google.protobuf import text_format

            name = saved_models.TEXT_NAME
            data = text_format.MessageToString(self._saved_model).encode()
        else:
            name = saved_models.BINARY_NAME
            data = self._saved_model.SerializeToString(deterministic=True)
        os.makedirs(self._folder, exist_ok=True)
        replace_file(os.path.join(self._folder, name), data)
        return os.fsencode(os.path.join(self._folder, name))

    def _prepare(
        self,
        signatures: Mapping[str, Any] | None,
        assets: Sequence[Tensor] | None,
        main_op: Node | None,
        saver: Saver | None,
    ) -> Saver:
        _check_signatures(signatures or {})
        _add_main_op(get_default_graph(), main_op)
        self._assets = {tensor.name: self._copy(_path_in(tensor)) for tensor in assets or ()}
        return saver or Saver(sharded=True, allow_empty=True)

    def _copy(self, source: str) -> str:
        """The name of a file among the assets. Different files of one name get numbers."""
        name = base = os.path.basename(source)
        folder, count = os.path.join(self._folder, names.ASSETS_DIRECTORY), 0
        os.makedirs(folder, exist_ok=True)
        while os.path.exists(target := os.path.join(folder, name)):
            if filecmp.cmp(source, target, shallow=False):
                return name
            count += 1
            name = f"{base}_{count}"
        shutil.copyfile(source, target)
        return name

    def _add(
        self,
        saver: Saver,
        tags: Iterable[str],
        signatures: Mapping[str, Any] | None,
        clear_devices: bool,
        strip_default_attrs: bool,
    ) -> None:
        meta_graph = saver.export_meta_graph(
            clear_devices=clear_devices, strip_default_attrs=strip_default_attrs
        )
        meta_graph.meta_info_def.tags.extend(tags)
        for key, signature in (signatures or {}).items():
            meta_graph.signature_def[key].CopyFrom(signature)
        if self._assets:
            meta_graph.collection_def[names.ASSETS_KEY].Clear()
        for tensor, file in self._assets.items():
            asset = message_class("AssetFileDef")(tensor_info={"name": tensor}, filename=file)
            packed = meta_graph.collection_def[names.ASSETS_KEY].any_list.value
            packed.add(type_url=_ASSET_TYPE, value=asset.SerializeToString())
        self._saved_model.meta_graphs.append(meta_graph)


def _check_signatures(signatures: Mapping[str, Any]) -> None:
    for key, signature in signatures.items():
        if key in (names.INIT_OP_SIGNATURE_KEY, names.TRAIN_OP_SIGNATURE_KEY):
            raise KeyError(f"The signature key {key!r} is reserved.")
        for name, info in (*signature.inputs.items(), *signature.outputs.items()):
            encoding = info.WhichOneof("encoding")
            if encoding is None or not (info.dtype or encoding == "composite_tensor"):
                raise AssertionError(f"{name!r} of the signature {key!r} needs a name and a dtype.")


def _add_main_op(graph: Graph, main_op: Node | None) -> None:
    if main_op is None:
        return
    if not isinstance(main_op, Node):
        raise TypeError(f"`main_op` must be an Operation, not {main_op!r}.")
    for key in (names.MAIN_OP_KEY, names.LEGACY_INIT_OP_KEY):
        if graph.get_collection(key):
            raise ValueError(f"The graph has a main op already, in the collection {key!r}.")
    graph.add_to_collection(names.MAIN_OP_KEY, main_op)


def _path_in(tensor: Any) -> str:
    is_constant = isinstance(tensor, Tensor) and tensor._value is None and tensor.op.type == "Const"
    if not is_constant or tensor.dtype.name != "string" or tensor.shape.num_elements() != 1:
        raise TypeError(f"An asset must be a graph's constant of one string, not {tensor!r}.")
    return os.fsdecode(tensor.op.attributes["value"].item())


def simple_save(
    session: Session,
    export_dir: saved_models.PathLike,
    inputs: Mapping[str, Any],
    outputs: Mapping[str, Any],
    legacy_init_op: Node | None = None,
) -> None:
    """Write a SavedModel for serving, whose one signature is from `inputs` to `outputs`."""
    with session.graph.as_default():
        signature = predict_signature_def(inputs, outputs)
    builder = SavedModelBuilder(export_dir)
    builder.add_meta_graph_and_variables(
        session,
        [names.SERVING],
        {names.DEFAULT_SERVING_SIGNATURE_DEF_KEY: signature},
        session.graph.get_collection("asset_filepaths"),
        clear_devices=True,
        main_op=legacy_init_op,
    )
    builder.save()

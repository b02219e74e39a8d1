"""Version 1's way to open a SavedModel: into the graph and the variables of a session."""

from __future__ import annotations

import os
from typing import Any

from plait._src.core.graph import Graph
from plait._src.formats import saved_models
from plait._src.formats.confinement import confined_to
from plait._src.formats.saved_models import PathLike
from plait._src.formats.schema import parse_message
from plait._src.frontend.session import Session
from plait._src.saving.meta_graphs import import_meta_graph
from plait._src.saving.model_constants import (
    ASSETS_KEY,
    INIT_OP_SIGNATURE_KEY,
    LEGACY_INIT_OP_KEY,
    MAIN_OP_KEY,
)

__all__ = ["contains_saved_model", "load"]


def contains_saved_model(export_dir: PathLike) -> bool:
    """Whether the folder has a SavedModel's file. It may still fail to load."""
    return saved_models.model_file(export_dir) is not None


def load(
    sess: Session,
    tags: Any,
    export_dir: PathLike,
    import_scope: str | None = None,
    **saver_kwargs: Any,
) -> Any:
    """Add the MetaGraph with these tags to the session's graph, and return it.

    Its variables are restored, and its init op is run with the paths of its assets.
    """
    meta_graph = saved_models.meta_graph_with(saved_models.read_saved_model(export_dir), tags)
    with sess.graph.as_default():
        saver = import_meta_graph(meta_graph, import_scope=import_scope, **saver_kwargs)
    start(sess, meta_graph, saver, export_dir, import_scope)
    return meta_graph


def start(
    session: Session, meta_graph: Any, saver: Any, folder: PathLike, scope: str | None = None
) -> None:
    """Restore the variables of a MetaGraph that has been imported, and run its init op."""
    assets, init_op = assets_of(meta_graph, folder), init_op_name(meta_graph)
    if saver is not None:
        saver.restore(session, saved_models.variables_prefix(folder))
    if init_op is None:
        return
    target = element_named(session.graph, init_op, scope)
    node = getattr(target, "op", target)
    if node.type != "NoOp" or node.control_inputs:
        feeds = {element_named(session.graph, name, scope): path for name, path in assets.items()}
        with confined_to(folder):
            session.run(target, feeds)


def element_named(graph: Graph, name: str, scope: str | None) -> Any:
    return graph.as_graph_element(f"{scope.rstrip('/')}/{name}" if scope else name)


def assets_of(meta_graph: Any, folder: PathLike) -> dict[str, bytes]:
    """The path to feed for each tensor that names an asset."""
    assets = list(meta_graph.asset_file_def)
    if not assets and ASSETS_KEY in meta_graph.collection_def:
        from google.protobuf import message

        try:
            packed = meta_graph.collection_def[ASSETS_KEY].any_list.value
            assets = [parse_message("AssetFileDef", each.value) for each in packed]
        except message.DecodeError:
            raise ValueError(f"The list of assets in {os.fsdecode(folder)} is damaged.") from None
    return {
        asset.tensor_info.name: os.fsencode(saved_models.asset_path(folder, asset.filename))
        for asset in assets
    }


def init_op_name(meta_graph: Any) -> str | None:
    """What must run after the restore. The newest of three conventions wins."""
    if INIT_OP_SIGNATURE_KEY in meta_graph.signature_def:
        outputs = meta_graph.signature_def[INIT_OP_SIGNATURE_KEY].outputs
        if INIT_OP_SIGNATURE_KEY in outputs:
            return outputs[INIT_OP_SIGNATURE_KEY].name
    for key in (MAIN_OP_KEY, LEGACY_INIT_OP_KEY):
        if key in meta_graph.collection_def:
            names = meta_graph.collection_def[key].node_list.value
            if len(names) != 1:
                raise RuntimeError(f"A SavedModel has one init op, but {key!r} has {len(names)}.")
            return names[0]
    return None

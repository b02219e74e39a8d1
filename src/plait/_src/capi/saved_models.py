"""Opening a SavedModel."""

from __future__ import annotations

import ctypes

from plait._src.capi.entries import entry
from plait._src.capi.handles import CGraph, Handle
from plait._src.capi.memory import (
    Address,
    BufferStruct,
    fill_buffer,
    parse,
    read_array,
    read_buffer,
)
from plait._src.capi.sessions import CSession, CSessionOptions, require_local
from plait._src.core import errors
from plait._src.formats import saved_models
from plait._src.frontend.session import Session
from plait._src.saving import session_loading
from plait._src.saving.meta_graphs import import_meta_graph


@entry
def TF_LoadSessionFromSavedModel(
    options: CSessionOptions,
    run_options: Address,
    folder: str,
    tags: Address,
    tag_count: int,
    graph: CGraph,
    buffer: Address,
) -> Handle:
    """After a failure the graph is as it was."""
    require_local(options)
    if run_options:
        parse("RunOptions", read_buffer(run_options))
    if buffer and BufferStruct.from_address(buffer).data:
        raise ValueError("The buffer for the MetaGraphDef must be empty.")
    wanted = read_array(tags, tag_count, ctypes.c_char_p)
    if None in wanted:
        raise ValueError("A tag is null.")
    try:
        saved_model = saved_models.read_saved_model(folder)
        meta_graph = saved_models.meta_graph_with(saved_model, [tag.decode() for tag in wanted])
    except OSError as error:
        kind = errors.DataLossError if saved_models.model_file(folder) else errors.NotFoundError
        raise kind(None, None, str(error)) from None
    except RuntimeError as error:
        raise errors.NotFoundError(None, None, str(error)) from None
    with graph.building() as target:
        if target.nodes:
            raise ValueError("The graph for a SavedModel must be empty.")
        loader = Session(graph=target)
        session_loading.start(loader, meta_graph, import_meta_graph(meta_graph), folder)
        if buffer:
            fill_buffer(buffer, meta_graph.SerializeToString())
    return CSession(graph, loader._resources).give()

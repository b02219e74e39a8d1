"""Version 1's `Saver`: checkpoints that hold variables under their names."""

from __future__ import annotations

import logging
import numbers
import os
import time
from collections.abc import Sequence
from typing import Any

import numpy as np

from plait._src.core import errors
from plait._src.core.graph import Graph, executing_eagerly, get_default_graph
from plait._src.formats import bundle_writing
from plait._src.formats.checkpoints import open_checkpoint
from plait._src.formats.local_files import local_path
from plait._src.formats.schema import message_class
from plait._src.frontend.graph_keys import GraphKeys
from plait._src.frontend.session import Session
from plait._src.frontend.variable_protos import within_scope, without_scope
from plait._src.saving import checkpoint_state
from plait._src.saving.meta_graph_writing import export_meta_graph, write_graph
from plait._src.saving.named_restores import (
    apply_loads,
    cell_in,
    require_loads,
    whole_and_part,
    with_object_keys,
)
from plait._src.saving.saver_building import (
    Saved,
    build_nodes,
    saved_variables,
    tables_apart,
    upgrade_restores,
)
from plait._src.saving.saver_graphs import Load, Restoration, saved_tensors

__all__ = ["Saver"]

_NODE_FIELDS = ("filename_tensor_name", "save_tensor_name", "restore_op_name")
_V2 = 2

_log = logging.getLogger("tensorflow")


class Saver:
    """Saves and restores variables by name: all the graph's, a list, or a dictionary from names.

    It always writes one shard in the second format, whatever `sharded` is.
    """

    def __init__(
        self,
        var_list: Any = None,
        reshape: bool = False,
        sharded: bool = False,
        max_to_keep: int | None = 5,
        keep_checkpoint_every_n_hours: float = 10000.0,
        name: str | None = None,
        restore_sequentially: bool = False,
        saver_def: Any = None,
        builder: Any = None,
        defer_build: bool = False,
        allow_empty: bool = False,
        write_version: int = _V2,
        pad_step_number: bool = False,
        save_relative_paths: bool = False,
        filename: str | None = None,
    ) -> None:
        if defer_build and var_list:
            raise ValueError("A Saver that is given `var_list` cannot have `defer_build`.")
        if builder is not None:
            raise NotImplementedError("plait's Saver takes no `builder`.")
        self._is_eager = executing_eagerly() and saver_def is None
        if self._is_eager and var_list is None:
            raise RuntimeError("In eager code, a Saver needs a `var_list`.")
        if write_version != _V2:
            _log.warning("plait writes checkpoints in the V2 format, whatever `write_version` is.")
        self.saver_def, self._var_list, self._name = saver_def, var_list, name
        self._reshape, self._allow_empty, self._filename = reshape, allow_empty, filename
        self._pad_step_number, self._save_relative_paths = pad_step_number, save_relative_paths
        self._max_to_keep, self._hours = max_to_keep or 0, keep_checkpoint_every_n_hours
        if saver_def is not None:
            if not all(getattr(saver_def, field, None) for field in _NODE_FIELDS[1:]):
                raise ValueError("`saver_def` must be a SaverDef that names its nodes.")
            self._max_to_keep = saver_def.max_to_keep
            self._hours = saver_def.keep_checkpoint_every_n_hours
        self._next_kept_time = time.time() + self._hours * 3600
        self._checkpoints: list[tuple[str, float]] = []
        self._variables: list[Saved] = []
        self._is_built, self._is_empty = saver_def is not None, False
        if not defer_build:
            self._build()

    def build(self) -> None:
        """Add the nodes of a Saver that was made with `defer_build`."""
        if self._is_eager:
            raise RuntimeError("In eager code, a Saver has no nodes to build.")
        self._build()

    def _build(self) -> None:
        if self._is_built:
            return
        var_list = self._var_list
        if var_list is None:
            keys = GraphKeys.GLOBAL_VARIABLES, GraphKeys.SAVEABLE_OBJECTS
            var_list = [item for key in keys for item in get_default_graph().get_collection(key)]
        var_list, tables = tables_apart(var_list)
        if tables and self._is_eager:
            raise NotImplementedError("In eager code, save a table with tf.train.Checkpoint.")
        variables = saved_variables(var_list)
        self._is_empty = not (variables or tables)
        # With tables, the work is left to the nodes, as it is for an imported Saver.
        self._variables = [] if tables else variables
        if self._is_empty and not self._allow_empty:
            raise ValueError("No variables to save")
        if not (self._is_empty or self._is_eager):
            self.saver_def = message_class("SaverDef")(
                **build_nodes(variables, tables, self._name, self._filename, self._reshape),
                max_to_keep=self._max_to_keep,
                keep_checkpoint_every_n_hours=self._hours,
                version=_V2,
            )
        self._is_built = True

    def as_saver_def(self) -> Any:
        return self.saver_def

    def to_proto(self, export_scope: str | None = None) -> Any:
        """The `SaverDef`, or `None` if its nodes lie outside the scope."""
        if not export_scope or self.saver_def is None:
            return self.saver_def
        names = [without_scope(getattr(self.saver_def, f), export_scope) for f in _NODE_FIELDS]
        return _renamed(self.saver_def, names) if all(names) else None

    @staticmethod
    def from_proto(saver_def: Any, import_scope: str | None = None) -> Saver:
        names = [within_scope(getattr(saver_def, field), import_scope) for field in _NODE_FIELDS]
        return Saver(saver_def=_renamed(saver_def, names))

    @property
    def last_checkpoints(self) -> list[str]:
        """The checkpoints that are not yet deleted, oldest first."""
        return [path for path, _ in self._checkpoints]

    def set_last_checkpoints(self, last_checkpoints: list[str]) -> None:
        self._checkpoints = [(path, float("inf")) for path in last_checkpoints]

    def set_last_checkpoints_with_time(
        self, last_checkpoints_with_time: list[tuple[str, float]]
    ) -> None:
        self._checkpoints = list(last_checkpoints_with_time)

    def recover_last_checkpoints(self, checkpoint_paths: Sequence[str]) -> None:
        """Take over those of the checkpoints that exist, so that they are deleted in their turn."""
        self._checkpoints = [
            (path, written)
            for path in checkpoint_paths
            for written in checkpoint_state.get_checkpoint_mtimes([path])
        ]

    def save(
        self,
        sess: Any,
        save_path: Any,
        global_step: Any = None,
        latest_filename: str | None = None,
        meta_graph_suffix: str = "meta",
        write_meta_graph: bool = True,
        write_state: bool = True,
        strip_default_attrs: bool = False,
        save_debug_info: bool = False,
    ) -> str | None:
        """Write a checkpoint at `save_path`, with the step after it, and give its prefix."""
        self._require_built("save")
        latest_filename, prefix = latest_filename or "checkpoint", local_path(save_path)
        if os.path.dirname(latest_filename):
            raise ValueError("'latest_filename' must not contain path components")
        self._require_session(sess)
        if global_step is not None:
            if not isinstance(global_step, numbers.Integral):
                global_step = global_step if self._is_eager else sess.run(global_step)
            prefix += (
                f"-{int(global_step):08d}" if self._pad_step_number else f"-{int(global_step)}"
            )
        elif os.path.basename(prefix) == latest_filename:
            raise ValueError(f"{prefix!r} lists the checkpoints, so none can have that name.")
        folder = os.path.dirname(prefix)
        if not self._is_empty:
            self._write(sess, prefix)
        # The list is written last, so that it never names a checkpoint that is not whole.
        if write_meta_graph and not self._is_eager:
            path = f"{prefix}.{meta_graph_suffix}"
            self._write_meta_graph(sess.graph, path, strip_default_attrs, save_debug_info)
        if self._is_empty:
            return None
        if write_state:
            self._note_checkpoint(folder, prefix, latest_filename, meta_graph_suffix)
        return prefix

    def _require_built(self, action: str) -> None:
        if not self._is_built:
            raise RuntimeError(f"A Saver with `defer_build` needs build() before {action}().")

    def _require_session(self, sess: Any) -> None:
        if self._is_eager:
            return
        if not isinstance(sess, Session):
            raise TypeError(f"`sess` must be a Session, not {sess!r}.")
        if sess._closed:
            raise RuntimeError("Attempted to use a closed Session.")
        if self._variables and self._variables[0].handle.graph is not sess.graph:
            raise ValueError("The Saver's variables are not in the session's graph.")

    def _write(self, sess: Any, prefix: str) -> None:
        if self._variables or (tensors := self._imported_tensors(sess)) is None:
            loads = self._own_loads() or self._whole_loads(sess)
            tensors = [(x.key, x.part, cell_in(sess, x.variable).read()) for x in loads]
        items = [bundle_writing.Saved(key, x, *whole_and_part(part)) for key, part, x in tensors]
        bundle_writing.write_bundle(prefix, items)

    def _imported_tensors(self, sess: Session) -> list[tuple[str, str, Any]] | None:
        saved = sess.graph.as_graph_element(self.saver_def.save_tensor_name)
        found = saved_tensors(getattr(saved, "op", saved))
        if found is None:
            return None
        values = sess.run([tensor for _, _, tensor in found])
        return [
            (key, part, np.asarray(value, object if isinstance(value, bytes) else None))
            for (key, part, _), value in zip(found, values, strict=True)
        ]

    def _whole_loads(self, sess: Session) -> list[Load]:
        restoration = self._restoration(sess.graph)
        if not restoration.is_whole:
            raise errors.unimplemented(
                "plait cannot save through a function that saves more than variables."
            )
        return restoration.loads

    def _own_loads(self) -> list[Load]:
        return [
            Load(key, part, _holder(handle), dtype, shape, self._reshape)
            for key, part, handle, dtype, shape in self._variables
        ]

    def _restoration(self, graph: Graph) -> Restoration:
        restore = graph.as_graph_element(self.saver_def.restore_op_name)
        filename = graph.get_tensor_by_name(self.saver_def.filename_tensor_name)
        return Restoration(getattr(restore, "op", restore), filename)

    def _write_meta_graph(self, graph: Graph, path: str, strip: bool, debug_info: bool) -> None:
        try:
            with graph.as_default():
                result = self.export_meta_graph(
                    strip_default_attrs=strip, save_debug_info=debug_info
                )
        except errors.UnimplementedError as error:
            # The variables are safe, and training need not stop for a file that few programs read.
            _log.warning("%s was not written: %s", path, error.message)
        else:
            upgrade_restores(result.graph_def)
            write_graph(result, *os.path.split(path), as_text=False)

    def _note_checkpoint(self, folder: str, prefix: str, state_name: str, suffix: str) -> None:
        kept = [item for item in self._checkpoints if item[0] != prefix] + [(prefix, time.time())]
        surplus = kept[:1] if 0 < self._max_to_keep < len(kept) else []
        self._checkpoints = kept[len(surplus) :] if self._max_to_keep else []
        checkpoint_state.write_checkpoint_state(
            folder,
            prefix,
            self.last_checkpoints,
            state_name,
            save_relative_paths=self._save_relative_paths,
        )
        for path, written in surplus:
            if written > self._next_kept_time:
                self._next_kept_time += self._hours * 3600
                continue
            try:
                checkpoint_state.remove_checkpoint(path, meta_graph_suffix=suffix)
            except errors.OpError as error:
                _log.warning("An old checkpoint was not deleted: %s", error.message)

    def export_meta_graph(
        self,
        filename: Any = None,
        collection_list: Sequence[str] | None = None,
        as_text: bool = False,
        export_scope: str | None = None,
        clear_devices: bool = False,
        clear_extraneous_savers: bool = False,
        strip_default_attrs: bool = False,
        save_debug_info: bool = False,
    ) -> Any:
        """The default graph's `MetaGraphDef`, with this Saver as its own."""
        return export_meta_graph(
            filename,
            saver_def=self.saver_def,
            collection_list=collection_list,
            as_text=as_text,
            export_scope=export_scope,
            clear_devices=clear_devices,
            clear_extraneous_savers=clear_extraneous_savers,
            strip_default_attrs=strip_default_attrs,
            save_debug_info=save_debug_info,
        )

    def restore(self, sess: Any, save_path: Any) -> None:
        """Give the variables their values from a checkpoint. If one fails, none changes."""
        self._require_built("restore")
        if self._is_empty:
            return
        prefix = _existing_prefix(save_path)
        self._require_session(sess)
        file = open_checkpoint(prefix)
        restoration = None if self._variables else self._restoration(sess.graph)
        if restoration is None or restoration.is_whole:
            loads = with_object_keys(file, restoration.loads if restoration else self._own_loads())
            require_loads(file, loads)
            apply_loads(file, loads, sess)
        else:
            require_loads(file, restoration.loads)
            definition = self.saver_def
            sess.run(definition.restore_op_name, {definition.filename_tensor_name: prefix})


def _existing_prefix(save_path: Any) -> str:
    if save_path is not None and checkpoint_state.checkpoint_exists(local_path(save_path)):
        return local_path(save_path)
    reason = "No files have that prefix."
    if save_path is None:
        reason = "`latest_checkpoint` gives None for a folder that lists no checkpoint."
    raise ValueError(f"`save_path` is {save_path}, which is not a valid checkpoint. {reason}")


def _holder(handle: Any) -> Any:
    return handle.op if handle._value is None else handle._value.item()


def _renamed(saver_def: Any, names: Sequence[str | None]) -> Any:
    result = message_class("SaverDef").FromString(saver_def.SerializeToString())
    for field, name in zip(_NODE_FIELDS, names, strict=True):
        setattr(result, field, name)
    return result

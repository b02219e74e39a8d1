"""`tf.train.Checkpoint`: saves and restores values by their places in a graph of objects."""

from __future__ import annotations

import inspect
import os
from collections.abc import Callable
from typing import Any

import numpy as np

from plait._src.core import dtypes
from plait._src.core.conversion import convert_to_tensor
from plait._src.core.graph import current_graph
from plait._src.core.tensor import Tensor
from plait._src.formats.checkpoints import open_checkpoint, write_checkpoint
from plait._src.formats.saved_models import variables_prefix
from plait._src.frontend import scopes
from plait._src.frontend.session import get_default_session
from plait._src.frontend.variables import Variable
from plait._src.ops.checkpoint_ops import SaveV2
from plait._src.saving import object_states
from plait._src.saving.checkpoint_state import write_checkpoint_state
from plait._src.saving.load_status import LoadStatus
from plait._src.saving.object_graphs import ObjectGraph
from plait._src.saving.restoration import Restoration
from plait._src.saving.stored_objects import OBJECT_GRAPH_KEY
from plait._src.saving.trackables import AutoTrackable, children_of, is_trackable, original

__all__ = ["Checkpoint", "CheckpointOptions", "CheckpointV1"]


class CheckpointOptions:
    """Options for saving and restoring. A save has always ended when its call returns."""

    def __init__(
        self,
        experimental_io_device: str | None = None,
        experimental_enable_async_checkpoint: bool = False,
        experimental_write_callbacks: list[Callable[..., Any]] | None = None,
        enable_async: bool = False,
        experimental_skip_slot_variables: bool = False,
        experimental_sharding_callback: Any = None,
    ) -> None:
        if experimental_sharding_callback is not None:
            raise NotImplementedError("plait writes a checkpoint as one shard.")
        for callback in experimental_write_callbacks or ():
            if len(inspect.signature(callback).parameters) > 1:
                raise AssertionError("A write callback takes the checkpoint's path, or nothing.")
        self.experimental_io_device = experimental_io_device
        self.enable_async = experimental_enable_async_checkpoint or enable_async
        self.experimental_enable_async_checkpoint = self.enable_async
        self.experimental_write_callbacks = experimental_write_callbacks
        self.experimental_skip_slot_variables = experimental_skip_slot_variables
        self.experimental_sharding_callback = None


def _require_trackable(name: str, value: Any) -> None:
    if not is_trackable(value):
        raise ValueError(
            f"A checkpoint cannot hold {name}={value!r}. It takes a trackable object: a variable, "
            "a tf.Module, an optimizer, or a list or dictionary of them."
        )


def _is_tracing() -> bool:
    return (graph := current_graph()) is not None and graph.building_function


def _require_outside_functions(action: str) -> None:
    if _is_tracing():
        raise NotImplementedError(
            f"A checkpoint cannot be {action} inside a tf.function, where only `write` works. "
            "Do it between calls."
        )


class Checkpoint(AutoTrackable):
    """Holds objects under names. With `root`, the children of that object are its own too."""

    def __init__(self, root: Any = None, **kwargs: Any) -> None:
        self._save_counter: Any = None
        self._has_root = root is not None
        known: dict[str, Any] = {}
        if root is not None:
            _require_trackable("root", root)
            self.root, known = root, children_of(root)
            self._save_counter = known.get("save_counter")
        for name, value in sorted(kwargs.items()):
            _require_trackable(name, value)
            if known.get(name, original(value)) is not original(value):
                raise ValueError(f"`root` already has another object under the name {name!r}.")
            setattr(self, "_save_counter" if name == "save_counter" else name, value)

    def _trackable_children(self, save_type: str = "checkpoint", **kwargs: Any) -> dict[str, Any]:
        children = super()._trackable_children()
        children["save_counter"] = children.pop("_save_counter", None)
        return children

    def _object_graph(self) -> ObjectGraph:
        if not self._has_root:
            return ObjectGraph(self)
        root = original(self.root)
        return ObjectGraph(
            root, lambda o: children_of(o) | (children_of(self) if o is root else {})
        )

    @property
    def save_counter(self) -> Variable:
        """The number of saves so far, which goes into the names of their files."""
        if self._save_counter is None:
            with scopes.init_scope(), scopes.entered_name_scope(None):
                counter = Variable(0, False, name="save_counter", dtype=dtypes.int64)
            self._save_counter = counter
        return self._save_counter

    def _write_when_run(self, file_prefix: Any) -> Tensor:
        """Add the op that writes the objects that are held now, with their values at that point."""
        if isinstance(file_prefix, os.PathLike):
            file_prefix = os.fspath(file_prefix)
        prefix = convert_to_tensor(file_prefix, dtypes.string)
        entries = self._object_graph().entries(object_states.tensors_of)
        SaveV2(prefix, list(entries), [""] * len(entries), list(entries.values()))
        return prefix

    def _write(self, file_prefix: Any, session: Any) -> Any:
        if _is_tracing():
            return self._write_when_run(file_prefix)
        prefix = _as_path(file_prefix)
        tensors = self._object_graph().tensors(session or get_default_session())
        os.makedirs(os.path.dirname(prefix) or ".", exist_ok=True)
        write_checkpoint(prefix, tensors)
        return prefix

    def _write_next(self, path_for: Callable[[int], str], session: Any) -> str:
        """Count one more save, and write it. One that fails is not counted."""
        _require_outside_functions("saved")
        session, counter = session or get_default_session(), self.save_counter
        if counter._cell is None and not object_states.run(self._counter_is_set(), None, session):
            object_states.run(counter.initializer, None, session)
        count = object_states.evaluated(object_states.parts_of(counter), session)[""].copy()
        object_states.assign(counter, {"": np.asarray(count + 1)}, session)
        try:
            return self._write(path_for(int(count) + 1), session)
        except BaseException:
            object_states.assign(counter, {"": count}, session)
            raise

    def _counter_is_set(self) -> Any:
        if "_is_counting" not in vars(self):
            with scopes.inside(self.save_counter.graph):
                self._is_counting = self.save_counter.is_initialized()
        return self._is_counting

    def _save(self, file_prefix: Any, session: Any, options: CheckpointOptions | None) -> str:
        prefix = _as_path(file_prefix)
        path = self._write_next(lambda count: f"{prefix}-{count}", session)
        write_checkpoint_state(os.path.dirname(prefix), path, [path], save_relative_paths=True)
        return after_write(path, options)

    def write(self, file_prefix: Any, options: CheckpointOptions | None = None) -> str:
        """Write a checkpoint at exactly this prefix, without counting or listing it."""
        return after_write(self._write(file_prefix, None), options)

    def save(self, file_prefix: Any, options: CheckpointOptions | None = None) -> str:
        """Write a numbered checkpoint, and record it as the latest of its folder."""
        return self._save(file_prefix, None, options)

    def read(self, save_path: Any, options: CheckpointOptions | None = None) -> LoadStatus:
        """Restore what `write` wrote. Objects that are made later get their values then."""
        _require_outside_functions("restored")
        if save_path is None:
            return LoadStatus(None, self._object_graph)
        file = open_checkpoint(_as_path(save_path))
        restoration = Restoration(file, bool(options and options.experimental_skip_slot_variables))
        if OBJECT_GRAPH_KEY not in file.entries:
            restoration.start_by_name(self._object_graph().nodes)
            return LoadStatus(restoration, self._object_graph, [self._save_counter])
        restoration.start([self.root, self] if self._has_root else [self])
        return LoadStatus(restoration, self._object_graph)

    def restore(self, save_path: Any, options: CheckpointOptions | None = None) -> LoadStatus:
        """`read`, with the count of saves. The path may also be the folder of a saved model."""
        _require_outside_functions("restored")
        self.save_counter  # noqa: B018
        if save_path is not None and _is_saved_model(folder := _as_path(save_path)):
            return self.read(variables_prefix(folder), options).expect_partial()
        return self.read(save_path, options)

    def sync(self) -> None:
        """Wait for saves in progress, of which there are never any."""


class CheckpointV1(Checkpoint):
    """A `Checkpoint` whose saves take a session."""

    def __init__(self, **kwargs: Any) -> None:
        if (root := kwargs.pop("root", None)) is not None:
            _require_trackable("root", root)
            self.root = root
        super().__init__(**kwargs)

    def write(  # type: ignore[override]
        self, file_prefix: Any, session: Any = None, options: CheckpointOptions | None = None
    ) -> str:
        """Write a checkpoint at exactly this prefix, without counting or listing it."""
        return after_write(self._write(file_prefix, session), options)

    def save(  # type: ignore[override]
        self, file_prefix: Any, session: Any = None, options: CheckpointOptions | None = None
    ) -> str:
        """Write a numbered checkpoint, and record it as the latest of its folder."""
        return self._save(file_prefix, session, options)


def after_write(path: str, options: CheckpointOptions | None) -> str:
    """Call the write callbacks of `options`, and give `path` back."""
    for callback in (options and options.experimental_write_callbacks) or ():
        callback(*[path][: len(inspect.signature(callback).parameters)])
    return path


def _as_path(path: Any) -> str:
    return os.fsdecode(path.numpy() if hasattr(path, "numpy") else path)


def _is_saved_model(folder: str) -> bool:
    return any(os.path.isfile(os.path.join(folder, f"saved_model.{e}")) for e in ("pb", "pbtxt"))

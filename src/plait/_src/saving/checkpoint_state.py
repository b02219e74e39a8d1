"""The text file named `checkpoint`, which lists the checkpoints of a folder."""

from __future__ import annotations

import contextlib
import glob
import logging
import os
import time
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from plait._src.formats.atomic import replace_file
from plait._src.formats.local_files import translated_errors
from plait._src.formats.schema import message_class

__all__ = [
    "checkpoint_exists",
    "checkpoints_iterator",
    "generate_checkpoint_state_proto",
    "get_checkpoint_mtimes",
    "get_checkpoint_state",
    "latest_checkpoint",
    "remove_checkpoint",
    "update_checkpoint_state",
]

_log = logging.getLogger("tensorflow")


def state_path(folder: Any, latest_filename: str | None = None) -> str:
    return os.path.join(os.fsdecode(folder), latest_filename or "checkpoint")


def generate_checkpoint_state_proto(
    save_dir: Any,
    model_checkpoint_path: Any,
    all_model_checkpoint_paths: Sequence[Any] | None = None,
    all_model_checkpoint_timestamps: Sequence[float] | None = None,
    last_preserved_timestamp: float | None = None,
) -> Any:
    """A `CheckpointState`. If `save_dir` is relative, relative paths are made to start there."""
    folder, latest = os.fsdecode(save_dir), os.fsdecode(model_checkpoint_path)
    paths = [os.fsdecode(path) for path in all_model_checkpoint_paths or ()]
    if paths[-1:] != [latest]:
        paths.append(latest)
    if all_model_checkpoint_timestamps and len(all_model_checkpoint_timestamps) != len(paths):
        raise ValueError(
            f"Got {len(all_model_checkpoint_timestamps)} timestamps for {len(paths)} checkpoints."
        )
    if not os.path.isabs(folder):
        paths = [p if os.path.isabs(p) else os.path.relpath(p, folder or ".") for p in paths]
    return message_class("CheckpointState")(
        model_checkpoint_path=paths[-1],
        all_model_checkpoint_paths=paths,
        all_model_checkpoint_timestamps=all_model_checkpoint_timestamps,
        last_preserved_timestamp=last_preserved_timestamp,
    )


def update_checkpoint_state(
    save_dir: Any,
    model_checkpoint_path: Any,
    all_model_checkpoint_paths: Sequence[Any] | None = None,
    latest_filename: str | None = None,
    all_model_checkpoint_timestamps: Sequence[float] | None = None,
    last_preserved_timestamp: float | None = None,
) -> None:
    """Replace the folder's list of checkpoints, in one step."""
    write_checkpoint_state(
        save_dir,
        model_checkpoint_path,
        all_model_checkpoint_paths,
        latest_filename,
        all_model_checkpoint_timestamps,
        last_preserved_timestamp,
    )


def write_checkpoint_state(
    save_dir: Any,
    model_checkpoint_path: Any,
    all_model_checkpoint_paths: Sequence[Any] | None = None,
    latest_filename: str | None = None,
    all_model_checkpoint_timestamps: Sequence[float] | None = None,
    last_preserved_timestamp: float | None = None,
    *,
    save_relative_paths: bool = False,
) -> None:
    """`update_checkpoint_state`, which can also make absolute paths relative to the folder."""
    from google.protobuf import text_format

    path = state_path(save_dir, latest_filename)
    if path == os.fsdecode(model_checkpoint_path):
        raise RuntimeError(f"{path!r} lists the checkpoints, so none can have that name.")
    state = generate_checkpoint_state_proto(
        save_dir,
        model_checkpoint_path,
        all_model_checkpoint_paths,
        all_model_checkpoint_timestamps,
        last_preserved_timestamp,
    )
    if save_relative_paths:
        folder, paths = os.fsdecode(save_dir) or ".", state.all_model_checkpoint_paths
        given = [
            os.fsdecode(p) for p in (*(all_model_checkpoint_paths or ()), model_checkpoint_path)
        ]
        paths[:] = [os.path.relpath(p, folder) for p in given[: len(paths)]]
        state.model_checkpoint_path = paths[-1]
    replace_file(path, text_format.MessageToString(state).encode())


def get_checkpoint_state(checkpoint_dir: Any, latest_filename: str | None = None) -> Any:
    """The folder's `CheckpointState` with usable paths, or `None` if it has no readable one."""
    from google.protobuf import text_format

    path, state = state_path(checkpoint_dir, latest_filename), message_class("CheckpointState")()
    try:
        with open(path, encoding="utf-8-sig") as file:
            text_format.Merge(file.read(), state)
    except (FileNotFoundError, NotADirectoryError):
        return None
    except (OSError, UnicodeDecodeError, text_format.ParseError) as error:
        _log.warning("Ignoring %s, which is not a readable list of checkpoints: %s", path, error)
        return None
    if not state.model_checkpoint_path:
        raise ValueError(f"{path} names no checkpoint.")
    folder, paths = os.fsdecode(checkpoint_dir), state.all_model_checkpoint_paths
    state.model_checkpoint_path = os.path.join(folder, state.model_checkpoint_path)
    paths[:] = [os.path.join(folder, item) for item in paths]
    return state


def _main_files(prefix: Any) -> list[str]:
    """The index of a checkpoint, or the files of one in the first format."""
    prefix = os.fsdecode(prefix)
    for path in (prefix + ".index", prefix):
        if os.path.exists(path):
            return [path]
    return sorted(glob.glob(prefix + ".index") or glob.glob(prefix))


def checkpoint_exists(checkpoint_prefix: Any) -> bool:
    """Whether there is a checkpoint of either format at this prefix."""
    return bool(_main_files(checkpoint_prefix))


def get_checkpoint_mtimes(checkpoint_prefixes: Sequence[Any]) -> list[float]:
    """When each of the checkpoints that exist was written."""
    return [os.path.getmtime(f[0]) for f in map(_main_files, checkpoint_prefixes) if f]


def latest_checkpoint(checkpoint_dir: Any, latest_filename: str | None = None) -> str | None:
    """The prefix of the folder's newest checkpoint, or `None`."""
    state = get_checkpoint_state(checkpoint_dir, latest_filename)
    if state is None:
        return None
    if checkpoint_exists(state.model_checkpoint_path):
        return state.model_checkpoint_path
    _log.error("The latest checkpoint, %s, does not exist.", state.model_checkpoint_path)
    return None


def remove_checkpoint(
    checkpoint_prefix: Any, checkpoint_format_version: int = 2, meta_graph_suffix: str = "meta"
) -> None:
    """Delete a checkpoint's files and its MetaGraph. Those that are gone already are no error."""
    prefix = os.fsdecode(checkpoint_prefix)
    # The index goes first, so that a checkpoint that seems to exist is whole.
    paths = [prefix]
    if checkpoint_format_version == 2:
        paths = [prefix + ".index", *glob.glob(glob.escape(prefix) + ".data-?????-of-?????")]
    for path in (*paths, f"{prefix}.{meta_graph_suffix}"):
        with translated_errors(path), contextlib.suppress(FileNotFoundError):
            os.remove(path)


def checkpoints_iterator(
    checkpoint_dir: Any,
    min_interval_secs: float = 0,
    timeout: float | None = None,
    timeout_fn: Callable[[], bool] | None = None,
) -> Iterator[str]:
    """The folder's newest checkpoint, each time that it changes.

    It ends after `timeout` seconds without a new one, unless `timeout_fn` then returns false.
    """
    seen = None
    while True:
        latest = _next_checkpoint(checkpoint_dir, seen, timeout)
        if latest is None:
            if timeout_fn is None or timeout_fn():
                return
            continue
        seen, resume = latest, time.monotonic() + min_interval_secs
        yield latest
        time.sleep(max(0.0, resume - time.monotonic()))


def _next_checkpoint(folder: Any, seen: str | None, timeout: float | None) -> str | None:
    deadline = time.monotonic() + (float("inf") if timeout is None else timeout)
    while (latest := latest_checkpoint(folder)) in (None, seen):
        remaining = deadline - time.monotonic()
        if remaining <= 0:
            return None
        time.sleep(min(1.0, remaining))
    return latest

"""Looking into a checkpoint, without any variables to restore."""

from __future__ import annotations

import os
from typing import Any

from plait._src.core.dtypes import DType
from plait._src.formats.checkpoint_files import name_of
from plait._src.formats.checkpoints import open_checkpoint
from plait._src.formats.schema import message_class
from plait._src.saving.checkpoint_state import latest_checkpoint


class CheckpointReader:
    """The names, types, shapes and values in a checkpoint."""

    def __init__(self, filepattern: Any) -> None:
        self._file = open_checkpoint(filepattern)

    def get_variable_to_shape_map(self) -> dict[str, list[int]]:
        return {name: list(entry.shape) for name, entry in self._file.entries.items()}

    def get_variable_to_dtype_map(self) -> dict[str, DType]:
        return {name: entry.dtype for name, entry in self._file.entries.items()}

    def has_tensor(self, tensor_str: str | bytes) -> bool:
        return _text(tensor_str) in self._file.entries

    def get_tensor(self, tensor_str: str | bytes) -> Any:
        array = self._file.read(_text(tensor_str))
        return array if array.ndim else array[()]

    def debug_string(self) -> bytes:
        """A line for each tensor."""
        types = message_class("TensorProto").DESCRIPTOR.fields_by_name["dtype"].enum_type
        lines = (
            f"{name} ({types.values_by_number[dtype.as_datatype_enum].name}) "
            f"[{','.join(map(str, shape))}]\n"
            for name, (dtype, shape) in self._file.entries.items()
        )
        return "".join(lines).encode(errors="surrogateescape")


def _text(name: str | bytes) -> str:
    return name_of(name) if isinstance(name, bytes) else name


def NewCheckpointReader(filepattern: Any) -> CheckpointReader:
    """A reader of the checkpoint with a prefix."""
    return CheckpointReader(filepattern)


def checkpoint_prefix(ckpt_dir_or_file: Any) -> str:
    """The prefix itself, or that of a folder's latest checkpoint."""
    path = os.fsdecode(ckpt_dir_or_file)
    prefix = latest_checkpoint(path) if os.path.isdir(path) else path
    if prefix is None:
        raise ValueError(f"Couldn't find a 'checkpoint' file that names a checkpoint in {path}.")
    return prefix


def load_checkpoint(ckpt_dir_or_file: Any) -> CheckpointReader:
    """A reader of the checkpoint with a prefix, or of a folder's latest."""
    return CheckpointReader(checkpoint_prefix(ckpt_dir_or_file))


def list_variables(ckpt_dir_or_file: Any) -> list[tuple[str, list[int]]]:
    """The names and shapes in a checkpoint, sorted."""
    return sorted(load_checkpoint(ckpt_dir_or_file).get_variable_to_shape_map().items())


def load_variable(ckpt_dir_or_file: Any, name: str) -> Any:
    """The value of one tensor in a checkpoint."""
    return load_checkpoint(ckpt_dir_or_file).get_tensor(name.removesuffix(":0"))

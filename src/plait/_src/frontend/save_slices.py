"""Where a variable lies in a larger one, under whose name it is saved."""

from __future__ import annotations

from typing import Any

from plait._src.formats.schema import message_class
from plait._src.frontend.variable_protos import within_scope, without_scope


class SaveSliceInfo:
    """The name and shape of a whole variable, and the offset and shape of one part of it."""

    def __init__(
        self,
        full_name: Any = None,
        full_shape: Any = None,
        var_offset: Any = None,
        var_shape: Any = None,
        save_slice_info_def: Any = None,
        import_scope: str | None = None,
    ) -> None:
        if (given := save_slice_info_def) is not None:
            if not isinstance(given, message_class("SaveSliceInfoDef")):
                raise TypeError(f"`save_slice_info_def` must be a SaveSliceInfoDef, not {given!r}.")
            full_name = within_scope(given.full_name, import_scope)
            full_shape, var_offset, var_shape = map(
                list, (given.full_shape, given.var_offset, given.var_shape)
            )
        self.full_name, self.full_shape = full_name, full_shape
        self.var_offset, self.var_shape = var_offset, var_shape

    @property
    def spec(self) -> str:
        """The part as the ops that save and restore take it, such as `"4 3 2,2:0,3"`."""
        extents = (f"{a},{b}" for a, b in zip(self.var_offset, self.var_shape, strict=True))
        return f"{' '.join(map(str, self.full_shape))} {':'.join(extents)}"

    def to_proto(self, export_scope: str | None = None) -> Any:
        """The `SaveSliceInfoDef`, or `None` if the whole variable is outside the scope."""
        if (name := without_scope(self.full_name, export_scope)) is None:
            return None
        return message_class("SaveSliceInfoDef")(
            full_name=name,
            full_shape=map(int, self.full_shape),
            var_offset=map(int, self.var_offset),
            var_shape=map(int, self.var_shape),
        )

"""The methods of a variable that serve graphs, sessions and their files."""

from __future__ import annotations

from typing import Any

import numpy as np

from plait._src.core import forks, seams
from plait._src.core.node import Node
from plait._src.core.tensor import Tensor
from plait._src.frontend import lifting, save_slices, scopes
from plait._src.frontend.variable_protos import variable_to_proto
from plait._src.ops.plumbing import Placeholder


class GraphMethods:
    """A part of `Variable`."""

    __slots__ = ()
    _save_slice_info: save_slices.SaveSliceInfo | None = None
    """Where the variable lies in a partitioned one, if it is a part."""
    SaveSliceInfo = save_slices.SaveSliceInfo

    def _get_save_slice_info(self: Any) -> save_slices.SaveSliceInfo | None:
        return self._save_slice_info

    def _set_save_slice_info(self: Any, save_slice_info: save_slices.SaveSliceInfo | None) -> None:
        self._save_slice_info = save_slice_info

    def to_proto(self: Any, export_scope: str | None = None) -> Any:
        """The `VariableDef` of a variable in a graph, or `None` if it is outside the scope."""
        return variable_to_proto(self, export_scope)

    @property
    def initializer(self: Any) -> Node | None:
        return self._storage.initializer

    @property
    def initial_value(self: Any) -> Tensor:
        if self._storage.initial_value is None:
            raise RuntimeError("An eager variable does not keep its initial value.")
        return self._storage.initial_value

    def initialized_value(self: Any) -> Tensor:
        """The value if there is one, and otherwise the initial value."""
        if self.initializer is None:
            return self.read_value()
        with scopes.init_scope(), self.graph.as_default():
            present, initial = lambda: [self.read_value()], lambda: [self.initial_value]
            return lifting.choose(self.is_initialized(), present, initial).outputs[0]

    def eval(self: Any, session: Any = None) -> Any:
        if self._cell is not None:
            raise RuntimeError("An eager variable has no eval(). Use .numpy().")
        return seams.run_in_session(self, None, session)

    def load(self: Any, value: Any, session: Any = None) -> None:
        """Assign `value` in a session, through the initializer if its value's shape allows."""
        if self.initializer is None:
            raise RuntimeError("An eager variable has no load(). Use .assign().")
        source, update = self.initial_value, self.initializer
        if not (self.shape.is_fully_defined() or source.shape.is_compatible_with(np.shape(value))):
            source, update = self._loader
        seams.run_in_session(update, {source: value}, session)

    @forks.cached_property
    def _loader(self: Any) -> tuple[Tensor, Any]:
        """A placeholder of the declared shape, and the op that assigns it."""
        with scopes.inside(self.graph), scopes.control_dependencies(None):
            source = Placeholder(dtype=self.dtype.base_dtype, shape=self.shape._sizes)
            return source, self.assign(source, read_value=False)

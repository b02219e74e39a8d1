"""Slots: the variables that an optimizer keeps beside each variable that it trains."""

from __future__ import annotations

import copy
from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np

from plait._src.api.v1.variable_scopes import variable_scope
from plait._src.api.v1.variable_stores import of_graph
from plait._src.api.v1.variables import create_variable
from plait._src.core import dtypes
from plait._src.core.conversion import convert_to_tensor
from plait._src.core.graph import current_graph
from plait._src.core.node import Node
from plait._src.core.pickling import PickledByAttributes
from plait._src.core.registry import OPS
from plait._src.core.tensor import Tensor
from plait._src.core.tensor_shape import TensorShape
from plait._src.frontend import lifting, scopes
from plait._src.frontend.reference_variables import RefVariable
from plait._src.ops.creation import Fill
from plait._src.ops.joining import Pack
from plait._src.ops.shaping import Rank, Shape, shape_vector

Fresh: TypeAlias = Callable[[Any], Tensor]
"""Gives a slot's initial value for a shape, which may be a tensor."""


class filled_with(PickledByAttributes):
    """A `Fresh` that repeats one value. A closure would keep an optimizer from pickling."""

    def __init__(self, value: Any, dtype: Any) -> None:
        self.value, self.dtype = value, dtype

    def __call__(self, shape: Any) -> Tensor:
        sizes = convert_to_tensor(shape, dtypes.int32)
        return Fill(sizes, convert_to_tensor(self.value, self.dtype))


class initialized_by(PickledByAttributes):
    """A `Fresh` that calls an initializer."""

    def __init__(self, initializer: Any, dtype: Any) -> None:
        self.initializer, self.dtype = initializer, dtype

    def __call__(self, shape: Any) -> Tensor:
        return self.initializer(shape, dtype=self.dtype)


def has_open_shape(variable: Any) -> bool:
    return not variable._storage.shape.is_fully_defined()


def starting_shape(primary: Any) -> Any:
    """The shape that a new slot of `primary` starts with. Every update corrects it."""
    storage = primary._storage
    if not has_open_shape(primary):
        return storage.shape.as_list()
    if storage.cell is not None and (value := storage.cell.peek()) is not None:
        return list(value.shape)
    if storage.cell is None and not primary.graph.building_function:
        return shape_vector(primary.initial_value)
    # The variable gets its value only when the function that is being traced runs.
    sizes = [0] if storage.declared is None else storage.shape.as_list()
    return [size or 0 for size in sizes]


def create_slot(primary: Any, initial_value: Any, name: str, follows: bool) -> Any:
    """A variable of the same kind as `primary`, named after it. It `follows` its shape or not."""
    declared = primary._storage.declared
    shape = TensorShape(None) if declared is None else declared
    with (
        scopes.init_scope(),
        scopes.inside(scopes.graph_of([primary.handle])),
        variable_scope(None, f"{primary._storage.name}/{name}", auxiliary_name_scope=False) as own,
        scopes.entered_name_scope(None),
    ):
        made = {} if scopes.outermost_graph() is None else of_graph("slots", dict)
        key = own.name, id(primary.handle)
        # A scope that reuses variables shares slots too, but unlike TensorFlow's it may make them.
        if not (own.reuse and key in made):
            made[key] = create_variable(
                initial_value,
                trainable=False,
                validate_shape=follows or not has_open_shape(primary),
                name=own.name,
                use_resource=not isinstance(primary, RefVariable),
                shape=shape if follows else None,
            )
            if primary._save_slice_info is not None and made[key].shape == primary.shape:
                # The parts' slots are saved as the slices of one slot.
                made[key]._save_slice_info = whole = copy.copy(primary._save_slice_info)
                whole.full_name += own.name.rpartition(primary._storage.name)[2]
        return made[key]


def follow(slot: Any, primary: Any, fresh: Fresh) -> Node | None:
    """Give `slot` the present shape of `primary`. If it has that shape, only sizes are compared."""
    if current_graph() is None:
        have, want = slot._cell.read().shape, primary._cell.read().shape
        if have != want:
            shape = convert_to_tensor(np.array(want, np.int32))
            slot.assign(_resized(slot, shape, fresh) if len(have) == len(want) else fresh(shape))
        return None

    def restart() -> list[Tensor]:
        slot.assign(fresh(Shape(primary)), read_value=False)
        return []

    def resize() -> list[Tensor]:
        slot.assign(_resized(slot, Shape(primary), fresh), read_value=False)
        return []

    def compare_sizes() -> Node:
        differs = OPS["Any"](OPS["NotEqual"](Shape(slot), Shape(primary)), 0)
        return lifting.choose(differs, resize, list)

    def at_same_rank() -> list[Tensor]:
        compare_sizes()
        return []

    if primary.shape.rank is not None:
        return compare_sizes()
    return lifting.choose(OPS["Equal"](Rank(slot), Rank(primary)), at_same_rank, restart)


def _resized(slot: Any, shape: Tensor, fresh: Fresh) -> Tensor:
    """The entries of `slot` that are within `shape`, with fresh ones around them."""
    old = convert_to_tensor(slot)
    kept = OPS["Minimum"](Shape(old), shape)
    origin = OPS["ZerosLike"](kept)
    margins = Pack([origin, shape - kept], axis=1)
    survivors = OPS["Pad"](OPS["Slice"](old, origin, kept), margins)
    survives = OPS["Pad"](Fill(kept, 1), margins) > 0
    return OPS["SelectV2"](survives, survivors, fresh(shape))

"""Recurrent cells that are made of other cells."""

from __future__ import annotations

import hashlib
import numbers
import operator
from collections.abc import Callable, Sequence
from typing import Any

from plait._src.api import creation, random
from plait._src.api.arrays import concat, split
from plait._src.api.math import floor
from plait._src.api.v1.nn import dropout
from plait._src.api.v1.rnn_cells import LSTMStateTuple, RNNCell
from plait._src.api.v1.variable_scopes import variable_scope
from plait._src.core.conversion import convert_to_tensor
from plait._src.core.tensor_shape import TensorShape
from plait._src.frontend import nest, scopes
from plait._src.frontend.tensor_array import TensorArray


def assert_like_rnncell(cell_name: str, cell: Any) -> None:
    lacks = [
        name
        for name in ("state_size", "output_size", "zero_state")
        if not (hasattr(type(cell), name) or hasattr(cell, name))
    ]
    if lacks or not callable(cell):
        reason = f"it lacks {', '.join(lacks)}" if lacks else "it is not callable"
        raise TypeError(f"`{cell_name}` must be an RNNCell, but {cell!r} is not: {reason}.")


def check_cell(cell: Any) -> None:
    assert_like_rnncell("cell", cell)


class MultiRNNCell(RNNCell):
    """A stack of cells, each of which takes the output of the one before."""

    def __init__(self, cells: Sequence[Any], state_is_tuple: bool = True) -> None:
        super().__init__()
        if not cells:
            raise ValueError("MultiRNNCell needs at least one cell.")
        if not nest.is_nested(cells):
            raise TypeError(f"`cells` must be a list or a tuple, not {cells!r}.")
        if not state_is_tuple and any(nest.is_nested(cell.state_size) for cell in cells):
            raise ValueError("Some of the cells have tuples of states: set state_is_tuple=True.")
        self._cells, self._state_is_tuple = cells, state_is_tuple

    @property
    def state_size(self) -> Any:
        sizes = tuple(cell.state_size for cell in self._cells)
        return sizes if self._state_is_tuple else sum(sizes)

    @property
    def output_size(self) -> Any:
        return self._cells[-1].output_size

    def zero_state(self, batch_size: Any, dtype: Any) -> Any:
        if not self._state_is_tuple:
            return super().zero_state(batch_size, dtype)
        with scopes.entered_name_scope(f"{type(self).__name__}ZeroState"):
            return tuple(cell.zero_state(batch_size, dtype) for cell in self._cells)

    def _inner_layers(self) -> Sequence[Any]:
        return self._cells

    def _all_weights(self) -> list[tuple[Any, bool]]:
        # TensorFlow lists only what the cells themselves do, and a wrapper lists nothing.
        cells = [cell for cell, _ in self._family() if not isinstance(cell, MultiRNNCell)]
        listed = {id(weight) for cell in cells for weight, _ in cell._all_weights()}
        return [pair for pair in super()._all_weights() if id(pair[0]) in listed]

    def call(self, inputs: Any, state: Any) -> tuple[Any, Any]:  # type: ignore[override]
        if not self._state_is_tuple:
            state = split(state, [cell.state_size for cell in self._cells], 1)
        if not nest.is_nested(state) or len(state) != len(self._cells):
            raise ValueError(f"Expected a tuple of {len(self._cells)} states, but got {state!r}.")
        states = []
        for position, cell in enumerate(self._cells):
            with variable_scope(f"cell_{position}"):
                inputs, new_state = cell(inputs, state[position])
            states.append(new_state)
        return inputs, tuple(states) if self._state_is_tuple else concat(states, 1)


class Wrapper(RNNCell):
    """A cell with the sizes, the state and the variable names of the one that it wraps."""

    def __init__(self, cell: Any, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        check_cell(cell)
        self.cell = cell

    @property
    def state_size(self) -> Any:
        return self.cell.state_size

    @property
    def output_size(self) -> Any:
        return self.cell.output_size

    def zero_state(self, batch_size: Any, dtype: Any) -> Any:
        with scopes.entered_name_scope(f"{type(self).__name__}ZeroState"):
            return self.cell.zero_state(batch_size, dtype)


class ResidualWrapper(Wrapper):
    """Adds a cell's inputs to its outputs, or joins the two with `residual_fn`."""

    def __init__(
        self, cell: Any, residual_fn: Callable[[Any, Any], Any] | None = None, **kwargs: Any
    ) -> None:
        super().__init__(cell, **kwargs)
        self._residual_fn = residual_fn

    def __call__(self, inputs: Any, state: Any, scope: Any = None) -> Any:  # type: ignore[override]
        outputs, state = self.cell(inputs, state, scope=scope)
        if self._residual_fn is not None:
            return self._residual_fn(inputs, outputs), state
        for before, after in zip(nest.flatten(inputs), nest.flatten(outputs), strict=True):
            after.shape.assert_is_compatible_with(before.shape)
        return nest.map_structure(operator.add, inputs, outputs), state


class DeviceWrapper(Wrapper):
    """Runs a cell inside `tf.device(device)`."""

    def __init__(self, cell: Any, device: Any, **kwargs: Any) -> None:
        super().__init__(cell, **kwargs)
        self._device = device

    def __call__(self, inputs: Any, state: Any, scope: Any = None) -> Any:  # type: ignore[override]
        with scopes.device(self._device):
            return self.cell(inputs, state, scope=scope)


def _all_but_memory(state: Any) -> Any:
    if isinstance(state, LSTMStateTuple):
        return LSTMStateTuple(c=False, h=True)
    return not isinstance(state, TensorArray)


def _choices(visitor: Callable[[Any], Any], state: Any) -> list[bool]:
    """For each leaf of `state`, whether `visitor` lets it be dropped."""
    answer = visitor(state)
    if nest.is_nested(answer):
        answers = nest.children(answer)
    elif not isinstance(answer, bool):
        raise TypeError(f"A state filter must give bools, not {answer!r}.")
    elif not (answer and nest.is_nested(state)):
        return [answer] * len(nest.flatten(state))
    else:
        answers = [True] * len(nest.children(state))
    return [
        choice
        for part, allowed in zip(nest.children(state), answers, strict=True)
        for choice in (_choices(visitor, part) if allowed else [False] * len(nest.flatten(part)))
    ]


def _probability(name: str, value: Any) -> Any:
    """`value` as a number if it is known, and otherwise as a tensor."""
    known = value if isinstance(value, numbers.Real) else creation.get_static_value(value)
    if known is None:
        return convert_to_tensor(value)
    if not 0 <= float(known) <= 1:
        raise ValueError(f"`{name}` must be between 0 and 1, not {known}.")
    return float(known)


def keeps_all(keep_prob: Any) -> bool:
    return isinstance(keep_prob, float) and keep_prob == 1


class DropoutWrapper(Wrapper):
    """Dropout on a cell's inputs, outputs and state, but never on an LSTM's memory.

    With `variational_recurrent`, all steps and rows of one run share their masks.
    """

    def __init__(
        self,
        cell: Any,
        input_keep_prob: Any = 1.0,
        output_keep_prob: Any = 1.0,
        state_keep_prob: Any = 1.0,
        variational_recurrent: bool = False,
        input_size: Any = None,
        dtype: Any = None,
        seed: int | None = None,
        dropout_state_filter_visitor: Callable[[Any], Any] | None = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(cell, dtype=dtype, **kwargs)
        if not (dropout_state_filter_visitor is None or callable(dropout_state_filter_visitor)):
            raise TypeError("`dropout_state_filter_visitor` must be callable.")
        self._dropout_state_filter = dropout_state_filter_visitor or _all_but_memory
        self._input_keep_prob = _probability("input_keep_prob", input_keep_prob)
        self._output_keep_prob = _probability("output_keep_prob", output_keep_prob)
        self._state_keep_prob = _probability("state_keep_prob", state_keep_prob)
        self._seed = seed
        self._noise: dict[str, list[Any]] = {}
        if not variational_recurrent:
            return
        if dtype is None:
            raise ValueError("variational_recurrent=True needs `dtype`.")
        sizes = {"state": cell.state_size, "output": cell.output_size}
        if not keeps_all(self._input_keep_prob):
            if input_size is None:
                raise ValueError("variational_recurrent=True needs `input_size` to drop inputs.")
            sizes = {"input": input_size, **sizes}
        for part, size in sizes.items():
            self._noise[part] = [
                random.uniform(
                    [1, *TensorShape(leaf).as_list()], dtype=dtype, seed=self._seed_for(part, index)
                )
                for index, leaf in enumerate(nest.flatten(size))
            ]

    @property
    def wrapped_cell(self) -> Any:
        return self.cell

    def _seed_for(self, part: str, index: int) -> int | None:
        """TensorFlow's seed for one tensor, so that seeded masks are the same as there."""
        if self._seed is None:
            return None
        digest = hashlib.md5(f"{self._seed}{part}_{index}".encode(), usedforsecurity=False)
        return int(digest.hexdigest()[:8], 16) & 0x7FFFFFFF

    def _dropped(self, part: str, values: Any, keep_prob: Any) -> Any:
        if keeps_all(keep_prob):
            return values
        leaves = nest.flatten(values)
        chosen = _choices(self._dropout_state_filter, values) if part == "state" else None
        for index, leaf in enumerate(leaves):
            if chosen is not None and not chosen[index]:
                continue
            if self._noise:
                leaves[index] = leaf / keep_prob * floor(keep_prob + self._noise[part][index])
            else:
                leaves[index] = dropout(leaf, keep_prob, seed=self._seed_for(part, index))
        return nest.pack_sequence_as(values, leaves)

    def __call__(self, inputs: Any, state: Any, scope: Any = None) -> Any:  # type: ignore[override]
        inputs = self._dropped("input", inputs, self._input_keep_prob)
        outputs, state = self.cell(inputs, state, scope=scope)
        state = self._dropped("state", state, self._state_keep_prob)
        return self._dropped("output", outputs, self._output_keep_prob), state

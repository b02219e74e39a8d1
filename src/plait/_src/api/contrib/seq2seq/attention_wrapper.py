"""A cell that reads one or more memories through attention at every step."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any, NamedTuple

from plait._src.api import arrays, creation
from plait._src.api.contrib.seq2seq.attention import AttentionMechanism, projection
from plait._src.api.debugging import assert_equal
from plait._src.api.linalg import matmul
from plait._src.api.v1.rnn_cells import RNNCell
from plait._src.api.v1.rnn_steps import known_size
from plait._src.api.v1.rnn_wrappers import check_cell
from plait._src.core import dtypes
from plait._src.core.tensor import Tensor
from plait._src.core.tensor_shape import TensorShape
from plait._src.frontend import nest, scopes
from plait._src.frontend.tensor_array import TensorArray

_OTHER_BATCH = (
    "The attention's memory and the state differ in batch size. For a beam search, repeat the "
    "memory, its lengths and the state with `tile_batch`, and give `zero_state` batch * beam_width."
)


class AttentionWrapperState(NamedTuple):
    """The inner state, the last attention and its alignments, and the number of steps so far."""

    cell_state: Any
    attention: Any
    time: Any
    alignments: Any
    alignment_history: Any
    attention_state: Any

    def clone(self, **kwargs: Any) -> AttentionWrapperState:
        """This state with some fields replaced by values of the same shapes."""

        def fitted(old: Any, new: Any) -> Any:
            if isinstance(old, Tensor) and isinstance(new, Tensor) and old is not new:
                return arrays.ensure_shape(new, old.shape)
            return new

        return nest.map_structure(fitted, self, self._replace(**kwargs))


def compute_attention(
    attention_mechanism: Any, cell_output: Any, attention_state: Any, attention_layer: Any
) -> tuple[Tensor, Tensor, Any]:
    """What is read from the memory, its alignments, and the mechanism's next state."""
    alignments, state = attention_mechanism(cell_output, state=attention_state)
    read = arrays.squeeze(
        matmul(arrays.expand_dims(alignments, 1), attention_mechanism.values), [1]
    )
    if attention_layer is not None:
        read = attention_layer(arrays.concat([cell_output, read], 1))
    return read, alignments, state


def _as_tuple(value: Any) -> tuple[Any, ...]:
    return tuple(value) if isinstance(value, (list, tuple)) else (value,)


class AttentionWrapper(RNNCell):
    """Queries the mechanisms with a cell's output, and gives what they read to its next step."""

    def __init__(
        self,
        cell: Any,
        attention_mechanism: Any,
        attention_layer_size: Any = None,
        alignment_history: bool = False,
        cell_input_fn: Any = None,
        output_attention: bool = True,
        initial_cell_state: Any = None,
        name: Any = None,
        attention_layer: Any = None,
        attention_fn: Any = None,
        dtype: Any = None,
    ) -> None:
        super().__init__(name=name, dtype=dtype)
        check_cell(cell)
        self._is_multi = isinstance(attention_mechanism, (list, tuple))
        mechanisms = self._attention_mechanisms = _as_tuple(attention_mechanism)
        for mechanism in mechanisms:
            if not isinstance(mechanism, AttentionMechanism):
                raise TypeError(f"{mechanism!r} is not an AttentionMechanism.")
        if not (cell_input_fn is None or callable(cell_input_fn)):
            raise TypeError(f"`cell_input_fn` must be callable, not {cell_input_fn!r}.")
        if attention_layer_size is not None:
            if attention_layer is not None:
                raise ValueError("Give only one of `attention_layer_size` and `attention_layer`.")
            attention_layer = [
                projection("attention_layer", size, mechanisms[0].dtype)
                for size in _as_tuple(attention_layer_size)
            ]
        layers = self._attention_layers = attention_layer and _as_tuple(attention_layer)
        if layers and len(layers) != len(mechanisms):
            raise ValueError(f"{len(mechanisms)} mechanisms cannot have {len(layers)} layers.")
        sizes = [known_size(mechanism.values, -1) for mechanism in mechanisms]
        for index, layer in enumerate(layers or ()):
            joined = TensorShape([None, cell.output_size + sizes[index]])
            sizes[index] = layer.compute_output_shape(joined).as_list()[-1]
        self._attention_layer_size = sum(size or 0 for size in sizes)
        self._cell, self._initial_cell_state = cell, initial_cell_state
        self._cell_input_fn = cell_input_fn or (lambda *both: arrays.concat(both, -1))
        self._attention_fn = attention_fn or compute_attention
        self._output_attention, self._alignment_history = output_attention, alignment_history

    def _item_or_tuple(self, items: Iterable[Any]) -> Any:
        """Something of each mechanism, in the form in which those were given."""
        return tuple(items) if self._is_multi else next(iter(items))

    @property
    def output_size(self) -> Any:
        return self._attention_layer_size if self._output_attention else self._cell.output_size

    @property
    def state_size(self) -> Any:
        sizes = [mechanism.alignments_size for mechanism in self._attention_mechanisms]
        return AttentionWrapperState(
            self._cell.state_size,
            self._attention_layer_size,
            TensorShape([]),
            self._item_or_tuple(sizes),
            self._item_or_tuple(size if self._alignment_history else () for size in sizes),
            self._item_or_tuple(mechanism.state_size for mechanism in self._attention_mechanisms),
        )

    def zero_state(self, batch_size: Any, dtype: Any) -> AttentionWrapperState:
        mechanisms, state = self._attention_mechanisms, self._initial_cell_state
        with scopes.entered_name_scope(f"{type(self).__name__}ZeroState"):
            if state is None:
                state = self._cell.zero_state(batch_size, dtype)
            checks = [
                assert_equal(batch_size, m.batch_size, message=_OTHER_BATCH) for m in mechanisms
            ]
            with scopes.control_dependencies(checks):
                time = arrays.identity(creation.zeros([], dtypes.int32))
            alignments = [m.initial_alignments(batch_size, dtype) for m in mechanisms]
            history = [
                TensorArray(dtype, 0, True, element_shape=a.shape)
                if self._alignment_history
                else ()
                for a in alignments
            ]
            return AttentionWrapperState(
                state,
                creation.zeros([batch_size, self._attention_layer_size], dtype),
                time,
                self._item_or_tuple(alignments),
                self._item_or_tuple(history),
                self._item_or_tuple(m.initial_state(batch_size, dtype) for m in mechanisms),
            )

    def call(self, inputs: Any, state: Any) -> Any:  # type: ignore[override]
        if not isinstance(state, AttentionWrapperState):
            raise TypeError(
                f"The state must be an AttentionWrapperState, not a {type(state).__name__}. "
                "Make one with `zero_state(...).clone(cell_state=state)`."
            )
        inputs = self._cell_input_fn(inputs, state.attention)
        output, cell_state = self._cell(inputs, state.cell_state)
        before, history = state.attention_state, state.alignment_history
        if not self._is_multi:
            before, history = [before], [history]
        layers = self._attention_layers or [None] * len(before)
        results = [
            self._attention_fn(mechanism, output, own, layer)
            for mechanism, own, layer in zip(
                self._attention_mechanisms, before, layers, strict=True
            )
        ]
        read, alignments, after = zip(*results, strict=True)
        if self._alignment_history:
            history = [
                old.write(state.time, new) for old, new in zip(history, alignments, strict=True)
            ]
        attention = arrays.concat(read, 1)
        parts = map(self._item_or_tuple, (alignments, history, after))
        state = AttentionWrapperState(cell_state, attention, state.time + 1, *parts)
        return attention if self._output_attention else output, state

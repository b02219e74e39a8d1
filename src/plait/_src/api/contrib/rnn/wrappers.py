"""contrib's cells that add an embedding, a projection, a highway or attention to another."""

from __future__ import annotations

import math
from typing import Any

from plait._src.api import initializers
from plait._src.api.arrays import concat, expand_dims, reshape, split
from plait._src.api.contrib.rnn.linear import attended, keys_of, linear, width_of
from plait._src.api.transcendental import sigmoid
from plait._src.api.v1.embeddings import embedding_lookup
from plait._src.api.v1.nn import xw_plus_b
from plait._src.api.v1.rnn_cells import RNNCell
from plait._src.api.v1.rnn_wrappers import Wrapper, check_cell
from plait._src.api.v1.variable_scopes import get_variable, get_variable_scope, variable_scope
from plait._src.core.tensor import Tensor
from plait._src.frontend import nest


def _positive(name: str, size: int) -> int:
    if size < 1:
        raise ValueError(f"`{name}` must be positive, not {size}.")
    return size


class _Around(Wrapper):
    """A wrapper that has the cell under contrib's name for it."""

    @property
    def _cell(self) -> Any:
        return self.cell


class EmbeddingWrapper(_Around):
    """Gives a cell the embeddings of integer inputs."""

    def __init__(
        self,
        cell: Any,
        embedding_classes: int,
        embedding_size: int,
        initializer: Any = None,
        reuse: Any = None,
    ) -> None:
        super().__init__(cell, _reuse=reuse)
        self._embedding_classes = _positive("embedding_classes", embedding_classes)
        self._embedding_size = _positive("embedding_size", embedding_size)
        self._initializer = initializer

    def call(self, inputs: Any, state: Any) -> Any:  # type: ignore[override]
        unit_variance = initializers.random_uniform_initializer(-math.sqrt(3), math.sqrt(3))
        embedding = get_variable(
            "embedding",
            [self._embedding_classes, self._embedding_size],
            nest.flatten(state)[0].dtype,
            self._initializer or get_variable_scope().initializer or unit_variance,
        )
        return self.cell(embedding_lookup(embedding, reshape(inputs, [-1])), state)


class InputProjectionWrapper(_Around):
    """Gives a cell a projection of the inputs. `input_size` has no effect."""

    def __init__(
        self,
        cell: Any,
        num_proj: int,
        activation: Any = None,
        input_size: Any = None,
        reuse: Any = None,
    ) -> None:
        super().__init__(cell, _reuse=reuse)
        self._num_proj, self._activation = num_proj, activation

    def call(self, inputs: Any, state: Any) -> Any:  # type: ignore[override]
        projected = linear(inputs, self._num_proj, True)
        return self.cell(self._activation(projected) if self._activation else projected, state)


class OutputProjectionWrapper(_Around):
    """Projects a cell's outputs to `output_size`."""

    def __init__(
        self, cell: Any, output_size: int, activation: Any = None, reuse: Any = None
    ) -> None:
        super().__init__(cell, _reuse=reuse)
        self._output_size, self._activation = _positive("output_size", output_size), activation

    @property
    def output_size(self) -> Any:
        return self._output_size

    def call(self, inputs: Any, state: Any) -> Any:  # type: ignore[override]
        outputs, state = self.cell(inputs, state)
        projected = linear(outputs, self._output_size, True)
        return self._activation(projected) if self._activation else projected, state


class CompiledWrapper(_Around):
    """The cell itself, since every cell is compiled."""

    def __init__(self, cell: Any, compile_stateful: bool = False) -> None:
        super().__init__(cell)

    def __call__(self, inputs: Any, state: Any, scope: Any = None) -> Any:  # type: ignore[override]
        return self.cell(inputs, state, scope=scope)


def _gate(name: str, inputs: Tensor, bias: float) -> Tensor:
    width = width_of(inputs)
    kernel = get_variable(f"{name}_w", [width, width])
    start = initializers.constant_initializer(bias)
    return sigmoid(xw_plus_b(inputs, kernel, get_variable(f"{name}_b", [width], None, start)))


class HighwayWrapper(_Around):
    """Mixes a cell's inputs into its outputs, through gates that the inputs open."""

    def __init__(
        self, cell: Any, couple_carry_transform_gates: bool = True, carry_bias_init: float = 1.0
    ) -> None:
        super().__init__(cell)
        self._is_coupled, self._carry_bias_init = couple_carry_transform_gates, carry_bias_init

    def _mixed(self, before: Tensor, after: Tensor) -> Tensor:
        after.shape.assert_is_compatible_with(before.shape)
        carry = _gate("carry", before, self._carry_bias_init)
        if self._is_coupled:
            return before * carry + after * (1 - carry)
        return before * carry + after * _gate("transform", before, -self._carry_bias_init)

    def __call__(self, inputs: Any, state: Any, scope: Any = None) -> Any:  # type: ignore[override]
        outputs, state = self.cell(inputs, state, scope=scope)
        return nest.map_structure(self._mixed, inputs, outputs), state


class AttentionCellWrapper(RNNCell):
    """A cell that attends to its own last `attn_length` outputs."""

    def __init__(
        self,
        cell: Any,
        attn_length: int,
        attn_size: int | None = None,
        attn_vec_size: int | None = None,
        input_size: int | None = None,
        state_is_tuple: bool = True,
        reuse: Any = None,
    ) -> None:
        super().__init__(_reuse=reuse)
        check_cell(cell)
        if nest.is_nested(cell.state_size) and not state_is_tuple:
            raise ValueError("The cell has a tuple of states: set state_is_tuple=True.")
        self._cell, self._state_is_tuple, self._input_size = cell, state_is_tuple, input_size
        self._attn_length = _positive("attn_length", attn_length)
        self._attn_size = attn_size or cell.output_size
        self._attn_vec_size = attn_vec_size or self._attn_size

    @property
    def _sizes(self) -> tuple[Any, int, int]:
        return self._cell.state_size, self._attn_size, self._attn_size * self._attn_length

    @property
    def state_size(self) -> Any:
        return self._sizes if self._state_is_tuple else sum(self._sizes)

    @property
    def output_size(self) -> Any:
        return self._attn_size

    def call(self, inputs: Any, state: Any) -> Any:  # type: ignore[override]
        state, context, past = state if self._state_is_tuple else split(state, self._sizes, 1)
        past = reshape(past, [-1, self._attn_length, self._attn_size])
        inputs = linear([inputs, context], self._input_size or width_of(inputs), True)
        output, state = self._cell(inputs, state)
        with variable_scope("attention"):
            kernel = get_variable("attn_w", [1, 1, self._attn_size, self._attn_vec_size])
            vector = get_variable("attn_v", [self._attn_vec_size])
            context = attended(state, past, keys_of(past, kernel), vector)
        with variable_scope("attn_output_projection"):
            output = linear([output, context], self._attn_size, True)
        past = concat([past[:, 1:], expand_dims(output, 1)], 1)
        parts = state, context, reshape(past, [-1, self._sizes[2]])
        return output, parts if self._state_is_tuple else concat(parts, 1)

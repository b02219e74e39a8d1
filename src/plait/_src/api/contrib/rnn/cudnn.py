"""The cells that run the weights of cuDNN's layers on a CPU."""

from __future__ import annotations

from typing import Any

from plait._src.api import initializers
from plait._src.api.arrays import split
from plait._src.api.contrib.rnn.blocks import LSTMBlockCell
from plait._src.api.v1.rnn_cells import GRUCell, _affine, sigmoid
from plait._src.core.tensor import Tensor


class CudnnCompatibleLSTMCell(LSTMBlockCell):
    """An LSTM that adds nothing to its forget gate."""

    def __init__(self, num_units: int, reuse: Any = None) -> None:
        super().__init__(num_units, 0.0, reuse=reuse, name="cudnn_compatible_lstm_cell")


class CudnnCompatibleGRUCell(GRUCell):
    """A GRU that resets its state after the product, not before."""

    def __init__(self, num_units: int, reuse: Any = None, kernel_initializer: Any = None) -> None:
        super().__init__(num_units, reuse=reuse, kernel_initializer=kernel_initializer)

    def build(self, inputs_shape: Any) -> None:
        units, kernel = self._num_units, self._kernel_initializer
        self._gate_kernel, self._gate_bias = self._add_affine(
            "gates/", inputs_shape, 2 * units, kernel, initializers.ones_initializer()
        )
        rows = {"input": self._depth(inputs_shape), "hidden": units}
        self._candidate_input_kernel, self._candidate_hidden_kernel = (
            self.add_weight(f"candidate/{part}_projection/kernel", [count, units], None, kernel)
            for part, count in rows.items()
        )
        zeros = initializers.zeros_initializer()
        self._candidate_input_bias, self._candidate_hidden_bias = (
            self.add_weight(f"candidate/{part}_projection/bias", [units], None, zeros)
            for part in rows
        )
        self.built = True

    def call(self, inputs: Any, state: Any) -> tuple[Tensor, Tensor]:  # type: ignore[override]
        gates = sigmoid(_affine(inputs, state, self._gate_kernel, self._gate_bias))
        reset, update = split(gates, 2, 1)
        seen = inputs @ self._candidate_input_kernel + self._candidate_input_bias
        recalled = state @ self._candidate_hidden_kernel + self._candidate_hidden_bias
        output = update * state + (1 - update) * self._activation(seen + reset * recalled)
        return output, output

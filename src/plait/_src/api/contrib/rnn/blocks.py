"""The cells that TensorFlow runs as one kernel. Here the compiler fuses the ordinary ops."""

from __future__ import annotations

import abc
from typing import Any

from plait._src.api import arrays, initializers
from plait._src.api.refusals import refuse
from plait._src.api.v1 import rnn_steps as steps
from plait._src.api.v1.dynamic_rnn import dynamic_rnn, reversed_in_time, run_over_time
from plait._src.api.v1.layer import Layer
from plait._src.api.v1.rnn_cells import GRUCell, LSTMCell, LSTMStateTuple, clipped
from plait._src.api.v1.static_rnn import reversed_steps, static_rnn
from plait._src.core.conversion import convert_to_tensor
from plait._src.core.tensor import Tensor


class LSTMBlockCell(LSTMCell):
    """An LSTM with the variables of `LSTMCell`."""

    _peephole_order = "ifo"

    def __init__(
        self,
        num_units: int,
        forget_bias: float = 1.0,
        cell_clip: float | None = None,
        use_peephole: bool = False,
        dtype: Any = None,
        reuse: Any = None,
        name: Any = "lstm_cell",
    ) -> None:
        options = {"forget_bias": forget_bias, "reuse": reuse, "name": name, "dtype": dtype}
        super().__init__(num_units, use_peephole, cell_clip, **options)

    def _limited(self, memory: Tensor) -> Tensor:
        if self._cell_clip is None or self._cell_clip <= 0:
            return memory
        # The gradient of TensorFlow's kernel takes no notice of the clipping.
        fixed = arrays.stop_gradient(memory)
        return clipped(fixed, self._cell_clip) + (memory - fixed)


class GRUBlockCellV2(GRUCell):
    """A GRU with the variables of `GRUCell`. `cell_size` is an old name for `num_units`."""

    def __init__(
        self,
        num_units: Any = None,
        cell_size: Any = None,
        reuse: Any = None,
        name: Any = "gru_cell",
    ) -> None:
        if (num_units is None) == (cell_size is None):
            raise ValueError("Give exactly one of `num_units` and `cell_size`.")
        super().__init__(cell_size if num_units is None else num_units, reuse=reuse, name=name)


class GRUBlockCell(GRUBlockCellV2):
    """A GRU whose variables are `w_ru`, `b_ru`, `w_c` and `b_c`."""

    def build(self, inputs_shape: Any) -> None:
        units = self._num_units
        rows = self._depth(inputs_shape) + units
        self._gate_kernel = self.add_weight("w_ru", [rows, 2 * units])
        self._gate_bias = self.add_weight(
            "b_ru", [2 * units], None, initializers.ones_initializer()
        )
        self._candidate_kernel = self.add_weight("w_c", [rows, units])
        self._candidate_bias = self.add_weight(
            "b_c", [units], None, initializers.zeros_initializer()
        )


class FusedRNNCell(abc.ABC):
    """A callable that takes all the steps at once, as a list or as a time-major tensor."""

    @abc.abstractmethod
    def __call__(
        self,
        inputs: Any,
        initial_state: Any = None,
        dtype: Any = None,
        sequence_length: Any = None,
        scope: Any = None,
    ) -> tuple[Any, Any]:
        """The outputs, in the form of `inputs`, and the last state."""


class FusedRNNCellAdaptor(FusedRNNCell):
    """An ordinary cell as a `FusedRNNCell`."""

    def __init__(self, cell: Any, use_dynamic_rnn: bool = False) -> None:
        self._cell, self._use_dynamic_rnn = cell, use_dynamic_rnn

    def __call__(
        self,
        inputs: Any,
        initial_state: Any = None,
        dtype: Any = None,
        sequence_length: Any = None,
        scope: Any = None,
    ) -> tuple[Any, Any]:
        is_list = isinstance(inputs, list)
        if self._use_dynamic_rnn:
            inputs = arrays.stack(inputs) if is_list else inputs
            outputs, state = dynamic_rnn(
                self._cell, inputs, sequence_length, initial_state, dtype, None, False, True, scope
            )
            return arrays.unstack(outputs) if is_list else outputs, state
        inputs = inputs if is_list else arrays.unstack(inputs)
        outputs, state = static_rnn(
            self._cell, inputs, initial_state, dtype, sequence_length, scope
        )
        return outputs if is_list else arrays.stack(outputs), state


def _backwards(sequence: Any, lengths: Any) -> Any:
    if isinstance(sequence, list):
        return reversed_steps(sequence, lengths)
    return reversed_in_time(sequence, lengths, 0)


class TimeReversedFusedRNN(FusedRNNCell):
    """Runs a fused cell from the end of each sequence to its start."""

    def __init__(self, cell: Any) -> None:
        self._cell = cell

    def __call__(
        self,
        inputs: Any,
        initial_state: Any = None,
        dtype: Any = None,
        sequence_length: Any = None,
        scope: Any = None,
    ) -> tuple[Any, Any]:
        outputs, state = self._cell(
            _backwards(inputs, sequence_length),
            initial_state=initial_state,
            dtype=dtype,
            sequence_length=sequence_length,
            scope=scope,
        )
        return _backwards(outputs, sequence_length), state


class LSTMBlockFusedCell(Layer):
    """`LSTMBlockCell` over all the steps of a list or of a time-major tensor."""

    def __init__(
        self,
        num_units: int,
        forget_bias: float = 1.0,
        cell_clip: float | None = None,
        use_peephole: bool = False,
        reuse: Any = None,
        dtype: Any = None,
        name: Any = "lstm_fused_cell",
    ) -> None:
        super().__init__(_reuse=reuse, name=name, dtype=dtype)
        self._step = LSTMBlockCell(num_units, forget_bias, cell_clip, use_peephole, dtype, reuse)

    def _inner_layers(self) -> list[Any]:
        return [self._step]

    @property
    def num_units(self) -> int:
        return self._step.output_size

    def call(  # type: ignore[override]
        self,
        inputs: Any,
        initial_state: Any = None,
        dtype: Any = None,
        sequence_length: Any = None,
    ) -> tuple[Any, LSTMStateTuple]:
        is_list = isinstance(inputs, list)
        inputs = arrays.stack(inputs) if is_list else convert_to_tensor(inputs)
        if inputs.shape.ndims != 3:
            raise refuse(f"`inputs` must be [time, batch, depth], not {inputs.shape}.")
        if initial_state is not None:
            if len(initial_state) != 2:
                raise refuse("`initial_state` must be a pair of a memory and an output.")
            initial_state = LSTMStateTuple(*initial_state)
        # The variables lie directly in this layer's scope.
        self._step._own_scope(self._scope)
        state = steps.first_state(self._step, initial_state, steps.size_of(inputs, 1), dtype)
        lengths = None if sequence_length is None else steps.as_lengths(sequence_length)
        outputs, state = run_over_time(self._step, inputs, state, lengths, dtype)
        return arrays.unstack(outputs) if is_list else outputs, state

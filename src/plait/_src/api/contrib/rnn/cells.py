"""contrib's variations on the LSTM and the GRU."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from plait._src.api import initializers, nn
from plait._src.api.arrays import concat, split
from plait._src.api.contrib.rnn.linear import linear, normalized, width_of
from plait._src.api.convolution import convolution
from plait._src.api.linalg import matmul
from plait._src.api.refusals import refuse
from plait._src.api.transcendental import sigmoid, tanh
from plait._src.api.v1.nn import dropout
from plait._src.api.v1.rnn_cells import LSTMStateTuple, MemoryCell, RNNCell, UnitsCell, clipped
from plait._src.api.v1.rnn_steps import known_size
from plait._src.api.v1.rnn_wrappers import keeps_all
from plait._src.api.v1.variable_scopes import get_variable, get_variable_scope, variable_scope
from plait._src.core.tensor import Tensor
from plait._src.core.tensor_shape import TensorShape

_ZEROS = initializers.zeros_initializer()


class _Normalizing(MemoryCell):
    """An LSTM that may have layer normalization. It gets its variables in `call`."""

    __call__ = RNNCell.__call__  # type: ignore[assignment]
    _layer_norm: bool
    _norm_gain: float
    _norm_shift: float

    def _norm(self, rows: Tensor, scope: str) -> Tensor:
        if not self._layer_norm:
            return rows
        return normalized(rows, scope, self._norm_gain, self._norm_shift)


class LayerNormBasicLSTMCell(_Normalizing):
    """An LSTM with normalized gates and memory, and dropout on its candidate.

    `input_size` has no effect.
    """

    _state_is_tuple = True

    def __init__(
        self,
        num_units: int,
        forget_bias: float = 1.0,
        input_size: Any = None,
        activation: Any = tanh,
        layer_norm: bool = True,
        norm_gain: float = 1.0,
        norm_shift: float = 0.0,
        dropout_keep_prob: Any = 1.0,
        dropout_prob_seed: int | None = None,
        reuse: Any = None,
    ) -> None:
        super().__init__(num_units, activation, reuse, None, None)
        self._forget_bias, self._layer_norm = forget_bias, layer_norm
        self._norm_gain, self._norm_shift = norm_gain, norm_shift
        self._keep_prob, self._seed = dropout_keep_prob, dropout_prob_seed

    def call(self, inputs: Any, state: Any) -> Any:  # type: ignore[override]
        memory, output = state
        joined, width = concat([inputs, output], 1), 4 * self._num_units
        gates = matmul(joined, get_variable("kernel", [width_of(joined), width], joined.dtype))
        if not self._layer_norm:
            gates = nn.bias_add(gates, get_variable("bias", [width], joined.dtype))
        names = "input", "transform", "forget", "output"
        admit, candidate, keep, show = map(self._norm, split(gates, 4, 1), names)
        candidate = self._activation(candidate)
        if not keeps_all(self._keep_prob):
            candidate = dropout(candidate, self._keep_prob, seed=self._seed)
        memory = memory * sigmoid(keep + self._forget_bias) + sigmoid(admit) * candidate
        memory = self._norm(memory, "state")
        output = self._activation(memory) * sigmoid(show)
        return output, LSTMStateTuple(memory, output)


def _sharded(name: str, rows: int, columns: int, dtype: Any, count: int) -> Tensor:
    """A matrix whose rows are spread over `count` variables."""
    if count > rows:
        raise refuse(f"{rows} rows cannot be cut into {count} shards.")
    heights = [rows // count + (index < rows % count) for index in range(count)]
    return concat(
        [get_variable(f"{name}_{i}", [h, columns], dtype) for i, h in enumerate(heights)], 0
    )


class CoupledInputForgetGateLSTMCell(_Normalizing):
    """An LSTM that admits as much as it forgets."""

    def __init__(
        self,
        num_units: int,
        use_peepholes: bool = False,
        initializer: Any = None,
        num_proj: int | None = None,
        proj_clip: float | None = None,
        num_unit_shards: int = 1,
        num_proj_shards: int = 1,
        forget_bias: float = 1.0,
        state_is_tuple: bool = True,
        activation: Any = tanh,
        reuse: Any = None,
        layer_norm: bool = False,
        norm_gain: float = 1.0,
        norm_shift: float = 0.0,
    ) -> None:
        super().__init__(num_units, activation, reuse, None, None)
        # As in TensorFlow, the variables take the scope's initializer instead.
        self._initializer = initializer
        self._use_peepholes, self._num_proj, self._proj_clip = use_peepholes, num_proj, proj_clip
        self._num_unit_shards, self._num_proj_shards = num_unit_shards, num_proj_shards
        self._forget_bias, self._state_is_tuple = forget_bias, state_is_tuple
        self._layer_norm, self._norm_gain, self._norm_shift = layer_norm, norm_gain, norm_shift

    def call(self, inputs: Any, state: Any) -> Any:  # type: ignore[override]
        memory, output = self._unpacked(state)
        joined, units, dtype = concat([inputs, output], 1), self._num_units, inputs.dtype
        kernel = _sharded("W", width_of(joined), 3 * units, dtype, self._num_unit_shards)
        gates, bias = matmul(joined, kernel), get_variable("B", [3 * units], dtype, _ZEROS)
        parts = split(gates if self._layer_norm else gates + bias, 3, 1)
        candidate, keep, show = map(self._norm, parts, ("transform", "forget", "output"))
        if self._use_peepholes:
            keep += get_variable("W_F_diag", [units], dtype) * memory
            peephole = get_variable("W_O_diag", [units], dtype)
        keep = sigmoid(keep + self._forget_bias)
        memory = self._norm(keep * memory + (1 - keep) * self._activation(candidate), "state")
        if self._use_peepholes:
            show += peephole * memory
        output = sigmoid(show) * self._activation(memory)
        if self._num_proj:
            projection = _sharded("W_P", units, self._num_proj, dtype, self._num_proj_shards)
            output = clipped(matmul(output, projection), self._proj_clip)
        return output, self._packed(memory, output)


class NASCell(MemoryCell):
    """The cell that Zoph and Le's architecture search found."""

    _state_is_tuple = True

    def __init__(
        self,
        num_units: int,
        num_proj: int | None = None,
        use_bias: bool = False,
        reuse: Any = None,
        **kwargs: Any,
    ) -> None:
        name, dtype = kwargs.pop("name", None), kwargs.pop("dtype", None)
        super().__init__(num_units, None, reuse, name, dtype, **kwargs)
        self._num_proj, self._use_bias = num_proj, use_bias

    def build(self, inputs_shape: Any) -> None:
        width = 8 * self._num_units
        self.recurrent_kernel = self.add_weight("recurrent_kernel", [self._fed_back, width])
        self.kernel = self.add_weight("kernel", [self._depth(inputs_shape), width])
        if self._use_bias:
            self.bias = self.add_weight("bias", [width], None, _ZEROS)
        if self._num_proj:
            shape = [self._num_units, self._num_proj]
            self.projection_weights = self.add_weight("projection_weights", shape)

    def call(self, inputs: Any, state: Any) -> Any:  # type: ignore[override]
        memory, output = state
        recurrent = matmul(output, self.recurrent_kernel)
        h = split(recurrent + self.bias if self._use_bias else recurrent, 8, 1)
        x = split(matmul(inputs, self.kernel), 8, 1)
        memory = tanh(tanh(sigmoid(x[0] + h[0]) * nn.relu(x[1] + h[1])) + memory)
        memory *= tanh(sigmoid(x[2] + h[2]) + nn.relu(x[3] * h[3]))
        product = tanh(tanh(x[4] + h[4]) * sigmoid(x[5] + h[5]))
        total = sigmoid(tanh(x[6] + h[6]) + sigmoid(x[7] + h[7]))
        output = tanh(memory * tanh(product + total))
        if self._num_proj:
            output = matmul(output, self.projection_weights)
        return output, LSTMStateTuple(memory, output)


class UGRNNCell(UnitsCell):
    """A recurrent unit with an update gate alone."""

    __call__ = RNNCell.__call__  # type: ignore[assignment]

    def __init__(
        self,
        num_units: int,
        initializer: Any = None,
        forget_bias: float = 1.0,
        activation: Any = tanh,
        reuse: Any = None,
    ) -> None:
        super().__init__(num_units, activation, reuse, None, None)
        self._initializer, self._forget_bias = initializer, forget_bias

    def call(self, inputs: Any, state: Any) -> Any:  # type: ignore[override]
        with variable_scope(get_variable_scope(), initializer=self._initializer):
            keep, candidate = split(linear([inputs, state], 2 * self._num_units, True), 2, 1)
        keep = sigmoid(keep + self._forget_bias)
        output = keep * state + (1 - keep) * self._activation(candidate)
        return output, output


class SRUCell(UnitsCell):
    """A simple recurrent unit, whose gates see only the inputs."""

    def __init__(
        self,
        num_units: int,
        activation: Any = None,
        reuse: Any = None,
        name: Any = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(num_units, activation, reuse, name, kwargs.pop("dtype", None), **kwargs)

    def build(self, inputs_shape: Any) -> None:
        self._kernel = self.add_weight("kernel", [self._depth(inputs_shape), 4 * self._num_units])
        self._bias = self.add_weight("bias", [2 * self._num_units], None, _ZEROS)

    def call(self, inputs: Any, state: Any) -> Any:  # type: ignore[override]
        units = self._num_units
        candidate, gates, direct = split(matmul(inputs, self._kernel), [units, 2 * units, units], 1)
        keep, show = split(sigmoid(gates + self._bias), 2, 1)
        memory = keep * state + (1 - keep) * candidate
        return show * self._activation(memory) + (1 - show) * direct, memory


class IndRNNCell(UnitsCell):
    """A plain recurrent cell in which each unit sees only its own last value."""

    def __init__(
        self,
        num_units: int,
        activation: Any = None,
        reuse: Any = None,
        name: Any = None,
        dtype: Any = None,
    ) -> None:
        super().__init__(num_units, activation, reuse, name, dtype)

    def build(self, inputs_shape: Any) -> None:
        units, uniform = self._num_units, initializers.random_uniform_initializer(-1, 1)
        self._kernel_w = self.add_weight("kernel_w", [self._depth(inputs_shape), units])
        self._kernel_u = self.add_weight("kernel_u", [1, units], None, uniform)
        self._bias = self.add_weight("bias", [units], None, _ZEROS)

    def call(self, inputs: Any, state: Any) -> Any:  # type: ignore[override]
        total = matmul(inputs, self._kernel_w) + state * self._kernel_u + self._bias
        output = self._activation(total)
        return output, output


class ConvLSTMCell(RNNCell):
    """An LSTM over images, with convolutions for products. `initializers` has no effect."""

    def __init__(
        self,
        conv_ndims: int,
        input_shape: Sequence[int],
        output_channels: int,
        kernel_shape: Sequence[int],
        use_bias: bool = True,
        skip_connection: bool = False,
        forget_bias: float = 1.0,
        initializers: Any = None,
        name: str = "conv_lstm_cell",
    ) -> None:
        super().__init__(name=name)
        if conv_ndims != len(input_shape) - 1:
            raise ValueError(f"`input_shape` {input_shape} needs {conv_ndims} sizes and channels.")
        self._input_shape, self._output_channels = list(input_shape), output_channels
        self._kernel_shape, self._use_bias = list(kernel_shape), use_bias
        self._skip_connection, self._forget_bias = skip_connection, forget_bias

    @property
    def state_size(self) -> Any:
        size = TensorShape([*self._input_shape[:-1], self._output_channels])
        return LSTMStateTuple(size, size)

    @property
    def output_size(self) -> Any:
        *sizes, channels = self._input_shape
        return TensorShape([*sizes, self._output_channels + channels * self._skip_connection])

    def call(self, inputs: Any, state: Any, scope: Any = None) -> Any:  # type: ignore[override]
        memory, output = state
        joined, width = concat([inputs, output], -1), 4 * self._output_channels
        shape = [*self._kernel_shape, known_size(joined, -1), width]
        gates = convolution(joined, get_variable("kernel", shape, joined.dtype), padding="SAME")
        if self._use_bias:
            gates += get_variable("biases", [width], joined.dtype, _ZEROS)
        admit, candidate, keep, show = split(gates, 4, -1)
        memory = sigmoid(keep + self._forget_bias) * memory + sigmoid(admit) * tanh(candidate)
        output = tanh(memory) * sigmoid(show)
        shown = concat([output, inputs], -1) if self._skip_connection else output
        return shown, LSTMStateTuple(memory, output)


class Conv1DLSTMCell(ConvLSTMCell):
    """`ConvLSTMCell` in one dimension."""

    def __init__(self, name: str = "conv_1d_lstm_cell", **kwargs: Any) -> None:
        super().__init__(conv_ndims=1, name=name, **kwargs)


class Conv2DLSTMCell(ConvLSTMCell):
    """`ConvLSTMCell` in two dimensions."""

    def __init__(self, name: str = "conv_2d_lstm_cell", **kwargs: Any) -> None:
        super().__init__(conv_ndims=2, name=name, **kwargs)


class Conv3DLSTMCell(ConvLSTMCell):
    """`ConvLSTMCell` in three dimensions."""

    def __init__(self, name: str = "conv_3d_lstm_cell", **kwargs: Any) -> None:
        super().__init__(conv_ndims=3, name=name, **kwargs)

"""Version 1's recurrent cells: one step from an input and a state to an output and a state."""

from __future__ import annotations

import copy
from collections.abc import Callable
from typing import Any, NamedTuple

from plait._src.api import creation, initializers
from plait._src.api.arrays import concat, identity, split
from plait._src.api.clipping import clip_by_value
from plait._src.api.linalg import matmul
from plait._src.api.nn import bias_add
from plait._src.api.refusals import refuse
from plait._src.api.transcendental import sigmoid, tanh
from plait._src.api.v1.layer import Layer
from plait._src.api.v1.named_options import activation_function, initializer_function
from plait._src.api.v1.partitioners import fixed_size_partitioner
from plait._src.api.v1.variable_scopes import get_variable_scope, variable_scope
from plait._src.core import dtypes
from plait._src.core.conversion import convert_to_tensor, is_tensor_like
from plait._src.core.tensor import Tensor
from plait._src.core.tensor_shape import TensorShape, as_pattern
from plait._src.frontend import nest, scopes
from plait._src.ops.shaping import Shape


class LSTMStateTuple(NamedTuple):
    """The state of an LSTM: its memory `c` and its output `h`."""

    c: Any
    h: Any

    @property
    def dtype(self) -> dtypes.DType:
        if self.c.dtype != self.h.dtype:
            raise TypeError(f"Inconsistent internal state: {self.c.dtype} and {self.h.dtype}.")
        return self.c.dtype


def zeros_of_size(size: Any, batch_size: Any, dtype: Any) -> Tensor:
    if is_tensor_like(size):
        sizes = [creation.fill([1], batch_size), size if size.shape.ndims else [size]]
        return creation.zeros(concat(sizes, 0), dtype)
    if is_tensor_like(batch_size) and batch_size.shape.ndims == 1:
        batch_size = batch_size[0]
    elif not is_tensor_like(batch_size):
        batch_size = int(batch_size)
    return creation.zeros([batch_size, *TensorShape(size).as_list()], dtype)


def zero_state_tensors(state_size: Any, batch_size: Any, dtype: Any) -> Any:
    return nest.map_structure(lambda size: zeros_of_size(size, batch_size, dtype), state_size)


class RNNCell(Layer):
    """A subclass gives `state_size`, `output_size`, and `call` or `__call__`."""

    @property
    def state_size(self) -> Any:
        raise NotImplementedError(f"{type(self).__name__} does not define `state_size`.")

    @property
    def output_size(self) -> Any:
        raise NotImplementedError(f"{type(self).__name__} does not define `output_size`.")

    def __call__(self, inputs: Any, state: Any, scope: Any = None) -> Any:  # type: ignore[override]
        with scopes.inside(scopes.graph_of(nest.flatten(inputs))):
            if self._scope is None:
                outer = get_variable_scope() if scope is None else scope
                with variable_scope(
                    outer, custom_getter=self._noting, auxiliary_name_scope=scope is not None
                ) as entered:
                    self._own_scope(None if scope is None else entered)
            return super().__call__(inputs, state)

    def __deepcopy__(self, memo: dict[int, Any]) -> RNNCell:
        """A cell with copies of the cells inside this one, and the same variables and tensors."""

        def copied(value: Any) -> Any:
            if nest.is_nested(value):
                return nest.with_children(value, [copied(part) for part in nest.children(value)])
            return copy.deepcopy(value, memo) if isinstance(value, RNNCell) else value

        twin = memo[id(self)] = object.__new__(type(self))
        vars(twin).update(copied(vars(self)))
        return twin

    def _noting(self, getter: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
        """Get a variable for `call`, and count it among the cell's."""
        variable = getter(*args, **kwargs)
        self._note_weight(variable, variable.trainable)
        return variable

    def zero_state(self, batch_size: Any, dtype: Any) -> Any:
        """Zeros of shape `[batch_size] + size` for each size in `state_size`."""
        with scopes.entered_name_scope(f"{type(self).__name__}ZeroState"):
            return zero_state_tensors(self.state_size, batch_size, dtype)

    def get_initial_state(
        self, inputs: Any = None, batch_size: Any = None, dtype: Any = None
    ) -> Any:
        """`zero_state`, for the batch size and dtype of `inputs` or for those given."""
        if inputs is not None:
            inputs = convert_to_tensor(inputs)
            if dtype is not None and inputs.dtype != dtype:
                raise ValueError(f"`inputs` are {inputs.dtype.name}, but `dtype` is {dtype}.")
            rows = (as_pattern(inputs.shape) or [None])[0]
            given = None if batch_size is None else creation.get_static_value(batch_size)
            if batch_size is not None and given != rows:
                raise ValueError(f"`inputs` have {rows} rows, but `batch_size` is {batch_size}.")
            batch_size, dtype = Shape(inputs)[0] if rows is None else rows, inputs.dtype
        if batch_size is None or dtype is None:
            raise ValueError("An initial state needs `inputs`, or both `batch_size` and `dtype`.")
        return self.zero_state(batch_size, dtype)


def unused_copy(cell: Any) -> Any:
    """A copy of `cell` that will get its variables from the scope where it is first called."""
    copies: dict[int, Any] = {}
    twin = copy.deepcopy(cell, copies)
    for part in copies.values():
        if isinstance(part, RNNCell):
            part._scope, part.built = None, False
            part._trainable_weights, part._non_trainable_weights = [], []
    return twin


class LayerRNNCell(RNNCell):
    """A cell that makes its variables in `build`."""

    def __call__(  # type: ignore[override]
        self, inputs: Any, state: Any, scope: Any = None, *args: Any, **kwargs: Any
    ) -> Any:
        return Layer.__call__(self, inputs, state, *args, scope=scope, **kwargs)


class UnitsCell(LayerRNNCell):
    """What the cells of `num_units` units have in common."""

    def __init__(
        self, num_units: int, activation: Any, reuse: Any, name: Any, dtype: Any, **kwargs: Any
    ) -> None:
        super().__init__(_reuse=reuse, name=name, dtype=dtype, **kwargs)
        self._check_dtype()
        self._num_units = num_units
        self._activation = (activation_function(activation) or identity) if activation else tanh

    @property
    def state_size(self) -> Any:
        return self._num_units

    @property
    def output_size(self) -> Any:
        return self._num_units

    def _check_dtype(self) -> None:
        if self.dtype is not None and dtypes.as_dtype(self.dtype) not in dtypes.INEXACT:
            raise ValueError(f"A recurrent cell needs a floating-point dtype, not {self.dtype}.")

    def _depth(self, input_shape: Any) -> int:
        """The number of columns of the inputs."""
        self._check_dtype()
        sizes = as_pattern(input_shape)
        if sizes is None or len(sizes) != 2 or sizes[1] is None:
            message = (
                f"The cell {self.name!r} needs inputs of rank 2 whose last size is known, "
                f"but their shape is {TensorShape(input_shape)}."
            )
            raise refuse(message)
        return sizes[1]

    def _add_affine(
        self,
        prefix: str,
        input_shape: Any,
        width: int,
        kernel: Any = None,
        bias: Any = None,
        shards: int | None = None,
    ) -> tuple[Any, Any]:
        """The kernel and bias that take an input beside the last output to `width` columns."""
        if bias is None:
            bias = initializers.zeros_initializer()
        shape = [self._depth(input_shape) + self._fed_back, width]
        return (
            self.add_weight(f"{prefix}kernel", shape, None, kernel, partitioner=_cut_into(shards)),
            self.add_weight(f"{prefix}bias", [width], None, bias),
        )

    @property
    def _fed_back(self) -> int:
        return self._num_units


def _cut_into(shards: int | None) -> Any:
    return None if shards is None else fixed_size_partitioner(shards)


def _affine(inputs: Any, last_output: Any, kernel: Any, bias: Any) -> Tensor:
    inputs, last_output = convert_to_tensor(inputs), convert_to_tensor(last_output)
    # In a loop's body the ops themselves would refuse only when they run.
    shapes: list[Any] = [as_pattern(x.shape) for x in (inputs, last_output, kernel)]
    if all(sizes is not None and len(sizes) == 2 for sizes in shapes):
        (rows, depth), (state_rows, units), (needed, _) = shapes
        message = f"A cell got inputs of shape {inputs.shape} and a state of {last_output.shape}"
        if None not in (rows, state_rows) and rows != state_rows:
            raise refuse(f"{message}, which differ in batch size.")
        if None not in (depth, units, needed) and depth + units != needed:
            message += (
                f", but its kernel was made for {needed} columns in all. "
                "Each layer of a stack needs a cell of its own."
            )
            raise refuse(message)
    return bias_add(matmul(concat([inputs, last_output], 1), kernel), bias)


class BasicRNNCell(UnitsCell):
    """`output = state = activation([inputs, state] @ kernel + bias)`."""

    def __init__(
        self,
        num_units: int,
        activation: Any = None,
        reuse: Any = None,
        name: Any = None,
        dtype: Any = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(num_units, activation, reuse, name, dtype, **kwargs)

    def build(self, inputs_shape: Any) -> None:
        self._kernel, self._bias = self._add_affine("", inputs_shape, self._num_units)
        self.built = True

    def call(self, inputs: Any, state: Any) -> tuple[Tensor, Tensor]:  # type: ignore[override]
        output = self._activation(_affine(inputs, state, self._kernel, self._bias))
        return output, output


class GRUCell(UnitsCell):
    """A gated recurrent unit. The biases of its gates start at 1."""

    def __init__(
        self,
        num_units: int,
        activation: Any = None,
        reuse: Any = None,
        kernel_initializer: Any = None,
        bias_initializer: Any = None,
        name: Any = None,
        dtype: Any = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(num_units, activation, reuse, name, dtype, **kwargs)
        self._kernel_initializer = initializer_function(kernel_initializer)
        self._bias_initializer = initializer_function(bias_initializer)

    def build(self, inputs_shape: Any) -> None:
        kernel, bias = self._kernel_initializer, self._bias_initializer
        gate_bias = initializers.ones_initializer() if bias is None else bias
        self._gate_kernel, self._gate_bias = self._add_affine(
            "gates/", inputs_shape, 2 * self._num_units, kernel, gate_bias
        )
        self._candidate_kernel, self._candidate_bias = self._add_affine(
            "candidate/", inputs_shape, self._num_units, kernel, bias
        )
        self.built = True

    def call(self, inputs: Any, state: Any) -> tuple[Tensor, Tensor]:  # type: ignore[override]
        gates = sigmoid(_affine(inputs, state, self._gate_kernel, self._gate_bias))
        reset, update = split(gates, 2, 1)
        candidate = _affine(inputs, reset * state, self._candidate_kernel, self._candidate_bias)
        output = update * state + (1 - update) * self._activation(candidate)
        return output, output


class MemoryCell(UnitsCell):
    """A cell whose state is a memory and an output: a pair, or one tensor of both."""

    _state_is_tuple: bool
    _num_proj: int | None = None

    @property
    def _fed_back(self) -> int:
        return self._num_proj or self._num_units

    @property
    def state_size(self) -> Any:
        sizes = LSTMStateTuple(self._num_units, self._fed_back)
        return sizes if self._state_is_tuple else sum(sizes)

    @property
    def output_size(self) -> Any:
        return self._fed_back

    def _unpacked(self, state: Any) -> Any:
        return state if self._state_is_tuple else split(state, [self._num_units, self._fed_back], 1)

    def _packed(self, memory: Tensor, output: Tensor) -> Any:
        pair = LSTMStateTuple(memory, output)
        return pair if self._state_is_tuple else concat(list(pair), 1)


class BasicLSTMCell(MemoryCell):
    """An LSTM. Its kernel's columns are the input gate, candidate, forget gate and output gate."""

    def __init__(
        self,
        num_units: int,
        forget_bias: float = 1.0,
        state_is_tuple: bool = True,
        activation: Any = None,
        reuse: Any = None,
        name: Any = None,
        dtype: Any = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(num_units, activation, reuse, name, dtype, **kwargs)
        self._forget_bias, self._state_is_tuple = forget_bias, state_is_tuple

    def build(self, inputs_shape: Any) -> None:
        self._kernel, self._bias = self._add_affine("", inputs_shape, 4 * self._num_units)
        self.built = True

    def call(self, inputs: Any, state: Any) -> tuple[Tensor, Any]:  # type: ignore[override]
        memory, output = self._unpacked(state)
        admit, candidate, keep, show = split(
            _affine(inputs, output, self._kernel, self._bias), 4, 1
        )
        kept = memory * sigmoid(keep + self._forget_bias)
        memory = kept + sigmoid(admit) * self._activation(candidate)
        output = self._activation(memory) * sigmoid(show)
        return output, self._packed(memory, output)


class LSTMCell(MemoryCell):
    """An LSTM that may have peepholes, clipping, and a projection of its output."""

    _peephole_order = "fio"

    def __init__(
        self,
        num_units: int,
        use_peepholes: bool = False,
        cell_clip: float | None = None,
        initializer: Any = None,
        num_proj: int | None = None,
        proj_clip: float | None = None,
        num_unit_shards: int | None = None,
        num_proj_shards: int | None = None,
        forget_bias: float = 1.0,
        state_is_tuple: bool = True,
        activation: Any = None,
        reuse: Any = None,
        name: Any = None,
        dtype: Any = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(num_units, activation, reuse, name, dtype, **kwargs)
        self._num_unit_shards, self._num_proj_shards = num_unit_shards, num_proj_shards
        self._use_peepholes, self._cell_clip = use_peepholes, cell_clip
        self._initializer = initializer_function(initializer)
        self._num_proj, self._proj_clip = num_proj, proj_clip
        self._forget_bias, self._state_is_tuple = forget_bias, state_is_tuple

    def build(self, inputs_shape: Any) -> None:
        units, initializer = self._num_units, self._initializer
        self._kernel, self._bias = self._add_affine(
            "", inputs_shape, 4 * units, initializer, shards=self._num_unit_shards
        )
        if self._use_peepholes:
            made = {
                gate: self.add_weight(f"w_{gate}_diag", [units], None, initializer)
                for gate in self._peephole_order
            }
            self._w_f_diag, self._w_i_diag, self._w_o_diag = made["f"], made["i"], made["o"]
        if self._num_proj:
            shape = [units, self._num_proj]
            self._proj_kernel = self.add_weight(
                "projection/kernel",
                shape,
                None,
                initializer,
                partitioner=_cut_into(self._num_proj_shards),
            )
        self.built = True

    def _limited(self, memory: Tensor) -> Tensor:
        return clipped(memory, self._cell_clip)

    def call(self, inputs: Any, state: Any) -> tuple[Tensor, Any]:  # type: ignore[override]
        memory, output = self._unpacked(state)
        admit, candidate, keep, show = split(
            _affine(inputs, output, self._kernel, self._bias), 4, 1
        )
        keep += self._forget_bias
        if self._use_peepholes:
            keep, admit = keep + self._w_f_diag * memory, admit + self._w_i_diag * memory
        memory = sigmoid(keep) * memory + sigmoid(admit) * self._activation(candidate)
        memory = self._limited(memory)
        if self._use_peepholes:
            show += self._w_o_diag * memory
        output = sigmoid(show) * self._activation(memory)
        if self._num_proj:
            output = clipped(matmul(output, self._proj_kernel), self._proj_clip)
        return output, self._packed(memory, output)


def clipped(value: Tensor, limit: float | None) -> Tensor:
    return value if limit is None else clip_by_value(value, -limit, limit)

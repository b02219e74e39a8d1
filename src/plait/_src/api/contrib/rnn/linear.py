"""The pieces that contrib's cells and decoders make their variables with."""

from __future__ import annotations

from typing import Any

from plait._src.api import initializers, nn
from plait._src.api.arrays import concat, expand_dims, reshape
from plait._src.api.linalg import matmul, tensordot
from plait._src.api.reductions import reduce_sum
from plait._src.api.refusals import refuse
from plait._src.api.transcendental import tanh
from plait._src.api.v1.rnn_steps import known_size
from plait._src.api.v1.variable_scopes import get_variable, get_variable_scope, variable_scope
from plait._src.core.tensor import Tensor
from plait._src.frontend import nest

_VARIANCE_FLOOR = 1e-12


def width_of(rows: Any) -> int:
    """The number of columns of a matrix, which the shapes of variables depend on."""
    width = known_size(rows, 1) if rows.shape.ndims == 2 else None
    if width is None:
        raise refuse(f"Expected rank 2 and a known last size, but the shape is {rows.shape}.")
    return width


class Linear:
    """`concat(args) @ kernel + bias`, with variables in the scope where it is constructed."""

    def __init__(
        self,
        args: Any,
        output_size: int,
        build_bias: bool,
        bias_initializer: Any = None,
        kernel_initializer: Any = None,
    ) -> None:
        parts = [] if args is None else nest.flatten(args)
        if not parts:
            raise refuse("`args` must be a matrix or a list of some.")
        shape, dtype = [sum(map(width_of, parts)), output_size], parts[0].dtype
        self._biases = None
        with variable_scope(get_variable_scope()) as scope:
            self._weights = get_variable("kernel", shape, dtype, kernel_initializer)
            if build_bias:
                scope.set_partitioner(None)
                if bias_initializer is None:
                    bias_initializer = initializers.zeros_initializer()
                self._biases = get_variable("bias", [output_size], dtype, bias_initializer)

    def __call__(self, args: Any) -> Tensor:
        product = matmul(concat(nest.flatten(args), 1), self._weights)
        return product if self._biases is None else nn.bias_add(product, self._biases)


def linear(
    args: Any,
    output_size: int,
    bias: bool,
    bias_initializer: Any = None,
    kernel_initializer: Any = None,
) -> Tensor:
    """Make a `Linear` and apply it."""
    return Linear(args, output_size, bias, bias_initializer, kernel_initializer)(args)


def normalized(rows: Tensor, scope: str, gain: float, shift: float) -> Tensor:
    """Layer normalization, whose `gamma` and `beta` start at `gain` and `shift`."""
    shape, constant = [width_of(rows)], initializers.constant_initializer
    with variable_scope(scope):
        gamma = get_variable("gamma", shape, rows.dtype, constant(gain))
        beta = get_variable("beta", shape, rows.dtype, constant(shift))
        mean, variance = nn.moments(rows, [1], keepdims=True)
        return nn.batch_normalization(rows, mean, variance, beta, gamma, _VARIANCE_FLOOR)


def keys_of(memory: Tensor, kernel: Any) -> Tensor:
    """`[batch, time, depth]` memory through a kernel that is stored as a 1 by 1 filter."""
    return tensordot(memory, reshape(kernel, kernel.shape.as_list()[2:]), 1)


def attended(query: Any, memory: Tensor, keys: Tensor, vector: Any) -> Tensor:
    """The mean of `memory` over time, weighted by how well `keys` suit a projection of `query`."""
    projected = expand_dims(linear(query, vector.shape.as_list()[0], True), 1)
    weights = nn.softmax(reduce_sum(vector * tanh(keys + projected), 2))
    return reduce_sum(expand_dims(weights, 2) * memory, 1)

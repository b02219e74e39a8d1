"""The layers that are a matrix of weights: `FC` and `Embedding`."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from plait._src.api import initializers, nn, transcendental
from plait._src.api.arrays import ensure_shape
from plait._src.api.indexing import gather
from plait._src.api.linalg import matmul
from plait._src.api.math import abs as absolute, cast, floormod, truncatemod
from plait._src.api.reductions import l2_normalize
from plait._src.api.v1.nn import dropout
from plait._src.api.v1.variable_scopes import get_variable
from plait._src.core import dtypes
from plait._src.core.conversion import convert_to_tensor, is_tensor_like
from plait._src.core.tensor import Tensor
from plait._src.core.tensor_shape import TensorShape
from plait._src.core.tracebacks import published
from plait._src.fold.layers import TensorToTensorLayer, get_local_arguments
from plait._src.fold.result_types import TensorType

# The very objects that programs know as `tf.nn.relu` and so on.
_relu = published(nn.relu, "plait.nn", "relu")
_relu6 = published(nn.relu6, "plait.nn", "relu6")
_tanh = published(transcendental.tanh, "plait.nn", "tanh")

_UNIT_SCALING = ((_relu, 1.43), (_relu6, 1.43), (_tanh, 1.15), (None, 1.0))
"""For each activation, the factor that keeps the variance level (Sussillo and Abbott, 2014)."""


def _unit_scaling(factor: float, rows: int) -> initializers.Initializer:
    limit = factor * math.sqrt(3 / max(rows, 1))
    return initializers.random_uniform_initializer(-limit, limit)


class FC(TensorToTensorLayer):
    """A fully connected layer on float32 vectors: `activation(x @ weights + bias)`."""

    def __init__(
        self,
        num_units_out: int,
        activation: Callable[[Any], Any] | None = _relu,
        initializer: Any = None,
        input_keep_prob: Any = None,
        output_keep_prob: Any = None,
        normalization_fn: Callable[[Any], Any] | None = None,
        weight_norm: bool = False,
        name: str | None = None,
    ) -> None:
        self.set_constructor_args("td.FC", *get_local_arguments(FC.__init__, True))
        if activation is not None and not callable(activation):
            raise TypeError(f"activation must be callable or None, but it is {activation!r}.")
        self._activation, self._normalization_fn = activation, normalization_fn
        self._input_keep_prob, self._output_keep_prob = input_keep_prob, output_keep_prob
        self._initializer, self._weight_norm = initializer, weight_norm
        self._scales: Any = None
        output_type = TensorType([num_units_out])
        super().__init__(None, output_type, f"FC_{output_type.size}" if name is None else name)

    @property
    def output_size(self) -> int:
        return self.output_type.size

    @property
    def weight_norm(self) -> bool:
        return self._weight_norm

    @property
    def weights(self) -> Any:
        self._require_variables("weights")
        return self._weights

    @property
    def bias(self) -> Any:
        self._require_variables("biases")
        return self._bias

    @property
    def scales(self) -> Any:
        """The lengths of the columns with `weight_norm`, and otherwise `None`."""
        self._require_variables("scales")
        return self._scales

    def _update_input_type(self) -> None:
        given = self.input_type
        if given.dtype != "float32":
            raise TypeError(f"FC input dtype must be float32, but {self} is given {given}.")
        if given.ndim != 1:
            raise TypeError(f"FC input shape must be 1D, but {self} is given {given}.")

    def _default_initializer(self, rows: int) -> initializers.Initializer:
        for activation, factor in _UNIT_SCALING:
            if self._activation is activation:
                return _unit_scaling(factor, rows)
        return initializers.truncated_normal_initializer(stddev=0.01)

    def _create_variables(self) -> None:
        rows, columns, dtype = self.input_type.size, self.output_size, dtypes.float32
        initializer = self._initializer
        if initializer is None:
            initializer = self._default_initializer(rows)
        self._bias = get_variable("bias", [columns], dtype, initializers.zeros_initializer())
        self._weights = get_variable("weights", [rows, columns], dtype, initializer)
        if self._weight_norm:
            self._scales = get_variable("scales", [columns], dtype, initializers.ones_initializer())

    def _process_batch(self, batch: Any) -> Any:
        if self._input_keep_prob is not None:
            batch = dropout(batch, self._input_keep_prob)
        weights = self._weights
        if self._weight_norm:
            weights = l2_normalize(weights, 0) * self._scales
        result = nn.bias_add(matmul(batch, weights), self._bias)
        if self._activation is not None:
            if self._normalization_fn is not None:
                result = self._normalization_fn(result)
            result = self._activation(result)
        if self._output_keep_prob is not None:
            result = dropout(result, self._output_keep_prob)
        return result


class Embedding(TensorToTensorLayer):
    """A table of float32 vectors. An integer `i` selects the row `abs(i) % num_buckets`."""

    def __init__(
        self,
        num_buckets: int,
        num_units_out: int,
        initializer: Any = None,
        name: str | None = None,
        trainable: bool = True,
        mod_inputs: bool = True,
    ) -> None:
        self.set_constructor_args("td.Embedding", *get_local_arguments(Embedding.__init__, True))
        self._shape = rows, columns = TensorType([num_buckets, num_units_out]).shape
        if initializer is None:
            initializer = _unit_scaling(1.0, rows)
        elif not callable(initializer):
            if not is_tensor_like(initializer):
                initializer = np.array(initializer, np.float32)
            if not TensorShape(initializer.shape).is_compatible_with(self._shape):
                raise ValueError(
                    f"The initializer has shape {initializer.shape}, "
                    f"but the embedding has shape {self._shape}."
                )
        self._initializer, self._trainable, self._mod_inputs = initializer, trainable, mod_inputs
        name = f"Embedding_{rows}_{columns}" if name is None else name
        super().__init__(None, TensorType([columns]), name)

    @property
    def num_buckets(self) -> int:
        return self._shape[0]

    @property
    def num_units_out(self) -> int:
        return self._shape[1]

    @property
    def weights(self) -> Any:
        self._require_variables("weights")
        return self._weights

    def _update_input_type(self) -> None:
        given = self.input_type
        if given.ndim:
            raise TypeError(f"Embeddings take scalar inputs, but {self} is given {given}.")
        if not dtypes.as_dtype(given.dtype).is_integer:
            raise TypeError(f"Embeddings take integer inputs, but {self} is given {given}.")

    def _initial_value(self, shape: Any, dtype: Any) -> Tensor:
        return ensure_shape(cast(convert_to_tensor(self._initializer), dtype), shape)

    def _create_variables(self) -> None:
        initializer = self._initializer if callable(self._initializer) else self._initial_value
        self._weights = get_variable(
            "weights", self._shape, dtypes.float32, initializer, trainable=self._trainable
        )

    def _process_batch(self, batch: Any) -> Any:
        dtype, buckets = batch.dtype.base_dtype, self.num_buckets
        if self._mod_inputs and dtype is dtypes.uint64:
            # Its upper half fits no type that can index.
            return gather(self._weights, cast(floormod(batch, buckets), dtypes.int64))
        if dtype is not dtypes.int32 or buckets > dtype.max:
            batch = cast(batch, dtypes.int64)
        if self._mod_inputs:
            # In this order, since the most negative integer has no absolute value.
            batch = absolute(truncatemod(batch, buckets))
        return gather(self._weights, batch)

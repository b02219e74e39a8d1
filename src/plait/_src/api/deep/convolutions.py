"""`nn_ops.Convolution`, which layers that programs define set up in `build`."""

from __future__ import annotations

from typing import Any

from plait._src.api.convolution import convolution
from plait._src.core.tensor import Tensor
from plait._src.core.tensor_shape import TensorShape


class Convolution:
    """`tf.nn.convolution`, with all but its two operands chosen."""

    def __init__(
        self,
        input_shape: Any,
        filter_shape: Any,
        padding: Any,
        strides: Any = None,
        dilation_rate: Any = None,
        name: str | None = None,
        data_format: str | None = None,
        num_spatial_dims: int | None = None,
    ) -> None:
        self.input_shape, self.filter_shape = TensorShape(input_shape), TensorShape(filter_shape)
        if num_spatial_dims is not None:
            self.filter_shape.assert_has_rank(num_spatial_dims + 2)
        if self.input_shape.rank is None and self.filter_shape.rank is None:
            raise ValueError("The rank of the input or of the filter must be known.")
        self.padding, self.strides, self.dilation_rate = padding, strides, dilation_rate
        self.name, self.data_format = name, data_format

    def __call__(self, inp: Any, filter: Any) -> Tensor:
        return convolution(
            inp, filter, self.strides, self.padding, self.data_format, self.dilation_rate, self.name
        )

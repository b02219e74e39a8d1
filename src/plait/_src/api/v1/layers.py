"""Version 1's dense, flatten and dropout layers, as classes and as functions."""

from __future__ import annotations

import math
from typing import Any

from plait._src.api import initializers, nn
from plait._src.api.arrays import identity, reshape, transpose
from plait._src.api.linalg import matmul, tensordot
from plait._src.api.math import cast
from plait._src.api.refusals import refuse
from plait._src.api.v1.input_spec import InputSpec
from plait._src.api.v1.layer import Layer
from plait._src.api.v1.named_options import activation_function, initializer_function
from plait._src.core import dtypes
from plait._src.core.conversion import convert_to_tensor, is_tensor_like
from plait._src.core.registry import OPS
from plait._src.core.tensor import Tensor
from plait._src.core.tensor_shape import TensorShape, as_pattern
from plait._src.frontend import scopes
from plait._src.frontend.control_flow import cond
from plait._src.ops.shaping import Shape

_ZEROS = initializers.zeros_initializer()


def checked_data_format(data_format: str | None) -> str:
    layout = (data_format or "channels_last").lower()
    if layout not in ("channels_first", "channels_last"):
        raise refuse(f"`data_format` must be channels_first or channels_last, not {data_format!r}.")
    return layout


def apply_new_layer(kind: Any, arguments: dict[str, Any], **call_arguments: Any) -> Tensor:
    """Make a layer from the arguments of its function, and apply it to their `inputs`."""
    options = {key: value for key, value in arguments.items() if key not in call_arguments}
    inputs = options.pop("inputs")
    if "reuse" in options:
        options.update(_reuse=options.pop("reuse"), _scope=options["name"])
    with scopes.inside(scopes.graph_of([inputs])):
        return kind(**options)(inputs, **call_arguments)


class Dense(Layer):
    """`activation(inputs @ kernel + bias)`, along the last axis of inputs of any rank from 2."""

    def __init__(
        self,
        units: int,
        activation: Any = None,
        use_bias: bool = True,
        kernel_initializer: Any = None,
        bias_initializer: Any = _ZEROS,
        kernel_regularizer: Any = None,
        bias_regularizer: Any = None,
        activity_regularizer: Any = None,
        kernel_constraint: Any = None,
        bias_constraint: Any = None,
        trainable: bool = True,
        name: Any = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(trainable, name, activity_regularizer=activity_regularizer, **kwargs)
        self.units, self.use_bias = int(units), use_bias
        self.activation = activation_function(activation)
        self.kernel_initializer = initializer_function(kernel_initializer)
        self.bias_initializer = initializer_function(bias_initializer)
        self.kernel_regularizer, self.bias_regularizer = kernel_regularizer, bias_regularizer
        self.kernel_constraint, self.bias_constraint = kernel_constraint, bias_constraint

    def _width(self, input_shape: Any) -> int:
        sizes = as_pattern(input_shape)
        if sizes is None or len(sizes) < 2 or sizes[-1] is None:
            raise refuse(
                f"The layer {self.name!r} needs inputs of rank 2 or more whose last size is known, "
                f"but their shape is {TensorShape(input_shape)}. Use tf.ensure_shape."
            )
        return sizes[-1]

    def build(self, input_shape: Any) -> None:
        dtype = dtypes.as_dtype(self.dtype or dtypes.float32)
        if dtype not in dtypes.INEXACT:
            raise TypeError(f"A dense layer needs a floating-point dtype, not {dtype.name}.")
        self.input_spec = InputSpec(min_ndim=2, axes={-1: self._width(input_shape)})
        self.kernel = self.add_weight(
            "kernel",
            [self._width(input_shape), self.units],
            initializer=self.kernel_initializer,
            regularizer=self.kernel_regularizer,
            constraint=self.kernel_constraint,
        )
        self.bias = None
        if self.use_bias:
            self.bias = self.add_weight(
                "bias",
                [self.units],
                initializer=self.bias_initializer,
                regularizer=self.bias_regularizer,
                constraint=self.bias_constraint,
            )
        self.built = True

    def call(self, inputs: Any) -> Tensor:  # type: ignore[override]
        inputs = convert_to_tensor(inputs)
        if inputs.ndim is not None and inputs.ndim > 2:
            outputs = tensordot(inputs, self.kernel, 1)
        else:
            outputs = matmul(cast(inputs, self.kernel.dtype.base_dtype), self.kernel)
        if self.bias is not None:
            outputs = OPS["BiasAdd"](outputs, self.bias)
        return outputs if self.activation is None else self.activation(outputs)

    def compute_output_shape(self, input_shape: Any) -> TensorShape:
        self._width(input_shape)
        return TensorShape(input_shape)[:-1].concatenate([self.units])


class Flatten(Layer):
    """Keeps the first axis and merges the others, with the channels last."""

    def __init__(self, data_format: str | None = None, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.data_format = checked_data_format(data_format)

    def compute_output_shape(self, input_shape: Any) -> TensorShape:
        shape = TensorShape(input_shape)
        return shape[:1].concatenate([shape[1:].num_elements()])

    def call(self, inputs: Any) -> Tensor:  # type: ignore[override]
        inputs = convert_to_tensor(inputs)
        if inputs.ndim == 0:
            raise refuse(f"The layer {self.name!r} cannot flatten a scalar.")
        if self.data_format == "channels_first" and inputs.ndim != 1:
            if inputs.ndim is None:
                raise refuse("Flattening channels_first inputs needs their rank.")
            inputs = transpose(inputs, [0, *range(2, inputs.ndim), 1])
        sizes, shape = as_pattern(inputs.shape), Shape(inputs)
        # A width of -1 would not do for an empty batch.
        is_known = sizes is not None and None not in sizes[1:]
        width = math.prod(sizes[1:]) if sizes and is_known else OPS["Prod"](shape[1:], 0)  # type: ignore[arg-type]
        return reshape(inputs, [shape[0], width])


class Dropout(Layer):
    """While `training`, zeroes each element with probability `rate` and scales up the rest."""

    def __init__(
        self,
        rate: Any = 0.5,
        noise_shape: Any = None,
        seed: int | None = None,
        name: Any = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(name=name, **kwargs)
        self.rate, self.noise_shape, self.seed = rate, noise_shape, seed

    def compute_output_shape(self, input_shape: Any) -> TensorShape:
        return TensorShape(input_shape)

    def call(self, inputs: Any, training: Any = False) -> Tensor:  # type: ignore[override]
        def dropped() -> Tensor:
            shape = self.noise_shape
            if isinstance(shape, (list, tuple)):
                shape = [Shape(inputs)[axis] if s is None else s for axis, s in enumerate(shape)]
            return nn.dropout(inputs, self.rate, shape, self.seed)

        if is_tensor_like(training):
            is_training = cast(convert_to_tensor(training), dtypes.bool)
            return cond(is_training, dropped, lambda: identity(inputs))
        return dropped() if training else identity(inputs)


def dense(
    inputs: Any,
    units: int,
    activation: Any = None,
    use_bias: bool = True,
    kernel_initializer: Any = None,
    bias_initializer: Any = _ZEROS,
    kernel_regularizer: Any = None,
    bias_regularizer: Any = None,
    activity_regularizer: Any = None,
    kernel_constraint: Any = None,
    bias_constraint: Any = None,
    trainable: bool = True,
    name: Any = None,
    reuse: Any = None,
) -> Tensor:
    """A `Dense` layer applied to `inputs`. With `reuse`, it shares the variables of `name`."""
    return apply_new_layer(Dense, locals())


def flatten(inputs: Any, name: Any = None, data_format: str = "channels_last") -> Tensor:
    """A `Flatten` layer applied to `inputs`."""
    return Flatten(data_format, name=name)(inputs)


def dropout(
    inputs: Any,
    rate: Any = 0.5,
    noise_shape: Any = None,
    seed: int | None = None,
    training: Any = False,
    name: Any = None,
) -> Tensor:
    """A `Dropout` layer applied to `inputs`."""
    return Dropout(rate, noise_shape, seed, name)(inputs, training=training)

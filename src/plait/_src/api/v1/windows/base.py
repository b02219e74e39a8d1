"""What convolutions and pools do, for any number of spatial axes."""

from __future__ import annotations

import operator
from typing import Any, ClassVar

from plait._src.api import arrays, convolution, nn
from plait._src.api.v1.input_spec import InputSpec
from plait._src.api.v1.layer import Layer
from plait._src.api.v1.layers import checked_data_format
from plait._src.api.v1.named_options import activation_function, initializer_function
from plait._src.core.tensor import Tensor
from plait._src.core.tensor_shape import TensorShape, as_pattern


def normalize_tuple(value: Any, n: int, name: str) -> tuple[int, ...]:
    """`n` integers, from as many or from one."""
    try:
        numbers = (
            tuple(map(int, value)) if hasattr(value, "__len__") else (operator.index(value),) * n
        )
    except (TypeError, ValueError):
        numbers = ()
    if len(numbers) != n:
        raise ValueError(f"`{name}` must be an integer, or {n} of them, not {value!r}.")
    return numbers


class Window(Layer):
    """A layer on inputs with a batch axis, `rank` spatial axes, and channels first or last."""

    rank: ClassVar[int]
    _paddings: ClassVar[tuple[str, ...]] = ("valid", "same")

    def _configure(self, options: dict[str, Any]) -> None:
        """Set the layer up from the arguments of its constructor."""
        shared = {
            key: options[key]
            for key in ("trainable", "name", "activity_regularizer")
            if key in options
        }
        Layer.__init__(self, **shared, **options["kwargs"])
        self.strides = self._per_axis(options["strides"], "strides")
        self.data_format = checked_data_format(options["data_format"])
        self.padding = str(options["padding"]).lower()
        if self.padding not in self._paddings:
            raise ValueError(
                f"`padding` must be {' or '.join(self._paddings)}, not {options['padding']!r}."
            )
        self.input_spec = InputSpec(ndim=self.rank + 2)

    def _per_axis(self, value: Any, name: str) -> tuple[int, ...]:
        return normalize_tuple(value, self.rank, name)

    @property
    def _is_channels_first(self) -> bool:
        return self.data_format == "channels_first"

    @property
    def _layout(self) -> str:
        axes = "DHW"[-self.rank :]
        return f"NC{axes}" if self._is_channels_first else f"N{axes}C"

    def _parts(self, sizes: Any) -> tuple[Any, list[Any], Any]:
        """The batch size, the spatial sizes and the number of channels."""
        batch, *rest = sizes
        return (
            (batch, rest[1:], rest[0]) if self._is_channels_first else (batch, rest[:-1], rest[-1])
        )

    def _joined(self, batch: Any, spatial: list[Any], channels: Any) -> list[Any]:
        return (
            [batch, channels, *spatial] if self._is_channels_first else [batch, *spatial, channels]
        )

    def _reach(self, axis: int) -> int:
        """How many positions a window spans along a spatial axis."""
        raise NotImplementedError

    def _output_size(self, size: Any, axis: int) -> Any:
        starts = size - self._reach(axis) + 1 if self.padding == "valid" else size
        return -(-starts // self.strides[axis])

    def _require_room(self, inputs: Any) -> None:
        spatial = self._parts(inputs.shape.as_list())[1]
        if self.padding == "valid" and any(
            size is not None and size < self._reach(axis) for axis, size in enumerate(spatial)
        ):
            raise ValueError(
                f"The window of the layer {self.name!r} is larger than its inputs, {inputs.shape}."
            )

    def compute_output_shape(self, input_shape: Any) -> TensorShape:
        batch, spatial, channels = self._parts(
            as_pattern(TensorShape(input_shape).with_rank(self.rank + 2))
        )
        sizes = [size and self._output_size(size, axis) for axis, size in enumerate(spatial)]
        return TensorShape(self._joined(batch, sizes, getattr(self, "filters", channels)))


class Pooling(Window):
    """Reduces each window of each channel to one number."""

    _takes_largest: ClassVar[bool]

    def _configure(self, options: dict[str, Any]) -> None:
        if options["strides"] is None:
            raise ValueError("A pooling layer needs `strides`.")
        super()._configure(options)
        self.pool_size = self._per_axis(options["pool_size"], "pool_size")

    def _reach(self, axis: int) -> int:
        return self.pool_size[axis]

    def call(self, inputs: Any) -> Tensor:  # type: ignore[override]
        self._require_room(inputs)
        pool = convolution.max_pool if self._takes_largest else convolution.avg_pool
        return pool(inputs, self.pool_size, self.strides, self.padding.upper(), self._layout)


class Convolution(Window):
    """`activation(convolution(inputs, kernel) + bias)`."""

    def _configure(self, options: dict[str, Any]) -> None:
        super()._configure(options)
        self.filters, self.use_bias = int(options["filters"]), options["use_bias"]
        self.kernel_size = self._per_axis(options["kernel_size"], "kernel_size")
        self.dilation_rate = self._per_axis(options.get("dilation_rate", 1), "dilation_rate")
        self.activation = activation_function(options["activation"])
        for key, value in options.items():
            if key.endswith(("_initializer", "_regularizer", "_constraint")):
                setattr(
                    self,
                    key,
                    initializer_function(value) if key.endswith("_initializer") else value,
                )

    def _reach(self, axis: int) -> int:
        return (self.kernel_size[axis] - 1) * self.dilation_rate[axis] + 1

    def _weight(self, name: str, shape: list[int]) -> Any:
        role = name.partition("_")[0]
        return self.add_weight(
            name,
            shape,
            **{
                key: getattr(self, f"{role}_{key}")
                for key in ("initializer", "regularizer", "constraint")
            },
        )

    def _build_kernels(self, channels: int) -> None:
        if max(self.strides) > 1 and max(self.dilation_rate) > 1:
            raise ValueError(
                f"The layer {self.name!r} cannot have both strides and dilation above 1."
            )
        self.kernel = self._weight("kernel", [*self.kernel_size, channels, self.filters])

    def build(self, input_shape: Any) -> None:
        shape = TensorShape(input_shape).with_rank(self.rank + 2)
        channels = self._parts(as_pattern(shape))[2]
        if channels is None:
            raise ValueError(
                f"The layer {self.name!r} must know the number of channels of its inputs, "
                f"but their shape is {shape}. Use tf.ensure_shape."
            )
        axis = 1 if self._is_channels_first else -1
        self.input_spec = InputSpec(ndim=self.rank + 2, axes={axis: channels})
        self._build_kernels(channels)
        self.bias = self._weight("bias", [self.filters]) if self.use_bias else None
        self.built = True

    @property
    def _op_padding(self) -> str:
        return "SAME" if self.padding == "same" else "VALID"

    def _convolution_op(self, inputs: Any, kernel: Any) -> Tensor:
        # Subclasses that transform the kernel call this by name.
        return convolution.convolution(
            inputs, kernel, self.strides, self._op_padding, self._layout, self.dilation_rate
        )

    def _convolve(self, inputs: Any) -> Tensor:
        self._require_room(inputs)
        return self._convolution_op(inputs, self.kernel)

    def call(self, inputs: Any) -> Tensor:  # type: ignore[override]
        if self.padding == "causal":
            inputs = arrays.pad(inputs, self._joined([0, 0], [[self._reach(0) - 1, 0]], [0, 0]))
        outputs = self._convolve(inputs)
        if self.use_bias:
            outputs = nn.bias_add(outputs, self.bias, "NCHW" if self._is_channels_first else "NHWC")
        return outputs if self.activation is None else self.activation(outputs)


class Transposed(Convolution):
    """The transpose of a convolution, which spreads each position over a window."""

    def _build_kernels(self, channels: int) -> None:
        self.kernel = self._weight("kernel", [*self.kernel_size, self.filters, channels])

    def _output_size(self, size: Any, axis: int) -> Any:
        stride = self.strides[axis]
        overhang = max(self._reach(axis) - stride, 0) if self.padding == "valid" else 0
        return size * stride + overhang

    def _convolve(self, inputs: Any) -> Tensor:
        shape, known = arrays.shape(inputs), inputs.shape.as_list()
        batch, spatial, _ = self._parts(
            [shape[axis] if size is None or not axis else size for axis, size in enumerate(known)]
        )
        sizes = [self._output_size(size, axis) for axis, size in enumerate(spatial)]
        output_shape = arrays.stack(self._joined(batch, sizes, self.filters))
        return convolution.conv_transpose(
            inputs,
            self.kernel,
            output_shape,
            self.strides,
            self._op_padding,
            self._layout,
            name=f"conv{self.rank}d_transpose",
        )


class Separable(Convolution):
    """Convolves each channel alone, and then mixes the channels at each position."""

    def _configure(self, options: dict[str, Any]) -> None:
        super()._configure(options)
        self.depth_multiplier = options["depth_multiplier"]

    def _build_kernels(self, channels: int) -> None:
        self.depthwise_kernel = self._weight(
            "depthwise_kernel", [*self.kernel_size, channels, self.depth_multiplier]
        )
        self.pointwise_kernel = self._weight(
            "pointwise_kernel", [*[1] * self.rank, channels * self.depth_multiplier, self.filters]
        )

    def _convolve(self, inputs: Any) -> Tensor:
        self._require_room(inputs)
        kernels = [self.depthwise_kernel, self.pointwise_kernel]
        strides, dilations = self.strides, self.dilation_rate
        layout = "NCHW" if self._is_channels_first else "NHWC"
        if self.rank == 1:
            inputs = arrays.expand_dims(inputs, layout.index("H"))
            kernels = [arrays.expand_dims(kernel, 0) for kernel in kernels]
            strides, dilations = strides * 2, (1, *dilations)
        outputs = convolution.separable_conv2d(
            inputs,
            kernels[0],
            kernels[1],
            self._joined(1, list(strides), 1),
            self._op_padding,
            layout,
            dilations,
            "separable_conv2d",
        )
        return arrays.squeeze(outputs, [layout.index("H")]) if self.rank == 1 else outputs

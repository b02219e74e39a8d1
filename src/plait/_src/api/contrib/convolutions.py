"""contrib's convolutions. In each, a `normalizer_fn` takes the biases' place."""

from __future__ import annotations

from typing import Any

from plait._src.api import arrays, nn
from plait._src.api.contrib.arg_scopes import add_arg_scope
from plait._src.api.contrib.layer_utils import (
    Options,
    channel_dimension,
    collect_variables,
    finish,
    has_biases,
    is_channels_first,
    known_sizes,
    layer_scope,
    layer_variable,
    own_layer,
    two_element_tuple,
)
from plait._src.api.contrib.weights import XAVIER, ZEROS
from plait._src.api.convolution import depthwise_conv2d
from plait._src.api.v1.variable_scopes import variable_scope
from plait._src.api.v1.windows import convolutions
from plait._src.api.v1.windows.separable import SeparableConv2D
from plait._src.core.conversion import convert_to_tensor
from plait._src.core.tensor import Tensor

_LAYOUTS = None, "NWC", "NCW", "NHWC", "NCHW", "NDHWC", "NCDHW"
_BY_RANK = {3: convolutions.Conv1D, 4: convolutions.Conv2D, 5: convolutions.Conv3D}


def _new_layer(kind: Any, scope: Any, options: Options, **own: Any) -> Any:
    is_first = is_channels_first(options["data_format"], *_LAYOUTS)
    if "rate" in options:
        own["dilation_rate"] = options["rate"]
    return kind(
        options["num_outputs"],
        options["kernel_size"],
        options["stride"],
        options["padding"],
        "channels_first" if is_first else "channels_last",
        **own_layer(scope, options),
        **own,
    )


def _convolved(kind: Any, default_name: str, options: Options) -> Tensor:
    inputs = options["inputs"]
    with layer_scope(options["scope"], default_name, inputs, options["reuse"]) as entered:
        inputs = convert_to_tensor(inputs)
        kind = kind or _BY_RANK.get(len(known_sizes(inputs.shape)))
        if kind is None:
            raise ValueError(f"A convolution takes rank 3, 4 or 5, not the shape {inputs.shape}.")
        layer = _new_layer(
            kind,
            entered,
            options,
            kernel_initializer=options["weights_initializer"],
            kernel_regularizer=options["weights_regularizer"],
        )
        outputs = layer(inputs)
        collect_variables(options["variables_collections"], weights=layer.kernel, biases=layer.bias)
        return finish(outputs, entered, options)


@add_arg_scope
def convolution(
    inputs: Any,
    num_outputs: int,
    kernel_size: Any,
    stride: Any = 1,
    padding: str = "SAME",
    data_format: str | None = None,
    rate: Any = 1,
    activation_fn: Any = nn.relu,
    normalizer_fn: Any = None,
    normalizer_params: Any = None,
    weights_initializer: Any = XAVIER,
    weights_regularizer: Any = None,
    biases_initializer: Any = ZEROS,
    biases_regularizer: Any = None,
    reuse: Any = None,
    variables_collections: Any = None,
    outputs_collections: Any = None,
    trainable: bool = True,
    scope: Any = None,
    conv_dims: int | None = None,
) -> Tensor:
    """A convolution of sequences, images or volumes."""
    if conv_dims not in (None, 1, 2, 3):
        raise ValueError(f"`conv_dims` must be 1, 2 or 3, not {conv_dims}.")
    return _convolved(conv_dims and _BY_RANK[conv_dims + 2], "Conv", locals())


@add_arg_scope
def convolution1d(
    inputs: Any,
    num_outputs: int,
    kernel_size: Any,
    stride: Any = 1,
    padding: str = "SAME",
    data_format: str | None = None,
    rate: Any = 1,
    activation_fn: Any = nn.relu,
    normalizer_fn: Any = None,
    normalizer_params: Any = None,
    weights_initializer: Any = XAVIER,
    weights_regularizer: Any = None,
    biases_initializer: Any = ZEROS,
    biases_regularizer: Any = None,
    reuse: Any = None,
    variables_collections: Any = None,
    outputs_collections: Any = None,
    trainable: bool = True,
    scope: Any = None,
) -> Tensor:
    """A convolution of sequences."""
    return _convolved(convolutions.Conv1D, "Conv", locals())


@add_arg_scope
def convolution2d(
    inputs: Any,
    num_outputs: int,
    kernel_size: Any,
    stride: Any = 1,
    padding: str = "SAME",
    data_format: str | None = None,
    rate: Any = 1,
    activation_fn: Any = nn.relu,
    normalizer_fn: Any = None,
    normalizer_params: Any = None,
    weights_initializer: Any = XAVIER,
    weights_regularizer: Any = None,
    biases_initializer: Any = ZEROS,
    biases_regularizer: Any = None,
    reuse: Any = None,
    variables_collections: Any = None,
    outputs_collections: Any = None,
    trainable: bool = True,
    scope: Any = None,
) -> Tensor:
    """A convolution of images."""
    return _convolved(convolutions.Conv2D, "Conv", locals())


@add_arg_scope
def convolution3d(
    inputs: Any,
    num_outputs: int,
    kernel_size: Any,
    stride: Any = 1,
    padding: str = "SAME",
    data_format: str | None = None,
    rate: Any = 1,
    activation_fn: Any = nn.relu,
    normalizer_fn: Any = None,
    normalizer_params: Any = None,
    weights_initializer: Any = XAVIER,
    weights_regularizer: Any = None,
    biases_initializer: Any = ZEROS,
    biases_regularizer: Any = None,
    reuse: Any = None,
    variables_collections: Any = None,
    outputs_collections: Any = None,
    trainable: bool = True,
    scope: Any = None,
) -> Tensor:
    """A convolution of volumes."""
    return _convolved(convolutions.Conv3D, "Conv", locals())


@add_arg_scope
def convolution2d_transpose(
    inputs: Any,
    num_outputs: int,
    kernel_size: Any,
    stride: Any = 1,
    padding: str = "SAME",
    data_format: str = "NHWC",
    activation_fn: Any = nn.relu,
    normalizer_fn: Any = None,
    normalizer_params: Any = None,
    weights_initializer: Any = XAVIER,
    weights_regularizer: Any = None,
    biases_initializer: Any = ZEROS,
    biases_regularizer: Any = None,
    reuse: Any = None,
    variables_collections: Any = None,
    outputs_collections: Any = None,
    trainable: bool = True,
    scope: Any = None,
) -> Tensor:
    """The transpose of `convolution2d`, which enlarges images by `stride`."""
    return _convolved(convolutions.Conv2DTranspose, "Conv2d_transpose", locals())


@add_arg_scope
def convolution3d_transpose(
    inputs: Any,
    num_outputs: int,
    kernel_size: Any,
    stride: Any = 1,
    padding: str = "SAME",
    data_format: str = "NDHWC",
    activation_fn: Any = nn.relu,
    normalizer_fn: Any = None,
    normalizer_params: Any = None,
    weights_initializer: Any = XAVIER,
    weights_regularizer: Any = None,
    biases_initializer: Any = ZEROS,
    biases_regularizer: Any = None,
    reuse: Any = None,
    variables_collections: Any = None,
    outputs_collections: Any = None,
    trainable: bool = True,
    scope: Any = None,
) -> Tensor:
    """The transpose of `convolution3d`, which enlarges volumes by `stride`."""
    return _convolved(convolutions.Conv3DTranspose, "Conv3d_transpose", locals())


def _weights(name: str, inputs: Tensor, depths: list[int], options: Options) -> Any:
    shape = [*two_element_tuple(options["kernel_size"]), *depths]
    initializer, regularizer = options["weights_initializer"], options["weights_regularizer"]
    return layer_variable(name, shape, inputs.dtype, initializer, regularizer, options)


def _by_channel(inputs: Tensor, kernel: Any, options: Options) -> Tensor:
    """Each channel convolved with its own part of `kernel`, plus biases."""
    layout, steps = options.get("data_format", "NHWC"), two_element_tuple(options["stride"])
    strides = [1, 1, *steps] if is_channels_first(layout) else [1, *steps, 1]
    rate = two_element_tuple(options.get("rate", 1))
    outputs = depthwise_conv2d(
        inputs, kernel, strides, options["padding"], layout, rate, "depthwise"
    )
    if not has_biases(options):
        return outputs
    shape = [channel_dimension(outputs.shape, layout)]
    initializer, regularizer = options["biases_initializer"], options["biases_regularizer"]
    biases = layer_variable("biases", shape, inputs.dtype, initializer, regularizer, options)
    return nn.bias_add(outputs, biases, layout)


@add_arg_scope
def separable_convolution2d(
    inputs: Any,
    num_outputs: int | None,
    kernel_size: Any,
    depth_multiplier: int = 1,
    stride: Any = 1,
    padding: str = "SAME",
    data_format: str = "NHWC",
    rate: Any = 1,
    activation_fn: Any = nn.relu,
    normalizer_fn: Any = None,
    normalizer_params: Any = None,
    weights_initializer: Any = XAVIER,
    pointwise_initializer: Any = None,
    weights_regularizer: Any = None,
    biases_initializer: Any = ZEROS,
    biases_regularizer: Any = None,
    reuse: Any = None,
    variables_collections: Any = None,
    outputs_collections: Any = None,
    trainable: bool = True,
    scope: Any = None,
) -> Tensor:
    """A convolution of each channel, and then, unless `num_outputs` is None, a mix of them."""
    options = dict(locals())
    with layer_scope(scope, "SeparableConv2d", inputs, reuse) as entered:
        inputs = convert_to_tensor(inputs)
        if num_outputs is None:
            depths = [channel_dimension(inputs.shape, data_format, min_rank=4), depth_multiplier]
            kernel = _weights("depthwise_weights", inputs, depths, options)
            return finish(_by_channel(inputs, kernel, options), entered, options)
        layer = _new_layer(
            SeparableConv2D,
            entered,
            options,
            depth_multiplier=depth_multiplier,
            depthwise_initializer=weights_initializer,
            pointwise_initializer=pointwise_initializer or weights_initializer,
            depthwise_regularizer=weights_regularizer,
            pointwise_regularizer=weights_regularizer,
        )
        outputs = layer(inputs)
        collect_variables(variables_collections, weights=layer.depthwise_kernel)
        collect_variables(variables_collections, weights=layer.pointwise_kernel, biases=layer.bias)
        return finish(outputs, entered, options)


@add_arg_scope
def convolution2d_in_plane(
    inputs: Any,
    kernel_size: Any,
    stride: Any = 1,
    padding: str = "SAME",
    activation_fn: Any = nn.relu,
    normalizer_fn: Any = None,
    normalizer_params: Any = None,
    weights_initializer: Any = XAVIER,
    weights_regularizer: Any = None,
    biases_initializer: Any = ZEROS,
    biases_regularizer: Any = None,
    reuse: Any = None,
    variables_collections: Any = None,
    outputs_collections: Any = None,
    trainable: bool = True,
    scope: Any = None,
) -> Tensor:
    """A convolution of every channel with the same kernel."""
    options = dict(locals())
    with variable_scope(scope, "ConvInPlane", [inputs], reuse=reuse) as entered:
        inputs = convert_to_tensor(inputs)
        copies = [1, 1, channel_dimension(inputs.shape, "NHWC", min_rank=4), 1]
        kernel = arrays.tile(_weights("weights", inputs, [1, 1], options), copies)
        return finish(_by_channel(inputs, kernel, options), entered, options)

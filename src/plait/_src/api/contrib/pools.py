"""contrib's pools."""

from __future__ import annotations

from typing import Any

from plait._src.api import arrays, convolution, creation, initializers, nn
from plait._src.api.contrib.arg_scopes import add_arg_scope
from plait._src.api.contrib.layer_utils import (
    Options,
    channel_dimension,
    collect_named_outputs,
    get_variable_collections,
    is_channels_first,
    known_sizes,
    n_positive_integers,
)
from plait._src.api.contrib.variables import model_variable
from plait._src.api.reductions import reduce_sum
from plait._src.api.v1 import graphs
from plait._src.api.v1.variable_scopes import variable_scope
from plait._src.core.conversion import convert_to_tensor
from plait._src.core.tensor import Tensor


def _pooled(reduce: Any, rank: int, default_name: str, options: Options) -> Tensor:
    inputs, layout, axes = options["inputs"], options["data_format"], "DHW"[-rank:]
    is_channels_first(layout, f"N{axes}C", f"NC{axes}")
    window, strides = (n_positive_integers(rank, options[key]) for key in ("kernel_size", "stride"))
    with graphs.name_scope(options["scope"], default_name, [inputs]) as entered:
        outputs = reduce(inputs, window, strides, options["padding"].upper(), layout)
        return collect_named_outputs(options["outputs_collections"], entered, outputs)


@add_arg_scope
def max_pool2d(
    inputs: Any,
    kernel_size: Any,
    stride: Any = 2,
    padding: str = "VALID",
    data_format: str = "NHWC",
    outputs_collections: Any = None,
    scope: Any = None,
) -> Tensor:
    """The largest element of each window of images."""
    return _pooled(convolution.max_pool, 2, "MaxPool2D", locals())


@add_arg_scope
def max_pool3d(
    inputs: Any,
    kernel_size: Any,
    stride: Any = 2,
    padding: str = "VALID",
    data_format: str = "NDHWC",
    outputs_collections: Any = None,
    scope: Any = None,
) -> Tensor:
    """The largest element of each window of volumes."""
    return _pooled(convolution.max_pool, 3, "MaxPool3D", locals())


@add_arg_scope
def avg_pool2d(
    inputs: Any,
    kernel_size: Any,
    stride: Any = 2,
    padding: str = "VALID",
    data_format: str = "NHWC",
    outputs_collections: Any = None,
    scope: Any = None,
) -> Tensor:
    """The mean of each window of images."""
    return _pooled(convolution.avg_pool, 2, "AvgPool2D", locals())


@add_arg_scope
def avg_pool3d(
    inputs: Any,
    kernel_size: Any,
    stride: Any = 2,
    padding: str = "VALID",
    data_format: str = "NDHWC",
    outputs_collections: Any = None,
    scope: Any = None,
) -> Tensor:
    """The mean of each window of volumes."""
    return _pooled(convolution.avg_pool, 3, "AvgPool3D", locals())


@add_arg_scope
def pool(
    inputs: Any,
    kernel_size: Any,
    pooling_type: str,
    padding: str = "VALID",
    data_format: str | None = None,
    dilation_rate: Any = 1,
    stride: Any = 1,
    outputs_collections: Any = None,
    scope: Any = None,
) -> Tensor:
    """The "MAX" or the "AVG" of each window, for any number of spatial axes."""
    with graphs.name_scope(scope, f"{pooling_type.lower()}_pool", [inputs]) as entered:
        inputs = convert_to_tensor(inputs)
        rank = len(known_sizes(inputs.shape, min_rank=3)) - 2
        window, strides, dilations = (
            n_positive_integers(rank, each) for each in (kernel_size, stride, dilation_rate)
        )
        outputs = convolution.pool(
            inputs, window, pooling_type, strides, padding, data_format, dilations
        )
        return collect_named_outputs(outputs_collections, entered, outputs)


@add_arg_scope
def spatial_softmax(
    features: Any,
    temperature: Any = None,
    name: Any = None,
    variables_collections: Any = None,
    trainable: bool = True,
    data_format: str = "NHWC",
) -> Tensor:
    """Each channel's expected row and column, from -1 to 1, under a softmax over the image."""
    with variable_scope(name, "spatial_softmax"):
        features = convert_to_tensor(features)
        channels = channel_dimension(features.shape, data_format, min_rank=4)
        if not is_channels_first(data_format):
            features = arrays.transpose(features, [0, 3, 1, 2])
        temperature = model_variable(
            "temperature",
            shape=(),
            initializer=initializers.constant_initializer(
                1 if temperature is None else temperature
            ),
            collections=get_variable_collections(variables_collections, "temperature"),
            trainable=trainable,
        )
        shape = arrays.shape(features)
        planes = arrays.reshape(features, [-1, shape[2] * shape[3]])
        attention = arrays.reshape(nn.softmax(planes / temperature), shape)
        rows, columns = (creation.linspace(-1.0, 1.0, shape[axis]) for axis in (2, 3))
        centers = [reduce_sum(attention * place, [2, 3]) for place in (rows[:, None], columns)]
        return arrays.reshape(arrays.stack(centers, -1), [-1, 2 * channels])

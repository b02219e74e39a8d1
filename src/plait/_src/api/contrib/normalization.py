"""contrib's normalizations: over the batch, a layer, an instance or a group of channels."""

from __future__ import annotations

from typing import Any

from plait._src.api import arrays, creation, nn
from plait._src.api.contrib.arg_scopes import add_arg_scope
from plait._src.api.contrib.layer_utils import (
    Options,
    channel_dimension,
    collect_variables,
    finish,
    is_channels_first,
    known_size,
    known_sizes,
    layer_scope,
    layer_variable,
)
from plait._src.api.contrib.weights import ONES, ZEROS
from plait._src.api.math import square
from plait._src.api.reductions import reduce_sum
from plait._src.api.training.moving_averages import assign_moving_average
from plait._src.api.transcendental import sqrt
from plait._src.api.v1 import graphs
from plait._src.api.v1.batch_normalization import BatchNormalization
from plait._src.api.v1.known_conditions import smart_cond, smart_constant_value
from plait._src.api.v1.nn import fused_batch_norm
from plait._src.api.v1.variable_scopes import get_variable_scope, variable_scope
from plait._src.core import dtypes
from plait._src.core.conversion import convert_to_tensor
from plait._src.core.graph import executing_eagerly
from plait._src.core.tensor import Tensor
from plait._src.frontend import scopes
from plait._src.frontend.graph_keys import GraphKeys

_STARTS = {"beta": ZEROS, "gamma": ONES, "moving_mean": ZEROS, "moving_variance": ONES}


def _initializer(name: str, options: Options) -> Any:
    return (options.get("param_initializers") or {}).get(name, _STARTS[name])


def _regularizer(name: str, options: Options) -> Any:
    return (options.get("param_regularizers") or {}).get(name)


def _parameter(name: str, shape: Any, dtype: Any, options: Options) -> Any:
    start, regularizer = _initializer(name, options), _regularizer(name, options)
    return layer_variable(name, shape, dtype, start, regularizer, options)


def _beta_and_gamma(shape: Any, dtype: Any, options: Options) -> list[Any]:
    return [
        _parameter(name, shape, dtype, options) if options[switch] else None
        for name, switch in (("beta", "center"), ("gamma", "scale"))
    ]


def _reshaped(parts: list[Any], shape: list[int]) -> list[Any]:
    return [None if part is None else arrays.reshape(part, shape) for part in parts]


def _standardized(inputs: Tensor, axes: Any, beta: Any, gamma: Any, epsilon: float) -> Tensor:
    mean, variance = nn.moments(inputs, list(axes), keepdims=True)
    return nn.batch_normalization(inputs, mean, variance, beta, gamma, epsilon)


@add_arg_scope
def batch_norm(
    inputs: Any,
    decay: Any = 0.999,
    center: bool = True,
    scale: bool = False,
    epsilon: float = 0.001,
    activation_fn: Any = None,
    param_initializers: Any = None,
    param_regularizers: Any = None,
    updates_collections: Any = GraphKeys.UPDATE_OPS,
    is_training: Any = True,
    reuse: Any = None,
    variables_collections: Any = None,
    outputs_collections: Any = None,
    trainable: bool = True,
    batch_weights: Any = None,
    fused: Any = None,
    data_format: str = "NHWC",
    zero_debias_moving_mean: bool = False,
    scope: Any = None,
    renorm: bool = False,
    renorm_clipping: Any = None,
    renorm_decay: Any = 0.99,
    adjustment: Any = None,
) -> Tensor:
    """Normalizes by the batch's statistics while `is_training`, and else by their moving averages.

    The ops that move the averages join `updates_collections`. With None, the result runs them.
    """
    options = dict(locals())
    is_channels_first(data_format)
    with scopes.inside(scopes.graph_of([inputs])):
        inputs = convert_to_tensor(inputs)
    rank, is_corrected = (
        len(known_sizes(inputs.shape, min_rank=1)),
        renorm or adjustment is not None,
    )
    fuses = (
        (fused is None or fused) and rank in (2, 4) and batch_weights is None and not is_corrected
    )
    # The choice shows: it sets the order of the variables, and which variance is averaged.
    is_plain = updates_collections == GraphKeys.UPDATE_OPS and not zero_debias_moving_mean
    is_plain = is_plain and batch_weights is None and not (fuses and rank == 2)
    if fuses and not is_plain:
        own_scope = variable_scope(scope, "BatchNorm", [inputs], reuse=reuse)
    else:
        own_scope = layer_scope(scope, "BatchNorm", inputs, reuse, renames=False)
    with own_scope as entered:
        if is_plain:
            outputs = _by_layer(inputs, entered, options)
        elif is_corrected:
            raise ValueError(
                "`renorm` and `adjustment` rule out `batch_weights`, `zero_debias_moving_mean` "
                "and other `updates_collections`."
            )
        else:
            outputs = _by_own_updates(inputs, fuses, options)
        return finish(outputs, entered, options)


def _by_layer(inputs: Tensor, scope: Any, options: Options) -> Tensor:
    same = [
        "epsilon",
        "center",
        "scale",
        "trainable",
        "renorm",
        "renorm_clipping",
        "adjustment",
        "fused",
    ]
    layer = BatchNormalization(
        1 if is_channels_first(options["data_format"]) else -1,
        options["decay"],
        beta_regularizer=_regularizer("beta", options),
        gamma_regularizer=_regularizer("gamma", options),
        renorm_momentum=options["renorm_decay"],
        name=scope.name,
        _scope=scope,
        _reuse=options["reuse"],
        **{key: options[key] for key in same},
        **{f"{name}_initializer": _initializer(name, options) for name in _STARTS},
    )
    outputs = layer(inputs, training=options["is_training"])
    made = {
        name: getattr(layer, name) for name in ("moving_mean", "moving_variance", "beta", "gamma")
    }
    collect_variables(options["variables_collections"], **made)
    return outputs


def _by_own_updates(inputs: Tensor, fuses: bool, options: Options) -> Tensor:
    shape = [channel_dimension(inputs.shape, options["data_format"])]
    dtype = dtypes.float32 if fuses and inputs.dtype.size == 2 else inputs.dtype
    # Without fusion, TensorFlow leaves these variables unregularized.
    learned = _beta_and_gamma(shape, dtype, options | ({} if fuses else {"param_regularizers": {}}))
    with variable_scope(get_variable_scope(), auxiliary_name_scope=False) as whole:
        whole.set_partitioner(None)
        frozen = options | {"trainable": False, "param_regularizers": {}}
        averages = [_parameter(f"moving_{x}", shape, dtype, frozen) for x in ("mean", "variance")]
    outputs, *seen = (_fused if fuses else _composed)(inputs, learned, averages, options)
    training, collections = options["is_training"], options["updates_collections"]
    if smart_constant_value(training) is False:
        return outputs

    def move() -> list[Any]:
        debiases = options["zero_debias_moving_mean"], False
        return [
            assign_moving_average(average, value, options["decay"], debias)
            for average, value, debias in zip(averages, seen, debiases, strict=True)
        ]

    updates = smart_cond(training, move, lambda: list(map(arrays.identity, averages)))
    if collections is None:
        with scopes.control_dependencies(updates):
            return arrays.identity(outputs)
    for update in () if executing_eagerly() else updates:
        graphs.add_to_collections(collections, update)
    return outputs


def _fused(inputs: Tensor, learned: list[Any], averages: list[Any], options: Options) -> Any:
    """The outputs, the mean and the unbiased variance."""
    shape, dtype = averages[0].shape.as_list(), averages[0].dtype.base_dtype
    beta = creation.zeros(shape, dtype) if learned[0] is None else learned[0]
    gamma = creation.ones(shape, dtype) if learned[1] is None else learned[1]
    is_flat = inputs.ndim == 2
    images = arrays.reshape(inputs, [-1, 1, 1, *shape]) if is_flat else inputs
    layout, epsilon = "NHWC" if is_flat else options["data_format"], options["epsilon"]

    def normalized(mean: Any = None, variance: Any = None) -> Any:
        return fused_batch_norm(images, gamma, beta, mean, variance, epsilon, layout, mean is None)

    outputs, *seen = smart_cond(options["is_training"], normalized, lambda: normalized(*averages))
    return arrays.reshape(outputs, arrays.shape(inputs)) if is_flat else outputs, *seen


def _composed(inputs: Tensor, learned: list[Any], averages: list[Any], options: Options) -> Any:
    """The outputs, the mean and the variance."""
    rank, weights = len(inputs.shape), options["batch_weights"]
    channel = 1 if is_channels_first(options["data_format"]) else rank - 1
    axes = [axis for axis in range(rank) if axis != channel]

    def measured() -> list[Any]:
        if weights is None:
            return list(nn.moments(inputs, axes))
        return list(
            nn.weighted_moments(inputs, axes, arrays.reshape(weights, [-1] + [1] * (rank - 1)))
        )

    seen = smart_cond(
        options["is_training"], measured, lambda: list(map(arrays.identity, averages))
    )
    mean, variance, beta, gamma = _reshaped([*seen, *learned], [-1] + [1] * (rank - 1 - channel))
    return nn.batch_normalization(inputs, mean, variance, beta, gamma, options["epsilon"]), *seen


@add_arg_scope
def layer_norm(
    inputs: Any,
    center: bool = True,
    scale: bool = True,
    activation_fn: Any = None,
    reuse: Any = None,
    variables_collections: Any = None,
    outputs_collections: Any = None,
    trainable: bool = True,
    begin_norm_axis: int = 1,
    begin_params_axis: int = -1,
    scope: Any = None,
) -> Tensor:
    """Normalizes the axes from `begin_norm_axis`, with variables for those from the other one."""
    options = dict(locals())
    with variable_scope(scope, "LayerNorm", [inputs], reuse=reuse) as entered:
        inputs = convert_to_tensor(inputs)
        rank = len(known_sizes(inputs.shape))
        if max(begin_norm_axis, begin_params_axis) >= rank:
            raise ValueError(
                f"`begin_norm_axis` and `begin_params_axis` must be below rank {rank}."
            )
        shape = [known_size(inputs.shape, axis) for axis in range(rank)[begin_params_axis:]]
        beta, gamma = _beta_and_gamma(shape, inputs.dtype, options)
        epsilon = 1e-3 if inputs.dtype.base_dtype == dtypes.float16 else 1e-12
        outputs = _standardized(inputs, range(rank)[begin_norm_axis:], beta, gamma, epsilon)
        return finish(outputs, entered, options)


@add_arg_scope
def instance_norm(
    inputs: Any,
    center: bool = True,
    scale: bool = True,
    epsilon: float = 1e-6,
    activation_fn: Any = None,
    param_initializers: Any = None,
    reuse: Any = None,
    variables_collections: Any = None,
    outputs_collections: Any = None,
    trainable: bool = True,
    data_format: str = "NHWC",
    scope: Any = None,
) -> Tensor:
    """Normalizes each channel of each example by itself."""
    options = dict(locals())
    with variable_scope(scope, "InstanceNorm", [inputs], reuse=reuse) as entered:
        inputs = convert_to_tensor(inputs)
        shape, rank = [channel_dimension(inputs.shape, data_format)], len(inputs.shape)
        learned, axes = _beta_and_gamma(shape, inputs.dtype, options), range(1, rank - 1)
        if is_channels_first(data_format):
            learned, axes = _reshaped(learned, shape + [1] * (rank - 2)), range(2, rank)
        outputs = _standardized(inputs, axes, learned[0], learned[1], epsilon)
        return finish(outputs, entered, options)


@add_arg_scope
def group_norm(
    inputs: Any,
    groups: int = 32,
    channels_axis: int = -1,
    reduction_axes: Any = (-3, -2),
    center: bool = True,
    scale: bool = True,
    epsilon: float = 1e-6,
    activation_fn: Any = None,
    param_initializers: Any = None,
    reuse: Any = None,
    variables_collections: Any = None,
    outputs_collections: Any = None,
    trainable: bool = True,
    scope: Any = None,
    mean_close_to_zero: bool = False,
) -> Tensor:
    """Normalizes each group of channels. `mean_close_to_zero` is a hint that changes nothing."""
    options = dict(locals())
    inputs = convert_to_tensor(inputs)
    rank = len(known_sizes(inputs.shape))
    if not all(-rank <= axis < rank for axis in (channels_axis, *reduction_axes)):
        raise ValueError(f"An axis is out of bounds for inputs of rank {rank}.")
    channel, axes = channels_axis % rank, [axis % rank for axis in reduction_axes]
    count = known_size(inputs.shape, channel)
    if channel in axes:
        raise ValueError("`reduction_axes` must not include `channels_axis`.")
    if count % groups:
        raise ValueError(f"{count} channels do not divide into {groups} groups.")
    with variable_scope(scope, "GroupNorm", [inputs], reuse=reuse) as entered:
        shape, split = arrays.shape(inputs), [groups, count // groups]
        sizes = [shape[axis] for axis in range(rank)]
        grouped = arrays.reshape(inputs, [*sizes[:channel], *split, *sizes[channel + 1 :]])
        learned = _beta_and_gamma([count], inputs.dtype, options)
        beta, gamma = _reshaped(learned, split + [1] * (rank - 1 - channel))
        axes = sorted([channel + 1, *(axis + (axis > channel) for axis in axes)])
        outputs = arrays.reshape(_standardized(grouped, axes, beta, gamma, epsilon), shape)
        return finish(outputs, entered, options)


@add_arg_scope
def unit_norm(inputs: Any, dim: int, epsilon: float = 1e-7, scope: Any = None) -> Tensor:
    """`inputs`, scaled to a length of 1 along the axis `dim`."""
    with variable_scope(scope, "UnitNorm", [inputs]):
        inputs = convert_to_tensor(inputs)
        if not 0 <= dim < (rank := len(known_sizes(inputs.shape))):
            raise ValueError(f"`dim` must be from 0 to {rank - 1}, not {dim}.")
        return inputs / sqrt(epsilon + reduce_sum(square(inputs), dim, keepdims=True))

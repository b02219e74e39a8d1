"""contrib's layers that neither slide a window nor normalize, and `repeat` and `stack`."""

from __future__ import annotations

import functools
import numbers
from collections.abc import Callable, Sequence
from typing import Any

from plait._src.api import arrays, creation, nn
from plait._src.api.contrib.arg_scopes import add_arg_scope
from plait._src.api.contrib.layer_utils import (
    channel_dimension,
    collect_named_outputs,
    collect_variables,
    finish,
    is_channels_first,
    known_size,
    last_dimension,
    layer_scope,
    layer_variable,
    own_layer,
)
from plait._src.api.contrib.variables import model_variable
from plait._src.api.contrib.weights import XAVIER, ZEROS
from plait._src.api.math import cast, not_equal
from plait._src.api.ordering import unique as distinct
from plait._src.api.reductions import reduce_max
from plait._src.api.v1 import graphs, layers
from plait._src.api.v1.arrays import gather, gather_nd, where
from plait._src.api.v1.embeddings import embedding_lookup
from plait._src.api.v1.variable_scopes import variable_scope
from plait._src.core import dtypes
from plait._src.core.conversion import convert_to_tensor
from plait._src.core.tensor import Tensor
from plait._src.frontend.custom_gradients import custom_gradient
from plait._src.frontend.sparse_tensor import SparseTensor


@add_arg_scope
def fully_connected(
    inputs: Any,
    num_outputs: int,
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
    """`activation_fn(inputs @ weights + biases)`. A `normalizer_fn` takes the biases' place."""
    if not isinstance(num_outputs, numbers.Integral):
        raise ValueError(f"`num_outputs` must be an integer, not {num_outputs!r}.")
    options = dict(locals())
    with layer_scope(scope, "fully_connected", inputs, reuse) as entered:
        layer = layers.Dense(
            int(num_outputs),
            kernel_initializer=weights_initializer,
            kernel_regularizer=weights_regularizer,
            **own_layer(entered, options),
        )
        outputs = layer(convert_to_tensor(inputs))
        collect_variables(variables_collections, weights=layer.kernel, biases=layer.bias)
        return finish(outputs, entered, options)


linear = functools.partial(fully_connected, activation_fn=None)
relu = functools.partial(fully_connected, activation_fn=nn.relu)
relu6 = functools.partial(fully_connected, activation_fn=nn.relu6)
elu = functools.partial(fully_connected, activation_fn=nn.elu)


@add_arg_scope
def bias_add(
    inputs: Any,
    activation_fn: Any = None,
    initializer: Any = ZEROS,
    regularizer: Any = None,
    reuse: Any = None,
    variables_collections: Any = None,
    outputs_collections: Any = None,
    trainable: bool = True,
    data_format: str = "NHWC",
    scope: Any = None,
) -> Tensor:
    """`inputs`, plus a learned number for each channel."""
    options = dict(locals())
    is_channels_first(data_format)
    with variable_scope(scope, "BiasAdd", [inputs], reuse=reuse) as entered:
        inputs = convert_to_tensor(inputs)
        shape = [channel_dimension(inputs.shape, data_format)]
        biases = layer_variable("biases", shape, inputs.dtype, initializer, regularizer, options)
        return finish(nn.bias_add(inputs, biases, data_format), entered, options)


@add_arg_scope
def dropout(
    inputs: Any,
    keep_prob: Any = 0.5,
    noise_shape: Any = None,
    is_training: Any = True,
    outputs_collections: Any = None,
    scope: Any = None,
    seed: int | None = None,
) -> Tensor:
    """While `is_training`, keeps each element with probability `keep_prob`, scaled up to match."""
    with variable_scope(scope, "Dropout", [inputs]) as entered:
        layer = layers.Dropout(1 - keep_prob, noise_shape, seed, entered.name, _scope=entered)
        outputs = layer(convert_to_tensor(inputs), training=is_training)
        return collect_named_outputs(outputs_collections, entered.name, outputs)


@add_arg_scope
def flatten(inputs: Any, outputs_collections: Any = None, scope: Any = None) -> Tensor:
    """`inputs`, with all axes but the first merged."""
    with graphs.name_scope(scope, "Flatten", [inputs]) as entered:
        outputs = layers.flatten(convert_to_tensor(inputs))
        return collect_named_outputs(outputs_collections, entered, outputs)


@add_arg_scope
def softmax(logits: Any, scope: Any = None) -> Tensor:
    """The softmax along the last axis, whose size must be known."""
    with variable_scope(scope, "softmax", [logits]):
        # Published programs fetch these nodes by name, as in `Predictions/Reshape_1`.
        logits = convert_to_tensor(logits)
        rows = arrays.reshape(logits, [-1, last_dimension(logits.shape, min_rank=2)])
        return arrays.reshape(nn.softmax(rows), arrays.shape(logits))


@add_arg_scope
def maxout(inputs: Any, num_units: int, axis: int = -1, scope: Any = None) -> Tensor:
    """The largest of each of `num_units` groups of neighbours along `axis`."""
    with variable_scope(scope, "MaxOut", [inputs]):
        inputs = convert_to_tensor(inputs)
        count, shape = known_size(inputs.shape, axis), arrays.shape(inputs)
        if count % num_units:
            raise ValueError(f"{count} features do not divide among {num_units} units.")
        sizes = [shape[each] for each in range(len(inputs.shape))]
        sizes[axis] = num_units
        return reduce_max(arrays.reshape(inputs, [*sizes, count // num_units]), -1)


@add_arg_scope
def one_hot_encoding(
    labels: Any,
    num_classes: Any,
    on_value: Any = 1.0,
    off_value: Any = 0.0,
    outputs_collections: Any = None,
    scope: Any = None,
) -> Tensor:
    """`tf.one_hot`, as a layer."""
    with graphs.name_scope(scope, "OneHotEncoding", [labels, num_classes]) as entered:
        outputs = creation.one_hot(labels, num_classes, on_value, off_value)
        return collect_named_outputs(outputs_collections, entered, outputs)


@add_arg_scope
def dense_to_sparse(
    tensor: Any, eos_token: Any = 0, outputs_collections: Any = None, scope: Any = None
) -> SparseTensor:
    """The elements that are not `eos_token`."""
    with variable_scope(scope, "dense_to_sparse", [tensor]) as entered:
        tensor = convert_to_tensor(tensor)
        places = where(not_equal(tensor, convert_to_tensor(eos_token, tensor.dtype.base_dtype)))
        kept = SparseTensor(places, gather_nd(tensor, places), arrays.shape(tensor, dtypes.int64))
        return collect_named_outputs(outputs_collections, entered.name, kept)


def scale_gradient(inputs: Any, gradient_multiplier: Any) -> Tensor:
    """`inputs`, through which gradients come back multiplied."""

    @custom_gradient
    def scaled(value: Tensor) -> Any:
        return arrays.identity(value), lambda dy: dy * cast(gradient_multiplier, dy.dtype)

    return scaled(convert_to_tensor(inputs))


def embedding_lookup_unique(
    params: Any, ids: Any, partition_strategy: str = "mod", name: Any = None
) -> Tensor:
    """`embedding_lookup`, which reads each row once."""
    with graphs.name_scope(name, "EmbeddingLookupUnique", [ids]):
        wanted, places = distinct(arrays.reshape(ids, [-1]))
        rows = embedding_lookup(params, wanted, partition_strategy)
        return gather(rows, arrays.reshape(places, arrays.shape(ids)))


def embed_sequence(
    ids: Any,
    vocab_size: int | None = None,
    embed_dim: int | None = None,
    unique: bool = False,
    initializer: Any = None,
    regularizer: Any = None,
    trainable: bool = True,
    scope: Any = None,
    reuse: Any = None,
) -> Tensor:
    """A learned vector for each of `ids`."""
    if not (reuse or (vocab_size and embed_dim)):
        raise ValueError("`vocab_size` and `embed_dim` are needed, unless the table is reused.")
    with variable_scope(scope, "EmbedSequence", [ids], reuse=reuse):
        shape = [vocab_size, embed_dim] if vocab_size and embed_dim else None
        table = model_variable(
            "embeddings",
            shape=shape,
            initializer=initializer,
            regularizer=regularizer,
            trainable=trainable,
        )
        return embedding_lookup_unique(table, ids) if unique else embedding_lookup(table, ids)


def _chain(
    inputs: Any, layer: Any, arguments: Sequence[Any], title: str, options: dict[str, Any]
) -> Any:
    """Apply `layer` once for each tuple of `arguments`, in numbered scopes."""
    scope = options.pop("scope", None)
    with variable_scope(scope, title, [inputs]):
        named = layer if hasattr(layer, "__name__") else getattr(layer, "func", None)
        stem = getattr(named, "__name__", title.lower()) if scope is None else scope
        outputs = convert_to_tensor(inputs)
        for number, own in enumerate(arguments, 1):
            outputs = layer(outputs, *own, scope=f"{stem}_{number}", **options)
        return outputs


def repeat(
    inputs: Any, repetitions: int, layer: Callable[..., Any], *args: Any, **kwargs: Any
) -> Any:
    """Apply `layer` several times with the same arguments, each time with its own variables."""
    return _chain(inputs, layer, [args] * repetitions, "Repeat", kwargs)


def stack(inputs: Any, layer: Callable[..., Any], stack_args: Any, **kwargs: Any) -> Any:
    """Apply `layer` once for each item of `stack_args`: an argument, or a tuple of them."""
    if not isinstance(stack_args, (list, tuple)):
        raise ValueError(f"`stack_args` must be a list or a tuple, not {stack_args!r}.")
    arguments = [each if isinstance(each, (list, tuple)) else [each] for each in stack_args]
    return _chain(inputs, layer, arguments, "Stack", kwargs)

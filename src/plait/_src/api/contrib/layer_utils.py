"""What contrib's layers share: named outputs, their variables, and their sizes."""

from __future__ import annotations

import collections as containers
import functools
from collections.abc import Iterable
from typing import Any

from plait._src.api.contrib.variables import collect_once, model_variable
from plait._src.api.v1 import graphs
from plait._src.api.v1.variable_scopes import variable_scope
from plait._src.core.tensor_shape import TensorShape, as_pattern

Options = dict[str, Any]
"""The arguments of a layer's function, by name."""

NamedOutputs = containers.namedtuple("NamedOutputs", ["name", "outputs"])
NamedOutputs.__doc__ = "A layer's outputs, with the name under which they are collected."

_RENAMED = {
    "kernel": "weights",
    "bias": "biases",
    "depthwise_kernel": "depthwise_weights",
    "pointwise_kernel": "pointwise_weights",
}
_PASSED_ON = frozenset(
    {"shape", "dtype", "initializer", "regularizer", "trainable", "collections", "caching_device"}
    | {"partitioner", "use_resource", "synchronization", "aggregation"}
)


def append_tensor_alias(tensor: Any, alias: str) -> Any:
    """`tensor`, with one more name in its `aliases`."""
    tensor.aliases = [*getattr(tensor, "aliases", ()), alias.removesuffix("/")]
    return tensor


def get_tensor_aliases(tensor: Any) -> list[str]:
    """The aliases of `tensor`, or else its own name."""
    return getattr(tensor, "aliases", None) or [tensor.name.removesuffix(":0")]


def gather_tensors_aliases(tensors: Iterable[Any]) -> list[str]:
    """The aliases of all these tensors."""
    return [alias for tensor in tensors for alias in get_tensor_aliases(tensor)]


def collect_named_outputs(collections: Any, alias: str, outputs: Any) -> Any:
    """`outputs`, after it is put in `collections` under an alias."""
    if collections:
        graphs.add_to_collections(collections, append_tensor_alias(outputs, alias))
    return outputs


def convert_collection_to_dict(collection: str, clear_collection: bool = False) -> dict[str, Any]:
    """The tensors of a collection, by their aliases."""
    tensors = graphs.get_collection(collection)
    if clear_collection:
        graphs.get_default_graph().clear_collection(collection)
    return containers.OrderedDict(
        (alias, tensor) for tensor in tensors for alias in get_tensor_aliases(tensor)
    )


def known_sizes(shape: Any, min_rank: int = 0) -> list[Any]:
    """The sizes of a shape whose rank is known, with `None` for those that are not."""
    sizes = as_pattern(shape)
    if sizes is None or len(sizes) < min_rank:
        raise ValueError(f"Expected a known rank of at least {min_rank}, but the shape is {shape}.")
    return [size if isinstance(size, int) else None for size in sizes]


def known_size(shape: Any, axis: int, min_rank: int = 1) -> int:
    size = known_sizes(shape, min_rank)[axis]
    if size is None:
        raise ValueError(f"Axis {axis} of the shape {shape} must have a known size.")
    return int(size)


def last_dimension(shape: Any, min_rank: int = 1) -> int:
    """The size of the last axis, which must be known."""
    return known_size(shape, -1, min_rank)


def channel_dimension(shape: Any, data_format: str, min_rank: int = 1) -> int:
    """The number of channels, which must be known."""
    return known_size(shape, 1 if data_format.startswith("NC") else -1, min_rank)


def n_positive_integers(n: int, value: Any) -> tuple[int, ...]:
    """`value`, which is one number or `n` of them, as `n` numbers."""
    given: Any = value.as_list() if isinstance(value, TensorShape) else value
    sizes = tuple(map(int, given if isinstance(given, Iterable) else [given]))
    sizes *= n if len(sizes) == 1 else 1
    if len(sizes) != n or min(sizes) < 1:
        raise ValueError(f"Expected a positive integer or {n} of them, not {value!r}.")
    return sizes


def two_element_tuple(int_or_tuple: Any) -> tuple[int, ...]:
    """A height and a width, from one number or two."""
    return n_positive_integers(2, int_or_tuple)


def get_variable_collections(variables_collections: Any, name: str) -> Any:
    """The collections for the variable `name`, from a list for all or a dictionary by name."""
    by_name = isinstance(variables_collections, dict)
    return variables_collections.get(name) if by_name else variables_collections


def collect_variables(variables_collections: Any, **variables: Any) -> None:
    for name, variable in variables.items():
        if variable is not None:
            for key in get_variable_collections(variables_collections, name) or ():
                collect_once(key, variable)


def _as_model_variable(renames: bool, getter: Any, name: str, **options: Any) -> Any:
    prefix, slash, last = name.rpartition("/")
    name = prefix + slash + _RENAMED.get(last, last) if renames else name
    options = {key: value for key, value in options.items() if key in _PASSED_ON}
    return model_variable(name, custom_getter=getter, **options)


def layer_scope(
    scope: Any, default_name: str, inputs: Any, reuse: Any, renames: bool = True
) -> variable_scope:
    """A scope where the variables of `tf.layers` get contrib's names and collections."""
    getter = functools.partial(_as_model_variable, renames)
    return variable_scope(scope, default_name, [inputs], reuse=reuse, custom_getter=getter)


def has_biases(options: Options) -> bool:
    return not options["normalizer_fn"] and bool(options["biases_initializer"])


def own_layer(scope: Any, options: Options) -> dict[str, Any]:
    """The arguments that give a class of `tf.layers` this scope and these biases."""
    return {
        "use_bias": has_biases(options),
        "bias_initializer": options["biases_initializer"],
        "bias_regularizer": options["biases_regularizer"],
        "trainable": options["trainable"],
        "name": scope.name,
        "_scope": scope,
        "_reuse": options["reuse"],
    }


def layer_variable(
    name: str, shape: Any, dtype: Any, initializer: Any, regularizer: Any, options: Options
) -> Any:
    """A model variable, trained and collected as the layer's arguments say."""
    role = name.rpartition("_")[2] if name.endswith("weights") else name
    return model_variable(
        name,
        shape=shape,
        dtype=dtype.base_dtype,
        initializer=initializer,
        regularizer=regularizer,
        trainable=options["trainable"],
        collections=get_variable_collections(options["variables_collections"], role),
    )


def finish(outputs: Any, scope: Any, options: Options) -> Any:
    """A layer's outputs: normalized, activated and collected, as its arguments say."""
    if (normalizer := options.get("normalizer_fn")) is not None:
        outputs = normalizer(outputs, **(options["normalizer_params"] or {}))
    if options["activation_fn"] is not None:
        outputs = options["activation_fn"](outputs)
    return collect_named_outputs(options["outputs_collections"], scope.name, outputs)


def is_channels_first(data_format: Any, *allowed: str | None) -> bool:
    if data_format not in (allowed or ("NHWC", "NCHW")):
        raise ValueError(f"Invalid data_format: {data_format!r}.")
    return bool(data_format and data_format.startswith("NC"))

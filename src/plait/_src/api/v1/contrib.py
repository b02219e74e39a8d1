"""`tf.contrib`'s fully connected layer, with its initializer and regularizers, and `ModeKeys`."""

from __future__ import annotations

import functools
import numbers
from collections.abc import Callable
from typing import Any

from plait._src.api import initializers, nn
from plait._src.api.losses import l2_loss
from plait._src.api.reductions import reduce_sum
from plait._src.api.v1.layers import Dense
from plait._src.api.v1.variable_scopes import variable_scope
from plait._src.core import dtypes
from plait._src.core.conversion import convert_to_tensor
from plait._src.core.graph import get_default_graph
from plait._src.core.tensor import Tensor
from plait._src.frontend import scopes
from plait._src.frontend.graph_keys import GraphKeys

_RENAMED = {"kernel": "weights", "bias": "biases"}
_TRUNCATION_FACTOR = 1.3
"""contrib's rough allowance for the variance that truncating a normal distribution loses."""


class ModeKeys:
    """What a model is being built for."""

    TRAIN = "train"
    EVAL = "eval"
    INFER = "infer"

    @classmethod
    def validate(cls, key: str) -> None:
        if key not in (cls.TRAIN, cls.EVAL, cls.INFER):
            raise ValueError(f"Invalid mode {key}.")


def xavier_initializer(
    uniform: bool = True, seed: int | None = None, dtype: Any = dtypes.float32
) -> Callable[..., Tensor]:
    """Numbers that keep the variance of activations and gradients about level."""
    if not dtypes.as_dtype(dtype).is_floating:
        raise TypeError(f"This initializer makes floats, not {dtype}.")
    if uniform:
        return initializers.glorot_uniform_initializer(seed, dtype)
    scale = _TRUNCATION_FACTOR * initializers.TRUNCATED_DEVIATION**2
    return initializers.variance_scaling_initializer(scale, "fan_avg", seed=seed, dtype=dtype)


def _regularizer(scale: Any, scope: Any, name: str, size: Callable[[Any], Tensor]) -> Any:
    if isinstance(scale, numbers.Integral):
        raise ValueError(f"`scale` must be a float, not the integer {scale}.")
    if isinstance(scale, numbers.Real) and float(scale) < 0:
        raise ValueError(f"`scale` must not be negative, but it is {scale}.")
    if isinstance(scale, numbers.Real) and scale == 0:
        return lambda weights: None

    def penalty(weights: Any) -> Tensor:
        with scopes.entered_name_scope(scope or name):
            return size(convert_to_tensor(weights)) * scale

    return penalty


def l1_regularizer(scale: Any, scope: str | None = None) -> Callable[[Any], Tensor | None]:
    """A function from weights to `scale` times the sum of their magnitudes."""
    return _regularizer(scale, scope, "l1_regularizer", lambda weights: reduce_sum(abs(weights)))


def l2_regularizer(scale: Any, scope: str | None = None) -> Callable[[Any], Tensor | None]:
    """A function from weights to `scale` times half the sum of their squares."""
    return _regularizer(scale, scope, "l2_regularizer", l2_loss)


def _model_variable(wanted: Any, getter: Callable[..., Any], name: str, **options: Any) -> Any:
    """Get a dense layer's variable under contrib's name for it, and in contrib's collections."""
    prefix, slash, last = name.rpartition("/")
    renamed = _RENAMED.get(last, last)
    extra = wanted.get(renamed) if isinstance(wanted, dict) else wanted
    collections = [GraphKeys.GLOBAL_VARIABLES, GraphKeys.MODEL_VARIABLES]
    collections += [*(options["collections"] or ()), *((last in _RENAMED and extra) or ())]
    options["collections"] = list(dict.fromkeys(collections))
    return getter(prefix + slash + renamed, **options)


_XAVIER = xavier_initializer()
_ZEROS = initializers.zeros_initializer()


def fully_connected(
    inputs: Any,
    num_outputs: int,
    activation_fn: Any = nn.relu,
    normalizer_fn: Any = None,
    normalizer_params: Any = None,
    weights_initializer: Any = _XAVIER,
    weights_regularizer: Any = None,
    biases_initializer: Any = _ZEROS,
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
    getter = functools.partial(_model_variable, variables_collections)
    with variable_scope(
        scope, "fully_connected", [inputs], reuse=reuse, custom_getter=getter
    ) as entered:
        outputs = Dense(
            int(num_outputs),
            use_bias=normalizer_fn is None and biases_initializer is not None,
            kernel_initializer=weights_initializer,
            bias_initializer=biases_initializer,
            kernel_regularizer=weights_regularizer,
            bias_regularizer=biases_regularizer,
            trainable=trainable,
            name=entered.name,
            _scope=entered,
            _reuse=reuse,
        )(convert_to_tensor(inputs))
        if normalizer_fn is not None:
            outputs = normalizer_fn(outputs, **(normalizer_params or {}))
        if activation_fn is not None:
            outputs = activation_fn(outputs)
        if outputs_collections:
            get_default_graph().add_to_collections(outputs_collections, outputs)
    return outputs


linear = functools.partial(fully_connected, activation_fn=None)

"""Attention mechanisms, which weigh the steps of a memory by how well they suit a query."""

from __future__ import annotations

import math
from typing import Any

from plait._src.api import arrays, creation, initializers, nn
from plait._src.api.debugging import assert_positive
from plait._src.api.indexing import where
from plait._src.api.linalg import matmul
from plait._src.api.reductions import argmax, reduce_sum
from plait._src.api.refusals import refuse
from plait._src.api.transcendental import rsqrt, tanh
from plait._src.api.v1.layers import Dense
from plait._src.api.v1.rnn_steps import known_size, size_of
from plait._src.api.v1.variable_scopes import get_variable, variable_scope
from plait._src.core import dtypes
from plait._src.core.conversion import convert_to_tensor
from plait._src.core.tensor import Tensor
from plait._src.frontend import nest, scopes


def hardmax(logits: Any, name: str | None = None) -> Tensor:
    """One where the last axis has its first maximum, and zero elsewhere."""
    logits = convert_to_tensor(logits)
    return creation.one_hot(argmax(logits, -1), size_of(logits, -1), dtype=logits.dtype, name=name)


def luong_score(query: Tensor, keys: Tensor, scale: Any) -> Tensor:
    """The product of each key with its row's query, times `scale` unless that is `None`."""
    if known_size(query, -1) != known_size(keys, -1):
        raise refuse(
            f"The query {query.shape} and the keys {keys.shape} differ in depth. "
            "Luong's attention needs `num_units` to be the size of the cell's output."
        )
    score = arrays.squeeze(matmul(arrays.expand_dims(query, 1), keys, transpose_b=True), [1])
    return score if scale is None else scale * score


def bahdanau_score(
    processed_query: Tensor,
    keys: Tensor,
    attention_v: Any,
    attention_g: Any = None,
    attention_b: Any = None,
) -> Tensor:
    """`v . tanh(key + query)`. Given `g` and `b`, `v` has length `g` and `b` joins the sum."""
    total = keys + arrays.expand_dims(processed_query, 1)
    if attention_g is not None and attention_b is not None:
        attention_v = attention_g * attention_v * rsqrt(reduce_sum(attention_v * attention_v))
        total += attention_b
    return reduce_sum(attention_v * tanh(total), 2)


def _masked(memory: Tensor, mask: Tensor) -> Tensor:
    return where(
        mask[(...,) + (None,) * (len(memory.shape) - 2)], memory, creation.zeros([], memory.dtype)
    )


class AttentionMechanism:
    """What `AttentionWrapper` calls with a query and a state, for alignments and the next state."""

    @property
    def alignments_size(self) -> Any:
        raise NotImplementedError(f"{type(self).__name__} does not define `alignments_size`.")

    @property
    def state_size(self) -> Any:
        raise NotImplementedError(f"{type(self).__name__} does not define `state_size`.")


class BaseAttentionMechanism(AttentionMechanism):
    """Keeps a `[batch, time, depth]` memory and its keys, and masks the scores of its padding."""

    def __init__(
        self,
        query_layer: Any,
        memory: Any,
        probability_fn: Any,
        memory_sequence_length: Any = None,
        memory_layer: Any = None,
        check_inner_dims_defined: bool = True,
        score_mask_value: Any = None,
        custom_key_value_fn: Any = None,
        name: str | None = None,
    ) -> None:
        if not callable(probability_fn):
            raise TypeError(f"`probability_fn` must be callable, not {probability_fn!r}.")
        self._query_layer, self._memory_layer, self._name = query_layer, memory_layer, name
        with scopes.entered_name_scope(name or "BaseAttentionMechanismInit"):
            values = nest.map_structure(convert_to_tensor, memory)
            for part in nest.flatten(values):
                if check_inner_dims_defined and not part.shape[2:].is_fully_defined():
                    raise refuse(f"A memory needs known sizes after batch and time: {part.shape}.")
            self.dtype = nest.flatten(values)[0].dtype.base_dtype
            mask = None
            if memory_sequence_length is not None:
                message = "Every `memory_sequence_length` must be positive."
                with scopes.control_dependencies(
                    [assert_positive(memory_sequence_length, message=message)]
                ):
                    lengths = arrays.identity(memory_sequence_length)
                mask = creation.sequence_mask(lengths, size_of(nest.flatten(values)[0], 1))
                values = nest.map_structure(lambda part: _masked(part, mask), values)
            keys = memory_layer(values) if memory_layer else values
            if custom_key_value_fn is not None:
                keys, values = custom_key_value_fn(keys, values)
            self._keys, self._values = keys, values
            self._batch_size, self._alignments_size = size_of(keys, 0), size_of(keys, 1)

        def probabilities(score: Tensor, previous: Any) -> Tensor:
            if mask is not None:
                filler = -math.inf if score_mask_value is None else score_mask_value
                score = where(mask, score, convert_to_tensor(filler, score.dtype))
            return probability_fn(score, previous)

        self._probability_fn = probabilities

    @property
    def memory_layer(self) -> Any:
        return self._memory_layer

    @property
    def query_layer(self) -> Any:
        return self._query_layer

    @property
    def values(self) -> Any:
        return self._values

    @property
    def keys(self) -> Any:
        return self._keys

    @property
    def batch_size(self) -> Any:
        return self._batch_size

    @property
    def alignments_size(self) -> Any:
        return self._alignments_size

    @property
    def state_size(self) -> Any:
        return self._alignments_size

    def initial_alignments(self, batch_size: Any, dtype: Any) -> Tensor:
        """The alignments before the first step."""
        return creation.zeros([batch_size, self._alignments_size], dtype)

    def initial_state(self, batch_size: Any, dtype: Any) -> Tensor:
        """The state before the first step."""
        return self.initial_alignments(batch_size, dtype)

    def _multiplicative(self, query: Tensor, scale: bool) -> Tensor:
        ones = initializers.ones_initializer()
        gain = get_variable("attention_g", (), query.dtype, ones) if scale else None
        return luong_score(query, self._keys, gain)

    def _additive(self, query: Tensor, units: int, normalize: bool) -> Tensor:
        processed = self._query_layer(query) if self._query_layer else query
        weights = [get_variable("attention_v", [units], query.dtype)]
        if normalize:
            length = initializers.constant_initializer(math.sqrt(1 / units))
            zeros = initializers.zeros_initializer()
            weights.append(get_variable("attention_g", (), query.dtype, length))
            weights.append(get_variable("attention_b", [units], query.dtype, zeros))
        return bahdanau_score(processed, self._keys, *weights)


def projection(name: str, units: int, dtype: Any) -> Dense:
    return Dense(units, use_bias=False, name=name, dtype=dtype or dtypes.float32)


def _of_score_alone(probability_fn: Any) -> Any:
    return lambda score, _: (probability_fn or nn.softmax)(score)


class LuongAttention(BaseAttentionMechanism):
    """Multiplicative attention. With `scale`, the scores have a trained factor."""

    def __init__(
        self,
        num_units: int,
        memory: Any,
        memory_sequence_length: Any = None,
        scale: bool = False,
        probability_fn: Any = None,
        score_mask_value: Any = None,
        dtype: Any = None,
        custom_key_value_fn: Any = None,
        name: str = "LuongAttention",
    ) -> None:
        super().__init__(
            None,
            memory,
            _of_score_alone(probability_fn),
            memory_sequence_length,
            projection("memory_layer", num_units, dtype),
            score_mask_value=score_mask_value,
            custom_key_value_fn=custom_key_value_fn,
            name=name,
        )
        self._num_units, self._scale = num_units, scale

    def __call__(self, query: Any, state: Any) -> tuple[Tensor, Tensor]:
        with variable_scope(None, "luong_attention", [query]):
            score = self._multiplicative(query, self._scale)
        alignments = self._probability_fn(score, state)
        return alignments, alignments


class BahdanauAttention(BaseAttentionMechanism):
    """Additive attention. With `normalize`, its vector has weight normalization."""

    def __init__(
        self,
        num_units: int,
        memory: Any,
        memory_sequence_length: Any = None,
        normalize: bool = False,
        probability_fn: Any = None,
        score_mask_value: Any = None,
        dtype: Any = None,
        custom_key_value_fn: Any = None,
        name: str = "BahdanauAttention",
    ) -> None:
        super().__init__(
            projection("query_layer", num_units, dtype),
            memory,
            _of_score_alone(probability_fn),
            memory_sequence_length,
            projection("memory_layer", num_units, dtype),
            score_mask_value=score_mask_value,
            custom_key_value_fn=custom_key_value_fn,
            name=name,
        )
        self._num_units, self._normalize = num_units, normalize

    def __call__(self, query: Any, state: Any) -> tuple[Tensor, Tensor]:
        with variable_scope(None, "bahdanau_attention", [query]):
            score = self._additive(query, self._num_units, self._normalize)
        alignments = self._probability_fn(score, state)
        return alignments, alignments

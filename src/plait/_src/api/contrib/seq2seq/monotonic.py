"""Attention that moves through its memory from left to right (Raffel and others, 2017)."""

from __future__ import annotations

import functools
from typing import Any

import numpy as np

from plait._src.api import arrays, creation, initializers, random
from plait._src.api.clipping import clip_by_value
from plait._src.api.contrib.seq2seq.attention import BaseAttentionMechanism, projection
from plait._src.api.math import cast
from plait._src.api.reductions import cumprod, cumsum
from plait._src.api.transcendental import exp, log, sigmoid
from plait._src.api.v1.variable_scopes import get_variable, variable_scope
from plait._src.core import dtypes
from plait._src.core.conversion import convert_to_tensor
from plait._src.core.tensor import Tensor
from plait._src.frontend.functional_ops import scan


def safe_cumprod(x: Any, *args: Any, **kwargs: Any) -> Tensor:
    """`cumprod` of probabilities, through logarithms, so that its gradient stays finite."""
    x = convert_to_tensor(x)
    tiny = np.finfo(x.dtype.as_numpy_dtype).tiny
    return exp(cumsum(log(clip_by_value(x, tiny, 1)), *args, **kwargs))


def monotonic_attention(p_choose_i: Any, previous_attention: Any, mode: str) -> Tensor:
    """The chance of stopping at each step, going right from where attention was.

    `mode` is "recursive" (exact), "parallel" (quick) or "hard" (for chances of 0 and 1).
    """
    stops, previous = convert_to_tensor(p_choose_i), convert_to_tensor(previous_attention)
    if mode == "recursive":
        passes = arrays.concat([creation.ones_like(stops[:, :1]), 1 - stops[:, :-1]], 1)
        reaches = scan(
            lambda before, step: before * step[0] + step[1],
            [arrays.transpose(passes), arrays.transpose(previous)],
            creation.zeros_like(stops[:, 0]),
        )
        return stops * arrays.transpose(reaches)
    if mode == "parallel":
        passes = safe_cumprod(1 - stops, axis=1, exclusive=True)
        return stops * passes * cumsum(previous / clip_by_value(passes, 1e-10, 1), 1)
    if mode == "hard":
        stops *= cumsum(previous, 1)
        return stops * cumprod(1 - stops, 1, exclusive=True)
    raise ValueError(f'`mode` must be "recursive", "parallel" or "hard", not {mode!r}.')


def _probabilities(noise: float, seed: Any, mode: str, score: Tensor, previous: Tensor) -> Tensor:
    if noise > 0:
        score += noise * random.normal(arrays.shape(score), dtype=score.dtype, seed=seed)
    stops = cast(score > 0, score.dtype) if mode == "hard" else sigmoid(score)
    return monotonic_attention(stops, previous, mode)


class _Monotonic(BaseAttentionMechanism):
    _score_bias_init: float

    def initial_alignments(self, batch_size: Any, dtype: Any) -> Tensor:
        """All the weight on the first step."""
        first = creation.zeros([batch_size], dtypes.int32)
        return creation.one_hot(first, self._alignments_size, dtype=dtype)

    def _aligned(self, score: Tensor, state: Any) -> tuple[Tensor, Tensor]:
        start = initializers.constant_initializer(self._score_bias_init)
        bias = get_variable("attention_score_bias", (), score.dtype, start)
        alignments = self._probability_fn(score + bias, state)
        return alignments, alignments


class BahdanauMonotonicAttention(_Monotonic):
    """Monotonic attention with additive scores."""

    def __init__(
        self,
        num_units: int,
        memory: Any,
        memory_sequence_length: Any = None,
        normalize: bool = False,
        score_mask_value: Any = None,
        sigmoid_noise: float = 0.0,
        sigmoid_noise_seed: int | None = None,
        score_bias_init: float = 0.0,
        mode: str = "parallel",
        dtype: Any = None,
        name: str = "BahdanauMonotonicAttention",
    ) -> None:
        super().__init__(
            projection("query_layer", num_units, dtype),
            memory,
            functools.partial(_probabilities, sigmoid_noise, sigmoid_noise_seed, mode),
            memory_sequence_length,
            projection("memory_layer", num_units, dtype),
            score_mask_value=score_mask_value,
            name=name,
        )
        self._num_units, self._normalize = num_units, normalize
        self._score_bias_init = score_bias_init

    def __call__(self, query: Any, state: Any) -> tuple[Tensor, Tensor]:
        with variable_scope(None, "bahdanau_monotonic_attention", [query]):
            return self._aligned(self._additive(query, self._num_units, self._normalize), state)


class LuongMonotonicAttention(_Monotonic):
    """Monotonic attention with multiplicative scores."""

    def __init__(
        self,
        num_units: int,
        memory: Any,
        memory_sequence_length: Any = None,
        scale: bool = False,
        score_mask_value: Any = None,
        sigmoid_noise: float = 0.0,
        sigmoid_noise_seed: int | None = None,
        score_bias_init: float = 0.0,
        mode: str = "parallel",
        dtype: Any = None,
        name: str = "LuongMonotonicAttention",
    ) -> None:
        super().__init__(
            None,
            memory,
            functools.partial(_probabilities, sigmoid_noise, sigmoid_noise_seed, mode),
            memory_sequence_length,
            projection("memory_layer", num_units, dtype),
            score_mask_value=score_mask_value,
            name=name,
        )
        self._num_units, self._scale, self._score_bias_init = num_units, scale, score_bias_init

    def __call__(self, query: Any, state: Any) -> tuple[Tensor, Tensor]:
        with variable_scope(None, "luong_monotonic_attention", [query]):
            return self._aligned(self._multiplicative(query, self._scale), state)

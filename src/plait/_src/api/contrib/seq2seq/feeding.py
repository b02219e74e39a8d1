"""The `Helper` classes, which choose what a `BasicDecoder` reads next."""

from __future__ import annotations

import abc
from collections.abc import Callable
from typing import Any

from plait._src.api import arrays, creation, random
from plait._src.api.indexing import where
from plait._src.api.math import cast, equal, maximum
from plait._src.api.reductions import argmax, reduce_all
from plait._src.api.refusals import refuse
from plait._src.api.sampling import categorical
from plait._src.api.v1 import rnn_steps as steps
from plait._src.api.v1.embeddings import embedding_lookup
from plait._src.core import dtypes
from plait._src.core.conversion import convert_to_tensor, is_tensor_like
from plait._src.core.tensor import Tensor
from plait._src.core.tensor_shape import TensorShape
from plait._src.frontend import nest
from plait._src.frontend.control_flow import cond
from plait._src.ops.logic import Select


def of_rank(name: str, value: Any, dtype: Any, *ranks: int) -> Tensor:
    tensor = convert_to_tensor(value, dtype, name=name)
    if tensor.shape.ndims not in ranks:
        wanted = " or ".join(map(str, ranks))
        raise refuse(f"`{name}` must have rank {wanted}, but its shape is {tensor.shape}.")
    return tensor


def embedder(embedding: Any) -> Callable[[Any], Any]:
    """A function from ids to inputs, given one or a table."""
    return embedding if callable(embedding) else lambda ids: embedding_lookup(embedding, ids)


def _logits(outputs: Any) -> Any:
    if not is_tensor_like(outputs):
        raise TypeError(f"Symbols are chosen from one tensor of logits, not from {outputs!r}.")
    return outputs


def _likeliest(outputs: Any) -> Tensor:
    return argmax(_logits(outputs), -1, dtypes.int32)


def _drawn(outputs: Any, seed: int | None) -> Tensor:
    return categorical(_logits(outputs), 1, dtypes.int32, seed)[:, 0]


def _none_of(count: Any) -> Tensor:
    return creation.fill([count], False)


class Helper(abc.ABC):
    """How a decoder picks symbols from its outputs, and its next inputs from those."""

    @property
    @abc.abstractmethod
    def batch_size(self) -> Any:
        """The number of rows, as a scalar tensor."""

    @property
    @abc.abstractmethod
    def sample_ids_shape(self) -> Any:
        """The shape of one row of what `sample` gives."""

    @property
    @abc.abstractmethod
    def sample_ids_dtype(self) -> Any:
        """The dtype of what `sample` gives."""

    @abc.abstractmethod
    def initialize(self, name: str | None = None) -> tuple[Any, Any]:
        """Which rows have finished, and the first inputs."""

    @abc.abstractmethod
    def sample(self, time: Any, outputs: Any, state: Any, name: str | None = None) -> Any:
        """What is chosen from `outputs`."""

    @abc.abstractmethod
    def next_inputs(
        self, time: Any, outputs: Any, state: Any, sample_ids: Any, name: str | None = None
    ) -> tuple[Any, Any, Any]:
        """Which rows have finished, the next inputs and the next state."""


class _Described(Helper):
    """A `Helper` that keeps its sizes in attributes. It picks one integer a row by default."""

    _batch_size: Any = None
    _sample_ids_shape: Any = ()
    _sample_ids_dtype: Any = dtypes.int32

    @property
    def batch_size(self) -> Any:
        if self._batch_size is None:
            raise ValueError("`batch_size` is not known until `initialize` has been called.")
        return self._batch_size

    @property
    def sample_ids_shape(self) -> Any:
        return TensorShape(self._sample_ids_shape)

    @property
    def sample_ids_dtype(self) -> Any:
        return self._sample_ids_dtype


class CustomHelper(_Described):
    """A `Helper` made of three functions."""

    def __init__(
        self,
        initialize_fn: Any,
        sample_fn: Any,
        next_inputs_fn: Any,
        sample_ids_shape: Any = None,
        sample_ids_dtype: Any = None,
    ) -> None:
        self._initialize_fn, self._sample_fn = initialize_fn, sample_fn
        self._next_inputs_fn = next_inputs_fn
        self._sample_ids_shape = sample_ids_shape or ()
        self._sample_ids_dtype = sample_ids_dtype or dtypes.int32

    def initialize(self, name: str | None = None) -> tuple[Any, Any]:
        is_over, inputs = self._initialize_fn()
        self._batch_size = arrays.size(is_over)
        return is_over, inputs

    def sample(self, time: Any, outputs: Any, state: Any, name: str | None = None) -> Any:
        return self._sample_fn(time=time, outputs=outputs, state=state)

    def next_inputs(
        self, time: Any, outputs: Any, state: Any, sample_ids: Any, name: str | None = None
    ) -> tuple[Any, Any, Any]:
        return self._next_inputs_fn(time=time, outputs=outputs, state=state, sample_ids=sample_ids)


def _time_major(inputs: Any, already: bool) -> Any:
    inputs = convert_to_tensor(inputs) if isinstance(inputs, list) else inputs
    return nest.map_structure(convert_to_tensor if already else steps.transpose_batch_time, inputs)


class TrainingHelper(_Described):
    """Feeds the true inputs, whatever the decoder says."""

    def __init__(
        self, inputs: Any, sequence_length: Any, time_major: bool = False, name: str | None = None
    ) -> None:
        self._inputs = inputs
        sequences = _time_major(inputs, time_major)
        self._input_tas = nest.map_structure(steps.unstack_steps, sequences)
        self._zero_inputs = nest.map_structure(lambda x: creation.zeros_like(x[0]), sequences)
        self._sequence_length = of_rank("sequence_length", sequence_length, None, 1)
        self._batch_size = arrays.size(self._sequence_length)

    @property
    def inputs(self) -> Any:
        return self._inputs

    @property
    def sequence_length(self) -> Tensor:
        return self._sequence_length

    def _at(self, time: Any) -> tuple[Tensor, Any]:
        is_over = time >= cast(self._sequence_length, dtypes.int32)
        return is_over, cond(
            reduce_all(is_over),
            lambda: self._zero_inputs,
            lambda: nest.map_structure(lambda array: array.read(time), self._input_tas),
        )

    def initialize(self, name: str | None = None) -> tuple[Any, Any]:
        return self._at(creation.constant(0))

    def sample(self, time: Any, outputs: Any, state: Any = None, name: str | None = None) -> Any:
        return _likeliest(outputs)

    def next_inputs(
        self, time: Any, outputs: Any, state: Any, sample_ids: Any = None, name: str | None = None
    ) -> tuple[Any, Any, Any]:
        return *self._at(time + 1), state


class _Scheduled(TrainingHelper):
    """Feeds some rows the decoder's own choice instead of the truth."""

    _sampling_probability: Tensor

    def _picked(self, seed: int | None) -> Tensor:
        return random.uniform([self.batch_size], seed=seed) < self._sampling_probability


class ScheduledEmbeddingTrainingHelper(_Scheduled):
    """With `sampling_probability`, feeds a symbol drawn from the logits. Other rows' ids are -1."""

    def __init__(
        self,
        inputs: Any,
        sequence_length: Any,
        embedding: Any,
        sampling_probability: Any,
        time_major: bool = False,
        seed: int | None = None,
        scheduling_seed: int | None = None,
        name: str | None = None,
    ) -> None:
        super().__init__(inputs, sequence_length, time_major, name)
        self._sampling_probability = of_rank(
            "sampling_probability", sampling_probability, None, 0, 1
        )
        self._embedding_fn = embedder(embedding)
        self._seed, self._scheduling_seed = seed, scheduling_seed

    def sample(self, time: Any, outputs: Any, state: Any = None, name: str | None = None) -> Any:
        return where(self._picked(self._scheduling_seed), _drawn(outputs, self._seed), -1)

    def next_inputs(
        self, time: Any, outputs: Any, state: Any, sample_ids: Any = None, name: str | None = None
    ) -> tuple[Any, Any, Any]:
        is_over, truth = self._at(time + 1)
        own = self._embedding_fn(maximum(sample_ids, 0))
        return is_over, Select((sample_ids >= 0) & ~reduce_all(is_over), own, truth), state


class ScheduledOutputTrainingHelper(_Scheduled):
    """With `sampling_probability`, feeds the output itself. The ids are 1 where it does."""

    def __init__(
        self,
        inputs: Any,
        sequence_length: Any,
        sampling_probability: Any,
        time_major: bool = False,
        seed: int | None = None,
        next_inputs_fn: Any = None,
        auxiliary_inputs: Any = None,
        name: str | None = None,
    ) -> None:
        self._depth = None
        if auxiliary_inputs is not None:
            self._depth = steps.size_of(convert_to_tensor(inputs), -1)
            inputs = arrays.concat([inputs, auxiliary_inputs], -1)
        super().__init__(inputs, sequence_length, time_major, name)
        self._sampling_probability = of_rank(
            "sampling_probability", sampling_probability, None, 0, 1
        )
        self._seed, self._next_inputs_fn = seed, next_inputs_fn

    def sample(self, time: Any, outputs: Any, state: Any = None, name: str | None = None) -> Any:
        return cast(self._picked(self._seed), dtypes.int32)

    def next_inputs(
        self, time: Any, outputs: Any, state: Any, sample_ids: Any = None, name: str | None = None
    ) -> tuple[Any, Any, Any]:
        is_over, truth = self._at(time + 1)
        own = outputs if self._next_inputs_fn is None else self._next_inputs_fn(outputs)
        if self._depth is not None:
            own = arrays.concat([own, truth[..., self._depth :]], -1)
        return is_over, Select((sample_ids > 0) & ~reduce_all(is_over), own, truth), state


class GreedyEmbeddingHelper(_Described):
    """Feeds the embedding of the likeliest symbol, until that is `end_token`."""

    def __init__(self, embedding: Any, start_tokens: Any, end_token: Any) -> None:
        self._embedding_fn = embedder(embedding)
        self._start_tokens = of_rank("start_tokens", start_tokens, dtypes.int32, 1)
        self._end_token = of_rank("end_token", end_token, dtypes.int32, 0)
        self._batch_size = arrays.size(self._start_tokens)
        self._start_inputs = self._embedding_fn(self._start_tokens)

    def initialize(self, name: str | None = None) -> tuple[Any, Any]:
        return _none_of(self._batch_size), self._start_inputs

    def sample(self, time: Any, outputs: Any, state: Any, name: str | None = None) -> Any:
        return _likeliest(outputs)

    def next_inputs(
        self, time: Any, outputs: Any, state: Any, sample_ids: Any, name: str | None = None
    ) -> tuple[Any, Any, Any]:
        is_over = equal(sample_ids, self._end_token)
        # The end token need not have an embedding.
        inputs = cond(
            reduce_all(is_over), lambda: self._start_inputs, lambda: self._embedding_fn(sample_ids)
        )
        return is_over, inputs, state


class SampleEmbeddingHelper(GreedyEmbeddingHelper):
    """Feeds the embedding of a symbol that is drawn from the logits."""

    def __init__(
        self,
        embedding: Any,
        start_tokens: Any,
        end_token: Any,
        softmax_temperature: Any = None,
        seed: int | None = None,
    ) -> None:
        super().__init__(embedding, start_tokens, end_token)
        self._softmax_temperature, self._seed = softmax_temperature, seed

    def sample(self, time: Any, outputs: Any, state: Any, name: str | None = None) -> Any:
        if self._softmax_temperature is not None:
            outputs = _logits(outputs) / self._softmax_temperature
        return _drawn(outputs, self._seed)


class InferenceHelper(_Described):
    """Feeds `next_inputs_fn(sample_fn(outputs))`, until `end_fn` holds of the samples."""

    def __init__(
        self,
        sample_fn: Any,
        sample_shape: Any,
        sample_dtype: Any,
        start_inputs: Any,
        end_fn: Any,
        next_inputs_fn: Any = None,
    ) -> None:
        self._sample_fn, self._end_fn, self._next_inputs_fn = sample_fn, end_fn, next_inputs_fn
        self._sample_ids_shape, self._sample_ids_dtype = sample_shape, sample_dtype
        self._start_inputs = convert_to_tensor(start_inputs, name="start_inputs")
        self._batch_size = arrays.shape(self._start_inputs)[0]

    def initialize(self, name: str | None = None) -> tuple[Any, Any]:
        return _none_of(self._batch_size), self._start_inputs

    def sample(self, time: Any, outputs: Any, state: Any, name: str | None = None) -> Any:
        return self._sample_fn(outputs)

    def next_inputs(
        self, time: Any, outputs: Any, state: Any, sample_ids: Any, name: str | None = None
    ) -> tuple[Any, Any, Any]:
        inputs = sample_ids if self._next_inputs_fn is None else self._next_inputs_fn(sample_ids)
        return self._end_fn(sample_ids), inputs, state

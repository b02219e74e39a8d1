"""Decoders, which choose each input from the last output, and the loop that runs them."""

from __future__ import annotations

import abc
import contextlib
import itertools
from typing import Any, NamedTuple

from plait._src.api import creation
from plait._src.api.contrib.seq2seq.feeding import Helper
from plait._src.api.indexing import where
from plait._src.api.reductions import reduce_all
from plait._src.api.refusals import refuse
from plait._src.api.v1 import rnn_steps as steps
from plait._src.api.v1.rnn_wrappers import check_cell
from plait._src.api.v1.variable_scopes import variable_scope
from plait._src.core import dtypes
from plait._src.core.conversion import convert_to_tensor
from plait._src.frontend import nest, scopes
from plait._src.frontend.tensor_array import TensorArray


class Decoder(abc.ABC):
    """What `dynamic_decode` runs. A subclass also gives the sizes and dtypes of its outputs."""

    @property
    def batch_size(self) -> Any:
        raise NotImplementedError(f"{type(self).__name__} does not define `batch_size`.")

    @property
    def output_size(self) -> Any:
        raise NotImplementedError(f"{type(self).__name__} does not define `output_size`.")

    @property
    def output_dtype(self) -> Any:
        raise NotImplementedError(f"{type(self).__name__} does not define `output_dtype`.")

    @property
    def tracks_own_finished(self) -> bool:
        """Whether `step` may say that a row that had finished has not, as when rows move."""
        return False

    @abc.abstractmethod
    def initialize(self, name: str | None = None) -> tuple[Any, Any, Any]:
        """Which rows have finished, the first inputs and the first state."""

    @abc.abstractmethod
    def step(self, time: Any, inputs: Any, state: Any, name: str | None = None) -> Any:
        """The outputs, the next state, the next inputs and which rows have finished."""

    def finalize(self, outputs: Any, final_state: Any, sequence_lengths: Any) -> tuple[Any, Any]:
        """The results of decoding, from all the time-major outputs and the last state."""
        raise NotImplementedError(f"{type(self).__name__} does not define `finalize`.")


class BasicDecoderOutput(NamedTuple):
    """A step's logits, and what was chosen from them."""

    rnn_output: Any
    sample_id: Any


def check_output_layer(layer: Any) -> None:
    if not (layer is None or hasattr(layer, "compute_output_shape")):
        raise TypeError(f"`output_layer` must be a layer, not {layer!r}.")


class BasicDecoder(Decoder):
    """Runs a cell, and then `output_layer`, on the inputs that `helper` chooses."""

    def __init__(
        self, cell: Any, helper: Any, initial_state: Any, output_layer: Any = None
    ) -> None:
        check_cell(cell)
        check_output_layer(output_layer)
        if not isinstance(helper, Helper):
            raise TypeError(f"`helper` must be a Helper, not {helper!r}.")
        self._cell, self._helper = cell, helper
        self._initial_state, self._output_layer = initial_state, output_layer

    @property
    def batch_size(self) -> Any:
        return self._helper.batch_size

    def _rnn_output_size(self) -> Any:
        if self._output_layer is None:
            return self._cell.output_size
        before = nest.map_structure(lambda s: steps.element_shape(None, s), self._cell.output_size)
        return nest.map_structure(lambda s: s[1:], self._output_layer.compute_output_shape(before))

    @property
    def output_size(self) -> Any:
        return BasicDecoderOutput(self._rnn_output_size(), self._helper.sample_ids_shape)

    @property
    def output_dtype(self) -> Any:
        """Every output of the cell is taken to have the dtype of the state's first tensor."""
        first, *_ = nest.flatten(self._initial_state)
        of_cell = nest.fill(self._rnn_output_size(), itertools.repeat(first.dtype))
        return BasicDecoderOutput(of_cell, self._helper.sample_ids_dtype)

    def initialize(self, name: str | None = None) -> tuple[Any, Any, Any]:
        is_over, inputs = self._helper.initialize()
        return is_over, inputs, self._initial_state

    def step(self, time: Any, inputs: Any, state: Any, name: str | None = None) -> Any:
        with scopes.entered_name_scope(name or "BasicDecoderStep"):
            outputs, state = self._cell(inputs, state)
            if self._output_layer is not None:
                outputs = self._output_layer(outputs)
            ids = self._helper.sample(time=time, outputs=outputs, state=state)
            is_over, inputs, state = self._helper.next_inputs(
                time=time, outputs=outputs, state=state, sample_ids=ids
            )
        return BasicDecoderOutput(outputs, ids), state, inputs, is_over


def _output_arrays(decoder: Decoder) -> list[TensorArray]:
    known = creation.get_static_value(convert_to_tensor(decoder.batch_size))
    rows = None if known is None else int(known)
    kinds = zip(nest.flatten(decoder.output_dtype), nest.flatten(decoder.output_size), strict=True)
    return [
        TensorArray(dtype, 0, True, element_shape=steps.element_shape(rows, size))
        for dtype, size in kinds
    ]


def dynamic_decode(
    decoder: Any,
    output_time_major: bool = False,
    impute_finished: bool = False,
    maximum_iterations: Any = None,
    parallel_iterations: int = 32,
    swap_memory: bool = False,
    scope: Any = None,
) -> tuple[Any, Any, Any]:
    """Step `decoder` until every row has finished: the outputs, the last state and the lengths.

    With `impute_finished`, a row that has finished gives zeros and keeps its state.
    """
    if not isinstance(decoder, Decoder):
        raise TypeError(f"`decoder` must be a Decoder, not {decoder!r}.")
    with variable_scope(scope, "decoder"):
        limit = maximum_iterations
        if limit is not None:
            limit = convert_to_tensor(limit, dtypes.int32, name="maximum_iterations")
            if limit.shape.ndims not in (0, None):
                raise refuse(f"`maximum_iterations` must be a scalar, not {limit.shape}.")
        is_over, inputs, state = steps.as_tensors(decoder.initialize())

        def goes_on(time: Any, is_over: Any, *_: Any) -> Any:
            return ~reduce_all(is_over) if limit is None else ~reduce_all(is_over) & (time < limit)

        def step(
            time: Any, is_over: Any, inputs: Any, written: Any, state: Any, lengths: Any
        ) -> Any:
            outputs, new_state, inputs, ends = decoder.step(time, inputs, state)
            nest.assert_same_structure(decoder.output_size, outputs, check_types=False)
            if impute_finished:
                outputs = steps.zeroed_where(is_over, outputs)
                new_state = steps.kept_where(is_over, state, new_state)
            pairs = zip(written, nest.flatten(outputs), strict=True)
            written = [array.write(time, output) for array, output in pairs]
            lengths = where(is_over, lengths, time + 1)
            is_over = ends if decoder.tracks_own_finished else is_over | ends
            return time + 1, is_over, inputs, written, new_state, lengths

        lengths = creation.zeros_like(is_over, dtypes.int32)
        first = creation.constant(0), is_over, inputs, _output_arrays(decoder), state, lengths
        *_, written, state, lengths = steps.cell_loop(goes_on, step, first)
        outputs = nest.pack_sequence_as(decoder.output_size, [array.stack() for array in written])
        with contextlib.suppress(NotImplementedError):
            outputs, state = decoder.finalize(outputs, state, lengths)
        if not output_time_major:
            outputs = nest.map_structure(steps.transpose_batch_time, outputs)
        return outputs, state, lengths

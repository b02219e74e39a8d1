"""`Compiler`: from a block to tensors, and from examples to the loom inputs that feed them."""

from __future__ import annotations

import collections
import contextlib
import itertools
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Any

import numpy as np

from plait._src.api.v1.control_flow import py_func
from plait._src.core import dtypes
from plait._src.core.conversion import convert_to_tensor, from_array
from plait._src.core.facts import Array
from plait._src.core.graph import Graph, current_graph
from plait._src.core.tensor import Tensor
from plait._src.fold import machine, schedule
from plait._src.fold.blocks import Block, convert_to_block, prepare
from plait._src.fold.loom_inputs import (
    Chunk,
    Recorder,
    Walked,
    chunk_length,
    chunks,
    iterate,
)
from plait._src.fold.loom_options import depth_limit, loom_placeholder, string_tensor, traced_loom
from plait._src.fold.utilities import EdibleIterator
from plait._src.fold.walker import Labels, Walker
from plait._src.fold.worker_pool import WorkerPool
from plait._src.frontend.function import Function
from plait._src.frontend.scopes import outermost_graph
from plait._src.frontend.tracking import Trackable, announce

if TYPE_CHECKING:
    from multiprocessing.pool import Pool

_DEFAULT_BATCH_SIZE = 100

Results = tuple[list[Tensor], "collections.OrderedDict[str, Tensor]"]


class Compiler(Trackable):
    """Runs a block on batches of examples.

    In a graph, fetch `output_tensors` with a feed from `build_feed_dict`. With eager execution
    on, call the compiler.
    """

    _lends_variables = True

    def __init__(self) -> None:
        self._root: Block | None = None
        self._walker: Walker | None = None
        self._graph: Graph | None = None
        self._recorder: Recorder | None = None
        self._function: Function | None = None
        self._loom_input: Tensor | None = None
        self._input: Any = None
        self._tensors: list[Tensor] | None = None
        self._pools: list[WorkerPool] = []

    @classmethod
    def create(
        cls,
        root_block_like: Any,
        max_depth: int | None = None,
        loom_input_tensor: Any = None,
        input_tensor: Any = None,
        parallel_iterations: int | None = None,
        back_prop: bool | None = None,
        swap_memory: bool | None = None,
    ) -> Compiler:
        """A compiler on which `compile` and `init_loom` have been called."""
        compiler = cls().compile(root_block_like)
        compiler.init_loom(
            max_depth, loom_input_tensor, input_tensor, parallel_iterations, back_prop, swap_memory
        )
        return compiler

    def compile(self, root_block_like: Any) -> Compiler:
        """Check a block, whose output must be made of tensors, and make it the root."""
        self._refuse_second_loom()
        root = convert_to_block(root_block_like)
        prepare(root)
        walker = Walker(root)
        if not walker.model.collectors:
            raise TypeError(f"The root must have at least one output tensor or metric: {root!r}")
        self._root, self._walker, self._graph = root, walker, outermost_graph()
        announce(self)
        return self

    def _trackable_children(self, save_type: str = "checkpoint", **kwargs: Any) -> dict[str, Any]:
        return {"root": self._root}

    def init_loom(
        self,
        max_depth: int | None = None,
        loom_input_tensor: Any = None,
        input_tensor: Any = None,
        parallel_iterations: int | None = None,
        back_prop: bool | None = None,
        swap_memory: bool | None = None,
    ) -> None:
        """Build the tensors of the compiled block.

        Args:
            max_depth: Walking a deeper example is an `AssertionError`.
            loom_input_tensor: A string tensor of loom inputs, in place of a placeholder.
            input_tensor: A string tensor of examples, which each run walks.
            parallel_iterations: Has no effect.
            back_prop: `False` stops gradients.
            swap_memory: Has no effect.
        """
        self._refuse_second_loom()
        walker = self._compiled()
        if loom_input_tensor is not None and input_tensor is not None:
            raise ValueError("Give `loom_input_tensor` or `input_tensor`, but not both.")
        recorder = Recorder(walker, depth_limit(max_depth))
        has_gradients = back_prop is None or bool(back_prop)

        def loom(loom_inputs: Tensor) -> list[Tensor]:
            parts = walker.model, walker.implementations, walker.shared
            return machine.weave(*parts, loom_inputs, back_prop=has_gradients)

        graph = current_graph() or self._graph
        with graph.as_default() if graph else contextlib.nullcontext():
            source = _source(recorder, loom_input_tensor, input_tensor)
            if outermost_graph() is None:
                traced = traced_loom(loom)
                # As in a graph, this makes the layers' variables and finds the model's faults.
                traced.get_concrete_function()
                self._tensors = None if source is None else traced(source)
                self._function = traced
            else:
                source = loom_placeholder() if source is None else source
                self._tensors = loom(source)
        self._loom_input, self._input, self._recorder = source, input_tensor, recorder

    def __call__(self, examples: Iterable[Any]) -> Results:
        """`(outputs, metrics)` for these examples, or for a string tensor of loom inputs.

        A `tf.function` that takes such a tensor needs only one trace for all batches.
        """
        recorder = self._initialized()
        if self._function is None:
            raise RuntimeError(
                "Only a Compiler that was made with eager execution on can be called. "
                "Run its `output_tensors` with `build_feed_dict(examples)`."
            )
        if isinstance(examples, Tensor) and examples.dtype is dtypes.string:
            return self._results(self._function(examples))
        if self._pools:
            inputs = [data for data, _ in self._batches(examples, None)] or [recorder.walk(())[0]]
        else:
            inputs = [recorder.walk(iterate(examples))[0]]
        return self._results(self._function(from_array(np.array(inputs, object))))

    def _refuse_second_loom(self) -> None:
        if self._recorder is not None:
            raise RuntimeError("The loom has already been initialized.")

    def _compiled(self) -> Walker:
        if self._walker is None:
            raise RuntimeError("No block has been compiled. Call compile() first.")
        return self._walker

    def _initialized(self) -> Recorder:
        if self._recorder is None:
            raise RuntimeError("The loom has not been initialized. Call init_loom() first.")
        return self._recorder

    def _built(self, value: Any) -> Any:
        self._initialized()
        if value is None:
            raise RuntimeError(
                "This Compiler was made with eager execution on, so it has no tensors to feed or "
                "fetch. Call it: `outputs, metrics = compiler(examples)`."
            )
        return value

    def _results(self, tensors: list[Tensor]) -> Results:
        names = self._compiled().metric_names
        count = len(tensors) - len(names)
        metrics = collections.OrderedDict(zip(names, tensors[count:], strict=True))
        return list(tensors[:count]), metrics

    @property
    def root(self) -> Block | None:
        return self._root

    @property
    def is_loom_initialized(self) -> bool:
        return self._recorder is not None

    @property
    def loom_input_tensor(self) -> Tensor:
        """The string tensor that takes loom inputs: one, or an array of any shape."""
        return self._built(self._loom_input)

    @property
    def input_tensor(self) -> Any:
        self._initialized()
        if self._input is None:
            raise RuntimeError("No `input_tensor` was given to init_loom().")
        return self._input

    @property
    def output_tensors(self) -> list[Tensor]:
        """The tensors of the root's output, each with a row for each example."""
        return self._results(self._built(self._tensors))[0]

    @property
    def metric_tensors(self) -> collections.OrderedDict[str, Tensor]:
        """The rows of each metric, sorted by name."""
        return self._results(self._built(self._tensors))[1]

    @property
    def pool(self) -> Pool | None:
        """The pool of the innermost `multiprocessing_pool`."""
        return self._pools[-1].pool if self._pools else None

    def max_depth(self, inp: Any) -> int:
        """The longest chain of operations that this example needs."""
        walker = self._compiled()
        return schedule.example_depths(walker.model, walker.walk([inp])[0])[0]

    @contextlib.contextmanager
    def multiprocessing_pool(self, processes: int | None = None) -> Iterator[None]:
        """Walk examples in so many forked processes, by default one for each core."""
        pool = WorkerPool(self._walk_chunk, processes, is_ready=self.is_loom_initialized)
        self._pools.append(pool)
        has_failed = True
        try:
            yield
            has_failed = False
        finally:
            self._pools.remove(pool)
            pool.close(at_once=has_failed)

    def _walk_chunk(self, chunk: Chunk) -> list[Walked]:
        return self._initialized().walk_chunk(chunk)

    def _walk(self, tasks: Iterator[Chunk]) -> Iterator[Walked]:
        # With `map`, a StopIteration of the user's would pass for the end of the examples.
        here = (self._walk_chunk(task) for task in tasks)
        gathered = (task._replace(examples=list(task.examples)) for task in tasks)
        walked = self._pools[-1].map(gathered) if self._pools else here
        return itertools.chain.from_iterable(walked)

    def _batches(self, examples: Iterable[Any], batch_size: int | None) -> Iterator[Walked]:
        self._initialized()
        size = _DEFAULT_BATCH_SIZE if batch_size is None else chunk_length(batch_size, "batch_size")
        return self._walk(chunks(examples, size, is_one_input=True))

    def build_loom_inputs(
        self,
        examples: Iterable[Any],
        metric_labels: bool = False,
        chunk_size: int = 100,
        ordered: bool = False,
    ) -> Iterator[Any]:
        """Lazily, a loom input for each example, or with `metric_labels` `(loom input, labels)`.

        A pool's workers take `chunk_size` examples at a time. Order is kept even if not `ordered`.
        """
        self._initialized()
        size = chunk_length(chunk_size, "chunk_size")
        walked = self._walk(chunks(examples, size if self._pools else 1, is_one_input=False))
        return walked if metric_labels else (data for data, _ in walked)

    def build_loom_input_batched(
        self,
        examples: Iterable[Any],
        batch_size: int | None = None,
        metric_labels: bool = False,
        ordered: bool = False,
    ) -> EdibleIterator:
        """As `build_loom_inputs`, but with `batch_size` examples, by default 100, in each."""
        walked = self._batches(examples, batch_size)
        return EdibleIterator(walked if metric_labels else (data for data, _ in walked))

    def build_feed_dict(
        self,
        examples: Iterable[Any],
        batch_size: int | None = None,
        metric_labels: bool = False,
        ordered: bool = False,
    ) -> Any:
        """A feed dict for these examples, in order, or with `metric_labels` `(dict, labels)`.

        Without labels, the examples are walked when the dict is first used.
        """
        key = self.loom_input_tensor
        if not metric_labels:
            return {key: self.build_loom_input_batched(examples, batch_size)}
        inputs = []
        labels: Labels = {name: [] for name in self._compiled().metric_names}
        for data, some_labels in self._batches(examples, batch_size):
            inputs.append(data)
            for name, more in some_labels.items():
                labels[name] += more
        return {key: EdibleIterator(inputs)}, labels


def _source(recorder: Recorder, loom_input_tensor: Any, input_tensor: Any) -> Tensor | None:
    """The tensor of loom inputs that the caller asked for, if any."""
    if loom_input_tensor is not None:
        return string_tensor(loom_input_tensor, "loom_input_tensor")
    if input_tensor is None:
        return None

    def walk(examples: Any) -> Array:
        return np.array([recorder.walk(np.asarray(examples, object).ravel().tolist())[0]], object)

    examples = string_tensor(input_tensor, "input_tensor")
    return convert_to_tensor(py_func(walk, [examples], dtypes.string, name="WalkExamples"))

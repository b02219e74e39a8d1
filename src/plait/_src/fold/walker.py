"""Walking examples: from Python values to a loom input."""

from __future__ import annotations

import contextlib
import itertools
import traceback
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

from plait._src.core.facts import Array
from plait._src.fold.blocks.base import Block, reachable
from plait._src.fold.blocks.preparation import metric_types
from plait._src.fold.encoding import Codec
from plait._src.fold.model import EXAMPLE, Collector, Model
from plait._src.fold.result_types import ResultType, TensorType, TupleType, VoidType
from plait._src.fold.walker_source import Writer
from plait._src.fold.walker_support import add_to_message, descend, stack_room

Labels = dict[str, list[Any]]


class _Recorder:
    """The generated functions, with the lists that they fill. It serves one walk at a time."""

    def __init__(self, walker: Walker) -> None:
        self.tape: list[int] = []
        self.padding = [kind.shared for kind in walker.model.kinds]
        # A constant's reference is then minus the length of its pool.
        self.pools: list[list[Any]] = [[None] * count for count in self.padding]
        self.labels: Labels = {name: [] for name in walker.metric_names}
        self.room = 0
        self.names = {
            **walker._constants,
            **{f"pool{number}": pool for number, pool in enumerate(self.pools)},
            **{f"labels{number}": each for number, each in enumerate(self.labels.values())},
            "tape": self.tape,
            "record": self.tape.extend,
            "repeat": itertools.repeat,
            "descend": lambda call: descend(call, self.room),
        }
        exec(walker._code, self.names)

    def finish(self, codec: Codec) -> tuple[bytes, Labels]:
        constants = [pool[count:] for pool, count in zip(self.pools, self.padding, strict=True)]
        labels = {name: each.copy() for name, each in self.labels.items()}
        return codec.encode(self.tape, constants), labels

    def clear(self) -> None:
        for filled in (self.tape, *self.labels.values()):
            filled.clear()
        for pool, count in zip(self.pools, self.padding, strict=True):
            del pool[count:]


class Walker:
    """Records what a prepared tree of blocks does for examples.

    The collectors are the outputs, and then the metrics. The outputs are the tensors that the root
    gives or, if `interactive`, one for each kind, which lets the root give a value of any type.
    """

    def __init__(self, root: Block, interactive: bool = False) -> None:
        self._output_type: ResultType = root.output_type
        self._takes_void = isinstance(root.input_type, VoidType)
        self._interactive = interactive
        if not interactive and not _is_fixed(root.output_type):
            raise TypeError(
                f"The output of {root} must be made of tensors and tuples, but it is "
                f"{root.output_type}."
            )
        blocks = reachable(root)
        metrics = metric_types(blocks)
        self.metric_names = list(metrics)
        targets = {block._parts()[0] for block in blocks if block.is_forward_declaration_ref}
        writer = Writer(targets, self.metric_names)
        writer.write(root)

        leaves = self._output_type.terminal_types()
        self._kinds = {leaf: writer.kind(leaf) for leaf in leaves if isinstance(leaf, TensorType)}
        measured = [Collector(str(name), writer.kind(row), 1) for name, row in metrics.items()]
        kinds = writer.kinds()
        outputs: Iterable[int] = range(len(kinds))
        if not interactive:
            outputs = [self._kinds[leaf] for leaf in root.output_type.terminal_types()]
        collectors = [Collector(f"output {number}", kind) for number, kind in enumerate(outputs)]
        self.model = Model(kinds, tuple(writer.operations), (*collectors, *measured))
        self.implementations = writer.implementations
        self.shared = writer.shared

        self._source = writer.source(self.model.collector_code(len(collectors)))
        self._code = compile(self._source.text, "<walker>", "exec")
        self._constants = writer.constants
        self._codec = Codec(self.model)
        self._idle: list[_Recorder] = []

    def walk(self, examples: Iterable[Any], first_position: int = 0) -> tuple[bytes, Labels]:
        """One loom input for `examples`, and the labels of every metric."""
        with self._recorder() as recorder:
            for position, example in enumerate(examples, first_position):
                self._record(recorder, example, position)
            return recorder.finish(self._codec)

    def walk_one(self, example: Any) -> tuple[bytes, Labels, Callable[[Sequence[Array]], Any]]:
        """The same for one example, and a function from the collectors' arrays to its value."""
        with self._recorder() as recorder:
            value = self._record(recorder, example, 0)
            data, labels = recorder.finish(self._codec)

        def rebuild(arrays: Sequence[Array]) -> Any:
            leaves, rows = [], [itertools.count() for _ in self.model.kinds]

            def fetch(leaf_type: ResultType, leaf: Any) -> None:
                if isinstance(leaf_type, TensorType):
                    kind = self._kinds[leaf_type]
                    leaf = arrays[kind][next(rows[kind]), ...]
                leaves.append(leaf)

            self._output_type.for_each_terminal(fetch, value)
            return self._output_type.unflatten(iter(leaves), value)

        return data, labels, rebuild

    @contextlib.contextmanager
    def _recorder(self) -> Iterator[_Recorder]:
        """Threads, and walks inside walks, each get their own."""
        try:
            recorder = self._idle.pop()
        except IndexError:
            recorder = None
        recorder = recorder or _Recorder(self)
        recorder.room = stack_room()
        try:
            yield recorder
        finally:
            recorder.clear()
            self._idle.append(recorder)

    def _record(self, recorder: _Recorder, example: Any, position: int) -> Any:
        tape = recorder.tape
        tape.append(EXAMPLE)
        try:
            value = recorder.names["direct0"](None if self._takes_void else example, recorder.room)
        except Exception as error:
            self._locate(error, recorder, position)
            raise
        first = self.model.collector_code(0)
        if self._interactive:

            def collect(leaf_type: ResultType, leaf: Any) -> None:
                if isinstance(leaf_type, TensorType):
                    tape.extend((first + self._kinds[leaf_type], leaf))

            self._output_type.for_each_terminal(collect, value)
        elif isinstance(value, int):
            tape += first, value
        else:
            for record in enumerate(_references(value), first):
                tape += record
        return value

    def _locate(self, error: Exception, recorder: _Recorder, position: int) -> None:
        """The innermost line of generated code in the traceback tells which block was running."""
        frames = traceback.walk_tb(error.__traceback__)
        lines = [line for frame, line in frames if frame.f_globals is recorder.names]
        block = self._source.blocks[lines[-1] - 1 if lines else 0]
        add_to_message(error, f"(in example {position} of the batch, at {block})")


def _is_fixed(output: ResultType) -> bool:
    if isinstance(output, TupleType):
        return all(map(_is_fixed, output))
    return isinstance(output, (TensorType, VoidType))


def _references(value: Any) -> list[int]:
    """The tensors in a value that is made of tensors, tuples and Void."""
    references = []
    for item in value or ():
        if isinstance(item, int):
            references.append(item)
        else:
            references += _references(item)
    return references

"""Session runs that use queues, readers or iterators.

A plan with an op that may block must leave its variables in their cells, and so cannot update them
in place. Reads therefore run first, in a plan of their own, and feed the rest. And since a plan
runs its ops one at a time, the enqueues of a run that also dequeues go on another thread.
"""

from __future__ import annotations

import contextlib
import functools
import threading
from collections.abc import Callable, Sequence
from typing import NamedTuple

from plait._src.core import errors, waiting
from plait._src.core.facts import Array
from plait._src.core.node import Node
from plait._src.core.tensor import Tensor
from plait._src.core.traversal import needed_nodes
from plait._src.runtime.executable import Executable

_DEQUEUES = frozenset({"QueueDequeueV2", "QueueDequeueManyV2", "QueueDequeueUpToV2"})
_ENQUEUES = frozenset({"QueueEnqueueV2", "QueueEnqueueManyV2"})
_READS = _DEQUEUES | {"IteratorGetNext", "ReaderReadV2", "ReaderReadUpToV2"}
_FIXED_HANDLES = frozenset(
    {"FIFOQueueV2", "PaddingFIFOQueueV2", "RandomShuffleQueueV2", "PriorityQueueV2"}
    | {"IteratorV2", "IdentityReaderV2"}
    | {"TFRecordReaderV2", "TextLineReaderV2", "WholeFileReaderV2", "FixedLengthRecordReaderV2"}
)
_HANDLES = _FIXED_HANDLES | {"ChooseQueue", "IteratorFromStringHandleV2", "IteratorOnFirstUse"}
_VARIABLES = frozenset({"VariableV2", "Variable", "VarHandleOp", "ReadVariableOp"})
_DATAFLOW = frozenset({"Switch", "RefSwitch", "Merge", "RefMerge", "Enter", "RefEnter"})

Maker = Callable[..., Executable]


def _is_repeatable(node: Node) -> bool:
    if node.definition.is_pure:
        return node.type not in _DATAFLOW
    return node.type in _HANDLES or node.type == "PlaceholderWithDefault"


def _leading_reads(nodes: list[Node], fed: set[int], finished: frozenset[Node]) -> list[Node]:
    """The reads that depend on nothing which it would be wrong to run early, or twice."""
    early = set(finished)
    for node in nodes:
        if node.type in _READS:
            is_free = fed.isdisjoint(map(id, node.outputs))
        else:
            is_free = _is_repeatable(node)
        sources = [x._node for x in node.inputs if id(x) not in fed]
        if is_free and early.issuperset([*sources, *node.control_inputs]):
            early.add(node)
        elif node.definition.effectful:
            # Later reads must not overtake what fills, resets or closes their source.
            early.difference_update(x for x in sources if x.type in _HANDLES)
    return [node for node in nodes if node in early and node.type in _READS]


def _separate_enqueues(
    nodes: list[Node], inputs: list[Tensor], outputs: list[Tensor], targets: list[Node]
) -> list[Node]:
    """The enqueues that share no work with the rest of a run, if that dequeues."""
    awaited = [x for node in nodes if node.type != "NoOp" for x in node.control_inputs]
    ordered = set(needed_nodes([], awaited, inputs))
    enqueues = [node for node in nodes if node.type in _ENQUEUES and node not in ordered]
    if not enqueues:
        return []
    rest = set(needed_nodes(outputs, targets, inputs, set(enqueues)))
    shared = rest.intersection(needed_nodes([], enqueues, inputs))
    is_separate = all(_is_repeatable(node) or node.type in _VARIABLES for node in shared)
    return enqueues if is_separate and any(node.type in _DEQUEUES for node in rest) else []


def _opened_handles(make: Maker, nodes: list[Node]) -> list[tuple[Tensor, Array]]:
    """The handles that are the same on every run, so that no run need look them up."""
    opened = []
    for node in nodes:
        if node.type in _FIXED_HANDLES and not node.control_inputs:
            # One that cannot be opened stays in the plan, and fails in its turn.
            with contextlib.suppress(errors.OpError):
                (handle,) = make([], node.outputs, []).plan_for([]).run([])
                opened.append((node.outputs[0], handle))
    return opened


class InputStep(NamedTuple):
    """Runs like an `Executable`, but its waits end when the session closes or the time is up."""

    enqueues: Executable | None
    reads: Executable | None
    rest: Executable
    closing: threading.Event
    timeout: int

    def run(self, inputs: Sequence[Array]) -> list[Array]:
        limits = waiting.limits
        before = limits.endings
        limits.endings = (*before, self.closing)
        try:
            if self.timeout <= 0 and self.enqueues is None:
                return self._read_and_compute(inputs)
            with waiting.timeout(self.timeout):
                return self._run(inputs)
        finally:
            limits.endings = before

    def _run(self, inputs: Sequence[Array]) -> list[Array]:
        if (enqueues := self.enqueues) is None:
            return self._read_and_compute(inputs)
        with waiting.alongside(lambda: enqueues.run(inputs)):
            return self._read_and_compute(inputs)

    def _read_and_compute(self, inputs: Sequence[Array]) -> list[Array]:
        return self.rest.run([*inputs, *self.reads.run(inputs)] if self.reads else inputs)


def session_step(
    make: Maker,
    inputs: list[Tensor],
    outputs: list[Tensor],
    targets: list[Node],
    finished: frozenset[Node],
    closing: threading.Event,
    timeout: int,
) -> Executable | InputStep:
    """What runs these fetches. `make` takes the arguments of an `Executable`."""
    nodes = needed_nodes(outputs, targets, inputs, finished)
    if not any(node.type in _HANDLES or node.type in _READS for node in nodes):
        return make(inputs, outputs, targets, borrowed=True, finished=finished)
    make, beside = functools.partial(make, constants=_opened_handles(make, nodes)), None
    if enqueues := [] if finished else _separate_enqueues(nodes, inputs, outputs, targets):
        beside, finished = make(inputs, [], enqueues, borrowed=True), frozenset(enqueues)
        nodes = needed_nodes(outputs, targets, inputs, finished)
    reads = _leading_reads(nodes, set(map(id, inputs)), finished)
    read = [tensor for node in reads for tensor in node.outputs]
    first = make(inputs, read, reads, finished=finished) if reads else None
    rest = make(inputs + read, outputs, targets, borrowed=True, finished=finished.union(reads))
    return InputStep(beside, first, rest, closing, timeout)

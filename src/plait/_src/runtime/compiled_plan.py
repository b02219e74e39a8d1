"""A plan that the native driver runs."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from plait._src.compiler.scheduling import Scheduler
from plait._src.compiler.steps import Block, Command, Control, Step
from plait._src.compiler.target import Target, host
from plait._src.core import dtypes, errors
from plait._src.core.facts import Array
from plait._src.core.node import Node
from plait._src.core.registry import OPS
from plait._src.ops.cells import Cell
from plait._src.passes.plan_graph import PlanGraph
from plait._src.runtime import exchange
from plait._src.runtime.assembler import Assembler, Slot
from plait._src.runtime.launches import Launcher
from plait._src.runtime.native import bridge, instructions, memory, registers
from plait._src.runtime.program import Program, Site, Snapshot

_LIST_FAILURES = {
    registers.BAD_INDEX: "There is no element {} in a list of {}.",
    registers.BAD_ITEM: "The elements of a list do not have the shape that is needed here.",
    registers.UNSET_ITEM: "The shape of an element that was never written is not known. "
    "Give the TensorArray a full element_shape.",
}


def all_steps(block: Block) -> Iterator[Step]:
    for step in block.steps:
        yield step
        if isinstance(step, Control):
            for inner in step.blocks:
                yield from all_steps(inner)


class CompiledPlan:
    """Values pass through one list: inputs, constant lists, variables, and then the rest."""

    compiled = True

    def __init__(self, graph: PlanGraph, borrowed: bool, target: Target | None = None) -> None:
        scheduler = Scheduler(graph)
        block, residence = scheduler.block, scheduler.residence
        self._borrowed = borrowed
        self._program = program = Program()
        self._boundary = Node(graph, OPS["Identity"], (), {}, "inputs and results", None)
        self._read = [cell for cell in residence.resident if cell not in residence.assigned]
        self._assigned = [cell for cell in residence.resident if cell in residence.assigned]
        locked = sorted(residence.assigned | residence.others, key=id) if self._assigned else []
        self._locks = [cell.lock for cell in locked]
        launcher = Launcher(program, target or host())

        program.blame(Site(self._boundary, lambda _: "A value does not fit its tensor's shape."))
        self._take_inputs(graph, block)
        cells = (*self._read, *self._assigned)
        self._first_assigned = program.place_count + len(self._read)
        slots = {
            c: self._take_variable(c, residence.resident[c], c in residence.assigned) for c in cells
        }
        given = program.place_count
        assembler = Assembler(launcher, slots, block, [view.buffer for view in block.parameters])
        assembler.write()
        self._hand_out_results(assembler)
        self._finish(slots)
        self._blank = [None] * (program.place_count - given)

        self.kernel_count = len(launcher.kernels)
        commands = [step for step in all_steps(block) if isinstance(step, Command)]
        self.callbacks = [step.node.type for step in commands if step.action == "callback"]

    def _take_inputs(self, graph: PlanGraph, block: Block) -> None:
        program = self._program
        lists = [b for b in block.free_buffers if b.kind == "list" and b.constant is not None]
        places = [program.place() for _ in (*block.parameters, *lists)]
        buffers = [view.buffer for view in block.parameters]
        self._special_inputs = [(p, b) for p, b in enumerate(buffers) if b.kind != "dense"]
        self._constant_lists = [exchange.to_native(b, b.constant) for b in lists]  # type: ignore[arg-type]
        self._list_blocks = [program.blocks.setdefault(b, program.temporary()) for b in lists]
        for place, view, tensor in zip(places, block.parameters, graph.parameters, strict=False):
            is_borrowed = self._borrowed and view.buffer.kind == "dense"
            kind = memory.BORROWED_ARRAY if is_borrowed else memory.SHARED_ARRAY
            exchange.take_in(program, view, tensor._fact, place, kind)
        for place, buffer in zip(places[len(buffers) :], lists, strict=True):
            program.emit(bridge.take_in_list, program.block(buffer), place, program.dtype(buffer))

    def _variable_shape(self, cell: Cell, slot: Slot) -> list[int]:
        declared = cell.declared or (None,) * len(slot.sizes)
        pairs = zip(slot.sizes, declared, strict=True)
        return [self._program.size(fixed or 0) if size is None else size for size, fixed in pairs]

    def _take_variable(self, cell: Cell, rank: int, is_assigned: bool) -> Slot:
        program = self._program
        declared = cell.declared or (None,) * rank
        slot = Slot(
            program.register(), [program.register() if s is None else None for s in declared]
        )
        shape = [-size if size in slot.sizes else size for size in self._variable_shape(cell, slot)]
        kind = memory.SOLE_ARRAY if is_assigned else memory.SHARED_ARRAY
        dtype = program.keep(dtypes.numpy_dtype(cell.dtype))
        program.emit(bridge.take_in, slot.block, program.place(), dtype, kind, rank, *shape)
        return slot

    def _hand_out_results(self, assembler: Assembler) -> None:
        program, results = self._program, assembler.block.results
        program.blame(Site(self._boundary))
        first = program.place_count
        self._results = slice(first, first + len(results))
        buffers = [view.buffer for view in results]
        self._special_results = [(p, b) for p, b in enumerate(buffers) if b.kind != "dense"]
        how = bridge.ISOLATING if self._borrowed else bridge.GIVING
        for view in results:
            exchange.hand_out(program, view, program.place(), how)
        assembler.drop(buffers)

    def _finish(self, slots: dict[Cell, Slot]) -> None:
        """Give the variables back. A run that fails drops all it holds, and does that too."""
        program = self._program
        for register in self._list_blocks:
            program.emit(instructions.drop_block, register)
        success = program.emit(instructions.jump, 0)
        recovery = len(program.words)
        for register in program.temporaries:
            program.emit(instructions.drop_block, register)
        program.land(success)
        program.emit(bridge.await_gil)
        for place, cell in enumerate(self._assigned, self._first_assigned):
            slot, dtype = slots[cell], program.keep(dtypes.numpy_dtype(cell.dtype))
            shape = len(slot.sizes), *self._variable_shape(cell, slot)
            program.emit(
                bridge.hand_out, slot.block, place, dtype, cell.dtype.size, bridge.GIVING, *shape
            )
        for slot in slots.values():
            program.emit(instructions.drop_block, slot.block)
        program.emit(instructions.stop)
        self._code = program.table(program.words)
        initial = program.table(program.initial)
        header = [8 * len(program.initial), initial, self._code, self._code + 8 * recovery]
        self._enter = program.driver.entry(program.table(header))

    def run(self, inputs: Sequence[Array]) -> list[Array]:
        values: list[Any] = [*inputs, *self._constant_lists]
        for place, buffer in self._special_inputs:
            value = values[place]
            values[place] = exchange.to_native(buffer, value.copy() if self._borrowed else value)
        for cell in self._read:
            value = cell.value
            values.append(cell.peek() if value is None else value)
        if self._assigned:
            failure = self._run_assigning(values)
        else:
            values += self._blank
            failure = self._enter(values)
        if failure is not None:
            raise self._error(failure)
        results = values[self._results]
        for place, buffer in self._special_results:
            result = exchange.from_native(buffer, results[place])
            results[place] = result.copy() if self._borrowed else result
        return results

    def _run_assigning(self, values: list[Any]) -> bytes | None:
        assigned, locked = self._assigned, 0
        try:
            for lock in self._locks:
                lock.acquire()
                locked += 1
            values += [cell.value for cell in assigned]
            values += self._blank
            try:
                # With the cell emptied, the list may hold the only reference, which allows updates
                # in place. Readers on other threads find nothing, and wait for the lock.
                for cell in assigned:
                    cell.value = None
                return self._enter(values)
            finally:
                for cell, value in zip(assigned, values[self._first_assigned :], strict=False):
                    cell.value = value
        finally:
            for lock in self._locks[:locked]:
                lock.release()

    def _error(self, failure: bytes) -> errors.OpError:
        words = np.frombuffer(failure, np.int64).tolist()
        site = self._program.site_of((words[registers.FAILED_AT] - self._code) // 8)
        reason, kind = words[registers.REASON], site.kind
        if reason == registers.NO_MEMORY:
            kind, message = (
                errors.ResourceExhaustedError,
                "There is not enough memory for a result.",
            )
        elif reason in _LIST_FAILURES:
            message = _LIST_FAILURES[reason].format(*words[registers.DETAIL :][:2])
        else:
            assert site.explain is not None
            message = site.explain(Snapshot(words, self._program.symbols))
        return kind(None, site.node, site.node.describe(message))

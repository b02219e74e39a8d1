"""A plan that the native driver runs."""

from __future__ import annotations

import collections
from collections.abc import Sequence
from typing import Any

import numpy as np

from plait._src.compiler.scheduling import Scheduler
from plait._src.compiler.steps import Block, Command, all_steps
from plait._src.compiler.target import host
from plait._src.core import errors
from plait._src.core.conflicts import describe_failure, with_values
from plait._src.core.facts import Array
from plait._src.core.node import Node
from plait._src.core.registry import OPS
from plait._src.core.tensor import Tensor, shape_of
from plait._src.passes.plan_graph import PlanGraph
from plait._src.runtime import exchange
from plait._src.runtime.assembler import Assembler
from plait._src.runtime.attempts import attempt_at
from plait._src.runtime.native import bridge, instructions, memory, registers, variables
from plait._src.runtime.product_launches import ProductLauncher
from plait._src.runtime.program import Program, Site, Snapshot
from plait._src.runtime.resident_variables import ResidentVariables
from plait._src.shapes.sizes import from_atom, substitute, symbols_of, unbundled

_LIST_FAILURES = {
    registers.BAD_INDEX: "There is no element {} in a list of {}.",
    registers.BAD_ITEM: "The elements of a list do not have the shape that is needed here.",
    registers.UNSET_ITEM: "The shape of an element that was never written is not known. "
    "Give the TensorArray a full element_shape.",
}


def _operands_at_failure(check: Node, snapshot: Snapshot, inputs: list[Tensor]) -> list[Any] | None:
    """The facts that a failed check was made for, with the numbers that it saw."""
    requirement, operands = check.attributes["requirement"], check.attributes["operands"]
    if operands is None:
        return None
    # Other symbols may not have been given their values yet.
    used = set().union(*map(symbols_of, (*requirement.zeros, *requirement.sizes)))
    used.update(*[symbols_of(size) for x in inputs for size in shape_of(x) or ()])
    known = [each for each in unbundled(used, {}) if each in snapshot.symbols]
    values = {each: snapshot.value_of(from_atom(each)) for each in known}
    return with_values(operands, lambda size: substitute(size, values))


class CompiledPlan:
    """Values pass through one list: the inputs, constant lists, and then places for the rest."""

    compiled = True

    def __init__(self, graph: PlanGraph, borrowed: bool) -> None:
        scheduler = Scheduler(graph)
        block = scheduler.block
        self._borrowed, self._inputs = borrowed, graph.parameters
        self._program = program = Program()
        self._boundary = Node(graph, OPS["Identity"], (), {}, "inputs and results", None)
        launcher = ProductLauncher(program, host())
        self._steady = launcher.packer.steady
        resident = ResidentVariables(program, scheduler.residence)

        program.blame(Site(self._boundary, lambda _: "A value does not fit its tensor's shape."))
        self._take_inputs(graph, block)
        given = len(block.parameters) + len(self._constant_lists)
        if resident.is_needed:
            program.emit(variables.run_routine, registers.TAKE)
        assembler = Assembler(launcher, resident.slots, block, [x.buffer for x in block.parameters])
        assembler.write()
        self._hand_out_results(assembler)
        self._finish(resident)
        self._other_places = [*self._constant_lists, *[None] * (program.place_count - given)]

        self.kernel_count = len(launcher.kernels)
        commands = [step for step in all_steps(block) if isinstance(step, Command)]
        called = [step for step in commands if step.action == "callback"]
        self.callbacks = [step.node.type for step in called]
        self.attempts = [step.node.type for step in called if attempt_at(step)]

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

    def _hand_out_results(self, assembler: Assembler) -> None:
        program, results = self._program, assembler.block.results
        program.blame(Site(self._boundary))
        first = program.place_count
        self._results = slice(first, first + len(results))
        buffers = [view.buffer for view in results]
        self._special_results = [(p, b) for p, b in enumerate(buffers) if b.kind != "dense"]
        uses = collections.Counter(buffers)
        for view in results:
            how = bridge.GIVING if uses[view.buffer] == 1 else bridge.SHARING
            how = bridge.ISOLATING if self._borrowed else how
            exchange.hand_out(program, view, program.place(), how)
        assembler.drop(buffers)

    def _finish(self, resident: ResidentVariables) -> None:
        """A run that fails drops all that it holds. Either way, it gives the variables back."""
        program = self._program
        for register in self._list_blocks:
            program.emit(instructions.drop_block, register)
        success = program.emit(instructions.jump, 0)
        recovery = len(program.words)
        for register in program.temporaries:
            program.emit(instructions.drop_block, register)
        program.land(success)
        giving_back = len(program.words)
        self._steady.write_giving_back()
        resident.write_giving_back()
        taking = len(program.words)
        changed = "A variable changed its rank while a graph that uses it was running."
        program.blame(Site(self._boundary, lambda _: changed))
        self._steady.write_taking()
        resident.write_taking()
        self._code = program.table(program.words)
        program.initial[registers.GIVE_BACK] = self._code + 8 * giving_back
        program.initial[registers.TAKE] = self._code + 8 * taking
        initial = program.table(program.initial)
        header = [8 * len(program.initial), initial, self._code, self._code + 8 * recovery]
        self._enter = program.driver.entry(program.table(header))

    def run(self, inputs: Sequence[Array]) -> list[Array]:
        values: list[Any] = [*inputs, *self._other_places]
        if self._special_inputs:
            for place, buffer in self._special_inputs:
                value = values[place].copy() if self._borrowed else values[place]
                values[place] = exchange.to_native(buffer, value)
        if self._steady.places:
            self._steady.offer(values)
        failure = self._enter(values)
        if failure is not None:
            raise self._error(failure)
        results = values[self._results]
        if self._special_results:
            for place, buffer in self._special_results:
                result = exchange.from_native(buffer, results[place])
                results[place] = result.copy() if self._borrowed else result
        return results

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
            snapshot = Snapshot(words, self._program.symbols)
            message = site.explain(snapshot)
            if "requirement" in site.node.attributes:
                operands = _operands_at_failure(site.node, snapshot, self._inputs)
                return kind(None, site.node, describe_failure(message, site.node, operands))
        return kind(None, site.node, site.node.describe(message))

"""From blocks of steps to a program, deciding who holds each block of memory and for how long."""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, nullcontext

from plait._src.compiler.loops import Layout
from plait._src.compiler.steps import Block, Command, Control, Nest, Product, Step, all_steps
from plait._src.compiler.views import Buffer, View
from plait._src.core import errors
from plait._src.ops.cells import Cell
from plait._src.runtime import exchange
from plait._src.runtime.list_code import write_list_op
from plait._src.runtime.native import instructions, variables
from plait._src.runtime.native.instructions import NO_REGISTER
from plait._src.runtime.native.registers import PAUSES
from plait._src.runtime.packing import KeptPanels
from plait._src.runtime.product_launches import ProductLauncher
from plait._src.runtime.program import Site
from plait._src.runtime.resident_variables import Slot
from plait._src.runtime.tallies import timing
from plait._src.shapes.sizes import Size


class _Loop:
    """What stays the same from turn to turn. Weights among it are packed once for all turns."""

    def __init__(self, step: Control, is_first: int) -> None:
        self.is_first = is_first
        self.captured = set(step.captured)
        steps = [inner for block in step.blocks for inner in all_steps(block)]
        uses = [x for x in steps if isinstance(x, Command) and isinstance(x.detail, Cell)]
        self.steady = {x.detail for x in uses} - {x.detail for x in uses if x.inputs}
        self.panels: dict[Buffer | Cell, KeptPanels] = {}
        body = step.blocks[1]
        needed = {buffer for x in body.steps if not x.once for buffer in x.reads}
        needed.update(view.buffer for view in body.results)
        self.kept = dict.fromkeys(b for x in body.steps if x.once for b in x.writes if b in needed)
        """What the first turn computes for all of them."""
        self.captured.update(self.kept)


class Assembler:
    """Writes one block. It frees the buffers that it makes, and those in `owned`."""

    def __init__(
        self,
        launcher: ProductLauncher,
        slots: dict[Cell, Slot],
        block: Block,
        owned: Iterable[Buffer],
    ) -> None:
        self.launcher, self.program = launcher, launcher.program
        self.slots, self.block = slots, block
        self.held = dict.fromkeys(owned)
        self.last_use: dict[Buffer, int] = {}
        for index, step in enumerate(block.steps):
            self.last_use.update(dict.fromkeys((*step.reads, *step.writes), index))
        self.last_use.update((view.buffer, len(block.steps)) for view in block.results)
        self.index = -1
        self.read_from: dict[Buffer, Cell] = {}
        self.destinations = _destinations(block.steps)
        self.loops: list[_Loop] = []
        """The loops around this block, outermost first."""

    def write(self) -> None:
        self.drop([buffer for buffer in self.held if buffer not in self.last_use])
        for self.index, step in enumerate(self.block.steps):  # noqa: B020
            self.program.blame(Site(step.node))
            with self.on_first_turn() if step.once else nullcontext(), timing(self.program, step):
                self.step(step)
                self.held.update(dict.fromkeys(step.writes))
            self.drop([buffer for buffer in (*step.reads, *step.writes) if self.is_dying(buffer)])
        self.index = len(self.block.steps)

    @contextmanager
    def on_first_turn(self) -> Iterator[None]:
        """The step keeps its place, so a loop of no turns neither pays for it nor fails in it."""
        program, loop = self.program, self.loops[-1]
        jump = program.emit(instructions.jump_if_zero, 0, loop.is_first)
        with program.scope():
            yield
        program.land(jump)

    def step(self, step: Step) -> None:
        if isinstance(step, Nest):
            self.allocate(step.writes, step.layout, not step.can_fail)
            self.launcher.nest(step.layout)
        elif isinstance(step, Product):
            self.product(step)
        elif isinstance(step, Control):
            (self.conditional if step.node.type == "If" else self.loop)(step)
        else:
            assert isinstance(step, Command)
            self.command(step)

    def is_dying(self, buffer: Buffer) -> bool:
        is_kept = bool(self.loops) and buffer in self.loops[-1].kept
        return buffer in self.held and self.last_use[buffer] == self.index and not is_kept

    def drop(self, buffers: Iterable[Buffer]) -> None:
        for buffer in buffers:
            if buffer in self.held:
                del self.held[buffer]
                self.program.emit(instructions.drop_block, self.program.block(buffer))

    def hand_over(self, buffer: Buffer, register: int, is_needed: bool = False) -> None:
        """Put the buffer's block in another register, moving it if this is its last use."""
        moves = self.is_dying(buffer) and not is_needed
        instruction = instructions.pass_block if moves else instructions.share_block
        self.program.emit(instruction, register, self.program.block(buffer))
        if moves:
            del self.held[buffer]

    def allocate(self, buffers: Sequence[Buffer], layout: Layout, may_update: bool) -> None:
        """Give each output memory: that of an input which is not needed again, if possible."""
        taken: set[Buffer] = set()
        # Variables choose first, so that each is updated where it lies.
        for buffer in sorted(buffers, key=lambda each: self.destination(each) is None):
            if buffer in self.held:
                continue
            self.held[buffer] = None
            cell = self.destination(buffer) if may_update else None
            candidates = [
                old
                for old in layout.overwritable.get(buffer, ())
                if self.is_dying(old)
                and old not in taken
                and self.read_from.get(old) in (None, cell)
            ]
            if candidates:
                old = max(candidates, key=self.read_from.__contains__)
                taken.add(old)
                self.reuse(buffer, old, cell, keep_contents=False)
            else:
                self.new(buffer)

    def destination(self, buffer: Buffer) -> Cell | None:
        cell, since = self.destinations.get(buffer, (None, 0))
        return cell if since <= self.index else None

    def new(self, buffer: Buffer) -> None:
        program = self.program
        program.emit(instructions.new_block, program.block(buffer), program.bytes_of(buffer))

    def reuse(self, buffer: Buffer, old: Buffer, cell: Cell | None, keep_contents: bool) -> None:
        program = self.program
        slot = NO_REGISTER if cell is None else self.slots[cell].block
        operands = program.block(buffer), program.bytes_of(buffer), program.block(old)
        program.emit(instructions.reuse_block, *operands, slot, keep_contents)

    def product(self, step: Product) -> None:
        result = step.outputs[0].buffer
        self.new(result)
        self.held[result] = None
        is_private = step.epilogue is not None and self.is_dying(result)
        layout = None if step.epilogue is None else step.epilogue.layout
        if step.epilogue is not None and layout is not None:
            # Other tiles are still reading the operands while an epilogue writes.
            operands = {view.buffer for view in step.inputs}
            safe = {k: [b for b in v if b not in operands] for k, v in layout.overwritable.items()}
            self.allocate(step.epilogue.writes, layout._replace(overwritable=safe), True)
        right = step.inputs[1].buffer
        cell = self.read_from.get(right)
        is_trained = cell is not None and self.slots[cell].is_assigned
        kept, steady = self.kept_panels(right), None if is_trained else cell
        self.launcher.product(
            step, layout, kept, steady, is_private=is_private, is_trained=is_trained
        )

    def kept_panels(self, buffer: Buffer) -> KeptPanels | None:
        cell = self.read_from.get(buffer)
        for loop in self.loops:
            if buffer in loop.captured:
                return loop.panels.setdefault(buffer, {})
            if cell is not None and cell in loop.steady:
                return loop.panels.setdefault(cell, {})
        return None

    def command(self, step: Command) -> None:
        program, node, action = self.program, step.node, step.action
        if action == "callback":
            exchange.call_back(program, step)
        elif action == "element":
            symbol, position = step.detail
            register = program.symbols.setdefault(symbol, program.register())
            program.element(step.inputs[0], position, register)
        elif action == "Require":
            requirement = node.attributes["requirement"]
            text = f"{node.attributes['subject']} {requirement.message}."
            site = Site(node, lambda s: text.format(*map(s.value_of, requirement.sizes)))
            program.require_a_zero(list(map(program.size, requirement.zeros)), site)
        elif action == "Sizes":
            buffer = step.outputs[0].buffer
            self.new(buffer)
            for position, size in enumerate(node.attributes["values"]):
                operands = program.size(size), program.block(buffer), position, buffer.dtype.size
                program.emit(instructions.store_element, *operands)
        elif action == "ReadVariableOp":
            self.read_variable(step.detail, step)
        elif action == "AssignVariableOp":
            slot, value = self.slots[step.detail], step.inputs[0]
            program.emit(instructions.drop_block, slot.block)
            self.hand_over(value.buffer, slot.block)
            self.move_sizes(zip(slot.sizes, value.shape, strict=True))
        elif action == "indices":
            self.launcher.check_gather(step)
        elif action == "RandomWords":
            self.new(step.outputs[0].buffer)
            self.launcher.random_words(step)
        elif action == "Greatest":
            self.new(step.outputs[0].buffer)
            self.launcher.greatest(step)
        elif action == "Unique":
            self.launcher.unique(step)
        elif action == "Scan":
            self.scan(step)
        elif action == "Scatter":
            self.scatter(step)
        else:
            write_list_op(program, step, self.is_sole_use(step), self.launcher.target)

    def is_sole_use(self, step: Step) -> bool:
        """Whether the step's first input is not used again, by this step or a later one."""
        buffer = step.inputs[0].buffer
        return self.is_dying(buffer) and step.reads.count(buffer) == 1

    def scatter(self, step: Command) -> None:
        program, table, result = self.program, step.inputs[0].buffer, step.outputs[0].buffer
        if self.is_sole_use(step):
            self.reuse(result, table, self.destination(result), keep_contents=True)
        else:
            operands = program.block(result), program.bytes_of(result), program.block(table)
            program.emit(instructions.copy_block, *operands)
        self.launcher.scatter(step)

    def scan(self, step: Command) -> None:
        source, result = step.inputs[0].buffer, step.outputs[0].buffer
        if self.is_sole_use(step) and not step.node.attributes["exclusive"]:
            self.reuse(result, source, None, keep_contents=False)
        else:
            self.new(result)
        self.launcher.scan(step)

    def read_variable(self, cell: Cell, step: Command) -> None:
        program, slot, value = self.program, self.slots[cell], step.outputs[0]
        explain = lambda _: cell.uninitialized_message()  # noqa: E731
        program.blame(Site(step.node, explain, errors.FailedPreconditionError))
        program.emit(instructions.share_block, program.block(value.buffer), slot.block)
        for size, source in zip(value.shape, slot.sizes, strict=True):
            if source is not None and (register := program.define(size)) is not None:
                program.emit(instructions.move, register, source)
        self.read_from[value.buffer] = cell

    def move_sizes(self, pairs: Iterable[tuple[int | None, Size]]) -> None:
        """Set registers all at once: a size may be a formula of the registers' old values."""
        program = self.program
        moves = [(target, program.size(size)) for target, size in pairs if target is not None]
        staged = [(target, program.register(), source) for target, source in moves]
        for _, between, source in staged:
            program.emit(instructions.move, between, source)
        for target, between, _ in staged:
            program.emit(instructions.move, target, between)

    def nested(self, block: Block, owned: Iterable[Buffer]) -> Assembler:
        inner = Assembler(self.launcher, self.slots, block, owned)
        inner.read_from, inner.loops = self.read_from, self.loops
        inner.write()
        return inner

    def leave(self, registers: Sequence[int], sizes: Sequence[Sequence[int | None]]) -> None:
        """End a nested block, with its results in `registers` and their open sizes in `sizes`."""
        program, results = self.program, self.block.results
        sources = {program.block(view.buffer) for view in results}
        staged = [program.temporary() if target in sources else target for target in registers]
        for position, (view, register) in enumerate(zip(results, staged, strict=True)):
            again = any(later.buffer is view.buffer for later in results[position + 1 :])
            self.hand_over(view.buffer, register, is_needed=again)
        for target, register in zip(registers, staged, strict=True):
            if target != register:
                program.emit(instructions.pass_block, target, register)
        self.move_sizes(_paired(sizes, results))

    def open_sizes(self, step: Control) -> list[list[int | None]]:
        return [list(map(self.program.define, view.shape)) for view in step.outputs]

    def branch_on(self, predicate: View) -> int:
        flag = self.program.register()
        self.program.element(predicate, 0, flag)
        return flag

    def measure_outputs(self, step: Control) -> None:
        for view, fact in zip(step.outputs, step.facts, strict=True):
            exchange.measure(self.program, view, fact)

    def conditional(self, step: Control) -> None:
        program, sizes = self.program, self.open_sizes(step)
        registers = [program.block(view.buffer) for view in step.outputs]
        # A branch that is the last to use a buffer may overwrite it.
        given = [buffer for buffer in dict.fromkeys(step.captured) if self.is_dying(buffer)]
        jump = program.emit(instructions.jump_if_zero, 0, self.branch_on(step.inputs[0]))
        for block in step.blocks:
            with program.scope():
                self.nested(block, given).leave(registers, sizes)
            skip = program.emit(instructions.jump, 0)
            program.land(jump)
            jump = skip
        program.land(jump)
        for buffer in given:
            del self.held[buffer]
        self.measure_outputs(step)

    def loop(self, step: Control) -> None:
        program, (cond, body) = self.program, step.blocks
        sizes = self.open_sizes(step)
        registers = [program.block(view.buffer) for view in step.outputs]
        for position, (view, register) in enumerate(zip(step.inputs, registers, strict=True)):
            for block in (cond, body):
                program.blocks[block.parameters[position].buffer] = register
            later = [*(x.buffer for x in step.inputs[position + 1 :]), *step.captured]
            self.hand_over(view.buffer, register, is_needed=view.buffer in later)
        self.move_sizes(_paired(sizes, step.inputs))
        self.loops.append(loop := _Loop(step, program.register()))
        program.emit(instructions.move, loop.is_first, program.size(1))
        pauses = program.register()
        program.emit(instructions.move, pauses, PAUSES)
        top, has_invariants = len(program.words), any(inner.once for inner in body.steps)
        if has_invariants:
            self.restart_after_pause(loop, pauses)
        self.measure_outputs(step)
        with program.scope():
            test = self.nested(cond, ())
            flag = self.branch_on(cond.results[0])
            test.drop([cond.results[0].buffer])
            exit_jump = program.emit(instructions.jump_if_zero, 0, flag)
            self.nested(body, [view.buffer for view in body.parameters]).leave(registers, sizes)
            if has_invariants:
                program.emit(instructions.move, loop.is_first, program.size(0))
            program.blame(Site(step.node))
            program.emit(variables.repeat, 8 * (top - len(program.words)))
        program.land(exit_jump)
        self.drop_kept(loop)
        for panels in self.loops.pop().panels.values():
            for register in itertools.chain.from_iterable(panels.values()):
                program.emit(instructions.drop_block, register)

    def restart_after_pause(self, loop: _Loop, pauses: int) -> None:
        """After a pause the next turn is a first one: another thread may have assigned."""
        program = self.program
        has_not_paused = program.emit(instructions.jump_if_equal, 0, pauses, PAUSES)
        program.emit(instructions.move, pauses, PAUSES)
        program.emit(instructions.move, loop.is_first, program.size(1))
        self.drop_kept(loop)
        program.land(has_not_paused)

    def drop_kept(self, loop: _Loop) -> None:
        for buffer in loop.kept:
            self.program.emit(instructions.drop_block, self.program.block(buffer))


def _paired(
    sizes: Sequence[Sequence[int | None]], views: Sequence[View]
) -> list[tuple[int | None, Size]]:
    # A value of unknown rank has no sizes to pass on.
    pairs = zip(sizes, views, strict=True)
    return [pair for targets, view in pairs for pair in zip(targets, view.shape, strict=False)]


def _destinations(steps: Sequence[Step]) -> dict[Buffer, tuple[Cell, int]]:
    """The variable that a buffer is assigned to, and the first step that may write it in place.

    From that step on, nothing can fail or look at the variable before the assignment.
    """
    found: dict[Buffer, tuple[Cell, int]] = {}
    last_touch: dict[Cell, int] = {}
    last_failure = 0
    for index, step in enumerate(steps):
        if step.can_fail:
            last_failure = index
        elif isinstance(step, Command) and isinstance(cell := step.detail, Cell):
            if step.inputs:
                since = max(last_failure, last_touch.get(cell, 0))
                found.setdefault(step.inputs[0].buffer, (cell, since))
            last_touch[cell] = index
    return found

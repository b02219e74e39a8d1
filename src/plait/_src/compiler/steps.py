"""The steps of a plan. This representation knows nothing of LLVM."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from plait._src.compiler.views import Buffer, View
from plait._src.core.facts import Fact
from plait._src.core.node import Node
from plait._src.shapes.sizes import Size

if TYPE_CHECKING:
    from plait._src.compiler.loops import Layout


class Step:
    """Something that the driver does."""

    def __init__(self, node: Node, inputs: Sequence[View], outputs: Sequence[View]) -> None:
        self.node, self.inputs, self.outputs = node, list(inputs), list(outputs)
        self.position = 0
        self.floor = -1
        """The position of the latest check or definition of a size, which this must follow."""
        self.once = False
        """In a loop's body: every turn would give the same, so only the first runs it."""
        self.producers: set[Step] = set()
        self.consumers: set[Step] = set()

    @property
    def reads(self) -> list[Buffer]:
        return [view.buffer for view in self.inputs if view.buffer.kind != "index"]

    @property
    def writes(self) -> list[Buffer]:
        return [view.buffer for view in self.outputs]

    @property
    def can_fail(self) -> bool:
        return True


class Statement(NamedTuple):
    """`target = operation(*operands)` at each point of a loop nest, whose shape every view has."""

    operation: str
    """An elementwise primitive, "Copy", "Pick", or a kind of reduction such as "sum"."""
    operands: tuple[View, ...]
    target: View
    node: Node
    failure: str | None = None
    per_row: bool = False
    """It runs once for each result of the nest's reductions, not at every point."""

    @property
    def reduces(self) -> bool:
        return self.operation.islower()

    def changed(self, change: Callable[[View], Any]) -> Statement | None:
        """With every view changed, unless `change` gives `None` for one."""
        views = [change(view) for view in (self.target, *self.operands)]
        if any(view is None for view in views):
            return None
        return self._replace(target=views[0], operands=tuple(views[1:]))


class Nest(Step):
    """Statements that share one nest of loops, and become one kernel."""

    layout: Layout
    """Set once fusion is over."""

    def __init__(self, statements: list[Statement], rows: View | None = None) -> None:
        super().__init__(statements[0].node, (), ())
        self.rows = rows
        """With reductions: a view whose stride is 0 on just the axes that they run along."""
        self.limit: Size | None = None
        """If axis 0 counts chunks of the first reduced axis: that axis's whole length."""
        self.restate(statements)

    def restate(self, statements: list[Statement]) -> None:
        self.statements = statements
        self.outputs = [statement.target for statement in statements]
        own = set(self.writes)
        self.inputs = [x for each in statements for x in each.operands if x.buffer not in own]

    @property
    def views(self) -> list[View]:
        return [view for each in self.statements for view in (each.target, *each.operands)]

    @property
    def shape(self) -> tuple[Size, ...]:
        return self.statements[0].target.shape

    @property
    def reduced_axes(self) -> list[int]:
        return [] if self.rows is None else [a for a, s in enumerate(self.rows.strides) if s == 0]

    @property
    def can_fail(self) -> bool:
        return any(statement.failure for statement in self.statements)


class Product(Step):
    """`Contract`. Each tile of the result goes through `epilogue` while it is still in cache."""

    def __init__(self, node: Node, left: View, right: View, result: View, batch_rank: int) -> None:
        super().__init__(node, [left, right], [result])
        self.batch_rank = batch_rank
        self.epilogue: Nest | None = None

    @property
    def reads(self) -> list[Buffer]:
        extra = [] if self.epilogue is None else self.epilogue.reads
        return super().reads + [buffer for buffer in extra if buffer is not self.outputs[0].buffer]

    @property
    def writes(self) -> list[Buffer]:
        return super().writes + ([] if self.epilogue is None else self.epilogue.writes)

    @property
    def can_fail(self) -> bool:
        return False


class Command(Step):
    """A step that needs no generated loops. `action` says which: an op's name, or one of these.

    "callback" runs the node's NumPy kernel. "element" loads the value of the symbol `detail`.
    "indices" checks those of a gather.
    """

    def __init__(
        self,
        action: str,
        node: Node,
        inputs: Sequence[View],
        outputs: Sequence[View],
        detail: Any = None,
    ) -> None:
        super().__init__(node, inputs, outputs)
        self.action, self.detail = action, detail

    @property
    def can_fail(self) -> bool:
        return self.action not in ("Sizes", "element", "ReadVariableOp", "AssignVariableOp")


class Block(NamedTuple):
    """Steps in running order. Parameters and results are whole buffers."""

    parameters: list[View]
    steps: list[Step]
    results: list[View]

    @property
    def free_buffers(self) -> list[Buffer]:
        """What the block reads from outside."""
        own = {view.buffer for view in self.parameters}
        own.update(buffer for step in self.steps for buffer in step.writes)
        read = [b for step in self.steps for b in step.reads] + [v.buffer for v in self.results]
        return [buffer for buffer in dict.fromkeys(read) if buffer not in own]


class Control(Step):
    """`If` with its two branches, or `While` with its condition and its body."""

    def __init__(
        self,
        node: Node,
        inputs: Sequence[View],
        outputs: Sequence[View],
        blocks: list[Block],
        facts: list[Fact],
    ) -> None:
        super().__init__(node, inputs, outputs)
        self.blocks, self.facts = blocks, facts
        self.captured = [buffer for block in blocks for buffer in block.free_buffers]

    @property
    def reads(self) -> list[Buffer]:
        return super().reads + self.captured


def all_steps(block: Block) -> Iterator[Step]:
    for step in block.steps:
        yield step
        if isinstance(step, Control):
            for inner in step.blocks:
                yield from all_steps(inner)

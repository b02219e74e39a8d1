"""Finding the loops that `Enter`, `Merge`, `Switch`, `NextIteration` and `Exit` nodes spell."""

from __future__ import annotations

import heapq
from collections.abc import Callable, Collection, Iterable, Sequence
from typing import TypeAlias

from plait._src.control.dataflow import kind_of, malformed, unsupported
from plait._src.core.node import Node
from plait._src.core.tensor import Tensor


class Frame:
    """One loop. To the steps around it, it looks like a node."""

    def __init__(self, parent: Frame | None) -> None:
        self.parent = parent
        self.steps: list[Step] = []
        self.enters: list[Node] = []
        self.merges: list[Node] = []
        """One for each loop variable."""
        self.exits: list[Node] = []
        self.conditions: list[Node] = []
        self.not_awaited: set[Node] = set()
        """Nodes outside that a part of the loop only waits for, though they need its results."""

    @property
    def inputs(self) -> list[Tensor]:
        return [enter.inputs[0] for enter in self.enters if not self.is_cut(enter)]

    @property
    def control_inputs(self) -> list[Node]:
        controls = [control for enter in self.enters for control in enter.control_inputs]
        return [control for control in controls if control not in self.not_awaited]

    @property
    def outputs(self) -> list[Tensor]:
        return [node.outputs[0] for node in self.exits]

    def is_cut(self, enter: Node) -> bool:
        return enter.inputs[0]._node in self.not_awaited

    def only_awaited(self) -> set[Node]:
        """The nodes outside whose values the loop does not use. A control edge into a loop is an
        `Enter` and an `Identity` that nothing reads."""
        steps = [*self.steps, *self.merges]
        read = {id(tensor) for step in steps for tensor in step.inputs}
        used = {
            tensor._node
            for step in steps
            if isinstance(step, Frame) or step.type != "Identity" or id(step.outputs[0]) in read
            for tensor in step.inputs
        }
        needed = {enter.inputs[0]._node for enter in self.enters if enter in used}
        return set(sources(self, ())) - needed

    def variable_of(self, exit_node: Node) -> int:
        """Which loop variable an `Exit` gives."""
        tensor = exit_node.inputs[0]
        while tensor._node.type == "Identity":
            tensor = tensor._node.inputs[0]
        if is_loop_switch(tensor._node) and tensor._index == 0:
            source = tensor._node.inputs[0]._node
            if source in self.merges:
                return self.merges.index(source)
        raise unsupported(exit_node, "plait runs a loop only if each Exit gives a loop variable.")

    def holds_any(self, nodes: Collection[Node]) -> bool:
        return any(s.holds_any(nodes) if isinstance(s, Frame) else s in nodes for s in self.steps)

    def steps_for(self, results: Collection[Node]) -> list[Step]:
        """The steps that one turn takes for these nodes, given the loop's variables."""
        owner = owners(self.steps)
        inner = [step for step in self.steps if isinstance(step, Frame)]
        pending = [owner[node] for node in results if node in owner]
        pending += [frame for frame in inner if frame.holds_any(results)]
        seen: set[Step] = set()
        while pending:
            step = pending.pop()
            if step not in seen:
                seen.add(step)
                is_switch = isinstance(step, Node) and is_loop_switch(step)
                before = [step.inputs[0]._node] if is_switch else sources(step, ())
                pending += [owner[node] for node in before if node in owner]
        return [step for step in self.steps if step in seen]


Step: TypeAlias = Node | Frame


def is_loop_switch(node: Node) -> bool:
    return kind_of(node) == "Switch" and kind_of(node.inputs[1]._node) == "LoopCond"


def sources(step: Step, given: Collection[int]) -> list[Node]:
    """The nodes that a step waits for, if the tensors with these ids have values."""
    return [x._node for x in step.inputs if id(x) not in given] + step.control_inputs


def owners(steps: Iterable[Step]) -> dict[Node, Step]:
    """The step that stands for each node which the others can read."""
    return {
        node: step for step in steps for node in (step.exits if isinstance(step, Frame) else [step])
    }


def with_frames(
    nodes: Sequence[Node], given: Collection[int], wanted: Iterable[Node]
) -> list[Step]:
    """`nodes` in a running order, with each loop as one step. No `wanted` node may be in a loop."""
    top = Frame(None)
    frames: dict[tuple[Frame, object], Frame] = {}
    seen_from: dict[Node, Frame] = {}
    for node in nodes:
        around = {seen_from[source] for source in sources(node, given) if source in seen_from}
        if any(id(tensor) in given for tensor in node.inputs):
            around.add(top)
        if len(around) > 1:
            raise malformed(
                node, "Its inputs come from different frames. A tensor in a loop cannot be fed."
            )
        frame, kind = around.pop() if around else top, kind_of(node)
        if kind == "Enter":
            key = frame, node.attributes["settings"].get("frame_name")
            if key not in frames:
                frames[key] = Frame(frame)
                frame.steps.append(frames[key])
            frame = frames[key]
            frame.enters.append(node)
        elif kind not in ("Exit", "LoopCond", "NextIteration") and not node.back_edges:
            frame.steps.append(node)
        elif frame.parent is None:
            raise malformed(node, f"This {node.type} is in no loop: no Enter comes before it.")
        elif kind == "Exit":
            frame.exits.append(node)
            frame = frame.parent
        elif kind == "Merge":
            frame.merges.append(node)
        else:
            frame.steps.append(node)
            frame.conditions += [node] * (kind == "LoopCond")
        seen_from[node] = frame
    for node in wanted:
        if seen_from.get(node, top) is not top:
            raise malformed(node, "It is inside a loop, so it cannot be fetched.")
    for frame in frames.values():
        _check(frame, seen_from)
        frame.steps = _in_order(frame.steps, given)
    return _in_order(top.steps, given) if frames else top.steps


def _check(frame: Frame, seen_from: dict[Node, Frame]) -> None:
    if len(frame.conditions) != 1:
        raise unsupported(frame.enters[0], "plait runs a frame only if it has one LoopCond.")
    for merge in frame.merges:
        (start, *more), (again, *others) = merge.inputs, merge.back_edges.values()
        if more or others or start._node not in frame.enters:
            raise unsupported(merge, "A loop's Merge must join one Enter and one NextIteration.")
        if seen_from.get(again._node) is not frame:
            raise malformed(merge, "Its NextIteration is in another frame.")
        if again.dtype.base_dtype is not start.dtype.base_dtype:
            raise malformed(merge, f"It joins {start.dtype.name} and {again.dtype.name}.")


def _in_order(steps: list[Step], given: Collection[int]) -> list[Step]:
    """The same order, but a loop waits for all its inputs, and its readers for the whole loop."""
    owner = owners(steps)
    before = {step: {owner[n] for n in sources(step, given) if n in owner} for step in steps}
    if len(order := _sorted(before)) < len(steps):
        placed = set(order)
        stuck = [step for step in steps if isinstance(step, Frame) and step not in placed]
        for frame in stuck:
            _release(frame, before, owner, given)
        if len(order := _sorted(before)) < len(steps):
            raise unsupported(stuck[0].enters[0], "A loop needs a value that comes from its Exit.")
    return order


def _readers(before: dict[Step, set[Step]]) -> dict[Step, list[Step]]:
    readers: dict[Step, list[Step]] = {step: [] for step in before}
    for step, others in before.items():
        for other in others:
            readers[other].append(step)
    return readers


def _sorted(before: dict[Step, set[Step]]) -> list[Step]:
    """The steps that are on no cycle and after none."""
    steps, readers = list(before), _readers(before)
    place = {step: index for index, step in enumerate(steps)}
    waiting = {step: len(others) for step, others in before.items()}
    ready, order = [place[step] for step in steps if not waiting[step]], []
    while ready:
        order.append(steps[heapq.heappop(ready)])
        for reader in readers[order[-1]]:
            waiting[reader] -= 1
            if not waiting[reader]:
                heapq.heappush(ready, place[reader])
    return order


def _reached(start: Step, neighbours: Callable[[Step], Iterable[Step]]) -> set[Step]:
    found, pending = {start}, [start]
    while pending:
        fresh = set(neighbours(pending.pop())) - found
        found |= fresh
        pending += fresh
    return found


def _release(
    frame: Frame, before: dict[Step, set[Step]], owner: dict[Node, Step], given: Collection[int]
) -> None:
    """Drop the control edges by which a loop waits for what its own results lead to.

    TensorFlow lets each variable run ahead of the others, so a gradient's counter and stacks can
    wait for the loop that they are added to. Here the loop runs whole, and first.
    """
    later = _reached(frame, _readers(before).__getitem__)
    frame.not_awaited = {node for node in frame.only_awaited() if owner.get(node) in later}

    def needs(step: Step) -> set[Step]:
        nodes = [tensor._node for tensor in step.inputs if id(tensor) not in given]
        # An edge from a branch's pivot decides whether a node runs at all.
        nodes += filter(_is_pivot, step.control_inputs)
        return {owner[node] for node in nodes if node in owner}

    for step in _reached(frame, needs):
        before[step] -= (before[step] & later) - needs(step)


def _is_pivot(node: Node) -> bool:
    return kind_of(node.inputs[0]._node if node.type == "Identity" else node) == "Switch"

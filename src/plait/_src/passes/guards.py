"""Finding the conditionals that `Switch` and `Merge` nodes spell.

A step's guards are the outcomes of predicates under which it runs. Neighbouring steps that depend
on one predicate become one `Conditional`. A branch may be taken up again later, as in the
gradients that TensorFlow writes, and then the tensors that it needs escape from the first part.
"""

from __future__ import annotations

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from typing import TypeAlias

from plait._src.control.dataflow import kind_of, unsupported
from plait._src.core.graph import is_reference
from plait._src.core.node import Node
from plait._src.core.tensor import Tensor
from plait._src.passes.frames import Frame, Step, is_loop_switch, owners, sources

Guards: TypeAlias = tuple[tuple[int, bool], ...]
"""Pairs of a predicate's `id` and its outcome, outermost first."""


@dataclass(eq=False)
class Conditional:
    predicate: Tensor
    members: list[Step] = field(default_factory=list)
    merges: list[Node] = field(default_factory=list)
    sides: dict[bool, list[Step | Conditional]] = field(default_factory=dict)
    escaping: dict[bool, list[Tensor]] = field(default_factory=dict)


class Guarded:
    """The guards of some steps, which are in a running order and in one frame."""

    def __init__(self, steps: Sequence[Step], given: Collection[int]) -> None:
        self.given, self.owner = given, owners(steps)
        self.predicates: dict[int, Tensor] = {}
        self.of_step: dict[Step, Guards] = {}
        self.choices: dict[Node, dict[bool, int]] = {}
        """For a `Merge`: which input it gives for each outcome. One that has no choice has one."""
        self.deciders: dict[Step, int] = {}
        """The predicate of each `Switch`, and of each `Merge` that has a choice."""
        for step in steps:
            self.of_step[step] = self._guards(step)
        self.live = [step for step in steps if not _never(self.of_step[step])]

    def of_tensor(self, tensor: Tensor) -> Guards:
        step = None if id(tensor) in self.given else self.owner.get(tensor._node)
        if step is None:
            return ()
        if step in self.deciders and step not in self.choices:
            return _union([self.of_step[step], ((self.deciders[step], bool(tensor._index)),)])
        return self.of_step[step]

    def _guards(self, step: Step) -> Guards:
        inputs = [self.of_tensor(tensor) for tensor in step.inputs]
        if isinstance(step, Node) and kind_of(step) == "Merge":
            return self._merged(step, inputs)
        if isinstance(step, Node) and kind_of(step) == "ControlTrigger":
            # It runs whether the nodes before it do or not.
            return ()
        if isinstance(step, Node) and kind_of(step) == "Switch":
            if is_loop_switch(step):
                return ()
            predicate = self._behind_identities(step.inputs[1])
            self.predicates[id(predicate)], self.deciders[step] = predicate, id(predicate)
            inputs.reverse()
        awaited = [self.owner.get(control) for control in step.control_inputs]
        return _union(inputs + [self.of_step[each] for each in awaited if each in self.of_step])

    def _behind_identities(self, tensor: Tensor) -> Tensor:
        while id(tensor) not in self.given and tensor._node.type == "Identity":
            if is_reference(tensor._node.inputs[0]):
                break
            tensor = tensor._node.inputs[0]
        return tensor

    def _merged(self, merge: Node, inputs: list[Guards]) -> Guards:
        live = [index for index, guards in enumerate(inputs) if not _never(guards)] or [0]
        first, last = inputs[live[0]], inputs[live[-1]]
        if all(set(inputs[index]) == set(first) for index in live):
            self.choices[merge] = {True: live[0]}
            return first
        differing = set(first) ^ set(last)
        if len(live) != 2 or len(differing) != 2 or not _never(tuple(differing)):
            raise unsupported(
                merge, "plait runs a Merge only if it joins the two sides of one predicate."
            )
        ((predicate, outcome),) = differing & set(first)
        self.deciders[merge] = predicate
        self.choices[merge] = {outcome: live[0], not outcome: live[1]}
        return tuple(guard for guard in first if guard not in differing)

    def arranged(
        self, steps: Sequence[Step], wanted: Iterable[Tensor], depth: int = 0
    ) -> list[Step | Conditional]:
        """`steps`, which share their first `depth` guards, with the others in conditionals."""
        items = self._grouped(steps, depth)
        needed = {id(tensor): tensor for tensor in wanted}
        for item in reversed(items):
            if isinstance(item, Conditional):
                merged = [tensor for merge in item.merges for tensor in merge.inputs]
                for outcome in (True, False):
                    side = [s for s in item.members if self.of_step[s][depth][1] is outcome]
                    escaping = [x for step in side for x in step.outputs if id(x) in needed]
                    item.escaping[outcome] = escaping
                    item.sides[outcome] = self.arranged(side, escaping + merged, depth + 1)
            for step in [*item.members, *item.merges] if isinstance(item, Conditional) else [item]:
                keys = [key for key, _ in self.of_step[step]]
                keys += [self.deciders[step]] if step in self.deciders else []
                needed.update((key, self.predicates[key]) for key in keys)
                needed.update((id(tensor), tensor) for tensor in step.inputs)
        return items

    def _grouped(self, steps: Sequence[Step], depth: int) -> list[Step | Conditional]:
        """A step in a branch waits until something outside its conditional needs it."""
        items: list[Step | Conditional] = []
        waiting: dict[int, Conditional] = {}
        held: dict[Step, int] = {}

        def release(key: int) -> None:
            items.append(conditional := waiting.pop(key))
            for step in (*conditional.members, *conditional.merges):
                del held[step]

        for step in steps:
            guards = self.of_step[step]
            is_member = len(guards) > depth
            has_choice = isinstance(step, Node) and len(self.choices.get(step, ())) > 1
            own = guards[depth][0] if is_member else self.deciders[step] if has_choice else None
            for node in sources(step, self.given):
                source = self.owner.get(node)
                if source in held and (held[source] != own or len(self.of_step[source]) == depth):
                    release(held[source])
            if own is None:
                # An effect stays after the branches that came before it.
                if isinstance(step, Frame) or step.definition.effectful:
                    for key in [key for key, each in waiting.items() if each.merges]:
                        release(key)
                items.append(step)
                continue
            if is_member and own in waiting and waiting[own].merges and self._is_done(waiting[own]):
                release(own)
            conditional = waiting.setdefault(own, Conditional(self.predicates[own]))
            held[step] = own
            if is_member:
                conditional.members.append(step)
            else:
                assert isinstance(step, Node)
                conditional.merges.append(step)
        return items + list(waiting.values())

    def _is_done(self, conditional: Conditional) -> bool:
        """Whether each member has its readers, so that what follows is another conditional."""
        steps = [*conditional.members, *conditional.merges]
        read = {self.owner.get(node) for step in steps for node in sources(step, self.given)}
        return read.issuperset(conditional.members)


def _union(several: list[Guards]) -> Guards:
    longest = max(several, key=len, default=())
    if all(guards == longest[: len(guards)] for guards in several):
        return longest
    return tuple(dict.fromkeys(guard for guards in (longest, *several) for guard in guards))


def _never(guards: Guards) -> bool:
    return len(dict(guards)) < len(guards)

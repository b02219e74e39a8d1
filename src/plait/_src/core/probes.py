"""Finding out how a shape rule uses its inputs, by running it on probe symbols.

Rules keep no record of where a size goes, so building a graph pays nothing for explanations.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from plait._src.core import dtypes
from plait._src.core.facts import Fact, can_carry_values
from plait._src.core.inference import Inference, infer
from plait._src.core.node import Node, flatten, map_arguments
from plait._src.core.tensor import fact_of
from plait._src.shapes import proofs, sizes
from plait._src.shapes.requirements import Requirement, is_gap
from plait._src.shapes.sizes import Function, Size, Symbol

if TYPE_CHECKING:
    from plait._src.core.registry import Op

SIZE, ELEMENT, RANK = "size", "element", "rank"
ITEM_SIZE, ITEM_RANK, LENGTH = "item size", "item rank", "length"
"""The numbers that a fact has. Items are what a variable or a tensor list holds."""

_MOST_OPERANDS = 64
_MOST_ATTEMPTS = 100
"""These keep the search linear for an op with very many inputs."""


class Slot(NamedTuple):
    """One number of one of an op's inputs, which are counted with their lists spliced in."""

    operand: int
    kind: str
    position: int = 0


def numbers(fact: Fact, kind: str) -> Sequence[Any]:
    """The numbers of one kind that `fact` has. An unknown rank is `None`."""
    if kind == SIZE:
        return fact.shape or ()
    if kind == RANK:
        return (fact.rank,)
    if kind == ELEMENT:
        is_small = fact.dtype in dtypes.INDICES and can_carry_values(fact)
        return (is_small and fact.sizes()) or ()
    content = fact.content
    if content is None:
        return ()
    if kind == ITEM_SIZE:
        return content.shape or ()
    if kind == ITEM_RANK:
        return (None if content.shape is None else len(content.shape),)
    return (content.length,) if fact.dtype is dtypes.variant else ()


def number(fact: Fact, kind: str, position: int) -> Any:
    found = numbers(fact, kind)
    return found[position] if position < len(found) else None


def all_sizes(facts: Iterable[Fact]) -> list[Any]:
    kinds = SIZE, ELEMENT, ITEM_SIZE, LENGTH
    return [size for fact in facts for kind in kinds for size in numbers(fact, kind)]


def with_numbers(fact: Fact, kind: str, values: Sequence[Any] | None) -> Fact:
    """`fact` with other numbers of one kind, or with none."""
    if kind in (SIZE, RANK):
        return Fact(fact.dtype, None if values is None else tuple(values), None, fact.content)
    if kind == ELEMENT:
        array = None if values is None else np.array(values, object).reshape(fact.shape)  # type: ignore[arg-type]
        return Fact(fact.dtype, fact.shape, array)
    assert fact.content is not None
    if kind == LENGTH:
        content = fact.content._replace(length=values[0] if values else sizes.symbol())
    else:
        content = fact.content._replace(shape=None if values is None else tuple(values))
    return Fact(fact.dtype, fact.shape, fact.value, content)


class Trial(NamedTuple):
    """One run of a rule, and what each probe in it stands for."""

    inference: Inference
    slots: dict[Symbol, Slot]
    values: dict[Symbol, Size]

    def real(self, size: Size) -> Size:
        return sizes.substitute(size, self.values)

    def refuted(self, message: str) -> Requirement | None:
        for requirement in self.inference.requirements:
            if requirement.message == message and all(
                proofs.equal(self.real(size), 0) is False for size in requirement.zeros
            ):
                return requirement
        return None

    def slots_in(self, formulas: Iterable[Size]) -> list[Slot]:
        used = {each for formula in formulas for each in sizes.symbols_of(formula)}
        return [slot for probe, slot in self.slots.items() if probe in used]


class _WatchedVector(Fact):
    """An integer vector of open length, which notes whether a rule takes its elements for sizes."""

    __slots__ = ("was_read",)

    def __init__(self, fact: Fact) -> None:
        super().__init__(fact.dtype, fact.shape or (sizes.symbol(),))
        self.was_read = False

    def sizes(self) -> None:
        self.was_read = True


class Application:
    """An op with the facts of its inputs."""

    def __init__(self, op: Op, arguments: Sequence[Any], attributes: dict[str, Any]) -> None:
        self.op, self.arguments, self.attributes = op, arguments, attributes
        self.facts: list[Fact] = flatten(arguments)

    def infer(self, changed: dict[int, Fact]) -> Inference | None:
        """The rule's answer with some inputs changed, or `None` if it has none for such inputs."""
        facts = (changed.get(operand, fact) for operand, fact in enumerate(self.facts))
        arguments = map_arguments(lambda _: next(facts), self.arguments)
        try:
            return infer(self.op, arguments, self.attributes, late=True)
        except (TypeError, ValueError, LookupError, ArithmeticError, AssertionError):
            return None

    def without(self, operand: int, kind: str) -> Inference | None:
        return self.infer({operand: with_numbers(self.facts[operand], kind, None)})

    def takes_as_shape(self, operand: int) -> bool:
        """Whether an input of open length has a size for each axis, so its length is a rank."""
        fact = self.facts[operand]
        is_open = fact.rank in (1, None) and not proofs.is_static(fact.shape)
        if self.op.runs_python or fact.dtype not in dtypes.INDICES or not is_open:
            return False
        watched = _WatchedVector(fact)
        self.infer({operand: watched})
        return watched.was_read

    def _slots(self, operand: int, *kinds: str) -> list[Slot]:
        # A negative number is a flag, such as the -1 of a reshape.
        return [
            Slot(operand, kind, position)
            for kind in kinds
            for position, size in enumerate(numbers(self.facts[operand], kind))
            if not is_gap(size) and not (isinstance(size, int) and size < 0)
        ]

    def _trial(self, slots: Iterable[Slot]) -> Trial | None:
        changed: dict[int, Fact] = {}
        probes: dict[Symbol, Slot] = {}
        values: dict[Symbol, Size] = {}
        for slot in sorted(slots):
            fact = changed.get(slot.operand, self.facts[slot.operand])
            row = list(numbers(fact, slot.kind))
            size = row[slot.position]
            # Rules treat 0 and 1 specially, so a probe admits them only if its size does.
            least = min(sizes.bounds(size)[0], 2)
            probe = Symbol(None, least if slot.kind == ELEMENT else max(least, 0))
            probes[probe], values[probe], row[slot.position] = slot, size, sizes.from_atom(probe)
            changed[slot.operand] = with_numbers(fact, slot.kind, row)
        inference = self.infer(changed)
        return None if inference is None else Trial(inference, probes, values)

    def probe(self, is_faithful: Callable[[Trial], bool]) -> Trial | None:
        """A run with as many probes as leave it faithful. A rule needs some numbers as they are."""
        chosen: list[Slot] = []
        best: Trial | None = None
        attempts = 0

        def add(slots: list[Slot]) -> bool:
            nonlocal best, attempts
            if not slots or attempts >= _MOST_ATTEMPTS:
                return False
            attempts += 1
            trial = self._trial(chosen + slots)
            try:
                if trial is None or not is_faithful(trial):
                    return False
            except ArithmeticError:
                return False
            chosen.extend(slots)
            best = trial
            return True

        def add_some(slots: list[Slot]) -> bool:
            return add(slots) or (len(slots) > 1 and sum(add([slot]) for slot in slots) > 0)

        operands = range(min(len(self.facts), _MOST_OPERANDS))
        shapes = [self._slots(operand, SIZE, ITEM_SIZE, LENGTH) for operand in operands]
        if not add([slot for slots in shapes for slot in slots]):
            for operand, slots in enumerate(shapes):
                (add if numbers(self.facts[operand], ELEMENT) else add_some)(slots)
        # A tensor whose shape is a probe has no elements to speak of.
        shaped = {slot.operand for slot in chosen}
        for operand in operands:
            if operand not in shaped:
                add_some(self._slots(operand, ELEMENT))
        return best

    def formula(
        self, output: int, kind: str, position: int, size: Size
    ) -> tuple[Size, Trial] | None:
        """One number of an output, which is `size`, in terms of the inputs' numbers."""

        def found(trial: Trial) -> Any:
            return number(trial.inference.facts[output], kind, position)

        trial = self.probe(lambda t: not is_gap(found(t)) and _agree(t.real(found(t)), size))
        return None if trial is None else (_simplest(found(trial), trial), trial)


def application_of(node: Node) -> Application:
    return Application(node.definition, map_arguments(fact_of, node.arguments), node.attributes)


def _agree(found: Size, size: Size) -> bool:
    """Whether these may be one size. A rule can give a tighter formula when it sees numbers."""
    if isinstance(found, int) or isinstance(size, int):
        return found == size
    return (
        found.symbols >= size.symbols
        and proofs.equal(found, size) is not False
        and (all(each.serial < size.serial for each in found.symbols))
    )


def _simplest(formula: Size, trial: Trial) -> Size:
    """`formula` without the arms that were not taken, the terms of 0 and the factors of 1."""
    replaced: dict[Any, Size] = {}

    def rebuilt(part: Size) -> Size:
        if isinstance(part, int):
            return part
        total: Size = 0
        for monomial, coefficient in part.terms.items():
            factors = [replaced.get(atom, sizes.from_atom(atom)) for atom in monomial]
            kept = [factor for factor in factors if trial.real(factor) != 1] or factors[:1]
            total += sizes.product(kept) * coefficient
        return total

    for function in sizes.functions_in(formula):
        replaced[function] = _taken(
            function, rebuilt(function.left), rebuilt(function.right), trial
        )
    formula = rebuilt(formula)
    if trial.real(formula) == 0:
        return formula
    return sizes.substitute(
        formula, {probe: 0 for probe, size in trial.values.items() if size == 0}
    )


def _taken(function: Function, left: Size, right: Size, trial: Trial) -> Size:
    whole = sizes.FUNCTIONS[function.kind](left, right)
    if function.kind == "floordiv":
        return left if trial.real(right) == 1 else whole
    if function.kind == "sealed":
        return whole
    value = trial.real(whole)
    arms = [arm for arm in (left, right) if trial.real(arm) == value]
    ages = {arm: min((s.serial for s in sizes.symbols_of(arm)), default=np.inf) for arm in arms}
    return min(arms, key=ages.__getitem__) if arms else whole

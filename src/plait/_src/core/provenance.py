"""Where a size came from, found by walking back through a graph that is already built."""

from __future__ import annotations

from typing import Any, NamedTuple

from plait._src.core import dtypes, seams
from plait._src.core.graph import FunctionGraph, bodies_of
from plait._src.core.locations import Location
from plait._src.core.node import Node
from plait._src.core.probes import (
    ELEMENT,
    ITEM_RANK,
    ITEM_SIZE,
    RANK,
    SIZE,
    Application,
    Slot,
    all_sizes,
    application_of,
    number,
    numbers,
)
from plait._src.core.size_names import reads_variable
from plait._src.core.tensor import Tensor, fact_of
from plait._src.shapes.requirements import is_gap
from plait._src.shapes.sizes import Size, Symbol, as_atom, symbols_of

MADE, CLAIMED, INPUT, VARIABLE, LOST = "made", "claimed", "input", "variable", "lost"
"""How a number began. The last three leave it unknown."""

DATA_DEPENDENT = frozenset({"Where", "Unique", "UniqueV2", "UniqueWithCounts", "DynamicPartition"})


class Place:
    """One number of one tensor. `probes` lists the kinds."""

    __slots__ = ("kind", "position", "tensor")

    def __init__(self, tensor: Tensor, kind: str, position: int = 0) -> None:
        self.tensor, self.kind, self.position = tensor, kind, position

    @property
    def value(self) -> Any:
        return number(fact_of(self.tensor), self.kind, self.position)

    @property
    def key(self) -> tuple[int, str, int]:
        return id(self.tensor), self.kind, self.position

    @property
    def is_rank(self) -> bool:
        return self.kind in (RANK, ITEM_RANK)

    def of(self, tensor: Tensor) -> Place:
        return Place(tensor, self.kind, self.position)


class Origin(NamedTuple):
    """The place where a number first appears."""

    place: Place
    how: str
    location: Location | None
    node: Node | None = None
    formula: Size | None = None
    parts: dict[Symbol, Place] | None = None
    """What the symbols of `formula` stand for."""
    causes: tuple[Place, ...] = ()
    """What made the node lose it, or what it was made from if there is no formula."""


class Tracer:
    """Follows numbers to their origins, and remembers what it learns on the way."""

    def __init__(self) -> None:
        self._origins: dict[tuple[int, str, int], tuple[Place, Origin]] = {}
        self._answers: dict[object, Any] = {}
        self._outside: dict[FunctionGraph, tuple[dict[int, Tensor], Node | None]] = {}

    def origin(self, place: Place) -> Origin:
        passed: dict[tuple[int, str, int], Place] = {}
        found: Place | Origin = place
        while isinstance(found, Place):
            if found.key in self._origins:
                found = self._origins[found.key][1]
            elif found.key in passed:
                # Once round a loop, and back where it started.
                found = Origin(found, MADE, found.tensor._node.location, found.tensor._node)
            else:
                passed[found.key] = found
                found = self.step(found)
        # The entry holds the place, so that its tensor's `id` is not reused.
        self._origins.update({key: (each, found) for key, each in passed.items()})
        return found

    def step(self, place: Place, heed_claim: bool = True) -> Place | Origin:
        """The place that this one has its number from, or else its origin."""
        tensor = place.tensor
        if tensor._value is not None:
            return _eager_origin(place)
        node = tensor._node
        if heed_claim and node.claimed_at is not None and self._is_claimed(place):
            return Origin(place, CLAIMED, node.claimed_at, node)
        if node.type in ("Placeholder", "PlaceholderWithDefault"):
            return self._enter(place, node)
        if node.type == "While":
            return _leave_loop(place, node)
        if node.type == "If" or "callee" in node.attributes:
            return _leave_branches(place, node)
        if node.type == "EnsureShape" and place.of(node.arguments[0]).value == place.value:
            return place.of(node.arguments[0])
        if node.definition.reference and node.arguments:
            held = place.of(node.arguments[0])
            is_same = held.value == place.value or not isinstance(place.value, int)
            if is_same and node.attributes.get("validate_shape", True):
                return held
        if place.kind in (ITEM_SIZE, ITEM_RANK):
            # A list's shape is that of what is put in it, however the rule merges the two.
            kind = SIZE if place.kind == ITEM_SIZE else RANK
            for operand, name in zip(node.inputs, operand_names(node), strict=True):
                item = Place(operand, kind, place.position)
                if name == "item" and place.value in (None, item.value):
                    return item
        if place.value is None:
            return self._unknown_rank(place, node)
        if place.is_rank:
            slot = self._remembered(place, node, _rank_source)
            return _place_of(slot, node) if slot else Origin(place, MADE, node.location, node)
        return self._through_rule(place, node)

    def unclaimed(self, place: Place) -> Place | Origin:
        """`step`, as it would have gone had there been no `set_shape` on the tensor."""
        tensor, node = place.tensor, place.tensor._node
        inference = application_of(node).infer({})
        if inference is not None and node.type != "Placeholder":
            tensor = Tensor(None, tensor.dtype)
            tensor._node, tensor._index = node, place.tensor._index
            tensor._fact = inference.facts[tensor._index]
        found = place.of(tensor) if tensor.ndim is not None else Place(tensor, RANK)
        return self.step(found, heed_claim=False)

    def _is_claimed(self, place: Place) -> bool:
        value, node = place.value, place.tensor._node
        if place.kind not in (SIZE, RANK) or value is None:
            return False
        if not isinstance(value, int):
            return bool(getattr(as_atom(value), "name", None)) and self._inferred(place) is None
        if node.type == "Placeholder" and isinstance(node.graph, FunctionGraph):
            outer = self._outside_of(node.graph)[0].get(id(place.tensor))
            return outer is None or place.of(outer).value != value
        return self._inferred(place) != value

    def _inferred(self, place: Place) -> Any:
        """What the node's rule gives for this place now, whatever was claimed of it since."""
        inference, index = application_of(place.tensor._node).infer({}), place.tensor._index
        if inference is None or index >= len(inference.facts):
            return None
        return number(inference.facts[index], place.kind, place.position)

    def _outside_of(self, body: FunctionGraph) -> tuple[dict[int, Tensor], Node | None]:
        """What the inputs of a body stand for, and the loop that it belongs to."""
        if body not in self._outside:
            outside = dict(getattr(body, "arguments", {}))
            outside.update({id(inner): outer for outer, inner in body.captures})
            around = body.outer.nodes if body.outer is not None and body.parameters else []
            loop = next((n for n in around if n.type == "While" and body in bodies_of(n)), None)
            if loop is not None:
                outside.update(zip(map(id, body.parameters), loop.arguments[0], strict=False))
            self._outside[body] = outside, loop
        return self._outside[body]

    def _enter(self, place: Place, node: Node) -> Place | Origin:
        graph, value = node.graph, place.value
        if isinstance(graph, FunctionGraph) and node.type == "Placeholder":
            outside, loop = self._outside_of(graph)
            outer = outside.get(id(place.tensor))
            is_traceable = outer is not None and (outer._value is None or _holder(outer))
            if outer is not None and is_traceable and place.of(outer).value == value:
                return place.of(outer)
            if loop is not None and place.kind in (ITEM_SIZE, ITEM_RANK) and value is not None:
                index = list(map(id, graph.parameters)).index(id(place.tensor))
                return place.of(loop.outputs[index])
            if graph.size_names is None and not isinstance(value, int):
                # A body is traced on sizes of its own, whether or not the loop changes them.
                causes = () if outer is None else (place.of(outer),)
                if loop is not None and causes and _is_kept(place, loop):
                    return causes[0]
                return Origin(place, LOST, (loop or node).location, loop or node, causes=causes)
        return Origin(place, MADE if isinstance(value, int) else INPUT, node.location, node)

    def _unknown_rank(self, place: Place, node: Node) -> Place | Origin:
        """Also for the open size of an item, which has no symbol to follow."""
        if place.kind != RANK:
            held = [place.of(x) for x in node.inputs if fact_of(x).content is not None]
            return held[0] if held else Origin(place, LOST, node.location, node)
        if not node.definition.runs_python:
            application = application_of(node)
            for index, operand in enumerate(node.inputs):
                if operand.ndim == 1 and application.takes_as_shape(index):
                    return Origin(place, LOST, node.location, node, causes=(Place(operand, SIZE),))
            for operand in node.inputs:
                if operand.ndim is None:
                    return place.of(operand)
        return self._lost(place, node)

    def _lost(self, place: Place, node: Node) -> Origin:
        handles = [x for x in node.inputs if x.dtype is dtypes.resource]
        if reads_variable(node) and place.kind != ELEMENT:
            made = self.origin(Place(handles[0], ITEM_RANK)).location if handles else None
            return Origin(place, VARIABLE, made or node.location, node)
        causes = [Place(x, RANK) for x in node.inputs if x.ndim is None]
        if node.definition.runs_python or (node.type in DATA_DEPENDENT and not place.position):
            causes = []
        return Origin(place, LOST, node.location, node, causes=tuple(causes[:1]))

    def _through_rule(self, place: Place, node: Node) -> Place | Origin:
        value = place.value
        if not isinstance(value, int) and _is_new(place, node):
            if node.type == "EnsureShape" and getattr(as_atom(value), "name", None):
                return Origin(place, CLAIMED, node.location, node)
            return self._lost(place, node)
        found = self._remembered(place, node, _formula)
        formula, slots = found or (None, {})
        parts = {probe: _place_of(slot, node) for probe, slot in slots.items()}
        if formula is not None and as_atom(formula) in parts:
            return parts[as_atom(formula)]  # type: ignore[index]
        if not isinstance(value, int):
            # A symbol that comes out as it went in was passed on, by whatever arithmetic.
            others = [] if parts else _places_in(node)
            for part in (*parts.values(), *others):
                if part.value == value:
                    return part
            if not parts:
                return _made_from(place, node, [])
        return Origin(place, MADE, node.location, node, formula if parts else None, parts)

    def _remembered(self, place: Place, node: Node, question: Any) -> Any:
        """Long graphs repeat themselves, so each question is put to a rule once."""
        if not node.arguments:
            return None
        facts = [fact_of(x) for x in node.inputs]
        inputs = [(x.dtype, x.shape, x.content, tuple(numbers(x, ELEMENT))) for x in facts]
        asked = place.tensor._index, place.kind, place.position, place.value
        key = (node.definition, asked, *inputs, *node.attributes.items())
        try:
            hash(key)
        except TypeError:
            return question(application_of(node), place)
        if key not in self._answers:
            self._answers[key] = question(application_of(node), place)
        return self._answers[key]


def _place_of(slot: Slot, node: Node) -> Place:
    return Place(node.inputs[slot.operand], slot.kind, slot.position)


def _places_in(node: Node) -> list[Place]:
    return [
        Place(operand, kind, position)
        for operand in node.inputs
        for kind in (SIZE, ELEMENT)
        for position in range(len(numbers(fact_of(operand), kind)))
    ]


def _formula(application: Application, place: Place) -> tuple[Size, dict[Symbol, Slot]] | None:
    found = application.formula(place.tensor._index, place.kind, place.position, place.value)
    if found is None:
        return None
    formula, trial = found
    return formula, {p: slot for p, slot in trial.slots.items() if p in symbols_of(formula)}


def _rank_source(application: Application, place: Place) -> Slot | None:
    """The first input that has this rank, and without which the rule would not know it."""
    for operand, fact in enumerate(application.facts[:8]):
        kind = RANK if fact.content is None else ITEM_RANK
        if number(fact, kind, 0) == place.value:
            inference = application.without(operand, kind)
            if inference and number(inference.facts[place.tensor._index], place.kind, 0) is None:
                return Slot(operand, kind)
    return None


def _holder(tensor: Tensor) -> Any:
    """The variable that an eager tensor is the handle or the present value of."""
    if tensor.dtype is dtypes.resource:
        return tensor._value.item()
    return seams.holder_of(tensor._value)


def _eager_origin(place: Place) -> Origin:
    how = MADE if isinstance(place.value, int) else VARIABLE
    return Origin(place, how, getattr(_holder(place.tensor), "location", None))


def _is_kept(parameter: Place, loop: Node) -> bool:
    graph: Any = parameter.tensor._node.graph
    ends = zip(graph.parameters, loop.arguments[0], loop.outputs, strict=False)
    return any(
        parameter.of(first).value == parameter.of(last).value
        for inner, first, last in ends
        if inner is parameter.tensor
    )


def _leave_loop(place: Place, node: Node) -> Place | Origin:
    index, body = place.tensor._index, node.attributes["body"]
    before, after = place.of(node.arguments[0][index]), place.of(body.results[index])
    if before.value == place.value:
        return before
    # A body is traced before it is known what its lists will hold.
    is_item = place.kind in (ITEM_SIZE, ITEM_RANK)
    if place.value is not None and (is_item or after.value == place.value):
        return after
    if _is_new(place, node):
        return _lost_in_bodies(place, node, [after])
    return _made_from(place, node, [before, after])


def _leave_branches(place: Place, node: Node) -> Place | Origin:
    results = [place.of(body.results[place.tensor._index]) for body in bodies_of(node)]
    for result in results:
        if result.value == place.value:
            return result
    return (_lost_in_bodies if _is_new(place, node) else _made_from)(place, node, results)


def _is_new(place: Place, node: Node) -> bool:
    """Whether the number is unknown, and not a formula of what the node was given."""
    given = all_sizes(map(fact_of, node.inputs))
    value = place.value
    return is_gap(value) or bool(symbols_of(value).difference(*map(symbols_of, given)))


def _lost_in_bodies(place: Place, node: Node, results: list[Place]) -> Origin:
    causes = () if place.kind == ELEMENT else tuple(results)
    return Origin(place, LOST, node.location, node, causes=causes)


def _made_from(place: Place, node: Node, sources: list[Place]) -> Origin:
    """For a number with no formula to show: `sources`, and the inputs that share its symbols."""
    symbols = symbols_of(place.value)
    shared = [part for part in _places_in(node) if symbols_of(part.value) & symbols]
    causes = [source for source in sources if source.value is not None] + shared
    return Origin(place, MADE, node.location, node, causes=tuple(causes))


def operand_names(application: Any) -> list[str]:
    """A name for each input of a node or an `Application`, such as `a` or `values[1]`."""
    op = application.definition if isinstance(application, Node) else application.op
    names = []
    for port, argument in zip(op.signature.inputs, application.arguments, strict=True):
        if type(argument) is list:
            names += [f"{port.name}[{index}]" for index in range(len(argument))]
        else:
            names.append(port.name)
    return names

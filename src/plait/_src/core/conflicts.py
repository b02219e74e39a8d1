"""Shape errors with two sides: the conflict, its line, and the line that each size came from."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from plait._src.core import dtypes, seams
from plait._src.core.explanations import arithmetic, line_of, loser
from plait._src.core.facts import Fact, fact_of_sizes
from plait._src.core.graph import Graph
from plait._src.core.locations import Location, located, user_location
from plait._src.core.node import Node, flatten, map_arguments
from plait._src.core.probes import (
    ELEMENT,
    ITEM_RANK,
    ITEM_SIZE,
    RANK,
    SIZE,
    Application,
    Slot,
    all_sizes,
    number,
    numbers,
    with_numbers,
)
from plait._src.core.provenance import LOST, Origin, Place, Tracer, operand_names
from plait._src.core.size_names import Names, names_for, names_of
from plait._src.core.tensor import Tensor, fact_of
from plait._src.shapes.requirements import Pattern, numbers_of
from plait._src.shapes.sizes import Size

if TYPE_CHECKING:
    from plait._src.core.registry import Op

SIDES = "\n\f"
"""Parts a conflict from its sides in a message whose line is yet to be put between them."""

_CLAIMS = "set_shape claims that {!r} has"
_ASSIGNMENTS = ("Assign", "AssignAdd", "AssignSub")
"""Their rules take a reference's shape as a pattern, which probes cannot see into."""
_MOST_SIDES = 4
_MOST_SUSPECTS = 16


def _culprits(application: Application) -> list[Slot]:
    """The numbers of the inputs that make the op impossible."""
    inference = application.infer({})
    if inference is None or inference.impossible is None:
        return []
    failed = next((r for r in inference.requirements if not r.zeros), None)
    if failed is not None:
        trial = application.probe(lambda trial: trial.refuted(failed.message) is not None)
        refuted = None if trial is None else trial.refuted(failed.message)
        if trial is not None and refuted is not None:
            slots = trial.slots_in(refuted.zeros) or trial.slots_in(refuted.sizes)
            if slots:
                return slots
    # The rule refused outright. An input is to blame if it matters that it is known.
    slots = []
    for operand, fact in enumerate(application.facts[:_MOST_SUSPECTS]):
        for kind in (ELEMENT, RANK if fact.content is None else ITEM_RANK):
            known = [size for size in numbers(fact, kind) if size is not None]
            other = application.without(operand, kind) if known else inference
            if other is None or other.impossible != inference.impossible:
                slots += [Slot(operand, kind, position) for position in range(len(known))]
                break
    if not slots and application.facts:
        # Inputs that share a wrong rank each hide the others' part.
        unknown = [with_numbers(fact, RANK, None) for fact in application.facts]
        other = application.infer(dict(enumerate(unknown)))
        if other is not None and other.impossible is None:
            return [Slot(0, RANK)]
    return slots


def _listed(words: Sequence[str]) -> str:
    return words[0] if len(words) == 1 else f"{', '.join(words[:-1])} and {words[-1]}"


class _Sides:
    """Words the sides of one error."""

    def __init__(self, names: Names) -> None:
        self.names, self.tracer = names, Tracer()

    def describe(self, name: str, fact: Fact, shows_value: bool = False) -> str:
        names, content = self.names, fact.content
        if content is not None and fact.dtype is dtypes.resource:
            return f"the variable is {names.typed(content.dtype, content.shape)}"
        if content is not None:
            return f"{name} is a list of {names.typed(content.dtype, content.shape)}"
        values = numbers(fact, ELEMENT) if shows_value else ()
        if not values:
            return f"{name} is {names.fact(fact)}"
        held = names.shape(tuple(values)) if fact.shape else names.size(values[0])
        return f"{name} is {names.fact(fact)} and holds {held}"

    def side(self, name: str, places: Sequence[Place], actual: Fact | None = None) -> list[str]:
        """One tensor, and where the numbers at `places` came from. A run gives `actual`."""
        fact = fact_of(places[0].tensor)
        head = self.describe(name, fact, places[0].kind == ELEMENT)
        if fact.shape is None:
            places = [Place(places[0].tensor, RANK)]
            if actual is not None and actual.shape is not None:
                head += f", and {self.names.shape(numbers_of(actual.shape))} in this run"
        groups: dict[tuple[Any, str], list[str]] = {}
        for place in places:
            origin = self.tracer.origin(place)
            if (line := line_of(origin)) is not None:
                subject, remark = self.subject(place, origin, actual)
                groups.setdefault((line, remark), []).append(subject)
        lines = []
        for (line, remark), subjects in groups.items():
            verb = "is" if len(subjects) == 1 else "are"
            lines += [f"its {_listed(subjects)} {remark.format(verb)}", f"  {line}"]
        return [f"{head}; {lines[0]}", *lines[1:]] if lines else [head]

    def subject(self, place: Place, origin: Origin, actual: Fact | None) -> tuple[str, str]:
        """What to call a number, and the rest of its sentence, with `{}` for the verb."""
        value = place.value
        if place.is_rank:
            is_lost = origin.how == LOST
            return "rank", f"was lost by {loser(origin)}, at" if is_lost else "{} from"
        subject = f"axis {place.position}" if value is None else self.names.size(value)
        remarks = [formula] if (formula := arithmetic(origin, self.names)) else []
        now = None if actual is None else number(actual, place.kind, place.position)
        if isinstance(now, int) and now != value:
            remarks.append(f"{now} in this run")
        text = "".join(f"{remark}, " for remark in remarks).replace("{", "{{").replace("}", "}}")
        return subject, "{} " + text + "from"

    def of_application(self, application: Application, tensors: Sequence[Tensor]) -> list[str]:
        slots, names = _culprits(application), operand_names(application)
        lines: list[str] = []
        operands = list(dict.fromkeys(slot.operand for slot in slots))
        for operand in operands[:_MOST_SIDES]:
            places = [Place(tensors[operand], *s[1:]) for s in slots if s.operand == operand]
            lines += self.side(names[operand], places, application.facts[operand])
        return lines

    def declared(self, name: str, pattern: Pattern, axis: int | None, line: Any) -> list[str]:
        """The side of a claim, which is a shape with no tensor."""
        what = "rank" if axis is None or pattern is None else pattern[axis]
        head = f"{name} is {self.names.shape(pattern)}"
        return [head] if line is None else [f"{head}; its {what} is from", f"  {line}"]


def _first_difference(left: Pattern, right: Pattern) -> int | None:
    """The first axis where two shapes have different numbers, or `None` for their ranks."""
    if left is None or right is None or len(left) != len(right):
        return None
    pairs = enumerate(zip(left, right, strict=True))
    differing = (i for i, (a, b) in pairs if type(a) is int and type(b) is int and a != b)
    return next(differing, None)


def _shape(tensor: Tensor) -> Pattern:
    """The shape of a tensor, or of what it holds if it is a handle or a list."""
    fact = fact_of(tensor)
    return fact.shape if fact.content is None else fact.content.shape


def _place(tensor: Tensor, axis: int | None) -> Place:
    rank, size = (RANK, SIZE) if fact_of(tensor).content is None else (ITEM_RANK, ITEM_SIZE)
    return Place(tensor, rank) if axis is None else Place(tensor, size, axis)


def _assignment_sides(sides: _Sides, variable: Tensor, value: Tensor) -> list[str]:
    declared, given = _shape(variable), _shape(value)
    axis = _first_difference(declared, given)
    if axis is None and declared is not None and (given is None or len(given) == len(declared)):
        # Only the run showed the conflict, so it is in an axis that the value leaves open.
        axes = [
            index
            for index, size in enumerate(declared)
            if type(size) is int and (given is None or given[index] != size)
        ]
    else:
        axes = [] if axis is None else [axis]
    return [
        line
        for name, tensor in (("the variable", variable), ("value", value))
        for line in sides.side(name, [_place(tensor, i) for i in axes] or [_place(tensor, None)])
    ]


def _sides(
    sides: _Sides, application: Application, tensors: Sequence[Tensor], line: Location | None
) -> list[str]:
    if application.op.name in _ASSIGNMENTS:
        return _assignment_sides(sides, *tensors)
    lines = sides.of_application(application, tensors)
    if application.op.name in ("EnsureShape", "PlaceholderWithDefault"):
        claim, shape = application.attributes["shape"], application.facts[0].shape
        axis = _first_difference(claim, shape)
        if axis is not None or len(claim or ()) != len(shape or ()):
            lines += sides.declared("the claim", claim, axis, line)
    return lines


def describe_conflict(
    conflict: str,
    graph: Graph | None,
    op: Op,
    arguments: Sequence[Any],
    attributes: dict[str, Any],
    location: Location | None,
) -> str:
    """The whole message for an op that cannot be applied to these tensors, eager or not."""
    application = Application(op, map_arguments(fact_of, arguments), attributes)
    sides, tensors = _Sides(names_of(graph)), flatten(arguments)
    conflict = sides.names.reword(conflict, all_sizes(application.facts))
    lines = _sides(sides, application, tensors, location)
    if graph is None and not lines:
        pairs = zip(operand_names(application), application.facts[:_MOST_SIDES], strict=False)
        lines = [sides.describe(name, fact) for name, fact in pairs]
    return "\n".join([located(conflict, location), *lines])


def describe_impossible(node: Node) -> str:
    """The whole message for a node that must fail if it ever runs."""
    assert node.impossible is not None
    return describe_conflict(
        node.impossible, node.graph, node.definition, node.arguments, node.attributes, node.location
    )


def describe_failure(conflict: str, node: Node, operands: Sequence[Any] | None) -> str:
    """The whole message for a plan's node whose op refused inputs with these facts."""
    origin = node.origin or node
    sides = _Sides(names_of(origin.graph))
    lines: list[str] = []
    if origin.type in _ASSIGNMENTS and " to have shape " in conflict:
        lines = _assignment_sides(sides, *origin.inputs)
    elif operands is not None and len(flatten(operands)) == len(origin.inputs):
        application = Application(origin.definition, operands, origin.attributes)
        if origin.type == "EnsureShape" and not origin.outputs:
            conflict, lines = _broken_claim(sides, conflict, origin, application.facts[0])
        else:
            lines = _sides(sides, application, origin.inputs, origin.location)
    return "\n".join([located(conflict, node.location), *lines, f"in node {node.name!r}"])


def _broken_claim(sides: _Sides, conflict: str, check: Node, actual: Fact) -> tuple[str, list[str]]:
    """For a check that a plan added, of a `set_shape` or of a number that `.shape` reported."""
    (tensor,), claim = check.inputs, check.attributes["shape"]
    node, axis = tensor._node, _first_difference(claim, actual.shape)
    wording = "EnsureShape needs its input to have"
    if node.claimed_at is None:
        conflict = conflict.replace(wording, f"The graph was built for {tensor.name!r} to have")
        return conflict, sides.side(tensor.name, [_place(tensor, axis)], actual)
    conflict = conflict.replace(wording, _CLAIMS.format(tensor.name))
    return conflict, _claim_sides(sides, tensor, claim, actual)


def _claim_sides(sides: _Sides, tensor: Tensor, claim: Pattern, actual: Fact) -> list[str]:
    axis = _first_difference(claim, actual.shape)
    found = sides.tracer.unclaimed(_place(tensor, axis))
    origin = sides.tracer.origin(found) if isinstance(found, Place) else found
    what = "rank" if axis is None else sides.names.size(number(actual, SIZE, axis))
    shown = sides.names.typed(actual.dtype, numbers_of(actual.shape))
    lines = [f"the tensor is {shown} in this run; its {what} is from", f"  {line_of(origin)}"]
    return lines + sides.declared("the claim", claim, axis, tensor._node.claimed_at)


def broken_claim(tensor: Tensor, actual: Fact) -> str:
    """The whole message for a value that does not fit what `set_shape` claimed of its tensor."""
    node, claim, sides = tensor._node, tensor.shape._sizes, _Sides(names_for(tensor))
    show = sides.names.shape
    conflict = (
        f"{_CLAIMS.format(tensor.name)} shape {show(claim)}, but it has {show(actual.shape)}."
    )
    lines = _claim_sides(sides, tensor, claim, actual)
    return "\n".join([located(conflict, node.claimed_at), *lines, f"in node {node.name!r}"])


def with_values(operands: Sequence[Any], value_of: Callable[[Size], Size]) -> list[Any]:
    """Facts with the numbers that their symbols had in a run."""

    def filled(fact: Fact) -> Fact:
        content = fact.content
        if content is not None:
            content = content._replace(length=value_of(content.length))
        if fact.constant is None and (values := numbers(fact, ELEMENT)):
            shape: Any = fact.shape
            return fact_of_sizes(fact.dtype, list(map(value_of, values)), shape)
        sizes = None if fact.shape is None else tuple(map(value_of, fact.shape))
        return Fact(fact.dtype, sizes, fact.value, content)

    return map_arguments(filled, operands)


def describe_misfit(conflict: str, sides: dict[str, Tensor]) -> str:
    """The message for a function's own check: two shapes that differ, or ranks that are wrong."""
    tensors = list(sides.values())
    axis = _first_difference(*map(_shape, tensors)) if len(tensors) == 2 else None
    graphs = [tensor._node.graph for tensor in tensors if tensor._value is None]
    words = _Sides(names_of(graphs[-1] if graphs else None))
    lines = [line for name, x in sides.items() for line in words.side(name, [_place(x, axis)])]
    return "\n".join([located(conflict, user_location()), *lines])


class Misfit(NamedTuple):
    """An argument that does not fit a function's signature."""

    name: str
    value: Any
    declared: Pattern
    axis: int | None = None
    """The axis at fault, if it has a name and not a number."""


def argument_sides(*misfits: Misfit) -> str:
    """What to append to the error for these arguments."""
    lines = []
    for name, value, declared, axis in misfits:
        axis = _first_difference(declared, value.shape._sizes) if axis is None else axis
        sides = _Sides(names_for(value) if type(value) is Tensor else Names())
        if type(value) is Tensor:
            lines += sides.side(name, [_place(value, axis)])
        line = getattr(declared, "location", None)
        lines += sides.declared(f"the signature of {name}", declared, axis, line)
    return SIDES + "\n".join(lines)


def refused_claim(tensor: Tensor, claim: Pattern) -> str:
    """The message for a `set_shape` that contradicts what is known."""
    sides, shape, here = _Sides(names_for(tensor)), fact_of(tensor).shape, user_location()
    show, axis = sides.names.shape, _first_difference(claim, shape)
    conflict = f"set_shape needs the tensor to have shape {show(claim)}, but it has {show(shape)}."
    lines = sides.side("the tensor", [_place(tensor, axis)])
    lines += sides.declared("the claim", claim, axis, here)
    return "\n".join([located(conflict, here), *lines])


def refused_feed(tensor: Tensor, shape: tuple[int, ...]) -> str:
    """The message for a value of this shape, which does not fit the tensor that it is fed for."""
    sides, here = _Sides(names_for(tensor)), user_location()
    axis = _first_difference(fact_of(tensor).shape, shape)
    conflict = (
        f"Cannot feed value of shape {shape} for Tensor {tensor.name!r}, "
        f"which has shape {tensor.shape}."
    )
    lines = sides.side(tensor.name, [_place(tensor, axis)])
    what = "rank" if axis is None else shape[axis]
    lines.append(f"the value is {sides.names.typed(tensor.dtype, shape)}; its {what} is from")
    lines.append(f"  {here}")
    return "\n".join([located(conflict, here), *lines])


seams.refused_claim = refused_claim

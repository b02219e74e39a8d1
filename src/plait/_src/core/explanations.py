"""Text that says where each size of a tensor came from."""

from __future__ import annotations

import re

from plait._src.core import dtypes
from plait._src.core.locations import Location
from plait._src.core.losses import advice_for
from plait._src.core.probes import ITEM_RANK, ITEM_SIZE, RANK, SIZE
from plait._src.core.provenance import CLAIMED, INPUT, LOST, MADE, VARIABLE, Origin, Place, Tracer
from plait._src.core.size_names import Names, Piece, names_for, names_for_variable, write
from plait._src.core.tensor import Tensor, fact_of
from plait._src.shapes.sizes import Atom, Symbol, as_atom, from_atom, functions_in

_MOST_STEPS = 8
"""How many steps of arithmetic are shown for one size. Where its symbols began is always shown."""
_DEEPEST = 6


def arithmetic(origin: Origin, names: Names) -> str | None:
    """How a size was computed, such as `64 + 32`, if that says more than the size does."""
    formula, parts = origin.formula, origin.parts
    if formula is None or not parts or any(f.kind == "sealed" for f in functions_in(formula)):
        return None

    def word(atom: Atom) -> Piece:
        if isinstance(atom, Symbol) and atom in parts:
            return names.piece(parts[atom].value)
        return names.piece(from_atom(atom))

    text = write(formula, word)[0]
    result = names.size(origin.place.value)
    is_rearranged = sorted(re.split(r"[ *]", text)) == sorted(re.split(r"[ *]", result))
    return None if is_rearranged else text


def line_of(origin: Origin) -> Location | str | None:
    if origin.location is None and origin.node is not None:
        return f"the node {origin.node.name!r}"
    return origin.location


def loser(origin: Origin) -> str:
    """The op that lost a size, by its own name and, for control flow, in plain words too."""
    kind = origin.node.type if origin.node else ""
    plain = {"If": "a branch (If)", "While": "a loop (While)", "Placeholder": "a loop (While)"}
    python = {"PyFunc": "py_func (PyFunc)", "EagerPyFunc": "py_function (EagerPyFunc)"}
    return {**plain, **python}.get(kind, kind)


def _is_named(origin: Origin) -> bool:
    value = origin.place.value
    return isinstance(value, str) or bool(getattr(as_atom(value), "name", None))


def _sentences(subject: str, origin: Origin, names: Names) -> list[str]:
    line, how, node = line_of(origin), origin.how, origin.node
    if line is None:
        return [f"{subject} is that of an eager tensor, which keeps no history"]
    if how == LOST and node is not None and node.type == "Placeholder":
        verb = "is that of a loop variable, from"
    elif how == LOST:
        verb = f"is unknown; it was lost by {loser(origin)}, at"
    elif how == VARIABLE:
        read = f" ({node.type})" if node else ""
        verb = f"is left open by a variable{read}, from"
    elif how == INPUT and not _is_named(origin):
        assert node is not None
        kind = "argument" if node.graph.building_function else "Placeholder"
        verb = f"is left open by the {kind} {node.name!r}, from"
    elif how == CLAIMED:
        verb = "is claimed at"
    else:
        formula = arithmetic(origin, names)
        return [f"{subject} is {formula}, from" if formula else f"{subject} is from", f"  {line}"]
    advice = [] if how == CLAIMED else [f"  {advice_for(origin)}"]
    return [f"{subject} {verb}", f"  {line}", *advice]


def _subject(place: Place, names: Names) -> str:
    if place.is_rank:
        return "the rank" if place.value is None else f"the rank, {place.value},"
    return "the size" if place.value is None else names.size(place.value)


def _history(start: Place, prefix: str, tracer: Tracer, names: Names) -> list[str]:
    """The origin of one number, and then, indented, those of the numbers that it is made of."""
    lines: list[str] = []
    shown: set[object] = set()
    pending: list[tuple[Place, int, Location | None]] = [(start, 0, None)]
    steps = 0
    while pending:
        place, depth, above = pending.pop()
        if steps > _MOST_STEPS and isinstance(place.value, int):
            continue
        origin = tracer.origin(place)
        # A loop's variable leads back to the loop, which has been spoken of by then.
        is_loop = origin.node is not None and origin.node.type == "While"
        key = origin.node if is_loop or origin.how == LOST else origin.place.key
        if key in shown:
            continue
        shown.add(key)
        sources = [*(origin.parts or {}).values(), *origin.causes]
        is_end = origin.how in (LOST, VARIABLE, INPUT) or not sources
        is_literal = origin.location == above and isinstance(place.value, int) and not sources
        if not depth or (not is_literal and (is_end or steps <= _MOST_STEPS)):
            steps += 1
            subject = ("" if depth else prefix) + _subject(place, names)
            indent = "  " * min(depth, _DEEPEST)
            lines += [indent + line for line in _sentences(subject, origin, names)]
        pending += [(source, depth + 1, origin.location) for source in reversed(sources)]
    return lines


def explain(tensor: Tensor) -> str:
    """The tensor's dtype and shape, and where each size came from."""
    tracer, names, fact = Tracer(), names_for(tensor), fact_of(tensor)
    if fact.content is not None and tensor.dtype is dtypes.resource:
        return _explain_variable(tensor, tracer, names_for_variable(tensor))
    lines = [names.fact(fact)]
    if not fact.shape:
        lines += _history(Place(tensor, RANK), "", tracer, names)
    for axis in range(fact.rank or 0):
        lines += _history(Place(tensor, SIZE, axis), f"axis {axis}: ", tracer, names)
    return "\n".join(lines)


def _explain_variable(handle: Tensor, tracer: Tracer, names: Names) -> str:
    content = fact_of(handle).content
    assert content is not None
    made = tracer.origin(Place(handle, ITEM_RANK))
    places = [Place(handle, ITEM_SIZE, axis) for axis in range(len(content.shape or ()))]
    shape = names.filled(content.shape, handle)
    lines = [names.typed(content.dtype, shape)]
    for place in places or [Place(handle, ITEM_RANK)]:
        how = MADE if isinstance(place.value, int) else VARIABLE
        axis = place.position
        subject = f"axis {axis}: {names.size(shape[axis])}" if shape else _subject(place, names)
        lines += _sentences(subject, Origin(place, how, made.location), names)
    return "\n".join(lines)

"""Runs or stages conditionals.

`branch`, `select` and `resume` return a function for the caller to call, so that a Python
condition adds none of plait's frames to the stack.
"""

from __future__ import annotations

import contextlib
import functools
import operator
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

from plait._src.control.bodies import Body, inside, keeps_effects
from plait._src.control.conditionals import make_if
from plait._src.core.locations import located, user_location
from plait._src.core.tensor import Tensor, fact_of
from plait._src.frontend.autograph import runs, values
from plait._src.frontend.autograph.failures import fails_when_run, raised_in, raising
from plait._src.frontend.autograph.jumps import NEVER, NEXT, Jump, make_jump
from plait._src.frontend.autograph.places import Contents, Place, Scope, places_of
from plait._src.frontend.autograph.sites import Exit
from plait._src.frontend.autograph.truths import known, truth
from plait._src.frontend.autograph.values import UNDEFINED, UNUSED, Mismatch
from plait._src.frontend.tape import watch_variables_of
from plait._src.ops.comparison import Equal

Block = Callable[[], Jump | None]
Builder = Callable[[Sequence[Tensor]], Any]
"""Makes a value from the outputs of the `If`."""

_BY_CONDITION = ("where a tensor condition holds", "where it does not")
_BY_JUMP = ("if this line is reached", "after an earlier break, continue or return")


@contextlib.contextmanager
def staging() -> Iterator[None]:
    """Mark exceptions that leave a staged statement: what they cut short cannot be caught."""
    try:
        yield
    except Exception as error:
        vars(error).setdefault("_left_staged_code", True)
        raise


class _Side(NamedTuple):
    graph: Body
    jump: Jump
    values: list[Any]
    copies: list[Any]
    """The values again, safe from the restoring of any containers in them."""


class _Merger:
    """Collects the pairs of tensors that the two branches will give."""

    def __init__(self, graphs: Sequence[Body]) -> None:
        self.graphs = graphs
        self.results: tuple[list[Tensor], list[Tensor]] = [], []

    def merge(self, first: Any, second: Any) -> Builder:
        first, second = runs.plain(first), runs.plain(second)
        if first is second:
            return lambda _: first
        if first is UNUSED or second is UNUSED:
            return self._one_sided(int(first is UNUSED), second if first is UNUSED else first)
        if runs.needs_run(first, second):
            kind, sides = runs.kind_of(first + second), []
            for graph, items in zip(self.graphs, (first, second), strict=True):
                with inside(graph):
                    sides.append(runs.folded(items, kind))
            return _structure(first, [self.merge(*sides)])
        parts = values.parts_of(first)
        if parts is not None:
            others = values.matching_parts(first, len(parts), second)
            like = first._or(second) if hasattr(type(first), "_or") else first
            return _structure(like, list(map(self.merge, parts, others)))
        if values.is_same(first, second):
            return lambda _: first
        dtype = values.common_dtype(first, second)
        for graph, value, results in zip(self.graphs, (first, second), self.results, strict=True):
            with inside(graph):
                results.append(values.as_tensor(value, dtype))
        output = operator.itemgetter(len(self.results[0]) - 1)
        if values.is_from_ints(first) and values.is_from_ints(second):
            return lambda outputs: values.marked_from_ints(output(outputs))
        return output

    def _one_sided(self, side: int, value: Any) -> Builder:
        value = runs.plain(value)
        parts = values.parts_of(value)
        if parts is not None:
            count = len(self.results[0])
            builders = [self._one_sided(side, part) for part in parts]
            if len(self.results[0]) > count:
                return _structure(value, builders)
        elif values.is_local(value, self.graphs[side]):
            with inside(self.graphs[1 - side]):
                self.results[1 - side].append(values.filler(fact_of(value)))
            self.results[side].append(value)
            return operator.itemgetter(len(self.results[0]) - 1)
        return lambda _: value


def _structure(like: Any, builders: list[Builder]) -> Builder:
    return lambda outputs: values.rebuilt(like, [build(outputs) for build in builders])


def _copied(value: Any) -> Any:
    if type(value) not in (list, tuple, dict):
        return value
    return values.rebuilt(value, [_copied(part) for part in values.parts_of(value) or ()])


def _trace(name: str, block: Block, places: list[Place], guarded: bool) -> _Side:
    before = [place.get() for place in places]
    graph = Body(name)
    graph.scopes.name = graph.outer.get_name_scope() if graph.outer else ""
    with inside(graph):
        try:
            jump = block() or NEXT
        except Exception as error:
            # A handler could catch it in Python, but not once it is an op.
            if guarded or not fails_when_run(error):
                raise
            jump = NEVER
    after = [place.get() for place in places]
    copies = after
    if any(isinstance(place, Contents) for place in places):
        copies = [
            v if isinstance(p, Contents) else _copied(v) for p, v in zip(places, after, strict=True)
        ]
    for index, place in enumerate(places):
        if place.is_log(before[index], after[index]):
            after[index] = _LOG
        else:
            place.set(before[index])
    return _Side(graph, jump, after, copies)


_LOG = object()


def _merge_place(merger: _Merger, place: Place, index: int, sides: Sequence[_Side]) -> Builder:
    first, second = (side.values[index] for side in sides)
    if first is second:
        return lambda _: first
    if not place.own and runs.needs_run(first, second):
        raise Mismatch(first, second)
    if place.captured:
        with contextlib.suppress(Mismatch):
            return merger.merge(*[s.copies[index] if s.jump.ways else UNUSED for s in sides])
    needed = [bool(side.jump.ways & place.live) for side in sides]
    if not any(needed):
        return lambda _: UNDEFINED
    kept = [
        side.copies[index] if need else UNUSED for side, need in zip(sides, needed, strict=True)
    ]
    return merger.merge(*kept)


def stage_if(
    predicate: Tensor,
    then: Block,
    orelse: Block,
    places: list[Place],
    guarded: bool = False,
    times: tuple[str, str] = _BY_CONDITION,
) -> Jump | None:
    """Trace both blocks from the same state, and leave in each place what the `If` gives."""
    with staging():
        sides = _trace("then", then, places, guarded), _trace("else", orelse, places, guarded)
        left, right = (side.jump for side in sides)
        ways = left.ways | right.ways
        merger = _Merger([side.graph for side in sides])
        builders = []
        subject, line = "The value returned", None
        try:
            value = merger.merge(left.value, right.value)
            code = merger.merge(left.code, right.code)
            for index, place in enumerate(places):
                subject, line = place.text, place.line
                if not any(side.values[index] is _LOG for side in sides):
                    builders.append((place, _merge_place(merger, place, index, sides)))
        except Mismatch as mismatch:
            raise mismatch.explained(subject, times, line) from None
        for side, results in zip(sides, merger.results, strict=True):
            side.graph.finish(results, keeps_effects(side.graph))
            watch_variables_of(side.graph)
        outputs = make_if(predicate, sides[0].graph, sides[1].graph, "cond")
    if not ways:
        raise raising(raised_in(sides[0].graph))
    for place, build in builders:
        place.set(build(outputs))
    return make_jump(ways, code(outputs), value(outputs))


def branch(test: bool | Tensor, then: Block, orelse: Block, scope: Scope) -> Block:
    answer = known(test)
    if answer is not None:
        return then if answer else orelse
    return functools.partial(stage_if, test, then, orelse, places_of(scope), scope[0].guarded)  # type: ignore[arg-type]


def resume(jump: Jump | None, rest: Block, scope: Scope, *hidden: Place) -> Block:
    """Run what follows a statement, in the cases where that did not jump."""
    if jump is None:
        return rest
    if Exit.NEXT not in jump.ways:
        return lambda: jump
    taken = make_jump(jump.ways - NEXT.ways, jump.code, jump.value)
    places = [*places_of(scope), *hidden]
    predicate = Equal(jump.code, NEXT.code)
    return lambda: stage_if(predicate, rest, lambda: taken, places, scope[0].guarded, _BY_JUMP)


def select(
    test: bool | Tensor, then: Callable[[], Any], orelse: Callable[[], Any]
) -> Callable[[], Any]:
    answer = known(test)
    if answer is not None:
        return then if answer else orelse
    result = Place("The value of this expression")
    stage_if(test, lambda: result.set(then()), lambda: result.set(orelse()), [result])  # type: ignore[arg-type]
    return result.get


def and_(left: Any, right: Callable[[], Any]) -> Any:
    return select(truth(left), right, lambda: left)()


def or_(left: Any, right: Callable[[], Any]) -> Any:
    return select(truth(left), lambda: left, right)()


_COMPARISONS: dict[str, Callable[[Any, Any], Any]] = {
    "Eq": operator.eq,
    "NotEq": operator.ne,
    "Lt": operator.lt,
    "LtE": operator.le,
    "Gt": operator.gt,
    "GtE": operator.ge,
    "Is": operator.is_,
    "IsNot": operator.is_not,
    "In": lambda item, container: item in container,
    "NotIn": lambda item, container: item not in container,
}


def compare(left: Any, name: str, operand: Callable[[], Any], *links: Any) -> Any:
    """A chain of comparisons, which evaluates each operand at most once."""
    right = operand()
    outcome = _COMPARISONS[name](left, right)
    return and_(outcome, lambda: compare(right, *links)) if links else outcome


def result(jump: Jump | None) -> Any:
    """What a function returns, given how its body was left."""
    if jump is None:
        return None
    if Exit.NEXT in jump.ways and jump.value is not None:
        message = (
            "A tensor decides whether this function returns a value or reaches its end. "
            "Add a `return` with a value of the same kind there."
        )
        raise ValueError(located(message, user_location()))
    return jump.value

"""Runs `while` and `for` loops in Python for as long as it can, and stages them from there on."""

from __future__ import annotations

import contextlib
import functools
import itertools
from collections.abc import Callable, Sequence, Sized
from typing import Any

from plait._src.control.bodies import Body, inside, loosened
from plait._src.core import dtypes
from plait._src.core.conversion import is_tensor_like
from plait._src.core.graph import current_graph
from plait._src.core.locations import located, user_location
from plait._src.core.tensor import Tensor, fact_of
from plait._src.frontend.autograph import runs, values
from plait._src.frontend.autograph.branches import Block, resume, staging
from plait._src.frontend.autograph.carrying import Leaf, Tree
from plait._src.frontend.autograph.failures import fails_when_run
from plait._src.frontend.autograph.iteration import Rows, rows_of, shorter, stream_of
from plait._src.frontend.autograph.jumps import NEXT, Jump, make_jump, redirected
from plait._src.frontend.autograph.places import (
    Attribute,
    Contents,
    Place,
    Scope,
    Stores,
    places_of,
    watching_stores,
)
from plait._src.frontend.autograph.sites import Exit
from plait._src.frontend.autograph.values import UNDEFINED, UNUSED, Mismatch
from plait._src.frontend.control_flow import while_loop
from plait._src.frontend.scopes import entered_name_scope, get_current_name_scope
from plait._src.ops.casting import Cast
from plait._src.ops.comparison import Equal
from plait._src.ops.logic import LogicalAnd

Limit = Callable[[], Any] | None

MOST_UNROLLED = 1000
"""How far an iterator of unknown length is followed once only a tensor can end the loop."""

_TIMES = ("before a loop that tensors control", "after an iteration")


class _Widened(Exception):
    """The body has to be traced again."""


class _RankChanged(ValueError):
    """A Python number became an array. It is better to start after the first iteration."""


class _StagedLoop:
    def __init__(
        self,
        condition: Callable[[], Any],
        step: Block,
        places: list[Place],
        entry: Jump,
        scope: Scope,
    ) -> None:
        self.condition, self.step, self.entry = condition, step, entry
        self.guarded = scope[0].guarded
        self.code = Place("The way that the loop ended", entry.code)
        # `while_loop` needs a variable, which an endless loop may otherwise lack.
        self.code.likely_changes = scope[0].jumps or condition() is True
        self.returned = Place("The value returned", entry.value, [Exit.RETURN])
        self.places = [*places, self.code, self.returned]
        self.start = {place: place.get() for place in self.places}
        self.lenient = {place for place in places if place.captured}
        """Places that are carried for the sake of nested functions, if they can be."""
        self.shared = {
            id(p.container) for p in places if isinstance(p, Contents) and type(p.container) is list
        }
        self.trees = {place: self._tree(place) for place in self.places}
        self.ways = entry.ways - NEXT.ways
        self.numbers_settled = False
        self.may_peel = False
        self.adopted: set[tuple[type, str]] = set()

    def _tree(self, place: Place) -> Tree:
        if place in self.lenient or place.live & self.entry.ways:
            return Tree(self.start[place], place.likely_changes, shared=self.shared)
        return Tree(UNUSED, False)

    def _prepare(self) -> None:
        for tree in self.trees.values():
            tree.prepare()

    def _leaves(self) -> list[Leaf]:
        return [leaf for tree in self.trees.values() for leaf in tree.carried()]

    def _enter(self, tensors: Sequence[Any]) -> None:
        for leaf, tensor in zip(self._leaves(), tensors, strict=True):
            leaf.current = leaf.next = tensor
        for place, tree in self.trees.items():
            value = tree.value()
            place.set(UNDEFINED if value is UNUSED and place is not self.returned else value)

    def _test(self, *tensors: Tensor) -> Any:
        self._enter(tensors)
        condition, code = self.condition(), self.code.get()
        if type(code) is not Tensor:
            return condition
        running = Equal(code, NEXT.code)
        return running if condition is True else LogicalAnd(condition, running)

    def _iterate(self, tensors: Sequence[Any]) -> list[Place]:
        """Trace the body. Returns the places that may be read after it."""
        self._enter(tensors)
        before = {place: place.get() for place in self.trees}
        try:
            jump = self.step() or NEXT
        except Exception as error:
            if self.guarded or not fails_when_run(error):
                raise
            return []
        self.ways |= jump.ways - NEXT.ways
        self.code.set(jump.code)
        self.returned.set(jump.value)
        for place, value in before.items():
            if place.is_log(value, place.get()) and not any(self.trees[place].carried()):
                del self.trees[place]
        return [p for p in self.trees if p in self.lenient or p.live & jump.ways]

    def _adopt(self, stores: Stores, body: Body) -> bool:
        """Carry the tensors that called functions keep in attributes. True if any are new."""
        known = {(id(p.owner), p.attribute) for p in self.trees if isinstance(p, Attribute)}
        adopted = set()
        for key, (owner, old) in stores.items():
            # Objects that the body itself makes would be new in every trace.
            kind = type(owner), key[1]
            if key in known or kind in self.adopted or not values.can_be_carried(old, body):
                continue
            place = Attribute(owner, key[1], f"{kind[0].__name__}.{key[1]}")
            if values.holds_traced_tensor(place.get()):
                self.start[place], self.trees[place] = old, Tree(old, True)
                adopted.add(kind)
        self.adopted |= adopted
        return bool(adopted)

    def _body(self, *tensors: Tensor) -> list[Tensor]:
        leaves, widened = self._leaves(), False
        graph: Any = current_graph()
        with watching_stores() as stores:
            needed = self._iterate(tensors)
        if self._adopt(stores, graph):
            raise _Widened
        for place in needed:
            try:
                if not place.own and runs.needs_run(self.start[place], place.get()):
                    raise Mismatch(self.start[place], place.get())
                widened |= self.trees[place].match(place.get(), graph, self.numbers_settled)
            except Mismatch as mismatch:
                needs_probe = mismatch.dtype_only and not self.numbers_settled
                if place not in self.lenient or needs_probe:
                    raise mismatch.explained(place.text, _TIMES, place.line) from None
                self.lenient.remove(place)
                self.trees[place], widened = self._tree(place), True
        if widened:
            raise _Widened
        if self.may_peel and any(x.is_number and getattr(x.next, "ndim", 0) for x in leaves):
            raise _RankChanged
        return [values.as_tensor(leaf.next, leaf.dtype) for leaf in leaves]  # type: ignore[arg-type]

    def _probe(self) -> bool:
        """Learn dtypes from an iteration in which Python numbers are left as they are.

        Returns whether another attempt may fare better than the last.
        """
        progress, self.numbers_settled = not self.numbers_settled, True
        self._prepare()
        leaves, scratch = self._leaves(), Body("probe")
        if not progress and not any(leaf.is_number for leaf in leaves):
            return False
        with inside(scratch), contextlib.suppress(TypeError, ValueError):
            tensors = [
                leaf.start
                if leaf.is_number and len(leaf.tried) == 1
                else scratch.add_parameter(loosened(fact_of(leaf.initial())))
                for leaf in leaves
            ]
            for place in self._iterate(tensors):
                with contextlib.suppress(Mismatch):
                    for tree, item in self.trees[place].pairs(place.get()):
                        if tree.leaf.is_number and (dtype := values.dtype_of(item)):
                            progress |= tree.leaf.widen(dtype)
        return progress

    def run(self, may_peel: bool) -> bool:
        """Stage the loop. With `may_peel`, a failure leaves all as it was and returns `False`."""
        self.may_peel = may_peel
        with staging():
            while True:
                self._prepare()
                leaves = self._leaves()
                try:
                    initial = [leaf.initial() for leaf in leaves]
                    outputs = while_loop(self._test, self._body, initial)
                    break
                except _Widened:
                    continue
                except (TypeError, ValueError):
                    if may_peel:
                        for place in self.trees:
                            place.set(self.start[place])
                        return False
                    if not self._probe():
                        raise
        pairs = zip(leaves, outputs, strict=True)
        self._enter([new if x.changes or x.is_filler else x.start for x, new in pairs])
        return True


def _stage(
    condition: Callable[[], Any],
    step: Block,
    jump: Jump | None,
    scope: Scope,
    hidden: list[Place],
) -> Jump | None:
    """Stage `while condition(): step()`, from a state in which `jump` may have ended it already."""
    # A first iteration that is sure to run can be traced apart, and may give the loop its state:
    # names that were undefined or None, and the shape of a sum that began as a Python zero.
    may_peel = jump is None and _surely(condition())
    loop = _StagedLoop(condition, step, [*places_of(scope), *hidden], jump or NEXT, scope)
    if not loop.run(may_peel):
        jump = step()
        if jump is not None and Exit.NEXT not in jump.ways:
            return jump
        loop = _StagedLoop(condition, step, [*places_of(scope), *hidden], jump or NEXT, scope)
        loop.run(False)
    ways = loop.ways if condition() is True else loop.ways | NEXT.ways
    return make_jump(ways, loop.code.get(), loop.returned.get())


def _surely(test: bool | Tensor) -> bool:
    return test if isinstance(test, bool) else bool(fact_of(test).constant)


def _counter() -> Place:
    counter = Place("The number of iterations", values.as_tensor(0, dtypes.int32))
    counter.likely_changes = True
    return counter


def _as_count(limit: Any) -> Any:
    return Cast(limit, DstT=dtypes.int32) if is_tensor_like(limit) else int(limit)


def _leaving(jump: Jump | None, has_else: bool) -> Jump | None:
    return redirected(jump, Exit.BREAK, Exit.SKIP_ELSE if has_else else Exit.NEXT)


def _going_on(jump: Jump | None) -> Jump | None:
    return redirected(jump, Exit.CONTINUE, Exit.NEXT)


def run_while(
    test: Callable[[], Any], body: Block, scope: Scope, has_else: bool, limit: Limit
) -> Jump | None:
    # The loop carries the outcome of its test, which so runs exactly as often as in Python.
    outcome = Place("The condition", test(), [Exit.NEXT])

    def step() -> Jump | None:
        return resume(_going_on(body()), lambda: outcome.set(test()), scope, outcome)()

    jump, done = None, 0
    while jump is None and outcome.get() is True:
        jump, done = step(), done + 1
    if outcome.get() is False or (jump is not None and Exit.NEXT not in jump.ways):
        return _leaving(jump, has_else)
    outcome.likely_changes = outcome.get() is not True
    most = limit() if limit else None
    if most is None:
        return _leaving(_stage(outcome.get, step, jump, scope, [outcome]), has_else)
    counter, left = _counter(), _as_count(most) - done

    def condition() -> Tensor:
        return LogicalAnd(outcome.get(), counter.get() < left)

    def counted_step() -> Jump | None:
        counter.set(counter.get() + 1)
        return step()

    return _leaving(_stage(condition, counted_step, jump, scope, [outcome, counter]), has_else)


def _stage_rows(
    rows: Rows, body: Callable[[Any], Jump | None], jump: Jump | None, scope: Scope
) -> Jump | None:
    if type(rows.count) is int and rows.count <= 0:
        return jump
    index = _counter()

    def step() -> Jump | None:
        position = index.get()
        index.set(position + 1)
        return _going_on(body(rows.item(position)))

    return _stage(lambda: index.get() < rows.count, step, jump, scope, [index])


def run_for(
    iterable: Any, body: Callable[[Any], Jump | None], scope: Scope, has_else: bool, limit: Limit
) -> Jump | None:
    if stream := stream_of(iterable):
        has_next, take = stream
        outer = get_current_name_scope()

        def step_in_outer_scope() -> Jump | None:
            element = take()
            # TensorFlow puts no "while" in the names, or the summaries' tags, of a dataset's loop.
            with entered_name_scope(f"{outer}/" if outer else None):
                return body(element)

        return run_while(has_next, step_in_outer_scope, scope, has_else, limit)
    rows = rows_of(iterable)
    if rows is not None:
        if limit and (most := limit()) is not None:
            rows = Rows(shorter(rows.count, _as_count(most)), rows.item)
        return _leaving(_stage_rows(rows, body, None, scope), has_else)
    jump, unrolled = None, 0
    for item in iterable:
        if jump is None:
            jump = _going_on(body(item))
        elif type(iterable) is itertools.count:
            step = next(iterable) - item
            rows = Rows(dtypes.int32.max, functools.partial(_counted, item, step))
            jump = _stage_rows(rows, body, jump, scope)
            break
        else:
            unrolled += 1
            if unrolled > MOST_UNROLLED and not isinstance(iterable, Sized):
                message = (
                    "Only a tensor can end this loop over a Python iterator, which may be endless. "
                    "Write it as a `while` loop, or loop over a tensor."
                )
                raise ValueError(located(message, user_location()))
            jump = _going_on(resume(jump, functools.partial(body, item), scope)())
        if jump is not None and Exit.NEXT not in jump.ways:
            break
    return _leaving(jump, has_else)


def _counted(start: Any, step: Any, index: Tensor) -> Tensor:
    return values.as_tensor(index, values.common_dtype(start, step)) * step + start


def set_loop_options(
    parallel_iterations: Any = None,
    swap_memory: Any = None,
    maximum_iterations: Any = None,
    shape_invariants: Any = None,
) -> None:
    """As the first statement of a loop that tensors control, limit it to `maximum_iterations`.

    The other options change no result: shapes are inferred, and iterations run in order.
    """
    # Conversion takes the limit out of the call, so here it is in some other position.
    if maximum_iterations is not None and isinstance(current_graph(), Body):
        message = "set_loop_options must be the first statement of its loop, and keep its name."
        raise ValueError(located(message, user_location()))

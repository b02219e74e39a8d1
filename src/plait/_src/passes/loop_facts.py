"""The facts that hold of a loop variable on every iteration."""

from __future__ import annotations

from plait._src.core.facts import Fact
from plait._src.shapes.requirements import Pattern, common_pattern
from plait._src.shapes.sizes import Size, predates, symbol


def without_value(fact: Fact) -> Fact:
    return Fact(fact.dtype, fact.shape, None, fact.content)


def without_inner_symbols(fact: Fact, mark: int) -> Fact:
    """A list that leaves a body cannot describe its elements by sizes that exist only inside."""
    content = fact.content
    if content is None or content.shape is None:
        return fact
    shape = tuple(s if s is not None and predates(s, mark) else None for s in content.shape)
    return Fact(fact.dtype, fact.shape, fact.value, content._replace(shape=shape))


def widen(assumed: Fact, found: Fact, mark: int) -> Fact:
    """`assumed` itself if it covers `found`, the body's result. Otherwise a fact that does.

    Symbols made after `mark` are the loop's own, and take a new value on each iteration.
    """

    def widen_size(old: Size, new: Size) -> Size:
        return old if old == new or not predates(old, mark) else symbol()

    shape = assumed.shape
    if shape is not None:
        same_rank = found.shape is not None and len(found.shape) == len(shape)
        shape = tuple(map(widen_size, shape, found.shape or ())) if same_rank else None
    content, other = assumed.content, without_inner_symbols(found, mark).content
    if content is not None and other is not None:
        element: Pattern = content.shape
        if content.vacant and not other.vacant:
            element = other.shape
        elif not other.vacant:
            element = common_pattern(element, other.shape)
        length = widen_size(content.length, other.length)
        vacant = content.vacant and other.vacant
        limit = content.limit if content.limit == other.limit else None
        content = content._replace(shape=element, length=length, vacant=vacant, limit=limit)
    else:
        content = None
    if shape == assumed.shape and content == assumed.content:
        return assumed
    return Fact(assumed.dtype, shape, None, content)

"""Helpers for feeding and training: iterators, batches, epochs and option strings."""

from __future__ import annotations

import ast
import itertools
import random
import re
import warnings
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import numpy as np


class EdibleIterator:
    """An iterator that can be a feed value, any number of times."""

    def __init__(self, iterable: Iterable[Any]) -> None:
        self._iterator = iter(iterable)
        self._value: np.ndarray[Any, Any] | None = None
        self._failure: BaseException | None = None

    @property
    def value(self) -> np.ndarray[Any, Any] | None:
        """The array that is fed, or `None` until it has been asked for."""
        return self._value

    def __iter__(self) -> EdibleIterator:
        return self

    def __next__(self) -> Any:
        return next(self._iterator)

    next = __next__

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray[Any, Any]:
        """The items that were left when this was first called."""
        if self._failure is not None:
            # Items were lost, and the rest must not pass for the whole.
            raise self._failure
        if self._value is None:
            try:
                items = list(self._iterator)
                self._value = np.array(items, object if _starts_with_bytes(items) else None)
            except BaseException as error:
                self._failure = error
                raise
        return np.array(self._value, dtype, copy=copy)


def _starts_with_bytes(items: Any) -> bool:
    """NumPy's own string type would drop the zero bytes at the end of each."""
    while isinstance(items, (list, tuple)) and items:
        items = items[0]
    return isinstance(items, bytes)


def group_by_batches(
    iterable: Iterable[Any], batch_size: int, truncate: bool = False
) -> Iterator[list[Any]]:
    """Yields lists of `batch_size` items. With `truncate`, a shorter last one is dropped."""
    if batch_size <= 0:
        raise ValueError(f"batch_size must be positive, but it is {batch_size}.")
    iterator = iter(iterable)
    while batch := list(itertools.islice(iterator, batch_size)):
        if len(batch) == batch_size or not truncate:
            yield batch


def epochs(
    items: Iterable[Any],
    n: int | None = None,
    shuffle: bool = True,
    prng: Callable[[], float] | None = None,
) -> Iterator[Iterable[Any]]:
    """Yields `n` passes over `items`, or passes for ever if `n` is `None` or 0.

    The first is lazy and in order. The later ones are one list, which `shuffle` reorders in place
    each time, drawing floats in [0, 1) from `prng`.
    """
    iterator = iter(items)
    if n is not None and n < 0:
        raise ValueError(f"n cannot be negative, but it is {n}.")
    if n == 1:
        yield items
        return
    first, rest = itertools.tee(iterator)
    yield first
    remembered = list(rest)
    for _ in range(n - 1) if n else itertools.count():
        if shuffle:
            _shuffle(remembered, random.random if prng is None else prng)
        yield remembered


def _shuffle(items: list[Any], prng: Callable[[], float]) -> None:
    for last in range(len(items) - 1, 0, -1):
        other = int(prng() * (last + 1))
        items[last], items[other] = items[other], items[last]


_QUOTED = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
_ITEM = re.compile(rf"""(?:{_QUOTED}|\([^()]*\)|[^,=\[\]'"()])+""")
_PAIR = re.compile(
    rf"""\s*([^\s,=]+)\s*=\s*(?:\[((?:{_QUOTED}|[^\[\]'"])*)\]\s*|({_ITEM.pattern}))(?:,\s*|$)"""
)


def parse_spec(spec: str) -> dict[str, Any]:
    """A dict from text such as `a=1,b=[2,3],c=x`. A value that is no Python literal is a string."""
    parsed: dict[str, Any] = {}
    spec, position = spec.strip(), 0
    while position < len(spec):
        pair = _PAIR.match(spec, position)
        if pair is None:
            raise ValueError(f"Expected key=value at {spec[position:]!r} in the spec {spec!r}.")
        key, listed, single = pair.groups()
        if key in parsed:
            raise ValueError(f"The key {key!r} is repeated in the spec {spec!r}.")
        parsed[key] = _literal(single, spec) if listed is None else _literals(listed, spec)
        position = pair.end()
    return parsed


def _literals(text: str, spec: str) -> list[Any]:
    text = text.strip().removesuffix(",")
    items = _ITEM.findall(text)
    if ",".join(items) != text:
        raise ValueError(f"The list [{text}] is malformed in the spec {spec!r}.")
    return [_literal(item, spec) for item in items]


def _literal(text: str, spec: str) -> Any:
    text = text.strip()
    if not text:
        raise ValueError(f"A value is empty in the spec {spec!r}.")
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            return ast.literal_eval(text)
    except (ValueError, SyntaxError, TypeError):
        return text

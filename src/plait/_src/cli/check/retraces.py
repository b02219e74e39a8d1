"""Why a function was traced again: which argument changed, and what would avoid it."""

from __future__ import annotations

import reprlib
from collections import Counter, deque
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

from plait._src.cli.check.findings import Finding, finding
from plait._src.core.locations import Location
from plait._src.frontend.call_keys import Fixed, Key, Nested, TensorKey
from plait._src.frontend.variables import Variable
from plait._src.shapes.requirements import show

_NUMBERS = (bool, int, float, complex)
_MOST_COMPARED = 16


class Change(NamedTuple):
    argument: str
    before: str
    after: str
    advice: str


def _layout(key: Nested) -> Any:
    return key.layout[0]  # type: ignore[index]


def _paths(path: str | None, key: Nested) -> list[str]:
    """How the parts of a key are written. With no `path`, it is the key of a whole call."""
    if path is None:
        return list(key.layout)  # type: ignore[call-overload]
    layout = _layout(key)
    if not isinstance(layout, tuple):
        return [f"{path}[{index}]" for index in range(len(key.parts))]
    is_mapping = isinstance(layout[0], type) and issubclass(layout[0], Mapping)
    return [f"{path}[{name!r}]" if is_mapping else f"{path}.{name}" for name in layout[1]]


def tensor_paths(key: Key, path: str | None = None) -> Iterator[str]:
    """How each tensor of a call is written, in the order of the graph's parameters."""
    if isinstance(key, TensorKey):
        yield str(path)
    elif isinstance(key, Nested):
        for inner, part in zip(_paths(path, key), key.parts, strict=False):
            yield from tensor_paths(part, inner)


def _is_identity(key: Key) -> bool:
    is_number = isinstance(key, Fixed) and type(key.value) is int
    return is_number and key.kind is not int  # type: ignore[union-attr]


def _described(key: Key) -> str:
    if isinstance(key, TensorKey):
        return key.dtype.name + (" of any shape" if key.shape is None else show(key.shape))
    if isinstance(key, Nested):
        layout = _layout(key)
        if not isinstance(layout, tuple):
            return f"a {layout.__name__} of {len(key.parts)}"
        return f"a {getattr(layout[0], '__name__', layout[0])} of {reprlib.repr(list(layout[1]))}"
    if _is_identity(key) or key.kind.__name__ == "method":
        return f"one {key.kind.__name__}"
    return reprlib.repr(float.fromhex(str(key.value)) if key.kind is float else key.value)


def _advice(before: Key, after: Key) -> str:
    if isinstance(before, TensorKey) and isinstance(after, TensorKey):
        if before.dtype is not after.dtype:
            return "Cast it to one dtype before the call."
        shape = None
        if before.shape is not None and after.shape is not None:
            pairs = zip(before.shape, after.shape, strict=False)
            if len(before.shape) == len(after.shape):
                shape = [left if left == right else None for left, right in pairs]
        spec = f"tf.TensorSpec({shape}, tf.{after.dtype.name})"
        return f"Give it {spec} in an input_signature, or pass reduce_retracing=True."
    if isinstance(before, Nested) and isinstance(after, Nested):
        return "Each structure has its own trace. Keep to one, or stack the items into a tensor."
    if isinstance(before, Fixed) and isinstance(after, Fixed):
        if issubclass(after.kind, Variable):
            return "Each variable has its own trace. If it is only read, pass its value."
        if before.kind in _NUMBERS and after.kind in _NUMBERS:
            return "Each Python value has its own trace. Pass a tensor, such as tf.constant(value)."
        if _is_identity(after):
            return "Each object has its own trace. Reuse one, or pass the tensors that it holds."
        return "Each Python value has its own trace, which is harmless if there are few."
    return "Pass the same kind of value each time."


def _changes(before: Key, after: Key, path: str | None = None) -> Iterator[Change]:
    if before == after:
        return
    if isinstance(before, Nested) and isinstance(after, Nested):
        if before.layout == after.layout and len(before.parts) == len(after.parts):
            for inner, old, new in zip(
                _paths(path, after), before.parts, after.parts, strict=False
            ):
                yield from _changes(old, new, inner)
            return
        if path is None:
            was, now = (f"({', '.join(_paths(None, key))})" for key in (before, after))
            yield Change("arguments", was, now, "Pass the same arguments each time.")
            return
    old, new = _described(before), _described(after)
    yield Change(str(path), old, "another" if old == new else new, _advice(before, after))


def _replaced_objects(key: Key, path: str | None = None) -> Iterator[Change]:
    """A key can repeat when a new object takes the `id` of one that has died."""
    if isinstance(key, Nested):
        for inner, part in zip(_paths(path, key), key.parts, strict=False):
            yield from _replaced_objects(part, inner)
    elif _is_identity(key):
        yield Change(str(path), _described(key), "another", _advice(key, key))


class Retraces:
    """One finding for each line that retraces a function for one reason."""

    def __init__(self) -> None:
        self._found: dict[object, tuple[str, Location | None, str, list[Change]]] = {}
        self._counts: Counter[object] = Counter()
        self._keys: WeakKeyDictionary[Any, deque[Nested]] = WeakKeyDictionary()
        self._first_traces: set[object] = set()

    def see(self, name: str, code: object, cache: object, key: Nested, at: Location | None) -> None:
        """`code` identifies the Python function. It is `None` for a method of an instance."""
        # The cache itself forgets a trace as soon as one of its arguments dies.
        earlier = self._keys.setdefault(cache, deque(maxlen=_MOST_COMPARED))
        changes: list[Change] = []
        if earlier:
            alike = [old for old in earlier if old.layout == key.layout] or earlier
            changes = min((list(_changes(old, key)) for old in alike), key=len)
            changes = changes or list(_replaced_objects(key))
            said = [f"`{c.argument}` changed from {c.before} to {c.after}" for c in changes]
            cause = " and ".join(said) or "its earlier trace uses tensors of another graph"
            advice = "\n".join(dict.fromkeys(change.advice for change in changes))
            advice = advice or "Pass those tensors as arguments."
        elif code is not None and (code, key, at) in self._first_traces:
            cause = "a new tf.function was made of it"
            advice = "Make it once, outside the loop."
        else:
            self._first_traces.add((code, key, at))
            cause = advice = ""
        earlier.appendleft(key)
        if cause:
            reason = name, at, tuple(change.argument for change in changes)
            self._found.setdefault(reason, (name, at, f"{cause}.\n{advice}", changes))
            self._counts[reason] += 1

    def findings(self) -> Iterator[Finding]:
        for reason, (name, at, text, changes) in self._found.items():
            count = self._counts[reason]
            times = f" {count} times, first" if count > 1 else ""
            details = {"function": name, "count": count, "changes": [c._asdict() for c in changes]}
            message = f"{name} was retraced{times} because {text}"
            yield finding("retrace", "warning", at, message, **details)

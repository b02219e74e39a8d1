"""`IOBase`: an input type and an output type, each set once, and how they spread."""

from __future__ import annotations

import collections
import threading
from collections.abc import Callable
from typing import Any, TypeVar

from plait._src.fold.result_types import ResultType, canonicalize_type

Typed = TypeVar("Typed", bound="IOBase")


class _End:
    """What is known of an input or an output."""

    def __init__(self, side: str) -> None:
        self.side = side
        self.type: ResultType | None = None
        self.classes: tuple[type, ...] = (ResultType,)
        self.sharers: list[IOBase] = []
        """Those that wait to be given this type, for the same side."""


class _Spreading(threading.local):
    """The types whose hooks have yet to finish. A queue, since chains of blocks can be long."""

    def __init__(self) -> None:
        self.pending: collections.deque[tuple[_End, Callable[[], None]]]
        self.pending = collections.deque()


_spreading = _Spreading()


class IOBase:
    """The base of blocks, layers and forward declarations.

    When a type becomes known, `_update_input_type` or `_update_output_type` is called. A type that
    such a hook sets can be read at once, but its own hook waits until the running one has returned.
    All hooks have run when the outermost `set_input_type` or `set_output_type` returns.
    """

    def __init__(self, input_type: Any = None, output_type: Any = None, name: str | None = None):
        if name is not None and not isinstance(name, str):
            raise TypeError(f"name must be a string, but it is {name!r}.")
        self._name = name
        self._input_end = _End("input")
        self._output_end = _End("output")
        self.set_input_type(input_type)
        self.set_output_type(output_type)

    @property
    def name(self) -> str:
        return self._name or type(self).__name__

    @property
    def input_type(self) -> Any:
        """A `ResultType`, or `None` until it is known."""
        return self._input_end.type

    @property
    def output_type(self) -> Any:
        """A `ResultType`, or `None` until it is known."""
        return self._output_end.type

    def set_input_type(self: Typed, input_type: Any) -> Typed:
        """Sets the input type, unless given `None`. A clash with what is known is a TypeError."""
        self._set_end(self._input_end, input_type, self._update_input_type)
        return self

    def set_output_type(self: Typed, output_type: Any) -> Typed:
        """Sets the output type, unless given `None`. A clash with what is known is a TypeError."""
        self._set_end(self._output_end, output_type, self._update_output_type)
        return self

    def set_input_type_classes(self: Typed, *input_type_classes: type) -> Typed:
        """Requires the input type to be an instance of one of these classes."""
        self._narrow_end(self._input_end, input_type_classes)
        return self

    def set_output_type_classes(self: Typed, *output_type_classes: type) -> Typed:
        """Requires the output type to be an instance of one of these classes."""
        self._narrow_end(self._output_end, output_type_classes)
        return self

    def set_io_types(self: Typed, other: IOBase) -> Typed:
        """Copies the types that are known now, from `other` and to it."""
        self.set_input_type(other.input_type).set_output_type(other.output_type)
        other.set_input_type(self.input_type).set_output_type(self.output_type)
        return self

    def _update_input_type(self) -> None:
        """Called when the input type becomes known, which can be inside `__init__`."""

    def _update_output_type(self) -> None:
        """Called when the output type becomes known, which can be inside `__init__`."""

    def _share_types(self, other: IOBase) -> None:
        """Gives the two the same input type and the same output type, now and from now on."""
        for one, another in ((self, other), (other, self)):
            for end in (one._input_end, one._output_end):
                if end.type is None:
                    end.sharers.append(another)
        self.set_io_types(other)

    def _check_input_type(self) -> None:
        if self.input_type is None:
            raise TypeError(f"Cannot determine the input type of {self}.")

    def _check_output_type(self) -> None:
        if self.output_type is None:
            raise TypeError(f"Cannot determine the output type of {self}.")

    def _set_end(self, end: _End, type_like: Any, hook: Callable[[], None]) -> None:
        if type_like is None or type_like is end.type:
            return
        given = canonicalize_type(type_like)
        if end.type is not None:
            if given != end.type:
                raise TypeError(
                    f"Type mismatch between {end.side} type {given} and expected {end.side} type "
                    f"{end.type} in {self}."
                )
            return
        self._check_class(end, given, end.classes)
        end.type = given
        pending = _spreading.pending
        pending.append((end, hook))
        if len(pending) == 1:
            _spread(pending)

    def _narrow_end(self, end: _End, classes: tuple[type, ...]) -> None:
        if not classes or not all(
            isinstance(each, type) and issubclass(each, ResultType) for each in classes
        ):
            raise TypeError(f"Expected subclasses of ResultType, but got {classes!r}.")
        if end.type is not None:
            self._check_class(end, end.type, classes)
        common = [each for each in classes if issubclass(each, end.classes)]
        common += [each for each in end.classes if issubclass(each, classes)]
        if not common:
            raise TypeError(
                f"The {end.side} type of {self} cannot be both {_either(end.classes)} "
                f"and {_either(classes)}."
            )
        end.classes = tuple(dict.fromkeys(common))

    def _check_class(self, end: _End, given: ResultType, classes: tuple[type, ...]) -> None:
        if not isinstance(given, classes):
            raise TypeError(f"bad {end.side} type {given} for {self}, expected {_either(classes)}.")


def _either(classes: tuple[type, ...]) -> str:
    return " or ".join(each.__name__ for each in classes)


def _spread(pending: collections.deque[tuple[_End, Callable[[], None]]]) -> None:
    try:
        while pending:
            # It stays in the queue while it runs, which tells nested calls to leave the work here.
            end, hook = pending[0]
            hook()
            for sharer in end.sharers:
                if end.side == "input":
                    sharer.set_input_type(end.type)
                else:
                    sharer.set_output_type(end.type)
            end.sharers = []
            pending.popleft()
    finally:
        # After a clash, forget the types that no hook has accepted: a layer may be used again.
        while pending:
            pending.pop()[0].type = None

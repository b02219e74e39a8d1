"""Defining a program's flags where Abseil is not installed, under Abseil's names."""

from __future__ import annotations

import csv
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from plait._src.api.v1.flag_values import (
    CantOpenFlagFileError as CantOpenFlagFileError,
    DuplicateFlagError as DuplicateFlagError,
    Error as Error,
    Flag as Flag,
    FlagValues as FlagValues,
    IllegalFlagValueError as IllegalFlagValueError,
    UnrecognizedFlagError as UnrecognizedFlagError,
    ValidationError as ValidationError,
)

FLAGS = FlagValues()

_TRUTHS = {"true": True, "t": True, "1": True, "false": False, "f": False, "0": False}


class FlagHolder:
    """What defining a flag returns."""

    def __init__(self, flag_values: FlagValues, flag: Flag) -> None:
        self._values, self.name, self.default = flag_values, flag.name, flag.default

    @property
    def value(self) -> Any:
        return getattr(self._values, self.name)


def _string(value: Any) -> str:
    if not isinstance(value, str):
        raise TypeError(f"expected a string, not a {type(value).__name__}")
    return value


def _boolean(value: Any) -> bool:
    truth = _TRUTHS.get(str(value).lower())
    if truth is None:
        raise ValueError("expected true or false")
    return truth


def _integer(value: Any) -> int:
    if isinstance(value, str):
        return int(value, {"0x": 16, "0o": 8}.get(value[:2], 10))
    if isinstance(value, bool) or not isinstance(value, int):
        raise TypeError(f"expected an integer, not a {type(value).__name__}")
    return value


def _float(value: Any) -> float:
    if isinstance(value, bool):
        raise TypeError("expected a number, not a bool")
    return float(value)


def _list(value: Any) -> list[Any]:
    if not isinstance(value, str):
        return list(value)
    return [item.strip() for item in next(csv.reader([value]))]


def _words(value: Any) -> list[Any]:
    return value.split() if isinstance(value, str) else list(value)


def _bounded(convert: Callable[[Any], Any], lower: Any, upper: Any) -> Callable[[Any], Any]:
    def checked(value: Any) -> Any:
        number = convert(value)
        if lower is not None and number < lower:
            raise ValueError(f"expected at least {lower}")
        if upper is not None and number > upper:
            raise ValueError(f"expected at most {upper}")
        return number

    return checked


def _define(
    convert: Callable[[Any], Any],
    name: str,
    default: Any,
    help: str,
    flag_values: FlagValues,
    repeats: bool = False,
    short_name: str | None = None,
    required: bool = False,
    allow_override: bool = False,
) -> FlagHolder:
    flag = Flag(name, default, help, convert, convert is _boolean, short_name, repeats)
    flag.allow_override = allow_override
    flag_values[name] = flag
    if required:
        mark_flag_as_required(name, flag_values)
    return FlagHolder(flag_values, flag)


def _titled(define: Callable[..., FlagHolder], title: str) -> Callable[..., FlagHolder]:
    kind = title.rpartition("_")[2]
    define.__name__ = define.__qualname__ = title
    define.__doc__ = f"Define {'a repeatable' if 'multi' in title else 'a'} flag of type {kind}."
    return define


def _definer(
    title: str, convert: Callable[[Any], Any], repeats: bool = False
) -> Callable[..., FlagHolder]:
    def define(
        name: str, default: Any, help: str, flag_values: FlagValues = FLAGS, **args: Any
    ) -> FlagHolder:
        return _define(convert, name, default, help, flag_values, repeats, **args)

    return _titled(define, title)


def _number_definer(
    title: str, convert: Callable[[Any], Any], repeats: bool = False
) -> Callable[..., FlagHolder]:
    def define(
        name: str,
        default: Any,
        help: str,
        lower_bound: Any = None,
        upper_bound: Any = None,
        flag_values: FlagValues = FLAGS,
        **args: Any,
    ) -> FlagHolder:
        checked = _bounded(convert, lower_bound, upper_bound)
        return _define(checked, name, default, help, flag_values, repeats, **args)

    return _titled(define, title)


DEFINE_string = _definer("DEFINE_string", _string)
DEFINE_boolean = _definer("DEFINE_boolean", _boolean)
DEFINE_list = _definer("DEFINE_list", _list)
DEFINE_spaceseplist = _definer("DEFINE_spaceseplist", _words)
DEFINE_integer = _number_definer("DEFINE_integer", _integer)
DEFINE_float = _number_definer("DEFINE_float", _float)
DEFINE_multi_string = _definer("DEFINE_multi_string", _string, repeats=True)
DEFINE_multi_integer = _number_definer("DEFINE_multi_integer", _integer, repeats=True)
DEFINE_multi_float = _number_definer("DEFINE_multi_float", _float, repeats=True)


def DEFINE_enum(
    name: str,
    default: Any,
    enum_values: Sequence[str],
    help: str,
    flag_values: FlagValues = FLAGS,
    **args: Any,
) -> FlagHolder:
    """Define a flag that takes one of `enum_values`."""

    def chosen(value: Any) -> Any:
        if value not in enum_values:
            raise ValueError(f"expected one of {', '.join(enum_values)}")
        return value

    return _define(chosen, name, default, help, flag_values, **args)


def register_validator(
    flag_name: str,
    checker: Callable[[Any], Any],
    message: str = "Flag validation failed",
    flag_values: FlagValues = FLAGS,
) -> None:
    """Have `checker` judge the flag's value whenever it is parsed or assigned."""
    flag_values[flag_name]._validators.append((checker, message))


def mark_flag_as_required(flag_name: str, flag_values: FlagValues = FLAGS) -> None:
    """Make parsing fail if the flag is left as `None`."""
    message = f"Flag --{flag_name} must have a value other than None."
    register_validator(flag_name, lambda value: value is not None, message, flag_values)


def mark_flags_as_required(flag_names: Iterable[str], flag_values: FlagValues = FLAGS) -> None:
    """`mark_flag_as_required` for each name."""
    for name in flag_names:
        mark_flag_as_required(name, flag_values)

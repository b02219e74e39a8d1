"""`tf.flags` and `tf.app.run`: defining a program's flags, and starting it."""

from __future__ import annotations

import functools
import itertools
import sys
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NoReturn

from plait._src.api.v1.flag_values import Flag, FlagValues

FLAGS = FlagValues()

_FORMER_KEYWORDS = {"flag_name": "name", "default_value": "default", "docstring": "help"}
_TRUTHS = {"true": True, "t": True, "1": True, "false": False, "f": False, "0": False}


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
    return [item.strip() for item in value.split(",")] if value else []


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
) -> None:
    flag_values[name] = Flag(name, default, help, convert, convert is _boolean, short_name, repeats)
    if required:
        mark_flag_as_required(name, flag_values)


def _with_former_keywords(define: Callable[..., None]) -> Callable[..., None]:
    @functools.wraps(define)
    def renaming(*args: Any, **kwargs: Any) -> None:
        define(*args, **{_FORMER_KEYWORDS.get(key, key): value for key, value in kwargs.items()})

    return renaming


def _titled(define: Callable[..., None], title: str) -> Callable[..., None]:
    kind = title.rpartition("_")[2]
    define.__name__ = define.__qualname__ = title
    define.__doc__ = f"Define {'a repeatable' if 'multi' in title else 'a'} flag of type {kind}."
    return _with_former_keywords(define)


def _definer(
    title: str, convert: Callable[[Any], Any], repeats: bool = False
) -> Callable[..., None]:
    def define(
        name: str, default: Any, help: str, flag_values: FlagValues = FLAGS, **args: Any
    ) -> None:
        _define(convert, name, default, help, flag_values, repeats, **args)

    return _titled(define, title)


def _number_definer(
    title: str, convert: Callable[[Any], Any], repeats: bool = False
) -> Callable[..., None]:
    def define(
        name: str,
        default: Any,
        help: str,
        lower_bound: Any = None,
        upper_bound: Any = None,
        flag_values: FlagValues = FLAGS,
        **args: Any,
    ) -> None:
        checked = _bounded(convert, lower_bound, upper_bound)
        _define(checked, name, default, help, flag_values, repeats, **args)

    return _titled(define, title)


DEFINE_string = _definer("DEFINE_string", _string)
DEFINE_boolean = _definer("DEFINE_boolean", _boolean)
DEFINE_list = _definer("DEFINE_list", _list)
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
) -> None:
    """Define a flag that takes one of `enum_values`."""

    def chosen(value: Any) -> Any:
        if value not in enum_values:
            raise ValueError(f"expected one of {', '.join(enum_values)}")
        return value

    _define(chosen, name, default, help, flag_values, **args)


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


def run(
    main: Callable[[list[str]], Any] | None = None, argv: Sequence[str] | None = None
) -> NoReturn:
    """Parse the flags, call `main` with the other arguments, and exit with what it returns."""
    program = sys.modules["__main__"]
    argv = sys.argv if argv is None else argv
    for argument in itertools.takewhile("--".__ne__, argv[1:]):
        if argument in ("-h", "--help", "--helpfull") and argument.lstrip("-") not in FLAGS:
            print(program.__doc__ or f"USAGE: {argv[0]} [flags]", f"flags:\n{FLAGS}", sep="\n")
            sys.exit(0)
    # Flags that were read early have parsed the command line once, and must not repeat.
    for name in FLAGS:
        FLAGS[name].present = 0
    sys.exit((main or program.main)(FLAGS(argv, known_only=True)))

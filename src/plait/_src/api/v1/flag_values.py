"""A program's command-line flags and their parsing, where Abseil is not installed."""

from __future__ import annotations

import dataclasses
import os
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any


class Error(Exception):
    """The base of the errors about flags."""


class DuplicateFlagError(Error):
    """A flag was defined twice."""


class IllegalFlagValueError(Error):
    """A flag cannot take this value."""


class ValidationError(Error):
    """What a validator raises to say what is wrong with a value."""


class CantOpenFlagFileError(Error):
    """The file of a `--flagfile` cannot be read."""


class UnrecognizedFlagError(Error):
    """No flag has this name."""

    def __init__(self, flagname: str, flagvalue: Any = "") -> None:
        super().__init__(f"Unknown command line flag {flagname!r}")
        self.flagname, self.flagvalue = flagname, flagvalue


@dataclasses.dataclass(eq=False)
class Flag:
    """One flag. `present` counts its appearances on the command line."""

    name: str
    default: Any
    help: str
    _convert: Callable[[Any], Any]
    boolean: bool = False
    short_name: str | None = None
    _repeats: bool = False
    allow_override: bool = False

    def __post_init__(self) -> None:
        self._validators: list[tuple[Callable[[Any], Any], str]] = []
        self.default = self._parsed(self.default)
        self.unparse()

    def _parsed(self, argument: Any) -> Any:
        try:
            if argument is None or not self._repeats:
                return None if argument is None else self._convert(argument)
            is_list = isinstance(argument, (list, tuple))
            return [self._convert(item) for item in (argument if is_list else [argument])]
        except (TypeError, ValueError) as error:
            raise IllegalFlagValueError(f"flag --{self.name}={argument}: {error}") from None

    def _validate(self) -> None:
        for accepts, message in self._validators:
            try:
                if not accepts(self.value):
                    raise ValidationError(message)
            except ValidationError as error:
                raise IllegalFlagValueError(f"flag --{self.name}={self.value}: {error}") from None

    def parse(self, argument: Any) -> None:
        value = self._parsed(argument)
        self.value: Any = self.value + value if self._repeats and self.present else value
        self.present += 1
        self.using_default_value = False

    def serialize(self) -> str:
        if self.value is None:
            return ""
        if self.boolean:
            return f"--{'no' * (not self.value)}{self.name}"
        if isinstance(self.value, list) and not self._repeats:
            separator = " " if self._convert("a b") == ["a", "b"] else ","
            return f"--{self.name}={separator.join(map(str, self.value))}"
        values = self.value if self._repeats else [self.value]
        return "\n".join(f"--{self.name}={value}" for value in values)

    def unparse(self) -> None:
        self.value, self.using_default_value = self.default, True
        self.present: int = 0


def _with_files(arguments: Iterable[str], within: Sequence[str] = ()) -> Iterator[str]:
    """`arguments`, with each `--flagfile` replaced by the lines of its file."""
    remaining = iter(arguments)
    for argument in remaining:
        name, has_value, path = argument.partition("=")
        if name not in ("--flagfile", "-flagfile"):
            yield argument
            yield from remaining if argument == "--" else ()
            continue
        path = os.path.expanduser((path if has_value else next(remaining, "")).strip())
        if not path:
            raise IllegalFlagValueError("--flagfile needs the name of a file.")
        if os.path.realpath(path) in within:
            continue
        try:
            with open(path, encoding="utf-8-sig") as file:
                lines = [line.strip() for line in file]
        except (OSError, UnicodeDecodeError) as error:
            raise CantOpenFlagFileError(f"Cannot read the flag file {path}: {error}") from None
        flags = [line for line in lines if line and not line.startswith(("#", "//"))]
        yield from _with_files(flags, [*within, os.path.realpath(path)])


class FlagValues:
    """Flags as attributes. Reading one before any parsing parses `sys.argv` first."""

    _by_name: dict[str, Flag]
    _is_parsed: bool

    def __init__(self) -> None:
        flags: dict[str, Flag] = {}
        vars(self).update({"_by_name": flags, "__flags": flags, "_is_parsed": False})

    def __getattr__(self, name: str) -> Any:
        if name not in vars(self).get("_by_name", ()):
            raise AttributeError(name)
        if not self._is_parsed:
            self(sys.argv, known_only=True)
        return self._by_name[name].value

    def __setattr__(self, name: str, value: Any) -> None:
        if name not in self._by_name:
            raise UnrecognizedFlagError(name, value)
        flag = self._by_name[name]
        before, flag.value = flag.value, value
        try:
            flag._validate()
        except IllegalFlagValueError:
            flag.value = before
            raise
        flag.using_default_value = False

    def __delattr__(self, name: str) -> None:
        if self._by_name.pop(name, None) is None:
            raise AttributeError(name)

    def __getitem__(self, name: str) -> Flag:
        return self._by_name[name]

    def __setitem__(self, name: str, flag: Flag) -> None:
        for key in filter(None, (name, flag.short_name)):
            earlier = self._by_name.get(key, flag)
            if earlier is not flag and not (earlier.allow_override or flag.allow_override):
                raise DuplicateFlagError(f"The flag {key!r} is defined twice.")
            self._by_name[key] = flag

    def __contains__(self, name: str) -> bool:
        return name in self._by_name

    def __iter__(self) -> Iterator[str]:
        return iter(self._by_name)

    def __len__(self) -> int:
        return len(self._by_name)

    def __dir__(self) -> list[str]:
        return sorted(self._by_name)

    def __call__(self, argv: Sequence[str], known_only: bool = False) -> list[str]:
        """Parse a command line. What is left of it is returned, the program's name first."""
        if isinstance(argv, (str, bytes)):
            raise TypeError("`argv` must be a list of strings, not one string.")
        if not argv:
            raise ValueError("`argv` must start with the program's name.")
        left, arguments = [argv[0]], _with_files(argv[1:])
        for argument in arguments:
            if argument == "--":
                left += [argument, *arguments] if known_only else arguments
            elif not argument.startswith("-") or argument == "-":
                left.append(argument)
            elif not self._take(argument, arguments):
                if not known_only:
                    raise UnrecognizedFlagError(argument.lstrip("-").partition("=")[0], argument)
                left.append(argument)
        self.mark_as_parsed()
        for flag in self._by_name.values():
            flag._validate()
        return left

    def _take(self, argument: str, following: Iterator[str]) -> bool:
        """Parse one flag, unless it is unknown."""
        name, has_value, text = argument.lstrip("-").partition("=")
        flag = self._by_name.get(name)
        if flag is None:
            flag = self._by_name.get(name.removeprefix("no"))
            if flag is None or not flag.boolean:
                return False
            if has_value:
                raise ValueError(f"--{name} does not take a value.")
            flag.parse(False)
        elif has_value or flag.boolean:
            flag.parse(text if has_value else True)
        elif (value := next(following, None)) is not None:
            flag.parse(value)
        else:
            raise Error(f"Missing value for flag {argument}")
        return True

    def _flags(self) -> dict[str, Flag]:
        """Programs clear their flags through this, to run a notebook's cell again."""
        return self._by_name

    def is_parsed(self) -> bool:
        return self._is_parsed

    def mark_as_parsed(self) -> None:
        vars(self)["_is_parsed"] = True

    def unparse_flags(self) -> None:
        for flag in self._by_name.values():
            flag.unparse()
        vars(self)["_is_parsed"] = False

    def flag_values_dict(self) -> dict[str, Any]:
        return {name: flag.value for name, flag in self._by_name.items()}

    def flags_into_string(self) -> str:
        lines = [
            flag.serialize() for name, flag in sorted(self._by_name.items()) if name == flag.name
        ]
        return "".join(f"{line}\n" for line in lines if line)

    def append_flags_into_file(self, filename: Any) -> None:
        with open(filename, "a", encoding="utf-8") as file:
            file.write(self.flags_into_string())

    def remove_flag_values(self, flag_values: Iterable[str]) -> None:
        for name in list(flag_values):
            delattr(self, name)

    def get_flag_value(self, name: str, default: Any) -> Any:
        value = getattr(self, name)
        return default if value is None else value

    def set_default(self, name: str, value: Any) -> None:
        if name not in self._by_name:
            raise UnrecognizedFlagError(name, value)
        flag = self._by_name[name]
        flag.default = flag._parsed(value)
        if flag.using_default_value:
            flag.value = flag.default

    def get_help(self) -> str:
        return "\n".join(
            f"  --{'[no]' * flag.boolean}{name}: {flag.help}\n    (default: {flag.default!r})"
            for name, flag in sorted(self._by_name.items())
            if name == flag.name
        )

    __str__ = get_help

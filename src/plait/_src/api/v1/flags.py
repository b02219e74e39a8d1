"""`tf.flags` and `tf.app.run`.

TensorFlow's flags are Abseil's, and programs mix the two, so Abseil serves if it is installed.
Otherwise plait's own do, which have the common part of its interface.
"""

from __future__ import annotations

import functools
import importlib
import importlib.util
import itertools
import logging
import sys
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NoReturn

from plait._src.api.v1 import logs

_HAS_ABSEIL = importlib.util.find_spec("absl") is not None
_library = importlib.import_module(
    "absl.flags" if _HAS_ABSEIL else "plait._src.api.v1.flag_definers"
)
_FORMER_KEYWORDS = {"flag_name": "name", "default_value": "default", "docstring": "help"}


class _Flags:
    """The program's flags. Reading one before any parsing parses `sys.argv` first."""

    def __init__(self, values: Any) -> None:
        # Programs list their flags through `FLAGS.__flags`, or reach for `__wrapped`.
        vars(self).update({"__wrapped": values, "__flags": vars(values)["__flags"]})

    def __getattr__(self, name: str) -> Any:
        if (values := vars(self).get("__wrapped")) is None:
            raise AttributeError(name)
        if not values.is_parsed() and (name in values or name == "flag_values_dict"):
            self._parse_flags()
        return getattr(values, name)

    def _parse_flags(self, args: Sequence[str] | None = None) -> list[str]:
        argv = sys.argv if args is None else [sys.argv[0], *args]
        return self(argv, known_only=True)[1:]

    def __setattr__(self, name: str, value: Any) -> None:
        setattr(vars(self)["__wrapped"], name, value)

    def __delattr__(self, name: str) -> None:
        delattr(vars(self)["__wrapped"], name)

    def __call__(self, argv: Sequence[str], known_only: bool = False) -> list[str]:
        return vars(self)["__wrapped"](argv, known_only)

    def __getitem__(self, name: str) -> Any:
        return vars(self)["__wrapped"][name]

    def __setitem__(self, name: str, flag: Any) -> None:
        vars(self)["__wrapped"][name] = flag

    def __iter__(self) -> Iterator[str]:
        return iter(vars(self)["__wrapped"])

    def __len__(self) -> int:
        return len(vars(self)["__wrapped"])

    def __dir__(self) -> list[str]:
        return sorted(self)

    def __str__(self) -> str:
        return str(vars(self)["__wrapped"])


FLAGS = _Flags(_library.FLAGS)


def _with_former_keywords(define: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(define)
    def renaming(*args: Any, **kwargs: Any) -> Any:
        if _HAS_ABSEIL:
            # Abseil files a flag under the module of its caller, which must not be this one.
            frame = sys._getframe()
            while frame.f_back and not _is_program(frame.f_globals.get("__name__")):
                frame = frame.f_back
            home = frame.f_globals.get("__name__")
            kwargs.setdefault("module_name", sys.argv[0] if home == "__main__" else home)
        return define(*args, **{_FORMER_KEYWORDS.get(key, key): x for key, x in kwargs.items()})

    return renaming


def _is_program(module_name: str | None) -> bool:
    return module_name is not None and not module_name.startswith("plait.")


def __getattr__(name: str) -> Any:
    if name.startswith("_"):
        raise AttributeError(name)
    return _served(name)


@functools.cache
def _served(name: str) -> Any:
    if hasattr(_library, name):
        value = getattr(_library, name)
        is_old = name.removeprefix("DEFINE_") in ("boolean", "float", "integer", "string")
        return _with_former_keywords(value) if is_old else value

    def refuse(*args: Any, **kwargs: Any) -> NoReturn:
        raise NotImplementedError(f"tf.flags.{name} needs Abseil: pip install absl-py.")

    return (
        type(name, (), {"__init__": refuse}) if name[0].isupper() and name[1].islower() else refuse
    )


def run(
    main: Callable[[list[str]], Any] | None = None, argv: Sequence[str] | None = None
) -> NoReturn:
    """Parse the flags, call `main` with the other arguments, and exit with what it returns."""
    program = sys.modules["__main__"]
    argv, main = sys.argv if argv is None else argv, main or program.main
    # Flags that were read early have parsed the command line once, and must not repeat.
    for name in FLAGS:
        FLAGS[name].present = 0
    if "absl.logging" in sys.modules:
        # Only then, since importing it claims names that programs use, such as `log_dir`.
        parse = functools.partial(FLAGS, known_only=True)
        importlib.import_module("absl.app").run(main, list(argv), flags_parser=parse)
    for argument in itertools.takewhile("--".__ne__, argv[1:]):
        if argument in ("-h", "--help", "--helpfull") and argument.lstrip("-") not in FLAGS:
            print(program.__doc__ or f"USAGE: {argv[0]} [flags]", f"flags:\n{FLAGS}", sep="\n")
            sys.exit(0)
    left = FLAGS(argv, known_only=True)
    # In TensorFlow it is Abseil that lowers the level here.
    if logs.get_logger().level == logging.NOTSET and logs.get_verbosity() == logs.WARN:
        logs.set_verbosity(logs.INFO)
    sys.exit(main(left))

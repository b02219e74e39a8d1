"""`plait python`. It becomes the real interpreter, so it behaves as `python` does in every way."""

from __future__ import annotations

import itertools
import os
import sys

from plait._src.cli.aliasing import child_environment

USAGE = """\
usage: plait python [--v1] [--profile] [PYTHON OPTION...]
                    (SCRIPT | -m MODULE | -c CODE | -) [ARG...]

Run Python, with plait answering to `import tensorflow`.

  --v1       give TensorFlow 1.15's top level and graph mode
  --profile  at exit, print where the time went, by kernel and by line"""


def _option_letters(arguments: list[str]) -> str:
    """The one-letter options that the interpreter itself will take."""
    letters, remaining = "", iter(arguments)
    for argument in remaining:
        if not argument.startswith("-") or argument in ("-", "--"):
            break
        for position, letter in enumerate("" if argument.startswith("--") else argument[1:], 2):
            if letter in "cm":
                return letters
            if letter in "WX":
                if position == len(argument):
                    next(remaining, None)
                break
            letters += letter
    return letters


def main(arguments: list[str]) -> int:
    flags = list(itertools.takewhile(("--v1", "--profile").__contains__, arguments))
    arguments = arguments[len(flags) :]
    if arguments[:1] in (["-h"], ["--help"]):
        print(USAGE)
        return 0
    for letter in _option_letters(arguments):
        if letter in "EIS":
            reason = "it skips the start-up step that supplies `tensorflow`"
            print(f"plait python: -{letter} cannot be used: {reason}.", file=sys.stderr)
            return 2
    command = [sys.executable, *arguments]
    environment = os.environ | child_environment("--v1" in flags)
    if "--profile" in flags:
        environment["PLAIT_LAUNCHER_PROFILES"] = "1"
    if os.name == "posix":
        os.execve(sys.executable, command, environment)
    # Windows cannot replace a process, so this one waits, and leaves Ctrl-C to the child.
    import signal
    import subprocess

    signal.signal(signal.SIGINT, lambda *_: None)
    return subprocess.call(command, env=environment)

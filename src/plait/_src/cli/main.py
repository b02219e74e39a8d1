"""The `plait` command."""

from __future__ import annotations

import importlib
import sys

USAGE = """\
usage: plait COMMAND [ARG...]

  python     run a TensorFlow program:  plait python [--v1] train.py
  check      find a program's mistakes: plait check [--v1] train.py
  link       drop into an environment:  plait link [--v1]
  run        run a model:               plait run my_model --input x=x.npy
  inspect    describe a model:          plait inspect my_model --svg model.svg
  diff       compare two checkpoints:   plait diff ckpt-1 ckpt-2
  config     flags for the C library:   cc main.c $(plait config --cflags --libs)
  --version  print plait's version

`plait COMMAND --help` says more."""

# Each is imported only when it is chosen: `plait python` must not wait for NumPy.
_COMMANDS = {
    "python": "plait._src.cli.launcher",
    "check": "plait._src.cli.check.command",
    "link": "plait._src.cli.link",
    "run": "plait._src.cli.run",
    "inspect": "plait._src.cli.inspection",
    "diff": "plait._src.cli.diff",
    "config": "plait._src.cli.config",
}


def main() -> int:
    command, *arguments = sys.argv[1:] or [""]
    if command in _COMMANDS:
        return importlib.import_module(_COMMANDS[command]).main(arguments)
    if command == "--version":
        print("plait", importlib.import_module("importlib.metadata").version("plait"))
        return 0
    if command in ("-h", "--help"):
        print(USAGE)
        return 0
    print(
        f"plait: there is no command {command!r}.\n{USAGE}" if command else USAGE, file=sys.stderr
    )
    return 2

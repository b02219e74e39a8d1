"""`plait config`: the flags for compiling and linking against the C library."""

from __future__ import annotations

import argparse
import os
import shlex
import sys


def main(arguments: list[str]) -> int:
    parser = argparse.ArgumentParser(
        prog="plait config",
        description="Build libtensorflow if it is missing or out of date, and say how to use it.",
        epilog="For example: cc program.c $(plait config --cflags --libs)",
    )
    parser.add_argument("--cflags", action="store_true", help="print the compiler's flags")
    parser.add_argument("--libs", action="store_true", help="print the linker's flags")
    parser.add_argument(
        "--prefix", action="store_true", help="print the folder of include/ and lib/"
    )
    options = parser.parse_args(arguments)
    if options.prefix == (options.cflags or options.libs):
        parser.error("give --cflags, --libs or both, or else --prefix")
    if os.name != "posix":
        print("plait config: the C library needs Linux or macOS.", file=sys.stderr)
        return 1
    from plait._src.capi import building

    try:
        prefix = building.default_prefix()
        building.build(prefix)
    except building.BuildError as error:
        print(f"plait config: {error}", file=sys.stderr)
        return 1
    except OSError as error:
        advice = "Set XDG_DATA_HOME to a folder that can be written."
        print(f"plait config: cannot build in {prefix}: {error}. {advice}", file=sys.stderr)
        return 1
    if options.prefix:
        print(prefix)
        return 0
    flags = building.compile_flags(prefix) * options.cflags
    flags += building.link_flags(prefix) * options.libs
    if any(character.isspace() for character in str(prefix)):
        print(
            f"plait config: `$(plait config ...)` would split {prefix} at its spaces, so the flags "
            "are quoted for make or eval. Or set XDG_DATA_HOME to a folder without spaces.",
            file=sys.stderr,
        )
        flags = list(map(shlex.quote, flags))
    print(*flags)
    return 0

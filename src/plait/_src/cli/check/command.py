"""The command line of `plait check`, and its report.

The script has a process of its own, so that nothing it prints, closes or crashes can spoil that.
"""

from __future__ import annotations

import argparse
import io
import json
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

from plait._src.cli.aliasing import install
from plait._src.cli.check.findings import SEVERITIES, Finding, as_text, finding, in_order
from plait._src.cli.check.names import missing_names
from plait._src.cli.check.python2 import python_2_hint
from plait._src.cli.check.sources import parse

_SCHEMA = 1


def _positive(text: str) -> int:
    if not text.isdecimal() or not int(text):
        raise argparse.ArgumentTypeError(f"it takes a whole number above 0, not {text!r}")
    return int(text)


def _options(arguments: list[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="plait check",
        usage="plait check [--v1] [--steps N] [--parity] [--json] SCRIPT [ARG...]",
        description="List the TensorFlow names in a script that plait lacks. Then run it for a few "
        "steps, and report shape errors, lost sizes, what functions require of their inputs, "
        "doubtful broadcasts and retraces.",
        epilog="The status is 1 if there are errors, and otherwise 0.",
        allow_abbrev=False,
    )
    add = parser.add_argument
    add("--v1", action="store_true", help="give TensorFlow 1.15's top level and graph mode")
    stop = "stop once any one graph has run N times (default: 3)"
    add("--steps", type=_positive, default=3, metavar="N", help=stop)
    add("--parity", action="store_true", help="also run each function eagerly, and compare")
    add("--json", action="store_true", help="print JSON, and the script's output on standard error")
    add("argv", nargs=argparse.REMAINDER, metavar="SCRIPT [ARG...]", help="the program to run")
    options = parser.parse_args(arguments)
    if options.argv[:1] == ["--"]:
        del options.argv[0]
    if not options.argv:
        parser.error("name a SCRIPT to check")
    return options


def main(arguments: list[str]) -> int:
    options = _options(arguments)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    script = Path(options.argv[0]).absolute()
    script = script / "__main__.py" if script.is_dir() else script
    missing: list[Finding] = []
    if unreadable := _unreadable(script):
        found, ending = [unreadable], {"reason": "not-run", "message": "The script did not run."}
    else:
        install(options.v1)
        missing = in_order(missing_names(script, options.v1))
        if not options.json:
            print(as_text(missing).lstrip() or "No TensorFlow names are missing.", flush=True)
        found, ending = _run(script, options)
        found = in_order(item for item in found if not _repeats(item, missing))
    findings = missing + found
    counts = {name: sum(item.severity == name for item in findings) for name in SEVERITIES}
    status = 1 if counts["error"] else 0
    if options.json:
        report = {"schema": _SCHEMA, "script": str(script), "v1": options.v1}
        report |= {"steps": options.steps, "status": status, "ending": ending, "counts": counts}
        print(json.dumps(report | {"findings": [f._asdict() for f in findings]}, indent=2))
    else:
        totals = ", ".join(f"{count} {name}{'s' * (count != 1)}" for name, count in counts.items())
        print(*filter(None, [as_text(found)]), f"\n{ending['message']}\n{totals}.", sep="\n")
    return status


def _unreadable(script: Path) -> Finding | None:
    line = None
    try:
        parse(script)
    except OSError as error:
        message, kind = f"Cannot read the script: {error.strerror}.", type(error).__name__
    except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
        line, kind = getattr(error, "lineno", None) or None, type(error).__name__
        message = f"{kind}: {getattr(error, 'msg', error)}{python_2_hint(error)}"
    else:
        return None
    return finding("script-error", "error", (str(script), line), message, exception=kind)


def _repeats(item: Finding, missing: list[Finding]) -> bool:
    """Whether the script only failed on a name that is listed already."""
    is_lookup = item.details.get("exception") in (
        "AttributeError",
        "ImportError",
        "ModuleNotFoundError",
    )
    return is_lookup and any(name[1:4] == item[1:4] for name in missing)


def _run(script: Path, options: argparse.Namespace) -> tuple[list[Finding], dict[str, str]]:
    with tempfile.TemporaryDirectory(prefix="plait-check-") as folder:
        report = Path(folder, "report.json")
        settings = {"report": str(report), "script": str(script), "steps": options.steps}
        settings["parity"] = options.parity
        command = [sys.executable, "-m", "plait._src.cli.check.script", json.dumps(settings)]
        output = sys.stderr if options.json else None
        with subprocess.Popen([*command, *options.argv], stdout=output) as child:
            # Ctrl-C reaches the script too, which then hands in what has been found so far.
            signal.signal(signal.SIGINT, lambda *_: None)
            signal.signal(signal.SIGTERM, lambda *_: child.terminate())
        if report.exists():
            result = json.loads(report.read_text())
            return [Finding(*item) for item in result["findings"]], result["ending"]
    status = child.returncode
    how = f"was killed by signal {-status}" if status < 0 else f"ended with status {status}"
    message = f"The script's process {how} before it could report."
    severity = "error" if status else "warning"
    failure = finding("script-error", severity, (str(script), None), message, status=status)
    return [failure], {"reason": "failed", "message": "Nothing is known of its graphs."}

"""Time the workloads on plait and on its peers, side by side, and print the ratios.

The engines take turns of a fifth of a second, and each figure is the median over rounds. A ratio
is the peer's time over plait's, so above 1 plait is faster. It is printed only if both of the
peer's checksums agree with plait's, or, for a net, if its outputs are those that were recorded.

"fastest" is the lowest ratio. "of limit" is the least time that the arithmetic or the memory
traffic of plait's kernels needs at this machine's measured limits, as a share of plait's time.
"""

import argparse
import json
import math
import os
import shutil
import statistics
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

from measure import workload_names
from turns import run_in_turns

HERE = Path(__file__).resolve().parent
PEER_ENVIRONMENT = HERE.parent / ".peers"
# Their calls differ in size, and the median would hide those that compile again.
BY_MEAN = {"varying_shapes", "gru_train", "tree_lstm_infer", "tree_lstm_train"}
NEEDS_FOLD = {"tree_lstm_infer", "tree_lstm_train"}
TOLERANCE = 1e-3


class Engine(NamedTuple):
    module: str
    requirement: str
    flags: tuple[str, ...]
    reports: str
    """What measure.py must name as its engine."""


PEERS = {
    "tensorflow": Engine("tensorflow", "tensorflow==2.22.*", (), "tensorflow"),
    "xla": Engine("tensorflow", "tensorflow==2.22.*", ("--xla",), "tensorflow"),
    "torch": Engine("torch", "torch==2.13.0", ("--peer", "torch"), "torch"),
    "torch-compile": Engine("torch", "torch==2.13.0", ("--peer", "torch-compile"), "torch-compile"),
    "jax": Engine("jax", "jax", ("--peer", "jax"), "jax"),
    "onnxruntime": Engine("onnxruntime", "onnxruntime", ("--onnx",), "onnxruntime"),
}
NET_PEERS = ("tensorflow", "onnxruntime")
Commands = dict[str, tuple[list[str], str]]
"""For each engine: what to run, before the workload's name, and the engine that it must report."""


class Skipped(Exception):
    """The engine has no version of the workload."""


class Failed(Exception):
    """The measurement cannot be trusted, or did not finish."""


def has_module(python: str, module: str) -> bool:
    code = f"import importlib.util as u, sys; sys.exit(u.find_spec({module!r}) is None)"
    return subprocess.run([python, "-I", "-c", code]).returncode == 0


def install_peers(peers: list[str]) -> str:
    """The Python of the peers' own environment, with as many of them as pip can install."""
    python = str(PEER_ENVIRONMENT / ("Scripts/python.exe" if os.name == "nt" else "bin/python"))
    if not os.path.exists(python):
        subprocess.run([sys.executable, "-m", "venv", PEER_ENVIRONMENT], check=True)
    for module, requirement in dict(PEERS[peer][:2] for peer in peers).items():
        if not has_module(python, module):
            print(f"Installing {requirement} into {PEER_ENVIRONMENT} ...", file=sys.stderr)
            subprocess.run([python, "-m", "pip", "install", "--quiet", requirement])
    return python


def report_of(done: subprocess.CompletedProcess, engine: str) -> dict:
    if done.returncode:
        last_line = (done.stderr.strip().splitlines() or [f"exit status {done.returncode}"])[-1]
        raise Skipped if last_line.endswith(" peer") else Failed(last_line)
    report = json.loads(done.stdout.splitlines()[-1])
    if report["engine"] != engine:
        raise Failed(f"{report['engine']} ran in place of {engine}")
    if "--xla" in done.args and not report["xla"]:
        raise Skipped
    if report.get("mismatch"):
        raise Failed(report["mismatch"])
    return report


def check_checksums(report: dict, reference: dict) -> None:
    for key in ("checksum", "checksum_third"):
        if key in reference and not math.isclose(report[key], reference[key], rel_tol=TOLERANCE):
            raise Failed(f"its {key} is {report[key]:.6g} and plait's is {reference[key]:.6g}")


def compare(name: str, commands: Commands, rounds: int) -> tuple[dict[str, float], dict[str, str]]:
    """Each engine's microseconds a step, and why any failed. plait comes first in `commands`."""
    # Fold does not run on TensorFlow 2.
    engines = [e for e in commands if name not in NEEDS_FOLD or commands[e][1] != "tensorflow"]
    reports: dict[str, list[dict]] = {engine: [] for engine in engines}
    failures = {}
    for _ in range(rounds):
        finished = run_in_turns([[*commands[engine][0], "--turns", name] for engine in reports])
        for engine, done in zip(list(reports), finished, strict=True):
            try:
                reports[engine].append(report_of(done, commands[engine][1]))
                check_checksums(reports[engine][-1], reports["plait"][-1])
            except Skipped:
                del reports[engine]
            except Failed as failure:
                failures[engine] = str(failure)
                del reports[engine]
                if engine == "plait":
                    return {}, failures
    key = "step_us_mean" if name in BY_MEAN else "step_us"
    times = {e: statistics.median(report[key] for report in runs) for e, runs in reports.items()}
    return times, failures


def find_pythons(wanted: list[str], candidates: list[str]) -> dict[str, str]:
    """For each peer, the first of the Pythons that has it."""
    found = {}
    for peer in wanted:
        if python := next((p for p in candidates if has_module(p, PEERS[peer].module)), None):
            found[peer] = python
        else:
            print(f"Left out, as no Python has it: {peer}", file=sys.stderr)
    return found


def commands_for(net: Path | None, pythons: dict[str, str], seconds: str | None) -> Commands:
    script = [str(HERE / ("time_model.py" if net else "measure.py"))]
    if seconds:
        script += ["--seconds", seconds]
    commands = {"plait": ([sys.executable, "-m", "plait", "python", *script], "plait")}
    for peer, python in pythons.items():
        if peer == "onnxruntime":
            takes_part = net is not None and (net / "model.onnx").exists()
        else:
            takes_part = net is None or peer in NET_PEERS
        if takes_part:
            commands[peer] = [python, *script, *PEERS[peer].flags], PEERS[peer].reports
    return commands


def cells_for(name: str, commands: Commands, rounds: int) -> tuple[dict[str, str], dict[str, str]]:
    """The figures of one row, by column, and why any failed."""
    times, failures = compare(name, commands, rounds)
    cells = {}
    if own := times.pop("plait", None):
        cells = {peer: f"{time / own:.2f}x" for peer, time in times.items()}
        cells["plait"] = f"{own:.1f}"
        if times:
            cells["fastest"] = f"{min(times.values()) / own:.2f}x"
        try:
            (done,) = run_in_turns([[*commands["plait"][0], "--limit", name]])
            limit = report_of(done, "plait")["limit_us"]
            cells["of limit"] = f"{limit / own:.0%}"
        except Failed as failure:
            failures["of limit"] = str(failure)
    return cells | dict.fromkeys(failures, "failed"), failures


def row(cells: list[str]) -> str:
    return cells[0].ljust(18) + "".join(cell.rjust(14) for cell in cells[1:])


def print_ratio(name: str, rounds: list[list[float]]) -> None:
    """The medians of plait's time, of a peer's, and of the peer's over plait's."""
    times = [f"{statistics.median(column):.2f}" for column in zip(*rounds, strict=True)]
    ratio = statistics.median(theirs / ours for ours, theirs in rounds)
    print(row([name, *times, f"{ratio:.2f}x"]), flush=True)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("workloads", nargs="*", help="workloads and nets; default: all")
    parser.add_argument("--peer", action="append", choices=PEERS, help="repeatable; default: all")
    parser.add_argument(
        "--peer-python",
        action="append",
        help="a Python that has peers; repeatable; default: install them in .peers",
    )
    parser.add_argument("--nets", type=Path, metavar="FOLDER", help="what make_nets.py wrote")
    parser.add_argument("--rounds", type=int, default=3, help="default: 3")
    parser.add_argument("--seconds", help="time limit for each measurement")
    options = parser.parse_args()
    cases = sorted(options.nets.glob("*/case.json")) if options.nets else []
    if options.nets and not cases:
        parser.error(f"{options.nets} holds no nets; make_nets.py writes them")
    options.nets = {case.parent.name: case.parent for case in cases}
    names = [*workload_names(HERE), *options.nets]
    options.workloads = options.workloads or names
    if unknown := set(options.workloads) - set(names):
        parser.error(f"no workload {min(unknown)!r}; choose from {', '.join(names)}")
    if options.rounds < 1:
        parser.error("--rounds must be at least 1")
    for python in options.peer_python or ():
        if not shutil.which(python):
            parser.error(f"{python} is not a program")
    return options


def main() -> int:
    options = parse_arguments()
    wanted = options.peer or [peer for peer in PEERS if options.nets or peer != "onnxruntime"]
    pythons = find_pythons(wanted, options.peer_python or [install_peers(wanted)])
    columns = [*pythons, "fastest", "of limit"]

    print("A peer's column is its time over plait's: above 1, plait is faster.\n")
    print(row(["workload", "plait, us", *columns]), flush=True)
    problems = []
    for name in options.workloads:
        net = options.nets.get(name)
        commands = commands_for(net, pythons, options.seconds)
        cells, failures = cells_for(str(net or name), commands, options.rounds)
        print(row([name, *(cells.get(column, "-") for column in ["plait", *columns])]), flush=True)
        problems += [f"{name}, {column}: {reason}" for column, reason in failures.items()]
    for problem in problems:
        print(problem, file=sys.stderr)
    return 1 if problems else 0


if __name__ == "__main__":
    sys.exit(main())

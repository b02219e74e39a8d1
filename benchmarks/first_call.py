"""Time start-up and each workload's first call, and weigh the process, beside TensorFlow.

Every figure is the median over the rounds, and every run is a new process. plait runs with an
empty kernel cache and then with a full one. Its first call includes loading LLVM.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time

from compare import HERE, NEEDS_FOLD, install_peers, row
from measure import workload_names

ONE_OP = "import tensorflow as tf; tf.constant([1.0, 2.0]) + 1"
PLAIT = [sys.executable, "-m", "plait", "python"]


def run(command: list[str], cache: str = "") -> str:
    # An installed package has its bytecode.
    environment = os.environ | {"PLAIT_CACHE_DIR": cache, "PYTHONDONTWRITEBYTECODE": ""}
    done = subprocess.run(command, capture_output=True, text=True, env=environment)
    if done.returncode:
        sys.exit(f"{' '.join(command)} failed:\n{done.stderr}")
    return done.stdout


def print_start_up(peer: str | None, rounds: int) -> None:
    commands = {"import numpy": [sys.executable, "-c", "import numpy"]}
    commands["plait, one op"] = [*PLAIT, "-c", ONE_OP]
    if peer:
        commands["tensorflow, one op"] = [peer, "-c", ONE_OP]
    times: dict[str, list[float]] = {label: [] for label in commands}
    for _ in range(1 + rounds):
        for label, command in commands.items():
            start = time.perf_counter()
            run(command)
            times[label].append(time.perf_counter() - start)
    print(row(["start-up", "ms"]))
    for label, seconds in times.items():
        print(row([label, f"{1e3 * statistics.median(seconds[1:]):.0f}"]), flush=True)


def first_calls(name: str, peer: str | None) -> dict[str, dict]:
    script = [str(HERE / "measure.py"), name, "--seconds", "0.05"]
    with tempfile.TemporaryDirectory() as cache:
        outputs = {state: run([*PLAIT, *script], cache) for state in ("empty cache", "full cache")}
    if peer and name not in NEEDS_FOLD:
        outputs |= {"xla": run([peer, *script, "--xla"]), "tensorflow": run([peer, *script])}
    reports = {label: json.loads(output.splitlines()[-1]) for label, output in outputs.items()}
    return {label: report for label, report in reports.items() if label != "xla" or report["xla"]}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    names = workload_names(HERE)
    parser.add_argument("workloads", nargs="*", default=names, help="default: all")
    parser.add_argument("--peer-python", help="a Python that has TensorFlow; default: .peers")
    parser.add_argument("--alone", action="store_true", help="leave TensorFlow out")
    parser.add_argument("--rounds", type=int, default=3, help="default: 3")
    options = parser.parse_args()
    if unknown := set(options.workloads) - set(names):
        parser.error(f"no workload {min(unknown)!r}; choose from {', '.join(names)}")
    if options.rounds < 1:
        parser.error("--rounds must be at least 1")
    peer = None if options.alone else options.peer_python or install_peers(["tensorflow"])

    print_start_up(peer, options.rounds)
    labels = ["empty cache", "xla", "full cache", "tensorflow"]
    print(f"\n{row(['first ms / peak MB', *labels])}")
    for name in options.workloads:
        rounds = [first_calls(name, peer) for _ in range(options.rounds)]
        cells = dict.fromkeys(labels, "-")
        for label in rounds[0]:
            seconds, megabytes = (
                statistics.median(reports[label][key] for reports in rounds)
                for key in ("first_call_s", "peak_rss_mb")
            )
            cells[label] = f"{1e3 * seconds:.0f} / {megabytes:.0f}"
        print(row([name, *cells.values()]), flush=True)


if __name__ == "__main__":
    main()

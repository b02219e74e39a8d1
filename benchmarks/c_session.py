"""Time TF_SessionRun from C, on plait and on the libraries in a TensorFlow wheel.

One program is built against each, and they take turns. Each time is the median over the rounds.
"""

import argparse
import math
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from plait._src.capi import building

SOURCE = Path(__file__).resolve().with_suffix(".c")
RUNS = {"tiny": 50_000, "long": 1_000}
MOST_GROWTH_KIB = 1024


def output_of(*command: object) -> str:
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True)
    if done.returncode:
        sys.exit(f"{command[0]} failed:\n{done.stderr}")
    return done.stdout


def peer_flags(python: str) -> list[str]:
    code = "import importlib.util as u; print(u.find_spec('tensorflow').origin)"
    folder = Path(output_of(python, "-I", "-c", code).strip()).parent
    libraries = ["-l:libtensorflow_cc.so.2", "-l:libtensorflow_framework.so.2"]
    return [f"-I{folder}/include", f"-L{folder}", f"-Wl,-rpath,{folder}", *libraries]


def measure(program: Path, graph: str, runs: int, threads: int) -> list[float]:
    """The microseconds of a run, the result, and the growth of resident memory in KiB."""
    return list(map(float, output_of(program, graph, runs, threads).split()))


def compare(programs: dict[str, Path], options: argparse.Namespace, threads: int) -> None:
    runs = options.runs or RUNS[options.graph]
    rounds = [
        {name: measure(path, options.graph, runs, threads) for name, path in programs.items()}
        for _ in range(options.rounds)
    ]
    results = [figures[1] for each in rounds for figures in each.values()]
    if not math.isclose(min(results), max(results), rel_tol=1e-3):
        sys.exit(f"The results differ: {results}")
    times = {name: statistics.median(each[name][0] for each in rounds) for name in programs}
    parts = [f"{name} {time:.2f} µs a run" for name, time in times.items()]
    if "tensorflow" in times:
        parts.append(f"ratio {times['tensorflow'] / times['plait']:.2f}")
    print(f"{options.graph}, threads {threads}: {', '.join(parts)}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peer-python", help="a Python that has TensorFlow 2")
    parser.add_argument("--graph", choices=RUNS, default="tiny")
    parser.add_argument("--threads", type=int, nargs="+", default=[1], help="sharing one session")
    parser.add_argument("--runs", type=int, help="in a round, by all threads together")
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument(
        "--memory", action="store_true", help="check that a million runs leave plait's memory flat"
    )
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        prefix = Path(folder, "prefix")
        building.build(prefix)
        flags = {"plait": [*building.compile_flags(prefix), *building.link_flags(prefix)]}
        if options.peer_python:
            flags["tensorflow"] = peer_flags(options.peer_python)
        programs = {name: Path(folder, name) for name in flags}
        for name, program in programs.items():
            output_of("cc", "-O2", "-pthread", SOURCE, "-o", program, *flags[name])
        for threads in options.threads:
            if not options.memory:
                compare(programs, options, threads)
                continue
            runs = options.runs or 1_000_000
            growth = measure(programs["plait"], options.graph, runs, threads)[2]
            print(f"{runs:,} runs, threads {threads}: resident memory grew by {growth:.0f} KiB")
            if growth > MOST_GROWTH_KIB:
                sys.exit("That is not flat.")


if __name__ == "__main__":
    main()

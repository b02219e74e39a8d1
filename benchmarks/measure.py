"""Time one workload on whatever `import tensorflow` provides and print one JSON line.

A workload is a module beside this one whose `build()` returns a step, and the step
returns a checksum. Workloads that use tf.function accept `build(jit_compile=True)`.
One whose calls differ in size sets CALLS, so that every engine times the same calls.

Its peers are the functions of the same name in the files under peers/.
They cannot import the workload, so each file repeats the counts in a CALLS dict.

Fields:
    first_call_s    the first step: tracing and compiling, without imports or build()
    step_us         median of the later steps; step_us_min and step_us_mean likewise
    calls           how many later steps were timed (under CALLS if time ran out)
    checksum        result of the first step
    checksum_third  result of the third, which also depends on any weight updates
    peak_rss_mb     peak resident memory of the whole process
    limit_us        with --limit: the least that a step's kernels could take on this machine
"""

import argparse
import importlib
import inspect
import json
import math
import resource
import statistics
import sys
import time
from collections.abc import Callable
from pathlib import Path

PEERS = {"torch": "in_torch", "torch-compile": "in_torch", "jax": "in_jax"}
SHORTEST_SAMPLE_S = 2e-4
TURN_S = 0.2
TURN_IS_OVER = "waiting"
TURNS_HELP = "time in short turns, each of which waits for a line of input"
LIMIT_HELP = "on plait: count the work and report limit_us, which slows the steps"


def workload_names(folder: Path) -> list[str]:
    return sorted(p.stem for p in folder.glob("*.py") if b"\ndef build(" in p.read_bytes())


def await_turn() -> float:
    """Let compare.py run the other engines. Returns how long they took."""
    start = time.perf_counter()
    print(TURN_IS_OVER, flush=True)
    sys.stdin.readline()
    return time.perf_counter() - start


def time_steps(step: Callable[[], float], seconds: float, calls: int | None, turns: bool = False):
    """Return (mean seconds per step, steps) for each sample, and the first two results.

    Very short steps are timed in groups, so that reading the clock does not count.
    """
    samples, results, done, group = [], [], 0, 1
    deadline, turn_end = time.perf_counter() + seconds, 0.0 if turns else math.inf
    while done < 2 or (done < (calls or math.inf) and time.perf_counter() < deadline):
        if time.perf_counter() > turn_end:
            deadline += await_turn()
            turn_end = time.perf_counter() + TURN_S
        start = time.perf_counter()
        for _ in range(group):
            result = step()
        elapsed = time.perf_counter() - start
        samples.append((elapsed / group, group))
        done += group
        if len(results) < 2:
            results.append(result)
        elif calls is None and elapsed < SHORTEST_SAMPLE_S:
            group *= 2
    return samples, results


def start_profile():
    """plait's profile, which counts the work of its kernels. Only plait has one."""
    return importlib.import_module("plait._src.cli.profile.recording").Recording()


def limit_us(profile, steps: int) -> float:
    """A step's arithmetic or its memory traffic at the measured limits, whichever takes longer."""
    from plait._src.cli.profile import limits, recording

    return round(recording.least_time(profile.kernels(), limits.measure_limits()) / steps / 1e3, 3)


def engine_name() -> str:
    """What answered to `import tensorflow`, so that a comparison can check its two sides."""
    return "plait" if "plait" in sys.modules else "tensorflow"


def peak_rss_mb() -> float:
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return peak / (2**20 if sys.platform == "darwin" else 2**10)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("name")
    engine = parser.add_mutually_exclusive_group()
    engine.add_argument("--xla", action="store_true", help="use jit_compile=True")
    engine.add_argument("--peer", choices=PEERS, help="time another library instead")
    engine.add_argument("--limit", action="store_true", help=LIMIT_HELP)
    parser.add_argument(
        "--from", dest="folder", type=Path, default=Path(__file__).parent, help="workload folder"
    )
    parser.add_argument("--seconds", type=float, help="time limit (default 2; 5 with CALLS)")
    parser.add_argument("--turns", action="store_true", help=TURNS_HELP)
    args = parser.parse_args()

    names = workload_names(args.folder)
    if args.name not in names:
        parser.error(f"no workload {args.name!r} in {args.folder}; choose from {names}")
    sys.path.insert(0, str(args.folder))
    profile = start_profile() if args.limit else None

    if args.peer:
        files = sorted(args.folder.glob(f"peers/*{PEERS[args.peer]}.py"))
        modules = (importlib.import_module(f"peers.{file.stem}") for file in files)
        peer = next((module for module in modules if hasattr(module, args.name)), None)
        if peer is None:
            parser.error(f"{args.name} has no {args.peer} peer")
        build, calls, xla = getattr(peer, args.name), peer.CALLS.get(args.name), False
        step = build(compiled=True) if args.peer == "torch-compile" else build()
    else:
        workload = importlib.import_module(args.name)
        calls = getattr(workload, "CALLS", None)
        xla = args.xla and "jit_compile" in inspect.signature(workload.build).parameters
        step = workload.build(jit_compile=True) if xla else workload.build()

    start = time.perf_counter()
    checksum = step()
    first_call_s = time.perf_counter() - start

    if profile:
        profile.clear()
    seconds = args.seconds or (5.0 if calls else 2.0)
    samples, results = time_steps(step, seconds, calls, args.turns)
    times_us = [each * 1e6 for each, _ in samples]
    counts = [count for _, count in samples]
    report = {
        "name": args.name,
        "xla": xla,
        "engine": args.peer or engine_name(),
        "first_call_s": round(first_call_s, 4),
        "step_us": round(statistics.median(times_us), 2),
        "step_us_min": round(min(times_us), 2),
        "step_us_mean": round(
            sum(t * n for t, n in zip(times_us, counts, strict=True)) / sum(counts), 2
        ),
        "calls": sum(counts),
        "checksum": checksum,
        "checksum_third": results[1],
        "peak_rss_mb": round(peak_rss_mb(), 1),
    }
    if profile:
        report["limit_us"] = limit_us(profile, sum(counts))
    print(json.dumps(report))


if __name__ == "__main__":
    main()

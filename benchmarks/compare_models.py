"""Time a folder of models on plait and on TensorFlow, and print TensorFlow's time over plait's.

"call" is a steady-state call. The other two are the whole process up to its first answer, which is
checked, with an empty kernel cache and with a full one.
"""

import argparse
import json
import statistics
import tempfile
import time
from pathlib import Path

from compare import HERE, install_peers, row
from first_call import PLAIT, run


def seconds_of(command: list[str], cache: str = "") -> float:
    start = time.perf_counter()
    run(command, cache)
    return time.perf_counter() - start


def ratios_for(model: Path, peer: str, seconds: str) -> tuple[float, list[float]]:
    """plait's microseconds for a call, and the three ratios."""
    script = [str(HERE / "time_model.py"), str(model)]
    with tempfile.TemporaryDirectory() as cache:
        empty, full = (seconds_of([*PLAIT, *script, "--check"], cache) for _ in range(2))
        ours, theirs = (
            json.loads(run([*python, *script, "--seconds", seconds], cache))["step_us"]
            for python in (PLAIT, [peer])
        )
    first = seconds_of([peer, *script, "--check"])
    return ours, [theirs / ours, first / empty, first / full]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="of models, each a folder with a case.json")
    parser.add_argument("--peer-python", help="a Python that has TensorFlow; default: .peers")
    parser.add_argument("--seconds", default="1", help="time limit for the calls; default: 1")
    options = parser.parse_args()
    models = sorted(case.parent for case in options.folder.glob("*/case.json"))
    if not models:
        parser.error(f"{options.folder} holds no models")
    peer, table = options.peer_python or install_peers(["tensorflow"]), []
    print(row(["model", "plait, us", "call", "empty cache", "full cache"]))
    for model in models:
        microseconds, ratios = ratios_for(model, peer, options.seconds)
        table.append(ratios)
        print(row([model.name, f"{microseconds:.0f}", *(f"{x:.2f}x" for x in ratios)]), flush=True)
    means = map(statistics.geometric_mean, zip(*table, strict=True))
    print(row(["geometric mean", "", *(f"{x:.2f}x" for x in means)]))


if __name__ == "__main__":
    main()

"""Train the programs of tensorflow1/ on plait and on TensorFlow 1.15, and print the ratios.

A ratio is TensorFlow's time for a step over plait's, as the median of rounds in which they take
turns. It is printed only if the variables' names and the first losses agree.
"""

import argparse
import json
import math
import sys

from compare import HERE, TOLERANCE, print_ratio, row
from first_call import PLAIT, run

FOLDER = HERE / "tensorflow1"


def step_times(program: str, peer: str, seconds: str) -> list[float]:
    """Milliseconds on plait and on TensorFlow."""
    script = [str(FOLDER / "train.py"), program, "--seconds", seconds]
    ours, theirs = (json.loads(run([*python, *script])) for python in ([*PLAIT, "--v1"], [peer]))
    if ours["variables"] != theirs["variables"]:
        sys.exit(f"{program}: the variables differ:\n{ours['variables']}\n{theirs['variables']}")
    pairs = zip(ours["losses"], theirs["losses"], strict=True)
    if not all(math.isclose(*pair, rel_tol=TOLERANCE) for pair in pairs):
        sys.exit(f"{program}: the losses differ:\n{ours['losses']}\n{theirs['losses']}")
    return [ours["step_ms"], theirs["step_ms"]]


def main() -> None:
    programs = sorted(path.stem for path in FOLDER.glob("*.py") if path.stem != "train")
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("peer", help="a Python 3.7 that has TensorFlow 1.15.5 and SciPy")
    parser.add_argument("programs", nargs="*", default=programs, help="default: all")
    parser.add_argument("--seconds", default="3", help="time limit for the steps; default: 3")
    parser.add_argument("--rounds", type=int, default=3, help="default: 3")
    options = parser.parse_args()
    print(row(["program", "plait, ms", "1.15, ms", "ratio"]))
    for program in options.programs:
        rounds = [step_times(program, options.peer, options.seconds) for _ in range(options.rounds)]
        print_ratio(program, rounds)


if __name__ == "__main__":
    main()

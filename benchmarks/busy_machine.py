"""Time workloads with one thread and with more, while other processes keep some cores busy.

The figures are mean times, since a median would hide the steps that stall. A ratio above 1 says
that more threads are slower than one.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
from pathlib import Path

MEASURE = Path(__file__).with_name("measure.py")
WORKLOADS = ["mlp_train", "lstm_loop", "varying_shapes", "elementwise", "convnet_train"]
# It ends by itself if this process is killed.
SPIN = "import os\nparent = os.getppid()\nwhile os.getppid() == parent: sum(range(100_000))"


def step_us(name: str, threads: int, seconds: float) -> float:
    command = [sys.executable, "-m", "plait", "python", MEASURE, name, "--seconds", str(seconds)]
    environment = {**os.environ, "PLAIT_THREADS": str(threads)}
    report = subprocess.run(command, env=environment, stdout=subprocess.PIPE, check=True)
    return json.loads(report.stdout)["step_us_mean"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=WORKLOADS)
    parser.add_argument("--threads", type=int, default=max(os.cpu_count() or 1, 2))
    parser.add_argument("--busy", type=int, default=1, help="how many other processes spin")
    parser.add_argument("--seconds", type=float, default=2.0)
    parser.add_argument("--rounds", type=int, default=3)
    args = parser.parse_args()

    others = [subprocess.Popen([sys.executable, "-c", SPIN]) for _ in range(args.busy)]
    try:
        print(f"{'workload':16}{'1 thread, us':>16}{f'{args.threads} threads, us':>16}{'ratio':>8}")
        for name in args.names:
            rounds = [
                [step_us(name, threads, args.seconds) for threads in (1, args.threads)]
                for _ in range(args.rounds)
            ]
            one, many = map(statistics.median, zip(*rounds, strict=True))
            print(f"{name:16}{one:16.0f}{many:16.0f}{many / one:8.2f}", flush=True)
    finally:
        for other in others:
            other.kill()
            other.wait()


if __name__ == "__main__":
    main()

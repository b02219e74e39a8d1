"""The throughput of several ranks over that of one, on `convnet_train` with one thread a rank.

    .venv/bin/python benchmarks/data_parallel.py

Every rank has a batch of 32. The single process is the plain workload, with no collective. The two
take turns, and each figure is the median of its rounds. It needs the extra `mpi`, and an mpiexec.
"""

import argparse
import os
import shutil
import statistics
import subprocess
import sys
import sysconfig
import time

WARM_UP = 20


def time_steps(steps: int, is_rank: bool) -> None:
    """Print the images that the whole job trains on in a second."""
    import convnet_train
    import horovod.tensorflow as hvd

    if is_rank:
        hvd.init()
    step = convnet_train.build(wrap_tape=hvd.DistributedGradientTape if is_rank else None)
    for _ in range(WARM_UP):
        step()
    start = time.perf_counter()
    for _ in range(steps):
        step()
    rate = steps * convnet_train.BATCH / (time.perf_counter() - start)
    if not is_rank or hvd.rank() == 0:
        print(rate * (hvd.size() if is_rank else 1))


def images_a_second(launcher: list[str], role: str, steps: int) -> float:
    command = [*launcher, sys.executable, "-m", "plait", "python", __file__]
    command += ["--role", role, "--steps", str(steps)]
    return float(subprocess.check_output(command, env=os.environ | {"PLAIT_THREADS": "1"}))


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--ranks", type=int, default=2, help="default: 2")
    parser.add_argument("--steps", type=int, default=300, help="default: 300")
    parser.add_argument("--rounds", type=int, default=5, help="default: 5")
    parser.add_argument("--role", choices=["alone", "rank"], help=argparse.SUPPRESS)
    args = parser.parse_args()
    if args.role:
        return time_steps(args.steps, args.role == "rank")

    mpiexec = shutil.which("mpiexec", path=sysconfig.get_path("scripts")) or shutil.which("mpiexec")
    if mpiexec is None:
        parser.error("mpiexec is missing. Run: pip install mpi4py mpich")
    launchers = {"alone": [], "rank": [mpiexec, "-n", str(args.ranks)]}
    rounds = [
        [images_a_second(launcher, role, args.steps) for role, launcher in launchers.items()]
        for _ in range(args.rounds)
    ]
    alone, together = map(statistics.median, zip(*rounds, strict=True))
    ratios = [job / one for one, job in rounds]
    print(f"1 process: {alone:.0f} images/s\n{args.ranks} ranks:   {together:.0f} images/s")
    print(f"{together / alone:.2f}x (rounds from {min(ratios):.2f}x to {max(ratios):.2f}x)")


if __name__ == "__main__":
    main()

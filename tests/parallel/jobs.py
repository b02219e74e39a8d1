"""Running programs on several ranks."""

import contextlib
import json
import os
import shutil
import signal
import subprocess
import sys
import sysconfig

import pytest

from tests.commands import ROOT

MPIEXEC = shutil.which("mpiexec", path=sysconfig.get_path("scripts"))


def run_job(ranks, *arguments, env=None, launcher=(), prefix=()):
    """`plait python` under mpiexec. A job that hangs is ended, and fails the test."""
    if MPIEXEC is None:
        pytest.skip("mpiexec is missing. Run: pip install mpi4py mpich")
    command = [MPIEXEC, *launcher, "-n", ranks, sys.executable, "-m", "plait", "python", *arguments]
    with subprocess.Popen(
        list(map(str, [*prefix, *command])),
        env=os.environ | (env or {}),
        cwd=ROOT,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    ) as job:
        try:
            output, errors = job.communicate(timeout=240)
        except BaseException:
            # mpiexec passes the signal on to its ranks.
            job.send_signal(signal.SIGTERM)
            with contextlib.suppress(subprocess.TimeoutExpired):
                job.communicate(timeout=10)
            job.kill()
            raise
    return subprocess.CompletedProcess(command, job.returncode, output, errors)


def outcomes_of(module, ranks, folder, *names, **options):
    """For each check in the module, what each rank has to say against it."""
    done = run_job(ranks, "-m", "tests.parallel.checking", module, folder, *names, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    reports = [json.loads((folder / f"{rank}.json").read_text()) for rank in range(ranks)]
    return {name: [report[name] for report in reports] for name in reports[0]}


def checks_in(module):
    """Read from its text, since only a rank can import it."""
    lines = (ROOT / "tests" / "parallel" / f"{module}.py").read_text().splitlines()
    return [line[4:].partition("(")[0] for line in lines if line.startswith("def check_")]


def require_passed(outcomes):
    failures = [
        f"{name}, rank {rank}: {failure}"
        for name, by_rank in outcomes.items()
        for rank, failure in enumerate(by_rank)
        if failure
    ]
    if failures:
        pytest.fail("\n".join(failures), pytrace=False)

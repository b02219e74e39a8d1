"""Run several measurements in short turns, so that a machine's moods fall on all of them alike."""

import contextlib
import os
import signal
import subprocess
import tempfile
from collections.abc import Iterator
from typing import IO

from measure import TURN_IS_OVER


class Measurement:
    def __init__(self, process: subprocess.Popen, errors: IO[str]) -> None:
        self.process, self.errors, self.output = process, errors, ""

    def await_pause(self) -> None:
        for line in self.process.stdout:
            if line.strip() == TURN_IS_OVER:
                # An idle pool of threads spins for a while, which would slow the next engine.
                self.process.send_signal(signal.SIGSTOP)
                return
            self.output += line
        self.process.wait()

    def take_turn(self) -> None:
        self.process.send_signal(signal.SIGCONT)
        # If it has died meanwhile, its status will say so.
        with contextlib.suppress(BrokenPipeError):
            os.write(self.process.stdin.fileno(), b"\n")
        self.await_pause()

    def result(self) -> subprocess.CompletedProcess:
        self.errors.seek(0)
        command, status = self.process.args, self.process.returncode
        return subprocess.CompletedProcess(command, status, self.output, self.errors.read())


@contextlib.contextmanager
def started(command: list[str]) -> Iterator[Measurement]:
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with (
        tempfile.TemporaryFile("w+") as errors,
        subprocess.Popen(command, stderr=errors, **pipes) as process,
    ):
        try:
            measurement = Measurement(process, errors)
            measurement.await_pause()
            yield measurement
        finally:
            process.kill()


def run_in_turns(commands: list[list[str]]) -> list[subprocess.CompletedProcess]:
    """Only one runs at a time. A command without `--turns` simply runs to its end."""
    with contextlib.ExitStack() as stack:
        measurements = [stack.enter_context(started(command)) for command in commands]
        while waiting := [each for each in measurements if each.process.returncode is None]:
            for each in waiting:
                each.take_turn()
        return [each.result() for each in measurements]

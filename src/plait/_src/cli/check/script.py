"""The process in which a checked script runs as `__main__`, and which writes what was found."""

from __future__ import annotations

import builtins
import contextlib
import json
import os
import sys
import threading
from importlib.machinery import SourceFileLoader
from pathlib import Path
from types import ModuleType
from typing import Any, NoReturn

from plait._src.cli.check.budget import Budget, Stop
from plait._src.cli.check.failures import exit_finding
from plait._src.cli.check.findings import Finding, finding
from plait._src.cli.check.parity import Parity
from plait._src.cli.check.watcher import Watcher
from plait._src.core import observers
from plait._src.core.locations import user_location

_GRACE_SECONDS = 5.0
"""How long a stopped script has for its `finally` blocks and its threads."""
_MOST_STOPS = 3
"""A bare `except` in a loop could swallow any number of them."""

_exit_at_once = os._exit


class Run:
    """One run of a script. However it ends, the report is written, and only once."""

    def __init__(self, report: str, script: str, steps: int, parity: bool) -> None:
        self._report, self._script = Path(report), script
        self._watcher = Watcher(Budget(steps, self._on_stop))
        self._parity = Parity()
        observers.comparing = self._parity if parity else None
        self._process, self._stops, self._is_reported = os.getpid(), 0, False
        self._lock = threading.RLock()

    def main(self, argv: list[str]) -> None:
        module = self._become_script(argv)
        self._watcher.start()
        try:
            code = compile(Path(self._script).read_bytes(), self._script, "exec", dont_inherit=True)
            exec(code, vars(module))
            _join_threads()
        except BaseException as error:
            if os.getpid() != self._process:
                raise
            self._end_with(error)
            self._leave_soon()
        else:
            self._finish("finished", "The script ran to its end.")

    def _become_script(self, argv: list[str]) -> ModuleType:
        module = sys.modules["__main__"] = ModuleType("__main__")
        loader = SourceFileLoader("__main__", self._script)
        vars(module).update(
            __file__=self._script, __cached__=None, __loader__=loader, __builtins__=builtins
        )
        sys.argv = argv
        if not getattr(sys.flags, "safe_path", False):
            sys.path[0] = os.path.dirname(os.path.realpath(self._script))
        os._exit = self._on_exit  # type: ignore[assignment]
        threading.excepthook = self._on_thread_error
        return module

    def _end_with(self, error: BaseException) -> None:
        if isinstance(error, SystemExit) and error.code in (None, 0):
            self._finish("finished", "The script exited with status 0.")
        elif not self._is_reported:
            self._watcher.failed(error)
            self._finish("failed", "The script stopped at an error.")

    def _on_thread_error(self, failure: Any) -> None:
        if not isinstance(failure.exc_value, (Stop, SystemExit)):
            self._watcher.failed(failure.exc_value)

    def _on_exit(self, status: int) -> NoReturn:
        if status:
            self._watcher.errors.append(exit_finding(status, user_location()))
        self._finish("failed" if status else "finished", f"The script exited with status {status}.")
        _exit_at_once(status)

    def _on_stop(self, reason: str) -> None:
        # What goes wrong while the script unwinds is the stop's doing, so the report comes first.
        self._finish("stopped", reason)
        self._stops += 1
        if self._stops == 1:
            self._leave_soon()
        elif self._stops > _MOST_STOPS:
            _leave()

    def _leave_soon(self) -> None:
        timer = threading.Timer(_GRACE_SECONDS, _leave)
        timer.daemon = True
        timer.start()

    def _finish(self, reason: str, message: str) -> None:
        if os.getpid() != self._process:
            return
        with self._lock:
            if not self._is_reported:
                self._is_reported = True
                ending = {"reason": reason, "message": message}
                self._report.write_text(
                    json.dumps({"findings": self._findings(), "ending": ending})
                )

    def _findings(self) -> list[Finding]:
        """A fault in the analysis must not cost the user the errors that are known already."""
        found = list(self._parity.found.values())
        try:
            found.extend(self._watcher.findings())
        except Exception as error:
            message = f"The report is incomplete, because plait failed with {error!r}."
            found.append(finding("script-error", "error", None, message))
        return found


def _join_threads() -> None:
    """A script lasts as long as its threads do. Python's own wait ends idle pools first."""
    threading._shutdown()  # type: ignore[attr-defined]


def _leave() -> NoReturn:
    if processes := sys.modules.get("multiprocessing"):
        for child in processes.active_children():
            child.terminate()
    for stream in (sys.stdout, sys.stderr):
        with contextlib.suppress(Exception):
            stream.flush()
    _exit_at_once(0)


if __name__ == "__main__":
    Run(**json.loads(sys.argv[1])).main(sys.argv[2:])

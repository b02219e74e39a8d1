"""Making a session whose variables are ready, from a checkpoint or from their initializers."""

from __future__ import annotations

import time
from collections.abc import Callable
from typing import Any

from plait._src.api.v1 import logs
from plait._src.core import errors
from plait._src.core.graph import Graph, get_default_graph
from plait._src.frontend.session import Session
from plait._src.saving.checkpoint_state import get_checkpoint_state


def _fault(ready_op: Any, session: Session) -> str | None:
    """Why the session is not ready, if it is not. `ready_op` gives the names of what is missing."""
    if ready_op is None:
        return None
    try:
        names = session.run(ready_op)
    except errors.FailedPreconditionError as error:
        return str(error.message)
    if names is None or names.dtype.kind == "i" or not names.size:
        return None
    return "Variables not initialized: " + ", ".join(name.decode() for name in names)


class SessionManager:
    """Makes sessions, restores or initializes their variables, and checks that they are ready."""

    def __init__(
        self,
        local_init_op: Any = None,
        ready_op: Any = None,
        ready_for_local_init_op: Any = None,
        graph: Graph | None = None,
        recovery_wait_secs: float = 30,
        local_init_run_options: Any = None,
    ) -> None:
        if ready_for_local_init_op is not None and local_init_op is None:
            raise ValueError("A `ready_for_local_init_op` needs a `local_init_op`.")
        self._graph = get_default_graph() if graph is None else graph
        self._local_init_op, self._ready_op = local_init_op, ready_op
        self._ready_for_local_init_op = ready_for_local_init_op
        self._recovery_wait_secs = recovery_wait_secs
        self._local_init_run_options = local_init_run_options

    def _restore(
        self, session: Session, saver: Any, folder: Any, path: Any, patience: float
    ) -> bool:
        """Restore from `path`, or from what appears in `folder` within `patience` seconds."""
        if folder and path:
            raise ValueError("Give `checkpoint_dir` or `checkpoint_filename_with_path`, not both.")
        if not saver or not (folder or path):
            return False
        if path:
            saver.restore(session, path)
            return True
        deadline = time.monotonic() + patience
        while not ((state := get_checkpoint_state(folder)) and state.model_checkpoint_path):
            if time.monotonic() >= deadline:
                return False
            logs.info("Waiting for a checkpoint in %s.", folder)
            time.sleep(self._recovery_wait_secs)
        saver.restore(session, state.model_checkpoint_path)
        saver.recover_last_checkpoints(state.all_model_checkpoint_paths)
        return True

    def _finish(self, session: Session) -> str | None:
        """Initialize what is local, and tell why the session is not ready, if it is not."""
        if self._local_init_op is not None:
            if fault := _fault(self._ready_for_local_init_op, session):
                return fault
            session.run(self._local_init_op, options=self._local_init_run_options)
        return _fault(self._ready_op, session)

    def prepare_session(
        self,
        master: Any,
        init_op: Any = None,
        saver: Any = None,
        checkpoint_dir: Any = None,
        checkpoint_filename_with_path: Any = None,
        wait_for_checkpoint: bool = False,
        max_wait_secs: float = 7200,
        config: Any = None,
        init_feed_dict: Any = None,
        init_fn: Callable[[Session], Any] | None = None,
    ) -> Session:
        """A ready session. Without a checkpoint, `init_op` and then `init_fn` prepare it."""
        session = Session(master, self._graph, config)
        sources = checkpoint_dir, checkpoint_filename_with_path
        if not self._restore(session, saver, *sources, max_wait_secs if wait_for_checkpoint else 0):
            if init_op is None and not init_fn and self._local_init_op is None:
                raise RuntimeError(
                    "Model is not initialized: there is no checkpoint, and nothing to initialize "
                    "it with. Give an `init_op`, an `init_fn` or a `local_init_op`."
                )
            if init_op is not None:
                session.run(init_op, init_feed_dict)
            if init_fn:
                init_fn(session)
        if fault := self._finish(session):
            raise RuntimeError(f"Init operations did not make model ready. {fault}")
        return session

    def recover_session(
        self,
        master: Any,
        saver: Any = None,
        checkpoint_dir: Any = None,
        checkpoint_filename_with_path: Any = None,
        wait_for_checkpoint: bool = False,
        max_wait_secs: float = 7200,
        config: Any = None,
    ) -> tuple[Session, bool]:
        """A session, and whether a checkpoint has made it ready."""
        session = Session(master, self._graph, config)
        sources = checkpoint_dir, checkpoint_filename_with_path
        patience = max_wait_secs if wait_for_checkpoint else 0
        is_restored = self._restore(session, saver, *sources, patience)
        return session, self._finish(session) is None and is_restored

    def wait_for_session(
        self, master: Any, config: Any = None, max_wait_secs: float = float("inf")
    ) -> Session:
        """A session that is ready without a chief. Sessions share nothing, so it never waits."""
        session = Session(master, self._graph, config)
        if fault := self._finish(session):
            session.close()
            message = f"No chief can make this session ready, as plait has no clusters. {fault}"
            raise errors.DeadlineExceededError(None, None, message)
        return session

"""The layers around a monitored session: recovery, then threads, then hooks.

Programs reach the plain session through the chain of `_sess`, so the layers are TensorFlow's.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from plait._src.api.training.coordinator import Coordinator
from plait._src.api.v1 import logs
from plait._src.api.v1.monitored.hooks import SessionRunArgs, SessionRunContext, SessionRunValues
from plait._src.core import errors
from plait._src.formats.schema import message_class

_PASSING = errors.AbortedError, errors.UnavailableError
"""The errors after which a new session may succeed."""


class HookedSession:
    """Adds the hooks' fetches and feeds to each run."""

    def __init__(self, session: Any, hooks: Sequence[Any]) -> None:
        self._sess, self._hooks, self._should_stop = session, hooks, False
        self._options, self._metadata = map(message_class, ("RunOptions", "RunMetadata"))

    def should_stop(self) -> bool:
        return self._should_stop

    def run(
        self, fetches: Any, feed_dict: Any = None, options: Any = None, run_metadata: Any = None
    ) -> Any:
        if self._should_stop:
            raise RuntimeError("Run called even after should_stop requested.")
        context = SessionRunContext(SessionRunArgs(fetches, feed_dict), self._sess)
        options = self._options() if options is None else options
        metadata = self._metadata() if run_metadata is None else run_metadata
        wanted, feeds = {-1: fetches}, dict(feed_dict or {})
        for index, hook in enumerate(self._hooks):
            if (request := hook.before_run(context)) is None:
                continue
            if request.fetches is not None:
                wanted[index] = request.fetches
            if request.feed_dict:
                if twice := feeds.keys() & request.feed_dict.keys():
                    raise RuntimeError(f"Same tensor is fed twice, once by a hook: {list(twice)}")
                feeds.update(request.feed_dict)
            if request.options is not None:
                options.MergeFrom(request.options)
        results = self._sess.run(wanted, feeds, options, metadata)
        for index, hook in enumerate(self._hooks):
            hook.after_run(context, SessionRunValues(results.get(index), options, metadata))
        self._should_stop = self._should_stop or context.stop_requested
        return results[-1]


class CoordinatedSession:
    """Stops with the coordinator's threads, and reports their failures."""

    def __init__(self, session: HookedSession, coordinator: Coordinator, grace: float) -> None:
        self._sess, self._coord, self._grace = session, coordinator, grace

    def should_stop(self) -> bool:
        self._coord.raise_requested_exception()
        return self._coord.should_stop() or self._sess.should_stop()

    def attempt(self, action: Callable[[HookedSession], Any]) -> Any:
        return action(self._sess)

    def close(self) -> None:
        self._coord.request_stop()
        try:
            self._coord.join(stop_grace_period_secs=self._grace, ignore_live_threads=True)
        finally:
            self._sess._sess.close()


class RecoverableSession:
    """Starts again with a new session after an `AbortedError` or an `UnavailableError`."""

    def __init__(self, create: Callable[[], CoordinatedSession]) -> None:
        self._create, self._sess = create, create()

    def _retrying(self, action: Callable[[], Any]) -> Any:
        while True:
            try:
                return action()
            except _PASSING as error:
                logs.info("A new session is made after this error: %s", error)
                self.close()
                self._sess = self._create()

    def should_stop(self) -> bool:
        return bool(self._retrying(lambda: self._sess.should_stop()))

    def attempt(self, action: Callable[[HookedSession], Any]) -> Any:
        return self._retrying(lambda: self._sess.attempt(action))

    def close(self) -> None:
        try:
            self._sess.close()
        except _PASSING as error:
            logs.warning("The session closed with this error: %s", error)

"""The ops that every training loop needs, and the creators that make sessions with them."""

from __future__ import annotations

import abc
from collections.abc import Callable
from typing import Any

from plait._src.api.lookup import tables_initializer
from plait._src.api.summaries.version1 import merge_all
from plait._src.api.v1 import variables
from plait._src.api.v1.monitored.session_manager import SessionManager
from plait._src.core.graph import get_default_graph
from plait._src.frontend import scopes
from plait._src.frontend.graph_keys import GraphKeys
from plait._src.frontend.session import Session
from plait._src.saving.saver import Saver


def _local_init_op() -> Any:
    return scopes.group(variables.local_variables_initializer(), tables_initializer())


def _unready_globals() -> Any:
    return variables.report_uninitialized_variables(variables.global_variables())


_DEFAULTS: dict[str, tuple[str, Callable[[], Any]]] = {
    "init_op": (GraphKeys.INIT_OP, variables.global_variables_initializer),
    "ready_op": (GraphKeys.READY_OP, variables.report_uninitialized_variables),
    "ready_for_local_init_op": (GraphKeys.READY_FOR_LOCAL_INIT_OP, _unready_globals),
    "local_init_op": (GraphKeys.LOCAL_INIT_OP, _local_init_op),
    "summary_op": (GraphKeys.SUMMARY_OP, merge_all),
    "saver": (GraphKeys.SAVERS, lambda: Saver(sharded=True, allow_empty=True)),
}
"""For each piece, the collection that may hold it, and how it is made otherwise."""


def _piece(name: str) -> Any:
    return property(lambda self: getattr(self, f"_{name}"), doc=f"The `{name}`.")


class Scaffold:
    """Gathers initializers, checks, summaries and a saver. `finalize` makes those not given."""

    init_op, init_feed_dict, init_fn = map(_piece, ("init_op", "init_feed_dict", "init_fn"))
    ready_op, ready_for_local_init_op = map(_piece, ("ready_op", "ready_for_local_init_op"))
    local_init_op, summary_op, saver = map(_piece, ("local_init_op", "summary_op", "saver"))

    def __init__(
        self,
        init_op: Any = None,
        init_feed_dict: Any = None,
        init_fn: Callable[[Scaffold, Session], Any] | None = None,
        ready_op: Any = None,
        ready_for_local_init_op: Any = None,
        local_init_op: Any = None,
        summary_op: Any = None,
        saver: Any = None,
        copy_from_scaffold: Scaffold | None = None,
    ) -> None:
        if not isinstance(copy_from_scaffold, (Scaffold, type(None))):
            raise TypeError(f"`copy_from_scaffold` must be a Scaffold, not {copy_from_scaffold!r}.")

        def chosen(value: Any, name: str) -> Any:
            return getattr(copy_from_scaffold, name, None) if value is None else value

        pieces = init_op, ready_op, ready_for_local_init_op, local_init_op, summary_op, saver
        for name, value in zip(_DEFAULTS, pieces, strict=True):
            setattr(self, f"_{name}", chosen(value, name))
        self._init_feed_dict = chosen(init_feed_dict, "init_feed_dict")
        self._user_init_fn = own = chosen(init_fn, "_user_init_fn")
        self._init_fn = (lambda session: own(self, session)) if own else None

    def finalize(self) -> Scaffold:
        """Make the missing pieces, and forbid further changes to the graph."""
        for name, (key, make) in _DEFAULTS.items():
            if getattr(self, name) is None:
                setattr(self, f"_{name}", self.get_or_default(name, key, make))
        self.saver.build()
        get_default_graph().finalize()
        return self

    @staticmethod
    def get_or_default(
        arg_name: str, collection_key: str, default_constructor: Callable[[], Any]
    ) -> Any:
        """The collection's one item, which is made and added if there is none."""
        graph = get_default_graph()
        found = graph.get_collection(collection_key)
        if len(found) > 1:
            raise RuntimeError(
                f"The collection {collection_key!r} has several items, so give `{arg_name}`."
            )
        if found:
            return found[0]
        if (made := default_constructor()) is not None:
            graph.add_to_collection(collection_key, made)
        return made

    @staticmethod
    def default_local_init_op() -> Any:
        """An op that initializes the local variables and the tables."""
        return _local_init_op()


def _manager(scaffold: Scaffold) -> SessionManager:
    scaffold.finalize()
    return SessionManager(
        scaffold.local_init_op, scaffold.ready_op, scaffold.ready_for_local_init_op
    )


class SessionCreator(abc.ABC):
    """Makes the sessions of a `MonitoredSession`."""

    @abc.abstractmethod
    def create_session(self) -> Session:
        """A session that is ready to run."""


class ChiefSessionCreator(SessionCreator):
    """Makes a session from a checkpoint if there is one, and else initializes it."""

    def __init__(
        self,
        scaffold: Scaffold | None = None,
        master: Any = "",
        config: Any = None,
        checkpoint_dir: Any = None,
        checkpoint_filename_with_path: Any = None,
    ) -> None:
        self._scaffold, self._master, self._config = scaffold or Scaffold(), master, config
        self._checkpoint_dir = checkpoint_dir
        self._checkpoint_filename_with_path = checkpoint_filename_with_path

    def create_session(self) -> Session:
        scaffold = self._scaffold
        return _manager(scaffold).prepare_session(
            self._master,
            scaffold.init_op,
            scaffold.saver,
            self._checkpoint_dir,
            self._checkpoint_filename_with_path,
            config=self._config,
            init_feed_dict=scaffold.init_feed_dict,
            init_fn=scaffold.init_fn,
        )


class WorkerSessionCreator(SessionCreator):
    """Makes a session in which only what is local is initialized."""

    def __init__(
        self,
        scaffold: Scaffold | None = None,
        master: Any = "",
        config: Any = None,
        max_wait_secs: float = 1800,
    ) -> None:
        self._scaffold, self._master, self._config = scaffold or Scaffold(), master, config
        self._max_wait_secs = max_wait_secs

    def create_session(self) -> Session:
        manager = _manager(self._scaffold)
        return manager.wait_for_session(self._master, self._config, self._max_wait_secs)

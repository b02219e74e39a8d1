"""`Session`: runs parts of a graph, and holds the values of its variables."""

from __future__ import annotations

import contextlib
import functools
import itertools
import threading
import weakref
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from plait._src.core import errors, forks, observers, seams, waiting
from plait._src.core.context import state
from plait._src.core.facts import Array
from plait._src.core.graph import Graph, get_default_graph
from plait._src.core.node import Node
from plait._src.core.pickling import Unpicklable
from plait._src.core.tensor import Tensor
from plait._src.frontend import nest
from plait._src.frontend.feeds import Feed, Fetches, expand_feeds, is_plain_key
from plait._src.frontend.input_steps import InputStep, session_step
from plait._src.frontend.partial_runs import PartialRun
from plait._src.ops.graph_iterators import end_passes
from plait._src.runtime.executable import Executable

__all__ = ["InteractiveSession", "Session", "get_default_session"]

_MOST_CALLS = 1024
"""Names that are built afresh for each run never repeat their `id`, so that table is bounded."""

_PLAIN_FETCHES = frozenset({Tensor, Node, str})


class _Defaults(threading.local):
    def __init__(self) -> None:
        self.sessions: list[Session] = []


_defaults = _Defaults()
_sessions: weakref.WeakSet[Session] = weakref.WeakSet()
_handle_numbers = itertools.count()


class DeviceAttributes(NamedTuple):
    """A device, as a session lists it."""

    name: str
    device_type: str = "CPU"
    memory_limit_bytes: int = 1 << 28
    incarnation: int = 0


def get_default_session() -> Session | None:
    """This thread's innermost default session."""
    return _defaults.sessions[-1] if _defaults.sessions else None


class _ObservedExecutable(Executable):
    """An executable that tells the observer of each run."""

    def run(self, inputs: Sequence[Array]) -> list[Array]:
        if observers.current is None:
            return super().run(inputs)
        request = self._request
        fetches: list[Tensor | Node] = [*request.outputs, *request.targets]
        with observers.current.fetching(request.inputs, inputs, fetches):
            return super().run(inputs)


class _Call:
    """One way of calling `run`, resolved. It keeps the objects whose `id`s are its key alive."""

    __slots__ = ("executable", "feeds", "fetches", "keys")

    def __init__(
        self, executable: Executable | InputStep, feeds: list[Feed], fetches: Fetches, keys: Any
    ) -> None:
        self.executable, self.feeds, self.fetches, self.keys = executable, feeds, fetches, keys


class Session(Unpicklable):
    """Runs a graph in this process. `config` is about devices, and changes no result."""

    _send_instead = "Send what tf.saved_model.load gives, or make a session in each process."

    def __init__(self, target: Any = "", graph: Graph | None = None, config: Any = None) -> None:
        if graph is not None and not isinstance(graph, Graph):
            raise TypeError(f"`graph` must be a tf.Graph, not a {type(graph).__name__}.")
        if not isinstance(target, (str, bytes, type(None))):
            raise TypeError(f"`target` must be a string. Did you mean Session(graph={target!r})?")
        if target:
            raise errors.unimplemented(f"plait runs only in this process, not at {target!r}.")
        self._graph = get_default_graph() if graph is None else graph
        self._config = config
        self._closed = False
        self._closing = threading.Event()
        """Cancels the ops that are blocked."""
        self._resources: dict[Any, Any] = {}
        self._executables: dict[object, tuple[Executable | InputStep, int]] = {}
        """Oldest first, each with the number of nodes that the graph had then."""
        self._calls: dict[object, _Call] = {}
        self._claims = self._graph.claims
        self._lock = forks.new_lock()
        self._scopes = contextlib.ExitStack()
        self._is_entered = False
        self._partial_runs: dict[str, PartialRun] = {}
        _sessions.add(self)

    @property
    def graph(self) -> Graph:
        return self._graph

    @property
    def graph_def(self) -> Any:
        return self._graph.as_graph_def()

    @property
    def sess_str(self) -> bytes:
        return b""

    def run(
        self,
        fetches: Any,
        feed_dict: Mapping[Any, Any] | None = None,
        options: Any = None,
        run_metadata: Any = None,
    ) -> Any:
        """The values of `fetches`, nested as they are, given the values in `feed_dict`."""
        if options is not None:
            with waiting.timeout(options.timeout_in_ms):
                return self.run(fetches, feed_dict, None, run_metadata)
        # Plain loops, because `map` and comprehensions cost more than they save on so few items.
        kind = type(fetches)
        if kind is list or kind is tuple or kind is dict:
            leaves = fetches.values() if kind is dict else fetches
            if is_nested := not _PLAIN_FETCHES.issuperset(map(type, leaves)):
                leaves = nest.flatten(fetches)
            key = [*map(id, leaves), None]
        elif is_nested := kind not in _PLAIN_FETCHES:
            leaves = nest.flatten(fetches)
            key = [*map(id, leaves), None]
        else:
            leaves, key = (fetches,), [id(fetches), None]
        feed_dict = feed_dict or {}
        for fed in feed_dict:
            key.append(id(fed))
        call = self._calls.get(tuple(key))
        if call is None or self._claims != self._graph.claims:
            if not all(map(is_plain_key, feed_dict)):
                return self.run(fetches, expand_feeds(feed_dict))
            call = self._prepare(tuple(key), list(leaves), list(feed_dict))
        inputs: list[Array] = []
        for value in feed_dict.values():
            inputs.append(call.feeds[len(inputs)].convert(value))
        arrays = call.executable.run(inputs)
        if kind is Tensor:
            value = arrays[0]
            return value if value.ndim else value[()]
        values = call.fetches.values(arrays)
        if is_nested:
            return nest.fill(fetches, iter(values))
        if kind is dict:
            return dict(zip(fetches, values, strict=False))
        return kind(values) if leaves is fetches else values[0]

    def _prepare(self, key: object, leaves: Sequence[Any], fed: list[Any]) -> _Call:
        graph = self._graph
        with self._lock:
            if self._closed:
                raise RuntimeError("Attempted to use a closed Session.")
            if not graph.nodes:
                raise RuntimeError("The Session graph is empty. Add operations before run().")
            if self._claims != graph.claims:
                self._forget_outdated_plans()
            fetches, feeds = Fetches(graph, leaves), [Feed(graph, item) for item in fed]
            executable = self._executable(
                [f.tensor for f in feeds], fetches.outputs, fetches.targets
            )
            if len(self._calls) >= _MOST_CALLS:
                self._calls = {}
            call = self._calls[key] = _Call(executable, feeds, fetches, (leaves, fed))
            return call

    def _forget_outdated_plans(self) -> None:
        """A `set_shape` is checked by plans, but not by those that are older than its tensor."""
        claimed = self._graph.claimed[self._claims :]
        self._claims += len(claimed)
        earliest = min(node.position for node in claimed)
        while self._executables and next(reversed(self._executables.values()))[1] > earliest:
            self._executables.popitem()
            self._calls = {}

    def _executable(
        self,
        inputs: list[Tensor],
        outputs: list[Tensor],
        targets: list[Node],
        finished: frozenset[Node] = frozenset(),
    ) -> Executable | InputStep:
        key = (tuple(map(id, inputs)), tuple(map(id, outputs)), frozenset(targets), finished)
        if key not in self._executables:
            kind = Executable if observers.current is None else _ObservedExecutable
            make = functools.partial(kind, resources=self._resources)
            timeout = getattr(self._config, "operation_timeout_in_ms", 0)
            made = session_step(make, inputs, outputs, targets, finished, self._closing, timeout)
            self._executables[key] = made, len(self._graph.nodes)
        return self._executables[key][0]

    def make_callable(
        self, fetches: Any, feed_list: Sequence[Any] | None = None, accept_options: bool = False
    ) -> Callable[..., Any]:
        """A function from values for `feed_list` to the values of `fetches`."""
        if not isinstance(feed_list, (list, tuple, type(None))):
            raise TypeError(f"`feed_list` must be a list or a tuple, not {feed_list!r}.")
        fed = list(feed_list or ())
        Fetches(self._graph, nest.flatten(fetches))

        def call(*values: Any, options: Any = None, run_metadata: Any = None) -> Any:
            if len(values) != len(fed):
                raise TypeError(f"Expected {len(fed)} values to feed, but got {len(values)}.")
            return self.run(fetches, dict(zip(fed, values, strict=True)), options, run_metadata)

        return call

    def partial_run_setup(self, fetches: Any, feeds: Any = None) -> str:
        """A handle for one step, which `partial_run` feeds and fetches a part at a time."""
        if self._closed:
            raise RuntimeError("Attempted to use a closed Session.")
        handle = f"partial run {next(_handle_numbers)}"
        listed = [] if feeds is None else [feeds]
        self._partial_runs[handle] = PartialRun(self._graph, fetches, listed)
        return handle

    def partial_run(
        self, handle: str, fetches: Any, feed_dict: Mapping[Any, Any] | None = None
    ) -> Any:
        """Go on with a step. Each of its feeds and fetches may be given once."""
        if self._closed:
            raise RuntimeError("Attempted to use a closed Session.")
        step = self._partial_runs.get(handle)
        if step is None:
            raise errors.invalid_argument(f"{handle!r} is over, or not from partial_run_setup.")
        result = step.run(fetches, feed_dict or {}, self._executable)
        if not step.unfetched:
            del self._partial_runs[handle]
        return result

    def list_devices(self) -> list[DeviceAttributes]:
        """The one CPU."""
        return [DeviceAttributes("/job:localhost/replica:0/task:0/device:CPU:0")]

    @staticmethod
    def reset(target: Any, containers: Any = None, config: Any = None) -> None:
        """Close every session of this process, which frees their variables and queues."""
        if target:
            raise errors.unimplemented(f"plait runs only in this process, not at {target!r}.")
        for session in list(_sessions):
            session.close()

    def close(self) -> None:
        """Free the variables and the plans."""
        with self._lock:
            self._closed = True
            self._partial_runs = {}
            self._closing.set()
            end_passes(self._resources)
            self._resources, self._executables, self._calls = {}, {}, {}

    @contextlib.contextmanager
    def as_default(self) -> Iterator[Session]:
        """Make this the session that `eval` and `Operation.run` use. It stays open afterwards."""
        _defaults.sessions.append(self)
        try:
            yield self
        finally:
            self._stop_being_default()

    def _stop_being_default(self) -> None:
        sessions = _defaults.sessions
        if self in sessions:
            del sessions[len(sessions) - 1 - sessions[::-1].index(self)]

    def __enter__(self) -> Session:
        if self._is_entered:
            raise RuntimeError("A Session's `with` block cannot be nested. Use as_default().")
        self._is_entered = True
        self._scopes.enter_context(self._graph.as_default())
        return self._scopes.enter_context(self.as_default())

    def __exit__(self, *_: object) -> None:
        self._scopes.close()
        self._is_entered = False
        self.close()


class InteractiveSession(Session):
    """A session that is the default from its creation until it is closed."""

    def __init__(self, target: Any = "", graph: Graph | None = None, config: Any = None) -> None:
        super().__init__(target, graph, config)
        _defaults.sessions.append(self)
        self._graph_before = state.graph
        self._installed_graph = graph is not None
        if self._installed_graph:
            state.graph = graph

    def close(self) -> None:
        if not self._closed:
            self._stop_being_default()
            if self._installed_graph and state.graph is self._graph:
                state.graph = self._graph_before
        super().close()


def _run_in_session(fetch: Any, feed_dict: Any, session: Session | None) -> Any:
    session = get_default_session() if session is None else session
    if session is None:
        raise ValueError(
            "No default session can run this. Give one as `session`, or enter its `as_default()`."
        )
    return session.run(fetch, feed_dict)


seams.run_in_session = _run_in_session

"""`tf.test.TestCase`, and running a module of them."""

from __future__ import annotations

import atexit
import contextlib
import functools
import os
import random
import shutil
import sys
import tempfile
import threading
import unittest
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from typing import Any

import numpy as np

from plait._src.api.random import set_seed
from plait._src.api.testing.array_assertions import ArrayAssertions
from plait._src.api.testing.temporary import TemporaryFile, TemporaryFolder
from plait._src.api.v1.flags import FLAGS
from plait._src.core import errors
from plait._src.core.context import state
from plait._src.core.device_specs import DeviceSpec
from plait._src.core.graph import Graph, executing_eagerly, reset_default_graph
from plait._src.frontend.session import Session

__unittest = True  # Keeps these frames out of a failure's traceback.

_SEED = 87654321
"""TensorFlow's, so that a test's NumPy and Python draws are the same as there."""


@functools.cache
def get_temp_dir() -> str:
    """A folder for this process's tests, which is removed when it ends."""
    folder = tempfile.mkdtemp(prefix="plait-test-", dir=os.environ.get("TEST_TMPDIR") or None)
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return folder


def main(argv: list[str] | None = None) -> Any:
    """Parse the flags, run the tests of the main module, and exit."""
    return unittest.main(argv=FLAGS(sys.argv if argv is None else argv, known_only=True))


def is_gpu_available(cuda_only: bool = False, min_cuda_compute_capability: Any = None) -> bool:
    """Never: plait runs on the CPU."""
    return False


def is_built_with_cuda() -> bool:
    """Never: plait runs on the CPU."""
    return False


def is_built_with_gpu_support() -> bool:
    """Never: plait runs on the CPU."""
    return False


def is_built_with_rocm() -> bool:
    """Never: plait runs on the CPU."""
    return False


def is_built_with_xla() -> bool:
    """Never: plait has a compiler of its own."""
    return False


def gpu_device_name() -> str:
    """The empty string, which says that there is no GPU."""
    return ""


class _EagerSession:
    """What a test gets for a session when there is no graph to run."""

    def __init__(self, test: TestCase) -> None:
        self._test = test

    def run(self, fetches: Any, feed_dict: Any = None) -> Any:
        if feed_dict:
            raise RuntimeError("Nothing can be fed while executing eagerly.")
        return self._test.evaluate(fetches)


class _CheckedThread(threading.Thread):
    """A thread whose exception fails the test when it is joined."""

    def __init__(self, test: TestCase, work: Callable[[], Any]) -> None:
        super().__init__()
        self._test, self._work = test, work
        self._error: Exception | None = None
        self._was_joined = False
        test.addCleanup(lambda: test.assertTrue(self._was_joined, "A thread was never joined."))

    def run(self) -> None:
        try:
            self._work()
        except Exception as error:
            self._error = error

    def join(self, timeout: float | None = None) -> None:
        super().join(timeout)
        self._was_joined = True
        if self._error is not None:
            raise self._test.failureException(f"A thread failed: {self._error}") from self._error


class TestCase(ArrayAssertions):
    """Each test starts with an empty default graph and fixed seeds."""

    _cached_session: Session | None = None
    _cached_options: tuple[Any, Any] = (None, None)
    _own_temp_dir: str | None = None

    def setUp(self) -> None:
        super().setUp()
        self._close_cached_session()
        random.seed(_SEED)
        np.random.seed(_SEED)
        # An earlier test may have left a graph as the default.
        state.graph = None
        reset_default_graph()
        set_seed(_SEED)
        self._skip_if_not_a_test()

    def _skip_if_not_a_test(self) -> None:
        if self._testMethodName == "test_session":
            self.skipTest("Not a test.")

    def get_temp_dir(self) -> str:
        """A folder of this test's own."""
        if self._own_temp_dir is None:
            self._own_temp_dir = tempfile.mkdtemp(dir=get_temp_dir())
        return self._own_temp_dir

    def create_tempdir(self, name: str | None = None, cleanup: Any = None) -> TemporaryFolder:
        """An empty folder within this test's own. It lasts until the process ends."""
        folder = TemporaryFolder(self.get_temp_dir())
        if name:
            shutil.rmtree(os.path.join(folder, name), ignore_errors=True)
        return folder.mkdir(name)

    def create_tempfile(
        self,
        file_path: str | None = None,
        content: str | bytes | None = None,
        mode: str = "w",
        encoding: str = "utf8",
        errors: str = "strict",
        cleanup: Any = None,
    ) -> TemporaryFile:
        """A file within this test's folder. It lasts until the process ends."""
        folder = TemporaryFolder(self.get_temp_dir())
        return folder.create_file(file_path, content, mode, encoding, errors)

    def assertDeviceEqual(self, device1: Any, device2: Any, msg: Any = None) -> None:
        """Fail unless two names or specs mean the same device."""
        first, second = (
            (DeviceSpec.from_string(x) if isinstance(x, str) else x or DeviceSpec()).to_string()
            for x in (device1, device2)
        )
        self.assertEqual(first, second, msg)

    def enter_context(self, manager: AbstractContextManager[Any]) -> Any:
        """Enter `manager` until the test ends."""
        stack = contextlib.ExitStack()
        self.addCleanup(stack.close)
        return stack.enter_context(manager)

    def checkedThread(self, target: Any, args: Any = None, kwargs: Any = None) -> threading.Thread:
        """A thread that must be joined, and whose exception then fails the test."""
        return _CheckedThread(self, lambda: target(*(args or ()), **(kwargs or {})))

    @contextlib.contextmanager
    def session(
        self,
        graph: Graph | None = None,
        config: Any = None,
        use_gpu: bool = True,
        force_gpu: bool = False,
    ) -> Iterator[Any]:
        """A new session, which is the default inside the block and is closed after it."""
        _refuse_gpu(force_gpu)
        if graph is None and executing_eagerly():
            yield _EagerSession(self)
            return
        with Session(graph=graph, config=config) as session:
            yield session

    @contextlib.contextmanager
    def cached_session(
        self,
        graph: Graph | None = None,
        config: Any = None,
        use_gpu: bool = True,
        force_gpu: bool = False,
    ) -> Iterator[Any]:
        """This test's one lasting session, as the default. Every call must ask for the same."""
        _refuse_gpu(force_gpu)
        if graph is None and executing_eagerly():
            yield _EagerSession(self)
            return
        session = self._own_session(graph, config)
        if graph is not self._cached_options[0] or config is not self._cached_options[1]:
            raise ValueError("The cached session has another graph or config. Use self.session().")
        with session.graph.as_default(), session.as_default():
            yield session

    def test_session(
        self,
        graph: Graph | None = None,
        config: Any = None,
        use_gpu: bool = True,
        force_gpu: bool = False,
    ) -> AbstractContextManager[Any]:
        """`session` for a given graph, and otherwise `cached_session`."""
        self._skip_if_not_a_test()
        if graph is not None:
            return self.session(graph, config, use_gpu, force_gpu)
        if self._cached_session is not None:
            graph, config = self._cached_options
        return self.cached_session(graph, config, use_gpu, force_gpu)

    def _own_session(self, graph: Graph | None = None, config: Any = None) -> Session:
        if self._cached_session is None:
            self._cached_session = Session(graph=graph, config=config)
            self._cached_options = (graph, config)
            self.addCleanup(self._close_cached_session)
        return self._cached_session

    def _close_cached_session(self) -> None:
        if self._cached_session is not None:
            self._cached_session.close()
            self._cached_session = None


def _refuse_gpu(force_gpu: bool) -> None:
    if force_gpu:
        raise errors.invalid_argument("force_gpu=True needs a GPU, and plait runs on the CPU.")

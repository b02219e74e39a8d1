"""Computing elements ahead of their reader, on a thread that ends with the iterator."""

from __future__ import annotations

import atexit
import os
import queue
import threading
from typing import Any

from plait._src.api.data.streams import tunable
from plait._src.core import errors, waiting
from plait._src.core.facts import Array
from plait._src.core.interrupts import Deferral
from plait._src.ops.datasets import Items, Source, current_visit

_AUTOMATIC_SIZE = 2
_SECONDS_AT_EXIT = 1.0

_running: set[_Producer] = set()


class _Producer(threading.Thread):
    def __init__(self, items: Items, size: int) -> None:
        super().__init__(name="plait-prefetch", daemon=True)
        self._items, self._is_wanted = items, True
        self._reader, self._visit = threading.current_thread(), current_visit.get()
        self._places, self._is_computing = size, False
        self.process = os.getpid()
        # Unlike a semaphore, this cannot be left locked by Ctrl-C or by a fork.
        self.room: queue.SimpleQueue[None] = queue.SimpleQueue()
        self.ready: queue.SimpleQueue[Any] = queue.SimpleQueue()
        """Items, and last `None` or a tuple of the exception that ended them."""

    def start(self) -> None:
        with Deferral():
            super().start()

    def run(self) -> None:
        _running.add(self)
        current_visit.set(self._visit)
        ending = None
        try:
            while self._await_room():
                self._is_computing = True
                if (item := next(self._items, None)) is None:
                    break
                self.ready.put(item)
                self._is_computing = False
        except BaseException as error:
            ending = (error,)
        del self._items  # Closes the files, and ends the threads, of earlier stages.
        self.ready.put(ending)
        _running.discard(self)

    def _await_room(self) -> bool:
        if self._places > 0:
            self._places -= 1
        else:
            self.room.get()
        return self._is_wanted

    def stop(self) -> None:
        self._is_wanted = False
        self.room.put(None)

    def successor(self, size: int) -> _Producer:
        """In the child of a fork, which lacks this thread, one that goes on with its work."""
        if self._is_computing:
            raise errors.FailedPreconditionError(
                None,
                None,
                "The process forked while this iterator was prefetching an element. "
                "Make a new iterator in the child.",
            )
        _running.discard(self)
        return _Producer(self._items, size)


def is_abandoned() -> bool:
    """Whether this thread computes ahead for an iterator that has ended."""
    thread = threading.current_thread()
    while isinstance(thread, _Producer) and thread._is_wanted:
        thread = thread._reader
    return isinstance(thread, _Producer)


@atexit.register
def _stop_all() -> None:
    """A thread must not be inside compiled code when the interpreter frees it."""
    producers = list(_running)
    for producer in producers:
        producer.stop()
    for producer in producers:
        producer.join(_SECONDS_AT_EXIT)


def _ahead(items: Items, size: int) -> Items:
    producer = _Producer(items, size)
    del items
    try:
        producer.start()
        while True:
            try:
                item = producer.ready.get(timeout=waiting.PATIENCE)
            except queue.Empty:
                if producer.process != os.getpid():
                    producer = producer.successor(size)
                    producer.start()
                if error := waiting.interruption():
                    yield error
                continue
            if item is None:
                return
            if isinstance(item, tuple):
                raise item[0]
            producer.room.put(None)
            yield item
    finally:
        producer.stop()


def prefetched(source: Source, buffer_size: Array) -> Source:
    size = tunable(buffer_size, "buffer_size", _AUTOMATIC_SIZE, least=0)
    return Source(lambda: _ahead(source.items(), size), source.count) if size else source

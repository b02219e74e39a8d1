"""The seam through which a tool watches a program build and run its graphs.

Watching eager ops needs nothing from here: that is a recorder in `state.tapes`. Runs are watched
by wrappers that exist only while there is an observer, so no call of a graph pays for this.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, Protocol

if TYPE_CHECKING:
    from contextlib import AbstractContextManager

    from plait._src.core.facts import Array
    from plait._src.core.node import Node
    from plait._src.core.tensor import Tensor


class Observer(Protocol):
    def built(self, node: Node) -> None:
        """An op has become a node of a program's graph. Plans are not included."""

    def defers(self, error: Exception) -> bool:
        """An op is impossible. Answer whether to add it all the same, instead of raising."""

    def traced(self, python: Any, cache: object, key: Any, concrete: Any) -> None:
        """A Python function has been traced for `key`, because nothing in `cache` served."""

    def calling(self, concrete: Any, tensors: Sequence[Tensor]) -> AbstractContextManager[None]:
        """Surrounds each call of a trace that runs it, as opposed to copying it into a graph."""

    def fetching(
        self, feeds: Sequence[Tensor], values: Sequence[Array], fetches: Sequence[Tensor | Node]
    ) -> AbstractContextManager[None]:
        """Surrounds each run of a session."""


current: Observer | None = None

comparing: Callable[[Any, Any, dict[str, Any], Callable[[], Any]], Any] | None = None
"""With an observer, makes each call of a function from eager code, and returns its results.

It gets the Python function, the arguments, and a callable that gives the results and the inputs.
"""

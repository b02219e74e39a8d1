"""What a restore returns: the means to ask how much of it has happened."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import Any

from plait._src.frontend.session import get_default_session
from plait._src.frontend.variables import Variable
from plait._src.saving import object_states
from plait._src.saving.object_graphs import ObjectGraph
from plait._src.saving.restoration import Restoration


def _listed(items: Iterable[str]) -> str:
    return "".join(f"\n  {item}" for item in items)


class LoadStatus:
    """The state of a restore. With no `restoration`, there was no checkpoint to read."""

    def __init__(
        self,
        restoration: Restoration | None,
        objects: Callable[[], ObjectGraph],
        optional: Iterable[Any] = (),
    ) -> None:
        self._restoration, self._objects, self._optional = restoration, objects, list(optional)

    def _required(self) -> Restoration:
        if self._restoration is None:
            raise AssertionError("Nothing was restored, since `save_path` was None.")
        return self._restoration

    def _unrestored(self) -> dict[str, Any]:
        graph, done = self._objects(), self._restoration.restored if self._restoration else {}
        return {
            graph.paths[number]: obj
            for number, obj in enumerate(graph.nodes)
            if object_states.has_values(obj) and id(obj) not in done
        }

    def assert_existing_objects_matched(self) -> LoadStatus:
        """Require that the checkpoint had a value for everything that the program has so far."""
        prefix, optional = self._required().file.prefix, set(map(id, self._optional))
        if paths := [path for path, obj in self._unrestored().items() if id(obj) not in optional]:
            raise AssertionError(f"{prefix} has no values for these objects:{_listed(paths)}")
        return self

    def assert_consumed(self) -> LoadStatus:
        """Require also that every value in the checkpoint has found its object."""
        restoration = self.assert_existing_objects_matched()._required()
        if restoration.unused:
            raise AssertionError(
                f"Unresolved objects in the checkpoint {restoration.file.prefix}. "
                f"Nothing in the program has taken:{_listed(restoration.unused.values())}"
            )
        return self

    def assert_nontrivial_match(self) -> LoadStatus:
        """Require that something besides the root matched."""
        if not (restoration := self._required()).matched_below_root:
            raise AssertionError(
                f"Nothing except the root object matched the checkpoint {restoration.file.prefix}."
            )
        return self

    def expect_partial(self) -> LoadStatus:
        """Give no warning about values that stay unused."""
        if self._restoration is not None:
            self._restoration.silence()
        return self

    def run_restore_ops(self, session: Any = None) -> None:
        """Restore in a session what belongs to a graph. Eager objects have their values already."""
        self._required().run_queued(session or get_default_session())

    def initialize_or_restore(self, session: Any = None) -> None:
        """`run_restore_ops`, and initialize the variables that the checkpoint has nothing for."""
        session = session or get_default_session()
        if self._restoration is not None:
            self._restoration.run_queued(session)
        variables = [obj for obj in self._unrestored().values() if isinstance(obj, Variable)]
        if initializers := [v.initializer for v in variables if v.initializer is not None]:
            object_states.run(initializers, None, session)

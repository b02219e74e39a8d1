"""The observer of a checked script. It gathers graphs as they are built, and judges them last."""

from __future__ import annotations

import contextlib
import inspect
import os
import sys
import threading
from collections.abc import Iterator, Sequence
from types import FrameType
from typing import Any

from plait._src.cli.check.broadcasts import Broadcasts
from plait._src.cli.check.budget import REPEATS_PER_STEP, TRACES_PER_STEP, Budget
from plait._src.cli.check.callers import current_caller, is_forwarder, stack
from plait._src.cli.check.demands import name_of_feed, requirements_of, with_bodies
from plait._src.cli.check.failures import blamed_line, error_finding
from plait._src.cli.check.findings import Finding, finding, short_place
from plait._src.cli.check.lost_shapes import Making, lost_shapes
from plait._src.cli.check.retraces import Retraces, tensor_paths
from plait._src.cli.check.sources import may_catch
from plait._src.core import errors, observers
from plait._src.core.conflicts import describe_impossible
from plait._src.core.context import state
from plait._src.core.facts import Array
from plait._src.core.graph import FunctionGraph, Graph, current_graph
from plait._src.core.locations import Location, user_location
from plait._src.core.node import Node
from plait._src.core.registry import Op
from plait._src.core.tensor import Tensor, fact_of
from plait._src.core.traversal import needed_nodes
from plait._src.frontend.graph_keys import GraphKeys
from plait._src.frontend.stand_ins import is_stand_in
from plait._src.frontend.tape import GradientTape

_MOST_DEFERRED = 20
_RUN = "This run"
_GRADIENT = inspect.unwrap(GradientTape.gradient).__code__


class Watcher:
    """An `Observer` of graphs, and a `Recorder` of eager ops."""

    def __init__(self, budget: Budget) -> None:
        self.errors: list[Finding] = []
        self._budget, self._broadcasts, self._retraces = budget, Broadcasts(), Retraces()
        self._deferred: list[Finding] = []
        self._graphs: dict[Graph, None] = {}
        """Top-level graphs and finished traces. A body that was traced and dropped is in none."""
        self._building: Graph | None = None
        self._functions: list[tuple[str, Location | None, list[str], FunctionGraph]] = []
        self._fetches: dict[object, tuple[Location | None, Sequence[Tensor], list[Node]]] = {}
        self._called: set[FunctionGraph] = set()
        self._makings: dict[Node, Making] = {}
        self._gradients: set[Node] = set()
        self._copies: set[Node] = set()
        self._raised: set[Location | None] = set()
        """The lines of nodes that failed as they ran. The script had its chance to catch those."""
        self._sweep: FrameType | None = None

    def start(self) -> None:
        def watch_thread(*_: object) -> None:
            sys.setprofile(None)
            state.tapes = (*state.tapes, self)

        observers.current = self
        watch_thread()
        threading.setprofile(watch_thread)
        if hasattr(os, "register_at_fork"):
            os.register_at_fork(after_in_child=lambda: setattr(observers, "current", None))

    def record(
        self, op: Op, arguments: Sequence[Any], attributes: dict[str, Any], outputs: list[Tensor]
    ) -> None:
        if observers.current is not self or current_graph() is not None:
            return
        if outputs and outputs[0]._value is None:
            return
        self._count_eager_steps(op, arguments)
        if outputs:
            self._broadcasts.see(op, arguments, attributes, outputs)

    def _count_eager_steps(self, op: Op, arguments: Sequence[Any]) -> None:
        frames = current_caller().frames
        sweep = next((frame for frame in frames if frame.f_code is _GRADIENT), None)
        # The last gradient is allowed to finish, since its ops may yet fail.
        if sweep is None or sweep is not self._sweep:
            self._sweep = sweep
            self._budget.stop_if_spent()
            if sweep is not None:
                at = user_location()
                self._budget.spend(("gradient", at), f"the gradient{_at(at)} was taken")
        # Under another tape, one step may read its weights any number of times.
        if op.name == "ReadVariableOp" and len(state.tapes) == 1:
            at = user_location()
            what = f"a variable was read{_at(at)}"
            self._budget.spend((id(arguments[0]), at), what, REPEATS_PER_STEP)

    def built(self, node: Node) -> None:
        graph = node.graph
        if graph.rewrite is not None:
            return
        self._building = graph
        if not graph.building_function:
            self._graphs[graph] = None
        caller = current_caller()
        if caller.is_gradient or state.origin in self._gradients:
            self._gradients.add(node)
        elif state.origin is not None:
            self._copies.add(node)
        else:
            self._makings[node] = Making(caller.site, len(node.outputs))
            if node.outputs:
                self._broadcasts.see(node.definition, node.arguments, node.attributes, node.outputs)

    def defers(self, error: Exception) -> bool:
        """Building goes on past an error that would have ended the script, to find more."""
        if len(self._deferred) >= _MOST_DEFERRED or _is_expected(error):
            return False
        place = state.origin.location if state.origin else user_location()
        self._deferred.append(error_finding(error, place)._replace(kind="shape-error"))
        self._budget.exhaust("Stopped before running a graph that cannot be built.")
        return True

    def traced(self, python: Any, cache: object, key: Any, concrete: Any) -> None:
        at = user_location()
        code = getattr(inspect.unwrap(python), "__code__", None)
        defined = Location(code.co_filename, code.co_firstlineno) if code else at
        self._graphs[concrete.graph] = None
        self._functions.append((concrete.name, defined, list(tensor_paths(key)), concrete.graph))
        self._retraces.see(
            concrete.name, None if inspect.ismethod(python) else code, cache, key, at
        )
        if current_graph() is None:
            self._budget.spend((defined, at), f"{concrete.name} was traced", TRACES_PER_STEP)

    @contextlib.contextmanager
    def _running(self) -> Iterator[None]:
        if self._deferred:
            self._budget.stop_if_spent()
        try:
            yield
        except errors.OpError as error:
            self._raised.add(blamed_line(error))
            raise
        self._budget.stop_if_spent()

    @contextlib.contextmanager
    def calling(self, concrete: Any, tensors: Sequence[Tensor]) -> Iterator[None]:
        graph = concrete.graph
        with self._running():
            if graph not in self._called:
                self._called.add(graph)
                shapes = [fact_of(tensor).shape for tensor in tensors]
                self._broadcasts.settle(graph.nodes, graph.parameters, shapes)
            yield
            self._budget.spend(graph, f"{concrete.name} ran")

    @contextlib.contextmanager
    def fetching(
        self, feeds: Sequence[Tensor], values: Sequence[Array], fetches: Sequence[Tensor | Node]
    ) -> Iterator[None]:
        key, at = frozenset(map(id, fetches)), user_location()
        targets = [item for item in fetches if isinstance(item, Node)]
        if (key, frozenset(map(id, feeds))) not in self._fetches:
            nodes = needed_nodes([x for x in fetches if isinstance(x, Tensor)], targets, feeds)
            self._fetches[key, frozenset(map(id, feeds))] = at, feeds, nodes
            self._broadcasts.settle(nodes, feeds, [value.shape for value in values])
        with self._running():
            yield
            if len(targets) < len(fetches) or not all(map(_initializes, targets)):
                self._budget.spend(key, f"the fetches{_at(at)} ran")
            self._budget.spend(("fetches", at), f"a session ran{_at(at)}", REPEATS_PER_STEP)

    def failed(self, error: BaseException) -> None:
        """Hear of an exception that the script did not catch."""
        # After a deferred error, the script has run on with shapes that mean nothing.
        if not self._deferred:
            self.errors.append(error_finding(error))
        graph = self._building
        while isinstance(graph, FunctionGraph) and graph not in self._graphs:
            self._graphs[graph] = None
            graph = graph.outer

    def findings(self) -> Iterator[Finding]:
        raised = [*self._deferred, *self.errors]
        yield from (*raised, *self._broadcasts.found.values(), *self._retraces.findings())
        yield from self._impossible({(item.file, item.line) for item in raised})
        yield from self._losses()
        yield from self._requirements()

    def _ignored(self, graph: Graph, *kinds: set[Node]) -> set[Node]:
        """The nodes of these kinds, and all in their bodies."""
        ignored: set[Node] = set()
        for node, owner in with_bodies(graph.nodes):
            if owner in ignored or any(node in kind for kind in kinds):
                ignored.add(node)
        return ignored

    def _impossible(self, known: set[Any]) -> Iterator[Finding]:
        for graph in list(self._graphs):
            ignored = self._ignored(graph, self._gradients)
            doomed: set[Node] = set()
            for node, _ in with_bodies(graph.nodes):
                # What follows from an impossible node is not a mistake of its own.
                if doomed and any(tensor._node in doomed for tensor in node.inputs):
                    doomed.add(node)
                elif node not in ignored and (reason := _why_impossible(node)):
                    doomed.add(node)
                    if node.location not in known:
                        details = {"node": node.name, "op": node.type}
                        severity = "error"
                        if node.location in self._raised:
                            severity, reason = "warning", f"{reason}\nThe script catches this."
                        yield finding("shape-error", severity, node.location, reason, **details)
            known |= {node.location for node in doomed if node.impossible}

    def _losses(self) -> Iterator[Finding]:
        broken = {(item.file, item.line) for item in self._deferred}
        seen = set()
        for graph in list(self._graphs):
            ignored = self._ignored(graph, self._gradients, self._copies)
            for item in lost_shapes(graph, self._makings, ignored):
                key = item.file, item.line, item.details["op"], str(item.details["axes"])
                if key not in seen and key[:2] not in broken:
                    seen.add(key)
                    yield item

    def _requirements(self) -> Iterator[Finding]:
        found = []
        for name, place, paths, graph in self._functions:
            inputs = list(zip(paths, graph.parameters, strict=False))
            if inputs:
                found.append(requirements_of(name, place, inputs, graph.nodes, self._gradients))
        for place, feeds, nodes in self._fetches.values():
            if inputs := [(name_of_feed(feed), feed) for feed in feeds]:
                found.append(requirements_of(_RUN, place, inputs, nodes, self._gradients))
        # Of a function's traces that differ only in their fixed shapes, the first speaks for all.
        # So does the first of the runs that take and need the same.
        seen = set()
        for item in found:
            head, _, conditions = item.message.partition("\n")
            key = head if item.details["subject"] == _RUN else item[2:4], conditions
            if key not in seen:
                seen.add(key)
                yield item


def _at(place: Location | None) -> str:
    return "" if place is None else f" at {short_place(*place)}"


def _is_expected(error: Exception) -> bool:
    return any(
        may_catch(frame.f_code.co_filename, frame.f_lineno, [type(error)])
        for frame in stack()
        if not is_forwarder(frame)
        and not frame.f_code.co_filename.startswith(("<frozen", os.path.dirname(__file__)))
    )


def _why_impossible(node: Node) -> str | None:
    if node.impossible:
        return describe_impossible(node)
    if is_stand_in(node) and node.attributes["error"] is errors.InvalidArgumentError:
        return node.describe(node.attributes["reason"])
    return None


def _initializes(node: Node) -> bool:
    """Whether running `node` only gives variables their first values, which is not a step."""
    keys = GraphKeys.GLOBAL_VARIABLES, GraphKeys.LOCAL_VARIABLES
    variables = [variable for key in keys for variable in node.graph.get_collection(key)]
    initializers = {id(variable.initializer) for variable in variables}
    return initializers.issuperset(map(id, node.control_inputs if node.type == "NoOp" else [node]))

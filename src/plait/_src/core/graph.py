"""Graphs, and the graphs of function, branch and loop bodies."""

from __future__ import annotations

import contextlib
import itertools
import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from plait._src.core import context, forks, seams, switches
from plait._src.core.context import state
from plait._src.core.device_specs import label_with_device
from plait._src.core.facts import Fact, with_symbolic_values
from plait._src.core.graph_collections import Collections
from plait._src.core.graph_scopes import Scoping
from plait._src.core.locations import located, user_location
from plait._src.core.node import Node
from plait._src.core.pickling import Unpicklable
from plait._src.core.tensor import Tensor, fact_of
from plait._src.shapes.requirements import SizeName

if TYPE_CHECKING:
    from plait._src.core.registry import Op


def _own_op(name: str) -> Op:
    return seams.apply_named(name)  # type: ignore[return-value]


class Graph(Scoping, Collections, Unpicklable):
    """Nodes in the order they were made, which is also an order in which they can run."""

    building_function = False
    rewrite: Callable[[Op, list[Any], dict[str, Any]], list[Tensor]] | None = None
    """Set on the graph of a plan, where an op that is applied may turn into others."""
    adapt: Callable[[Op, list[Any], dict[str, Any]], list[Any]] | None = None
    """Set while a Fold `Function` is traced, where an op may get other arguments."""
    loaded_with: Callable[[], Any] | None = None
    """A weak reference to the loaded model that has this graph, and with which it pickles."""
    _send_instead = "Send `graph.as_graph_def()`, a tf.function or a loaded SavedModel."

    def __init__(self) -> None:
        super().__init__()
        self.nodes: list[Node] = []
        self.seed: int | None = None
        self.finalized = False
        self.late_errors = os.environ.get("PLAIT_SHAPE_ERRORS") == "late"
        """Whether an impossible op waits to fail until it runs."""
        self.claims = 0
        """Counts calls of `set_shape`, which outdate the plans made before them."""
        self.claimed: list[Node] = []
        self.size_names: dict[str, SizeName] | None = None if self.building_function else {}
        """`None` in a branch or a loop body, which shares those of the graph around it."""
        self._by_name: dict[str, Node] = {}
        self._collections: dict[Any, list[Any]] = {}
        self._unfeedable: set[int] = set()
        self._unfetchable: set[Node] = set()
        self._lock = forks.new_lock()

    def __reduce__(self) -> tuple[Any, ...]:
        model = self.loaded_with and self.loaded_with()
        return super().__reduce__() if model is None else (getattr, (model, "graph"))

    def note_claim(self, node: Node) -> None:
        self.claimed.append(node)
        self.claims += 1

    def add_node(
        self,
        op: Op,
        arguments: Sequence[Any],
        attributes: dict[str, Any],
        facts: Sequence[Fact],
        name: str | None = None,
    ) -> Node:
        """Append a node whose inputs are this graph's. A name that ends in "/" is used exactly."""
        if self.finalized:
            raise RuntimeError("The graph is finalized and cannot be changed.")
        location = state.origin.location if state.origin else user_location()
        with self._lock:
            if name and name.endswith("/") and name[:-1] not in self._by_name:
                name = name[:-1]
                self._count_name(name.lower(), self._name_counts.get(name.lower(), 1))
            else:
                name = self.unique_name(self._valid(name.rstrip("/")) if name else op.name)
            node = Node(self, op, arguments, attributes, name, location)
            self.nodes.append(node)
            self._by_name[name] = node
        for fact in facts:
            node.add_output(with_symbolic_values(fact), op.gives_reference)
        scopes = self.scopes
        if scopes.controls:
            node.control_inputs = list(scopes.controls)
        if scopes.devices:
            label_with_device(node, scopes.devices)
        if state.origin and state.origin.gradient_name and state.origin.definition is op:
            node.gradient_name = state.origin.gradient_name
        elif overrides := self.gradient_overrides():
            node.gradient_name = overrides.get(op.name)
        return node

    def add_constant(self, fact: Fact, name: str | None = None) -> Tensor:
        attributes = {"value": fact.value, "dtype": fact.dtype}
        return self.add_node(_own_op("Const"), (), attributes, [fact], name).outputs[0]

    def capture(self, tensor: Tensor) -> Tensor:
        """The tensor of this graph that stands for `tensor`."""
        if tensor._value is not None:
            return self.add_constant(fact_of(tensor))
        if tensor._node.graph is not self:
            raise foreign_tensor_error(tensor)
        return tensor

    @contextlib.contextmanager
    def all_or_nothing(self) -> Iterator[None]:
        """After an exception, the nodes that were added are gone and their names are free."""
        enclosing, last = self._earlier_counts, self.nodes[-1] if self.nodes else None
        before, earlier = len(self.nodes), list[tuple[str, int]]()
        self._earlier_counts = earlier
        try:
            yield
        except BaseException:
            # What a gradient has put before a branch or a loop stays: that now depends on it.
            for _ in range(len(self.nodes) - (0 if last is None else last.position + 1)):
                del self._by_name[self.nodes.pop().name]
            for key, count in reversed(earlier):
                self._name_counts[key] = count
                if not count:
                    del self._name_counts[key]
            for node in itertools.islice(
                reversed(self._by_name.values()), len(self.nodes) - before
            ):
                self._name_counts.setdefault(node.name.lower(), 1)
            raise
        finally:
            self._earlier_counts = enclosing
            if enclosing is not None:
                enclosing += earlier

    @contextlib.contextmanager
    def as_default(self) -> Iterator[Graph]:
        with context.changed(graph=self):
            yield self

    def control_dependencies(
        self, control_inputs: Iterable[Any] | None
    ) -> contextlib.AbstractContextManager[None]:
        if control_inputs is None:
            return self._scoped("controls", ())
        nodes = [self._control_node(item) for item in control_inputs]
        added = [node for node in nodes if node is not None]
        return self._scoped("controls", tuple(dict.fromkeys((*self.scopes.controls, *added))))

    def _control_node(self, item: Any) -> Node | None:
        if isinstance(item, Tensor) and item._value is not None:
            return None
        if not isinstance(item, (Node, str)) and hasattr(item, "op"):
            item = item.op
        if isinstance(item, Node) and item.graph is not self:
            return self._outer_control(item)
        element = self.as_graph_element(item)
        return element if isinstance(element, Node) else element.op

    def _outer_control(self, node: Node) -> Node | None:
        raise ValueError(f"{node!r} belongs to another graph.")

    def as_graph_element(
        self, obj: Any, allow_tensor: bool = True, allow_operation: bool = True
    ) -> Any:
        if hasattr(obj, "_as_graph_element"):
            obj = obj._as_graph_element()
        if isinstance(obj, bytes):
            obj = obj.decode()
        if isinstance(obj, str):
            if not (allow_tensor if ":" in obj else allow_operation):
                wanted = "'<operation>:<index>'" if allow_tensor else "an operation's name"
                raise ValueError(f"Expected {wanted}, but got {obj!r}.")
            return self._named(obj)
        if isinstance(obj, Tensor) and allow_tensor:
            owner = None if obj._value is not None else obj._node.graph
        elif isinstance(obj, Node) and allow_operation:
            owner = obj.graph
        else:
            raise TypeError(f"{obj!r}, a {type(obj).__name__}, is not a tensor or an operation.")
        if owner is not self:
            raise ValueError(f"{obj!r} is not an element of this graph.")
        return obj

    def _named(self, name: str) -> Any:
        node_name, colon, index = name.partition(":")
        if colon and not index.isdecimal():
            raise ValueError(f"{name!r} is not of the form '<operation>:<index>'.")
        node = self._by_name.get(node_name)
        if node is None:
            raise KeyError(f"The graph has no operation named {node_name!r}.")
        if colon and int(index) >= len(node.outputs):
            raise KeyError(f"There is no tensor {name!r}: {len(node.outputs)} outputs exist.")
        return node.outputs[int(index)] if colon else node

    def get_tensor_by_name(self, name: str) -> Tensor:
        return self.as_graph_element(name, allow_operation=False)

    def get_operation_by_name(self, name: str) -> Node:
        return self.as_graph_element(name, allow_tensor=False)

    def get_operations(self) -> list[Node]:
        return list(self.nodes)

    @property
    def version(self) -> int:
        return len(self.nodes)

    def finalize(self) -> None:
        self.finalized = True

    def _unsafe_unfinalize(self) -> None:
        self.finalized = False

    @property
    def _c_graph(self) -> Graph:
        """With `Tensor._as_tf_output`, what libraries hand to `pywrap_tensorflow`."""
        return self

    def create_op(
        self,
        op_type: str,
        inputs: Sequence[Tensor],
        dtypes: Any = None,
        input_types: Any = None,
        name: str | None = None,
        attrs: Mapping[str, Any] | None = None,
        op_def: Any = None,
        compute_shapes: bool = True,
        compute_device: bool = True,
    ) -> Node:
        """Add a node whose attributes are given as `AttrValue`s, which decide its types."""
        with self.as_default():
            return seams.create_node(op_type, list(inputs), name, attrs or {})

    @property
    def graph_def_versions(self) -> Any:
        return self.as_graph_def(len(self.nodes)).versions

    def prevent_fetching(self, op: Node) -> None:
        self._unfetchable.add(op)

    def is_fetchable(self, tensor_or_op: Any) -> bool:
        return getattr(tensor_or_op, "op", tensor_or_op) not in self._unfetchable

    def prevent_feeding(self, tensor: Tensor) -> None:
        self._unfeedable.add(id(tensor))

    def is_feedable(self, tensor: Tensor) -> bool:
        return id(tensor) not in self._unfeedable

    def as_graph_def(self, from_version: int | None = None, add_shapes: bool = False) -> Any:
        return seams.graph_to_proto(self, from_version, add_shapes)


class FunctionGraph(Graph):
    """The body of a function, a branch or a loop.

    It is run on values for `parameters` and then for `captures`, and gives `results`. `outer` is
    the graph that was being built around it, or `None` in eager code.
    """

    building_function = True

    def __init__(self, name: str, outer: Graph | None) -> None:
        super().__init__()
        self.name, self.outer = name, outer
        self.parameters: list[Tensor] = []
        self.captures: list[tuple[Tensor, Tensor]] = []
        """Pairs of a tensor from outside and its stand-in here."""
        self.results: list[Tensor] = []
        self.effects: list[Node] = []
        """Nodes that run even if no result needs them."""
        self.outer_controls: list[Node] = []
        """Nodes outside that must run before the node that owns this body."""
        self.variables: list[Any] = []
        """The variables that the body touches, for tapes to watch."""
        self._stand_ins: dict[int, Tensor] = {}
        if outer is not None:
            self.seed, self._collections = outer.seed, outer._collections
            self.late_errors = outer.late_errors

    def _placeholder(self, fact: Fact, name: str | None, reference: bool = False) -> Tensor:
        attributes = {"dtype": fact.dtype, "shape": None}
        with self.control_dependencies(None):
            node = self.add_node(_own_op("Placeholder"), (), attributes, (), name)
        return node.add_output(with_symbolic_values(fact), reference)

    def add_parameter(self, fact: Fact, name: str | None = None) -> Tensor:
        self.parameters.append(self._placeholder(fact, name))
        return self.parameters[-1]

    def capture(self, tensor: Tensor) -> Tensor:
        if tensor._value is None and tensor._node.graph is self:
            return tensor
        inner = self._stand_ins.get(id(tensor))
        if inner is None:
            if tensor._value is None and not self.is_inside(tensor._node.graph):
                raise foreign_tensor_error(tensor)
            inner = self.add_capture(tensor)
        return inner

    def add_capture(self, tensor: Tensor, name: str | None = None) -> Tensor:
        """A stand-in of its own for `tensor`, for a body that takes its captures by position."""
        inner = self._placeholder(fact_of(tensor), name or "capture", is_reference(tensor))
        self.captures.append((tensor, inner))
        self._stand_ins.setdefault(id(tensor), inner)
        return inner

    def gradient_overrides(self) -> Mapping[str, str]:
        # Version 1 has one graph, so a program may open the scope on the outer one from in here.
        graph: Graph | None = self
        overrides = self.scopes.gradients
        while isinstance(graph, FunctionGraph) and (graph := graph.outer) is not None:
            if graph.scopes.gradients:
                overrides = {**graph.scopes.gradients, **overrides}
        return overrides

    def is_inside(self, graph: Graph) -> bool:
        outer = self.outer
        while outer is not graph and isinstance(outer, FunctionGraph):
            outer = outer.outer
        return outer is graph

    def _outer_control(self, node: Node) -> Node | None:
        if not self.is_inside(node.graph):
            return super()._outer_control(node)
        self.outer_controls.append(node)
        return None

    @property
    def inputs(self) -> list[Tensor]:
        return self.parameters + [inner for _, inner in self.captures]

    @property
    def outputs(self) -> list[Tensor]:
        return self.results

    @property
    def captured(self) -> list[Tensor]:
        """The tensors from outside, in the order in which the body takes them."""
        return [outer for outer, _ in self.captures]

    def finish(self, results: Sequence[Tensor], keep_effects: bool = True) -> None:
        """Name the results. Without `keep_effects`, only what they need runs, as in version 1."""
        self.results = [self.capture(result) for result in results]
        if keep_effects:
            self.effects = [node for node in self.nodes if has_effect(node)]


def bodies_of(node: Node) -> list[FunctionGraph]:
    bodies: list[FunctionGraph] = []
    for value in node.attributes.values() if node.definition.runs_python else ():
        items = value if type(value) is tuple else (value,)
        bodies += [item for item in items if isinstance(item, FunctionGraph)]
    return bodies


def bodies_with_captures(node: Node) -> list[tuple[FunctionGraph, list[Tensor]]]:
    """Each body, and what the node passes for its captures. Those are the node's last inputs."""
    bodies, inputs = bodies_of(node), node.inputs
    remaining = iter(inputs[len(inputs) - sum(len(body.captures) for body in bodies) :])
    return [(body, [next(remaining) for _ in body.captures]) for body in bodies]


def has_effect(node: Node) -> bool:
    """Whether running the node does more than compute its outputs."""
    # A claim is checked even if its result is dropped, as it is eagerly.
    return (
        node.definition.effectful
        or node.type == "EnsureShape"
        or any(has_effect(inner) for body in bodies_of(node) for inner in body.nodes)
    )


def foreign_tensor_error(tensor: Tensor) -> Exception:
    node = tensor._node
    if not node.graph.building_function:
        return ValueError(located(f"{tensor!r} belongs to another graph.", user_location()))
    message = (
        f"{tensor!r} is out of scope: it was made inside a function, a branch or a loop. "
        "Return it from there instead of storing it. It was made at"
    )
    return TypeError(located(message, node.location))


_global_graph = Graph()


def current_graph() -> Graph | None:
    """The graph that ops join, or `None` if they run at once."""
    if state.graph is None and not switches.eager_execution and not state.forced_eager:
        return _global_graph
    return state.graph


def get_default_graph() -> Graph:
    """The graph that new ops join."""
    return state.graph or _global_graph


def reset_default_graph() -> None:
    """Replace the global default graph with an empty one."""
    global _global_graph
    if state.graph is not None:
        raise AssertionError("The default graph cannot be reset inside `with graph.as_default()`.")
    _global_graph = Graph()


def executing_eagerly() -> bool:
    """Whether ops run at once, instead of joining a graph."""
    return current_graph() is None


def is_reference(tensor: Tensor) -> bool:
    return tensor.dtype is not tensor.dtype.base_dtype

"""A node of a graph, which TensorFlow calls an `Operation`."""

from __future__ import annotations

import linecache
from collections.abc import Callable, Mapping, Sequence
from types import MappingProxyType
from typing import TYPE_CHECKING, Any

from plait._src.core import dtypes, errors, seams
from plait._src.core.facts import Fact
from plait._src.core.locations import Location, located
from plait._src.core.tensor import Tensor
from plait._src.core.tracebacks import entry_point
from plait._src.shapes.requirements import Requirement

if TYPE_CHECKING:
    from plait._src.core.graph import Graph
    from plait._src.core.registry import Op


def flatten(arguments: Sequence[Any]) -> list[Any]:
    """An op's arguments in one row, with those that are lists spliced in."""
    flat = []
    for argument in arguments:
        if type(argument) is list:
            flat += argument
        else:
            flat.append(argument)
    return flat


def map_arguments(function: Callable[[Any], Any], arguments: Sequence[Any]) -> list[Any]:
    return [[function(x) for x in a] if type(a) is list else function(a) for a in arguments]


class Node:
    """One application of an op in a graph.

    `arguments` has a tensor, or a list of them, for each input of the op. `attributes` has every
    attribute that the op declares, and none of those that the inputs imply, such as `T`.
    """

    requirements: Sequence[Requirement] = ()
    """What the shape rule demanded and could not prove."""
    impossible: str | None = None
    """Why this node must fail if it ever runs."""
    claimed_at: Location | None = None
    """The latest `set_shape` on one of the outputs."""
    origin: Node | None = None
    """In a plan: the user's node that this one came from."""
    forward_location: Location | None = None
    """Under a profile: the line of the op whose gradient this is a part of."""
    reads_shape = False
    """A constant that stands for a shape, a size or a rank that was known."""
    back_edges: Mapping[int, Tensor] = MappingProxyType({})
    """On the `Merge` of an imported loop: the inputs that close it, by their places in the file."""
    gradient_name: str | None = None
    """The gradient that `gradient_override_map` chose in place of the op's own."""
    accepted_shapes: list[Any] | None = None
    """The shapes of the operands in its last run, if the shape rule needed no more to accept it."""
    device = ""

    def __init__(
        self,
        graph: Graph,
        definition: Op,
        arguments: Sequence[Any],
        attributes: dict[str, Any],
        name: str,
        location: Location | None,
    ) -> None:
        self.graph, self.definition, self.name, self.location = graph, definition, name, location
        self.arguments, self.attributes = arguments, attributes
        self.position = len(graph.nodes)
        self.control_inputs: list[Node] = []
        self.outputs: list[Tensor] = []

    def add_output(self, fact: Fact, reference: bool = False) -> Tensor:
        tensor = Tensor(None, dtypes.reference_to(fact.dtype) if reference else fact.dtype)
        tensor._node, tensor._index, tensor._fact = self, len(self.outputs), fact
        self.outputs.append(tensor)
        return tensor

    @property
    def inputs(self) -> list[Tensor]:
        return flatten(self.arguments)

    @property
    def type(self) -> str:
        return self.definition.name

    @property
    def node_def(self) -> Any:
        return seams.node_to_proto(self)

    @property
    def op_def(self) -> Any:
        return seams.op_def(self.type)

    @property
    def traceback(self) -> list[tuple[str, int, str, str]]:
        """Only the program's innermost line is kept, without its function's name."""
        place = self.location
        return [(*place, "", linecache.getline(*place).strip())] if place else []

    @property
    def _id(self) -> int:
        return self.position + 1

    def _set_device(self, device: Any) -> None:
        self.device = device if isinstance(device, str) else device.to_string()

    def colocation_groups(self) -> list[bytes]:
        return [f"loc:@{self.name}".encode()]

    def values(self) -> tuple[Tensor, ...]:
        return tuple(self.outputs)

    def get_attr(self, name: str) -> Any:
        implied = self.definition.signature.implied_attributes(self.arguments)
        attributes = {**implied, **self.attributes}
        if name == "_gradient_op_type" and (chosen := getattr(self, "gradient_name", None)):
            return chosen.encode()
        if name not in attributes:
            raise ValueError(f"Operation {self.name!r} has no attribute {name!r}.")
        return self.definition.signature.as_tensorflow_shows(name, attributes[name])

    @entry_point
    def run(self, feed_dict: Any = None, session: Any = None) -> None:
        seams.run_in_session(self, feed_dict, session)

    def describe(self, message: str) -> str:
        """A run-time error's text: `message`, then the user's line and the node."""
        return f"{located(message, self.location)}\nin node {self.name!r}"

    def __reduce__(self) -> tuple[Any, ...]:
        raise TypeError(f"{self!r} cannot be pickled: it is a part of a graph. Send its name.")

    def __str__(self) -> str:
        try:
            return str(self.node_def)
        except errors.OpError:
            return repr(self)

    def __repr__(self) -> str:
        return f"<tf.Operation {self.name!r} type={self.type}>"

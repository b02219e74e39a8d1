"""What the commands that take a model share: finding its tensors, and failing."""

from __future__ import annotations

import difflib
import re
import sys
from collections.abc import Sequence

from plait._src.core import errors
from plait._src.core.graph import Graph, bodies_of
from plait._src.core.node import Node
from plait._src.core.tensor import Tensor
from plait._src.core.traversal import needed_nodes
from plait._src.frontend.stand_ins import is_stand_in, op_name

MOST_SHOWN = 10
_MOST_COMPARED = 5000
_LINE_OF_PYTHON = re.compile(r".+?:\d+(   |$)")

FAILURES = (OSError, ValueError, errors.OpError, MemoryError)
"""What a bad file or argument can cause."""


def listing(names: Sequence[str]) -> str:
    more = f" and {len(names) - MOST_SHOWN} more" if len(names) > MOST_SHOWN else ""
    return (", ".join(names[:MOST_SHOWN]) or "nothing") + more


def find_tensor(graph: Graph, name: str) -> Tensor:
    try:
        return graph.get_tensor_by_name(name if ":" in name else f"{name}:0")
    except KeyError:
        names = [output.name for node in graph.nodes for output in node.outputs]
        raise ValueError(f"The graph has no tensor {name!r}.{nearest(name, names)}") from None


def pipeline_ends(graph: Graph) -> list[Tensor]:
    """The tensors by which data arrives from an iterator or a queue. Only a feed can give them."""
    kinds = ("IteratorGetNext", "QueueDequeue")
    ends = [node for node in graph.nodes if is_stand_in(node) and op_name(node).startswith(kinds)]
    return [tensor for node in ends for tensor in node.outputs]


def with_bodies(nodes: Sequence[Node]) -> list[Node]:
    """These nodes, and then those that run in their calls, branches and loops."""
    found = list(nodes)
    for node in found:
        for body in bodies_of(node):
            inner = needed_nodes(body.results, body.effects)
            found += [each for each in inner if each.type != "Placeholder"]
    return found


def nearest(name: str, names: Sequence[str]) -> str:
    """A sentence, with a space before it, on the names that `name` may be a slip for."""
    close = difflib.get_close_matches(name, names[:_MOST_COMPARED])
    return f" The nearest names are {listing(close)}." if close else ""


def fail(command: str, error: BaseException) -> int:
    """Report one of `FAILURES` in a line, and return the exit status."""
    message = str(error) or "Out of memory."
    if isinstance(error, OSError) and error.filename:
        message = f"{error.filename}: {error.strerror}."
    # An error's line of Python would be the command's own, which tells the user nothing.
    first, *others = (line.strip() for line in message.strip().splitlines())
    kept = [first, *(line for line in others if not _LINE_OF_PYTHON.match(line))]
    if len(kept) > 1 and kept[-1].startswith("in node "):
        kept[-2:] = [f"{kept[-2].rstrip('.')}, {kept[-1]}."]
    print(f"plait {command}:", *kept, file=sys.stderr)
    return 1

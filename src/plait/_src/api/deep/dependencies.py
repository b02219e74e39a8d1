"""What a set of fetches stands for, and which operations it depends on."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import Any

from plait._src.core.graph import Graph
from plait._src.core.node import Node
from plait._src.core.tensor import Tensor
from plait._src.frontend import nest
from plait._src.frontend.feeds import Fetches


class FetchHandler:
    """The tensors and operations that a session would compute for `fetches`."""

    def __init__(self, graph: Graph, fetches: Any, feeds: Any, feed_handles: Any = None) -> None:
        self._wanted, self._fed = Fetches(graph, nest.flatten(fetches)), set(map(id, feeds))

    def fetches(self) -> list[Tensor]:
        return list({id(x): x for x in self._wanted.outputs if id(x) not in self._fed}.values())

    def targets(self) -> list[Node]:
        return list(dict.fromkeys(self._wanted.targets))


def _listed(value: Any) -> list[Any]:
    return [value] if isinstance(value, (Node, Tensor)) else list(value)


def get_backward_walk_ops(
    seed_ops: Any,
    inclusive: bool = True,
    within_ops: Iterable[Node] | None = None,
    within_ops_fn: Callable[[Node], bool] | None = None,
    stop_at_ts: Any = (),
    control_inputs: bool = False,
) -> list[Node]:
    """The operations that these operations or tensors come from, nearest first."""
    stops, allowed = set(map(id, _listed(stop_at_ts))), set(within_ops or ())
    starts = [x if isinstance(x, Node) else x.op for x in _listed(seed_ops) if id(x) not in stops]
    found = [node for node in dict.fromkeys(starts) if not allowed or node in allowed]
    seen, seed_count = set(found), len(found)
    for node in found:
        sources = [tensor.op for tensor in node.inputs if id(tensor) not in stops]
        for source in [*sources, *(node.control_inputs if control_inputs else ())]:
            is_within = not allowed or source in allowed
            if source not in seen and is_within and (not within_ops_fn or within_ops_fn(source)):
                seen.add(source)
                found.append(source)
    return found if inclusive else found[seed_count:]

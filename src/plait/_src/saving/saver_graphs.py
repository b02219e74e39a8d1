"""What the nodes of a `SaverDef` would save and restore.

A `Saver` reads this off the graph and then moves the values itself. So every format's ops work,
everything is checked before anything changes, and no plan is built for a single use.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, NamedTuple

from plait._src.core import errors
from plait._src.core.dtypes import DType
from plait._src.core.graph import bodies_of, bodies_with_captures, is_reference
from plait._src.core.node import Node
from plait._src.core.tensor import Tensor
from plait._src.formats.checkpoint_files import name_of
from plait._src.frontend.stand_ins import is_stand_in, op_name
from plait._src.shapes.requirements import numbers_of

_RESTORES = ("Restore", "RestoreSlice", "RestoreV2")
_SAVES = ("Save", "SaveSlices", "SaveV2")
_ASSIGNMENTS = ("Assign", "AssignVariableOp")
DECLARATIONS = ("Variable", "VariableV2", "VarHandleOp")
_CALLS = ("PartitionedCall", "StatefulPartitionedCall")
_WITHOUT_WORK = ("Const", "Identity", "NoOp", "Placeholder", "PlaceholderWithDefault", "Reshape")
_UNDERSTOOD = frozenset((*_RESTORES, *_ASSIGNMENTS, *DECLARATIONS, *_CALLS, *_WITHOUT_WORK))
_TOUCHING_FILES = frozenset(
    (*_SAVES, "InitializeTableFromTextFileV2", "MatchingFiles", "PrintV2", "ReadFile", "WriteFile")
)


class Load(NamedTuple):
    """One variable's share of a restore."""

    key: str
    part: str
    """A whole shape and a slice of it, or nothing for the whole tensor."""
    variable: Any
    """The node that declares it, or in eager code its cell."""
    dtype: DType
    shape: tuple[int | None, ...] | None
    reshapes: bool = False


class Restoration:
    """The loads that a restore op stands for. `is_whole` says that it does nothing else."""

    def __init__(self, restore_op: Node, filename: Tensor) -> None:
        self._outside: dict[int, Tensor] = {}
        nodes = list(self._reached(restore_op))
        found = [self._load(node) for node in nodes if op_name(node) in _ASSIGNMENTS]
        self.loads = [load for load in found if load is not None]
        self.is_whole = len(self.loads) == len(found) and all(map(_is_understood, nodes))
        for node in () if self.is_whole else nodes:
            is_restore = op_name(node) in _RESTORES
            reads_another = is_restore and self._source(node.inputs[0], filename) is not filename
            if reads_another or op_name(node) in _TOUCHING_FILES:
                message = f"A restore may use no file but its checkpoint, and {node.name!r} does."
                raise errors.PermissionDeniedError(None, None, message)

    def _reached(self, start: Node) -> Iterator[Node]:
        for node in ancestors(start):
            for body, captured in bodies_with_captures(node):
                for (_, inner), outer in zip(body.captures, captured, strict=True):
                    self._outside[id(inner)] = outer
            yield node

    def _source(self, tensor: Tensor, stop: Tensor | None = None) -> Tensor:
        """Where a tensor comes from, through identities and into the callers of functions."""
        while tensor is not stop:
            if id(tensor) in self._outside:
                tensor = self._outside[id(tensor)]
            elif tensor.op.type == "Identity":
                tensor = tensor.op.inputs[0]
            else:
                break
        return tensor

    def _load(self, assignment: Node) -> Load | None:
        if len(assignment.inputs) != 2:
            return None
        handle, value = map(self._source, assignment.inputs)
        if reshapes := value.op.type == "Reshape":
            value = self._source(value.op.inputs[0])
        if handle.op.type not in DECLARATIONS or op_name(value.op) not in _RESTORES:
            return None
        columns = [_strings(self._source(tensor)) for tensor in value.op.inputs[1:3]]
        if not columns or any(value.value_index >= len(column) for column in columns):
            return None
        key, part, *_ = [*(name_of(column[value.value_index]) for column in columns), ""]
        if is_reference(handle):
            shape = handle._fact.shape
        else:
            assert handle._fact.content is not None
            shape = handle._fact.content.shape
        dtype = handle.op.attributes["dtype"].base_dtype
        return Load(key, part, handle.op, dtype, numbers_of(shape), reshapes)


def _is_understood(node: Node) -> bool:
    if op_name(node) in _RESTORES:
        return True
    return not is_stand_in(node) and (node.type in _UNDERSTOOD or _is_named_call(node))


def _is_named_call(node: Node) -> bool:
    return "f" in node.attributes and len(bodies_of(node)) == 1


def ancestors(start: Node) -> Iterator[Node]:
    """Every node that running `start` may run, those in bodies too."""
    seen, pending = {start}, [start]
    while pending:
        node = pending.pop()
        yield node
        before = [*(tensor.op for tensor in node.inputs), *node.control_inputs]
        for body in bodies_of(node):
            before += [*body.effects, *(tensor.op for tensor in body.results)]
        for other in reversed(before):
            if other not in seen:
                seen.add(other)
                pending.append(other)


def _strings(tensor: Tensor) -> Any:
    is_text = tensor.op.type == "Const" and tensor.dtype.name == "string"
    return tensor.op.attributes["value"].reshape(-1) if is_text else ()


def saved_tensors(save_op: Node) -> list[tuple[str, str, Tensor]] | None:
    """The key, the part and the value of all that a save op writes. `None` if a function does."""
    found: list[tuple[str, str, Tensor]] = []
    for node in ancestors(save_op):
        if op_name(node) not in _SAVES:
            continue
        first = 2 if op_name(node) == "Save" else 3
        values, keys = node.inputs[first:], _strings(node.inputs[1])
        parts = [b""] * len(values) if first == 2 else _strings(node.inputs[2])
        if node.graph is not save_op.graph or not len(keys) == len(parts) == len(values):
            return None
        found += zip(map(name_of, keys), map(name_of, parts), values, strict=True)
    return found or None

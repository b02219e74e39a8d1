"""Nested structures of lists, tuples, dictionaries and their kin.

A composite value is one leaf unless `expand_composites` is given. It is `IndexedSlices`, or any
object with `_components()`, which lists its tensors, and `_rebuilt(components)`.
"""

from __future__ import annotations

import collections
from collections.abc import Callable, Iterator, Mapping, MappingView, Sequence
from typing import Any

import numpy as np

from plait._src.core.indexed_slices import IndexedSlices
from plait._src.core.node import Node
from plait._src.core.tensor import Tensor

__all__ = ["assert_same_structure", "flatten", "is_nested", "map_structure", "pack_sequence_as"]

_LEAVES: set[type] = {Tensor, Node, np.ndarray, int, float, bool, str, bytes, type(None)}
_SEQUENCES = frozenset({list, tuple})


def note_leaves(*kinds: type) -> None:
    """Spare these very types the tests of whether they are collections."""
    _LEAVES.update(kinds)


def is_nested(seq: Any) -> bool:
    """Whether `seq` is a collection to look inside. Strings, sets and arrays are not."""
    kind = type(seq)
    if kind is list or kind is tuple or kind is dict:
        return True
    if kind in _LEAVES or isinstance(seq, (str, bytes, bytearray)):
        return False
    is_record = hasattr(kind, "__attrs_attrs__") or flattens_itself(seq)
    return is_record or isinstance(seq, (Sequence, Mapping, MappingView))


def flattens_itself(value: Any) -> bool:
    """Whether `__tf_flatten__` gives its metadata and parts, and `__tf_unflatten__` takes them."""
    return hasattr(type(value), "__tf_flatten__") and hasattr(type(value), "__tf_unflatten__")


def is_composite(value: Any) -> bool:
    return isinstance(value, IndexedSlices) or hasattr(type(value), "_components")


def _opens(value: Any, expand_composites: bool) -> bool:
    return is_nested(value) or (expand_composites and is_composite(value))


def _is_named_tuple(value: Any) -> bool:
    return isinstance(value, tuple) and hasattr(value, "_fields")


def _sorted_keys(mapping: Mapping[Any, Any]) -> list[Any]:
    try:
        return sorted(mapping)
    except TypeError:
        raise TypeError("The keys of a nested dictionary must be sortable.") from None


def children(node: Any) -> Sequence[Any]:
    """The parts of a collection or a composite, in the order in which they are flattened."""
    if isinstance(node, (list, tuple)):
        return node
    if type(node) is dict or isinstance(node, Mapping):
        return [node[key] for key in _sorted_keys(node)]
    if isinstance(node, IndexedSlices):
        parts = [node.values, node.indices]
        return parts if node.dense_shape is None else [*parts, node.dense_shape]
    if hasattr(type(node), "_components"):
        return list(node._components())
    if hasattr(type(node), "__attrs_attrs__"):
        return [getattr(node, field.name) for field in type(node).__attrs_attrs__]
    return list(node.__tf_flatten__()[1] if flattens_itself(node) else node)


def labels(node: Any) -> Sequence[Any]:
    """The key, field or index of each of `children(node)`."""
    if isinstance(node, Mapping):
        return _sorted_keys(node)
    if hasattr(type(node), "__attrs_attrs__"):
        return [field.name for field in type(node).__attrs_attrs__]
    return node._fields if _is_named_tuple(node) else range(len(children(node)))


def with_children(node: Any, parts: list[Any]) -> Any:
    """A value like `node` that holds `parts`."""
    kind: Any = type(node)
    if kind is list or isinstance(node, (range, MappingView)):
        return parts
    if isinstance(node, Mapping):
        by_key = dict(zip(_sorted_keys(node), parts, strict=True))
        ordered = {key: by_key[key] for key in node}
        if isinstance(node, collections.defaultdict):
            return kind(node.default_factory, ordered)
        return kind(ordered)
    if hasattr(kind, "_components"):
        return node._rebuilt(parts)
    if _is_named_tuple(node) or kind is IndexedSlices or hasattr(kind, "__attrs_attrs__"):
        return kind(*parts)
    if flattens_itself(node) and not isinstance(node, (list, tuple)):
        return kind.__tf_unflatten__(node.__tf_flatten__()[0], tuple(parts))
    return kind(parts)


def layout(node: Any) -> Any:
    """What tells one collection from another with as many parts: its type and its keys."""
    if isinstance(node, Mapping):
        return node.__class__, tuple(_sorted_keys(node))
    if _is_named_tuple(node):
        return type(node).__name__, node._fields
    return node.__class__


def flatten(structure: Any, expand_composites: bool = False) -> list[Any]:
    """The leaves in order. A dictionary's go by sorted key."""
    if type(structure) not in _SEQUENCES:
        if type(structure) in _LEAVES or not _opens(structure, expand_composites):
            return [structure]
        structure = children(structure)
    leaves = []
    for part in structure:
        if type(part) in _LEAVES:
            leaves.append(part)
        else:
            leaves += flatten(part, expand_composites)
    return leaves


def fill(structure: Any, leaves: Iterator[Any], expand_composites: bool = False) -> Any:
    """`pack_sequence_as` for a caller who knows that the leaves suffice."""
    if type(structure) is dict:
        filled = structure.copy()
        for key in _sorted_keys(structure):
            is_leaf = type(part := structure[key]) in _LEAVES
            filled[key] = next(leaves) if is_leaf else fill(part, leaves, expand_composites)
        return filled
    is_sequence = type(structure) in _SEQUENCES
    if not (is_sequence or _opens(structure, expand_composites)):
        return next(leaves)
    parts = [
        next(leaves) if type(part) in _LEAVES else fill(part, leaves, expand_composites)
        for part in (structure if is_sequence else children(structure))
    ]
    return type(structure)(parts) if is_sequence else with_children(structure, parts)


def pack_sequence_as(structure: Any, flat_sequence: Any, expand_composites: bool = False) -> Any:
    """A structure like `structure` whose leaves are `flat_sequence`."""
    if not is_nested(flat_sequence):
        raise TypeError(f"`flat_sequence` must be a sequence, not {type(flat_sequence).__name__}.")
    count = len(flatten(structure, expand_composites))
    if count != len(flat_sequence):
        raise ValueError(
            f"The structure has {count} leaves, but `flat_sequence` has {len(flat_sequence)}."
        )
    return fill(structure, iter(flat_sequence), expand_composites)


def _same_kind(left: Any, right: Any) -> bool:
    if _is_named_tuple(left) and _is_named_tuple(right):
        return layout(left) == layout(right)
    both = (Mapping, list)
    return type(left) is type(right) or any(
        isinstance(left, kind) and isinstance(right, kind) for kind in both
    )


def assert_same_structure(
    nest1: Any, nest2: Any, check_types: bool = True, expand_composites: bool = False
) -> None:
    """Raise `ValueError` if the nesting differs, and `TypeError` if the collections' types do."""

    def message(reason: str) -> str:
        return (
            f"Expected the same nested structure twice, but {reason}.\n"
            f"  first:  {nest1!r}\n  second: {nest2!r}"
        )

    pending = [(nest1, nest2)]
    while pending:
        left, right = pending.pop()
        opens = _opens(left, expand_composites)
        if opens != _opens(right, expand_composites):
            raise ValueError(message(f"only one of {left!r} and {right!r} is nested"))
        if not opens:
            continue
        if check_types and not _same_kind(left, right):
            raise TypeError(message(f"a {type(left).__name__} meets a {type(right).__name__}"))
        if isinstance(left, Mapping) and isinstance(right, Mapping) and set(left) != set(right):
            raise ValueError(message(f"the keys {list(left)} and {list(right)} differ"))
        ours, theirs = children(left), children(right)
        if len(ours) != len(theirs):
            raise ValueError(message(f"{len(ours)} items meet {len(theirs)}"))
        pending += zip(ours, theirs, strict=True)


def map_structure(
    func: Callable[..., Any],
    *structure: Any,
    check_types: bool = True,
    expand_composites: bool = False,
    **unknown: Any,
) -> Any:
    """Apply `func` to matching leaves, and nest the results as the first structure is."""
    if not callable(func):
        raise TypeError(f"map_structure cannot call {func!r}.")
    # Python would raise a TypeError for either, where TensorFlow raises this.
    if unknown:
        raise ValueError(f"map_structure does not take {', '.join(unknown)}.")
    if not structure:
        raise ValueError("map_structure needs at least one structure.")
    columns = [flatten(structure[0], expand_composites)]
    for other in structure[1:]:
        assert_same_structure(structure[0], other, check_types, expand_composites)
        columns.append(flatten(other, expand_composites))
    results = [func(*leaves) for leaves in zip(*columns, strict=True)]
    return fill(structure[0], iter(results), expand_composites)

"""The functions on nested structures that only contrib and the deep imports publish."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from typing import Any

from plait._src.frontend import nest

Path = tuple[Any, ...]


def is_sequence_or_composite(seq: Any) -> bool:
    """Whether `seq` is a collection or a value made of several tensors."""
    return nest.is_nested(seq) or nest.is_composite(seq)


def _walk(
    shallow: Any, deep: Any, check_types: bool, expand_composites: bool
) -> Iterator[tuple[Path, Any]]:
    """The path of each leaf of `shallow`, with what `deep` holds there."""
    opens = is_sequence_or_composite if expand_composites else nest.is_nested
    pending: list[tuple[Path, Any, Any]] = [((), shallow, deep)]
    while pending:
        path, guide, value = pending.pop()
        if not opens(guide):
            yield path, value
            continue
        if not opens(value):
            raise TypeError(
                f"At {path}, the shallow structure has a {type(guide).__name__}, "
                f"so the input must also be a sequence, not {value!r}."
            )
        if check_types and not nest._same_kind(guide, value):
            raise TypeError(
                f"At {path}, the structures don't have the same sequence type: "
                f"a {type(guide).__name__} meets a {type(value).__name__}."
            )
        guides, values = nest.children(guide), nest.children(value)
        if len(guides) != len(values):
            raise ValueError(
                f"At {path}, the structures don't have the same sequence length: "
                f"{len(guides)} items meet {len(values)}."
            )
        if isinstance(guide, Mapping) and isinstance(value, Mapping) and set(guide) != set(value):
            raise ValueError(f"The keys {list(guide)} and {list(value)} differ.")
        paths = [(*path, label) for label in nest.labels(guide)]
        pending += reversed(list(zip(paths, guides, values, strict=True)))


def flatten_with_tuple_paths_up_to(
    shallow_tree: Any, input_tree: Any, check_types: bool = True, expand_composites: bool = False
) -> list[tuple[Path, Any]]:
    """`flatten_up_to`, with the keys that lead to each part."""
    return list(_walk(shallow_tree, input_tree, check_types, expand_composites))


def assert_shallow_structure(
    shallow_tree: Any, input_tree: Any, check_types: bool = True, expand_composites: bool = False
) -> None:
    """Raise unless `input_tree` is nested as `shallow_tree` is, as far down as that goes."""
    flatten_with_tuple_paths_up_to(shallow_tree, input_tree, check_types, expand_composites)


def flatten_up_to(
    shallow_tree: Any, input_tree: Any, check_types: bool = True, expand_composites: bool = False
) -> list[Any]:
    """The parts of `input_tree` that stand where `shallow_tree` has leaves."""
    return [part for _, part in _walk(shallow_tree, input_tree, check_types, expand_composites)]


def flatten_with_tuple_paths(
    structure: Any, expand_composites: bool = False
) -> list[tuple[Path, Any]]:
    """Each leaf, after the keys that lead to it."""
    return list(_walk(structure, structure, False, expand_composites))


def yield_flat_paths(nest: Any, expand_composites: bool = False) -> Iterator[Path]:
    """The keys that lead to each leaf."""
    return (path for path, _ in _walk(nest, nest, False, expand_composites))


def flatten_with_joined_string_paths(
    structure: Any, separator: str = "/", expand_composites: bool = False
) -> list[tuple[str, Any]]:
    """Each leaf, after its keys joined into a string."""
    found = flatten_with_tuple_paths(structure, expand_composites)
    return [(separator.join(map(str, path)), leaf) for path, leaf in found]


def map_structure_with_tuple_paths_up_to(
    shallow_tree: Any, func: Callable[..., Any], *inputs: Any, **kwargs: Any
) -> Any:
    """`map_structure_up_to`, where `func` is first given the keys that lead to the parts."""
    if not inputs:
        raise ValueError("There must be at least one structure to map over.")
    checks, expands = kwargs.pop("check_types", True), kwargs.pop("expand_composites", False)
    columns = [flatten_up_to(shallow_tree, tree, checks, expands) for tree in inputs]
    rows = zip(yield_flat_paths(shallow_tree, expands), *columns, strict=True)
    return nest.fill(shallow_tree, iter([func(*row, **kwargs) for row in rows]), expands)


def map_structure_up_to(
    shallow_tree: Any, func: Callable[..., Any], *inputs: Any, **kwargs: Any
) -> Any:
    """Apply `func` to the parts of `inputs` that stand where `shallow_tree` has leaves."""
    return map_structure_with_tuple_paths_up_to(
        shallow_tree, lambda _, *parts, **options: func(*parts, **options), *inputs, **kwargs
    )


def map_structure_with_tuple_paths(func: Callable[..., Any], *structure: Any, **kwargs: Any) -> Any:
    """`map_structure`, where `func` is first given the keys that lead to the leaves."""
    first = structure[0] if structure else None
    return map_structure_with_tuple_paths_up_to(first, func, *structure, **kwargs)


def map_structure_with_paths(func: Callable[..., Any], *structure: Any, **kwargs: Any) -> Any:
    """`map_structure`, where `func` is first given the leaves' keys, joined by slashes."""

    def joined(path: Path, *leaves: Any, **options: Any) -> Any:
        return func("/".join(map(str, path)), *leaves, **options)

    return map_structure_with_tuple_paths(joined, *structure, **kwargs)


def flatten_dict_items(dictionary: Any) -> dict[Any, Any]:
    """A dictionary from each leaf of each key to the matching leaf of its value."""
    if not isinstance(dictionary, Mapping):
        raise TypeError(f"Expected a dictionary, not {dictionary!r}.")
    flat = {}
    for key, value in dictionary.items():
        keys = nest.flatten(key)
        values = nest.flatten(value) if nest.is_nested(key) else [value]
        if len(keys) != len(values):
            raise ValueError(f"The key {key!r} has {len(keys)} leaves, its value {len(values)}.")
        for leaf, item in zip(keys, values, strict=True):
            if leaf in flat:
                raise ValueError(f"The key {leaf!r} is not unique.")
            flat[leaf] = item
    return flat

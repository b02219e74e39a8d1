"""Parsing examples, with version 1's order of arguments."""

from __future__ import annotations

from typing import Any

from plait._src.api import examples


def parse_example(
    serialized: Any, features: Any, name: str | None = None, example_names: Any = None
) -> dict[str, Any]:
    """A tensor for each of `features`, from a vector of serialized `Example`s."""
    return examples.parse_example(serialized, features, example_names, name)


def parse_single_example(
    serialized: Any, features: Any, name: str | None = None, example_names: Any = None
) -> dict[str, Any]:
    """A tensor for each of `features`, from one serialized `Example`."""
    return examples.parse_single_example(serialized, features, example_names, name)

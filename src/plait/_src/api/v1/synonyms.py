"""Arguments that have two names, since version 1 renamed many and kept both."""

from __future__ import annotations

from typing import Any


def either(**synonyms: Any) -> Any:
    """The value that was given under one of the names, or `None`."""
    given = [value for value in synonyms.values() if value is not None]
    if len(given) > 1:
        raise ValueError(f"Give only one of `{'` and `'.join(synonyms)}`, not both.")
    return given[0] if given else None

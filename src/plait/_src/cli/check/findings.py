"""What a check finds, as data and as text."""

from __future__ import annotations

import linecache
import os
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

HEADINGS = {
    "missing-name": "TensorFlow names that plait lacks",
    "shape-error": "Shape errors",
    "script-error": "Other errors",
    "parity": "Where traced and eager runs differ",
    "lost-shape": "Where ranks and sizes were lost",
    "requirement": "What functions and sessions require of their inputs",
    "broadcast": "Broadcasts that look accidental",
    "retrace": "Why functions were retraced",
}
"""The kinds of finding, in the order in which they are reported."""

SEVERITIES = ("error", "warning", "note")


class Finding(NamedTuple):
    kind: str
    severity: str
    file: str | None
    line: int | None
    message: str
    details: dict[str, Any]


def finding(
    kind: str, severity: str, place: Sequence[Any] | None, message: str, **details: Any
) -> Finding:
    """`place` is a file and a line."""
    file, line = place or (None, None)
    return Finding(kind, severity, file, line, message, details)


def in_order(findings: Iterable[Finding]) -> list[Finding]:
    """By kind and then by place, each once."""
    kinds = list(HEADINGS)
    distinct = {item[:5]: item for item in findings}.values()
    return sorted(distinct, key=lambda f: (kinds.index(f.kind), f.file or "", f.line or 0))


def short_place(file: str, line: int | None) -> str:
    file = file.removeprefix(os.getcwd() + os.sep)
    return f"{file}:{line}" if line else file


def as_text(findings: Iterable[Finding]) -> str:
    """Findings that are in order, under their headings."""
    lines: list[str] = []
    kind = None
    for item in findings:
        if item.kind != kind:
            kind = item.kind
            lines += ["", HEADINGS[kind]]
        first, *rest = item.message.replace(os.getcwd() + os.sep, "").splitlines() or [""]
        place = short_place(item.file, item.line) if item.file else "plait check"
        lines.append(f"{place}: {item.severity}: {first}")
        if kind not in ("missing-name", "requirement") and (source := _source_of(item)):
            lines.append(f"    | {source}")
            # Errors quote their own line, which is shown already.
            rest = rest[1:] if rest and rest[0].strip().startswith(f"{place} ") else rest
        lines += [f"    {line}" for line in rest]
    return "\n".join(lines)


def _source_of(item: Finding) -> str:
    return linecache.getline(item.file or "", item.line or 0).strip()

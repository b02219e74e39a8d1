"""The text of a profile, and printing it when the program ends."""

from __future__ import annotations

import atexit
import collections
import contextlib
import linecache
import os
import sys
import time
from collections.abc import Iterable, Iterator

from plait._src.cli.profile import recording
from plait._src.cli.profile.limits import Limits, measure_limits
from plait._src.cli.profile.recording import Kernel, Recording, Totals, least_time
from plait._src.core.locations import Location
from plait._src.passes.policy import compiling_is_allowed

_MOST_ROWS = 20
_LONGEST_TEXT = 70
_MOST_LINES_NAMED = 4
_KINDS = (recording.COMPILED, recording.FALLBACK, recording.EAGER_COMPILED, recording.EAGER)
_MARKS = {
    recording.FALLBACK: " (NumPy)",
    recording.EAGER: " (eager, NumPy)",
    recording.EAGER_COMPILED: " (eager)",
}
_HEADINGS = ("ms", "Share", "Calls", "GFLOP/s", "MB", "GB/s", "Of limit")

Group = dict[Kernel, Totals]


def report_at_exit() -> None:
    """Start to record. The report will follow the program's own exit handlers."""
    atexit.register(_report, Recording(), os.getpid())


def _report(record: Recording, process: int) -> None:
    if os.getpid() != process:
        return
    elapsed, kernels, limits = time.perf_counter_ns() - record.start, record.kernels(), None
    # Without the compiler or the memory to measure them, the times are still worth having.
    with contextlib.suppress(RuntimeError, ValueError, MemoryError):
        limits = measure_limits() if kernels and compiling_is_allowed() else None
    text = "\n".join(describe(elapsed, record.preparation, kernels, limits))
    with contextlib.suppress(AttributeError, OSError, ValueError):
        sys.stdout.flush()
    # The program may have closed or replaced `sys.stderr`.
    with contextlib.suppress(OSError), open(2, "wb", closefd=False) as stream:
        stream.write(f"\n{text}\n".encode(errors="replace"))


def describe(
    elapsed: int, preparation: dict[str, int], kernels: Group, limits: Limits | None
) -> Iterator[str]:
    """The lines of the report. Times are in nanoseconds."""
    parts = dict.fromkeys(_KINDS, 0) | preparation
    for kernel, totals in kernels.items():
        parts[kernel.kind] += totals.nanoseconds
    parts["Python, imports and the rest"] = max(elapsed - sum(parts.values()), 0)
    yield f"plait profile: {elapsed / 1e9:.3f} s"
    for name, part in parts.items():
        if part:
            yield f"  {name:30}{part / 1e6:12,.1f} ms{part / elapsed:8.1%}"
    if not kernels:
        yield "No op ran."
        return
    if limits is not None:
        yield from _machine(limits)
    table = _Table(sum(totals.nanoseconds for totals in kernels.values()), limits)
    yield from table.rows("By kernel", [(_label(k), {k: t}) for k, t in kernels.items()])
    yield from table.rows("By line", _by_line(kernels))
    fallen = [(_label(k), {k: t}) for k, t in kernels.items() if k.kind == recording.FALLBACK]
    if fallen:
        yield from table.rows("Graph ops that fell back to NumPy", fallen)


def _machine(limits: Limits) -> Iterator[str]:
    yield f"\nThis machine's limits, on {limits.threads} thread{'s' * (limits.threads > 1)}"
    yield f"  {limits.operations:.0f} GFLOP/s in float32, and half of that in float64"
    rates = [f"{rate:.0f} GB/s on {size / 2**20:g} MB" for size, rate in limits.bandwidths.items()]
    yield "  " + ", ".join(rates)


def _shortened(text: str) -> str:
    return text if len(text) <= _LONGEST_TEXT else text[: _LONGEST_TEXT - 3] + "..."


def _places(lines: Iterable[Location | None]) -> str:
    """As in "model.py:3,7 train.py:20"."""
    known = sorted(line for line in lines if line is not None)
    numbers = collections.defaultdict(list)
    for file, number in known[:_MOST_LINES_NAMED]:
        numbers[os.path.basename(file)].append(str(number))
    text = " ".join(f"{file}:{','.join(each)}" for file, each in numbers.items())
    return text + " ..." * (len(known) > _MOST_LINES_NAMED)


def _label(kernel: Kernel) -> str:
    name = _shortened(kernel.description) + _MARKS.get(kernel.kind, "")
    return f"{name}  {_places(line for line, _ in kernel.lines)}".rstrip()


def _by_line(kernels: Group) -> list[tuple[str, Group]]:
    groups: dict[Location | None, Group] = collections.defaultdict(dict)
    for kernel, totals in kernels.items():
        whole = sum(weight for _, weight in kernel.lines)
        for line, weight in kernel.lines:
            groups[line][kernel] = Totals(totals.calls, *(x * weight // whole for x in totals[1:]))
    return [(_line_label(line, group), group) for line, group in groups.items()]


def _line_label(line: Location | None, group: Group) -> str:
    mark = " (NumPy)" * any(kernel.kind == recording.FALLBACK for kernel in group)
    if line is None:
        return f"no line{mark}"
    return f"{_places([line])}{mark}  {_shortened(linecache.getline(*line).strip())}".rstrip()


def _sum(group: Group) -> Totals:
    return Totals(*map(sum, zip(*group.values(), strict=True)))


class _Table:
    def __init__(self, whole: int, limits: Limits | None) -> None:
        self._whole, self._limits = max(whole, 1), limits

    def rows(self, title: str, groups: list[tuple[str, Group]]) -> Iterator[str]:
        groups = sorted(groups, key=lambda pair: -_sum(pair[1]).nanoseconds)
        yield f"\n{title}"
        yield self._row(_HEADINGS, "")
        for label, group in groups[:_MOST_ROWS]:
            yield self._row(self._cells(group), label)
        if others := groups[_MOST_ROWS:]:
            rest = Totals(*map(sum, zip(*(_sum(group) for _, group in others), strict=True)))
            cells = [f"{rest.nanoseconds / 1e6:,.2f}", f"{rest.nanoseconds / self._whole:.1%}"]
            yield self._row([*cells, *[""] * (len(_HEADINGS) - 2)], f"{len(others)} more")

    def _row(self, cells: Iterable[str], label: str) -> str:
        return ("".join(f" {cell:>9}" for cell in cells) + f"  {label}").rstrip()

    def _cells(self, group: Group) -> list[str]:
        calls, elapsed, operations, moved = _sum(group)
        elapsed = max(elapsed, 1)
        least = 0.0 if self._limits is None else least_time(group, self._limits)
        return [
            f"{elapsed / 1e6:,.2f}",
            f"{elapsed / self._whole:.1%}",
            f"{calls:,}",
            f"{operations / elapsed:.1f}" if operations else "-",
            f"{moved / 1e6:,.1f}" if moved else "-",
            f"{moved / elapsed:.1f}" if moved else "-",
            f"{least / elapsed:.0%}" if least else "-",
        ]

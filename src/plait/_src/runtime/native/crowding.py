"""Using fewer threads while other programs want the cores.

A worker that loses its core while it holds a tile stalls the caller for milliseconds, which is
longer than most jobs take. A worker that is awake always wants to run, so it can tell how long it
was kept waiting from the clock and its own processor time. If that stays over a third, the pool
rests a thread. It tries that thread again later, and twice as late each time that it fails.

Threads race for these words. Losing an update only makes one rest too long or too short.
"""

from __future__ import annotations

from time import CLOCK_THREAD_CPUTIME_ID

from plait._src.compiler.native import Word, c, global_words, stack, unhurried
from plait._src.runtime.native.clocks import nanoseconds

# Times, in nanoseconds.
BETWEEN_READINGS = 2_000_000
MOST_DEBT = 5_000_000
LONG_JOB = 20_000_000
"""Beside so much work, a stall costs less than half a core gives."""
SHORTEST_REST = 10_000_000
LONGEST_REST = 640_000_000
TRIAL = 200_000_000
"""A thread that lasts so long after its return has found a free core."""

CROWDING = global_words(3)
RESTING = 0
REST = 1
CHANGED_AT = 2

# The words of a worker's meter.
READ_AT = 0
USED = 1
DEBT = 2
METER_WORDS = 3


def forget_crowding() -> None:
    CROWDING[RESTING], CROWDING[REST], CROWDING[CHANGED_AT] = 0, SHORTEST_REST, 0


def resting_threads() -> Word:
    resting = CROWDING[RESTING]
    if resting and nanoseconds() > CROWDING[CHANGED_AT] + CROWDING[REST]:
        resting -= 1
        CROWDING[RESTING], CROWDING[CHANGED_AT] = resting, nanoseconds()
    return resting


def start_meter(meter: Word) -> None:
    moment = stack(2)
    c.clock_gettime(CLOCK_THREAD_CPUTIME_ID, moment)
    meter[READ_AT], meter[USED] = nanoseconds(), moment[0] * 1_000_000_000 + moment[1]


@unhurried
def check_meter(meter: Word, interval: Word) -> None:
    """Processor time takes a system call to read, so that is done only once in an `interval`."""
    before, used_before = meter[READ_AT], meter[USED]
    if nanoseconds() - before < interval:
        return
    start_meter(meter)
    now, used = meter[READ_AT], meter[USED] - used_before
    denied = now - before - used
    # One long wait, as when the whole process was stopped, is not yet a crowd.
    debt = meter[DEBT] + min(denied - used // 2, MOST_DEBT // 2)
    meter[DEBT] = 0 if used > LONG_JOB else max(debt, 0)
    if meter[DEBT] > MOST_DEBT:
        has_failed = now - CROWDING[CHANGED_AT] < TRIAL
        CROWDING[REST] = min(2 * CROWDING[REST], LONGEST_REST) if has_failed else SHORTEST_REST
        CROWDING[RESTING], CROWDING[CHANGED_AT], meter[DEBT] = CROWDING[RESTING] + 1, now, 0

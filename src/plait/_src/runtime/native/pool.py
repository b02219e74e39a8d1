"""The one thread pool, which runs the tiles of a job.

Each thread starts on its own share of the tiles, so that repeated jobs find their data in the same
core's cache, and then helps with the others'. The caller is thread 0, and waits only for tiles that
another thread has claimed.

Moving a cache line between cores takes as long as thousands of multiply-adds, so one line for each
thread, its seat, announces the job, describes it, deals out the share and reports it done.
"""

from __future__ import annotations

from plait._src.compiler.native import (
    Word,
    atomic_add,
    atomic_exchange,
    atomic_load,
    atomic_release,
    atomic_replace,
    c,
    call,
    float_mode,
    flushing,
    global_words,
    low_half,
    pause,
    set_float_mode,
    stack,
    unhurried,
)
from plait._src.runtime.native import crowding
from plait._src.runtime.native.clocks import nanoseconds
from plait._src.runtime.native.crowding import (
    check_meter,
    forget_crowding,
    resting_threads,
    start_meter,
)

MOST_THREADS = 256
SPINS_BETWEEN_YIELDS = 1024
SPINS_BETWEEN_LOOKS = 256
SPINNING_NANOSECONDS = 500_000
MOST_PATIENT_NANOSECONDS = 30_000

# The words of a seat. The first seven share a cache line.
SEAT_BYTES = 256
SEATS = global_words(MOST_THREADS * SEAT_BYTES // 8)
TICKET = 0  # The job's number in the upper half, and in the lower how many tiles are unclaimed.
UNFINISHED = 1
FUNCTION = 2  # It takes the context, a tile's number, and the thread's scratch memory.
CONTEXT = 3
SCRATCH = 4
TILES = 5
SHARES = 6
IS_ASLEEP = 16
WOKEN_AT = 17
CONDITION = 24
JOB_MASK = (1 << 31) - 1

# Only callers use these words, but for the mutex.
POOL = global_words(24)
IN_USE = 0
LAST_JOB = 1
THREADS = 2
STARTED = 3
MUTEX = 16


def seat_of(thread: Word) -> Word:
    return SEATS + SEAT_BYTES * thread


@unhurried
def reset_pool(threads: Word) -> None:
    """At the start, and in the child of a fork, which has no workers."""
    POOL[IN_USE], POOL[STARTED], POOL[THREADS] = 0, 0, min(threads, MOST_THREADS)
    c.pthread_mutex_init(POOL + 8 * MUTEX, 0)
    for thread in range(POOL[THREADS]):
        seat = seat_of(thread)
        seat[TICKET], seat[IS_ASLEEP] = 0, 0
        c.pthread_cond_init(seat + 8 * CONDITION, 0)
    forget_crowding()


def shrink_pool(threads: Word) -> None:
    """Workers past this number get no more jobs."""
    POOL[THREADS] = min(POOL[THREADS], threads)


def thread_count() -> Word:
    """How many threads are worth using now."""
    return max(POOL[THREADS] - resting_threads(), 1)


def claim_tile(seat: Word, job: Word) -> Word:
    """How far from the end of the seat's share the claimed tile is, or 0 if there was none."""
    while True:
        ticket = atomic_load(seat)
        if ticket >> 32 != job or not low_half(ticket):
            return 0
        if atomic_replace(seat, ticket, ticket - 1):
            return low_half(ticket)


def await_owner(seat: Word, job: Word, size: Word, deadline: Word) -> None:
    """Give a thread that has begun its share a while to claim the rest. What a tile updates, such
    as an optimizer's state, would otherwise travel to this core now, and back in the next step."""
    while True:
        ticket = atomic_load(seat)
        unclaimed = low_half(ticket)
        if ticket >> 32 != job or not unclaimed or unclaimed == size or nanoseconds() >= deadline:
            return
        pause()


@unhurried
def take_part(thread: Word, job: Word) -> None:
    """The seat may already describe a later job, but then no tile of this one can be claimed."""
    seat = seat_of(thread)
    function, context, scratch = seat[FUNCTION], seat[CONTEXT], seat[SCRATCH]
    tiles, shares, is_fresh = seat[TILES], seat[SHARES], scratch != 0
    start, deadline = nanoseconds(), 0
    for turn in range(shares):
        share = (thread + turn) % shares
        end, done = (share + 1) * tiles // shares, 0
        if turn == 1:
            now = nanoseconds()
            deadline = now + min((now - start) // 2, MOST_PATIENT_NANOSECONDS)
        if turn:
            await_owner(seat_of(share), job, end - share * tiles // shares, deadline)
        distance = claim_tile(seat_of(share), job)
        while distance:
            if is_fresh:
                scratch[0], scratch[1], is_fresh = 0, 0, False
            call(function, context, end - distance, scratch)
            distance, done = claim_tile(seat_of(share), job), done + 1
        if done:
            atomic_add(seat_of(share) + 8 * UNFINISHED, -done)


def spin_for_job(seat: Word, last_job: Word) -> Word:
    """It never yields: that would hand a whole time slice to any program, however humble."""
    deadline = 0
    while not deadline or nanoseconds() < deadline:
        for _ in range(SPINS_BETWEEN_LOOKS):
            if atomic_load(seat) >> 32 != last_job:
                return True
            pause()
        if not deadline:
            deadline = nanoseconds() + SPINNING_NANOSECONDS
    return False


def sleep_until_job(seat: Word, last_job: Word) -> None:
    c.pthread_mutex_lock(POOL + 8 * MUTEX)
    atomic_exchange(seat + 8 * IS_ASLEEP, True)
    while atomic_load(seat) >> 32 == last_job:
        c.pthread_cond_wait(seat + 8 * CONDITION, POOL + 8 * MUTEX)
        atomic_exchange(seat + 8 * IS_ASLEEP, True)
    seat[IS_ASLEEP] = False
    c.pthread_mutex_unlock(POOL + 8 * MUTEX)


def wake(seat: Word) -> None:
    """Only once, though it may be many jobs before the worker has a core."""
    if atomic_load(seat + 8 * IS_ASLEEP):
        c.pthread_mutex_lock(POOL + 8 * MUTEX)
        seat[IS_ASLEEP], seat[WOKEN_AT] = False, nanoseconds()
        c.pthread_mutex_unlock(POOL + 8 * MUTEX)
        c.pthread_cond_signal(seat + 8 * CONDITION)


@unhurried
def serve(thread: Word) -> None:
    set_float_mode(flushing(float_mode()))
    seat, job, meter = seat_of(thread), 0, stack(crowding.METER_WORDS)
    meter[crowding.DEBT] = 0
    start_meter(meter)
    while True:
        if not spin_for_job(seat, job):
            check_meter(meter, 0)
            sleep_until_job(seat, job)
            # Sleep is no loss, but the wait for a core after it is.
            meter[crowding.READ_AT] = max(meter[crowding.READ_AT], seat[WOKEN_AT])
        job = atomic_load(seat) >> 32
        take_part(thread, job)
        check_meter(meter, crowding.BETWEEN_READINGS)


def start_workers() -> None:
    handle = stack(1)
    while POOL[STARTED] + 1 < POOL[THREADS]:
        if low_half(c.pthread_create(handle, 0, serve, POOL[STARTED] + 1)):
            POOL[THREADS] = POOL[STARTED] + 1
        else:
            POOL[STARTED] += 1


@unhurried
def run_job(
    function: Word, context: Word, tiles: Word, shares: Word, scratch: Word, scratch_bytes: Word
) -> None:
    """A thread's scratch memory starts with two words of zero. There may be none."""
    # While another thread's plan has the pool, the cores are busy anyway.
    if shares <= 1 or atomic_exchange(POOL + 8 * IN_USE, 1):
        if scratch:
            scratch[0], scratch[1] = 0, 0
        for tile in range(tiles):
            call(function, context, tile, scratch)
        return
    start_workers()
    job = POOL[LAST_JOB] % JOB_MASK + 1
    POOL[LAST_JOB] = job
    for share in range(shares):
        seat, size = seat_of(share), (share + 1) * tiles // shares - share * tiles // shares
        seat[FUNCTION], seat[CONTEXT] = function, context
        seat[SCRATCH], seat[UNFINISHED] = scratch + share * scratch_bytes, size
        seat[TILES], seat[SHARES] = tiles, shares
        atomic_release(seat, job << 32 | size)
    atomic_add(SEATS, 0)  # A fence: a worker either sees its ticket or is seen to be asleep.
    for share in range(1, shares):
        wake(seat_of(share))
    take_part(0, job)
    for share in range(shares):
        spins = 0
        while atomic_load(seat_of(share) + 8 * UNFINISHED):
            spins += 1
            pause()
            if spins % SPINS_BETWEEN_YIELDS == 0:
                c.sched_yield()
    atomic_release(POOL + 8 * IN_USE, 0)

"""The one thread pool, which runs the tiles of a job.

Each thread starts on its own share of the tiles, so that repeated jobs find their data in the same
core's cache, and then helps with the others'. The caller is thread 0, and never waits for a
worker that has not started.
"""

from __future__ import annotations

from plait._src.compiler.native import (
    Word,
    atomic_add,
    atomic_exchange,
    atomic_load,
    atomic_release,
    c,
    call,
    float_mode,
    flushing,
    global_words,
    low_half,
    pause,
    set_float_mode,
    stack,
)

MOST_THREADS = 256
SPINS_BETWEEN_YIELDS = 1024
YIELDS_BEFORE_SLEEP = 24

# The words of a job.
FUNCTION = 0  # It takes the context, a tile's number, and the thread's scratch memory.
CONTEXT = 1
SCRATCH = 2
SCRATCH_BYTES = 3
TILES = 4
SHARES = 5
JOB_WORDS = 6

# Words that different threads write lie in different cache lines.
POOL = global_words(80)
GENERATION = 0  # Odd while a job is open.
JOB = 1
ACTIVE = 16
IN_USE = 32
THREADS = 40
STARTED = 41
SLEEPERS = 42
MUTEX = 48
CONDITION = 64
CLAIMED = global_words(16 * MOST_THREADS)


def reset_pool(threads: Word) -> None:
    """At the start, and in the child of a fork, which has no workers."""
    for index in range(MUTEX):
        POOL[index] = 0
    POOL[THREADS] = min(threads, MOST_THREADS)
    c.pthread_mutex_init(POOL + 8 * MUTEX, 0)
    c.pthread_cond_init(POOL + 8 * CONDITION, 0)


def thread_count() -> Word:
    return POOL[THREADS]


def run_tile(job: Word, tile: Word, thread: Word) -> None:
    call(job[FUNCTION], job[CONTEXT], tile, job[SCRATCH] + thread * job[SCRATCH_BYTES])


def take_part(job: Word, thread: Word) -> None:
    shares, tiles = job[SHARES], job[TILES]
    for turn in range(shares):
        share = (thread + turn) % shares
        first, end = share * tiles // shares, (share + 1) * tiles // shares
        tile = first + atomic_add(CLAIMED + 128 * share, 1)
        while tile < end:
            run_tile(job, tile, thread)
            tile = first + atomic_add(CLAIMED + 128 * share, 1)


def await_change(seen: Word) -> None:
    for _ in range(YIELDS_BEFORE_SLEEP):
        for _ in range(SPINS_BETWEEN_YIELDS):
            if atomic_load(POOL + 8 * GENERATION) != seen:
                return
            pause()
        c.sched_yield()
    c.pthread_mutex_lock(POOL + 8 * MUTEX)
    atomic_add(POOL + 8 * SLEEPERS, 1)
    while atomic_load(POOL + 8 * GENERATION) == seen:
        c.pthread_cond_wait(POOL + 8 * CONDITION, POOL + 8 * MUTEX)
    atomic_add(POOL + 8 * SLEEPERS, -1)
    c.pthread_mutex_unlock(POOL + 8 * MUTEX)


def serve(thread: Word) -> None:
    set_float_mode(flushing(float_mode()))
    while True:
        seen = atomic_load(POOL + 8 * GENERATION)
        if seen & 1:
            # The job lives on the caller's stack, and the caller waits only for active threads.
            atomic_add(POOL + 8 * ACTIVE, 1)
            if atomic_load(POOL + 8 * GENERATION) == seen and thread < POOL[JOB][SHARES]:
                take_part(POOL[JOB], thread)
            atomic_add(POOL + 8 * ACTIVE, -1)
        await_change(seen)


def start_workers() -> None:
    handle = stack(1)
    while POOL[STARTED] + 1 < POOL[THREADS]:
        if low_half(c.pthread_create(handle, 0, serve, POOL[STARTED] + 1)):
            POOL[THREADS] = POOL[STARTED] + 1
        else:
            POOL[STARTED] += 1


def run_job(job: Word) -> None:
    # While another thread's plan has the pool, the cores are busy anyway.
    if job[SHARES] == 1 or atomic_exchange(POOL + 8 * IN_USE, 1):
        for tile in range(job[TILES]):
            run_tile(job, tile, 0)
        return
    start_workers()
    for share in range(job[SHARES]):
        CLAIMED[16 * share] = 0
    POOL[JOB] = job
    atomic_add(POOL + 8 * GENERATION, 1)
    if atomic_load(POOL + 8 * SLEEPERS):
        c.pthread_mutex_lock(POOL + 8 * MUTEX)
        c.pthread_mutex_unlock(POOL + 8 * MUTEX)
        c.pthread_cond_broadcast(POOL + 8 * CONDITION)
    take_part(job, 0)
    atomic_add(POOL + 8 * GENERATION, 1)
    spins = 0
    while atomic_load(POOL + 8 * ACTIVE):
        spins += 1
        pause()
        if spins % SPINS_BETWEEN_YIELDS == 0:
            c.sched_yield()
    atomic_release(POOL + 8 * IN_USE, 0)

"""Use plait hard for ten minutes: threads, forks, new graphs and Ctrl-C, all at once.

Every result is checked against NumPy. The status is 1 after a wrong result, an error or a hang, or
if memory, threads or open files keep growing. The seed fixes the cases, but not their timing.
It needs Linux, for /proc.
"""

import argparse
import collections
import faulthandler
import gc
import itertools
import os
import signal
import statistics
import sys
import tempfile
import threading
import time
import traceback
import warnings

# OpenBLAS's own pool deadlocks if one thread forks while another is in `np.matmul`.
os.environ["OPENBLAS_NUM_THREADS"] = "1"

import numpy as np
from soak_tasks import TASKS, Shared

import plait as tf

SECONDS_OF_A_HANG = 120
FEWEST_SECONDS_FOR_A_TREND = 240
"""Before that, caches of a fixed size are still filling."""
MOST_GROWTH = {"MB": 8, "threads": 4, "files": 4}
"""Between the medians of the third and the last quarter."""
# Where an interrupt lands: the first of these that is on the stack.
PLACES = {
    "<frozen importlib": "importing",
    "/compiler/": "compiling",
    "/passes/": "planning",
    "/runtime/assembler": "planning",
    "_run_python": "tracing",
    "compiled_plan.py:run": "running compiled code",
}


def usage():
    with open("/proc/self/statm") as file:
        megabytes = int(file.read().split()[1]) * os.sysconf("SC_PAGE_SIZE") / 1e6
    threads, files = (len(os.listdir(f"/proc/self/{name}")) for name in ("task", "fd"))
    return {"MB": megabytes, "threads": threads, "files": files}


class Soak:
    def __init__(self, seed):
        self.seed, self.shared = seed, Shared()
        self.over = threading.Event()
        self.tasks, self.interrupts = collections.Counter(), collections.Counter()
        self.forks = 0
        self.last_seen = {}
        self.children = set()
        self.is_interruptible = False

    def fail(self, message):
        print(f"FAILED: {message}", file=sys.stderr, flush=True)
        for child in list(self.children):
            os.kill(child, signal.SIGKILL)
        os._exit(1)

    def cases(self, stream):
        """Until the end, a task and the seed of its case."""
        for number in itertools.count():
            if self.over.is_set():
                return
            self.last_seen[stream] = time.monotonic()
            seed = [self.seed, stream, number]
            yield TASKS[np.random.default_rng([*seed, 1]).integers(len(TASKS))], seed

    def run(self, task, seed):
        try:
            task(self.shared, np.random.default_rng(seed))
            assert tf.executing_eagerly(), "A graph is still the default."
        except Exception:
            self.fail(f"{task.__name__} with the seed {seed}\n{traceback.format_exc()}")
        self.tasks[task.__name__] += 1

    def work(self, stream):
        for task, seed in self.cases(stream):
            self.run(task, seed)

    def work_with_interrupts(self):
        """Each case that is interrupted runs again, on whatever that left behind."""
        for task, seed in self.cases(0):
            is_done = False
            try:
                self.is_interruptible = True
                task(self.shared, np.random.default_rng(seed))
                self.is_interruptible, is_done = False, True
            except BaseException as error:
                # Python and libraries turn some interrupts into other errors.
                if self.is_interruptible:
                    self.is_interruptible = False
                    self.fail(f"{task.__name__} with the seed {seed}\n{traceback.format_exc()}")
                if not isinstance(error, KeyboardInterrupt):
                    self.interrupts[f"(as {type(error).__name__})"] += 1
            if is_done:
                self.tasks[task.__name__] += 1
            else:
                self.run(task, seed)

    def on_interrupt(self, number, frame):
        codes = [each.f_code for each, _ in traceback.walk_stack(frame)]
        stack = " ".join(f"{code.co_filename}:{code.co_name}" for code in codes)
        # Python itself cannot promise that a `with` block ends if its `__exit__` is interrupted.
        if self.is_interruptible and "tape.py:__exit__" not in stack:
            self.is_interruptible = False
            self.interrupts[next((PLACES[x] for x in PLACES if x in stack), "elsewhere")] += 1
            raise KeyboardInterrupt

    def interrupt(self, stream):
        random = np.random.default_rng([self.seed, stream])
        while not self.over.wait(random.exponential(0.1)):
            os.kill(os.getpid(), signal.SIGINT)

    def fork(self, stream):
        for _, seed in self.cases(stream):
            child = os.fork()
            if child == 0:
                self.be_child(seed)
            self.children.add(child)
            status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
            self.children.discard(child)
            if status:
                self.fail(f"The child with the seed {seed} ended with {status}.")
            self.forks += 1
            self.over.wait(0.3)

    def be_child(self, seed):
        self.children.clear()
        self.shared.tally = threading.Lock()
        faulthandler.register(signal.SIGALRM, chain=True)
        signal.alarm(SECONDS_OF_A_HANG // 2)
        if not gc.isenabled():
            self.fail("A child began with the collector switched off.")
        for index in np.random.default_rng(seed).choice(len(TASKS), 4, replace=False):
            self.run(TASKS[index], seed)
        os._exit(0)

    def watch(self, seconds, samples):
        start = time.monotonic()
        step, reported = min(seconds / 20, 1.0), 0
        while (elapsed := time.monotonic() - start) < seconds:
            time.sleep(step)
            samples.append(now := usage())
            if elapsed >= reported * seconds / 20:
                reported += 1
                counts = self.tasks.total(), self.forks, self.interrupts.total()
                print(*(f"{x:10.0f}" for x in (elapsed, *now.values(), *counts)), flush=True)
            if time.monotonic() - min(self.last_seen.values(), default=start) > SECONDS_OF_A_HANG:
                faulthandler.dump_traceback()
                self.fail("A thread hangs.")
        self.over.set()


def growth(samples):
    """What has grown by too much, after printing the median of each quarter."""
    grown = []
    for name, most in MOST_GROWTH.items():
        quarters = np.array_split([sample[name] for sample in samples], min(4, len(samples)))
        medians = [statistics.median(quarter) for quarter in quarters]
        print(f"{name} by quarter:", *(f"{median:.1f}" for median in medians))
        if len(medians) == 4 and medians[3] - medians[2] > most:
            grown.append(name)
    return grown


def ignore_lost_interrupts(failure):
    """Python drops an interrupt that lands in a finalizer."""
    if failure.exc_type is not KeyboardInterrupt:
        sys.__unraisablehook__(failure)


def soak(seconds, seed, threads):
    state, samples = Soak(seed), []
    signal.signal(signal.SIGINT, state.on_interrupt)
    signal.signal(signal.SIGTERM, lambda *_: state.fail("Terminated."))
    sys.unraisablehook = ignore_lost_interrupts
    threading.excepthook = lambda x: state.fail("".join(traceback.format_exception(x.exc_value)))
    print(*(f"{x:>10}" for x in ("seconds", *MOST_GROWTH, "tasks", "forks", "interrupts")))
    sys.stdout.flush()
    jobs = enumerate([state.fork, state.interrupt, *[state.work] * threads], start=1)
    others = [threading.Thread(target=job, args=[stream]) for stream, job in jobs]
    others.append(threading.Thread(target=state.watch, args=(seconds, samples)))
    for thread in others:
        thread.start()
    state.work_with_interrupts()
    for thread in others:
        thread.join()
    print("tasks:", dict(state.tasks), "\ninterrupts:", dict(state.interrupts))
    grown = growth(samples)
    if not gc.isenabled():
        state.fail("The collector was left switched off.")
    if grown and seconds >= FEWEST_SECONDS_FOR_A_TREND:
        state.fail(f"These keep growing: {', '.join(grown)}.")
    counts = state.tasks.total(), state.forks, state.interrupts.total()
    print("passed: {} tasks, {} forks, {} interrupts".format(*counts))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=600)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--threads", type=int, default=3, help="besides the main one")
    args = parser.parse_args()
    warnings.filterwarnings("ignore", ".*fork", DeprecationWarning)
    faulthandler.enable()
    # It ends the process even if no thread can take the GIL.
    faulthandler.dump_traceback_later(args.seconds + SECONDS_OF_A_HANG, exit=True)
    # Thousands of kernels that nothing will use again stay out of the user's cache.
    with tempfile.TemporaryDirectory(prefix="plait-soak-") as folder:
        os.environ.setdefault("PLAIT_CACHE_DIR", folder)
        soak(args.seconds, args.seed, args.threads)


if __name__ == "__main__":
    main()

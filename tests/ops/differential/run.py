"""Compare every op with TensorFlow 2.22 on awkward inputs, in values, gradients and errors.

    .venv/bin/python -m tests.ops.differential.run PYTHON_WITH_TENSORFLOW [FAMILY or OP...]

It prints one example of each kind of difference that is not a listed departure. With `--record`
it stores the slice of TensorFlow's answers that `test_differential.py` checks, for the named ops.
"""

import argparse
import collections
import hashlib
import pickle
import resource
import shelve
import subprocess
import sys
from pathlib import Path

from plait._src.passes import policy
from tests.ops.differential import outcomes
from tests.ops.differential.comparison import differences
from tests.ops.differential.stored import save_slice
from tests.ops.differential.variations import cases_of, public_records


class Oracle:
    """TensorFlow in another process, started again whenever a case crashes it."""

    def __init__(self, python, cache):
        self.python, self.cache, self.process = python, cache, None

    def answers(self, case):
        """Empty if TensorFlow lacks the op or crashes."""
        contents = repr((case.op, case.attributes, case.constants)).encode()
        key = hashlib.sha1(contents + pickle.dumps(case.inputs)).hexdigest()
        if key not in self.cache:
            self.cache[key] = self._ask(case)
        return self.cache[key]

    def _ask(self, case):
        self.process = self.process or subprocess.Popen(
            [self.python, outcomes.__file__],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
        )
        try:
            pickle.dump(vars(case), self.process.stdin)
            self.process.stdin.flush()
            return pickle.load(self.process.stdout)
        except (EOFError, BrokenPipeError):
            self.process.wait()
            self.process = None
            return {}


def compare(record, oracle, counts, options):
    """Prints the op's differences, and returns its answered cases."""
    answered, kinds = [], collections.defaultdict(list)
    for case in cases_of(record):
        if not (answers := oracle.answers(case)):
            counts["without an answer from TensorFlow"] += 1
            continue
        answered.append((case, answers))
        if options.record:
            continue
        found = list(differences(case, answers))
        if found and found[-1].departure is None:
            kinds[found[-1].kind].append(found[-1])
            counts["different"] += 1
        else:
            counts[f"departing: {found[0].departure.__name__}" if found else "equal"] += 1
    for found in kinds.values():
        print(*found[: options.examples], sep="\n")
        if others := [difference.case.label for difference in found[options.examples :]]:
            print(f"  and {len(others)} more:", "; ".join(label[8:] for label in others[:30]))
    sys.stdout.flush()
    return answered


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("python")
    parser.add_argument("names", nargs="*", help="families or ops; by default, all")
    parser.add_argument("--cache", type=Path, help="a folder for TensorFlow's answers")
    parser.add_argument("--examples", type=int, default=1)
    parser.add_argument("--record", action="store_true")
    options = parser.parse_intermixed_args()
    resource.setrlimit(resource.RLIMIT_DATA, (6 << 30, 6 << 30))
    # Plans that do little are left to NumPy, which would hide most cases from the compiler.
    policy._A_LITTLE = -1
    oracle, counts, answered = Oracle(options.python, {}), collections.Counter(), []
    for family, record in public_records():
        if options.names and not {family, record.op} & set(options.names):
            continue
        if options.cache:
            options.cache.mkdir(parents=True, exist_ok=True)
        with shelve.open(options.cache / record.op) if options.cache else shelve.Shelf({}) as cache:
            oracle.cache = cache
            answered.append(compare(record, oracle, counts, options))
    if options.record:
        save_slice(answered)
    print(*(f"{count:7} {name}" for name, count in sorted(counts.items())), sep="\n")
    return 1 if counts["different"] else 0


if __name__ == "__main__":
    sys.exit(main())

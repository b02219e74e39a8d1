"""The slice of TensorFlow's answers that is checked without TensorFlow."""

import hashlib

import numpy as np

from tests.ops.harness import load_answers, save_answers

NAME = "differential"
CASES_PER_OP = 5


def save_slice(answered):
    """Store a few of each op's `(case, answers)`, chosen by a hash of their labels.

    The answers for other ops stay.
    """
    renewed = {case.op for pairs in answered for case, _ in pairs}
    flat = {k: x for k, x in load_answers(NAME).items() if k.partition("|")[0] not in renewed}
    for pairs in answered:
        pairs = sorted(pairs, key=lambda pair: hashlib.sha1(pair[0].label.encode()).digest())
        for case, answers in pairs[:CASES_PER_OP]:
            for key, answer in answers.items():
                flat[f"{case.op}|{case.label}|{key}"] = _flattened(answer)
    save_answers(NAME, flat)


def load_slice():
    """Answers by op and then by label."""
    by_op = {}
    for name, answer in load_answers(NAME).items():
        op, label, key = name.split("|")
        by_op.setdefault(op, {}).setdefault(label, {})[key] = _restored(answer)
    return by_op


def _flattened(answer):
    if isinstance(answer, tuple):
        # Departures read the start of a message. The rest is TensorFlow's text, and long.
        return "|".join([*answer[:-1], answer[-1][:40].replace("|", " ")])
    present = np.array([x is not None for x in answer], bool)
    arrays = [x.astype(object) if x.dtype.kind == "S" else x for x in answer if x is not None]
    return [present, *arrays]


def _restored(answer):
    if isinstance(answer, str):
        return tuple(answer.split("|"))
    arrays = iter(answer[1:])
    return [next(arrays) if is_present else None for is_present in answer[0]]

"""The assertions on plain Python values that TensorFlow's tests have beyond `unittest`'s."""

from __future__ import annotations

import contextlib
import json
import re
import unittest
from collections.abc import Callable, Iterator, Mapping, Sequence, Set, Sized
from typing import Any

from plait._src.core import errors

__unittest = True  # Keeps these frames out of a failure's traceback.

_FORMER_NAMES = {
    "assert_": "assertTrue",
    "assertAlmostEquals": "assertAlmostEqual",
    "assertEquals": "assertEqual",
    "assertItemsEqual": "assertCountEqual",
    "assertNotAlmostEquals": "assertNotAlmostEqual",
    "assertNotEquals": "assertNotEqual",
    "assertNotRegexpMatches": "assertNotRegex",
    "assertRaisesRegexp": "assertRaisesRegex",
    "assertRegexpMatches": "assertRegex",
    "failIf": "assertFalse",
    "failIfEqual": "assertNotEqual",
    "failUnless": "assertTrue",
    "failUnlessEqual": "assertEqual",
    "failUnlessRaises": "assertRaises",
}


class PlainAssertions(unittest.TestCase):
    def _require(self, holds: Any, msg: Any, problem: str, *values: Any) -> None:
        """Fail unless `holds`. Only then are `values` put into the `{}`s of `problem`."""
        if not holds:
            self.fail(self._formatMessage(msg, problem.format(*map(repr, values))))

    def _checked_length(self, container: Any, msg: Any) -> int:
        self._require(isinstance(container, Sized), msg, "{} has no length.", container)
        return len(container)

    def assertLen(self, container: Any, expected_len: int, msg: Any = None) -> None:
        found = self._checked_length(container, msg)
        problem = "{} has length {}, not {}."
        self._require(found == expected_len, msg, problem, container, found, expected_len)

    def assertEmpty(self, container: Any, msg: Any = None) -> None:
        self.assertLen(container, 0, msg)

    def assertNotEmpty(self, container: Any, msg: Any = None) -> None:
        self._require(self._checked_length(container, msg), msg, "{} is empty.", container)

    def assertBetween(self, value: Any, minv: Any, maxv: Any, msg: Any = None) -> None:
        self._require(minv <= value <= maxv, msg, "{} is not in [{}, {}].", value, minv, maxv)

    def assertStartsWith(self, actual: Any, expected_start: Any, msg: Any = None) -> None:
        holds = actual.startswith(expected_start)
        self._require(holds, msg, "{} does not start with {}.", actual, expected_start)

    def assertNotStartsWith(self, actual: Any, unexpected_start: Any, msg: Any = None) -> None:
        holds = not actual.startswith(unexpected_start)
        self._require(holds, msg, "{} starts with {}.", actual, unexpected_start)

    def assertEndsWith(self, actual: Any, expected_end: Any, msg: Any = None) -> None:
        holds = actual.endswith(expected_end)
        self._require(holds, msg, "{} does not end with {}.", actual, expected_end)

    def assertNotEndsWith(self, actual: Any, unexpected_end: Any, msg: Any = None) -> None:
        holds = not actual.endswith(unexpected_end)
        self._require(holds, msg, "{} ends with {}.", actual, unexpected_end)

    def assertSequenceStartsWith(self, prefix: Any, whole: Any, msg: Any = None) -> None:
        holds = list(whole[: len(prefix)]) == list(prefix) and (len(prefix) or not len(whole))
        self._require(holds, msg, "{} does not start with {}.", whole, prefix)

    def assertSequenceAlmostEqual(
        self,
        expected_seq: Any,
        actual_seq: Any,
        places: int | None = None,
        msg: Any = None,
        delta: Any = None,
    ) -> None:
        self.assertLen(actual_seq, len(expected_seq), msg)
        for expected, actual in zip(expected_seq, actual_seq, strict=True):
            self.assertAlmostEqual(expected, actual, places, msg, delta)  # type: ignore[call-overload]

    def assertContainsSubset(self, expected_subset: Any, actual_set: Any, msg: Any = None) -> None:
        missing = set(expected_subset) - set(actual_set)
        self._require(not missing, msg, "{} lacks {}.", actual_set, missing)

    def assertNoCommonElements(self, expected_seq: Any, actual_seq: Any, msg: Any = None) -> None:
        common = set(expected_seq) & set(actual_seq)
        self._require(not common, msg, "Both hold {}.", common)

    def assertSameElements(self, expected_seq: Any, actual_seq: Any, msg: Any = None) -> None:
        """The same elements, however often and in whatever order."""
        has_text = any(isinstance(seq, (str, bytes)) for seq in (expected_seq, actual_seq))
        self._require(not has_text, msg, "assertSameElements takes collections, not strings.")
        expected, actual = list(expected_seq), list(actual_seq)
        missing = [item for item in expected if item not in actual]
        extra = [item for item in actual if item not in expected]
        self._require(not (missing or extra), msg, "Missing: {}. Unexpected: {}.", missing, extra)

    def assertContainsSubsequence(self, container: Any, subsequence: Any, msg: Any = None) -> None:
        remaining = iter(container)
        holds = all(item in remaining for item in subsequence)
        self._require(holds, msg, "{} does not hold {} in order.", container, subsequence)

    def assertContainsExactSubsequence(
        self, container: Any, subsequence: Any, msg: Any = None
    ) -> None:
        whole, part = list(container), list(subsequence)
        holds = any(whole[start : start + len(part)] == part for start in range(len(whole) + 1))
        self._require(holds, msg, "{} does not hold the run {}.", whole, part)

    def assertContainsInOrder(self, strings: Any, target: Any, msg: Any = None) -> None:
        position = 0
        for string in [strings] if isinstance(strings, (str, bytes)) else strings:
            position = target.find(str(string), position)
            self._require(position >= 0, msg, "{} lacks {} in its place.", target, string)

    def assertRegexMatch(self, actual_str: Any, regexes: Any, message: Any = None) -> None:
        is_list = regexes and not isinstance(regexes, (str, bytes))
        self._require(is_list, message, "`regexes` must be a list of patterns, not {}.", regexes)
        holds = any(re.search(regex, actual_str, re.MULTILINE) for regex in regexes)
        self._require(holds, message, "{} matches none of {}.", actual_str, regexes)

    def assertDictContainsSubset(self, subset: Any, dictionary: Any, msg: Any = None) -> None:
        self.assertEqual(subset, {key: dictionary[key] for key in subset if key in dictionary}, msg)

    def assertSameStructure(
        self, a: Any, b: Any, aname: str = "a", bname: str = "b", msg: Any = None
    ) -> None:
        """Equal values of equal types, in collections of the same kinds."""
        pending = [("", a, b)]
        while pending:
            path, left, right = pending.pop()
            where = (aname + path, left, bname + path, right)
            alike = type(left) is type(right) or any(
                isinstance(left, kind) and isinstance(right, kind) for kind in (int, Set, Mapping)
            )
            alike = alike or (_is_sequence(left) and _is_sequence(right))
            self._require(alike, msg, "{} is {} but {} is {}, of another type.", *where)
            if isinstance(left, Mapping):
                holds, keys = set(left) == set(right), list(left)
            elif _is_sequence(left):
                holds, keys = len(left) == len(right), list(range(len(left)))
            else:
                holds, keys = left == right, []
            self._require(holds, msg, "{} is {} but {} is {}.", *where)
            pending += [(f"{path}[{key!r}]", left[key], right[key]) for key in reversed(keys)]

    def assertJsonEqual(self, first: str, second: str, msg: Any = None) -> None:
        self.assertSameStructure(json.loads(first), json.loads(second), "first", "second", msg)

    @contextlib.contextmanager
    def _raising(self, kind: Any, accepts: Callable[[Any], Any], wanted: Any) -> Iterator[Any]:
        with self.assertRaises(kind) as raised:
            yield raised
        error = raised.exception
        self._require(accepts(error), None, "The error {} does not match {}.", str(error), wanted)

    def assertRaisesWithLiteralMatch(
        self,
        expected_exception: Any,
        expected_exception_message: str,
        callable_obj: Callable[..., Any] | None = None,
        *args: Any,
        **kwargs: Any,
    ) -> Any:
        """`assertRaises`, for an exception with exactly this text."""
        wanted = expected_exception_message
        manager = self._raising(expected_exception, lambda error: str(error) == wanted, wanted)
        if callable_obj is None:
            return manager
        with manager:
            callable_obj(*args, **kwargs)
        return None

    def assertRaisesWithPredicateMatch(
        self, exception_type: Any, expected_err_re_or_predicate: Any
    ) -> Any:
        """A context that must raise an exception that a pattern or a predicate accepts."""
        wanted = expected_err_re_or_predicate
        accepts = wanted if callable(wanted) else lambda error: re.search(wanted, str(error))
        return self._raising(exception_type, accepts, wanted)

    def assertRaisesOpError(self, expected_err_re_or_predicate: Any) -> Any:
        return self.assertRaisesWithPredicateMatch(errors.OpError, expected_err_re_or_predicate)

    def assertProtoEquals(
        self, expected_message_maybe_ascii: Any, message: Any, msg: Any = None
    ) -> None:
        """`message` equals another message, or one that is given as text."""
        from google.protobuf import text_format

        expected = expected_message_maybe_ascii
        if isinstance(expected, (str, bytes)):
            expected = text_format.Merge(expected, type(message)())
        self.assertIsInstance(expected, type(message), msg)
        # As text, NaN equals itself, and a failure shows the lines that differ.
        self.assertMultiLineEqual(str(expected), str(message), msg)


def _is_sequence(value: Any) -> bool:
    return isinstance(value, Sequence) and not isinstance(value, (str, bytes))


def _forwarding(name: str) -> Callable[..., Any]:
    return lambda self, *args, **kwargs: getattr(self, name)(*args, **kwargs)


# Python 3.12 dropped these spellings, and Python 3 never had assertItemsEqual.
for _former, _current in _FORMER_NAMES.items():
    setattr(PlainAssertions, _former, _forwarding(_current))

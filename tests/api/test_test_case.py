import collections
import os
import unittest

import numpy as np
import pytest

import plait as tf

v1 = tf.compat.v1
Pair = collections.namedtuple("Pair", "a b")
NAN = float("nan")


def outcome(kind):
    result = unittest.TestResult()
    unittest.defaultTestLoader.loadTestsFromTestCase(kind).run(result)
    return result


# Each assertion, with arguments that it accepts and arguments that it refuses.
ASSERTIONS = [
    ("assertAllEqual", ([1, NAN], np.array([1, NAN])), ([1, 2], [1, 3])),
    ("assertAllEqual", (["a"], [b"a"]), ([b"a\0"], [b"a"])),
    ("assertAllEqual", ([[1], [1, 2]], [[1], [1, 2]]), (1, [1])),
    ("assertNotAllEqual", ([1], [2]), ([1], [1])),
    ("assertAllClose", (Pair(1, [2, 3]), {"a": 1, "b": [2, 3]}), ({"a": 1}, {"b": 1})),
    ("assertAllClose", ((1, [2, 3]), [1, (2, 3 + 1e-7)]), ((1, [2, 3]), [1, (2, 3.1)])),
    ("assertAllClose", ([1], [1.01], 0.1), ([1, 1], 1)),
    ("assertNotAllClose", ([1], [2]), ([1], [1])),
    ("assertAllCloseAccordingToType", (np.float16(1), 1.0005), (np.float32(1), 1.0005)),
    ("assertNear", (1, 1.1, 0.2), (1, NAN, 0.2)),
    ("assertArrayNear", ([1], [1.1], 0.2), ([1], [1, 1], 0.2)),
    ("assertNDArrayNear", (np.ones(2), np.zeros(2), 1.5), (np.ones(2), np.zeros(2), 1.4)),
    ("assertAllGreater", ([1, 2], 0), ([1, 2], 1)),
    ("assertAllInRange", ([1, 2], 1, 2), ([1, 2], 1, 2, False, True)),
    ("assertAllInSet", ([1, 2], {1, 2}), ([1, 3], {1, 2})),
    ("assertDTypeEqual", (np.int8(1), np.int8), (1.0, np.int8)),
    ("assertShapeEqual", (np.ones(2), np.zeros(2)), (np.ones(2), np.ones(3))),
    ("assertSameStructure", ([1, (2,)], (1, [2])), ({"a": [1]}, {"a": [1.0]})),
    ("assertItemsEqual", ([1, 2], [2, 1]), ([1, 1], [1])),
    ("assertSameElements", ([1, 1], [1]), ([1], [2])),
    ("assertEquals", (1, 1), (1, 2)),
    ("assertLen", ([1], 1), (3, 1)),
    ("assertContainsSubsequence", ([1, 2, 3], [1, 3]), ([1, 2, 3], [3, 1])),
    ("assertRaisesRegexp", (ValueError, "literal", int, "x"), (ValueError, "", int, "1")),
    ("assertRaisesWithLiteralMatch", (KeyError, "1", {}.pop, 1), (KeyError, "1", {}.pop, 12)),
]


@pytest.mark.parametrize(("name", "good", "bad"), ASSERTIONS)
def test_an_assertion_passes_and_fails(name, good, bad):
    assertion = getattr(tf.test.TestCase(), name)
    assertion(*good)
    with pytest.raises(AssertionError):
        assertion(*bad)


def test_protos_compare_with_text():
    case = tf.test.TestCase()
    case.assertProtoEquals('name: "a"', v1.NodeDef(name="a"))
    with pytest.raises(AssertionError, match='name: "b"'):
        case.assertProtoEquals('name: "b"', v1.NodeDef(name="a"))


@pytest.mark.parametrize("is_graph", [False, True])
def test_tensors_are_evaluated_in_either_mode(request, is_graph):
    if is_graph:
        request.getfixturevalue("v1_mode")

    class Case(tf.test.TestCase):
        def test_passes(self):
            variable = tf.Variable([1.0, 2.0])
            self.evaluate(variable.initializer)
            self.assertAllClose({"x": variable * 2}, {"x": [2, 4]})
            noise = tf.random.uniform([3])
            self.assertAllEqual(noise, noise)
            with self.cached_session() as session:
                self.assertEqual(session.run(variable[1]), 2)
            with self.assertRaisesOpError("negative"):
                self.evaluate(tf.Assert(variable[0] < 0, ["negative"]))

        def test_fails(self):
            self.assertAllEqual(tf.range(3), [0, 1, 5])

    result = outcome(Case)
    assert not result.errors and len(result.skipped) == 1
    ((test, report),) = result.failures
    assert test.id().endswith("test_fails") and "[2]: 2 and 5" in report


def test_each_test_starts_afresh_and_closes_its_session(v1_mode):
    seen = []

    class Case(tf.test.TestCase):
        def test_one(self):
            variable = v1.get_variable("v", [2])
            with self.test_session() as first:
                variable.initializer.run()
            with self.test_session() as second:
                self.assertIs(first, second)
                value = variable.eval().tolist()
            with self.session(), self.assertRaises(tf.errors.FailedPreconditionError):
                variable.eval()
            seen.append(((value, np.random.rand()), self.get_temp_dir(), first))

        test_two = test_one

    assert outcome(Case).wasSuccessful()
    (draws, folder, session), (other_draws, other_folder, _) = seen
    assert draws == other_draws
    assert folder != other_folder and os.path.isdir(folder)
    with pytest.raises(RuntimeError, match="closed"):
        session.run([])


def test_an_error_in_a_checked_thread_fails_the_test():
    thread = tf.test.TestCase().checkedThread(int, ["x"])
    thread.start()
    with pytest.raises(AssertionError, match="invalid literal"):
        thread.join()


def test_finite_differences_find_a_wrong_gradient(v1_mode):
    x = tf.constant([1.0, 2.0], tf.float64)
    with v1.Session():
        assert v1.test.compute_gradient_error(x, [2], tf.gather(x, [1, 1, 0]) ** 2, [3]) < 1e-8
        wrong = x * tf.stop_gradient(x)
        error = v1.test.compute_gradient_error([x], [[2]], wrong, [2], [np.array([1.0, 3.0])])
    assert error == pytest.approx(3)

"""plait's own frames are hidden, unless they are asked for or the fault is plait's."""

import inspect
import pickle
import subprocess
import sys
import traceback

import pytest

import plait as tf
from plait._src.core import tracebacks
from plait._src.core.locations import PACKAGE_FOLDER
from plait._src.core.registry import OPS, Rule

# Python 3.10 raises again from the frame that caught the error.
LEFT_OVER = int(sys.version_info < (3, 11))


@pytest.fixture(autouse=True)
def filtering(monkeypatch):
    monkeypatch.setattr(tracebacks, "_filtering", True)


def frames_of(action, error=(ValueError, tf.errors.InvalidArgumentError)):
    with pytest.raises(error) as raised:
        action()
    frames = traceback.extract_tb(raised.value.__traceback__)
    own = [frame for frame in frames if frame.filename.startswith(PACKAGE_FOLDER)]
    return [frame.name for frame in frames if frame not in own], len(own)


def unfed():
    with tf.Graph().as_default():
        tensor, session = tf.compat.v1.placeholder(tf.float32), tf.compat.v1.Session()
    session.run(tensor)


MISTAKES = {
    "function": lambda: tf.matmul(tf.ones([2, 3]), tf.ones([2, 3])),
    "operator": lambda: tf.ones([2]) + tf.ones([3]),
    "reflected": lambda: [1.0, 2.0] * tf.ones([3]),
    "subscript": lambda: tf.ones([2])[0, 0],
    "claim": lambda: tf.ones([2]).set_shape([3]),
    "constructor": lambda: tf.Variable([1.0], shape=[2]),
    "method": lambda: tf.Variable([1.0]).assign([1.0, 2.0]),
    "missing name": lambda: tf.no_such_name,
    "session": unfed,
}


@pytest.mark.parametrize("mistake", MISTAKES)
def test_frames_are_hidden(mistake):
    errors = [AttributeError] if mistake == "missing name" else []
    theirs, own = frames_of(MISTAKES[mistake], *errors)
    assert theirs[-1] == MISTAKES[mistake].__name__ and own <= LEFT_OVER


def test_the_frames_of_a_traced_function_stay():
    def inner(x):
        return x + tf.ones([3])

    @tf.function
    def outer(x):
        return inner(x)

    theirs, own = frames_of(lambda: outer(tf.ones([2])))
    assert theirs[-3:] == ["<lambda>", "outer", "inner"] and own <= LEFT_OVER


def test_frames_can_be_asked_for():
    tf.debugging.disable_traceback_filtering()
    assert not tf.debugging.is_traceback_filtering_enabled()
    assert frames_of(MISTAKES["function"])[1] > 2
    tf.debugging.enable_traceback_filtering()
    assert frames_of(MISTAKES["function"])[1] <= LEFT_OVER


def test_a_bug_keeps_its_frames(monkeypatch):
    broken = {}
    exec(compile("def rule(x): return {}[0]", PACKAGE_FOLDER + "bug.py", "exec"), broken)
    monkeypatch.setattr(OPS["Tanh"], "shape_rule", Rule(broken["rule"]))
    assert frames_of(lambda: tf.function(lambda x: tf.tanh(x))(tf.ones([2])), KeyError)[1] > 5


def test_entry_points_look_like_their_functions():
    assert tf.add is tf.math.add is pickle.loads(pickle.dumps(tf.add))
    assert tf.reduce_sum.__name__ == "reduce_sum" and tf.reduce_sum.__doc__
    own = inspect.signature(tf.reduce_sum, follow_wrapped=False)
    assert own == inspect.signature(tf.reduce_sum)


@pytest.mark.parametrize("setting", ["", "full"])
def test_uncaught_errors(setting, monkeypatch):
    monkeypatch.setenv("PLAIT_TRACEBACK", setting)
    program = (
        "import threading, plait as tf\n"
        "thread = threading.Thread(target=lambda: tf.TensorShape([-1]))\n"
        "thread.start(), thread.join(), tf.TensorShape([-2])"
    )
    errors = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True).stderr
    assert errors.count("ValueError: A size must") == 2
    assert (PACKAGE_FOLDER in errors) == (setting == "full")

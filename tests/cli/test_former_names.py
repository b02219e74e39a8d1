"""The names of NumPy, SciPy and Python that `--v1` restores. Values are SciPy 1.2.3's."""

import io

import numpy as np
import pytest

from plait._src.cli.former import arrays, pictures
from tests.commands import output_of, plait

USES = """
import collections, inspect, io, sys, threading, time
assert not {"numpy", "scipy"} & set(sys.modules)
import numpy as np, tensorflow as tf, scipy.stats, scipy.signal, scipy.sparse
tf.constant(1)
print("quiet so far", file=sys.stderr)
assert (np.float, np.int, np.object, np.Inf) == (float, int, object, np.inf)
assert np.asscalar(np.asfarray([2])) == 2.0 and np.product(np.mat("1 2; 3 4")) == 24
assert np.fromstring(np.arange(3.0).tostring())[2] == 2 == np.fromstring("1 2", sep=" ")[1]
assert np.arange(4).ptp() == 3 and scipy.sparse.csr_matrix([[1, 2]]).A.tolist() == [[1, 2]]
from numpy.core.umath_tests import inner1d
assert inner1d([[1, 2], [3, 4j]], [1, 1j]).tolist() == [1 + 2j, -1]
from collections import Iterable
from scipy.misc import imresize
from scipy.sparse.linalg.eigen.arpack import eigsh
assert eigsh is scipy.sparse.linalg.eigsh and scipy.zeros is np.zeros and time.clock() > 0
assert inspect.getargspec(lambda a, b=1, **c: 0) == (["a", "b"], None, "c", (1,))
assert threading.current_thread().isAlive() and not hasattr(np, "absent")
assert not hasattr(scipy, "absent") and type(np.__loader__).__name__ == "SourceFileLoader"

from plait._src.cli.former.table import NAMES
for title, words in NAMES.items():
    module = __import__(title, fromlist=["__name__"])
    for word in words.split():
        if word[0] != "*":
            eval("module." + word.partition("=")[0])

file = io.BytesIO()
np.save(file, np.array([{}]))
file.seek(0)
try:
    np.load(file)
except ValueError as error:
    print(error)
"""


def test_every_name_is_restored_with_one_note_and_pickles_stay_refused():
    # Python 3.10 and its NumPy still have a few of the names, and warn of them.
    warnings = {"PYTHONWARNINGS": "ignore::DeprecationWarning:__main__"}
    done = plait("python", "--v1", "-c", USES, env=warnings)
    assert done.returncode == 0, done.stderr
    quiet, note = done.stderr.splitlines()
    assert quiet == "quiet so far" and note.startswith("plait: numpy.float has been removed")
    assert "allow_pickle" in done.stdout


def test_only_version_1_restores_them_even_after_numpy_is_imported():
    code = "import numpy as np, time, plait\n{}\nprint(hasattr(np, 'Inf'), hasattr(time, 'clock'))"
    assert output_of("python", "-c", code.format("import tensorflow")) == "False False\n"
    assert output_of("python", "-c", code.format("plait.install(v1=True)")) == "True True\n"


CONVERSIONS = """
import copy, pickle, sys, types, numpy as np
own = np.asarray
{}
import plait
plait.install(v1=True)
import tensorflow as tf
from plait._src.core import shortcuts
assert tf.Session().run(tf.constant([1]) + 1) == [2]
ours = [m.np for name, m in sys.modules.items() if name.startswith("plait.") and "np" in vars(m)]
assert len(ours) > 10 and all(view.asarray is own and view.linalg is np.linalg for view in ours)
assert shortcuts._NAMES["_asarray"] is own is not np.asarray
assert np.array(object=[1], dtype="f").dtype == np.asarray(a=[1], dtype="f").dtype == "f"
assert np.asarray([[1, 2], [3, 4]], None, "F").flags.f_contiguous
assert np.array([[1], [2, 3]], copy=False, ndmin=2).shape == (1, 2)
assert np.array.__name__ == "array" and copy.deepcopy(np.array)([1]).shape == (1,)
assert pickle.loads(pickle.dumps(np.array.__func__)) is np.array.__func__
print(np.asarray(tf.constant(1)).dtype)
"""


@pytest.mark.parametrize("before", ["", "import plait; plait.Variable"])
def test_only_programs_go_through_the_lenient_conversions(before):
    assert output_of("python", "-c", CONVERSIONS.format(before)) == "object\n"


def test_pictures_are_stretched_unless_they_are_bytes():
    ramp = np.array([[-1.0, 0.0], [0.5, 1.0]])
    assert pictures.imresize(ramp, 100).tolist() == [[0, 128], [191, 255]]
    assert pictures.imresize(ramp, 2.0, "nearest")[3].tolist() == [191, 191, 255, 255]
    assert pictures.imresize(ramp, (2, 2), mode="F").tolist() == ramp.tolist()
    assert pictures.imresize(np.ones((3, 5, 6)), [2, 4, 3]).shape == (2, 4, 3)
    pixels, file = np.arange(27, dtype=np.uint8).reshape(3, 3, 3), io.BytesIO()
    pictures.imsave(file, pixels, "png")
    np.testing.assert_array_equal(pictures.imread(file), pixels)
    assert pictures.imread(file, flatten=True).dtype == np.float32


@pytest.mark.parametrize("array", [np.ones((5, 6, 1)), np.ones(4), np.ones((2, 2), complex)])
def test_what_cannot_be_a_picture_is_refused(array):
    with pytest.raises(ValueError, match="cannot be an image"):
        pictures.toimage(array)


def test_functions_that_have_no_twin():
    squares = np.arange(4.0) ** 3
    ends = [arrays.simps(squares, even=end) for end in ("first", "last", "avg")]
    assert ends == pytest.approx([21.5, 20.5, 21])
    assert arrays.find_common_type(["float32"], ["int64", "float64"]) == np.float32
    assert arrays.in1d([[1, 2]], [2]).tolist() == [False, True]
    grid = np.zeros((2, 2))
    arrays.itemset(grid, 3, 1), arrays.itemset(grid, (0, 1), 2), arrays.itemset(grid, 1, 0, 3)
    assert grid.tolist() == [[0, 2], [3, 1]]

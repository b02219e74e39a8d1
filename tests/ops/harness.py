"""The format of op records. One record drives every check of an op in `test_records.py`.

A family is a file `records/<family>.py` with a list named `RECORDS`:

    from tests.ops.harness import Record, Sample, floats

    RECORDS = [
        Record(
            "Sum",
            [
                Sample(floats(2, 3, 5), [0, -1], keep_dims=True),
                Sample(floats(0, 3), 0),
                Sample(floats(3, dtype="float16"), 0).but(tolerance=1e-2),
            ],
            bad=[Sample(floats(2, 3), 2)],
            constants=["reduction_indices"],
        ),
    ]

A `Sample` holds the op's inputs in order and its attributes by keyword. An input is an array, or a
Python value (int32, float32, bool or string); an input that is a list of tensors is a list of
those. A dtype attribute is a name such as "int64". Give the axes distinct sizes, include an empty
input, and keep samples few: each one builds kernels.

After changing a family, store TensorFlow's answers in `recorded/<family>.npz`, and test:

    PYTHON_WITH_TENSORFLOW tests/ops/record_tensorflow.py FAMILY...
    pytest tests/ops/test_records.py -k FAMILY

The recorder imports the family, so one that has samples must not import plait. Where TensorFlow
cannot answer (an internal op, a dtype that it lacks a kernel for), say `.gives(*outputs)` or, of a
bad sample, `.raises("InvalidArgumentError")`.

Ops with state or bodies have a `Scenario`: a function of `ops` (every op, as an attribute) and
tensors, which returns a list of tensors. It runs eagerly and in each kind of plan:

    def count(ops, step):
        handle = ops.VarHandleOp(dtype="int32", shape=[], shared_name="count")
        ops.AssignVariableOp(handle, 1)
        ops.AssignAddVariableOp(handle, step)
        return [ops.ReadVariableOp(handle, dtype="int32")]

    Record("AssignAddVariableOp", scenarios=[Scenario(count, [2], gives=[3])])
"""

import dataclasses
import functools
import hashlib
import importlib
import json
import math
from collections.abc import Callable, Sequence
from pathlib import Path

import ml_dtypes  # noqa: F401  (teaches NumPy the name "bfloat16")
import numpy as np

FOLDER = Path(__file__).parent
KNOWLEDGE = ("static", "open", "unknown")
"""What a trace knows of its inputs: every size, the rank alone, or not even that."""

# The legacy generator's stream is frozen, so samples are the same under every NumPy.
_draws = np.random.RandomState(0)


class Sample:
    """One application of an op."""

    def __init__(self, *inputs, **attributes):
        self.inputs, self.attributes = inputs, attributes
        self.outputs = self.error = None
        self.overrides = {}

    def gives(self, *outputs):
        """State the outputs instead of asking TensorFlow."""
        self.outputs = [as_array(output) for output in outputs]
        return self

    def raises(self, error):
        """Name a bad sample's exception class instead of asking TensorFlow."""
        self.error = error
        return self

    def but(self, **overrides):
        """Override fields of the `Record`, such as `compiles` or `gradient`, for this sample."""
        self.overrides = overrides
        return self

    def key(self, op):
        """Names the recorded answer. It changes with the sample, so stale answers are not used."""
        text = repr((_describe(self.inputs), sorted(self.attributes.items())))
        return f"{op}/{hashlib.sha1(text.encode()).hexdigest()[:10]}"

    def __repr__(self):
        inputs = [
            f"{x.dtype}{list(x.shape)}" if isinstance(x, np.ndarray) else repr(x)
            for x in self.inputs
        ]
        return f"Sample({', '.join(inputs + [f'{k}={v!r}' for k, v in self.attributes.items()])})"


@dataclasses.dataclass
class Scenario:
    """A small program, for ops that one application cannot show."""

    function: Callable
    inputs: Sequence = ()
    gives: Sequence = ()
    raises: str | None = None
    """The name of the exception class that running it raises."""
    prints: str | None = None
    """What it writes to stdout and then stderr."""
    compiles: bool = False
    """Whether a compiled plan must call back no NumPy kernel."""
    eager: bool = True
    """False for ops that exist only in graphs."""
    knowledge: Sequence[str] = KNOWLEDGE


@dataclasses.dataclass
class Record:
    """Everything that the tests know about one op."""

    op: str
    samples: Sequence[Sample] = ()
    bad: Sequence[Sample] = ()
    """Applications that fail. A trace may refuse them early, with ValueError or TypeError."""
    constants: Sequence[str] = ()
    """Inputs, by name, that stay constants in a trace: axes, permutations and the like."""
    tolerance: float | None = None
    """Relative to each element, or to 1 if that is more. By default it depends on the dtype."""
    compiles: bool | None = None
    """Whether plans call back no NumPy kernel. By default, if the op expands or is a primitive."""
    gradient: bool | Sequence[str] = True
    """Whether to check the gradient, or for which inputs. Keep samples away from its kinks."""
    differentiable_outputs: Sequence[int] | None = None
    """The outputs that pass a gradient on, if not all do."""
    tensorflow: bool = True
    """False where TensorFlow has no CPU kernel, so that the other checks must do."""
    data_dependent: bool = False
    """The output's shape is open even when the inputs' shapes are known."""
    knowledge: Sequence[str] = KNOWLEDGE
    scenarios: Sequence[Scenario] = ()
    also: Sequence[str] = ()
    """Other ops that the scenarios apply, and that need no record of their own."""

    def for_sample(self, sample):
        return dataclasses.replace(self, **sample.overrides)


def floats(*shape, low=-2.0, high=2.0, dtype="float32"):
    """Distinct values spread over [low, high], in random order: no ties, and no round numbers."""
    count = math.prod(shape)
    places = (_draws.permutation(count) + _draws.uniform(0.1, 0.4, count)) / max(count, 1)
    return (low + (high - low) * places).astype(dtype).reshape(shape)


def positive(*shape, dtype="float32"):
    return floats(*shape, low=0.25, high=3.0, dtype=dtype)


def integers(*shape, low=-9, high=10, dtype="int32"):
    """Values in [low, high)."""
    return np.asarray(_draws.randint(low, high, shape, np.int64)).astype(dtype)


def booleans(*shape):
    return integers(*shape, low=0, high=2, dtype="bool")


def as_array(value):
    """An array as it is, or the array that TensorFlow makes of a Python value."""
    objects = np.array(value, object)
    if objects.size and isinstance(objects.flat[0], (str, bytes)):
        encoded = [item.encode() if isinstance(item, str) else item for item in objects.flat]
        return np.array(encoded, object).reshape(objects.shape)
    array = np.asarray(value)
    if array.dtype.kind in "SU":
        return objects
    if isinstance(value, (np.ndarray, np.generic)):
        return array
    return array.astype({"i": np.int32, "f": np.float32}.get(array.dtype.kind, array.dtype))


def _describe(value):
    if isinstance(value, (list, tuple)):
        return [_describe(item) for item in value]
    array = as_array(value)
    # Few digits, since a sample computed with `np.exp` may differ between machines in the last.
    items = [f"{x:.3g}" if isinstance(x, float) else x for x in array.ravel().tolist()]
    return array.dtype.name, array.shape, items


def family_names():
    return sorted(path.stem for path in (FOLDER / "records").glob("[!_]*.py"))


@functools.cache
def load_family(family):
    _draws.seed(0)
    return importlib.import_module(f"tests.ops.records.{family}").RECORDS


def save_answers(family, answers):
    """Store, by key, a list of arrays or the name of an exception class."""
    index, data = {}, bytearray()
    for key, answer in answers.items():
        index[key] = answer if isinstance(answer, str) else [_pack(x, data) for x in answer]
    # Two entries in all: an entry for each array would take more room than the arrays do.
    np.savez_compressed(
        FOLDER / "recorded" / f"{family}.npz",
        index=np.frombuffer(json.dumps(index).encode(), np.uint8),
        data=np.frombuffer(data, np.uint8),
    )


@functools.cache
def load_answers(family):
    path = FOLDER / "recorded" / f"{family}.npz"
    if not path.exists():
        return {}
    with np.load(path) as file:
        index, data = json.loads(file["index"].tobytes()), file["data"].tobytes()
    return {
        key: entry if isinstance(entry, str) else [_unpack(*item, data) for item in entry]
        for key, entry in index.items()
    }


def _pack(array, data):
    if array.dtype == object:
        return "object", array.shape, [item.decode("latin-1") for item in array.ravel()]
    data += array.tobytes()
    return array.dtype.name, array.shape, len(data) - array.nbytes


def _unpack(dtype, shape, place, data):
    if dtype == "object":
        return np.array([item.encode("latin-1") for item in place], object).reshape(shape)
    return np.frombuffer(data, dtype, math.prod(shape), place).reshape(shape)

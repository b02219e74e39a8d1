"""The ways to run a record's sample: eagerly, as a trace, and through the op's own rules."""

import contextlib
import types

import numpy as np

import plait._src.control
import plait._src.ops  # noqa: F401
from plait._src.core.conversion import convert_to_tensor, from_array
from plait._src.core.facts import dtype_of_array
from plait._src.core.graph import Graph, has_effect
from plait._src.core.node import flatten, map_arguments
from plait._src.core.registry import OPS
from plait._src.core.tensor import Tensor, fact_of
from plait._src.runtime.executable import Executable
from plait._src.shapes.sizes import Symbol, as_atom, substitute
from tests.ops.harness import as_array

TOLERANCES = {"float16": 2e-3, "bfloat16": 2e-2, "float32": 1e-5, "float64": 1e-12}
TOLERANCES |= {"complex64": 1e-5, "complex128": 1e-12}


def all_ops():
    return types.SimpleNamespace(**OPS)


def frozen(value):
    """A read-only copy, so that a kernel that writes to its input fails."""
    array = as_array(value).copy()
    array.flags.writeable = False
    return array


def arrays_of(op, sample):
    return [
        [frozen(item) for item in value] if port.is_list else frozen(value)
        for port, value in zip(op.signature.inputs, sample.inputs, strict=True)
    ]


def as_list(result):
    if isinstance(result, (list, tuple)):
        return list(result)
    return [result] if isinstance(result, Tensor) else []


def values_of(tensors):
    return [np.asarray(tensor) for tensor in tensors]


def run_eagerly(op, arrays, attributes):
    return values_of(as_list(op(*map_arguments(from_array, arrays), **attributes)))


def apply_gradient(op, inputs, attributes, cotangents, wanted):
    """Dense gradients for the flattened inputs at the places `wanted`, by the op's own rule."""
    attributes = op.signature.complete(attributes)
    result = op(*inputs, **attributes)
    dy = cotangents[0] if op.signature.has_one_output else list(cotangents)
    places = iter(range(len(flatten(inputs))))
    flags = map_arguments(lambda _: next(places) in wanted, inputs)
    needed = [any(flag) if isinstance(flag, list) else flag for flag in flags]
    given = op.gradient_rule([dy, *inputs], {**attributes, "result": result, "needed": needed})
    given = list(given) if isinstance(given, tuple) else [given]
    gradients = []
    for index, argument in enumerate(inputs):
        gradient = given[index] if index < len(given) else None
        if isinstance(argument, list):
            gradients += gradient or [None] * len(argument)
        else:
            gradients.append(gradient)
    return [None if gradients[i] is None else convert_to_tensor(gradients[i]) for i in wanted]


class Trace:
    """A graph whose inputs are placeholders that know so much of the arrays they stand for."""

    def __init__(self, knowledge):
        self.knowledge, self.graph = knowledge, Graph()
        self.placeholders, self.feeds, self.plans = [], [], []

    def feed(self, array):
        shape = {"static": array.shape, "open": [None] * array.ndim, "unknown": None}
        placeholder = OPS["Placeholder"](dtype=dtype_of_array(array), shape=shape[self.knowledge])
        self.placeholders.append(placeholder)
        self.feeds.append(array)
        return placeholder

    def arguments(self, op, arrays, constants):
        ports = op.signature.inputs
        assert set(constants) <= {port.name for port in ports}, f"{op.name} lacks {constants}"
        return [
            map_arguments(from_array if port.name in constants else self.feed, [array])[0]
            for port, array in zip(ports, arrays, strict=True)
        ]

    def run(self, outputs):
        effects = [node for node in self.graph.nodes if has_effect(node)]
        executable = Executable(self.placeholders, outputs, effects, resources={})
        results = executable.run(self.feeds)
        self.plans = executable.plans
        return results

    @property
    def callbacks(self):
        return [name for plan in self.plans for name in plan.callbacks]

    def evaluate(self, size):
        """A size, with the symbols of the placeholders replaced by what is fed."""
        known = {}
        for placeholder, array in zip(self.placeholders, self.feeds, strict=True):
            fact = fact_of(placeholder)
            pairs = list(zip(fact.shape or (), array.shape, strict=False))
            pairs += zip(fact.sizes() or (), array.ravel().tolist(), strict=False)
            known |= {as_atom(s): n for s, n in pairs if isinstance(as_atom(s), Symbol)}
        return substitute(size, known)


def assert_close(actual, expected, tolerance=None):
    assert len(actual) == len(expected), f"{len(actual)} outputs, not {len(expected)}"
    for got, wanted in zip(actual, expected, strict=True):
        assert (got.dtype, got.shape) == (wanted.dtype, wanted.shape)
        if got.dtype.name not in TOLERANCES:
            np.testing.assert_array_equal(got, wanted)
            continue
        allowed = max(tolerance or 0, TOLERANCES[got.dtype.name])
        wide = np.complex128 if got.dtype.kind == "c" else np.float64
        np.testing.assert_allclose(got.astype(wide), wanted.astype(wide), allowed, allowed)


@contextlib.contextmanager
def naming(sample):
    """Say which sample a failure is about."""
    try:
        yield
    except BaseException:
        print(f"Failed on {sample}")
        raise

"""Random graphs against eager execution: static shapes are never wrong, and never in the way.

For a long run: `python -m tests.shapes.test_random_shapes --first 0 --count 100000 [--compiled]`.
"""

import argparse
import collections
import contextlib
import gc
import math
import operator
import os
import re
import sys
import time
import traceback
from unittest import mock

import numpy as np
import pytest

import plait as tf
from plait._src.core import application
from plait._src.core.tensor import fact_of
from plait._src.shapes.sizes import Symbol, as_atom, bounds
from tests.programs import CANNOT_RUN
from tests.programs_with_sizes import SIZES, NoRowsError, SizedProgram, TooLargeError

REFUSALS = ValueError, tf.errors.InvalidArgumentError, tf.errors.OutOfRangeError
EMPTY_RESHAPE = re.compile(r"took -1 to be (\d+), but with .* TensorFlow makes it (\d+)")
BROKEN_CLAIM = re.compile(r"(?:to have|has) shape (\[.*?\]), but it has (\[.*?\])")

# What the formulas mean, written apart from the algebra that is under test.
FUNCTIONS = {
    "floordiv": operator.floordiv,
    "min": min,
    "max": max,
    "broadcast": lambda left, right: right if left == 1 else left,
    "sealed": lambda left, _: left,
}


class PropertyError(AssertionError):
    pass


def require(condition, message):
    if not condition:
        raise PropertyError(message)


def evaluate(size, symbols):
    if isinstance(size, int):
        return size

    def value(atom):
        if isinstance(atom, Symbol):
            return symbols[atom]
        return FUNCTIONS[atom.kind](evaluate(atom.left, symbols), evaluate(atom.right, symbols))

    return sum(factor * math.prod(map(value, atoms)) for atoms, factor in size.terms.items())


def check_static_shapes(tensors, arrays, tally, trusted=math.inf):
    """Ranks and numbers hold. So do the first `trusted` nodes' formulas, at one value a symbol."""
    formulas = {}
    for tensor, array in zip(tensors, arrays, strict=True):
        fact = fact_of(tensor)
        if fact.shape is None:
            continue
        pairs = list(zip(fact.shape, array.shape, strict=False))
        fits = len(fact.shape) == array.ndim
        is_trusted = tensor.op.position < trusted
        if fits and is_trusted and fact.value is not None and array.dtype.kind in "ib":
            pairs += zip(fact.sizes(), array.ravel().tolist(), strict=False)
        if not is_trusted:
            pairs = [pair for pair in pairs if isinstance(pair[0], int)]
        for size, actual in pairs:
            known = size if isinstance(size, int) else formulas.setdefault(size, actual)
            fits = fits and known == actual
        if not fits:
            raise PropertyError(f"wrong shape: {tensor.name} is {fact} {fact.value}: {array!r}")
    symbols = {as_atom(size): actual for size, actual in formulas.items()}
    for size, actual in formulas.items():
        low, high = bounds(size)
        if not low <= actual <= high:
            raise PropertyError(f"wrong bounds: {size} is {actual}, not in [{low}, {high}]")
        if not size.symbols <= symbols.keys():
            tally["formulas with a symbol that no tensor shows"] += 1
        elif evaluate(size, symbols) != actual:
            shown = {str(each): symbols[each] for each in size.symbols}
            raise PropertyError(f"wrong formula: {size} is {actual}, where {shown}")
        else:
            tally["formulas checked"] += 1


def check_values(arrays, expected):
    for index in arrays.keys() & range(len(expected)):
        got, want = arrays[index], np.asarray(expected[index])
        if got.shape != want.shape or got.dtype != want.dtype:
            raise PropertyError(f"wrong result: v{index} has shape {got.shape}, not {want.shape}")
        if not ((got == want).all() or np.allclose(got, want, 1e-7, 1e-8)):
            raise PropertyError(f"wrong result: v{index} is {got}, not {want}")


def sizes_found_beside_zero(program, known):
    """For each step that reshapes to -1 beside a zero, the sizes that eager code gives the -1."""
    found, values, reshape = {}, [], tf.reshape

    def watched(tensor, shape):
        result, asked = reshape(tensor, shape), tf.convert_to_tensor(shape).numpy().tolist()
        if -1 in asked and 0 in asked:
            found.setdefault(len(values), []).append(result.shape[asked.index(-1)])
        return result

    with mock.patch.object(tf, "reshape", watched), contextlib.suppress(NoRowsError):
        for value in program.each_value(known):
            values.append(value)
    return found


def is_claim_on_empty_reshape(error, program, known):
    """Whether `error` sets a claim for -1 against the size that eager code finds for it."""
    text = str(error)
    if found := EMPTY_RESHAPE.search(text):
        pairs = [found.groups()]
    elif found := BROKEN_CLAIM.search(text):
        claimed, actual = (re.findall(r"\w+", shape) for shape in found.groups())
        pairs = list(zip(claimed, actual, strict=True)) if "0" in actual else []
    else:
        return False
    disputed = [int(actual) for claim, actual in pairs if claim.isdigit() and claim != actual]
    sizes = [size for step in sizes_found_beside_zero(program, known).values() for size in step]
    return len(disputed) == 1 and disputed[0] in sizes


def names_a_broken_claim(error):
    """Whether `error` gives a line of the program, and two shapes that do conflict."""
    text = str(error)
    if not re.search(r"(<step>|programs\w*\.py):\d", text):
        return False
    found = BROKEN_CLAIM.search(text)
    if not found:
        return "shapes decided" in text
    claimed, actual = (re.findall(r"\w+", shape) for shape in found.groups())
    pairs = zip(claimed, actual, strict=False)
    return len(claimed) != len(actual) or any(a.isdigit() and a != b for a, b in pairs)


class Trial:
    """One program, built once and run in several ways."""

    def __init__(self, seed, compiled, tally):
        self.seed, self.compiled, self.tally = seed, compiled, tally
        self.program, self.known, self.tensors, self.node_counts = None, {}, [], []

    def check(self):
        self.program = program = SizedProgram(self.seed)
        self.known = dict(enumerate(program.inputs))
        with tf.Graph().as_default() as graph:
            try:
                for tensor in program.each_value(dict(enumerate(program.placeholders()))):
                    self.tensors.append(tensor)
                    self.node_counts.append(len(graph.nodes))
            except CANNOT_RUN as error:
                raise PropertyError(f"refused while building: {error}") from error
        self.session = tf.compat.v1.Session(graph=graph)
        # Fetching every edge would leave the compiler nothing to fuse.
        edges = [] if self.compiled else [x for node in graph.nodes for x in node.outputs]
        edges = [x for x in edges if x.dtype.is_numpy_compatible and x.op.type != "Const"]
        fetches = dict(enumerate(self.tensors + edges))
        self.run("grown", fetches, program.inputs, expected=program.values)
        for _ in range(2):
            self.run("other sizes", fetches, program.other_inputs())
        self.check_cut(graph)

    def check_cut(self, graph):
        program, rng = self.program, self.program.rng
        used = sorted({index for step in program.steps for index in step.used().values()})
        # A step may return its operand, and then it makes no edge of its own.
        edges = list(map(id, self.tensors))
        cuts = [
            index
            for index in used
            if index >= len(program.inputs)
            and edges.index(edges[index]) == index
            and graph.is_feedable(self.tensors[index])
        ]
        if not cuts:
            return
        index = rng.choice(cuts)
        tensor, before = self.tensors[index], program.values[index]
        affected = {index}
        for position, step in enumerate(program.steps, len(program.inputs)):
            if not affected.isdisjoint(step.used().values()):
                affected.add(position)
        fetches = {position: self.tensors[position] for position in affected}
        rank = rng.choice([before.ndim, rng.randint(0, 3)])
        pattern = [None] * rank if tensor.shape.rank is None else tensor.shape.as_list()
        for _ in range(2):
            if tensor.dtype.is_integer:
                value = program.integer()
                may_break = value != before.numpy()
            else:
                value = program.array([rng.choice(SIZES) if n is None else n for n in pattern])
                is_constant = fact_of(tensor).value is not None
                may_break = is_constant or value.shape != tuple(before.shape)
            self.run("cut", fetches, program.inputs, {index: value}, may_break=may_break)

    def run(self, label, fetches, inputs, cut=None, expected=None, may_break=False):
        self.known = known = dict(enumerate(inputs)) | (cut or {})
        failure = None
        try:
            expected = expected or list(self.program.each_value(known))
        except TooLargeError:
            self.tally[f"{label}: skipped, too large"] += 1
            return
        except NoRowsError:
            expected = None
        except CANNOT_RUN as error:
            failure = error
        try:
            feeds = {self.tensors[index]: value for index, value in known.items()}
            arrays = self.session.run(list(fetches.values()), feeds)
        except REFUSALS as error:
            if failure is not None:
                outcome = "fails as eager code does"
            elif expected is None:
                outcome = "map_fn over no rows, refused"
            elif is_claim_on_empty_reshape(error, self.program, known):
                outcome = "claim on -1 in an empty reshape"
            elif may_break and names_a_broken_claim(error):
                outcome = "names a broken claim"
            else:
                raise PropertyError(f"refused ({label}): {error}") from error
        else:
            require(failure is None, f"ran ({label}), though eager code fails: {failure}")
            check_values(dict(zip(fetches, arrays, strict=True)), expected or ())
            if cut is None:
                self.check_shapes(fetches.values(), arrays)
            outcome = "right" if expected else "map_fn over no rows, static shapes hold"
        self.tally[f"{label}: {outcome}"] += 1

    def check_shapes(self, tensors, arrays):
        try:
            check_static_shapes(tensors, arrays, self.tally)
        except PropertyError:
            # The formula for -1 cancels factors, and beside a zero TensorFlow's size may differ.
            steps = sizes_found_beside_zero(self.program, self.known)
            if not steps:
                raise
            check_static_shapes(tensors, arrays, self.tally, self.node_counts[min(steps) - 1])
            self.tally["formulas excused from a -1 in an empty reshape onwards"] += 1

    def describe(self):
        fed = [f"v{i}: {list(x.shape) if x.ndim else x}" for i, x in self.known.items()]
        return f"{self.program}\nfed {', '.join(fed)}"


def failures(seeds, compiled, tally):
    """A report on each program that breaks a property."""
    with (
        mock.patch.dict(os.environ, PLAIT_COMPILE="" if compiled else "never"),
        # Finding the two sides of each of the many eager errors is slow. Runs still find theirs.
        mock.patch.object(application, "describe_conflict", lambda message, *_: message),
    ):
        for seed in seeds:
            trial = Trial(seed, compiled, tally)
            try:
                trial.check()
            except PropertyError as error:
                yield f"seed {seed}: {error}\n{trial.describe()}\n"
            except Exception as error:
                frames = traceback.format_exc(-4)
                yield f"seed {seed}: crashed: {error!r}\n{frames}{trial.describe()}\n"


@pytest.mark.parametrize(("count", "compiled"), [(600, False), (100, True)])
def test_static_shapes_hold_and_cut_edges_are_safe(count, compiled):
    tally = collections.Counter()
    reports = list(failures(range(count), compiled, tally))
    assert not reports, "\n".join(reports)
    assert tally["grown: right"] > 0.9 * count
    assert tally["other sizes: right"] > count / 2 and tally["cut: right"] > count / 2


@pytest.mark.parametrize("seed", [30439, 38769, 103293, 124148, 132516, 180781])
def test_rare_programs(seed):
    """Impossible ops and broadcasts in bodies that never run, and scalars in odd places."""
    assert not list(failures([seed], False, collections.Counter()))


def main():
    parser = argparse.ArgumentParser(description="Check the shapes of seeded random programs.")
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    parser.add_argument("--count", type=int, default=1000, help="the number of programs")
    parser.add_argument("--compiled", action="store_true", help="not on the NumPy kernels")
    options = parser.parse_args()
    # Graphs are cycles, and at the default setting collecting them takes much of the time.
    gc.freeze()
    gc.set_threshold(50_000)
    tally, failed, start = collections.Counter(), 0, time.process_time()
    seeds = range(options.first, options.first + options.count)
    for report in failures(seeds, options.compiled, tally):
        print(report, flush=True)
        failed += 1
    for outcome, count in sorted(tally.items()):
        print(f"{count:9} {outcome}")
    print(
        f"{failed} of {len(seeds)} programs failed, in {time.process_time() - start:.0f} s of CPU"
    )
    return int(failed > 0)


if __name__ == "__main__":
    sys.exit(main())

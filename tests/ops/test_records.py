"""Every check of every op, driven by the records. `harness.py` describes them."""

import functools

import numpy as np
import pytest

from plait._src.core import dtypes
from plait._src.core.conversion import from_array
from plait._src.core.graph import bodies_of
from plait._src.core.inference import infer
from plait._src.core.large_sizes import LARGE_SIZES
from plait._src.core.node import flatten, map_arguments
from plait._src.core.registry import OPS
from plait._src.core.tensor import fact_of
from plait._src.ops.primitives import ELEMENTWISE
from plait._src.passes import policy
from plait._src.runtime import eager
from plait._src.runtime.eager import run_large
from tests.ops.harness import KNOWLEDGE, as_array, family_names, load_answers, load_family
from tests.ops.running import (
    Trace,
    all_ops,
    apply_gradient,
    arrays_of,
    as_list,
    assert_close,
    frozen,
    naming,
    run_eagerly,
    values_of,
)

RECORDS = [(family, record) for family in family_names() for record in load_family(family)]


def each_record(condition):
    chosen = [(family, record) for family, record in RECORDS if condition(record)]
    ids = [f"{family}-{record.op}" for family, record in chosen]
    return pytest.mark.parametrize(("family", "record"), chosen, ids=ids)


@pytest.fixture(params=["numpy", "compiled"])
def compiled(request, monkeypatch):
    if request.param == "numpy":
        monkeypatch.setenv("PLAIT_COMPILE", "never")
    else:
        monkeypatch.delenv("PLAIT_COMPILE", raising=False)
        # Plans that do little are left to NumPy, which would hide most samples from the compiler.
        monkeypatch.setattr(policy, "_A_LITTLE", -1)
    return request.param == "compiled"


def recorded(family, record, sample):
    answer = load_answers(family).get(sample.key(record.op))
    assert answer is not None, f"Run tests/ops/record_tensorflow.py {family}"
    return answer


@functools.cache
def eager_outputs(op, sample):
    """Kept, because a seeded random op draws other numbers the second time."""
    return run_eagerly(op, arrays_of(op, sample), sample.attributes)


def trace_sample(record, sample, knowledge):
    op, trace = OPS[record.op], Trace(knowledge)
    with trace.graph.as_default():
        arguments = trace.arguments(op, arrays_of(op, sample), record.constants)
        return trace, as_list(op(*arguments, **sample.attributes))


def should_compile(record, arrays):
    if not all(x.dtype.kind in "biu" or x.dtype.name in ("float32", "float64") for x in arrays):
        return False
    if record.compiles is None:
        return OPS[record.op].expansion_rule is not None or record.op in ELEMENTWISE
    return record.compiles


def test_every_op_has_a_record():
    covered = {
        name
        for _, record in RECORDS
        if record.samples or record.bad or record.scenarios
        for name in (record.op, *record.also)
    }
    assert sorted(OPS.keys() ^ covered) == []


@each_record(lambda record: record.samples)
def test_kernel_gives_tensorflows_values(family, record):
    op = OPS[record.op]
    for sample in record.samples:
        with naming(sample):
            outputs, expected = eager_outputs(op, sample), sample.outputs
            if expected is None and not op.internal and record.for_sample(sample).tensorflow:
                expected = recorded(family, record, sample)
            if expected is not None:
                assert_close(outputs, expected, record.for_sample(sample).tolerance)
            if op.is_pure:
                # Once an op has seen these dtypes, it takes a shorter path.
                assert_close(run_eagerly(op, arrays_of(op, sample), sample.attributes), outputs)


@each_record(lambda record: record.samples)
def test_static_facts_hold_at_run_time(family, record):
    for sample in record.samples:
        settings = record.for_sample(sample)
        for knowledge in settings.knowledge:
            with naming((sample, knowledge)):
                trace, outputs = trace_sample(settings, sample, knowledge)
                values = eager_outputs(OPS[record.op], sample)
                for tensor, value in zip(outputs, values, strict=True):
                    assert_fact_holds(trace, fact_of(tensor), value)
                    if knowledge == "static" and not settings.data_dependent:
                        assert [trace.evaluate(s) for s in fact_of(tensor).shape] == [*value.shape]
                for requirement in trace.graph.nodes[-1].requirements:
                    zeros = [trace.evaluate(size) for size in requirement.zeros]
                    assert any(z == 0 or not isinstance(z, int) for z in zeros), requirement


def assert_fact_holds(trace, fact, value):
    assert dtypes.numpy_dtype(fact.dtype) == value.dtype
    assert fact.rank in (None, value.ndim)
    pairs = list(zip(fact.shape or (), value.shape, strict=False))
    if fact.constant is not None:
        assert_close([fact.constant], [value])
    elif fact.value is not None:
        pairs += zip(fact.sizes(), value.ravel().tolist(), strict=True)
    for size, number in pairs:
        claimed = trace.evaluate(size)
        # The formulas of an integer tensor's elements do not wrap, as the elements do.
        modulus = 2 ** (8 * max(value.itemsize, 4))
        assert not isinstance(claimed, int) or (claimed - number) % modulus == 0, (size, number)


@each_record(lambda record: record.samples and record.op in OPS and OPS[record.op].expansion_rule)
def test_expansion_agrees_with_kernel(family, record):
    op = OPS[record.op]
    for sample in record.samples:
        with naming(sample):
            arrays, expected = arrays_of(op, sample), eager_outputs(op, sample)
            settings = record.for_sample(sample)
            if not should_compile(settings, flatten(arrays) + expected):
                continue
            inputs = map_arguments(from_array, arrays)
            attributes = op.signature.complete(sample.attributes)
            facts = infer(op, map_arguments(fact_of, inputs), attributes, late=False).facts
            result = facts[0] if op.signature.has_one_output else facts
            expanded = op.expansion_rule(inputs, {**attributes, "result": result})
            if expanded is NotImplemented:
                assert op.name in ELEMENTWISE
                continue
            assert_close(values_of(as_list(expanded)), expected, settings.tolerance)


@each_record(lambda record: record.samples)
def test_plans_agree_with_eager(family, record, compiled):
    op = OPS[record.op]
    for sample in record.samples:
        settings, expected = record.for_sample(sample), eager_outputs(op, sample)
        for knowledge in settings.knowledge:
            with naming((sample, knowledge)):
                trace, outputs = trace_sample(settings, sample, knowledge)
                assert_close(trace.run(outputs), expected, settings.tolerance)
                if compiled and should_compile(settings, flatten(arrays_of(op, sample)) + expected):
                    # For open sides, Python works out a resize's few taps.
                    assert not set(trace.callbacks) - {"ResizeTaps", "FilterTaps"}


@each_record(lambda record: record.bad)
def test_bad_input_raises_tensorflows_error(family, record):
    op = OPS[record.op]
    for sample in record.bad:
        with naming(sample):
            assert error_of(eager_outputs, op, sample) == expected_error(family, record, sample)


@each_record(lambda record: record.samples and record.op in LARGE_SIZES)
def test_large_eager_ops_agree_with_their_kernels(family, record):
    op, compiled = OPS[record.op], 0
    for sample in record.samples:
        with naming(sample):
            results = run_large(op, arrays_of(op, sample), op.signature.complete(sample.attributes))
            if results is not None:
                compiled += 1
                tolerance = record.for_sample(sample).tolerance
                assert_close(results, eager_outputs(op, sample), tolerance)
    assert compiled


def test_one_eager_plan_serves_all_the_labels_of_a_small_batch():
    op, logits = OPS["SparseSoftmaxCrossEntropyWithLogits"], np.zeros((8, 9), np.float32)
    run_large(op, [logits, np.zeros(8, np.int32)], {})
    made = eager._plan.cache_info().misses
    _, slopes = run_large(op, [logits, np.arange(8, dtype=np.int32)], {})
    assert slopes.argmin(1).tolist() == list(range(8))
    assert eager._plan.cache_info().misses == made


@each_record(lambda record: record.bad)
def test_bad_input_raises_in_plans(family, record, compiled):
    for sample in record.bad:
        settings = record.for_sample(sample)
        for knowledge in settings.knowledge:
            with naming((sample, knowledge)):
                try:
                    trace, outputs = trace_sample(settings, sample, knowledge)
                except (ValueError, TypeError):
                    continue
                assert error_of(trace.run, outputs) == expected_error(family, record, sample)


def expected_error(family, record, sample):
    if sample.error or OPS[record.op].internal:
        return sample.error or "InvalidArgumentError"
    return recorded(family, record, sample)


def error_of(function, *arguments):
    with pytest.raises(Exception) as caught:
        function(*arguments)
    print(caught.value)
    return caught.type.__name__


def gradient_problems(record):
    """For each sample that suits: its inputs in float64, cotangents, and the places to check."""
    op, draws = OPS[record.op], np.random.RandomState(0)
    for sample in record.samples:
        settings, arrays = record.for_sample(sample), arrays_of(op, sample)
        ports = [p for p, a in zip(op.signature.inputs, arrays, strict=True) for _ in flatten([a])]
        names = [p.name for p in ports] if settings.gradient is True else settings.gradient or ()
        wanted = [
            place
            for place, (port, array) in enumerate(zip(ports, flatten(arrays), strict=True))
            if array.dtype.name in ("float32", "float64")
            and port.name in names
            and port.name not in settings.constants
        ]
        outputs = eager_outputs(op, sample)
        reals = [x for x in flatten(arrays) + outputs if x.dtype.kind == "f"]
        if not wanted or not any(x.dtype.name in ("float32", "float64") for x in outputs):
            continue
        # Differences say nothing where a value is infinite, or so large that a step is lost.
        if not all((np.abs(x) < 1e4).all() for x in reals):
            continue
        arrays = [
            map_arguments(widened, [array])[0] if takes_float64(op, port) else array
            for port, array in zip(op.signature.inputs, arrays, strict=True)
        ]
        cotangents = [
            np.asarray(draws.uniform(0.5, 1.5, x.shape), x.dtype) if x.dtype.kind == "f" else None
            for x in run_eagerly(op, arrays, sample.attributes)
        ]
        if settings.differentiable_outputs is not None:
            kept = settings.differentiable_outputs
            cotangents = [x if index in kept else None for index, x in enumerate(cotangents)]
        yield sample, arrays, cotangents, wanted


def takes_float64(op, port):
    return not port.fixed and dtypes.float64 in op.signature.allowed.get(port.variable, dtypes.ANY)


def widened(array):
    return array.astype(np.float64) if array.dtype == np.float32 else array


def has_gradient_problems(record):
    op = OPS.get(record.op)
    if op is None or not op.differentiable or (op.internal and op.gradient_rule is None):
        return False
    reals = [x for s in record.samples for x in flatten(arrays_of(op, s)) if x.dtype.kind == "f"]
    return bool(record.gradient and reals)


def eager_gradients(op, sample, arrays, cotangents, wanted):
    assert op.gradient_rule, f"{op.name} needs a gradient, or differentiable=False."
    dy = [None if x is None else from_array(x) for x in cotangents]
    return apply_gradient(op, map_arguments(from_array, arrays), sample.attributes, dy, wanted)


def slope(op, sample, arrays, cotangents, moved, direction, step):
    """Of the outputs weighted by `cotangents`, as the input `moved` goes along `direction`."""
    total = 0.0
    for sign in (1, -1):
        shifted = np.asarray(moved + sign * step * direction, moved.dtype)
        inputs = map_arguments(lambda x, shifted=shifted: shifted if x is moved else x, arrays)
        outputs = run_eagerly(op, inputs, sample.attributes)
        pairs = zip(outputs, cotangents, strict=True)
        total += sign * sum(np.sum(y * dy, dtype=np.float64) for y, dy in pairs if dy is not None)
    return total / (2 * step)


@each_record(has_gradient_problems)
def test_gradient_agrees_with_finite_differences(family, record):
    op, draws = OPS[record.op], np.random.RandomState(1)
    for sample, arrays, cotangents, wanted in gradient_problems(record):
        gradients = eager_gradients(op, sample, arrays, cotangents, wanted)
        precise = all(x is None or x.dtype != np.float32 for x in flatten(arrays) + cotangents)
        step, tolerance = (1e-6, 1e-5) if precise else (1e-2, 1e-2)
        for place, gradient in zip(wanted, gradients, strict=True):
            with naming((sample, f"input {place}")):
                moved = flatten(arrays)[place]
                value = np.zeros_like(moved) if gradient is None else np.asarray(gradient)
                assert (value.dtype, value.shape) == (moved.dtype, moved.shape)
                for direction in draws.uniform(-1, 1, (2, *moved.shape)):
                    measured = slope(op, sample, arrays, cotangents, moved, direction, step)
                    assert np.sum(value * direction) == pytest.approx(
                        measured, tolerance, tolerance
                    )


@each_record(has_gradient_problems)
def test_traced_gradient_agrees_with_eager(family, record, monkeypatch):
    monkeypatch.setenv("PLAIT_COMPILE", "never")
    op = OPS[record.op]
    for sample, arrays, cotangents, wanted in gradient_problems(record):
        settings = record.for_sample(sample)
        eager = eager_gradients(op, sample, arrays, cotangents, wanted)
        expected = values_of(x for x in eager if x is not None)
        for knowledge in settings.knowledge:
            with naming((sample, knowledge)):
                trace = Trace(knowledge)
                with trace.graph.as_default():
                    inputs = trace.arguments(op, arrays, settings.constants)
                    dy = [None if x is None else trace.feed(x) for x in cotangents]
                    traced = apply_gradient(op, inputs, sample.attributes, dy, wanted)
                results = trace.run([x for x in traced if x is not None])
                assert_close(results, expected, settings.tolerance)
                assert [node.type for node in trace.graph.nodes if lacks_gradient(node)] == []


def lacks_gradient(node):
    """A gradient that holds such a node has no gradient of its own."""
    return (
        node.definition.differentiable
        and node.definition.gradient_rule is None
        # These refuse a second gradient, as in TensorFlow.
        and node.type not in ("BlockLSTMGrad", "BlockLSTMGradV2")
        and any(tensor.dtype.is_floating for tensor in node.inputs)
        and any(tensor.dtype.is_floating for tensor in node.outputs)
    )


def check_scenario(scenario, run, capsys):
    capsys.readouterr()
    if scenario.raises:
        assert error_of(run) == scenario.raises
        return
    assert_close(run(), [as_array(value) for value in scenario.gives])
    if scenario.prints is not None:
        assert "".join(capsys.readouterr()) == scenario.prints


def run_scenario(scenario):
    return values_of(
        scenario.function(all_ops(), *[from_array(frozen(x)) for x in scenario.inputs])
    )


@each_record(lambda record: any(scenario.eager for scenario in record.scenarios))
def test_scenarios_eagerly(family, record, capsys):
    for scenario in record.scenarios:
        if scenario.eager:
            with naming(scenario.function.__name__):
                check_scenario(scenario, functools.partial(run_scenario, scenario), capsys)


@each_record(lambda record: record.scenarios)
def test_scenarios_in_plans(family, record, compiled, capsys):
    applied = set()
    for scenario in record.scenarios:
        for knowledge in [k for k in KNOWLEDGE if k in scenario.knowledge]:
            with naming((scenario.function.__name__, knowledge)):
                trace = Trace(knowledge)
                with trace.graph.as_default():
                    inputs = [trace.feed(frozen(x)) for x in scenario.inputs]
                    outputs = list(scenario.function(all_ops(), *inputs))
                check_scenario(scenario, functools.partial(trace.run, outputs), capsys)
                assert not (compiled and scenario.compiles and trace.callbacks), trace.callbacks
                applied |= ops_in(trace.graph)
    assert {record.op, *record.also} <= applied


def ops_in(graph):
    bodies = [body for node in graph.nodes for body in bodies_of(node)]
    return {node.type for node in graph.nodes}.union(*map(ops_in, bodies))

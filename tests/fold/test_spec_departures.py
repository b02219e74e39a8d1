"""Where plait does more than Fold did."""

import numpy as np
import pytest

import plait
import plait.compat.v1 as tf
import plait.fold as td
from plait.fold import loom
from tests.fold.spec_support import (
    FLOAT,
    INT,
    VOID,
    constant,
    dense_gradients,
    digits,
    fetch,
    lists,
    negate,
    nested,
    numbers,
    outputs,
    spare_frames,
    started,
    value,
    watched,
)

in_a_graph = pytest.mark.usefixtures("v1_mode", "either_engine")


@in_a_graph
def test_nothing_runs_on_zero_rows_forwards_or_backwards():
    scale, calls = tf.Variable(2.0), []

    def function(rows):
        # The largest of no rows is an error, and the gradient needs it too.
        return scale * rows * tf.gather(rows, tf.argmax(rows)) + tf.stop_gradient(
            0 * watched(calls)(rows)
        )

    block = td.Map(td.Scalar() >> td.Function(function)) >> td.Fold(
        td.Function(tf.add), constant(0)
    )
    compiler = td.Compiler.create(block)
    fetches = [*compiler.output_tensors, *dense_gradients(compiler.output_tensors, [scale])]
    with started() as session:
        assert lists(session.run(fetches, compiler.build_feed_dict([[], []]))) == [[0, 0], 0]
        assert calls == []
        assert lists(session.run(fetches, compiler.build_feed_dict([[1, 3], []]))) == [[24, 0], 12]
    assert calls == [[1, 3]]


@in_a_graph
def test_a_loom_op_never_runs_on_zero_rows():
    calls, number = [], loom.TypeShape("float32", ())

    class Watched(loom.LoomOp):
        def instantiate_batch(self, inputs):
            return [watched(calls)(*inputs)]

    machine = loom.Loom(
        named_ops={"watch": Watched([number], [number]), "keep": loom.PassThroughLoomOp(number)}
    )
    weaver = machine.make_weaver()
    result = weaver.keep(weaver.watch(weaver.keep(weaver(np.array(3, "float32")))))
    with started() as session:
        assert session.run(machine.output_tensor(number), weaver.build_feed_dict([result])) == [3]
    assert calls == [[3]]


@in_a_graph
def test_a_watching_function_gets_each_depth_in_one_call():
    calls = []
    block = nested(td.Function(lambda a, b: watched(calls)(10 * a + b)))
    examples = [((1, 2), ((3, 4), 5)), 9, (6, 7), (8, (9, 1))]
    assert outputs(block, examples) == [[465, 9, 67, 171]]
    assert calls == [[12, 34, 67, 91], [345, 171], [465]]


@in_a_graph
def test_a_function_that_mixes_rows_sees_folds_depths():
    # The cases are 2, 0 and 2 deep, so the first and the last meet in one call.
    twice = td.Scalar() >> negate() >> negate()
    apart = td.AllOf(td.Scalar() >> negate(), td.Scalar()) >> td.Function(lambda a, b: b)
    block = td.OneOf(lambda n: n % 3, (twice, td.Scalar(), apart)) >> td.Function(
        lambda x: tf.cumsum(x)
    )
    assert outputs(block, [3, 10, 200, 1000, 30000]) == [[3, 10, 203, 1010, 30203]]


@in_a_graph
def test_print_prints_once_for_each_call(capfd):
    def noisy(text):
        return td.Function(lambda a, b: tf.Print(a + b, [a], text))

    by_length = {
        2: numbers() >> td.Reduce(noisy("unused")),
        4: numbers() >> td.Reduce(noisy("used")),
    }
    compiler = td.Compiler.create(td.OneOf(len, by_length))
    assert fetch(compiler, compiler.output_tensors[0], [[1, 2, 3, 4]]).tolist() == [10]
    printed = [line for line in capfd.readouterr().err.splitlines() if "used" in line]
    assert [line.rpartition(" used")[2].removeprefix("used") for line in printed] == [
        "[1 3]",
        "[3]",
    ]


@in_a_graph
def test_per_example_reaches_any_depth():
    rows = tf.placeholder(tf.float32, [None, 2])
    per_example = td.PerExample(rows)
    assert (per_example.input_type, per_example.output_type) == (VOID, td.TensorType((2,)))
    combine = td.AllOf(td.Identity(), per_example) >> td.Function(
        lambda pair, own: pair[0] + pair[1] * own[:, 1]
    )
    compiler = td.Compiler.create(nested(combine))
    fetches = [*compiler.output_tensors, *dense_gradients(compiler.output_tensors, [rows])]
    feed = compiler.build_feed_dict([(1, (1, (1, 1))), 5, (1, 2)], batch_size=2)
    with started() as session:
        results = session.run(fetches, feed | {rows: [[0, 10], [0, 20], [0, 30]]})
        assert lists(results) == [[1111, 5, 61], [[0, 321], [0, 0], [0, 2]]]
        for length in (1, 2, 4):
            with pytest.raises(tf.errors.InvalidArgumentError):
                session.run(fetches, feed | {rows: np.ones((length, 2))})


@pytest.mark.usefixtures("v1_mode")
def test_per_example_needs_known_sizes_and_adds_no_depth():
    for shape in (None, [], [None, None]):
        with pytest.raises(TypeError):
            td.PerExample(tf.placeholder(tf.float32, shape))
    assert (td.PerExample(tf.ones([3])) >> negate()).max_depth(None) == 1
    assert outputs(td.PerExample(tf.constant([4, 5])), [None, None]) == [[4, 5]]


OWN = np.array([[10, 20], [30, 40], [50, 60]], "float32")
MEETINGS = {
    "add": (lambda x, y: x + y, lambda x, y: x + y),
    "on the left": (lambda x, y: y / x, lambda x, y: y / x),
    "computed inside": (lambda x, y: x * tf.sqrt(y + 1), lambda x, y: x * np.sqrt(y + 1)),
    "compared": (lambda x, y: tf.cast(20 * x > y, tf.float32), lambda x, y: 20 * x > y),
    "column": (lambda x, y: x + y[:, :1], lambda x, y: x + y[:1]),
    "concat": (lambda x, y: tf.concat([y, x], 1)[:, 1:3], lambda x, y: [y[1], x[0]]),
    "concat from the end": (lambda x, y: tf.concat([x, y], -1)[:, 1:3], lambda x, y: [x[1], y[0]]),
    "after a reduction": (
        lambda x, y: x * (tf.reduce_sum(x, 1) + y[:, 0])[:, None],
        lambda x, y: x * (x.sum() + y[0]),
    ),
    "lower rank": (lambda x, y: x + y[0], lambda x, y: x + OWN[0]),
    "length one": (lambda x, y: x + y[1:2], lambda x, y: x + OWN[1]),
    "scalar": (lambda x, y: x + tf.reduce_sum(y), lambda x, y: x + OWN.sum()),
    "product": (lambda x, y: tf.matmul(x, y[:2]), lambda x, y: x @ OWN[:2]),
}


@pytest.mark.usefixtures("v1_mode")
@pytest.mark.parametrize("shape", [[None, 2], [3, 2], "constant"], ids=str)
def test_an_outside_tensor_is_per_example_where_it_meets_the_rows(shape):
    outside = tf.constant(OWN) if shape == "constant" else tf.placeholder(tf.float32, shape)
    blocks = [
        td.Map(
            td.Vector(2)
            >> td.Function(lambda x, function=function: function(x, outside))
            >> td.Metric(name)
        )
        >> td.Void()
        for name, (function, _) in MEETINGS.items()
    ]
    compiler = td.Compiler.create(td.AllOf(*blocks))
    # As many rows as examples, so that matching by position would go unnoticed.
    examples = [np.array([[1.0, 2]]), [], np.array([[2.0, 4], [3, 1]])]
    results = fetch(
        compiler, compiler.metric_tensors, examples, {} if shape == "constant" else {outside: OWN}
    )
    for name, (_, reference) in MEETINGS.items():
        expected = [
            reference(x, own) for rows, own in zip(examples, OWN, strict=True) for x in rows
        ]
        np.testing.assert_allclose(results[name], expected, rtol=1e-6, err_msg=name)


@in_a_graph
def test_the_length_of_an_outside_tensor_decides_at_run_time():
    offsets = tf.placeholder(tf.float32, name="offsets")
    shift = td.Function(lambda x: x + offsets, infer_output_type=False).set_output_type(FLOAT)
    compiler = td.Compiler.create(td.Map(td.Scalar() >> shift) >> td.Sum())
    feed = compiler.build_feed_dict([[1, 1, 1, 1], [], [1, 1, 1]])
    with started() as session:
        for fed, expected in [(10, [44, 0, 33]), ([10], [44, 0, 33]), ([10, 0, 100], [44, 0, 303])]:
            assert (
                session.run(compiler.output_tensors[0], feed | {offsets: fed}).tolist() == expected
            )
        for length in (0, 2, 7):
            with pytest.raises(tf.errors.InvalidArgumentError) as caught:
                session.run(compiler.output_tensors[0], feed | {offsets: np.ones(length)})
            words = caught.value.message.replace(",", " ").replace(".", " ").split()
            assert "offsets" in caught.value.message
            assert {str(length), "3"} <= set(words)


@in_a_graph
def test_stack():
    scale = tf.Variable(2.0)
    block = td.Map(td.Vector(2) >> td.Function(lambda x: scale * x)) >> td.Stack(3)
    compiler = td.Compiler.create(block)
    assert block.output_type == td.TupleType(td.TensorType((3, 2)), INT)
    fetches = [*compiler.output_tensors, *dense_gradients(compiler.output_tensors[0], [scale])]
    padded, lengths, slope = lists(fetch(compiler, fetches, [[[1, 2]], [], [[3, 4]] * 3]))
    assert padded == [[[2, 4], [0, 0], [0, 0]], [[0, 0]] * 3, [[6, 8]] * 3]
    assert (lengths, slope) == ([1, 0, 3], 24)
    with pytest.raises(ValueError):
        list(compiler.build_loom_inputs([[[1, 2]] * 4]))


@pytest.mark.usefixtures("either_engine")
def test_a_compiler_is_callable_under_a_tape():
    scale = plait.Variable(2.0)
    scaled = (
        td.Scalar()
        >> td.Function(lambda x: scale * x)
        >> td.AllOf(td.Identity(), td.Metric("each"))
        >> td.GetItem(0)
    )
    compiler = td.Compiler.create(td.Map(scaled) >> td.Fold(digits(), scale))
    for factor in (2, 1):
        scale.assign(factor)
        with plait.GradientTape() as tape:
            (spelled,), metrics = compiler([[1, 2], [3]])
            loss = plait.reduce_sum(spelled) + plait.reduce_sum(metrics["each"])
        assert spelled.numpy().tolist() == [112 * factor, 13 * factor]
        assert metrics["each"].numpy().tolist() == [factor, 2 * factor, 3 * factor]
        assert tape.gradient(loss, scale).numpy() == 112 + 13 + 6


@pytest.mark.usefixtures("v1_mode")
def test_a_chain_100_000_deep():
    depth, scale = 100_000, tf.Variable(1.0)
    chain = 0
    for _ in range(depth):
        chain = [chain, 1]
    step = lambda state, x: state + scale * x  # noqa: E731
    compiler = td.Compiler.create(
        (nested(td.Function(step)), numbers() >> td.Fold(td.Function(step), constant(0)))
    )
    fetches = [*compiler.output_tensors, *dense_gradients(compiler.output_tensors, [scale])]
    with started() as session, spare_frames(120):
        results = session.run(fetches, compiler.build_feed_dict([(chain, [2] * depth), (5, [])]))
        assert compiler.max_depth((chain, [])) == depth
    assert lists(results) == [[depth, 5], [2 * depth, 0], 3 * depth]


@pytest.mark.usefixtures("v1_mode")
def test_recursion_through_each_kind_of_parent_is_not_pythons():
    tree, node = td.ForwardDeclaration(td.PyObjectType(), FLOAT), td.Composition()
    with node.scope():
        below = td.Map(td.Optional(td.AllOf(tree()) >> td.GetItem(0))) >> td.Sum()
        node.output.reads(td.Function(lambda x: x + 1).reads(below.reads(node.input)))
    tree.resolve_to(node)
    example = [None]
    for _ in range(2999):
        example = [example]
    with spare_frames(120):
        assert value(node, example) == 3000


@in_a_graph
def test_dropout_is_the_same_forwards_and_backwards():
    start = tf.Variable(tf.ones(64))
    step = td.Function(lambda state, _: tf.nn.dropout(state, 0.9, seed=3))
    compiler = td.Compiler.create(numbers() >> td.Fold(step, start))
    fetches = [*compiler.output_tensors, *dense_gradients(compiler.output_tensors, [start])]
    kept, slope = fetch(compiler, fetches, [range(5)] * 2)
    np.testing.assert_allclose(slope, kept.sum(0), rtol=1e-5)
    # Each depth and each row draws anew, which keeps 0.9 ** 5 of the elements.
    assert 0.4 < (kept > 0).mean() < 0.8
    assert (kept[0] != kept[1]).any()


@in_a_graph
def test_the_outputs_of_one_compiler_are_per_example_inputs_of_another():
    def scaled_sum(scale):
        return td.Compiler.create(
            td.Map(td.Scalar() >> td.Function(lambda x: x * scale)) >> td.Sum()
        )

    scale = tf.Variable(2.0)
    first = scaled_sum(scale)
    second = scaled_sum(*first.output_tensors)
    fetches = [*second.output_tensors, *dense_gradients(second.output_tensors, [scale])]
    results = fetch(second, fetches, [[1, 1], [3]], first.build_feed_dict([[1, 2], [5]]))
    assert lists(results) == [[12, 30], 21]

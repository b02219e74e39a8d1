"""Users cache loom inputs, so those that a release wrote must keep their meaning."""

from pathlib import Path

import numpy as np

import plait as tf
import plait.fold as td

STORED = Path(__file__).parent / "loom_input_version_1.bin"
EXAMPLES = [
    {"tree": (1, (2, 3)), "row": [[1, 2], [3, 4], [5, 6]], "colour": 1, "extra": None},
    {"tree": 4, "row": [], "colour": 0, "extra": 7},
]


def model():
    subtree = td.ForwardDeclaration(td.PyObjectType(), td.TensorType(()))
    cases = {int: td.Scalar(), tuple: (subtree(), subtree()) >> td.Function(tf.subtract)}
    subtree.resolve_to(tree := td.OneOf(type, cases))
    row = td.Composition()
    with row.scope():
        vectors = td.Map(td.Vector(2) >> td.Function(tf.square) >> td.Function(tf.negative))
        vectors.reads(row.input)
        (td.Map(td.Metric("squares")) >> td.Void()).reads(vectors)
        total = td.Fold(td.Function(tf.add), np.ones(2, np.float32))
        parts = td.AllOf(td.Mean(), total, td.Stack(3) >> td.GetItem(1), td.Length())
        row.output.reads(parts.reads(vectors))
    extra = td.AllOf(td.Optional(td.Scalar()), td.PerExample(tf.constant([10.0, 20.0])))
    fields = {"tree": tree, "row": row, "colour": td.OneHot(2), "extra": extra >> td.Concat()}
    return td.Compiler.create(fields)


def test_version_1_gives_what_its_examples_give():
    outputs, metrics = model()(tf.constant(STORED.read_bytes()))
    wanted = [
        [[0, 1], [1, 0]],
        [[0, 10], [7, 20]],
        [[-35 / 3, -56 / 3], [0, 0]],
        [[-34, -55], [1, 1]],
        [3, 0],
        [3, 0],
        [2, 4],
    ]
    for stored, fresh, value in zip(outputs, model()(EXAMPLES)[0], wanted, strict=True):
        np.testing.assert_allclose(stored, value, rtol=1e-6)
        np.testing.assert_array_equal(stored, fresh)
    assert metrics["squares"].numpy().tolist() == [[-1, -4], [-9, -16], [-25, -36]]

import json

import pytest

import plait as tf
from tests.api.sparse_text_programs import RECORDED, applied, described, inputs, programs

EXPECTED = json.loads(RECORDED.read_text())


def with_open_sizes(function, arguments):
    kinds = {tf.SparseTensor: tf.SparseTensorSpec, tf.Tensor: tf.TensorSpec}
    specs = [kinds[type(x)]([None] * x.shape.rank, x.dtype) for x in arguments]
    return tf.function(function, input_signature=specs)


WRAPS = {
    "eager": lambda function, _: function,
    "open": with_open_sizes,
}


@pytest.mark.parametrize("mode", WRAPS)
@pytest.mark.parametrize("name", EXPECTED)
def test_program_gives_what_tensorflow_gives(name, mode):
    program, expected = programs(tf)[name], EXPECTED[name]
    if not expected.endswith("Error"):
        assert described(tf, applied(tf, program, WRAPS[mode])) == expected
        return
    with pytest.raises((tf.errors.OpError, TypeError, ValueError)) as raised:
        applied(tf, program, WRAPS[mode])
    # A trace may find the fault early, or only as it runs.
    others = [] if mode == "eager" else ["ValueError", "InvalidArgumentError"]
    assert raised.type.__name__ in [expected, *others]


def test_traced_sparse_results_know_their_shapes():
    @tf.function
    def shapes(a):
        results = [
            tf.sparse.concat(-1, [a, a]),
            tf.sparse.expand_dims(a, 1),
            tf.sparse.fill_empty_rows(a, 0)[0],
            tf.sparse.softmax(a),
            tf.sparse.to_indicator(tf.sparse.map_values(tf.cast, a, tf.int64) * 0, 7),
        ]
        return [result.shape.as_list() for result in results]

    found = [list(map(int, shape)) for shape in shapes(inputs(tf)[0])]
    assert found == [[3, 10], [3, 1, 5], [3, 5], [3, 5], [3, 7]]


def test_sparse_spec_covers_what_fits_its_shape_and_dtype():
    a, spec = inputs(tf)[0], tf.SparseTensorSpec([None, 5])
    exact = tf.SparseTensorSpec.from_value(a)
    assert exact == tf.SparseTensorSpec([3, 5]) != spec
    assert spec.is_compatible_with(a)
    assert exact.is_subtype_of(spec)
    assert not spec.is_subtype_of(exact)
    assert not tf.SparseTensorSpec([3, 5], tf.int32).is_compatible_with(a)
    assert exact.most_specific_compatible_type(tf.SparseTensorSpec([4, 5])) == spec


def test_matching_files_are_sorted_across_patterns(tmp_path):
    for name in ("b.txt", "a.csv", "c.png"):
        (tmp_path / name).touch()
    found = tf.io.matching_files([str(tmp_path / "*.txt"), str(tmp_path / "*.csv")])
    assert found.numpy().tolist() == [bytes(tmp_path / name) for name in ("a.csv", "b.txt")]

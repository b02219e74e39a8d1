import pytest

import plait as tf
from tests.api import sparse_text_programs
from tests.api.recorded_programs import compare, recorded, tracing
from tests.api.sparse_text_programs import inputs

PROGRAMS = sparse_text_programs.programs(tf)


@pytest.mark.parametrize("traced", [False, "open"])
@pytest.mark.parametrize("name", PROGRAMS)
def test_program_gives_what_tensorflow_gives(name, traced):
    expected, _ = recorded(sparse_text_programs, name)
    if traced and expected.endswith("Error"):
        # A trace may find the fault early, or only as it runs.
        refusal = PROGRAMS[name](tf, tracing(tf, traced))
        assert refusal in (expected, "ValueError", "InvalidArgumentError")
    else:
        compare(tf, sparse_text_programs, name, traced)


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

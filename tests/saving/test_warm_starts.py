import pytest

import plait.compat.v1 as tf

pytestmark = pytest.mark.usefixtures("v1_mode")


def variables(scale):
    tf.reset_default_graph()
    names = "s/a", "fixed", "b"
    return [
        tf.get_variable(name, initializer=scale * number, trainable=name != "fixed")
        for number, name in enumerate(names, 1)
    ]


def started(fetches):
    with tf.Session() as session:
        session.run(tf.global_variables_initializer())
        return session.run(fetches)


@pytest.fixture
def folder(tmp_path):
    saved = variables(1.0)
    with tf.Session() as session:
        session.run(tf.global_variables_initializer())
        tf.train.Saver().save(session, str(tmp_path / "names"))
        tf.train.Checkpoint(other=saved[2]).write(str(tmp_path / "objects"), session)
    return tmp_path


@pytest.mark.parametrize(
    ("chosen", "renamed", "expected"),
    [
        (".*", None, [1, 0, 3]),
        ("s/", None, [1, 0, 0]),
        (["fixed", "b"], None, [0, 2, 3]),
        (None, None, [0, 0, 0]),
        ("b", {"b": "fixed"}, [0, 0, 2]),
    ],
)
def test_by_patterns(folder, chosen, renamed, expected):
    fresh = variables(0.0)
    tf.train.warm_start(str(folder), chosen, var_name_to_prev_var_name=renamed)
    assert started(fresh) == expected


def test_variables_from_a_checkpoint_of_objects(folder):
    fresh = variables(0.0)
    tf.train.warm_start(str(folder / "objects"), fresh[2:])
    assert started(fresh) == [0, 0, 3]


@pytest.mark.parametrize("renamed", [{"absent": "b"}, {"b": "absent"}])
def test_a_name_that_is_absent(folder, renamed):
    variables(0.0)
    with pytest.raises(ValueError, match="absent"):
        tf.train.warm_start(str(folder), var_name_to_prev_var_name=renamed)

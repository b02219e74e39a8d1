"""Fold models, iterators and objects that serialize themselves, in checkpoints."""

import itertools
import pathlib

import numpy as np
import pytest

import plait as tf
import plait.fold as td

STORED = pathlib.Path(__file__).parent / "stored"
Checkpoint, Dataset = tf.train.Checkpoint, tf.data.Dataset
TREES = [(1, (2, 3)), 4]


@pytest.fixture
def prefix(tmp_path):
    return str(tmp_path / "new" / "ckpt")


def tree_block():
    """Has variables in layers, in a closure, in a layer inside a closure, and in FromTensor."""
    scale, offset = (tf.Variable(tf.random.normal([3])) for _ in range(2))
    inner, tree = td.FC(3, None), td.ForwardDeclaration(td.PyObjectType(), [3])
    leaf = td.Scalar("int32") >> td.Embedding(5, 3) >> td.Function(lambda x: inner(x) * scale)
    pair = td.Record((tree(), tree())) >> td.Concat() >> td.FC(3, tf.tanh)
    root = tree()
    tree.resolve_to(td.OneOf(lambda x: isinstance(x, tuple), {False: leaf, True: pair}))
    return td.AllOf(root, td.Void() >> td.FromTensor(offset)) >> td.Function(tf.add)


def answer(compiler):
    return compiler(TREES)[0][0].numpy()


def test_a_compiler_in_a_module(prefix):
    first, second = tf.Module(), tf.Module()
    first.model, second.model = (td.Compiler.create(tree_block()) for _ in range(2))
    assert not np.allclose(answer(first.model), answer(second.model))
    Checkpoint(first).write(prefix)
    Checkpoint(second).read(prefix).assert_consumed()
    np.testing.assert_array_equal(answer(first.model), answer(second.model))


def test_a_block_is_restored_before_its_variables_exist(prefix):
    first, second = tree_block(), tree_block()
    expected = answer(td.Compiler.create(first))
    Checkpoint(block=first).write(prefix)
    status = Checkpoint(block=second).read(prefix)
    np.testing.assert_array_equal(answer(td.Compiler.create(second)), expected)
    status.assert_consumed()


def test_a_compiler_is_restored_before_it_has_a_block(prefix):
    first, second = td.Compiler.create(tree_block()), td.Compiler()
    Checkpoint(model=first).write(prefix)
    status = Checkpoint(model=second).read(prefix)
    second.compile(tree_block()).init_loom()
    status.assert_consumed()
    np.testing.assert_array_equal(answer(first), answer(second))


def test_a_compiler_in_a_session(prefix):
    answers = []
    for restores in (False, True):
        with tf.Graph().as_default(), tf.compat.v1.Session() as session:
            compiler = td.Compiler.create(tree_block())
            held = Checkpoint(model=compiler)
            if restores:
                held.read(prefix).assert_consumed().run_restore_ops()
            else:
                session.run(tf.compat.v1.global_variables_initializer())
                held.write(prefix)
            answers.append(session.run(compiler.output_tensors, compiler.build_feed_dict(TREES)))
    np.testing.assert_array_equal(*answers)


def taken(iterator, count):
    return [np.asarray(x).tolist() for x in itertools.islice(iterator, count)]


PIPELINES = {
    "plain": lambda: Dataset.range(20),
    "unseeded": lambda: Dataset.range(7).shuffle(5).repeat().batch(2).prefetch(2),
    "zipped": lambda: Dataset.zip(Dataset.random(), Dataset.range(30).shuffle(9)),
    "sampled": lambda: Dataset.sample_from_datasets([Dataset.range(20), Dataset.range(50, 70)]),
}


@pytest.mark.parametrize("start", [iter, Dataset.as_numpy_iterator])
@pytest.mark.parametrize("name", PIPELINES)
def test_an_iterator_goes_on_where_it_was(prefix, name, start):
    dataset = PIPELINES[name]()
    taken(dataset, 1)
    iterator, other = start(dataset), start(PIPELINES[name]())
    taken(iterator, 5)
    Checkpoint(iterator=iterator).write(prefix)
    expected = taken(iterator, 9)
    Checkpoint(iterator=other).read(prefix).assert_consumed()
    assert taken(other, 9) == expected


def test_an_iterator_goes_back(prefix):
    iterator = iter(PIPELINES["unseeded"]())
    step, held = tf.function(lambda: next(iterator)), Checkpoint(iterator=iterator)
    step()
    held.write(prefix)
    expected = [step().numpy().tolist() for _ in range(9)]
    for _ in range(20):
        held.read(prefix)
        assert [step().numpy().tolist() for _ in range(9)] == expected


def stored_objects():
    return Checkpoint(iterator=iter(Dataset.range(9).shuffle(4).batch(2)), v=tf.Variable(0.0))


def test_the_stored_position():
    held = stored_objects()
    held.read(str(STORED / "iterator_by_plait")).assert_consumed()
    assert taken(held.iterator, 9) == [[2, 5], [6, 3], [7, 4], [8]]


def test_the_iterator_of_tensorflow_is_left_out(caplog):
    held = stored_objects()
    status = held.read(str(STORED / "iterator_by_tensorflow")).expect_partial()
    assert held.v.numpy() == 3 and len(taken(held.iterator, 9)) == 5
    assert "iterator that TensorFlow saved" in caplog.text
    with pytest.raises(AssertionError, match="iterator"):
        status.assert_consumed()


def test_the_position_in_another_dataset_changes_nothing():
    held = Checkpoint(iterator=iter(Dataset.range(9)), v=tf.Variable(0.0))
    with pytest.raises(tf.errors.InvalidArgumentError, match="another dataset"):
        held.read(str(STORED / "iterator_by_plait"))
    assert held.v.numpy() == 0


class Pair(tf.Module):
    def __init__(self, a, b):
        self.a, self.b = a, b

    def _serialize_to_tensors(self):
        return {"a": tf.constant(self.a), "b": tf.constant(self.b)}

    def _restore_from_tensors(self, restored_tensors):
        self.a, self.b = (restored_tensors[name].numpy().item() for name in "ab")


class Wrapper(tf.Module):
    """Stands for the variable that it holds, as a variable of Keras does."""

    def __init__(self, value):
        self.value = tf.Variable(value)

    def _trackable_children(self, save_type, **kwargs):
        return self.value._trackable_children(save_type, **kwargs)

    def _serialize_to_tensors(self):
        return self.value._serialize_to_tensors()

    def _restore_from_tensors(self, restored_tensors):
        return self.value._restore_from_tensors(restored_tensors)


def test_objects_that_serialize_themselves(prefix):
    held = Checkpoint(p=Pair(0, 0.0), v=Wrapper(0.0))
    held.read(str(STORED / "iterator_by_tensorflow")).expect_partial()
    assert (held.p.a, held.p.b, held.v.value.numpy()) == (1, 2.0, 3.0)
    held.write(prefix)
    other = Checkpoint(p=Pair(0, 0.0), v=tf.Variable(0.0))
    other.read(prefix).assert_consumed()
    assert (other.p.a, other.p.b, other.v.numpy()) == (1, 2.0, 3.0)


def test_python_state(prefix):
    class Note(tf.train.experimental.PythonState):
        text = ""

        def serialize(self):
            return self.text

        def deserialize(self, string_value):
            self.text = string_value.decode()

    first, second = Checkpoint(note=Note()), Checkpoint(note=Note())
    first.note.text = "hé"
    second.read(first.write(prefix)).assert_consumed()
    assert second.note.text == "hé"
    assert "note/.ATTRIBUTES/py_state" in dict(tf.train.list_variables(prefix))
    with pytest.raises(NotImplementedError, match="only eagerly"):
        tf.function(lambda: first.write(prefix))()


def test_writing_inside_a_function(prefix):
    def objects():
        table = tf.lookup.experimental.MutableHashTable(tf.string, tf.int64, -1)
        return Checkpoint(v=tf.Variable(0), items=iter(Dataset.range(9)), table=table)

    held = objects()
    held.table.insert(["a"], tf.constant([7], tf.int64))

    @tf.function
    def train(start):
        for step in tf.range(4):
            held.v.assign_add(1)
            next(held.items)
            if step % 2 == 1:
                held.write(start + tf.strings.as_string(step))
        return held.write(pathlib.Path(prefix))

    assert train(tf.constant(prefix)).numpy() == prefix.encode()
    for end, count in (("1", 2), ("3", 4), ("", 4)):
        other = objects()
        other.read(prefix + end).assert_consumed()
        assert (other.v.numpy(), next(other.items).numpy()) == (count, count)
        assert other.table.lookup(tf.constant("a")).numpy() == 7
    with pytest.raises(NotImplementedError, match="only `write`"):
        tf.function(lambda: held.save(prefix))()


def test_saved_models_keep_fold_variables_and_refuse_iterators(tmp_path):
    module = tf.Module()
    module.model = td.Compiler.create(tree_block())
    tf.saved_model.save(module, str(tmp_path))
    other = td.Compiler.create(tree_block())
    Checkpoint(model=other).restore(str(tmp_path))
    np.testing.assert_array_equal(answer(module.model), answer(other))
    module.batches = iter(Dataset.range(3))
    with pytest.raises(NotImplementedError, match="'batches'"):
        tf.saved_model.save(module, str(tmp_path))


def test_a_module_finds_the_variables_of_fold_layers():
    direct, inner = td.FC(2), td.FC(3)
    direct(tf.ones([1, 4]))
    module = tf.Module()
    module.layer, module.own = direct, tf.Variable(1.0)
    module.compiler = td.Compiler.create(td.Vector(5) >> td.Function(inner))
    shapes = sorted(variable.shape.as_list() for variable in module.trainable_variables)
    assert shapes == [[], [2], [3], [4, 2], [5, 3]]
    assert module.submodules == ()


def test_a_tracked_child_gets_its_value_when_it_comes(prefix):
    tf.train.Checkpoint(hidden=tf.Variable(4.0)).write(prefix)
    module = tf.Module()
    status = tf.train.Checkpoint(module).read(prefix)
    assert module._track_trackable(tf.Variable(0.0), "hidden").numpy() == 4
    status.assert_consumed()
    assert module.variables == ()

"""Shapes in imported graphs: round loops, through arrays and stacks, and from `_output_shapes`."""

import numpy as np
import pytest

import plait.compat.v1 as tf
from plait._src.formats.attributes import write_attribute

X = np.arange(6, dtype=np.float32).reshape(2, 3)
KINDS = {bool: "bool", int: "int", str: "str", tuple: "DeclaredShape", tf.DType: "DType"}


class File:
    """A loop of `n` turns, to which tests add variables."""

    def __init__(self, shape=(None, 3)):
        self.graph_def = tf.GraphDef(versions={"producer": 134})
        self.add("x", "Placeholder", dtype=tf.float32, shape=shape, note=shape)
        self.add("n", "Placeholder", dtype=tf.int32, shape=(), note=())
        self.constant("zero", 0)
        self.constant("one", 1)
        self.add("less", "Less", "i/merge", self.inside("n"))
        self.add("go", "LoopCond", "less")
        self.variable("i", "zero", self.add("step", "AddV2", "i/now", self.inside("one")))

    def add(self, name, op, *inputs, note=None, **attributes):
        node = self.graph_def.node.add(name=name, op=op, input=inputs)
        for key, value in attributes.items():
            write_attribute(node.attr[key], KINDS[type(value)], value)
        if note is not None:
            write_attribute(node.attr["_output_shapes"], "Sequence[DeclaredShape]", [note])
        return name

    def constant(self, name, value):
        with tf.Graph().as_default():
            self.graph_def.node.append(tf.constant(value, name=name).op.node_def)
        return name

    def inside(self, source):
        name = f"enter_{len(self.graph_def.node)}"
        return self.add(name, "Enter", source, frame_name="loop", is_constant=True)

    def variable(self, name, first, following, note=None):
        self.add(f"{name}/enter", "Enter", first, frame_name="loop")
        self.add(f"{name}/merge", "Merge", f"{name}/enter", f"{name}/next", note=note)
        if note is not None:
            self.graph_def.node[-1].attr["_output_shapes"].list.shape.add()  # Of the index.
        self.add(f"{name}/switch", "Switch", f"{name}/merge", "go")
        self.add(f"{name}/now", "Identity", f"{name}/switch:1")
        self.add(f"{name}/next", "NextIteration", following)
        self.add(name, "Exit", f"{name}/switch")

    def tensor(self, name, replace=None):
        with tf.Graph().as_default():
            mapped = replace and {"x:0": tf.placeholder(tf.float32, replace, "x")}
            if mapped:
                return tf.import_graph_def(self.graph_def, mapped, [f"{name}:0"])[0]
            return tf.import_graph_def(self.graph_def, None, [f"{name}:0"], "")[0]


def run(tensor, n=2, x=X):
    with tf.Session(graph=tensor.graph) as session:
        name = "import/n:0" if tensor.name.startswith("import/") else "n:0"
        return session.run(tensor, {"x:0": x, name: n})


def growing(shape=(None, 3), note=None):
    file = File(shape)
    more = file.add("more", "ConcatV2", "a/now", "a/now", file.inside("zero"))
    file.variable("a", "x", more, note)
    return file


@pytest.fixture(params=[True, False])
def compiling(request, monkeypatch):
    if not request.param:
        monkeypatch.setenv("PLAIT_COMPILE", "never")


def test_a_variable_keeps_the_sizes_that_no_turn_changes():
    file = growing((2, 3))
    file.variable("b", "x", file.add("square", "Square", "b/now"))
    assert file.tensor("b").shape.as_list() == [2, 3]
    assert file.tensor("i").shape.as_list() == []
    assert file.tensor("a").shape.as_list() == [None, 3]
    assert run(file.tensor("a")).shape == (8, 3)


def test_a_rank_that_changes_is_unknown():
    file = File()
    file.variable("a", "x", file.add("more", "ExpandDims", "a/now", file.inside("zero")))
    assert file.tensor("a").shape.rank is None


@pytest.mark.parametrize("count", [3, 30])
def test_a_change_passes_from_one_variable_to_the_next(count):
    file = growing((2, 3))
    for index in range(count):
        file.variable(f"v{index}", "x", f"v{index - 1}/now" if index else "a/now")
    last = file.tensor(f"v{count - 1}")
    assert last.shape == tf.TensorShape([None, 3] if count == 3 else None)


def stored(value, **settings):
    file = File((2, 3))
    file.add("array", "TensorArrayV3", file.constant("size", 3), dtype=tf.float32, **settings)
    file.variable("a", "x", file.add("more", "ConcatV2", "a/now", "a/now", file.inside("zero")))
    file.add("write", "TensorArrayWriteV3", file.inside("array"), "i/now", value(file), "f/now")
    file.variable("f", "array:1", "write")
    file.add("read", "TensorArrayReadV3", "array", "one", "f", dtype=tf.float32)
    file.add("count", "TensorArraySizeV3", "array", "f")
    file.add("range", "Range", "zero", "count", "one")
    file.add("all", "TensorArrayGatherV3", "array", "range", "f", dtype=tf.float32)
    return file


def test_an_array_gives_what_is_put_in_it():
    gathered = stored(lambda file: file.inside("x")).tensor("all")
    assert gathered.shape.as_list() == [3, 2, 3]
    np.testing.assert_array_equal(run(gathered, 3), [X] * 3)
    read = stored(lambda file: "a/now").tensor("read")
    assert read.shape.as_list() == [None, 3]
    assert run(read).shape == (4, 3)


def test_an_array_with_a_gradient_has_zeros_where_nothing_was_written():
    file = stored(lambda file: "a/now", identical_element_shapes=True)
    file.add("gradient", "TensorArrayGradV3", "array", "f", source="gradients")
    file.add("last", "Identity", "all", "^gradient")
    np.testing.assert_array_equal(run(file.tensor("last"), 1), [X, 0 * X, 0 * X])


def stacked(note=None):
    file = File()
    file.add("stack", "StackV2", "one", elem_type=tf.float32)
    file.add("push", "StackPushV2", "stack", "x")
    file.add("pop", "StackPopV2", "stack", "^push", elem_type=tf.float32, note=note)
    return file.tensor(file.add("twice", "AddV2", "pop", "pop"))


def test_a_stack_gives_what_is_pushed():
    assert stacked().shape.as_list() == [None, 3]
    np.testing.assert_array_equal(run(stacked()), 2 * X)


@pytest.mark.usefixtures("compiling")
def test_a_false_note_on_a_stack_is_an_error():
    with pytest.raises(tf.errors.InvalidArgumentError, match="5000"):
        run(stacked((5000, 3)))


@pytest.mark.usefixtures("compiling")
def test_a_note_on_a_loop_is_checked_on_every_turn():
    result = growing(note=(2, 3)).tensor("a")
    assert result.shape.as_list() == [2, 3]
    np.testing.assert_array_equal(run(result, 0), X)
    with pytest.raises(tf.errors.InvalidArgumentError, match=r"\[2, 3\]"):
        run(result, 1)


def noted(shape, note):
    file = File(shape)
    file.add("tiled", "Tile", "x", file.add("times", "Pack", "n", "one"), note=note)
    file.add("y", "Neg", "tiled", note=(4, 3))
    return file


@pytest.mark.usefixtures("compiling")
def test_a_note_is_a_claim():
    y = noted((2, 3), None).tensor("y")
    assert y.shape.as_list() == [4, 3]
    assert run(y, 2).shape == (4, 3)
    with pytest.raises(tf.errors.InvalidArgumentError, match=r"\[4, 3\]"):
        run(y, 3)


@pytest.mark.parametrize("note", [(4, 7), (4,), (2**62, 3)])
def test_notes_are_ignored_after_an_impossible_one(note):
    y = noted((2, 3), note).tensor("y")
    assert y.shape.as_list() == [None, 3]
    assert run(y, 3).shape == (6, 3)


def test_notes_are_ignored_after_an_input_that_was_changed():
    file = noted((2, 3), None)
    assert file.tensor("y", replace=[2, 3]).shape.as_list() == [4, 3]
    assert run(file.tensor("y", replace=[None, 3]), x=X[:1]).shape == (2, 3)
    file.graph_def.node[0].attr["shape"].shape.dim[0].size = -1
    assert run(file.tensor("y"), x=X[:1]).shape == (2, 3)


def test_a_dataset_is_a_scalar_whatever_its_elements():
    file = File()
    file.add("data", "TensorSliceDataset", "x")
    node = file.graph_def.node[-1]
    write_attribute(node.attr["output_shapes"], "Sequence[DeclaredShape]", [(3,)])
    assert file.tensor("data").shape.as_list() == []


def test_axes_found_by_a_difference_are_known():
    file = File()
    file.add("free", "ListDiff", file.constant("axes", [0, 1]), file.constant("summed", [0]))
    file.add("order", "ConcatV2", "free", "summed", "zero")
    assert file.tensor(file.add("y", "Transpose", "x", "order")).shape.as_list() == [3, None]


def test_an_impossible_split_keeps_its_types():
    file = File()
    wrong = file.constant("wrong", np.int64(0))
    file.add("parts", "SparseSplit", wrong, wrong, "x", wrong, num_split=2)
    types = [tensor.dtype.name for tensor in file.tensor("parts").op.outputs]
    assert types == ["int64"] * 2 + ["float32"] * 2 + ["int64"] * 2

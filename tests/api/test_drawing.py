import shutil
from xml.etree import ElementTree

import pytest

import plait as tf
from plait._src.api.drawing import pictures
from plait._src.api.drawing.pictures import draw

needs_dot = pytest.mark.skipif(not shutil.which("dot"), reason="Graphviz is not installed.")
pytestmark = pytest.mark.filterwarnings("ignore:Drawing needs Graphviz")
v1 = tf.compat.v1


def texts(picture, tag="text"):
    found = ElementTree.fromstring(picture._repr_svg_()).findall(f".//{{*}}{tag}")
    return [element.text.replace("\xa0", " ").strip() for element in found]


def layers():
    kernel = tf.Variable(tf.ones([3, 5]), name="kernel")

    @tf.function(input_signature=[tf.TensorSpec(["batch", 3])])
    def model(x):
        with tf.name_scope("hidden"):
            y = tf.tanh(tf.matmul(x, kernel))
        return tf.concat([y, y], 0)[:, 1:]

    return model


@needs_dot
def test_scopes_shapes_and_folded_weights():
    picture = draw(layers())
    assert {"hidden", "kernel [3, 5]", "[batch, 5]", "float32[2*batch, 4]"} <= set(texts(picture))
    assert "cluster" in picture.source
    assert "Const" not in picture.source and "lost" not in picture.source


def test_depth_closes_scopes():
    source = draw(layers(), depth=0).source
    assert "2 nodes" in source and "cluster" not in source
    with pytest.raises(ValueError, match="at least 0"):
        draw(layers(), depth=-1)


@needs_dot
def test_bodies_are_shown_and_losses_marked():
    @tf.function(input_signature=[tf.TensorSpec(["n"]), tf.TensorSpec([], tf.bool)])
    def grow(x, flag):
        y = tf.cond(flag, lambda: tf.sin(x), lambda: tf.cos(x))
        return tf.while_loop(lambda z: tf.size(z) < 9, lambda z: [tf.concat([z, y], 0)], [y])

    found = texts(draw(grow))
    assert {"then", "else", "body", "sin", "cos", "concat", "loop variable 0"} <= {
        text.lower() for text in found
    }
    assert sum(text.startswith("lost: ") for text in found) == 1


@needs_dot
@pytest.mark.parametrize(
    ("name", "shown"),
    [
        *[(name, name) for name in ['a"] b', "<B>x", "&lt;&x;&", "\\N\\G\\", "é字🙂", "]"]],
        ("a\nb\x00\x1b\u202e", "a\\nb\\x00\\x1b\\u202e"),
    ],
)
def test_odd_characters_stay_text(name, shown):
    with tf.Graph().as_default() as graph:
        x = v1.placeholder(tf.float32, [name], name=f"{name}/")
        tf.raw_ops.Neg(x=tf.raw_ops.Neg(x=x, name=f"{name}/a/"), name=f"{name}/b/")
    picture = draw(graph)
    assert texts(picture).count(shown) == 2
    assert f"[{shown}]" in texts(picture)
    assert any(title.startswith(f"{shown}/a\n") for title in texts(picture, "title"))


def test_a_large_graph_has_its_scopes_closed():
    with tf.Graph().as_default() as graph:
        x = v1.placeholder(tf.float32, [2])
        for _ in range(5):
            with tf.name_scope("block"):
                for _ in range(500):
                    x = -x
    assert draw(graph).source.count(">500 nodes<") == 5


def test_the_longest_edges_are_written_instead():
    with tf.Graph().as_default() as graph:
        x = y = v1.placeholder(tf.float32, [2], name="start")
        for _ in range(90):
            y = tf.concat([y, x], 0)
    source = draw(graph).source
    assert source.count("from start [2") + source.count(" -> ") == 179
    assert 20 < source.count("from start [2") < 60


def test_initializers_are_left_out(v1_mode):
    v = v1.Variable(v1.random_normal([4, 2]), name="v")
    v1.matmul(v1.placeholder(tf.float32, [None, 4]), v)
    v1.global_variables_initializer()
    source = draw(v1.get_default_graph()).source
    assert "v [4, 2]" in source and "Assign" not in source and "random" not in source.lower()


def test_what_can_be_drawn():
    function = tf.function(lambda x: x * x)
    with pytest.raises(ValueError, match="no graph yet"):
        draw(function)
    function(tf.ones([2]))
    function(tf.ones([7]))
    assert "[7]" in draw(function).source
    assert "[2]" in draw(function.get_concrete_function(tf.ones([2]))).source
    assert "digraph" in tf.shapes.draw(tf.Graph()).source
    with pytest.raises(TypeError, match="not a function"):
        draw(lambda x: x)


@needs_dot
def test_saving(tmp_path):
    picture = draw(layers())
    for name, start in {"a.svg": b"<?xml", "a.png": b"\x89PNG", "a.dot": b"digraph"}.items():
        picture.save(tmp_path / name)
        assert (tmp_path / name).read_bytes().startswith(start)
    with pytest.raises(ValueError, match="svg, png"):
        picture.save(tmp_path / "a.txt")


@needs_dot
def test_a_slow_layout_is_stopped(monkeypatch):
    monkeypatch.setattr(pictures, "MOST_SECONDS", 0)
    with pytest.raises(RuntimeError, match="did not lay the graph out"):
        draw(layers())._repr_svg_()


def test_without_graphviz_there_is_still_the_source(monkeypatch):
    monkeypatch.setenv("PATH", "")
    with pytest.warns(UserWarning, match="install graphviz"):
        picture = draw(layers())
    assert "digraph" in picture.source
    with pytest.raises(RuntimeError, match="install graphviz"):
        picture._repr_svg_()

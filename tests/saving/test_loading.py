"""`tf.saved_model.load`, on folders that TensorFlow wrote."""

import collections
import gc
import json
import shutil
from pathlib import Path

import numpy as np
import pytest

import plait as tf
from plait._src.formats.saved_models import read_saved_model
from plait._src.saving.structures import structure_from_proto, structure_to_proto
from tests.commands import model_folder

STORED = Path(__file__).parent / "stored" / "tensorflow_objects"
SLOPES = json.loads((STORED / "slopes.json").read_text())


@pytest.fixture
def shop():
    return tf.saved_model.load(STORED / "shop")


def test_structures_come_back():
    pair = collections.namedtuple("Pair", "a b")(tf.TensorSpec([None, 2], name="x"), tf.int8)
    value = {"p": pair, "q": [None, -1, 2.5, "s", True, (), {}], "r": tf.SparseTensorSpec([None])}
    assert structure_from_proto(structure_to_proto(value)) == value
    with pytest.raises(TypeError, match="cannot hold"):
        structure_to_proto([object()])


def test_variables_collections_and_assets_come_back(shop):
    assert (shop.w.name, shop.w.trainable, shop.w.numpy().tolist()) == ("w:0", True, [1, 2])
    assert not shop.seen.trainable
    assert shop.seen.assign([5]).numpy().tolist() == [5]
    assert shop.items[0] is None and shop.items[1]["k"].numpy() == 4
    assert Path(shop.asset.asset_path.numpy().decode()) == STORED / "shop/assets/words.txt"


def test_a_function_chooses_among_its_traces(shop):
    assert shop([[1, 1]]).numpy().tolist() == [[1, 2]]
    for _ in range(3):
        assert shop(tf.ones([1, 2]), scale=2, training=True).numpy().tolist() == [[12, 24]]
    with pytest.raises(ValueError, match=r"(?s)Got: .*Option 2: .*training=True, scale=2"):
        shop(tf.ones([1, 2]), True)
    with pytest.raises(TypeError, match="must fit"):
        shop.look(tf.ones([1]))


def test_a_concrete_function_takes_positions_and_keywords(shop):
    assert shop.bare(tf.constant(5.0), x=tf.constant(2.0)) == (3, None)
    assert shop.bare(x=tf.constant(5.0), y=tf.constant(2.0)) == (-3, None)


def test_a_signature_has_tables_and_outlives_its_model():
    signature = tf.saved_model.load(STORED / "shop", ["serve"]).signatures["serving_default"]
    gc.collect()
    words = tf.TensorSpec([None], tf.string, "words")
    assert signature.structured_input_signature == ((), {"words": words})
    assert signature.structured_outputs["ids"].dtype == tf.int64
    assert "words" in repr(signature)
    found = signature(tf.constant(["a", "c", "z"]))
    assert found["ids"].numpy().tolist() == [0, 2, -1]
    assert found["stock"].numpy().tolist() == [7, 0, 0]


def test_a_loaded_model_trains_inside_a_function(shop):
    @tf.function
    def step(x):
        with tf.GradientTape() as tape:
            loss = tf.reduce_sum(shop(x))
        shop.w.assign_sub(tape.gradient(loss, shop.w))

    step(tf.ones([3, 2]))
    assert shop([[1, 1]]).numpy().tolist() == [[-2, -1]]


def test_a_model_loads_into_a_graph(v1_mode):
    v1 = tf.compat.v1
    shop = v1.saved_model.load_v2(STORED / "shop")
    fetches = shop(tf.ones([1, 2])), shop.look(tf.constant(["a"]))
    with v1.Session() as session:
        session.run([v1.global_variables_initializer(), v1.tables_initializer()])
        scaled, found = session.run(fetches)
    assert scaled.tolist() == [[1, 2]] and found == {"ids": [0], "stock": [7]}


def test_a_loaded_model_can_be_saved_again(shop, tmp_path):
    shop.w.assign([3, 4])
    tf.saved_model.save(shop, tmp_path)
    again = tf.saved_model.load(tmp_path)
    assert again([[1, 1]], True, scale=2).numpy().tolist() == [[16, 28]]
    assert again.look(["a"]) == {"ids": [0], "stock": [7]}


@pytest.mark.parametrize("name", SLOPES)
def test_values_and_gradients_are_tensorflows(name):
    function = getattr(tf.saved_model.load(STORED / "slopes"), name)
    for point, value, slope in SLOPES[name]:
        x = tf.constant(point)
        with tf.GradientTape() as tape:
            tape.watch(x)
            y = function(x)
        np.testing.assert_allclose([y, tape.gradient(y, x)], [value, slope], rtol=1e-5)


def test_a_graph_model_has_signatures_variables_and_prune():
    model = tf.saved_model.load(STORED / "graph")
    w, count = model.variables
    assert (w.name, w.trainable, count.trainable) == ("w:0", True, False)
    with tf.GradientTape() as tape:
        y = model.signatures["serving_default"](tf.constant([1.0, 2.0]))["y"]
    assert y.numpy().tolist() == [3, 5] and tape.gradient(y, w) == 3
    assert model.prune("product:0", {"y": "y:0"})(tf.constant([4.0])) == {"y": [5]}
    assert model.prune([], "step:0")() == 1
    assert model.prune([], "step")() is None and count.numpy() == 2
    with pytest.raises(ValueError, match="needs x"):
        model.prune([], "y:0")()


def test_wrong_tags_are_refused():
    with pytest.raises(ValueError, match="serve"):
        tf.saved_model.load(STORED / "shop", "train")


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda m: m.object_graph_def.nodes[0].children.add(node_id=999), "damaged"),
        (lambda m: setattr(m.asset_file_def[0], "filename", "../../words.txt"), "outside"),
    ],
)
def test_a_damaged_model_is_refused(damage, message, tmp_path):
    folder = shutil.copytree(STORED / "shop", tmp_path / "shop")
    saved = read_saved_model(folder)
    damage(saved.meta_graphs[0])
    (folder / "saved_model.pb").write_bytes(saved.SerializeToString())
    with pytest.raises(ValueError, match=message):
        tf.saved_model.load(folder)


def test_an_initializer_may_not_read_outside_the_folder(tmp_path):
    folder = shutil.copytree(STORED / "shop", tmp_path / "shop")
    outside = shutil.copy(folder / "assets/words.txt", tmp_path)
    saved = read_saved_model(folder)
    for function in saved.meta_graphs[0].graph_def.library.function:
        for node in [n for n in function.node_def if n.op == "InitializeTableFromTextFileV2"]:
            node.input[1] = "path:output:0"
            path = function.node_def.add(name="path", op="Const")
            path.attr["dtype"].type = tf.string.as_datatype_enum
            path.attr["value"].tensor.CopyFrom(tf.make_tensor_proto(outside))
    (folder / "saved_model.pb").write_bytes(saved.SerializeToString())
    with pytest.raises(tf.errors.PermissionDeniedError):
        tf.saved_model.load(folder)


@pytest.mark.parametrize("name", ["keras_lstm", "thai_segmenter", "chicago_taxi"])
def test_published_models_give_their_outputs(name):
    folder = model_folder(name)
    case, arrays = json.loads((folder / "case.json").read_text()), np.load(folder / "io.npz")
    signature = tf.saved_model.load(folder / case["model"]).signatures[case["signature"]]
    found = signature(
        **{key: tf.constant(arrays[f"in{i}"]) for i, key in enumerate(case["inputs"])}
    )
    for index, key in enumerate(case["outputs"]):
        got, want = found[key].numpy(), arrays[f"out{index}"]
        if want.dtype.kind == "f":
            np.testing.assert_allclose(got, want, case["rtol"], case["atol"])
        else:
            assert got.tolist() == want.tolist()

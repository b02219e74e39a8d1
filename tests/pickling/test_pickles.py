"""Pickles and deep copies of functions, modules and loaded models, within one process."""

import collections
import copy
import functools
import pickle
import pickletools
import shutil
import tracemalloc

import cloudpickle
import numpy as np
import pytest
from dask.base import tokenize

import plait as tf
from plait._src.core import pickling
from tests.pickling import kinds
from tests.pickling.kinds import KINDS, MODELS, STORED, plain
from tests.saving.test_fold_models import export

v1 = tf.compat.v1
Pair = collections.namedtuple("Pair", "first second")


def pickled(value):
    return pickle.loads(pickle.dumps(value))


def cloudpickled(value):
    return pickle.loads(cloudpickle.dumps(value))


def with_buffers(value):
    buffers = []
    data = pickle.dumps(value, 5, buffer_callback=buffers.append)
    return pickle.loads(data, buffers=buffers)


def oldest_protocol(value):
    return pickle.loads(pickle.dumps(value, 0))


copiers = pytest.mark.parametrize("copied", [pickled, copy.deepcopy])


@pytest.fixture(autouse=True)
def interpreted(monkeypatch):
    monkeypatch.setenv("PLAIT_COMPILE", "never")


@pytest.fixture
def shop():
    return tf.saved_model.load(MODELS / "tensorflow_objects/shop")


@pytest.mark.parametrize("name", KINDS)
def test_each_kind_comes_back_and_leaves_its_original_alone(name):
    make, use, answer = KINDS[name]
    original = make()
    for copied in (pickled, cloudpickled, with_buffers, oldest_protocol, copy.deepcopy):
        assert plain(use(copied(copied(original)))) == answer
    assert plain(use(original)) == answer


@pytest.mark.parametrize("name", KINDS)
def test_a_pickle_names_only_the_public_module_and_has_a_steady_token(name):
    original = KINDS[name][0]()
    texts = [text for _, text, _ in pickletools.genops(pickle.dumps(original, 2))]
    names = {text for text in texts if str(text).startswith(("plait", "tensorflow.", "keras"))}
    assert {name.split()[0] for name in names} <= {"plait.pickling"}
    assert len({tokenize(original, ensure_deterministic=True) for _ in range(2)}) == 1


@pytest.mark.parametrize("path", sorted(STORED.iterdir()), ids=lambda path: path.stem)
def test_pickles_of_every_format_open(path):
    _, use, answer = KINDS[path.name.partition(".")[0]]
    assert plain(use(pickle.loads(path.read_bytes()))) == answer


def test_each_maker_and_kind_has_a_stored_pickle():
    stored = [(STORED / f"{name}.{pickling.FORMAT}.pickle").read_bytes() for name in KINDS]
    texts = {text for data in stored for _, text, _ in pickletools.genops(data)}
    assert set(pickling._MAKERS) <= texts


@pytest.mark.parametrize("arguments", [(99, "dtype"), (1, "new"), (1, "object", "tables", "New")])
def test_a_later_format_asks_for_an_upgrade(arguments):
    with pytest.raises(pickle.UnpicklingError, match="later release"):
        tf.pickling.restore(*arguments)


def test_tokens_follow_the_weights(shop):
    before = tokenize(shop), tokenize(shop.__call__)
    assert tokenize(tf.saved_model.load(MODELS / "tensorflow_objects/shop")) == before[0]
    shop.w.assign([0, 0])
    assert not {tokenize(shop), tokenize(shop.__call__)} & set(before)


def test_an_importable_function_keeps_its_traces():
    assert pickled(kinds.magnitude) is cloudpickled(kinds.magnitude) is kinds.magnitude


def test_closures_lambdas_and_local_classes_go_through_cloudpickle():
    total = tf.Variable(1)

    @tf.function(reduce_retracing=True)
    def add(n):
        return total.assign_add(1) if n == 0 else add(n - 1)

    class Local(kinds.Scaler):
        __call__ = tf.function(lambda self, x: x - self.scale)

    assert add(1) == 2
    local = Local()
    both = local, local.__call__, super(Local, local).__call__
    twin, twin_total, (model, own, inherited) = cloudpickled((add, total, both))
    assert (twin(2), twin_total, total) == (3, 3, 2)
    model.scale.assign(5.0)
    assert (own(7.0), inherited(7.0), local(7.0)) == (2, 35, 4)


def test_a_method_that_is_wrapped_later_brings_its_source():
    class Late(tf.Module):
        def __init__(self):
            self.clipped = tf.function(self.clip)

        def clip(self, x):
            return x if x < 3 else 3

    assert b"return x if x < 3" in cloudpickle.dumps(Late())
    assert cloudpickled(Late()).clipped(tf.constant(5)) == 3


def test_a_callable_object_brings_its_source():
    class Floor:
        def __call__(self, x, least):
            return x if x > least else least

    twin = cloudpickled(tf.function(functools.partial(Floor(), least=3)))
    assert b"return x if x > least" in cloudpickle.dumps(twin) and twin(tf.constant(1)) == 3


@copiers
def test_a_function_of_a_modules_own_method_follows_the_copy(copied):
    scaler = kinds.Scaler()
    scaler.read = tf.function(scaler.scale.read_value)
    scaler.again = tf.function(scaler.__call__)
    twin = copied(scaler)
    twin.scale.assign(4.0)
    assert (twin.read(), twin.again(2.0), scaler.again(2.0)) == (4, 8, 6)


@copiers
def test_a_concrete_function_shares_what_it_captures(copied):
    weight, table, large = tf.Variable(2.0), kinds.mutable_table(), tf.range(500.0)

    @tf.custom_gradient
    def clipped(x):
        return tf.identity(x), lambda dy: tf.clip_by_value(dy, -1, 1)

    @tf.function
    def function(x, extra, power=1):
        for _ in tf.range(2):
            x += extra["b"] - extra["a"]
        return Pair(x * clipped(weight) ** power + large[1], table[[1]])

    extra = {"b": tf.constant(2.0), "a": tf.constant(1.0)}
    concrete = function.get_concrete_function(tf.TensorSpec(["n"]), extra, power=2)
    twin, twin_weight, twin_table = copied((concrete, weight, table))
    twin_weight.assign(3.0)
    twin_table.insert([1], [[0, 9]])
    with tf.GradientTape() as tape:
        found = twin(tf.ones([1]), extra=extra)
    assert type(found) is Pair and plain(found) == ([28], [[0, 9]])
    assert tape.gradient(found.first, twin_weight) == 1
    assert twin.structured_input_signature == concrete.structured_input_signature
    assert plain(concrete(tf.ones([1]), extra)) == ([13], [[3, 4]])


def test_an_asset_travels_once_its_file_is_gone(tmp_path):
    (path := tmp_path / "words.txt").write_text("a b")
    asset = tf.saved_model.Asset(path)
    data = pickle.dumps(tf.function(lambda: tf.io.read_file(asset)).get_concrete_function())
    assert pickled(asset).asset_path == str(path)
    path.write_text("other")
    assert pickle.loads(data)() == "a b"


@copiers
def test_a_loaded_model_needs_no_folder_and_saves_again(copied, tmp_path):
    folder = shutil.copytree(MODELS / "tensorflow_objects/shop", tmp_path / "first")
    shop = tf.saved_model.load(folder)
    data = pickle.dumps(shop)
    shutil.rmtree(folder)
    signature = copied(shop.signatures["serving_default"])
    assert plain(signature(tf.constant(["c", "a"]))) == {"ids": [2, 0], "stock": [0, 7]}
    tf.saved_model.save(copied(pickle.loads(data)), tmp_path / "second")
    assert plain(kinds.use_shop(tf.saved_model.load(tmp_path / "second"))) == ([[1, 2]], [7], b"a")


def test_a_loaded_function_carries_only_its_own_weights(tmp_path):
    model = kinds.Scaler()
    model.unused = tf.Variable(tf.zeros([100_000]))
    model.first = tf.function(lambda: model.unused[0], input_signature=[])
    tf.saved_model.save(model, tmp_path, model.__call__.get_concrete_function(tf.ones([])))
    loaded = tf.saved_model.load(tmp_path)
    assert len(pickle.dumps(loaded.signatures["serving_default"])) < 20_000
    assert 400_000 < len(pickle.dumps((loaded, loaded.first, loaded.signatures))) < 420_000


def test_a_loaded_model_keeps_its_gradients():
    slopes = tf.saved_model.load(MODELS / "tensorflow_objects/slopes")
    functions = {name: x for name, x in vars(slopes).items() if callable(x)}

    def slope(function):
        with tf.GradientTape() as tape:
            tape.watch(x := tf.constant(1.5))
            y = function(x)
        return float(tape.gradient(y, x))

    assert functions and all(slope(pickled(x)) == slope(x) for x in functions.values())


@copiers
def test_a_version_1_model_keeps_its_tables_and_added_nodes(copied, tmp_path):
    with tf.Graph().as_default(), v1.Session() as session:
        words, table = v1.placeholder(tf.string, [None], "words"), kinds.static_table()
        outputs = {"ids": tf.identity(table[words], "ids")}
        init = v1.tables_initializer()
        v1.saved_model.simple_save(session, str(tmp_path / "m"), {"words": words}, outputs, init)
    model = tf.saved_model.load(tmp_path / "m")
    assert copied(model).signatures["serving_default"](tf.constant(["b"]))["ids"] == 2
    with model.graph.as_default():
        tf.negative(model.graph.get_tensor_by_name("ids:0"), "negated")
    twin = copied(model)
    assert twin.prune("words:0", "negated:0")(tf.constant(["b"])) == -2
    assert twin.graph is twin.prune.__self__.graph and list(twin.signatures) == ["serving_default"]


def test_a_wrapped_function():
    def count(x):
        return v1.get_variable("total", initializer=1.0, use_resource=True).assign_add(x)

    wrapped = v1.wrap_function(count, [tf.TensorSpec([])])
    assert (wrapped(1.0), pickled(wrapped)(2.0), wrapped(0.0)) == (2, 4, 2)


def test_a_saved_fold_model(tmp_path):
    inputs, losses = export(tmp_path / "model", False)
    signature = pickled(tf.saved_model.load(tmp_path / "model").signatures["serving_default"])
    assert float(signature(tf.constant(inputs))["loss"]) == pytest.approx(losses[0])


def test_copies_share_weights_until_one_changes(monkeypatch):
    monkeypatch.delenv("PLAIT_COMPILE")
    module = tf.Module()
    module.weights = tf.Variable(np.zeros(1_000_000, np.float32))
    pickled(kinds.module())
    tracemalloc.start()
    twins = copy.deepcopy(module), with_buffers(module)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 1_000_000
    add = tf.function(lambda weights, number: weights.assign_add(weights + number))
    for number, each in enumerate((module, *twins), 1):
        add(each.weights, number)
    assert [float(each.weights[-1]) for each in (module, *twins)] == [1, 2, 3]


@copiers
def test_what_stands_for_a_variable_stays_tied_to_it(copied):
    variable = tf.Variable([1.0], validate_shape=False)
    averages = tf.train.ExponentialMovingAverage(0.5)
    twin, updated, keyed = copied((variable, variable.assign([2.0]), {variable.ref(): averages}))
    assert twin is updated and twin.ref() in keyed and twin.shape == [1]


def in_a_graph(make):
    with tf.Graph().as_default():
        return make()


def traced(function, *arguments):
    return tf.function(function).get_concrete_function(*arguments)


@pytest.mark.parametrize(
    ("make", "words"),
    [
        (v1.Session, "Session cannot be pickled.*in each process"),
        (tf.Graph, "Graph cannot be pickled.*as_graph_def"),
        (lambda: in_a_graph(lambda: tf.constant(1)), "part of a graph"),
        (lambda: in_a_graph(tf.no_op), "part of a graph"),
        (lambda: in_a_graph(lambda: tf.Variable(1)), "only a session has its value"),
        (lambda: iter(tf.data.Dataset.range(2)), "Iterator cannot be pickled"),
        (lambda: tf.data.Dataset.range(2), "A dataset.* cannot be pickled"),
        (lambda: traced(lambda: tf.py_function(int, [], tf.int32)), "PyFunc.*the tf.function"),
        (lambda: traced(tf.identity, tf.Variable(1)), "variable or object.*the tf.function"),
    ],
)
def test_what_cannot_be_pickled_says_what_to_send(make, words):
    with pytest.raises(TypeError, match=words):
        pickle.dumps([make()])

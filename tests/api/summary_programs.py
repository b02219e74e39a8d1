"""Programs that write event files, and what TensorFlow wrote for them. To store that:

PYTHON_WITH_TENSORFLOW_1 tests/api/summary_programs.py
PYTHON_WITH_TENSORFLOW_2_AND_TENSORBOARD tests/api/summary_programs.py
"""

import contextlib
import functools
import json
import os
import tempfile
import threading
import zlib
from pathlib import Path

import numpy as np

RECORDED = Path(__file__).with_suffix(".json")
VERSION_1, VERSION_2 = {}, {}

_draws = np.random.RandomState(0)
VALUES = _draws.randn(3, 5).astype(np.float32)
IMAGES = _draws.randn(4, 2, 3, 3).astype(np.float32)
CLIPS = _draws.uniform(-1.2, 1.2, (4, 6, 2)).astype(np.float32)


def named(programs):
    return lambda program: programs.setdefault(program.__name__, program)


def in_session(make):
    """The summary that `make` builds is run and written."""

    def program(tf, folder):
        summary = make(tf, tf.summary)
        with tf.Session() as session, tf.summary.FileWriter(folder) as writer:
            session.run(tf.global_variables_initializer())
            writer.add_summary(session.run(summary), 7)
        return summary.name, str(summary.shape)

    return program


def scoped(tf, summary):
    with tf.name_scope("outer"):
        for name in ("loss", "loss", "a b:0", "/rooted"):
            summary.scalar(name, 1.5)
        summary.scalar("loss", 2, family="train")
        summary.histogram("values", [1.0], family="train")
        summary.scalar("apart", 3.0, collections=["other"])
    summary.scalar("top", tf.Variable(4.0))
    return summary.merge_all()


def part_of(**selection):
    def make(tf, summary):
        scoped(tf, summary)
        return summary.merge_all(**selection)

    return make


def unknown(tf, value):
    return tf.placeholder_with_default(value, None)


_SUMMARIES = {
    "names": scoped,
    "one collection": part_of(key="other", name="mine"),
    "one scope": part_of(scope="outer/train"),
    "scalar of int64": lambda tf, s: s.scalar("a", tf.constant(2**40, tf.int64)),
    "scalar of NumPy": lambda tf, s: s.scalar("a", np.float64(0.1)),
    "scalar of half": lambda tf, s: s.scalar("a", tf.constant(0.5, tf.float16)),
    "scalar of infinity": lambda tf, s: s.scalar("a", np.inf),
    "scalar of a vector": lambda tf, s: s.scalar("a", unknown(tf, [1.0, 2.0])),
    "scalar of one element": lambda tf, s: s.scalar("a", [1.0]),
    "scalar of bool": lambda tf, s: s.scalar("a", True),
    "scalar of None": lambda tf, s: s.scalar("a", None),
    "scalar without a name": lambda tf, s: s.scalar("", 1.0),
    "scalar in Cyrillic": lambda tf, s: s.scalar("a\u0436", 1.0),
    "histogram": lambda tf, s: s.histogram("a", VALUES),
    "histogram of a variable": lambda tf, s: s.histogram("w:0", tf.Variable([0, 1, 1, -5])),
    "histogram of tensors": lambda tf, s: s.histogram("a", [tf.constant(1.0), tf.constant(2.0)]),
    "histogram of slices": lambda tf, s: s.histogram(
        "a", tf.IndexedSlices(tf.ones([1]), tf.constant([1]), tf.constant([3]))
    ),
    "histogram of extremes": lambda tf, s: s.histogram("a", np.array([1e-20, -1e30, 1e3, 1e-12])),
    "histogram of nothing": lambda tf, s: s.histogram("a", tf.zeros([0])),
    "histogram of NaN": lambda tf, s: s.histogram("a", [1.0, np.nan]),
    "histogram of None": lambda tf, s: s.histogram("a", None),
    "images": lambda tf, s: s.image("a", IMAGES),
    "one grey image": lambda tf, s: s.image("a", np.abs(IMAGES[..., :1]), 1),
    "images of bytes": lambda tf, s: s.image("a", tf.cast(IMAGES**2, tf.uint8), 9),
    "images of NumPy bytes": lambda tf, s: s.image("a", (IMAGES**2).astype(np.uint8), 1),
    "images of doubles": lambda tf, s: s.image("a", tf.cast(IMAGES, tf.float64), 1),
    "images with NaN": lambda tf, s: s.image("a", np.where(IMAGES > 1, np.nan, IMAGES), 2),
    "blank images": lambda tf, s: s.image("a", tf.zeros([1, 2, 2, 4])),
    "images of two channels": lambda tf, s: s.image("a", unknown(tf, IMAGES[..., :2])),
    "images of integers": lambda tf, s: s.image("a", tf.zeros([1, 2, 2, 1], tf.int32)),
    "no images": lambda tf, s: s.image("a", IMAGES, 0),
    "audio": lambda tf, s: s.audio("a", CLIPS, 8000, 2),
    "one mono clip": lambda tf, s: s.audio("a", CLIPS[..., 0], 44100.0, 1),
    "audio of a vector": lambda tf, s: s.audio("a", CLIPS[0, 0], 8000),
    "text": lambda tf, s: s.text("a", tf.constant([["x", "*y*"]])),
    "text of numbers": lambda tf, s: s.text("a", tf.constant(1)),
    "tensor": lambda tf, s: s.tensor_summary("a", VALUES[0], "about", display_name="shown"),
    "merged bytes": lambda tf, s: s.merge(
        [s.scalar("a", 1), tf.Summary(value=[{"tag": "b", "simple_value": 2}]).SerializeToString()]
    ),
    "merged lists": lambda tf, s: s.merge([[s.scalar("a", 1), s.scalar("b", 2)], s.scalar("c", 3)]),
    "merged values": lambda tf, s: s.merge({"a": s.scalar("a", 1)}.values()),
    "merged set": lambda tf, s: s.merge({s.scalar("a", 1)}),
    "merged twice": lambda tf, s: s.merge([s.scalar("a", 1)] * 2),
    "merged nothing": lambda tf, s: s.merge([]),
    "merged None": lambda tf, s: s.merge([None]),
    "merged rubbish": lambda tf, s: s.merge(["rubbish"]),
    "in a branch": lambda tf, s: s.merge(
        [tf.cond(unknown(tf, True), lambda: s.scalar("a", 1), lambda: "")]
    ),
}
VERSION_1.update({name: in_session(make) for name, make in _SUMMARIES.items()})


@named(VERSION_1)
def events_by_hand(tf, folder):
    writer = tf.summary.FileWriter(folder, filename_suffix=".a")
    summary = tf.Summary(value=[tf.Summary.Value(tag="a", simple_value=np.float32(1.5))])
    summary.value.add(tag="b", histo=tf.HistogramProto(min=1, bucket=[2], bucket_limit=[3]))
    writer.add_summary(summary, np.int32(3))
    writer.add_summary(summary.SerializeToString(), 4.7)
    writer.add_summary(b"")
    writer.add_session_log(tf.SessionLog(status=tf.SessionLog.START), 5)
    writer.add_run_metadata(tf.RunMetadata(), "first", 6)
    writer.add_event(tf.Event(step=9, summary=summary))
    writer.flush()
    writer.close()
    return writer.get_logdir() == folder, tf.summary.merge_all()


@named(VERSION_1)
def metadata_is_written_once(tf, folder):
    with tf.Session() as session, tf.summary.FileWriter(folder) as writer:
        summary = session.run(tf.summary.text("a", tf.constant("x")))
        writer.add_summary(summary, 1)
        writer.add_summary(summary, 2)


@named(VERSION_1)
def graphs(tf, folder):
    tf.nn.relu(tf.placeholder(tf.float32, [None, 3], name="x"), name="y")
    graph = tf.get_default_graph()
    with tf.summary.FileWriter(folder, graph) as writer:
        writer.add_graph(graph.as_graph_def(), 2)
        writer.add_graph(None, 3, graph_def=graph)


@named(VERSION_1)
def not_a_graph(tf, folder):
    tf.summary.FileWriter(folder, "graph")


@named(VERSION_1)
def run_metadata_twice(tf, folder):
    with tf.summary.FileWriter(folder) as writer:
        writer.add_run_metadata(tf.RunMetadata(), "a")
        writer.add_run_metadata(tf.RunMetadata(), "a")


@named(VERSION_1)
def the_event_writer(tf, folder):
    """Some programs write through it, or read its folder."""
    writer = tf.summary.FileWriter(folder)
    writer.event_writer.add_event(tf.Event(step=2, summary={"value": [{"tag": "a"}]}))
    writer.event_writer.flush()
    writer.event_writer.close()
    return writer.event_writer.get_logdir() == folder


@named(VERSION_1)
def the_cache(tf, folder):
    cache = tf.summary.FileWriterCache
    is_same = cache.get(folder) is cache.get(folder)
    cache.clear()
    return is_same


@named(VERSION_1)
def the_projector(tf, folder):
    projector = tf.contrib.tensorboard.plugins.projector
    config = projector.ProjectorConfig()
    embedding = config.embeddings.add(tensor_name="table:0", metadata_path="words.tsv")
    embedding.sprite.single_image_dim.extend([2, 3])
    with tf.summary.FileWriter(folder) as writer:
        writer.add_summary(b"")
        projector.visualize_embeddings(writer, config)
    return Path(folder, "projector_config.pbtxt").read_text()


@named(VERSION_1)
def contrib_in_a_session(tf, folder):
    summary, x = tf.contrib.summary, tf.placeholder(tf.float32, [], name="x")
    advance = tf.assign_add(tf.train.get_or_create_global_step(), 1)
    with summary.create_file_writer(folder).as_default():
        summary.scalar("not recorded", x)
        with summary.record_summaries_every_n_global_steps(2), tf.name_scope("outer"):
            summary.scalar("a", x, family="f")
        with tf.Session() as session:
            session.run(tf.global_variables_initializer())
            summary.initialize()
            done = []
            for value in range(4):
                done.append(bool(session.run(summary.all_summary_ops(), {x: value})[-1]))
                session.run(advance)
            session.run(summary.flush())
    return done


@named(VERSION_1)
def contrib_kinds(tf, folder):
    summary = tf.contrib.summary
    with summary.create_file_writer(folder).as_default(), summary.always_record_summaries():
        writes = [
            summary.scalar("a b", 2, step=1),
            summary.histogram("b", VALUES[0], step=tf.constant(2, tf.int64)),
            summary.image("c", IMAGES, max_images=2, step=3),
            summary.audio("d", CLIPS, 8000, 1, step=4),
            summary.generic("e", VALUES[0], step=5),
        ]
        with tf.Session() as session:
            session.run(summary.summary_writer_initializer_op())
            for write in [*writes, summary.flush()]:
                session.run(write)


@named(VERSION_1)
def contrib_never_opened(tf, folder):
    summary = tf.contrib.summary
    with summary.create_file_writer(folder).as_default(), summary.always_record_summaries():
        tf.Session().run(summary.scalar("a", 1.0, step=1))


@named(VERSION_1)
def contrib_shares_a_file(tf, folder):
    summary = tf.contrib.summary
    with summary.create_file_writer(folder).as_default(), summary.always_record_summaries():
        write = summary.scalar("a", 1.0, step=1)
        with tf.Session() as session:
            summary.initialize()
            writer = tf.summary.FileWriter(folder, session=session)
            session.run(write)
            writer.add_summary(tf.Summary(value=[{"tag": "b", "simple_value": 2}]), 2)
            writer.flush()


@named(VERSION_1)
def version_2_in_a_session(tf, folder):
    summary, step = tf.compat.v2.summary, tf.placeholder(tf.int64, [])
    writer = summary.create_file_writer(folder)
    with writer.as_default():
        summary.write("a", step * 2, step)
    with tf.Session() as session:
        session.run(writer.init())
        session.run(tf.summary.all_v2_summary_ops(), {step: 3})
        session.run(writer.close())


def by_default(write):
    """`write` is called under a default writer."""

    def program(tf, folder, wrap):
        writer = tf.summary.create_file_writer(folder)
        with writer.as_default():
            done = wrap(functools.partial(write, tf, tf.summary))()
        writer.close()
        return None if done is None else bool(done)

    return program


def scoped_again(tf, summary):
    with tf.name_scope("outer"):
        for name in ("loss", "loss", "a b:0", "_x", "\u0436", "a/b"):
            summary.scalar(name, 1.5, 1)
        with summary.experimental.summary_scope("mine") as (tag, _):
            return summary.write(tag, lambda: [1, 2], 2)


def conditionally(condition):
    def write(tf, summary):
        with summary.record_if(condition(tf)):
            summary.scalar("a", 1, 2)
            return summary.should_record_summaries()

    return write


def raw(tf, tag):
    return tf.compat.v1.Summary(value=[{"tag": tag, "simple_value": 2}]).SerializeToString()


def in_a_loop(tf, summary):
    def body(step):
        with summary.record_if(step % 2 == 0):
            summary.scalar("a", step * step, step)
        return [step + 1]

    tf.while_loop(lambda step: step < 5, body, [tf.constant(0, tf.int64)], parallel_iterations=1)


def in_a_branch(tf, summary):
    for step in tf.range(3, dtype=tf.int64):
        if step > 1:
            summary.scalar("a", 1, step)
    if tf.constant(True):
        summary.scalar("b", 1, 3)


def over_a_dataset(tf, summary):
    for step in tf.data.Dataset.range(2):
        summary.scalar("a", step, step)


def in_a_function(tf, summary):
    with tf.name_scope("outer"):
        tf.function(lambda: summary.scalar("a", 1, 2))()


_WRITES = {
    "names": scoped_again,
    "scalar": lambda tf, s: s.scalar("a", np.float64(0.1), 3, "about"),
    "scalar of bool": lambda tf, s: s.scalar("a", True, np.int32(3)),
    "scalar of one element": lambda tf, s: s.scalar("a", [1.0], 3),
    "scalar of a string": lambda tf, s: s.scalar("a", "x", 3),
    "no step": lambda tf, s: s.scalar("a", 1.0),
    "step of int32": lambda tf, s: s.scalar("a", 1.0, tf.constant(3)),
    "step of float": lambda tf, s: s.scalar("a", 1.0, 2.5),
    "step of a vector": lambda tf, s: s.scalar("a", 1.0, [1, 2]),
    "histogram": lambda tf, s: s.histogram("a", VALUES, 3),
    "histogram of integers": lambda tf, s: s.histogram("a", [1, 2, 2, 7], 3, buckets=3),
    "histogram of one value": lambda tf, s: s.histogram("a", [2.0, 2.0], 3, tf.constant(3)),
    "histogram of nothing": lambda tf, s: s.histogram("a", tf.zeros([0]), 3, 2),
    "histogram of NaN": lambda tf, s: s.histogram("a", [1.0, np.nan, 2.0], 3, 2),
    "histogram of infinity": lambda tf, s: s.histogram("a", [1.0, np.inf, 2.0], 3, 2),
    "histogram without buckets": lambda tf, s: s.histogram("a", VALUES, 3, 0),
    "images": lambda tf, s: s.image("a", IMAGES, 3, description="about"),
    "images of bytes": lambda tf, s: s.image("a", (IMAGES[..., :2] ** 2).astype(np.uint8), 3, 1),
    "images of doubles": lambda tf, s: s.image("a", tf.cast(IMAGES, "float64"), 3, tf.constant(1)),
    "no images": lambda tf, s: s.image("a", IMAGES, 3, 0),
    "too few images": lambda tf, s: s.image("a", IMAGES, 3, -1),
    "image without a batch": lambda tf, s: s.image("a", IMAGES[0], 3),
    "audio": lambda tf, s: s.audio("a", CLIPS, 8000, 3, 2),
    "no clips": lambda tf, s: s.audio("a", CLIPS, 8000, 3, 0),
    "audio as mp3": lambda tf, s: s.audio("a", CLIPS, 8000, 3, encoding="mp3"),
    "audio without channels": lambda tf, s: s.audio("a", CLIPS[0], 8000, 3),
    "text": lambda tf, s: s.text("a", "\u0436", 3),
    "table": lambda tf, s: s.text("a", [["x", "y"]], 3),
    "text of numbers": lambda tf, s: s.text("a", 1, 3),
    "tensor": lambda tf, s: s.write(
        "a", VALUES[0], 3, tf.compat.v1.SummaryMetadata(display_name="shown")
    ),
    "raw": lambda tf, s: s.experimental.write_raw_pb([raw(tf, "a"), raw(tf, "b")], 3),
    "raw rubbish": lambda tf, s: s.experimental.write_raw_pb("rubbish", 3),
    "if not": conditionally(lambda tf: False),
    "if a tensor": conditionally(lambda tf: tf.constant(1) > 0),
    "if a callable": conditionally(lambda tf: lambda: tf.constant(1) < 0),
    "if NumPy": conditionally(lambda tf: np.int64(4) % 2 == 0),
    "in a loop": in_a_loop,
    "in a branch": in_a_branch,
    "over a dataset": over_a_dataset,
    "in a function": in_a_function,
}
VERSION_2.update({name: by_default(write) for name, write in _WRITES.items()})


@named(VERSION_2)
def without_a_writer(tf, folder, wrap):
    done = wrap(lambda: tf.summary.scalar("a", 1.0))()
    return bool(done), bool(tf.summary.should_record_summaries())


@named(VERSION_2)
def the_writer_inside(tf, folder, wrap):
    writer, step = tf.summary.create_file_writer(folder), tf.Variable(0, dtype=tf.int64)

    @wrap
    def train(x):
        with writer.as_default(step):
            tf.summary.scalar("before", x)
            step.assign_add(1)
            tf.summary.scalar("after", x * 2)
        writer.flush()

    for x in (1.0, 2.0):
        train(tf.constant(x))
    return tf.summary.experimental.get_step()


@named(VERSION_2)
def the_writer_of_the_trace(tf, folder, wrap):
    """A trace keeps the writer that was the default when it was made."""
    log = tf.function(lambda x: tf.summary.scalar("a", x, 1))
    writers = [tf.summary.create_file_writer(os.path.join(folder, name)) for name in "ab"]
    for writer in writers:
        with writer.as_default():
            log(tf.constant(1.0))
    writers[0].flush()


@named(VERSION_2)
def nested_writers(tf, folder, wrap):
    outer, inner = (tf.summary.create_file_writer(os.path.join(folder, x)) for x in "ab")

    @wrap
    def log():
        with outer.as_default(1):
            with inner.as_default():
                tf.summary.scalar("inner", 1)
            with tf.summary.create_noop_writer().as_default():
                tf.summary.scalar("noop", 2)
            tf.summary.scalar("outer", 3)

    log()
    outer.flush()
    inner.flush()


@named(VERSION_2)
def under_a_tape(tf, folder, wrap):
    writer, x = tf.summary.create_file_writer(folder), tf.Variable([1.0, 2.0])

    @wrap
    def loss():
        with writer.as_default(1):
            tf.summary.histogram("a", x * x, buckets=2)
        return tf.reduce_sum(x * x)

    with tf.GradientTape() as tape:
        value = loss()
    writer.flush()
    return tape.gradient(value, x).numpy().tolist()


@named(VERSION_2)
def defaults_belong_to_a_thread(tf, folder, wrap):
    def log():
        tf.summary.create_file_writer(folder).set_as_default()
        tf.summary.experimental.set_step(5)
        wrap(lambda: tf.summary.scalar("a", 1))()
        tf.summary.flush()

    thread = threading.Thread(target=log)
    thread.start()
    thread.join()
    return bool(tf.summary.scalar("b", 2))


@named(VERSION_2)
def a_closed_writer(tf, folder, wrap):
    writer = tf.summary.create_file_writer(folder)
    writer.close()
    writer.close()
    writer.flush()
    with writer.as_default():
        pass


@named(VERSION_2)
def closed_while_default(tf, folder, wrap):
    with tf.summary.create_file_writer(folder).as_default() as writer:
        writer.close()
        wrap(lambda: tf.summary.scalar("a", 1, 1))()


@named(VERSION_2)
def a_file_for_a_folder(tf, folder, wrap):
    Path(folder, "file").touch()
    tf.summary.create_file_writer(os.path.join(folder, "file"))


@named(VERSION_2)
def version_1_calls_are_forwarded(tf, folder, wrap):
    old = tf.compat.v1

    def log():
        old.summary.scalar("a", 1.0, family="f")
        old.summary.histogram("b", [1.0, 2.0])
        old.summary.image("c", IMAGES, 1)
        old.summary.audio("d", tf.constant(CLIPS[..., 0]), 8000, 1)
        old.summary.text("e", tf.constant("x"))

    with tf.summary.create_file_writer(folder).as_default():
        unforwarded = old.summary.scalar("without a step", 1.0)
        old.train.get_or_create_global_step().assign(4)
        with tf.name_scope("outer"):
            log()
        forwarded = old.summary.scalar("f", 1.0)
    old.reset_default_graph()
    return unforwarded.numpy(), forwarded.numpy()


@named(VERSION_2)
def a_graph(tf, folder, wrap):
    with tf.Graph().as_default() as graph:
        tf.nn.relu(tf.compat.v1.placeholder(tf.float32, [None, 3], name="x"), name="y")
    with tf.summary.create_file_writer(folder).as_default():
        return bool(tf.summary.graph(graph.as_graph_def()))


@named(VERSION_2)
def a_trace(tf, folder, wrap):
    function = tf.function(lambda x: tf.nn.relu(x, name="y"))
    tf.summary.trace_on()
    function(tf.zeros([2, 3]))
    with tf.summary.create_file_writer(folder).as_default():
        tf.summary.trace_export("mine", 4)


@named(VERSION_2)
def no_trace(tf, folder, wrap):
    tf.summary.trace_on()
    tf.summary.trace_off()
    tf.summary.trace_export("mine", 4)


def _numbers(values):
    return " ".join(f"{x + 0.0:.5g}" for x in np.ravel(values))


def _string(tf, data):
    """Encoders may compress the same pixels differently."""
    if data.startswith(b"\x89PNG"):
        with tf.Graph().as_default(), tf.compat.v1.Session() as session:
            pixels = session.run(tf.image.decode_png(data))
        return f"PNG {pixels.shape} {_numbers(pixels)}"
    return f"WAV {zlib.crc32(data)}" if data.startswith(b"RIFF") else data.decode()


def _nodes(graph_def):
    def shapes(node):
        return [[x.size for x in each.dim] for each in node.attr["_output_shapes"].list.shape]

    return [f"{x.name}={x.op}{list(x.input)}{shapes(x) or ''}" for x in graph_def.node]


def _value(tf, value):
    kind, metadata = value.WhichOneof("value"), value.metadata
    parts = [value.tag, kind, getattr(value, kind or "node_name")]
    if kind == "tensor" and metadata.plugin_data.plugin_name.startswith("graph"):
        run = tf.compat.v1.RunMetadata.FromString(value.tensor.string_val[0])
        graphs = [each.pre_optimization_graph for each in run.function_graphs]
        parts[2] = [x.name for graph in graphs for x in graph.node if x.op == "Relu"]
    elif kind == "tensor":
        array = tf.make_ndarray(value.tensor)
        items = [_string(tf, x) for x in array.flat] if array.dtype == object else _numbers(array)
        parts[2:] = [array.dtype, array.shape, bool(value.tensor.tensor_content), items]
    elif kind == "histo":
        parts[2:] = [f"{field.name}: {_numbers(x)};" for field, x in value.histo.ListFields()]
    elif kind in ("image", "audio"):
        fields = [x for _, x in parts[2].ListFields()]
        parts[2:] = [_string(tf, x) if isinstance(x, bytes) else x for x in fields]
    if value.HasField("metadata"):
        parts.append(metadata.SerializeToString())
    return " ".join(map(str, parts))


def _event(tf, event):
    kind, old = event.WhichOneof("what"), tf.compat.v1
    if kind == "summary":
        content = [_value(tf, value) for value in event.summary.value]
    elif kind == "graph_def":
        content = _nodes(old.GraphDef.FromString(event.graph_def))
    elif kind == "meta_graph_def":
        content = _nodes(old.MetaGraphDef.FromString(event.meta_graph_def).graph_def)
    else:
        content = [" ".join(str(getattr(event, kind)).split())]
    return [f"{event.step} {kind} {each}" for each in content or [""]]


def outcome(tf, program, folder, *more):
    """Lines for the result and for each event, or the class of the exception."""
    try:
        with contextlib.nullcontext() if more else tf.Graph().as_default():
            lines = [repr(program(tf, str(folder), *more))]
    except (tf.errors.OpError, RuntimeError, TypeError, ValueError) as error:
        return [type(error).__name__]
    for path in sorted(Path(folder).rglob("events.out.tfevents.*")):
        lines.append(f"file in {path.parent.relative_to(folder)}")
        for event in tf.compat.v1.train.summary_iterator(str(path)):
            lines.extend(_event(tf, event))
    return lines


def _record(tf):
    stored = json.loads(RECORDED.read_text()) if RECORDED.exists() else {}
    modes = {"eager": (VERSION_2, lambda x: x), "traced": (VERSION_2, tf.function)}
    if tf.__version__.startswith("1."):
        modes = {"session": (VERSION_1,)}
    for mode, (programs, *more) in modes.items():
        stored[mode] = {}
        for name, program in programs.items():
            with tempfile.TemporaryDirectory() as folder:
                stored[mode][name] = outcome(tf, program, folder, *more)
    traced, eager = stored.get("traced", {}), stored.get("eager")
    stored["traced"] = {name: lines for name, lines in traced.items() if lines != eager[name]}
    RECORDED.write_text(json.dumps(stored, indent=1) + "\n")


if __name__ == "__main__":
    import tensorflow

    _record(tensorflow)

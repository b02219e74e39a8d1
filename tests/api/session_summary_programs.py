"""Version 1's programs that write event files: see `recorded_programs`."""

import functools
from pathlib import Path

import numpy as np

from tests.api.summary_events import CLIPS, IMAGES, VALUES, named, outcome

WRITERS = {}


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
WRITERS.update({name: in_session(make) for name, make in _SUMMARIES.items()})


@named(WRITERS)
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


@named(WRITERS)
def metadata_is_written_once(tf, folder):
    with tf.Session() as session, tf.summary.FileWriter(folder) as writer:
        summary = session.run(tf.summary.text("a", tf.constant("x")))
        writer.add_summary(summary, 1)
        writer.add_summary(summary, 2)


@named(WRITERS)
def graphs(tf, folder):
    tf.nn.relu(tf.placeholder(tf.float32, [None, 3], name="x"), name="y")
    graph = tf.get_default_graph()
    with tf.summary.FileWriter(folder, graph) as writer:
        writer.add_graph(graph.as_graph_def(), 2)
        writer.add_graph(None, 3, graph_def=graph)


@named(WRITERS)
def not_a_graph(tf, folder):
    tf.summary.FileWriter(folder, "graph")


@named(WRITERS)
def run_metadata_twice(tf, folder):
    with tf.summary.FileWriter(folder) as writer:
        writer.add_run_metadata(tf.RunMetadata(), "a")
        writer.add_run_metadata(tf.RunMetadata(), "a")


@named(WRITERS)
def the_event_writer(tf, folder):
    """Some programs write through it, or read its folder."""
    writer = tf.summary.FileWriter(folder)
    writer.event_writer.add_event(tf.Event(step=2, summary={"value": [{"tag": "a"}]}))
    writer.event_writer.flush()
    writer.event_writer.close()
    return writer.event_writer.get_logdir() == folder


@named(WRITERS)
def the_cache(tf, folder):
    cache = tf.summary.FileWriterCache
    is_same = cache.get(folder) is cache.get(folder)
    cache.clear()
    return is_same


@named(WRITERS)
def the_projector(tf, folder):
    projector = tf.contrib.tensorboard.plugins.projector
    config = projector.ProjectorConfig()
    embedding = config.embeddings.add(tensor_name="table:0", metadata_path="words.tsv")
    embedding.sprite.single_image_dim.extend([2, 3])
    with tf.summary.FileWriter(folder) as writer:
        writer.add_summary(b"")
        projector.visualize_embeddings(writer, config)
    return Path(folder, "projector_config.pbtxt").read_text()


@named(WRITERS)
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


@named(WRITERS)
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


@named(WRITERS)
def contrib_never_opened(tf, folder):
    summary = tf.contrib.summary
    with summary.create_file_writer(folder).as_default(), summary.always_record_summaries():
        tf.Session().run(summary.scalar("a", 1.0, step=1))


@named(WRITERS)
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


@named(WRITERS)
def version_2_in_a_session(tf, folder):
    summary, step = tf.compat.v2.summary, tf.placeholder(tf.int64, [])
    writer = summary.create_file_writer(folder)
    with writer.as_default():
        summary.write("a", step * 2, step)
    with tf.Session() as session:
        session.run(writer.init())
        session.run(tf.summary.all_v2_summary_ops(), {step: 3})
        session.run(writer.close())


def run(write, tf, _):
    def in_a_graph(folder):
        with tf.Graph().as_default():
            return write(tf, folder)

    return outcome(tf, in_a_graph)


PROGRAMS = {name: functools.partial(run, write) for name, write in WRITERS.items()}

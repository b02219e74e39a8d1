"""Uses of the rows that write or read event files."""

import glob

import numpy as np

from tests.census.uses import EAGER, SESSION, use, use_in_session


def described(value):
    """A summary's tag, plugin and contents, without what depends on the encoder or the clock."""
    kind = value.WhichOneof("value")
    if kind == "histo":
        contents = [value.histo.num, value.histo.min, value.histo.max, sum(value.histo.bucket)]
    elif kind == "image":
        contents = [value.image.height, value.image.width, value.image.colorspace]
    elif kind == "tensor":
        contents = [value.tensor.dtype, [axis.size for axis in value.tensor.tensor_shape.dim]]
        contents += [np.frombuffer(value.tensor.tensor_content, "uint8")[:4].tolist()]
        contents += [text[:4] for text in value.tensor.string_val]
    else:
        contents = round(value.simple_value, 5)
    return str([value.tag, value.metadata.plugin_data.plugin_name, kind, contents])


def logged(t):
    paths = sorted(glob.glob(str(t.folder / "events.*")))
    events = [event for path in paths for event in t.tf.compat.v1.train.summary_iterator(path)]
    values = [(event.step, described(value)) for event in events for value in event.summary.value]
    return [values, sum(bool(event.graph_def) for event in events)]


def written(t, write):
    writer = t.tf.summary.create_file_writer(str(t.folder))
    with writer.as_default():
        write()
    writer.close()
    return logged(t)


def summarised(t, write):
    """What `write` gives in either version, when it is passed the step's argument."""
    if t.session is None:
        return written(t, lambda: write(step=3))
    return [described(value) for value in t.tf.Summary.FromString(t.run(write())).value]


BOTH = EAGER + SESSION
use("summary.scalar", lambda f, t: summarised(t, lambda **step: f("loss", t.v[0], **step)), BOTH)
use("summary.histogram", lambda f, t: summarised(t, lambda **step: f("all", t.x, **step)), BOTH)
use("summary.image", lambda f, t: summarised(t, lambda **k: f("seen", t.image[None], **k)), BOTH)
use("summary.text", lambda f, t: summarised(t, lambda **k: f("a", t.tf.constant("b"), **k)), BOTH)
use(
    "summary.SummaryWriter summary.create_file_writer",
    lambda _, t: isinstance(
        t.tf.summary.create_file_writer(str(t.folder)), t.tf.summary.SummaryWriter
    ),
    EAGER,
)


@use("summary.record_if", modes=EAGER)
def _(record_if, t):
    def write():
        for step in range(3):
            with record_if(step != 1):
                t.tf.summary.scalar("loss", t.v[step], step)

    return written(t, write)


@use("summary.experimental.write_raw_pb", modes=EAGER)
def _(f, t):
    summary = t.tf.compat.v1.Summary(value=[{"tag": "raw", "simple_value": 2.5}])
    return written(t, lambda: f(summary.SerializeToString(), step=4))


@use("summary.trace_on summary.trace_export", modes=EAGER)
def _(_, t):
    def write():
        t.tf.summary.trace_on()
        t.tf.function(lambda x: x + 1)(t.x)
        t.tf.summary.trace_export("traced", step=2)

    return [(step, text.split(", [")[0]) for step, text in written(t, write)[0]]


@use_in_session("summary.merge summary.merge_all")
def _(f, t):
    parts = [t.tf.summary.scalar("a b", t.v[0]), t.tf.summary.histogram("c", t.y)]
    return summarised(t, lambda: f(parts) if f is t.tf.summary.merge else f())


@use_in_session("Summary Summary.Image Summary.Value summary.FileWriter train.summary_iterator")
def _(_, t):
    tf = t.tf
    writer = tf.summary.FileWriter(str(t.folder), t.session.graph)
    picture = tf.Summary.Value(tag="b", image=tf.Summary.Image(height=2, width=1))
    writer.add_summary(tf.Summary(value=[tf.Summary.Value(tag="a", simple_value=2), picture]), 7)
    writer.close()
    return logged(t)


@use_in_session(
    """contrib.summary.create_file_writer contrib.summary.histogram contrib.summary.image
    contrib.summary.record_summaries_every_n_global_steps contrib.summary.scalar
    summary.all_v2_summary_ops"""
)
def _(_, t):
    tf, summary = t.tf, t.tf.contrib.summary
    step, writer = tf.train.get_or_create_global_step(), summary.create_file_writer(str(t.folder))
    with writer.as_default(), summary.record_summaries_every_n_global_steps(2):
        summary.scalar("loss", t.v[0])
        summary.histogram("all", t.x)
        summary.image("seen", t.image[None])
    t.run(writer.init())
    for number in range(3):
        step.load(number)
        t.run(tf.summary.all_v2_summary_ops())
    t.run(writer.close())
    return sorted(logged(t)[0])

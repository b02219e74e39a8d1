"""What programs that write summaries share: their data, and their event files as text."""

import tempfile
import zlib
from pathlib import Path

import numpy as np

from tests.api.recorded_programs import or_refusal

_draws = np.random.RandomState(0)
VALUES = _draws.randn(3, 5).astype(np.float32)
IMAGES = _draws.randn(4, 2, 3, 3).astype(np.float32)
CLIPS = _draws.uniform(-1.2, 1.2, (4, 6, 2)).astype(np.float32)


def named(programs):
    return lambda program: programs.setdefault(program.__name__, program)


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


def outcome(tf, write):
    """Lines for what `write` gives and for each event in its folder, or the class of its error."""

    def lines(folder):
        yield repr(write(folder))
        for path in sorted(Path(folder).rglob("events.out.tfevents.*")):
            yield f"file in {path.parent.relative_to(folder)}"
            for event in tf.compat.v1.train.summary_iterator(str(path)):
                yield from _event(tf, event)

    with tempfile.TemporaryDirectory() as folder:
        return or_refusal(tf, lambda: "\n".join(lines(folder)))

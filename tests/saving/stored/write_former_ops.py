"""Store small graphs of the ops that plait reads as calls, with TensorFlow's answers.

Run it with TensorFlow 1.15, which still has all of them. Each graph takes on an early version,
in which none had been removed.
"""

import os
import zlib

import numpy as np
import tensorflow as tf
import tensorflow.contrib.seq2seq  # It registers GatherTree.
from tensorflow.python.framework import op_def_library, op_def_registry

draws = np.random.RandomState(0)


def f(*shape):
    return draws.randn(*shape).astype("float32")


def i(*shape, high=3):
    return draws.randint(0, high, shape).astype("int32")


def fixed(value, dtype=None):
    """An input that stays a constant."""
    return lambda: tf.constant(value, dtype)


LSTM = [f(2, 3), f(2, 2), f(2, 2), f(5, 8), f(2), f(2), f(2), f(8)]
GRU = [f(2, 3), f(2, 2), f(5, 4), f(5, 2), f(4), f(2)]
BOXES = [np.concatenate([f(6, 2) / 4, f(6, 2) / 4 + 2], 1), f(6), fixed(8)]
LEVELS, MARGINS = [0, 3, 100, 127], fixed([[0, 0], [1, 1], [1, 0], [0, 0]])
RANGE, RANGES = [np.float32(-0.7), np.float32(1.1)], [np.float32([-1, 0.2]), np.float32([0.5, 1])]
PLACES, SIZE = np.int64([[0, 0], [0, 1], [2, 0]]), np.int64([3, 2])
COLUMNS = [[PLACES], [np.array([b"a", b"bc", b""], object)], [SIZE], [np.int64(i(3, 2) - 1)]]
WINDOW, POOLED = [fixed([1, 2, 2, 1])] * 2, f(1, 2, 2, 1)
SAME = {"padding": "SAME"}
CONVOLVING = {"mode": "REFLECT", "strides": [1, 1, 1, 1], "padding": "VALID"}
CROSS = {"num_buckets": 0, "hash_key": 956888297470, "internal_type": tf.int64}
SEGMENTS = [f(3, 2), np.int32([1, 0, 1]), np.int32([0, 0, 2]), fixed(4)]
CASES = [
    ("AccumulateNV2", [[f(2), f(2)]], {"shape": [2]}),
    *(
        (
            "BatchNormWithGlobalNormalization",
            [f(1, 2, 1, 3), f(3), abs(f(3)), f(3), f(3)],
            {"variance_epsilon": 0.01, "scale_after_normalization": scale},
        )
        for scale in (False, True)
    ),
    ("BatchToSpace", [f(4, 2, 1, 1), fixed([[1, 0], [0, 0]])], {"block_size": 2}),
    ("BiasAddV1", [f(2, 3), f(3)], {}),
    ("Bucketize", [np.float32([[-1, 0, 0.5], [1, 7, np.nan]])], {"boundaries": [0.0, 1.0]}),
    ("Bucketize", [i(4)], {"boundaries": [0.5, 2.0]}),
    ("ConjugateTranspose", [(f(2, 3) * 1j + 1).astype("complex64"), fixed([1, 0])], {}),
    *(
        (
            "CTCBeamSearchDecoder",
            [f(7, 2, 3) * 3, np.int32([7, 4])],
            {"beam_width": 50, "top_paths": 2, "merge_repeated": merge},
        )
        for merge in (False, True)
    ),
    ("DeepCopy", [f(2)], {}),
    *(
        ("Dequantize", [fixed(np.array(LEVELS, q.as_numpy_dtype), q), *RANGE], {"mode": mode})
        for q in (tf.quint8, tf.qint8)
        for mode in ("MIN_COMBINED", "MIN_FIRST", "SCALED")
    ),
    ("Empty", [np.int32([2, 1])], {"dtype": tf.float32, "init": True}),
    ("FakeQuantWithMinMaxArgs", [f(9)], {"min": -0.6, "max": 1.0, "num_bits": 3}),
    ("FakeQuantWithMinMaxArgsGradient", [f(9), f(9)], {"min": -0.6, "max": 1.0}),
    ("FakeQuantWithMinMaxVars", [f(9), *RANGE], {"narrow_range": True}),
    ("FakeQuantWithMinMaxVars", [f(3), np.float32(0), np.float32(0)], {}),
    ("FakeQuantWithMinMaxVarsGradient", [f(3, 3), f(3, 3), *RANGE], {}),
    ("FakeQuantWithMinMaxVarsPerChannel", [f(5, 2), *RANGES], {"num_bits": 4}),
    ("FakeQuantWithMinMaxVarsPerChannelGradient", [f(5, 2), f(5, 2), *RANGES], {}),
    ("FusedPadConv2D", [f(1, 2, 3, 1), MARGINS, f(2, 2, 1, 2)], CONVOLVING),
    ("FusedResizeAndPadConv2D", [f(1, 2, 2, 1), fixed([3, 4]), MARGINS, f(2, 2, 1, 1)], CONVOLVING),
    ("GatherTree", [i(4, 2, 3, high=6), i(4, 2, 3), np.int32([5, 2]), np.int32(1)], {}),
    ("GRUBlockCell", GRU, {}),
    ("GRUBlockCellGrad", GRU + [f(2, 2) for _ in range(4)], {}),
    ("InplaceAdd", [f(3, 2), np.int32([2, -3]), f(2, 2)], {}),
    ("InplaceUpdate", [f(3, 2), np.int32([1]), f(1, 2)], {}),
    ("InTopK", [f(4, 3), i(4)], {"k": 2}),
    ("InvGrad", [f(2), f(2)], {}),
    ("LinSpace", [*RANGE, np.int32(4)], {}),
    ("LinSpace", [*RANGE, fixed(1)], {}),
    ("LSTMBlockCell", LSTM, {"use_peephole": True, "cell_clip": 0.3}),
    ("LSTMBlockCell", LSTM, {"cell_clip": -1.0}),
    *(
        ("LSTMBlockCellGrad", LSTM + [f(2, 2) for _ in range(8)], {"use_peephole": peeps})
        for peeps in (False, True)
    ),
    ("MatrixDiagPartV2", [f(3, 3), fixed([-1, 1]), fixed(0.0)], {}),
    ("MatrixDiagV2", [f(3, 3), fixed([-1, 1]), fixed(-1), fixed(-1), fixed(0.0)], {}),
    ("MatrixSetDiagV2", [f(3, 3), f(3, 3), fixed([-1, 1])], {}),
    ("MaxPoolGradV2", [POOLED, POOLED.max(keepdims=True), f(1, 1, 1, 1), *WINDOW], SAME),
    ("MaxPoolV2", [f(1, 3, 4, 1), *WINDOW], SAME),
    ("NonMaxSuppression", BOXES, {"iou_threshold": 0.7}),
    *(
        ("NonMaxSuppressionV4", [*BOXES, fixed(0.7), fixed(-1.0)], {"pad_to_max_output_size": pad})
        for pad in (False, True)
    ),
    ("ParallelDynamicStitch", [[np.int32([2, 0]), np.int32([1])], [f(2), f(1)]], {}),
    ("ReciprocalGrad", [f(2), f(2)], {}),
    ("Reverse", [f(2, 3), fixed([False, True])], {}),
    ("Reverse", [f(2, 3), np.array([True, False])], {}),
    ("SpaceToBatch", [f(1, 3, 2, 1), fixed([[1, 0], [0, 0]])], {"block_size": 2}),
    ("SparseCross", COLUMNS, {**CROSS, "hashed_output": False, "out_type": tf.string}),
    ("SparseCross", COLUMNS, {**CROSS, "hashed_output": True, "out_type": tf.int64}),
    ("SparseMatMul", [f(3, 2), f(3, 4)], {"transpose_a": True}),
    ("SparseSegmentMeanGrad", SEGMENTS, {}),
    ("SparseSegmentSqrtNGrad", SEGMENTS, {}),
    ("SparseSlice", [PLACES, f(3), SIZE, np.int64([0, 1]), np.int64([2, 5])], {}),
    ("TopK", [f(2, 4)], {"k": 2}),
    ("Xdivy", [np.float32([0, 0, 2]), np.float32([0, 2, 3])], {}),
    ("Xlogy", [np.float32([0, 2]), np.float32([0, 3])], {}),
]  # fmt: skip
DIFFERENTIATED = ("FakeQuantWithMinMaxVars", "FakeQuantWithMinMaxArgs", "LSTMBlockCell")


def add(index, name, inputs, attributes, stored):
    """The nodes of one case are under one scope. `out*` are answers, and `slope*` gradients."""
    feed, is_static = {}, name.startswith(("LSTM", "Matrix"))

    def tensor(value):
        if isinstance(value, list):
            return [tensor(item) for item in value]
        if callable(value):
            return value()
        dtype = tf.string if value.dtype == object else value.dtype
        placeholder = tf.placeholder(dtype, value.shape if is_static else [None] * value.ndim, "in")
        feed[placeholder] = value
        return placeholder

    definition, library = op_def_registry.get_registered_ops()[name], op_def_library.OpDefLibrary()
    library.add_op(definition)
    defaults = {
        a.name: None for a in definition.attr if a.HasField("default_value") and a.type != "type"
    }
    attributes = {**defaults, **attributes}
    with tf.name_scope(f"{name}_{index}"):
        arguments = {port.name: tensor(x) for port, x in zip(definition.input_arg, inputs)}  # noqa: B905
        results = tf.nest.flatten(library.apply_op(name, **arguments, **attributes))
        outputs = [tf.identity(result, "out") for result in results]
    with tf.Session() as session:
        answers = dict(zip(outputs, session.run(outputs, feed)))  # noqa: B905
        if name in DIFFERENTIATED:
            with tf.Graph().as_default(), tf.Session() as other:
                tf.import_graph_def(session.graph_def, name="")
                find = other.graph.get_tensor_by_name
                slopes = tf.gradients(find(outputs[-1].name) ** 2, [find(x.name) for x in feed])
                slopes = other.run(slopes, {x.name: value for x, value in feed.items()})
            stored.update({f"{x.op.name}/slope": y for x, y in zip(feed, slopes)})  # noqa: B905
    for key, value in {**feed, **answers}.items():
        stored[key.op.name] = np.asarray(value)


def main():
    stored, whole = {}, tf.GraphDef()
    for index, case in enumerate(CASES):
        with tf.Graph().as_default() as graph:
            tf.import_graph_def(tf.GraphDef(versions={"producer": 6}))
            add(index, *case, stored)
        whole.node.extend(graph.as_graph_def().node)
    whole.versions.producer = 134
    folder = os.path.dirname(os.path.abspath(__file__))
    for name, value in stored.items():
        node = whole.node.add(name=f"stored/{name}", op="Const")
        node.attr["value"].tensor.CopyFrom(tf.make_tensor_proto(value))
    with open(os.path.join(folder, "former_ops.pb.zlib"), "wb") as file:
        file.write(zlib.compress(whole.SerializeToString()))


if __name__ == "__main__":
    main()

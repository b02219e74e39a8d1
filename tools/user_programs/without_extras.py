"""Uses each optional feature, which must name the extra that it needs."""

import tensorflow as tf
from tensorflow_fold.util import proto_tools


def start_horovod():
    import horovod.tensorflow as hvd

    hvd.init()


FEATURES = {
    "image": lambda: tf.io.encode_jpeg(tf.zeros([1, 1, 3], tf.uint8)),
    "keras": lambda: tf.keras.Sequential(),
    "mpi": start_horovod,
    "protos": lambda: proto_tools.import_proto_file("tree.proto"),
    "special": lambda: tf.math.erfinv(0.5),
}
for extra, use in FEATURES.items():
    try:
        use()
    except (ImportError, tf.errors.UnimplementedError) as error:
        print(extra if f"pip install 'plait[{extra}]'" in str(error) else error, end=" ")

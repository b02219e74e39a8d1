"""What a type checker must see. This file is checked, and never run."""

from typing import assert_type

import plait as tf
import plait.compat.v1 as v1
import plait.compat.v2 as v2
import plait.fold as td

x = assert_type(tf.constant([[1.0]]), tf.Tensor)
assert_type(tf.nn.relu(tf.matmul(x, x)).shape, tf.TensorShape)
assert_type(tf.data.Dataset.range(3).batch(2), tf.data.Dataset)
assert_type(v1.placeholder(v2.float32), tf.Tensor)
assert_type(td.Scalar() >> td.Function(tf.square), td.Block)
print(tf.keras.layers.Dense, tf.losses.Huber, tf.metrics.Mean, tf.raw_ops.MatMul)
print(tf.no_such_name)  # type: ignore[attr-defined]

from tests.commands import output_of

CHECK = """
import importlib
import tensorflow as tf

dataset = tf.data.Dataset.range(3).batch(2)
for value in (dataset, iter(dataset), tf.constant(1), tf.Variable(1)):
    kind = type(value)
    assert getattr(importlib.import_module(kind.__module__), kind.__name__) is kind
    print(kind.__module__)
"""


def test_libraries_can_tell_values_by_their_modules():
    places = ["data.ops.dataset_ops", "data.ops.iterator_ops", "framework.ops", "ops.variables"]
    assert output_of("python", "-c", CHECK).split() == [f"tensorflow.python.{x}" for x in places]

"""Store TensorFlow's answers to the samples of op records.

Run it with a Python that has TensorFlow 2.22: `python tests/ops/record_tensorflow.py FAMILY...`.
"""

import inspect
import os
import sys
from pathlib import Path

# oneDNN's kernels skip some of the checks that TensorFlow's own make.
os.environ.update(TF_ENABLE_ONEDNN_OPTS="0", TF_CPP_MIN_LOG_LEVEL="3")
sys.path.insert(0, str(Path(__file__).parents[2]))

import numpy as np
import tensorflow as tf
from tensorflow.python.framework import op_def_registry

from tests.ops.harness import as_array, load_family, save_answers

RENAMED = dict.fromkeys(
    ["reduction_indices", "squeeze_dims", "dim", "split_dim", "concat_dim", "dimension"], "axis"
) | {"t": "x", "e": "y", "input": "condition"}


def tensor(value):
    array = as_array(value)
    return tf.constant(array, tf.string if array.dtype == object else None)


def apply(name, sample):
    definition = op_def_registry.get(name)
    function = getattr(tf.raw_ops, name)
    # `raw_ops` renames a few inputs and attributes.
    parameters = list(inspect.signature(function).parameters)
    arguments = {
        key if key in parameters else RENAMED[key]: value
        for key, value in sample.attributes.items()
    }
    for port, value in zip(definition.input_arg, sample.inputs, strict=True):
        parameter = port.name if port.name in parameters else RENAMED[port.name]
        is_list = port.number_attr or port.type_list_attr
        arguments[parameter] = [tensor(item) for item in value] if is_list else tensor(value)
    result = function(**arguments)
    outputs = [] if result is None else tf.nest.flatten(result)
    return [np.array(x.numpy(), object if x.dtype == tf.string else None) for x in outputs]


def record_family(family):
    """Returns the samples on which TensorFlow contradicts their record."""
    answers, complaints = {}, []
    for record in load_family(family):
        if op_def_registry.get(record.op) is None:
            continue
        for sample in (*record.samples, *record.bad):
            is_stated = sample.outputs is not None or sample.error is not None
            if is_stated or not record.for_sample(sample).tensorflow:
                continue
            try:
                answer = apply(record.op, sample)
            except Exception as error:
                if sample in record.bad:
                    answers[sample.key(record.op)] = type(error).__name__
                else:
                    complaints.append(f"{record.op} {sample} fails: {str(error)[:300]}")
                continue
            if sample in record.bad:
                complaints.append(f"{record.op} {sample} is listed as bad, but succeeds.")
            else:
                answers[sample.key(record.op)] = answer
    if answers:
        save_answers(family, answers)
    print(f"{family}: {len(answers)} answers from TensorFlow {tf.__version__}")
    return complaints


if __name__ == "__main__":
    found = [line for family in sys.argv[1:] for line in record_family(family)]
    sys.exit("\n".join(found) if found else 0 if sys.argv[1:] else __doc__)

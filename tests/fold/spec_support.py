"""Short ways to run blocks, for the tests of Fold's documented behaviour."""

import contextlib
import inspect
import sys

import numpy as np

import plait.compat.v1 as tf
import plait.fold as td

FLOAT = td.TensorType(())
INT = td.TensorType((), "int32")
OBJECT = td.PyObjectType()
VOID = td.VoidType()


@contextlib.contextmanager
def started():
    """A default session whose variables are initialized."""
    with tf.Session() as session:
        session.run(tf.global_variables_initializer())
        yield session


def values(block, *examples):
    """What the block gives for each example, as Python values."""
    with tf.Session() as session:
        return [block.eval(example, session=session, tolist=True) for example in examples]


def value(block, example):
    return values(block, example)[0]


def fetch(compiler, fetches, examples, feeds=None):
    with started() as session:
        return session.run(fetches, compiler.build_feed_dict(examples) | (feeds or {}))


def outputs(block, examples, feeds=None):
    """The output tensors for one batch, as lists."""
    compiler = td.Compiler.create(block)
    return lists(fetch(compiler, compiler.output_tensors, examples, feeds))


def lists(arrays):
    return [array.tolist() for array in arrays]


def dense_gradients(loss, sources):
    return [tf.convert_to_tensor(gradient) for gradient in tf.gradients(loss, sources)]


def numbers():
    return td.Map(td.Scalar())


def pair():
    return td.Record((td.Scalar(), td.Scalar()))


def constant(number):
    return td.FromTensor(np.array(number, "float32"))


def negate():
    return td.Function(tf.negative)


def digits():
    """Appends a digit to a number, so that a result spells out the order of its making."""
    return td.Function(lambda number, digit: 10 * number + digit)


def watched(calls):
    """The identity on scalars, which notes the rows of each call."""

    def note(rows):
        calls.append(rows.tolist())
        return rows

    def function(rows):
        seen = tf.py_func(note, [rows], rows.dtype)
        seen.set_shape([None])
        return seen

    return function


def nested(combine):
    """For a number, or a pair of such examples, which `combine` joins."""
    tree = td.ForwardDeclaration(OBJECT, FLOAT)
    cases = {False: td.Scalar(), True: td.Record((tree(), tree())) >> combine}
    block = td.OneOf(lambda example: isinstance(example, tuple | list), cases)
    tree.resolve_to(block)
    return block


def message_of(error):
    """All that a traceback would say about an exception itself."""
    return "\n".join([str(error), *getattr(error, "__notes__", [])])


@contextlib.contextmanager
def spare_frames(count):
    limit = sys.getrecursionlimit()
    sys.setrecursionlimit(len(inspect.stack(0)) + count)
    try:
        yield
    finally:
        sys.setrecursionlimit(limit)

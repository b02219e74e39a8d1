"""Adds up the leaves of a batch of trees with Fold."""

import tensorflow as tf
import tensorflow_fold as td

tree = td.ForwardDeclaration(td.PyObjectType(), td.TensorType([]))
pair = td.Record((tree(), tree())) >> td.Function(tf.add)
total = td.OneOf(lambda node: isinstance(node, tuple), {True: pair, False: td.Scalar()})
tree.resolve_to(total)
compiler = td.Compiler.create(total)

with tf.Session() as session:
    feeds = compiler.build_feed_dict([1, (2, 3), ((4, 5), (6, (7, 8)))])
    print(session.run(compiler.output_tensors[0], feeds).tolist())

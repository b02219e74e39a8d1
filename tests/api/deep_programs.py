"""The functions that only TensorFlow's private modules have: see `recorded_programs`."""

import contextlib
import functools
import io
import itertools
import os
import tempfile

import numpy as np

from tests.api.session_programs import deep, in_session, numbers


def generated(v1, session):
    nn, math, arrays = (deep(v1, f"ops.gen_{x}_ops") for x in ("nn", "math", "array"))
    x, window = v1.constant(numbers(1, 4, 4, 2)), [1, 2, 2, 1]
    pooled = nn.max_pool(x, window, window, "VALID", "NHWC", "pool")
    values = [
        nn.relu_grad(x * 2, x),
        nn.max_pool_grad(x, pooled, pooled, window, window, "VALID"),
        nn.conv2d(x, numbers(2, 2, 2, 3), [1] * 4, "SAME", True),
        math.mat_mul(x[0, 0], x[0, 1], True, name=None),
        math._sum(x, [1, 2], keep_dims=True),
        arrays.concat_v2([x, x], 1),
        deep(v1, "ops.math_ops").tanh_grad(x, x),
    ]
    return pooled.op.name, session.run(values)


def graphs(v1, session):
    ops, count = deep(v1, "framework.ops"), v1.Variable(0)
    after = deep(v1, "ops.control_flow_ops").with_dependencies([count.assign_add(2)], 5.0)
    tensors = ops.convert_n_to_tensor([1, 2], v1.float32, "n")
    session.run(count.initializer)
    names = [ops.strip_name_scope(x, "a") for x in ("a/b", "^a/b", "ab/c")]
    names += [ops.prepend_name_scope(x, "s") for x in ("b", "^b")]
    is_resource = deep(v1, "ops.resource_variable_ops").is_resource_variable
    kinds = [is_resource(count), is_resource(v1.Variable(0, use_resource=True))]
    values = session.run([after, tensors]), session.run(count)
    return after.op.name, tensors[1].op.name, names, str(kinds), values


def shapes(v1, session):
    module, utils = deep(v1, "framework.tensor_shape"), deep(v1, "layers.utils")
    as_shape = deep(v1, "framework.tensor_util").constant_value_as_shape
    found = [module.scalar(), module.vector(2), module.matrix(None, 3), module.unknown_shape(2)]
    found += [
        as_shape(v1.shape(v1.placeholder("float", [None, 3]))),
        as_shape(v1.constant([-1, 2])),
    ]
    found += [as_shape(v1.placeholder("int32", [3]))]
    cases = list(itertools.product([7, 8], [2, 3], ["same", "valid", "full"], [1, 2, 3]))
    rules = utils.conv_output_length, utils.conv_input_length, utils.deconv_output_length
    sizes = np.array([[rule(*case) for case in cases] for rule in rules], np.int32)
    layout = utils.convert_data_format("channels_first", 5)
    return [str(shape.as_list()) for shape in found], sizes, layout


def cells(v1, session):
    core, x = deep(v1, "contrib.rnn.python.ops.core_rnn_cell"), v1.constant(numbers(2, 3))
    y = core._linear([x, x], 4, True, kernel_initializer=v1.constant_initializer(numbers(6, 4)))
    zeros = deep(v1, "ops.rnn_cell_impl")._zero_state_tensors((2, [3]), 4, v1.float32)
    session.run(v1.global_variables_initializer())
    return [variable.name for variable in v1.global_variables()], session.run([y, zeros])


def arguments(v1, session):
    def function(a, b, c=1, **others):
        pass

    utils = deep(v1, "util.function_utils")
    partials = [function, functools.partial(function, 1), functools.partial(function, b=1)]
    spec = deep(v1, "util.tf_inspect").getargspec(function)
    return [str(utils.fn_args(x)) for x in partials], str(utils.has_kwargs(function)), str(spec)


def frozen(v1, session):
    x = v1.placeholder("float", [None, 2], "x")
    weights, bias = v1.Variable(numbers(2, 3), name="w"), v1.Variable(1.5)
    v1.add(x @ weights, bias, name="y")
    session.run(v1.global_variables_initializer())
    results, printed = [], io.StringIO()
    with tempfile.TemporaryDirectory() as folder:
        saved = v1.train.Saver().save(session, os.path.join(folder, "model"))
        text = v1.train.write_graph(session.graph_def, folder, "graph.pbtxt")
        freeze, target = deep(v1, "tools.freeze_graph").freeze_graph, os.path.join(folder, "out")
        for source, meta in ((text, None), ("", saved + ".meta")):
            with v1.Graph().as_default():
                options = {"input_meta_graph": meta}
                freeze(source, "", bool(meta), saved, "y", "", "", target, True, "", **options)
            data = deep(v1, "lib.io.file_io").read_file_to_string(target, binary_mode=True)
            with v1.Graph().as_default(), v1.Session() as other:
                v1.import_graph_def(v1.GraphDef.FromString(data), name="")
                results.append(other.run("y:0", {"x:0": numbers(2, 2)}))
        with contextlib.redirect_stdout(printed):
            show = deep(v1, "tools.inspect_checkpoint").print_tensors_in_checkpoint_file
            show(saved, "Variable", False)
            show(saved, "", False, True, count_exclude_pattern="V")
    return results, printed.getvalue()


def batches(v1, session):
    mnist = deep(v1, "contrib.learn.python.learn.datasets.mnist")
    images, labels = np.arange(20, dtype=np.uint8).reshape(5, 2, 2, 1) * 13, np.arange(5)
    seeded = mnist.DataSet(images, mnist.dense_to_one_hot(labels, 5), seed=3)
    results = [seeded.next_batch(size) for size in (2, 2, 2, 4, 5, 1)]
    v1.set_random_seed(7)
    raw = mnist.DataSet(images, labels.astype(np.uint8), dtype=v1.uint8, reshape=False)
    results += [raw.next_batch(3, shuffle=shuffle) for shuffle in (True, False, True, True)]
    return results, str([seeded.epochs_completed, raw.epochs_completed])


def fans(v1, session):
    shapes = [], [3], (2, 3), [2, 3, 4, 5], v1.TensorShape([2, 3, 4])
    modules = deep(v1, "ops.init_ops"), deep(v1, "ops.init_ops_v2")
    return str([[*map(int, module._compute_fans(x))] for module in modules for x in shapes])


PROGRAMS = {
    program.__name__: in_session(program)
    for program in (generated, graphs, shapes, cells, arguments, frozen, batches, fans)
}

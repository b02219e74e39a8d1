"""Graphs, operations and sessions, as programs that search and edit their graphs use them."""

import numpy as np

from tests.api.version1.outcomes import collector

PROGRAMS, program = collector()


@program
def absolute_scopes(tf):
    with tf.name_scope("a"), tf.name_scope("b/c/"):
        yield tf.constant(1).name, tf.get_default_graph().unique_name("net")
        with tf.name_scope(None):
            yield tf.constant(1, name="top").name
    with tf.name_scope("op") as scope:
        yield tf.identity(1, name=scope).name
    with tf.op_scope([], None, "old") as scope, tf.container("ignored"):
        yield scope
    with tf.name_scope("a"), tf.variable_scope(tf.VariableScope(True, "G"), reuse=False):
        yield tf.get_default_graph().get_name_scope(), tf.get_variable_scope().reuse


@program
def variables_found_by_their_ops(tf):
    graph, session = tf.get_default_graph(), tf.get_default_session()
    with tf.variable_scope("G"):
        weight = tf.get_variable("weight", initializer=tf.ones([2]))
        tf.Variable(0.0, name="lod", trainable=False)
    yield [(op.name, op.type) for op in graph.get_operations() if op.type.startswith("Var")]
    found = graph.get_operation_by_name("G/weight").outputs[0]
    with tf.name_scope("G/weight/"), tf.control_dependencies(None):
        test = tf.is_variable_initialized(weight)
        setter = tf.assign(found, tf.placeholder(found.dtype, found.shape, "new_value"), name="set")
    yield test.name, setter.name, session.run(test), found.dtype, weight.initializer.type
    session.run(setter, {setter.op.inputs[1]: [3, 4]})
    yield session.run(graph.get_tensor_by_name("G/weight/read:0")), weight.eval()
    weight.load([5, 6])
    yield session.run("G/weight:0"), lambda: graph.get_tensor_by_name("G/weight/none:0")


@program
def operations(tf):
    x, w = tf.placeholder(tf.float32, [None, 2], "x"), tf.ones([1, 2], name="w")
    with tf.control_dependencies([tf.no_op(name="first")]):
        y = tf.matmul(x, w, transpose_b=True, name="y")
    op = y.op
    yield op.type, [t.name for t in op.inputs], op.control_inputs, len(op.inputs), y.value_index
    yield op.get_attr("transpose_b"), op.get_attr("T"), op.node_def.op, list(op.node_def.input)
    yield x.consumers(), op.op_def.name, [a.name for a in op.op_def.input_arg]
    yield op.colocation_groups(), len(op.traceback) > 0, x.op.get_attr("shape").dim[1].size
    yield op._id > x.op._id, x.shape.as_proto().dim[0].size, lambda: op.get_attr("none")
    yield 'op: "MatMul"' in str(op), x.graph.graph_def_versions.producer > 0
    yield op.op_def.is_stateful, tf.random_normal([]).op.inputs[0].graph is x.graph


@program
def created_by_type(tf):
    graph, x = tf.get_default_graph(), tf.constant([1.0, 2.0])
    old = tf.reduce_sum(x, 0, keepdims=True).op
    attributes = dict(old.node_def.attr)
    new = graph.create_op(old.type, [x * 2, old.inputs[1]], name="again", attrs=attributes)
    yield new, new.outputs, lambda: graph.create_op("Unheard", [x])


@program
def finalized(tf):
    graph, x = tf.get_default_graph(), tf.constant(1)
    graph.finalize()
    yield graph.finalized, lambda: x + 1, lambda: tf.add_to_collection("k", 1)
    graph._unsafe_unfinalize()
    yield x + 1
    graph.prevent_fetching(x.op)
    yield graph.is_fetchable(x)


@program
def devices(tf):
    def choose(op):
        return "/cpu:0" if op.type == "VariableV2" else "/gpu:1"

    with tf.device(choose):
        v = tf.Variable(1.0)
        yield v.device, (v * 2).device
        with tf.device(None):
            yield tf.constant(1).device
    with tf.device("/job:a"), tf.device("/gpu:0"):
        yield tf.constant(1).device
    with tf.device(lambda op: "/cpu:0" if op.node_def.op == "Const" else op.device):
        yield tf.constant(1).device, tf.no_op().device
    with tf.device(v.device), tf.colocate_with(v), v.graph.colocate_with(v.op):
        yield tf.constant(1, name="beside").name
    spec = tf.DeviceSpec(job="a")
    spec.merge_from(tf.DeviceSpec(device_type="GPU", device_index=1))
    yield spec.to_string()


@program
def configuration(tf):
    config = tf.ConfigProto(allow_soft_placement=True, device_count={"GPU": 0})
    config.gpu_options.allow_growth = True
    config.gpu_options.visible_device_list = ""
    config.graph_options.place_pruned_graph = True
    config.graph_options.optimizer_options.global_jit_level = tf.OptimizerOptions.ON_1
    config.graph_options.rewrite_options.layout_optimizer = 2
    options = tf.RunOptions(
        trace_level=tf.RunOptions.FULL_TRACE, report_tensor_allocations_upon_oom=True
    )
    metadata = tf.RunMetadata()
    with tf.Session(config=config) as session:
        yield session.run(tf.constant(2), options=options, run_metadata=metadata)
        yield session.list_devices()[0].device_type, metadata.step_stats.ByteSize() >= 0


@program
def default_session_kept_open(tf):
    session = tf.Session()
    session._default_session = session.as_default()
    session._default_session.enforce_nesting = False
    session._default_session.__enter__()
    yield tf.get_default_session() is session, session._closed
    session._default_session.__exit__(None, None, None)


@program
def collections(tf):
    graph = tf.get_default_graph()
    tf.add_to_collections(["a", "b", "a"], 1)
    tf.add_to_collection("a", tf.constant(2, name="s/c"))
    tf.get_collection("b").append(5)
    tf.get_collection_ref("b").append(6)
    yield tf.get_collection("a"), tf.get_collection("a", "s"), tf.get_collection("b")
    graph.clear_collection("a")
    yield graph.get_all_collection_keys(), tf.get_collection("none")


@program
def partial_runs(tf):
    session = tf.get_default_session()
    a, b = tf.placeholder(tf.float32, []), tf.placeholder(tf.float32, [])
    count = tf.Variable(0.0)
    noise = tf.random_uniform([])
    first = a * 2 + tf.assign_add(count, 1)
    second, same = first * b, noise + 0
    session.run(count.initializer)
    handle = session.partial_run_setup([first, second, noise, same], [a, b])
    value, drawn = session.partial_run(handle, [first, noise], {a: 3})
    yield value, session.partial_run(handle, {"k": second}, {b: value})["k"]
    yield session.partial_run(handle, same) == drawn, session.run(count)
    yield lambda: session.partial_run(handle, first)
    for fetch, feeds in ((second, {a: 1}), (same, {}), (first, {a: 1, count: 2})):
        handle = session.partial_run_setup([first, second], [a, b])
        yield lambda: session.partial_run(handle, fetch, feeds)


@program
def a_step_trained_in_parts(tf):
    session = tf.get_default_session()
    x, reward = tf.placeholder(tf.float32, [None]), tf.placeholder(tf.float32, [])
    w = tf.Variable(0.5)
    states = tf.scan(lambda s, item: tf.tanh(s * w + item), x)
    step = tf.train.GradientDescentOptimizer(0.1).minimize(states[-1] * reward)
    with tf.control_dependencies([step]):
        step = tf.constant(0)
    session.run(w.initializer)
    for _ in range(2):
        handle = session.partial_run_setup([states, step], [x, reward])
        yield session.partial_run(handle, states, {x: [1, -1, 0.5]})
        yield session.partial_run(handle, step, {reward: 2}), session.run(w)


@program
def sparse_feeds(tf):
    run = tf.get_default_session().run
    triple = np.array([[0, 1], [1, 0]], np.int32), np.array([2.0, 3.0]), (2, 2)
    for shape in (None, [None, 2], tf.constant([2, 2], tf.int64), np.int64([2, 2])):
        x = tf.sparse_placeholder(tf.float32, shape)
        product = tf.sparse_tensor_dense_matmul(x * 2, tf.ones([2, 1]))
        yield run(product, {x: triple}), run(x, {x: tf.SparseTensorValue(*triple)})
    kept = tf.sparse_retain(x, tf.cast(tf.floor([1.5, 0.5]), tf.bool)) * (1.0 / 0.5)
    yield kept.eval({x: triple}).values, lambda: run(x), lambda: run(x, {x: np.eye(2)})


@program
def a_network_that_is_built_again_and_again(tf):
    """Each copy's variables and outputs are found by name, under absolute scopes."""
    graph = tf.get_default_graph()

    def build(x):
        weight = tf.get_variable("weight", [2, 2], initializer=tf.initializers.ones()) * 0.5
        lod = tf.cast(tf.get_variable("lod", initializer=np.float32(1), trainable=False), x.dtype)
        with tf.variable_scope("Inner"):
            late = lambda: x @ tf.get_variable("late", initializer=np.eye(2, dtype="f"))  # noqa: E731
            return tf.cond(lod > 0, late, lambda: x @ weight)

    for _ in range(2):
        with tf.name_scope(None):
            scope = graph.unique_name("G", mark_as_used=True)
        absolute = tf.VariableScope(name=scope, reuse=False)
        with tf.variable_scope(absolute, auxiliary_name_scope=False), tf.name_scope(scope + "/"):
            with tf.control_dependencies(None):
                template = build(tf.placeholder(tf.float32, name="x"))
            yield tf.get_variable_scope().name, graph.get_name_scope(), template.shape.ndims
        yield tf.global_variables(scope + "/"), tf.trainable_variables(scope + "/")
        with tf.variable_scope(absolute, reuse=True, auxiliary_name_scope=False):
            with tf.name_scope("G"):
                y = tf.identity(build(tf.ones([1, 2])), name="out")
            yield y.name, y
    own = [op for op in graph.get_operations() if op.name.startswith("G/")]
    yield [op.outputs[0].shape for op in own if op.type.startswith("Variable")]
    yield [op.name for op in own if op.type == "Placeholder"]
    yield [v.initializer.inputs[1].shape for v in tf.global_variables("G/")]


@program
def sizes_that_are_whole_floats(tf):
    x = tf.placeholder(tf.float32, [None, 4 / 2])
    yield x.shape, tf.zeros([4 / 2]), x.shape[1] * 2.0
    yield x._rank(), x._shape_tuple(), x._shape_as_list()
    v = tf.get_variable("v", [6 / 2])
    yield v.shape, v._ref().name, v._shared_name

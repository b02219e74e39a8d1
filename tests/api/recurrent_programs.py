"""Version 1's recurrent cells and the functions that run them: see `recorded_programs`."""

import copy
from types import SimpleNamespace

import numpy as np

from tests.api.session_programs import contrib, deep, in_session, listing, numbers, outcome

LENGTHS = np.array([4, 1, 3], np.int32)
SEQUENCES = numbers(3, 5, 2)


def model(build):
    """The variables, results and gradients of `build`, on sequences of open sizes."""

    @in_session
    def program(v1, session):
        x, n = v1.placeholder(v1.float32, [None, None, 2]), v1.placeholder(v1.int32, [None])
        given = SimpleNamespace(v1=v1, x=x, n=n, steps=v1.unstack(x[:, :4], 4, 1))
        given.rnn, given.contrib = contrib(v1).rnn, contrib(v1)
        outputs = v1.nest.flatten(build(given))
        texts = [output for output in outputs if isinstance(output, str)]
        outputs = [
            output.stack() if isinstance(output, v1.TensorArray) else output
            for output in outputs
            if not isinstance(output, str)
        ]
        variables = v1.trainable_variables()
        session.run(v1.global_variables_initializer())
        starts = [value.flat[0] for value in session.run(variables) if is_constant(value)]
        for index, variable in enumerate(variables):
            value = numbers(int(np.prod(variable.shape.as_list())), phase=index + 1.0) * 0.7
            variable.load(value.reshape(variable.shape.as_list()), session)
        smooth = [v1.reduce_sum(v1.sin(y)) for y in outputs if y.dtype.is_floating]
        slopes = v1.gradients(smooth, [x, *variables]) if smooth and "forward" not in texts else []
        # One number stands for each gradient, to keep the answers small.
        digests = [
            v1.reduce_sum(flat * v1.cos(v1.to_float(v1.range(v1.size(flat)))))
            for flat in (v1.reshape(slope, [-1]) for slope in slopes if slope is not None)
        ]
        values = session.run([outputs, digests], {x: SEQUENCES, n: LENGTHS})
        return [listing(v1.global_variables()), texts, starts, values]

    return program


def is_constant(value):
    return (value.size != 1 and np.ptp(value) == 0) or value.ndim == 0


def looped(make):
    return model(lambda t: t.v1.nn.dynamic_rnn(make(t.rnn), t.x, t.n, dtype="float32"))


def unrolled(make):
    return model(lambda t: t.rnn.static_rnn(make(t.rnn), t.steps, dtype="float32"))


CELLS = {
    "plain": lambda r: r.BasicRNNCell(3),
    "gru": lambda r: r.GRUCell(3),
    "lstm": lambda r: r.BasicLSTMCell(3),
    "joined_lstm": lambda r: r.BasicLSTMCell(3, state_is_tuple=False),
    "peepholes": lambda r: r.LSTMCell(3, True, 0.3, num_proj=2, proj_clip=0.1),
    "shards": lambda r: r.LSTMCell(3, num_proj=2, num_unit_shards=2, num_proj_shards=2),
    "stack": lambda r: r.MultiRNNCell([r.LSTMCell(2), r.ResidualWrapper(r.GRUCell(2))]),
    "repeated": lambda r: r.MultiRNNCell([r.GRUCell(2)] * 2),
    "device": lambda r: r.DeviceWrapper(r.DropoutWrapper(r.GRUCell(3)), "/cpu:0"),
    "block": lambda r: r.LSTMBlockCell(3),
    "clipped_block": lambda r: r.LSTMBlockCell(3, 0.5, 0.2, True),
    "gru_block": lambda r: r.MultiRNNCell([r.GRUBlockCell(3), r.GRUBlockCellV2(cell_size=2)]),
    "layer_norm": lambda r: r.LayerNormBasicLSTMCell(5, norm_gain=0.5, norm_shift=0.1),
    "no_layer_norm": lambda r: r.LayerNormBasicLSTMCell(3, layer_norm=False),
    "coupled": lambda r: r.CoupledInputForgetGateLSTMCell(3, True, None, 2, 0.2, 2),
    "coupled_norm": lambda r: r.CoupledInputForgetGateLSTMCell(5, layer_norm=True),
    "nas": lambda r: r.NASCell(3, 2, True),
    "update_gate": lambda r: r.UGRNNCell(3),
    "simple": lambda r: r.SRUCell(3),
    "independent": lambda r: r.IndRNNCell(3),
    "projections": lambda r: r.OutputProjectionWrapper(
        r.InputProjectionWrapper(r.GRUCell(3), 4), 2
    ),
    "attention": lambda r: r.AttentionCellWrapper(r.BasicLSTMCell(3), 2, 4, 5),
    "joined_attention": lambda r: r.AttentionCellWrapper(r.GRUCell(3), 2, state_is_tuple=False),
    "highway": lambda r: r.HighwayWrapper(r.GRUCell(2), False),
    "coupled_highway": lambda r: r.MultiRNNCell([r.HighwayWrapper(r.GRUCell(2))]),
}
PROGRAMS = {f"looped_{name}": looped(make) for name, make in CELLS.items()}
PROGRAMS.update(
    (f"unrolled_{name}", unrolled(CELLS[name]))
    for name in ("stack", "layer_norm", "projections", "attention", "highway")
)


def modelled(build, programs=PROGRAMS):
    programs[build.__name__] = model(build)


@modelled
def time_major_from_a_state(t):
    cell = t.rnn.LSTMCell(2, name="named")
    state = t.rnn.LSTMStateTuple(t.x[:, 0], t.x[:, 1])
    inputs = t.v1.transpose(t.x, [1, 0, 2])
    outputs, state = t.v1.nn.dynamic_rnn(cell, inputs, None, state, time_major=True, scope="a")
    return outputs, state, str(outputs.shape.as_list()), type(state).__name__, listing(cell.weights)


@modelled
def empty_and_overlong_sequences(t):
    return t.v1.nn.dynamic_rnn(t.rnn.GRUCell(2), t.x, t.n * 3 - 3, dtype="float32")


@modelled
def both_directions(t):
    cells = t.rnn.GRUCell(2), t.rnn.LSTMCell(3)
    return t.v1.nn.bidirectional_dynamic_rnn(*cells, t.x, t.v1.to_int64(t.n), dtype="float32")


@modelled
def one_cell_in_both_directions(t):
    cell = t.rnn.GRUCell(2)
    return t.v1.nn.bidirectional_dynamic_rnn(cell, cell, t.x, dtype="float32")


@modelled
def unrolled_in_both_directions(t):
    cells = t.rnn.GRUCell(2), t.rnn.LSTMCell(3)
    return t.rnn.static_bidirectional_rnn(*cells, t.steps, dtype="float32", sequence_length=t.n)


@modelled
def stacked_directions(t):
    def cells():
        return [t.rnn.GRUCell(2), t.rnn.GRUCell(1)]

    options = {"dtype": "float32", "sequence_length": t.n}
    return (
        t.rnn.stack_bidirectional_dynamic_rnn(cells(), cells(), t.x, **options),
        t.rnn.stack_bidirectional_rnn(cells(), cells(), t.steps[:2], dtype="float32", scope="s"),
    )


@modelled
def fused_cells(t):
    inputs, options = t.v1.transpose(t.x, [1, 0, 2]), {"dtype": t.x.dtype, "sequence_length": t.n}
    fused = t.rnn.LSTMBlockFusedCell(2, use_peephole=True)
    return (
        fused(inputs, **options),
        fused(inputs, (t.x[:, 0], t.x[:, 1])),
        t.rnn.TimeReversedFusedRNN(t.rnn.LSTMBlockFusedCell(2))(inputs, **options),
        t.rnn.FusedRNNCellAdaptor(t.rnn.GRUCell(2), True)(inputs, **options),
        t.rnn.FusedRNNCellAdaptor(t.rnn.GRUCell(2))(t.steps, dtype="float32", scope="list"),
        listing(fused.weights),
    )


@modelled
def convolutions(t):
    images = t.v1.reshape(t.v1.tile(t.x, [1, 1, 3]), [3, 5, 3, 2, 1])
    cell = t.rnn.Conv2DLSTMCell(input_shape=[3, 2, 1], output_channels=1, kernel_shape=[2, 2])
    line = t.rnn.ConvLSTMCell(1, [3, 2], 1, [3], use_bias=False)
    return (
        t.v1.nn.dynamic_rnn(cell, images, dtype="float32"),
        t.v1.nn.dynamic_rnn(line, images[..., 0], t.n, dtype="float32"),
    )


@modelled
def raw_loop(t):
    cell, rows = t.rnn.LSTMCell(2), t.v1.shape(t.x)[0]

    def loop(time, output, state, total):
        if output is None:
            return time >= t.n, t.x[:, 0], cell.zero_state(rows, "float32"), None, t.x[:, 1]
        return time >= t.n, t.v1.layers.dense(output, 2), state, output, total + output

    return t.v1.nn.raw_rnn(cell, loop)


@modelled
def stepped_by_hand(t):
    cell = t.rnn.MultiRNNCell([t.rnn.BasicLSTMCell(2) for _ in range(2)])
    state = cell.zero_state(3, "float32")
    with t.v1.variable_scope("RNN"):
        for time, step in enumerate(t.steps):
            if time:
                t.v1.get_variable_scope().reuse_variables()
            output, state = cell(step, state)
    return output, state


@modelled
def cells_of_ones_own(t):
    linear = deep(t.v1, "contrib.rnn.python.ops.core_rnn_cell")._linear

    class Bare(t.rnn.RNNCell):
        state_size = output_size = property(lambda self: self.units)

        def __init__(self, units):
            self.units = units

        def __call__(self, inputs, state, scope=None):
            with t.v1.variable_scope(scope or "bare"):
                output = t.v1.tanh(linear([inputs, state], self.units, True))
                return t.v1.layers.dense(output, 2), t.v1.layers.dense(output, 2)

    class Paired(t.rnn.RNNCell):
        state_size, output_size = 2, (2, t.v1.TensorShape([]))

        def call(self, inputs, state):
            state = t.v1.layers.dense(inputs["a"] + inputs["b"] * state, 2)
            return (state, state[:, 0] * t.v1.get_variable("gain", [1, 2])[0, 0]), state

    return (
        t.v1.nn.dynamic_rnn(t.rnn.MultiRNNCell([Bare(2), Bare(2)]), t.x, t.n, dtype="float32"),
        t.v1.nn.dynamic_rnn(Paired(), {"a": t.x, "b": -t.x}, t.n, dtype="float32"),
    )


@modelled
def sharing(t):
    def run(cell, **options):
        return t.v1.nn.dynamic_rnn(cell, t.x, dtype="float32", **options)[1]

    cell = t.rnn.GRUCell(2)
    twin = copy.deepcopy(t.rnn.MultiRNNCell([cell]))
    results = [run(cell), run(cell, scope="elsewhere"), run(t.rnn.GRUCell(2, reuse=True))]
    results += [run(twin, scope="twin"), outcome(lambda: run(t.rnn.GRUCell(2)))]
    with t.v1.variable_scope("absent", reuse=True):
        results.append(outcome(lambda: run(t.rnn.GRUCell(2))))
    for _ in range(2):
        with t.v1.variable_scope("auto", reuse=t.v1.AUTO_REUSE):
            results.append(run(t.rnn.LayerNormBasicLSTMCell(4)))
    return results


@modelled
def listed_weights(t):
    cells = [
        t.rnn.DropoutWrapper(t.rnn.GRUCell(2)),
        t.rnn.MultiRNNCell([t.rnn.ResidualWrapper(t.rnn.GRUCell(2)), t.rnn.BasicRNNCell(2)]),
        t.rnn.OutputProjectionWrapper(t.rnn.BasicRNNCell(2), 2),
        t.rnn.LayerNormBasicLSTMCell(4),
    ]
    states = [t.v1.nn.dynamic_rnn(cell, t.x, dtype="float32")[1] for cell in cells]
    return states, [listing(cell.trainable_variables) for cell in cells], "forward"


@modelled
def saved_states(t):
    class Saver:
        batch_size, kept = 3, t.v1.Variable(t.v1.ones([3, 2]), False)

        def state(self, name):
            return self.kept + 1

        def save_state(self, name, value):
            return t.v1.no_op()

    return t.rnn.static_state_saving_rnn(t.rnn.GRUCell(2), t.steps, Saver(), "state")


@modelled
def alignment_free_loss(t):
    labels = t.v1.SparseTensor([[0, 0], [0, 1], [1, 0], [2, 0]], [0, 1, 1, 0], [3, 2])
    logits = t.v1.concat([t.x, -t.x[..., :1]], 2)
    turned = t.v1.transpose(logits, [1, 0, 2]) * 4
    paths = [
        t.v1.nn.ctc_greedy_decoder(turned, t.n),
        t.v1.nn.ctc_beam_search_decoder(turned, t.n, top_paths=2),
        t.v1.nn.ctc_beam_search_decoder(turned, t.n, merge_repeated=False),
    ]
    return (
        t.v1.nn.ctc_loss(labels, logits, t.n, time_major=False),
        t.v1.nn.ctc_loss(labels, turned, t.n, True, False),
        [[t.v1.sparse_tensor_to_dense(path, -1) for path in found] for found, _ in paths],
        t.v1.stop_gradient(paths[0][1]),
        t.v1.stop_gradient(t.v1.edit_distance(t.v1.to_int32(paths[0][0][0]), labels)),
    )


@in_session
def refusals(v1, session):
    rnn, x = contrib(v1).rnn, v1.zeros([3, 5, 2])

    def run(inputs=x, cell=None, **options):
        with v1.variable_scope(None, "attempt"):
            result = v1.nn.dynamic_rnn(cell or rnn.GRUCell(2), inputs, **options)
        session.run(v1.global_variables_initializer())
        session.run(result)

    cell, floats = rnn.GRUCell(2), {"dtype": "float32"}
    attempts = [
        run,
        lambda: run(cell="cell", **floats),
        lambda: run(x[0], **floats),
        lambda: run(v1.placeholder("float32", [3, 5, None]), **floats),
        lambda: run(sequence_length=[[1, 2, 3]], **floats),
        lambda: run(initial_state=v1.zeros([4, 2])),
        lambda: run(cell=rnn.MultiRNNCell([rnn.GRUCell(3)] * 2), **floats),
        lambda: rnn.static_rnn(cell, x, **floats),
        lambda: rnn.static_rnn(cell, [], **floats),
        lambda: rnn.stack_bidirectional_dynamic_rnn([cell], [cell, cell], x, **floats),
        lambda: rnn.EmbeddingWrapper(cell, 0, 2),
        lambda: rnn.LSTMBlockFusedCell(2)(x),
    ]
    return [outcome(attempt) for attempt in attempts]


PROGRAMS["refusals"] = refusals

"""contrib's sequence losses, decoders, attention and CRFs: see `recorded_programs`."""

import numpy as np

from tests.api.recurrent_programs import model
from tests.api.session_programs import contrib, deep, in_session, numbers, outcome

IDS = np.array([[1, 0, 3, 2, 1], [2, 3, 0, 1, 0], [0, 2, 2, 3, 1]], np.int32)
PROGRAMS = {}


def modelled(build):
    PROGRAMS[build.__name__] = model(build)


def symbols(t, count=3):
    return t.v1.unstack(IDS[:, :count], axis=1)


def logits_of(t):
    return t.v1.concat([t.x, -2 * t.x], 2)


@modelled
def sequence_losses(t):
    weights = t.v1.sequence_mask(t.n, 5, t.x.dtype) * [0.5, 1, 2, 1, 1]
    flags = [(1, 1, 0, 0), (1, 0, 0, 0), (0, 1, 0, 0), (0, 0, 0, 0), (0, 0, 1, 1), (0, 0, 1, 0)]
    loss = t.contrib.seq2seq.sequence_loss
    return [loss(logits_of(t), t.v1.constant(IDS), weights, *options) for options in flags]


@modelled
def listed_losses(t):
    old, logits = t.contrib.legacy_seq2seq, t.v1.unstack(logits_of(t)[:, :3], 3, 1)
    weights = t.v1.unstack(t.v1.sequence_mask(t.n - 1, 3, t.x.dtype), axis=1)

    def first(labels, logits):
        return logits[:, 0] * t.v1.to_float(labels)

    return (
        old.sequence_loss_by_example(logits, symbols(t), weights),
        old.sequence_loss(logits, symbols(t), weights),
        old.sequence_loss(logits, symbols(t), weights, False, False, first),
    )


@modelled
def listed_decoders(t):
    old, cell, steps = t.contrib.legacy_seq2seq, t.rnn.GRUCell, t.steps[:2]
    return (
        old.rnn_decoder(t.steps, t.x[:, 0], cell(2), lambda last, i: last * i, "own"),
        old.basic_rnn_seq2seq(steps, steps, t.rnn.MultiRNNCell([cell(2)])),
        old.tied_rnn_seq2seq(steps, steps, cell(2)),
        old.attention_decoder(steps, t.x[:, 0], t.x, cell(2), 3, 2, initial_state_attention=True),
    )


def embedded(name, sizes, feeds, projects=False):
    def build(t):
        options = {"feed_previous": t.n[0] > 0 if feeds == "tensor" else feeds}
        if projects:
            options["output_projection"] = t.v1.get_variable("w", [2, 4]), t.v1.zeros([4])
        function = getattr(t.contrib.legacy_seq2seq, name)
        return function(symbols(t, 2), symbols(t), t.rnn.BasicLSTMCell(2), *sizes, **options)

    PROGRAMS[f"{name}_{feeds}"] = model(build)


for feeds in (False, True, "tensor"):
    embedded("embedding_rnn_seq2seq", (4, 4, 3), feeds, feeds is True)
    embedded("embedding_tied_rnn_seq2seq", (4, 3), feeds)
    embedded("embedding_attention_seq2seq", (4, 4, 3), feeds, feeds is True)


@modelled
def several_decoders(t):
    cells = {"a": t.rnn.GRUCell(2), "b": t.rnn.GRUCell(2)}
    inputs, counts = {"a": symbols(t, 2), "b": symbols(t)}, {"a": 4, "b": 5}
    return t.contrib.legacy_seq2seq.one2many_rnn_seq2seq(
        symbols(t, 2), inputs, t.rnn.GRUCell(2), cells, 4, counts, 2, t.n[0] > 0
    )


def bucketed(t, make_cell):
    old = t.contrib.legacy_seq2seq

    def network(read, written):
        return old.embedding_attention_seq2seq(read, written, make_cell(), 4, 4, 2)

    ids = symbols(t)
    return old.model_with_buckets(ids, ids, ids, [t.v1.ones([3])] * 3, [(1, 2), (2, 2)], network)


@modelled
def buckets(t):
    return bucketed(t, lambda: t.rnn.GRUCell(2))


def decoded(t, cell, helper, state=None, units=4, **options):
    s2s = t.contrib.seq2seq
    if state is None:
        state = cell.zero_state(t.v1.shape(t.x)[0], "float32")
    decoder = s2s.BasicDecoder(cell, helper, state, units and t.v1.layers.Dense(units))
    return s2s.dynamic_decode(decoder, **options)


def table(t):
    return t.v1.get_variable("embedding", [4, 2])


@modelled
def teacher_forcing(t):
    helper = t.contrib.seq2seq.TrainingHelper(t.x, t.n)
    imputed = decoded(t, t.rnn.LSTMCell(2), helper, impute_finished=True)
    helper = t.contrib.seq2seq.TrainingHelper(t.v1.transpose(t.x, [1, 0, 2]), t.n, True)
    short = decoded(t, t.rnn.GRUCell(2), helper, output_time_major=True, maximum_iterations=2)
    return imputed, short, str(imputed[0].rnn_output.shape.as_list())


@modelled
def greedy_decoding(t):
    s2s, embedding = t.contrib.seq2seq, table(t)
    return [
        decoded(t, t.rnn.GRUCell(2), helper, t.x[:, 0] * 3, maximum_iterations=4)
        for helper in (
            s2s.GreedyEmbeddingHelper(embedding, [0, 1, 2], 0),
            s2s.GreedyEmbeddingHelper(embedding, [0, 1, 2], 3),
            s2s.SampleEmbeddingHelper(embedding, [0, 1, 2], 1, 1e-6),
        )
    ]


@modelled
def scheduled_sampling(t):
    s2s = t.contrib.seq2seq
    by_symbol = s2s.ScheduledEmbeddingTrainingHelper(t.x, t.n, table(t), 0.0)
    by_output = s2s.ScheduledOutputTrainingHelper(t.x, t.n, 1.0, auxiliary_inputs=-t.x)
    drawn = s2s.ScheduledEmbeddingTrainingHelper(t.x, t.n, t.x[0], 1.0)
    ids = drawn.next_inputs(0, None, None, t.v1.constant([-1, 3, 0]))[:2]
    return (
        decoded(t, t.rnn.GRUCell(2), by_symbol),
        decoded(t, t.rnn.GRUCell(2), by_output, units=2),
        ids,
        drawn.sample(0, t.x[:, 0] * 1e6, None),
    )


@modelled
def own_feeding(t):
    s2s = t.contrib.seq2seq
    inference = s2s.InferenceHelper(t.v1.tanh, [2], "float32", t.x[:, 0], lambda y: y[:, 0] > 0.3)
    custom = s2s.CustomHelper(
        lambda: (t.n < 0, t.x[:, 0]),
        lambda time, outputs, state: t.n + time,
        lambda time, outputs, state, sample_ids: (time >= t.n, outputs, state),
    )
    return [
        decoded(t, t.rnn.GRUCell(2), helper, units=None, maximum_iterations=3)
        for helper in (inference, custom)
    ]


def attending(name, *mechanisms, **options):
    def build(t):
        s2s = t.contrib.seq2seq
        made = [getattr(s2s, kind)(2, t.x, t.n, **own) for kind, own in mechanisms]
        cell = s2s.AttentionWrapper(t.rnn.LSTMCell(2), made if made[1:] else made[0], **options)
        state = cell.zero_state(t.v1.shape(t.x)[0], "float32")
        state = state.clone(cell_state=t.rnn.LSTMStateTuple(t.x[:, 0], t.x[:, 1]))
        return decoded(t, cell, s2s.TrainingHelper(t.x, t.n), state, impute_finished=True)

    PROGRAMS[name] = model(build)


attending("luong", ("LuongAttention", {"scale": True}), attention_layer_size=3)
attending("bahdanau", ("BahdanauAttention", {}), output_attention=False, alignment_history=True)
attending(
    "two_memories",
    ("BahdanauAttention", {"normalize": True}),
    ("BahdanauAttention", {"score_mask_value": -1.0}),
    attention_layer_size=[1, 2],
    alignment_history=True,
)
attending("monotonic", ("BahdanauMonotonicAttention", {"score_bias_init": -1.0}))
attending("recursive_monotonic", ("LuongMonotonicAttention", {"mode": "recursive"}))


@modelled
def attention_in_dynamic_rnn(t):
    s2s = t.contrib.seq2seq
    cell = s2s.AttentionWrapper(t.rnn.GRUCell(2), s2s.LuongAttention(2, t.x, t.n), 2)
    return t.v1.nn.dynamic_rnn(cell, t.x, t.n, dtype="float32")


@modelled
def attention_pieces(t):
    s2s, chances = t.contrib.seq2seq, t.v1.sigmoid(t.x[..., 0] * 3)
    previous = t.v1.one_hot(t.n - 1, 5)
    pieces = deep(t.v1, "contrib.seq2seq.python.ops.attention_wrapper")
    return (
        [s2s.monotonic_attention(chances, previous, mode) for mode in ("recursive", "parallel")],
        s2s.monotonic_attention(t.v1.round(chances), previous, "hard"),
        s2s.hardmax(t.x),
        pieces._bahdanau_score(t.x[:, 0], t.x, t.x[0, 0]),
        pieces._luong_score(t.x[:, 0], t.x, None),
    )


def searching(name, end, attends, **options):
    def build(t):
        s2s, cell = t.contrib.seq2seq, t.rnn.GRUCell(2)
        memory, lengths, state = s2s.tile_batch((t.x, t.n, t.x[:, 0] * 3), 3)
        if attends:
            mechanism = s2s.BahdanauAttention(2, memory, lengths)
            cell = s2s.AttentionWrapper(cell, mechanism, 3, True, initial_cell_state=state)
            state = cell.zero_state(t.v1.shape(t.x)[0] * 3, "float32")
        layer = t.v1.layers.Dense(4)
        decoder = s2s.BeamSearchDecoder(cell, table(t), t.n % 4, end, state, 3, layer, **options)
        return s2s.dynamic_decode(decoder, maximum_iterations=5), "forward"

    PROGRAMS[name] = model(build)


searching("beams", 0, False)
searching("long_beams", 3, False, length_penalty_weight=1.5)
searching("covering_beams", 1, True, length_penalty_weight=0.6, coverage_penalty_weight=0.2)
searching("attending_beams", 2, True)


@modelled
def trees_of_beams(t):
    random = np.random.RandomState(0)
    ids, parents = random.randint(0, 6, (5, 4, 3)), random.randint(0, 3, (5, 4, 3))
    return t.contrib.seq2seq.gather_tree(ids.tolist(), parents.tolist(), [0, 3, 5, 7], 2)


def tagging(steps):
    def build(t):
        crf, scores, tags = t.contrib.crf, logits_of(t)[:, :steps], t.v1.constant(IDS[:, :steps])
        scores.set_shape([None, steps, 4])
        lengths = t.v1.minimum(t.n + np.int32([1, -1, 0]), steps)
        likelihood, transitions = crf.crf_log_likelihood(scores, tags, lengths)
        allowed = t.v1.one_hot(tags, 4) + t.v1.one_hot(3 - tags, 4) > 0
        return (
            likelihood,
            crf.crf_decode(scores, transitions, lengths),
            crf.crf_multitag_sequence_score(scores, allowed, t.v1.maximum(lengths, 1), transitions),
            # With one step, TensorFlow has no gradient for the transitions, and plait's is zero.
            "forward" if steps == 1 else (),
        )

    return model(build)


@in_session
def viterbi(v1, session):
    return contrib(v1).crf.viterbi_decode(numbers(6, 3), numbers(3, 3, phase=1))


@in_session
def refusals(v1, session):
    s2s, x, cell = contrib(v1).seq2seq, v1.zeros([3, 5, 2]), contrib(v1).rnn.GRUCell(3)
    helper, state = s2s.TrainingHelper(x, [1, 2, 3]), v1.zeros([3, 3])
    attentive = s2s.AttentionWrapper(cell, s2s.LuongAttention(2, x))
    attempts = [
        lambda: s2s.sequence_loss(x[0], v1.constant(IDS), x[..., 0]),
        lambda: s2s.sequence_loss(x, v1.constant(IDS), x[..., 0], sum_over_batch=True),
        lambda: s2s.BasicDecoder(cell, "helper", state),
        lambda: s2s.BasicDecoder(cell, helper, state, abs),
        lambda: s2s.dynamic_decode(cell),
        lambda: s2s.dynamic_decode(s2s.BasicDecoder(cell, helper, state), maximum_iterations=[1]),
        lambda: s2s.TrainingHelper(x, 3),
        lambda: s2s.GreedyEmbeddingHelper(x[0], 0, 0),
        lambda: s2s.AttentionWrapper(cell, "luong"),
        lambda: attentive(x[:, 0], state),
        lambda: attentive(x[:, 0], attentive.zero_state(3, "float32")),
        lambda: session.run(attentive.zero_state(6, "float32")),
        lambda: s2s.tile_batch(v1.constant(1), 2),
        lambda: s2s.monotonic_attention(x[0], x[0], "soft"),
        lambda: contrib(v1).legacy_seq2seq.sequence_loss([x], [], []),
    ]
    return [outcome(attempt) for attempt in attempts]


PROGRAMS.update(tagging=tagging(5), tagging_one_step=tagging(1), viterbi=viterbi, refusals=refusals)

"""Recurrent networks, decoders and CRFs, against TensorFlow 1.15's answers."""

import numpy as np
import pytest

import plait as tf
from plait._src.ops.random import seeding
from plait.compat import v1
from tests.api import decoder_programs, recurrent_programs
from tests.api.recorded_programs import compare
from tests.api.recurrent_programs import LENGTHS, SEQUENCES

rnn, seq2seq = v1.contrib.rnn, v1.contrib.seq2seq


@pytest.fixture
def uncompiled(monkeypatch):
    monkeypatch.setenv("PLAIT_COMPILE", "never")


def run(fetches):
    with v1.Session() as session:
        session.run(v1.global_variables_initializer())
        return session.run(fetches)


@pytest.mark.parametrize("name", recurrent_programs.PROGRAMS)
def test_recurrent_networks_match_tensorflow(name, v1_mode, uncompiled):
    compare(tf, recurrent_programs, name, False)


@pytest.mark.parametrize("name", decoder_programs.PROGRAMS)
def test_decoders_match_tensorflow(name, v1_mode, uncompiled):
    compare(tf, decoder_programs, name, False)


@pytest.mark.parametrize(
    ("module", "name"), [(recurrent_programs, "looped_stack"), (decoder_programs, "luong")]
)
def test_loops_and_their_gradients_compile_whole(module, name, v1_mode, plans):
    compare(tf, module, name, False)
    # Attention checks its lengths and its batch size once, before the loop.
    assert set(plans[-1].callbacks) <= {"Assert"}


def test_buckets_that_share_a_cell_keep_encoder_and_decoder_apart(v1_mode, uncompiled):
    cell = rnn.DropoutWrapper(rnn.GRUCell(2))
    program = recurrent_programs.model(lambda t: decoder_programs.bucketed(t, lambda: cell))
    shared, separate = program(tf, None), decoder_programs.PROGRAMS["buckets"](tf, None)
    np.testing.assert_equal(shared, separate)


def test_a_skip_connection_widens_the_output_alone(v1_mode, uncompiled):
    cell = rnn.ConvLSTMCell(1, [2, 1], 3, [2], skip_connection=True)
    outputs, state = run(v1.nn.dynamic_rnn(cell, SEQUENCES[..., None], dtype=tf.float32))
    np.testing.assert_array_equal(outputs[..., 3], SEQUENCES)
    np.testing.assert_array_equal(outputs[:, -1, :, :3], state.h)


@pytest.mark.parametrize("variational", [False, True])
def test_dropout_in_a_loop_draws_again_unless_it_is_variational(variational, v1_mode):
    cell = rnn.DropoutWrapper(rnn.GRUCell(64), 1.0, 0.5, 1.0, variational, dtype=tf.float32, seed=1)
    kept = run(v1.nn.dynamic_rnn(cell, SEQUENCES, dtype=tf.float32)[0]) != 0
    assert 0.3 < kept.mean() < 0.7
    assert (kept[:, 1] == kept[:, 2]).all() == variational


@pytest.mark.parametrize("seed", [None, 3])
def test_dropout_in_a_compiled_loop_calls_no_python(seed, v1_mode, monkeypatch):
    cell = rnn.DropoutWrapper(rnn.GRUCell(64), output_keep_prob=0.5, seed=seed)
    x = v1.placeholder(tf.float32, [None, None, 2])
    kept = tf.not_equal(v1.nn.dynamic_rnn(cell, x, dtype=tf.float32)[0], 0)

    def masks(after_first):
        with v1.Session() as session:
            session.run(v1.global_variables_initializer())
            first = session.run(kept, {x: SEQUENCES})
            after_first()
            return np.array([first, session.run(kept, {x: SEQUENCES})])

    with monkeypatch.context() as patch:
        compiled = masks(lambda: patch.setattr(seeding, "advance", None))
    monkeypatch.setenv("PLAIT_COMPILE", "never")
    assert np.array_equal(compiled, masks(lambda: None)) == (seed is not None)
    assert len(np.unique(compiled.reshape(-1, 64), axis=0)) == 2 * 3 * 5
    assert 0.4 < compiled.mean() < 0.6


def test_eager_loops_keep_the_state_of_each_last_step():
    outputs, state = v1.nn.dynamic_rnn(rnn.GRUCell(2), SEQUENCES, LENGTHS, dtype=tf.float32)
    np.testing.assert_array_equal(outputs.numpy()[range(3), LENGTHS - 1], state)
    assert not outputs[1, 1:].numpy().any()


def test_a_cell_at_two_depths_names_the_cause(v1_mode):
    with pytest.raises(ValueError, match="a cell of its own"):
        v1.nn.dynamic_rnn(rnn.MultiRNNCell([rnn.LSTMCell(3)] * 2), SEQUENCES, dtype=tf.float32)


def test_a_beam_search_names_an_untiled_memory(v1_mode):
    cell = seq2seq.AttentionWrapper(rnn.GRUCell(2), seq2seq.LuongAttention(2, SEQUENCES))
    with pytest.raises(tf.errors.InvalidArgumentError, match="tile_batch"):
        run(cell.zero_state(6, tf.float32))

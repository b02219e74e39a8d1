"""An LSTM over a whole sequence, time first, as one op."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from plait._src.core import dtypes, errors
from plait._src.core.facts import Array, Fact
from plait._src.core.registry import Op, op
from plait._src.core.signature import Int64, T
from plait._src.core.tensor import Tensor
from plait._src.ops.creation import ZerosLike
from plait._src.shapes.requirements import require_pattern, require_rank
from plait._src.shapes.sizes import Shape, symbol

_TYPES = frozenset({dtypes.float16, dtypes.float32})

# Which quarter of the weights feeds the input gate, the candidate, the forget and the output gate.
_FIRST_ORDER, _SECOND_ORDER = (0, 1, 2, 3), (0, 2, 1, 3)


def _checked_shapes(seq_len_max: Fact, inputs: Sequence[Fact]) -> tuple[Shape, list[Shape]]:
    """The shape of each sequence of gates or states, and those of the eight inputs."""
    require_rank(seq_len_max.shape, 0, "`seq_len_max`")
    steps, batch, depth = require_rank(inputs[0].shape, 3, "`x`")
    _, cells = require_rank(inputs[1].shape, 2, "`cs_prev`")
    wanted: dict[str, Shape] = {
        "x": (steps, batch, depth),
        **dict.fromkeys(("cs_prev", "h_prev"), (batch, cells)),
        "w": (depth + cells, 4 * cells),
        **dict.fromkeys(("wci", "wcf", "wco"), (cells,)),
        "b": (4 * cells,),
    }
    for (name, shape), fact in zip(wanted.items(), inputs, strict=True):
        require_pattern(fact.shape, shape, f"`{name}`")
    return (steps, batch, cells), list(wanted.values())


def sequence_shapes(seq_len_max: Fact, *inputs: Fact) -> list[Shape]:
    return [_checked_shapes(seq_len_max, inputs)[0]] * 7


def gradient_shapes(seq_len_max: Fact, *inputs: Fact) -> list[Shape]:
    sequence, shapes = _checked_shapes(seq_len_max, inputs[:8])
    for fact in inputs[8:]:
        require_pattern(fact.shape, sequence, "each sequence of gates, states and gradients")
    return shapes


def _length(seq_len_max: Array, x: Array) -> int:
    if not 0 <= seq_len_max <= len(x):
        raise ValueError(f"needs `seq_len_max` in [0, {len(x)}], but it is {seq_len_max}")
    return int(seq_len_max)


def _sigmoid(x: Array) -> Array:
    return 1 / (1 + np.exp(-x))


def _forward(
    seq_len_max: Array,
    inputs: Sequence[Array],
    order: Sequence[int],
    forget_bias: float,
    cell_clip: float,
    use_peephole: bool,
) -> Any:
    x, cs, h, w, wci, wcf, wco, b = (value.astype(np.float32, copy=False) for value in inputs)
    length, depth = _length(seq_len_max, x), x.shape[2]
    results = np.zeros((7, len(x), *cs.shape), inputs[0].dtype)
    for step, from_input in enumerate(x[:length] @ w[:depth] + b):
        quarters = np.split(from_input + h @ w[depth:], 4, axis=1)
        i, ci, f, o = (quarters[place] for place in order)
        if use_peephole:
            i, f = i + cs * wci, f + cs * wcf
        i, ci, f = _sigmoid(i), np.tanh(ci), _sigmoid(f + forget_bias)
        cs = i * ci + f * cs
        if cell_clip > 0:
            cs = np.clip(cs, -cell_clip, cell_clip)
        o, co = _sigmoid(o + cs * wco if use_peephole else o), np.tanh(cs)
        h = o * co
        results[:, step] = i, cs, f, o, ci, co, h
    return tuple(results)


def _backward(
    seq_len_max: Array, inputs: Sequence[Array], order: Sequence[int], use_peephole: bool
) -> Any:
    wide = [value.astype(np.float32, copy=False) for value in inputs]
    x, cs_first, h_first, w, wci, wcf, wco, _, *sequences = wide
    gradients = [np.zeros_like(value) for value in wide[:8]]
    dx, dcs, dh, dw, dwci, dwcf, dwco, db = gradients
    depth = x.shape[2]
    for step in reversed(range(_length(seq_len_max, x))):
        i, cs, f, o, ci, co, _, cs_grad, h_grad = (values[step] for values in sequences)
        cs_before = sequences[1][step - 1] if step else cs_first
        h_before = sequences[6][step - 1] if step else h_first
        dh += h_grad
        do = dh * co * o * (1 - o)
        dcs += cs_grad + dh * o * (1 - co * co) + (do * wco if use_peephole else 0)
        di, dci, df = dcs * ci * i * (1 - i), dcs * i * (1 - ci * ci), dcs * cs_before * f * (1 - f)
        dcs *= f
        if use_peephole:
            dcs += di * wci + df * wcf
            dwci += (di * cs_before).sum(0)
            dwcf += (df * cs_before).sum(0)
            dwco += (do * cs).sum(0)
        gates = np.concatenate([(di, dci, df, do)[order.index(place)] for place in range(4)], 1)
        dx[step], dh[...] = gates @ w[:depth].T, gates @ w[depth:].T
        dw += np.concatenate([x[step], h_before], 1).T @ gates
        db += gates.sum(0)
    return tuple(value.astype(inputs[0].dtype, copy=False) for value in gradients)


@op(T=_TYPES, shape=sequence_shapes)
def BlockLSTM(
    seq_len_max: Int64, x: T, cs_prev: T, h_prev: T, w: T, wci: T, wcf: T, wco: T, b: T,
    *, forget_bias: float = 1.0, cell_clip: float = 3.0, use_peephole: bool = False,
) -> tuple[T, T, T, T, T, T, T]:  # fmt: skip
    """The gates and states at each step, with zeros from `seq_len_max` on.

    The columns of `w` feed the input gate, the candidate, the forget gate and the output gate.
    """
    inputs = x, cs_prev, h_prev, w, wci, wcf, wco, b
    return _forward(seq_len_max, inputs, _FIRST_ORDER, forget_bias, cell_clip, use_peephole)


@op(T=_TYPES, shape=sequence_shapes)
def BlockLSTMV2(
    seq_len_max: Int64, x: T, cs_prev: T, h_prev: T, w: T, wci: T, wcf: T, wco: T, b: T,
    *, cell_clip: float = 0.0, use_peephole: bool = False,
) -> tuple[T, T, T, T, T, T, T]:  # fmt: skip
    """`BlockLSTM` with no forget bias, and the forget gate's columns before the candidate's."""
    inputs = x, cs_prev, h_prev, w, wci, wcf, wco, b
    return _forward(seq_len_max, inputs, _SECOND_ORDER, 0.0, cell_clip, use_peephole)


@op(T=_TYPES, shape=gradient_shapes)
def BlockLSTMGrad(
    seq_len_max: Int64, x: T, cs_prev: T, h_prev: T, w: T, wci: T, wcf: T, wco: T, b: T,
    i: T, cs: T, f: T, o: T, ci: T, co: T, h: T, cs_grad: T, h_grad: T, *, use_peephole: bool,
) -> tuple[T, T, T, T, T, T, T, T]:  # fmt: skip
    """The gradients of the inputs of `BlockLSTM`, given those of its states."""
    inputs = x, cs_prev, h_prev, w, wci, wcf, wco, b, i, cs, f, o, ci, co, h, cs_grad, h_grad
    return _backward(seq_len_max, inputs, _FIRST_ORDER, use_peephole)


@op(T=_TYPES, shape=gradient_shapes)
def BlockLSTMGradV2(
    seq_len_max: Int64, x: T, cs_prev: T, h_prev: T, w: T, wci: T, wcf: T, wco: T, b: T,
    i: T, cs: T, f: T, o: T, ci: T, co: T, h: T, cs_grad: T, h_grad: T, *, use_peephole: bool,
) -> tuple[T, T, T, T, T, T, T, T]:  # fmt: skip
    """The gradients of the inputs of `BlockLSTMV2`, given those of its states."""
    inputs = x, cs_prev, h_prev, w, wci, wcf, wco, b, i, cs, f, o, ci, co, h, cs_grad, h_grad
    return _backward(seq_len_max, inputs, _SECOND_ORDER, use_peephole)


def _differentiate(forward: Op, backward: Op) -> None:
    # As in TensorFlow, only the two states pass gradients on, and clipping does not stop them.
    @forward.gradient
    def gradient(dy: list[Any], *inputs: Tensor, use_peephole: bool, result: Any) -> Any:
        states = [ZerosLike(result[k]) if dy[k] is None else dy[k] for k in (1, 6)]
        return None, *backward(*inputs, *result, *states, use_peephole=use_peephole)


_differentiate(BlockLSTM, BlockLSTMGrad)
_differentiate(BlockLSTMV2, BlockLSTMGradV2)


def cudnn_shapes(input: Fact, input_h: Fact, *others: Fact, direction: str) -> list[Shape]:
    steps, batch, _ = require_rank(input.shape, 3, "`input`")
    state = require_rank(input_h.shape, 3, "`input_h`")
    width = state[2] * (2 if direction == "bidirectional" else 1)
    return [(steps, batch, width), state, state, (symbol(),)]


@op(T=dtypes.FLOATS, shape=cudnn_shapes, stateful=True)
def CudnnRNN(
    input: T, input_h: T, input_c: T, params: T,
    *, rnn_mode: str = "lstm", input_mode: str = "linear_input", direction: str = "unidirectional",
    dropout: float = 0.0, seed: int = 0, seed2: int = 0, is_training: bool = True,
) -> tuple[T, T, T, T]:  # fmt: skip
    """Can be traced but not run, as in TensorFlow without a GPU.

    Libraries trace one version of a layer for each kind of device, and then call one of them.
    """
    message = "CudnnRNN runs only on a GPU, which plait does not use. BlockLSTMV2 runs on the CPU."
    raise errors.NotFoundError(None, None, message)

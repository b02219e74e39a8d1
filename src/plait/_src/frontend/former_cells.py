"""One step of an LSTM or a GRU as one node, and its gradient, read as calls of plain ops."""

from __future__ import annotations

from typing import Any

from plait._src.core.registry import OPS
from plait._src.core.tensor import Tensor
from plait._src.frontend.former_ops import reads, with_gradient_of


def _joined(*parts: Tensor) -> Tensor:
    return OPS["ConcatV2"](list(parts), 1)


def _dense(x: Tensor, state: Tensor, weights: Tensor, bias: Tensor) -> Tensor:
    return OPS["BiasAdd"](OPS["MatMul"](_joined(x, state), weights), bias)


@reads("LSTMBlockCell")
def _lstm_step(
    x: Tensor, cs_prev: Tensor, h_prev: Tensor, w: Tensor, wci: Tensor, wcf: Tensor, wco: Tensor,
    b: Tensor, *, forget_bias: float = 1.0, cell_clip: float = 3.0, use_peephole: bool = False,
) -> Any:  # fmt: skip
    sigmoid, tanh = OPS["Sigmoid"], OPS["Tanh"]
    i, ci, f, o = OPS["Split"](1, _dense(x, h_prev, w, b), num_split=4)
    if use_peephole:
        i, f = i + cs_prev * wci, f + cs_prev * wcf
    i, ci, f = sigmoid(i), tanh(ci), sigmoid(f + forget_bias)
    cs = i * ci + f * cs_prev
    if cell_clip > 0:
        # As in TensorFlow, clipping does not stop the gradient.
        cs = with_gradient_of(OPS["Maximum"](OPS["Minimum"](cs, cell_clip), -cell_clip), cs)
    o, co = sigmoid(o + cs * wco if use_peephole else o), tanh(cs)
    return i, cs, f, o, ci, co, o * co


@reads("LSTMBlockCellGrad")
def _lstm_step_back(
    x: Tensor, cs_prev: Tensor, h_prev: Tensor, w: Tensor, wci: Tensor, wcf: Tensor, wco: Tensor,
    b: Tensor, i: Tensor, cs: Tensor, f: Tensor, o: Tensor, ci: Tensor, co: Tensor,
    cs_grad: Tensor, h_grad: Tensor, *, use_peephole: bool,
) -> Any:  # fmt: skip
    do = h_grad * co * o * (1 - o)
    dcs = cs_grad + h_grad * o * (1 - co * co)
    if use_peephole:
        dcs += do * wco
    di, dci, df = dcs * ci * i * (1 - i), dcs * i * (1 - ci * ci), dcs * cs_prev * f * (1 - f)
    gates = _joined(di, dci, df, do)
    if not use_peephole:
        return dcs * f, gates, *map(OPS["ZerosLike"], (wci, wcf, wco))
    peepholes = [OPS["Sum"](each, 0) for each in (di * cs_prev, df * cs_prev, do * cs)]
    return dcs * f + di * wci + df * wcf, gates, *peepholes


@reads("GRUBlockCell")
def _gru_step(
    x: Tensor, h_prev: Tensor, w_ru: Tensor, w_c: Tensor, b_ru: Tensor, b_c: Tensor
) -> Any:
    r, u = OPS["Split"](1, OPS["Sigmoid"](_dense(x, h_prev, w_ru, b_ru)), num_split=2)
    c = OPS["Tanh"](_dense(x, h_prev * r, w_c, b_c))
    return r, u, c, u * (h_prev - c) + c


@reads("GRUBlockCellGrad")
def _gru_step_back(
    x: Tensor, h_prev: Tensor, w_ru: Tensor, w_c: Tensor, b_ru: Tensor, b_c: Tensor,
    r: Tensor, u: Tensor, c: Tensor, dh: Tensor,
) -> Any:  # fmt: skip
    depth = OPS["Shape"](x)[1]
    dc = dh * (1 - u) * (1 - c * c)
    by_candidate = OPS["MatMul"](dc, w_c, transpose_b=True)
    reset = by_candidate[:, depth:] * r
    gates = _joined(reset * h_prev * (1 - r), dh * (h_prev - c) * u * (1 - u))
    by_gates = OPS["MatMul"](gates, w_ru, transpose_b=True)
    dx = by_candidate[:, :depth] + by_gates[:, :depth]
    return dx, by_gates[:, depth:] + reset + dh * u, dc, gates

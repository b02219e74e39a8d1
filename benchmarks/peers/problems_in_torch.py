"""The workloads whose numbers come from problems.py, in PyTorch."""

import itertools
from collections.abc import Callable

import numpy as np
import problems
import torch
import torch.nn.functional as F
from peers.in_torch import Step, gradients_and_loss, optimise
from torch import Tensor

CALLS = {"gru_train": problems.GRU_CALLS}


def tensors(arrays: problems.Arrays) -> list[Tensor]:
    return [torch.tensor(x.astype(np.int64) if x.dtype.kind == "i" else x) for x in arrays]


def cycling(run: Callable, data: list[problems.Arrays]) -> Step:
    batches = itertools.cycle([tensors(batch) for batch in data])
    return lambda: run(*next(batches)).item()


def descent(loss_of: Callable, weights: list[Tensor], rate: float, compiled: bool) -> Callable:
    differentiate = gradients_and_loss(loss_of, weights, compiled)

    def train(*batch):
        gradients, loss = differentiate(*batch)
        with torch.no_grad():
            torch._foreach_sub_(weights, list(gradients), alpha=rate)
        return loss

    return optimise(train, compiled)


def perceptron(weights: list[Tensor], h: Tensor) -> Tensor:
    for w, b in zip(weights[:-2:2], weights[1:-2:2], strict=False):
        h = torch.addmm(b, h, w).tanh()
    return torch.addmm(weights[-1], h, weights[-2])


def odd_mlp_train(compiled: bool = False) -> Step:
    values, data = problems.odd_mlp()
    weights = tensors(values)
    velocities = [torch.zeros_like(w) for w in weights]
    differentiate = gradients_and_loss(
        lambda weights, x, labels: F.cross_entropy(perceptron(weights, x), labels),
        weights,
        compiled,
    )

    def train(x, labels):
        gradients, loss = differentiate(x, labels)
        with torch.no_grad():
            for w, g, velocity in zip(weights, gradients, velocities, strict=False):
                w.sub_(velocity.mul_(0.9).add_(g), alpha=0.05)
        return loss

    return cycling(optimise(train, compiled), data)


def physics_train(compiled: bool = False) -> Step:
    """torch.func nests derivatives in a way that compiles; eagerly, autograd is quicker."""
    values, data = problems.physics()

    def traced(weights, x, t):
        def slopes(x):
            u, pull = torch.func.vjp(lambda x, t: perceptron(weights, torch.cat([x, t], 1)), x, t)
            u_x, u_t = pull(torch.ones_like(u))
            return u_x.sum(), (u, u_x, u_t)

        u_xx, (u, u_x, u_t) = torch.func.grad(slopes, has_aux=True)(x)
        return u, u_x, u_t, u_xx

    def taped(weights, x, t):
        x, t = x.detach().requires_grad_(), t.detach().requires_grad_()
        u = perceptron(weights, torch.cat([x, t], 1))
        u_x, u_t = torch.autograd.grad(u.sum(), (x, t), create_graph=True)
        return u, u_x, u_t, *torch.autograd.grad(u_x.sum(), x, create_graph=True)

    def loss_of(weights, x, t):
        u, u_x, u_t, u_xx = (traced if compiled else taped)(weights, x, t)
        return ((u_t + u * u_x - 0.1 * u_xx).square() + (u + (np.pi * x).sin()).square()).mean()

    return cycling(descent(loss_of, tensors(values), 0.01, compiled), data)


def embedding_train(compiled: bool = False) -> Step:
    """The table's gradient is applied by hand, which is quicker than a sparse tensor."""
    values, data = problems.embedding()
    table, w, b = tensors(values)

    def train(words, labels):
        pooled = table[words].mean(1) if compiled else F.embedding_bag(words, table, mode="mean")
        logs = torch.addmm(b, pooled, w).log_softmax(1)
        to_logits = (logs.exp() - F.one_hot(labels, 20)) / len(labels)
        to_rows = (to_logits @ w.T * (-100.0 / 30)).repeat_interleave(30, 0)
        table.index_add_(0, words.view(-1), to_rows)
        w.sub_(pooled.T @ to_logits, alpha=0.1)
        b.sub_(to_logits.sum(0), alpha=0.1)
        return F.nll_loss(logs, labels)

    return cycling(optimise(train, compiled), data)


def attention_train(compiled: bool = False) -> Step:
    values, data = problems.attention()

    def loss_of(weights, x, lengths):
        batch, length, width = x.shape
        places, h = torch.arange(length), x.view(-1, width)
        mask = (places[:, None] >= places) & (places < lengths[:, None, None, None])
        parts = torch.addmm(weights[1], h, weights[0]).view(batch, length, 3, problems.HEADS, -1)
        context = F.scaled_dot_product_attention(*parts.permute(2, 0, 3, 1, 4).unbind(), mask)
        merged = context.transpose(1, 2).reshape(-1, width)
        return F.mse_loss(torch.addmm(weights[3], merged, weights[2]), h)

    return cycling(descent(loss_of, tensors(values), 0.5, compiled), data)


def gru_train(compiled: bool = False) -> Step:
    """Never compiled: torch.compile leaves the library's GRU alone."""
    values, data = problems.gru()
    gru = torch.nn.GRU(48, 96)
    kernel, bias, recurrent, recurrent_bias = tensors(values)
    state = (kernel.T, recurrent.T, bias, recurrent_bias)
    gru.load_state_dict(dict(zip(gru.state_dict(), state, strict=False)))
    weights = list(gru.parameters())
    train = descent(lambda _, xs: (gru(xs)[0] - 0.5).square().mean(), weights, 0.5, False)
    return cycling(train, data)


def column_statistics(compiled: bool = False) -> Step:
    x, target, gain, bias = tensors(problems.columns())

    def loss_of(weights):
        y = F.batch_norm(weights[0], None, None, *weights[1:], training=True)
        return F.mse_loss(y, target, reduction="sum") / len(y)

    differentiate = gradients_and_loss(loss_of, [x, gain, bias], compiled)

    def normalise():
        (to_x, to_gain, to_bias), loss = differentiate()
        return to_x, loss + sum(part.abs().sum() for part in (to_x[-1] * len(x), to_gain, to_bias))

    run = optimise(normalise, compiled)
    return lambda: run()[1].item()


def scans(compiled: bool = False) -> Step:
    inputs = torch.tensor(problems.scans())

    def integrate(x):
        along = x.square().cumsum_(1)
        down = (along / along[:, -1:]).cumsum_(0)
        return down, down[-1].mean()

    run = optimise(integrate, compiled)
    return torch.inference_mode()(lambda: run(inputs)[1].item())


def message_passing(compiled: bool = False) -> Step:
    values, graph = problems.messages()

    def loss_of(weights, h, senders, receivers, strengths, labels):
        for w, b in zip(weights[:-2:2], weights[1:-2:2], strict=False):
            messages = (h @ w).index_select(0, senders) * strengths
            h = (h + torch.zeros_like(h).index_add(0, receivers, messages) + b).relu()
        return F.cross_entropy(torch.addmm(weights[-1], h, weights[-2]), labels)

    return cycling(descent(loss_of, tensors(values), 0.1, compiled), [graph])

"""The workloads in PyTorch: the same random numbers, one function per workload.

Each runs eagerly with PyTorch's fused ops, or through torch.compile if `compiled`.
"""

import itertools
from collections.abc import Callable

import numpy as np
import torch
import torch.nn.functional as F
import treebank
from torch import Tensor

Step = Callable[[], float]

SHAPES = list(itertools.product(range(1, 9), range(8, 48)))
CALLS = {
    "varying_shapes": 2 * len(SHAPES),
    "tree_lstm_infer": treebank.CALLS,
    "tree_lstm_train": treebank.CALLS,
}

torch.set_flush_denormal(True)  # As TensorFlow and JAX do.


def tensor(values: np.ndarray) -> Tensor:
    return torch.tensor(values, dtype=torch.float32 if values.dtype.kind == "f" else torch.int64)


def layer(rng: np.random.Generator, *shape: int) -> list[Tensor]:
    return [tensor(rng.normal(0, np.prod(shape[:-1]) ** -0.5, shape)), torch.zeros(shape[-1])]


def optimise(function: Callable, compiled: bool, dynamic: bool = False) -> Callable:
    return torch.compile(function, dynamic=dynamic, fullgraph=True) if compiled else function


def gradients_and_loss(loss_of: Callable, weights: list[Tensor], compiled: bool) -> Callable:
    """torch.func lets a whole step compile as one graph; eagerly, autograd is quicker."""
    if compiled:
        return lambda *batch: torch.func.grad_and_value(loss_of)(weights, *batch)
    for w in weights:
        w.requires_grad_()

    def differentiate(*batch):
        loss = loss_of(weights, *batch)
        return torch.autograd.grad(loss, weights), loss.detach()

    return differentiate


def call_overhead(compiled: bool = False) -> Step:
    rng = np.random.default_rng(0)
    x, y = (tensor(rng.uniform(0, 1, 8)) for _ in range(2))
    tiny = optimise(lambda a, b: (a * b + 1.0).sum(), compiled)
    return lambda: tiny(x, y).item()


def eager_small(compiled: bool = False) -> Step:
    """Never compiled: this workload measures the dispatch of single ops."""
    rng = np.random.default_rng(0)
    x, w, b = (tensor(rng.normal(0, 0.5, (8, 8))) for _ in range(3))

    @torch.inference_mode()
    def step() -> float:
        h = (x.mm(w) + b).relu()
        h = (h * 0.5 - x).tanh()
        h = h.t().mm(w).sigmoid()
        h = h / (h.sum(1, keepdim=True) + 1.0)
        h = h.maximum(b).exp()
        h = torch.cat([h, x]).view(8, 16)
        return h[:, 4:12].square().sqrt().mean().item()

    return step


def elementwise(compiled: bool = False) -> Step:
    rng = np.random.default_rng(0)
    inputs = tensor(rng.normal(0, 1, (512, 1024)))
    gain, bias = tensor(rng.normal(1, 0.1, 1024)), tensor(rng.normal(0, 0.1, 1024))

    def forward(x):
        y = F.layer_norm(F.gelu(x, approximate="tanh"), (1024,), gain, bias).softmax(-1)
        return y, y[:, 0].sum()

    run = optimise(forward, compiled)
    return torch.inference_mode()(lambda: run(inputs)[1].item())


def matmul(compiled: bool = False) -> Step:
    rng = np.random.default_rng(0)
    left, right = (tensor(rng.normal(0, 1024**-0.25, (1024, 1024))) for _ in range(2))

    def product(a, b):
        c = a @ b
        return c, c[-1].abs().sum()

    run = optimise(product, compiled)
    return torch.inference_mode()(lambda: run(left, right)[1].item())


def mlp_train(compiled: bool = False) -> Step:
    rng = np.random.default_rng(0)
    weights = [w for n, m in itertools.pairwise((784, 256, 256, 10)) for w in layer(rng, n, m)]
    batches = itertools.cycle(
        [(tensor(rng.normal(0, 1, (64, 784))), tensor(rng.integers(0, 10, 64))) for _ in range(32)]
    )

    def loss_of(weights, h, labels):
        for w, b in zip(weights[:-2:2], weights[1::2], strict=False):
            h = torch.addmm(b, h, w).relu_()
        return F.cross_entropy(torch.addmm(weights[-1], h, weights[-2]), labels)

    differentiate = gradients_and_loss(loss_of, weights, compiled)
    if compiled:
        means, squares = ([torch.zeros_like(w) for w in weights] for _ in range(2))
        count = torch.zeros(())

        def train(x, labels):
            gradients, loss = differentiate(x, labels)
            t = count.add_(1.0)
            rate = 1e-3 * (1.0 - 0.999**t).sqrt() / (1.0 - 0.9**t)
            for w, g, m, v in zip(weights, gradients, means, squares, strict=False):
                w.sub_(rate * m.lerp_(g, 0.1) / (v.lerp_(g * g, 0.001).sqrt() + 1e-7))
            return loss
    else:
        adam, counts = torch.optim.Adam(weights, 1e-3, fused=True), itertools.count(1)

        def train(x, labels):
            gradients, loss = differentiate(x, labels)
            for w, g in zip(weights, gradients, strict=False):
                w.grad = g
            # TensorFlow adds epsilon before the bias correction, PyTorch after.
            adam.param_groups[0]["eps"] = 1e-7 / (1.0 - 0.999 ** next(counts)) ** 0.5
            adam.step()
            return loss

    run = optimise(train, compiled)
    return lambda: run(*next(batches)).item()


def convnet_train(compiled: bool = False) -> Step:
    rng = np.random.default_rng(0)
    weights = []
    for n, m in itertools.pairwise((3, 32, 64, 64)):
        w, b = layer(rng, 3, 3, n, m)
        weights += [w.permute(3, 2, 0, 1).contiguous(memory_format=torch.channels_last), b]
    weights += layer(rng, 1024, 10)
    batches = itertools.cycle(
        [
            (tensor(rng.normal(0, 1, (32, 32, 32, 3))), tensor(rng.integers(0, 10, 32)))
            for _ in range(8)
        ]
    )

    def loss_of(weights, images, labels):
        h = images.permute(0, 3, 1, 2)
        for w, b in zip(weights[:-2:2], weights[1::2], strict=False):
            # Pooling commutes with relu, which then sees a quarter of the values.
            h = F.max_pool2d(F.conv2d(h, w, b, padding=1), 2).relu()
        features = h.permute(0, 2, 3, 1).flatten(1)
        return F.cross_entropy(torch.addmm(weights[-1], features, weights[-2]), labels)

    differentiate = gradients_and_loss(loss_of, weights, compiled)

    def train(images, labels):
        gradients, loss = differentiate(images, labels)
        with torch.no_grad():
            for w, g in zip(weights, gradients, strict=False):
                w.sub_(g, alpha=0.01)
        return loss

    run = optimise(train, compiled)
    return lambda: run(*next(batches)).item()


def lstm_loop(compiled: bool = False) -> Step:
    """The fused LSTM, which torch.compile leaves alone: only the rest is compiled."""
    rng = np.random.default_rng(0)
    inputs = tensor(rng.normal(0, 1, (64, 16, 128)))
    kernel, bias = layer(rng, 256, 512)
    lstm = torch.nn.LSTM(128, 128)
    forget_bias = torch.tensor([0.0, 1.0, 0.0, 0.0]).repeat_interleave(128)
    values = (kernel[:128].T, kernel[128:].T, bias, forget_bias)
    lstm.load_state_dict(dict(zip(lstm.state_dict(), values, strict=False)))
    weights = list(lstm.parameters())[:3]
    loss_of = optimise(lambda hs: hs.square().mean() * len(hs), compiled)
    checksum = optimise(lambda loss, gs: loss + sum(g.square().sum() for g in gs), compiled)

    def step() -> float:
        loss = loss_of(lstm(inputs)[0])
        return checksum(loss.detach(), torch.autograd.grad(loss, weights)).item()

    return step


def varying_shapes(compiled: bool = False) -> Step:
    rng = np.random.default_rng(0)
    sizes = ((128, 384), (128, 128), (128, 512), (512, 128))

    def dense(n, m):
        w, b = (
            torch.nn.Parameter(tensor(values), requires_grad=False)
            for values in (rng.normal(0, n**-0.5, (n, m)), rng.normal(0, 0.1, m))
        )
        return lambda x: torch.addmm(b, x, w)

    layers = [[dense(n, m) for n, m in sizes] for _ in range(2)]
    order = rng.permutation(len(SHAPES))
    inputs = itertools.cycle([tensor(rng.normal(0, 1, (*SHAPES[i], 128))) for i in order])

    def encode(x):
        batch, length, _ = x.shape
        h = x.view(-1, 128)
        for project, merge, expand, contract in layers:
            q, k, v = project(h).view(batch, length, 3, 4, 32).permute(2, 0, 3, 1, 4).unbind()
            context = F.scaled_dot_product_attention(q, k, v).transpose(1, 2).reshape(-1, 128)
            h = F.layer_norm(merge(context).add_(h), (128,))
            h = F.layer_norm(contract(expand(h).relu_()).add_(h), (128,))
        return h.view(batch, length, 128), h.abs().mean()

    run = optimise(encode, compiled, dynamic=True)
    # torch.compile specialises on a batch of 1 and on short sums; the first call pays for that.
    warm_up = [torch.zeros(b, n, 128) for b in (1, 2) for n in (9, 47)] if compiled else []

    @torch.inference_mode()
    def step() -> float:
        while warm_up:
            run(warm_up.pop())
        return run(next(inputs))[1].item()

    return step


def schedule(trees: list[treebank.Tree]) -> tuple[Tensor, Tensor, list[list[int]], list[Tensor]]:
    """Group the nodes by height and, within a level, by their parent's height (0 for roots).

    Returns the leaves' words and all labels in that order; how many rows each level sends
    to each level; and for each level, where its (left, right) pairs are among those it gets.
    """
    nodes: list[tuple[int, int, int, int]] = []  # height, label, word or left, right

    def walk(tree):
        if len(tree) == 2:
            nodes.append((0, tree[0], tree[1], 0))
        else:
            left, right = walk(tree[1]), walk(tree[2])
            nodes.append((max(nodes[left][0], nodes[right][0]) + 1, tree[0], left, right))
        return len(nodes) - 1

    for tree in trees:
        walk(tree)
    table = np.fromiter(itertools.chain.from_iterable(nodes), np.int64).reshape(-1, 4)
    height, children = table[:, 0], table[:, 2:]
    target = np.zeros_like(height)
    target[children[height > 0]] = height[height > 0, None]
    levels = height.max() + 1
    sent = np.bincount(height * levels + target, minlength=levels**2).reshape(levels, levels)
    order, arrival = np.lexsort((target, height)), np.lexsort((height, target))
    received = sent.sum(0)
    place = np.empty_like(height)
    place[arrival] = np.arange(len(nodes)) - np.repeat(received.cumsum() - received, received)
    leaves, branches = np.split(order, [sent[0].sum()])
    pairs = tensor(place[children[branches]].ravel()).split([0, *received[1:].tolist()])
    return tensor(table[leaves, 2]), tensor(table[order, 1]), sent.tolist(), list(pairs)


def leaf_cell(gates: Tensor) -> tuple[Tensor, Tensor]:
    i, o, u = gates.chunk(3, 1)
    c = i.sigmoid() * u.tanh()
    return c, o.sigmoid() * c.tanh()


def branch_cell(gates: Tensor, cs: Tensor) -> tuple[Tensor, Tensor]:
    i, o, u, f_left, f_right = gates.chunk(5, 1)
    left, right = cs.chunk(2, 1)
    c = (i.sigmoid() * u.tanh()).addcmul(f_left.sigmoid(), left).addcmul(f_right.sigmoid(), right)
    return c, o.sigmoid() * c.tanh()


class TreeLSTM:
    """Batched by hand, one call per level. Only the cells are compiled."""

    def __init__(self, compiled: bool) -> None:
        self.words, *matrices = map(tensor, treebank.weights().values())
        self.leaf, self.branch, self.out = ([w, torch.zeros(w.shape[1])] for w in matrices)
        self.leaf_cell = optimise(leaf_cell, compiled, dynamic=True)
        self.branch_cell = optimise(branch_cell, compiled, dynamic=True)

    def loss(self, trees: list[treebank.Tree]) -> tuple[Tensor, list[Tensor], list[Tensor]]:
        """The loss per tree, then the input and the output of `branch` at each level.

        States are handed on in pieces: the gradient of one shared table would be copied
        whole at every level.
        """
        words, labels, sent, pairs = schedule(trees)
        inboxes: list[list[tuple[Tensor, Tensor]]] = [[] for _ in sent]
        hs, inputs, gates = [], [], []
        for level, counts in enumerate(sent):
            if level == 0:
                x = F.embedding(words, self.words, sparse=True)
                c, h = self.leaf_cell(torch.addmm(self.leaf[1], x, self.leaf[0]))
            else:
                c, h = (
                    torch.cat(pieces).index_select(0, pairs[level]).view(-1, 2 * treebank.UNITS)
                    for pieces in zip(*inboxes[level], strict=False)
                )
                inputs.append(h)
                gates.append(torch.addmm(self.branch[1], h, self.branch[0]))
                c, h = self.branch_cell(gates[-1], c)
            hs.append(h)
            targets, sizes = zip(
                *((target, n) for target, n in enumerate(counts) if n), strict=False
            )
            for target, piece in zip(
                targets, zip(c.split(sizes), h.split(sizes), strict=False), strict=False
            ):
                inboxes[target].append(piece)
        logits = torch.addmm(self.out[1], torch.cat(hs), self.out[0])
        return F.cross_entropy(logits, labels, reduction="sum") / len(trees), inputs, gates


def tree_lstm_infer(compiled: bool = False) -> Step:
    model, batches = TreeLSTM(compiled), treebank.batches()
    return torch.inference_mode()(lambda: model.loss(next(batches))[0].item())


def tree_lstm_train(compiled: bool = False) -> Step:
    model, batches = TreeLSTM(compiled), treebank.batches()
    tracked = [w.requires_grad_() for w in (model.words, *model.leaf, *model.out)]
    optimizers = [
        torch.optim.Adagrad(
            weights,
            treebank.RATE,
            initial_accumulator_value=treebank.ACCUMULATOR,
            eps=0,
            fused=fused,
        )
        for weights, fused in ((tracked[:1], False), (tracked[1:] + model.branch, True))
    ]

    def step() -> float:
        loss, inputs, gates = model.loss(next(batches))
        gradients = torch.autograd.grad(loss, tracked + gates)
        with torch.no_grad():
            # One product gives the gradient of `branch`, in place of a thin one per level.
            to_gates = torch.cat(gradients[len(tracked) :])
            to_branch = (torch.cat(inputs).T @ to_gates, to_gates.sum(0))
        for w, g in zip(model.branch + tracked, to_branch + gradients, strict=False):
            w.grad = g
        for optimizer in optimizers:
            optimizer.step()
        return loss.item()

    return step

"""The workloads whose numbers come from problems.py, in JAX."""

import functools
import itertools
from collections.abc import Callable

import jax
import jax.numpy as jnp
import numpy as np
import problems
from peers.in_jax import Step, cross_entropy, read, training

CALLS = {"gru_train": problems.GRU_CALLS}


def descent(loss_of: Callable, rate: float) -> Callable:
    def update(weights, *batch):
        loss, gradients = jax.value_and_grad(loss_of)(weights, *batch)
        return jax.tree.map(lambda w, g: w - rate * g, weights, gradients), loss

    return update


def perceptron(weights: list[jax.Array], h: jax.Array) -> jax.Array:
    for w, b in zip(weights[:-2:2], weights[1:-2:2], strict=True):
        h = jnp.tanh(h @ w + b)
    return h @ weights[-2] + weights[-1]


def odd_mlp_train() -> Step:
    weights, batches = jax.device_put(problems.odd_mlp())

    def update(state, x, labels):
        weights, velocities = state
        loss, gradients = jax.value_and_grad(lambda w: cross_entropy(perceptron(w, x), labels))(
            weights
        )
        velocities = jax.tree.map(lambda v, g: 0.9 * v + g, velocities, gradients)
        return (jax.tree.map(lambda w, v: w - 0.05 * v, weights, velocities), velocities), loss

    return training(update, (weights, jax.tree.map(jnp.zeros_like, weights)), batches)


def physics_train() -> Step:
    jax.config.update("jax_enable_x64", True)

    def loss_of(weights, x, t):
        def slopes(x):
            u, pull = jax.vjp(lambda x, t: perceptron(weights, jnp.hstack([x, t])), x, t)
            u_x, u_t = pull(jnp.ones_like(u))
            return u_x, (u, u_t)

        u_x, u_xx, (u, u_t) = jax.jvp(slopes, (x,), (jnp.ones_like(x),), has_aux=True)
        return ((u_t + u * u_x - 0.1 * u_xx) ** 2 + (u + jnp.sin(np.pi * x)) ** 2).mean()

    return training(descent(loss_of, 0.01), *jax.device_put(problems.physics()))


def embedding_train() -> Step:
    """Differentiated at the gathered rows, since the table's own gradient would be dense."""

    def loss_of(rows, w, b, labels):
        return cross_entropy(rows.mean(1) @ w + b, labels)

    def update(weights, words, labels):
        table, w, b = weights
        differentiate = jax.value_and_grad(loss_of, (0, 1, 2))
        loss, (to_rows, to_w, to_b) = differentiate(table[words], w, b, labels)
        return [table.at[words].add(-100.0 * to_rows), w - 0.1 * to_w, b - 0.1 * to_b], loss

    return training(update, *jax.device_put(problems.embedding()))


def attention_train() -> Step:
    def loss_of(weights, x, lengths):
        batch, length, width = x.shape
        places, h = jnp.arange(length), x.reshape(-1, width)
        mask = (places[:, None] >= places) & (places < lengths[:, None, None, None])
        parts = (h @ weights[0] + weights[1]).reshape(batch, length, 3, problems.HEADS, -1)
        q, k, v = parts.transpose(2, 0, 3, 1, 4)
        context = jax.nn.softmax(jnp.where(mask, q @ k.mT * q.shape[-1] ** -0.5, -1e9)) @ v
        merged = context.transpose(0, 2, 1, 3).reshape(-1, width)
        return jnp.square(merged @ weights[2] + weights[3] - h).mean()

    return training(descent(loss_of, 0.5), *jax.device_put(problems.attention()))


def gru_train() -> Step:
    """jit compiles per shape, so lengths are padded to eights, all compiled by the first call."""
    values, data = problems.gru()

    def loss_of(weights, xs, length):
        kernel, bias, recurrent, recurrent_bias = weights

        def cell(h, projected):
            x_r, x_z, x_n = jnp.split(projected, 3, axis=1)
            h_r, h_z, h_n = jnp.split(h @ recurrent + recurrent_bias, 3, axis=1)
            r, z = jax.nn.sigmoid(x_r + h_r), jax.nn.sigmoid(x_z + h_z)
            h = z * h + (1.0 - z) * jnp.tanh(x_n + r * h_n)
            return h, h

        _, states = jax.lax.scan(cell, jnp.zeros((xs.shape[1], 96)), xs @ kernel + bias)
        errors = jnp.square(states - 0.5).mean((1, 2))
        return (errors * (jnp.arange(len(xs)) < length)).sum() / length

    update = jax.jit(descent(loss_of, 0.5), donate_argnums=0)
    padded = [(np.pad(xs, ((0, -len(xs) % 8), (0, 0), (0, 0))), len(xs)) for (xs,) in data]
    weights, batches = jax.device_put(values), itertools.cycle(jax.device_put(padded))

    @functools.cache
    def compile_buckets() -> None:
        for batch in itertools.islice(batches, len(padded)):
            update(jax.tree.map(jnp.copy, weights), *batch)

    def step() -> float:
        nonlocal weights
        compile_buckets()
        weights, loss = update(weights, *next(batches))
        return read(loss)

    return step


def column_statistics() -> Step:
    inputs = jax.device_put(problems.columns())

    def loss_of(x, target, gain, bias):
        centred = x - x.mean(0)
        y = centred * (gain * jax.lax.rsqrt(jnp.square(centred).mean(0) + 1e-5)) + bias
        return jnp.square(y - target).sum() / len(x)

    @jax.jit
    def normalise(*inputs):
        loss, (to_x, to_gain, to_bias) = jax.value_and_grad(loss_of, (0, 2, 3))(*inputs)
        parts = (to_x[-1] * len(to_x), to_gain, to_bias)
        return to_x, loss + sum(jnp.abs(part).sum() for part in parts)

    return lambda: read(normalise(*inputs)[1])


def scans() -> Step:
    inputs = jax.device_put(problems.scans())

    @jax.jit
    def integrate(x):
        along = jnp.square(x).cumsum(1)
        down = (along / along[:, -1:]).cumsum(0)
        return down, down[-1].mean()

    return lambda: read(integrate(inputs)[1])


def message_passing() -> Step:
    weights, graph = jax.device_put(problems.messages())

    def loss_of(weights, h, senders, receivers, strengths, labels):
        for w, b in zip(weights[:-2:2], weights[1:-2:2], strict=True):
            h = jax.nn.relu((h + b).at[receivers].add((h @ w)[senders] * strengths))
        return cross_entropy(h @ weights[-2] + weights[-1], labels)

    return training(descent(loss_of, 0.1), weights, [graph])

"""One op for a whole training step: `optimize_loss` and `create_train_op`."""

from __future__ import annotations

import functools
import numbers
from collections.abc import Callable, Iterable
from typing import Any

from plait._src.api import arrays, clipping, debugging, initializers
from plait._src.api.contrib.variables import assert_or_get_global_step, collect_once, own_name
from plait._src.api.deep.graphs import with_dependencies
from plait._src.api.math import cast
from plait._src.api.summaries.version1 import histogram, scalar
from plait._src.api.v1 import graphs, optimizers
from plait._src.api.v1.global_steps import get_or_create_global_step
from plait._src.api.v1.optimizer import Optimizer
from plait._src.api.v1.random import truncated_normal
from plait._src.api.v1.rarer_optimizers import FtrlOptimizer
from plait._src.api.v1.variable_scopes import get_variable, variable_scope
from plait._src.core.conversion import convert_to_tensor, is_tensor_like
from plait._src.core.indexed_slices import IndexedSlices
from plait._src.core.tensor import Tensor
from plait._src.frontend import scopes
from plait._src.frontend.graph_keys import GraphKeys

Pairs = list[tuple[Any, Any]]
"""Gradients, which may be None, with their variables."""

OPTIMIZER_CLS_NAMES: dict[str, Any] = {
    "Adagrad": optimizers.AdagradOptimizer,
    "Adam": optimizers.AdamOptimizer,
    "Ftrl": FtrlOptimizer,
    "Momentum": functools.partial(optimizers.MomentumOptimizer, momentum=0.9),
    "RMSProp": optimizers.RMSPropOptimizer,
    "SGD": optimizers.GradientDescentOptimizer,
}
OPTIMIZER_SUMMARIES = [
    "learning_rate",
    "loss",
    "gradients",
    "gradient_norm",
    "global_gradient_norm",
]

USE_GLOBAL_STEP: Any = 0


def _values(gradient: Any) -> Any:
    return gradient.values if isinstance(gradient, IndexedSlices) else gradient


def _changed(gradient: Any, change: Callable[[Any], Any]) -> Any:
    if isinstance(gradient, IndexedSlices):
        return IndexedSlices(change(gradient.values), gradient.indices, gradient.dense_shape)
    return None if gradient is None else change(gradient)


def clip_gradient_norms(gradients_to_variables: Iterable[Any], max_norm: Any) -> Pairs:
    """The pairs, with each gradient scaled down by itself to a norm of at most `max_norm`."""
    clip = functools.partial(clipping.clip_by_norm, clip_norm=max_norm)
    return [(_changed(gradient, clip), variable) for gradient, variable in gradients_to_variables]


def clip_gradient_norms_fn(max_norm: Any) -> Callable[[Any], Pairs]:
    """`clip_gradient_norms`, as a `transform_grads_fn`."""
    return functools.partial(clip_gradient_norms, max_norm=max_norm)


def _multiplied(pairs: Pairs, multipliers: Any, name_of: Callable[[Any], str]) -> Pairs:
    factors = {key if isinstance(key, str) else id(key): by for key, by in multipliers.items()}

    def multiplied(gradient: Any, variable: Any) -> Any:
        factor = factors.get(id(variable), factors.get(name_of(variable)))
        return (
            gradient if factor is None else _changed(gradient, lambda x: x * cast(factor, x.dtype))
        )

    return [(multiplied(gradient, variable), variable) for gradient, variable in pairs]


def multiply_gradients(grads_and_vars: Any, gradient_multipliers: Any) -> Pairs:
    """The pairs, with gradients scaled by factors that are keyed by variable or by name."""
    if not isinstance(grads_and_vars, list):
        raise ValueError("`grads_and_vars` must be a list.")
    if not gradient_multipliers or not isinstance(gradient_multipliers, dict):
        raise ValueError("`gradient_multipliers` must be a dictionary that is not empty.")
    named = {key if isinstance(key, str) else own_name(key) for key in gradient_multipliers}
    for gradient, variable in grads_and_vars:
        if gradient is None and own_name(variable) in named:
            raise ValueError(f"{variable.name} has no gradient to multiply.")
    return _multiplied(grads_and_vars, gradient_multipliers, own_name)


def _gradient_summaries(pairs: Iterable[Any], separator: str) -> list[Tensor]:
    summaries: list[Tensor] = []
    for gradient, variable in pairs:
        if gradient is not None:
            name, values = (
                f"{own_name(variable)}{separator}gradient",
                _values(gradient),
            )
            summaries += (
                histogram(name, values),
                scalar(f"{name}_norm", clipping.global_norm([values])),
            )
    return summaries


def add_gradients_summaries(grads_and_vars: Iterable[Any]) -> list[Tensor]:
    """A histogram and a norm for each gradient."""
    return _gradient_summaries(grads_and_vars, "_")


def add_slim_gradients_summaries(grads_and_vars: Iterable[Any]) -> list[Tensor]:
    """A histogram and a norm for each gradient, in its variable's scope."""
    return _gradient_summaries(grads_and_vars, "/")


def _with_updates(loss: Any, update_ops: Any) -> Any:
    updates = (
        graphs.get_collection(GraphKeys.UPDATE_OPS) if update_ops is None else list(update_ops)
    )
    return with_dependencies(updates, loss) if updates else loss


def create_train_op(
    total_loss: Any,
    optimizer: Any,
    global_step: Any = USE_GLOBAL_STEP,
    update_ops: Any = None,
    variables_to_train: Any = None,
    transform_grads_fn: Any = None,
    summarize_gradients: bool = False,
    gate_gradients: int = Optimizer.GATE_OP,
    aggregation_method: Any = None,
    colocate_gradients_with_ops: bool = False,
    check_numerics: bool = True,
) -> Tensor:
    """The loss, as a tensor that also runs the update ops and takes a step."""
    if global_step is USE_GLOBAL_STEP:
        global_step = get_or_create_global_step()
    loss = _with_updates(total_loss, update_ops)
    if variables_to_train is None:
        variables_to_train = graphs.get_collection(GraphKeys.TRAINABLE_VARIABLES)
    pairs = optimizer.compute_gradients(
        loss,
        variables_to_train,
        gate_gradients=gate_gradients,
        aggregation_method=aggregation_method,
        colocate_gradients_with_ops=colocate_gradients_with_ops,
    )
    if transform_grads_fn:
        pairs = transform_grads_fn(pairs)
    if summarize_gradients:
        with scopes.entered_name_scope("summarize_grads"):
            add_gradients_summaries(pairs)
    step = optimizer.apply_gradients(pairs, global_step=global_step)
    with scopes.entered_name_scope("train_op"):
        if check_numerics:
            loss = debugging.check_numerics(loss, "LossTensor is inf or nan")
        train_op = with_dependencies([step], loss)
    collect_once(GraphKeys.TRAIN_OP, train_op)
    return train_op


def create_slim_train_op(
    total_loss: Any,
    optimizer: Any,
    global_step: Any = USE_GLOBAL_STEP,
    update_ops: Any = None,
    variables_to_train: Any = None,
    clip_gradient_norm: Any = 0,
    summarize_gradients: bool = False,
    gate_gradients: int = Optimizer.GATE_OP,
    aggregation_method: Any = None,
    colocate_gradients_with_ops: bool = False,
    gradient_multipliers: Any = None,
    check_numerics: bool = True,
) -> Tensor:
    """The loss, as a tensor that also runs the update ops and steps along clipped gradients."""
    options = dict(locals())
    del options["clip_gradient_norm"], options["gradient_multipliers"]

    def transformed(pairs: Pairs) -> Pairs:
        if gradient_multipliers:
            pairs = multiply_gradients(pairs, gradient_multipliers)
        return clip_gradient_norms(pairs, clip_gradient_norm) if clip_gradient_norm > 0 else pairs

    return create_train_op(**options, transform_grads_fn=transformed)


def _learning_rate(given: Any) -> Any:
    if given is None or (is_tensor_like(given) and given.shape.rank == 0):
        return given
    if not isinstance(given, float) or given < 0:
        raise ValueError(
            f"`learning_rate` must be a scalar tensor or a float from 0, not {given!r}."
        )
    start = initializers.constant_initializer(given)
    return get_variable("learning_rate", [], initializer=start, trainable=False)


def _optimizer(given: Any, rate: Any) -> Any:
    if isinstance(given, (str, type)) and rate is None:
        raise ValueError(f"The optimizer {given!r} needs a `learning_rate`.")
    if isinstance(given, str) and given not in OPTIMIZER_CLS_NAMES:
        raise ValueError(
            f"The optimizer must be one of {list(OPTIMIZER_CLS_NAMES)}, not {given!r}."
        )
    if isinstance(given, (str, type)):
        given = OPTIMIZER_CLS_NAMES.get(given, given)(learning_rate=rate)  # type: ignore[arg-type]
    elif callable(given):
        given = given() if rate is None else given(rate)
    if not isinstance(given, Optimizer):
        raise ValueError(f"Expected an optimizer, its name, or what makes one, not {given!r}.")
    return given


def _noisy(gradient: Any, scale: Any) -> Any:
    if gradient is None:
        return None
    gradient = convert_to_tensor(gradient)
    return gradient + truncated_normal(arrays.shape(gradient), dtype=gradient.dtype) * scale


def _clipped(pairs: Pairs, clip: Any) -> Pairs:
    if callable(clip):
        return list(clip(pairs))
    if isinstance(clip, numbers.Integral) or not isinstance(clip, numbers.Real):
        raise ValueError(f"`clip_gradients` must be a float or a function, not {clip!r}.")
    gradients, variables = zip(*pairs, strict=True)
    return list(zip(clipping.clip_by_global_norm(gradients, clip)[0], variables, strict=True))


def optimize_loss(
    loss: Any,
    global_step: Any,
    learning_rate: Any,
    optimizer: Any,
    gradient_noise_scale: Any = None,
    gradient_multipliers: Any = None,
    clip_gradients: Any = None,
    learning_rate_decay_fn: Any = None,
    update_ops: Any = None,
    variables: Any = None,
    name: Any = None,
    summaries: Any = None,
    colocate_gradients_with_ops: bool = False,
    increment_global_step: bool = True,
) -> Tensor:
    """The loss, as a tensor that also runs the update ops and takes a step, with summaries."""
    loss = convert_to_tensor(loss)
    if loss.shape.rank not in (None, 0):
        raise ValueError(f"The loss must be a scalar, but its shape is {loss.shape}.")
    wanted = (
        {"loss", "learning_rate", "global_gradient_norm"} if summaries is None else set(summaries)
    )
    if unknown := wanted - set(OPTIMIZER_SUMMARIES):
        raise ValueError(f"`summaries` takes {OPTIMIZER_SUMMARIES}, not {sorted(unknown)}.")
    global_step = assert_or_get_global_step(None, global_step)

    def summarize_norm(tag: str) -> None:
        if wanted & {"global_gradient_norm", "gradient_norm"}:
            scalar(f"global_norm/{tag}", clipping.global_norm([gradient for gradient, _ in pairs]))

    with variable_scope(name, "OptimizeLoss", [loss, global_step]):
        loss, rate = _with_updates(loss, update_ops), _learning_rate(learning_rate)
        if rate is not None and learning_rate_decay_fn is not None:
            if global_step is None:
                raise ValueError("`learning_rate_decay_fn` needs a global step.")
            rate = learning_rate_decay_fn(rate, global_step)
            if "learning_rate" in wanted:
                scalar("learning_rate", rate)
        optimizer = _optimizer(optimizer, rate)
        pairs = optimizer.compute_gradients(
            loss, variables, colocate_gradients_with_ops=colocate_gradients_with_ops
        )
        if gradient_noise_scale is not None:
            pairs = [(_noisy(gradient, gradient_noise_scale), held) for gradient, held in pairs]
        if gradient_multipliers is not None:
            pairs = _multiplied(pairs, gradient_multipliers, lambda variable: variable.name)
        summarize_norm("gradient_norm")
        if clip_gradients is not None:
            pairs = _clipped(pairs, clip_gradients)
        if "loss" in wanted:
            scalar("loss", loss)
        for gradient, variable in pairs:
            tag = variable.name.replace(":", "_")
            if gradient is not None and "gradients" in wanted:
                histogram(f"gradients/{tag}", _values(gradient))
            if gradient is not None and "gradient_norm" in wanted:
                scalar(f"gradient_norm/{tag}", clipping.global_norm([gradient]))
        if clip_gradients is not None:
            summarize_norm("clipped_gradient_norm")
        counter = global_step if increment_global_step else None
        return with_dependencies(
            [optimizer.apply_gradients(pairs, global_step=counter, name="train")], loss
        )

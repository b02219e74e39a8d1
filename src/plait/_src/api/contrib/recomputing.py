"""`contrib.layers.recompute_grad`, whose function may make its variables by name."""

from __future__ import annotations

import functools
import inspect
from collections.abc import Callable
from typing import Any

from plait._src.api.contrib.arg_scopes import arg_scope, current_arg_scope
from plait._src.api.v1.variable_scopes import get_variable_scope, variable_scope
from plait._src.frontend import custom_gradients


def recompute_grad(
    fn: Callable[..., Any] | None = None, use_data_dep: Any = None, tupleize_grads: bool = False
) -> Any:
    """A version of `fn` that runs again for its gradient, in the scopes of its first run.

    `fn` may take `is_recomputing`. The options only order ops, and have no effect.
    """
    if fn is None:
        return recompute_grad
    is_told = "is_recomputing" in inspect.signature(fn).parameters

    @functools.wraps(fn, updated=())
    def recomputing(*args: Any) -> Any:
        scope, defaults, has_run = get_variable_scope(), current_arg_scope(), False

        def run(*inputs: Any) -> Any:
            nonlocal has_run
            told = {"is_recomputing": has_run} if is_told else {}
            if not has_run:
                has_run = True
                return fn(*inputs, **told)
            with arg_scope(defaults), variable_scope(scope, reuse=True):
                return fn(*inputs, **told)

        return custom_gradients.recompute_grad(run)(*args)

    return recomputing

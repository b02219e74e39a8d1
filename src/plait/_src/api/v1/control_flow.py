"""Version 1's signatures for branches, loops, Python functions and gradients."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from plait._src.core import switches
from plait._src.core.graph import current_graph, get_default_graph
from plait._src.frontend import cases, control_flow, gradients as differentiation, nest, python_ops

__all__ = ["cond", "gradients", "py_func", "while_loop"]


def cond(
    pred: Any,
    true_fn: Callable[[], Any] | None = None,
    false_fn: Callable[[], Any] | None = None,
    strict: bool = False,
    name: str | None = None,
    fn1: Callable[[], Any] | None = None,
    fn2: Callable[[], Any] | None = None,
) -> Any:
    """`true_fn()` or `false_fn()`. Unless `strict`, a list of one result becomes that result."""
    if (fn1 and true_fn) or (fn2 and false_fn):
        raise TypeError("`fn1` and `fn2` are old names for `true_fn` and `false_fn`. Give one.")
    choose: Any = control_flow.cond if strict else cases.lenient_cond
    return choose(pred, true_fn or fn1, false_fn or fn2, name)


def while_loop(
    cond: Callable[..., Any],
    body: Callable[..., Any],
    loop_vars: Any,
    shape_invariants: Any = None,
    parallel_iterations: int = 10,
    back_prop: bool = True,
    swap_memory: bool = False,
    name: str | None = None,
    maximum_iterations: Any = None,
    return_same_structure: bool = False,
) -> Any:
    """Version 2's loop. Unless `return_same_structure`, a lone tensor comes back bare."""
    result = control_flow.while_loop(
        cond,
        body,
        loop_vars,
        shape_invariants,
        parallel_iterations,
        back_prop,
        swap_memory,
        maximum_iterations,
        name,
    )
    if return_same_structure or not isinstance(result, (list, tuple)) or len(result) != 1:
        return result
    # A structure of several tensors stays in its list, unless version 1 pairs it with a counter.
    is_version_2_graph = switches.eager_execution and current_graph() is not None
    has_counter = maximum_iterations is not None and not is_version_2_graph
    is_one_tensor = len(nest.flatten(result, expand_composites=True)) == 1
    return result[0] if is_one_tensor or has_counter else result


def py_func(
    func: Callable[..., Any], inp: Any, Tout: Any, stateful: bool = True, name: str | None = None
) -> Any:
    """Call `func` on the NumPy values of `inp` when the graph runs."""
    graph = get_default_graph()
    # TensorFlow has a second op for stateless functions, and programs override it by that name.
    override = None if stateful else graph.gradient_overrides().get("PyFuncStateless")
    with graph.gradient_override_map({"PyFunc": override} if override else {}):
        return python_ops.numpy_function(func, inp, Tout, stateful, name)


def gradients(
    ys: Any,
    xs: Any,
    grad_ys: Any = None,
    name: str | None = "gradients",
    colocate_gradients_with_ops: bool = False,
    gate_gradients: bool = False,
    aggregation_method: Any = None,
    stop_gradients: Any = None,
    unconnected_gradients: Any = differentiation.UnconnectedGradients.NONE,
) -> list[Any]:
    """The gradient of the sum of `ys` for each of `xs`, as new nodes of their graph."""
    return differentiation.gradients(
        ys,
        xs,
        grad_ys,
        name,
        gate_gradients,
        aggregation_method,
        stop_gradients,
        unconnected_gradients,
    )

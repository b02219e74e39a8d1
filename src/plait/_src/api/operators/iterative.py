"""Solving with an operator that can only multiply."""

from __future__ import annotations

from typing import Any, NamedTuple

from plait._src.api import linalg
from plait._src.api.reductions import (
    reduce_any,
    reduce_sum,
)
from plait._src.api.refusals import refuse
from plait._src.core.conversion import convert_to_tensor
from plait._src.core.tensor import Tensor
from plait._src.frontend.control_flow import while_loop
from plait._src.ops.casting import conjugate
from plait._src.ops.creation import ZerosLike
from plait._src.ops.division import DivNoNan
from plait._src.ops.matrices import as_column


class CGState(NamedTuple):
    i: Tensor
    x: Tensor
    r: Tensor
    p: Tensor
    gamma: Tensor


def _dot(a: Tensor, b: Tensor) -> Tensor:
    return reduce_sum(conjugate(a) * b, -1)


def conjugate_gradient(
    operator: Any,
    rhs: Any,
    preconditioner: Any = None,
    x: Any = None,
    tol: Any = 1e-5,
    max_iter: Any = 20,
    name: str = "conjugate_gradient",
) -> CGState:
    """Solves a self-adjoint, positive definite system until its residual has shrunk by `tol`.

    It gives the number of steps, the solution, the residual, the direction and `r . M r`.
    """
    if not (operator.is_self_adjoint and operator.is_positive_definite):
        raise refuse("The operator needs is_self_adjoint=True and is_positive_definite=True.")

    def conditioned(r: Tensor) -> Tensor:
        return r if preconditioner is None else preconditioner.matvec(r)

    def goes_on(state: CGState) -> Tensor:
        return (state.i < max_iter) & reduce_any(abs(linalg.norm(state.r, axis=-1)) > limit)

    def step(state: CGState) -> tuple[CGState]:
        moved = operator.matvec(state.p)
        # A system of the batch that is solved exactly stays as it is while the others go on.
        length = as_column(DivNoNan(state.gamma, _dot(state.p, moved)))
        r = state.r - length * moved
        z = conditioned(r)
        gamma = _dot(r, z)
        p = z + as_column(DivNoNan(gamma, state.gamma)) * state.p
        return (CGState(state.i + 1, state.x + length * state.p, r, p, gamma),)

    rhs = convert_to_tensor(rhs)
    x = ZerosLike(rhs) if x is None else convert_to_tensor(x)
    r = rhs - operator.matvec(x)
    p = conditioned(r)
    x, r = (each + ZerosLike(p) for each in (x, r))
    limit = tol * abs(linalg.norm(r, axis=-1))
    return while_loop(goes_on, step, [CGState(convert_to_tensor(0), x, r, p, _dot(r, p))])[0]

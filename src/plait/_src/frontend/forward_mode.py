"""`ForwardAccumulator`."""

from __future__ import annotations

from typing import Any

from plait._src.autodiff.forms import carries_gradient, dense, value_behind, zero_gradient
from plait._src.autodiff.sweep import backpropagate
from plait._src.core import context
from plait._src.core.context import Recorder, state
from plait._src.core.conversion import convert_to_tensor
from plait._src.core.interrupts import watched_exit
from plait._src.core.tensor import Tensor
from plait._src.frontend import nest
from plait._src.frontend.gradients import UnconnectedGradients, presented, seed_for, source_tensor
from plait._src.frontend.tape import GradientTape
from plait._src.ops.plumbing import Identity

__all__ = ["ForwardAccumulator"]


class ForwardAccumulator:
    """Gives the derivatives of what is computed inside it, as `primals` move along `tangents`.

    A reverse sweep is linear in its seed, so its own gradient is the forward derivative.
    """

    _next_block: Any = None

    def __init__(self, primals: Any, tangents: Any) -> None:
        nest.assert_same_structure(primals, tangents, check_types=False)
        self._primals = list(map(source_tensor, nest.flatten(primals)))
        if len(set(map(id, self._primals))) != len(self._primals):
            raise ValueError("A tensor is among the primals twice. Add up its tangents instead.")
        self._tangents = [
            convert_to_tensor(tangent, value_behind(primal).dtype)
            for primal, tangent in zip(self._primals, nest.flatten(tangents), strict=True)
        ]
        self._tape = GradientTape(persistent=True, watch_accessed_variables=False)
        self._tape.watch(primals)
        self._enclosing: tuple[Recorder, ...] = ()

    def __enter__(self) -> ForwardAccumulator:
        enclosing = state.tapes
        self._tape._next_block = self._next_block
        self._tape.__enter__()
        self._enclosing = enclosing
        return self

    @watched_exit
    def __exit__(self, *_: object) -> None:
        self._tape.__exit__()

    def _derivative(self, target: Tensor) -> Tensor | None:
        if not (self._tape.tracks(target) and carries_gradient(target)):
            return None
        seed = Identity(zero_gradient(target))
        with GradientTape(watch_accessed_variables=False) as transposer:
            transposer.watch(seed)
            found = backpropagate(list(self._tape._steps or ()), [(target, seed)], self._primals)
            pairs = zip(found, self._tangents, strict=True)
            moved = [(dense(g), tangent) for g, tangent in pairs if g is not None]
        seeds = [seed_for(gradient, tangent) for gradient, tangent in moved]
        (derivative,) = backpropagate(transposer._steps or (), seeds, [seed])
        return None if derivative is None else dense(derivative)

    def jvp(self, primals: Any, unconnected_gradients: Any = UnconnectedGradients.NONE) -> Any:
        """The Jacobian of each of these tensors times the tangents, in the same structure."""
        targets = list(map(source_tensor, nest.flatten(primals)))
        # Tapes that were around the computation would have seen its derivative being computed.
        tapes = {id(tape): tape for tape in (*self._enclosing, *state.tapes)}
        tapes.pop(id(self._tape), None)
        with context.changed(tapes=tuple(tapes.values())):
            found = list(map(self._derivative, targets))
        return nest.fill(primals, iter(presented(found, targets, unconnected_gradients)))

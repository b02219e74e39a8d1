"""`GradientTape`."""

from __future__ import annotations

import contextlib
import weakref
from collections.abc import Iterator, Sequence
from typing import Any

from plait._src.autodiff.forms import carries_gradient
from plait._src.autodiff.sweep import Step, backpropagate
from plait._src.control.jacobians import batch_jacobian, jacobians
from plait._src.core.context import state
from plait._src.core.conversion import convert_to_tensor
from plait._src.core.graph import FunctionGraph
from plait._src.core.interrupts import watched_exit
from plait._src.core.node import Node, flatten
from plait._src.core.registry import Op
from plait._src.core.tensor import Tensor
from plait._src.frontend import nest
from plait._src.frontend.gradients import (
    UnconnectedGradients,
    is_variable,
    presented,
    seed_for,
    source_tensor,
)

__all__ = ["GradientTape"]


def watch_accessed(variable: Any) -> None:
    """Tell the tapes that are recording that a variable is about to be read."""
    for tape in state.tapes:
        if isinstance(tape, GradientTape) and tape._watches_accessed and variable.trainable:
            tape._watch_variable(variable)


def watch_variables_of(*bodies: FunctionGraph) -> None:
    """The same for all that these bodies touch, before the tapes hear of their owner."""
    for body in bodies:
        for variable in body.variables:
            watch_accessed(variable)


class GradientTape:
    """Records the ops that depend on what it watches, to differentiate them later."""

    _next_block: weakref.ref[Any] | None = None

    def __init__(self, persistent: bool = False, watch_accessed_variables: bool = True) -> None:
        self._persistent, self._watches_accessed = persistent, watch_accessed_variables
        self._recording = False
        self._block: weakref.ref[Any] | None = None
        """Dies with the `with` block. `None` if the program called `__enter__` itself."""
        self._clear()

    def _clear(self) -> None:
        self._steps: list[Step] | None = []
        # The tensors are held so that their ids stay theirs.
        self._tracked: dict[int, Tensor] = {}
        self._variables: dict[int, Any] = {}
        # Branches and loops gain outputs when they are differentiated, and those count too.
        self._growing: set[Node] = set()

    def __enter__(self) -> GradientTape:
        block = self._next_block
        self._start(block if block and block() else None)
        return self

    @watched_exit
    def __exit__(self, *_: object) -> None:
        self._stop()

    def _start(self, block: weakref.ref[Any] | None) -> None:
        if self._recording:
            if self._block is None or self._block():
                raise ValueError("This tape is recording already.")
            self._stop()
        if self._steps is None:
            self._clear()
        self._block, self._recording = block, True
        state.update({"tapes": (*state.tapes, self)})

    def _stop(self) -> None:
        # The flag goes last, so that `record` can finish this if Ctrl-C comes between.
        state.update({"tapes": tuple([tape for tape in state.tapes if tape is not self])})
        self._recording = False

    def tracks(self, tensor: Tensor) -> bool:
        return id(tensor) in self._tracked or (
            tensor._value is None and tensor._node in self._growing
        )

    def record(
        self, op: Op, arguments: Sequence[Any], attributes: dict[str, Any], outputs: list[Tensor]
    ) -> None:
        block = self._block
        if block is not None and block() is None and self._recording:
            return self._stop()  # Ctrl-C kept `__exit__` from it.
        if not op.differentiable or self._steps is None:
            return
        tracked = self._tracked
        for argument in arguments:
            if id(argument) in tracked or (
                type(argument) is list and not tracked.keys().isdisjoint(map(id, argument))
            ):
                break
        else:
            if not (self._growing and any(map(self.tracks, flatten(arguments)))):
                return
        if op.runs_python and outputs and outputs[0]._value is None:
            self._growing.add(outputs[0]._node)
            outputs = outputs[0]._node.outputs
        # This skips the Python frame of `Step.__new__`.
        self._steps.append(tuple.__new__(Step, (op, arguments, attributes, outputs)))
        for output in outputs:
            if output.dtype._kind in "fcO":
                tracked[id(output)] = output

    def _watch_variable(self, variable: Any) -> None:
        self._variables[id(variable)] = variable
        handle = variable.handle
        self._tracked[id(handle)] = handle

    def watch(self, tensor: Any) -> None:
        """Record what is computed from these tensors or variables from now on."""
        for item in nest.flatten(tensor, expand_composites=True):
            if is_variable(item):
                self._watch_variable(item)
            elif type(item) is Tensor:
                self._tracked[id(item)] = item
            else:
                raise ValueError(f"A tape watches tensors and variables, not {item!r}.")

    def watched_variables(self) -> tuple[Any, ...]:
        """The variables that the tape watches, in the order in which it met them."""
        return tuple(self._variables.values())

    @contextlib.contextmanager
    def stop_recording(self) -> Iterator[None]:
        """Leave the ops inside off this tape."""
        if not self._recording:
            raise RuntimeError("This tape is not recording, so it cannot stop.")
        block = self._block
        self._stop()
        try:
            yield
        finally:
            self._start(block)

    def reset(self) -> None:
        """Forget all that was recorded and watched."""
        if not self._recording:
            raise ValueError("Only a tape that is recording can be reset.")
        self._clear()

    @contextlib.contextmanager
    def _consumed(self) -> Iterator[list[Step]]:
        if self._steps is None:
            raise RuntimeError(
                "A non-persistent GradientTape gives one set of gradients. Use persistent=True."
            )
        if not self._persistent:
            self._stop()
        yield list(self._steps)
        if not self._persistent:
            self._steps, self._tracked, self._growing = None, {}, set()

    def _sweep(
        self, steps: list[Step], seeds: list[Any], sources: list[Tensor], unconnected: Any
    ) -> list[Any]:
        watched = [id(source) in self._tracked or self.tracks(source) for source in sources]
        known = [source for source, flag in zip(sources, watched, strict=True) if flag]
        found = iter(backpropagate(steps, seeds, known))
        return presented([next(found) if flag else None for flag in watched], sources, unconnected)

    def gradient(
        self,
        target: Any,
        sources: Any,
        output_gradients: Any = None,
        unconnected_gradients: Any = UnconnectedGradients.NONE,
    ) -> Any:
        """The gradient of the sum of `target` for each of `sources`, in the same structure."""
        if target is None:
            raise TypeError("The target of a gradient must be a tensor, not None.")
        leaves = list(map(source_tensor, nest.flatten(sources)))
        targets = [_target_tensor(item) for item in nest.flatten(target)]
        if output_gradients is None:
            given = [None] * len(targets)
        else:
            given = nest.flatten(output_gradients)
        if len(given) != len(targets):
            raise ValueError(f"There are {len(targets)} targets but {len(given)} output_gradients.")
        with self._consumed() as steps:
            pairs = zip(targets, given, strict=True)
            seeds = [seed_for(y, dy) for y, dy in pairs if carries_gradient(y)]
            return nest.fill(
                sources, iter(self._sweep(steps, seeds, leaves, unconnected_gradients))
            )

    def jacobian(
        self,
        target: Any,
        sources: Any,
        unconnected_gradients: Any = UnconnectedGradients.NONE,
        parallel_iterations: int | None = None,
        experimental_use_pfor: bool = True,
    ) -> Any:
        """The gradient of each element of `target`, with its shape followed by the source's."""
        target = convert_to_tensor(target)
        leaves = list(map(source_tensor, nest.flatten(sources)))
        with self._consumed() as steps:
            found = jacobians(
                target,
                leaves,
                lambda seed: self._sweep(steps, [(target, seed)], leaves, unconnected_gradients),
            )
        return nest.fill(sources, iter(found))

    def batch_jacobian(
        self,
        target: Any,
        source: Any,
        unconnected_gradients: Any = UnconnectedGradients.NONE,
        parallel_iterations: int | None = None,
        experimental_use_pfor: bool = True,
    ) -> Tensor:
        """The Jacobian of each row of `target` for that row of `source`. Rows must not mix."""
        target, leaf = convert_to_tensor(target), source_tensor(source)
        shapes = target.shape, source.shape
        if any(shape.rank is not None and shape.rank < 2 for shape in shapes) or (
            not shapes[0][:1].is_compatible_with(shapes[1][:1])
        ):
            raise ValueError(
                "The target and the source need equally many rows and a rank of 2 or more, "
                f"but their shapes are {shapes[0]} and {shapes[1]}."
            )
        with self._consumed() as steps:
            return batch_jacobian(
                target,
                leaf,
                lambda seed: self._sweep(steps, [(target, seed)], [leaf], unconnected_gradients),
            )


def _target_tensor(value: Any) -> Tensor:
    return value.handle if is_variable(value) else convert_to_tensor(value)

"""Optimizers that reduce their gradients over the ranks."""

from __future__ import annotations

import functools
from collections.abc import Iterable, Sequence
from typing import Any

from plait._src.api import arrays
from plait._src.api.training import handover, optimizer as version_2
from plait._src.api.v1 import optimizer as version_1
from plait._src.api.v1.variables import assign_add
from plait._src.core import dtypes
from plait._src.core.conversion import convert_to_tensor
from plait._src.core.graph import executing_eagerly
from plait._src.frontend import scopes
from plait._src.frontend.control_flow import cond
from plait._src.parallel.collectives import Average, Compression
from plait._src.parallel.gradients import Accumulator, Reducer
from plait._src.parallel.process_sets import global_process_set

_DECAY_EXCLUSIONS = "_undecayed", "_exclude_from_weight_decay"
"""How the attributes start that plait's and Keras's optimizers leave out of their configs."""


def _when_due(accumulator: Accumulator, step: Any, otherwise: Any) -> Any:
    """Call one of two functions for its effects, and in a graph give the op that does so."""

    def branch(action: Any) -> Any:
        with scopes.control_dependencies([each for each in [action()] if each is not None]):
            return arrays.identity(convert_to_tensor(0, dtypes.int32))

    done = cond(accumulator.is_due(), lambda: branch(step), lambda: branch(otherwise))
    return None if executing_eagerly() else done.op


class _Version1Optimizer(version_1.Optimizer):
    """Reduces in `compute_gradients`, so what a program clips or inspects is the job's gradient."""

    def __init__(self, optimizer: Any, name: str, use_locking: bool, reduce: Accumulator) -> None:
        super().__init__(use_locking, name)
        self._optimizer, self._reduce = optimizer, reduce

    def compute_gradients(self, *args: Any, **kwargs: Any) -> list[tuple[Any, Any]]:
        pairs = self._optimizer.compute_gradients(*args, **kwargs)
        gradients, variables = [[pair[side] for pair in pairs] for side in (0, 1)]
        with scopes.inside(scopes.graph_of(gradients)):
            return list(zip(self._reduce(gradients, variables), variables, strict=True))

    def apply_gradients(
        self, grads_and_vars: Iterable[Any], global_step: Any = None, name: str | None = None
    ) -> Any:
        pairs = list(grads_and_vars)
        step = functools.partial(
            self._optimizer.apply_gradients, pairs, global_step=global_step, name=name
        )
        if self._reduce.passes == 1:
            return step()
        gradients = [gradient for gradient, _ in pairs if gradient is not None]
        with scopes.inside(scopes.graph_of(gradients)), scopes.control_dependencies(gradients):
            # As in Horovod, the global step counts passes.
            return _when_due(
                self._reduce,
                step,
                lambda: None if global_step is None else assign_add(global_step, 1),
            )

    def register_local_var(self, var: Any) -> None:
        """Leave the gradient of `var` out of the reduction."""
        self._reduce.reducer.local_sources.append(var)

    def get_slot(self, var: Any, name: str) -> Any:
        return self._optimizer.get_slot(var, name)

    def get_slot_names(self) -> list[str]:
        return self._optimizer.get_slot_names()

    def variables(self) -> list[Any]:
        return self._optimizer.variables()

    def _trackable_children(self, *args: Any, **kwargs: Any) -> dict[str, Any]:
        return {"_optimizer": self._optimizer}


class _CallableList(list[Any]):
    """Horovod's optimizers serve both `variables` and the older `variables()`."""

    def __call__(self) -> list[Any]:
        return self


def _reducing_class(base: Any, reduce: Accumulator) -> Any:
    """A subclass with the name of `base`, so that what it saves loads without MPI."""

    def apply(self: Any, grads: Sequence[Any], trainable_variables: Any = None) -> None:
        if trainable_variables is not None:
            variables = trainable_variables = list(trainable_variables)
        else:
            variables = self._trainable_variables if self.built else []
        if len(grads) == 0 or len(grads) != len(variables):
            return base.apply(self, grads, trainable_variables)
        reduced = reduce(list(grads), variables)
        if reduce.passes == 1:
            return base.apply(self, reduced, trainable_variables)
        if not self.built:
            self.build(variables)
            self.built = True

        def count_pass() -> None:
            self._iterations.assign_add(1)

        # As in Horovod, `iterations` counts passes.
        _when_due(reduce, lambda: base.apply(self, reduced, variables), count_pass)

    def register_local_var(self: Any, var: Any) -> None:
        """Leave the gradient of `var` out of the reduction."""
        reduce.reducer.local_sources.append(var)

    # When Keras is imported, it takes over the optimizers of plait's own modules.
    module = "horovod.tensorflow" if base.__module__.startswith("plait.") else base.__module__
    members = {
        "apply": apply,
        "register_local_var": register_local_var,
        "variables": property(lambda self: _CallableList(base.variables.fget(self))),
        "__module__": module,
        "__doc__": base.__doc__,
        "_is_distributed": True,
    }
    return type(base)(base.__name__, (base,), members)


def _distributed_copy(optimizer: Any, reduce: Accumulator) -> Any:
    copy = _reducing_class(type(optimizer), reduce).from_config(optimizer.get_config())
    vars(copy).update({k: v for k, v in vars(optimizer).items() if k.startswith(_DECAY_EXCLUSIONS)})
    if optimizer.built:
        copy.build(optimizer._trainable_variables)
        copy.built = True
    for own, original in zip(copy.variables, optimizer.variables, strict=True):
        own.assign(original)
    return copy


def DistributedOptimizer(
    optimizer: Any,
    name: str | None = None,
    use_locking: bool = False,
    device_dense: str = "",
    device_sparse: str = "",
    compression: Any = Compression.none,
    sparse_as_dense: bool = False,
    backward_passes_per_step: int = 1,
    op: Any = Average,
    gradient_predivide_factor: float = 1.0,
    average_aggregated_gradients: bool = False,
    num_groups: int = 0,
    groups: Any = None,
    process_set: Any = global_process_set,
    scale_local_gradients: bool = True,
) -> Any:
    """An optimizer like `optimizer`, whose gradients are the mean over the ranks, or their `op`.

    Version 1's optimizers reduce in `compute_gradients`, and the others in `apply_gradients`.
    """
    if isinstance(optimizer, _Version1Optimizer) or hasattr(optimizer, "_is_distributed"):
        raise ValueError("This optimizer is distributed already.")
    reducer = Reducer(
        compression,
        sparse_as_dense,
        op,
        gradient_predivide_factor,
        process_set,
        scale_local_gradients,
    )
    reduce = Accumulator(reducer, backward_passes_per_step, average_aggregated_gradients)
    if isinstance(optimizer, version_1.Optimizer):
        name = name or f"Distributed{type(optimizer).__name__}"
        return _Version1Optimizer(optimizer, name, use_locking, reduce)
    of_keras = getattr(handover.module_in_keras("optimizers"), "Optimizer", version_2.Optimizer)
    if not isinstance(optimizer, (version_2.Optimizer, of_keras)):
        raise ValueError(f"`optimizer` must be of tf.optimizers or tf.train, not {optimizer!r}.")
    return _distributed_copy(optimizer, reduce)

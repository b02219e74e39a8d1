"""Combining the ranks' gradients, at every step or after several, and the tape that does so."""

from __future__ import annotations

import dataclasses
import operator
from collections.abc import Iterable, Sequence
from typing import Any

from plait._src.api import arrays, creation
from plait._src.api.math import equal
from plait._src.api.v1 import slots
from plait._src.api.v1.variables import create_variable
from plait._src.core import dtypes
from plait._src.core.conversion import convert_to_tensor, unwrapped
from plait._src.core.indexed_slices import IndexedSlices
from plait._src.core.interrupts import watched_exit
from plait._src.core.tensor import Tensor
from plait._src.frontend import nest, scopes
from plait._src.frontend.control_flow import cond
from plait._src.frontend.gradients import UnconnectedGradients
from plait._src.frontend.graph_keys import GraphKeys
from plait._src.frontend.tape import GradientTape
from plait._src.parallel import collectives
from plait._src.parallel.collectives import Average, Compression, Name
from plait._src.parallel.process_sets import global_process_set, number_of


@dataclasses.dataclass(frozen=True)
class Reducer:
    """Reduces all the gradients of a step in one collective."""

    compression: Any
    sparse_as_dense: bool
    op: Any
    predivide_factor: float
    process_set: Any
    scales_local_gradients: bool
    local_sources: list[Any] = dataclasses.field(default_factory=list)
    """Those of which each rank has its own, whose gradients stay where they are."""

    def __post_init__(self) -> None:
        collectives.reduction_for(self.op)
        number_of(self.process_set)
        if self.predivide_factor != 1 and self.op != Average:
            raise ValueError("`gradient_predivide_factor` needs op=hvd.Average.")
        if not self.predivide_factor > 0:
            raise ValueError("`gradient_predivide_factor` must be positive.")

    def local_places(self, sources: Sequence[Any]) -> set[int]:
        local = {id(unwrapped(each)) for each in self.local_sources}
        return {place for place, each in enumerate(sources) if id(unwrapped(each)) in local}

    def _kept(self, gradient: Any) -> Any:
        if gradient is None or not self.scales_local_gradients:
            return gradient
        size = self.process_set.size()
        if isinstance(gradient, IndexedSlices):
            return IndexedSlices(gradient.values / size, gradient.indices, gradient.dense_shape)
        return gradient / size

    def __call__(self, gradients: Sequence[Any], sources: Sequence[Any]) -> list[Any]:
        # As in Horovod, a rank outside the process set trains alone.
        if not self.process_set.included():
            return list(gradients)
        kept = {place: self._kept(gradients[place]) for place in self.local_places(sources)}
        present = {k: x for k, x in enumerate(gradients) if x is not None and k not in kept}
        names = [
            Name(f"gradient {place}", f"gradient {place} (of {_label(sources[place])})")
            for place in present
        ]
        values = [convert_to_tensor(x) if self.sparse_as_dense else x for x in present.values()]
        factors = 1 / self.predivide_factor, self.predivide_factor
        reduction = collectives.reduction_for(self.op)
        reduced = collectives.reduce_together(
            values, names, reduction, self.compression, self.process_set, *factors
        )
        results = kept | dict(zip(present, reduced, strict=True))
        return list(map(results.get, range(len(gradients))))


def _label(source: Any) -> str:
    return collectives.name_of(source).label


def _local_variable(value: Any, name: str, shape: Any = None) -> Any:
    """Each rank has its own, which is neither broadcast nor saved."""
    with scopes.init_scope(), scopes.entered_name_scope(None):
        collections, name = [GraphKeys.LOCAL_VARIABLES], f"horovod/{name}"
        return create_variable(
            value(), False, collections, name=name, use_resource=True, shape=shape
        )


class Accumulator:
    """Adds up a rank's gradients, and reduces their totals on every `passes`-th call."""

    def __init__(self, reducer: Reducer, passes: int, averages: bool) -> None:
        self.reducer, self._averages = reducer, averages
        self.passes = operator.index(passes)
        if self.passes < 1:
            raise ValueError(f"`backward_passes_per_step` must be at least 1, not {passes}.")
        self._count: Any = None
        # The variable is held so that its id stays its own.
        self._totals: dict[int, tuple[Any, Any]] = {}

    def _add(self, gradient: Any, variable: Any) -> tuple[Any, Tensor]:
        """The total of a variable, which follows its shape as a slot does, and the new sum."""
        zeros = slots.filled_with(0, variable.dtype.base_dtype)
        if id(variable) not in self._totals:
            shape = variable._storage.shape
            total = _local_variable(lambda: zeros(slots.starting_shape(variable)), "total", shape)
            self._totals[id(variable)] = variable, total
        total = self._totals[id(variable)][1]
        resize = slots.follow(total, variable, zeros) if slots.has_open_shape(variable) else None
        with scopes.control_dependencies([] if resize is None else [resize]):
            return total, convert_to_tensor(total.assign_add(gradient))

    def is_due(self) -> Tensor:
        """Whether the last call gave reduced gradients."""
        if self._count is None:
            raise RuntimeError("With `backward_passes_per_step`, call `compute_gradients` first.")
        return equal(self._count, 0)

    def __call__(self, gradients: Sequence[Any], variables: Sequence[Any]) -> list[Any]:
        if self.passes == 1:
            return self.reducer(gradients, variables)
        if self._count is None:
            self._count = _local_variable(lambda: creation.zeros([], dtypes.int32), "passes")
        totals, sums = {}, {}
        for place, (gradient, variable) in enumerate(zip(gradients, variables, strict=True)):
            if isinstance(gradient, IndexedSlices) and not self.reducer.sparse_as_dense:
                raise ValueError(
                    f"The gradient of {_label(variable)} is sparse, so `backward_passes_per_step` "
                    "needs sparse_as_dense=True."
                )
            if gradient is not None:
                totals[place], sums[place] = self._add(gradient, unwrapped(variable))

        def spend() -> dict[int, Tensor]:
            given = {k: x / self.passes if self._averages else x for k, x in sums.items()}
            reduced = self.reducer(list(map(given.get, range(len(variables)))), variables)
            resets = [
                totals[k].assign(creation.zeros_like(x), read_value=False) for k, x in sums.items()
            ]
            with scopes.control_dependencies(resets):
                return {place: arrays.identity(reduced[place]) for place in sums}

        count = self._count.assign((self._count + 1) % self.passes)
        return list(map(cond(equal(count, 0), spend, lambda: sums).get, range(len(variables))))


class _DistributedTape(GradientTape):
    """Another view of a tape, which does the recording."""

    __slots__ = ("_reducer", "_tape")

    def __init__(self, tape: GradientTape, reducer: Reducer) -> None:
        # Sharing the attributes makes either tape see what is done through the other.
        self.__dict__ = vars(tape)
        self._tape, self._reducer = tape, reducer

    def __enter__(self) -> GradientTape:
        self._tape.__enter__()
        return self

    @watched_exit
    def __exit__(self, *details: object) -> None:
        self._tape.__exit__(*details)

    def gradient(
        self,
        target: Any,
        sources: Any,
        output_gradients: Any = None,
        unconnected_gradients: Any = UnconnectedGradients.NONE,
        use_generic_names: bool = False,
    ) -> Any:
        """The gradients of the tape, reduced over the ranks."""
        leaves = nest.flatten(sources)
        found = self._tape.gradient(target, leaves, output_gradients, unconnected_gradients)
        return nest.fill(sources, iter(self._reducer(found, leaves)))

    def register_local_source(self, source: Any) -> None:
        """Leave the gradient of `source` out of the reduction."""
        self._reducer.local_sources.append(source)

    def get_local_and_global_gradients(
        self,
        target: Any,
        sources: Any,
        output_gradients: Any = None,
        use_generic_names: bool = False,
    ) -> tuple[list[tuple[Any, Any]], list[tuple[Any, Any]]]:
        """Pairs of a source and its gradient: those of the local sources, and the others."""
        leaves = nest.flatten(sources)
        pairs = list(zip(leaves, self.gradient(target, leaves, output_gradients), strict=True))
        local = self._reducer.local_places(leaves)
        shared = [pair for place, pair in enumerate(pairs) if place not in local]
        return [pairs[place] for place in sorted(local)], shared


def DistributedGradientTape(
    gradtape: GradientTape,
    device_dense: str = "",
    device_sparse: str = "",
    compression: Any = Compression.none,
    sparse_as_dense: bool = False,
    op: Any = Average,
    gradient_predivide_factor: float = 1.0,
    num_groups: int = 0,
    groups: Any = None,
    process_set: Any = global_process_set,
    scale_local_gradients: bool = True,
) -> _DistributedTape:
    """`gradtape`, with a `gradient` that gives the mean over the ranks, or the reduction `op`."""
    if not isinstance(gradtape, GradientTape):
        raise TypeError(f"`gradtape` must be a tf.GradientTape, not {gradtape!r}.")
    reducer = Reducer(
        compression,
        sparse_as_dense,
        op,
        gradient_predivide_factor,
        process_set,
        scale_local_gradients,
    )
    return _DistributedTape(gradtape, reducer)


def weights_of(local_layers: Any) -> list[Any]:
    layers = local_layers if isinstance(local_layers, Iterable) else [local_layers]
    layers = [layer for layer in layers if layer is not None]
    if not all(hasattr(layer, "trainable_weights") for layer in layers):
        raise ValueError(f"`local_layers` must be Keras layers, not {local_layers!r}.")
    if not all(getattr(layer, "built", True) for layer in layers):
        raise ValueError("Build the `local_layers` first: until then they have no weights.")
    return [weight for layer in layers for weight in layer.trainable_weights]


def PartialDistributedGradientTape(
    gradtape: GradientTape,
    device_dense: str = "",
    device_sparse: str = "",
    compression: Any = Compression.none,
    sparse_as_dense: bool = False,
    op: Any = Average,
    gradient_predivide_factor: float = 1.0,
    num_groups: int = 0,
    groups: Any = None,
    process_set: Any = global_process_set,
    local_layers: Any = None,
    scale_local_gradients: bool = True,
) -> _DistributedTape:
    """A `DistributedGradientTape` that does not reduce the gradients of `local_layers`."""
    tape = DistributedGradientTape(
        gradtape,
        compression=compression,
        sparse_as_dense=sparse_as_dense,
        op=op,
        gradient_predivide_factor=gradient_predivide_factor,
        process_set=process_set,
        scale_local_gradients=scale_local_gradients,
    )
    for weight in weights_of(local_layers):
        tape.register_local_source(weight)
    return tape

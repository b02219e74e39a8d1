"""The functions of `horovod.tensorflow.keras` that differ from those of `horovod.tensorflow`."""

from __future__ import annotations

import importlib
from typing import Any

from plait._src.core.tensor import Tensor
from plait._src.parallel import collectives, optimizers
from plait._src.parallel.collectives import Average, Compression
from plait._src.parallel.gradients import weights_of
from plait._src.parallel.process_sets import global_process_set


def imported_keras() -> Any:
    return importlib.import_module("plait").keras


def DistributedOptimizer(
    optimizer: Any,
    name: str | None = None,
    device_dense: str = "",
    device_sparse: str = "",
    compression: Any = Compression.none,
    sparse_as_dense: bool = False,
    gradient_predivide_factor: float = 1.0,
    op: Any = Average,
    backward_passes_per_step: int = 1,
    average_aggregated_gradients: bool = False,
    num_groups: int = 0,
    groups: Any = None,
    process_set: Any = global_process_set,
    scale_local_gradients: bool = True,
) -> Any:
    """An optimizer like `optimizer`, whose gradients are the mean over the ranks, or their `op`."""
    # The import turns an optimizer from `tf.optimizers` into one of Keras's.
    imported_keras()
    return optimizers.DistributedOptimizer(
        optimizer,
        name,
        compression=compression,
        sparse_as_dense=sparse_as_dense,
        backward_passes_per_step=backward_passes_per_step,
        op=op,
        gradient_predivide_factor=gradient_predivide_factor,
        average_aggregated_gradients=average_aggregated_gradients,
        process_set=process_set,
        scale_local_gradients=scale_local_gradients,
    )


def PartialDistributedOptimizer(
    optimizer: Any,
    name: str | None = None,
    device_dense: str = "",
    device_sparse: str = "",
    compression: Any = Compression.none,
    sparse_as_dense: bool = False,
    gradient_predivide_factor: float = 1.0,
    op: Any = Average,
    groups: Any = None,
    process_set: Any = global_process_set,
    local_layers: Any = None,
    scale_local_gradients: bool = True,
) -> Any:
    """A `DistributedOptimizer` that does not reduce the gradients of `local_layers`."""
    distributed = DistributedOptimizer(
        optimizer,
        name,
        compression=compression,
        sparse_as_dense=sparse_as_dense,
        gradient_predivide_factor=gradient_predivide_factor,
        op=op,
        process_set=process_set,
        scale_local_gradients=scale_local_gradients,
    )
    for weight in weights_of(local_layers):
        distributed.register_local_var(weight)
    return distributed


def load_model(
    filepath: Any,
    custom_optimizers: Any = None,
    custom_objects: Any = None,
    compression: Any = Compression.none,
    legacy_opts: bool = False,
) -> Any:
    """A saved Keras model, whose optimizer is distributed and has its saved state."""
    if legacy_opts:
        raise NotImplementedError("Keras 3 has no legacy optimizers.")
    known = {kind.__name__: kind for kind in custom_optimizers or ()} | dict(custom_objects or {})
    model = imported_keras().models.load_model(filepath, custom_objects=known)
    if getattr(model, "optimizer", None) is not None:
        model.optimizer = DistributedOptimizer(model.optimizer, compression=compression)
    return model


def allreduce(
    value: Any,
    name: str | None = None,
    average: bool | None = None,
    prescale_factor: float = 1.0,
    postscale_factor: float = 1.0,
    op: Any = None,
    compression: Any = Compression.none,
) -> Tensor:
    """The mean of `value` over the ranks, or the reduction `op`."""
    return collectives.allreduce(
        value, average, "", "", compression, op, prescale_factor, postscale_factor, name
    )


def allgather(value: Any, name: str | None = None) -> Tensor:
    """The values of all ranks, joined along the first axis."""
    return collectives.allgather(value, name)


def broadcast(value: Any, root_rank: int, name: str | None = None) -> Tensor:
    """`value` as the rank `root_rank` has it."""
    return collectives.broadcast(value, root_rank, name)


def reducescatter(value: Any, name: str | None = None, op: Any = Average) -> Tensor:
    """This rank's share of the rows of `allreduce`."""
    return collectives.reducescatter(value, op=op, name=name)

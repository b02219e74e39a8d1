"""`tf.distribute` with one replica, where a value is its own sum and variables are ordinary."""

from __future__ import annotations

import contextlib
import dataclasses
import enum
import threading
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from plait._src.api import arrays, math, reductions
from plait._src.core.device_specs import DeviceSpec
from plait._src.frontend import nest, scopes
from plait._src.frontend.autograph import convert


class ReduceOp(enum.Enum):
    """How the values of the replicas are combined."""

    SUM = "SUM"
    MEAN = "MEAN"


def _reduce_op(value: Any) -> ReduceOp:
    return ReduceOp(value.upper() if isinstance(value, str) else value)


@dataclasses.dataclass(frozen=True)
class InputContext:
    """Which of the input pipelines a function is asked to build."""

    num_input_pipelines: int = 1
    input_pipeline_id: int = 0
    num_replicas_in_sync: int = 1

    def get_per_replica_batch_size(self, global_batch_size: int) -> int:
        """One replica's share of a batch."""
        share, rest = divmod(global_batch_size, self.num_replicas_in_sync)
        if rest:
            raise ValueError(f"The replicas cannot share a batch of {global_batch_size} evenly.")
        return share


@dataclasses.dataclass(frozen=True)
class ValueContext:
    """Which replica a function is asked to make a value for."""

    replica_id_in_sync_group: int = 0
    num_replicas_in_sync: int = 1


class InputReplicationMode(enum.Enum):
    """For whom an input function is called."""

    PER_WORKER = "PER_WORKER"
    PER_REPLICA = "PER_REPLICA"


class InputOptions(NamedTuple):
    """How inputs reach their devices, which changes nothing with one CPU."""

    experimental_fetch_to_device: bool | None = True
    experimental_replication_mode: InputReplicationMode = InputReplicationMode.PER_WORKER
    experimental_place_dataset_on_device: bool = False
    experimental_per_replica_buffer_size: int = 1


class RunOptions(NamedTuple):
    """Options of `Strategy.run` that concern only TPUs."""

    experimental_enable_dynamic_batch_size: bool = True
    experimental_bucketizing_dynamic_shape: bool = False
    experimental_xla_options: Any = None


class CommunicationImplementation(enum.Enum):
    """How replicas would talk to each other."""

    AUTO = "AUTO"
    RING = "RING"
    NCCL = "NCCL"


@dataclasses.dataclass
class CommunicationOptions:
    """The `options` of a reduction, which change nothing with one replica."""

    bytes_per_pack: int = 0
    timeout_seconds: float | None = None
    implementation: CommunicationImplementation = CommunicationImplementation.AUTO


class CrossDeviceOps:
    """A way to combine the replicas' values. With one replica, a strategy never needs it."""


@dataclasses.dataclass
class ReductionToOneDevice(CrossDeviceOps):
    """The choice to combine values on one device."""

    reduce_to_device: Any = None
    accumulation_fn: Any = None


@dataclasses.dataclass
class NcclAllReduce(CrossDeviceOps):
    """The choice to combine values with NCCL."""

    num_packs: int = 1


@dataclasses.dataclass
class HierarchicalCopyAllReduce(CrossDeviceOps):
    """The choice to combine values along a hierarchy of devices."""

    num_packs: int = 1


class _Mode(threading.local):
    strategy: Strategy | None = None
    lasting: Strategy | None = None
    is_across = False


_mode = _Mode()


@contextlib.contextmanager
def _entered(strategy: Strategy, is_across: bool) -> Iterator[Strategy]:
    before = _mode.strategy, _mode.is_across
    if has_strategy() and strategy is not _mode.strategy:
        raise RuntimeError("The scopes of two strategies cannot be mixed.")
    _mode.strategy, _mode.is_across = strategy, is_across
    try:
        yield strategy
    finally:
        _mode.strategy, _mode.is_across = before


class ReplicaContext:
    """What a function that `Strategy.run` calls knows of its place."""

    num_replicas_in_sync = 1

    def __init__(self, strategy: Strategy, replica_id_in_sync_group: int) -> None:
        self.strategy, self._replica_id = strategy, replica_id_in_sync_group

    @property
    def replica_id_in_sync_group(self) -> Any:
        return arrays.identity(self._replica_id)

    def all_reduce(self, reduce_op: Any, value: Any, options: Any = None) -> Any:
        """The sum or the mean of `value` over the replicas."""
        _reduce_op(reduce_op)
        return nest.map_structure(arrays.identity, value, expand_composites=True)

    def all_gather(self, value: Any, axis: int, options: Any = None) -> Any:
        """The values of the replicas, joined along `axis`."""
        return nest.map_structure(arrays.identity, value)

    def merge_call(self, merge_fn: Callable[..., Any], args: Any = (), kwargs: Any = None) -> Any:
        """Call `merge_fn(strategy, ...)` once for all the replicas."""
        with _entered(self.strategy, is_across=True):
            return merge_fn(self.strategy, *args, **(kwargs or {}))


class StrategyExtended:
    """What optimizers need of a strategy."""

    experimental_require_static_shapes = False

    def __init__(self, device: str) -> None:
        self.worker_devices = self.parameter_devices = (device,)

    def _in_multi_worker_mode(self) -> bool:
        """KerasTuner asks this before it writes a file."""
        return False

    def value_container(self, value: Any) -> Any:
        """The value over all replicas that `value` is part of, which is itself."""
        return value

    def colocate_vars_with(self, colocate_with_variable: Any) -> Any:
        """A scope for variables that belong on the same device, as all do."""
        return contextlib.nullcontext()

    def reduce_to(self, reduce_op: Any, value: Any, destinations: Any, options: Any = None) -> Any:
        """The sum or the mean of `value` over the replicas."""
        _reduce_op(reduce_op)
        return value

    def batch_reduce_to(
        self, reduce_op: Any, value_destination_pairs: Any, options: Any = None
    ) -> Any:
        """`reduce_to` for each pair."""
        return [self.reduce_to(reduce_op, *pair) for pair in value_destination_pairs]

    def update(
        self,
        var: Any,
        fn: Callable[..., Any],
        args: Any = (),
        kwargs: Any = None,
        group: bool = True,
    ) -> Any:
        """Call `fn(var, ...)`. Unless `group`, each result comes in a tuple of one."""
        result = fn(var, *args, **(kwargs or {}))
        return result if group else nest.map_structure(lambda part: (part,), result)


class Strategy:
    """The base of the ways to spread work over devices."""

    num_replicas_in_sync = 1
    cluster_resolver = None

    def __init__(self, extended: StrategyExtended) -> None:
        self.extended = extended

    def scope(self) -> contextlib.AbstractContextManager[Any]:
        """Make this the current strategy."""
        is_replica = _mode.strategy is self and not _mode.is_across
        return _entered(self, is_across=self is not _DEFAULT and not is_replica)

    def run(
        self, fn: Callable[..., Any], args: Any = (), kwargs: Any = None, options: Any = None
    ) -> Any:
        """Call `fn` as the replica."""
        if not isinstance(args, (list, tuple)):
            raise ValueError(f"`args` must be a list or a tuple, not a {type(args).__name__}.")
        with _entered(self, is_across=False):
            return (convert(fn) if scopes.inside_function() else fn)(*args, **(kwargs or {}))

    def reduce(self, reduce_op: Any, value: Any, axis: Any) -> Any:
        """The sum or the mean of `value` over the replicas, and along `axis` if there is one."""
        is_sum = _reduce_op(reduce_op) is ReduceOp.SUM
        if axis is None:
            return value

        def reduce_one(part: Any) -> Any:
            total = reductions.reduce_sum(part, axis)
            if is_sum:
                return total
            # A true division, so the mean of integers is a float.
            axes = axis if isinstance(axis, (list, tuple)) else [axis]
            count = reductions.reduce_prod([arrays.shape(part)[each] for each in axes])
            return total / math.cast(count, total.dtype)

        return nest.map_structure(reduce_one, value)

    def gather(self, value: Any, axis: int) -> Any:
        """The values of the replicas, joined along `axis`."""
        return value

    def experimental_local_results(self, value: Any) -> tuple[Any]:
        """The value of each replica."""
        return (value,)

    def experimental_distribute_dataset(self, dataset: Any, options: Any = None) -> Any:
        """The replica's share of `dataset`, which is all of it."""
        return dataset

    def distribute_datasets_from_function(self, dataset_fn: Any, options: Any = None) -> Any:
        """The dataset that `dataset_fn` makes for an `InputContext`."""
        return dataset_fn(InputContext())

    def experimental_distribute_values_from_function(self, value_fn: Any) -> Any:
        """The value that `value_fn` makes for a `ValueContext`."""
        return value_fn(ValueContext())


def _on(device: Any) -> StrategyExtended:
    local = DeviceSpec("localhost", 0, 0, "CPU", 0)
    name = getattr(device, "name", device)
    return StrategyExtended(local.make_merged_spec(DeviceSpec.from_string(name)).to_string())


class OneDeviceStrategy(Strategy):
    """One replica, on `device`."""

    def __init__(self, device: Any) -> None:
        super().__init__(_on(device))


class MirroredStrategy(Strategy):
    """A replica on each of `devices`, of which there may be only one."""

    def __init__(self, devices: Any = None, cross_device_ops: Any = None) -> None:
        if devices and len(devices) > 1:
            raise NotImplementedError("A strategy with several replicas is not supported.")
        super().__init__(_on(devices[0] if devices else ""))


class DistributedValues:
    """The base of values that differ between replicas. With one replica there are none."""


_DEFAULT = Strategy(_on(""))


def get_strategy() -> Strategy:
    """The strategy whose scope this is, or the default one."""
    return _mode.strategy or _DEFAULT


def experimental_set_strategy(strategy: Strategy | None) -> None:
    """Enter the scope of `strategy` until this is called again, in place of a `with` block."""
    if has_strategy() and _mode.strategy is not _mode.lasting:
        raise RuntimeError("A strategy cannot be set inside the scope of one.")
    _mode.strategy = _mode.lasting = strategy
    _mode.is_across = has_strategy()


def has_strategy() -> bool:
    """Whether this is the scope of a strategy other than the default one."""
    return get_strategy() is not _DEFAULT


def in_cross_replica_context() -> bool:
    """Whether this is in a strategy's scope, but not in a function that its `run` calls."""
    return _mode.is_across


def get_replica_context() -> ReplicaContext | None:
    """The replica's context, or `None` where code stands for all the replicas."""
    return None if _mode.is_across else ReplicaContext(get_strategy(), 0)

"""`tf.distribute`: strategies with one replica."""

from plait._src.api.exports import export

TYPE_CHECKING = False
if TYPE_CHECKING:
    from plait._src.api.data.dataset import Dataset as DistributedDataset
    from plait._src.api.data.iterators import Iterator as DistributedIterator
    from plait._src.api.distribute import (
        CrossDeviceOps as CrossDeviceOps,
        DistributedValues as DistributedValues,
        HierarchicalCopyAllReduce as HierarchicalCopyAllReduce,
        InputContext as InputContext,
        InputOptions as InputOptions,
        InputReplicationMode as InputReplicationMode,
        MirroredStrategy as MirroredStrategy,
        NcclAllReduce as NcclAllReduce,
        OneDeviceStrategy as OneDeviceStrategy,
        ReduceOp as ReduceOp,
        ReductionToOneDevice as ReductionToOneDevice,
        ReplicaContext as ReplicaContext,
        RunOptions as RunOptions,
        Strategy as Strategy,
        StrategyExtended as StrategyExtended,
        experimental_set_strategy as experimental_set_strategy,
        get_replica_context as get_replica_context,
        get_strategy as get_strategy,
        has_strategy as has_strategy,
        in_cross_replica_context as in_cross_replica_context,
    )
    from plait.distribute import experimental as experimental

export(globals())

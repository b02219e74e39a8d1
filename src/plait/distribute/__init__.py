"""`tf.distribute`: strategies with one replica."""

from plait._src.api.exports import export

TYPE_CHECKING = False
if TYPE_CHECKING:
    from plait._src.api.distribute import (
        DistributedValues as DistributedValues,
        InputContext as InputContext,
        MirroredStrategy as MirroredStrategy,
        OneDeviceStrategy as OneDeviceStrategy,
        ReduceOp as ReduceOp,
        ReplicaContext as ReplicaContext,
        Strategy as Strategy,
        StrategyExtended as StrategyExtended,
        get_replica_context as get_replica_context,
        get_strategy as get_strategy,
        has_strategy as has_strategy,
        in_cross_replica_context as in_cross_replica_context,
    )
    from plait.distribute import experimental as experimental

export(globals())

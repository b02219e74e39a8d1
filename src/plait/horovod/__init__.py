"""Horovod's API for TensorFlow: data-parallel training on MPI."""

from plait._src.parallel.exports import export

TYPE_CHECKING = False
if TYPE_CHECKING:
    from plait._src.parallel.broadcasting import (
        BroadcastGlobalVariablesHook as BroadcastGlobalVariablesHook,
        broadcast_ as broadcast_,
        broadcast_global_variables as broadcast_global_variables,
        broadcast_variables as broadcast_variables,
    )
    from plait._src.parallel.builds import (
        VERSION as __version__,
        ccl_built as ccl_built,
        cuda_built as cuda_built,
        ddl_built as ddl_built,
        gloo_built as gloo_built,
        gloo_enabled as gloo_enabled,
        mpi_built as mpi_built,
        mpi_enabled as mpi_enabled,
        mpi_threads_supported as mpi_threads_supported,
        nccl_built as nccl_built,
        rocm_built as rocm_built,
    )
    from plait._src.parallel.collectives import (
        Adasum as Adasum,
        Average as Average,
        Compression as Compression,
        Max as Max,
        Min as Min,
        Product as Product,
        Sum as Sum,
        allgather as allgather,
        allreduce as allreduce,
        alltoall as alltoall,
        broadcast as broadcast,
        grouped_allgather as grouped_allgather,
        grouped_allreduce as grouped_allreduce,
        grouped_reducescatter as grouped_reducescatter,
        join as join,
        reducescatter as reducescatter,
    )
    from plait._src.parallel.gradients import (
        DistributedGradientTape as DistributedGradientTape,
        PartialDistributedGradientTape as PartialDistributedGradientTape,
    )
    from plait._src.parallel.lifetime import (
        init as init,
        is_initialized as is_initialized,
        shutdown as shutdown,
    )
    from plait._src.parallel.objects import (
        allgather_object as allgather_object,
        broadcast_object as broadcast_object,
        broadcast_object_fn as broadcast_object_fn,
    )
    from plait._src.parallel.optimizers import DistributedOptimizer as DistributedOptimizer
    from plait._src.parallel.places import (
        cross_rank as cross_rank,
        cross_size as cross_size,
        is_homogeneous as is_homogeneous,
        local_rank as local_rank,
        local_size as local_size,
        rank as rank,
        size as size,
    )
    from plait._src.parallel.process_sets import (
        ProcessSet as ProcessSet,
        add_process_set as add_process_set,
        global_process_set as global_process_set,
        remove_process_set as remove_process_set,
    )
    from plait._src.parallel.queries import (
        local_rank_op as local_rank_op,
        local_size_op as local_size_op,
        process_set_included_op as process_set_included_op,
        rank_op as rank_op,
        size_op as size_op,
    )
    from plait.horovod import (
        compression as compression,
        functions as functions,
        keras as keras,
        mpi_ops as mpi_ops,
    )

export(globals())

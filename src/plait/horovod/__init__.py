"""Horovod's API for TensorFlow: data-parallel training on MPI."""

from plait._src.parallel.exports import export

TYPE_CHECKING = False
if TYPE_CHECKING:
    from plait._src.parallel.broadcasting import (
        BroadcastGlobalVariablesHook as BroadcastGlobalVariablesHook,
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
        allgather_object as allgather_object,
        allreduce as allreduce,
        broadcast as broadcast,
        broadcast_object as broadcast_object,
        grouped_allreduce as grouped_allreduce,
    )
    from plait._src.parallel.gradients import DistributedGradientTape as DistributedGradientTape
    from plait._src.parallel.lifetime import (
        init as init,
        is_initialized as is_initialized,
        shutdown as shutdown,
    )
    from plait._src.parallel.optimizers import DistributedOptimizer as DistributedOptimizer
    from plait._src.parallel.places import (
        cross_rank as cross_rank,
        cross_size as cross_size,
        global_process_set as global_process_set,
        is_homogeneous as is_homogeneous,
        local_rank as local_rank,
        local_size as local_size,
        rank as rank,
        size as size,
    )
    from plait.horovod import keras as keras

export(globals())

"""Horovod's API for Keras."""

from plait._src.parallel.exports import export

TYPE_CHECKING = False
if TYPE_CHECKING:
    from plait._src.parallel.broadcasting import (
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
    )
    from plait._src.parallel.keras_functions import (
        DistributedOptimizer as DistributedOptimizer,
        PartialDistributedOptimizer as PartialDistributedOptimizer,
        allgather as allgather,
        allreduce as allreduce,
        broadcast as broadcast,
        load_model as load_model,
        reducescatter as reducescatter,
    )
    from plait._src.parallel.lifetime import (
        init as init,
        is_initialized as is_initialized,
        shutdown as shutdown,
    )
    from plait._src.parallel.objects import (
        allgather_object as allgather_object,
        broadcast_object as broadcast_object,
    )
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
    from plait.horovod.keras import callbacks as callbacks

export(globals())

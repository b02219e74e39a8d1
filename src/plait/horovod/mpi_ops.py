"""The job and its collectives, where some programs import them from."""

from plait._src.parallel.exports import export

TYPE_CHECKING = False
if TYPE_CHECKING:
    from plait._src.parallel.broadcasting import broadcast_ as broadcast_
    from plait._src.parallel.collectives import (
        Adasum as Adasum,
        Average as Average,
        Max as Max,
        Min as Min,
        Product as Product,
        Sum as Sum,
        allgather as allgather,
        alltoall as alltoall,
        broadcast as broadcast,
        grouped_allgather as grouped_allgather,
        join as join,
    )
    from plait._src.parallel.lifetime import (
        init as init,
        is_initialized as is_initialized,
        shutdown as shutdown,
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
    from plait._src.parallel.queries import (
        local_rank_op as local_rank_op,
        local_size_op as local_size_op,
        process_set_included_op as process_set_included_op,
        rank_op as rank_op,
        size_op as size_op,
    )

export(globals())

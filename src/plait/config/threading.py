"""`tf.config.threading`: limits on threads."""

from plait._src.api.exports import export

TYPE_CHECKING = False
if TYPE_CHECKING:
    from plait._src.api.config import (
        get_inter_op_parallelism_threads as get_inter_op_parallelism_threads,
        get_intra_op_parallelism_threads as get_intra_op_parallelism_threads,
        set_inter_op_parallelism_threads as set_inter_op_parallelism_threads,
        set_intra_op_parallelism_threads as set_intra_op_parallelism_threads,
    )

export(globals())

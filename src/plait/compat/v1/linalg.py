"""Version 1's `tf.linalg`: linear algebra."""

from plait._src.api.exports import export

TYPE_CHECKING = False
if TYPE_CHECKING:
    from plait._src.api.clipping import global_norm as global_norm
    from plait._src.api.creation import eye as eye
    from plait._src.api.einsum import einsum as einsum
    from plait._src.api.linalg import (
        adjoint as adjoint,
        matrix_transpose as matrix_transpose,
        matrix_transpose as transpose,
        matvec as matvec,
        normalize as normalize,
        tensordot as tensordot,
    )
    from plait._src.api.ordering import band_part as band_part
    from plait._src.api.reductions import l2_normalize as l2_normalize
    from plait._src.api.v1.math import matmul as matmul, norm as norm

export(globals())

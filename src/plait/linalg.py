"""`tf.linalg`: products, transposes and norms."""

from plait._src.api.exports import export

TYPE_CHECKING = False
if TYPE_CHECKING:
    from plait._src.api.clipping import global_norm as global_norm
    from plait._src.api.creation import eye as eye
    from plait._src.api.einsum import einsum as einsum
    from plait._src.api.linalg import (
        adjoint as adjoint,
        matmul as matmul,
        matrix_transpose as matrix_transpose,
        matvec as matvec,
        norm as norm,
        normalize as normalize,
        tensordot as tensordot,
    )
    from plait._src.api.ordering import band_part as band_part
    from plait._src.api.reductions import l2_normalize as l2_normalize

export(globals())

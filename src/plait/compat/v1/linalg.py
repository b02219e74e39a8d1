"""Version 1's `tf.linalg`: linear algebra."""

from plait._src.api.exports import export

TYPE_CHECKING = False
if TYPE_CHECKING:
    from plait._src.api.clipping import global_norm as global_norm
    from plait._src.api.creation import eye as eye
    from plait._src.api.diagonal_operators import (
        LinearOperatorDiag as LinearOperatorDiag,
        LinearOperatorIdentity as LinearOperatorIdentity,
    )
    from plait._src.api.einsum import einsum as einsum
    from plait._src.api.linalg import (
        adjoint as adjoint,
        matrix_transpose as matrix_transpose,
        matrix_transpose as transpose,
        matvec as matvec,
        normalize as normalize,
        tensordot as tensordot,
    )
    from plait._src.api.linear_operators import (
        LinearOperator as LinearOperator,
        LinearOperatorFullMatrix as LinearOperatorFullMatrix,
        LinearOperatorLowerTriangular as LinearOperatorLowerTriangular,
    )
    from plait._src.api.matrices import (
        cholesky as cholesky,
        cholesky_solve as cholesky_solve,
        cross as cross,
        det as det,
        diag as diag,
        diag_part as diag_part,
        eigh as eigh,
        eigvalsh as eigvalsh,
        expm as expm,
        inv as inv,
        logdet as logdet,
        lstsq as lstsq,
        lu as lu,
        matrix_rank as matrix_rank,
        pinv as pinv,
        qr as qr,
        set_diag as set_diag,
        slogdet as slogdet,
        solve as solve,
        svd as svd,
        tensor_diag as tensor_diag,
        tensor_diag_part as tensor_diag_part,
        trace as trace,
        triangular_solve as triangular_solve,
    )
    from plait._src.api.ordering import band_part as band_part
    from plait._src.api.reductions import l2_normalize as l2_normalize
    from plait._src.api.v1.math import matmul as matmul, norm as norm

export(globals())

"""`tf.linalg`: products, norms, linear systems and factorizations."""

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
        matmul as matmul,
        matrix_transpose as matrix_transpose,
        matvec as matvec,
        norm as norm,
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
        eig as eig,
        eigh as eigh,
        eigvals as eigvals,
        eigvalsh as eigvalsh,
        expm as expm,
        inv as inv,
        logdet as logdet,
        lstsq as lstsq,
        lu as lu,
        lu_matrix_inverse as lu_matrix_inverse,
        lu_reconstruct as lu_reconstruct,
        lu_solve as lu_solve,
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

export(globals())

"""Version 1's `tf.linalg`: linear algebra."""

from plait._src.api.exports import export

TYPE_CHECKING = False
if TYPE_CHECKING:
    from plait._src.api.bands import (
        banded_triangular_solve as banded_triangular_solve,
        eigh_tridiagonal as eigh_tridiagonal,
        tridiagonal_matmul as tridiagonal_matmul,
        tridiagonal_solve as tridiagonal_solve,
    )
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
        logm as logm,
        lstsq as lstsq,
        lu as lu,
        matrix_rank as matrix_rank,
        pinv as pinv,
        qr as qr,
        set_diag as set_diag,
        slogdet as slogdet,
        solve as solve,
        sqrtm as sqrtm,
        svd as svd,
        tensor_diag as tensor_diag,
        tensor_diag_part as tensor_diag_part,
        trace as trace,
        triangular_solve as triangular_solve,
    )
    from plait._src.api.operators.base import LinearOperator as LinearOperator
    from plait._src.api.operators.blocks import (
        LinearOperatorBlockDiag as LinearOperatorBlockDiag,
        LinearOperatorBlockLowerTriangular as LinearOperatorBlockLowerTriangular,
    )
    from plait._src.api.operators.circulant import (
        LinearOperatorCirculant as LinearOperatorCirculant,
        LinearOperatorCirculant2D as LinearOperatorCirculant2D,
        LinearOperatorCirculant3D as LinearOperatorCirculant3D,
    )
    from plait._src.api.operators.derived import (
        LinearOperatorAdjoint as LinearOperatorAdjoint,
        LinearOperatorComposition as LinearOperatorComposition,
        LinearOperatorInversion as LinearOperatorInversion,
    )
    from plait._src.api.operators.diagonal import (
        LinearOperatorDiag as LinearOperatorDiag,
        LinearOperatorIdentity as LinearOperatorIdentity,
        LinearOperatorScaledIdentity as LinearOperatorScaledIdentity,
        LinearOperatorZeros as LinearOperatorZeros,
    )
    from plait._src.api.operators.patterns import (
        LinearOperatorFullMatrix as LinearOperatorFullMatrix,
        LinearOperatorHouseholder as LinearOperatorHouseholder,
        LinearOperatorPermutation as LinearOperatorPermutation,
        LinearOperatorToeplitz as LinearOperatorToeplitz,
        LinearOperatorTridiag as LinearOperatorTridiag,
    )
    from plait._src.api.operators.products import (
        LinearOperatorKronecker as LinearOperatorKronecker,
        LinearOperatorLowRankUpdate as LinearOperatorLowRankUpdate,
    )
    from plait._src.api.operators.triangular import (
        LinearOperatorLowerTriangular as LinearOperatorLowerTriangular,
    )
    from plait._src.api.ordering import band_part as band_part
    from plait._src.api.reductions import l2_normalize as l2_normalize
    from plait._src.api.v1.math import matmul as matmul, norm as norm
    from plait.compat.v1.linalg import experimental as experimental

export(globals())

"""Normal distributions of vectors."""

from __future__ import annotations

from typing import Any

from plait._src.api import arrays, creation, matrices, random
from plait._src.api.math import abs, square
from plait._src.api.operators.diagonal import LinearOperatorDiag
from plait._src.api.operators.triangular import LinearOperatorLowerTriangular
from plait._src.api.reductions import reduce_sum
from plait._src.api.transcendental import log
from plait._src.api.v1.distributions.base import Parametric, RegisterKL
from plait._src.api.v1.distributions.located import HALF_LOG_TAU, Normal, between_normals
from plait._src.core.conversion import convert_to_tensor
from plait._src.core.registry import OPS
from plait._src.core.tensor import Tensor


class MultivariateNormalDiag(Parametric):
    """Independent normal distributions along the last axis, as one event."""

    _event_rank = 1

    def __init__(
        self,
        loc: Any = None,
        scale_diag: Any = None,
        scale_identity_multiplier: Any = None,
        validate_args: bool = False,
        allow_nan_stats: bool = True,
        name: str = "MultivariateNormalDiag",
    ) -> None:
        given = dict(locals())
        if loc is None and scale_diag is None:
            raise ValueError("The size of an event comes from `loc` or `scale_diag`. Give one.")
        names = [key for key in ("loc", "scale_diag") if given[key] is not None]
        tensors = dict(zip(names, self._start(given, *names), strict=True))
        zeros = creation.zeros_like(self._tensors[0])
        self.loc = tensors.get("loc", zeros)
        scale = tensors.get("scale_diag", zeros + float(scale_identity_multiplier is None))
        if scale_identity_multiplier is not None:
            scale += convert_to_tensor(scale_identity_multiplier, self.dtype)[..., None]
        self._tensors, self._diagonal = [self.loc, scale], scale
        self._parts = Normal(self.loc, abs(scale), validate_args)

    @property
    def scale(self) -> LinearOperatorDiag:
        return LinearOperatorDiag(self._diagonal)

    def _sample_n(self, n: Tensor, seed: int | None = None) -> Tensor:
        noise = random.normal(self._draws(n), dtype=self.dtype, seed=seed)
        return noise * self._diagonal + self.loc

    def _log_prob(self, x: Tensor) -> Tensor:
        return reduce_sum(self._parts._log_prob(x), -1)

    def _entropy(self) -> Tensor:
        return reduce_sum(self._parts._entropy(), -1)

    def _mean(self) -> Tensor:
        return self._parts._mean()

    _mode = _mean

    def _stddev(self) -> Tensor:
        return self._parts._stddev()

    def _covariance(self) -> Tensor:
        return matrices.diag(square(self._stddev()))


@RegisterKL(MultivariateNormalDiag, MultivariateNormalDiag)
def _between_diagonals(a: Any, b: Any, name: str | None = None) -> Tensor:
    return reduce_sum(between_normals(a._parts, b._parts), -1)


class MultivariateNormalTriL(Parametric):
    """`loc` plus the lower triangle of `scale_tril` times standard normal noise."""

    _event_rank = 1

    def __init__(
        self,
        loc: Any = None,
        scale_tril: Any = None,
        validate_args: bool = False,
        allow_nan_stats: bool = True,
        name: str = "MultivariateNormalTriL",
    ) -> None:
        self._start_with(dict(locals()), "scale_tril", lambda x: OPS["MatrixBandPart"](x, -1, 0))

    def _start_with(self, given: dict[str, Any], key: str, to_triangle: Any) -> None:
        if given["loc"] is None and given[key] is None:
            raise ValueError(f"The size of an event comes from `loc` or `{key}`. Give one.")
        if given[key] is None:
            (self.loc,) = self._start(given, "loc")
            self._triangle = matrices.diag(creation.ones_like(self.loc))
        else:
            self._triangle = to_triangle(*self._start(given, key))
            loc = creation.zeros_like(self._triangle[..., 0]) if given["loc"] is None else None
            self.loc = convert_to_tensor(given["loc"] if loc is None else loc, self.dtype)
        self._diagonal = matrices.diag_part(self._triangle)
        self._tensors = [self.loc, self._diagonal]

    @property
    def scale(self) -> LinearOperatorLowerTriangular:
        return LinearOperatorLowerTriangular(self._triangle)

    def _whitened(self, columns: Tensor) -> Tensor:
        identity = matrices.diag(creation.ones_like(self._diagonal))
        return matrices.triangular_solve(self._triangle, identity) @ columns

    def _log_volume(self) -> Tensor:
        return reduce_sum(log(abs(self._diagonal)) + HALF_LOG_TAU, -1)

    def _sample_n(self, n: Tensor, seed: int | None = None) -> Tensor:
        noise = random.normal(self._draws(n), dtype=self.dtype, seed=seed)
        return reduce_sum(self._triangle * noise[..., None, :], -1) + self.loc

    def _log_prob(self, x: Tensor) -> Tensor:
        z = self._whitened((x - self.loc)[..., None])
        return -0.5 * reduce_sum(square(z), [-2, -1]) - self._log_volume()

    def _entropy(self) -> Tensor:
        return self._log_volume() + reduce_sum(creation.ones_like(self._mean()), -1) / 2

    def _mean(self) -> Tensor:
        return self._spread(self.loc)

    _mode = _mean

    def _variance(self) -> Tensor:
        return self._spread(reduce_sum(square(self._triangle), -1))

    def _covariance(self) -> Tensor:
        product = OPS["BatchMatMulV2"](self._triangle, self._triangle, adj_y=True)
        return arrays.broadcast_to(product, arrays.concat([self._sizes(), self._sizes()[-1:]], 0))


class MultivariateNormalFullCovariance(MultivariateNormalTriL):
    """The normal distribution with mean `loc` and this covariance."""

    def __init__(
        self,
        loc: Any = None,
        covariance_matrix: Any = None,
        validate_args: bool = False,
        allow_nan_stats: bool = True,
        name: str = "MultivariateNormalFullCovariance",
    ) -> None:
        self._start_with(dict(locals()), "covariance_matrix", matrices.cholesky)


@RegisterKL(MultivariateNormalTriL, MultivariateNormalTriL)
@RegisterKL(MultivariateNormalTriL, MultivariateNormalDiag)
@RegisterKL(MultivariateNormalDiag, MultivariateNormalTriL)
def _between_triangles(a: Any, b: Any, name: str | None = None) -> Tensor:
    a, b = (
        MultivariateNormalTriL(x.loc, matrices.diag(x._diagonal))
        if isinstance(x, MultivariateNormalDiag)
        else x
        for x in (a, b)
    )
    spread = reduce_sum(square(b._whitened(a._triangle)), [-2, -1])
    return 0.5 * spread - b._log_prob(a.loc) - a._entropy()

"""`tf.random`: seeds and random tensors."""

from plait._src.api.exports import export

TYPE_CHECKING = False
if TYPE_CHECKING:
    from plait._src.api.random import (
        normal as normal,
        set_seed as set_seed,
        stateless_normal as stateless_normal,
        stateless_truncated_normal as stateless_truncated_normal,
        stateless_uniform as stateless_uniform,
        truncated_normal as truncated_normal,
        uniform as uniform,
    )

export(globals())

"""Version 1's `tf.random`: random numbers."""

from plait._src.api.exports import export

TYPE_CHECKING = False
if TYPE_CHECKING:
    from plait._src.api.random import (
        normal as normal,
        stateless_normal as stateless_normal,
        stateless_truncated_normal as stateless_truncated_normal,
        stateless_uniform as stateless_uniform,
        uniform as uniform,
    )
    from plait._src.api.v1.random import (
        get_seed as get_seed,
        set_random_seed as set_random_seed,
        truncated_normal as truncated_normal,
    )

export(globals())

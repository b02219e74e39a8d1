"""`tf.experimental.numpy.random`."""

from plait._src.api.exports import export

TYPE_CHECKING = False
if TYPE_CHECKING:
    from plait._src.api.numpy.random import (
        poisson as poisson,
        rand as rand,
        randint as randint,
        randn as randn,
        random as random,
        seed as seed,
        standard_normal as standard_normal,
        uniform as uniform,
    )

export(globals())

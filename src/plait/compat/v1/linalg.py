"""Version 1's `tf.linalg`: linear algebra."""

from plait._src.api.exports import export

TYPE_CHECKING = False
if TYPE_CHECKING:
    from plait._src.api.v1.math import matmul as matmul, norm as norm

export(globals())

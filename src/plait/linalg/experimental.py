"""`tf.linalg.experimental`: an iterative solver."""

from plait._src.api.exports import export

TYPE_CHECKING = False
if TYPE_CHECKING:
    from plait._src.api.operators.iterative import conjugate_gradient as conjugate_gradient

export(globals())

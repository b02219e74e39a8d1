"""`tf.autodiff`: derivatives in reverse mode and in forward mode."""

from plait._src.api.exports import export

TYPE_CHECKING = False
if TYPE_CHECKING:
    from plait._src.frontend.forward_mode import ForwardAccumulator as ForwardAccumulator
    from plait._src.frontend.tape import GradientTape as GradientTape

export(globals())

"""Where TensorFlow keeps `Tensor`, which names this module as its own under the launcher."""

from plait._src.api.exports import export

TYPE_CHECKING = False
if TYPE_CHECKING:
    from plait._src.core.tensor import Tensor as Tensor

export(globals())

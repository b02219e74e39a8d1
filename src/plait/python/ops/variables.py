"""Where TensorFlow keeps `Variable`, which names this module as its own under the launcher."""

from plait._src.api.exports import export

TYPE_CHECKING = False
if TYPE_CHECKING:
    from plait._src.frontend.variables import Variable as Variable

export(globals())

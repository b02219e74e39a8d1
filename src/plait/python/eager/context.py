"""Where TensorFlow keeps its eager context."""

from plait._src.api.exports import export

TYPE_CHECKING = False
if TYPE_CHECKING:
    from plait._src.api.config import context as context
    from plait._src.frontend.scopes import executing_eagerly as executing_eagerly

export(globals())

"""`tf.train.experimental`: Python's own state in checkpoints."""

from plait._src.api.exports import export

TYPE_CHECKING = False
if TYPE_CHECKING:
    from plait._src.saving.python_state import PythonState as PythonState

export(globals())

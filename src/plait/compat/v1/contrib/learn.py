"""`tf.contrib.learn`: the names of modes."""

from plait._src.api.exports import export

TYPE_CHECKING = False
if TYPE_CHECKING:
    from plait._src.api.contrib.modes import ModeKeys as ModeKeys

export(globals())

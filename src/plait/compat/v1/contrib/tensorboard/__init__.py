"""`tf.contrib.tensorboard`."""

from plait._src.api.exports import export

TYPE_CHECKING = False
if TYPE_CHECKING:
    from plait.compat.v1.contrib.tensorboard import plugins as plugins

export(globals())

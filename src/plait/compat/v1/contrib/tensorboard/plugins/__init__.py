"""`tf.contrib.tensorboard.plugins`."""

from plait._src.api.exports import export

TYPE_CHECKING = False
if TYPE_CHECKING:
    from plait.compat.v1.contrib.tensorboard.plugins import projector as projector

export(globals())

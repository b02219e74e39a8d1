"""Version 1's `tf.app`: starting a program."""

from plait._src.api.exports import export

TYPE_CHECKING = False
if TYPE_CHECKING:
    from plait._src.api.v1.flags import run as run
    from plait.compat.v1 import flags as flags

export(globals())

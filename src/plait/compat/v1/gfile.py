"""Version 1's `tf.gfile`: local files."""

from plait._src.api.exports import export

TYPE_CHECKING = False
if TYPE_CHECKING:
    from plait._src.api.files import FastGFile as FastGFile, GFile as GFile, Open as Open

export(globals())

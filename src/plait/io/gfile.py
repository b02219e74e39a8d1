"""`tf.io.gfile`: local files."""

from plait._src.api.exports import export

TYPE_CHECKING = False
if TYPE_CHECKING:
    from plait._src.api.files import GFile as GFile

export(globals())

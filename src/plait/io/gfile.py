"""`tf.io.gfile`: local files."""

from plait._src.api.exports import export

TYPE_CHECKING = False
if TYPE_CHECKING:
    from plait._src.api.files import GFile as GFile
    from plait._src.api.folders import (
        copy as copy,
        exists as exists,
        glob as glob,
        isdir as isdir,
        join as join,
        listdir as listdir,
        makedirs as makedirs,
        mkdir as mkdir,
        remove as remove,
        rename as rename,
        rmtree as rmtree,
        stat as stat,
        walk as walk,
    )

export(globals())
